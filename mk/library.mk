# libflamefold, shared and static. Only the shared one reacts to LD_PRELOAD's variables.

SONAME := libflamefold.so.1
# The static library takes these in, so that its users need not name them.
ARCHIVES := $(filter -liberty -l:%,$(LIBS))
LIBRARY_OBJECTS := $(call objects,$(filter-out %/preload.c,$(wildcard src/library/*.c))) $(CORE_OBJECTS)

all: $(BUILD)/$(SONAME) $(BUILD)/libflamefold.a

# It is never unloaded, since its signal handler stays installed.
$(BUILD)/$(SONAME): $(LIBRARY_OBJECTS) $(call objects,src/library/preload.c) src/library/libflamefold.map
	$(call say,LINK,$@)
	$(Q)$(LINK) -shared -Wl,-soname,$(SONAME) -Wl,-z,nodelete -Wl,-z,now \
		-Wl,--version-script=$(filter %.map,$^) -o $@ $(filter %.o,$^) $(LIBS)
	$(Q)ln -sf $(SONAME) $(BUILD)/libflamefold.so

# One object, whose internal names are local, so that they cannot clash with a program's.
$(BUILD)/libflamefold.a: $(LIBRARY_OBJECTS)
	$(call say,AR,$@)
	$(Q)$(CC) -r -nostdlib -o $(BUILD)/obj/libflamefold.o $^ $(ARCHIVES)
	$(Q)objcopy --wildcard --keep-global-symbol='flamefold_*' $(BUILD)/obj/libflamefold.o
	$(Q)rm -f $@ && $(AR) rcs $@ $(BUILD)/obj/libflamefold.o

$(eval $(call installs,$(BUILD)/$(SONAME) $(BUILD)/libflamefold.a,lib,644))
$(eval $(call installs,src/include/flamefold.h,include,644))
$(eval $(call installs,$(wildcard examples/*.*),share/doc/flamefold/examples,644))

install::
	$(Q)ln -sf $(SONAME) "$(DESTDIR)$(PREFIX)/lib/libflamefold.so"
	$(Q)sed 's|@PREFIX@|$(PREFIX)|; s|@VERSION@|$(VERSION)|; s|@LIBS@|$(filter-out $(ARCHIVES),$(LIBS))|' \
		packaging/flamefold.pc.in | install -D -m 644 /dev/stdin "$(DESTDIR)$(PREFIX)/lib/pkgconfig/flamefold.pc"
	$(Q)$(if $(DESTDIR),,$(if $(filter /usr /usr/local,$(PREFIX)),ldconfig || true))
uninstall::
	$(Q)rm -f "$(DESTDIR)$(PREFIX)/lib/libflamefold.so" "$(DESTDIR)$(PREFIX)/lib/pkgconfig/flamefold.pc"
