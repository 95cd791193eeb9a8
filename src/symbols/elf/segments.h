/* The loadable segments of a binary, which turn places in its file into addresses. */
#ifndef FF_SYMBOLS_ELF_SEGMENTS_H
#define FF_SYMBOLS_ELF_SEGMENTS_H

#include "base/array.h"
#include "symbols/elf_file.h"

/* Release them with free(segments.items). */
typedef FF_ARRAY(GElf_Phdr) ff_segments;

/* Whether the file has a binary's debug information without its code. */
bool ff_elf_is_debug_only(const struct ff_elf *file);
/* Of a debug file, they are those of the binary that it was taken from. */
void ff_read_segments(ff_segments *segments, const struct ff_elf *file);
/* NULL if none holds the place. */
const GElf_Phdr *ff_segment_at(const ff_segments *segments, uint64_t place);

#endif
