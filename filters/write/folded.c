/* Folded stacks, sorted bytewise by stack. A diff has two counts a line. */
#include <unistd.h>

#include "base/escape.h"
#include "base/io/pieces.h"
#include "base/parallel.h"
#include "filters/write/options.h"
#include "profile/expansion.h"
#include "profile/locations.h"
#include "profile/stems.h"
#include "profile/writer.h"

struct counts {
    ff_value side[2];
};

/* A node that waits to be written: either its own line, or the lines of its callees. They sort
 * apart, since "load" < "load.cold" < "load;read". */
struct entry {
    struct ff_span name;
    uint32_t prefix; /* the length of the callers' text */
    ff_node_id node;
    uint32_t stem;
    bool callees;
};

/* A walk of the tree in the order of the output. */
struct walk {
    FF_ARRAY(struct entry) pending; /* the next is last */
    struct ff_buf stack;
    char apart[FF_CACHE_LINE]; /* from the next walk, which another thread writes to */
};

struct writer {
    const struct ff_profile *profile;
    bool diff, terminal;
    struct ff_stems stems; /* in which a size is a number of lines */
    uint32_t *slots;       /* by stem: 1 + its place in `counts`, or 0 if it ends no line */
    FF_ARRAY(struct counts) counts;
    struct ff_span *names; /* by frame */
    struct ff_arena arena;
    size_t piece_lines;
    /* This walk opens large subtrees, and leaves each run of small ones to a lane's. */
    struct walk main, lanes[FF_MAX_THREADS];
};

static bool add_up_rows(struct writer *w)
{
    const struct ff_profile *profile = w->profile;
    if (!ff_stems_start(&w->stems, profile) ||
        !(w->slots = ff_zeroed(w->stems.count, sizeof *w->slots)) ||
        !FF_RESERVE(w->counts, profile->rows.count))
        return false;
    for (size_t i = 0; i < profile->rows.count; i++) {
        const struct ff_row *row = &profile->rows.items[i];
        if (!w->diff && row->column != profile->primary)
            continue;
        uint32_t stem = ff_stem_of(&w->stems, row->node), *slot = &w->slots[stem];
        if (!*slot) {
            w->stems.items[stem].size = 1;
            w->counts.items[w->counts.count++] = (struct counts){{0, 0}};
            *slot = (uint32_t)w->counts.count;
        }
        bool after = profile->columns.items[row->column].side == FF_SIDE_AFTER;
        w->counts.items[*slot - 1].side[after] += row->weight;
    }
    ff_stems_finish(&w->stems);
    return true;
}

/* The format has no escapes, so the bytes that would split a name are replaced. */
static bool name_frames(struct writer *w, bool split_unnamed)
{
    struct ff_buf joined = {0};
    bool ok = true;
    for (ff_frame_id frame = 0; ok && frame < w->profile->frames.count; frame++) {
        struct ff_span text = ff_frame_name(w->profile, frame);
        joined.len = 0;
        if (!split_unnamed && ff_join_unnamed(w->profile, w->profile->frames.items[frame], &joined))
            text = ff_buf_view(&joined);
        if (joined.len || memchr(text.ptr, ';', text.len) || memchr(text.ptr, '\n', text.len) ||
            memchr(text.ptr, '\r', text.len)) {
            char *copy = ff_arena_copy(&w->arena, text);
            for (size_t i = 0; copy && i < text.len; i++)
                copy[i] = (char)(copy[i] == ';'                       ? ':'
                                 : copy[i] == '\n' || copy[i] == '\r' ? ' '
                                                                      : copy[i]);
            ok = (text.ptr = copy) != NULL;
        }
        w->names[frame] = text;
    }
    ok = ok && !joined.failed;
    ff_buf_free(&joined);
    return ok;
}

static struct ff_span name_of(const struct writer *w, ff_node_id node)
{
    return w->names[w->profile->nodes.items[node].frame];
}

struct measuring {
    const struct writer *writer;
    struct ff_spelled shares[FF_MAX_THREADS];
};

