#include "render/terminal/flame_tree.h"

#include "analysis/sample_weight.h"
#include "analysis/waiting.h"
#include "analysis/wording.h"
#include "base/percent.h"
#include "profile/event_unit.h"
#include "profile/kind.h"
#include "profile/origin.h"

#define SEPARATOR " \u00b7 "
enum { TITLE_LENGTH = 72 };

static bool find_waiting(struct ff_flame_tree *tree)
{
    const struct ff_profile *profile = &tree->profile;
    const struct ff_view *view = &tree->frames.view;
    free(tree->waiting);
    tree->waiting = NULL;
    if (!tree->palette.may_tell_waiting ||
        ff_column_waits(profile, profile->primary) != FF_WAITS_SOMETIMES)
        return true;
    bool *stacks = ff_waiting_nodes(profile, profile->primary);
    tree->waiting = stacks ? ff_zeroed(view->nodes.count, sizeof *tree->waiting) : NULL;
    for (size_t i = 0; tree->waiting && i < profile->rows.count; i++) {
        const struct ff_row *row = &profile->rows.items[i];
        if (row->column == profile->primary && stacks[row->node])
            tree->waiting[view->index[row->node]] += ff_value_to_double(row->weight);
    }
    for (size_t node = view->nodes.count; tree->waiting && node-- > 1;)
        tree->waiting[view->nodes.items[node].parent] += tree->waiting[node];
    if (tree->waiting)
        ff_palette_explain_waiting(&tree->palette, stacks);
    free(stacks);
    return tree->waiting;
}

/* The view has every node, so a table of exact sums would be large. Each node's sum is kept in the
 * room of its total until it is complete. */
static void add_up(struct ff_flame_tree *tree, ff_column_id column)
{
    typedef ff_value __attribute__((may_alias)) exact_sum;
    _Static_assert(sizeof(exact_sum) == sizeof *tree->total, "a sum takes the room of a total");
    const struct ff_view *view = &tree->frames.view;
    exact_sum *sums = memset(tree->total, 0, view->nodes.count * sizeof *sums);
    for (size_t i = 0; i < tree->profile.rows.count; i++) {
        const struct ff_row *row = &tree->profile.rows.items[i];
        if (row->column == column)
            sums[view->index[row->node]] += row->weight;
    }
    for (size_t node = 0; node < view->nodes.count; node++)
        tree->self[node].side[FF_AFTER] = sums[node] ? ff_value_to_double(sums[node]) : 0;
    for (size_t node = view->nodes.count; node-- > 0;) {
        ff_value total = sums[node];
        if (node)
            sums[view->nodes.items[node].parent] += total;
        tree->total[node] = (struct ff_amounts){.side[FF_AFTER] = ff_value_to_double(total)};
    }
}

bool ff_flame_tree_choose(struct ff_flame_tree *tree, ff_column_id column, struct ff_error *err)
{
    struct ff_profile *profile = &tree->profile;
    profile->primary = column;
    tree->unit = tree->options.draw->countname ? tree->options.draw->countname
                                               : ff_column_unit(profile, column);
    if (!*tree->unit)
        tree->unit = ff_plain_unit(profile, tree->options.diff);
    add_up(tree, column);
    return ff_palette_init(&tree->palette, profile, tree->options.draw, err) &&
           (find_waiting(tree) || ff_fail_memory(err));
}

bool ff_flame_tree_init(struct ff_flame_tree *tree, const struct ff_profile *profile,
                        struct ff_write_options options, struct ff_error *err)
{
    *tree = (struct ff_flame_tree){
        .profile = *profile, .options = options, .is_diff = ff_profile_is_diff(profile)};
    if (tree->is_diff ? !ff_comparison_init(&tree->comparison, &tree->profile, options.diff, err) ||
                            !ff_compare_frames(&tree->frames, &tree->comparison, 0, err)
                      : !ff_view_build_all(&tree->frames.view, profile, err))
        return false;
    size_t count = tree->frames.view.nodes.count;
    tree->names = ff_zeroed(count, sizeof *tree->names);
    tree->self = ff_zeroed(count, sizeof *tree->self);
    tree->total = ff_zeroed(count, sizeof *tree->total);
    if (!tree->names || !tree->self || !tree->total)
        return ff_fail_memory(err);
    for (uint32_t node = 1; node < count; node++)
        tree->names[node] = profile->frames.items[ff_flame_node(tree, node)->frame].name;
    if (!tree->is_diff)
        return ff_flame_tree_choose(tree, profile->primary, err);
    for (size_t node = 0; node < count; node++) {
        const struct ff_change *self = &tree->frames.self[node], *total = &tree->frames.total[node];
        tree->self[node] = (struct ff_amounts){{self->before, self->after}};
        tree->total[node] = (struct ff_amounts){{total->before, total->after}};
    }
    tree->unit = tree->comparison.unit;
    ff_theme_init(&tree->palette.theme, options.draw);
    return true;
}

