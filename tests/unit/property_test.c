/* Laws that hold for any profile, tried on seeded random ones. */
#include "tests/unit/support.h"

#include "base/clock.h"
#include "filters/transform/time_range.h"
#include "filters/transform/transform.h"
#include "profile/canonical.h"
#include "profile/merge.h"

enum { ROUNDS = 100 };

/* Names that are prefixes of each other, with bytes that sort on both sides of ';' and ' '. */
static void add_random_lines(struct ff_buf *text, uint64_t *seed, size_t lines)
{
    static const char *const names[] = {"a", "a.b",   "ab",   "a b", "a<c>",
                                        "b", "b_[k]", "\xff", "a!"};
    while (lines--) {
        for (uint64_t depth = 1 + random_below(seed, 6); depth--;)
            ff_buf_printf(text, "%s%c", names[random_below(seed, FF_COUNT(names))],
                          depth ? ';' : ' ');
        ff_buf_printf(text, "%u.%u\n", (unsigned)random_below(seed, 1000),
                      (unsigned)random_below(seed, 100));
    }
}

static void random_profile(struct ff_profile *profile, uint64_t *seed)
{
    struct ff_buf text = {0};
    add_random_lines(&text, seed, 1 + random_below(seed, 80));
    read_text(profile, ff_buf_view(&text), NULL, 0);
    ff_buf_free(&text);
}

TEST(folding_is_sorted_idempotent_and_conserves_weight)
{
    struct ff_buf once = {0}, twice = {0};
    for (uint64_t round = 0, seed = 1; round < ROUNDS; round++) {
        struct ff_profile first, second;
        random_profile(&first, &seed);
        read_text(&second, ff_span_of(write_text(&once, &first, "folded")), NULL, 0);
        assert_string_equal(write_text(&twice, &second, "folded"), ff_buf_string(&once));
        assert_true(first.columns.items[0].total == second.columns.items[0].total);
        for (struct ff_span rest = ff_buf_view(&once), previous = FF_SPAN(""); rest.len;) {
            struct ff_span stack = ff_span_split(&rest, '\n');
            stack.len = ff_span_last_index(stack, ' ');
            assert_true(ff_span_compare(previous, stack) < 0);
            previous = stack;
        }
        ff_profile_free(&first);
        ff_profile_free(&second);
    }
    ff_buf_free(&once);
    ff_buf_free(&twice);
}

TEST(merging_is_associative_and_commutative)
{
    struct ff_buf left = {0}, right = {0};
    for (uint64_t round = 0; round < ROUNDS; round++) {
        struct ff_profile p[6];
        for (uint64_t i = 0; i < 6; i++)
            random_profile(&p[i], &(uint64_t){round * 3 + i % 3});
        ff_profile_merge(&p[0], &p[1], NULL);
        ff_profile_merge(&p[0], &p[2], NULL);
        ff_profile_merge(&p[5], &p[4], NULL);
        ff_profile_merge(&p[3], &p[5], NULL);
        assert_string_equal(write_text(&left, &p[0], "folded"),
                            write_text(&right, &p[3], "folded"));
        for (size_t i = 0; i < 6; i++)
            ff_profile_free(&p[i]);
    }
    ff_buf_free(&left);
    ff_buf_free(&right);
}

static ff_value total_after(uint64_t seed, struct ff_filter_options options)
{
    struct ff_error err = {0};
    struct ff_profile profile;
    random_profile(&profile, &seed);
    assert_true(ff_transform(&profile, &options, NULL, &err));
    ff_value total = profile.columns.items[0].total;
    ff_profile_free(&profile);
    return total;
}

TEST(filters_conserve_weight)
{
    ff_strings pattern = {(const char *[]){"^a.?b"}, 1, 1}, rule = {(const char *[]){"b=a"}, 1, 1};
    for (uint64_t seed = 0; seed < ROUNDS; seed++) {
        ff_value all = total_after(seed, (struct ff_filter_options){0});
        ff_value included = total_after(seed, (struct ff_filter_options){.include = pattern});
        assert_true(included + total_after(seed, (struct ff_filter_options){.exclude = pattern}) ==
                    all);
        assert_true(total_after(seed, (struct ff_filter_options){.focus = pattern}) == included);
        struct ff_filter_options reshape = {.hide = pattern,
                                            .replace = rule,
                                            .fold_recursion = seed & 1,
                                            .reverse = seed & 2,
                                            .max_depth = (long)(seed % 5),
                                            .min_percent = {(double)(seed % 7), true}};
        assert_true(total_after(seed, reshape) == all);
    }
}

