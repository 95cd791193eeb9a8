#include "symbols/elf/plt.h"

void ff_plt_init(struct ff_plt *plt, const struct ff_elf *file)
{
    static const char *const names[] = {".plt", ".plt.sec", ".plt.got", ".iplt"};
    plt->arch = ff_arch_of_machine(file->header.e_machine);
    plt->count = 0;
    for (size_t i = 0; plt->arch && i < FF_COUNT(names); i++) {
        plt->sections[plt->count] = ff_elf_section(file, names[i]);
        plt->count += plt->sections[plt->count].handle != NULL;
    }
}

static bool decode(const struct ff_plt *plt, const struct ff_elf *file, uint64_t address,
                   struct ff_stub *stub)
{
    const struct ff_section *section = plt->sections;
    while (section < plt->sections + plt->count && !ff_section_holds(section, address))
        section++;
    if (section == plt->sections + plt->count || !ff_elf_bytes(file, section).len)
        return false;
    *stub = plt->arch->decode_stub(ff_elf_bytes(file, section), section->header.sh_addr, address);
    return true;
}

static bool find_relocation(const struct ff_elf *file, const struct ff_section *section,
                            uint64_t slot, uint32_t index, GElf_Rela *found)
{
    Elf_Data *data = ff_elf_data(file, section);
    if (index <= INT32_MAX && gelf_getrela(data, (int)index, found) &&
        (!slot || found->r_offset == slot))
        return true;
    for (int i = 0; slot && gelf_getrela(data, i, found); i++)
        if (found->r_offset == slot)
            return true;
    return false;
}

static struct ff_span imported_name(const struct ff_elf *file, const struct ff_section *relocations,
                                    const GElf_Rela *relocation)
{
    struct ff_section symbols = ff_elf_section_at(file, relocations->header.sh_link);
    struct ff_section strings = ff_elf_section_at(file, symbols.header.sh_link);
    GElf_Sym symbol;
    if (!gelf_getsym(ff_elf_data(file, &symbols), (int)GELF_R_SYM(relocation->r_info), &symbol))
        return FF_SPAN("");
    return ff_string_at(ff_elf_bytes(file, &strings), symbol.st_name);
}

struct ff_span ff_plt_name(const struct ff_plt *plt, const struct ff_elf *file,
                           const struct ff_symtab *symtab, struct ff_names *names, uint64_t address)
{
    struct ff_stub stub;
    if (!decode(plt, file, address, &stub))
        return FF_SPAN("");
    struct ff_section section = ff_elf_section(file, ".rela.plt");
    GElf_Rela relocation;
    if (!find_relocation(file, &section, stub.slot, stub.index, &relocation)) {
        section = ff_elf_section(file, ".rela.dyn");
        if (!find_relocation(file, &section, stub.slot, FF_NONE, &relocation))
            return FF_SPAN("@plt");
    }
    /* The relocation for an ifunc in the same file has no symbol, only the resolver's address. */
    struct ff_span target = GELF_R_TYPE(relocation.r_info) == plt->arch->indirect_relocation
                                ? ff_symtab_find(symtab, names, (uint64_t)relocation.r_addend,
                                                 &(struct ff_range){0}, &(struct ff_span){0})
                                : imported_name(file, &section, &relocation);
    return ff_names_join(names, ff_span_head(target, ff_span_index(target, '@')), "@plt");
}

bool ff_plt_frame_size(const struct ff_plt *plt, const struct ff_elf *file, uint64_t address,
                       uint32_t *size)
{
    struct ff_stub stub;
    if (!decode(plt, file, address, &stub))
        return false;
    *size = stub.pushed;
    return true;
}
