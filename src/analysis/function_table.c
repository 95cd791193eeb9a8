#include "analysis/function_table.h"

#include "profile/kind.h"
#include "profile/labels.h"
#include "profile/view.h"

struct tally {
    struct ff_span name;
    ff_value self, total;
    uint32_t active; /* how often it is credited on the current stack */
};

/* Every table is made by choosing the row that each node's cost is credited to. */
struct builder {
    const struct ff_profile *profile;
    struct ff_strtab rows;
    FF_ARRAY(struct tally) tallies; /* by row */
    uint32_t *credited;             /* by node: a row, or FF_NONE */
    struct ff_stems stems;
    ff_value *total; /* by stem; exact, as its size is not */
    bool failed;
};

static bool start(struct builder *b, const struct ff_profile *profile)
{
    *b = (struct builder){.profile = profile, .credited = ff_unset_ids(profile->nodes.count)};
    if (ff_stems_of(&b->stems, profile, profile->primary))
        b->total = ff_zeroed(b->stems.count, sizeof *b->total);
    b->failed = !b->credited || !b->total || !FF_RESERVE(b->tallies, 1);
    return !b->failed;
}

/* `name` must outlive the table. */
static uint32_t row_named(struct builder *b, struct ff_span name)
{
    uint32_t row = b->failed ? FF_NONE : ff_strtab_intern(&b->rows, name);
    b->failed = row == FF_NONE ||
                (row == b->tallies.count && !FF_PUSH(b->tallies, (struct tally){.name = name}));
    return b->failed ? FF_NONE : row;
}

/* The row for each frame, or FF_NONE where `name_of` gives nothing. The caller frees them. */
static uint32_t *rows_of_frames(struct builder *b,
                                struct ff_span (*name_of)(const struct ff_profile *, ff_frame_id))
{
    uint32_t *rows = ff_unset_ids(b->profile->frames.count);
    b->failed |= !rows;
    for (ff_frame_id id = 0; !b->failed && id < b->profile->frames.count; id++) {
        struct ff_span name = name_of(b->profile, id);
        rows[id] = name.len ? row_named(b, name) : FF_NONE;
    }
    return rows;
}

static void weigh_stems(struct builder *b)
{
    const struct ff_profile *profile = b->profile;
    for (size_t i = 0; i < profile->rows.count; i++) {
        const struct ff_row *row = &profile->rows.items[i];
        if (row->column != profile->primary)
            continue;
        b->total[ff_stem_of(&b->stems, row->node)] += row->weight;
        if (b->credited[row->node] != FF_NONE)
            b->tallies.items[b->credited[row->node]].self += row->weight;
    }
    for (size_t stem = b->stems.count; stem-- > 1;)
        b->total[b->stems.items[stem].parent] += b->total[stem];
}

static void enter(struct builder *b, uint32_t stem)
{
    const uint32_t *row = b->credited + b->stems.items[stem].first;
    for (const uint32_t *last = b->credited + ff_stem_last(&b->stems, stem); row <= last; row++)
        if (*row != FF_NONE && b->tallies.items[*row].active++ == 0)
            b->tallies.items[*row].total += b->total[stem];
}

static void leave(struct builder *b, uint32_t stem)
{
    const uint32_t *row = b->credited + b->stems.items[stem].first;
    for (const uint32_t *last = b->credited + ff_stem_last(&b->stems, stem); row <= last; row++)
        if (*row != FF_NONE)
            b->tallies.items[*row].active--;
}

/* Depth first, so that only a row's outermost frame on each stack adds to its total. */
static void add_totals(struct builder *b)
{
    const struct ff_stem *stems = b->stems.items;
    for (uint32_t stem = stems[0].first_child, next; stem; stem = next) {
        enter(b, stem);
        for (next = stems[stem].first_child; stem && !next; stem = stems[stem].parent) {
            leave(b, stem);
            next = stems[stem].next_sibling;
        }
    }
}

/* Adds the samples that end at a node which is credited to no row. */
static void add_uncredited(struct builder *b, struct ff_span name)
{
    const struct ff_profile *profile = b->profile;
    ff_value rest = 0;
    for (size_t i = 0; i < profile->rows.count; i++) {
        const struct ff_row *row = &profile->rows.items[i];
        if (row->column == profile->primary && b->credited[row->node] == FF_NONE)
            rest += row->weight;
    }
    uint32_t row = row_named(b, name);
    if (row != FF_NONE) {
        b->tallies.items[row].self += rest;
        b->tallies.items[row].total += rest;
    }
}

static int compare_costs(const void *a, const void *b, void *by_total)
{
    const struct ff_function_cost *x = a, *y = b;
    int self = FF_ORDER(y->self, x->self), total = FF_ORDER(y->total, x->total);
    int order = *(const bool *)by_total ? 2 * total + self : 2 * self + total;
    return order ? order : ff_span_compare(x->name, y->name);
}

