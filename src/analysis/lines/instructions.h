/* Cost by instruction, for a profile that was read with FF_WANT_ADDRESSES. */
#ifndef FF_ANALYSIS_LINES_INSTRUCTIONS_H
#define FF_ANALYSIS_LINES_INSTRUCTIONS_H

#include "analysis/lines/disassembler.h"
#include "analysis/lines/stack_costs.h"
#include "symbols/symbols.h"

struct ff_instruction {
    uint64_t address; /* as the linker gave it */
    unsigned size;
    const char *mnemonic, *operands;
    enum ff_branch branch;
    uint64_t target;
    struct ff_span target_name; /* of a target outside this code; may be empty */
    bool is_target;             /* of a jump within this code */
    /* The innermost source position, and the inlined function that it lies in. May be empty. */
    struct ff_span file, inlined;
    uint32_t line;
    struct ff_code_cost cost; /* `self` includes code that was inlined into the function */
    uint32_t counted_until;
};

/* One compiled function that holds code of the function asked for: itself, a copy of it, or a
 * caller into which it was inlined. */
struct ff_machine_code {
    ff_str function;
    struct ff_span binary, build_id, symbol;
    const char *trouble; /* why there are no instructions, or NULL */
    FF_ARRAY(struct ff_instruction) instructions;
    struct ff_code_cost cost;
    uint32_t counted_until;
};

struct ff_instruction_costs {
    FF_ARRAY(struct ff_machine_code) codes; /* costliest first */
    struct ff_symbol_options options;
    struct ff_symbols *symbols;
    struct ff_arena arena;
};

/* NULL, with a message that names the package, where the module is missing. */
const struct ff_disassembler *ff_disassembler_load(struct ff_error *err);

/* For the functions whose names are marked in `chosen`, which has an entry for each string. `costs`
 * must not move. Free it even after a failure. */
bool ff_instruction_costs_build(struct ff_instruction_costs *costs,
                                const struct ff_stack_costs *stacks, const bool *chosen,
                                const struct ff_symbol_options *options, struct ff_error *err);
void ff_instruction_costs_free(struct ff_instruction_costs *costs);

#endif
