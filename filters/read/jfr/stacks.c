#include "filters/read/jfr/stacks.h"

#include <stdatomic.h>

#include "base/parallel.h"
#include "profile/kind_code.h"
#include "profile/labels.h"
#include "profile/path_queue.h"

enum { MAX_LABELS = 256, SLOTS_AT_ONCE = 2048, CONSTANTS_FOR_A_THREAD = 2048, AHEAD = 16 };

static struct ff_span text_of(struct ff_jfr_stacks *s, struct ff_jfr_value value,
                              struct ff_buf *buf)
{
    buf->len = 0;
    ff_jfr_text(s->jfr_chunk, value, buf);
    return ff_buf_view(buf);
}

struct ff_span ff_jfr_field_text(struct ff_jfr_stacks *s, struct ff_jfr_value value,
                                 const char *field)
{
    return text_of(s, ff_jfr_get(s->jfr_chunk, value, field), &s->text);
}

static enum ff_kind kind_of(struct ff_jfr_stacks *s, uint64_t key)
{
    struct ff_span name =
        text_of(s, ff_jfr_constant(s->jfr_chunk, s->frame_kind_type, key), &s->text);
    return ff_span_is(name, "Interpreted")                         ? FF_KIND_INTERPRETED
           : ff_span_ends(name, " compiled")                       ? FF_KIND_JIT
           : ff_span_is(name, "Inlined")                           ? FF_KIND_INLINED
           : ff_span_is(name, "Kernel")                            ? FF_KIND_KERNEL
           : ff_span_is(name, "Native") || ff_span_is(name, "C++") ? FF_KIND_NATIVE
                                                                   : FF_KIND_UNKNOWN;
}

void ff_jfr_stacks_open(struct ff_jfr_stacks *s, struct ff_jfr_chunk *jfr_chunk,
                        struct ff_profile *profile)
{
    *s = (struct ff_jfr_stacks){
        .jfr_chunk = jfr_chunk,
        .profile = profile,
        .trace_type = ff_jfr_type_named(jfr_chunk, "jdk.types.StackTrace"),
        .method_type = ff_jfr_type_named(jfr_chunk, "jdk.types.Method"),
        .frame_kind_type = ff_jfr_type_named(jfr_chunk, "jdk.types.FrameType"),
        .class_type = ff_jfr_type_named(jfr_chunk, "java.lang.Class"),
        .thread_type = ff_jfr_type_named(jfr_chunk, "java.lang.Thread"),
    };
    for (uint64_t key = 0; key < 8; key++)
        s->has_native_code |= kind_of(s, key) == FF_KIND_KERNEL;
}

void ff_jfr_stacks_close(struct ff_jfr_stacks *s)
{
    ff_profile_allocated(s->profile, !s->text.failed && !s->other.failed);
    ff_map_free(&s->nodes);
    ff_map_free(&s->frames);
    ff_map_free(&s->classes);
    ff_map_free(&s->threads);
    free(s->path.items);
    ff_buf_free(&s->text);
    ff_buf_free(&s->other);
}

static uint32_t remember(struct ff_jfr_stacks *s, struct ff_map *map, uint64_t a, uint64_t b,
                         uint32_t id)
{
    ff_profile_allocated(s->profile, ff_map_put(map, a, b, id));
    return id;
}

static ff_frame_id make_frame(struct ff_jfr_stacks *s, uint64_t key, uint64_t kind, uint32_t line)
{
    struct ff_profile *profile = s->profile;
    struct ff_frame frame = {.kind = kind_of(s, kind), .line = line};
    struct ff_jfr_value method = ff_jfr_constant(s->jfr_chunk, s->method_type, key);
    struct ff_jfr_value owner = ff_jfr_get(s->jfr_chunk, method, "type");
    if (!method.type)
        return ff_named_frame(profile, FF_SPAN("[unknown]"), FF_KIND_UNKNOWN);
    struct ff_span name = text_of(s, ff_jfr_get(s->jfr_chunk, method, "name"), &s->other);
    struct ff_span class_name = ff_jfr_field_text(s, owner, "name");
    if (s->has_native_code && (frame.kind == FF_KIND_NATIVE || frame.kind == FF_KIND_KERNEL)) {
        frame.module = ff_intern(profile, class_name);
        s->text.len = 0;
    } else if (class_name.len && name.len) {
        ff_buf_byte(&s->text, '.');
    }
    ff_buf_span(&s->text, name);
    frame.name = ff_intern(profile, ff_buf_view(&s->text));
    /* In files that flamefold wrote, a class has extra fields for what standard JFR cannot hold. */
    struct ff_jfr_value code = ff_jfr_get(s->jfr_chunk, owner, "frameKind");
    if (code.type) {
        uint64_t mark = (uint64_t)ff_jfr_integer(code);
        frame.kind = mark ? ff_kind_of_code(mark - 1) : frame.kind;
        frame.module = ff_intern(profile, ff_jfr_field_text(s, owner, "library"));
        frame.file = ff_intern(profile, ff_jfr_field_text(s, owner, "sourceFile"));
    }
    return ff_intern_frame(profile, frame);
}

