/* Folded stacks, sorted bytewise by stack. A diff has two counts a line. */
#include <unistd.h>

#include "base/escape.h"
#include "filters/write/options.h"
#include "profile/children.h"
#include "profile/expansion.h"
#include "profile/locations.h"
#include "profile/writer.h"

/* A profile node that waits to be written: either its own line, or the lines of its callees. They
 * sort apart, since "load" < "load.cold" < "load;read". */
struct entry {
    struct ff_span name;
    uint32_t prefix; /* the length of the callers' text */
    ff_node_id node;
    bool callees;
};

struct counts {
    ff_value side[2];
};

struct writer {
    const struct ff_profile *profile;
    struct ff_buf *out;
    bool diff, terminal, split_unnamed;
    uint32_t *slots; /* by node: 1 + its place in `counts`, or 0 if no stack ends there */
    FF_ARRAY(struct counts) counts;
    struct ff_children children;
    struct ff_span *names; /* by frame, filled in on first use */
    struct ff_arena arena;
    FF_ARRAY(struct entry) pending;
    FF_ARRAY(ff_node_id) group;
    struct ff_buf stack, joined;
};

static bool gather(struct writer *w)
{
    const struct ff_profile *profile = w->profile;
    double *sizes = ff_zeroed(profile->nodes.count, sizeof *sizes);
    bool ok = sizes != NULL;
    for (size_t i = 0; ok && i < profile->rows.count; i++) {
        const struct ff_row *row = &profile->rows.items[i];
        if (!w->diff && row->column != profile->primary)
            continue;
        if (!w->slots[row->node]) {
            if (!(ok = FF_PUSH(w->counts, (struct counts){{0, 0}})))
                break;
            w->slots[row->node] = (uint32_t)w->counts.count;
        }
        bool after = profile->columns.items[row->column].side == FF_SIDE_AFTER;
        w->counts.items[w->slots[row->node] - 1].side[after] += row->weight;
        for (ff_node_id node = row->node; node && !sizes[node];
             node = profile->nodes.items[node].parent)
            sizes[node] = 1;
    }
    ok = ok && ff_children_link(&w->children, profile, sizes);
    free(sizes);
    return ok;
}

/* The format has no escapes, so the bytes that would split a name are replaced. */
static bool name_of(struct writer *w, ff_frame_id frame, struct ff_span *name)
{
    if (!w->names[frame].ptr) {
        struct ff_span text = ff_frame_name(w->profile, frame);
        w->joined.len = 0;
        if (!w->split_unnamed &&
            ff_join_unnamed(w->profile, w->profile->frames.items[frame], &w->joined))
            text = ff_buf_view(&w->joined);
        if (w->joined.len || memchr(text.ptr, ';', text.len) || memchr(text.ptr, '\n', text.len) ||
            memchr(text.ptr, '\r', text.len)) {
            char *copy = ff_arena_copy(&w->arena, text);
            if (!copy)
                return false;
            for (size_t i = 0; i < text.len; i++)
                copy[i] = (char)(copy[i] == ';'                       ? ':'
                                 : copy[i] == '\n' || copy[i] == '\r' ? ' '
                                                                      : copy[i]);
            text.ptr = copy;
        }
        w->names[frame] = text;
    }
    *name = w->names[frame];
    return true;
}

static int byte_after(const struct entry *entry, size_t offset)
{
    return offset < entry->name.len ? (unsigned char)entry->name.ptr[offset]
           : entry->callees         ? ';'
                                    : -1;
}

static int compare_backwards(const void *a, const void *b, void *context)
{
    (void)context;
    const struct entry *x = b, *y = a;
    size_t len = FF_MIN(x->name.len, y->name.len);
    int order = x->name.ptr == y->name.ptr ? 0 : memcmp(x->name.ptr, y->name.ptr, len);
    return order ? order : FF_ORDER(byte_after(x, len), byte_after(y, len));
}

