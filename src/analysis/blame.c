/* A caller shares its callee's change but adds noise, and a callee has only a part of its caller's,
 * so the change stands out most in the function where it arises. That function is blamed, its
 * stacks are taken out, and the search starts again on what is left. */
#include "analysis/blame.h"

#include <math.h>

#include "analysis/moved.h"
#include "analysis/replacements.h"

/* How many standard deviations a callee must outgrow its caller by to be blamed first. */
#define OUTGROWN_Z 4.0
#define NEARLY_ALL 0.9
#define ONLY_NOISE_Z 2.0
/* A new or removed function is not blamed as a whole if more than this share of it only moved. */
#define MOSTLY_MOVED 0.5
/* Where noise cannot be judged, smaller changes are not listed. */
#define LEAST_UNJUDGED_SHARE 0.001
/* A smaller replacement is listed only if its cost changed. */
#define LEAST_REPLACED_SHARE 0.01
enum { SPARE_ROUNDS = 40, MAX_DESCENTS = 8 };

/* A function's total or self cost that changed. */
struct suspect {
    size_t cost;
    double z;       /* of what is left of it; 0 once that is no longer a change */
    uint32_t depth; /* the greatest in the tree below */
};

/* The call tree reduced to the suspects. A self cost is a leaf, and no path has a suspect twice. */
struct step {
    uint32_t parent, suspect;
};

struct search {
    const struct ff_comparison *comparison;
    const struct ff_function_changes *functions;
    size_t runs;
    FF_ARRAY(struct suspect) suspects;
    FF_ARRAY(struct step) steps;
    struct ff_map step_index;
    /* Tallies: by step, of the stacks not yet blamed that pass through it; by suspect, the sum of
     * its steps; and by suspect, the part of that below one other suspect. */
    struct ff_tally *through, *left, *below;
    struct ff_tally *remainder; /* room for one set */
    bool *inside;               /* by step */
};

static double growth(const struct ff_change *change)
{
    return change->after - change->before;
}

static bool is_listed(const struct ff_comparison *c, const struct ff_change *change)
{
    double least = LEAST_UNJUDGED_SHARE * fmax(c->side[0].total, c->side[1].total);
    return ff_change_is_shown(c, change) && (c->judged || fabs(growth(change)) >= least);
}

static void add_tallies(struct ff_tally *sum, const struct ff_tally *more, size_t runs, int sign)
{
    for (size_t run = 0; run < runs; run++)
        ff_tally_add(&sum[run],
                     (struct ff_tally){sign * more[run].weight, sign * more[run].squares});
}

/* FF_NONE if memory ran out. */
static uint32_t step_to(struct search *s, uint32_t parent, uint32_t suspect)
{
    if (suspect == FF_NONE || parent == FF_NONE)
        return parent;
    uint32_t step = ff_map_get(&s->step_index, parent, suspect);
    if (step != FF_NONE)
        return step;
    step = (uint32_t)s->steps.count;
    return FF_PUSH(s->steps, (struct step){parent, suspect}) &&
                   ff_map_put(&s->step_index, parent, suspect, step)
               ? step
               : FF_NONE;
}

/* Sets `ends` to the step at which each row's stack ends. */
static bool reduce_tree(struct search *s, const uint32_t *suspect_of, uint32_t *ends)
{
    const struct ff_profile *profile = s->comparison->profile;
    const struct ff_function_tree *tree = &s->functions->tree;
    uint32_t *places = ff_zeroed(tree->view.nodes.count, sizeof *places);
    bool ok = places && FF_PUSH(s->steps, (struct step){0, FF_NONE});
    for (size_t i = 1; ok && i < tree->view.nodes.count; i++) {
        const struct ff_view_node *node = &tree->view.nodes.items[i];
        uint32_t suspect =
            tree->outermost[i] ? suspect_of[FF_TOTAL_OF(tree->function[i])] : FF_NONE;
        places[i] = step_to(s, places[node->parent], suspect);
        ok = places[i] != FF_NONE;
        if (suspect != FF_NONE)
            s->suspects.items[suspect].depth =
                FF_MAX(s->suspects.items[suspect].depth, node->depth);
    }
    for (size_t i = 0; ok && i < profile->rows.count; i++) {
        uint32_t node = tree->view.index[profile->rows.items[i].node];
        ends[i] = node ? step_to(s, places[node], suspect_of[FF_SELF_OF(tree->function[node])]) : 0;
        ok = ends[i] != FF_NONE;
    }
    free(places);
    return ok;
}

