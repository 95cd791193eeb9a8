/* Prepares a file's DWARF for libdw. Left to itself, that inflates every section it knows as it
 * starts, knows no zstd before 0.189, and opens whatever file a link names. */
#ifndef FF_SYMBOLS_DEBUG_VIEW_H
#define FF_SYMBOLS_DEBUG_VIEW_H

#include <elfutils/libdw.h>

#include "symbols/elf_file.h"

/* Closed when zeroed. */
struct ff_debug_view {
    Dwarf *dwarf;           /* NULL if there is no usable DWARF */
    struct ff_elf inflated; /* the wanted sections, if they were compressed */
};

/* `file` must outlive the view, and loses the names of the debug sections that are not wanted. */
void ff_debug_view_open(struct ff_debug_view *view, struct ff_elf *file, bool with_lines);
void ff_debug_view_close(struct ff_debug_view *view);

#endif
