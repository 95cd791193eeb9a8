/* Files that change while they are in use, and facts about the machine that cannot be had here. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "os/file_copy.h"
#include "os/mapping.h"
#include "pipeline/load.h"
#include "record/native/core_types.h"
#include "symbols/symbols.h"
#include "tests/unit/workshop.h"

#define SERVICE "$PROGRAMS/../addresses/service.c"

static struct ff_file_copy *copy_of(const char *path)
{
    int fd = open(path, O_RDONLY);
    struct ff_file_copy *copy = ff_file_copy_open(fd);
    close(fd);
    assert_non_null(copy);
    return copy;
}

TEST(a_copy_keeps_what_it_has_and_fetches_nothing_from_a_changed_file)
{
    static const char *const changes[] = {"truncate -s 10 big",
                                          "yes b | head -c 1M >big; touch -d 2001-01-01 big"};
    for (size_t i = 0; i < FF_COUNT(changes); i++) {
        shell("yes a | head -c 1M >big");
        struct ff_file_copy *copy = copy_of("big");
        assert_true(ff_file_copy_fetch(copy, 500000, 10));
        shell("%s", changes[i]);
        assert_false(ff_file_copy_fetch(copy, 900000, 10));
        assert_true(ff_file_copy_fetch(copy, 500000, 10));
        assert_int_equal(copy->bytes[500000], 'a');
        ff_file_copy_close(copy);
    }
}

TEST(a_copy_holds_no_descriptor_when_they_are_scarce)
{
    shell("yes a | head -c 1M >big");
    struct rlimit usual;
    getrlimit(RLIMIT_NOFILE, &usual);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){32, usual.rlim_max});
    struct ff_file_copy *copies[40];
    for (size_t i = 0; i < FF_COUNT(copies); i++)
        copies[i] = copy_of("big");
    setrlimit(RLIMIT_NOFILE, &usual);
    for (size_t i = 0; i < FF_COUNT(copies); i++) {
        assert_true(ff_file_copy_fetch(copies[i], 900000, 10));
        assert_int_equal(copies[i]->bytes[900000], 'a');
        ff_file_copy_close(copies[i]);
    }
}

/* In a position-independent program from GNU ld, a function's address is its place. */
static uint64_t place_of(const char *function)
{
    return strtoull(shell("nm whole | awk '$3 == \"%s\" { print $1 }'", function), NULL, 16);
}

static void expect_name(struct ff_binary *binary, uint64_t place, const char *name)
{
    struct ff_symbol found[FF_MAX_INLINE_DEPTH];
    assert_int_equal(ff_binary_lookup(binary, place, found), 1);
    assert_true(ff_span_is(found[0].name, name));
    assert_int_not_equal(found[0].line, 0);
}

TEST(names_outlive_the_binary_and_its_debug_files)
{
    static const char *const builds[] = {
        "cc -g -o app " SERVICE " $F; cp app whole",
        "cc -g -o whole " SERVICE " $F; objcopy --only-keep-debug whole app.debug; "
        "objcopy -S --add-gnu-debuglink=app.debug whole app",
        "cc -g -gsplit-dwarf -c -o app.o " SERVICE " $F; cc -o app app.o $F; cp app whole"};
    for (size_t i = 0; i < FF_COUNT(builds); i++) {
        shell("set -e; F='-O1 -fPIE -pie -fuse-ld=bfd'; %s", builds[i]);
        uint64_t hot = place_of("hot"), cold = place_of("cold");
        struct ff_symbol_options options = {.lines = true};
        struct ff_symbols *store = ff_symbols_new(&options);
        struct ff_binary *binary = ff_symbols_binary(
            store, &(struct ff_binary_spec){.path = ff_span_of(workshop_path("app"))});
        expect_name(binary, hot, "hot");
        shell("truncate -s 0 app app.debug app.dwo");
        expect_name(binary, cold, "cold");
        ff_symbols_free(store);
    }
}

