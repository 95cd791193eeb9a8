/* Frames as pprof's mappings, functions and locations. */
#include "profile/locations.h"
#include "filters/write/pprof/writer.h"
#include "profile/kind_code.h"
#include "symbols/signature.h"

/* A location lists all its lines, so an endless run of inlined frames would take quadratic room. */
enum { MAX_LINES = 64 };

struct tables {
    struct ff_pprof_out *w;
    struct ff_map mappings, functions;
    ff_str *symbols;    /* by name: its one symbol, FF_NONE if it has several, or 0 */
    struct ff_map runs; /* of a frame and those inlined into it so far; only some end a location */
};

static uint32_t put_name(struct ff_pprof_out *w, ff_str id)
{
    return ff_pprof_put_string(w, ff_string(w->profile, id));
}

/* Gives a key an id, counting from 1, and says whether the key is new. */
static bool number(struct tables *t, struct ff_map *map, uint64_t a, uint64_t b, uint32_t *id)
{
    *id = ff_map_get(map, a, b);
    if (*id != FF_NONE)
        return false;
    *id = (uint32_t)map->count + 1;
    t->w->failed |= !ff_map_put(map, a, b, *id);
    return true;
}

/* A real mapping cannot say the kind of a frame, so it serves those that a reader takes it for. */
static struct ff_location location_of(const struct ff_profile *profile,
                                      const struct ff_frame *frame)
{
    struct ff_location location = ff_location(profile, frame->location);
    return location.address && frame->kind <= FF_KIND_KERNEL ? location : (struct ff_location){0};
}

static uint32_t mapping_for(struct tables *t, const struct ff_frame *frame)
{
    struct ff_pprof_out *w = t->w;
    ff_mapping_id real = location_of(w->profile, frame).mapping;
    struct ff_mapping mapping = {.limit = FF_PPROF_KIND_MAPPING_LIMIT,
                                 .offset = ff_kind_code(frame->kind),
                                 .file = frame->module};
    if (real)
        mapping = ff_mapping(w->profile, real);
    uint32_t id;
    if (!number(t, &t->mappings, real ? real : frame->module, real ? FF_KIND_COUNT : frame->kind,
                &id))
        return id;
    ff_pb_put_number(&w->message, FF_PPROF_ID, id);
    ff_pb_put_number(&w->message, FF_PPROF_MAPPING_START, mapping.start);
    ff_pb_put_number(&w->message, FF_PPROF_MAPPING_LIMIT, mapping.limit);
    ff_pb_put_number(&w->message, FF_PPROF_MAPPING_OFFSET, mapping.offset);
    ff_pb_put_number(&w->message, FF_PPROF_MAPPING_FILE, put_name(w, mapping.file));
    ff_pb_put_number(&w->message, FF_PPROF_MAPPING_BUILD_ID, put_name(w, mapping.build_id));
    /* These keep pprof from looking for the binary. */
    for (unsigned has = FF_PPROF_MAPPING_HAS_FUNCTIONS; has <= FF_PPROF_MAPPING_HAS_INLINES; has++)
        ff_pb_put_number(&w->message, has, 1);
    ff_pb_put_message(w->out, FF_PPROF_MAPPING, &w->message);
    return id;
}

static void find_namesakes(struct tables *t)
{
    const struct ff_profile *profile = t->w->profile;
    for (size_t i = 0; i < profile->frames.count; i++) {
        const struct ff_frame *frame = &profile->frames.items[i];
        ff_str *known = &t->symbols[frame->name];
        if (frame->symbol)
            *known = !*known || *known == frame->symbol ? frame->symbol : FF_NONE;
    }
}

/* Signatures are a tenth of a C++ recording, so one that could tell nothing apart is left out.
 * Having no namesake in this profile is not enough: the next recording may sample an overload. */
static ff_str symbol_to_keep(const struct tables *t, const struct ff_frame *frame)
{
    struct ff_span symbol = ff_string(t->w->profile, frame->symbol);
    bool sole = ff_span_starts(symbol, FF_SOLE_MARK) && t->symbols[frame->name] != FF_NONE;
    return sole || ff_span_starts(symbol, FF_START_MARK) ? 0 : frame->symbol;
}

