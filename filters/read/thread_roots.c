#include "filters/read/thread_roots.h"

#include "profile/labels.h"
#include "profile/rekey.h"

struct naming {
    struct ff_read *read;
    bool keep_labels;
    ff_node_id *roots;   /* by node: the innermost of the process frames that start its stack */
    struct ff_map moved; /* by node and its new root */
    FF_ARRAY(ff_node_id) path;
};

/* Our own key first, then OpenTelemetry's, Datadog's and other profilers'. */
static const char *const name_keys[] = {FF_LABEL_THREAD, "thread.name", "thread name",
                                        "thread_name", NULL};
static const char *const pid_keys[] = {FF_LABEL_PID, "process.pid", "process id", "process_id",
                                       NULL};
static const char *const tid_keys[] = {FF_LABEL_TID, "thread.id", "thread id", "thread_id", NULL};

static struct ff_span text_of(const struct ff_profile *profile, ff_labels_id labels,
                              const char *const *keys)
{
    for (; *keys; keys++) {
        ff_str value = ff_label_value(profile, labels, ff_span_of(*keys));
        if (value != FF_NONE)
            return ff_string(profile, value);
    }
    return FF_SPAN("");
}

static int64_t id_of(const struct ff_profile *profile, ff_labels_id labels, const char *const *keys)
{
    int64_t id;
    return ff_span_to_i64(text_of(profile, labels, keys), &id) ? id : FF_NO_ID;
}

/* Removes the separator and the id from the end of `name`, if they are there. */
static bool eat_id(struct ff_span *name, char separator, int64_t id)
{
    size_t at = ff_span_last_index(*name, separator);
    int64_t found = FF_NO_ID;
    if (at == FF_NOT_FOUND)
        return false;
    struct ff_span digits = ff_span_from(*name, at + 1);
    if ((!ff_span_is(digits, "?") && !ff_span_to_i64(digits, &found)) || found != id)
        return false;
    name->len = at;
    return true;
}

/* A profile that was written with --pid or --tid has ids in its roots already. */
static struct ff_span without_ids(struct ff_span name, struct ff_thread thread)
{
    struct ff_span bare = name;
    eat_id(&bare, '/', thread.tid);
    return eat_id(&bare, '-', thread.pid) ? bare : name;
}

/* The node for the frames from below `old_root` down to `node`, called from `new_root`. */
static ff_node_id graft(struct naming *naming, ff_node_id node, ff_node_id old_root,
                        ff_node_id new_root)
{
    struct ff_profile *profile = naming->read->profile;
    ff_node_id moved = FF_NONE;
    naming->path.count = 0;
    while (node != old_root && (moved = ff_map_get(&naming->moved, node, new_root)) == FF_NONE &&
           ff_profile_allocated(profile, FF_PUSH(naming->path, node)))
        node = profile->nodes.items[node].parent;
    moved = moved == FF_NONE ? new_root : moved;
    while (naming->path.count) {
        node = naming->path.items[--naming->path.count];
        moved = ff_child(profile, moved, profile->nodes.items[node].frame);
        ff_profile_allocated(profile, ff_map_put(&naming->moved, node, new_root, moved));
    }
    return moved;
}

static bool name_root(void *context, struct ff_row *row)
{
    struct naming *naming = context;
    struct ff_read *read = naming->read;
    struct ff_profile *profile = read->profile;
    struct ff_thread thread = {text_of(profile, row->labels, name_keys),
                               id_of(profile, row->labels, pid_keys),
                               id_of(profile, row->labels, tid_keys)};
    row->labels = naming->keep_labels ? row->labels : 0;
    ff_node_id root = naming->roots[row->node];
    bool pid = read->options->pid && thread.pid != FF_NO_ID;
    bool tid = read->options->tid && thread.tid != FF_NO_ID;
    /* A thread that has only a name is still told from the others by that. */
    bool by_name = read->options->tid && !root && thread.name.len;
    if (profile->failure || !(pid || tid || by_name))
        return true;
    read->named_by_pid |= pid;
    read->named_by_tid |= tid || by_name;
    struct ff_node old = profile->nodes.items[root];
    if (root)
        thread.name = without_ids(ff_frame_name(profile, old.frame), thread);
    ff_node_id named =
        ff_child(profile, root ? old.parent : FF_ROOT, ff_thread_frame(profile, thread, pid, tid));
    row->node = graft(naming, row->node, root, named);
    return true;
}

void ff_name_roots_by_labels(struct ff_read *read, bool keep_labels)
{
    struct ff_profile *profile = read->profile;
    if (!profile->had_labels)
        return;
    struct naming naming = {.read = read,
                            .keep_labels = keep_labels,
                            .roots = ff_zeroed(profile->nodes.count, sizeof *naming.roots)};
    if (!ff_profile_allocated(profile, naming.roots))
        return;
    for (ff_node_id id = 1; id < profile->nodes.count; id++) {
        struct ff_node node = profile->nodes.items[id];
        bool leads = naming.roots[node.parent] == node.parent &&
                     profile->frames.items[node.frame].kind == FF_KIND_PROCESS;
        naming.roots[id] = leads ? id : naming.roots[node.parent];
    }
    ff_profile_edit_rows(profile, name_root, &naming);
    free(naming.roots);
    free(naming.path.items);
    ff_map_free(&naming.moved);
}
