/* Prepares a file's DWARF for libdw. By default libdw inflates every debug section on opening,
 * cannot read zstd before version 0.189, and opens any file that a debug link names. */
#ifndef FF_SYMBOLS_DEBUG_VIEW_H
#define FF_SYMBOLS_DEBUG_VIEW_H

#include <elfutils/libdw.h>

#include "symbols/elf_file.h"

/* Closed when zeroed. */
struct ff_debug_view {
    Dwarf *dwarf;           /* NULL if there is no usable DWARF */
    struct ff_elf inflated; /* the wanted sections, if they were compressed */
};

/* `file` must outlive the view. Its unused debug sections have their names cleared, so that libdw
 * skips them. */
void ff_debug_view_open(struct ff_debug_view *view, struct ff_elf *file, bool with_lines);
void ff_debug_view_close(struct ff_debug_view *view);

#endif
