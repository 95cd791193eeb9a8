/* Recordings that the perf on a test machine cannot be made to write, and the session's calls. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "perf/order.h"
#include "pipeline/load.h"
#include "stacks/space.h"
#include "stacks/state.h"
#include "tests/unit/support.h"

#define WORDS(...)                                                                                 \
    ((struct ff_span){(const char *)(const uint64_t[]){__VA_ARGS__},                               \
                      sizeof((const uint64_t[]){__VA_ARGS__})})
#define PAIR(low, high) ((uint64_t)(high) << 32 | (low))
#define USER PERF_CONTEXT_USER
#define KERNEL_CODE 0xffffffffc0000000U

enum { ATTR = 64, ROUND = 68, TRACE_INFO = 70, FEATURE = 80, ARCH = 6 };
enum { DEFAULT = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN };

/* A record of fields, optional text, and the trailer of a thread at a time. */
static void put(struct ff_buf *data, uint32_t type, uint16_t misc, struct ff_span fields,
                const char *text, struct ff_span trailer)
{
    char padded[32] = {0};
    size_t text_size = text ? (size_t)snprintf(padded, sizeof padded, "%s", text) / 8 * 8 + 8 : 0;
    struct ff_perf_record header = {type, misc,
                                    (uint16_t)(8 + fields.len + text_size + trailer.len)};
    ff_buf_add(data, &header, sizeof header);
    ff_buf_span(data, fields);
    ff_buf_add(data, padded, text_size);
    ff_buf_span(data, trailer);
}

static void put_plain(struct ff_buf *data, uint32_t type, struct ff_span fields)
{
    put(data, type, PERF_RECORD_MISC_USER, fields, NULL, FF_SPAN(""));
}

static void begin(struct ff_buf *data, struct perf_event_attr attr)
{
    data->len = 0;
    ff_buf_text(data, "PERFILE2");
    ff_buf_span(data, WORDS(16));
    attr.size = sizeof attr;
    attr.sample_id_all = 1;
    attr.sample_type |= DEFAULT;
    put(data, ATTR, 0, (struct ff_span){(const char *)&attr, sizeof attr}, NULL, WORDS(1));
}

static void put_mmap(struct ff_buf *data, uint32_t pid, uint64_t time, uint64_t start,
                     uint64_t length, const char *path)
{
    put(data, PERF_RECORD_MMAP, PERF_RECORD_MISC_USER, WORDS(PAIR(pid, pid), start, length, 0),
        path, WORDS(PAIR(pid, pid), time));
}

static void put_comm(struct ff_buf *data, uint32_t pid, uint64_t time, uint16_t misc,
                     const char *name)
{
    put(data, PERF_RECORD_COMM, misc, WORDS(PAIR(pid, pid)), name, WORDS(PAIR(pid, pid), time));
}

static void put_sample(struct ff_buf *data, uint32_t pid, uint64_t time, uint64_t period,
                       uint64_t address)
{
    put_plain(data, PERF_RECORD_SAMPLE, WORDS(PAIR(pid, pid), time, period, 2, USER, address));
}

static void put_ksymbol(struct ff_buf *data, const char *name)
{
    put(data, PERF_RECORD_KSYMBOL, 0, WORDS(KERNEL_CODE, 0x100), name, WORDS(0, 0));
}

static void expect_profile(struct ff_profile *profile, const char *folded)
{
    struct ff_buf out = {0};
    assert_string_equal(write_text(&out, profile, "folded"), folded);
    ff_buf_free(&out);
}

static void expect(struct ff_buf *data, const char *folded)
{
    struct ff_profile profile;
    read_text(&profile, ff_buf_view(data), NULL, 0);
    expect_profile(&profile, folded);
    ff_profile_free(&profile);
    ff_buf_free(data);
}

/* The number of samples, or -1 with `err` set. */
static int64_t load(struct ff_span bytes, long threads, uint64_t *lost, struct ff_error *err)
{
    struct ff_profile profile;
    struct ff_source source;
    struct ff_read_options options = {.from = "perf-data", .threads = threads};
    assert_true(ff_profile_init(&profile, 0, err));
    assert_true(ff_source_open_memory(&source, bytes, "input", err));
    bool ok = ff_load_source(&profile, &source, &options, NULL, err);
    int64_t count = ok ? (int64_t)profile.columns.items[0].count : -1;
    if (lost)
        *lost = profile.lost;
    ff_source_close(&source);
    ff_profile_free(&profile);
    return count;
}

