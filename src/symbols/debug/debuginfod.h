/* Downloads by build id, through elfutils' client, from the servers in $DEBUGINFOD_URLS. */
#ifndef FF_SYMBOLS_DEBUG_DEBUGINFOD_H
#define FF_SYMBOLS_DEBUG_DEBUGINFOD_H

#include "symbols/symbols.h"

enum ff_download { FF_DOWNLOAD_BINARY, FF_DOWNLOAD_DEBUG_FILE };

/* A descriptor of the file in the client's cache, or -1. */
int ff_debuginfod_fetch(const struct ff_build_id *id, enum ff_download what);
/* Why no download can succeed, or NULL. */
const char *ff_debuginfod_obstacle(void);

#endif
