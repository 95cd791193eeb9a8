# The module that reads large gzip files faster than zlib does.
$(eval $(call module,inflate,$(wildcard src/base/compression/module/*.c),libisal))
