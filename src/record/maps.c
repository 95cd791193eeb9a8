#include "record/maps.h"

#include "base/clock.h"
#include "os/process.h"

#define MAX_MAPS_AGE (5 * FF_SECOND)

bool ff_next_code_mapping(struct ff_span *maps, struct ff_stacks_mapping *mapping)
{
    for (struct ff_process_mapping line; ff_process_next_mapping(maps, &line);)
        if (line.executable) {
            *mapping = (struct ff_stacks_mapping){.start = line.start,
                                                  .end = line.end,
                                                  .offset = line.offset,
                                                  .inode = line.inode,
                                                  .path = line.path,
                                                  .executable = true};
            return true;
        }
    return false;
}

void ff_add_proc_mappings(struct ff_stacks *stacks, int32_t pid, struct ff_span maps)
{
    for (struct ff_stacks_mapping mapping; ff_next_code_mapping(&maps, &mapping);)
        ff_stacks_add_mapping(stacks, pid, &mapping);
}

struct ff_stacks_place ff_locate_with_fresh_maps(struct ff_stacks *stacks,
                                                 const struct ff_raw_stack *stack, uint64_t pc,
                                                 const struct ff_maps_refresh *refresh)
{
    int64_t age = ff_now(CLOCK_MONOTONIC) - refresh->read_at;
    if (refresh->outdated || age > MAX_MAPS_AGE || !ff_stacks_is_mapped(stacks, stack->pid, pc)) {
        refresh->reread(refresh->context);
        age = 0;
    }
    struct ff_stacks_place place = ff_stacks_locate(stacks, stack);
    if (!place.broken || age < refresh->retry_after)
        return place;
    refresh->reread(refresh->context);
    return ff_stacks_locate(stacks, stack);
}

enum ff_runtime_state ff_probe_runtime(int32_t pid, const struct ff_runtime *runtime,
                                       struct ff_error *why)
{
    struct ff_profile profile;
    if (!ff_profile_init(&profile, 0, why))
        return FF_RUNTIME_FAILED;
    const struct ff_runtime *const table[] = {runtime, NULL};
    struct ff_stacks *stacks =
        ff_stacks_new(&profile, &(struct ff_stacks_options){.live = true, .runtimes = table});
    struct ff_buf maps = {0};
    enum ff_runtime_state state = FF_RUNTIME_FAILED;
    if ((stacks || ff_fail_memory(why)) &&
        (ff_process_read_maps(pid, &maps) ||
         ff_fail_errno(why, "cannot read the mappings of process %d", pid))) {
        ff_add_proc_mappings(stacks, pid, ff_buf_view(&maps));
        state = ff_stacks_runtime_state(stacks, pid, runtime, why);
    }
    ff_buf_free(&maps);
    ff_stacks_free(stacks);
    ff_profile_free(&profile);
    return state;
}
