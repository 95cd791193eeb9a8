/* What the disassembler's module provides. */
#ifndef FF_ANALYSIS_LINES_DISASSEMBLER_H
#define FF_ANALYSIS_LINES_DISASSEMBLER_H

#include "base/span.h"

enum ff_branch { FF_BRANCH_NONE, FF_BRANCH_JUMP, FF_BRANCH_CALL };

struct ff_decoded {
    uint64_t address;
    unsigned size;
    const char *mnemonic, *operands;
    enum ff_branch branch; /* only of those whose target is in the instruction */
    uint64_t target;
};

struct ff_disassembler {
    /* Passes each instruction to `take` until that returns false. Bytes that are no instruction
     * come as "(bad)". False if `machine`, such as EM_X86_64, is not supported. */
    bool (*decode)(unsigned machine, struct ff_span code, uint64_t address,
                   bool (*take)(void *context, const struct ff_decoded *instruction),
                   void *context);
};

#endif
