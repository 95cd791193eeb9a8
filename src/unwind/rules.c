#include "unwind/rules.h"

#include <dwarf.h>

#include "base/parallel.h"
#include "symbols/code.h"
#include "symbols/frame_info.h"
#include "symbols/jitdump/jitdump.h"
#include "unwind/lookahead.h"

/* In a key of `by_place`. No file is that large. */
#define INFERRED (UINT64_C(1) << 63)
#define INTERRUPTED (UINT64_C(1) << 62)

struct learner {
    struct ff_rules *rules;
    struct ff_rule *rule;
    const struct ff_arch *arch;
};

static struct ff_ops keep_ops(struct ff_rules *rules, const Dwarf_Op *ops, size_t count)
{
    if (!count || !FF_RESERVE(rules->ops, rules->ops.count + count))
        return (struct ff_ops){0};
    memcpy(rules->ops.items + rules->ops.count, ops, count * sizeof *ops);
    rules->ops.count += count;
    return (struct ff_ops){(uint32_t)(rules->ops.count - count), (uint32_t)count};
}

/* How far below the CFA a register is saved; 0 if its rule is of another kind. */
static uint16_t distance_below(const struct ff_rules *rules, struct ff_ops run)
{
    if (run.count != 2)
        return 0;
    const Dwarf_Op *ops = rules->ops.items + run.first;
    bool is_offset = ops[0].atom == DW_OP_call_frame_cfa && ops[1].atom == DW_OP_plus_uconst;
    return is_offset && -ops[1].number <= UINT16_MAX ? (uint16_t)-ops[1].number : 0;
}

static bool is_cfa_itself(const struct ff_rules *rules, struct ff_ops run)
{
    return !run.count ||
           (run.count == 2 && rules->ops.items[run.first].atom == DW_OP_call_frame_cfa &&
            rules->ops.items[run.first + 1].atom == DW_OP_stack_value);
}

static bool make_plain(const struct ff_rules *rules, const struct ff_arch *arch,
                       const struct ff_general_rule *general, struct ff_rule *rule)
{
    const Dwarf_Op *cfa = rules->ops.items + general->cfa.first;
    unsigned cfa_register = ff_register_of_dwarf(arch, cfa->number);
    struct ff_ops return_address = general->registers[FF_REG_PC];
    rule->return_below = distance_below(rules, return_address);
    if (general->is_signal_frame || general->cfa.count != 1 || cfa->atom != DW_OP_bregx ||
        cfa_register == FF_REG_COUNT || (int64_t)cfa->number2 != (int32_t)cfa->number2 ||
        (return_address.count && rule->return_below < FF_ARCH_WORD) ||
        !is_cfa_itself(rules, general->registers[FF_REG_SP]))
        return false;
    rule->cfa_register = (uint8_t)cfa_register;
    rule->cfa_offset = (int32_t)cfa->number2;
    for (unsigned which = 0; which < FF_REG_COUNT; which++) {
        if (which == FF_REG_PC || which == FF_REG_SP || which == FF_REG_LINK ||
            !general->registers[which].count)
            continue;
        uint16_t below = distance_below(rules, general->registers[which]);
        if (below < FF_ARCH_WORD || rule->saved_count == FF_MAX_SAVED)
            return false;
        rule->saved[rule->saved_count] = (uint8_t)which;
        rule->saved_below[rule->saved_count++] = below;
    }
    return true;
}

