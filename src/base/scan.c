#include "base/scan.h"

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
