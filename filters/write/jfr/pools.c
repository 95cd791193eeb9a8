/* Stacks, frames and labels as JFR constants. A key means the same in every JFR chunk, since the
 * JDK reuses what it has resolved. */
#include "filters/write/jfr/writer.h"
#include "profile/kind_code.h"
#include "profile/labels.h"

/* async-profiler's converter knows these by number. */
enum frame_type { INTERPRETED, COMPILED, INLINED, NATIVE, CPP, KERNEL, FRAME_TYPES };

/* Finds the key for a pair, and says whether the JFR chunk still lacks that constant. */
static bool is_new(struct ff_jfr_out *w, enum ff_jfr_id id, uint64_t a, uint64_t b, uint32_t *key)
{
    struct ff_jfr_pool *pool = &w->pools[id];
    *key = ff_map_get(&pool->keys, a, b);
    if (*key == FF_NONE) {
        *key = (uint32_t)pool->written_in.count + 1;
        w->failed |= !FF_PUSH(pool->written_in, 0) || !ff_map_put(&pool->keys, a, b, *key);
    }
    if (w->failed || pool->written_in.items[*key - 1] == w->jfr_chunk)
        return false;
    pool->written_in.items[*key - 1] = w->jfr_chunk;
    return true;
}

static struct ff_buf *start_constant(struct ff_jfr_out *w, enum ff_jfr_id id, uint32_t key)
{
    w->pools[id].count++;
    ff_jfr_put(&w->pools[id].bytes, key);
    return &w->pools[id].bytes;
}

static void put_constant(struct ff_jfr_out *w, enum ff_jfr_id id, uint32_t key,
                         const uint32_t *fields, size_t count)
{
    struct ff_buf *out = start_constant(w, id, key);
    for (size_t i = 0; i < count; i++)
        ff_jfr_put(out, fields[i]);
}

static uint32_t symbol_key(struct ff_jfr_out *w, struct ff_span text)
{
    uint32_t id = ff_strtab_intern(&w->symbols, text), key;
    w->failed |= id == FF_NONE;
    if (is_new(w, FF_JFR_ID_SYMBOL, id, 0, &key))
        ff_jfr_put_string(start_constant(w, FF_JFR_ID_SYMBOL, key), text);
    return key;
}

static uint32_t string_key(struct ff_jfr_out *w, ff_str id)
{
    return symbol_key(w, ff_string(w->profile, id));
}

static uint32_t package_key(struct ff_jfr_out *w, struct ff_span class_name)
{
    size_t slash = ff_span_index(class_name, '$');
    slash = ff_span_last_index(ff_span_head(class_name, slash), '/');
    uint32_t name = symbol_key(w, ff_span_head(class_name, slash == FF_NOT_FOUND ? 0 : slash)), key;
    if (is_new(w, FF_JFR_ID_PACKAGE, name, 0, &key))
        put_constant(w, FF_JFR_ID_PACKAGE, key, &name, 1);
    return key;
}

/* 0 if the JFR frame type already implies the kind, so that a method is one constant however it was
 * compiled. */
static uint32_t kind_mark(const struct ff_frame *frame)
{
    bool implied = frame->kind != FF_KIND_UNKNOWN && frame->kind < FF_KIND_PROCESS;
    return implied ? 0 : 1 + ff_kind_code(frame->kind);
}

static uint32_t class_key(struct ff_jfr_out *w, struct ff_span name, const struct ff_frame *frame)
{
    uint32_t symbol = symbol_key(w, name), key;
    if (!is_new(w, FF_JFR_ID_CLASS, (uint64_t)symbol << 32 | kind_mark(frame),
                (uint64_t)frame->module << 32 | frame->file, &key))
        return key;
    uint32_t fields[] = {0, symbol, package_key(w, name), 0, 0, 0, kind_mark(frame)};
    fields[4] = string_key(w, frame->module);
    fields[5] = string_key(w, frame->file);
    put_constant(w, FF_JFR_ID_CLASS, key, fields, FF_COUNT(fields));
    return key;
}

static bool is_java_byte(char c)
{
    return ff_is_word(c) || (c && strchr("/.$+<>[]", c));
}

