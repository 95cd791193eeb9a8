# The explorer's modules become one script by dropping their imports and exports, so their top-level
# names must differ, and only main.js may do anything as it loads. The page's content security
# policy names the script by its digest.

EXPLORER_MODULES := $(filter-out %/main.js,$(sort $(wildcard render/explorer/web/*.js))) render/explorer/web/main.js
EXPLORER_BUNDLE := $(BUILD)/web/explorer-bundle

$(EXPLORER_BUNDLE).js: $(EXPLORER_MODULES)
	$(call say,JOIN,$@)
	$(Q)mkdir -p $(@D) && awk '/^import /, /;$$/ { next } /^ *\/\*\*[^\/]*$$/, /^ *\*\/$$/ { next } \
		{ sub(/^export /, ""); print }' $^ >$@

$(EXPLORER_BUNDLE).sha256: $(EXPLORER_BUNDLE).js
	$(Q)sha256sum <$< >$@

$(call objects,render/explorer/html.c): MODULE_CFLAGS = -Wa,-I$(BUILD)/web
$(call objects,render/explorer/html.c): $(EXPLORER_BUNDLE).js $(EXPLORER_BUNDLE).sha256 \
	render/explorer/web/page.html render/explorer/web/style.css
