/* The loops of scan.c, which includes this once for each instruction set. It first defines:
 *
 *   NAMED(name)  the name of this set's version of something
 *   TARGET       the attribute that allows the set's instructions
 *   NAMED(bytes) a vector of bytes, whose size divides STRIDE
 *   NAMED(any)   whether a comparison holds for any byte of a vector
 *   NAMED(bits)  one bit for each of STRIDE bytes, from the vectors of their comparisons */
#define WIDTH sizeof(NAMED(bytes))
#define PARTS (STRIDE / WIDTH)
#define PART(pointer, i) (*(const NAMED(bytes) *)((pointer) + (i)*WIDTH))
#define EACH_PART _Pragma("GCC unroll 4") for (size_t i = 0; i < PARTS; i++)

TARGET static inline uint64_t NAMED(places_of)(const char *text, char byte)
{
    NAMED(bytes) same[PARTS];
    EACH_PART same[i] = PART(text, i) == (signed char)byte;
    return NAMED(bits)(same);
}

/* NAMED(bits) for comparisons that seldom hold. */
TARGET static inline uint64_t NAMED(rare_bits)(const NAMED(bytes) * found)
{
    NAMED(bytes) all = {0};
    EACH_PART all |= found[i];
    return NAMED(any)(all) ? NAMED(bits)(found) : 0;
}

TARGET static inline uint64_t NAMED(differences)(const char *a, const char *b)
{
    NAMED(bytes) differ[PARTS];
    EACH_PART differ[i] = PART(a, i) != PART(b, i);
    return NAMED(rare_bits)(differ);
}

TARGET static size_t NAMED(count_lines)(const char *text, size_t len)
{
    size_t count = 0, at = 0;
    for (; at + STRIDE <= len; at += STRIDE)
        count += (size_t)__builtin_popcountll(NAMED(places_of)(text + at, '\n'));
    for (; at < len; at++)
        count += text[at] == '\n';
    return count;
}

TARGET static size_t NAMED(common_prefix)(const char *a, const char *b, size_t len)
{
    size_t at = 0;
    for (uint64_t bits; at + STRIDE <= len; at += STRIDE)
        if ((bits = NAMED(differences)(a + at, b + at)))
            return at + (size_t)__builtin_ctzll(bits);
    while (at + 8 <= len && word_at(a + at) == word_at(b + at))
        at += 8;
    while (at < len && a[at] == b[at])
        at++;
    return at;
}

/* Returns how much of the start differs. */
TARGET static size_t NAMED(before_suffix)(const char *a, const char *b, size_t len)
{
    for (uint64_t bits; len >= STRIDE; len -= STRIDE)
        if ((bits = NAMED(differences)(a + len - STRIDE, b + len - STRIDE)))
            return len - (size_t)__builtin_clzll(bits);
    while (len >= 8 && word_at(a + len - 8) == word_at(b + len - 8))
        len -= 8;
    while (len && a[len - 1] == b[len - 1])
        len--;
    return len;
}

/* Which bytes are newlines that no tab follows. */
TARGET static inline NAMED(bytes) NAMED(run_ends)(const char *text, size_t part)
{
    return (PART(text, part) == '\n') & (PART(text + 1, part) != '\t');
}

TARGET static size_t NAMED(skip_tabbed_lines)(const char *text, size_t len)
{
    size_t at = 0;
    for (; at + 4 * STRIDE < len; at += 4 * STRIDE) {
        NAMED(bytes) all = {0};
#pragma GCC unroll 16
        for (size_t i = 0; i < 4 * PARTS; i++)
            all |= NAMED(run_ends)(text + at, i);
        if (NAMED(any)(all))
            break;
    }
    for (; at + STRIDE < len; at += STRIDE) {
        NAMED(bytes) ends[PARTS];
        EACH_PART ends[i] = NAMED(run_ends)(text + at, i);
        uint64_t bits = NAMED(rare_bits)(ends);
        if (bits)
            return at + (size_t)__builtin_ctzll(bits) + 1;
    }
    while (++at < len)
        if (text[at - 1] == '\n' && text[at] != '\t')
            return at;
    return len;
}

TARGET static size_t NAMED(find_all)(const char *text, size_t len, char byte, uint32_t *offsets)
{
    uint32_t *next = offsets;
    for (size_t at = 0; at < len; at += STRIDE) {
        uint64_t bits = NAMED(places_of)(text + at, byte);
        if (len - at < STRIDE)
            bits &= ((uint64_t)1 << (len - at)) - 1;
        /* Two are written whether or not they are there, since a branch would be mispredicted. */
        uint32_t *place = next;
        next += __builtin_popcountll(bits);
        do {
#pragma GCC unroll 2
            for (int i = 0; i < 2; i++, bits &= bits - 1)
                *place++ = (uint32_t)at + (uint32_t)__builtin_ctzll(bits | (uint64_t)1 << 63);
        } while (bits);
    }
    return (size_t)(next - offsets);
}

static const struct kernels NAMED(kernels) = {NAMED(count_lines), NAMED(common_prefix),
                                              NAMED(before_suffix), NAMED(skip_tabbed_lines),
                                              NAMED(find_all)};

#undef WIDTH
#undef PARTS
#undef PART
#undef EACH_PART
#undef NAMED
#undef TARGET
