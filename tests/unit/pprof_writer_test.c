/* The pprof writer takes a profile as it was read, so it must find an order of its own. */
#include "tests/unit/support.h"

#include <stdio.h>

#include "profile/canonical.h"
#include "profile/labels.h"
#include "profile/locations.h"

struct shape {
    uint64_t samples, moments; /* with no moments, there are no times */
};

static ff_frame_id random_frame(struct ff_profile *profile, uint64_t *seed, uint64_t choices,
                                ff_frame_id caller)
{
    uint64_t code = random_below(seed, choices);
    struct ff_frame frame = {.module = ff_intern_text(profile, code % 2 ? "/bin/app" : "/lib/a.so"),
                             .kind = code % 5 ? FF_KIND_NATIVE : FF_KIND_JIT};
    struct ff_mapping mapping = {.start = 0x1000, .limit = 1 << 30, .file = frame.module};
    char name[64];
    snprintf(name, sizeof name, code % 6 == 1 ? "[app+0x%jx]" : "f%ju", (uintmax_t)code / 8);
    if (code % 7 == 3 && caller) {
        frame = profile->frames.items[caller];
        frame.kind = FF_KIND_INLINED;
        snprintf(name, sizeof name, "inlined%ju", (uintmax_t)code % 3);
    } else if (frame.kind == FF_KIND_NATIVE) {
        frame.location = ff_intern_location(
            profile, (struct ff_location){0x1000 + code, ff_intern_mapping(profile, mapping)});
    }
    frame.name = ff_intern_text(profile, name);
    return ff_intern_frame(profile, frame);
}

/* A sample is made from its number alone. One in ten leaves only nodes and labels that are unused.
 */
static void add_sample(struct ff_profile *profile, struct shape shape, uint64_t number)
{
    uint64_t seed = number;
    ff_node_id node = FF_ROOT;
    for (uint64_t depth = 0, end = random_below(&seed, 9); depth < end; depth++)
        node = ff_child(
            profile, node,
            random_frame(profile, &seed, depth < 3 ? 5 : 200000, profile->nodes.items[node].frame));
    char thread[] = {(char)('a' + (number % 10 ? random_below(&seed, 4) : 9)), 0};
    ff_labels_id labels = ff_labels_with(profile, 0, FF_SPAN("thread"), ff_span_of(thread));
    if (number % 10 == 0)
        return;
    ff_row_id row = ff_row(profile, node, labels, 0);
    ff_value weight = ff_value_of(1 + random_below(&seed, 3));
    if (shape.moments)
        ff_add_at(profile, row, weight, 1, (int64_t)random_below(&seed, shape.moments));
    else
        ff_add(profile, row, weight, 1);
}

static void make_profile(struct ff_profile *profile, struct shape shape, bool backwards)
{
    assert_true(ff_profile_init(profile, FF_WANT_TIME | FF_WANT_LABELS, &(struct ff_error){0}));
    ff_column(profile, FF_SPAN("cycles"), "cycles", true);
    profile->timeline.clock = shape.moments ? FF_CLOCK_RELATIVE : FF_CLOCK_NONE;
    for (uint64_t i = 0; i < shape.samples; i++)
        add_sample(profile, shape, backwards ? shape.samples - 1 - i : i);
}

static void assert_writes(struct ff_profile *profile, const char *format, struct ff_buf *expected)
{
    struct ff_buf made = {0};
    write_text(&made, profile, format);
    assert_true(ff_span_equal(ff_buf_view(&made), ff_buf_view(expected)));
    ff_buf_free(&made);
}

/* The larger have ids of three bytes. Samples share a time often, seldom or never. */
TEST(the_bytes_depend_on_content_alone_and_read_back_whole)
{
    static const struct shape shapes[] = {
        {300, 0}, {300, 5}, {300, 1ULL << 40}, {16000, 0}, {16000, 200000}};
    for (size_t i = 0; i < FF_COUNT(shapes); i++) {
        struct ff_profile forwards, backwards, read;
        struct ff_buf pprof = {0}, tree = {0};
        make_profile(&forwards, shapes[i], false);
        make_profile(&backwards, shapes[i], true);
        write_text(&pprof, &forwards, "pprof");
        assert_writes(&backwards, "pprof", &pprof);
        assert_true(ff_profile_canonicalize(&backwards, &(struct ff_error){0}));
        assert_writes(&backwards, "pprof", &pprof);

        read_text(&read, ff_buf_view(&pprof), NULL,
                  FF_WANT_TIME | FF_WANT_LABELS | FF_WANT_ADDRESSES | FF_WANT_BOUNDS);
        assert_int_equal(read.rows.count, forwards.rows.count);
        assert_int_equal(read.locations.count, backwards.locations.count);
        for (size_t at = 1; at < read.log.count; at++)
            assert_true(read.log.items[at - 1].time <= read.log.items[at].time);
        write_text(&tree, &forwards, "json");
        assert_writes(&read, "json", &tree);
        ff_profile_free(&forwards);
        ff_profile_free(&backwards);
        ff_profile_free(&read);
        ff_buf_free(&pprof);
        ff_buf_free(&tree);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_bytes_depend_on_content_alone_and_read_back_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
