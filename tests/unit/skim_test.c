/* Skimming a unit must find the functions that libdw finds, and must not leave compilers' output to
 * it. */
#include <dwarf.h>
#include <fcntl.h>
#include <unistd.h>

#include "symbols/debug/skim.h"
#include "symbols/elf_file.h"
#include "tests/unit/workshop.h"

enum { MAX_DEPTH = 16 };

static void list_functions(Dwarf_Die *root, ff_entry_offsets *found)
{
    Dwarf_Die open[MAX_DEPTH];
    for (size_t depth = dwarf_child(root, open) == 0; depth;) {
        Dwarf_Die *entry = &open[depth - 1];
        if (dwarf_tag(entry) == DW_TAG_subprogram &&
            (dwarf_hasattr(entry, DW_AT_low_pc) || dwarf_hasattr(entry, DW_AT_ranges)))
            assert_true(FF_PUSH(*found, dwarf_dieoffset(entry)));
        assert_true(depth < MAX_DEPTH);
        if (dwarf_tag(entry) == DW_TAG_namespace && dwarf_child(entry, entry + 1) == 0)
            depth++;
        else
            while (depth && dwarf_siblingof(&open[depth - 1], &open[depth - 1]) != 0)
                depth--;
    }
}

static struct ff_span section_of(const struct ff_elf *file, const char *name)
{
    struct ff_section section = ff_elf_section(file, name);
    return ff_elf_bytes(file, &section);
}

/* Damage may be refused or not, but must stay within the bytes, which a sanitizer checks. */
static void skim_damaged(Dwarf_Die *root, struct ff_span unit, struct ff_span abbreviations)
{
    uint64_t seed = 1;
    for (int round = 0; round < 400; round++) {
        struct ff_span parts[] = {unit, abbreviations}, *victim = &parts[round % 2];
        victim->len -= round % 8 < 2 ? random_below(&seed, victim->len) : 0;
        char *copy = memcpy(malloc(victim->len), victim->ptr, victim->len);
        for (int i = 0; i < 3; i++)
            copy[random_below(&seed, victim->len)] = (char)random_below(&seed, 256);
        victim->ptr = copy;
        ff_entry_offsets found = {0};
        ff_skim_functions(root, parts[0], parts[1], &found);
        for (size_t i = 0; i < found.count; i++)
            assert_true(found.items[i] < parts[0].len);
        free(found.items);
        free(copy);
    }
}

static void check(const char *compiler)
{
    shell("printf '%%s\\n' '#include <new>' 'namespace a { struct S { int f(int); long n[3]; };'"
          " 'int S::f(int x) { return [=] { return x * n[x]; }(); }'"
          " 'namespace b { double g(double x) { struct L { int m; } l{1}; return x + l.m; } } }'"
          " 'int main(int c, char **) { return a::S().f(c) + a::b::g(c); }' >unit.cc && "
          "%s -o unit unit.cc",
          compiler);
    int fd = open("unit", O_RDONLY);
    struct ff_elf file;
    elf_version(EV_CURRENT);
    assert_true(ff_elf_open(&file, fd));
    Dwarf *dwarf = dwarf_begin(fd, DWARF_C_READ);
    Dwarf_CU *unit;
    Dwarf_Die root;
    assert_int_equal(dwarf_get_units(dwarf, NULL, &unit, NULL, NULL, &root, NULL), 0);
    struct ff_span info = section_of(&file, ".debug_info");
    struct ff_span abbreviations = section_of(&file, ".debug_abbrev");
    ff_entry_offsets expected = {0}, found = {0};
    list_functions(&root, &expected);
    assert_true(ff_skim_functions(&root, info, abbreviations, &found));
    assert_true(expected.count >= 3);
    assert_int_equal(found.count, expected.count);
    assert_memory_equal(found.items, expected.items, found.count * sizeof *found.items);
    skim_damaged(&root, info, abbreviations);
    free(expected.items);
    free(found.items);
    dwarf_end(dwarf);
    ff_elf_close(&file);
    close(fd);
}

TEST(gcc_in_each_version_of_dwarf)
{
    skip_unless("command -v g++");
    check("g++ -O2 -gdwarf-5");
    check("g++ -O0 -gdwarf-4");
    check("g++ -O1 -gdwarf-2");
}

TEST(clang_whose_entries_do_not_name_their_siblings)
{
    skip_unless("command -v clang++ && command -v g++");
    check("clang++ -O2 -gdwarf-5");
    check("clang++ -O0 -gdwarf-4");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gcc_in_each_version_of_dwarf),
        cmocka_unit_test(clang_whose_entries_do_not_name_their_siblings),
    };
    return cmocka_run_group_tests(tests, workshop_open, workshop_close);
}
