/* Programs are stopped under ptrace and unwound. The calls and returns seen while stepping say what
 * the answer must be at each instruction. */
#include <dwarf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "arch/host.h"
#include "os/files.h"
#include "tests/unit/workshop.h"
#include "unwind/expression.h"

enum { DEEPEST = 64, LONGEST_INSTRUCTION = 15 };

static const struct ff_symbol_options options = {.no_inline = true};

static struct {
    pid_t pid;
    int memory;
    struct ff_symbols *symbols;
    struct ff_unwinder *unwinder;
    FF_ARRAY(struct ff_code) code;
    struct ff_unwind_input input;
    char stack[32 << 10];
    uint64_t addresses[DEEPEST];
    struct ff_buf text;
} child;

static bool find_code(void *context __attribute__((unused)), uint64_t address, struct ff_code *code)
{
    for (size_t i = 0; i < child.code.count; i++) {
        *code = child.code.items[i];
        if (address >= code->start && address < code->end)
            return true;
    }
    return false;
}

static void read_mappings(void)
{
    for (struct ff_span rest = ff_span_of(shell("grep ' ..x' /proc/%d/maps", child.pid));
         rest.len;) {
        struct ff_span line = ff_span_split(&rest, '\n'), fields[5];
        struct ff_code code = {0};
        for (size_t i = 0; i < FF_COUNT(fields); i++)
            fields[i] = ff_span_word(&line);
        assert_true(ff_span_hex_to_u64(ff_span_split(&fields[0], '-'), &code.start) &&
                    ff_span_hex_to_u64(fields[0], &code.end) &&
                    ff_span_hex_to_u64(fields[2], &code.offset));
        struct ff_binary_spec spec = {.path = ff_span_trim(line)};
        code.binary = spec.path.len ? ff_symbols_binary(child.symbols, &spec) : NULL;
        assert_true(FF_PUSH(child.code, code));
    }
}

static void capture(void)
{
#ifdef __x86_64__
    struct user_regs_struct r;
    assert_int_equal(ptrace(PTRACE_GETREGS, child.pid, NULL, &r), 0);
    uint64_t in_perf_order[FF_HOST_REGISTERS];
    ff_host_registers_from_ptrace(in_perf_order, &r);
    ssize_t size = pread(child.memory, child.stack, sizeof child.stack, (off_t)r.rsp);
    assert_true(size > 0);
    child.input = (struct ff_unwind_input){.arch = FF_HOST_ARCH,
                                           .stack = child.stack,
                                           .stack_size = (size_t)size,
                                           .find_code = find_code};
    ff_registers_from_perf(&child.input.registers, FF_HOST_ARCH, FF_HOST_ARCH->perf_mask,
                           in_perf_order);
#endif
}

/* Returns the signal with which it stopped again. */
static int resume(int request, int signal_number)
{
    int status;
    assert_int_equal(ptrace(request, child.pid, NULL, (void *)(intptr_t)signal_number), 0);
    assert_int_equal(waitpid(child.pid, &status, 0), child.pid);
    assert_true(WIFSTOPPED(status));
    return WSTOPSIG(status);
}

static int finish(void **state __attribute__((unused)))
{
    if (child.pid > 0) {
        kill(child.pid, SIGKILL);
        waitpid(child.pid, NULL, 0);
        close(child.memory);
    }
    ff_unwinder_free(child.unwinder);
    ff_symbols_free(child.symbols);
    free(child.code.items);
    ff_buf_free(&child.text);
    memset(&child, 0, sizeof child);
    return 0;
}

/* Runs ./program to its first breakpoint. `argument` may be NULL. */
static void start(const char *argument)
{
    pid_t pid = fork();
    if (pid == 0) {
        if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0)
            execl("./program", "program", argument, NULL);
        _exit(1);
    }
    int status;
    assert_int_equal(waitpid(pid, &status, 0), pid);
    if (!WIFSTOPPED(status))
        skip();
    child.pid = pid;
    while (resume(PTRACE_CONT, 0) != SIGTRAP)
        continue;
    ff_buf_printf(&child.text, "/proc/%d/mem", pid);
    child.memory = open(ff_buf_string(&child.text), O_RDONLY);
    child.symbols = ff_symbols_new(&options);
    child.unwinder = ff_unwinder_new();
    read_mappings();
    capture();
}

static void build_with(const char *compiler, const char *flags)
{
    skip_unless("test $(uname -m) = x86_64");
    shell("%s -O2 %s $PROGRAMS/stepped.c -o program", compiler, flags);
}

static void build(const char *flags)
{
    build_with("cc", flags);
}

