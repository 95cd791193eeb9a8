/* HotSpot's frames on x86-64, and the instructions with which it builds and removes them. */
#include "runtime/jvm/processor.h"

#include "base/array.h"

/* DWARF numbers. */
enum { RAX = 0, RBX = 3, RDI = 5, R11 = 11, R13 = 13 };

#define PUSH_RBP "\x55"
#define POP_RBP "\x5d"
#define MOV_RSP_TO_RBP "\x48\x8b\xec"
#define LEAVE "\xc9"
#define RET "\xc3"
#define TOUCH_STACK "\x89\x84\x24" /* mov [rsp - N], eax */
#define CALL_R10 "\x41\xff\xd2"
/* An interpreted frame begins with push rax, which holds the return address. */
#define BEGIN_INTERPRETED "\x50" PUSH_RBP MOV_RSP_TO_RBP
enum { TOUCH_STACK_SIZE = 7 };

static uint8_t numbered(unsigned dwarf_number)
{
    return (uint8_t)ff_register_of_dwarf(&ff_arch_x86_64, dwarf_number);
}

/* The return address lies `depth` bytes above SP, and RBP is still the caller's. */
static struct ff_hotspot_rule return_at(int32_t depth)
{
    return (struct ff_hotspot_rule){.base = FF_REG_SP,
                                    .sp_register = FF_REG_SP,
                                    .pc_at = depth,
                                    .fp_at = FF_HOTSPOT_IN_REGISTER,
                                    .sp_offset = depth + FF_ARCH_WORD};
}

static struct ff_hotspot_rule return_in(unsigned dwarf_number)
{
    struct ff_hotspot_rule rule = return_at(-FF_ARCH_WORD);
    rule.pc_at = FF_HOTSPOT_IN_REGISTER;
    rule.pc_register = numbered(dwarf_number);
    return rule;
}

static struct ff_hotspot_rule with_sp_in(unsigned dwarf_number, struct ff_hotspot_rule rule)
{
    rule.sp_register = numbered(dwarf_number);
    rule.sp_offset = 0;
    return rule;
}

/* The operand of an instruction that has one form for a byte and one for four; -1 for another. */
static int64_t operand(struct ff_span code, const char *short_form, const char *long_form)
{
    int32_t value = -1;
    if (ff_span_eat(&code, short_form) && code.len)
        return (int8_t)code.ptr[0];
    if (ff_span_eat(&code, long_form) && code.len >= sizeof value)
        memcpy(&value, code.ptr, sizeof value);
    return value;
}

static int64_t taken_from_rsp(struct ff_span code)
{
    return operand(code, "\x48\x83\xec", "\x48\x81\xec");
}

static int64_t slot_of_saved_rbp(struct ff_span code)
{
    return operand(code, "\x48\x89\x6c\x24", "\x48\x89\xac\x24");
}

/* Skips what may stand between the removal of a frame and `ret`. */
static struct ff_span skip_return_checks(struct ff_span code)
{
    static const struct {
        const char *start;
        uint8_t size;
    } instructions[] = {
        {"\x49\x3b\x67", 4}, {"\x49\x3b\xa7", 7}, /* cmp rsp, [r15 + poll] */
        {"\x0f\x87", 6},     {"\x0f\x85", 6},     /* ja, jne */
        {"\x4d\x8b\x57", 4}, {"\x4d\x8b\x97", 7}, /* mov r10, [r15 + polling page] */
        {"\x41\x85\x02", 3},                      /* test eax, [r10] */
        {"\x49\x83\x7f", 5}, {"\x49\x81\x7f", 8}, /* cmp [r15 + exception], 0 */
        {"\xc5\xf8\x77", 3},                      /* vzeroupper */
        {"\x90", 1},         {"\x66", 1},         /* no-ops, and their prefix */
        {"\x0f\x1f\x40", 4}, {"\x0f\x1f\x44", 5}, {"\x0f\x1f\x80", 7}, {"\x0f\x1f\x84", 8},
    };
    for (size_t i = 0; i < FF_COUNT(instructions);)
        if (ff_span_starts(code, instructions[i].start)) {
            code = ff_span_from(code, instructions[i].size);
            i = 0;
        } else {
            i++;
        }
    return code;
}

static bool has_allocated(const struct ff_hotspot_code *code)
{
    for (struct ff_span rest = code->before; rest.len; rest = ff_span_from(rest, 1)) {
        int64_t size = taken_from_rsp(rest);
        if (size + FF_ARCH_FRAME_RECORD == code->frame_size ||
            size + FF_ARCH_WORD == code->frame_size)
            return true;
    }
    return false;
}

