/* An ELF file in memory. Like libelf, one of these serves one thread at a time. */
#ifndef FF_SYMBOLS_ELF_FILE_H
#define FF_SYMBOLS_ELF_FILE_H

#include <gelf.h>

#include "os/file_copy.h"
#include "symbols/symbols.h"

/* Closed when zeroed. Of a file on disk, `bytes` holds only the headers and what has been asked for
 * through the functions here, so ask before libelf or libdw reads a section. */
struct ff_elf {
    Elf *elf;
    char *bytes;
    size_t size;
    struct ff_file_copy *copy; /* owns `bytes`; NULL if they are all there */
    GElf_Ehdr header;
    struct ff_build_id build_id;
};

struct ff_section {
    Elf_Scn *handle; /* NULL before the first section, and if there is no such section */
    GElf_Shdr header;
    const char *name;
};

/* Both are false unless it is ELF. Neither argument is kept. */
bool ff_elf_open(struct ff_elf *file, int fd);
bool ff_elf_copy(struct ff_elf *file, struct ff_span image);
/* Memory in which to make a file, or NULL. ff_elf_adopt() takes it over, even if it fails. */
char *ff_elf_allocate(size_t size);
bool ff_elf_adopt(struct ff_elf *file, char *bytes, size_t size);
void ff_elf_close(struct ff_elf *file);

/* Steps from a zeroed `section` through them all. */
bool ff_elf_next_section(const struct ff_elf *file, struct ff_section *section);
struct ff_section ff_elf_section_at(const struct ff_elf *file, size_t index);
/* The section of that name, if it has contents. */
struct ff_section ff_elf_section(const struct ff_elf *file, const char *name);
/* As they are in the file; empty if they lie outside it, or it has been overwritten. */
struct ff_span ff_elf_range(const struct ff_elf *file, uint64_t offset, uint64_t size);
struct ff_span ff_elf_bytes(const struct ff_elf *file, const struct ff_section *section);
/* Copies a range without keeping it in `bytes`. */
bool ff_elf_read(const struct ff_elf *file, void *into, uint64_t offset, size_t size);
/* A section's bytes, for libelf's gelf_get functions, which accept the NULL of a failure. */
Elf_Data *ff_elf_data(const struct ff_elf *file, const struct ff_section *section);
/* Whether the file was overwritten before all that was asked for had been read. */
bool ff_elf_changed(const struct ff_elf *file);
bool ff_elf_has_dwarf(const struct ff_elf *file);

static inline bool ff_section_holds(const struct ff_section *section, uint64_t address)
{
    return section->handle && address - section->header.sh_addr < section->header.sh_size;
}

/* The string at `offset` of a string table; empty if there is none. */
static inline struct ff_span ff_string_at(struct ff_span table, uint64_t offset)
{
    struct ff_span rest = ff_span_from(table, offset);
    return ff_span_head(rest, ff_span_index(rest, '\0'));
}

#endif
