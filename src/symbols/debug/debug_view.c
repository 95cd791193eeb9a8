#include "symbols/debug/debug_view.h"

enum { NAMES = 1, FIRST_PART = 2, MAX_SECTIONS = FIRST_PART + FF_DEBUG_KIND_COUNT, NAME_SIZE = 24 };

/* An ELF file that has only headers. libelf is told afterwards where each section's bytes are. */
struct ff_debug_image {
    Elf64_Ehdr header;
    Elf64_Shdr sections[MAX_SECTIONS];
    char names[MAX_SECTIONS][NAME_SIZE];
};

static void put_in_byte_order(void *items, size_t size, Elf_Type type, const struct ff_elf *file)
{
    Elf_Data data = {.d_buf = items, .d_type = type, .d_version = EV_CURRENT, .d_size = size};
    elf64_xlatetof(&data, &data, file->header.e_ident[EI_DATA]);
}

static void lay_out(struct ff_debug_image *image, const struct ff_elf *file,
                    const ff_debug_parts parts)
{
    image->header = (Elf64_Ehdr){.e_type = ET_DYN,
                                 .e_machine = file->header.e_machine,
                                 .e_version = EV_CURRENT,
                                 .e_shoff = offsetof(struct ff_debug_image, sections),
                                 .e_ehsize = sizeof(Elf64_Ehdr),
                                 .e_shentsize = sizeof(Elf64_Shdr),
                                 .e_shnum = MAX_SECTIONS,
                                 .e_shstrndx = NAMES};
    memcpy(image->header.e_ident, file->header.e_ident, EI_NIDENT);
    image->header.e_ident[EI_CLASS] = ELFCLASS64;
    image->sections[NAMES] = (Elf64_Shdr){.sh_type = SHT_STRTAB,
                                          .sh_offset = offsetof(struct ff_debug_image, names),
                                          .sh_size = sizeof image->names};
    for (unsigned kind = 0; kind < FF_DEBUG_KIND_COUNT; kind++) {
        if (!parts[kind].len)
            continue;
        unsigned index = FIRST_PART + kind;
        const char *name = ff_debug_section_name(kind);
        memcpy(image->names[index], name, strlen(name) + 1);
        image->sections[index] =
            (Elf64_Shdr){.sh_name = index * NAME_SIZE, .sh_type = SHT_PROGBITS, .sh_size = 1};
    }
    put_in_byte_order(&image->header, sizeof image->header, ELF_T_EHDR, file);
    put_in_byte_order(image->sections, sizeof image->sections, ELF_T_SHDR, file);
}

void ff_debug_view_open(struct ff_debug_view *view, const struct ff_elf *file,
                        const ff_debug_parts parts)
{
    *view = (struct ff_debug_view){.image = calloc(1, sizeof *view->image)};
    if (!view->image)
        return;
    lay_out(view->image, file, parts);
    view->elf = elf_memory((char *)view->image, sizeof *view->image);
    for (unsigned kind = 0; kind < FF_DEBUG_KIND_COUNT; kind++) {
        if (!parts[kind].len)
            continue;
        Elf_Data *data = elf_getdata(elf_getscn(view->elf, FIRST_PART + kind), NULL);
        if (!data)
            return;
        data->d_buf = (void *)parts[kind].ptr;
        data->d_size = parts[kind].len;
    }
    if (view->elf)
        view->dwarf = dwarf_begin_elf(view->elf, DWARF_C_READ, NULL);
}

void ff_debug_view_close(struct ff_debug_view *view)
{
    dwarf_end(view->dwarf);
    elf_end(view->elf);
    free(view->image);
    *view = (struct ff_debug_view){0};
}
