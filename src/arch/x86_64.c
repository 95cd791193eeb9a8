/* x86-64, as described by the System V psABI. */
#include <sys/user.h>

#include "arch/host.h"
#include "arch/x86_64_decode.h"
#include "base/array.h"

/* Name, ptrace field, DWARF number and perf bit, in the order of the perf bits. */
// clang-format off
#define REGISTERS(X) \
    X(RAX, rax, 0, 0) \
    X(RBX, rbx, 3, 1) \
    X(RCX, rcx, 2, 2) \
    X(RDX, rdx, 1, 3) \
    X(RSI, rsi, 4, 4) \
    X(RDI, rdi, 5, 5) \
    X(RBP, rbp, 6, 6) \
    X(RSP, rsp, 7, 7) \
    X(RIP, rip, 16, 8) \
    X(R8, r8, 8, 16) \
    X(R9, r9, 9, 17) \
    X(R10, r10, 10, 18) \
    X(R11, r11, 11, 19) \
    X(R12, r12, 12, 20) \
    X(R13, r13, 13, 21) \
    X(R14, r14, 14, 22) \
    X(R15, r15, 15, 23)
// clang-format on

#define PUSH_RBP 0x55
#define RET "\xc3"
#define MOV_RSP_TO_RBP "\x48\x89\xe5"
#define SUB_BYTE_FROM_RSP "\x48\x83\xec"
#define SUB_LONG_FROM_RSP "\x48\x81\xec"
#define ENDBR64 "\xf3\x0f\x1e\xfa"
#define BND "\xf2"
#define JUMP_THROUGH_SLOT "\xff\x25"
#define PUSH_SLOT "\xff\x35"
#define PUSH_INDEX "\x68"
enum { LONGEST_PROLOGUE = 128, PAGE = 4096 };

/* What follows the last setting up of a frame pointer. Compilers put other work between its two
 * instructions. */
static struct ff_span find_prologue(struct ff_span code)
{
    for (size_t at = code.len; at-- > 1;) {
        size_t before = FF_MIN(at, LONGEST_PROLOGUE / 4);
        if (ff_span_starts(ff_span_from(code, at), MOV_RSP_TO_RBP) &&
            memchr(code.ptr + at - before, PUSH_RBP, before))
            return ff_span_head(ff_span_from(code, at), LONGEST_PROLOGUE);
    }
    return FF_SPAN("");
}

static bool lacks_frame_record(struct ff_span function, uint64_t at, uint32_t *size)
{
    /* Julia logs some functions before their bytes can be read. A first instruction of one byte is
     * then the push, and a last one the return. */
    if (function.len && !function.ptr[0]) {
        *size = at == 1 ? FF_ARCH_WORD : 0;
        return at <= 1 || at == function.len - 1;
    }
    struct ff_span entry = function;
    ff_span_eat(&entry, ENDBR64);
    uint64_t push = function.len - entry.len;
    bool has_prologue = entry.len && entry.ptr[0] == PUSH_RBP &&
                        ff_span_starts(ff_span_from(entry, 1), MOV_RSP_TO_RBP);
    *size = has_prologue && at == push + 1 ? FF_ARCH_WORD : 0;
    return has_prologue && (at <= push + 1 || ff_span_starts(ff_span_from(function, at), RET));
}

/* With stack clash protection, a large frame is allocated one page at a time. */
static uint64_t size_of_locals(struct ff_span code)
{
    struct ff_span prologue = find_prologue(code);
    uint64_t total = 0;
    for (; prologue.len; prologue = ff_span_from(prologue, 1)) {
        int32_t size;
        if (prologue.len >= 4 && ff_span_starts(prologue, SUB_BYTE_FROM_RSP))
            size = (uint8_t)prologue.ptr[3] < 0x80 ? (uint8_t)prologue.ptr[3] : 0;
        else if (prologue.len >= 7 && ff_span_starts(prologue, SUB_LONG_FROM_RSP))
            memcpy(&size, prologue.ptr + 3, sizeof size);
        else
            continue;
        total += (uint64_t)FF_MAX(size, 0);
        if (size != PAGE)
            break;
    }
    return total;
}

/* A direct call is E8 and four bytes. An indirect one is FF, then a ModRM byte with reg = 2. */
static bool ends_in_call(struct ff_span code)
{
    const unsigned char *end = (const unsigned char *)code.ptr + code.len;
    for (size_t back = 2; back <= code.len; back++)
        if ((back == 5 && *(end - back) == 0xe8) ||
            (*(end - back) == 0xff && (*(end - back + 1) >> 3 & 7) == 2))
            return true;
    return false;
}

