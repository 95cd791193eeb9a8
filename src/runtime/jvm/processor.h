/* How HotSpot lays out its frames on one processor. To add one, write its file and list it in
 * jvm.c. */
#ifndef FF_RUNTIME_JVM_PROCESSOR_H
#define FF_RUNTIME_JVM_PROCESSOR_H

#include "arch/arch.h"

enum { FF_HOTSPOT_IN_REGISTER = -1, FF_HOTSPOT_MAX_RULES = 6, FF_HOTSPOT_CODE_WINDOW = 96 };

/* One way to find a frame's caller. */
struct ff_hotspot_rule {
    uint8_t base;        /* the register that `pc_at` and `fp_at` count from */
    uint8_t pc_register; /* holds the return address, if `pc_at` is FF_HOTSPOT_IN_REGISTER */
    uint8_t sp_register; /* plus `sp_offset`, it is the caller's SP */
    int32_t pc_at, fp_at, sp_offset;
};

/* The likeliest first. The walk takes the first that leads to a real frame. */
struct ff_hotspot_rules {
    struct ff_hotspot_rule items[FF_HOTSPOT_MAX_RULES];
    uint8_t count;
};

/* Where a thread was interrupted. */
struct ff_hotspot_code {
    struct ff_span before, after; /* the instructions on each side */
    uint32_t frame_size;          /* in bytes, with the frame record; 0 if it is not fixed */
    bool in_prologue;             /* before the place from which HotSpot calls the frame complete */
};

struct ff_hotspot_processor {
    unsigned machine;

    /* An interpreted frame, in bytes below its frame pointer. */
    uint8_t sender_sp_below, method_below, cache_below, bytecode_below, fixed_size;
    /* By DWARF number: the method that is being entered, and the bytecode that is being run. */
    uint8_t method_register, bytecode_register;

    /* These add rules for an interrupted thread, where the frame may be partly built or gone. */

    /* In a compiled method or a stub. The caller adds the rule for a whole frame. */
    void (*compiled)(const struct ff_hotspot_code *code, struct ff_hotspot_rules *rules);
    /* In code that has no frame and jumps on to a method, such as an adapter. */
    void (*passing)(struct ff_hotspot_rules *rules);
    /* In the interpreter. The code is a whole method entry, or else a window. Each adds no rule
     * where the frame pointer is the method's own. */
    void (*entering)(const struct ff_hotspot_code *code, struct ff_hotspot_rules *rules);
    void (*leaving)(const struct ff_hotspot_code *code, struct ff_hotspot_rules *rules);

    /* How many bytes a compiled method has put on the stack for a moment, around a call to a stub.
     */
    uint32_t (*pushed)(const struct ff_hotspot_code *code);
    /* Where the call that ends `before`, at `pc`, leads; 0 if that cannot be told. */
    uint64_t (*call_target)(struct ff_span before, uint64_t pc);
    /* Whether a stub that starts so puts a frame record on the stack first. */
    bool (*starts_with_record)(struct ff_span code);
};

extern const struct ff_hotspot_processor ff_hotspot_x86_64, ff_hotspot_aarch64;

static inline void ff_hotspot_add_rule(struct ff_hotspot_rules *rules, struct ff_hotspot_rule rule)
{
    if (rules->count < FF_HOTSPOT_MAX_RULES)
        rules->items[rules->count++] = rule;
}

/* For a frame that ends in a frame record, `size` bytes above the register. */
static inline struct ff_hotspot_rule ff_hotspot_whole_frame(uint8_t base, uint32_t size)
{
    return (struct ff_hotspot_rule){.base = base,
                                    .sp_register = base,
                                    .pc_at = (int32_t)size - FF_ARCH_WORD,
                                    .fp_at = (int32_t)size - FF_ARCH_FRAME_RECORD,
                                    .sp_offset = (int32_t)size};
}

#endif
