#include "symbols/elf/eh_bounds.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "base/hash.h"

enum { FORMAT_MASK = 0x0f, BASE_MASK = 0x70 };

/* 0 for the formats of varying size, which no compiler uses for addresses. */
static size_t size_of(const struct ff_elf *file, unsigned encoding)
{
    switch (encoding & FORMAT_MASK & ~(unsigned)DW_EH_PE_signed) {
    case DW_EH_PE_absptr:
        return file->header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
    case DW_EH_PE_udata4:
        return 4;
    case DW_EH_PE_udata8:
        return 8;
    default:
        return 0;
    }
}

/* How a CIE's functions give their addresses. Each letter of its augmentation has some data. */
static unsigned encoding_of(const struct ff_elf *file, const Dwarf_CIE *common)
{
    const uint8_t *data = common->augmentation_data;
    size_t at = 0;
    for (const char *letter = common->augmentation; *letter && at < common->augmentation_data_size;
         letter++) {
        if (*letter == 'R')
            return data[at];
        if (*letter == 'P')
            at += 1 + size_of(file, data[at]);
        else if (*letter == 'L')
            at++;
    }
    return DW_EH_PE_absptr;
}

static uint64_t number_at(const uint8_t *bytes, size_t size, bool is_signed)
{
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++)
        value |= (uint64_t)bytes[i] << 8 * i;
    return size == 4 && is_signed ? (uint64_t)(int32_t)value : value;
}

void ff_read_eh_bounds(struct ff_ranges *functions, const struct ff_elf *file)
{
    struct ff_section section = ff_elf_section(file, ".eh_frame");
    Elf_Data *data = ff_elf_data(file, &section);
    if (!data || !data->d_buf || file->header.e_ident[EI_DATA] != ELFDATA2LSB)
        return;
    struct ff_map encodings = {0};
    Dwarf_CFI_Entry entry;
    for (Dwarf_Off at = 0, next;
         dwarf_next_cfi(file->header.e_ident, data, true, at, &next, &entry) == 0; at = next) {
        if (dwarf_cfi_cie_p(&entry)) {
            ff_map_put(&encodings, at, 0, encoding_of(file, &entry.cie));
            continue;
        }
        uint32_t encoding = ff_map_get(&encodings, entry.fde.CIE_pointer, 0);
        size_t size = size_of(file, encoding);
        const uint8_t *fields = entry.fde.start;
        if (!size || (encoding & BASE_MASK) > DW_EH_PE_pcrel ||
            entry.fde.end - fields < (ptrdiff_t)(2 * size))
            continue;
        uint64_t start = number_at(fields, size, encoding & DW_EH_PE_signed);
        if (encoding & DW_EH_PE_pcrel)
            start += section.header.sh_addr + (uint64_t)(fields - (const uint8_t *)data->d_buf);
        if (!ff_ranges_add(functions, start, number_at(fields + size, size, false), 0))
            break;
    }
    ff_map_free(&encodings);
    if (!ff_ranges_sort(functions))
        functions->count = 0;
}
