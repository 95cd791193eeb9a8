#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/parallel.h"
#include "os/files.h"
#include "symbols/build_id.h"
#include "symbols/frame_info.h"
#include "symbols/ranges.h"
#include "tests/unit/workshop.h"

#define ID "0123456789abcdef0123456789abcdef01234567"
#define ID_PATH ".build-id/01/23456789abcdef0123456789abcdef01234567"

static const struct ff_build_id id = {
    "\x01\x23\x45\x67\x89\xab\xcd\xef\x01\x23\x45\x67\x89\xab\xcd\xef\x01\x23\x45\x67", 20};
static const struct ff_build_id other_id = {"other", 5}, no_id;

static struct ff_symbol_options options;
static struct ff_symbols *store;
static struct ff_buf answer;

static void use(struct ff_symbol_options chosen)
{
    ff_symbols_free(store);
    options = chosen;
    store = ff_symbols_new(&options);
}

#define USE(...) use((struct ff_symbol_options){__VA_ARGS__})

static struct ff_binary *binary_with(const char *name, struct ff_build_id build_id)
{
    const char *path = name[0] == '/' || name[0] == '[' ? name : workshop_path(name);
    return ff_symbols_binary(
        store, &(struct ff_binary_spec){.path = ff_span_of(path), .build_id = build_id});
}

static struct ff_binary *binary(const char *name)
{
    return binary_with(name, no_id);
}

/* Outermost first: "outer names.c:3;inlined names.c:9". */
static const char *describe_into(struct ff_buf *text, struct ff_binary *in, uint64_t place)
{
    struct ff_symbol found[FF_MAX_INLINE_DEPTH];
    text->len = 0;
    for (size_t i = 0, count = ff_binary_lookup(in, place, found); i < count; i++) {
        ff_buf_printf(text, "%s%.*s%.*s", i ? ";" : "", FF_SHOW(found[i].name),
                      FF_SHOW(found[i].module));
        if (found[i].line)
            ff_buf_printf(text, " %.*s:%u", FF_SHOW(ff_span_basename(found[i].file)),
                          found[i].line);
        assert_int_equal(found[i].inlined, i > 0);
    }
    return ff_buf_string(text);
}

static const char *describe(struct ff_binary *in, uint64_t place)
{
    return describe_into(&answer, in, place);
}

static uint64_t hex(const char *text)
{
    uint64_t number = 0;
    assert_true(ff_span_hex_to_u64(ff_span_of(text), &number));
    return number;
}

/* The file offset of the first label in the disassembly that matches `pattern`. */
static uint64_t place_of(const char *file, const char *pattern)
{
    return hex(shell("objdump -dF %s | sed -n 's/^[0-9a-f]* <%s> (File Offset: \\(.*\\)):/\\1/p' | "
                     "head -n 1",
                     file, pattern));
}

/* `full` is a program with everything in it, and `bare` the same, stripped. */
static uint64_t hidden;

static int set_up(void **state)
{
    if (workshop_open(state))
        return -1;
    shell("cc -O2 -g -rdynamic -Wl,--build-id=0x" ID " $PROGRAMS/names.c -o full;"
          "strip full -o bare; objcopy --only-keep-debug --compress-debug-sections full debug");
    hidden = place_of("full", "hidden");
    return 0;
}

static int tear_down(void **state)
{
    ff_symbols_free(store);
    ff_buf_free(&answer);
    return workshop_close(state);
}

