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
};

/* Starts a node and makes it current. Says whether it has members. */
static bool enter_node(struct reader *r, uint32_t *current)
{
    if (!FF_PUSH(r->nodes, (struct node){.parent = *current})) {
        ff_json_fault(&r->json, "out of memory");
        return false;
    }
    *current = (uint32_t)r->nodes.count - 1;
    if (!ff_json_enter(&r->json, '{'))
        ff_json_fault(&r->json, "a node has no callFrame");
    return r->json.at != NULL;
}

/* Moves on to the next member of any node; false at the end of the tree. */
static bool next_member(struct reader *r, uint32_t *current)
{
    while (!ff_json_more(&r->json, '}')) {
        if (!r->nodes.items[*current].frame)
            ff_json_fault(&r->json, "a node has no callFrame");
        *current = r->nodes.items[*current].parent;
        if (*current == FF_NONE || !r->json.at)
            return false;
        if (ff_json_more(&r->json, ']'))
            return enter_node(r, current);
    }
    return true;
}

static void read_tree(struct reader *r)
{
    struct ff_json *json = &r->json;
    uint32_t current = FF_NONE;
    for (bool more = enter_node(r, &current); more;) {
        struct ff_span key = ff_json_key(json);
        if (ff_span_is(key, "callFrame")) {
            r->nodes.items[current].frame = ff_v8_frame(json, r->profile);
        } else if (ff_span_is(key, "selfSize")) {
            r->nodes.items[current].size = ff_json_number(json);
        } else if (!ff_span_is(key, "children")) {
            ff_json_skip(json);
        } else if (ff_json_enter(json, '[')) {
            more = enter_node(r, &current);
            continue;
        }
        more = next_member(r, &current);
    }
}

static void read_member(void *context, struct ff_span key)
{
    struct reader *r = context;
    if (ff_span_is(key, "head"))
        read_tree(r);
    else
        ff_json_skip(&r->json);
}

static bool read_heapprofile(struct ff_read *read)
{
    struct ff_profile *profile = read->profile;
    struct reader r = {.profile = profile};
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
    return ff_json_starts_object(head) && ff_json_has_key(head, "head") &&
                   ff_json_has_key(head, "callFrame")
               ? FF_MATCH_CERTAIN
               : FF_MATCH_NO;
}

const struct ff_reader ff_heapprofile_reader = {
    .name = "heapprofile",
    .summary = "V8 sampling heap profiles, from node --heap-prof and Chrome",
    .probe = looks_like_heapprofile,
    .read = read_heapprofile,
};
