/* Where functions start and end, from the entries of .eh_frame. libdw gives only their rows. */
#ifndef FF_SYMBOLS_ELF_EH_BOUNDS_H
#define FF_SYMBOLS_ELF_EH_BOUNDS_H

#include "symbols/elf_file.h"
#include "symbols/ranges.h"

/* Fills an empty set, by address, and sorts it. */
void ff_read_eh_bounds(struct ff_ranges *functions, const struct ff_elf *file);

#endif
