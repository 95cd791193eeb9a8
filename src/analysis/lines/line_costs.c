#include "analysis/lines/line_costs.h"

#include "profile/canonical.h"

/* A line at which a stack stands, within the listing of `function`. A stack that ends in inlined
 * code has one for each listed function that the code was inlined into. */
struct spot {
    uint32_t line, function, depth;
};

/* A node of the stack being walked: where its subtree ends, and where its spots begin. */
struct open_node {
    uint32_t end, first_spot;
};

struct builder {
    ff_line_costs *lines;
    const struct ff_stack_costs *stacks;
    const struct ff_profile *profile;
    const bool *chosen; /* by string */
    bool by_total, failed;
    struct ff_map ids;
    FF_ARRAY(struct spot) spots;
    FF_ARRAY(struct open_node) path;
};

/* Counts the node at `position` towards a child of `parent`, and returns that child. */
static uint32_t count_in(struct builder *b, uint32_t parent, enum ff_code_kind kind,
                         uint32_t position)
{
    ff_node_id node = b->stacks->preorder[position];
    ff_frame_id id = b->profile->nodes.items[node].frame;
    const struct ff_frame *frame = &b->profile->frames.items[id];
    uint32_t key = kind == FF_CODE_FILE   ? frame->file
                   : kind == FF_CODE_LINE ? frame->line
                                          : frame->name;
    uint64_t place = (uint64_t)parent << 8 | kind;
    uint32_t found = ff_map_get(&b->ids, place, key);
    if (found == FF_NONE) {
        found = (uint32_t)b->lines->count;
        struct ff_code_item added = {.kind = kind, .frame = id, .parent = parent};
        *(kind == FF_CODE_LINE ? &added.line : &added.name) = key;
        if (!FF_PUSH(*b->lines, added) || !ff_map_put(&b->ids, place, key, found)) {
            b->failed = true;
            return 0;
        }
    }
    struct ff_code_item *item = &b->lines->items[found];
    if (kind == FF_CODE_FILE && item->frame != id &&
        ff_frame_compare(b->profile, id, item->frame) < 0)
        item->frame = id;
    if (kind != FF_CODE_CALL)
        ff_add_sides(item->cost.self, b->stacks->costs[node].self);
    ff_add_total_once(&item->cost, &item->counted_until, b->stacks, position);
    return found;
}

static void add_spot(struct builder *b, uint32_t code, struct spot spot, uint32_t position)
{
    spot.line = count_in(b, count_in(b, code, FF_CODE_FILE, position), FF_CODE_LINE, position);
    b->failed |= !FF_PUSH(b->spots, spot);
}

/* Each function once, though it may have been inlined into itself. */
static void add_to_bodies(struct builder *b, size_t first_spot, const ff_value self[2])
{
    for (size_t i = first_spot; ff_larger_side(self) && i < b->spots.count; i++) {
        size_t same = first_spot;
        while (b->spots.items[same].function != b->spots.items[i].function)
            same++;
        if (same == i)
            ff_add_sides(b->lines->items[b->spots.items[i].function].in_body, self);
    }
}

static void visit(struct builder *b, uint32_t position)
{
    while (b->path.items[b->path.count - 1].end <= position)
        b->spots.count = b->path.items[--b->path.count].first_spot;
    ff_node_id node = b->stacks->preorder[position];
    const struct ff_frame *frame = &b->profile->frames.items[b->profile->nodes.items[node].frame];
    size_t first_spot = b->spots.count;
    for (size_t i = b->path.items[b->path.count - 1].first_spot; i < first_spot; i++) {
        struct spot caller = b->spots.items[i];
        bool nests = frame->kind == FF_KIND_INLINED && caller.depth++ < FF_MAX_NESTED_CALLS;
        uint32_t call = count_in(b, caller.line, nests ? FF_CODE_INLINED : FF_CODE_CALL, position);
        if (nests)
            add_spot(b, call, caller, position);
    }
    if (b->chosen[frame->name]) {
        uint32_t function = count_in(b, 0, FF_CODE_FUNCTION, position);
        add_spot(b, function, (struct spot){.function = function}, position);
    }
    add_to_bodies(b, first_spot, b->stacks->costs[node].self);
    b->failed |= !FF_PUSH(
        b->path, (struct open_node){position + b->stacks->sizes[node], (uint32_t)first_spot});
}

