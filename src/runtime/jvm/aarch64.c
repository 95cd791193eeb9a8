/* HotSpot's frames on AArch64, and the instructions with which it builds and removes them. */
#include "runtime/jvm/processor.h"

/* DWARF numbers. The interpreter is handed its caller's SP in x13, and from JDK 20 in x19. As it
 * returns, that is in x20 or x9. */
enum { X9 = 9, X12 = 12, X13 = 13, X19 = 19, X20 = 20, X22 = 22 };
enum { SIZE = 4, INTERPRETED_FIXED_SIZE = 10 * FF_ARCH_WORD };

static struct ff_instruction instruction_at(struct ff_span code, size_t at)
{
    return ff_arch_aarch64.decode(ff_span_from(code, at));
}

/* The one that starts `back` instructions before the end. */
static struct ff_instruction instruction_before(struct ff_span code, size_t back)
{
    return instruction_at(code, code.len < back * SIZE ? code.len : code.len - back * SIZE);
}

static bool moves_record(struct ff_instruction instruction)
{
    return instruction.moved_count == 2 && instruction.moved[0] == FF_REG_FP &&
           instruction.moved[1] == FF_REG_LINK;
}

/* The return address and the caller's FP are in their registers, and `size` bytes are allocated. */
static struct ff_hotspot_rule unsaved(int64_t size)
{
    return (struct ff_hotspot_rule){.base = FF_REG_SP,
                                    .pc_register = FF_REG_LINK,
                                    .sp_register = FF_REG_SP,
                                    .pc_at = FF_HOTSPOT_IN_REGISTER,
                                    .fp_at = FF_HOTSPOT_IN_REGISTER,
                                    .sp_offset = (int32_t)size};
}

/* An interpreted caller's SP may lie below ours. It is found by its FP, so any SP will do for it.
 */
static void add_with_sp_in(unsigned first, unsigned second, struct ff_hotspot_rule rule,
                           struct ff_hotspot_rules *rules)
{
    struct ff_hotspot_rule plain = rule;
    rule.sp_offset = 0;
    rule.sp_register = (uint8_t)ff_register_of_dwarf(&ff_arch_aarch64, first);
    ff_hotspot_add_rule(rules, rule);
    rule.sp_register = (uint8_t)ff_register_of_dwarf(&ff_arch_aarch64, second);
    ff_hotspot_add_rule(rules, rule);
    ff_hotspot_add_rule(rules, plain);
}

static bool has_saved_record(struct ff_span before)
{
    for (size_t at = 0; at < before.len; at += SIZE)
        if (moves_record(instruction_at(before, at)))
            return true;
    return false;
}

/* Adds a rule if the next instructions store the frame record, load it or return. */
static bool add_from_what_follows(const struct ff_hotspot_code *code,
                                  struct ff_hotspot_rules *rules)
{
    int64_t sp = 0;
    for (size_t at = 0; at < code->after.len; at += SIZE) {
        struct ff_instruction next = instruction_at(code->after, at);
        int64_t size = next.flow == FF_FLOW_RETURNS ? sp : sp + next.slot + FF_ARCH_FRAME_RECORD;
        if (next.flow == FF_FLOW_RETURNS || (moves_record(next) && next.stores)) {
            ff_hotspot_add_rule(rules, unsaved(size));
            return true;
        }
        if (moves_record(next)) {
            if (size != code->frame_size)
                ff_hotspot_add_rule(rules, ff_hotspot_whole_frame(FF_REG_SP, (uint32_t)size));
            return true;
        }
        if (next.flow != FF_FLOW_NEXT && next.flow != FF_FLOW_BRANCHES)
            break;
        sp += next.sp_change;
    }
    return false;
}

/* A small frame is built by `sub sp` and a store of the record at its top, and a large one by
 * pushing the record and then `sub sp`. A stub has no stated size. Most push only the record, and
 * the digests push four or eight registers and no record. */