static struct ff_unwind_result unwind(void)
{
    return ff_unwind(child.unwinder, &child.input, child.addresses, DEEPEST);
}

/* The first `count` frames, innermost first. */
static const char *names(size_t count)
{
    child.text.len = 0;
    for (size_t i = 0; i < count; i++) {
        struct ff_code code;
        struct ff_symbol found[FF_MAX_INLINE_DEPTH];
        bool named =
            find_code(NULL, child.addresses[i], &code) && code.binary &&
            ff_binary_lookup(code.binary, child.addresses[i] - code.start + code.offset, found);
        ff_buf_text(&child.text, i ? " " : "");
        ff_buf_span(&child.text, named ? found->name : FF_SPAN("?"));
    }
    return ff_buf_string(&child.text);
}

/* The calls in progress, outermost first. One ends when SP rises above its slot. */
struct shadow {
    struct call {
        uint64_t address, slot;
    } calls[DEEPEST];
    size_t count;
};

static void follow(struct shadow *shadow, const struct ff_registers *before, bool signalled)
{
    const uint64_t *now = child.input.registers.value, *then = before->value;
    uint64_t top;
    memcpy(&top, child.stack, sizeof top);
    while (now[FF_REG_SP] > shadow->calls[shadow->count - 1].slot)
        shadow->count--;
    assert_true(shadow->count + 2 < DEEPEST);
    if (signalled)
        shadow->calls[shadow->count++] = (struct call){then[FF_REG_PC], then[FF_REG_SP] - 1};
    if (signalled || (now[FF_REG_SP] == then[FF_REG_SP] - 8 &&
                      top - then[FF_REG_PC] <= LONGEST_INSTRUCTION && top != now[FF_REG_PC]))
        shadow->calls[shadow->count++] = (struct call){top - 1, now[FF_REG_SP]};
}

static void assert_right_at_every_instruction(const char *compiler, const char *flags)
{
    build_with(compiler, flags);
    start(NULL);
    struct ff_unwind_result result = unwind();
    const char *text = names(result.count);
    assert_true(ff_span_starts(ff_span_of(text), "main "));
    assert_true(ff_span_ends(ff_span_of(text), " _start"));
    struct shadow shadow = {0};
    for (size_t i = result.count; --i;)
        shadow.calls[shadow.count++] = (struct call){child.addresses[i], UINT64_MAX};

    size_t steps = 0, signals = 0;
    for (unsigned char next = 0; next != 0xcc; steps++) {
        struct ff_registers before = child.input.registers;
        bool signalled = resume(PTRACE_SINGLESTEP, 0) == SIGUSR1;
        if (signalled)
            resume(PTRACE_SINGLESTEP, SIGUSR1);
        signals += signalled;
        capture();
        follow(&shadow, &before, signalled);
        result = unwind();
        bool right = result.end == FF_UNWIND_COMPLETE && result.count == shadow.count + 1;
        for (size_t i = 1; right && i < result.count; i++)
            right = child.addresses[i] == shadow.calls[shadow.count - i].address;
        if (!right)
            fail_msg("at %" PRIx64 ", end %d, %zu frames expected: %s", child.addresses[0],
                     result.end, shadow.count + 1, names(result.count));
        assert_int_equal(pread(child.memory, &next, 1, (off_t)child.addresses[0]), 1);
    }
    assert_true(steps > 300);
    assert_int_equal(signals, 1);
}

TEST(code_without_frame_pointers_unwinds_at_every_instruction)
{
    assert_right_at_every_instruction("cc", "-fomit-frame-pointer -Wl,-z,lazy");
}

TEST(code_without_rules_or_frame_pointers_unwinds_at_every_instruction)
{
    assert_right_at_every_instruction("cc", "-fno-asynchronous-unwind-tables -fomit-frame-pointer");
}

TEST(a_musl_program_unwinds_at_every_instruction)
{
    skip_unless("command -v musl-gcc");
    assert_right_at_every_instruction("musl-gcc", "-fomit-frame-pointer");
}

TEST(realigned_stacks_unwind_at_every_instruction)
{
    assert_right_at_every_instruction("cc", "-no-pie -mincoming-stack-boundary=3 -Wl,-z,now");
}

TEST(debug_frame_and_a_plt_without_rules_unwind_at_every_instruction)
{
    assert_right_at_every_instruction(
        "cc", "-g -fno-asynchronous-unwind-tables -Wl,--no-ld-generated-unwind-info -Wl,-z,lazy");
}