/* Compares each byte of the program's own functions with what binutils makes of `reference`. */
static void assert_like_addr2line(const char *file, const char *reference)
{
    uint64_t base = hex(shell("readelf -lW %s | awk '/LOAD/ { print $3; exit }'", reference));
    const char *expected =
        shell("nm -S -t d %s | awk '$4 ~ /^(hidden|main)$/ "
              "{ for (i = 0; i < $2; i++) printf \"%%x\\n\", $1 + i }' | addr2line -aifs -e %s | "
              "awk '/^0x/ { if (at) print at, frames; at = $1; frames = \"\"; next }"
              "{ name = $1; getline; frames = name \" \" $1 (frames ? \";\" : \"\") frames }'",
              reference, reference);
    USE(.lines = true);
    size_t deep = 0;
    for (struct ff_span rest = ff_span_of(expected); rest.len;) {
        struct ff_span line = ff_span_split(&rest, '\n');
        uint64_t address = 0;
        assert_true(ff_span_hex_to_u64(ff_span_split(&line, ' '), &address));
        const char *actual = describe(binary(file), address - base);
        if (!ff_span_has(line, ":?") && !ff_span_is(line, actual))
            fail_msg("%s at %" PRIx64 ": %s, not %.*s", file, address, actual, FF_SHOW(line));
        deep += strstr(actual, ";middle names.c:17;innermost names.c:") != NULL;
    }
    assert_true(deep > 10);
}

TEST(inlined_calls_and_lines_are_those_of_addr2line)
{
    assert_like_addr2line("full", "full");
    shell("cc -O2 -gdwarf-4 -no-pie $PROGRAMS/names.c -o old");
    assert_like_addr2line("old", "old");
}

TEST(units_are_found_without_an_address_index)
{
    shell("objcopy -R .debug_aranges full unindexed");
    assert_like_addr2line("unindexed", "full");
}

TEST(compressed_sections_are_read)
{
    static const char *const methods[] = {"zlib", "zlib-gnu", "zstd"};
    for (size_t i = 0; i < FF_COUNT(methods); i++) {
        if (strcmp(methods[i], "zstd") == 0)
            skip_unless("objcopy --help | grep zstd");
        shell("objcopy --compress-debug-sections=%s full packed", methods[i]);
        assert_like_addr2line("packed", "full");
    }
}

/* With link-time optimisation, names are in other units than the code. */
TEST(references_between_units_are_followed)
{
    skip_unless("echo 'int main() {}' | cc -flto -x c - -o /dev/null");
    shell("cc -O2 -g -flto -rdynamic $PROGRAMS/names.c -o linked;"
          "readelf -wa linked | grep -q DW_FORM_ref_addr");
    USE();
    struct ff_binary *linked = binary("linked");
    uint64_t start = place_of("linked", "main"), deep = 0;
    for (uint64_t place = 0; place < start + 4096; place++)
        deep += strstr(describe(linked, place), ";middle;innermost") != NULL;
    assert_true(deep > 10);
}

/* The units are far enough apart in the stream to need its bookmarks, and are sought backwards. */
TEST(units_are_found_in_any_order_in_a_large_compressed_section)
{
    shell("for n in 1 2 3 4; do"
          "  awk -v n=$n 'BEGIN { print \"struct wide {\"; for (i = 0; i < 30000; i++) "
          "    print \"int m\" i \";\"; print \"};\";"
          "    print \"static inline __attribute__((always_inline)) int inner\" n;"
          "    print \"(volatile struct wide *w) { return w->m1; }\";"
          "    print \"int outer\" n \"(struct wide *w) { return inner\" n \"(w); }\" }' >wide$n.c;"
          "done; cc -O2 -g -shared -fPIC wide?.c -o wide;"
          "objcopy --compress-debug-sections=zlib wide");
    USE(.live = true);
    static const int order[] = {4, 2, 3, 1};
    for (size_t i = 0; i < FF_COUNT(order); i++) {
        char outer[16], both[32];
        snprintf(outer, sizeof outer, "outer%d", order[i]);
        snprintf(both, sizeof both, "outer%d;inner%d", order[i], order[i]);
        /* The function may start with an instruction that marks it as a branch target. */
        uint64_t start = place_of("wide", outer);
        if (strcmp(describe(binary("wide"), start), both) != 0)
            assert_string_equal(describe(binary("wide"), start + 4), both);
    }
}

TEST(split_dwarf_is_read)
{
    shell("cc -O2 -g -gsplit-dwarf -rdynamic $PROGRAMS/names.c -o split");
    assert_like_addr2line("split", "full");
    shell("for part in split*.dwo; do rm $part; mkfifo $part; done");
    USE();
    assert_string_equal(describe(binary("split"), hidden), "hidden");
}

