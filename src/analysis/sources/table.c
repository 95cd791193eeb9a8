#include "analysis/sources/table.h"

#include <math.h>

#include "analysis/sample_weight.h"
#include "analysis/statistics.h"
#include "profile/labels.h"

/* A function is kept if it has this many samples, and FF_LEAST_EFFECT, in some source. */
enum { LEAST_SAMPLES = 5 };
/* Where nothing tells how many samples a source has, the spread between sources must decide. */
enum { NOMINAL_SAMPLES = 10000, MANY_STACKS = 20 };

/* The size of lumps is judged from at least this many rare functions a source. */
enum { RARE_PER_SOURCE = 5 };
#define LEAST_LUMP 2.5
/* Lumps of every size up to twice the median add this much more variance than even ones. */
#define UNEVEN_LUMPS (4.0 / 3)

/* One function's cost in one source. */
struct entry {
    uint32_t function, source;
    double total, self;
};

struct usage {
    uint32_t entry; /* 1 + its latest entry */
    uint32_t sources, depth;
    uint32_t place; /* 1 + its place in the table */
    bool matters;
};

typedef FF_ARRAY(struct entry) entry_list;

struct ff_span ff_table_name(const struct ff_source_table *table, size_t cost)
{
    uint32_t function = table->functions.items[cost / 2].function;
    return ff_frame_name(table->profile, table->tree.functions.items[function]);
}

/* As people sort them: web9 before web10. */
static int compare_names(const void *a, const void *b, void *context)
{
    const struct ff_strtab *names = context;
    struct ff_span x = names->texts.items[*(const uint32_t *)a],
                   y = names->texts.items[*(const uint32_t *)b];
    int order = strverscmp(x.ptr, y.ptr);
    return order ? order : ff_span_compare(x, y);
}

static bool is_counted(const struct ff_profile *profile, const struct ff_row *row)
{
    return row->column == profile->primary && row->weight &&
           !ff_is_unsampled(ff_frame_name(profile, profile->nodes.items[row->node].frame));
}

/* Sets `source_of`, by label set, and lists the sources with only their names. */
static bool find_sources(struct ff_source_table *table, const struct ff_diff_options *options,
                         uint32_t *source_of)
{
    const struct ff_profile *profile = table->profile;
    struct ff_span key = ff_span_of(options->by);
    struct ff_strtab names = {0};
    bool ok = true;
    for (size_t i = 0; ok && options->sources && i < options->sources->count; i++)
        ok = ff_strtab_intern(&names, ff_span_of(options->sources->items[i])) != FF_NONE;
    for (ff_labels_id set = 1; ok && set < profile->label_sets.texts.count; set++) {
        ff_str value = ff_label_value(profile, set, key);
        if (value != FF_NONE)
            ok = (source_of[set] = ff_strtab_intern(&names, ff_string(profile, value))) != FF_NONE;
    }
    size_t count = names.texts.count;
    uint32_t *ranks = options->sources ? NULL : ff_ranks(count, compare_names, &names);
    table->sources.items = ff_zeroed(count, sizeof *table->sources.items);
    ok = ok && table->sources.items && (options->sources || ranks);
    table->sources.count = ok ? count : 0;
    for (ff_labels_id set = 1; ok && set < profile->label_sets.texts.count; set++) {
        if (source_of[set] == FF_NONE)
            continue;
        source_of[set] = ranks ? ranks[source_of[set]] : source_of[set];
        table->sources.items[source_of[set]].name =
            ff_string(profile, ff_label_value(profile, set, key));
    }
    free(ranks);
    ff_strtab_free(&names);
    return ok;
}

static bool sort_rows(struct ff_source_table *table, const uint32_t *source_of)
{
    const struct ff_profile *profile = table->profile;
    const struct ff_row *end = profile->rows.items + profile->rows.count;
    struct ff_source_costs *sources = table->sources.items;
    ff_value unlabelled = 0;
    size_t count = 0, kept = 0;
    for (const struct ff_row *row = profile->rows.items; row < end; row++) {
        if (is_counted(profile, row) && source_of[row->labels] == FF_NONE)
            unlabelled += row->weight;
        else if (is_counted(profile, row))
            sources[source_of[row->labels]].rows++;
    }
    table->unlabelled = ff_value_to_double(unlabelled);
    for (size_t i = 0; i < table->sources.count; i++) {
        sources[i].first_row = count;
        count += sources[i].rows;
        sources[i].rows = 0;
    }
    if (!(table->rows = ff_zeroed(count, sizeof *table->rows)))
        return false;
    for (const struct ff_row *row = profile->rows.items; row < end; row++) {
        if (!is_counted(profile, row) || source_of[row->labels] == FF_NONE)
            continue;
        struct ff_source_costs *source = &sources[source_of[row->labels]];
        struct ff_row *copy = &table->rows[source->first_row + source->rows++];
        *copy = *row;
        copy->column = 0;
    }
    for (size_t i = 0; i < table->sources.count; i++)
        if (sources[i].rows)
            sources[kept++] = sources[i];
    table->sources.count = kept;
    return true;
}

