/* The format is that of RFC 1951, section 3.2. */
#include "base/compression/last_block.h"

#include <endian.h>

enum { STORED, FIXED, DYNAMIC };
enum { MAX_CODE_BITS = 15, TABLE_BITS = 10, TABLE_SIZE = 1 << TABLE_BITS };
enum { END_OF_BLOCK = 256, MAX_SYMBOLS = 288, MAX_DISTANCES = 32, LENGTH_SYMBOLS = 19 };
enum alphabet { LITERALS, DISTANCES, CODE_LENGTHS };

struct bits {
    const char *data;
    size_t at, size;
};

/* A symbol, and how many bits it takes together with its extra ones. */
struct step {
    uint16_t symbol, size;
};

struct code {
    enum alphabet alphabet;
    struct step table[TABLE_SIZE]; /* by the next bits; a size of 0 means that the code is longer */
    uint16_t counts[MAX_CODE_BITS + 1], sorted[MAX_SYMBOLS];
};

/* At least 57 bits. */
static inline uint64_t peek(struct bits bits)
{
    uint64_t word;
    memcpy(&word, bits.data + bits.at / 8, sizeof word);
    return le64toh(word) >> bits.at % 8;
}

static unsigned take(struct bits *bits, unsigned count)
{
    unsigned value = (unsigned)peek(*bits) & ((1U << count) - 1);
    bits->at += count;
    return value;
}

static struct step step_of(enum alphabet alphabet, unsigned symbol, unsigned length)
{
    enum { FIRST_WITH_EXTRA = 265, LONGEST_MATCH = 285 };
    if (alphabet == DISTANCES && symbol >= 2)
        length += symbol / 2 - 1;
    if (alphabet == LITERALS && symbol >= FIRST_WITH_EXTRA && symbol < LONGEST_MATCH)
        length += (symbol - FIRST_WITH_EXTRA) / 4 + 1;
    return (struct step){(uint16_t)symbol, (uint16_t)length};
}

/* A code's first bit is its highest, and the lowest in the data. */
static unsigned reversed(unsigned code, unsigned length)
{
    code = (code & 0x5555) << 1 | (code >> 1 & 0x5555);
    code = (code & 0x3333) << 2 | (code >> 2 & 0x3333);
    code = (code & 0x0f0f) << 4 | (code >> 4 & 0x0f0f);
    return (unsigned)__builtin_bswap16((uint16_t)code) >> (16 - length);
}

static void make_code(struct code *code, enum alphabet alphabet, const uint8_t *lengths,
                      unsigned count)
{
    *code = (struct code){.alphabet = alphabet};
    for (unsigned symbol = 0; symbol < count; symbol++)
        code->counts[lengths[symbol]] += lengths[symbol] != 0;
    unsigned next_code[MAX_CODE_BITS + 1] = {0}, next_place[MAX_CODE_BITS + 1] = {0};
    for (unsigned length = 1; length <= MAX_CODE_BITS; length++) {
        next_code[length] = (next_code[length - 1] + code->counts[length - 1]) * 2;
        next_place[length] = next_place[length - 1] + code->counts[length - 1];
    }
    for (unsigned symbol = 0; symbol < count; symbol++) {
        unsigned length = lengths[symbol];
        if (length)
            code->sorted[next_place[length]++] = (uint16_t)symbol;
        if (!length || length > TABLE_BITS)
            continue;
        struct step step = step_of(alphabet, symbol, length);
        for (unsigned at = reversed(next_code[length]++, length); at < TABLE_SIZE;
             at += 1U << length)
            code->table[at] = step;
    }
}

/* The codes of one length are consecutive numbers. Bits that are no code end the block. */
static struct step decode_long(const struct code *code, uint64_t word)
{
    for (unsigned length = 1, rank = 0, place = 0; length <= MAX_CODE_BITS; length++, word >>= 1) {
        rank = rank * 2 + (word & 1);
        if (rank < code->counts[length])
            return step_of(code->alphabet, code->sorted[place + rank], length);
        rank -= code->counts[length];
        place += code->counts[length];
    }
    return (struct step){END_OF_BLOCK, 1};
}

