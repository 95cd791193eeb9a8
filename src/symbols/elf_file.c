#include "symbols/elf_file.h"

#include <sys/mman.h>

#include "symbols/build_id.h"

struct ff_span ff_elf_range(const struct ff_elf *file, uint64_t offset, uint64_t size)
{
    bool there = offset <= file->size && size <= file->size - offset &&
                 (!file->copy || ff_file_copy_fetch(file->copy, offset, size));
    return there ? (struct ff_span){file->bytes + offset, size} : FF_SPAN("");
}

bool ff_elf_read(const struct ff_elf *file, void *into, uint64_t offset, size_t size)
{
    if (file->copy)
        return ff_file_copy_read(file->copy, into, offset, size);
    struct ff_span bytes = ff_elf_range(file, offset, size);
    memcpy(into, bytes.ptr, bytes.len);
    return bytes.len == size;
}

static void seek_build_id(struct ff_elf *file, struct ff_span notes)
{
    file->build_id = ff_build_id_in_notes(notes);
    if (file->build_id.len && file->copy)
        file->copy->witness =
            (struct ff_span){memmem(notes.ptr, notes.len, file->build_id.bytes, file->build_id.len),
                             file->build_id.len};
}

/* Debug files keep their notes only as sections, and some programs have only segments. */
static void find_build_id(struct ff_elf *file)
{
    for (struct ff_section section = {0};
         !file->build_id.len && ff_elf_next_section(file, &section);)
        if (section.header.sh_type == SHT_NOTE)
            seek_build_id(file, ff_elf_bytes(file, &section));
    GElf_Phdr segment;
    for (int i = 0; !file->build_id.len && gelf_getphdr(file->elf, i, &segment); i++)
        if (segment.p_type == PT_NOTE)
            seek_build_id(file, ff_elf_range(file, segment.p_offset, segment.p_filesz));
}

static bool read_header(struct ff_elf *file)
{
    elf_end(file->elf);
    file->elf = elf_memory(file->bytes, file->size);
    return gelf_getehdr(file->elf, &file->header) != NULL;
}

bool ff_elf_adopt(struct ff_elf *file, char *bytes, size_t size)
{
    *file = (struct ff_elf){.bytes = bytes, .size = size};
    if (!read_header(file)) {
        ff_elf_close(file);
        return false;
    }
    find_build_id(file);
    return true;
}

/* libelf looks at the tables as it starts, so it is started again once they are there. A count of
 * sections that does not fit the header is given as 0. */
static bool read_tables(struct ff_elf *file)
{
    const GElf_Ehdr *header = &file->header;
    uint64_t rest = file->size - FF_MIN(header->e_shoff, file->size);
    ff_elf_range(file, header->e_phoff, header->e_phnum * gelf_fsize(file->elf, ELF_T_PHDR, 1, 1));
    if (header->e_shoff)
        ff_elf_range(file, header->e_shoff,
                     header->e_shnum ? FF_MIN(header->e_shnum * sizeof(Elf64_Shdr), rest) : rest);
    size_t index;
    GElf_Shdr names;
    if (!read_header(file))
        return false;
    if (elf_getshdrstrndx(file->elf, &index) == 0 &&
        gelf_getshdr(elf_getscn(file->elf, index), &names))
        ff_elf_range(file, names.sh_offset, names.sh_size);
    return !file->copy->changed;
}

bool ff_elf_open(struct ff_elf *file, int fd)
{
    struct ff_file_copy *copy = ff_file_copy_open(fd);
    if (!copy)
        return false;
    *file = (struct ff_elf){.bytes = copy->bytes, .size = copy->size, .copy = copy};
    if (!ff_elf_range(file, 0, FF_MIN(file->size, sizeof file->header)).len || !read_header(file) ||
        !read_tables(file)) {
        ff_elf_close(file);
        return false;
    }
    find_build_id(file);
    return true;
}

char *ff_elf_allocate(size_t size)
{
    char *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return bytes == MAP_FAILED ? NULL : bytes;
}

bool ff_elf_copy(struct ff_elf *file, struct ff_span image)
{
    char *bytes = ff_elf_allocate(image.len);
    return bytes && ff_elf_adopt(file, memcpy(bytes, image.ptr, image.len), image.len);
}

void ff_elf_close(struct ff_elf *file)
{
    elf_end(file->elf);
    if (file->copy)
        ff_file_copy_close(file->copy);
    else if (file->bytes)
        munmap(file->bytes, file->size);
    *file = (struct ff_elf){0};
}

static struct ff_section describe(const struct ff_elf *file, Elf_Scn *handle)
{
    struct ff_section section = {.handle = handle};
    size_t names;
    if (!handle || !gelf_getshdr(handle, &section.header))
        return (struct ff_section){.name = ""};
    if (elf_getshdrstrndx(file->elf, &names) == 0)
        section.name = elf_strptr(file->elf, names, section.header.sh_name);
    if (!section.name)
        section.name = "";
    return section;
}

bool ff_elf_next_section(const struct ff_elf *file, struct ff_section *section)
{
    *section = describe(file, elf_nextscn(file->elf, section->handle));
    return section->handle != NULL;
}

struct ff_section ff_elf_section_at(const struct ff_elf *file, size_t index)
{
    return describe(file, elf_getscn(file->elf, index));
}

struct ff_section ff_elf_section(const struct ff_elf *file, const char *name)
{
    struct ff_section section = {0};
    while (ff_elf_next_section(file, &section))
        if (section.header.sh_type != SHT_NOBITS && strcmp(section.name, name) == 0)
            break;
    return section;
}

struct ff_span ff_elf_bytes(const struct ff_elf *file, const struct ff_section *section)
{
    if (!section->handle || section->header.sh_type == SHT_NOBITS)
        return FF_SPAN("");
    return ff_elf_range(file, section->header.sh_offset, section->header.sh_size);
}

Elf_Data *ff_elf_data(const struct ff_elf *file, const struct ff_section *section)
{
    return ff_elf_bytes(file, section).len ? elf_getdata(section->handle, NULL) : NULL;
}

bool ff_elf_changed(const struct ff_elf *file)
{
    return file->copy && file->copy->changed;
}

bool ff_elf_has_dwarf(const struct ff_elf *file)
{
    return ff_elf_section(file, ".debug_info").handle ||
           ff_elf_section(file, ".zdebug_info").handle;
}