static ff_frame_id frame_for(struct ff_jfr_stacks *s, uint64_t method, uint64_t kind, uint32_t line)
{
    ff_frame_id frame = ff_map_get(&s->frames, method, kind << 32 | line);
    if (frame != FF_NONE)
        return frame;
    if (s->maker) {
        ff_lock_soon(s->lock);
        frame = frame_for(s->maker, method, kind, line);
        pthread_mutex_unlock(s->lock);
    } else {
        frame = make_frame(s, method, kind, line);
    }
    return remember(s, &s->frames, method, kind << 32 | line, frame);
}

static void take_frames(struct ff_jfr_stacks *s, struct ff_jfr_value frames)
{
    unsigned method = ff_jfr_place(frames.type, "method"), kind = ff_jfr_place(frames.type, "type");
    unsigned line = s->profile->wants & FF_WANT_LINES ? ff_jfr_place(frames.type, "lineNumber")
                                                      : FF_JFR_NO_FIELD;
    struct ff_cursor cursor = ff_jfr_cursor(frames);
    uint64_t numbers[FF_JFR_NUMBERS];
    for (uint64_t count = ff_jfr_varint(&cursor);
         count && method != FF_JFR_NO_FIELD && !s->jfr_chunk->fault && !s->profile->failure;
         count--) {
        ff_jfr_numbers(s->jfr_chunk, frames.type, &cursor, numbers);
        uint32_t number = numbers[line] <= INT32_MAX ? (uint32_t)numbers[line] : 0;
        ff_frame_id frame = ff_map_get(&s->frames, numbers[method], numbers[kind] << 32 | number);
        if (frame == FF_NONE)
            frame = frame_for(s, numbers[method], numbers[kind], number);
        ff_profile_allocated(s->profile, FF_PUSH(s->path, frame));
    }
}

enum mark { NO_MARK, NO_STACK, TRUNCATED, MARKS };

static ff_node_id root_for(struct ff_profile *profile, enum mark mark)
{
    struct ff_span name = mark == TRUNCATED ? FF_SPAN("[truncated]") : FF_SPAN("[no stack]");
    return mark ? ff_child(profile, FF_ROOT, ff_named_frame(profile, name, FF_KIND_SYNTHETIC))
                : FF_ROOT;
}

/* Fills `path`, and says what goes at its root. */
static enum mark take_trace(struct ff_jfr_stacks *s, uint64_t key)
{
    struct ff_jfr_value trace = ff_jfr_constant(s->jfr_chunk, s->trace_type, key);
    struct ff_jfr_value frames = ff_jfr_get(s->jfr_chunk, trace, "frames");
    s->path.count = 0;
    if (!frames.array)
        return NO_STACK;
    take_frames(s, frames);
    return ff_jfr_integer(ff_jfr_get(s->jfr_chunk, trace, "truncated")) ? TRUNCATED : NO_MARK;
}

/* Each JFR chunk lists its stacks anew, and one lookup is cheaper than a walk down the tree. */
static struct ff_digest digest_of_path(const struct ff_jfr_stacks *s, ff_node_id root)
{
    struct ff_digest digest = ff_digest(s->path.items, s->path.count * sizeof *s->path.items);
    digest.low += root + 1; /* no text's digest, which the cache also holds */
    return digest;
}

ff_node_id ff_jfr_stack(struct ff_jfr_stacks *s, uint64_t key)
{
    struct ff_profile *profile = s->profile;
    ff_node_id node = ff_map_get(&s->nodes, key, 0);
    if (node != FF_NONE)
        return node;
    ff_node_id root = root_for(profile, take_trace(s, key));
    struct ff_digest digest = digest_of_path(s, root);
    node = ff_map_get(&profile->stack_cache, digest.low, digest.high);
    if (node == FF_NONE) {
        node = ff_stack_from_leaf(profile, root, s->path.items, s->path.count);
        if (!profile->failure)
            remember(s, &profile->stack_cache, digest.low, digest.high, node);
    }
    return remember(s, &s->nodes, key, 0, node);
}