static int compare_items(const void *first, const void *second, void *context)
{
    const struct builder *b = context;
    const struct ff_code_item *x = &b->lines->items[*(const uint32_t *)first],
                              *y = &b->lines->items[*(const uint32_t *)second];
    if (x->parent != y->parent)
        return FF_ORDER(x->parent, y->parent);
    if (x->kind == FF_CODE_LINE)
        return FF_ORDER(x->line, y->line);
    int order = b->by_total ? 0 : FF_ORDER(ff_larger_side(y->in_body), ff_larger_side(x->in_body));
    if (!order)
        order = FF_ORDER(ff_larger_side(y->cost.total), ff_larger_side(x->cost.total));
    if (!order)
        order = ff_span_compare(ff_string(b->profile, x->name), ff_string(b->profile, y->name));
    return order ? order : FF_ORDER(x->kind, y->kind);
}

static bool link_in_order(struct builder *b)
{
    size_t count = b->lines->count - 1;
    uint32_t *ids = ff_zeroed(count, sizeof *ids);
    if (!ids)
        return false;
    for (uint32_t i = 0; i < count; i++)
        ids[i] = i + 1;
    ff_sort(ids, count, sizeof *ids, compare_items, b);
    while (count--) {
        struct ff_code_item *item = &b->lines->items[ids[count]];
        item->next = b->lines->items[item->parent].first_child;
        b->lines->items[item->parent].first_child = ids[count];
    }
    free(ids);
    return true;
}

static bool build(ff_line_costs *lines, const struct ff_stack_costs *stacks, const bool *chosen,
                  bool by_total, struct ff_error *err)
{
    *lines = (ff_line_costs){0};
    struct builder b = {.lines = lines,
                        .stacks = stacks,
                        .profile = stacks->profile,
                        .chosen = chosen,
                        .by_total = by_total};
    b.failed = !chosen || !FF_PUSH(b.path, (struct open_node){UINT32_MAX, 0}) ||
               !FF_PUSH(*lines, (struct ff_code_item){.cost = stacks->costs[FF_ROOT]});
    for (uint32_t position = 1; !b.failed && position < b.profile->nodes.count; position++)
        if (ff_larger_side(stacks->costs[stacks->preorder[position]].total))
            visit(&b, position);
    bool ok = !b.failed && link_in_order(&b);
    ff_map_free(&b.ids);
    free(b.spots.items);
    free(b.path.items);
    return ok || ff_fail_memory(err);
}

bool ff_line_costs_build(ff_line_costs *lines, const struct ff_stack_costs *stacks,
                         struct ff_regex *pattern, bool by_total, struct ff_error *err)
{
    const struct ff_profile *profile = stacks->profile;
    size_t count = profile->strings.texts.count;
    bool *chosen = ff_zeroed(count, sizeof *chosen);
    for (size_t i = 1; chosen && i < profile->frames.count; i++)
        chosen[profile->frames.items[i].name] = true;
    for (ff_str name = 0; chosen && pattern && name < count; name++)
        chosen[name] = chosen[name] && ff_regex_matches(pattern, ff_string(profile, name));
    bool ok =
        build(lines, stacks, chosen, by_total, err) && (!pattern || ff_regex_ok(pattern, err));
    free(chosen);
    return ok;
}

bool ff_line_costs_of(ff_line_costs *lines, const struct ff_stack_costs *stacks,
                      struct ff_span name, struct ff_error *err)
{
    const struct ff_strtab *strings = &stacks->profile->strings;
    bool *chosen = ff_zeroed(strings->texts.count, sizeof *chosen);
    ff_str id = ff_strtab_find(strings, name);
    if (chosen && id != FF_NONE)
        chosen[id] = true;
    bool ok = build(lines, stacks, chosen, false, err);
    free(chosen);
    return ok;
}
