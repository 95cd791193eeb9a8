/* Function names from ELF symbol tables. */
#ifndef FF_SYMBOLS_ELF_SYMTAB_H
#define FF_SYMBOLS_ELF_SYMTAB_H

#include "base/hash.h"
#include "symbols/elf_file.h"
#include "symbols/names.h"
#include "symbols/ranges.h"

/* Empty when zeroed. Add tables, then sort `ranges`. The files must stay open. */
struct ff_symtab {
    struct ff_symtab_source {
        Elf_Data *symbols;
        struct ff_span strings;
        const struct ff_elf *file;
        uint32_t first_id;
    } sources[2];
    size_t source_count;
    uint32_t next_id;
    struct ff_ranges ranges;
    struct ff_map cpp_names; /* see ff_symtab_lacks_overloads() */
    bool has_counted, has_cpp_names;
};

/* Adds the code symbols of the section ".symtab" or ".dynsym"; false if it has none. */
bool ff_symtab_add(struct ff_symtab *table, const struct ff_elf *file, const char *section_name);
/* The frame name for `address`; empty if there is none. With a name, it sets `bounds`, whose size
 * is 0 if the table gives none, and `mangled`, which the name was made from. */
struct ff_span ff_symtab_find(const struct ff_symtab *table, struct ff_names *names,
                              uint64_t address, struct ff_range *bounds, struct ff_span *mangled);
/* Whether `mangled` is surely the table's only C++ function of its name. The first call reads every
 * symbol, but demangles none. */
bool ff_symtab_lacks_overloads(struct ff_symtab *table, struct ff_span mangled);
void ff_symtab_free(struct ff_symtab *table);

#endif
