/* How often the comparison is wrong, on profiles drawn from a program whose truth is known. */
#include "analysis/blame.h"
#include "tests/unit/simulation.h"

enum { SAMPLES = 20000 };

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

static void record_run(struct program *program, const struct scenario *scenario, bool after)
{
    struct ff_profile *profile = &program->profile;
    double planted = after && scenario->planted > 0 ? scenario->planted : 0.03;
    ff_column_id column =
        ff_add_column(profile, (struct ff_column){.unit = ff_intern_text(profile, "cycles"),
                                                  .counted = !scenario->uncounted,
                                                  .side = after ? FF_SIDE_AFTER : FF_SIDE_BEFORE});
    double length = after && scenario->after_length > 0 ? scenario->after_length : 1;
    record_program(program, (struct recording){SAMPLES * length, planted, 1 - planted,
                                               scenario->only_self ? 0.03 : 0, scenario->jitter,
                                               scenario->periods, .column = column});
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
        free_program(program);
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
