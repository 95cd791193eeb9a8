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