/* Most stacks of a long tail have one sample, so the median stack is a cautious guess at one. */
static double guess_samples(const struct ff_row *rows, const struct ff_source_costs *source)
{
    double *weights = source->rows < MANY_STACKS ? NULL : ff_zeroed(source->rows, sizeof *weights);
    for (size_t i = 0; weights && i < source->rows; i++)
        weights[i] = ff_value_to_double(rows[i].weight);
    double samples = weights ? source->total / ff_median(weights, source->rows) : NOMINAL_SAMPLES;
    free(weights);
    return fmin(fmax(samples, NOMINAL_SAMPLES / 10.0), NOMINAL_SAMPLES);
}

/* Hosts may be sampled at different rates, so each source's numbers are judged alone. */
static void count_samples(struct ff_source_table *table, struct ff_source_costs *source,
                          const struct ff_diff_options *options)
{
    struct ff_profile alone = *table->profile;
    struct ff_column column = {.unit = alone.columns.items[alone.primary].unit, .counted = true};
    alone.rows.items = &table->rows[source->first_row];
    alone.rows.count = source->rows;
    alone.columns.items = &column;
    alone.columns.count = 1;
    alone.primary = 0;
    for (size_t i = 0; i < source->rows; i++) {
        column.total += alone.rows.items[i].weight;
        column.count += alone.rows.items[i].count;
    }
    column.counted = table->profile->columns.items[table->profile->primary].counted && column.count;
    source->total = ff_value_to_double(column.total);
    double each = 0;
    bool known = ff_find_sample_weights(&alone, options, &each);
    table->counted &= known;
    if (known && !*table->unit && each == 1 && !column.counted && source == table->sources.items)
        table->unit = "samples";
    source->samples = !known           ? guess_samples(alone.rows.items, source)
                      : column.counted ? (double)column.count
                                       : source->total / each;
}

static bool tally_source(const struct ff_source_table *table, uint32_t id, entry_list *entries,
                         struct usage *usages)
{
    const struct ff_function_tree *tree = &table->tree;
    const struct ff_source_costs *source = &table->sources.items[id];
    size_t first = entries->count;
    for (size_t i = source->first_row; i < source->first_row + source->rows; i++) {
        double weight = ff_coarsen(ff_value_to_double(table->rows[i].weight), source->total);
        uint32_t leaf = tree->view.index[table->rows[i].node];
        for (uint32_t node = leaf; node; node = tree->view.nodes.items[node].parent) {
            struct usage *usage = &usages[tree->function[node]];
            if (usage->entry <= first) {
                if (!FF_PUSH(*entries, (struct entry){tree->function[node], id, 0, 0}))
                    return false;
                usage->entry = (uint32_t)entries->count;
            }
            struct entry *entry = &entries->items[usage->entry - 1];
            entry->total += tree->outermost[node] ? weight : 0;
            entry->self += node == leaf ? weight : 0;
        }
    }
    for (size_t i = first; i < entries->count; i++)
        usages[entries->items[i].function].sources++;
    return true;
}

/* Where samples are independent, a function that most sources lack has one sample in those that
 * have it. If it has more, the numbers come in lumps, as milliseconds do, and are worth that much
 * less. */
static bool discount_lumps(struct ff_source_table *table, const entry_list *entries,
                           const struct usage *usages)
{
    struct ff_source_costs *sources = table->sources.items;
    double *counts = ff_zeroed(entries->count, sizeof *counts);
    size_t count = 0;
    if (!counts)
        return false;
    for (const struct entry *e = entries->items; e < entries->items + entries->count; e++)
        if (e->self > 0 && 2 * (size_t)usages[e->function].sources <= table->sources.count)
            counts[count++] = e->self / sources[e->source].total * sources[e->source].samples;
    double lump = count >= RARE_PER_SOURCE * table->sources.count ? ff_median(counts, count) : 1;
    for (size_t i = 0; i < table->sources.count; i++) {
        sources[i].stated_samples = sources[i].samples;
        sources[i].samples /= lump > LEAST_LUMP ? lump * UNEVEN_LUMPS : 1;
    }
    free(counts);
    return true;
}

static void find_what_matters(const struct ff_source_table *table, const entry_list *entries,
                              struct usage *usages)
{
    for (const struct entry *e = entries->items; e < entries->items + entries->count; e++) {
        const struct ff_source_costs *source = &table->sources.items[e->source];
        usages[e->function].matters |=
            e->total >= source->total * fmax(FF_LEAST_EFFECT, LEAST_SAMPLES / source->samples);
    }
}

static bool looks_private(const struct ff_source_table *table, const struct usage *usage,
                          uint32_t function)
{
    if (!usage->matters || usage->sources > 1)
        return false;
    struct ff_span name = ff_frame_name(table->profile, table->tree.functions.items[function]);
    return usage->depth == 1 || strpbrk(name.ptr, "0123456789");
}

