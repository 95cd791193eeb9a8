# The explorer's page. Its script is bundled as the SVG's is, by the recipe in mk/render.mk. The
# page's content security policy names the script by its digest.

EXPLORER_BUNDLE := $(BUILD)/web/explorer-bundle

$(EXPLORER_BUNDLE).js: render/explorer/web/main.js mk/bundle.awk \
	$(wildcard render/explorer/web/*.js render/explorer/web/*/*.js render/shared/*.js)
	$(bundle)

$(EXPLORER_BUNDLE).sha256: $(EXPLORER_BUNDLE).js
	$(Q)sha256sum <$< >$@

$(call objects,render/explorer/html.c): MODULE_CFLAGS = $(EMBEDDING)
$(call objects,render/explorer/html.c): $(EXPLORER_BUNDLE).js $(EXPLORER_BUNDLE).sha256 \
	render/explorer/web/page.html render/explorer/web/style.css
