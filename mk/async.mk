# What `record --async` loads into Node: a script, and an addon. The addon runs inside Node, so it is
# never built with sanitizers. It binds at once, so that a Node without its symbols refuses it.

ASYNC_MODULES := $(BUILD)/modules/async.so $(BUILD)/modules/flamefold-async.cjs
MODULES += $(ASYNC_MODULES)
all: $(ASYNC_MODULES)

$(BUILD)/modules/async.so: $(wildcard src/record/async/module/*.[ch]) src/runtime/node/journal.h
	$(call say,LINK,$@)
	$(Q)mkdir -p $(@D) && $(CC) $(FF_CPPFLAGS) $(CPPFLAGS) \
		$(filter-out -fsanitize%,$(CFLAGS) $(LDFLAGS)) -std=gnu11 -fPIC -fvisibility=hidden \
		$(WARNINGS) -shared -Wl,--as-needed,-z,now,-z,relro,-z,noexecstack -o $@ $(filter %.c,$^)

$(BUILD)/modules/flamefold-async.cjs: src/record/async/module/flamefold-async.cjs
	$(Q)mkdir -p $(@D) && cp $< $@
