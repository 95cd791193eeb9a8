# The module behind the xctrace and SVG readers.
$(eval $(call module,xml,$(wildcard filters/read/xml/module/*.c),libxml-2.0))
