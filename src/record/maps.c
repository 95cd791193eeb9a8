#include "record/maps.h"

#include "os/process.h"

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
