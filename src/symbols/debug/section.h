/* A DWARF section, which may be compressed, read whole or a part at a time. */
#ifndef FF_SYMBOLS_DEBUG_SECTION_H
#define FF_SYMBOLS_DEBUG_SECTION_H

#include "symbols/elf_file.h"

enum ff_debug_kind {
    FF_DEBUG_INFO,
    FF_DEBUG_ABBREV,
    FF_DEBUG_STR,
    FF_DEBUG_STR_OFFSETS,
    FF_DEBUG_LINE_STR,
    FF_DEBUG_ADDR,
    FF_DEBUG_RANGES,
    FF_DEBUG_RNGLISTS,
    FF_DEBUG_LINE,
    FF_DEBUG_ARANGES,
    FF_DEBUG_FRAME,
    FF_DEBUG_KIND_COUNT
};

/* Such as ".debug_info". */
const char *ff_debug_section_name(enum ff_debug_kind kind);

/* Closed when zeroed. */
struct ff_debug_section {
    uint64_t size;      /* of its content; 0 if the file has no such section */
    uint64_t max_whole; /* the caller may allow so much to be inflated for the sake of a part */

    const struct ff_elf *file;
    uint64_t offset, stored_size; /* in the file */
    uint32_t compression;         /* or 0 */
    char *content;                /* all of it, once it has been decompressed */
    struct ff_inflation *inflation;
};

/* Reads only its header. `file` must outlive it. */
void ff_debug_section_open(struct ff_debug_section *section, const struct ff_elf *file,
                           enum ff_debug_kind kind);
/* It lasts until the close. Empty if it cannot be read. */
struct ff_span ff_debug_section_whole(struct ff_debug_section *section);
/* Copies a part. Of a zlib stream little else is kept, and little is inflated twice. */
bool ff_debug_section_read(struct ff_debug_section *section, void *into, uint64_t offset,
                           size_t size);
void ff_debug_section_close(struct ff_debug_section *section);

#endif