/* The name with its arguments, which compresses far better after the name than a mangled one. */
static uint32_t put_system_name(struct ff_pprof_out *w, const struct ff_frame *frame)
{
    struct ff_buf text = {0};
    ff_buf_span(&text, ff_string(w->profile, frame->name));
    uint32_t id = ff_signature(&text, ff_string(w->profile, frame->symbol))
                      ? ff_pprof_put_string(w, ff_buf_view(&text))
                      : 0;
    w->failed |= text.failed;
    ff_buf_free(&text);
    return id;
}

/* Unless the system name is the same, pprof shows the name as it is instead of simplifying it. */
static uint32_t function_for(struct tables *t, const struct ff_frame *frame)
{
    struct ff_pprof_out *w = t->w;
    uint32_t id;
    ff_str symbol = symbol_to_keep(t, frame);
    if (!number(t, &t->functions, (uint64_t)symbol << 32 | frame->name, frame->file, &id))
        return id;
    ff_pb_put_number(&w->message, FF_PPROF_ID, id);
    ff_pb_put_number(&w->message, FF_PPROF_FUNCTION_NAME, put_name(w, frame->name));
    if (symbol)
        ff_pb_put_number(&w->message, FF_PPROF_FUNCTION_SYSTEM_NAME, put_system_name(w, frame));
    ff_pb_put_number(&w->message, FF_PPROF_FUNCTION_FILE, put_name(w, frame->file));
    ff_pb_put_message(w->out, FF_PPROF_FUNCTION, &w->message);
    return id;
}

static const struct ff_frame *frame_of(const struct ff_profile *profile, ff_node_id node)
{
    return &profile->frames.items[profile->nodes.items[node].frame];
}

static void put_location(struct tables *t, ff_node_id leaf)
{
    struct ff_pprof_out *w = t->w;
    const struct ff_profile *profile = w->profile;
    uint32_t functions[MAX_LINES], lines[MAX_LINES];
    size_t count = 0;
    const struct ff_frame *frame = frame_of(profile, leaf);
    for (ff_node_id node = leaf; node != w->steps[leaf].caller;
         node = profile->nodes.items[node].parent) {
        frame = frame_of(profile, node);
        functions[count] = function_for(t, frame);
        lines[count++] = frame->line;
    }
    uint32_t mapping = mapping_for(t, frame);
    ff_pb_put_number(&w->message, FF_PPROF_ID, w->steps[leaf].location);
    ff_pb_put_number(&w->message, FF_PPROF_LOCATION_MAPPING, mapping);
    ff_pb_put_number(&w->message, FF_PPROF_LOCATION_ADDRESS, location_of(profile, frame).address);
    for (size_t i = 0; i < count; i++) {
        ff_pb_put_number(&w->inner, FF_PPROF_LINE_FUNCTION, functions[i]);
        ff_pb_put_number(&w->inner, FF_PPROF_LINE_NUMBER, lines[i]);
        ff_pb_put_message(&w->message, FF_PPROF_LOCATION_LINE, &w->inner);
    }
    ff_pb_put_message(w->out, FF_PPROF_LOCATION, &w->message);
}

static bool joins_caller(const struct ff_pprof_out *w, ff_node_id node)
{
    const struct ff_profile *profile = w->profile;
    const struct ff_frame *frame = frame_of(profile, node);
    ff_node_id parent = profile->nodes.items[node].parent;
    if (frame->kind != FF_KIND_INLINED || !parent ||
        frame->module != frame_of(profile, parent)->module ||
        frame->location != frame_of(profile, parent)->location ||
        frame_of(profile, parent)->kind >= FF_KIND_PROCESS)
        return false;
    size_t lines = 0;
    for (ff_node_id up = parent; up != w->steps[parent].caller;
         up = profile->nodes.items[up].parent)
        lines++;
    return lines < MAX_LINES;
}

/* pprof takes the first mapping for the program. */
static void put_program_first(struct tables *t)
{
    const struct ff_profile *profile = t->w->profile;
    for (size_t i = 0; i < profile->frames.count; i++) {
        const struct ff_frame *frame = &profile->frames.items[i];
        struct ff_span module = ff_span_basename(ff_string(profile, frame->module));
        if (frame->kind == FF_KIND_NATIVE && module.len && module.ptr[0] != '[' &&
            !ff_span_has(module, ".so")) {
            mapping_for(t, frame);
            return;
        }
    }
}

