/* How often the comparison is wrong, on profiles drawn from a program whose truth is known. */
#include <math.h>
#include <stdio.h>

#include "analysis/blame.h"
#include "tests/unit/support.h"

enum { SAMPLES = 20000, STACKS = 1500, FUNCTIONS = 400, HELPERS = 30, SLICES = 8192 };

/* A call tree with a long tail of rare stacks, helpers called from everywhere, and recursion. The
 * function "planted" is called from three places and has two callees. */
struct program {
    struct ff_profile profile;
    uint64_t seed;
    size_t count;
    struct {
        ff_node_id node;
        unsigned function;
        double share;
        bool planted;
    } stacks[STACKS + 9];
};

struct scenario {
    unsigned runs;       /* a side */
    double planted;      /* its share of the after side; it has 3% of the before side */
    bool only_self;      /* it grows in its own code, not in its callees */
    double after_length; /* of the after runs, if they are longer; the diff is then normalised */
    double jitter;       /* the relative deviation of a run's speed, and of most functions' */
    bool periods;        /* samples have uneven weights */
    bool uncounted;
};

struct outcome {
    unsigned pairs, any_change, planted_first, gate_tripped;
};

static double uniform(struct program *program)
{
    return ((double)random_below(&program->seed, 1U << 30) + 0.5) / (1U << 30);
}

static double normal(struct program *program)
{
    double radius = sqrt(-2 * log(uniform(program)));
    return radius * cos(2 * M_PI * uniform(program));
}

static ff_node_id call(struct program *program, ff_node_id caller, const char *name)
{
    struct ff_profile *profile = &program->profile;
    return ff_child(profile, caller, ff_named_frame(profile, ff_span_of(name), FF_KIND_NATIVE));
}

static void add_stack(struct program *program, ff_node_id node, unsigned function, double share,
                      bool planted)
{
    program->stacks[program->count].node = node;
    program->stacks[program->count].function = function;
    program->stacks[program->count].share = share;
    program->stacks[program->count++].planted = planted;
}

static struct program *make_program(uint64_t seed)
{
    struct program *program = calloc(1, sizeof *program);
    assert_true(program && ff_profile_init(&program->profile, 0, &(struct ff_error){0}));
    program->seed = seed;
    add_stack(program, call(program, FF_ROOT, "main"), 0, 1, false);
    double sum = 1;
    while (program->count < STACKS) {
        size_t caller = (size_t)((double)program->count * pow(uniform(program), 0.6));
        unsigned function =
            random_below(&program->seed, uniform(program) < 0.3 ? HELPERS : FUNCTIONS);
        char name[16];
        snprintf(name, sizeof name, "f%u", function);
        double share = exp(1.8 * normal(program));
        add_stack(program, call(program, program->stacks[caller].node, name), function, share,
                  false);
        sum += share;
    }
    for (size_t i = 0; i < STACKS; i++)
        program->stacks[i].share /= sum;
    for (int site = 0; site < 3; site++) {
        ff_node_id caller = program->stacks[random_below(&program->seed, STACKS)].node;
        ff_node_id node = call(program, caller, "planted");
        add_stack(program, node, FUNCTIONS, 1.0 / 9, true);
        add_stack(program, call(program, node, "f1"), 1, 1.0 / 9, true);
        add_stack(program, call(program, node, "inner"), FUNCTIONS, 1.0 / 9, true);
    }
    return program;
}

static void record_run(struct program *program, const struct scenario *scenario, bool after)
{
    double bounds[FF_COUNT(program->stacks)], pace[FUNCTIONS + 1], sum = 0;
    double planted = after && scenario->planted > 0 ? scenario->planted : 0.03;
    /* A few are erratic, as a garbage collector is. */
    for (size_t i = 0; i <= FUNCTIONS; i++)
        pace[i] = exp(scenario->jitter * (i % 50 == 7 ? 6 : 1) * normal(program));
    for (size_t i = 0; i < program->count; i++) {
        double part = program->stacks[i].planted ? planted : 1 - planted;
        if (program->stacks[i].planted && scenario->only_self)
            part = (i - STACKS) % 3 ? 0.03 : 0.03 + 3 * (planted - 0.03);
        bounds[i] = sum += program->stacks[i].share * part * pace[program->stacks[i].function];
    }
    struct ff_profile *profile = &program->profile;
    ff_column_id column =
        ff_add_column(profile, (struct ff_column){.unit = ff_intern_text(profile, "cycles"),
                                                  .counted = !scenario->uncounted,
                                                  .side = after ? FF_SIDE_AFTER : FF_SIDE_BEFORE});
    double length = after && scenario->after_length > 0 ? scenario->after_length : 1;
    long samples = lround(SAMPLES * length * sum * exp(scenario->jitter * normal(program)));
    struct ff_cost costs[FF_COUNT(program->stacks)] = {0};
    /* For each slice of the whole, the first stack that reaches into it. */
    static uint16_t firsts[SLICES];
    for (size_t slice = 0, first = 0; slice < SLICES; firsts[slice++] = (uint16_t)first)
        while (bounds[first] < sum * (double)slice / SLICES)
            first++;
    while (samples--) {
        double at = uniform(program);
        size_t stack = firsts[(size_t)(at * SLICES)];
        while (bounds[stack] < at * sum)
            stack++;
        costs[stack].self += ff_value_of(
            scenario->periods ? 600000 + random_below(&program->seed, 800000) : 1000000);
        costs[stack].self_count++;
    }
    for (size_t i = 0; i < program->count; i++)
        if (costs[i].self)
            ff_add(profile, ff_row(profile, program->stacks[i].node, 0, column), costs[i].self,
                   scenario->uncounted ? 0 : costs[i].self_count);
}

