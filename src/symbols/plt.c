#include "symbols/plt.h"

#define ENDBR64 "\xf3\x0f\x1e\xfa"
#define BND "\xf2"
#define JUMP_THROUGH_SLOT "\xff\x25"
#define PUSH_SLOT "\xff\x35"
#define PUSH_INDEX "\x68"

/* A stub jumps through a slot of the global offset table, or pushes the index of a relocation for
 * the dynamic linker, or does one and then the other. The first pushes a slot as well. */
struct stub {
    uint64_t slot;       /* or 0 */
    uint32_t index;      /* or FF_NONE */
    uint64_t after_push; /* or UINT64_MAX */
    bool is_first;
};

void ff_plt_init(struct ff_plt *plt, const struct ff_elf *file)
{
    static const char *const names[] = {".plt", ".plt.sec", ".plt.got", ".iplt"};
    plt->count = 0;
    for (size_t i = 0; file->header.e_machine == EM_X86_64 && i < FF_COUNT(names); i++) {
        plt->sections[plt->count] = ff_elf_section(file, names[i]);
        plt->count += plt->sections[plt->count].handle != NULL;
    }
}

static bool eat_instruction(struct ff_span *code, const char *opcode, int32_t *operand)
{
    if (code->len < strlen(opcode) + sizeof *operand || !ff_span_eat(code, opcode))
        return false;
    memcpy(operand, code->ptr, sizeof *operand);
    *code = ff_span_from(*code, sizeof *operand);
    return true;
}

static bool decode(const struct ff_plt *plt, const struct ff_elf *file, uint64_t address,
                   struct stub *stub)
{
    const struct ff_section *section = plt->sections;
    while (section < plt->sections + plt->count && !ff_section_holds(section, address))
        section++;
    if (section == plt->sections + plt->count)
        return false;
    struct ff_span all = ff_elf_bytes(file, section);
    uint64_t base = section->header.sh_addr;
    /* Stubs that only jump are padded to 8 bytes with a two-byte no-op. */
    size_t size = ff_span_starts(ff_span_from(all, 6), "\x66\x90") ? 8 : 16;
    struct ff_span code = ff_span_head(ff_span_from(all, (address - base) / size * size), size);
    *stub = (struct stub){.index = FF_NONE, .after_push = UINT64_MAX};
    int32_t operand;
    ff_span_eat(&code, ENDBR64);
    ff_span_eat(&code, BND);
    if (eat_instruction(&code, JUMP_THROUGH_SLOT, &operand))
        stub->slot = base + (uint64_t)(code.ptr - all.ptr) + (uint64_t)(int64_t)operand;
    if (eat_instruction(&code, PUSH_INDEX, &operand))
        stub->index = (uint32_t)operand;
    else
        stub->is_first = eat_instruction(&code, PUSH_SLOT, &operand);
    if (stub->is_first || stub->index != FF_NONE)
        stub->after_push = base + (uint64_t)(code.ptr - all.ptr);
    return true;
}

static bool find_relocation(const struct ff_section *section, uint64_t slot, uint32_t index,
                            GElf_Rela *found)
{
    Elf_Data *data = elf_getdata(section->handle, NULL);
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
    if (!gelf_getsym(elf_getdata(symbols.handle, NULL), (int)GELF_R_SYM(relocation->r_info),
                     &symbol))
        return FF_SPAN("");
    return ff_string_at(ff_elf_bytes(file, &strings), symbol.st_name);
}

struct ff_span ff_plt_name(const struct ff_plt *plt, const struct ff_elf *file,
                           const struct ff_symtab *symtab, struct ff_names *names, uint64_t address)
{
    struct stub stub;
    if (!decode(plt, file, address, &stub))
        return FF_SPAN("");
    struct ff_section section = ff_elf_section(file, ".rela.plt");
    GElf_Rela relocation;
    if (!find_relocation(&section, stub.slot, stub.index, &relocation)) {
        section = ff_elf_section(file, ".rela.dyn");
        if (!find_relocation(&section, stub.slot, FF_NONE, &relocation))
            return FF_SPAN("@plt");
    }
    /* A call to an indirect function of the same file names only the function's address. */
    struct ff_span target = GELF_R_TYPE(relocation.r_info) == R_X86_64_IRELATIVE
                                ? ff_symtab_find(symtab, names, (uint64_t)relocation.r_addend)
                                : imported_name(file, &section, &relocation);
    return ff_names_join(names, ff_span_head(target, ff_span_index(target, '@')), "@plt");
}

bool ff_plt_frame_size(const struct ff_plt *plt, const struct ff_elf *file, uint64_t address,
                       uint32_t *size)
{
    struct stub stub;
    if (!decode(plt, file, address, &stub))
        return false;
    *size = 8 * ((uint32_t)stub.is_first + (address >= stub.after_push));
    return true;
}