static bool prepare(struct search *s)
{
    const struct ff_profile *profile = s->comparison->profile;
    size_t runs = s->runs;
    uint32_t *suspect_of = ff_unset_ids(s->functions->costs);
    uint32_t *ends = ff_unset_ids(profile->rows.count);
    double *moved = ff_moved_costs(s->functions, s->comparison);
    bool ok = suspect_of && ends && moved;
    for (size_t cost = 0; ok && cost < s->functions->costs; cost++) {
        const struct ff_change *change = &s->functions->changes[cost];
        if (!is_listed(s->comparison, change) ||
            ff_is_unsampled(ff_frame_name(profile, s->functions->tree.functions.items[cost / 2])) ||
            (cost == FF_TOTAL_OF(cost / 2) &&
             moved[cost / 2] > MOSTLY_MOVED * fabs(growth(change))))
            continue;
        suspect_of[cost] = (uint32_t)s->suspects.count;
        ok = FF_PUSH(s->suspects, (struct suspect){.cost = cost, .depth = cost % 2 ? FF_NONE : 0});
    }
    ok = ok && reduce_tree(s, suspect_of, ends) &&
         (s->through = ff_zeroed(s->steps.count * runs, sizeof *s->through)) &&
         (s->left = ff_zeroed(s->suspects.count * runs, sizeof *s->left)) &&
         (s->below = ff_zeroed(s->suspects.count * runs, sizeof *s->below)) &&
         (s->remainder = ff_zeroed(runs, sizeof *s->remainder)) &&
         (s->inside = ff_zeroed(s->steps.count, sizeof *s->inside));
    for (size_t i = 0; ok && i < profile->rows.count; i++)
        ff_tally_add(&s->through[ends[i] * runs + profile->rows.items[i].column],
                     s->comparison->rows[i]);
    for (size_t i = s->steps.count; ok && i-- > 1;) {
        struct step step = s->steps.items[i];
        add_tallies(&s->through[step.parent * runs], &s->through[i * runs], runs, 1);
        add_tallies(&s->left[step.suspect * runs], &s->through[i * runs], runs, 1);
    }
    free(suspect_of);
    free(ends);
    free(moved);
    return ok;
}

static struct ff_change what_is_left(const struct search *s, size_t suspect)
{
    return ff_judge(s->comparison, &s->left[suspect * s->runs], s->functions->tests);
}

static bool is_on_both_sides(const struct search *s, const struct suspect *suspect)
{
    return ff_change_has_both(&s->functions->changes[FF_TOTAL_OF(suspect->cost / 2)]);
}

/* If a caller and its callee have the same stacks, blame the callee. For code that is new or
 * removed, blame the caller, which is its entry point. */
static bool stands_out_more(const struct search *s, const struct suspect *a,
                            const struct suspect *b)
{
    if (a->z != b->z)
        return a->z > b->z;
    bool x_whole = !is_on_both_sides(s, a);
    bool y_whole = !is_on_both_sides(s, b);
    if (x_whole != y_whole)
        return x_whole;
    return x_whole ? a->depth < b->depth : a->depth > b->depth;
}

static uint32_t most_conspicuous(struct search *s)
{
    uint32_t best = FF_NONE;
    for (uint32_t i = 0; i < s->suspects.count; i++) {
        struct suspect *suspect = &s->suspects.items[i];
        struct ff_change left = what_is_left(s, i);
        bool changed = is_listed(s->comparison, &left) &&
                       growth(&left) * growth(&s->functions->changes[suspect->cost]) > 0;
        suspect->z = changed ? fabs(ff_comparison_z(s->comparison, &s->left[i * s->runs])) : 0;
        if (suspect->z > 0 &&
            (best == FF_NONE || stands_out_more(s, suspect, &s->suspects.items[best])))
            best = i;
    }
    return best;
}