static bool eat_instruction(struct ff_span *code, const char *opcode, int32_t *operand)
{
    if (code->len < strlen(opcode) + sizeof *operand || !ff_span_eat(code, opcode))
        return false;
    memcpy(operand, code->ptr, sizeof *operand);
    *code = ff_span_from(*code, sizeof *operand);
    return true;
}

/* A stub jumps through a slot, or pushes the index of a relocation for the dynamic linker, or does
 * one and then the other. The first stub of .plt is entered with an index pushed, and pushes a slot
 * too. */
static struct ff_stub decode_stub(struct ff_span section, uint64_t base, uint64_t address)
{
    /* Stubs that only jump are padded to 8 bytes with a two-byte no-op. */
    size_t size = ff_span_starts(ff_span_from(section, 6), "\x66\x90") ? 8 : 16;
    struct ff_span code = ff_span_head(ff_span_from(section, (address - base) / size * size), size);
    struct ff_stub stub = {.index = FF_NONE};
    int32_t operand;
    ff_span_eat(&code, ENDBR64);
    ff_span_eat(&code, BND);
    if (eat_instruction(&code, JUMP_THROUGH_SLOT, &operand))
        stub.slot = base + (uint64_t)(code.ptr - section.ptr) + (uint64_t)(int64_t)operand;
    if (eat_instruction(&code, PUSH_INDEX, &operand))
        stub.index = (uint32_t)operand;
    else if (eat_instruction(&code, PUSH_SLOT, &operand))
        stub.pushed = FF_ARCH_WORD;
    else
        return stub;
    if (address >= base + (uint64_t)(code.ptr - section.ptr))
        stub.pushed += FF_ARCH_WORD;
    return stub;
}

#define BY_DWARF_NUMBER(name, field, dwarf, perf) [dwarf] = (name),
#define BY_PERF_BIT(name, field, dwarf, perf) [perf] = (name),
#define PERF_BIT(name, field, dwarf, perf) | UINT64_C(1) << (perf)
static const uint8_t dwarf_registers[] = {REGISTERS(BY_DWARF_NUMBER)};
static const uint8_t perf_registers[] = {REGISTERS(BY_PERF_BIT)};
static const uint8_t signal_registers[] = {R8,  R9,  R10, R11, R12, R13, R14, R15, RDI,
                                           RSI, RBP, RBX, RDX, RAX, RCX, RSP, RIP};

const struct ff_arch ff_arch_x86_64 = {
    .machine = EM_X86_64,
    .name = "x86_64",
    .dwarf_registers = dwarf_registers,
    .dwarf_count = FF_COUNT(dwarf_registers),
    .perf_registers = perf_registers,
    .perf_mask = 0 REGISTERS(PERF_BIT),
    .preserved = FF_REG_BIT(RBX) | FF_REG_BIT(RBP) | FF_REG_BIT(R12) | FF_REG_BIT(R13) |
                 FF_REG_BIT(R14) | FF_REG_BIT(R15),
    .call_pushes = FF_ARCH_WORD,
    .code_address_mask = UINT64_MAX,
    .indirect_relocation = R_X86_64_IRELATIVE,
    .decode_stub = decode_stub,
    .size_of_locals = size_of_locals,
    .ends_in_call = ends_in_call,
    .longest_call = 7,
    .lacks_frame_record = lacks_frame_record,
    .decode = ff_x86_64_decode,
    .signal_return = {"\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05", 9}, /* SYS_rt_sigreturn */
    .thread_exit = {"\x89\xc7\x31\xc0\xb0\x3c\x0f\x05", 8}, /* SYS_exit, as in musl's clone() */
    .signal_context = 40,                                   /* uc_mcontext.gregs */
    .signal_register_count = FF_COUNT(signal_registers),
    .signal_registers = signal_registers,
};

#if FF_HOST_SUPPORTED && defined(__x86_64__)

#define FROM_PTRACE(name, field, dwarf, perf) *values++ = from->field;
#define FROM_UCONTEXT(name, field, dwarf, perf)                                                    \
    *values++ = (uint64_t)from->uc_mcontext.gregs[REG_##name];

uint64_t ff_host_registers_from_ptrace(uint64_t values[FF_HOST_REGISTERS],
                                       const struct user_regs_struct *from)
{
    REGISTERS(FROM_PTRACE)
    return from->rsp;
}

uint64_t ff_host_registers_from_ucontext(uint64_t values[FF_HOST_REGISTERS], const ucontext_t *from)
{
    REGISTERS(FROM_UCONTEXT)
    return (uint64_t)from->uc_mcontext.gregs[REG_RSP];
}

#endif
