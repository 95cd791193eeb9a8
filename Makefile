# make            build build/flamefold; installs nothing
# make demo       install missing packages, build, and draw the samples
# make test       install missing packages, build, and run the tests
# make install    honours PREFIX and DESTDIR, as does make uninstall
# The other targets are in mk/: bench, fuzz, lint, sanitize, dist, deb.

BUILD ?= build
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g
VERSION := $(shell sed -n 's/.*FF_VERSION "\(.*\)"/\1/p' src/base/version.h)

# Every core is used unless the caller says otherwise.
ifeq ($(MAKELEVEL)$(filter -j%,$(MAKEFLAGS)),0)
MAKEFLAGS += -j$(shell nproc)
endif
MAKEFLAGS += --no-builtin-rules --no-print-directory
.DELETE_ON_ERROR:
.SECONDARY:
.DEFAULT_GOAL := all

# `make V=1` shows the commands.
Q = $(if $(V),,@)
say = $(if $(V),,@printf '  %-6s %s\n' $(1) $(2))

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wvla -Wformat-security
FF_CPPFLAGS := -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -Isrc -I. -Isrc/include
FF_CFLAGS := -std=gnu11 -pthread -fPIC -fvisibility=hidden -ffunction-sections -fdata-sections \
	-fno-math-errno -ffp-contract=off $(WARNINGS)
FF_LDFLAGS := -pthread -Wl,--as-needed -Wl,--gc-sections -Wl,-z,relro -Wl,-z,noexecstack
# Small libraries are linked statically where their archive is installed: less to load at start-up.
small = $(if $(filter /%,$(shell $(CC) -print-file-name=lib$(1).a)),-l:lib$(1).a,-l$(1))
LIBS := -lpcre2-8 -lzstd -lz -ldw -lelf -llzma $(call small,utf8proc) $(call small,deflate) -liberty -ldl -lm
COMPILE = $(CC) $(FF_CPPFLAGS) $(CPPFLAGS) $(FF_CFLAGS) $(CFLAGS) $(SANITIZE)
LINK = $(CC) $(FF_LDFLAGS) $(CFLAGS) $(SANITIZE) $(LDFLAGS)

# For the sources that use FF_EMBED. Link-time optimisation would part their assembly from its users.
EMBEDDING = -fno-lto -Wa,-I$(BUILD)/web

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))

# The core is every source file but those of the commands, the library and the modules. A new
# module's sources go in a folder named module.
NOT_CORE := src/cli/% src/serve/% src/library/% src/record/alloc/preload/% render/cairo/%
CORE_SOURCES := $(filter-out $(NOT_CORE), \
	$(sort $(shell find src filters render -name '*.c' -not -path '*/module/*')))
CORE_OBJECTS := $(call objects,$(CORE_SOURCES))
CLI_OBJECTS := $(call objects,$(wildcard src/cli/*.c src/cli/*/*.c src/serve/*.c))

.PHONY: all clean demo install uninstall
all: $(BUILD)/flamefold

$(BUILD)/flamefold: $(CLI_OBJECTS) $(CORE_OBJECTS)
	$(call say,LINK,$@)
	$(Q)$(LINK) -o $@ $^ $(LIBS)

$(BUILD)/core.a: $(CORE_OBJECTS)
	$(Q)rm -f $@ && $(AR) rcsT $@ $^

$(BUILD)/obj/%.o: %.c | $(BUILD)/packages.ok
	$(call say,CC,$<)
	$(Q)mkdir -p $(@D) && $(COMPILE) $(MODULE_CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/packages.ok:
	$(Q)packaging/packages check core
	$(Q)mkdir -p $(@D) && touch $@

# $(eval $(call module,NAME,SOURCES,PKG-CONFIG NAMES)) builds modules/NAME.so where those packages
# are installed. A module takes its own copy of what it uses of the core.
define module
MODULE_INCLUDES += $$(patsubst -I%,-isystem%,$$(shell pkg-config --cflags-only-I $(3) 2>/dev/null))
ifeq ($$(shell pkg-config --exists $(3) 2>/dev/null && echo found),found)
MODULES += $$(BUILD)/modules/$(1).so
all: $$(BUILD)/modules/$(1).so
$$(call objects,$(2)): MODULE_CFLAGS = $$(patsubst -I%,-isystem%,$$(shell pkg-config --cflags $(3)))
$$(BUILD)/modules/$(1).so: $$(call objects,$(2)) $$(BUILD)/core.a
	$$(call say,LINK,$$@)
	$$(Q)mkdir -p $$(@D) && $$(LINK) -shared -Wl,--exclude-libs,ALL -o $$@ $$^ \
		$$(shell pkg-config --libs $(3)) $$(LIBS)
else
all: skip-module-$(1)
.PHONY: skip-module-$(1)
skip-module-$(1):
	@packaging/packages check $(1) || echo "Building without the $(1) module."
endif
endef

# $(eval $(call installs,FILES,DIRECTORY UNDER PREFIX,MODE)) adds to install and uninstall.
define installs
install:: all $(1)
	$$(Q)install -D -m $(3) -t "$$(DESTDIR)$$(PREFIX)/$(2)" $(1)
uninstall::
	$$(Q)cd "$$(DESTDIR)$$(PREFIX)/$(2)" 2>/dev/null && rm -f $(notdir $(1)) || true
endef

include $(sort $(wildcard mk/*.mk))

.PHONY: modules
modules: $(MODULES)

$(eval $(call installs,$(BUILD)/flamefold,bin,755))
ifneq ($(MODULES),)
$(eval $(call installs,$(MODULES),lib/flamefold,644))
endif

uninstall::
	$(Q)find "$(DESTDIR)$(PREFIX)/lib/flamefold" "$(DESTDIR)$(PREFIX)/share/flamefold" \
		"$(DESTDIR)$(PREFIX)/share/doc/flamefold" -type d -empty -delete 2>/dev/null || true

demo:
	@packaging/packages install core modules draw
	@$(MAKE) all
	@samples/draw $(BUILD)/flamefold $(BUILD)/demo

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