/* A host's name at the root, a process id or an address is unique to its source, and would make
 * every source an outlier. Where most sources have such names, they are passed over. */
static void drop_private_names(const struct ff_source_table *table, const entry_list *entries,
                               struct usage *usages)
{
    size_t sources = 0;
    uint32_t latest = FF_NONE;
    for (const struct entry *e = entries->items; e < entries->items + entries->count; e++) {
        if (e->source != latest && looks_private(table, &usages[e->function], e->function)) {
            latest = e->source;
            sources++;
        }
    }
    for (uint32_t i = 0; 2 * sources > table->sources.count && i < table->tree.functions.count; i++)
        usages[i].matters &= !looks_private(table, &usages[i], i);
}

static bool fill(struct ff_source_table *table)
{
    const struct ff_function_tree *tree = &table->tree;
    size_t count = table->sources.count;
    entry_list entries = {0};
    struct usage *usages = ff_zeroed(tree->functions.count, sizeof *usages);
    bool ok = usages != NULL;
    for (size_t i = 1; ok && i < tree->view.nodes.count; i++) {
        struct usage *usage = &usages[tree->function[i]];
        if (tree->outermost[i])
            usage->depth = FF_MAX(usage->depth, tree->view.nodes.items[i].depth);
    }
    for (uint32_t i = 0; ok && i < count; i++)
        ok = tally_source(table, i, &entries, usages);
    ok = ok && discount_lumps(table, &entries, usages);
    if (ok) {
        find_what_matters(table, &entries, usages);
        drop_private_names(table, &entries, usages);
    }
    for (uint32_t i = 0; ok && i < tree->functions.count; i++) {
        if (!usages[i].matters)
            continue;
        ok = FF_PUSH(table->functions, (struct ff_table_function){i, usages[i].depth});
        usages[i].place = (uint32_t)table->functions.count;
    }
    ok = ok && (table->weights = ff_zeroed(ff_table_costs(table) * count, sizeof *table->weights));
    for (size_t i = 0; ok && i < entries.count; i++) {
        const struct entry *entry = &entries.items[i];
        uint32_t place = usages[entry->function].place;
        if (!place)
            continue;
        table->weights[FF_TOTAL_OF(place - 1) * count + entry->source] = entry->total;
        table->weights[FF_SELF_OF(place - 1) * count + entry->source] = entry->self;
    }
    free(entries.items);
    free(usages);
    return ok;
}

bool ff_source_table_build(struct ff_source_table *table, const struct ff_profile *profile,
                           const struct ff_diff_options *options, struct ff_error *err)
{
    *table = (struct ff_source_table){
        .profile = profile,
        .unit = ff_column_unit(profile, profile->primary),
        .confidence =
            options->confidence.given ? options->confidence.value / 100 : FF_DEFAULT_CONFIDENCE,
        .counted = true,
    };
    if (!ff_function_tree_build(&table->tree, profile, err))
        return false;
    uint32_t *source_of = ff_unset_ids(profile->label_sets.texts.count + 1);
    bool ok = source_of && find_sources(table, options, source_of) && sort_rows(table, source_of);
    free(source_of);
    for (size_t i = 0; ok && i < table->sources.count; i++)
        count_samples(table, &table->sources.items[i], options);
    return (ok && fill(table)) || ff_fail_memory(err);
}

void ff_source_table_free(struct ff_source_table *table)
{
    ff_function_tree_free(&table->tree);
    free(table->sources.items);
    free(table->rows);
    free(table->functions.items);
    free(table->weights);
    *table = (struct ff_source_table){0};
}

static double mean_share(const struct ff_source_table *table, size_t cost)
{
    double sum = 0;
    for (size_t i = 0; i < table->sources.count; i++)
        sum += ff_table_share(table, cost, i);
    return sum / (double)table->sources.count;
}

size_t ff_table_largest(const struct ff_source_table *table, size_t *costs, size_t room)
{
    size_t count = 0;
    for (size_t function = 0; function < table->functions.count; function++) {
        double share = mean_share(table, FF_SELF_OF(function));
        if (share < FF_LEAST_SHARE_FOR_SPREAD)
            continue;
        size_t at = count;
        for (; at && mean_share(table, costs[at - 1]) < share; at--)
            if (at < room)
                costs[at] = costs[at - 1];
        if (at < room)
            costs[at] = FF_SELF_OF(function);
        count += count < room;
    }
    return count;
}

void ff_table_add_amounts(const struct ff_source_table *table, size_t source, double scale,
                          int side, struct ff_amounts *amounts)
{
    const struct ff_source_costs *costs = &table->sources.items[source];
    for (size_t i = costs->first_row; i < costs->first_row + costs->rows; i++)
        amounts[table->rows[i].node].side[side] +=
            ff_coarsen(ff_value_to_double(table->rows[i].weight) * scale, 1024);
}