bool ff_flame_tree_search(struct ff_flame_tree *tree, struct ff_regex *pattern,
                          struct ff_error *err)
{
    free(tree->matches);
    tree->matches = NULL;
    tree->matched = 0;
    if (!pattern)
        return true;
    size_t strings = tree->profile.strings.texts.count, count = tree->frames.view.nodes.count;
    tree->matches = ff_zeroed(strings, sizeof *tree->matches);
    if (!tree->matches)
        return ff_fail_memory(err);
    for (size_t node = 1; node < count; node++)
        tree->matches[tree->names[node]] = true;
    for (ff_str name = 0; name < strings; name++)
        tree->matches[name] =
            tree->matches[name] && ff_regex_matches(pattern, ff_string(&tree->profile, name));
    for (uint32_t node = 1; node < count;) {
        bool match = tree->matches[tree->names[node]];
        tree->matched += match ? ff_flame_width(tree, node) : 0;
        node = match ? ff_flame_node(tree, node)->end : node + 1;
    }
    return ff_regex_ok(pattern, err);
}

void ff_flame_tree_free(struct ff_flame_tree *tree)
{
    ff_frame_changes_free(&tree->frames);
    ff_comparison_free(&tree->comparison);
    free(tree->names);
    free(tree->self);
    free(tree->total);
    free(tree->waiting);
    free(tree->matches);
    *tree = (struct ff_flame_tree){0};
}

struct ff_span ff_flame_name(const struct ff_flame_tree *tree, uint32_t node)
{
    return node ? ff_without_suffix(ff_string(&tree->profile, tree->names[node])) : FF_SPAN("all");
}

void ff_word_flame_title(struct ff_buf *out, const struct ff_flame_tree *tree)
{
    const struct ff_profile *profile = &tree->profile;
    if (tree->options.draw->title) {
        ff_buf_text(out, tree->options.draw->title);
    } else if (tree->is_diff && ff_side_source(&tree->comparison, FF_BEFORE).len) {
        ff_buf_span(out, ff_span_basename(ff_side_source(&tree->comparison, FF_BEFORE)));
        ff_buf_text(out, " \u2192 ");
        ff_buf_span(out, ff_span_basename(ff_side_source(&tree->comparison, FF_AFTER)));
    } else if (profile->command) {
        ff_buf_short_command(out, ff_string(profile, profile->command), TITLE_LENGTH);
    } else {
        ff_buf_span(out, ff_span_basename(ff_string(profile, profile->source)));
    }
}

void ff_word_flame_total(struct ff_buf *out, const struct ff_flame_tree *tree)
{
    const struct ff_column *column = &tree->profile.columns.items[tree->profile.primary];
    struct ff_span event = ff_plain_event(ff_string(&tree->profile, column->name));
    if (tree->is_diff) {
        ff_word_overall(out, &tree->comparison);
        return;
    }
    ff_buf_quantity(out, column->total, tree->unit);
    if (ff_event_adds_to_unit(event, tree->unit))
        ff_buf_printf(out, " of %.*s", FF_SHOW(event));
    if (column->unfiltered > column->total) {
        ff_buf_text(out, SEPARATOR "filters left ");
        ff_buf_percent(out, (double)column->total, (double)column->unfiltered);
    }
    if (tree->profile.lost)
        ff_buf_printf(out, SEPARATOR "%ju lost", (uintmax_t)tree->profile.lost);
}

void ff_word_flame_costs(struct ff_buf *out, const struct ff_flame_tree *tree, uint32_t node)
{
    if (tree->is_diff) {
        ff_word_change(out, &tree->comparison, &tree->frames.total[node]);
        return;
    }
    for (int own = 0; own < 2; own++) {
        double amount = (own ? tree->self : tree->total)[node].side[FF_AFTER];
        ff_buf_text(out, own ? SEPARATOR "self " : "total ");
        ff_word_amount(out, amount > 0 ? tree->unit : "", amount);
        if (amount > 0) {
            ff_buf_text(out, ", ");
            ff_buf_percent(out, amount, ff_flame_width(tree, 0));
        }
    }
}

void ff_word_flame_matches(struct ff_buf *out, const struct ff_flame_tree *tree)
{
    ff_buf_text(out, "matches ");
    if (tree->matched > 0)
        ff_buf_percent(out, tree->matched, ff_flame_width(tree, 0));
    else
        ff_buf_text(out, "nothing");
}
