/* V8's frames on AArch64. A frame is built by pushing the frame record and setting FP, and removed
 * by the reverse. Outside those, the return address is in the link register. */
#include "runtime/node/processor.h"

enum { X1 = 1, SIZE = 4, CALLEE_SAVED = 10 };

static struct ff_instruction instruction_at(struct ff_span code, size_t at)
{
    return ff_arch_aarch64.decode(ff_span_from(code, at));
}

static bool moves_link(struct ff_instruction instruction)
{
    return memchr(instruction.moved, FF_REG_LINK, instruction.moved_count) != NULL;
}

static bool is_returning(const struct ff_v8_instructions *code)
{
    if (instruction_at(code->after, 0).flow == FF_FLOW_RETURNS)
        return true;
    for (size_t end = code->before.len; end >= SIZE; end -= SIZE) {
        struct ff_instruction done = instruction_at(code->before, end - SIZE);
        if (moves_link(done))
            return !done.stores && done.moved[0] == FF_REG_FP;
        if (done.flow != FF_FLOW_NEXT && done.flow != FF_FLOW_LOSES_SP &&
            done.flow != FF_FLOW_BRANCHES)
            break;
    }
    return false;
}

static bool is_entering(const struct ff_v8_instructions *code)
{
    struct ff_span all = {code->before.ptr, code->before.len + code->after.len};
    for (size_t at = code->near_start ? 0 : code->before.len; at < all.len; at += SIZE) {
        struct ff_instruction next = instruction_at(all, at);
        if (next.sets_fp)
            return at >= code->before.len;
        if (next.flow == FF_FLOW_CALLS || (!code->near_start && next.flow != FF_FLOW_NEXT))
            break;
    }
    return false;
}

/* The caller's SP is only a lower bound, which is enough: its frame is found from FP. */
static bool find_frameless_return(const struct ff_v8_instructions *code,
                                  const struct ff_owned_frame *frame, uint64_t *pc, uint64_t *sp)
{
    *pc = frame->registers->value[FF_REG_LINK] & ff_arch_aarch64.code_address_mask;
    *sp = frame->registers->value[FF_REG_SP];
    return ff_register_known(frame->registers, FF_REG_LINK) &&
           (is_returning(code) || is_entering(code));
}

const struct ff_v8_processor ff_v8_aarch64 = {
    .machine = EM_AARCH64,
    .closure_register = X1,
    /* The ninth of nine, and the only one on the stack, above the saved registers. */
    .regexp_slot = FF_ARCH_FRAME_RECORD + CALLEE_SAVED * FF_ARCH_WORD,
    .find_frameless_return = find_frameless_return,
};