static void expect_refusal(struct ff_buf *data, const char *name)
{
    struct ff_error err = {0};
    assert_int_equal(load(ff_buf_view(data), 1, NULL, &err), -1);
    assert_non_null(strstr(ff_error_text(&err).text, name));
    assert_non_null(strstr(ff_error_text(&err).text, "perf script"));
}

TEST(records_act_in_order_of_time_across_buffers_and_rounds)
{
    struct ff_buf data = {0};
    begin(&data, (struct perf_event_attr){0});
    put_sample(&data, 7, 20, 1, 0x1800);
    put_sample(&data, 7, 40, 2, 0x1800);
    put_sample(&data, 7, 41, 4, 0x1100);
    put_plain(&data, ROUND, FF_SPAN(""));
    put_comm(&data, 7, 5, 0, "app");
    put_mmap(&data, 7, 10, 0x1000, 0x2000, "/no/old");
    put_mmap(&data, 7, 30, 0x1400, 0x800, "/no/new");
    put_plain(&data, ROUND, FF_SPAN(""));
    expect(&data, "app;[new] 2\napp;[old] 5\n");
}

TEST(a_child_has_its_parents_mappings_until_its_new_program_runs)
{
    struct ff_buf data = {0};
    begin(&data, (struct perf_event_attr){0});
    put_ksymbol(&data, "execve");
    put_comm(&data, 7, 1, 0, "sh");
    put_mmap(&data, 7, 2, 0x1000, 0x1000, "/no/sh");
    put(&data, PERF_RECORD_FORK, 0, WORDS(PAIR(8, 7), PAIR(8, 7), 3), NULL, WORDS(PAIR(7, 7), 3));
    put_sample(&data, 8, 4, 1, 0x1800);
    put_comm(&data, 8, 5, PERF_RECORD_MISC_COMM_EXEC, "ls");
    put(&data, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_KERNEL,
        WORDS(PAIR(8, 8), 6, 2, 4, PERF_CONTEXT_KERNEL, KERNEL_CODE, USER, 0x1800), NULL,
        FF_SPAN(""));
    put_sample(&data, 8, 7, 4, 0x1800);
    put_sample(&data, 7, 8, 8, 0x1800);
    expect(&data, "ls;[sh];execve 2\nls;[unknown] 4\nsh;[sh] 9\n");
}

TEST(a_deferred_user_chain_joins_the_samples_that_bear_its_cookie)
{
    struct ff_buf data = {0};
    begin(&data, (struct perf_event_attr){0});
    put_ksymbol(&data, "read");
    put_mmap(&data, 7, 1, 0x1000, 0x1000, "/no/app");
    for (uint64_t i = 0; i < 4; i++)
        put_plain(&data, PERF_RECORD_SAMPLE,
                  WORDS(PAIR(7, i == 3 ? 8 : 7), 2 + i, 1U << i, 4, PERF_CONTEXT_KERNEL,
                        KERNEL_CODE, FF_CHAIN_DEFERRED, i ? 99 : 98));
    put(&data, FF_PERF_RECORD_DEFERRED, 0, WORDS(99, 1, 0x1800), NULL, WORDS(PAIR(7, 7), 9));
    expect(&data, ":7;[app];read 6\n:7;read 1\n:8;read 8\n");
}

TEST(a_branch_stack_of_calls_gives_the_callers)
{
    struct ff_buf data = {0};
    begin(&data, (struct perf_event_attr){.sample_type = PERF_SAMPLE_BRANCH_STACK,
                                          .branch_sample_type = PERF_SAMPLE_BRANCH_CALL_STACK});
    put_mmap(&data, 7, 1, 0x1000, 0x1000, "/no/outer");
    put_mmap(&data, 7, 1, 0x2000, 0x1000, "/no/middle");
    put_mmap(&data, 7, 1, 0x3000, 0x1000, "/no/inner");
    put_plain(&data, PERF_RECORD_SAMPLE,
              WORDS(PAIR(7, 7), 2, 1, 2, USER, 0x3010, 2, 0x2010, 0x3000, 0, 0x1010, 0x2000, 0));
    expect(&data, ":7;[outer];[middle];[inner] 1\n");
}