static void measure_share(void *context, struct ff_share share)
{
    struct measuring *measuring = context;
    const struct writer *w = measuring->writer;
    struct ff_spelled size = {0};
    for (size_t id = FF_MAX(share.start, 1); id < share.end; id++) {
        const struct ff_stem *stem = &w->stems.items[id];
        size_t frames = stem[1].first - stem->first, bytes = frames;
        for (size_t i = 0; i < frames; i++)
            bytes += name_of(w, stem->first + (ff_node_id)i).len;
        size.frames += stem->size * (double)frames;
        size.bytes += stem->size * (double)bytes;
    }
    measuring->shares[share.index] = size;
}

/* The size of all stacks' text. */
static struct ff_spelled measure(const struct writer *w)
{
    struct measuring measuring = {.writer = w};
    unsigned threads = ff_threads_for_nodes(w->profile);
    struct ff_spelled size = {.entries = w->profile->rows.count};
    ff_parallel_shares(threads, w->stems.count, measure_share, &measuring);
    for (unsigned i = 0; i < threads; i++) {
        size.frames += measuring.shares[i].frames;
        size.bytes += measuring.shares[i].bytes;
    }
    return size;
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

/* Where the entries start that have the same text as the one before `end`. */
static size_t group_before(const struct walk *walk, size_t end)
{
    const struct entry *last = &walk->pending.items[end - 1], *at = last;
    while (at > walk->pending.items && at[-1].prefix == last->prefix &&
           at[-1].callees == last->callees && ff_span_equal(at[-1].name, last->name))
        at--;
    return (size_t)(at - walk->pending.items);
}

static void push_node(const struct writer *w, struct walk *walk, ff_node_id node, uint32_t stem)
{
    if (!FF_RESERVE(walk->pending, walk->pending.count + 2)) {
        walk->stack.failed = true;
        return;
    }
    bool last = node == ff_stem_last(&w->stems, stem);
    struct entry entry = {name_of(w, node), (uint32_t)walk->stack.len, node, stem, true};
    if (!last || w->stems.items[stem].first_child)
        walk->pending.items[walk->pending.count++] = entry;
    entry.callees = false;
    if (last && w->slots[stem])
        walk->pending.items[walk->pending.count++] = entry;
}

static void push_children(const struct writer *w, struct walk *walk, ff_node_id node, uint32_t stem)
{
    const struct ff_stem *items = w->stems.items;
    if (node < ff_stem_last(&w->stems, stem)) {
        push_node(w, walk, node + 1, stem);
        return;
    }
    for (uint32_t id = items[stem].first_child; id; id = items[id].next_sibling)
        push_node(w, walk, items[id].first, id);
}

/* Adds the rest of an entry's stem to the stack, but for the last node, which may end a line. */
static void follow_stem(const struct writer *w, struct walk *walk, struct entry *entry)
{
    for (ff_node_id last = ff_stem_last(&w->stems, entry->stem); entry->node + 1 < last;) {
        ff_buf_span(&walk->stack, name_of(w, ++entry->node));
        ff_buf_byte(&walk->stack, ';');
    }
}

static size_t lines_of_callees(const struct writer *w, const struct entry *entry)
{
    bool has_line = entry->node == ff_stem_last(&w->stems, entry->stem) && w->slots[entry->stem];
    return (size_t)w->stems.items[entry->stem].size - has_line;
}

/* Replaces the last entries, from `start` on, with their callees. */
static void open_group(const struct writer *w, struct walk *walk, size_t start)
{
    size_t end = walk->pending.count;
    struct entry *first = &walk->pending.items[start];
    walk->stack.len = first->prefix;
    ff_buf_span(&walk->stack, first->name);
    ff_buf_byte(&walk->stack, ';');
    if (end == start + 1)
        follow_stem(w, walk, first);
    walk->stack.failed |= walk->stack.len > UINT32_MAX;
    for (size_t i = start; i < end; i++)
        push_children(w, walk, walk->pending.items[i].node, walk->pending.items[i].stem);
    struct entry *entries = walk->pending.items + start;
    size_t count = walk->pending.count - end;
    memmove(entries, walk->pending.items + end, count * sizeof *entries);
    walk->pending.count = start + count;
    if (count > 2 || (count == 2 && entries[0].node != entries[1].node))
        ff_sort(entries, count, sizeof *entries, compare_backwards, NULL);
}

static void write_line(const struct writer *w, struct ff_span callers, const struct entry *group,
                       size_t count, struct ff_buf *out)
{
    void (*add)(struct ff_buf *, struct ff_span) = w->terminal ? ff_escape_plain : ff_buf_span;
    add(out, callers);
    add(out, group->name);
    for (int side = 0; side <= w->diff; side++) {
        ff_value sum = 0;
        for (size_t i = 0; i < count; i++)
            sum += w->counts.items[w->slots[group[i].stem] - 1].side[side];
        ff_buf_byte(out, ' ');
        ff_buf_value(out, sum);
    }
    ff_buf_byte(out, '\n');
}

static void make_piece(void *context, unsigned lane, struct ff_buf *out)
{
    struct writer *w = context;
    struct walk *walk = &w->lanes[lane];
    while (walk->pending.count && !walk->stack.failed && !out->failed) {
        size_t start = group_before(walk, walk->pending.count);
        const struct entry *group = &walk->pending.items[start];
        if (group->callees) {
            open_group(w, walk, start);
        } else {
            write_line(w, ff_span_head(ff_buf_view(&walk->stack), group->prefix), group,
                       walk->pending.count - start, out);
            walk->pending.count = start;
        }
    }
    out->failed |= walk->stack.failed;
}

/* Where the last entries start that together have no more lines than a piece. */
static size_t piece_start(const struct writer *w)
{
    const struct walk *walk = &w->main;
    size_t end = walk->pending.count, lines = 0;
    for (size_t start; end; end = start) {
        start = group_before(walk, end);
        const struct entry *group = &walk->pending.items[start];
        lines += !group->callees;
        for (size_t i = 0; group->callees && i < end - start; i++)
            lines += lines_of_callees(w, &group[i]);
        if (lines > w->piece_lines)
            break;
    }
    return end;
}

static bool choose_piece(void *context, unsigned lane)
{
    struct writer *w = context;
    struct walk *from = &w->main, *into = &w->lanes[lane];
    size_t start = 0;
    while (from->pending.count && !from->stack.failed &&
           (start = piece_start(w)) == from->pending.count)
        open_group(w, from, group_before(from, start));
    size_t count = from->pending.count - start;
    if (!from->pending.count || from->stack.failed ||
        (from->stack.failed = !FF_RESERVE(into->pending, count)))
        return false;
    memcpy(into->pending.items, from->pending.items + start, count * sizeof(struct entry));
    into->pending.count = count;
    from->pending.count = start;
    into->stack.len = 0;
    ff_buf_add(&into->stack, from->stack.data, into->pending.items[count - 1].prefix);
    return true;
}

static bool write_lines(struct writer *w, const struct ff_write *write)
{
    struct ff_spelled size = measure(w);
    if (!ff_check_spelled(w->profile, size, "folded output", write->err))
        return false;
    /* At least one, since a line cannot be opened. */
    w->piece_lines = 1 + (size_t)(FF_PIECE_SIZE * (double)w->counts.count / (size.bytes + 1));
    if (w->slots[0])
        write_line(w, FF_SPAN(""), &(struct entry){.name = FF_SPAN("")}, 1, &write->sink->buf);
    push_children(w, &w->main, FF_ROOT, 0);
    ff_sort(w->main.pending.items, w->main.pending.count, sizeof(struct entry), compare_backwards,
            NULL);
    struct ff_piece_maker maker = {choose_piece, make_piece, w};
    ff_sink_write_pieces(write->sink, maker, size.bytes);
    return !w->main.stack.failed || ff_fail_memory(write->err);
}

static void free_walk(struct walk *walk)
{
    free(walk->pending.items);
    ff_buf_free(&walk->stack);
}

static bool write_folded(const struct ff_write *write)
{
    const struct ff_profile *profile = write->profile;
    struct writer w = {
        .terminal = isatty(write->sink->fd),
        .profile = profile,
        .diff = ff_profile_is_diff(profile),
        .names = ff_zeroed(profile->frames.count, sizeof *w.names),
    };
    bool ok = w.names && add_up_rows(&w) && name_frames(&w, write->options.export->split_unnamed)
                  ? write_lines(&w, write)
                  : ff_fail_memory(write->err);
    ff_stems_free(&w.stems);
    free(w.slots);
    free(w.names);
    free(w.counts.items);
    ff_arena_free(&w.arena);
    free_walk(&w.main);
    for (size_t i = 0; i < FF_MAX_THREADS; i++)
        free_walk(&w.lanes[i]);
    return ok;
}

const struct ff_writer ff_folded_writer = {.write = write_folded};
