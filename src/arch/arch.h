/* What naming and unwinding need to know about a processor. Every processor is compiled in and
 * chosen by ELF machine, so a recording can be read on another kind of computer. To add one, write
 * its file and list it in arch.c. All are 64-bit and little-endian. */
#ifndef FF_ARCH_ARCH_H
#define FF_ARCH_ARCH_H

#include <elf.h>

#include "base/span.h"

/* Registers with a special role have the same number on every processor. Each processor numbers
 * its other registers from FF_REG_OTHER up. */
enum ff_register {
    FF_REG_PC,
    FF_REG_SP,
    FF_REG_FP,
    FF_REG_LINK, /* holds the return address after a call; never known on x86-64 */
    FF_REG_OTHER,
    FF_REG_COUNT = 34 /* also stands for "no register" */
};

#define FF_REG_BIT(which) (UINT64_C(1) << (which))

struct ff_registers {
    uint64_t known; /* FF_REG_BIT() of each value that is valid */
    uint64_t value[FF_REG_COUNT];
};

static inline bool ff_register_known(const struct ff_registers *registers, unsigned which)
{
    return registers->known >> which & 1;
}

static inline void ff_register_set(struct ff_registers *registers, unsigned which, uint64_t value)
{
    registers->value[which] = value;
    registers->known |= FF_REG_BIT(which);
}

/* A frame pointer points at a frame record: the caller's frame pointer, then the return address. */
enum { FF_ARCH_WORD = 8, FF_ARCH_FRAME_RECORD = 16 };

/* What a PLT stub leads to. */
struct ff_stub {
    uint64_t slot;   /* of the global offset table, or 0 */
    uint32_t index;  /* of its relocation, or FF_NONE */
    uint32_t pushed; /* bytes that the stub has put on the stack so far */
};

/* What one instruction does to the flow of control and to the stack. */
struct ff_instruction {
    enum {
        FF_FLOW_STOPS, /* it traps, or is not understood */
        FF_FLOW_NEXT,
        FF_FLOW_CALLS,
        FF_FLOW_BRANCHES, /* to `target`, or to the next */
        FF_FLOW_JUMPS,
        FF_FLOW_JUMPS_INDIRECTLY,
        FF_FLOW_RETURNS,
        FF_FLOW_LOSES_SP,     /* it goes on, with SP moved by an amount that is not known */
        FF_FLOW_NEEDS_FP,     /* it goes on, having first copied the frame pointer to SP */
        FF_FLOW_NEEDS_KEEPER, /* the same with `keeper` */
    } flow;
    unsigned size;
    int64_t target;    /* from the instruction's start; 0 if it is not known */
    int64_t sp_change; /* after any load or store */
    bool sets_fp;      /* it points the frame pointer at SP + `slot` */
    /* Any other register that it points at SP + `slot`, or from which it restores SP; or 0. */
    uint8_t keeper;
    /* Up to two registers that it moves to or from adjacent words, from SP + `slot` upwards. */
    bool stores;
    uint8_t moved_count, moved[2];
    int64_t slot;
};

struct ff_arch {
    unsigned machine; /* such as EM_X86_64 */
    const char *name; /* as uname gives it */

    /* The register for each DWARF register number, and for each bit of perf's sample_regs_user. */
    const uint8_t *dwarf_registers, *perf_registers;
    unsigned dwarf_count;
    uint64_t perf_mask; /* the bits that `perf_registers` covers, which samplers ask for */
    uint64_t preserved; /* FF_REG_BIT() of each callee-saved register */

    unsigned call_pushes;       /* bytes; 0 if a call puts the return address in FF_REG_LINK */
    uint64_t code_address_mask; /* clears the signature from a signed return address */

    unsigned indirect_relocation; /* such as R_X86_64_IRELATIVE */
    /* Decodes the stub at `address`, in a section that starts at `base`. */
    struct ff_stub (*decode_stub)(struct ff_span section, uint64_t base, uint64_t address);

    /* For guessing a lost frame pointer. The first estimates the bytes between SP and the frame
     * record of the last function in `code` that sets one up. */
    uint64_t (*size_of_locals)(struct ff_span code);
    bool (*ends_in_call)(struct ff_span code);
    unsigned longest_call; /* in bytes */

    /* For a function that keeps a frame pointer: whether, at offset `at`, it has not set that up
     * yet or has taken it down. `size` is then the bytes between SP and the return address. */
    bool (*lacks_frame_record)(struct ff_span function, uint64_t at, uint32_t *size);

    /* For code without call frame information. Decodes the instruction that `code` starts with. */
    struct ff_instruction (*decode)(struct ff_span code);
    /* The code to which a signal handler returns, and to which a thread's first function does. */
    struct ff_span signal_return, thread_exit;
    /* At `signal_return`, the interrupted registers lie this far above SP, in this order. */
    unsigned signal_context, signal_register_count;
    const uint8_t *signal_registers;
};

extern const struct ff_arch ff_arch_x86_64, ff_arch_aarch64;

/* These are NULL if the processor is not supported. */
const struct ff_arch *ff_arch_of_machine(unsigned machine);
const struct ff_arch *ff_arch_named(struct ff_span name);

/* FF_REG_COUNT for a register that is not tracked. */
static inline unsigned ff_register_of_dwarf(const struct ff_arch *arch, uint64_t number)
{
    return number < arch->dwarf_count ? arch->dwarf_registers[number] : FF_REG_COUNT;
}

/* From a perf sample: `values` holds 8 bytes, not necessarily aligned, for each bit of `mask`. */
void ff_registers_from_perf(struct ff_registers *registers, const struct ff_arch *arch,
                            uint64_t mask, const void *values);
/* The bits of sample_regs_user for a set of FF_REG_BIT()s. */
uint64_t ff_perf_mask_of(const struct ff_arch *arch, uint64_t registers);

#endif