TEST(offsets_are_kept_within_jit_functions)
{
    enum { PID = 0x7ffffff3 }; /* no process has it */
    char path[32];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", PID);
    FILE *map = fopen(path, "w");
    fputs("1000 100 old\n1020 100 new\n", map);
    fclose(map);
    struct ff_buf data = {0};
    begin(&data, (struct perf_event_attr){0});
    put_comm(&data, PID, 1, PERF_RECORD_MISC_COMM_EXEC, "vm");
    put_mmap(&data, PID, 2, 0x1000, 0x1000, "//anon");
    put_sample(&data, PID, 3, 1, 0x1110);
    put_sample(&data, PID, 4, 2, 0x1030);
    struct ff_profile profile;
    read_text(&profile, ff_buf_view(&data), &(struct ff_settings){.read.text.offsets = true}, 0);
    unlink(path);
    expect_profile(&profile, "vm;new+0x10 2\nvm;new+0xf0 1\n");
    ff_profile_free(&profile);
    ff_buf_free(&data);
}

TEST(the_c_librarys_unnamed_start_of_a_thread_is_no_lack_of_names)
{
    struct ff_profile profile;
    struct ff_error err = {0};
    assert_true(ff_profile_init(&profile, 0, &err));
    struct ff_stacks *stacks = ff_stacks_new(&profile, &(struct ff_stacks_options){0});
    struct ff_stacks_mapping mapping = {
        .start = 0x1000, .end = 0x2000, .path = FF_SPAN("/no/libc.so.6"), .executable = true};
    ff_stacks_add_ksymbol(stacks, FF_SPAN("named"), KERNEL_CODE, KERNEL_CODE + 16);
    const uint64_t chain[] = {PERF_CONTEXT_KERNEL, KERNEL_CODE, USER, 0x1800};
    struct ff_raw_stack stack = {.pid = 7, .tid = 7, .chain = chain, .depth = FF_COUNT(chain)};
    ff_stacks_add_mapping(stacks, 7, &mapping);
    assert_false(ff_stacks_locate(stacks, &stack).unnamed);
    mapping.path = FF_SPAN("/no/libz.so.1");
    ff_stacks_add_mapping(stacks, 7, &mapping);
    assert_true(ff_stacks_locate(stacks, &stack).unnamed);
    ff_stacks_free(stacks);
    ff_profile_free(&profile);
}

TEST(losses_that_perf_repeats_at_the_end_count_once)
{
    struct ff_buf data = {0};
    struct ff_error err = {0};
    uint64_t lost;
    begin(&data, (struct perf_event_attr){0});
    put_sample(&data, 7, 1, 1, 0x1000);
    put(&data, PERF_RECORD_LOST, 0, WORDS(1, 30), NULL, WORDS(0, 2));
    put(&data, PERF_RECORD_LOST, 0, WORDS(1, 12), NULL, WORDS(0, 3));
    put(&data, PERF_RECORD_LOST_SAMPLES, 0, WORDS(42), NULL, WORDS(0, 0));
    assert_int_equal(load(ff_buf_view(&data), 1, &lost, &err), 1);
    assert_int_equal(lost, 42);
    ff_buf_free(&data);
}

TEST(what_cannot_be_decoded_is_refused_by_name)
{
    struct ff_buf data = {0};
    begin(&data, (struct perf_event_attr){0});
    put_plain(&data, TRACE_INFO, WORDS(1));
    expect_refusal(&data, "Intel Processor Trace");
    begin(&data, (struct perf_event_attr){.sample_type = PERF_SAMPLE_STACK_USER});
    put(&data, FEATURE, 0, WORDS(ARCH), NULL, FF_SPAN("\14\0\0\0riscv64\0\0\0\0\0"));
    expect_refusal(&data, "riscv64");
    memcpy(data.data, "2ELIFREP", 8);
    expect_refusal(&data, "big-endian");

    /* Call chains need no registers. */
    begin(&data, (struct perf_event_attr){0});
    put(&data, FEATURE, 0, WORDS(ARCH), NULL, FF_SPAN("\14\0\0\0riscv64\0\0\0\0\0"));
    put_sample(&data, 7, 1, 1, 0x1000);
    expect(&data, ":7;[unknown] 1\n");
}