static void compiled(const struct ff_hotspot_code *code, struct ff_hotspot_rules *rules)
{
    struct ff_instruction last = instruction_before(code->before, 1);
    if (last.sets_fp)
        last = instruction_before(code->before, 2);
    if (moves_record(last) && last.sp_change < 0)
        ff_hotspot_add_rule(rules, ff_hotspot_whole_frame(FF_REG_SP, FF_ARCH_FRAME_RECORD));
    else if (!add_from_what_follows(code, rules) &&
             (!code->frame_size || (code->in_prologue && !has_saved_record(code->before))))
        ff_hotspot_add_rule(rules, unsaved(0));
    if (code->frame_size)
        return;
    ff_hotspot_add_rule(rules, ff_hotspot_whole_frame(FF_REG_SP, FF_ARCH_FRAME_RECORD));
    ff_hotspot_add_rule(rules, unsaved(4 * FF_ARCH_WORD));
    ff_hotspot_add_rule(rules, ff_hotspot_whole_frame(FF_REG_SP, 2 * FF_ARCH_FRAME_RECORD));
    ff_hotspot_add_rule(rules, unsaved(8 * FF_ARCH_WORD));
}

static void passing(struct ff_hotspot_rules *rules)
{
    ff_hotspot_add_rule(rules, unsaved(0));
    add_with_sp_in(X13, X19, unsaved(0), rules);
}

/* The fixed part of the frame is filled in partly before FP points at it, and partly just after. */
static void entering(const struct ff_hotspot_code *code, struct ff_hotspot_rules *rules)
{
    struct ff_span all = {code->before.ptr, code->before.len + code->after.len};
    bool has_fp = false;
    for (size_t at = 0; at < code->before.len; at += SIZE) {
        struct ff_instruction done = instruction_at(all, at);
        if (has_fp && done.flow != FF_FLOW_NEXT)
            return;
        has_fp |= done.sets_fp && done.slot == INTERPRETED_FIXED_SIZE;
    }
    add_with_sp_in(X13, X19,
                   has_fp ? ff_hotspot_whole_frame(FF_REG_FP, FF_ARCH_FRAME_RECORD) : unsaved(0),
                   rules);
}

/* `mov sp, x29`, a pop of the record, the restoring of the caller's SP, and `ret`. */
static void leaving(const struct ff_hotspot_code *code, struct ff_hotspot_rules *rules)
{
    enum { LONGEST_EXIT = 6 };
    struct ff_instruction next = instruction_at(code->after, 0);
    if (moves_record(next) && next.sp_change > 0) {
        add_with_sp_in(X20, X9, ff_hotspot_whole_frame(FF_REG_SP, FF_ARCH_FRAME_RECORD), rules);
        return;
    }
    if (next.flow == FF_FLOW_RETURNS) {
        ff_hotspot_add_rule(rules, unsaved(0));
        return;
    }
    for (size_t back = 1; back <= LONGEST_EXIT; back++) {
        struct ff_instruction done = instruction_before(code->before, back);
        if (moves_record(done) && done.sp_change > 0)
            add_with_sp_in(X20, X9, unsaved(0), rules);
        if (moves_record(done) || (done.flow != FF_FLOW_NEXT && done.flow != FF_FLOW_LOSES_SP))
            return;
    }
}

/* Registers that are saved around a call are found by the walk's search. */
static uint32_t pushed(const struct ff_hotspot_code *code)
{
    (void)code;
    return 0;
}

static uint64_t call_target(struct ff_span before, uint64_t pc)
{
    struct ff_instruction call = instruction_before(before, 1);
    return call.flow == FF_FLOW_CALLS && call.target ? pc - SIZE + (uint64_t)call.target : 0;
}

static bool starts_with_record(struct ff_span code)
{
    return moves_record(instruction_at(code, 0));
}

const struct ff_hotspot_processor ff_hotspot_aarch64 = {
    .machine = EM_AARCH64,
    .sender_sp_below = 1 * FF_ARCH_WORD,
    .method_below = 3 * FF_ARCH_WORD,
    .cache_below = 7 * FF_ARCH_WORD,
    .bytecode_below = 9 * FF_ARCH_WORD,
    .fixed_size = INTERPRETED_FIXED_SIZE,
    .method_register = X12,
    .bytecode_register = X22,
    .compiled = compiled,
    .passing = passing,
    .entering = entering,
    .leaving = leaving,
    .pushed = pushed,
    .call_target = call_target,
    .starts_with_record = starts_with_record,
};