static inline struct step decode(const struct code *code, uint64_t word)
{
    struct step step = code->table[word % TABLE_SIZE];
    return step.size ? step : decode_long(code, word);
}

static void make_fixed_codes(struct code *literals, struct code *distances)
{
    uint8_t lengths[MAX_SYMBOLS];
    for (unsigned symbol = 0; symbol < MAX_SYMBOLS; symbol++)
        lengths[symbol] = symbol < 144 || symbol >= 280 ? 8 : symbol < END_OF_BLOCK ? 9 : 7;
    make_code(literals, LITERALS, lengths, MAX_SYMBOLS);
    make_code(distances, DISTANCES, memset(lengths, 5, MAX_DISTANCES), MAX_DISTANCES);
}

static bool read_codes(struct bits *bits, struct code *literals, struct code *distances)
{
    enum { REPEAT = 16, FEW_ZEROS, MANY_ZEROS };
    static const uint8_t order[LENGTH_SYMBOLS] = {16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
                                                  11, 4,  12, 3, 13, 2, 14, 1, 15};
    unsigned literal_count = take(bits, 5) + END_OF_BLOCK + 1;
    unsigned total = literal_count + take(bits, 5) + 1;
    uint8_t lengths[MAX_SYMBOLS + MAX_DISTANCES] = {0};
    for (unsigned i = 0, count = take(bits, 4) + 4; i < count; i++)
        lengths[order[i]] = (uint8_t)take(bits, 3);
    struct code of_lengths;
    make_code(&of_lengths, CODE_LENGTHS, lengths, LENGTH_SYMBOLS);
    for (unsigned done = 0, run; done < total; done += run) {
        struct step step = decode(&of_lengths, peek(*bits));
        bits->at += step.size;
        run = step.symbol == REPEAT       ? take(bits, 2) + 3
              : step.symbol == FEW_ZEROS  ? take(bits, 3) + 3
              : step.symbol == MANY_ZEROS ? take(bits, 7) + 11
                                          : 1;
        if (run > total - done || bits->at > bits->size)
            return false;
        int repeated = step.symbol == REPEAT && done ? lengths[done - 1] : 0;
        memset(lengths + done, step.symbol < REPEAT ? step.symbol : repeated, run);
    }
    make_code(literals, LITERALS, lengths, literal_count);
    make_code(distances, DISTANCES, lengths + literal_count, total - literal_count);
    return true;
}

/* Returns where the block ends. */
static size_t skip_symbols(struct bits bits, const struct code *literals,
                           const struct code *distances)
{
    for (struct step step = {0}; step.symbol != END_OF_BLOCK && bits.at < bits.size;) {
        uint64_t word = peek(bits);
        step = decode(literals, word);
        bits.at += step.size;
        if (step.symbol > END_OF_BLOCK)
            bits.at += decode(distances, word >> step.size).size;
    }
    return bits.at;
}

bool ff_find_last_block(struct ff_span deflated, struct ff_deflate_block *block)
{
    struct bits bits = {deflated.ptr, 0, deflated.len * 8};
    struct code literals, distances;
    while (bits.at < bits.size) {
        block->start = bits.at;
        bool is_last = take(&bits, 1);
        unsigned type = take(&bits, 2);
        if (type == STORED) {
            bits.at += -bits.at % 8;
            size_t size = take(&bits, 16);
            bits.at += 16 + size * 8;
        } else {
            if (type == FIXED)
                make_fixed_codes(&literals, &distances);
            else if (type != DYNAMIC || !read_codes(&bits, &literals, &distances))
                return false;
            bits.at = skip_symbols(bits, &literals, &distances);
        }
        block->end = bits.at;
        if (is_last)
            return (bits.at + 7) / 8 == deflated.len;
    }
    return false;
}
