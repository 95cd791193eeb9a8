#include "filters/write/pprof/stacks.h"

#include "codec/protobuf.h"

bool ff_pprof_encode_stacks(struct ff_pprof_stacks *stacks,
                            const struct ff_pprof_locations *locations)
{
    size_t nodes = locations->profile->nodes.count;
    size_t room = nodes * ff_pb_varint_size(locations->count);
    *stacks = (struct ff_pprof_stacks){.bytes = room < UINT32_MAX ? ff_zeroed(room, 1) : NULL,
                                       .by_node = ff_zeroed(nodes, sizeof *stacks->by_node)};
    if (!stacks->bytes || !stacks->by_node)
        return false;
    /* Callers come first among the nodes and last in a sample, so the bytes are filled backwards.
     */
    char *at = stacks->bytes + room;
    if (!FF_PUSH(stacks->chains, (struct ff_pprof_chain){.end = at}))
        return false;
    struct ff_pprof_stack stack = {0};
    for (ff_node_id id = 1, previous = FF_ROOT; id < nodes; id++) {
        if (!locations->uses[id])
            continue;
        ff_node_id caller = ff_pprof_caller(locations, id);
        if (caller != previous) {
            struct ff_pprof_stack outer = stacks->by_node[caller];
            struct ff_pprof_chain chain = {at, outer, ff_pprof_stack_size(stacks, outer)};
            stack = (struct ff_pprof_stack){.chain = (uint32_t)stacks->chains.count};
            if (!FF_PUSH(stacks->chains, chain))
                return false;
        }
        uint32_t location = locations->runs.items[ff_pprof_run_at(locations, id)].id;
        size_t size = ff_pb_varint_size(location);
        at -= size;
        ff_pb_write_varint(at, location);
        stack.size += (uint32_t)size;
        stacks->by_node[id] = stack;
        previous = id;
    }
    return true;
}

void ff_pprof_stacks_free(struct ff_pprof_stacks *stacks)
{
    free(stacks->bytes);
    free(stacks->chains.items);
    free(stacks->by_node);
}
