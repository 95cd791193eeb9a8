# Other processors and C libraries.
#   make cross-TARGET ARCH=aarch64   makes TARGET in $(BUILD)/aarch64, with Debian's cross-compiler
#   make test-arm64                  runs tests/arm64 on an emulated arm64 kernel
#   make check-musl                  checks that the source compiles against musl
# Another processor's libraries are unpacked under $(BUILD)/ARCH, never installed.

TARGET_MACHINE := $(shell $(CC) -dumpmachine)
TARGET_ARCH_NAME := $(firstword $(subst -, ,$(TARGET_MACHINE)))
WANTED_ARCH := $(patsubst arm64,aarch64,$(patsubst amd64,x86_64,$(ARCH)))

# Text is compared and sorted alike on every processor.
ifneq ($(TARGET_ARCH_NAME),x86_64)
FF_CFLAGS += -fsigned-char
endif
# musl gives threads 128 KiB of stack unless the program asks for more, and demangling needs more.
ifneq ($(findstring musl,$(TARGET_MACHINE) $(CC)),)
FF_LDFLAGS += -Wl,-z,stack-size=8388608
endif

CROSS_BUILD = $(BUILD)/$(WANTED_ARCH)
CROSS_PREFIX = $(WANTED_ARCH)-linux-gnu-
CROSS_CC = $(CROSS_PREFIX)gcc
SYSROOT = $(abspath $(CROSS_BUILD))/sysroot
DEBIAN_ARCH = $(patsubst aarch64,arm64,$(patsubst x86_64,amd64,$(WANTED_ARCH)))
SYSROOT_PACKAGES := libc6-dev libpcre2-dev zlib1g-dev libzstd-dev liblzma-dev libxxhash-dev \
	libdeflate-dev libutf8proc-dev libdw-dev libelf-dev libiberty-dev libcapstone-dev

.PHONY: sysroot test-arm64 check-musl
sysroot:
	$(if $(filter aarch64 x86_64,$(WANTED_ARCH)),,$(error ARCH must be aarch64 or x86_64))
	@packaging/packages check to-$(WANTED_ARCH)
	$(Q)test -e $(SYSROOT)/unpacked || \
		{ packaging/sysroot $(DEBIAN_ARCH) $(SYSROOT) $(SYSROOT_PACKAGES) && touch $(SYSROOT)/unpacked; }

CROSS_MAKE = PKG_CONFIG_SYSROOT_DIR=$(SYSROOT) \
	PKG_CONFIG_LIBDIR=$(SYSROOT)/usr/lib/$(WANTED_ARCH)-linux-gnu/pkgconfig \
	$(MAKE) BUILD=$(CROSS_BUILD) CC='$(CROSS_CC) --sysroot=$(SYSROOT)' AR=$(CROSS_PREFIX)ar

cross-%: sysroot
	+@$(CROSS_MAKE) $*

# All that can be built without running the program, which man pages and completions need.
.PHONY: programs
programs: $(BUILD)/flamefold modules $(BUILD)/libflamefold.so.1 $(BUILD)/flamefold-static

test-arm64: all
	@packaging/packages install to-aarch64 arm64
	@$(MAKE) cross-programs ARCH=aarch64
	@tests/arm64/run $(BUILD) '$(TESTS)'

# musl-gcc has no libraries but its own, so this only compiles, with the others' headers.
MUSL_SOURCES = $(filter-out src/record/alloc/preload/%,$(shell find src filters render -name '*.c'))
check-musl:
	$(Q)printf '%s\n' $(MUSL_SOURCES) | xargs -P $$(nproc) -n 20 musl-gcc -fsyntax-only -Werror \
		$(FF_CPPFLAGS) $(FF_CFLAGS) $(MODULE_INCLUDES) \
		-idirafter /usr/include -idirafter /usr/include/$(shell cc -print-multiarch)
