/* AArch64, as described by Arm's procedure call standard and its ELF and DWARF supplements. */
#include <sys/user.h>

#include "arch/host.h"
#include "base/array.h"

/* DWARF, perf, ptrace and signal frames all number x0 to x30, then SP and PC. */
#define X(number) (FF_REG_OTHER + (number))
static const uint8_t registers[] = {
    X(0),  X(1),  X(2),  X(3),  X(4),  X(5),  X(6),  X(7),      X(8),        X(9),      X(10),
    X(11), X(12), X(13), X(14), X(15), X(16), X(17), X(18),     X(19),       X(20),     X(21),
    X(22), X(23), X(24), X(25), X(26), X(27), X(28), FF_REG_FP, FF_REG_LINK, FF_REG_SP, FF_REG_PC};

/* As operands. 31 means SP in an address or a sum with a constant, and zero in most other places.
 */
enum { X16 = 16, X29 = 29, SP = 31 };
enum { SIZE = 4, LONGEST_PROLOGUE = 32 * SIZE };

#define BR_X17 0xd61f0220
#define NOP 0xd503201f
#define SYSTEM_CALL "\x01\x00\x00\xd4"

/* 0, which is no instruction, outside `code`. */
static uint32_t word_at(struct ff_span code, size_t at)
{
    uint32_t word = 0;
    if (at < code.len && code.len - at >= SIZE)
        memcpy(&word, code.ptr + at, SIZE);
    return word;
}

static uint32_t bits(uint32_t word, unsigned lowest, unsigned count)
{
    return word >> lowest & ((1U << count) - 1);
}

static int64_t signed_bits(uint32_t word, unsigned lowest, unsigned count)
{
    int64_t sign = INT64_C(1) << (count - 1);
    return (bits(word, lowest, count) ^ sign) - sign;
}

static bool decode_branch(uint32_t word, struct ff_instruction *found)
{
    if ((word & 0x7c000000) == 0x14000000) { /* b, bl */
        found->flow = word >> 31 ? FF_FLOW_CALLS : FF_FLOW_JUMPS;
        found->target = signed_bits(word, 0, 26) * SIZE;
    } else if (word >> 24 == 0x54 || (word & 0x7c000000) == 0x34000000) { /* b.cond, cbz, tbz */
        found->flow = FF_FLOW_BRANCHES;
        found->target = signed_bits(word, 5, bits(word, 25, 1) ? 14 : 19) * SIZE;
    } else if ((word & 0xfe9f0000) == 0xd61f0000) { /* br, blr, ret; also those that authenticate */
        static const uint8_t flows[] = {FF_FLOW_JUMPS_INDIRECTLY, FF_FLOW_CALLS, FF_FLOW_RETURNS,
                                        FF_FLOW_STOPS};
        found->flow = flows[bits(word, 21, 2)];
    } else if (!(word >> 16) || (word & 0xffe0001f) == 0xd4200000) { /* udf, brk */
        found->flow = FF_FLOW_STOPS;
    } else {
        return false;
    }
    return true;
}

/* A load or store at SP. Of the registers, only whole integer ones are noted. */
static void decode_transfer(uint32_t word, struct ff_instruction *found)
{
    enum { AFTER = 1, BEFORE = 3 }; /* when the offset is added to SP */
    bool vector = bits(word, 26, 1), pair = (word & 0x38000000) == 0x28000000;
    unsigned mode = 0, width = word >> 30;
    int64_t offset;
    if (pair) {
        mode = bits(word, 23, 2);
        offset = signed_bits(word, 15, 7) * (4 << (vector ? width : width / 2));
    } else if ((word & 0x3b200000) == 0x38000000) {
        mode = bits(word, 10, 2);
        offset = signed_bits(word, 12, 9);
    } else if ((word & 0x3b000000) == 0x39000000) {
        offset = (int64_t)bits(word, 10, 12) << width;
    } else {
        return;
    }
    found->sp_change = mode == AFTER || mode == BEFORE ? offset : 0;
    found->slot = mode == AFTER ? 0 : offset;
    found->stores = !bits(word, 22, 1);
    if (vector || (pair ? width != 2 : width != 3 || bits(word, 23, 1)))
        return;
    found->moved_count = 1 + pair;
    found->moved[0] = registers[bits(word, 0, 5)];
    found->moved[1] = registers[bits(word, 10, 5)];
}

static struct ff_instruction decode(struct ff_span code)
{
    uint32_t word = word_at(code, 0), to = bits(word, 0, 5), from = bits(word, 5, 5);
    struct ff_instruction found = {.flow = FF_FLOW_NEXT, .size = SIZE};
    if (decode_branch(word, &found))
        return found;
    if ((word & 0xbf800000) == 0x91000000) { /* add or sub of a constant, and so mov with SP */
        int64_t amount = (int64_t)bits(word, 10, 12) << 12 * bits(word, 22, 1);
        amount = bits(word, 30, 1) ? -amount : amount;
        found.sets_fp = to == X29 && from == SP;
        found.slot = amount;
        found.sp_change = to == SP ? amount : 0;
        if (to == SP && from != SP)
            found.flow = from == X29 ? FF_FLOW_NEEDS_FP : FF_FLOW_LOSES_SP;
    } else if (to == SP && ((word & 0xbfe00000) == 0x8b200000 ||  /* add or sub of a register */
                            (word & 0xff800000) == 0x92000000)) { /* and */
        found.flow = FF_FLOW_LOSES_SP;
    } else if (from == SP) {
        decode_transfer(word, &found);
    }
    return found;
}