TEST(debug_information_shared_by_dwz_is_read)
{
    skip_unless("command -v dwz");
    shell("cp full one; cp full two; dwz -m common.debug -M common.debug one two");
    assert_like_addr2line("one", "full");
}

TEST(without_inlining_the_line_is_that_of_the_outermost_call)
{
    for (uint64_t place = hidden; place < hidden + 64; place += 8) {
        USE(.lines = true);
        char outermost[100];
        assert_int_equal(sscanf(describe(binary("full"), place), "%99[^;]", outermost), 1);
        USE(.lines = true, .no_inline = true);
        assert_string_equal(describe(binary("full"), place), outermost);
    }
}

TEST(a_strong_alias_without_underscores_is_preferred)
{
    USE(.no_inline = true);
    assert_string_equal(describe(binary("full"), place_of("full", "_*exported.*")), "exported");
}

TEST(a_label_without_type_or_size_names_the_code_after_it)
{
    USE(.no_inline = true);
    assert_string_equal(describe(binary("full"), place_of("full", "untyped") + 2), "untyped");
}

TEST(plt_stubs_are_named_after_their_targets)
{
    skip_unless("test $(uname -m) = x86_64");
    shell("cc -O2 -fcf-protection -Wl,-z,ibtplt $PROGRAMS/names.c -o ibt");
    USE();
    assert_string_equal(describe(binary("bare"), place_of("bare", "puts@plt") + 11), "puts@plt");
    assert_string_equal(describe(binary("bare"), place_of("bare", "rand@plt")), "rand@plt");
    assert_string_equal(describe(binary("bare"), place_of("bare", "__cxa_finalize@plt")),
                        "__cxa_finalize@plt");
    assert_string_equal(describe(binary("ibt"), place_of("ibt", "rand@plt") + 4), "rand@plt");
}

TEST(cxx_names_are_demangled_unless_asked_not_to_be)
{
    skip_unless("command -v c++");
    shell("c++ -O2 -g $PROGRAMS/shapes.cc -o shapes");
    uint64_t area = place_of("shapes", ".*4area.*"), twice = place_of("shapes", ".*5twice.*");
    USE();
    assert_string_equal(describe(binary("shapes"), area),
                        "shapes::Box<int>::area;shapes::Box<int>::side");
    assert_string_equal(describe(binary("shapes"), twice),
                        "main::Local::twice;shapes::Box<int>::side");
    USE(.no_demangle = true, .no_inline = true);
    assert_true(
        ff_span_starts(ff_span_of(describe(binary("shapes"), area)), "_ZNK6shapes3BoxIiE4areaEi"));
}

TEST(a_stripped_binary_names_only_what_it_exports)
{
    USE();
    assert_string_equal(describe(binary("bare"), place_of("full", "main")), "main");
    assert_string_equal(describe(binary("bare"), hidden + 8), "");
    assert_int_equal(ff_binary_state(binary("bare")), FF_BINARY_STRIPPED);
    assert_int_equal(ff_binary_state(binary("full")), FF_BINARY_NAMED);
}

static void assert_named(struct ff_binary *in)
{
    assert_true(ff_span_starts(ff_span_of(describe(in, hidden)), "hidden"));
    assert_int_equal(ff_binary_state(in), FF_BINARY_NAMED);
}

static void assert_unnamed(struct ff_binary *in, enum ff_binary_state why)
{
    assert_string_equal(describe(in, hidden), "");
    assert_int_equal(ff_binary_state(in), why);
}

TEST(a_debug_file_is_found_by_build_id)
{
    shell("install -D debug files/" ID_PATH ".debug");
    USE(.debug_dirs = {(const char *[]){"nowhere", "files"}, 2, 2});
    assert_named(binary("bare"));
}

