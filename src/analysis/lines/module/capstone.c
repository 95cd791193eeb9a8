/* The disassembler: Capstone, behind the interface of disassembler.h. */
#include <capstone.h>
#include <elf.h>

#include "analysis/lines/disassembler.h"
#include "base/module.h"

static void find_x86_target(csh handle, const cs_insn *instruction, struct ff_decoded *decoded)
{
    const cs_x86 *x86 = &instruction->detail->x86;
    if (x86->op_count != 1 || x86->operands[0].type != X86_OP_IMM)
        return;
    decoded->target = (uint64_t)x86->operands[0].imm;
    decoded->branch = cs_insn_group(handle, instruction, CS_GRP_CALL)   ? FF_BRANCH_CALL
                      : cs_insn_group(handle, instruction, CS_GRP_JUMP) ? FF_BRANCH_JUMP
                                                                        : FF_BRANCH_NONE;
}

/* The target is the last operand, as in `tbz w0, #3, TARGET`. */
static void find_arm64_target(csh handle, const cs_insn *instruction, struct ff_decoded *decoded)
{
    const cs_arm64 *arm64 = &instruction->detail->arm64;
    if (!arm64->op_count || arm64->operands[arm64->op_count - 1].type != ARM64_OP_IMM)
        return;
    decoded->target = (uint64_t)arm64->operands[arm64->op_count - 1].imm;
    decoded->branch = instruction->id == ARM64_INS_BL                   ? FF_BRANCH_CALL
                      : cs_insn_group(handle, instruction, CS_GRP_JUMP) ? FF_BRANCH_JUMP
                                                                        : FF_BRANCH_NONE;
}

static const struct processor {
    unsigned machine;
    cs_arch arch;
    cs_mode mode;
    unsigned alignment;
    void (*find_target)(csh handle, const cs_insn *instruction, struct ff_decoded *decoded);
} processors[] = {
    {EM_X86_64, CS_ARCH_X86, CS_MODE_64, 1, find_x86_target},
    {EM_386, CS_ARCH_X86, CS_MODE_32, 1, find_x86_target},
    {EM_AARCH64, CS_ARCH_ARM64, CS_MODE_LITTLE_ENDIAN, 4, find_arm64_target},
};

static bool decode(unsigned machine, struct ff_span code, uint64_t address,
                   bool (*take)(void *context, const struct ff_decoded *instruction), void *context)
{
    const struct processor *processor = NULL;
    for (size_t i = 0; i < FF_COUNT(processors); i++)
        if (processors[i].machine == machine)
            processor = &processors[i];
    csh handle;
    if (!processor || cs_open(processor->arch, processor->mode, &handle) != CS_ERR_OK)
        return false;
    cs_option(handle, CS_OPT_DETAIL, CS_OPT_ON);
    /* As objdump and perf annotate write it. */
    if (processor->arch == CS_ARCH_X86)
        cs_option(handle, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
    cs_insn *instruction = cs_malloc(handle);
    for (bool more = instruction; more && code.len;) {
        struct ff_decoded decoded = {address, processor->alignment, "(bad)", "", FF_BRANCH_NONE, 0};
        const uint8_t *bytes = (const uint8_t *)code.ptr;
        if (cs_disasm_iter(handle, &bytes, &(size_t){code.len}, &(uint64_t){address},
                           instruction)) {
            decoded.size = instruction->size;
            decoded.mnemonic = instruction->mnemonic;
            decoded.operands = instruction->op_str;
            processor->find_target(handle, instruction, &decoded);
        }
        more = take(context, &decoded);
        code = ff_span_from(code, decoded.size);
        address += decoded.size;
    }
    bool allocated = instruction;
    if (allocated)
        cs_free(instruction, 1);
    cs_close(&handle);
    return allocated;
}

FF_EXPORT const struct ff_disassembler ff_module = {decode};