TEST(a_recording_cut_anywhere_yields_each_whole_sample)
{
    struct ff_buf data = {0};
    begin(&data, (struct perf_event_attr){0});
    size_t start = data.len;
    for (uint64_t time = 1; time <= 4; time++)
        put_sample(&data, 7, time, 1, 0x1000);
    size_t size = (data.len - start) / 4;
    for (size_t len = 1; len <= data.len; len++) {
        struct ff_error err = {0};
        int64_t whole = len < start + size ? -1 : (int64_t)((len - start) / size);
        assert_int_equal(load((struct ff_span){data.data, len}, 1, NULL, &err), whole);
        assert_true(whole > 0 || err.kind);
    }
    ff_buf_free(&data);
}

/* Enough samples for many batches, and more threads than lanes. */
TEST(stacks_sent_as_changes_between_threads_come_out_whole)
{
    struct ff_buf data = {0}, folded = {0}, out = {0};
    uint64_t seed = 5;
    begin(&data, (struct perf_event_attr){0});
    for (uint64_t module = 1; module <= 3; module++)
        put_mmap(&data, 7, 1, module << 12, 0x1000, (char[]){'/', (char)('0' + module), 0});
    for (uint64_t time = 2; time < 30000; time++) {
        uint64_t tid = 7 + random_below(&seed, 4) * FF_STACKS_LANES / 2, chain[7] = {USER};
        size_t depth = 1 + random_below(&seed, 6);
        ff_buf_printf(&folded, ":%ju", (uintmax_t)tid);
        for (size_t i = depth; i > 0; i--) {
            chain[i] = (1 + random_below(&seed, 3)) << 12 | 0x10;
            ff_buf_printf(&folded, ";[%ju]", (uintmax_t)(chain[i] >> 12));
        }
        ff_buf_printf(&folded, " %ju\n", (uintmax_t)time);
        put(&data, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER,
            WORDS(PAIR(7, tid), time, time, depth + 1), NULL,
            (struct ff_span){(const char *)chain, (depth + 1) * sizeof *chain});
        if (time % 1000 == 0)
            put_plain(&data, ROUND, FF_SPAN(""));
    }
    struct ff_profile profile;
    read_text(&profile, ff_buf_view(&folded), NULL, 0);
    write_text(&out, &profile, "folded");
    ff_profile_free(&profile);
    for (long threads = 1; threads <= 3; threads += 2) {
        read_text(&profile, ff_buf_view(&data), &(struct ff_settings){.read.threads = threads}, 0);
        expect_profile(&profile, ff_buf_string(&out));
        ff_profile_free(&profile);
    }
    ff_buf_free(&data);
    ff_buf_free(&folded);
    ff_buf_free(&out);
}

TEST(an_address_belongs_to_the_last_mapping_over_it)
{
    enum { SIZE = 64 };
    struct ff_stacks_module modules[3];
    struct ff_stacks_region model[SIZE] = {0};
    ff_stacks_space space = {0};
    uint64_t seed = 1;
    for (int round = 0; round < 3000; round++) {
        struct ff_stacks_region region = {.start = random_below(&seed, SIZE)};
        region.end = region.start + 1 + random_below(&seed, FF_MIN(SIZE - region.start, 12));
        region.module = &modules[random_below(&seed, 3)];
        region.bias = random_below(&seed, 2);
        assert_true(ff_stacks_space_add(&space, region));
        for (uint64_t address = 0; address < SIZE; address++) {
            if (address >= region.start && address < region.end)
                model[address] = region;
            const struct ff_stacks_region *found = ff_stacks_space_find(&space, address);
            assert_ptr_equal(found ? found->module : NULL, model[address].module);
            assert_int_equal(found ? found->bias : 0, model[address].bias);
        }
    }
    free(space.items);
}

static void add_address(struct ff_stacks *stacks, struct ff_profile *profile, int32_t pid,
                        uint64_t address, const char *leaf)
{
    struct ff_raw_stack stack = {
        .pid = pid, .tid = pid, .chain = &address, .depth = 1, .leaf = leaf};
    ff_stacks_add(stacks, ff_stacks_locate(stacks, &stack),
                  ff_column(profile, FF_SPAN("wall"), "samples", true), 1, 1, 0);
}

