# Annotated source: the page's style is embedded, and --asm comes from a module.
$(call objects,filters/write/listing/html.c): MODULE_CFLAGS = $(EMBEDDING)
$(call objects,filters/write/listing/html.c): filters/write/listing/style.css
$(eval $(call module,disassembler,$(wildcard src/analysis/lines/module/*.c),capstone))