struct finder {
    struct ff_jfr_stacks stacks;
    struct ff_jfr_chunk jfr_chunk; /* a copy, to note its own fault */
    struct ff_profile own;         /* only notes failures */
    struct ff_tree_lane in_tree;
    struct ff_path_queue queue;
    FF_ARRAY(struct found {
        uint64_t key;
        struct ff_digest digest;
        ff_node_id node; /* if it is new, at first a ticket */
        bool is_new;
    })
    found;
    char apart[FF_CACHE_LINE];
};

struct search {
    struct ff_shared_tree tree;
    ff_node_id roots[MARKS];
    struct finder *finders;
    atomic_size_t next_slot;
};

static void find_stack(struct search *search, struct finder *finder, uint64_t key)
{
    struct ff_jfr_stacks *s = &finder->stacks;
    ff_node_id root = search->roots[take_trace(s, key)];
    struct found found = {.key = key, .digest = digest_of_path(s, root)};
    found.node =
        ff_map_get(&search->tree.profile->stack_cache, found.digest.low, found.digest.high);
    found.is_new = found.node == FF_NONE;
    if (found.is_new) {
        found.node = ff_path_queue_known(&finder->queue, root);
        for (size_t i = s->path.count; i-- > 0;)
            found.node = ff_path_queue_call(&finder->queue, found.node, s->path.items[i]);
    }
    if (!finder->jfr_chunk.fault)
        ff_profile_allocated(&finder->own, FF_PUSH(finder->found, found));
}

static void find_stacks(void *context, unsigned index)
{
    struct search *search = context;
    struct finder *finder = &search->finders[index];
    const struct ff_map *constants = &finder->jfr_chunk.constants;
    for (size_t start;
         (start = atomic_fetch_add(&search->next_slot, SLOTS_AT_ONCE)) <= constants->mask;) {
        size_t first = finder->found.count;
        ff_path_queue_clear(&finder->queue);
        for (size_t i = start; i < start + SLOTS_AT_ONCE && i <= constants->mask; i++)
            if (constants->slots[i].id_plus_one &&
                constants->slots[i].a == finder->stacks.trace_type->id)
                find_stack(search, finder, constants->slots[i].b);
        ff_path_queue_settle(&finder->queue, &finder->in_tree);
        for (size_t i = first; i < finder->found.count; i++)
            if (finder->found.items[i].is_new)
                finder->found.items[i].node =
                    ff_ticket_node(&finder->queue, finder->found.items[i].node);
    }
}

static void keep_found(struct ff_jfr_stacks *s, const struct finder *finder)
{
    struct ff_profile *profile = s->profile;
    if (!profile->failure)
        profile->failure = finder->own.failure;
    for (size_t i = 0; i < finder->found.count && !profile->failure && !s->jfr_chunk->fault; i++) {
        const struct found *found = &finder->found.items[i];
        if (i + AHEAD < finder->found.count)
            ff_map_prefetch(&s->nodes, found[AHEAD].key, 0);
        remember(s, &s->nodes, found->key, 0, found->node);
        if (found->is_new && !s->jfr_chunk->last)
            remember(s, &profile->stack_cache, found->digest.low, found->digest.high, found->node);
    }
}

void ff_jfr_find_all_stacks(struct ff_jfr_stacks *s, unsigned threads)
{
    unsigned count =
        (unsigned)FF_MIN(threads, s->jfr_chunk->constants.count / CONSTANTS_FOR_A_THREAD);
    if (count < 2 || !s->trace_type || s->jfr_chunk->fault)
        return;
    struct search search = {.finders = ff_zeroed(count, sizeof *search.finders)};
    if (!search.finders)
        return;
    for (enum mark mark = NO_MARK; mark < MARKS; mark++)
        search.roots[mark] = root_for(s->profile, mark);
    ff_shared_tree_init(&search.tree, s->profile, count);
    for (struct finder *finder = search.finders; finder < search.finders + count; finder++) {
        finder->jfr_chunk = *s->jfr_chunk;
        finder->own.wants = s->profile->wants;
        finder->stacks = (struct ff_jfr_stacks){.jfr_chunk = &finder->jfr_chunk,
                                                .profile = &finder->own,
                                                .trace_type = s->trace_type,
                                                .maker = s,
                                                .lock = &search.tree.names};
        ff_tree_lane_init(&finder->in_tree, &search.tree, &finder->own);
    }
    ff_parallel(count, find_stacks, &search);
    size_t found = 0;
    for (unsigned i = 0; i < count; i++)
        found += search.finders[i].found.count;
    ff_map_reserve(&s->nodes, found);
    for (struct finder *finder = search.finders; finder < search.finders + count; finder++) {
        keep_found(s, finder);
        ff_tree_lane_free(&finder->in_tree);
        ff_jfr_stacks_close(&finder->stacks);
        ff_path_queue_free(&finder->queue);
        free(finder->found.items);
    }
    ff_shared_tree_finish(&search.tree);
    free(search.finders);
    /* Damage counts only in a stack that an event has, where it will be met again. */
    if (s->jfr_chunk->fault)
        ff_map_free(&s->frames);
    s->jfr_chunk->fault = NULL;
}