static bool finish(struct builder *b, ff_function_table *table, bool by_total, struct ff_error *err)
{
    if (!b->failed) {
        weigh_stems(b);
        add_totals(b);
    }
    for (size_t i = 0; !b->failed && i < b->tallies.count; i++) {
        const struct tally *tally = &b->tallies.items[i];
        struct ff_function_cost cost = {tally->name, tally->self, tally->total, 0};
        b->failed = cost.total && !FF_PUSH(*table, cost);
    }
    ff_sort(table->items, table->count, sizeof *table->items, compare_costs, &by_total);
    ff_strtab_free(&b->rows);
    free(b->tallies.items);
    free(b->credited);
    free(b->total);
    ff_stems_free(&b->stems);
    return !b->failed || ff_fail_memory(err);
}

static struct ff_span function_of(const struct ff_profile *profile, ff_frame_id frame)
{
    struct ff_span name = ff_frame_name(profile, frame);
    return name.len ? name : FF_SPAN("[no frame]");
}

/* By row: whether the name matches. The caller frees the array. */
static bool *match_rows(struct builder *b, struct ff_regex *pattern)
{
    bool *matches = ff_zeroed(b->tallies.count, sizeof *matches);
    b->failed |= !matches;
    for (size_t i = 0; !b->failed && i < b->tallies.count; i++) {
        struct ff_span name = b->tallies.items[i].name;
        matches[i] = ff_regex_matches(pattern, name) ||
                     (ff_take_kind_suffix(&name) && ff_regex_matches(pattern, name));
    }
    return matches;
}

/* Lists one end of each call whose other end matches. */
static bool list_calls(ff_function_table *table, const struct ff_profile *profile,
                       struct ff_regex *pattern, bool callers, bool by_total, struct ff_error *err)
{
    struct builder b;
    start(&b, profile);
    uint32_t *rows = rows_of_frames(&b, function_of);
    bool *matches = match_rows(&b, pattern);
    uint32_t root = row_named(&b, FF_SPAN("[root]"));
    for (ff_node_id id = 1; !b.failed && id < profile->nodes.count; id++) {
        const struct ff_node *node = &profile->nodes.items[id];
        uint32_t callee = rows[node->frame];
        uint32_t caller = node->parent ? rows[profile->nodes.items[node->parent].frame] : root;
        if (callers ? matches[callee] : node->parent && matches[caller])
            b.credited[id] = callers ? caller : callee;
    }
    free(rows);
    free(matches);
    return finish(&b, table, by_total, err) && ff_regex_ok(pattern, err);
}

bool ff_function_table_build(ff_function_table *table, const struct ff_profile *profile,
                             struct ff_regex *callees, bool by_total, struct ff_error *err)
{
    if (callees)
        return list_calls(table, profile, callees, true, by_total, err);
    struct builder b;
    start(&b, profile);
    uint32_t *rows = rows_of_frames(&b, function_of);
    for (ff_node_id id = 1; !b.failed && id < profile->nodes.count; id++)
        b.credited[id] = rows[profile->nodes.items[id].frame];
    if (!b.failed)
        add_uncredited(&b, function_of(profile, 0));
    free(rows);
    return finish(&b, table, by_total, err);
}

bool ff_callee_table_build(ff_function_table *table, const struct ff_profile *profile,
                           struct ff_regex *callers, bool by_total, struct ff_error *err)
{
    return list_calls(table, profile, callers, false, by_total, err);
}

/* Where the frame has no module, its name may tell: "libc.so.1`malloc", "read_[k]". */
static struct ff_span module_of(const struct ff_profile *profile, ff_frame_id id)
{
    const struct ff_frame *frame = &profile->frames.items[id];
    struct ff_span module = ff_span_basename(ff_string(profile, frame->module));
    struct ff_span name = ff_string(profile, frame->name);
    enum ff_kind marked = ff_take_kind_suffix(&name), kind = marked ? marked : frame->kind;
    size_t tick = ff_span_index(name, '`');
    if (ff_span_starts(module, "perf-") && ff_span_ends(module, ".map"))
        return FF_SPAN("[JIT]");
    if (module.len)
        return module;
    if (tick != FF_NOT_FOUND)
        return ff_span_head(name, tick);
    if (ff_span_has(name, ".so") && ff_span_eat_end(&name, "]") && ff_span_eat(&name, "["))
        return name;
    return ff_span_of(kind == FF_KIND_KERNEL        ? "[kernel]"
                      : kind == FF_KIND_JIT         ? "[JIT]"
                      : kind == FF_KIND_INTERPRETED ? "[interpreted]"
                                                    : "");
}

/* Where the frame has no file, its name may tell: "parse (app.py:12)", "py::parse:/src/app.py",
 * "parse app.js:12". */