/* A frame is built by touching the stack, push rbp and sub rsp; or, if it is small, by sub rsp and
 * a store of RBP. Entries for on-stack replacement do so in the middle of a method. */
static void compiled(const struct ff_hotspot_code *code, struct ff_hotspot_rules *rules)
{
    struct ff_span before = code->before, after = code->after, next = skip_return_checks(after);
    int64_t size = code->frame_size;
    bool sets_rbp = ff_span_starts(after, MOV_RSP_TO_RBP);
    bool allocates = taken_from_rsp(after) + FF_ARCH_FRAME_RECORD == size;
    bool pushed_rbp =
        ff_span_ends(before, PUSH_RBP) || ff_span_ends(before, PUSH_RBP MOV_RSP_TO_RBP);
    bool touches = after.len >= TOUCH_STACK_SIZE && ff_span_starts(after, TOUCH_STACK) &&
                   after.ptr[TOUCH_STACK_SIZE - 1] == '\xff';
    if (ff_span_starts(next, POP_RBP) || (pushed_rbp && (sets_rbp || allocates)))
        ff_hotspot_add_rule(rules, ff_hotspot_whole_frame(FF_REG_SP, FF_ARCH_FRAME_RECORD));
    else if (slot_of_saved_rbp(after) + FF_ARCH_FRAME_RECORD == size)
        ff_hotspot_add_rule(rules, return_at((int32_t)size - FF_ARCH_WORD));
    else if (ff_span_starts(next, RET) || ff_span_starts(after, PUSH_RBP) || touches ||
             taken_from_rsp(after) + FF_ARCH_WORD == size ||
             (ff_span_ends(before, POP_RBP) && ff_span_starts(after, "\xe9")) ||
             (code->in_prologue && !has_allocated(code)))
        ff_hotspot_add_rule(rules, return_at(0));
}

/* Adapters take the return address into RAX while they move the arguments, and R13 keeps the
 * caller's SP for the interpreter. While they call the JVM, R13 points at the return address. */
static void passing(struct ff_hotspot_rules *rules)
{
    ff_hotspot_add_rule(rules, return_at(0));
    ff_hotspot_add_rule(rules, with_sp_in(R13, return_at(0)));
    ff_hotspot_add_rule(rules, with_sp_in(R13, return_in(RAX)));
    ff_hotspot_add_rule(rules, return_in(RAX));
    struct ff_hotspot_rule calling = return_at(0);
    calling.base = calling.sp_register = numbered(R13);
    ff_hotspot_add_rule(rules, calling);
}

static void entering(const struct ff_hotspot_code *code, struct ff_hotspot_rules *rules)
{
    struct ff_span all = {code->before.ptr, code->before.len + code->after.len};
    size_t begin = ff_span_find(all, BEGIN_INTERPRETED), at = code->before.len;
    if (begin == FF_NOT_FOUND || at <= begin + 1) {
        ff_hotspot_add_rule(rules, with_sp_in(R13, return_at(0)));
        ff_hotspot_add_rule(rules, with_sp_in(R13, return_in(RAX)));
    } else if (at <= begin + strlen(BEGIN_INTERPRETED)) {
        ff_hotspot_add_rule(
            rules, with_sp_in(R13, ff_hotspot_whole_frame(FF_REG_SP, FF_ARCH_FRAME_RECORD)));
    }
}

/* After `leave`, the return address is popped, the caller's SP is restored, and a jump returns. */
static void leaving(const struct ff_hotspot_code *code, struct ff_hotspot_rules *rules)
{
    enum { LONGEST_GAP = 16 };
    static const struct {
        const char *pop_and_restore, *jump;
        unsigned pc, sp;
    } exits[] = {
        {"\x41\x5d\x48\x8b\xe3", "\x41\xff\xe5", R13, RBX},
        {"\x5f\x49\x8b\xe3", "\xff\xe7", RDI, R11}, /* of a native method */
    };
    struct ff_span all = {code->before.ptr, code->before.len + code->after.len};
    size_t at = code->before.len;
    for (size_t i = 0; i < FF_COUNT(exits); i++) {
        size_t pop = ff_span_find(all, exits[i].pop_and_restore);
        if (pop == FF_NOT_FOUND)
            continue;
        size_t leave = ff_span_last_index(ff_span_head(all, pop), LEAVE[0]);
        size_t jump = ff_span_find(ff_span_from(all, pop), exits[i].jump);
        if (leave == FF_NOT_FOUND || pop - leave > LONGEST_GAP || at <= leave ||
            (jump != FF_NOT_FOUND && at > pop + jump))
            continue;
        ff_hotspot_add_rule(
            rules, with_sp_in(exits[i].sp, at <= pop ? return_at(0) : return_in(exits[i].pc)));
    }
}