/* "[[Ljava/lang/String;" becomes "java.lang.String[][]". */
static void add_source_name(struct ff_buf *out, struct ff_span name)
{
    static const char *const primitives[] = {"Bbyte", "Cchar", "Ddouble", "Ffloat",
                                             "Iint",  "Jlong", "Sshort",  "Zboolean"};
    size_t dimensions = 0;
    while (ff_span_eat(&name, "["))
        dimensions++;
    if (dimensions && ff_span_eat(&name, "L"))
        ff_span_eat_end(&name, ";");
    else
        for (size_t i = 0; dimensions && name.len == 1 && i < FF_COUNT(primitives); i++)
            if (name.ptr[0] == primitives[i][0])
                name = ff_span_of(primitives[i] + 1);
    for (size_t i = 0; i < name.len; i++)
        ff_buf_byte(out, (char)(name.ptr[i] == '/' ? '.' : name.ptr[i]));
    while (dimensions--)
        ff_buf_text(out, "[]");
}

ff_frame_id ff_jfr_class_frame(struct ff_jfr_stacks *s, uint64_t key)
{
    ff_frame_id frame = ff_map_get(&s->classes, key, 0);
    if (frame != FF_NONE)
        return frame;
    s->other.len = 0;
    add_source_name(
        &s->other, ff_jfr_field_text(s, ff_jfr_constant(s->jfr_chunk, s->class_type, key), "name"));
    frame =
        s->other.len ? ff_named_frame(s->profile, ff_buf_view(&s->other), FF_KIND_SYNTHETIC) : 0;
    return remember(s, &s->classes, key, 0, frame);
}

/* Our own threads hold all the labels of their samples, as a chain. */
static ff_labels_id chained_labels(struct ff_jfr_stacks *s, struct ff_jfr_value label)
{
    ff_labels_id set = 0;
    s->profile->had_labels |= label.type != NULL;
    for (int i = 0; label.type && i < MAX_LABELS && (s->profile->wants & FF_WANT_LABELS); i++) {
        struct ff_span key = text_of(s, ff_jfr_get(s->jfr_chunk, label, "key"), &s->other);
        set = ff_labels_with(s->profile, set, key, ff_jfr_field_text(s, label, "value"));
        label = ff_jfr_get(s->jfr_chunk, label, "next");
    }
    return set;
}

ff_labels_id ff_jfr_thread(struct ff_jfr_stacks *s, uint64_t key)
{
    ff_labels_id set = ff_map_get(&s->threads, key, 0);
    if (set != FF_NONE)
        return set;
    struct ff_jfr_value value = ff_jfr_constant(s->jfr_chunk, s->thread_type, key);
    if (!value.type || ff_jfr_place(value.type, "labels") != FF_JFR_NO_FIELD)
        return remember(s, &s->threads, key, 0,
                        chained_labels(s, ff_jfr_get(s->jfr_chunk, value, "labels")));
    /* A virtual thread has only a Java id. */
    int64_t tid = ff_jfr_integer(ff_jfr_get(s->jfr_chunk, value, "osThreadId"));
    if (tid <= 0)
        tid = ff_jfr_integer(ff_jfr_get(s->jfr_chunk, value, "javaThreadId"));
    struct ff_thread thread = {ff_jfr_field_text(s, value, "javaName"), FF_NO_ID,
                               tid > 0 ? tid : FF_NO_ID};
    if (!thread.name.len)
        thread.name = ff_jfr_field_text(s, value, "osName");
    return remember(s, &s->threads, key, 0, ff_thread_labels(s->profile, thread));
}