static struct ff_span file_of(const struct ff_profile *profile, ff_frame_id id)
{
    const struct ff_frame *frame = &profile->frames.items[id];
    if (frame->file)
        return ff_string(profile, frame->file);
    struct ff_span name = ff_without_suffix(ff_string(profile, frame->name));
    if (ff_span_eat(&name, "py::")) {
        ff_span_split(&name, ':');
        return name;
    }
    struct ff_span place = ff_span_last_word(&name);
    if (ff_span_eat(&place, "("))
        ff_span_eat_end(&place, ")");
    size_t whole = place.len;
    for (size_t colon; (colon = ff_span_last_index(place, ':')) != FF_NOT_FOUND &&
                       ff_span_all(ff_span_from(place, colon + 1), ff_is_digit);)
        place.len = colon;
    return name.len && place.len < whole ? place : FF_SPAN("");
}

/* Frames of unknown origin count only as leaves: a total would take in every thread's root. */
static void credit_origins(struct builder *b, bool modules)
{
    const struct ff_profile *profile = b->profile;
    uint32_t *rows = rows_of_frames(b, modules ? module_of : file_of);
    uint32_t unknown = row_named(b, FF_SPAN(FF_UNKNOWN_GROUP));
    for (ff_node_id id = 1; !b->failed && id < profile->nodes.count; id++) {
        const struct ff_node *node = &profile->nodes.items[id];
        const struct ff_frame *frame = &profile->frames.items[node->frame];
        /* perf script names no module for an inlined frame. */
        bool inherits = modules && frame->kind == FF_KIND_INLINED && !frame->module;
        uint32_t row = inherits ? b->credited[node->parent] : rows[node->frame];
        b->credited[id] = row == unknown ? FF_NONE : row;
    }
    if (!b->failed)
        add_uncredited(b, FF_SPAN(FF_UNKNOWN_GROUP));
    free(rows);
}

static void credit_labels(struct builder *b, struct ff_span key)
{
    const struct ff_profile *profile = b->profile;
    for (size_t i = 0; !b->failed && i < profile->rows.count; i++) {
        const struct ff_row *row = &profile->rows.items[i];
        if (row->column != profile->primary)
            continue;
        ff_str value = ff_label_value(profile, row->labels, key);
        uint32_t id = row_named(b, value && value != FF_NONE ? ff_string(profile, value)
                                                             : FF_SPAN(FF_UNKNOWN_GROUP));
        if (id != FF_NONE)
            b->tallies.items[id].total = b->tallies.items[id].self += row->weight;
    }
}

bool ff_group_table_build(ff_function_table *table, const struct ff_profile *profile,
                          const char *key, bool by_total, struct ff_error *err)
{
    struct builder b;
    start(&b, profile);
    if (strcmp(key, "module") == 0 || strcmp(key, "file") == 0)
        credit_origins(&b, strcmp(key, "module") == 0);
    else
        credit_labels(&b, ff_span_of(key));
    return finish(&b, table, by_total, err);
}

static int compare_cheapest_first(const void *a, const void *b, void *context)
{
    const struct ff_cost *costs = context;
    uint32_t x = *(const uint32_t *)a, y = *(const uint32_t *)b;
    return costs[x].total != costs[y].total ? FF_ORDER(costs[x].total, costs[y].total)
                                            : FF_ORDER(y, x);
}

static bool list_view(ff_function_table *table, const struct ff_profile *profile,
                      const struct ff_view *view, const struct ff_cost *costs)
{
    const struct ff_view_node *nodes = view->nodes.items;
    FF_ARRAY(uint32_t) pending = {0};
    bool ok = FF_PUSH(pending, 0);
    while (ok && pending.count) {
        uint32_t node = pending.items[--pending.count];
        struct ff_function_cost cost = {function_of(profile, nodes[node].frame), costs[node].self,
                                        costs[node].total, nodes[node].depth - 1};
        ok = !node || FF_PUSH(*table, cost);
        size_t first = pending.count;
        for (uint32_t callee = node + 1; ok && callee < nodes[node].end; callee = nodes[callee].end)
            ok = FF_PUSH(pending, callee);
        ff_sort(pending.items + first, pending.count - first, sizeof node, compare_cheapest_first,
                costs);
    }
    free(pending.items);
    struct ff_function_cost empty = {function_of(profile, 0), costs->self, costs->self, 0};
    return ok && (!empty.total || FF_PUSH(*table, empty));
}

bool ff_call_table_build(ff_function_table *table, const struct ff_profile *profile,
                         double min_share, struct ff_error *err)
{
    struct ff_view view = {0};
    struct ff_stems stems;
    bool ok = ff_stems_of(&stems, profile, profile->primary) &&
              ff_view_build(&view, profile, &stems, stems.items[0].size * min_share, err);
    struct ff_cost *costs = ok ? ff_view_costs(&view, profile, profile->primary) : NULL;
    ok = costs && list_view(table, profile, &view, costs);
    free(costs);
    ff_stems_free(&stems);
    ff_view_free(&view);
    return ok || ff_fail_memory(err);
}