TEST(a_debug_link_is_followed_only_to_the_right_file)
{
    shell("mkdir -p link/.debug; cp debug link/.debug/app.debug;"
          "objcopy --add-gnu-debuglink=link/.debug/app.debug bare link/app");
    assert_like_addr2line("link/app", "full");

    shell(
        "cc -O2 -g -Wl,--build-id=none $PROGRAMS/names.c -o link/anonymous.debug;"
        "objcopy -S --add-gnu-debuglink=link/anonymous.debug link/anonymous.debug link/anonymous");
    assert_like_addr2line("link/anonymous", "link/anonymous.debug");

    shell("echo >>link/anonymous.debug; cp link/anonymous.debug link/.debug/app.debug");
    USE();
    assert_int_equal(ff_binary_state(binary("link/app")), FF_BINARY_STRIPPED);
    assert_int_equal(ff_binary_state(binary("link/anonymous")), FF_BINARY_STRIPPED);
}

TEST(mini_debug_info_adds_to_the_exported_names)
{
    shell("objcopy -S --keep-symbol=hidden debug symbols; xz symbols;"
          "objcopy --add-section .gnu_debugdata=symbols.xz bare mini");
    USE();
    assert_named(binary("mini"));
    assert_string_equal(describe(binary("mini"), place_of("full", "main")), "main");
}

TEST(a_binary_with_another_build_id_gives_no_names)
{
    USE();
    assert_named(binary_with("full", id));
    assert_unnamed(binary_with("full", other_id), FF_BINARY_CHANGED);
}

TEST(the_copy_that_perf_cached_stands_in_for_a_lost_binary)
{
    skip_unless("command -v perf");
    shell("cp full lost; perf --buildid-dir $PWD/cache buildid-cache -a lost;"
          "rm lost; cp /bin/sh lost");
    USE(.build_id_dir = "cache");
    assert_named(binary_with("lost", id));
    USE();
    assert_unnamed(binary_with("lost", id), FF_BINARY_CHANGED);
}

TEST(symfs_and_a_container_root_stand_for_the_root_directory)
{
    shell("install -D bare root/opt/app; install -D debug root/usr/lib/debug/" ID_PATH ".debug");
    USE(.symfs = "root");
    assert_named(binary("/opt/app"));
    assert_unnamed(binary("full"), FF_BINARY_MISSING);
    USE();
    struct ff_binary *contained = ff_symbols_binary(
        store, &(struct ff_binary_spec){.path = FF_SPAN("/opt/app"), .root = "root"});
    ff_binary_open(contained);
    shell("rm -r root");
    assert_named(contained);
}

TEST(a_deleted_binary_is_read_through_its_mapping)
{
    USE();
    assert_named(ff_symbols_binary(
        store, &(struct ff_binary_spec){.path = FF_SPAN("/app (deleted)"), .mapped_file = "full"}));
    assert_unnamed(binary("full (deleted)"), FF_BINARY_MISSING);
    assert_named(binary_with("full (deleted)", id));
}

TEST(debuginfod_is_asked_only_on_request)
{
    skip_unless("PATH=$PATH:/sbin ldconfig -p | grep libdebuginfod.so.1");
    shell("install -D debug server/buildid/" ID "/debuginfo");
    setenv("DEBUGINFOD_URLS", shell("echo file://$PWD/server"), 1);
    setenv("DEBUGINFOD_CACHE_PATH", workshop_path("downloads"), 1);
    USE();
    assert_unnamed(binary("bare"), FF_BINARY_STRIPPED);
    USE(.debuginfod = true);
    assert_named(binary("bare"));
    unsetenv("DEBUGINFOD_URLS");
}

TEST(what_is_not_a_binary_is_refused_without_blocking)
{
    shell("mkfifo fifo; : >empty; echo text >text; head -c 100 full >cut");
    USE();
    assert_unnamed(binary("absent"), FF_BINARY_MISSING);
    static const char *const names[] = {"fifo", "empty", "text", "cut", "/dev/zero", "."};
    for (size_t i = 0; i < FF_COUNT(names); i++)
        assert_unnamed(binary(names[i]), FF_BINARY_UNREADABLE);
}

static void ignore_frame(void *context __attribute__((unused)),
                         Dwarf_Frame *frame __attribute__((unused)))
{
}

