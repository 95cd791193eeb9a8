/* Large output to pipes and files. */
#include "tests/unit/support.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/io/fast_pipe.h"

/* A part fits in the smallest pipe, and no page holds a whole number of them. */
enum { PART = 3000, PARTS = 6000, KEPT_PART = PARTS / 2 };

static void write_part(struct ff_fast_pipe *pipe, int fd, size_t number)
{
    char bytes[PART];
    memset(bytes, (int)(number % 251), sizeof bytes);
    for (struct ff_span rest = {bytes, sizeof bytes}; rest.len;) {
        ssize_t done = ff_fast_pipe_write(pipe, fd, rest);
        assert_true(done > 0);
        rest = ff_span_from(rest, (size_t)done);
    }
}

static void expect_part(int fd, size_t number)
{
    char bytes[PART], expected[PART];
    memset(expected, (int)(number % 251), sizeof expected);
    assert_int_equal(read(fd, bytes, sizeof bytes), sizeof bytes);
    assert_memory_equal(bytes, expected, sizeof bytes);
}

/* As pv does. */
TEST(bytes_that_a_reader_passes_on_without_a_copy_stay_as_they_were)
{
    int first[2], second[2];
    struct ff_fast_pipe fast = {0};
    assert_int_equal(pipe(first) | pipe(second), 0);
    for (size_t number = 0; number < PARTS; number++) {
        write_part(&fast, first[1], number);
        if (number == KEPT_PART)
            assert_int_equal(splice(first[0], NULL, second[1], NULL, PART, 0), PART);
        else
            expect_part(first[0], number);
    }
    bool refused = fast.refused;
    assert_true(refused || fast.written < (uint64_t)KEPT_PART * PART);
    ff_fast_pipe_free(&fast);
    expect_part(second[0], KEPT_PART);
    for (int i = 0; i < 2; i++) {
        close(first[i]);
        close(second[i]);
    }
    if (refused)
        skip();
}

TEST(a_file_gets_the_same_bytes)
{
    int fd = memfd_create("output", 0);
    struct ff_fast_pipe fast = {0};
    for (size_t number = 0; number < PARTS; number++)
        write_part(&fast, fd, number);
    assert_int_equal(lseek(fd, 0, SEEK_SET), 0);
    for (size_t number = 0; number < PARTS; number++)
        expect_part(fd, number);
    ff_fast_pipe_free(&fast);
    close(fd);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bytes_that_a_reader_passes_on_without_a_copy_stay_as_they_were),
        cmocka_unit_test(a_file_gets_the_same_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