TEST(a_binary_overwritten_before_its_first_lookup_has_changed_unless_only_touched)
{
    shell("cc -O1 -g -fPIE -pie -fuse-ld=bfd -Wl,--build-id -fno-eliminate-unused-debug-types "
          "-o whole " SERVICE);
    for (int touched = 0; touched < 2; touched++) {
        shell("cp whole app");
        struct ff_symbol_options options = {0};
        struct ff_symbols *store = ff_symbols_new(&options);
        struct ff_binary *binary = ff_symbols_binary(
            store, &(struct ff_binary_spec){.path = ff_span_of(workshop_path("app"))});
        ff_binary_open(binary);
        shell("%s", touched ? "touch -d 2001-01-01 app" : "cp /bin/sh app");
        assert_int_equal(ff_binary_state(binary), touched ? FF_BINARY_NAMED : FF_BINARY_CHANGED);
        ff_symbols_free(store);
    }
}

enum { SAMPLE_SIZE = 200 };

/* Each sample's stack looks like a run of records too, so a reader that starts in the middle of
 * the file is misled. Returns the offset of the first. */
static long write_perf_data(uint64_t samples)
{
    struct perf_event_attr attr = {.size = sizeof attr,
                                   .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_STACK_USER,
                                   .sample_period = 1};
    /* The magic and sizes, then the offset and size of the attributes and of the records. */
    uint64_t head[13] = {0,
                         sizeof head,
                         sizeof attr + 16,
                         sizeof head,
                         sizeof attr + 16,
                         sizeof head + sizeof attr + 16,
                         samples * SAMPLE_SIZE},
             no_ids[2] = {0};
    memcpy(head, "PERFILE2", sizeof *head);
    FILE *file = fopen("perf.data", "w");
    fwrite(head, sizeof head, 1, file);
    fwrite(&attr, sizeof attr, 1, file);
    fwrite(no_ids, sizeof no_ids, 1, file);
    long start = ftell(file);
    struct {
        struct perf_event_header header;
        uint64_t ip;
        uint64_t stack_size;
        struct perf_event_header decoys[21];
        uint64_t filled;
    } sample = {{PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, SAMPLE_SIZE},
                .stack_size = sizeof sample.decoys};
    assert_int_equal(sizeof sample, SAMPLE_SIZE);
    for (size_t i = 0; i < FF_COUNT(sample.decoys); i++)
        sample.decoys[i] = (struct perf_event_header){PERF_RECORD_SAMPLE, 0, sizeof sample.header};
    for (; sample.ip < samples; sample.ip++)
        fwrite(&sample, sizeof sample, 1, file);
    fclose(file);
    return start;
}

static void expect_samples_before_the_cut(long threads)
{
    enum { SAMPLES = 50000, KEPT = 30000 };
    long start = write_perf_data(SAMPLES);
    for (int strict = 0; strict < 2; strict++) {
        struct ff_error err = {0};
        struct ff_source source;
        struct ff_profile profile;
        assert_true(ff_profile_init(&profile, 0, &err));
        assert_true(ff_source_open(&source, "perf.data", NULL, &err));
        assert_int_equal(truncate("perf.data", start + (long)SAMPLE_SIZE * (KEPT - strict)), 0);
        struct ff_read_options options = {.strict = strict, .threads = threads};
        assert_int_equal(ff_load_source(&profile, &source, &options, NULL, &err), !strict);
        if (strict)
            assert_non_null(strstr(ff_error_text(&err).text, "shrank"));
        else
            assert_int_equal(profile.columns.items[0].count, KEPT);
        ff_source_close(&source);
        ff_profile_free(&profile);
    }
}

TEST(a_perf_data_that_shrinks_yields_the_samples_before_its_new_end)
{
    expect_samples_before_the_cut(1);
    expect_samples_before_the_cut(4);
    ff_allow_file_mappings();
    expect_samples_before_the_cut(1);
    expect_samples_before_the_cut(4);
}

TEST(a_mapped_file_that_shrinks_reads_as_zeros)
{
    enum { SIZE = 1 << 20 };
    shell("yes | head -c %d >text", SIZE);
    int fd = open("text", O_RDWR);
    assert_null(ff_file_mapping_open(fd, SIZE));
    ff_allow_file_mappings();
    struct ff_file_mapping *mapping = ff_file_mapping_open(fd, SIZE);
    assert_non_null(mapping);
    const volatile char *bytes = ff_file_mapping_bytes(mapping);
    assert_int_equal(bytes[SIZE - 2], 'y');
    assert_false(ff_file_mapping_lost(mapping));
    assert_int_equal(ftruncate(fd, 0), 0);
    assert_int_equal(bytes[SIZE - 2], 0);
    assert_true(ff_file_mapping_lost(mapping));
    ff_file_mapping_close(mapping);
    close(fd);
}

