/* The compilation units of a file's DWARF, each read when an address first falls in it.
 *
 * To reach one unit libdw would read the headers of all before it, which takes the whole of
 * .debug_info. So each unit is shown to libdw alone, as if it were all of that section, and
 * references between units are followed here. */
#ifndef FF_SYMBOLS_DEBUG_UNITS_H
#define FF_SYMBOLS_DEBUG_UNITS_H

#include <elfutils/libdw.h>

#include "symbols/debug/skim.h"
#include "symbols/elf_file.h"
#include "symbols/ranges.h"

struct ff_units;

/* `shared` is the file that dwz moved common entries to, and may be closed. Both files must outlive
 * the result. NULL if there is no usable DWARF, or memory ran out. */
struct ff_units *ff_units_open(const struct ff_elf *file, const struct ff_elf *shared,
                               const struct ff_symbol_options *options);
/* Accepts NULL. */
void ff_units_close(struct ff_units *units);

/* Sets `root` to the top entry of the unit whose code holds `address`. It lasts until the close. */
bool ff_units_find(struct ff_units *units, uint64_t address, Dwarf_Die *root);
/* A string attribute of an entry, or of the declaration that it stands for; or NULL. Use it in
 * place of dwarf_attr_integrate() and dwarf_formstring(). */
const char *ff_units_text(struct ff_units *units, Dwarf_Die *entry, unsigned name);

/* Adds the ranges of an entry's code under `id`, and says whether it has any. */
bool ff_add_entry_ranges(struct ff_ranges *ranges, Dwarf_Die *entry, uint32_t id);
/* ff_skim_functions() for a unit of this file. */
bool ff_units_skim(const struct ff_units *units, Dwarf_Die *root, ff_entry_offsets *found);

#endif
