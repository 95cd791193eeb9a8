#include "stacks/jitdumps.h"

#include "base/clock.h"
#include "symbols/jitdump/jitdump.h"

void ff_stacks_seek_jitdump(struct ff_stacks_walker *walker, struct ff_stacks_module *dump,
                            const struct ff_raw_stack *stack)
{
    uint64_t time = walker->replays_jit
                        ? walker->time
                        : (uint64_t)(stack->time ? stack->time : ff_now(CLOCK_MONOTONIC));
    walker->jit_epoch += ff_jitdump_seek(dump->binary, time);
    /* A late sample may have loaded it again, and only what is watched gets unloaded. */
    ff_stacks_walker_watch(walker, dump);
}

bool ff_stacks_jitdump_site(struct ff_stacks_module *dump, const struct ff_stacks_region *region,
                            uint64_t address, bool returns, struct ff_stacks_site *site)
{
    struct ff_jitdump_function function;
    if (region && region->module->type != FF_MODULE_JIT)
        return false;
    if (ff_jitdump_find(dump->binary, address - returns, &function)) {
        *site = (struct ff_stacks_site){
            .module = dump, .place = function.place + (address - returns - function.start)};
        return true;
    }
    /* Without a perf map either, it is the jitdump that the advice should speak of. */
    *site = (struct ff_stacks_site){.module = dump, .place = address};
    return region && ff_binary_state(region->module->binary) == FF_BINARY_MISSING;
}

void ff_stacks_jitdump_code(const struct ff_stacks_module *dump, uint64_t address,
                            struct ff_code *code)
{
    struct ff_jitdump_function function;
    /* Only this address, since newer code may have taken the function's other bytes. */
    *code = (struct ff_code){address, address + 1, address, code->binary, code->owner};
    if (ff_jitdump_find(dump->binary, address, &function) && function.has_cfi) {
        code->binary = dump->binary;
        code->offset = function.place + (address - function.start);
    }
}

enum ff_step ff_stacks_jitdump_step(const struct ff_stacks_module *dump,
                                    const struct ff_owned_frame *frame, const struct ff_arch *arch)
{
    struct ff_jitdump_function function;
    uint32_t size;
    return frame->interrupted && ff_jitdump_find(dump->binary, frame->address, &function) &&
                   !function.has_cfi &&
                   arch->lacks_frame_record(function.bytes, frame->address - function.start, &size)
               ? ff_stacks_step_over(frame, arch, size)
               : FF_STEP_DECLINED;
}
