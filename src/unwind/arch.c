#include "unwind/arch.h"

#define PUSH_RBP 0x55
#define MOV_RSP_TO_RBP "\x48\x89\xe5"
#define SUB_BYTE_FROM_RSP "\x48\x83\xec"
#define SUB_LONG_FROM_RSP "\x48\x81\xec"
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