/* Marks the steps below those of `caller`, and sums them by suspect. */
static void look_below(struct search *s, uint32_t caller)
{
    memset(s->below, 0, s->suspects.count * s->runs * sizeof *s->below);
    for (size_t i = 1; i < s->steps.count; i++) {
        struct step step = s->steps.items[i];
        s->inside[i] = s->inside[step.parent] || s->steps.items[step.parent].suspect == caller;
        if (s->inside[i])
            add_tallies(&s->below[step.suspect * s->runs], &s->through[i * s->runs], s->runs, 1);
    }
}

/* Two callees that grew at different rates are two findings, though their caller stands out more
 * than either. Returns the callee that most clearly outgrew `caller`, or FF_NONE. */
static uint32_t outgrowing_callee(struct search *s, uint32_t caller)
{
    double whole[2], part[2];
    ff_effective_samples(s->comparison, &s->left[caller * s->runs], whole);
    double all = whole[0] + whole[1], share = whole[1] / all;
    double direction = growth(&s->functions->changes[s->suspects.items[caller].cost]);
    uint32_t best = FF_NONE;
    for (uint32_t i = 0; i < s->suspects.count; i++) {
        const struct suspect *suspect = &s->suspects.items[i];
        if (suspect->z == 0 || growth(&s->functions->changes[suspect->cost]) * direction < 0)
            continue;
        ff_effective_samples(s->comparison, &s->below[i * s->runs], part);
        double size = part[0] + part[1], variance = size * share * (1 - share) * (1 - size / all);
        double excess = (part[1] - size * share) * copysign(1, direction);
        if (variance > 0 && excess - 0.5 > OUTGROWN_Z * sqrt(variance) &&
            (best == FF_NONE || stands_out_more(s, suspect, &s->suspects.items[best])))
            best = i;
    }
    return best;
}

/* A caller can stand out a little more than its callee by chance. Returns the smallest callee that
 * has nearly all of the caller's change and leaves only noise, or FF_NONE. */
static uint32_t explaining_callee(struct search *s, uint32_t caller)
{
    const struct ff_comparison *c = s->comparison;
    const struct ff_tally *whole = &s->left[caller * s->runs];
    struct ff_change change = what_is_left(s, caller);
    double least = ff_comparison_size(c, whole);
    uint32_t best = FF_NONE;
    for (uint32_t i = 0; is_on_both_sides(s, &s->suspects.items[caller]) && i < s->suspects.count;
         i++) {
        const struct ff_tally *part = &s->below[i * s->runs];
        double size = s->suspects.items[i].z > 0 ? ff_comparison_size(c, part) : 0;
        if (size == 0 || size > least ||
            (size == least && (best == FF_NONE || !stands_out_more(s, &s->suspects.items[i],
                                                                   &s->suspects.items[best]))))
            continue;
        struct ff_change own = ff_judge(c, part, s->functions->tests);
        memcpy(s->remainder, whole, s->runs * sizeof *whole);
        add_tallies(s->remainder, part, s->runs, -1);
        if (growth(&own) / growth(&change) >= NEARLY_ALL &&
            fabs(ff_comparison_z(c, s->remainder)) < ONLY_NOISE_Z) {
            best = i;
            least = size;
        }
    }
    return best;
}

/* Descends from a suspect to its callees for as long as a callee explains the change better. */
static uint32_t descend(struct search *s, uint32_t suspect)
{
    for (int descents = 0;; descents++) {
        look_below(s, suspect);
        uint32_t callee = outgrowing_callee(s, suspect);
        if (callee == FF_NONE)
            callee = explaining_callee(s, suspect);
        if (callee == FF_NONE || descents == MAX_DESCENTS)
            return suspect;
        suspect = callee;
    }
}

/* Call look_below() first. */
static void take_out(struct search *s, uint32_t blamed)
{
    size_t runs = s->runs;
    for (size_t i = 1; i < s->steps.count; i++) {
        struct step step = s->steps.items[i];
        struct ff_tally *stacks = &s->through[i * runs];
        if (step.suspect != blamed && !s->inside[i])
            continue;
        for (uint32_t up = s->inside[i] ? 0 : step.parent; up; up = s->steps.items[up].parent) {
            add_tallies(&s->through[up * runs], stacks, runs, -1);
            add_tallies(&s->left[s->steps.items[up].suspect * runs], stacks, runs, -1);
        }
        add_tallies(&s->left[step.suspect * runs], stacks, runs, -1);
        memset(stacks, 0, runs * sizeof *stacks);
    }
}

