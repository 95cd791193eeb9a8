#include "unwind/guess.h"

#include "symbols/frame_info.h"

enum { LONGEST_FUNCTION = 32 << 10 };

static struct ff_span code_before(const struct ff_code *code, uint64_t address, size_t max_size)
{
    return code->binary ? ff_binary_code_before(code->binary, address - code->start + code->offset,
                                                FF_MIN(max_size, address - code->start))
                        : FF_SPAN("");
}

/* Uninitialized locals may still hold frame records of earlier calls, so the search starts above
 * the locals. */
uint64_t ff_guess_frame_pointer(const struct ff_unwind_input *input, const struct ff_code *code,
                                uint64_t address, uint64_t sp)
{
    uint64_t start = input->registers.value[FF_REG_SP];
    uint64_t locals = input->arch->size_of_locals(code_before(code, address, LONGEST_FUNCTION));
    if (sp < start || sp - start > input->stack_size)
        return 0;
    for (uint64_t at = sp - start + locals / FF_ARCH_WORD * FF_ARCH_WORD;
         at + FF_ARCH_FRAME_RECORD <= input->stack_size; at += FF_ARCH_WORD) {
        uint64_t record[2];
        memcpy(record, (const char *)input->stack + at, sizeof record);
        struct ff_code caller;
        if (!input->find_code(input->context, record[1] - 1, &caller))
            continue;
        struct ff_span call = code_before(&caller, record[1], input->arch->longest_call);
        /* JIT code cannot be checked for a call, so require a plausible saved frame pointer. */
        if (call.len ? input->arch->ends_in_call(call)
                     : record[0] > start + at && record[0] - start < input->stack_size)
            return start + at;
    }
    return 0;
}
