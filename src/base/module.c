#include "base/module.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>

/* The directory of the executable or shared library that holds this code. */
static bool own_directory(char path[PATH_MAX])
{
    static const char anchor = 0;
    Dl_info own, program;
    bool shared = dladdr(&anchor, &own) && dladdr((void *)getauxval(AT_PHDR), &program) &&
                  own.dli_fbase != program.dli_fbase;
    if (!realpath(shared ? own.dli_fname : "/proc/self/exe", path))
        return false;
    path[ff_span_last_index(ff_span_of(path), '/')] = '\0';
    return true;
}

bool ff_module_path(const char *file, struct ff_buf *path, struct ff_error *err)
{
    /* The build tree, then an installed executable, then an installed library. */
    static const char *const places[] = {"modules", "../lib/flamefold", "flamefold"};
    char directory[PATH_MAX];
    if (!own_directory(directory))
        return ff_fail_errno(err, "cannot find flamefold's own directory");
    for (size_t i = 0; i < FF_COUNT(places); i++) {
        path->len = 0;
        ff_buf_printf(path, "%s/%s/%s", directory, places[i], file);
        if (access(ff_buf_string(path), R_OK) == 0)
            return true;
    }
    return ff_fail(err, "%s is not in %s/../lib/flamefold", file, directory);
}

const void *ff_module_load(const char *name, const char *purpose, const char *packages,
                           struct ff_error *err)
{
    char file[64];
    snprintf(file, sizeof file, "%s.so", name);
    struct ff_buf path = {0};
    const void *table = NULL;
    if (ff_module_path(file, &path, err)) {
        void *handle = dlopen(ff_buf_string(&path), RTLD_LAZY | RTLD_LOCAL);
        table = handle ? dlsym(handle, "ff_module") : NULL;
        if (!table)
            ff_fail(err, "%s needs %s to be installed: %s", purpose, packages, dlerror());
    } else {
        ff_fail(err, "%s needs the %s module, but %s", purpose, name, err->cause);
        ff_way_out(err, "build flamefold with %s and their -dev packages installed", packages);
    }
    ff_buf_free(&path);
    return table;
}