TEST(a_damaged_binary_is_survived)
{
    struct ff_buf image = {0};
    uint64_t seed = 1;
    size_t named = 0, rounds = 1000;
    shell("objcopy --compress-debug-sections full small");
    for (size_t round = 0; round < rounds; round++) {
        assert_true(ff_read_regular(round % 4 ? "full" : "small", &image));
        for (size_t hits = 1 + random_below(&seed, 200); hits; hits--)
            image.data[random_below(&seed, image.len)] = (char)random_below(&seed, 256);
        USE(.lines = true);
        struct ff_binary *damaged = ff_symbols_binary(
            store, &(struct ff_binary_spec){
                       .path = FF_SPAN("/app"), .image = image.data, .image_size = image.len});
        for (uint64_t place = hidden & ~0xfff; place < hidden + 256; place += 7) {
            describe(damaged, place);
            ff_binary_frame_info(damaged, place, EM_X86_64, ignore_frame, NULL);
        }
        named += describe(damaged, hidden)[0] != '\0';
    }
    assert_in_range(named, rounds / 4, rounds - 1);
    ff_buf_free(&image);
}

static void describe_all(void *context, unsigned index)
{
    struct ff_buf *all = (struct ff_buf *)context + index, one = {0};
    for (uint64_t place = hidden - 256; place < hidden + 256; place++)
        ff_buf_text(all, describe_into(&one, binary("/full"), place));
    ff_buf_free(&one);
}

TEST(threads_get_the_same_answers)
{
    struct ff_buf all[4] = {0};
    USE(.symfs = ".", .lines = true);
    ff_parallel(FF_COUNT(all), describe_all, all);
    assert_non_null(strstr(ff_buf_string(&all[0]), "innermost"));
    for (size_t i = FF_COUNT(all); i--;) {
        assert_string_equal(ff_buf_string(&all[i]), ff_buf_string(&all[0]));
        ff_buf_free(&all[i]);
    }
}

TEST(a_stripped_go_program_is_named_from_its_own_table)
{
    skip_unless("command -v go");
    static const char *const modes[] = {"exe", "pie"};
    for (size_t i = 0; i < FF_COUNT(modes); i++) {
        shell("go build -buildmode=%s -ldflags=-w -o go.full $PROGRAMS/nested.go;"
              "strip go.full -o go.bare",
              modes[i]);
        uint64_t place = place_of("--disassemble='main.(*tree).descend' go.full", "main.*descend");
        USE(.lines = true);
        assert_string_equal(describe(binary("go.bare"), place),
                            "main.(*tree).descend nested.go:11");
        assert_int_equal(ff_binary_state(binary("go.bare")), FF_BINARY_NAMED);
    }
}

TEST(the_vdso_is_named_unless_it_is_another_kernels)
{
    skip_unless("grep vdso /proc/self/maps");
    USE();
    bool seen = false;
    for (uint64_t place = 0; place < 16384; place++)
        seen |= strstr(describe(binary("[vdso]"), place), "clock_gettime") != NULL;
    assert_true(seen);
    assert_int_equal(ff_binary_state(binary_with("[vdso]", other_id)), FF_BINARY_CHANGED);
}

#define KALLSYMS                                                                                   \
    "ffffffff81000000 T _text\nffffffff81000000 T startup\nffffffff81000100 t schedule\n"          \
    "ffffffff81000200 T _etext\nffffffffc0001000 t ext4_write\t[ext4]\n"                           \
    "ffffffffc0000000 t ext4_read\t[ext4]\n"

TEST(kallsyms_names_the_kernel_and_its_modules)
{
    shell("printf '" KALLSYMS "' >kallsyms");
    USE(.kallsyms = "kallsyms");
    struct ff_binary *kernel = ff_symbols_kernel(store, NULL, FF_SPAN(""), 0);
    assert_string_equal(describe(kernel, 0xffffffff81000010), "startup");
    assert_string_equal(describe(kernel, 0xffffffff810001ff), "schedule");
    assert_string_equal(describe(kernel, 0xffffffffc0000fff), "ext4_read[ext4]");
    assert_string_equal(describe(kernel, 0xffffffffc0001010), "ext4_write[ext4]");
    assert_string_equal(describe(kernel, 0xffffffffc0100000), "");
    assert_string_equal(describe(kernel, 0xffffffff80000000), "");
}

