# Scripts under the names of FlameGraph's. What each does is in src/cli/compat/scripts.c.

COMPAT_NAMES := flamegraph difffolded stackcollapse \
	$(addprefix stackcollapse-,bpftrace elfutils gdb jstack perf recursive stap)
COMPAT_SCRIPTS := $(COMPAT_NAMES:%=$(BUILD)/compat/%.pl)

all: $(COMPAT_SCRIPTS)

$(BUILD)/compat/%.pl: packaging/compat/script.sh
	$(Q)mkdir -p $(@D) && sed 's/@NAME@/$(@F)/g' $< >$@ && chmod 755 $@

$(eval $(call installs,$(COMPAT_SCRIPTS),share/flamefold/compat,755))