static bool drop_mark(void *context, struct ff_span symbol, struct ff_buf *name, enum ff_kind *kind)
{
    (void)context;
    if (!ff_span_eat(&symbol, "~"))
        return false;
    ff_buf_span(name, symbol);
    *kind = FF_KIND_INTERPRETED;
    return true;
}

TEST(a_live_session_follows_a_growing_jit_map_into_a_fresh_profile)
{
    char path[32];
    int32_t pid = getppid(); /* a living process, and not our own, whose map is not held open */
    snprintf(path, sizeof path, "/tmp/perf-%d.map", pid);
    FILE *map = fopen(path, "w");
    assert_non_null(map);
    struct ff_profile profile;
    struct ff_error err = {0};
    assert_true(ff_profile_init(&profile, 0, &err));
    struct ff_stacks *stacks =
        ff_stacks_new(&profile, &(struct ff_stacks_options){.live = true, .rename_jit = drop_mark});
    ff_stacks_name_thread(stacks, pid, pid, FF_SPAN("vm"));
    ff_stacks_add_mapping(
        stacks, pid,
        &(struct ff_stacks_mapping){.start = 0x1000, .end = 0x2000, .executable = true});
    unlink(path);
    for (size_t i = 0; i < 2; i++) {
        fputs(i ? "1000 100 ~second\n" : "1000 100 first\n", map);
        fflush(map);
        ff_stacks_refresh(stacks);
        add_address(stacks, &profile, pid, 0x1010, NULL);
    }
    fclose(map);
    expect_profile(&profile, "vm;first 1\nvm;second 1\n");

    ff_profile_free(&profile);
    assert_true(ff_profile_init(&profile, 0, &err));
    ff_stacks_switch_profile(stacks, &profile);
    add_address(stacks, &profile, pid, 0x1010, "[sleeping]");
    add_address(stacks, &profile, pid, 0x5000, NULL);
    expect_profile(&profile, "vm;[unknown] 1\nvm;second;[sleeping] 1\n");
    assert_int_equal(ff_stacks_counts(stacks).samples, 2);
    assert_int_equal(ff_stacks_counts(stacks).unnamed, 1);
    ff_stacks_free(stacks);
    ff_profile_free(&profile);
}

static size_t descriptors_in_use(void)
{
    size_t count = 0;
    for (int fd = 0; fd < 256; fd++)
        count += fcntl(fd, F_GETFD) != -1;
    return count;
}

TEST(a_jit_map_is_let_go_when_the_last_process_that_runs_its_code_exits)
{
    char path[32];
    int32_t pid = getppid(), child = pid + 1;
    snprintf(path, sizeof path, "/tmp/perf-%d.map", pid);
    size_t usual = descriptors_in_use();
    struct ff_profile profile;
    struct ff_error err = {0};
    assert_true(ff_profile_init(&profile, 0, &err));
    struct ff_stacks *stacks = ff_stacks_new(&profile, &(struct ff_stacks_options){.live = true});
    /* Three processes have the id in turn, and the first is never sampled. */
    for (int life = 0; life < 3; life++) {
        FILE *map = fopen(path, "w");
        assert_non_null(map);
        fprintf(map, "1000 100 life%d\n", life);
        fclose(map);
        ff_stacks_fork(stacks, 1, 1, pid, pid);
        ff_stacks_name_thread(stacks, pid, pid, FF_SPAN("vm"));
        ff_stacks_add_mapping(
            stacks, pid,
            &(struct ff_stacks_mapping){.start = 0x1000, .end = 0x2000, .executable = true});
        unlink(path);
        ff_stacks_fork(stacks, pid, pid, child, child);
        ff_stacks_exit(stacks, pid, pid);
        ff_stacks_refresh(stacks);
        ff_stacks_refresh(stacks);
        assert_int_equal(descriptors_in_use(), usual + 1);
        if (life)
            add_address(stacks, &profile, child, 0x1010, NULL);
        ff_stacks_exit(stacks, child, child);
        ff_stacks_refresh(stacks);
        ff_stacks_refresh(stacks);
        assert_int_equal(descriptors_in_use(), usual);
    }
    expect_profile(&profile, "vm;life1 1\nvm;life2 1\n");
    ff_stacks_free(stacks);
    ff_profile_free(&profile);
}