static void read_frame(void *context, Dwarf_Frame *frame)
{
    struct learner *learner = context;
    struct ff_rules *rules = learner->rules;
    const struct ff_arch *arch = learner->arch;
    struct ff_general_rule general = {0};
    size_t mark = rules->ops.count, count;
    Dwarf_Op room[3], *ops;
    int return_register = dwarf_frame_info(frame, NULL, NULL, &general.is_signal_frame);
    if (dwarf_frame_register(frame, return_register, room, &ops, &count) != 0)
        return;
    /* libdw gives no operations for "undefined", which marks the end of the stack, and also a NULL
     * pointer for "same value", which is valid only for a link register. */
    if (!count && (ops || arch->call_pushes)) {
        learner->rule->kind = ops ? FF_RULE_OUTERMOST : FF_RULE_NONE;
        return;
    }
    general.registers[FF_REG_PC] = keep_ops(rules, ops, count);
    if (dwarf_frame_cfa(frame, &ops, &count) == 0)
        general.cfa = keep_ops(rules, ops, count);
    for (int number = 0; number < (int)arch->dwarf_count; number++) {
        unsigned which = arch->dwarf_registers[number];
        if (which != FF_REG_PC && dwarf_frame_register(frame, number, room, &ops, &count) == 0)
            general.registers[which] = keep_ops(rules, ops, count);
    }

    if (general.cfa.count && make_plain(rules, arch, &general, learner->rule)) {
        learner->rule->kind = FF_RULE_PLAIN;
    } else if (general.cfa.count && FF_PUSH(rules->general, general)) {
        learner->rule->kind = FF_RULE_GENERAL;
        learner->rule->general = (uint32_t)rules->general.count - 1;
        return;
    }
    rules->ops.count = mark;
}

/* On x86-64, Go saves FP next to the return address. Where there is a link register, it saves that
 * at the bottom of the frame and FP just below the frame. */
static void make_sized(const struct ff_arch *arch, struct ff_frame_info info, struct ff_rule *rule)
{
    bool record_at_bottom = info.saves_frame_pointer && !arch->call_pushes;
    if (info.size >= (record_at_bottom ? UINT16_MAX : INT32_MAX) - FF_ARCH_WORD)
        return;
    rule->kind = FF_RULE_PLAIN;
    rule->cfa_register = FF_REG_SP;
    rule->cfa_offset = (int32_t)(info.size + arch->call_pushes);
    rule->return_below = record_at_bottom ? (uint16_t)info.size : 0;
    rule->saved_count = info.saves_frame_pointer;
    rule->saved[0] = FF_REG_FP;
    rule->saved_below[0] =
        record_at_bottom ? (uint16_t)(info.size + FF_ARCH_WORD) : FF_ARCH_FRAME_RECORD;
}

static void derive_rule(struct ff_rules *rules, const struct ff_arch *arch,
                        struct ff_binary *binary, uint64_t place, struct ff_rule *rule)
{
    struct learner learner = {rules, rule, arch};
    struct ff_frame_info info =
        (ff_is_jitdump(binary) ? ff_jitdump_frame_info : ff_binary_frame_info)(
            binary, place, arch->machine, read_frame, &learner);
    if (info.kind == FF_FRAME_OUTERMOST) {
        rule->kind = FF_RULE_OUTERMOST;
    } else if (info.kind == FF_FRAME_SWITCHING) {
        rule->kind = FF_RULE_SWITCH;
    } else if (info.kind == FF_FRAME_SIZED) {
        make_sized(arch, info, rule);
    } else if (info.kind == FF_FRAME_UNKNOWN && ff_binary_machine(binary) == arch->machine) {
        rule->has_code = true;
    }
}

static void work_out(struct ff_rules *rules, const struct ff_arch *arch, struct ff_binary *binary,
                     uint64_t place, struct ff_rule *rule)
{
    uint64_t within = place & ~(INFERRED | INTERRUPTED);
    if (place & INFERRED)
        ff_look_ahead(arch, binary, within, place & INTERRUPTED, rule);
    else
        derive_rule(rules, arch, binary, place, rule);
    for (unsigned i = 0; i < rule->saved_count; i++)
        if (rule->saved[i] == FF_REG_FP)
            rule->fp_below = rule->saved_below[i];
    /* It matters only for a leaf, whose place, unlike a caller's, is an instruction's start. */
    if (!arch->call_pushes && rule->return_below && within % arch->longest_call == 0)
        rule->sets_fp_soon = ff_sets_fp_soon(arch, binary, within);
}