static enum ff_binary_state kernel_state(enum ff_kernel_evidence evidence, uint64_t start,
                                         uint64_t end)
{
    struct ff_symbol_options options = {0};
    struct ff_symbols *store = ff_symbols_new(&options);
    struct ff_binary *kernel = ff_symbols_kernel(store, NULL, FF_SPAN("_text"), start);
    ff_kernel_doubt(kernel, evidence, end);
    enum ff_binary_state state = ff_binary_state(kernel);
    ff_symbols_free(store);
    return state;
}

TEST(a_kernel_without_a_build_id_is_named_only_on_evidence)
{
    skip_unless("grep -q '^f.* _text$' /proc/kallsyms && grep -q ' _etext$' /proc/kallsyms");
    uint64_t start = strtoull(shell("grep ' _text$' /proc/kallsyms"), NULL, 16);
    uint64_t end = strtoull(shell("grep ' _etext$' /proc/kallsyms"), NULL, 16), move = 6 << 20;
    assert_int_equal(kernel_state(FF_KERNEL_RUNNING, start, 0), FF_BINARY_NAMED);
    assert_int_equal(kernel_state(FF_KERNEL_OTHER, start, end), FF_BINARY_CHANGED);
    assert_int_equal(kernel_state(FF_KERNEL_SAME_RELEASE, start + move, end + move),
                     FF_BINARY_NAMED);
    assert_int_equal(kernel_state(FF_KERNEL_SAME_RELEASE, start, end + 16), FF_BINARY_CHANGED);
    assert_int_equal(kernel_state(FF_KERNEL_UNKNOWN, start + move, end + move), FF_BINARY_CHANGED);
    assert_int_equal(kernel_state(FF_KERNEL_UNKNOWN, start, end + 16), FF_BINARY_CHANGED);
    if (end % (2 << 20))
        assert_int_equal(kernel_state(FF_KERNEL_UNKNOWN, start, end), FF_BINARY_NAMED);
}

TEST(each_cpu_of_a_hybrid_processor_gets_the_event_of_its_kind)
{
    shell("mkdir -p pmus/cpu_core pmus/cpu_atom pmus/uncore; cd pmus; echo 4 >cpu_core/type; "
          "echo 0-3,12 >cpu_core/cpus; echo 10 >cpu_atom/type; echo 4-11 >cpu_atom/cpus; "
          "echo 20 >uncore/type; echo 0 >uncore/cpumask");
    ff_core_types types = {0};
    ff_find_core_types(&types, "pmus");
    assert_int_equal(types.count, 2);
    struct perf_event_attr event = {.type = PERF_TYPE_HARDWARE, .config = 1};
    struct perf_event_attr raw = {.type = PERF_TYPE_RAW, .config = 0x3c};
    assert_string_equal(ff_core_type_for(&types, &event, 12)->name, "cpu_core");
    const struct ff_core_type *atom = ff_core_type_for(&types, &event, 11);
    assert_int_equal(ff_event_on_core(event, atom).config, 0xa00000001);
    assert_int_equal(ff_event_on_core(raw, atom).type, 10);
    assert_null(ff_core_type_for(&types, &(struct perf_event_attr){.type = PERF_TYPE_SOFTWARE}, 0));
    shell("rm -r pmus/cpu_atom");
    types.count = 0;
    ff_find_core_types(&types, "pmus");
    assert_int_equal(types.count, 0);
    free(types.items);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_copy_keeps_what_it_has_and_fetches_nothing_from_a_changed_file),
        cmocka_unit_test(a_copy_holds_no_descriptor_when_they_are_scarce),
        cmocka_unit_test(names_outlive_the_binary_and_its_debug_files),
        cmocka_unit_test(
            a_binary_overwritten_before_its_first_lookup_has_changed_unless_only_touched),
        cmocka_unit_test(a_mapped_file_that_shrinks_reads_as_zeros),
        cmocka_unit_test(a_perf_data_that_shrinks_yields_the_samples_before_its_new_end),
        cmocka_unit_test(a_kernel_without_a_build_id_is_named_only_on_evidence),
        cmocka_unit_test(each_cpu_of_a_hybrid_processor_gets_the_event_of_its_kind),
    };
    return cmocka_run_group_tests(tests, workshop_open, workshop_close);
}
