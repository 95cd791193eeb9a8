#include "symbols/elf/symtab.h"

#include "arch/arch.h"

/* How many labels inside a function may stand between its start and an address. */
enum { MAX_INNER_LABELS = 64 };

/* Hand-written assembly often leaves its functions without a type. */
static bool is_code(const struct ff_elf *file, const GElf_Sym *symbol)
{
    unsigned type = GELF_ST_TYPE(symbol->st_info);
    if (!symbol->st_name || symbol->st_shndx == SHN_UNDEF || symbol->st_shndx == SHN_ABS)
        return false;
    if (type == STT_FUNC || type == STT_GNU_IFUNC)
        return true;
    return type == STT_NOTYPE &&
           (ff_elf_section_at(file, symbol->st_shndx).header.sh_flags & SHF_EXECINSTR);
}

/* Arm and RISC-V mark runs of code and data with labels such as "$x". */
static bool is_marker(const struct ff_symtab_source *source, const GElf_Sym *symbol)
{
    return GELF_ST_TYPE(symbol->st_info) == STT_NOTYPE &&
           ff_span_starts(ff_span_from(source->strings, symbol->st_name), "$");
}

/* Assembly often gives its functions no size. Among exported symbols alone, such a one would take
 * in the unnamed functions after it. It ends at the first return or jump that no branch leads past.
 * 0 if that cannot be told. */
static uint64_t measure(const struct ff_elf *file, const GElf_Sym *symbol)
{
    enum { LONGEST = 4096 };
    const struct ff_arch *arch = ff_arch_of_machine(file->header.e_machine);
    GElf_Shdr section = ff_elf_section_at(file, symbol->st_shndx).header;
    uint64_t start = symbol->st_value - section.sh_addr, furthest = 0;
    if (!arch || section.sh_type != SHT_PROGBITS || start >= section.sh_size)
        return 0;
    struct ff_span code =
        ff_elf_range(file, section.sh_offset + start, FF_MIN(section.sh_size - start, LONGEST));
    for (uint64_t at = 0; at < code.len;) {
        struct ff_instruction next = arch->decode(ff_span_from(code, at));
        if (next.flow == FF_FLOW_STOPS || next.flow == FF_FLOW_JUMPS_INDIRECTLY)
            return 0;
        if (next.flow != FF_FLOW_CALLS && next.target > 0 && at + (uint64_t)next.target < code.len)
            furthest = FF_MAX(furthest, at + (uint64_t)next.target);
        at += next.size;
        if (at > furthest && (next.flow == FF_FLOW_RETURNS || next.flow == FF_FLOW_JUMPS))
            return at;
    }
    return 0;
}

static uint64_t size_of(const struct ff_elf *file, const GElf_Sym *symbol, bool only_exported)
{
    return symbol->st_size || !only_exported || GELF_ST_TYPE(symbol->st_info) != STT_FUNC
               ? symbol->st_size
               : measure(file, symbol);
}

bool ff_symtab_add(struct ff_symtab *table, const struct ff_elf *file, const char *section_name)
{
    struct ff_section section = ff_elf_section(file, section_name);
    if (!section.handle || table->source_count == FF_COUNT(table->sources))
        return false;
    struct ff_section strings = ff_elf_section_at(file, section.header.sh_link);
    struct ff_symtab_source source = {ff_elf_data(file, &section), ff_elf_bytes(file, &strings),
                                      file, table->next_id};
    size_t before = table->ranges.count;
    /* The low bit of a Thumb function's address gives its instruction set. */
    uint64_t mask = file->header.e_machine == EM_ARM ? ~UINT64_C(1) : UINT64_MAX;
    GElf_Sym symbol;
    int index = 0;
    for (; index < INT32_MAX && gelf_getsym(source.symbols, index, &symbol); index++)
        if (is_code(file, &symbol) && !is_marker(&source, &symbol) &&
            !ff_ranges_add(&table->ranges, symbol.st_value & mask,
                           size_of(file, &symbol, section.header.sh_type == SHT_DYNSYM),
                           source.first_id + (uint32_t)index))
            break;
    if (table->ranges.count == before)
        return false;
    table->sources[table->source_count++] = source;
    table->next_id += (uint32_t)index;
    return true;
}

struct alias {
    struct ff_span name, mangled;
    unsigned binding;
    struct ff_section section; /* only if the symbol has no size */
};

static const struct ff_symtab_source *read_symbol(const struct ff_symtab *table, uint32_t id,
                                                  GElf_Sym *symbol)
{
    const struct ff_symtab_source *source = &table->sources[table->source_count - 1];
    while (source->first_id > id)
        source--;
    *symbol = (GElf_Sym){0};
    gelf_getsym(source->symbols, (int)(id - source->first_id), symbol);
    return source;
}

static struct alias read_alias(const struct ff_symtab *table, struct ff_names *names, uint32_t id)
{
    GElf_Sym symbol;
    const struct ff_symtab_source *source = read_symbol(table, id, &symbol);
    struct alias alias = {.binding = GELF_ST_BIND(symbol.st_info)};
    alias.mangled = ff_string_at(source->strings, symbol.st_name);
    alias.name = ff_names_frame(names, alias.mangled);
    if (!symbol.st_size)
        alias.section = ff_elf_section_at(source->file, symbol.st_shndx);
    return alias;
}

