#include "base/scan.h"

#if defined(__SSE2__)
#include <emmintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

/* The compiler's generic vectors become SSE2 or NEON, and AVX2 where the loader finds it. GCC
 * compares vectors that are wider than NEON's a byte at a time. */
#ifdef __x86_64__
enum { WIDTH = 32 };
#else
enum { WIDTH = 16 };
#endif
typedef signed char bytes __attribute__((vector_size(WIDTH), aligned(1), may_alias));
typedef uint64_t words __attribute__((vector_size(WIDTH)));

// The loader picks a version before ThreadSanitizer has started, which would crash under it.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) &&                            \
    !defined(__SANITIZE_THREAD__)
#define WIDEST __attribute__((target_clones("avx2", "default")))
#else
#define WIDEST
#endif

#define AT(pointer) (*(const bytes *)(pointer))
#ifdef __x86_64__
#define ANY(vector)                                                                                \
    (((words)(vector))[0] | ((words)(vector))[1] | ((words)(vector))[2] | ((words)(vector))[3])
#else
#define ANY(vector) (((words)(vector))[0] | ((words)(vector))[1])
#endif

WIDEST static size_t count_lines(const char *text, size_t len)
{
    size_t count = 0, at = 0;
    while (at + WIDTH <= len) {
        bytes sums = {0};
        for (int round = 0; round < 127 && at + WIDTH <= len; round++, at += WIDTH)
            sums -= AT(text + at) == '\n';
        for (int i = 0; i < WIDTH; i++)
            count += (size_t)sums[i];
    }
    for (; at < len; at++)
        count += text[at] == '\n';
    return count;
}

size_t ff_count_lines(struct ff_span text)
{
    return count_lines(text.ptr, text.len);
}

static uint64_t word_at(const char *pointer)
{
    uint64_t word;
    memcpy(&word, pointer, sizeof word);
    return word;
}

WIDEST static size_t common_prefix(const char *a, const char *b, size_t len)
{
    size_t at = 0;
    for (; at + 2 * WIDTH <= len; at += 2 * WIDTH) {
        bytes differ = (AT(a + at) ^ AT(b + at)) | (AT(a + at + WIDTH) ^ AT(b + at + WIDTH));
        if (ANY(differ))
            break;
    }
    while (at + 8 <= len && word_at(a + at) == word_at(b + at))
        at += 8;
    while (at < len && a[at] == b[at])
        at++;
    return at;
}

size_t ff_common_prefix(struct ff_span a, struct ff_span b)
{
    return common_prefix(a.ptr, b.ptr, FF_MIN(a.len, b.len));
}

/* Returns how much of the start differs. */
WIDEST static size_t before_suffix(const char *a, const char *b, size_t len)
{
    for (; len >= 2 * WIDTH; len -= 2 * WIDTH) {
        bytes differ = (AT(a + len - WIDTH) ^ AT(b + len - WIDTH)) |
                       (AT(a + len - 2 * WIDTH) ^ AT(b + len - 2 * WIDTH));
        if (ANY(differ))
            break;
    }
    while (len >= 8 && word_at(a + len - 8) == word_at(b + len - 8))
        len -= 8;
    while (len && a[len - 1] == b[len - 1])
        len--;
    return len;
}

size_t ff_common_suffix(struct ff_span a, struct ff_span b)
{
    size_t len = FF_MIN(a.len, b.len);
    return len - before_suffix(a.ptr + a.len - len, b.ptr + b.len - len, len);
}

#define ENDS_RUN(pointer) ((AT(pointer) == '\n') & (AT((pointer) + 1) != '\t'))

WIDEST static size_t skip_tabbed_lines(const char *text, size_t len)
{
    size_t at = 0;
    for (; at + 4 * WIDTH < len; at += 4 * WIDTH) {
        const char *block = text + at;
        bytes ends = ENDS_RUN(block) | ENDS_RUN(block + WIDTH) | ENDS_RUN(block + 2 * WIDTH) |
                     ENDS_RUN(block + 3 * WIDTH);
        if (ANY(ends))
            break;
    }
    for (const char *end; (end = memchr(text + at, '\n', len - at));) {
        at = (size_t)(end - text) + 1;
        if (at == len || text[at] != '\t')
            return at;
    }
    return len;
}

size_t ff_skip_tabbed_lines(struct ff_span text)
{
    return skip_tabbed_lines(text.ptr, text.len);
}

/* One bit for each of 64 bytes, set where it is `byte`. */
static inline uint64_t places_of(const char *text, char byte)
{
    uint64_t bits = 0;
#if defined(__SSE2__)
#pragma GCC unroll 4
    for (int i = 0; i < 64; i += 16) {
        __m128i same =
            _mm_cmpeq_epi8(_mm_loadu_si128((const void *)(text + i)), _mm_set1_epi8(byte));
        bits |= (uint64_t)_mm_movemask_epi8(same) << i;
    }
#elif defined(__aarch64__)
    const uint8x16_t weights = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
    uint8x16_t same[4];
    for (size_t i = 0; i < 4; i++)
        same[i] =
            vceqq_u8(vld1q_u8((const uint8_t *)text + 16 * i), vdupq_n_u8((uint8_t)byte)) & weights;
    uint8x16_t sums = vpaddq_u8(vpaddq_u8(same[0], same[1]), vpaddq_u8(same[2], same[3]));
    bits = vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(sums, sums)), 0);
#else
    for (int i = 0; i < 64; i++)
        bits |= (uint64_t)(text[i] == byte) << i;
#endif
    return bits;
}

size_t ff_find_all(struct ff_span text, char byte, uint32_t *offsets)
{
    size_t count = 0;
    for (size_t at = 0; at < text.len; at += 64) {
        uint64_t bits = places_of(text.ptr + at, byte);
        if (text.len - at < 64)
            bits &= ((uint64_t)1 << (text.len - at)) - 1;
        /* Two are written whether or not they are there, since a branch would be mispredicted. */
        do {
#pragma GCC unroll 2
            for (int i = 0; i < 2; i++) {
                offsets[count] = (uint32_t)at + (uint32_t)__builtin_ctzll(bits | (uint64_t)1 << 63);
                count += bits != 0;
                bits &= bits - 1;
            }
        } while (bits);
    }
    return count;
}
