/* Drives the walker with a small runtime that claims this test's own executable. */
#include <stdio.h>
#include <unistd.h>

#include "runtime/jvm/jvm.h"
#include "runtime/runtime.h"
#include "stacks/stacks.h"
#include "symbols/elf_symbols.h"
#include "tests/unit/support.h"

static int attempts, attached;

static bool recognises(struct ff_binary *binary)
{
    struct ff_elf_symbol symbol;
    return ff_binary_find_symbol(binary, "attempts", &symbol) && symbol.size == sizeof attempts;
}

static void *read_build(struct ff_binary *binary, struct ff_error *err)
{
    (void)binary, (void)err;
    return malloc(1);
}

static enum ff_runtime_attach attach(void *build, const struct ff_runtime_target *target,
                                     void **process, struct ff_error *err)
{
    if (target->pid != getpid()) {
        ff_error_set(err, FF_ERROR_FAILED, 0, "the toy cannot read a child");
        return FF_ATTACH_FAILED;
    }
    *process = build;
    if (!attempts++)
        return FF_ATTACH_LATER;
    attached++;
    return FF_ATTACH_DONE;
}

static void detach(void *process)
{
    (void)process;
    attached--;
}

/* A frame is two words: its function's number, and the return address. */
static enum ff_step step(void *process, struct ff_runtime_walk *walk)
{
    (void)process;
    uint64_t *value = walk->frame->registers->value, function;
    if (!ff_stack_read(walk->frame->stack, value[FF_REG_SP], 8, &function) ||
        !ff_stack_read(walk->frame->stack, value[FF_REG_SP] + 8, 8, &value[FF_REG_PC]))
        return FF_STEP_FAILED;
    value[FF_REG_SP] += 16;
    ff_runtime_yield(walk, (struct ff_runtime_frame){FF_KIND_INTERPRETED, 0x1000, function});
    return FF_STEP_DONE;
}

static size_t describe(void *process, struct ff_runtime_frame frame,
                       struct ff_runtime_function found[FF_MAX_INLINE_DEPTH])
{
    char *name = process;
    *name = (char)frame.cookie;
    found[0] = (struct ff_runtime_function){.name = {name, 1}, .kind = frame.kind};
    found[1] = (struct ff_runtime_function){.name = FF_SPAN("inner"), .kind = FF_KIND_INLINED};
    return *name == '?' ? 0 : *name == 'b' ? 2 : 1;
}

static struct ff_span thread_name(void *process, int32_t tid)
{
    (void)process, (void)tid;
    return FF_SPAN("worker");
}

static void note_warning(void *context, enum ff_level level, const char *text)
{
    (void)level;
    ff_buf_text(context, text);
}

TEST(a_runtime_unwinds_and_names_its_frames_once_it_has_started)
{
    const struct ff_runtime toy = {.name = "toy",
                                   .recognises = recognises,
                                   .read_build = read_build,
                                   .free_build = free,
                                   .attach = attach,
                                   .detach = detach,
                                   .step = step,
                                   .describe = describe,
                                   .thread_name = thread_name};
    const struct ff_runtime *const table[] = {&toy, NULL};
    struct ff_profile profile;
    struct ff_error err = {0};
    assert_true(ff_profile_init(&profile, 0, &err));
    struct ff_stacks *stacks =
        ff_stacks_new(&profile, &(struct ff_stacks_options){.live = true, .runtimes = table});
    assert_true(ff_stacks_add_event(stacks, "samples", true));
    int32_t pid = getpid();
    char path[4096] = {0};
    assert_true(readlink("/proc/self/exe", path, sizeof path - 1) > 0);
    ff_stacks_add_mapping(
        stacks, pid,
        &(struct ff_stacks_mapping){
            .start = 0x1000, .end = 0x1010, .path = ff_span_of(path), .executable = true});
    for (const char *leaf = "xbc?"; *leaf; leaf++) {
        const uint64_t words[] = {(uint64_t)*leaf, 0x1008, 'a', 0};
        struct ff_raw_stack stack = {.pid = pid,
                                     .tid = pid,
                                     .pc = 0x1004,
                                     .sp = 0x8000,
                                     .bytes = words,
                                     .size = sizeof words};
        struct ff_stacks_place place = ff_stacks_locate(stacks, &stack);
        assert_int_equal(attached, *leaf != 'x');
        if (attached)
            ff_stacks_add(stacks, place, ff_stacks_event_column(stacks, 0), 1, 1, 0);
    }
    assert_int_equal(ff_stacks_counts(stacks).unnamed, 1);
    ff_stacks_fork(stacks, pid, pid, pid + 1, pid + 1);
    ff_stacks_locate(
        stacks, &(struct ff_raw_stack){.pid = pid + 1, .tid = pid + 1, .pc = 0x1004, .sp = 0x8000});
    struct ff_buf warnings = {0};
    ff_stacks_advise(stacks, NULL,
                     &(struct ff_diag){.message = note_warning, .context = &warnings});
    assert_string_equal(ff_buf_string(&warnings), "the toy cannot read a child");
    ff_buf_free(&warnings);
    ff_stacks_exec(stacks, pid);
    assert_int_equal(attached, 0);
    ff_stacks_free(stacks);
    struct ff_buf out = {0};
    assert_string_equal(write_text(&out, &profile, "folded"),
                        "worker;a;[unknown toy] 1\nworker;a;b;inner 1\nworker;a;c 1\n");
    ff_buf_free(&out);
    ff_profile_free(&profile);
}

TEST(a_data_symbol_plus_the_load_bias_is_its_address)
{
    char path[4096] = {0}, line[4352];
    assert_true(readlink("/proc/self/exe", path, sizeof path - 1) > 0);
    FILE *maps = fopen("/proc/self/maps", "re");
    assert_non_null(maps);
    while (fgets(line, sizeof line, maps) && !(strstr(line, " r-xp ") && strstr(line, path)))
        continue;
    fclose(maps);
    uint64_t start = strtoull(line, NULL, 16),
             offset = strtoull(strstr(line, " r-xp ") + 6, NULL, 16), bias;
    struct ff_symbol_options options = {0};
    struct ff_symbols *symbols = ff_symbols_new(&options);
    struct ff_binary *binary =
        ff_symbols_binary(symbols, &(struct ff_binary_spec){.path = ff_span_of(path)});
    struct ff_elf_symbol symbol;
    assert_true(ff_binary_load_bias(binary, start, offset, &bias));
    assert_true(ff_binary_find_symbol(binary, "attempts", &symbol));
    assert_int_equal(symbol.value + bias, (uintptr_t)&attempts);
    assert_false(ff_binary_find_symbol(binary, "attempt", &symbol));
    ff_symbols_free(symbols);
}

static void a_hidden_class_loses_its_address_with_or_without_padding(void **state)
{
    (void)state;
    static const char *const names[] = {"App$$Lambda+0x800000049.get",
                                        "App$$Lambda/0x00007f3c01001a00.get"};
    for (size_t i = 0; i < FF_COUNT(names); i++) {
        struct ff_buf name = {0};
        ff_jvm_stable_name(&name, ff_span_of(names[i]));
        assert_string_equal(ff_buf_string(&name), "App$$Lambda.get");
        ff_buf_free(&name);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_runtime_unwinds_and_names_its_frames_once_it_has_started),
        cmocka_unit_test(a_data_symbol_plus_the_load_bias_is_its_address),
        cmocka_unit_test(a_hidden_class_loses_its_address_with_or_without_padding),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