/* Sets each node's `caller`, and for now its `location` to the number of its run. Returns, by node,
 * whether a sample has a location that ends there; NULL if memory ran out. */
static bool *find_runs(struct tables *t)
{
    struct ff_pprof_out *w = t->w;
    const struct ff_profile *profile = w->profile;
    for (ff_node_id id = 1; id < profile->nodes.count; id++) {
        const struct ff_node *node = &profile->nodes.items[id];
        struct ff_pprof_step outer =
            joins_caller(w, id) ? w->steps[node->parent] : (struct ff_pprof_step){0, node->parent};
        w->steps[id].caller = outer.caller;
        number(t, &t->runs, outer.location, node->frame, &w->steps[id].location);
    }
    bool *used = ff_zeroed(profile->nodes.count, sizeof *used);
    for (size_t i = 0; used && i < profile->rows.count; i++)
        for (ff_node_id node = profile->rows.items[i].node; node && !used[node];
             node = w->steps[node].caller)
            used[node] = true;
    return used;
}

static int by_address(const void *left, const void *right, void *context)
{
    const struct ff_profile *profile = context;
    ff_node_id a = *(const ff_node_id *)left, b = *(const ff_node_id *)right;
    struct ff_location x = ff_location(profile, frame_of(profile, a)->location);
    struct ff_location y = ff_location(profile, frame_of(profile, b)->location);
    if (x.mapping != y.mapping)
        return FF_ORDER(x.mapping, y.mapping);
    return x.address != y.address ? FF_ORDER(x.address, y.address) : FF_ORDER(a, b);
}

/* Like compresses best beside like: all the names, then the functions, then the locations. */
static void put_tables(struct tables *t, const ff_node_id *leaves, size_t count)
{
    struct ff_pprof_out *w = t->w;
    for (int functions = 0; functions < 2; functions++)
        for (size_t i = 0; i < count; i++)
            for (ff_node_id node = leaves[i]; node != w->steps[leaves[i]].caller;
                 node = w->profile->nodes.items[node].parent) {
                const struct ff_frame *frame = frame_of(w->profile, node);
                if (functions) {
                    function_for(t, frame);
                } else {
                    put_name(w, frame->name);
                    if (symbol_to_keep(t, frame))
                        put_system_name(w, frame);
                    put_name(w, frame->file);
                }
            }
    for (size_t i = 0; i < count && !w->failed; i++)
        put_location(t, leaves[i]);
}

/* Numbers the locations in order of address, and lists a node at which each ends. `ids` is by run.
 */
static size_t number_locations(struct ff_pprof_out *w, const bool *used, uint32_t *ids,
                               ff_node_id *leaves)
{
    size_t count = 0;
    for (ff_node_id id = 1; id < w->profile->nodes.count; id++)
        if (used[id] && !ids[w->steps[id].location]) {
            ids[w->steps[id].location] = true;
            leaves[count++] = id;
        }
    ff_sort(leaves, count, sizeof *leaves, by_address, w->profile);
    for (size_t i = 0; i < count; i++)
        ids[w->steps[leaves[i]].location] = (uint32_t)i + 1;
    for (ff_node_id id = 1; id < w->profile->nodes.count; id++)
        w->steps[id].location = ids[w->steps[id].location];
    return count;
}

void ff_pprof_put_locations(struct ff_pprof_out *w)
{
    struct tables t = {.w = w,
                       .symbols = ff_zeroed(w->profile->strings.texts.count, sizeof *t.symbols)};
    if (t.symbols)
        find_namesakes(&t);
    put_program_first(&t);
    bool *used = find_runs(&t);
    uint32_t *ids = ff_zeroed(t.runs.count + 1, sizeof *ids);
    ff_node_id *leaves = ff_zeroed(t.runs.count + 1, sizeof *leaves);
    if (t.symbols && used && ids && leaves && !w->failed)
        put_tables(&t, leaves, number_locations(w, used, ids, leaves));
    else
        w->failed = true;
    free(t.symbols);
    free(used);
    free(ids);
    free(leaves);
    ff_map_free(&t.mappings);
    ff_map_free(&t.functions);
    ff_map_free(&t.runs);
}
