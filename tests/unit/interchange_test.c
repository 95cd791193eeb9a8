/* Round trips of the whole model through pprof and JFR, and what no producer at hand writes. */
#include <stdio.h>

#include "base/clock.h"
#include "codec/pprof_format.h"
#include "filters/read/jfr/file.h"
#include "filters/read/readers.h"
#include "profile/canonical.h"
#include "profile/labels.h"
#include "support.h"

enum { EVERYTHING = FF_WANT_TIME | FF_WANT_LABELS | FF_WANT_LINES | FF_WANT_COLUMNS };
#define NOON (1700000000 * FF_SECOND)

static struct ff_span load(struct ff_buf *bytes, const char *name)
{
    char path[256];
    snprintf(path, sizeof path, "tests/data/%s", name);
    struct ff_source source;
    struct ff_error err;
    struct ff_span all;
    assert_true(ff_source_open(&source, path, NULL, &err));
    assert_true(ff_source_all(&source, FF_MAX_WHOLE_INPUT, &all));
    ff_buf_span(bytes, all);
    ff_source_close(&source);
    return ff_buf_view(bytes);
}

static bool try_reading(struct ff_profile *profile, struct ff_span bytes, const char *format,
                        struct ff_error *err)
{
    struct ff_read_options options = {.from = format, .allow_empty = true};
    struct ff_source source;
    assert_true(ff_profile_init(profile, EVERYTHING, err));
    assert_true(ff_source_open_memory(&source, bytes, "input", err));
    bool ok = ff_read_source(profile, &source, &options, NULL, err);
    ff_source_close(&source);
    return ok;
}

static void read_all(struct ff_profile *profile, struct ff_span bytes)
{
    struct ff_error err;
    if (!try_reading(profile, bytes, NULL, &err))
        fail_msg("%s", ff_error_text(&err).text);
}

/* All that a profile says, in words that do not depend on its ids. */
static const char *describe(struct ff_buf *out, struct ff_profile *p)
{
    struct ff_error err;
    assert_true(ff_profile_canonicalize(p, &err));
    ff_buf_printf(out, "clock %d timed %d from %jd to %jd primary %u one %d lost %ju\n",
                  p->timeline.clock, p->timeline.timed, (intmax_t)p->timeline.start,
                  (intmax_t)p->timeline.end, p->primary, p->one_event, (uintmax_t)p->lost);
    for (const struct ff_column *c = p->columns.items; c < p->columns.items + p->columns.count; c++)
        ff_buf_printf(out, "column '%s' '%s' %d %d '%s'\n", ff_string(p, c->name).ptr,
                      ff_string(p, c->unit).ptr, c->counted, c->side, ff_string(p, c->source).ptr);
    for (size_t i = 0; i < p->rows.count; i++) {
        const struct ff_row *row = &p->rows.items[i];
        for (ff_node_id node = row->node; node; node = p->nodes.items[node].parent) {
            const struct ff_frame *f = &p->frames.items[p->nodes.items[node].frame];
            ff_buf_printf(out, "%s|%s|%s|%u|%d < ", ff_string(p, f->name).ptr,
                          ff_string(p, f->module).ptr, ff_string(p, f->file).ptr, f->line, f->kind);
        }
        struct ff_labels labels = ff_labels(p, row->labels);
        for (size_t k = 0; k < labels.count; k++)
            ff_buf_printf(out, "%s=%s ", ff_string(p, labels.items[k].key).ptr,
                          ff_string(p, labels.items[k].value).ptr);
        ff_buf_printf(out, "in %u: %ju weigh ", row->column, (uintmax_t)row->count);
        ff_buf_value(out, row->weight);
        ff_buf_byte(out, '\n');
    }
    for (size_t i = 0; i < p->log.count; i++)
        ff_buf_printf(out, "%jd row %u: %u weigh %.3f\n", (intmax_t)p->log.items[i].time,
                      p->log.items[i].row, p->log.items[i].count, p->log.items[i].weight);
    return ff_buf_string(out);
}

