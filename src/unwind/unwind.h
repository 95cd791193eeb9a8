/* Recovers a call stack from registers and a copy of the stack's memory. */
#ifndef FF_UNWIND_UNWIND_H
#define FF_UNWIND_UNWIND_H

#include "arch/arch.h"
#include "symbols/symbols.h"
#include "unwind/stack_copy.h"

/* An executable mapping. */
struct ff_code {
    uint64_t start, end;
    uint64_t offset;          /* of `start` in the file */
    struct ff_binary *binary; /* NULL, or a JIT map, for anonymous memory */
    void *owner;              /* if not NULL, its frames are offered to `step_owned` first */
};

/* A frame in code that has an owner, such as a language runtime. */
struct ff_owned_frame {
    const struct ff_code *code;
    uint64_t address; /* as stored in `addresses` */
    size_t index;     /* in `addresses` */
    bool interrupted; /* PC is where the thread stopped, not a return address */
    struct ff_registers *registers;
    struct ff_stack_copy *stack;
};

enum ff_step {
    FF_STEP_DECLINED,  /* the registers are unchanged: unwind it as native code */
    FF_STEP_NAMED,     /* the same, but where there is no rule the frame is that at FP */
    FF_STEP_DONE,      /* the registers are now the caller's; PC is the return address */
    FF_STEP_OUTERMOST, /* it has no caller */
    FF_STEP_FAILED,
};

struct ff_unwind_input {
    const struct ff_arch *arch;
    /* SP and PC are required. If FP is unknown, as for a blocked thread, it is guessed. */
    struct ff_registers registers;
    const void *stack; /* the memory from SP upwards; need not be aligned */
    size_t stack_size;
    /* Finds the mapping that holds `address`; false if there is none. It is asked only when the
     * walk leaves the mapping of the frame before. */
    bool (*find_code)(void *context, uint64_t address, struct ff_code *code);
    /* Required if any code has an owner. It may note what it finds and still decline. */
    enum ff_step (*step_owned)(void *context, const struct ff_owned_frame *frame);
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
    uint64_t depth;           /* how far that frame lies above SP, in bytes */
};

/* Holds the rules met so far, so each thread needs its own. It serves any number of processes, but
 * one store. NULL if memory ran out. */
struct ff_unwinder *ff_unwinder_new(void);
/* One that gets its rules from `source`, so that several threads work out each only once. The
 * source must outlive it, and be used for nothing else. */
struct ff_unwinder *ff_unwinder_new_sharing(struct ff_unwinder *source);
/* Accepts NULL. */
void ff_unwinder_free(struct ff_unwinder *unwinder);

/* Starts to load the parts of a stack, which starts at `sp`, that unwinding it is likely to read.
 */
void ff_unwinder_prefetch(const struct ff_unwinder *unwinder, const char *stack, size_t size,
                          uint64_t sp);

/* Fills in `addresses`, innermost first, starting with PC. They are ready to be looked up: a return
 * address has had 1 subtracted, so that it lies within its call. It allocates and takes locks, so
 * it is not for signal handlers. */
struct ff_unwind_result ff_unwind(struct ff_unwinder *unwinder, const struct ff_unwind_input *input,
                                  uint64_t *addresses, size_t capacity);

/* For a chain of frame records that the kernel followed from `leaf` to `next`. Where calls use a
 * link register, a function without a record of its own has its caller only there. Returns that
 * return address if so, or 0. Of the registers, it reads only FF_REG_LINK. */
uint64_t ff_skipped_caller(struct ff_unwinder *unwinder, const struct ff_unwind_input *input,
                           uint64_t leaf, uint64_t next);

#endif
