/* What a runtime reads from an ELF binary: its symbols by name, and its data. */
#include "symbols/elf/binary.h"
#include "symbols/elf_symbols.h"

static bool visit_symbols(const struct ff_elf *file, const char *table, const char *prefix,
                          bool (*visit)(void *context, const struct ff_elf_symbol *symbol),
                          void *context)
{
    struct ff_section section = ff_elf_section(file, table);
    if (!section.handle)
        return true;
    struct ff_section names = ff_elf_section_at(file, section.header.sh_link);
    struct ff_span strings = ff_elf_bytes(file, &names);
    Elf_Data *data = ff_elf_data(file, &section);
    GElf_Sym entry;
    for (int i = 1; data && gelf_getsym(data, i, &entry); i++) {
        if (entry.st_shndx == SHN_UNDEF ||
            !ff_span_starts(ff_span_from(strings, entry.st_name), prefix))
            continue;
        struct ff_elf_symbol symbol = {ff_string_at(strings, entry.st_name), entry.st_value,
                                       entry.st_size};
        if (!visit(context, &symbol))
            return false;
    }
    return true;
}

void ff_binary_each_symbol(struct ff_binary *binary, const char *prefix,
                           bool (*visit)(void *context, const struct ff_elf_symbol *symbol),
                           void *context)
{
    struct ff_elf_binary *self = ff_elf_binary_opened(binary);
    if (!self)
        return;
    pthread_mutex_lock(&binary->lock);
    if (self->open_state == FF_BINARY_NAMED &&
        visit_symbols(&self->file, ".dynsym", prefix, visit, context) &&
        visit_symbols(&self->file, ".symtab", prefix, visit, context) && self->debug.elf)
        visit_symbols(&self->debug, ".symtab", prefix, visit, context);
    pthread_mutex_unlock(&binary->lock);
}

struct symbol_search {
    struct ff_span name;
    struct ff_elf_symbol *found;
    bool done;
};

static bool match_symbol(void *context, const struct ff_elf_symbol *symbol)
{
    struct symbol_search *search = context;
    search->done = ff_span_equal(symbol->name, search->name);
    if (search->done)
        *search->found = *symbol;
    return !search->done;
}

bool ff_binary_find_symbol(struct ff_binary *binary, const char *name, struct ff_elf_symbol *found)
{
    struct symbol_search search = {ff_span_of(name), found, false};
    ff_binary_each_symbol(binary, name, match_symbol, &search);
    return search.done;
}

bool ff_binary_read(struct ff_binary *binary, uint64_t address, void *into, size_t size)
{
    const struct ff_elf_binary *self = ff_elf_binary_opened(binary);
    if (!self)
        return false;
    for (size_t i = 0; i < self->segments.count; i++) {
        const GElf_Phdr *segment = &self->segments.items[i];
        uint64_t offset = address - segment->p_vaddr;
        if (offset >= segment->p_memsz || size > segment->p_memsz - offset)
            continue;
        size_t stored = offset < segment->p_filesz ? FF_MIN(size, segment->p_filesz - offset) : 0;
        pthread_mutex_lock(&binary->lock);
        struct ff_span bytes = ff_elf_range(&self->file, segment->p_offset + offset, stored);
        memset(into, 0, size);
        if (bytes.len)
            memcpy(into, bytes.ptr, bytes.len);
        pthread_mutex_unlock(&binary->lock);
        return bytes.len == stored;
    }
    return false;
}

uint64_t ff_binary_code_size(struct ff_binary *binary)
{
    const struct ff_elf_binary *self = ff_elf_binary_opened(binary);
    if (!self)
        return 0;
    uint64_t size = 0;
    for (size_t i = 0; i < self->segments.count; i++)
        if (self->segments.items[i].p_flags & PF_X)
            size += self->segments.items[i].p_filesz;
    return size;
}

/* A mapping starts on a page boundary, which may be before its segment and within another. */
bool ff_binary_load_bias(struct ff_binary *binary, uint64_t start, uint64_t offset, uint64_t *bias)
{
    const struct ff_elf_binary *self = ff_elf_binary_opened(binary);
    if (!self)
        return false;
    for (size_t i = 0; i < self->segments.count; i++) {
        const GElf_Phdr *segment = &self->segments.items[i];
        if ((segment->p_flags & PF_X) && offset < segment->p_offset + segment->p_filesz) {
            *bias = start - (offset - segment->p_offset + segment->p_vaddr);
            return true;
        }
    }
    return false;
}