/* Frees both. */
static void assert_same(struct ff_profile *a, struct ff_profile *b)
{
    struct ff_buf x = {0}, y = {0};
    assert_string_equal(describe(&x, a), describe(&y, b));
    ff_buf_free(&x);
    ff_buf_free(&y);
    ff_profile_free(a);
    ff_profile_free(b);
}

static void assert_round_trip(struct ff_profile *profile, const char *format)
{
    struct ff_buf bytes = {0};
    struct ff_profile again;
    write_text(&bytes, profile, format);
    read_all(&again, ff_buf_view(&bytes));
    ff_buf_free(&bytes);
    assert_same(profile, &again);
}

static void start(struct ff_profile *p)
{
    struct ff_error err;
    assert_true(ff_profile_init(p, EVERYTHING, &err));
}

static ff_node_id call(struct ff_profile *p, ff_node_id caller, const char *name,
                       const char *module, const char *file, uint32_t line, enum ff_kind kind)
{
    struct ff_frame frame = {ff_intern_text(p, name),
                             ff_intern_text(p, module),
                             ff_intern_text(p, file),
                             line,
                             kind,
                             0,
                             0};
    return ff_child(p, caller, ff_intern_frame(p, frame));
}

/* What tests/data/pprof/recording-v1.pb.gz holds. Neither may ever change. */
static void make_recording(struct ff_profile *p)
{
    start(p);
    ff_column_id waits = ff_column(p, FF_SPAN("off cpu"), "nanoseconds", false);
    p->primary = ff_column(p, FF_SPAN("cpu-clock"), "nanoseconds", true);
    ff_column_id unnamed = ff_column(p, FF_SPAN(""), "", false);
    ff_node_id top = call(p, FF_ROOT, "shop", "", "", 0, FF_KIND_PROCESS);
    ff_node_id run = call(p, top, "main", "/bin/shop", "shop.c", 12, FF_KIND_NATIVE);
    ff_node_id sum = call(p, run, "sum<int>", "/bin/shop", "sum.h", 3, FF_KIND_INLINED);
    ff_node_id sleep = call(p, run, "schedule", "[kernel.kallsyms]", "", 0, FF_KIND_KERNEL);
    ff_node_id cut = call(p, top, "[truncated]", "", "", 0, FF_KIND_SYNTHETIC);
    cut = call(p, cut, "Shop.main", "", "", 7, FF_KIND_INTERPRETED);
    cut = call(p, cut, "Shop.price", "", "", 9, FF_KIND_JIT);
    cut = call(p, cut, "mystery", "", "", 0, FF_KIND_UNKNOWN);
    ff_labels_id labels = ff_thread_labels(p, (struct ff_thread){FF_SPAN("worker 1"), 40, 41});
    labels = ff_labels_with(p, labels, FF_SPAN("route"), FF_SPAN("/cart"));
    ff_add_at(p, ff_row(p, sum, labels, p->primary), ff_value_of(1001001), 1, NOON + 5);
    ff_add_at(p, ff_row(p, sum, labels, p->primary), ff_value_of(3003003), 3, NOON + FF_SECOND);
    ff_add_at(p, ff_row(p, cut, 0, p->primary), ff_value_of(1001001), 1, NOON + 2 * FF_SECOND);
    ff_add_at(p, ff_row(p, sleep, labels, waits), ff_value_of(250000000), 0, NOON + 7);
    ff_add_at(p, ff_row(p, run, 0, unnamed), FF_VALUE_ONE * 5 / 4, 0, NOON + 9);
    p->timeline = (struct ff_timeline){FF_CLOCK_WALL, true, NOON, NOON + 3 * FF_SECOND};
    p->lost = 17;
}

TEST(a_recording_of_the_first_release_opens_whole)
{
    struct ff_profile made, stored;
    struct ff_buf bytes = {0};
    make_recording(&made);
    read_all(&stored, load(&bytes, "pprof/recording-v1.pb.gz"));
    assert_same(&made, &stored);
    ff_buf_free(&bytes);
}

