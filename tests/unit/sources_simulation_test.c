/* How often outliers and trends are wrong, on profiles drawn from a program whose truth is known.
 */
#include <math.h>

#include "analysis/sources/outliers.h"
#include "analysis/sources/trend.h"
#include "profile/labels.h"
#include "tests/unit/simulation.h"

enum { TRIALS = 100, PROGRAMS = 10 };

struct scenario {
    unsigned sources;
    unsigned odd;   /* in the last this many, the planted function's 4% triples */
    double samples; /* of the least loaded */
    double load;    /* the most loaded has this many times as much */
    double jitter;
    bool is_trend;
};

struct outcome {
    unsigned any, right; /* trials with a finding; and in which the planted ones come first */
};

static void record_sources(struct program *program, struct scenario scenario)
{
    struct ff_profile *profile = &program->profile;
    ff_profile_clear_samples(profile);
    ff_column(profile, FF_SPAN("cycles"), "cycles", true);
    for (unsigned i = 0; i < scenario.sources; i++) {
        struct recording recording = {
            .samples = scenario.samples * pow(scenario.load, uniform(program)),
            .planted = i + scenario.odd >= scenario.sources ? 0.12 : 0.04,
            .rest = 0.96,
            .jitter = scenario.jitter,
            .labels = ff_labels_with_number(profile, 0, FF_LABEL_HOST, i),
        };
        record_program(program, recording);
    }
}

static void find_outliers(const struct ff_source_table *table, struct scenario scenario,
                          struct outcome *outcome)
{
    struct ff_outliers found;
    assert_true(ff_rank_outliers(&found, table, &(struct ff_error){0}));
    bool right = scenario.odd && found.list.count >= scenario.odd;
    for (size_t i = 0; right && i < scenario.odd; i++)
        right = found.list.items[i].source + scenario.odd >= scenario.sources &&
                ff_span_is(ff_table_name(table, found.list.items[i].contrast.cost), "planted");
    outcome->any += found.list.count > 0;
    outcome->right += right;
    ff_outliers_free(&found);
}

static void find_steps(const struct ff_source_table *table, struct scenario scenario,
                       struct outcome *outcome)
{
    struct ff_trend trend;
    assert_true(ff_find_trend(&trend, table, &(struct ff_error){0}));
    const struct ff_step *first = trend.steps.items;
    outcome->any += trend.steps.count > 0;
    outcome->right += trend.steps.count && first->source + scenario.odd == scenario.sources &&
                      ff_span_is(ff_trend_name(&trend, first->contrast.cost), "planted");
    ff_trend_free(&trend);
}

static struct outcome simulate(struct scenario scenario)
{
    struct outcome outcome = {0};
    for (uint64_t seed = 1; seed <= PROGRAMS; seed++) {
        struct program *program = make_program(seed);
        for (unsigned trial = 0; trial < TRIALS / PROGRAMS; trial++) {
            struct ff_source_table table;
            record_sources(program, scenario);
            assert_true(ff_source_table_build(&table, &program->profile,
                                              &(struct ff_diff_options){.by = FF_LABEL_HOST},
                                              &(struct ff_error){0}));
            (scenario.is_trend ? find_steps : find_outliers)(&table, scenario, &outcome);
            ff_source_table_free(&table);
        }
        free_program(program);
    }
    print_message("of %d trials: %u with a finding, %u with the planted ones first\n", TRIALS,
                  outcome.any, outcome.right);
    return outcome;
}

static struct scenario fleet(unsigned hosts, unsigned odd, double jitter)
{
    return (struct scenario){hosts, odd, 1500, 10, .jitter = jitter};
}

static struct scenario builds(unsigned odd, double load)
{
    return (struct scenario){20, odd, 3000, load, 0.05, true};
}

TEST(like_hosts_under_unequal_load_rarely_raise_an_alarm)
{
    assert_in_range(simulate(fleet(40, 0, 0)).any, 0, 2);
    assert_in_range(simulate(fleet(40, 0, 0.05)).any, 0, 2);
    assert_in_range(simulate(fleet(5, 0, 0.05)).any, 0, 5);
}

TEST(a_function_that_triples_on_one_host_is_first)
{
    assert_in_range(simulate(fleet(40, 1, 0.05)).right, 95, TRIALS);
}

TEST(three_odd_hosts_do_not_hide_each_other)
{
    assert_in_range(simulate(fleet(40, 3, 0.05)).right, 90, TRIALS);
    assert_in_range(simulate(fleet(10, 3, 0.05)).right, 80, TRIALS);
}

TEST(like_builds_rarely_show_a_step)
{
    assert_in_range(simulate(builds(0, 1)).any, 0, 5);
    assert_in_range(simulate(builds(0, 3)).any, 0, 5);
}

TEST(a_step_is_found_in_its_build_and_function)
{
    assert_in_range(simulate(builds(8, 1)).right, 95, TRIALS);
    assert_in_range(simulate(builds(8, 3)).right, 95, TRIALS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(like_hosts_under_unequal_load_rarely_raise_an_alarm),
        cmocka_unit_test(a_function_that_triples_on_one_host_is_first),
        cmocka_unit_test(three_odd_hosts_do_not_hide_each_other),
        cmocka_unit_test(like_builds_rarely_show_a_step),
        cmocka_unit_test(a_step_is_found_in_its_build_and_function),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
