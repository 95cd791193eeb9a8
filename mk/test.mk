# make test runs everything; make test-unit, test-cli and test-browser run one kind and install
# nothing. TESTS=diff narrows a run to the files whose names contain "diff".

UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*$(TESTS)*_test.c))
UNIT_SUPPORT := $(call objects,$(filter-out %_test.c,$(wildcard tests/unit/*.c)))

$(BUILD)/tests/unit/%: $(BUILD)/obj/tests/unit/%.o $(UNIT_SUPPORT) $(CORE_OBJECTS)
	$(call say,LINK,$@)
	$(Q)mkdir -p $(@D) && $(LINK) -o $@ $^ -lcmocka $(LIBS)

.PHONY: test test-programs test-unit test-cli test-browser sanitize
test:
	@packaging/packages install core modules draw test
	@$(MAKE) test-programs node_modules
	@tests/run $(BUILD) '$(TESTS)' unit cli browser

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
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
sanitize:
	@$(MAKE) BUILD=$(BUILD)/sanitize CFLAGS='-O1 -g' SANITIZE='$(SANITIZERS)' test-programs
	@FF_SANITIZE='$(SANITIZERS)' tests/run $(BUILD)/sanitize '$(TESTS)' unit cli
