/* Recovers a call stack from registers and a copy of the stack's memory. */
#ifndef FF_UNWIND_UNWIND_H
#define FF_UNWIND_UNWIND_H

#include "symbols/arch.h"
#include "symbols/symbols.h"

/* SP and PC are required. A blocked thread, of which no more is known, has its frame pointer
 * guessed where a rule needs it. */
struct ff_registers {
    uint64_t value[FF_REG_COUNT];
    uint32_t known; /* a bit for each register */
};

static inline void ff_register_set(struct ff_registers *registers, enum ff_register which,
                                   uint64_t value)
{
    registers->value[which] = value;
    registers->known |= 1U << which;
}

/* From a perf sample: `values` holds 8 bytes, not necessarily aligned, for each bit of `mask`. */
void ff_registers_from_perf(struct ff_registers *registers, uint64_t mask, const void *values);

/* An executable mapping. */
struct ff_code {
    uint64_t start, end;
    uint64_t offset;          /* of `start` in the file */
    struct ff_binary *binary; /* NULL, or a JIT map, for anonymous memory */
};

struct ff_unwind_input {
    struct ff_registers registers;
    const void *stack; /* the memory from SP upwards; need not be aligned */
    size_t stack_size;
    /* Finds the mapping that holds `address`; false if there is none. It is asked only when the
     * walk leaves the mapping of the frame before. */
    bool (*find_code)(void *context, uint64_t address, struct ff_code *code);
    void *context;
};

enum ff_unwind_end {
    FF_UNWIND_COMPLETE,  /* it reached the outermost frame */
    FF_UNWIND_TRUNCATED, /* the next frame lies beyond the copied stack */
    FF_UNWIND_NO_RULE,   /* neither call frame information nor a frame pointer led further */
    FF_UNWIND_TOO_DEEP,  /* `addresses` is full */
};

struct ff_unwind_result {
    size_t count;
    enum ff_unwind_end end;
    struct ff_binary *binary; /* that of the last frame; may be NULL */
};

/* Holds the rules met so far, so each thread needs its own. It serves any number of processes, but
 * one store. NULL if memory ran out. */
struct ff_unwinder *ff_unwinder_new(void);
void ff_unwinder_free(struct ff_unwinder *unwinder);

/* Fills in `addresses`, innermost first, starting with PC. They are ready to be looked up: a return
 * address has had 1 subtracted, so that it lies within its call. It allocates and takes locks, so
 * it is not for signal handlers. */
struct ff_unwind_result ff_unwind(struct ff_unwinder *unwinder, const struct ff_unwind_input *input,
                                  uint64_t *addresses, size_t capacity);

#endif
