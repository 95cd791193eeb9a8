# make fuzz runs libFuzzer on every reader and on ELF files, CFI, Go tables and jitdumps, SECONDS each.
# READERS='perf elf cfi go' narrows it.

SECONDS ?= 120
FUZZ_FLAGS := -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all

$(BUILD)/fuzz-reader: $(call objects,tests/fuzz/reader.c) $(CORE_OBJECTS) | modules
	$(Q)$(LINK) -fsanitize=fuzzer -rdynamic -o $@ $^ $(LIBS)

BINARY_SOURCES := $(filter src/base/% src/os/% src/arch/% src/profile/% src/symbols/% src/unwind/%,$(CORE_SOURCES))
$(BUILD)/fuzz-binary: $(call objects,tests/fuzz/binary.c $(BINARY_SOURCES))
	$(Q)$(LINK) -fsanitize=fuzzer -o $@ $^ $(LIBS)

.PHONY: fuzz
fuzz:
	@packaging/packages install core modules fuzz
	@$(MAKE) all
	@$(MAKE) BUILD=$(BUILD)/fuzz CC=clang CFLAGS='-O1 -g' SANITIZE='$(FUZZ_FLAGS)' \
		$(BUILD)/fuzz/fuzz-reader $(BUILD)/fuzz/fuzz-binary
	@tests/fuzz/run $(BUILD) $(SECONDS) $(READERS)
