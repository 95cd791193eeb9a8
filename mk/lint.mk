# make lint checks all code; FILES='a.c b.h' narrows the C checks. make format applies clang-format.

tracked = $(wildcard $(shell git ls-files --cached --others --exclude-standard $(1) 2>/dev/null))
FILES ?= $(call tracked,'*.c' '*.h' '*.cc' ':!tests/data')
SCRIPTS = $(shell grep -lIE '^\#!.*(/sh|bash|bats)$$' $(call tracked,':!*.md')) $(call tracked,'*.bash')
TIDY_TARGETS = $(addprefix tidy/,$(filter %.c,$(FILES)))

.PHONY: lint lint-c lint-layers lint-format lint-tidy lint-shell lint-js format
lint: lint-c lint-shell lint-js
lint-c: lint-layers lint-format lint-tidy

format:
	$(Q)clang-format -i $(FILES)

lint-layers:
	$(Q)tests/check-layers

lint-format:
	$(Q)clang-format --dry-run -Werror $(FILES)

lint-tidy:
	@$(MAKE) $(TIDY_TARGETS) lint-nothing

lint-nothing:
	@:

tidy/%:
	$(Q)clang-tidy --quiet $* -- $(FF_CPPFLAGS) $(MODULE_INCLUDES) -std=gnu11 -fno-caret-diagnostics

lint-shell:
	$(Q)shellcheck -x $(sort $(SCRIPTS))

lint-js: node_modules
	$(Q)node_modules/.bin/eslint .
	$(Q)node_modules/.bin/tsc -p .