/* `rule` is one of the source's, and becomes one of `rules`. */
static void copy_general(struct ff_rules *rules, struct ff_rule *rule)
{
    struct ff_general_rule general = rules->source->general.items[rule->general];
    const Dwarf_Op *ops = rules->source->ops.items;
    general.cfa = keep_ops(rules, ops + general.cfa.first, general.cfa.count);
    for (struct ff_ops *run = general.registers; run < general.registers + FF_REG_COUNT; run++)
        *run = keep_ops(rules, ops + run->first, run->count);
    rule->general = (uint32_t)rules->general.count;
    if (!general.cfa.count || !FF_PUSH(rules->general, general))
        rule->kind = FF_RULE_NONE;
}

/* Keeps the rule that lies past the last one, unless there is an equal one. */
static const struct ff_rule *keep_rule(struct ff_rules *rules, struct ff_binary *binary,
                                       uint64_t place)
{
    struct ff_digest content =
        ff_digest(&rules->rules.items[rules->rules.count], sizeof *rules->rules.items);
    uint32_t id = ff_map_get(&rules->by_content, content.low, content.high);
    if (id == FF_NONE) {
        id = (uint32_t)rules->rules.count++;
        ff_map_put(&rules->by_content, content.low, content.high, id);
    }
    ff_map_put(&rules->by_place, (uintptr_t)binary, place, id);
    return &rules->rules.items[id];
}

/* memset() also clears the padding, which is hashed with the rest. NULL if memory ran out. */
static struct ff_rule *blank_rule(struct ff_rules *rules)
{
    return FF_RESERVE(rules->rules, rules->rules.count + 1)
               ? memset(&rules->rules.items[rules->rules.count], 0, sizeof *rules->rules.items)
               : NULL;
}

static void copy_from_source(struct ff_rules *rules, const struct ff_arch *arch,
                             struct ff_binary *binary, uint64_t place, struct ff_rule *rule)
{
    struct ff_rules *source = rules->source;
    ff_lock_soon(&source->lock);
    uint32_t id = ff_map_get(&source->by_place, (uintptr_t)binary, place);
    struct ff_rule *blank = id == FF_NONE ? blank_rule(source) : NULL;
    if (blank)
        work_out(source, arch, binary, place, blank);
    if (blank || id != FF_NONE)
        memcpy(rule, blank ? keep_rule(source, binary, place) : &source->rules.items[id],
               sizeof *rule);
    if (rule->kind == FF_RULE_GENERAL)
        copy_general(rules, rule);
    pthread_mutex_unlock(&source->lock);
}

const struct ff_rule *ff_rules_learn(struct ff_rules *rules, const struct ff_arch *arch,
                                     struct ff_binary *binary, uint64_t place)
{
    static const struct ff_rule none = {.kind = FF_RULE_NONE};
    struct ff_rule *rule = blank_rule(rules);
    if (!rule)
        return &none;
    (rules->source ? copy_from_source : work_out)(rules, arch, binary, place, rule);
    return keep_rule(rules, binary, place);
}

const struct ff_rule *ff_rules_infer(struct ff_rules *rules, const struct ff_arch *arch,
                                     struct ff_binary *binary, uint64_t place, bool interrupted)
{
    uint64_t kind = INFERRED | (interrupted ? INTERRUPTED : 0);
    uint32_t id = ff_map_get(&rules->by_place, (uintptr_t)binary, place | kind);
    if (id != FF_NONE)
        return &rules->rules.items[id];
    uint64_t same = interrupted ? ff_place_with_same_rule(arch, binary, place) : place;
    const struct ff_rule *rule = ff_rules_find(rules, arch, binary, same | kind);
    if ((id = ff_map_get(&rules->by_place, (uintptr_t)binary, same | kind)) != FF_NONE)
        ff_map_put(&rules->by_place, (uintptr_t)binary, place | kind, id);
    return rule;
}

void ff_rules_free(struct ff_rules *rules)
{
    ff_map_free(&rules->by_place);
    ff_map_free(&rules->by_content);
    free(rules->rules.items);
    free(rules->general.items);
    free(rules->ops.items);
}