/* The length of the class in a name such as "java/util/List.add", or 0. */
static size_t class_length(const struct ff_profile *profile, const struct ff_frame *frame)
{
    struct ff_span name = ff_string(profile, frame->name);
    size_t dot = ff_span_last_index(name, '.');
    bool java = frame->kind != FF_KIND_NATIVE && frame->kind != FF_KIND_KERNEL &&
                frame->kind < FF_KIND_PROCESS && !frame->module && dot != FF_NOT_FOUND &&
                dot + 1 < name.len && name.ptr[0] != '[' && ff_span_all(name, is_java_byte);
    return java ? dot : 0;
}

static enum frame_type frame_type_of(const struct ff_profile *profile, const struct ff_frame *frame)
{
    switch (frame->kind) {
    case FF_KIND_INTERPRETED:
        return INTERPRETED;
    case FF_KIND_JIT:
        return COMPILED;
    case FF_KIND_INLINED:
        return INLINED;
    case FF_KIND_KERNEL:
        return KERNEL;
    default:
        return frame->kind == FF_KIND_UNKNOWN && class_length(profile, frame) ? COMPILED : NATIVE;
    }
}

/* As in async-profiler's files, the class of a native function is its library. */
static uint32_t method_key(struct ff_jfr_out *w, const struct ff_frame *frame)
{
    uint32_t key;
    bool native = frame->kind == FF_KIND_NATIVE || frame->kind == FF_KIND_KERNEL;
    if (!is_new(w, FF_JFR_ID_METHOD, (uint64_t)frame->name << 32 | kind_mark(frame) << 1 | native,
                (uint64_t)frame->module << 32 | frame->file, &key))
        return key;
    struct ff_span name = ff_string(w->profile, frame->name);
    size_t length = class_length(w->profile, frame);
    struct ff_span owner = frame_type_of(w->profile, frame) >= NATIVE
                               ? ff_span_basename(ff_string(w->profile, frame->module))
                               : ff_span_head(name, length);
    /* The JDK would read a leading bracket as an array type. */
    if (ff_span_eat(&owner, "["))
        ff_span_eat_end(&owner, "]");
    uint32_t fields[] = {class_key(w, owner, frame), 0, 0, 0, 0};
    fields[1] = symbol_key(w, ff_span_from(name, length ? length + 1 : 0));
    fields[2] = symbol_key(w, FF_SPAN("()V"));
    put_constant(w, FF_JFR_ID_METHOD, key, fields, FF_COUNT(fields));
    return key;
}

uint32_t ff_jfr_stack_key(struct ff_jfr_out *w, ff_node_id leaf)
{
    const struct ff_node *nodes = w->profile->nodes.items;
    uint32_t key;
    if (!is_new(w, FF_JFR_ID_STACK_TRACE, leaf, 0, &key))
        return key;
    uint32_t fields[] = {0, 0};
    for (ff_node_id node = leaf; node; node = nodes[node].parent)
        fields[1]++;
    put_constant(w, FF_JFR_ID_STACK_TRACE, key, fields, FF_COUNT(fields));
    struct ff_buf *out = &w->pools[FF_JFR_ID_STACK_TRACE].bytes;
    for (ff_node_id node = leaf; node; node = nodes[node].parent) {
        const struct ff_frame *frame = &w->profile->frames.items[nodes[node].frame];
        ff_jfr_put(out, method_key(w, frame));
        ff_jfr_put(out, FF_MIN(frame->line, INT32_MAX));
        ff_jfr_put(out, 0);
        ff_jfr_put(out, frame_type_of(w->profile, frame));
    }
    return key;
}

uint32_t ff_jfr_take_class(struct ff_jfr_out *w, ff_node_id *node)
{
    const struct ff_node *leaf = &w->profile->nodes.items[*node];
    const struct ff_frame *frame = &w->profile->frames.items[leaf->frame];
    struct ff_span name = ff_string(w->profile, frame->name);
    if (frame->kind != FF_KIND_SYNTHETIC || !name.len || !ff_is_word(name.ptr[0]) ||
        ff_span_index(name, '/') != FF_NOT_FOUND)
        return 0;
    *node = leaf->parent;
    return class_key(w, name, frame);
}

