#include "record/loop/chunk_store.h"

#include <errno.h>
#include <sys/stat.h>

#include "profile/labels.h"
#include "profile/rekey.h"

bool ff_chunk_store_make_directory(struct ff_chunk_store *store, struct ff_error *err)
{
    struct ff_buf *path = &store->directory;
    ff_buf_string(path);
    for (size_t i = 1; i < path->len; i++) {
        if (path->data[i] != '/')
            continue;
        path->data[i] = '\0';
        bool ok = mkdir(path->data, 0777) == 0 || errno == EEXIST ||
                  ff_fail_errno(err, "cannot make the directory %s", path->data);
        path->data[i] = '/';
        if (!ok)
            return false;
    }
    return true;
}

bool ff_chunk_store_open(struct ff_chunk_store *store, struct ff_error *err)
{
    uname(&store->machine);
    return ff_chunk_store_make_directory(store, err);
}

const char *ff_chunk_store_path(struct ff_chunk_store *store, int64_t start, int64_t end)
{
    store->path.len = 0;
    ff_buf_span(&store->path, ff_buf_view(&store->directory));
    ff_chunk_name_format(&store->path,
                         (struct ff_chunk_name){start, end, ff_span_of(store->machine.nodename)});
    return ff_buf_string(&store->path);
}

struct host_label {
    struct ff_profile *profile;
    struct ff_span host;
};

static bool add_host(void *context, struct ff_row *row)
{
    const struct host_label *label = context;
    if (ff_label_value(label->profile, row->labels, FF_SPAN(FF_LABEL_HOST)) == FF_NONE)
        row->labels =
            ff_labels_with(label->profile, row->labels, FF_SPAN(FF_LABEL_HOST), label->host);
    return true;
}

void ff_chunk_store_label_host(const struct ff_chunk_store *store, struct ff_profile *profile)
{
    ff_profile_edit_rows(profile, add_host,
                         &(struct host_label){profile, ff_span_of(store->machine.nodename)});
}

void ff_chunk_store_prune(struct ff_chunk_store *store, const struct ff_exec_queue *exec)
{
    struct ff_chunk_name waiting = {.end = INT64_MAX};
    if (exec->paths.count > (exec->running != 0))
        ff_chunk_name_parse(ff_span_of(exec->paths.items[exec->running != 0]), &waiting);
    const char *in_use = exec->running ? exec->paths.items[0] : NULL;
    struct ff_error why;
    if (!ff_retention_apply(store->retention, ff_buf_string(&store->directory),
                            ff_span_of(store->machine.nodename), waiting.end, in_use, &why))
        ff_warn(exec->diag, "%s", ff_error_text(&why).text);
}

void ff_chunk_store_free(struct ff_chunk_store *store)
{
    ff_buf_free(&store->directory);
    ff_buf_free(&store->path);
}