TEST(generated_code_is_crossed_by_its_frame_pointer)
{
    build("");
    start("generate");
    assert_int_equal(unwind().end, FF_UNWIND_COMPLETE);
    assert_string_equal(names(4), "stop ? through_generated_code main");
}

TEST(a_stripped_go_program_unwinds_to_its_goroutine)
{
    skip_unless("test $(uname -m) = x86_64 && command -v go");
    shell("go build -ldflags='-s -w' -o program $PROGRAMS/nested.go");
    start(NULL);
    struct ff_unwind_result result = unwind();
    assert_int_equal(result.end, FF_UNWIND_COMPLETE);
    assert_true(ff_span_ends(ff_span_of(names(result.count)),
                             "main.(*tree).descend main.outer main.main runtime.main "
                             "runtime.goexit"));
}

TEST(a_short_copy_is_reported_as_truncated)
{
    build("");
    start("generate");
    size_t whole = unwind().count, count = 1;
    for (child.input.stack_size = 0; count < whole; child.input.stack_size++) {
        struct ff_unwind_result result = unwind();
        assert_in_range(result.count, count, count + 1);
        count = result.count;
        assert_int_equal(result.end, count < whole ? FF_UNWIND_TRUNCATED : FF_UNWIND_COMPLETE);
    }
    struct ff_unwind_result result = ff_unwind(child.unwinder, &child.input, child.addresses, 2);
    assert_int_equal(result.end, FF_UNWIND_TOO_DEEP);
    assert_int_equal(result.count, 2);
}

TEST(an_unknown_frame_pointer_is_recovered_from_the_stack)
{
    build("-O0");
    start("generate");
    child.input.registers.known = 1 << FF_REG_SP | 1 << FF_REG_PC;
    assert_int_equal(unwind().end, FF_UNWIND_COMPLETE);
    assert_string_equal(names(4), "stop ? through_generated_code main");
}

TEST(the_module_without_rules_is_named)
{
    build("-fno-asynchronous-unwind-tables -fomit-frame-pointer");
    start("generate");
    memset(child.stack, 0, sizeof child.stack);
    child.input.registers.value[FF_REG_FP] = 0;
    struct ff_unwind_result result = unwind();
    assert_int_equal(result.end, FF_UNWIND_NO_RULE);
    assert_string_equal(ff_binary_path(result.binary), workshop_path("program"));
}

TEST(a_scrambled_stack_yields_only_addresses_in_code)
{
    build("");
    start(NULL);
    uint64_t seed = 3, sp = child.input.registers.value[FF_REG_SP], words[64];
    size_t frames = 0, rounds = 2000;
    child.input.stack = words;
    child.input.stack_size = sizeof words;
    for (size_t round = 0; round < rounds; round++) {
        for (size_t i = 0; i < FF_COUNT(words); i++) {
            struct ff_code code = child.code.items[random_below(&seed, child.code.count)];
            words[i] = random_below(&seed, 4)
                           ? code.start + random_below(&seed, code.end - code.start)
                           : sp + random_below(&seed, 80) * 8;
        }
        child.input.registers.value[FF_REG_PC] = words[0];
        child.input.registers.value[FF_REG_FP] = sp + random_below(&seed, sizeof words);
        struct ff_unwind_result result = unwind();
        struct ff_code code;
        for (size_t i = 1; i < result.count; i++, frames++)
            assert_true(find_code(NULL, child.addresses[i], &code));
    }
    assert_true(frames > rounds / 4);
}

static bool find_owned_code(void *context, uint64_t address, struct ff_code *code)
{
    *code = (struct ff_code){.start = 0x1000, .end = 0x2000, .owner = context};
    return address >= code->start && address < code->end;
}

/* Unwinds the first frame by its link register, declines the second, and ends as `context` says. */
static enum ff_step step_owned(void *context, const struct ff_owned_frame *frame)
{
    assert_int_equal(frame->interrupted, frame->index == 0);
    if (frame->index)
        return frame->index == 1 ? FF_STEP_DECLINED : *(enum ff_step *)context;
    ff_register_set(frame->registers, FF_REG_PC, frame->registers->value[FF_REG_LINK]);
    return FF_STEP_DONE;
}