/* A change counts as reported if the report lists it, or either kind of picture colours it. */
static void judge_pair(const struct ff_profile *profile, struct outcome *outcome)
{
    struct ff_error err;
    struct ff_comparison comparison;
    struct ff_findings findings;
    struct ff_frame_changes frames;
    assert_true(ff_comparison_init(&comparison, profile, &(struct ff_diff_options){0}, &err));
    assert_true(comparison.judged);
    assert_true(ff_blame(&findings, &comparison, 10, (struct ff_number){1, true}, &err));
    assert_true(ff_compare_frames(&frames, &comparison, 0.001, &err));
    bool any = findings.list.count;
    for (size_t i = 0; i < frames.view.nodes.count; i++)
        any |= frames.total[i].significant || frames.self[i].significant;
    outcome->any_change += any;
    outcome->gate_tripped += findings.offenders.count > 0;
    outcome->planted_first +=
        findings.list.count && ff_span_is(findings.list.items[0].name, "planted");
    ff_frame_changes_free(&frames);
    ff_findings_free(&findings);
    ff_comparison_free(&comparison);
}

/* Ten programs, so that no one shape decides. */
static struct outcome simulate(struct scenario scenario)
{
    struct outcome outcome = {.pairs = scenario.runs > 1 ? 100 : 200};
    for (uint64_t seed = 1; seed <= 10; seed++) {
        struct program *program = make_program(seed);
        for (unsigned pair = 0; pair < outcome.pairs / 10; pair++) {
            ff_profile_clear_samples(&program->profile);
            program->profile.normalized = scenario.after_length > 0;
            for (unsigned run = 0; run < 2 * scenario.runs; run++)
                record_run(program, &scenario, run >= scenario.runs);
            judge_pair(&program->profile, &outcome);
        }
        ff_profile_free(&program->profile);
        free(program);
    }
    print_message("of %u pairs: %u with a change, %u with the planted function first, %u tripped "
                  "a 1%% gate\n",
                  outcome.pairs, outcome.any_change, outcome.planted_first, outcome.gate_tripped);
    return outcome;
}

static void expect_silence(struct scenario scenario)
{
    struct outcome outcome = simulate(scenario);
    assert_in_range(100 * outcome.any_change, 0, 5 * outcome.pairs);
}

static void expect_planted_first(struct scenario scenario, unsigned percent)
{
    struct outcome outcome = simulate(scenario);
    assert_in_range(100 * outcome.planted_first / outcome.pairs, percent, 100);
    assert_in_range(100 * outcome.gate_tripped / outcome.pairs, percent, 100);
}

TEST(pairs_from_one_distribution_rarely_report_a_change)
{
    expect_silence((struct scenario){.runs = 1});
}

TEST(a_function_called_more_often_is_ranked_first)
{
    expect_planted_first((struct scenario){.runs = 1, .planted = 0.05}, 95);
}

TEST(a_function_whose_own_code_slowed_is_ranked_first)
{
    expect_planted_first((struct scenario){.runs = 1, .planted = 0.05, .only_self = true}, 95);
}

TEST(uneven_periods_and_lengths_report_no_change_when_normalised)
{
    expect_silence((struct scenario){.runs = 1, .after_length = 3, .periods = true});
}

TEST(an_unsteady_machine_fools_single_runs_but_not_three)
{
    assert_in_range(simulate((struct scenario){.runs = 1, .jitter = 0.05}).any_change, 50, 200);
    expect_silence((struct scenario){.runs = 3, .jitter = 0.05});
}

TEST(three_runs_on_an_unsteady_machine_mostly_find_a_doubling)
{
    expect_planted_first((struct scenario){.runs = 3, .jitter = 0.05, .planted = 0.06}, 80);
}

TEST(weights_without_counts_are_judged_by_their_spread)
{
    expect_silence(
        (struct scenario){.runs = 3, .jitter = 0.05, .periods = true, .uncounted = true});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pairs_from_one_distribution_rarely_report_a_change),
        cmocka_unit_test(a_function_called_more_often_is_ranked_first),
        cmocka_unit_test(a_function_whose_own_code_slowed_is_ranked_first),
        cmocka_unit_test(uneven_periods_and_lengths_report_no_change_when_normalised),
        cmocka_unit_test(an_unsteady_machine_fools_single_runs_but_not_three),
        cmocka_unit_test(three_runs_on_an_unsteady_machine_mostly_find_a_doubling),
        cmocka_unit_test(weights_without_counts_are_judged_by_their_spread),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
