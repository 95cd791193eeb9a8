#include "unwind/trampoline.h"

/* Trampolines have mappings to themselves, so one name speaks for all of a mapping. */
static bool holds_trampolines(struct ff_map *known, const struct ff_code *code, uint64_t address)
{
    uint32_t id = ff_binary_id(code->binary), answer = ff_map_get(known, id, code->start);
    if (answer != FF_NONE)
        return answer;
    struct ff_symbol found[FF_MAX_INLINE_DEPTH];
    if (!ff_span_starts(ff_span_of(ff_binary_path(code->binary)), "/tmp/perf-"))
        answer = false;
    else if (ff_binary_lookup(code->binary, address, found))
        answer = ff_span_starts(found[0].name, "py::");
    else
        return false;
    ff_map_put(known, id, code->start, answer);
    return answer;
}

const struct ff_rule *ff_trampoline_rule(struct ff_map *known, const struct ff_code *code,
                                         uint64_t address, const struct ff_registers *registers,
                                         const struct ff_rule *usual)
{
    static const struct ff_rule at_either_end = {
        .kind = FF_RULE_PLAIN, .cfa_register = FF_REG_SP, .cfa_offset = FF_ARCH_WORD};
    static const struct ff_rule within = {
        .kind = FF_RULE_PLAIN, .cfa_register = FF_REG_SP, .cfa_offset = 2 * FF_ARCH_WORD};
    if ((usual && usual->kind != FF_RULE_NONE) || !code->binary ||
        !holds_trampolines(known, code, address))
        return usual;
    uint64_t sp = registers->value[FF_REG_SP];
    /* Where the word is a saved frame pointer, FP points at it. */
    if (registers->known >> FF_REG_FP & 1 && registers->value[FF_REG_FP] == sp)
        return usual;
    /* The word is there to align the stack, so alignment shows whether it has been pushed. */
    return sp % FF_ARCH_FRAME_RECORD ? &at_either_end : &within;
}
