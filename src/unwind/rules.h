/* How to get from a frame to its caller's, worked out once for each address. The CFA (canonical
 * frame address) is the caller's stack pointer. */
#ifndef FF_UNWIND_RULES_H
#define FF_UNWIND_RULES_H

#include <elfutils/libdw.h>
#include <pthread.h>

#include "base/hash.h"
#include "unwind/unwind.h"

enum ff_rule_kind {
    FF_RULE_NONE,
    FF_RULE_OUTERMOST,
    FF_RULE_SWITCH,  /* the outermost frame of this stack, unless its frame pointer leads on */
    FF_RULE_PLAIN,   /* what compilers emit for nearly all code */
    FF_RULE_GENERAL, /* signal frames, PLT stubs, realigned stacks, assembly */

    /* From the code. */
    FF_RULE_INFERRED, /* a plain rule, to be believed only if it leads to a return address */
    FF_RULE_SIGNAL,   /* a signal handler returns here */
    FF_RULE_ENDLESS,  /* the function never returns, so its code does not tell */
};

enum { FF_MAX_SAVED = 12 };

struct ff_rule {
    uint8_t kind;
    /* A plain rule: the CFA is a register plus an offset, and registers are saved below it. */
    uint8_t cfa_register, saved_count;
    uint8_t saved[FF_MAX_SAVED];
    uint16_t saved_below[FF_MAX_SAVED];
    bool has_code;         /* of FF_RULE_NONE: ff_rules_infer() may do better */
    bool sets_fp_soon;     /* the frame record is stored, but FP is still the caller's */
    uint16_t return_below; /* 0 if the return address is still where the call put it */
    uint16_t fp_below;     /* FP's entry in `saved_below`, or 0 */
    int32_t cfa_offset;
    uint32_t general; /* a general rule: its index */
};

struct ff_general_rule {
    /* Runs of ff_rules.ops; empty where there is no rule. */
    struct ff_ops {
        uint32_t first, count;
    } cfa, registers[FF_REG_COUNT];
    bool is_signal_frame;
};

/* Empty when zeroed. Equal plain rules are kept once, so that those in use stay in cache. */
struct ff_rules {
    struct ff_map by_place, by_content;
    FF_ARRAY(struct ff_rule) rules;
    FF_ARRAY(struct ff_general_rule) general;
    FF_ARRAY(Dwarf_Op) ops;
    struct ff_rules *source; /* if set, new rules are copied from it, under its lock */
    pthread_mutex_t lock;
};

const struct ff_rule *ff_rules_learn(struct ff_rules *rules, const struct ff_arch *arch,
                                     struct ff_binary *binary, uint64_t place);

/* Never NULL; valid until the next call. Always pass the same `arch` with a given binary. */
static inline const struct ff_rule *ff_rules_find(struct ff_rules *rules,
                                                  const struct ff_arch *arch,
                                                  struct ff_binary *binary, uint64_t place)
{
    uint32_t id = ff_map_get(&rules->by_place, (uintptr_t)binary, place);
    return id == FF_NONE ? ff_rules_learn(rules, arch, binary, place) : &rules->rules.items[id];
}

/* The same, from the code. Here `place` is that of PC itself, even if it is a return address.
 */
const struct ff_rule *ff_rules_infer(struct ff_rules *rules, const struct ff_arch *arch,
                                     struct ff_binary *binary, uint64_t place, bool interrupted);

void ff_rules_free(struct ff_rules *rules);

#endif
