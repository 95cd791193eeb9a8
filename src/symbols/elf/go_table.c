#include "symbols/elf/go_table.h"

/* The 32-bit fields of a function's record, after its entry address. */
enum { NAME, ARGUMENTS, DEFER_RETURN, FRAME_SIZES, FILES, LINES, TABLE_COUNT, UNIT, FIELD_COUNT };
enum { FLAG_TOP_FRAME = 1, FLAG_WRITES_SP = 2 };
enum { INLINE_TABLE = 2, HEADER_SIZE = 8 };

/* Little-endian; 0 if it lies outside `bytes`. */
static uint64_t number_at(struct ff_span bytes, uint64_t offset, size_t size)
{
    uint64_t value = 0;
    struct ff_span field = ff_span_from(bytes, offset);
    for (size_t i = 0; field.len >= size && i < size; i++)
        value |= (uint64_t)(unsigned char)field.ptr[i] << 8 * i;
    return value;
}

static unsigned version_of(struct ff_span bytes)
{
    uint64_t quantum = number_at(bytes, 6, 1), word = number_at(bytes, 7, 1);
    if ((word != 4 && word != 8) || (quantum != 1 && quantum != 2 && quantum != 4))
        return 0;
    /* The magic number and the two zeros after it. */
    switch (number_at(bytes, 0, 6)) {
    case 0xfffffffb:
        return 2;
    case 0xfffffffa:
        return 16;
    case 0xfffffff0:
        return 18;
    case 0xfffffff1:
        return 20;
    default:
        return 0;
    }
}

static uint64_t entry_of(const struct ff_go_table *table, uint64_t index)
{
    return table->text_start +
           number_at(table->index, 2 * index * table->entry_size, table->entry_size);
}

bool ff_go_table_parse(struct ff_go_table *table, struct ff_span bytes, uint64_t text_start)
{
    *table = (struct ff_go_table){.version = version_of(bytes)};
    if (!table->version)
        return false;
    size_t word = number_at(bytes, 7, 1);
    table->quantum = (unsigned)number_at(bytes, 6, 1);
    table->entry_size = table->version >= 18 ? 4 : (unsigned)word;
    table->count = number_at(bytes, HEADER_SIZE, word);
    if (table->version == 2) {
        table->names = table->values = table->functions = bytes;
        table->index = ff_span_from(bytes, HEADER_SIZE + word);
    } else {
        size_t at = HEADER_SIZE + 2 * word;
        if (table->version >= 18) {
            /* The field is 0 since Go 1.26, and before that if a relocation fills it in. */
            uint64_t stated = number_at(bytes, at, word);
            table->text_start = stated ? stated : text_start;
            at += word;
        }
        struct ff_span *parts[] = {&table->names, &table->unit_files, &table->files, &table->values,
                                   &table->functions};
        for (size_t i = 0; i < FF_COUNT(parts); i++)
            *parts[i] = ff_span_from(bytes, number_at(bytes, at + i * word, word));
        table->index = table->functions;
    }
    if (!table->count || table->count >= table->index.len / (2 * table->entry_size) ||
        entry_of(table, 0) >= entry_of(table, table->count))
        table->version = 0;
    return table->version != 0;
}

/* A pointer of a position-independent program, which some linkers leave as 0 in the file. */
static uint64_t pointer_at(const struct ff_elf *file, const struct ff_section *section,
                           uint64_t offset, size_t word)
{
    uint64_t value = number_at(ff_elf_bytes(file, section), offset, word);
    for (struct ff_section table = {0}; !value && ff_elf_next_section(file, &table);) {
        Elf_Data *data = table.header.sh_type == SHT_RELA ? ff_elf_data(file, &table) : NULL;
        GElf_Rela relocation;
        for (int i = 0; !value && gelf_getrela(data, i, &relocation); i++)
            if (relocation.r_offset == section->header.sh_addr + offset)
                value = (uint64_t)relocation.r_addend;
    }
    return value;
}

/* The system's linker, which cgo uses, puts C code before Go's in .text. Since Go 1.26 the start of
 * Go's is only in runtime.moduledata, which has a section of its own. Before that it is the table's
 * third word, at `offset` of `section`. */
static uint64_t find_text_start(const struct ff_elf *file, const struct ff_section *section,
                                uint64_t offset)
{
    enum { MODULE_TEXT = 22 }; /* after the header, six slices, findfunctab, minpc and maxpc */
    size_t word = file->header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
    struct ff_section module = ff_elf_section(file, ".go.module");
    uint64_t start = module.handle
                         ? pointer_at(file, &module, MODULE_TEXT * word, word)
                         : pointer_at(file, section, offset + HEADER_SIZE + 2 * word, word);
    return start ? start : ff_elf_section(file, ".text").header.sh_addr;
}