TEST(pprof_carries_the_whole_model)
{
    struct ff_profile profile;
    make_recording(&profile);
    assert_round_trip(&profile, "pprof");
}

TEST(a_recording_without_samples_keeps_its_start_and_duration)
{
    for (int i = 0; i < 2; i++) {
        struct ff_profile profile;
        start(&profile);
        ff_column(&profile, FF_SPAN("cpu-clock"), "nanoseconds", true);
        profile.timeline = (struct ff_timeline){FF_CLOCK_WALL, true, NOON, NOON + FF_SECOND};
        assert_round_trip(&profile, i ? "jfr" : "pprof");
    }
}

static ff_node_id random_stack(struct ff_profile *p, uint64_t *seed)
{
    static const char *const names[] = {"main", "a/B.c",     "x y;z",  "\xff\"%", "f<a::b>(int)",
                                        "a.",   "[unknown]", "byte[]", ".b"};
    static const char *const places[] = {"", "", "/lib/libc.so.6", "[vdso]", "a.c"};
    ff_node_id node = FF_ROOT;
    for (uint64_t depth = random_below(seed, 6); depth; depth--) {
        const char *name = names[random_below(seed, FF_COUNT(names))];
        const char *module = places[random_below(seed, 4)], *file = places[random_below(seed, 5)];
        uint32_t line = (uint32_t)random_below(seed, 3);
        /* JFR keeps the class of an allocation or a lock by name alone. */
        enum ff_kind kind = (enum ff_kind)random_below(seed, FF_KIND_COUNT);
        node = kind == FF_KIND_SYNTHETIC ? call(p, node, name, "", "", 0, kind)
                                         : call(p, node, name, module, file, line, kind);
    }
    return node;
}

static void make_random(struct ff_profile *p, uint64_t seed, bool timed)
{
    static const char *const kinds[][2] = {{"cycles", "cycles"},    {"alloc", "bytes"},
                                           {"lock", "nanoseconds"}, {"offcpu", "nanoseconds"},
                                           {"alloc", "samples"},    {"", ""}};
    start(p);
    size_t first = random_below(&seed, FF_COUNT(kinds)), count = 1 + random_below(&seed, 6);
    for (size_t i = 0; i < count; i++) {
        const char *const *kind = kinds[(first + i) % FF_COUNT(kinds)];
        ff_column(p, ff_span_of(kind[0]), kind[1], !timed || random_below(&seed, 2));
    }
    p->primary = (ff_column_id)random_below(&seed, count);
    p->timeline.clock = !timed ? FF_CLOCK_NONE : seed % 2 ? FF_CLOCK_WALL : FF_CLOCK_RELATIVE;
    int64_t time = p->timeline.clock == FF_CLOCK_WALL ? NOON : 0;
    for (int i = 0; i < 60; i++) {
        ff_labels_id labels = ff_labels_with_number(p, 0, "tid", (int64_t)random_below(&seed, 3));
        if (random_below(&seed, 2))
            labels = ff_labels_with(p, labels, FF_SPAN("timestamp"), ff_span_of(i % 2 ? "x" : ""));
        ff_column_id column = (ff_column_id)random_below(&seed, count);
        ff_row_id row = ff_row(p, random_stack(p, &seed), i % 5 ? labels : 0, column);
        ff_value weight = ff_value_of(1 + random_below(&seed, UINT64_C(1) << (timed ? 40 : 56)));
        if (timed)
            ff_add_at(p, row, weight, p->columns.items[column].counted, time);
        else
            ff_add(p, row, weight, 1 + random_below(&seed, 9));
        time += 1 + (int64_t)random_below(&seed, FF_SECOND);
    }
}

TEST(random_profiles_survive_pprof_and_jfr)
{
    for (uint64_t seed = 0; seed < 200; seed++) {
        struct ff_profile profile;
        make_random(&profile, seed, seed & 2);
        assert_round_trip(&profile, seed & 1 ? "jfr" : "pprof");
    }
}

