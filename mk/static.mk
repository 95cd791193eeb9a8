# make static builds flamefold-static, one file that needs nothing at run time. With ARCH=aarch64 or
# ARCH=x86_64 for the other processor, it is cross-built into $(BUILD)/ARCH: see mk/cross.mk.

STAND_INS := ff_module_load ff_module_path dlopen getaddrinfo iconv_open iconv iconv_close

# The tests have it where the static libraries are installed, as they are with Debian's headers.
ifeq ($(SANITIZE)$(filter-out /%,$(shell $(CC) -print-file-name=libdw.a)),)
test-programs: $(BUILD)/flamefold-static
endif

.PHONY: static
ifeq ($(filter-out $(TARGET_ARCH_NAME),$(WANTED_ARCH)),)
static: $(BUILD)/flamefold-static
else
static: cross-static
endif

$(BUILD)/flamefold-static: $(CLI_OBJECTS) $(CORE_OBJECTS) $(call objects,packaging/static/stand_ins.c)
	$(call say,LINK,$@)
	$(Q)$(LINK) -static -s $(STAND_INS:%=-Wl,--wrap=%) -o $@ $^ \
		-Wl,--start-group $(LIBS) -Wl,--end-group
