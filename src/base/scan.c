#include "base/scan.h"

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

/* The loops take this many bytes at a time. */
enum { STRIDE = 64 };

#define VECTOR(size) __attribute__((vector_size(size), aligned(1), may_alias))

struct kernels {
    size_t (*count_lines)(const char *text, size_t len);
    size_t (*common_prefix)(const char *a, const char *b, size_t len);
    size_t (*before_suffix)(const char *a, const char *b, size_t len);
    size_t (*skip_tabbed_lines)(const char *text, size_t len);
    size_t (*find_all)(const char *text, size_t len, char byte, uint32_t *offsets);
};

static uint64_t word_at(const char *pointer)
{
    uint64_t word;
    memcpy(&word, pointer, sizeof word);
    return word;
}

/* What every processor of its family has. */
#define NAMED(name) basic_##name
#define TARGET
typedef signed char basic_bytes VECTOR(16);

static inline bool basic_any(basic_bytes found)
{
    typedef uint64_t words VECTOR(16);
    return ((words)found)[0] | ((words)found)[1];
}

static inline uint64_t basic_bits(const basic_bytes *found)
{
    uint64_t bits = 0;
#if defined(__x86_64__)
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++)
        bits |= (uint64_t)_mm_movemask_epi8((__m128i)found[i]) << 16 * i;
#elif defined(__aarch64__)
    const uint8x16_t weights = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
    uint8x16_t sums =
        vpaddq_u8(vpaddq_u8((uint8x16_t)found[0] & weights, (uint8x16_t)found[1] & weights),
                  vpaddq_u8((uint8x16_t)found[2] & weights, (uint8x16_t)found[3] & weights));
    bits = vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(sums, sums)), 0);
#else
    for (int i = 0; i < STRIDE; i++)
        bits |= (uint64_t)(found[i / 16][i % 16] & 1) << i;
#endif
    return bits;
}

#include "base/scan_kernels.h"

#ifdef __x86_64__
#define NAMED(name) avx2_##name
#define TARGET __attribute__((target("avx2,bmi,popcnt")))
typedef signed char avx2_bytes VECTOR(32);

TARGET static inline bool avx2_any(avx2_bytes found)
{
    return _mm256_movemask_epi8((__m256i)found);
}

TARGET static inline uint64_t avx2_bits(const avx2_bytes *found)
{
    return (uint32_t)_mm256_movemask_epi8((__m256i)found[0]) |
           (uint64_t)_mm256_movemask_epi8((__m256i)found[1]) << 32;
}

#include "base/scan_kernels.h" // NOLINT(readability-duplicate-include)

#define NAMED(name) avx512_##name
#define TARGET __attribute__((target("avx512bw,bmi,popcnt")))
typedef signed char avx512_bytes VECTOR(64);

TARGET static inline uint64_t avx512_bits(const avx512_bytes *found)
{
    return _mm512_movepi8_mask((__m512i)*found);
}

TARGET static inline bool avx512_any(avx512_bytes found)
{
    return avx512_bits(&found);
}

#include "base/scan_kernels.h" // NOLINT(readability-duplicate-include)
#endif

static const struct kernels *fastest(void)
{
#ifdef __x86_64__
    /* Processors from before VBMI2 lower their clock to run AVX-512. */
    if (__builtin_cpu_supports("avx512vbmi2"))
        return &avx512_kernels;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi"))
        return &avx2_kernels;
#endif
    return &basic_kernels;
}

size_t ff_count_lines(struct ff_span text)
{
    return fastest()->count_lines(text.ptr, text.len);
}

size_t ff_common_prefix(struct ff_span a, struct ff_span b)
{
    return fastest()->common_prefix(a.ptr, b.ptr, FF_MIN(a.len, b.len));
}

size_t ff_common_suffix(struct ff_span a, struct ff_span b)
{
    size_t len = FF_MIN(a.len, b.len);
    return len - fastest()->before_suffix(a.ptr + a.len - len, b.ptr + b.len - len, len);
}

size_t ff_skip_tabbed_lines(struct ff_span text)
{
    return fastest()->skip_tabbed_lines(text.ptr, text.len);
}

size_t ff_find_all(struct ff_span text, char byte, uint32_t *offsets)
{
    return fastest()->find_all(text.ptr, text.len, byte, offsets);
}
