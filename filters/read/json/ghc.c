/* The JSON of GHC's +RTS -pj: a list of cost centres, and a tree of them with the ticks and the
 * bytes of each node itself. */
#include "base/clock.h"
#include "filters/read/json/v8.h"

struct node {
    uint32_t parent; /* its place, or FF_NONE */
    ff_node_id stack;
    int64_t centre, ticks, bytes;
};

struct reader {
    struct ff_json json;
    struct ff_profile *profile;
    struct ff_map centres;
    FF_ARRAY(struct node) nodes;
    uint32_t current;
    int64_t tick; /* in nanoseconds */
    struct ff_buf name;
};

static void read_centre(struct reader *r)
{
    struct ff_json *json = &r->json;
    struct ff_frame frame = {0};
    int64_t id = 0;
    for (bool more = ff_json_enter(json, '{'); more; more = ff_json_more(json, '}')) {
        struct ff_span key = ff_json_key(json);
        if (ff_span_is(key, "id"))
            id = ff_json_integer(json);
        else if (ff_span_is(key, "label"))
            frame.name = ff_intern(r->profile, ff_json_string(json));
        else if (ff_span_is(key, "module"))
            frame.module = ff_intern(r->profile, ff_json_string(json));
        else
            ff_json_skip(json);
    }
    /* Every module has a centre called CAF, so names are qualified as they are in Haskell. */
    r->name.len = 0;
    if (frame.module && frame.module != frame.name) {
        ff_buf_span(&r->name, ff_string(r->profile, frame.module));
        ff_buf_byte(&r->name, '.');
    }
    ff_buf_span(&r->name, frame.name ? ff_string(r->profile, frame.name) : FF_SPAN("[unknown]"));
    frame.name = ff_intern(r->profile, ff_buf_view(&r->name));
    ff_profile_allocated(r->profile,
                         !r->name.failed && ff_map_put(&r->centres, (uint64_t)id, 0,
                                                       ff_intern_frame(r->profile, frame)));
}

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
    struct node *node = &r->nodes.items[r->current];
    if (ff_span_is(key, "id"))
        node->centre = ff_json_integer(&r->json);
    else if (ff_span_is(key, "ticks"))
        node->ticks = ff_json_integer(&r->json);
    else if (ff_span_is(key, "alloc"))
        node->bytes = ff_json_integer(&r->json);
    else
        ff_json_skip(&r->json);
}

static void close_node(void *context)
{
    struct reader *r = context;
    r->current = r->nodes.items[r->current].parent;
}

static void read_member(struct reader *r, struct ff_span key)
{
    if (ff_span_is(key, "tick_interval"))
        r->tick = ff_json_scaled(&r->json, FF_MICROSECOND);
    else if (ff_span_is(key, "profile"))
        ff_v8_walk_tree(&r->json,
                        &(struct ff_v8_tree_visitor){open_node, read_node_member, close_node}, r);
    else if (!ff_span_is(key, "cost_centres"))
        ff_json_skip(&r->json);
    else
        for (bool more = ff_json_enter(&r->json, '['); more; more = ff_json_more(&r->json, ']'))
            read_centre(r);
}

static void add_nodes(struct reader *r)
{
    struct ff_profile *profile = r->profile;
    ff_column_id time = ff_column(profile, FF_SPAN("time"), "nanoseconds", true);
    ff_column_id space = ff_column(profile, FF_SPAN("alloc_space"), "bytes", false);
    for (size_t i = 0; r->json.at && i < r->nodes.count; i++) {
        struct node *node = &r->nodes.items[i];
        ff_frame_id frame = ff_map_get(&r->centres, (uint64_t)node->centre, 0);
        int64_t spent;
        if (frame == FF_NONE || __builtin_mul_overflow(node->ticks, r->tick, &spent)) {
            ff_json_fault(&r->json, "a node has no cost centre, or a time out of range");
            return;
        }
        node->stack = ff_child(
            profile, node->parent == FF_NONE ? FF_ROOT : r->nodes.items[node->parent].stack, frame);
        if (spent > 0 && node->ticks > 0)
            ff_add(profile, ff_row(profile, node->stack, 0, time), ff_value_of((uint64_t)spent),
                   (uint64_t)node->ticks);
        if (node->bytes > 0)
            ff_add(profile, ff_row(profile, node->stack, 0, space),
                   ff_value_of((uint64_t)node->bytes), 0);
    }
}

static bool read_ghc(struct ff_read *read)
{
    struct reader r = {.profile = read->profile, .current = FF_NONE, .tick = FF_MILLISECOND};
    for (bool more = ff_json_open(&r.json, read) && ff_json_enter(&r.json, '{'); more;
         more = ff_json_more(&r.json, '}'))
        read_member(&r, ff_json_key(&r.json));
    ff_json_expect_end(&r.json);
    add_nodes(&r);
    free(r.nodes.items);
    ff_map_free(&r.centres);
    ff_buf_free(&r.name);
    return ff_json_finish(&r.json);
}

static enum ff_match looks_like_ghc(struct ff_span head, bool whole)
{
    (void)whole;
    return ff_json_probe_keys(head, "program", "rts_arguments");
}

const struct ff_reader ff_ghc_reader = {
    .name = "ghc",
    .summary = "GHC's cost centre profiles in JSON, from +RTS -pj",
    .probe = looks_like_ghc,
    .read = read_ghc,
};
