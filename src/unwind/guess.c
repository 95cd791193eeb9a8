#include "unwind/guess.h"

#include "symbols/code.h"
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
        record[1] &= input->arch->code_address_mask;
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

bool ff_is_return_address(const struct ff_unwind_input *input, uint64_t address)
{
    const struct ff_arch *arch = input->arch;
    struct ff_code code;
    address &= arch->code_address_mask;
    if (!input->find_code(input->context, address - 1, &code))
        return false;
    struct ff_span call = code_before(&code, address, arch->longest_call);
    return !call.len || arch->ends_in_call(call) ||
           ff_span_equal(ff_binary_code(code.binary, address - code.start + code.offset,
                                        arch->signal_return.len),
                         arch->signal_return);
}

uint64_t ff_call_target(const struct ff_unwind_input *input, uint64_t address)
{
    struct ff_code code;
    address &= input->arch->code_address_mask;
    if (!input->find_code(input->context, address - 1, &code))
        return 0;
    struct ff_instruction call =
        input->arch->decode(code_before(&code, address, input->arch->longest_call));
    return call.flow == FF_FLOW_CALLS && call.target ? address - call.size + (uint64_t)call.target
                                                     : 0;
}