const char *ff_scope_name(enum ff_scope scope)
{
    return scope == FF_SCOPE_TOTAL ? "total" : scope == FF_SCOPE_SELF ? "self" : "rest";
}

static bool same_figures(const struct ff_change *a, const struct ff_change *b)
{
    return a->before == b->before && a->after == b->after;
}

static struct ff_finding finding_for(const struct search *s, size_t cost, struct ff_change change)
{
    const struct ff_function_changes *functions = s->functions;
    struct ff_finding finding = {
        .name = ff_frame_name(s->comparison->profile, functions->tree.functions.items[cost / 2]),
        .function = (uint32_t)(cost / 2),
        .change = change,
        .total = functions->changes[FF_TOTAL_OF(cost / 2)],
        .self = functions->changes[FF_SELF_OF(cost / 2)]};
    finding.scope = same_figures(&change, &finding.total)  ? FF_SCOPE_TOTAL
                    : same_figures(&change, &finding.self) ? FF_SCOPE_SELF
                                                           : FF_SCOPE_REST;
    finding.change.partial = ff_change_has_both(&finding.total);
    return finding;
}

static int compare_findings(const void *a, const void *b, void *context)
{
    (void)context;
    const struct ff_finding *x = a, *y = b;
    int order = FF_ORDER(fabs(growth(&y->change)), fabs(growth(&x->change)));
    if (!order)
        order = ff_span_compare(x->name, y->name);
    return order ? order : FF_ORDER(x->scope, y->scope);
}

static bool find(struct search *s, struct ff_findings *findings, size_t wanted)
{
    for (uint32_t blamed; findings->list.count < 2 * wanted + SPARE_ROUNDS &&
                          (blamed = most_conspicuous(s)) != FF_NONE;) {
        blamed = descend(s, blamed);
        if (!FF_PUSH(findings->list,
                     finding_for(s, s->suspects.items[blamed].cost, what_is_left(s, blamed))))
            return false;
        take_out(s, blamed);
    }
    ff_sort(findings->list.items, findings->list.count, sizeof *findings->list.items,
            compare_findings, NULL);
    return true;
}

/* Growth that is spread over several findings still trips the gate, in the caller they share. */
static bool apply_gate(struct search *s, struct ff_findings *findings, double percent)
{
    double limit = s->comparison->side[FF_BEFORE].total * percent / 100;
    for (size_t i = 0; i < findings->list.count; i++)
        if (growth(&findings->list.items[i].change) > limit &&
            !FF_PUSH(findings->offenders, findings->list.items[i]))
            return false;
    struct suspect best = {.z = -1};
    for (size_t i = 0; !findings->offenders.count && i < s->suspects.count; i++) {
        struct suspect suspect = s->suspects.items[i];
        suspect.z =
            fabs(ff_comparison_z(s->comparison, &s->functions->tallies[suspect.cost * s->runs]));
        if (growth(&s->functions->changes[suspect.cost]) > limit &&
            stands_out_more(s, &suspect, &best))
            best = suspect;
    }
    return best.z < 0 || FF_PUSH(findings->offenders,
                                 finding_for(s, best.cost, s->functions->changes[best.cost]));
}

static bool judge_total(const struct search *s, struct ff_findings *findings)
{
    const struct ff_comparison *c = s->comparison;
    struct ff_tally *totals = s->remainder;
    memset(totals, 0, s->runs * sizeof *totals);
    for (size_t i = 0; i < c->profile->rows.count; i++)
        ff_tally_add(&totals[c->profile->rows.items[i].column], c->rows[i]);
    struct ff_change total = findings->total = ff_judge_total(c, totals);
    if (!findings->gate.given || findings->offenders.count)
        return true;
    findings->only_total =
        ff_change_is_shown(c, &total) && growth(&total) > total.before * findings->gate.value / 100;
    if (!findings->only_total)
        findings->doubt = ff_find_doubt(c, s->functions, totals, findings->gate.value);
    return !findings->only_total ||
           FF_PUSH(findings->offenders, (struct ff_finding){.name = FF_SPAN(FF_TOTAL_NAME),
                                                            .function = FF_NONE,
                                                            .change = total,
                                                            .total = total});
}

