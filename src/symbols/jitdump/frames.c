/* libdw reads call frame information only from ELF files, so a small one is made in memory. */
#include "symbols/jitdump/frames.h"

#include <endian.h>

#define SECTION_NAMES "\0.eh_frame"
/* An .eh_frame finds its code by distance, as if it lay at the next multiple of 8 after it. */
enum { CODE_ADDRESS = 0x10000, ALIGNMENT = 8 };

struct image {
    Elf64_Ehdr header;
    Elf64_Shdr sections[3];
    char names[16];
    char eh_frame[];
};

static void fill(struct image *image, const struct ff_jitted *code, unsigned machine)
{
    enum { ORDER = BYTE_ORDER == LITTLE_ENDIAN ? ELFDATA2LSB : ELFDATA2MSB };
    image->header =
        (Elf64_Ehdr){.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ORDER, EV_CURRENT},
                     .e_type = ET_DYN,
                     .e_machine = (Elf64_Half)machine,
                     .e_version = EV_CURRENT,
                     .e_shoff = offsetof(struct image, sections),
                     .e_ehsize = sizeof image->header,
                     .e_shentsize = sizeof *image->sections,
                     .e_shnum = FF_COUNT(image->sections),
                     .e_shstrndx = 1};
    image->sections[1] = (Elf64_Shdr){.sh_type = SHT_STRTAB,
                                      .sh_offset = offsetof(struct image, names),
                                      .sh_size = sizeof SECTION_NAMES};
    image->sections[2] = (Elf64_Shdr){.sh_name = 1,
                                      .sh_type = SHT_PROGBITS,
                                      .sh_flags = SHF_ALLOC,
                                      .sh_addr = CODE_ADDRESS + (code->bytes.len + ALIGNMENT - 1) /
                                                                    ALIGNMENT * ALIGNMENT,
                                      .sh_offset = offsetof(struct image, eh_frame),
                                      .sh_size = code->eh_frame.len};
    memcpy(image->names, SECTION_NAMES, sizeof SECTION_NAMES);
    memcpy(image->eh_frame, code->eh_frame.ptr, code->eh_frame.len);
}

bool ff_jitted_frame(const struct ff_jitted *code, unsigned machine, uint64_t offset,
                     void (*read)(void *context, Dwarf_Frame *frame), void *context)
{
    size_t size = sizeof(struct image) + code->eh_frame.len;
    struct image *image = code->eh_frame.len ? calloc(1, size) : NULL;
    if (!image)
        return false;
    fill(image, code, machine);
    Elf *elf = elf_memory((char *)image, size);
    Dwarf_CFI *cfi = elf ? dwarf_getcfi_elf(elf) : NULL;
    Dwarf_Frame *frame = NULL;
    bool found = cfi && dwarf_cfi_addrframe(cfi, CODE_ADDRESS + offset, &frame) == 0;
    if (found) {
        read(context, frame);
        free(frame);
    }
    if (cfi)
        dwarf_cfi_end(cfi);
    elf_end(elf);
    free(image);
    return found;
}