static size_t leading_underscores(struct ff_span name)
{
    size_t count = 0;
    while (count < name.len && name.ptr[count] == '_')
        count++;
    return count;
}

static int binding_rank(unsigned binding)
{
    return binding == STB_GLOBAL ? 2 : binding != STB_WEAK;
}

/* The order of preference that perf has, so that both tools show one name. */
static bool is_better(const struct alias *a, const struct alias *b)
{
    int order = FF_ORDER(binding_rank(a->binding), binding_rank(b->binding));
    if (!order)
        order = FF_ORDER(leading_underscores(b->name), leading_underscores(a->name));
    return order ? order > 0 : a->name.len > b->name.len;
}

/* The best name among the sized symbols that hold `address` and start nearest to it. `end` is the
 * number of symbols that start at or before it. */
static struct ff_span find_sized(const struct ff_symtab *table, struct ff_names *names, size_t end,
                                 uint64_t address, struct ff_range *bounds, struct ff_span *mangled)
{
    const struct ff_range *items = table->ranges.items;
    for (size_t tries = 0; !ff_range_holds(items[end - 1], address); tries++)
        if (!--end || tries == MAX_INNER_LABELS)
            return FF_SPAN("");
    size_t first = end - 1;
    while (first && items[first - 1].start == items[end - 1].start)
        first--;
    struct alias best = {.name = FF_SPAN("")};
    for (size_t at = first; at < end; at++) {
        if (!ff_range_holds(items[at], address))
            continue;
        struct alias alias = read_alias(table, names, items[at].id);
        if (!best.name.len || is_better(&alias, &best))
            best = alias;
    }
    *bounds = items[end - 1];
    *mangled = best.mangled;
    return best.name;
}

struct ff_span ff_symtab_find(const struct ff_symtab *table, struct ff_names *names,
                              uint64_t address, struct ff_range *bounds, struct ff_span *mangled)
{
    size_t end = ff_ranges_upto(&table->ranges, address);
    if (!end)
        return FF_SPAN("");
    struct ff_span name = find_sized(table, names, end, address, bounds, mangled);
    if (name.len || table->ranges.items[end - 1].size)
        return name;
    /* A symbol without a size runs to the next, or to the end of its section. */
    struct alias label = read_alias(table, names, table->ranges.items[end - 1].id);
    if (!ff_section_holds(&label.section, address))
        return name;
    *bounds = table->ranges.items[end - 1];
    *mangled = label.mangled;
    return label.name;
}

/* A hash of the plain identifiers that a mangled name starts with: "geo" and "area" in
 * _ZNK3geo4areaEi. It stops at a template, an operator or the like, so overloads always share it
 * and other functions may. 0 if there are none. */
static uint64_t hash_identifiers(struct ff_span mangled)
{
    if (!ff_span_eat(&mangled, "_Z"))
        return 0;
    bool nested = ff_span_eat(&mangled, "N");
    uint64_t hash = 0;
    do {
        /* These are qualifiers such as const, and L for static. */
        while (mangled.len && strchr("rVKROL", mangled.ptr[0]))
            mangled = ff_span_from(mangled, 1);
        size_t length = 0;
        for (; mangled.len && ff_is_digit(mangled.ptr[0]) && length < mangled.len;
             mangled = ff_span_from(mangled, 1))
            length = length * 10 + (size_t)(mangled.ptr[0] - '0');
        if (!length || length > mangled.len)
            break;
        hash = ff_hash_pair(hash, ff_hash(mangled.ptr, length));
        mangled = ff_span_from(mangled, length);
    } while (nested);
    return hash;
}

/* In `cpp_names`, a hash is a key with each of these. */
enum { SEEN, SEEN_AGAIN };

static bool was_seen(const struct ff_symtab *table, uint64_t hash, unsigned how)
{
    return ff_map_get(&table->cpp_names, hash, how) != FF_NONE;
}

static bool count_cpp_names(struct ff_symtab *table)
{
    for (size_t i = 0; i < table->ranges.count; i++) {
        GElf_Sym symbol;
        const struct ff_symtab_source *source =
            read_symbol(table, table->ranges.items[i].id, &symbol);
        uint64_t hash = hash_identifiers(ff_string_at(source->strings, symbol.st_name));
        if (hash && !was_seen(table, hash, SEEN_AGAIN) &&
            !ff_map_put(&table->cpp_names, hash, was_seen(table, hash, SEEN) ? SEEN_AGAIN : SEEN,
                        0))
            return false;
    }
    return true;
}

bool ff_symtab_lacks_overloads(struct ff_symtab *table, struct ff_span mangled)
{
    uint64_t hash = hash_identifiers(mangled);
    if (!hash)
        return false;
    if (!table->has_counted)
        table->has_cpp_names = count_cpp_names(table);
    table->has_counted = true;
    return table->has_cpp_names && was_seen(table, hash, SEEN) &&
           !was_seen(table, hash, SEEN_AGAIN);
}

void ff_symtab_free(struct ff_symtab *table)
{
    ff_ranges_free(&table->ranges);
    ff_map_free(&table->cpp_names);
}