TEST(a_diff_of_several_runs_survives_pprof)
{
    struct ff_profile p;
    start(&p);
    ff_node_id node = call(&p, FF_ROOT, "main", "", "", 0, FF_KIND_UNKNOWN);
    for (uint64_t run = 0; run < 4; run++) {
        struct ff_column column = {.unit = ff_intern_text(&p, "nanoseconds"),
                                   .counted = true,
                                   .side = run < 2 ? FF_SIDE_BEFORE : FF_SIDE_AFTER,
                                   .source = ff_intern_text(&p, run % 2 ? "a b" : "c")};
        p.primary = ff_add_column(&p, column);
        ff_add(&p, ff_row(&p, node, 0, p.primary), FF_VALUE_ONE * (run + 1) / 4, run + 1);
    }
    assert_round_trip(&p, "pprof");
}

static void assert_refused_when_cut(const char *name, const char *format, size_t step)
{
    struct ff_buf bytes = {0};
    struct ff_span whole = load(&bytes, name);
    for (size_t length = 1; length < whole.len; length += step) {
        struct ff_profile profile;
        struct ff_error err;
        if (try_reading(&profile, ff_span_head(whole, length), format, &err) && profile.rows.count)
            fail_msg("%s was accepted when cut to %zu bytes", name, length);
        ff_profile_free(&profile);
    }
    ff_buf_free(&bytes);
}

TEST(a_file_cut_anywhere_gives_no_samples)
{
    assert_refused_when_cut("pprof/recording-v1.pb.gz", "pprof", 1);
    assert_refused_when_cut("pprof/go-after.cpu.pb.gz", "pprof", 7);
    assert_refused_when_cut("jfr/asprof-wall.jfr", "jfr", 97);
    assert_refused_when_cut("cpuprofile/node-attach.cpuprofile", "cpuprofile", 53);
    assert_refused_when_cut("heapprofile/node.heapprofile", "heapprofile", 53);
    assert_refused_when_cut("speedscope/two-threads.speedscope.json", "speedscope", 3);
}

/* Adds a message of varint fields, given as pairs of number and value. */
#define MESSAGE(out, field, ...)                                                                   \
    put_pairs(out, field, (const int64_t[]){__VA_ARGS__}, FF_COUNT(((int64_t[]){__VA_ARGS__})))

static void put_pairs(struct ff_buf *out, unsigned field, const int64_t *pairs, size_t count)
{
    struct ff_buf message = {0};
    for (size_t i = 0; i < count; i += 2)
        ff_pb_put_tagged(&message, (unsigned)pairs[i], (uint64_t)pairs[i + 1]);
    ff_pb_put_message(out, field, &message);
    ff_buf_free(&message);
}

/* Sparse ids and milliseconds. Location 10 is main, 20 is mangled, 30 has no symbol and 40 is
 * malloc. */
static void put_tables(struct ff_buf *out)
{
    static const char *const strings[] = {"",           "wall",   "milliseconds",  "main",
                                          "_ZN2ns1fEi", "malloc", "/lib/libz.so.1"};
    for (size_t i = 0; i < FF_COUNT(strings); i++)
        ff_pb_put_bytes(out, FF_PPROF_STRING, ff_span_of(strings[i]));
    MESSAGE(out, FF_PPROF_SAMPLE_TYPE, 1, 1, 2, 2);
    MESSAGE(out, FF_PPROF_MAPPING, 1, 7, FF_PPROF_MAPPING_FILE, 6);
    MESSAGE(out, FF_PPROF_LOCATION, 1, 30, FF_PPROF_LOCATION_MAPPING, 7, 3, 0x1234);
    for (int64_t i = 0; i < 3; i++) {
        struct ff_buf location = {0};
        MESSAGE(out, FF_PPROF_FUNCTION, 1, 100 - i, FF_PPROF_FUNCTION_SYSTEM_NAME, 3 + i);
        ff_pb_put_number(&location, FF_PPROF_ID, 10 << i);
        MESSAGE(&location, FF_PPROF_LOCATION_LINE, 1, 100 - i);
        ff_pb_put_message(out, FF_PPROF_LOCATION, &location);
        ff_buf_free(&location);
    }
}

