# The module behind `flamefold serve`.
$(eval $(call module,http,$(wildcard src/serve/http/*.c),libmicrohttpd))
