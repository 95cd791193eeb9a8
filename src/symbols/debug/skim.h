/* Finds the functions of a compilation unit. Most of its entries are types and declarations, and
 * libdw takes ten times as long to step over them. */
#ifndef FF_SYMBOLS_SKIM_H
#define FF_SYMBOLS_SKIM_H

#include <elfutils/libdw.h>

#include "base/array.h"
#include "base/span.h"

typedef FF_ARRAY(Dwarf_Off) ff_entry_offsets;

/* Appends where the functions with code are that lie directly in the unit, or in its namespaces.
 * `unit` has its bytes, in little-endian order, and `abbreviations` is the whole section. False if
 * it meets anything unusual, which is then for libdw to read. */
bool ff_skim_functions(Dwarf_Die *root, struct ff_span unit, struct ff_span abbreviations,
                       ff_entry_offsets *found);

#endif
