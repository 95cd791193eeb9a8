/* Each instruction set's scans against plain loops. */
#include "tests/unit/support.h"

/* The tables of loops are private, so this test has a copy of them under other public names. */
#define ff_count_lines copy_count_lines
#define ff_common_prefix copy_common_prefix
#define ff_common_suffix copy_common_suffix
#define ff_skip_tabbed_lines copy_skip_tabbed_lines
#define ff_find_all copy_find_all
#undef FF_BASE_SCAN_H
#include "base/scan.c" // NOLINT(bugprone-suspicious-include)

enum { MAX_LEN = 700, ROUNDS = 4000 };

/* Mostly lines that start with a tab, of lengths that vary from text to text. */
static void fill(char *text, size_t len, uint64_t *seed)
{
    uint64_t line_length = 1 + random_below(seed, 150);
    for (size_t i = 0; i < len; i++) {
        bool starts_line = i && text[i - 1] == '\n';
        text[i] = (char)(starts_line && random_below(seed, 12) ? '\t'
                         : random_below(seed, line_length)     ? 'a' + random_below(seed, 150)
                                                               : '\n');
    }
}

static void check_newlines(const struct kernels *kernels, const char *text, size_t len)
{
    uint32_t found[MAX_LEN + 1];
    size_t count = kernels->find_all(text, len, '\n', found), seen = 0, run_end = len;
    for (size_t i = 0; i < len; i++) {
        if (text[i] != '\n')
            continue;
        assert_true(seen < count);
        assert_int_equal(found[seen++], i);
        if (i + 1 < run_end && text[i + 1] != '\t')
            run_end = i + 1;
    }
    assert_int_equal(count, seen);
    assert_int_equal(kernels->count_lines(text, len), seen);
    assert_int_equal(kernels->skip_tabbed_lines(text, len), run_end);
}

static void check(const struct kernels *kernels)
{
    uint64_t seed = 7;
    char room[MAX_LEN + 2 * STRIDE], other[MAX_LEN];
    for (int round = 0; round < ROUNDS; round++) {
        fill(room, sizeof room, &seed);
        const char *text = room + random_below(&seed, STRIDE);
        size_t len = random_below(&seed, MAX_LEN + 1);
        check_newlines(kernels, text, len);
        memcpy(other, text, len);
        assert_int_equal(kernels->common_prefix(text, other, len), len);
        assert_int_equal(kernels->before_suffix(text, other, len), 0);
        if (!len)
            continue;
        size_t first = random_below(&seed, len), last = first + random_below(&seed, len - first);
        other[first] = (char)~text[first];
        other[last] = (char)~text[last];
        assert_int_equal(kernels->common_prefix(text, other, len), first);
        assert_int_equal(kernels->before_suffix(text, other, len), last + 1);
    }
}

TEST(the_basic_scans_find_what_plain_loops_find)
{
    check(&basic_kernels);
}

#ifdef __x86_64__
TEST(so_do_those_for_avx2)
{
    if (!__builtin_cpu_supports("avx2"))
        skip();
    check(&avx2_kernels);
}

TEST(so_do_those_for_avx512)
{
    if (!__builtin_cpu_supports("avx512bw"))
        skip();
    check(&avx512_kernels);
}
#endif

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_basic_scans_find_what_plain_loops_find),
#ifdef __x86_64__
        cmocka_unit_test(so_do_those_for_avx2),
        cmocka_unit_test(so_do_those_for_avx512),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