static uint32_t labels_key(struct ff_jfr_out *w, struct ff_labels labels)
{
    uint32_t next = 0;
    for (size_t i = labels.count; i-- > 0;) {
        struct ff_label label = labels.items[i];
        uint32_t fields[] = {string_key(w, label.key), 0, next};
        fields[1] = string_key(w, label.value);
        if (is_new(w, FF_JFR_ID_SAMPLE_LABEL, (uint64_t)label.key << 32 | label.value, next, &next))
            put_constant(w, FF_JFR_ID_SAMPLE_LABEL, next, fields, FF_COUNT(fields));
    }
    return next;
}

/* Each label set is a constant of its own; those of one thread share its name and ids. */
uint32_t ff_jfr_thread_key(struct ff_jfr_out *w, ff_labels_id labels)
{
    uint32_t key;
    if (!is_new(w, FF_JFR_ID_THREAD, labels, 0, &key))
        return key;
    struct ff_thread thread = ff_thread_of(w->profile, labels);
    struct ff_span name = thread.name.len ? thread.name : FF_SPAN("all threads");
    uint64_t tid = thread.tid > 0 ? (uint64_t)thread.tid : symbol_key(w, name);
    uint32_t chain = labels_key(w, ff_labels(w->profile, labels));
    struct ff_buf *out = start_constant(w, FF_JFR_ID_THREAD, key);
    for (int os_then_java = 0; os_then_java < 2; os_then_java++) {
        ff_jfr_put_string(out, name);
        ff_jfr_put(out, tid);
    }
    ff_jfr_put(out, chain);
    return key;
}

uint32_t ff_jfr_state_key(struct ff_jfr_out *w)
{
    if (!w->pools[FF_JFR_ID_THREAD_STATE].count)
        ff_jfr_put_string(start_constant(w, FF_JFR_ID_THREAD_STATE, 1), FF_SPAN("STATE_RUNNABLE"));
    return 1;
}

size_t ff_jfr_pools_size(const struct ff_jfr_out *w)
{
    return w->pools[FF_JFR_ID_STACK_TRACE].bytes.len + w->pools[FF_JFR_ID_SYMBOL].bytes.len +
           w->pools[FF_JFR_ID_THREAD].bytes.len;
}

void ff_jfr_put_pools(struct ff_jfr_out *w, struct ff_buf *out)
{
    static const char *const frame_types[FRAME_TYPES] = {"Interpreted", "JIT compiled", "Inlined",
                                                         "Native",      "C++",          "Kernel"};
    for (uint32_t key = 0; key < FRAME_TYPES; key++)
        ff_jfr_put_string(start_constant(w, FF_JFR_ID_FRAME_TYPE, key),
                          ff_span_of(frame_types[key]));
    /* The checkpoint's time, duration, offset to the previous checkpoint, type and number of pools.
     */
    uint64_t head[] = {FF_JFR_CHECKPOINT_EVENT, 0, 0, 0, 0, 0};
    for (size_t id = 0; id < FF_COUNT(w->pools); id++)
        head[5] += w->pools[id].count != 0;
    for (size_t i = 0; i < FF_COUNT(head); i++)
        ff_jfr_put(&w->body, head[i]);
    for (size_t id = 0; id < FF_COUNT(w->pools); id++) {
        struct ff_jfr_pool *pool = &w->pools[id];
        /* The JDK refuses an empty pool. */
        if (!pool->count)
            continue;
        ff_jfr_put(&w->body, id);
        ff_jfr_put(&w->body, pool->count);
        ff_buf_span(&w->body, ff_buf_view(&pool->bytes));
        w->failed |= pool->bytes.failed;
        pool->bytes.len = pool->count = 0;
    }
    ff_jfr_put_event(out, &w->body);
}

void ff_jfr_free_pools(struct ff_jfr_out *w)
{
    for (size_t id = 0; id < FF_COUNT(w->pools); id++) {
        ff_map_free(&w->pools[id].keys);
        free(w->pools[id].written_in.items);
        ff_buf_free(&w->pools[id].bytes);
    }
    ff_strtab_free(&w->symbols);
}