TEST(a_cached_kallsyms_from_another_boot_is_shifted)
{
    shell("mkdir -p kernels/" ID_PATH "; printf '" KALLSYMS "' >kernels/" ID_PATH "/kallsyms");
    USE(.build_id_dir = "kernels");
    struct ff_binary *kernel = ff_symbols_kernel(store, &id, FF_SPAN("_text"), 0xffffffff81001000);
    assert_string_equal(describe(kernel, 0xffffffff81001100), "schedule");
    assert_string_equal(describe(kernel, 0xffffffffc0001000), "");
}

TEST(the_running_kernel_is_used_only_if_it_is_the_recorded_one)
{
    USE();
    assert_int_equal(ff_binary_state(ff_symbols_kernel(store, &other_id, FF_SPAN(""), 0)),
                     FF_BINARY_CHANGED);
    skip_unless("grep '^ffff.* T schedule$' /proc/kallsyms");
    uint64_t address = hex(shell("awk '$3 == \"schedule\" { print $1 }' /proc/kallsyms"));
    USE();
    assert_string_equal(describe(ff_symbols_kernel(store, NULL, FF_SPAN(""), 0), address + 1),
                        "schedule");
}

TEST(hidden_kernel_addresses_are_reported)
{
    shell("echo '0000000000000000 T _text' >zeros");
    USE(.kallsyms = "zeros");
    assert_unnamed(ff_symbols_kernel(store, NULL, FF_SPAN(""), 0), FF_BINARY_RESTRICTED);
}

TEST(a_jit_map_is_followed_as_it_grows_and_reuses_addresses)
{
    USE();
    struct ff_binary *map = ff_symbols_jit(store, 99999999, "jit");
    assert_unnamed(map, FF_BINARY_MISSING);
    shell("mkdir -p jit/tmp; printf '1000 100 JS:*old a.js:1\\r\\nnoise\\n0x2000 0x10 int A.r' "
          ">jit/tmp/perf-99999999.map");
    assert_true(ff_binary_refresh(map));
    assert_false(ff_binary_refresh(map));
    assert_string_equal(describe(map, 0x1050), "JS:*old a.js:1");
    assert_string_equal(describe(map, 0x1100), "");

    shell("printf 'un(int)\\n1040 20 new\\n' >>jit/tmp/perf-99999999.map");
    assert_true(ff_binary_refresh(map));
    assert_string_equal(describe(map, 0x2000), "int A.run");
    assert_string_equal(describe(map, 0x1050), "new");
    assert_string_equal(describe(map, 0x1060), "JS:*old a.js:1");

    shell("echo '1040 20 rewritten' >jit/tmp/perf-99999999.map");
    assert_true(ff_binary_refresh(map));
    assert_string_equal(describe(map, 0x1050), "rewritten");
    assert_string_equal(describe(map, 0x2000), "");
}

TEST(samples_show_which_code_had_a_reused_address_at_the_time)
{
    shell("mkdir -p run/tmp; others() { seq -f '%%g0 10 other' $1 $(($1 + 999)); };"
          "{ echo 100 40 parse; echo 200 10 scan; others 1000; echo 120 40 check; echo 300 10 emit;"
          "echo 100 20 print; others 2000; echo 200 10 exit; } >run/tmp/perf-7.map");
    USE(.symfs = "run");
    static const struct {
        uint64_t address;
        const char *name;
        bool outdates;
    } samples[] = {
        {0x130, "parse", false}, {0x200, "scan", false},  {0x300, "emit", true},
        {0x130, "check", false}, {0x110, "print", false}, {0x200, "scan", false},
        {0x400, "", false},
    };
    struct ff_binary *map = ff_symbols_jit(store, 7, NULL);
    uint64_t places[FF_COUNT(samples)];
    for (size_t i = 0; i < FF_COUNT(samples); i++) {
        bool outdated = false;
        places[i] = ff_jit_place(map, samples[i].address, &outdated);
        assert_int_equal(outdated, samples[i].outdates);
    }
    for (size_t i = 0; i < FF_COUNT(samples); i++)
        assert_string_equal(describe(map, places[i]), samples[i].name);
}

