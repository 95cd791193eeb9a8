# Pictures: the SVG's script and style are embedded, and PNG and PDF come from a module.

VIEWER_BUNDLE := $(BUILD)/web/viewer-bundle

define bundle
$(call say,JOIN,$@)
$(Q)mkdir -p $(@D) && awk -f mk/bundle.awk $< >$@.tmp && mv $@.tmp $@
endef

# A bundle's first prerequisite is its entry point, whose imports mk/bundle.awk follows.
$(VIEWER_BUNDLE).js: render/svg/viewer/main.js $(wildcard render/svg/viewer/*.js) $(wildcard render/shared/*.js) mk/bundle.awk
	$(bundle)

$(VIEWER_BUNDLE).css: render/svg/viewer/style.css mk/bundle.awk
	$(bundle)

$(call objects,render/svg/writer.c): MODULE_CFLAGS = $(EMBEDDING)
$(call objects,render/svg/writer.c): $(VIEWER_BUNDLE).js $(VIEWER_BUNDLE).css

$(eval $(call module,cairo,$(wildcard render/cairo/*.c),pangocairo cairo-pdf fontconfig))

sanitize: export LSAN_OPTIONS = suppressions=$(CURDIR)/tests/leaks.supp:print_suppressions=0