TEST(a_reused_jit_address_has_the_name_that_it_had_at_the_time)
{
    char path[32];
    uint32_t pid = (uint32_t)getpid();
    snprintf(path, sizeof path, "/tmp/perf-%u.map", pid);
    FILE *map = fopen(path, "w");
    assert_non_null(map);
    fputs("1000 100 early\n", map);
    for (unsigned line = 0; line < 1000; line++)
        fprintf(map, "%x 10 %s\n", 0x2000 + line * 0x10, line == 999 ? "witness" : "other");
    fputs("1000 100 late\n", map);
    fclose(map);
    const char *const expected[] = {"vm;early 1\nvm;late 4\nvm;witness 2\n",
                                    "vm;early 1\nvm;late 4\n", "vm;late 5\nvm;witness 2\n"};
    enum { WITNESSED, LONG_AFTER, ATTACHED };
    for (size_t run = WITNESSED; run <= ATTACHED; run++) {
        struct ff_buf data = {0};
        begin(&data, (struct perf_event_attr){0});
        put_comm(&data, pid, 1, run == ATTACHED ? 0 : PERF_RECORD_MISC_COMM_EXEC, "vm");
        put_mmap(&data, pid, 2, 0x1000, 0x8000, "//anon");
        put_sample(&data, pid, 3, 1, 0x1010);
        if (run != LONG_AFTER)
            put_sample(&data, pid, 4, 2, 0x2000 + 999 * 0x10);
        for (uint64_t tick = 1; run == LONG_AFTER && tick < 100; tick++)
            put_sample(&data, pid, tick * FF_JIT_TICK, 0, 0x1010);
        put_sample(&data, pid, run == LONG_AFTER ? UINT64_C(100) * FF_JIT_TICK : 5, 4, 0x1010);
        expect(&data, expected[run]);
    }
    unlink(path);
}

TEST(exited_processes_are_forgotten)
{
    struct ff_profile profile;
    struct ff_error err = {0};
    assert_true(ff_profile_init(&profile, 0, &err));
    struct ff_stacks *stacks = ff_stacks_new(&profile, &(struct ff_stacks_options){0});
    ff_stacks_name_thread(stacks, 1, 1, FF_SPAN("make"));
    ff_stacks_add_mapping(
        stacks, 1,
        &(struct ff_stacks_mapping){
            .start = 1, .end = 99, .path = FF_SPAN("/no/make"), .executable = true});
    for (int32_t pid = 2; pid < 20002; pid++) {
        ff_stacks_fork(stacks, 1, 1, pid, pid);
        ff_stacks_exit(stacks, pid, pid);
        add_address(stacks, &profile, pid, 50, NULL);
    }
    expect_profile(&profile, "make;[make] 20000\n");
    assert_in_range(stacks->tasks.processes.count, 1, FF_STACKS_LINGERING + 1);
    assert_in_range(stacks->tasks.threads.count, 1, FF_STACKS_LINGERING + 1);
    ff_stacks_free(stacks);
    ff_profile_free(&profile);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(records_act_in_order_of_time_across_buffers_and_rounds),
        cmocka_unit_test(a_child_has_its_parents_mappings_until_its_new_program_runs),
        cmocka_unit_test(a_deferred_user_chain_joins_the_samples_that_bear_its_cookie),
        cmocka_unit_test(a_branch_stack_of_calls_gives_the_callers),
        cmocka_unit_test(offsets_are_kept_within_jit_functions),
        cmocka_unit_test(the_c_librarys_unnamed_start_of_a_thread_is_no_lack_of_names),
        cmocka_unit_test(losses_that_perf_repeats_at_the_end_count_once),
        cmocka_unit_test(what_cannot_be_decoded_is_refused_by_name),
        cmocka_unit_test(a_recording_cut_anywhere_yields_each_whole_sample),
        cmocka_unit_test(stacks_sent_as_changes_between_threads_come_out_whole),
        cmocka_unit_test(an_address_belongs_to_the_last_mapping_over_it),
        cmocka_unit_test(a_live_session_follows_a_growing_jit_map_into_a_fresh_profile),
        cmocka_unit_test(a_reused_jit_address_has_the_name_that_it_had_at_the_time),
        cmocka_unit_test(a_jit_map_is_let_go_when_the_last_process_that_runs_its_code_exits),
        cmocka_unit_test(exited_processes_are_forgotten),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
