#include "pipeline/sum.h"

#include "profile/labels.h"
#include "profile/rekey.h"

/* --normalize scales each input to this. A fixed total keeps the result independent of how the
 * inputs are grouped. */
enum { NORMAL_TOTAL = 1000000 };

struct origin {
    struct ff_profile *profile;
    struct ff_span name;
};

static bool label_with_source(void *context, struct ff_row *row)
{
    const struct origin *origin = context;
    row->labels =
        ff_labels_with(origin->profile, row->labels, FF_SPAN(FF_LABEL_SOURCE), origin->name);
    return true;
}

static ff_frame_id source_frame(void *context, ff_labels_id labels)
{
    (void)labels;
    const struct origin *origin = context;
    return ff_named_frame(origin->profile, origin->name, FF_KIND_PROCESS);
}

static bool scale_row(void *context, struct ff_row *row)
{
    row->weight = ff_value_scale(row->weight, ff_value_of(NORMAL_TOTAL),
                                 ((const ff_value *)context)[row->column]);
    return true;
}

static void normalize(struct ff_profile *profile)
{
    ff_value *totals = ff_zeroed(profile->columns.count, sizeof *totals);
    if (!ff_profile_allocated(profile, totals))
        return;
    for (size_t i = 0; i < profile->columns.count; i++) {
        totals[i] = profile->columns.items[i].total;
        profile->columns.items[i].unit = 0;
    }
    ff_profile_edit_rows(profile, scale_row, totals);
    free(totals);
}

void ff_sum_prepare(struct ff_profile *input, struct ff_span name,
                    const struct ff_merge_options *options)
{
    struct origin origin = {input, name};
    if (options->prefix_source)
        ff_profile_add_roots(input, source_frame, &origin);
    if (options->label_source || (options->prefix_source && (input->wants & FF_WANT_LABELS)))
        ff_profile_edit_rows(input, label_with_source, &origin);
    /* A diff keeps its counts, which the noise test needs; its writers scale them. */
    if (options->normalize && !ff_profile_is_diff(input))
        normalize(input);
    input->normalized |= options->normalize;
}

static const char *unit_of(const struct ff_profile *profile)
{
    return profile->rows.count ? ff_column_unit(profile, profile->primary) : "";
}

bool ff_check_units(const struct ff_profile *a, const struct ff_profile *b, struct ff_error *err)
{
    if (!*unit_of(a) || !*unit_of(b) || strcmp(unit_of(a), unit_of(b)) == 0)
        return true;
    return ff_fail(err, "%s counts %s but %s counts %s", ff_string(a, a->source).ptr, unit_of(a),
                   ff_string(b, b->source).ptr, unit_of(b)) ||
           ff_way_out(err, "pick the same measure in both with --event or --weight samples");
}

/* The result must not depend on the order of the inputs, so of the names that are known, the one
 * that sorts first is used. */
static ff_str agreed(struct ff_merger *merger, ff_str ours, ff_str theirs)
{
    bool take = theirs && (!ours || ff_span_compare(ff_string(merger->from, theirs),
                                                    ff_string(merger->into, ours)) < 0);
    return take ? ff_merger_string(merger, theirs) : ours;
}

bool ff_events_are_alike(struct ff_span a, struct ff_span b)
{
    size_t len = 0;
    while (len < a.len && len < b.len && ff_is_word(a.ptr[len]) && a.ptr[len] == b.ptr[len])
        len++;
    return !a.len || !b.len ||
           ((len == a.len || !ff_is_word(a.ptr[len])) && (len == b.len || !ff_is_word(b.ptr[len])));
}

static void agree_on_event(struct ff_merger *merger, struct ff_column *ours, ff_str theirs)
{
    struct ff_profile *into = merger->into;
    ff_str one = ours->name, other = ff_merger_string(merger, theirs);
    ours->name = agreed(merger, one, theirs);
    if (!ff_events_are_alike(ff_string(into, one), ff_string(into, other)))
        into->unlike_event = ours->name == one ? other : one;
    else if (merger->from->unlike_event)
        into->unlike_event = ff_merger_string(merger, merger->from->unlike_event);
}

bool ff_sum_add(struct ff_merger *merger, struct ff_error *err)
{
    struct ff_profile *into = merger->into;
    const struct ff_profile *from = merger->from;
    if (!from->rows.count && into->columns.count) {
        into->lost += from->lost;
        if (from->timeline.clock == into->timeline.clock &&
            from->timeline.start <= from->timeline.end) {
            ff_timeline_include(&into->timeline, from->timeline.start);
            ff_timeline_include(&into->timeline, from->timeline.end);
        }
        return true;
    }
    if (!into->rows.count)
        into->columns.count = into->primary = 0;
    else if (ff_profile_is_diff(into) != ff_profile_is_diff(from))
        return ff_fail(err, "only one of %s and %s has two counts a line",
                       ff_string(into, into->source).ptr, ff_string(from, from->source).ptr) ||
               ff_way_out(err, "use --from folded if its names end in numbers");
    if (!ff_check_units(into, from, err))
        return false;
    /* Until the sum is complete, `source` names the input that gave it its unit. */
    if (!*unit_of(into))
        into->source = ff_merger_string(merger, from->source);
    into->format = !into->columns.count || into->format == from->format ? from->format : "mixed";
    if (ff_profile_is_diff(from)) {
        ff_merger_add(merger, NULL);
        into->primary = from->primary;
        return ff_profile_ok(into, err);
    }
    ff_column_id *targets = ff_unset_ids(from->columns.count);
    if (!targets)
        return ff_fail_memory(err);
    if (!into->columns.count)
        ff_add_column(into, (struct ff_column){.counted = true});
    struct ff_column *ours = &into->columns.items[into->primary];
    agree_on_event(merger, ours, from->columns.items[from->primary].name);
    ours->unit = agreed(merger, ours->unit, from->columns.items[from->primary].unit);
    for (ff_column_id id = 0; id < from->columns.count; id++)
        targets[id] = id == from->primary
                          ? into->primary
                          : ff_column(into, ff_string(from, from->columns.items[id].name),
                                      ff_column_unit(from, id), true);
    ff_merger_add(merger, targets);
    free(targets);
    return ff_profile_ok(into, err);
}

static int compare_columns(const void *a, const void *b, void *context)
{
    const struct ff_profile *sum = context;
    ff_column_id x = *(const ff_column_id *)a, y = *(const ff_column_id *)b;
    int order = FF_ORDER(y == sum->primary, x == sum->primary);
    if (!order)
        order = ff_span_compare(ff_string(sum, sum->columns.items[x].name),
                                ff_string(sum, sum->columns.items[y].name));
    return order ? order : strcmp(ff_column_unit(sum, x), ff_column_unit(sum, y));
}

void ff_sum_finish(struct ff_profile *sum, size_t inputs, const char *noun)
{
    struct ff_buf name = {0};
    ff_buf_printf(&name, "%zu %s%s", inputs, noun, ff_plural(inputs));
    sum->summed = true;
    sum->source = ff_intern(sum, ff_buf_view(&name));
    ff_buf_free(&name);
    if (!sum->columns.count)
        ff_add_column(sum, (struct ff_column){.counted = true});
    if (sum->columns.count < 3 || ff_profile_is_diff(sum))
        return;
    ff_column_id *places = ff_ranks(sum->columns.count, compare_columns, sum);
    if (ff_profile_allocated(sum, places)) {
        ff_profile_order_columns(sum, places);
        sum->primary = 0;
    }
    free(places);
}