static bool list_replacements(const struct search *s, struct ff_findings *findings,
                              const ff_replacements *replacements)
{
    for (size_t i = 0; i < replacements->count; i++) {
        const struct ff_replacement *one = &replacements->items[i];
        size_t cost = FF_TOTAL_OF(one->function);
        /* One side of it may lie within a larger replacement. */
        if (!ff_change_has_both(&s->functions->changes[cost]))
            continue;
        struct ff_finding whole = finding_for(s, cost, s->functions->changes[cost]);
        whole.added = one->counts[FF_AFTER];
        whole.removed = one->counts[FF_BEFORE];
        whole.replaces = ff_frame_name(s->comparison->profile, one->frames[FF_BEFORE]);
        ff_finding_list *lists[] = {&findings->list, &findings->offenders};
        for (size_t k = 0; k < FF_COUNT(lists); k++) {
            for (size_t at = 0; at < lists[k]->count; at++) {
                struct ff_finding *finding = &lists[k]->items[at];
                if (finding->function != one->function)
                    continue;
                finding->added = whole.added;
                finding->removed = whole.removed;
                finding->replaces = whole.replaces;
                whole.is_listed |= lists[k] == &findings->list;
            }
        }
        double least = LEAST_REPLACED_SHARE * s->comparison->side[FF_BEFORE].total;
        if ((whole.is_listed || fmax(whole.change.before, whole.change.after) >= least) &&
            !FF_PUSH(findings->replacements, whole))
            return false;
    }
    ff_sort(findings->replacements.items, findings->replacements.count,
            sizeof *findings->replacements.items, compare_findings, NULL);
    return true;
}

static bool name_callers(const struct search *s, struct ff_findings *findings)
{
    if (!findings->list.count && !findings->replacements.count)
        return true;
    const struct ff_profile *profile = s->comparison->profile;
    struct ff_amounts *totals = ff_own_amounts(s->comparison);
    struct ff_callers callers;
    bool ok = ff_callers_init(&callers, profile, &s->functions->tree) && totals;
    if (ok)
        ff_add_up_amounts(totals, profile);
    ff_finding_list *lists[] = {&findings->list, &findings->replacements, &findings->offenders};
    for (size_t k = 0; ok && k < FF_COUNT(lists); k++) {
        for (size_t i = 0; i < lists[k]->count; i++) {
            struct ff_finding *finding = &lists[k]->items[i];
            if (finding->function != FF_NONE)
                finding->caller = ff_find_caller(&callers, finding->function, totals,
                                                 growth(&finding->change) >= 0);
        }
    }
    ff_callers_free(&callers);
    free(totals);
    return ok;
}

bool ff_blame(struct ff_findings *findings, const struct ff_comparison *comparison, size_t wanted,
              struct ff_number gate, struct ff_error *err)
{
    *findings = (struct ff_findings){.gate = gate};
    ff_replacements replacements = {0};
    struct ff_function_changes functions;
    if (!ff_compare_functions(&functions, comparison, err))
        return false;
    struct search s = {.comparison = comparison,
                       .functions = &functions,
                       .runs = comparison->profile->columns.count};
    bool ok = ff_join_replacements(&replacements, &functions, comparison) && prepare(&s) &&
              find(&s, findings, wanted) && (!gate.given || apply_gate(&s, findings, gate.value)) &&
              judge_total(&s, findings) && list_replacements(&s, findings, &replacements) &&
              name_callers(&s, findings);
    findings->tests = functions.tests;
    free(replacements.items);
    free(s.suspects.items);
    free(s.steps.items);
    ff_map_free(&s.step_index);
    free(s.through);
    free(s.left);
    free(s.below);
    free(s.remainder);
    free(s.inside);
    ff_function_changes_free(&functions);
    if (!ok)
        ff_findings_free(findings);
    return ok || ff_fail_memory(err);
}

void ff_findings_free(struct ff_findings *findings)
{
    free(findings->list.items);
    free(findings->replacements.items);
    free(findings->offenders.items);
    *findings = (struct ff_findings){0};
}
