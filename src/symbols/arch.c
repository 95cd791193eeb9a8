#include "symbols/arch.h"

#include "base/array.h"

#define PUSH_RBP 0x55
#define MOV_RSP_TO_RBP "\x48\x89\xe5"
#define SUB_BYTE_FROM_RSP "\x48\x83\xec"
#define SUB_LONG_FROM_RSP "\x48\x81\xec"
#define ENDBR64 "\xf3\x0f\x1e\xfa"
#define BND "\xf2"
#define JUMP_THROUGH_SLOT "\xff\x25"
#define PUSH_SLOT "\xff\x35"
#define PUSH_INDEX "\x68"
enum { LONGEST_PROLOGUE = 128, PAGE = 4096 };

/* What follows the last setting up of a frame pointer. Compilers put other work between its two
 * instructions. */
static struct ff_span find_prologue(struct ff_span code)
{
    for (size_t at = code.len; at-- > 1;) {
        size_t before = FF_MIN(at, LONGEST_PROLOGUE / 4);
        if (ff_span_starts(ff_span_from(code, at), MOV_RSP_TO_RBP) &&
            memchr(code.ptr + at - before, PUSH_RBP, before))
            return ff_span_head(ff_span_from(code, at), LONGEST_PROLOGUE);
    }
    return FF_SPAN("");
}

/* A large frame may be made a page at a time. */
uint64_t ff_arch_size_of_locals(struct ff_span code)
{
    struct ff_span prologue = find_prologue(code);
    uint64_t total = 0;
    for (; prologue.len; prologue = ff_span_from(prologue, 1)) {
        int32_t size;
        if (prologue.len >= 4 && ff_span_starts(prologue, SUB_BYTE_FROM_RSP))
            size = (uint8_t)prologue.ptr[3] < 0x80 ? (uint8_t)prologue.ptr[3] : 0;
        else if (prologue.len >= 7 && ff_span_starts(prologue, SUB_LONG_FROM_RSP))
            memcpy(&size, prologue.ptr + 3, sizeof size);
        else
            continue;
        total += (uint64_t)FF_MAX(size, 0);
        if (size != PAGE)
            break;
    }
    return total;
}

/* A direct call is E8 and four bytes. An indirect one is FF, then a byte with 2 in its middle. */
bool ff_arch_ends_in_call(struct ff_span code)
{
    const unsigned char *end = (const unsigned char *)code.ptr + code.len;
    for (size_t back = 2; back <= code.len; back++)
        if ((back == 5 && *(end - back) == 0xe8) ||
            (*(end - back) == 0xff && (*(end - back + 1) >> 3 & 7) == 2))
            return true;
    return false;
}

static bool eat_instruction(struct ff_span *code, const char *opcode, int32_t *operand)
{
    if (code->len < strlen(opcode) + sizeof *operand || !ff_span_eat(code, opcode))
        return false;
    memcpy(operand, code->ptr, sizeof *operand);
    *code = ff_span_from(*code, sizeof *operand);
    return true;
}

/* A stub jumps through a slot, or pushes the index of a relocation for the dynamic linker, or does
 * one and then the other. The first is reached with an index pushed, and pushes a slot as well. */
struct ff_stub ff_arch_decode_stub(struct ff_span section, uint64_t base, uint64_t address)
{
    /* Stubs that only jump are padded to 8 bytes with a two-byte no-op. */
    size_t size = ff_span_starts(ff_span_from(section, 6), "\x66\x90") ? 8 : 16;
    struct ff_span code = ff_span_head(ff_span_from(section, (address - base) / size * size), size);
    struct ff_stub stub = {.index = FF_NONE};
    int32_t operand;
    ff_span_eat(&code, ENDBR64);
    ff_span_eat(&code, BND);
    if (eat_instruction(&code, JUMP_THROUGH_SLOT, &operand))
        stub.slot = base + (uint64_t)(code.ptr - section.ptr) + (uint64_t)(int64_t)operand;
    if (eat_instruction(&code, PUSH_INDEX, &operand))
        stub.index = (uint32_t)operand;
    else if (eat_instruction(&code, PUSH_SLOT, &operand))
        stub.pushed = FF_ARCH_WORD;
    else
        return stub;
    if (address >= base + (uint64_t)(code.ptr - section.ptr))
        stub.pushed += FF_ARCH_WORD;
    return stub;
}