TEST(threads_do_not_change_bytes)
{
    struct ff_buf text = {0}, alone = {0}, shared = {0};
    add_random_lines(&text, &(uint64_t){7}, 90000);
    /* Compressed, it reaches the reader as a stream, which is read in parallel. */
    struct ff_buf packed = {0};
    struct ff_error err = {0};
    struct ff_sink sink;
    assert_true(ff_sink_open_memory(&sink, &packed, FF_COMPRESS_ZSTD, &err));
    ff_buf_span(&sink.buf, ff_buf_view(&text));
    assert_true(ff_sink_commit(&sink, &err));
    struct ff_profile one, many;
    read_text(&one, ff_buf_view(&text), NULL, 0);
    read_text(&many, ff_buf_view(&packed), &(struct ff_settings){.read.threads = 5}, 0);
    static const char *const formats[] = {"folded", "json", "svg", "speedscope", "html", "pprof"};
    for (size_t i = 0; i < FF_COUNT(formats); i++) {
        write_text(&alone, &one, formats[i]);
        write_text(&shared, &many, formats[i]);
        assert_true(ff_span_equal(ff_buf_view(&alone), ff_buf_view(&shared)));
    }
    ff_profile_free(&one);
    ff_profile_free(&many);
    ff_buf_free(&text);
    ff_buf_free(&packed);
    ff_buf_free(&alone);
    ff_buf_free(&shared);
}

TEST(the_log_ends_up_in_order_however_it_arrived)
{
    static const uint64_t jitters[] = {1, 50, 9000, 1000000};
    for (uint64_t round = 0, seed = 3; round < FF_COUNT(jitters); round++) {
        struct ff_error err = {0};
        struct ff_profile profile;
        assert_true(ff_profile_init(&profile, FF_WANT_TIME, &err));
        ff_row_id row = ff_row(&profile, FF_ROOT, 0, ff_column(&profile, FF_SPAN(""), "", true));
        for (uint64_t i = 0; i < 40000; i++)
            ff_add_at(&profile, row, FF_VALUE_ONE, 1,
                      (int64_t)(i + random_below(&seed, jitters[round])));
        assert_true(ff_profile_canonicalize(&profile, &err));
        assert_int_equal(profile.log.count, 40000);
        for (size_t i = 1; i < profile.log.count; i++)
            assert_true(profile.log.items[i - 1].time <= profile.log.items[i].time);
        ff_profile_free(&profile);
    }
}

TEST(a_time_of_day_means_the_one_in_the_recording)
{
    const int64_t midnight = 1740873600 * FF_SECOND, hour = 3600 * FF_SECOND; /* 2 March 2025 */
    struct ff_timeline night = {FF_CLOCK_WALL, true, midnight - 2 * hour, midnight + 2 * hour};
    static const struct {
        const char *since, *until;
        int from, to; /* hours from midnight */
    } cases[] = {
        {"23:00Z", "01:00Z", -1, 1}, {"01:00Z", "03:00:00.0Z", 1, 3},
        {"20:00Z", "-1h", -4, 1},    {"2025-03-02T02:00+01:00", "2025-03-01 23:00-0300", 1, 2},
        {"1h", "04:00Z", -1, 4},
    };
    for (size_t i = 0; i < FF_COUNT(cases); i++) {
        struct ff_error err = {0};
        struct ff_time_range range;
        assert_true(ff_time_range(
            &(struct ff_filter_options){.since = cases[i].since, .until = cases[i].until}, night,
            &range, &err));
        assert_int_equal(range.from, midnight + cases[i].from * hour);
        assert_int_equal(range.to, midnight + cases[i].to * hour);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(folding_is_sorted_idempotent_and_conserves_weight),
        cmocka_unit_test(merging_is_associative_and_commutative),
        cmocka_unit_test(filters_conserve_weight),
        cmocka_unit_test(threads_do_not_change_bytes),
        cmocka_unit_test(the_log_ends_up_in_order_however_it_arrived),
        cmocka_unit_test(a_time_of_day_means_the_one_in_the_recording),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
