# The library that `record -e alloc` preloads. It runs inside other programs, so it links only libc
# and is never built with sanitizers. It needs -O2 for its tail calls, which keep it out of stacks.

PRELOAD_SOURCES := $(wildcard src/record/alloc/preload/*.c)
PRELOAD_CFLAGS := -std=gnu11 -O2 -fPIC -fvisibility=hidden -fno-builtin -fno-lto \
	-fasynchronous-unwind-tables -foptimize-sibling-calls $(WARNINGS)

# It relies on glibc's loader and thread layout.
ifneq ($(filter x86_64-% aarch64-%,$(shell $(CC) -dumpmachine)),)
ifneq ($(shell $(CC) -dM -E -include limits.h - </dev/null | grep -w __GLIBC__),)
MODULES += $(BUILD)/modules/malloc.so
all: $(BUILD)/modules/malloc.so
endif
endif

$(BUILD)/modules/malloc.so: $(PRELOAD_SOURCES) src/record/alloc/preload/preload.h \
		src/record/alloc/wire.h src/base/clock.h src/arch/host.h
	$(call say,LINK,$@)
	$(Q)mkdir -p $(@D) && $(CC) $(FF_CPPFLAGS) $(CPPFLAGS) \
		$(filter-out -fsanitize%,$(CFLAGS) $(LDFLAGS)) $(PRELOAD_CFLAGS) -shared \
		-Wl,--as-needed,-z,now,-z,relro,-z,noexecstack -o $@ $(PRELOAD_SOURCES) -ldl -pthread
