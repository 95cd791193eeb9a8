/* Follows the threads and address spaces of the sampled processes. */
#include "stacks/state.h"

void ff_stacks_add_mapping(struct ff_stacks *stacks, int32_t pid,
                           const struct ff_stacks_mapping *mapping)
{
    /* A mapping that is not executable must not replace code: a JIT makes its pages writable for a
     * while, and stacks still lead through them. */
    if (!mapping->executable || mapping->start >= mapping->end)
        return;
    struct ff_stacks_process *process = ff_stacks_process(&stacks->tasks, pid);
    struct ff_stacks_module *module =
        process ? ff_stacks_mapped_module(&stacks->modules, mapping, pid, stacks->options.live)
                : NULL;
    if (!module) {
        ff_stacks_allocated(stacks, false);
        return;
    }
    struct ff_stacks_region region = {
        .start = mapping->start, .end = mapping->end, .module = module};
    if (module->type == FF_MODULE_JIT) {
        if (module->is_jitdump)
            process->jitdump = module;
        else
            region.module = process->jit = process->jit ? process->jit : module;
        region.module->watched = true;
        ff_stacks_allocated(stacks, ff_stacks_walker_watch(&stacks->walker, region.module));
    } else {
        region.bias = mapping->offset - mapping->start;
        process->language = module->language ? module->language : process->language;
    }
    if (process->jit && process->language)
        process->jit->language = process->language;
    if (ff_stacks_space_has(&process->space, &region))
        return;
    if (stacks->options.live)
        ff_binary_open(region.module->binary);
    process->stamp = ++stacks->tasks.stamps;
    ff_stacks_allocated(stacks, ff_stacks_space_add(&process->space, region));
}

void ff_stacks_name_thread(struct ff_stacks *stacks, int32_t pid, int32_t tid, struct ff_span name)
{
    struct ff_stacks_thread *thread = ff_stacks_thread(&stacks->tasks, pid, tid);
    if (!thread)
        ff_stacks_allocated(stacks, false);
    else if (!(thread->named_by_runtime && thread->process->attachment.runtime) &&
             !ff_span_equal(name,
                            (struct ff_span){thread->identity.name, thread->identity.name_len}))
        ff_stacks_thread_rename(&stacks->tasks, thread, name);
}

void ff_stacks_fork(struct ff_stacks *stacks, int32_t parent_pid, int32_t parent_tid, int32_t pid,
                    int32_t tid)
{
    struct ff_stacks_birth birth = {pid, parent_pid, tid, parent_tid};
    ff_stacks_allocated(stacks, ff_stacks_tasks_fork(&stacks->tasks, birth, true));
    const struct ff_stacks_process *parent = ff_stacks_find_process(&stacks->tasks, parent_pid);
    struct ff_stacks_process *child = ff_stacks_find_process(&stacks->tasks, pid);
    if (parent && child) {
        child->jitdump = parent->jitdump;
        child->language = parent->language;
    }
}

static void forget_program(struct ff_stacks_process *process)
{
    ff_stacks_detach(process);
    process->jitdump = NULL;
    process->language = 0;
}

void ff_stacks_exec(struct ff_stacks *stacks, int32_t pid)
{
    struct ff_stacks_process *process = ff_stacks_find_process(&stacks->tasks, pid);
    if (process) {
        process->space.count = 0;
        forget_program(process);
        process->stamp = ++stacks->tasks.stamps;
    }
}

void ff_stacks_exit(struct ff_stacks *stacks, int32_t pid, int32_t tid)
{
    (void)pid;
    ff_stacks_tasks_exit(&stacks->tasks, tid);
}

bool ff_stacks_is_mapped(struct ff_stacks *stacks, int32_t pid, uint64_t address)
{
    const struct ff_stacks_process *process = ff_stacks_find_process(&stacks->tasks, pid);
    return process && ff_stacks_space_find(&process->space, address);
}

void ff_stacks_add_running(struct ff_stacks *stacks, int32_t parent_pid, int32_t parent_tid,
                           int32_t pid, int32_t tid)
{
    struct ff_stacks_birth birth = {pid, parent_pid, tid, parent_tid};
    ff_stacks_allocated(stacks, ff_stacks_tasks_fork(&stacks->tasks, birth, false));
}

void ff_stacks_begin_exec(struct ff_stacks *stacks, int32_t pid, int32_t tid)
{
    struct ff_stacks_thread *thread = ff_stacks_thread(&stacks->tasks, pid, tid);
    if (!thread) {
        ff_stacks_allocated(stacks, false);
        return;
    }
    forget_program(thread->process);
    ff_stacks_space_mark_stale(&thread->process->space);
    thread->process->in_exec = thread->process->seen_exec = true;
    /* A thread that calls exec takes over the id of its leader, which has just exited. */
    thread->exited = false;
}

void ff_stacks_place_kernel(struct ff_stacks *stacks, const struct ff_stacks_mapping *mapping)
{
    ff_stacks_catch_up(stacks);
    if (ff_span_starts(mapping->path, FF_KERNEL_PATH)) {
        ff_stacks_allocated(stacks, ff_stacks_modules_place_kernel(&stacks->modules, mapping));
    } else if (mapping->start < mapping->end && ff_is_kernel_module_path(mapping->path)) {
        struct ff_stacks_region region = {
            .start = mapping->start,
            .end = mapping->end,
            .module = ff_stacks_loadable_module(&stacks->modules, mapping->path)};
        ff_stacks_allocated(stacks, ff_stacks_walker_add_kernel_code(&stacks->walker, region));
    }
}

void ff_stacks_doubt_kernel(struct ff_stacks *stacks, enum ff_kernel_evidence evidence)
{
    ff_stacks_catch_up(stacks);
    stacks->modules.kernel_evidence = evidence;
}

void ff_stacks_set_arch(struct ff_stacks *stacks, const struct ff_arch *arch)
{
    ff_stacks_catch_up(stacks);
    stacks->walker.arch = arch;
}

void ff_stacks_add_ksymbol(struct ff_stacks *stacks, struct ff_span name, uint64_t start,
                           uint64_t end)
{
    ff_stacks_catch_up(stacks);
    struct ff_stacks_region region = {
        .start = start, .end = end, .module = ff_stacks_ksymbol_module(&stacks->modules, name)};
    ff_stacks_allocated(stacks, ff_stacks_walker_add_kernel_code(&stacks->walker, region));
}
