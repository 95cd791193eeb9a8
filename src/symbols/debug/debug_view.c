#include "symbols/debug/debug_view.h"

#include <sys/mman.h>
#include <zstd.h>

#include "base/compression/inflate.h"

enum { COMPRESSED_ZSTD = 2, MAX_SECTIONS = 24, LONGEST_NAME = 32, HIGHEST_RATIO = 1032 };

/* The headers of an in-memory ELF file that holds only debug sections. Section 1 is `names`. */
struct image {
    Elf64_Ehdr header;
    Elf64_Shdr sections[MAX_SECTIONS];
    char names[MAX_SECTIONS][LONGEST_NAME];
};

struct content {
    struct ff_span bytes;
    uint32_t compression; /* or 0 */
};

static void hide_unwanted(struct ff_elf *file, bool with_lines)
{
    static const char *const unwanted[] = {"_loc",     "_loclists", "_macro",
                                           "_macinfo", "_pubnames", "_pubtypes",
                                           "_names",   "_types",    "_debugaltlink"};
    for (struct ff_section section = {0}; ff_elf_next_section(file, &section);) {
        struct ff_span name = ff_span_of(section.name);
        bool hide = !with_lines && ff_span_ends(name, "debug_line");
        for (size_t i = 0; i < FF_COUNT(unwanted); i++)
            hide |= ff_span_ends(name, unwanted[i]);
        /* Asking for a section reads it, which libdw cannot do for itself. */
        if (ff_span_starts(name, ".debug_") || ff_span_starts(name, ".zdebug_"))
            hide = hide || !ff_elf_bytes(file, &section).len;
        if (hide) {
            section.header.sh_name = 0;
            gelf_update_shdr(section.handle, &section.header);
        }
    }
}

static bool unpack(struct content content, char *into, size_t size)
{
    struct ff_span from = content.bytes;
    switch (content.compression) {
    case 0:
        memcpy(into, from.ptr, size);
        return true;
    case ELFCOMPRESS_ZLIB:
        return ff_inflate_zlib(from, into, size);
    case COMPRESSED_ZSTD:
        return ZSTD_decompress(into, size, from.ptr, from.len) == size;
    default:
        return false;
    }
}

/* Returns the size of the whole image, or 0 if nothing is compressed. */
static size_t lay_out(const struct ff_elf *file, struct image *image, struct content *contents)
{
    *image = (struct image){.header = file->header};
    image->sections[1] = (Elf64_Shdr){.sh_type = SHT_STRTAB,
                                      .sh_offset = offsetof(struct image, names),
                                      .sh_size = sizeof image->names};
    size_t count = 2, total = sizeof *image;
    bool any = false;
    for (struct ff_section section = {0};
         count < MAX_SECTIONS && ff_elf_next_section(file, &section);) {
        struct ff_span name = ff_span_of(section.name);
        if (!ff_span_starts(name, ".debug_") || name.len >= LONGEST_NAME)
            continue;
        struct ff_span bytes = ff_elf_bytes(file, &section);
        Elf64_Chdr packing = {.ch_size = bytes.len};
        if ((section.header.sh_flags & SHF_COMPRESSED) && bytes.len > sizeof packing) {
            memcpy(&packing, bytes.ptr, sizeof packing);
            bytes = ff_span_from(bytes, sizeof packing);
            if (!packing.ch_type || packing.ch_size / HIGHEST_RATIO > bytes.len)
                continue;
            any = true;
        }
        memcpy(image->names[count], name.ptr, name.len);
        contents[count] = (struct content){bytes, packing.ch_type};
        image->sections[count] = (Elf64_Shdr){.sh_name = (uint32_t)count * LONGEST_NAME,
                                              .sh_type = SHT_PROGBITS,
                                              .sh_offset = total,
                                              .sh_size = packing.ch_size};
        total += packing.ch_size;
        count++;
    }
    image->header.e_phoff = image->header.e_phnum = 0;
    image->header.e_shoff = offsetof(struct image, sections);
    image->header.e_shnum = (uint16_t)count;
    image->header.e_shstrndx = 1;
    return any ? total : 0;
}

/* Files of another class or byte order, and the older .zdebug sections, are left to libdw. */
static bool inflate_sections(const struct ff_elf *file, struct ff_elf *inflated)
{
    unsigned char order = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? ELFDATA2LSB : ELFDATA2MSB;
    if (file->header.e_ident[EI_CLASS] != ELFCLASS64 || file->header.e_ident[EI_DATA] != order)
        return false;
    struct image image;
    struct content contents[MAX_SECTIONS];
    size_t size = lay_out(file, &image, contents);
    char *bytes = size ? ff_elf_allocate(size) : NULL;
    if (!bytes)
        return false;
    (void)madvise(bytes, size, MADV_HUGEPAGE);
    for (size_t i = 2; i < image.header.e_shnum; i++) {
        Elf64_Shdr *section = &image.sections[i];
        if (!unpack(contents[i], bytes + section->sh_offset, section->sh_size))
            section->sh_name = 0;
    }
    memcpy(bytes, &image, sizeof image);
    return ff_elf_adopt(inflated, bytes, size);
}

void ff_debug_view_open(struct ff_debug_view *view, struct ff_elf *file, bool with_lines)
{
    if (!file->elf)
        return;
    hide_unwanted(file, with_lines);
    Elf *elf = inflate_sections(file, &view->inflated) ? view->inflated.elf : file->elf;
    view->dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
}

void ff_debug_view_close(struct ff_debug_view *view)
{
    dwarf_end(view->dwarf);
    ff_elf_close(&view->inflated);
}
