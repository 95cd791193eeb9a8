/* The pieces that libdeflate makes must join into one stream, which zlib judges. */
#include "tests/unit/support.h"

#define ZLIB_CONST
#include <zlib.h>

#include "base/compression/deflate.h"
#include "base/compression/last_block.h"

enum { PIECE = 512 << 10 };

/* Stretches of noise, of few letters and of repeats, so that pieces end in every kind of block. */
static void make_input(struct ff_buf *input, size_t size, uint64_t *seed)
{
    while (input->len < size) {
        uint64_t letters = (uint64_t[]){1, 3, 20, 256}[random_below(seed, 4)];
        size_t end = input->len + random_below(seed, 300000);
        while (input->len < FF_MIN(size, end))
            ff_buf_byte(input, (char)random_below(seed, letters));
    }
}

static void assert_inflates_to(struct ff_span packed, enum ff_deflate_format format,
                               struct ff_span expected)
{
    Bytef *made = malloc(expected.len + 1);
    z_stream z = {.next_in = (const Bytef *)packed.ptr,
                  .avail_in = (uInt)packed.len,
                  .next_out = made,
                  .avail_out = (uInt)expected.len + 1};
    assert_int_equal(inflateInit2(&z, MAX_WBITS + (format == FF_DEFLATE_GZIP ? 16 : 0)), Z_OK);
    assert_int_equal(inflate(&z, Z_FINISH), Z_STREAM_END);
    assert_int_equal(z.avail_in, 0);
    assert_int_equal(z.total_out, expected.len);
    assert_true(memcmp(made, expected.ptr, expected.len) == 0);
    inflateEnd(&z);
    free(made);
}

static struct ff_deflate_block last_block_by_zlib(struct ff_span deflated, size_t size)
{
    enum { UNUSED_BITS = 63, IN_LAST_BLOCK = 64, AT_END_OF_BLOCK = 128 };
    Bytef *made = malloc(size + 1);
    z_stream z = {.next_in = (const Bytef *)deflated.ptr,
                  .avail_in = (uInt)deflated.len,
                  .next_out = made,
                  .avail_out = (uInt)size + 1};
    struct ff_deflate_block block = {0};
    assert_int_equal(inflateInit2(&z, -MAX_WBITS), Z_OK);
    do {
        assert_int_equal(inflate(&z, Z_BLOCK), Z_OK);
        assert_true(z.data_type & AT_END_OF_BLOCK);
        block = (struct ff_deflate_block){block.end, z.total_in * 8 - (z.data_type & UNUSED_BITS)};
    } while (!(z.data_type & IN_LAST_BLOCK));
    inflateEnd(&z);
    free(made);
    return block;
}

TEST(the_last_block_is_found_where_inflating_finds_it)
{
    static const int strategies[] = {Z_DEFAULT_STRATEGY, Z_FIXED, Z_HUFFMAN_ONLY, Z_RLE};
    uint64_t seed = 3;
    for (int round = 0; round < 36; round++) {
        struct ff_buf input = {0};
        make_input(&input, 1 + random_below(&seed, round % 2 ? 200000 : 300), &seed);
        /* Rare bytes get the longest codes. */
        for (size_t i = 0; i < input.len; i += 1 + random_below(&seed, 2000))
            input.data[i] = (char)random_below(&seed, 256);
        size_t room = 2 * input.len + 100;
        char *packed = calloc(room + FF_DEFLATE_PADDING, 1);
        z_stream z = {.next_in = (const Bytef *)input.data,
                      .avail_in = (uInt)input.len,
                      .next_out = (Bytef *)packed,
                      .avail_out = (uInt)room};
        assert_int_equal(deflateInit2(&z, round % 5, Z_DEFLATED, -MAX_WBITS, 1 + round % 9,
                                      strategies[round / 2 % 4]),
                         Z_OK);
        assert_int_equal(deflate(&z, Z_FINISH), Z_STREAM_END);
        struct ff_span deflated = {packed, z.total_out};
        struct ff_deflate_block found, expected = last_block_by_zlib(deflated, input.len);
        assert_true(ff_find_last_block(deflated, &found));
        assert_int_equal(found.start, expected.start);
        assert_int_equal(found.end, expected.end);
        assert_false(ff_find_last_block(ff_span_head(deflated, expected.start / 8), &found));
        deflateEnd(&z);
        free(packed);
        ff_buf_free(&input);
    }
}

TEST(the_stream_is_one_and_the_same_however_it_is_fed)
{
    static const size_t sizes[] = {0,         1,         PIECE,          PIECE + 1,
                                   4 * PIECE, 5 * PIECE, 13 * PIECE + 7, 14 * PIECE - 1};
    uint64_t seed = 1;
    for (size_t i = 0; i < FF_COUNT(sizes); i++) {
        struct ff_buf input = {0}, whole = {0}, stepwise = {0};
        make_input(&input, sizes[i], &seed);
        struct ff_deflate first = {.format = i % 2 ? FF_DEFLATE_ZLIB : FF_DEFLATE_GZIP,
                                   .level = (int)i % 3 + 1},
                          second = first;
        assert_true(ff_deflate_feed(&first, ff_buf_view(&input), true, 5, &whole));
        assert_inflates_to(ff_buf_view(&whole), first.format, ff_buf_view(&input));
        for (struct ff_span rest = ff_buf_view(&input); rest.len;) {
            struct ff_span step = ff_span_head(rest, random_below(&seed, 2 * PIECE));
            assert_true(ff_deflate_feed(&second, step, false, 1, &stepwise));
            rest = ff_span_from(rest, step.len);
        }
        assert_true(ff_deflate_feed(&second, FF_SPAN(""), true, 1, &stepwise));
        assert_int_equal(ff_span_compare(ff_buf_view(&whole), ff_buf_view(&stepwise)), 0);
        ff_deflate_free(&first);
        ff_deflate_free(&second);
        ff_buf_free(&input);
        ff_buf_free(&whole);
        ff_buf_free(&stepwise);
    }
}

TEST(breaks_fall_in_the_same_places_at_any_thread_count)
{
    uint64_t seed = 2;
    struct ff_buf input = {0}, outputs[2] = {0};
    make_input(&input, 11 * PIECE, &seed);
    for (unsigned i = 0; i < 2; i++) {
        struct ff_deflate stream = {.level = 1};
        seed = 3;
        for (struct ff_span rest = ff_buf_view(&input); rest.len;) {
            struct ff_span step =
                ff_span_head(rest, random_below(&seed, 2 * PIECE) >> random_below(&seed, 8));
            assert_true(ff_deflate_feed(&stream, step, false, 1 + 6 * i, &outputs[i]));
            if (random_below(&seed, 2))
                ff_deflate_break(&stream);
            rest = ff_span_from(rest, step.len);
        }
        ff_deflate_break(&stream);
        assert_true(ff_deflate_feed(&stream, FF_SPAN(""), true, 1, &outputs[i]));
        ff_deflate_free(&stream);
    }
    assert_inflates_to(ff_buf_view(&outputs[0]), FF_DEFLATE_GZIP, ff_buf_view(&input));
    assert_int_equal(ff_span_compare(ff_buf_view(&outputs[0]), ff_buf_view(&outputs[1])), 0);
    ff_buf_free(&input);
    ff_buf_free(&outputs[0]);
    ff_buf_free(&outputs[1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_last_block_is_found_where_inflating_finds_it),
        cmocka_unit_test(the_stream_is_one_and_the_same_however_it_is_fed),
        cmocka_unit_test(breaks_fall_in_the_same_places_at_any_thread_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
