/* All that naming and unwinding know of the processor. This is x86-64. */
#ifndef FF_SYMBOLS_ARCH_H
#define FF_SYMBOLS_ARCH_H

#include <elf.h>

#include "base/span.h"

/* Numbered as in the psABI's DWARF mapping. */
enum ff_register {
    FF_REG_AX,
    FF_REG_DX,
    FF_REG_CX,
    FF_REG_BX,
    FF_REG_SI,
    FF_REG_DI,
    FF_REG_FP,
    FF_REG_SP,
    FF_REG_R8,
    FF_REG_R9,
    FF_REG_R10,
    FF_REG_R11,
    FF_REG_R12,
    FF_REG_R13,
    FF_REG_R14,
    FF_REG_R15,
    FF_REG_PC,
    FF_REG_COUNT
};

enum {
    FF_ARCH_MACHINE = EM_X86_64,
    FF_ARCH_INDIRECT_RELOCATION = R_X86_64_IRELATIVE,
    /* The registers that a call leaves as they were, unless a rule says where they went. */
    FF_ARCH_PRESERVED = 1 << FF_REG_BX | 1 << FF_REG_FP | 1 << FF_REG_R12 | 1 << FF_REG_R13 |
                        1 << FF_REG_R14 | 1 << FF_REG_R15,
    /* A frame pointer points at the caller's, which the return address follows. */
    FF_ARCH_WORD = 8,
    FF_ARCH_FRAME_RECORD = 16,
    FF_ARCH_LONGEST_CALL = 7,
};

/* The bits of perf_event_attr.sample_regs_user that are worth asking for: all general registers. */
#define FF_ARCH_PERF_REGISTERS UINT64_C(0xff01ff)

/* The register for a bit of sample_regs_user, or FF_REG_COUNT if it is of no use. */
static inline enum ff_register ff_register_of_perf_bit(unsigned bit)
{
    static const uint8_t first[] = {FF_REG_AX, FF_REG_BX, FF_REG_CX, FF_REG_DX, FF_REG_SI,
                                    FF_REG_DI, FF_REG_FP, FF_REG_SP, FF_REG_PC};
    if (bit < sizeof first)
        return first[bit];
    return bit >= 16 && bit < 24 ? FF_REG_R8 + (bit - 16) : FF_REG_COUNT;
}

/* Estimates from machine code, for guess.c. The first is for the last function in `code` that sets
 * up a frame pointer. */
uint64_t ff_arch_size_of_locals(struct ff_span code);
bool ff_arch_ends_in_call(struct ff_span code);

/* What a PLT stub leads to. */
struct ff_stub {
    uint64_t slot;   /* of the global offset table, or 0 */
    uint32_t index;  /* of its relocation, or FF_NONE */
    uint32_t pushed; /* bytes on the stack above the return address */
};

/* The stub at `address`, in a section that starts at `base`. */
struct ff_stub ff_arch_decode_stub(struct ff_span section, uint64_t base, uint64_t address);

#endif
