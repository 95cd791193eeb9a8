/* Has libdw read sections of our choosing. Given a file, it would inflate every debug section on
 * opening, fail on zstd before version 0.189, and open any file that a debug link names. */
#ifndef FF_SYMBOLS_DEBUG_VIEW_H
#define FF_SYMBOLS_DEBUG_VIEW_H

#include <elfutils/libdw.h>

#include "symbols/debug/section.h"

/* The bytes that stand for each section. Those that are not wanted are empty. */
typedef struct ff_span ff_debug_parts[FF_DEBUG_KIND_COUNT];

/* Closed when zeroed. */
struct ff_debug_view {
    Dwarf *dwarf; /* NULL if there is no usable DWARF */
    Elf *elf;
    struct ff_debug_image *image;
};

/* `file` gives the processor and byte order. The parts' bytes must outlive the view. */
void ff_debug_view_open(struct ff_debug_view *view, const struct ff_elf *file,
                        const ff_debug_parts parts);
void ff_debug_view_close(struct ff_debug_view *view);

#endif
