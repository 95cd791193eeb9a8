/* V8's .heapprofile: a nested call tree with the sampled bytes that each node allocated. */
#include "filters/read/json/v8.h"

/* Members come in any order, so stacks are made once the whole tree is known. */
struct node {
    uint32_t parent; /* its place, or FF_NONE */
    ff_frame_id frame;
    ff_node_id stack;
    ff_value size;
};

struct reader {
    struct ff_json json;
    struct ff_profile *profile;
    FF_ARRAY(struct node) nodes;
    uint32_t current;
};

static bool open_node(void *context)
{
    struct reader *r = context;
    if (!FF_PUSH(r->nodes, (struct node){.parent = r->current}))
        return false;
    r->current = (uint32_t)r->nodes.count - 1;
    return true;
}

static void read_node_member(void *context, struct ff_span key)
{
    struct reader *r = context;
    if (ff_span_is(key, "callFrame"))
        r->nodes.items[r->current].frame = ff_v8_frame(&r->json, r->profile);
    else if (ff_span_is(key, "selfSize"))
        r->nodes.items[r->current].size = ff_json_number(&r->json);
    else
        ff_json_skip(&r->json);
}

static void close_node(void *context)
{
    struct reader *r = context;
    if (!r->nodes.items[r->current].frame)
        ff_json_fault(&r->json, "a node has no callFrame");
    r->current = r->nodes.items[r->current].parent;
}

static void read_member(void *context, struct ff_span key)
{
    struct reader *r = context;
    if (ff_span_is(key, "head"))
        ff_v8_walk_tree(&r->json,
                        &(struct ff_v8_tree_visitor){open_node, read_node_member, close_node}, r);
    else
        ff_json_skip(&r->json);
}

static bool read_heapprofile(struct ff_read *read)
{
    struct ff_profile *profile = read->profile;
    struct reader r = {.profile = profile, .current = FF_NONE};
    ff_column_id column = ff_column(profile, FF_SPAN("inuse_space"), "bytes", false);
    if (ff_json_open(&r.json, read))
        ff_v8_each_member(&r.json, read_member, &r);
    for (size_t i = 0; r.json.at && i < r.nodes.count; i++) {
        struct node *node = &r.nodes.items[i];
        ff_node_id caller = node->parent == FF_NONE ? FF_ROOT : r.nodes.items[node->parent].stack;
        node->stack = node->frame == FF_NONE ? caller : ff_child(profile, caller, node->frame);
        if (node->size)
            ff_add(profile, ff_row(profile, node->stack, 0, column), node->size, 0);
    }
    free(r.nodes.items);
    return ff_json_finish(&r.json);
}

static enum ff_match looks_like_heapprofile(struct ff_span head, bool whole)
{
    (void)whole;
    return ff_json_probe_keys(head, "head", "callFrame");
}

const struct ff_reader ff_heapprofile_reader = {
    .name = "heapprofile",
    .summary = "V8 sampling heap profiles, from node --heap-prof and Chrome",
    .probe = looks_like_heapprofile,
    .read = read_heapprofile,
};
