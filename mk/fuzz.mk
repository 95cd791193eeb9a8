# make fuzz runs libFuzzer on every reader, SECONDS each; READERS='perf jfr' narrows it.

SECONDS ?= 120
FUZZ_FLAGS := -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all

$(BUILD)/fuzz-reader: $(call objects,tests/fuzz/reader.c) $(CORE_OBJECTS) | modules
	$(Q)$(LINK) -fsanitize=fuzzer -rdynamic -o $@ $^ $(LIBS)

.PHONY: fuzz
fuzz:
	@packaging/packages install core modules fuzz
	@$(MAKE) all
	@$(MAKE) BUILD=$(BUILD)/fuzz CC=clang CFLAGS='-O1 -g' SANITIZE='$(FUZZ_FLAGS)' $(BUILD)/fuzz/fuzz-reader
	@tests/fuzz/run $(BUILD) $(SECONDS) $(READERS)
