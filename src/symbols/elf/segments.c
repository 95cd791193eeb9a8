#include "symbols/elf/segments.h"

bool ff_elf_is_debug_only(const struct ff_elf *file)
{
    for (struct ff_section section = {0}; ff_elf_next_section(file, &section);)
        if (strcmp(section.name, ".text") == 0)
            return section.header.sh_type == SHT_NOBITS;
    return false;
}

/* objcopy keeps a debug file's addresses, but not its offsets. Linkers put each segment at the
 * first offset after the one before that agrees with its address, modulo its alignment. A writable
 * one has less in the file than in memory, so what follows it cannot be placed; code comes before
 * it. */
static void restore_offsets(ff_segments *segments)
{
    uint64_t end = 0;
    for (size_t i = 0; i < segments->count; i++) {
        GElf_Phdr *segment = &segments->items[i];
        segment->p_offset = end + ((segment->p_vaddr - end) & (FF_MAX(segment->p_align, 1) - 1));
        segment->p_filesz = segment->p_memsz;
        end = segment->p_offset + segment->p_filesz;
        if (segment->p_flags & PF_W)
            segments->count = i + 1;
    }
}

void ff_read_segments(ff_segments *segments, const struct ff_elf *file)
{
    bool emptied = false;
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++) {
        if (segment.p_type != PT_LOAD)
            continue;
        emptied |= (segment.p_flags & PF_X) && segment.p_filesz < segment.p_memsz;
        if (!FF_PUSH(*segments, segment))
            break;
    }
    if (emptied && ff_elf_is_debug_only(file))
        restore_offsets(segments);
}

const GElf_Phdr *ff_segment_at(const ff_segments *segments, uint64_t place)
{
    for (size_t i = 0; i < segments->count; i++) {
        const GElf_Phdr *segment = &segments->items[i];
        if (place >= segment->p_offset && place - segment->p_offset < segment->p_filesz)
            return segment;
    }
    return NULL;
}
