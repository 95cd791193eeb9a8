/* V8's frames on x86-64. */
#include "runtime/node/processor.h"

#define PUSH_RBP "\x55"
#define MOV_RSP_TO_RBP "\x48\x89\xe5"
#define REMOVE_FRAME "\x48\x8b\xe5\x5d" /* mov rsp, rbp; pop rbp */
enum { RDI = 5, CALL = 0xe8, RET = 0xc3, RET_AND_POP = 0xc2 };

/* Optimised code returns with a comparison of the argument count, a jump, and `ret`. */
static bool is_returning(const struct ff_v8_instructions *code)
{
    enum { LONGEST_CHECK = 10 };
    struct ff_span before = code->before;
    uint8_t next = code->after.len ? (uint8_t)code->after.ptr[0] : 0;
    if (next == RET || next == RET_AND_POP)
        return true;
    for (size_t gap = 0; gap <= LONGEST_CHECK && gap < before.len; gap++) {
        struct ff_span done = ff_span_head(before, before.len - gap);
        if (ff_span_ends(done, REMOVE_FRAME))
            return !memchr(done.ptr + done.len, RET_AND_POP, gap) &&
                   !memchr(done.ptr + done.len, RET, gap);
    }
    return false;
}

/* How many bytes the function has pushed, if it has not set RBP yet; otherwise -1. Baseline code
 * has its frame built by the first builtin that it calls. */
static int pushed_on_entry(const struct ff_v8_instructions *code)
{
    struct ff_span all = {code->before.ptr, code->before.len + code->after.len};
    if (ff_span_ends(code->before, PUSH_RBP) && ff_span_starts(code->after, MOV_RSP_TO_RBP))
        return FF_ARCH_WORD;
    if (ff_span_starts(code->after, PUSH_RBP MOV_RSP_TO_RBP))
        return 0;
    size_t prologue = code->is_baseline ? ff_span_index(all, (char)CALL)
                                        : ff_span_find(all, PUSH_RBP MOV_RSP_TO_RBP);
    return code->near_start && prologue != FF_NOT_FOUND && code->before.len <= prologue ? 0 : -1;
}

static bool find_frameless_return(const struct ff_v8_instructions *code,
                                  const struct ff_owned_frame *frame, uint64_t *pc, uint64_t *sp)
{
    int pushed = is_returning(code) ? 0 : pushed_on_entry(code);
    uint64_t slot = frame->registers->value[FF_REG_SP] + (uint64_t)pushed;
    *sp = slot + FF_ARCH_WORD;
    return pushed >= 0 && ff_stack_read(frame->stack, slot, FF_ARCH_WORD, pc);
}

const struct ff_v8_processor ff_v8_x86_64 = {
    .machine = EM_X86_64,
    .closure_register = RDI,
    .regexp_slot = FF_ARCH_FRAME_RECORD + 2 * FF_ARCH_WORD, /* the ninth of nine */
    .find_frameless_return = find_frameless_return,
};