TEST(a_search_of_ranges_finds_the_latest_that_holds_an_address)
{
    uint64_t seed = 2;
    for (size_t round = 0; round < 50; round++) {
        struct ff_range added[300];
        struct ff_ranges ranges = {0};
        uint32_t count = (uint32_t)random_below(&seed, FF_COUNT(added));
        for (uint32_t i = 0; i < count; i++) {
            uint64_t start = random_below(&seed, 3) << 62 | random_below(&seed, 2000);
            added[i] = (struct ff_range){start, (uint32_t)random_below(&seed, 60), i};
            assert_true(ff_ranges_add(&ranges, start, added[i].size, i));
        }
        assert_true(ff_ranges_sort(&ranges));
        for (uint32_t probe = 0; probe < count; probe++) {
            uint64_t address = added[probe].start + random_below(&seed, 70);
            uint32_t latest = FF_NONE;
            for (uint32_t i = 0; i < count; i++)
                latest = ff_range_holds(added[i], address) ? i : latest;
            assert_int_equal(ff_ranges_find(&ranges, address), latest);
        }
        ff_ranges_free(&ranges);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(inlined_calls_and_lines_are_those_of_addr2line),
        cmocka_unit_test(units_are_found_without_an_address_index),
        cmocka_unit_test(compressed_sections_are_read),
        cmocka_unit_test(references_between_units_are_followed),
        cmocka_unit_test(units_are_found_in_any_order_in_a_large_compressed_section),
        cmocka_unit_test(split_dwarf_is_read),
        cmocka_unit_test(debug_information_shared_by_dwz_is_read),
        cmocka_unit_test(without_inlining_the_line_is_that_of_the_outermost_call),
        cmocka_unit_test(a_strong_alias_without_underscores_is_preferred),
        cmocka_unit_test(a_label_without_type_or_size_names_the_code_after_it),
        cmocka_unit_test(plt_stubs_are_named_after_their_targets),
        cmocka_unit_test(cxx_names_are_demangled_unless_asked_not_to_be),
        cmocka_unit_test(a_stripped_binary_names_only_what_it_exports),
        cmocka_unit_test(a_debug_file_is_found_by_build_id),
        cmocka_unit_test(a_debug_link_is_followed_only_to_the_right_file),
        cmocka_unit_test(mini_debug_info_adds_to_the_exported_names),
        cmocka_unit_test(a_binary_with_another_build_id_gives_no_names),
        cmocka_unit_test(the_copy_that_perf_cached_stands_in_for_a_lost_binary),
        cmocka_unit_test(symfs_and_a_container_root_stand_for_the_root_directory),
        cmocka_unit_test(a_deleted_binary_is_read_through_its_mapping),
        cmocka_unit_test(debuginfod_is_asked_only_on_request),
        cmocka_unit_test(what_is_not_a_binary_is_refused_without_blocking),
        cmocka_unit_test(a_damaged_binary_is_survived),
        cmocka_unit_test(threads_get_the_same_answers),
        cmocka_unit_test(a_stripped_go_program_is_named_from_its_own_table),
        cmocka_unit_test(the_vdso_is_named_unless_it_is_another_kernels),
        cmocka_unit_test(kallsyms_names_the_kernel_and_its_modules),
        cmocka_unit_test(a_cached_kallsyms_from_another_boot_is_shifted),
        cmocka_unit_test(the_running_kernel_is_used_only_if_it_is_the_recorded_one),
        cmocka_unit_test(hidden_kernel_addresses_are_reported),
        cmocka_unit_test(a_jit_map_is_followed_as_it_grows_and_reuses_addresses),
        cmocka_unit_test(samples_show_which_code_had_a_reused_address_at_the_time),
        cmocka_unit_test(a_search_of_ranges_finds_the_latest_that_holds_an_address),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
