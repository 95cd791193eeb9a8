#include "record/maps.h"

bool ff_parse_proc_mapping(struct ff_span line, struct ff_stacks_mapping *mapping)
{
    struct ff_span end = ff_span_word(&line), start = ff_span_split(&end, '-');
    struct ff_span rights = ff_span_word(&line), offset = ff_span_word(&line);
    ff_span_word(&line);
    struct ff_span inode = ff_span_word(&line);
    *mapping = (struct ff_stacks_mapping){.path = ff_span_trim(line), .executable = true};
    return ff_span_has(rights, "x") && ff_span_hex_to_u64(start, &mapping->start) &&
           ff_span_hex_to_u64(end, &mapping->end) && ff_span_hex_to_u64(offset, &mapping->offset) &&
           ff_span_to_u64(inode, &mapping->inode);
}

void ff_add_proc_mappings(struct ff_stacks *stacks, int32_t pid, struct ff_span maps)
{
    for (struct ff_stacks_mapping mapping; maps.len;)
        if (ff_parse_proc_mapping(ff_span_split(&maps, '\n'), &mapping))
            ff_stacks_add_mapping(stacks, pid, &mapping);
}
