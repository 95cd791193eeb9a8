#include "symbols/debug/debuginfod.h"

#include <dlfcn.h>

struct debuginfod_client;
typedef struct debuginfod_client *begin_function(void);
typedef int find_function(struct debuginfod_client *, const unsigned char *id, int len,
                          char **path);
typedef void end_function(struct debuginfod_client *);

/* libdebuginfod pulls in curl and TLS, so it is loaded only on request, and never unloaded. */
static void *open_library(void)
{
    return dlopen("libdebuginfod.so.1", RTLD_NOW | RTLD_NODELETE);
}

int ff_debuginfod_fetch(const struct ff_build_id *id, enum ff_download what)
{
    void *library = open_library();
    if (!library)
        return -1;
    begin_function *begin = (begin_function *)dlsym(library, "debuginfod_begin");
    end_function *end = (end_function *)dlsym(library, "debuginfod_end");
    find_function *find =
        (find_function *)dlsym(library, what == FF_DOWNLOAD_BINARY ? "debuginfod_find_executable"
                                                                   : "debuginfod_find_debuginfo");
    struct debuginfod_client *client = begin && find && end ? begin() : NULL;
    int fd = -1;
    if (client) {
        fd = find(client, id->bytes, id->len, NULL);
        end(client);
    }
    dlclose(library);
    return fd < 0 ? -1 : fd;
}

const char *ff_debuginfod_obstacle(void)
{
    const char *servers = getenv("DEBUGINFOD_URLS");
    if (!servers || !servers[0])
        return "set DEBUGINFOD_URLS to the address of a server";
    void *library = open_library();
    if (!library)
        return "install libdebuginfod1";
    dlclose(library);
    return NULL;
}
