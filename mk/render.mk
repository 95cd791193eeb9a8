# Pictures: the SVG's script and style are embedded, and PNG and PDF come from a module.

$(call objects,render/svg/writer.c): $(wildcard render/svg/*.js render/svg/*.css) render/explorer/web/names.js

$(eval $(call module,cairo,$(wildcard render/cairo/*.c),pangocairo cairo-pdf cairo-png))

sanitize: export LSAN_OPTIONS = suppressions=$(CURDIR)/tests/leaks.supp:print_suppressions=0