static bool push_children(struct writer *w)
{
    size_t base = w->pending.count;
    for (size_t i = 0; i < w->group.count; i++) {
        for (ff_node_id node = w->children.first[w->group.items[i]]; node;
             node = w->children.next[node]) {
            struct entry entry = {.prefix = (uint32_t)w->stack.len, .node = node, .callees = true};
            if (!name_of(w, w->profile->nodes.items[node].frame, &entry.name) ||
                !FF_RESERVE(w->pending, w->pending.count + 2))
                return false;
            if (w->children.first[node])
                w->pending.items[w->pending.count++] = entry;
            entry.callees = false;
            if (w->slots[node])
                w->pending.items[w->pending.count++] = entry;
        }
    }
    if (w->pending.count > base + 2 || w->group.count > 1 ||
        (w->pending.count == base + 2 &&
         w->pending.items[base].node != w->pending.items[base + 1].node))
        ff_sort(w->pending.items + base, w->pending.count - base, sizeof(struct entry),
                compare_backwards, NULL);
    return true;
}

static void write_line(struct writer *w)
{
    if (w->terminal)
        ff_escape_plain(w->out, ff_buf_view(&w->stack));
    else
        ff_buf_span(w->out, ff_buf_view(&w->stack));
    for (int side = 0; side <= w->diff; side++) {
        ff_value sum = 0;
        for (size_t i = 0; i < w->group.count; i++)
            sum += w->counts.items[w->slots[w->group.items[i]] - 1].side[side];
        ff_buf_byte(w->out, ' ');
        ff_buf_value(w->out, sum);
    }
    ff_buf_byte(w->out, '\n');
}

/* Takes the next entry, with those that have the same text. */
static bool write_next(struct writer *w)
{
    struct entry first = w->pending.items[--w->pending.count];
    w->group.items[0] = first.node;
    w->group.count = 1;
    for (; w->pending.count; w->pending.count--) {
        const struct entry *next = &w->pending.items[w->pending.count - 1];
        if (next->prefix != first.prefix || next->callees != first.callees ||
            !ff_span_equal(next->name, first.name))
            break;
        if (!FF_PUSH(w->group, next->node))
            return false;
    }
    w->stack.len = first.prefix;
    ff_buf_span(&w->stack, first.name);
    if (first.callees)
        ff_buf_byte(&w->stack, ';');
    if (w->stack.failed || w->stack.len > UINT32_MAX)
        return false;
    if (first.callees)
        return push_children(w);
    write_line(w);
    return true;
}

static bool write_folded(const struct ff_write *write)
{
    const struct ff_profile *profile = write->profile;
    struct ff_expansion how = {.names = true, .frame_bytes = 1};
    if (!ff_check_expansion(profile, how, "folded output", write->err))
        return false;
    struct writer w = {
        .terminal = isatty(write->sink->fd),
        .split_unnamed = write->options.export->split_unnamed,
        .profile = profile,
        .out = &write->sink->buf,
        .diff = ff_profile_is_diff(profile),
        .slots = ff_zeroed(profile->nodes.count, sizeof *w.slots),
        .names = ff_zeroed(profile->frames.count, sizeof *w.names),
    };
    bool ok = w.slots && w.names && gather(&w) && FF_PUSH(w.group, FF_ROOT);
    if (ok && w.slots[FF_ROOT])
        write_line(&w);
    ok = ok && push_children(&w);
    while (ok && w.pending.count && !w.out->failed)
        ok = write_next(&w);
    free(w.slots);
    free(w.names);
    free(w.counts.items);
    free(w.pending.items);
    free(w.group.items);
    ff_children_free(&w.children);
    ff_arena_free(&w.arena);
    ff_buf_free(&w.stack);
    ff_buf_free(&w.joined);
    return ok || ff_fail_memory(write->err);
}

const struct ff_writer ff_folded_writer = {.write = write_folded};