/* Frees `bytes`. */
static void assert_folds_to(struct ff_buf *bytes, const char *folded)
{
    struct ff_profile profile;
    read_all(&profile, ff_buf_view(bytes));
    assert_string_equal(write_text(bytes, &profile, "folded"), folded);
    ff_profile_free(&profile);
    ff_buf_free(bytes);
}

TEST(pprof_may_have_unpacked_lists_mangled_names_and_bare_addresses)
{
    struct ff_buf bytes = {0};
    put_tables(&bytes);
    MESSAGE(&bytes, FF_PPROF_SAMPLE, 1, 30, 1, 20, 1, 10, 2, 3);
    assert_folds_to(&bytes, "main;ns::f;[libz.so.1] 3000000\n");
}

TEST(frames_that_a_pprof_file_asks_to_drop_go_with_their_callees)
{
    struct ff_buf bytes = {0};
    put_tables(&bytes);
    ff_pb_put_number(&bytes, FF_PPROF_DROP_FRAMES, 5);
    MESSAGE(&bytes, FF_PPROF_SAMPLE, 1, 30, 1, 40, 1, 10, 2, 1);
    MESSAGE(&bytes, FF_PPROF_SAMPLE, 1, 30, 1, 40, 2, 2);
    assert_folds_to(&bytes, "main 1000000\nmalloc;[libz.so.1] 2000000\n");
}

TEST(negative_pprof_values_make_a_diff)
{
    struct ff_buf bytes = {0};
    put_tables(&bytes);
    MESSAGE(&bytes, FF_PPROF_SAMPLE, 1, 10, 2, -4);
    MESSAGE(&bytes, FF_PPROF_SAMPLE, 1, 40, 2, 1);
    assert_folds_to(&bytes, "main 4000000 0\nmalloc 0 1000000\n");
}

struct loads {
    size_t count;
    double lowest, highest;
};

static bool gather_loads(void *context, unsigned lane, struct ff_jfr_chunk *chunk)
{
    (void)lane;
    struct loads *loads = context;
    for (struct ff_jfr_value event = {0}; ff_jfr_next_event(chunk, &event);) {
        if (!ff_span_is(event.type->name, "jdk.CPULoad"))
            continue;
        double load = ff_jfr_real(ff_jfr_get(chunk, event, "machineTotal"));
        loads->lowest = FF_MIN(loads->lowest, load);
        loads->highest = FF_MAX(loads->highest, load);
        loads->count++;
    }
    return true;
}

TEST(the_jfr_parser_reads_events_that_no_column_uses)
{
    struct ff_source source;
    struct ff_error err;
    struct loads loads = {.lowest = 1};
    assert_true(ff_source_open(&source, "tests/data/jfr/asprof-cpu-alloc-lock.jfr", NULL, &err));
    assert_true(ff_jfr_read_file(&source, 1, 1,
                                 &(struct ff_jfr_visitor){.read = gather_loads, .context = &loads},
                                 NULL, &err));
    ff_source_close(&source);
    /* As `jfr print` shows them. */
    assert_int_equal(loads.count, 4);
    assert_float_equal(loads.lowest, 0.3645, 0.0001);
    assert_float_equal(loads.highest, 0.899, 0.0001);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_recording_of_the_first_release_opens_whole),
        cmocka_unit_test(pprof_carries_the_whole_model),
        cmocka_unit_test(a_recording_without_samples_keeps_its_start_and_duration),
        cmocka_unit_test(random_profiles_survive_pprof_and_jfr),
        cmocka_unit_test(a_diff_of_several_runs_survives_pprof),
        cmocka_unit_test(a_file_cut_anywhere_gives_no_samples),
        cmocka_unit_test(pprof_may_have_unpacked_lists_mangled_names_and_bare_addresses),
        cmocka_unit_test(frames_that_a_pprof_file_asks_to_drop_go_with_their_callees),
        cmocka_unit_test(negative_pprof_values_make_a_diff),
        cmocka_unit_test(the_jfr_parser_reads_events_that_no_column_uses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