static bool ends_in_call(struct ff_span code)
{
    return code.len >= SIZE && decode(ff_span_from(code, code.len - SIZE)).flow == FF_FLOW_CALLS;
}

/* GCC puts the frame record below the locals, and Clang above them. Either way it lies at what
 * `add x29, sp, N` gives, plus whatever is taken from SP after that. */
static uint64_t size_of_locals(struct ff_span code)
{
    size_t at = code.len / SIZE * SIZE;
    while (at && !decode(ff_span_from(code, at - SIZE)).sets_fp)
        at -= SIZE;
    if (!at)
        return 0;
    uint64_t size = (uint64_t)FF_MAX(decode(ff_span_from(code, at - SIZE)).slot, 0);
    for (size_t end = at + LONGEST_PROLOGUE; at < end; at += SIZE) {
        struct ff_instruction next = decode(ff_span_from(code, at));
        if (next.flow != FF_FLOW_NEXT)
            break;
        size += (uint64_t)FF_MAX(-next.sp_change, 0);
    }
    return size;
}

/* Then the return address is in the link register, and `size` is that of the frame so far. */
static bool lacks_frame_record(struct ff_span function, uint64_t at, uint32_t *size)
{
    *size = 0;
    if (decode(ff_span_from(function, at)).flow == FF_FLOW_RETURNS)
        return true;
    for (size_t place = 0; place < LONGEST_PROLOGUE; place += SIZE) {
        struct ff_instruction next = decode(ff_span_from(function, place));
        if (next.sets_fp || next.flow != FF_FLOW_NEXT)
            return next.sets_fp && at <= place;
        if (place < at)
            *size += (uint32_t)FF_MAX(-next.sp_change, 0);
    }
    return false;
}

/* A stub is `adrp x16; ldr x17, [x16, N]; add x16; br x17`. With branch protection it gains a
 * landing pad or a check, and no-ops after it. The first of .plt begins by pushing x16 and x30. */
static struct ff_stub decode_stub(struct ff_span section, uint64_t base, uint64_t address)
{
    enum { LONGEST_STUB = 8 * SIZE };
    struct ff_stub stub = {.index = FF_NONE};
    size_t here = (address - base) / SIZE * SIZE, at = here;
    while (at && here - at < LONGEST_STUB &&
           (word_at(section, at) == NOP || word_at(section, at - SIZE) != BR_X17) &&
           (word_at(section, at) == NOP || word_at(section, at - SIZE) != NOP))
        at -= SIZE;
    for (size_t end = at + LONGEST_STUB; at < end; at += SIZE) {
        uint32_t word = word_at(section, at), next = word_at(section, at + SIZE);
        if (at < here && decode(ff_span_from(section, at)).sp_change)
            stub.pushed = FF_ARCH_FRAME_RECORD;
        if ((word & 0x9f00001f) == (0x90000000 | X16) && (next & 0xffc003ff) == 0xf9400211) {
            uint64_t pages = (uint64_t)(signed_bits(word, 5, 19) * 4 + bits(word, 29, 2));
            stub.slot = ((((base + at) >> 12) + pages) << 12) + bits(next, 10, 12) * UINT64_C(8);
            break;
        }
    }
    return stub;
}

const struct ff_arch ff_arch_aarch64 = {
    .machine = EM_AARCH64,
    .name = "aarch64",
    .dwarf_registers = registers,
    .dwarf_count = FF_COUNT(registers),
    .perf_registers = registers,
    /* Not the vector length, bit 46, with which the kernel refuses software events. */
    .perf_mask = (UINT64_C(1) << FF_COUNT(registers)) - 1,
    .preserved = (FF_REG_BIT(X(29)) - FF_REG_BIT(X(19))) | FF_REG_BIT(FF_REG_FP),
    /* Linux maps code above 48 bits only for a program that asks for such an address. */
    .code_address_mask = (UINT64_C(1) << 48) - 1,
    .indirect_relocation = 1032, /* R_AARCH64_IRELATIVE, which musl's header lacks */
    .decode_stub = decode_stub,
    .size_of_locals = size_of_locals,
    .ends_in_call = ends_in_call,
    .longest_call = SIZE,
    .lacks_frame_record = lacks_frame_record,
    .decode = decode,
    .signal_return = {"\x68\x11\x80\xd2" SYSTEM_CALL, 2 * SIZE}, /* mov x8, SYS_rt_sigreturn */
    .thread_exit = {"\xa8\x0b\x80\xd2" SYSTEM_CALL, 2 * SIZE},   /* mov x8, SYS_exit */
    .signal_context = 128 + 184, /* past the siginfo_t, at uc_mcontext.regs */
    .signal_register_count = FF_COUNT(registers),
    .signal_registers = registers,
};

#ifdef FF_HOST_AARCH64

uint64_t ff_host_registers_from_ptrace(uint64_t values[FF_HOST_REGISTERS],
                                       const struct user_regs_struct *from)
{
    memcpy(values, from->regs, sizeof from->regs);
    values[SP + 1] = from->pc;
    return values[SP] = from->sp;
}

uint64_t ff_host_registers_from_ucontext(uint64_t values[FF_HOST_REGISTERS], const ucontext_t *from)
{
    memcpy(values, from->uc_mcontext.regs, sizeof from->uc_mcontext.regs);
    values[SP + 1] = from->uc_mcontext.pc;
    return values[SP] = from->uc_mcontext.sp;
}

#endif
