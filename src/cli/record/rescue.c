/* A recording cannot be made again, so one that fails to reach its outputs is saved elsewhere. */
#include <stdio.h>
#include <unistd.h>

#include "cli/record/record.h"
#include "pipeline/emit.h"

#define EXTENSION ".pb.gz"

static bool save_as(struct ff_profile *profile, const char *path, bool no_timestamps)
{
    struct ff_settings settings = {.export.no_timestamps = no_timestamps};
    struct ff_plan plan;
    struct ff_error ignored = {0};
    bool ok = ff_plan_outputs(&plan, &settings, "pprof", path, &ignored) &&
              ff_emit(profile, &plan, &settings, NULL, &ignored);
    ff_plan_free(&plan);
    return ok;
}

static bool save_in(const char *directory, struct ff_profile *profile, const struct ff_diag *diag)
{
    char *path;
    if (!directory || !*directory ||
        asprintf(&path, "%s/flamefold-saved-XXXXXX" EXTENSION, directory) < 0)
        return false;
    int fd = mkstemps(path, sizeof EXTENSION - 1);
    /* Without times it is far smaller, which may be all that there is room for. */
    bool ok = fd >= 0 && (save_as(profile, path, false) || save_as(profile, path, true));
    if (ok)
        ff_warn(diag, "saved the recording as %s instead; every command reads it", path);
    else if (fd >= 0)
        unlink(path);
    if (fd >= 0)
        close(fd);
    free(path);
    return ok;
}

bool ff_record_rescue(struct ff_profile *profile, const struct ff_diag *diag)
{
    const char *places[] = {".", getenv("TMPDIR"), "/var/tmp", "/tmp"};
    for (size_t i = 0; profile->rows.count && i < FF_COUNT(places); i++)
        if (save_in(places[i], profile, diag))
            return true;
    return false;
}
