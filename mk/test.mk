# make test installs small tools and runs the quick tier. make test-all installs the rest and runs
# both tiers, or with TIER=full only what make test left out. tests/run says how a test joins a
# tier. make test-unit, test-cli and test-browser run one kind and install nothing.
# TESTS=diff narrows a run to the files whose names contain "diff".

UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*$(TESTS)*_test.c))
UNIT_SUPPORT := $(call objects,$(filter-out %_test.c,$(wildcard tests/unit/*.c)))

$(BUILD)/tests/unit/%: $(BUILD)/obj/tests/unit/%.o $(UNIT_SUPPORT) $(CORE_OBJECTS)
	$(call say,LINK,$@)
	$(Q)mkdir -p $(@D) && $(LINK) -o $@ $^ -lcmocka $(LIBS)

.PHONY: test test-all test-programs test-unit test-cli test-browser sanitize sanitize-threads
test:
	@packaging/packages install core modules draw test
	@$(MAKE) test-programs
	@FF_TIER=quick tests/run $(BUILD) '$(TESTS)' unit cli browser

test-all:
	@packaging/packages install core modules draw test full
	@packaging/packages check core modules draw test full
	@$(MAKE) test-programs node_modules
	@FF_ALL_TOOLS=1 FF_TIER=$(TIER) tests/run $(BUILD) '$(TESTS)' \
		$(if $(filter full,$(TIER)),,unit) cli browser

test-programs: all $(UNIT_TESTS)

test-unit: $(UNIT_TESTS)
	@tests/run $(BUILD) '$(TESTS)' unit

test-cli: all
	@tests/run $(BUILD) '$(TESTS)' cli

test-browser: all node_modules
	@tests/run $(BUILD) '$(TESTS)' browser

node_modules: package-lock.json
	npm ci --silent --no-audit --no-fund && touch $@

# The unit and command-line tests again, under AddressSanitizer and UndefinedBehaviorSanitizer.
# Files that spend their time in other programs, and run little of our C that others do not, are
# left out. So are those that judge how much of a runtime's stacks is named, which depends on reading
# its memory in time; runtime_readers.bats runs that code instead.
NOT_SANITIZED := /(compat|debuggers|fleet|install|library|released|record_async|runtime_(jvm|node|python))\.bats
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
sanitize:
	@$(MAKE) BUILD=$(BUILD)/sanitize CFLAGS='-O1 -g' SANITIZE='$(SANITIZERS)' test-programs
	@FF_SANITIZE='$(SANITIZERS)' FF_EXCEPT='$(NOT_SANITIZED)' \
		tests/run $(BUILD)/sanitize '$(TESTS)' unit cli

# The readers that use threads, under ThreadSanitizer. Without optimisation it builds quickly, and
# no access to memory is left out.
sanitize-threads:
	@$(MAKE) BUILD=$(BUILD)/threads CFLAGS='-O0 -g1' SANITIZE=-fsanitize=thread $(BUILD)/threads/flamefold
	@TSAN_OPTIONS=halt_on_error=1 tests/run $(BUILD)/threads threaded-readers cli