static bool parse_at(struct ff_go_table *table, const struct ff_elf *file,
                     const struct ff_section *section, struct ff_span rest)
{
    return version_of(rest) &&
           ff_go_table_parse(table, rest,
                             find_text_start(file, section, section->header.sh_size - rest.len));
}

void ff_go_table_init(struct ff_go_table *table, const struct ff_elf *file)
{
    static const char *const section_names[] = {".gopclntab", ".data.rel.ro.gopclntab"};
    *table = (struct ff_go_table){0};
    for (size_t i = 0; i < FF_COUNT(section_names); i++) {
        struct ff_section section = ff_elf_section(file, section_names[i]);
        if (parse_at(table, file, &section, ff_elf_bytes(file, &section)))
            return;
    }
    if (!ff_elf_section(file, ".go.buildinfo").handle)
        return;
    /* The system's linker merges the table of a position-independent program into other data. */
    struct ff_section section = ff_elf_section(file, ".data.rel.ro");
    for (struct ff_span rest = ff_elf_bytes(file, &section); rest.len; rest = ff_span_from(rest, 8))
        if (parse_at(table, file, &section, rest))
            return;
}

static uint32_t take_varint(struct ff_span *bytes)
{
    uint32_t value = 0;
    for (unsigned shift = 0; bytes->len && shift < 32; shift += 7) {
        unsigned char byte = (unsigned char)bytes->ptr[0];
        *bytes = ff_span_from(*bytes, 1);
        value |= (uint32_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            break;
    }
    return value;
}

/* A table is a run of pairs: a change in the value, and how much code has that value. */
static int32_t value_at(const struct ff_go_table *table, uint64_t offset, uint64_t distance)
{
    struct ff_span bytes = ff_span_from(table->values, offset);
    uint32_t value = UINT32_MAX;
    for (uint64_t covered = 0; offset && bytes.len;) {
        uint32_t change = take_varint(&bytes);
        if (!change && covered)
            break;
        value += change & 1 ? ~(change >> 1) : change >> 1;
        covered += (uint64_t)take_varint(&bytes) * table->quantum;
        if (distance < covered)
            return (int32_t)value;
    }
    return -1;
}

static uint64_t field(struct ff_span record, size_t index)
{
    return number_at(record, 4 * index, 4);
}

/* The field with the function's kind and flags. The offsets of its other tables follow. */
static size_t flags_field(const struct ff_go_table *table)
{
    return FIELD_COUNT + (table->version >= 20);
}

static void find_line(const struct ff_go_table *table, struct ff_span record, uint64_t distance,
                      struct ff_go_function *function)
{
    if (field(record, TABLE_COUNT) > INLINE_TABLE &&
        value_at(table, field(record, flags_field(table) + 1 + INLINE_TABLE), distance) >= 0)
        return;
    int32_t file = value_at(table, field(record, FILES), distance);
    int32_t line = value_at(table, field(record, LINES), distance);
    if (file < 0 || line < 0)
        return;
    function->file =
        ff_string_at(table->files, field(table->unit_files, field(record, UNIT) + (size_t)file));
    function->line = (uint32_t)line;
}

bool ff_go_table_find(const struct ff_go_table *table, uint64_t address, bool with_line,
                      struct ff_go_function *function)
{
    if (!table->version || address < entry_of(table, 0) || address >= entry_of(table, table->count))
        return false;
    uint64_t low = 0, high = table->count;
    while (high - low > 1) {
        uint64_t middle = low + (high - low) / 2;
        *(entry_of(table, middle) <= address ? &low : &high) = middle;
    }
    size_t size = table->entry_size;
    struct ff_span record = ff_span_from(
        ff_span_from(table->functions, number_at(table->index, (2 * low + 1) * size, size)), size);
    uint64_t distance = address - entry_of(table, low);
    uint64_t flags = table->version >= 16 ? field(record, flags_field(table)) >> 8 : 0;
    *function = (struct ff_go_function){
        .name = ff_string_at(table->names, field(record, NAME)),
        .file = FF_SPAN(""),
        .start = entry_of(table, low),
        .size = (uint32_t)(entry_of(table, low + 1) - entry_of(table, low)),
        .frame_size = value_at(table, field(record, FRAME_SIZES), distance),
        .is_outermost = flags & FLAG_TOP_FRAME,
        .switches_stack = flags & FLAG_WRITES_SP,
    };
    /* Before Go 1.17 there were no flags. */
    function->is_outermost |= ff_span_is(function->name, "runtime.goexit");
    if (with_line && table->version >= 16)
        find_line(table, record, distance, function);
    return function->name.len != 0;
}
