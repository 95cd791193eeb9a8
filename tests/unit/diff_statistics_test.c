#include <math.h>

#include "analysis/statistics.h"
#include "render/color/diff_colors.h"
#include "tests/unit/support.h"

static void assert_near(double actual, double expected, double relative)
{
    if (!(fabs(actual - expected) <= expected * relative))
        fail_msg("%g is not within %g of %g", actual, expected * relative, expected);
}

/* The chance that `all` tosses give `heads` or more. */
static double binomial_tail(int heads, int all, double share)
{
    double tail = 0, term = pow(1 - share, all);
    for (int k = 0; k <= all; k++) {
        tail += k >= heads ? term : 0;
        term *= (double)(all - k) / (k + 1) * share / (1 - share);
    }
    return tail;
}

TEST(the_sampling_test_follows_the_exact_binomial_far_into_the_tail)
{
    static const double shares[] = {0.2, 0.5, 0.75};
    for (size_t i = 0; i < FF_COUNT(shares); i++) {
        for (int all = FF_LEAST_SAMPLES; all <= 300; all += 29) {
            for (int after = (int)(all * shares[i]) + 2; after <= all; after++) {
                double p = ff_normal_p(ff_sampling_z(all - after, after, shares[i])) / 2;
                double exact = binomial_tail(after, all, shares[i]);
                if (exact > 1e-12)
                    assert_near(p, exact, 0.4);
            }
        }
    }
}

TEST(swapping_the_sides_turns_the_sign)
{
    assert_near(-ff_sampling_z(900, 600, 0.75), ff_sampling_z(600, 900, 0.25), 1e-12);
    assert_true(ff_sampling_z(500, 500, 0.5) == 0);
}

TEST(critical_values_of_student_t_give_their_p_values)
{
    static const struct {
        double t;
        unsigned freedom;
        double p;
    } known[] = {{12.706, 1, 0.05}, {4.303, 2, 0.05},   {4.032, 5, 0.01},
                 {5.041, 8, 0.001}, {4.437, 11, 0.001}, {2.750, 30, 0.01}};
    for (size_t i = 0; i < FF_COUNT(known); i++)
        assert_near(ff_student_p(known[i].t, known[i].freedom), known[i].p, 0.002);
}

TEST(steps_grow_with_the_relative_change)
{
    static const double changes[] = {-100, -50, -49, -20, -10, -1, 0, 9, 10, 25, 99, 100, 900};
    static const int steps[] = {-5, -5, -4, -3, -2, -1, 0, 1, 2, 3, 4, 5, 5};
    for (size_t i = 0; i < FF_COUNT(changes); i++)
        assert_int_equal(ff_change_step(changes[i], 100), steps[i]);
    assert_int_equal(ff_change_step(1, 0), FF_CHANGE_STEPS);
}

TEST(a_larger_change_stands_out_more_without_hue)
{
    for (enum ff_theme_name name = FF_THEME_LIGHT; name <= FF_THEME_DARK; name++) {
        struct ff_theme theme;
        ff_theme_init(&theme, &(struct ff_draw_options){.theme = name});
        for (int step = 2; step <= FF_CHANGE_STEPS; step++)
            for (int sign = -1; sign <= 1; sign += 2)
                assert_true(
                    ff_contrast(ff_change_color(&theme, sign * step, false), theme.background) >
                    1.15 * ff_contrast(ff_change_color(&theme, sign * (step - 1), false),
                                       theme.background));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_sampling_test_follows_the_exact_binomial_far_into_the_tail),
        cmocka_unit_test(swapping_the_sides_turns_the_sign),
        cmocka_unit_test(critical_values_of_student_t_give_their_p_values),
        cmocka_unit_test(steps_grow_with_the_relative_change),
        cmocka_unit_test(a_larger_change_stands_out_more_without_hue),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