/* The length of a load of a vector or mask register from [rsp + N], or 0. */
static size_t size_of_restore(struct ff_span code)
{
    enum { VEX2 = 0xc5, VEX3 = 0xc4, EVEX = 0x62, RSP_BASED = 0x24 };
    static const uint8_t loads[] = {0x10, 0x6e, 0x6f, 0x7e, 0x90};
    const uint8_t *bytes = (const uint8_t *)code.ptr;
    size_t opcode = bytes[0] == VEX2 ? 2 : bytes[0] == VEX3 ? 3 : bytes[0] == EVEX ? 4 : 0;
    if (!opcode || code.len < opcode + 3 || !memchr(loads, bytes[opcode], sizeof loads) ||
        (bytes[opcode + 1] & 7) != 4 || bytes[opcode + 1] >> 6 == 3 ||
        bytes[opcode + 2] != RSP_BASED)
        return 0;
    unsigned mode = bytes[opcode + 1] >> 6;
    return opcode + 3 + (mode == 2 ? 4 : mode);
}

/* It is what the next instructions take off again, short of the method's own epilogue. */
static uint32_t pushed(const struct ff_hotspot_code *code)
{
    enum { REX_B = 0x41, PUSH = 0x50, POP = 0x58, CALL = 0xe8, CALL_SIZE = 5 };
    int64_t total = 0;
    for (struct ff_span rest = code->after; rest.len >= 2;) {
        size_t prefix = rest.ptr[0] == REX_B, size = prefix + 1;
        uint8_t opcode = (uint8_t)rest.ptr[prefix];
        int64_t added = operand(rest, "\x48\x83\xc4", "\x48\x81\xc4");
        if (added > 0) {
            size = rest.ptr[1] == '\x83' ? 4 : 7;
            if (added + FF_ARCH_FRAME_RECORD == code->frame_size &&
                ff_span_starts(skip_return_checks(ff_span_from(rest, size)), POP_RBP))
                break;
            total += added;
        } else if ((opcode & ~7) == POP && !ff_span_starts(rest, POP_RBP)) {
            total += FF_ARCH_WORD;
        } else if ((opcode & ~7) == PUSH) {
            total -= FF_ARCH_WORD;
        } else if (opcode == CALL) {
            size = CALL_SIZE;
        } else if (!(size = size_of_restore(rest))) {
            break;
        }
        rest = ff_span_from(rest, size);
    }
    return total > 0 && total <= UINT16_MAX ? (uint32_t)total : 0;
}

static struct ff_span last(struct ff_span code, size_t size)
{
    return code.len < size ? FF_SPAN("") : ff_span_from(code, code.len - size);
}

static uint64_t call_target(struct ff_span before, uint64_t pc)
{
    uint64_t target = 0;
    int32_t distance;
    if (ff_span_eat_end(&before, CALL_R10)) {
        pc -= strlen(CALL_R10);
        if (ff_span_starts(last(before, 10), "\x49\xba")) /* mov r10, N */
            memcpy(&target, last(before, 8).ptr, sizeof target);
        if (target || !ff_span_starts(last(before, 7), "\x4c\x8d\x15")) /* lea r10, [rip + N] */
            return target;
    } else if (!ff_span_starts(last(before, 5), "\xe8")) {
        return 0;
    }
    memcpy(&distance, last(before, 4).ptr, sizeof distance);
    return pc + (uint64_t)(int64_t)distance;
}

static bool starts_with_record(struct ff_span code)
{
    return ff_span_starts(code, PUSH_RBP);
}

const struct ff_hotspot_processor ff_hotspot_x86_64 = {
    .machine = EM_X86_64,
    .sender_sp_below = 1 * FF_ARCH_WORD,
    .method_below = 3 * FF_ARCH_WORD,
    .cache_below = 6 * FF_ARCH_WORD,
    .bytecode_below = 8 * FF_ARCH_WORD,
    .fixed_size = 9 * FF_ARCH_WORD,
    .method_register = RBX,
    .bytecode_register = R13,
    .compiled = compiled,
    .passing = passing,
    .entering = entering,
    .leaving = leaving,
    .pushed = pushed,
    .call_target = call_target,
    .starts_with_record = starts_with_record,
};