TEST(an_owner_unwinds_its_frames_and_signatures_are_cleared)
{
    struct ff_arch signing = ff_arch_x86_64;
    signing.code_address_mask = UINT32_MAX;
    uint64_t stack[] = {0, 0xcd00001301}, addresses[4];
    enum ff_step last = FF_STEP_OUTERMOST;
    struct ff_unwind_input input = {.arch = &signing,
                                    .stack = stack,
                                    .stack_size = sizeof stack,
                                    .find_code = find_owned_code,
                                    .step_owned = step_owned,
                                    .context = &last};
    ff_register_set(&input.registers, FF_REG_PC, 0x1100);
    ff_register_set(&input.registers, FF_REG_LINK, 0xab00001201);
    ff_register_set(&input.registers, FF_REG_SP, 0x8000);
    ff_register_set(&input.registers, FF_REG_FP, 0x8000);
    struct ff_unwinder *unwinder = ff_unwinder_new();
    struct ff_unwind_result result = ff_unwind(unwinder, &input, addresses, FF_COUNT(addresses));
    assert_int_equal(result.end, FF_UNWIND_COMPLETE);
    assert_int_equal(result.count, 3);
    assert_int_equal(addresses[1], 0x1200);
    assert_int_equal(addresses[2], 0x1300);
    last = FF_STEP_FAILED;
    assert_int_equal(ff_unwind(unwinder, &input, addresses, FF_COUNT(addresses)).end,
                     FF_UNWIND_NO_RULE);
    ff_unwinder_free(unwinder);
}

#define EVALUATE(...)                                                                              \
    evaluate((Dwarf_Op[]){__VA_ARGS__}, sizeof((Dwarf_Op[]){__VA_ARGS__}) / sizeof(Dwarf_Op))
#define OP(name) ((Dwarf_Op){.atom = DW_OP_##name})

static int64_t evaluate(const Dwarf_Op *ops, size_t count)
{
    struct ff_registers registers = {0};
    struct ff_stack_copy stack = {"\x2a\x01", 16, 2, false};
    uint64_t value;
    bool ok = ff_evaluate(ops, count, false,
                          &(struct ff_expression_context){&registers, &stack, 0, &ff_arch_x86_64},
                          &value);
    return ok ? (int64_t)value : INT64_MIN;
}

TEST(expressions_compute_and_branch)
{
    assert_int_equal(EVALUATE(OP(lit9), OP(neg), OP(lit2), OP(div)), -4);
    assert_int_equal(EVALUATE(OP(lit1), OP(lit2), OP(lit7), OP(rot), OP(minus), OP(mul)), -7);
    assert_int_equal(EVALUATE(OP(lit16), {DW_OP_deref_size, 1, 0, 0}), 42);
    assert_int_equal(EVALUATE({DW_OP_lit5, 0, 0, 0}, {DW_OP_lit1, 0, 0, 1}, {DW_OP_bra, 1, 0, 2},
                              {DW_OP_neg, 0, 0, 5}, {DW_OP_nop, 0, 0, 6}),
                     5);
}

TEST(invalid_expressions_fail)
{
    assert_int_equal(EVALUATE(OP(plus)), INT64_MIN);
    assert_int_equal(EVALUATE(OP(lit1), OP(lit0), OP(mod)), INT64_MIN);
    assert_int_equal(EVALUATE(OP(breg3)), INT64_MIN);
    assert_int_equal(EVALUATE(OP(lit16), OP(deref)), INT64_MIN);
    assert_int_equal(EVALUATE({DW_OP_skip, (Dwarf_Word)-3, 0, 0}), INT64_MIN);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(code_without_frame_pointers_unwinds_at_every_instruction, finish),
        cmocka_unit_test_teardown(code_without_rules_or_frame_pointers_unwinds_at_every_instruction,
                                  finish),
        cmocka_unit_test_teardown(a_musl_program_unwinds_at_every_instruction, finish),
        cmocka_unit_test_teardown(realigned_stacks_unwind_at_every_instruction, finish),
        cmocka_unit_test_teardown(debug_frame_and_a_plt_without_rules_unwind_at_every_instruction,
                                  finish),
        cmocka_unit_test_teardown(generated_code_is_crossed_by_its_frame_pointer, finish),
        cmocka_unit_test_teardown(a_stripped_go_program_unwinds_to_its_goroutine, finish),
        cmocka_unit_test_teardown(a_short_copy_is_reported_as_truncated, finish),
        cmocka_unit_test_teardown(an_unknown_frame_pointer_is_recovered_from_the_stack, finish),
        cmocka_unit_test_teardown(the_module_without_rules_is_named, finish),
        cmocka_unit_test_teardown(a_scrambled_stack_yields_only_addresses_in_code, finish),
        cmocka_unit_test_teardown(an_owner_unwinds_its_frames_and_signatures_are_cleared, finish),
        cmocka_unit_test_teardown(expressions_compute_and_branch, finish),
        cmocka_unit_test_teardown(invalid_expressions_fail, finish),
    };
    return cmocka_run_group_tests(tests, workshop_open, workshop_close);
}
