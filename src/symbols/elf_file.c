#include "symbols/elf_file.h"

#include <sys/mman.h>
#include <sys/stat.h>

#include "symbols/build_id.h"

static struct ff_span slice(const struct ff_elf *file, uint64_t offset, uint64_t size)
{
    bool inside = offset <= file->size && size <= file->size - offset;
    return inside ? (struct ff_span){file->bytes + offset, size} : FF_SPAN("");
}

/* Debug files keep their notes only as sections, and some programs have only segments. */
static struct ff_build_id find_build_id(const struct ff_elf *file)
{
    struct ff_build_id id = {0};
    for (struct ff_section section = {0}; !id.len && ff_elf_next_section(file, &section);)
        if (section.header.sh_type == SHT_NOTE)
            id = ff_build_id_in_notes(ff_elf_bytes(file, &section));
    GElf_Phdr segment;
    for (int i = 0; !id.len && gelf_getphdr(file->elf, i, &segment); i++)
        if (segment.p_type == PT_NOTE)
            id = ff_build_id_in_notes(slice(file, segment.p_offset, segment.p_filesz));
    return id;
}

bool ff_elf_adopt(struct ff_elf *file, char *bytes, size_t size)
{
    *file = (struct ff_elf){.elf = elf_memory(bytes, size), .bytes = bytes, .size = size};
    if (!gelf_getehdr(file->elf, &file->header)) {
        ff_elf_close(file);
        return false;
    }
    file->build_id = find_build_id(file);
    return true;
}

bool ff_elf_map(struct ff_elf *file, int fd)
{
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    size_t size = (size_t)status.st_size;
    char *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, fd, 0);
    return bytes != MAP_FAILED && ff_elf_adopt(file, bytes, size);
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
    if (file->bytes)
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
    return slice(file, section->header.sh_offset, section->header.sh_size);
}

bool ff_elf_has_dwarf(const struct ff_elf *file)
{
    return ff_elf_section(file, ".debug_info").handle ||
           ff_elf_section(file, ".zdebug_info").handle;
}
