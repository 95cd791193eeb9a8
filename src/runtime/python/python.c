/* CPython. With -X perf, 3.12 and later call each function through a generated trampoline. It has
 * no call frame information and need not keep a frame pointer, but its frame is always one word. */
#include "runtime/runtime.h"

static bool trampoline_frame_size(const struct ff_registers *registers, uint32_t *size)
{
    uint64_t sp = registers->value[FF_REG_SP];
    /* Where the word is a saved frame pointer, FP points at it. */
    if (ff_register_known(registers, FF_REG_FP) && registers->value[FF_REG_FP] == sp)
        return false;
    /* The word is there to align the stack, so alignment shows whether it has been pushed. */
    *size = sp % FF_ARCH_FRAME_RECORD ? 0 : FF_ARCH_WORD;
    return true;
}

const struct ff_runtime ff_python_runtime = {
    .name = "python",
    .jit_prefix = "py::",
    .jit_frame_size = trampoline_frame_size,
};
