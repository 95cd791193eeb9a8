/* Inlined calls, files and lines from DWARF. Compilation units and functions are indexed when an
 * address first falls in them. */
#ifndef FF_SYMBOLS_DEBUG_INLINES_H
#define FF_SYMBOLS_DEBUG_INLINES_H

#include "symbols/binary.h"
#include "symbols/elf_file.h"

struct ff_inlines;

/* `shared` is the file that dwz moved common entries to, and may be closed. The arguments must
 * outlive the result. NULL if the file has no usable DWARF, or memory ran out. */
struct ff_inlines *ff_inlines_new(const struct ff_elf *file, const struct ff_elf *shared,
                                  struct ff_names *names, const struct ff_symbol_options *options);
void ff_inlines_free(struct ff_inlines *inlines);

/* `found[0]` holds the symbol table's answer, which may be empty. Improves it, adds the calls
 * inlined at `address`, and returns how many symbols there then are. */
size_t ff_inlines_expand(struct ff_inlines *inlines, uint64_t address, struct ff_symbol *found);

#endif
