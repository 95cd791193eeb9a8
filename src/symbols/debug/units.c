#include "symbols/debug/units.h"

#include <dwarf.h>

#include "base/cursor.h"
#include "base/hash.h"
#include "symbols/debug/debug_view.h"

enum { PAGE = 4096, MAX_REFERENCE_CHAIN = 16 };
/* A unit's header and top entry lie within this many bytes of its start. */
enum { ROOT_SIZE = 16 << 10 };
/* A whole recording hits units all over a library. One quick pass over a section of up to this
 * size then costs less than going back and forth in it. */
enum { MAX_INFLATED_WHOLE = 16 << 20 };

struct unit {
    uint64_t offset;     /* in .debug_info */
    struct ff_span read; /* its bytes, once they are wanted */
    bool in_slab;        /* or else they are its own */
    struct ff_debug_view view;
    Dwarf_Die root; /* `addr` is NULL if it could not be read */
};

/* The sections of one file. */
struct sections {
    struct ff_debug_section all[FF_DEBUG_KIND_COUNT];
    ff_debug_parts parts;
};

struct ff_units {
    const struct ff_elf *file, *shared_file;
    bool with_lines, has_tables, has_unlisted;
    struct sections own, shared;
    struct ff_debug_view shared_view;
    bool strings_are_lazy; /* .debug_str has only the pages that were asked for */

    /* The ids of these ranges are places in `offsets`. `unlisted` has the units that .debug_aranges
     * leaves out, as it does all of Clang's. */
    struct ff_ranges listed, unlisted;
    FF_ARRAY(uint64_t) offsets;
    FF_ARRAY(uint64_t) ends; /* of the first units, as far as they have been gone through */

    FF_ARRAY(struct unit) opened;
    bool uses_slabs; /* a recorder does not, since it must stay small */
    FF_ARRAY(struct ff_buf) slabs;
    size_t kept_size; /* of the opened units */
    struct ff_map by_offset, by_dwarf;
};

bool ff_add_entry_ranges(struct ff_ranges *ranges, Dwarf_Die *entry, uint32_t id)
{
    size_t before = ranges->count;
    Dwarf_Addr base, start, end;
    /* Linkers move what they discard to address 0 or 1. */
    for (ptrdiff_t at = 0; (at = dwarf_ranges(entry, at, &base, &start, &end)) > 0;)
        if (start > 1 && end > start)
            ff_ranges_add(ranges, start, end - start, id);
    return ranges->count > before;
}

static uint64_t take_number(const struct ff_units *self, struct ff_cursor *cursor, unsigned size)
{
    uint64_t number = ff_cursor_big_endian(cursor, size);
    return self->file->header.e_ident[EI_DATA] == ELFDATA2MSB
               ? number
               : __builtin_bswap64(number) >> (64 - 8 * size);
}

/* The length that a unit or a table starts with. Its form also gives the size of offsets. */
static uint64_t take_length(const struct ff_units *self, struct ff_cursor *cursor,
                            unsigned *offset_size)
{
    uint64_t length = take_number(self, cursor, 4);
    *offset_size = length == DWARF3_LENGTH_64_BIT ? 8 : 4;
    return *offset_size == 8 ? take_number(self, cursor, 8) : length;
}

/* One unit's table in .debug_aranges. */
static void read_address_table(struct ff_units *self, struct ff_cursor *tables)
{
    const char *start = tables->at;
    unsigned offset_size;
    uint64_t length = take_length(self, tables, &offset_size);
    struct ff_cursor table = ff_cursor_over(ff_cursor_bytes(tables, length));
    uint64_t version = take_number(self, &table, 2), unit = take_number(self, &table, offset_size);
    unsigned size = ff_cursor_byte(&table), segment_size = ff_cursor_byte(&table);
    if (version != 2 || (size != 4 && size != 8) || segment_size || !FF_PUSH(self->offsets, unit))
        return;
    size_t pair_size = 2 * (size_t)size;
    ff_cursor_bytes(&table, (pair_size - (size_t)(table.at - start) % pair_size) % pair_size);
    size_t before = self->listed.count;
    while (ff_cursor_left(&table) >= pair_size) {
        uint64_t address = take_number(self, &table, size), bytes = take_number(self, &table, size);
        if (address > 1 && bytes)
            ff_ranges_add(&self->listed, address, bytes, (uint32_t)self->offsets.count - 1);
    }
    self->offsets.count -= self->listed.count == before;
}

static void read_address_tables(struct ff_units *self)
{
    struct ff_debug_section section;
    ff_debug_section_open(&section, self->file, FF_DEBUG_ARANGES);
    for (struct ff_cursor tables = ff_cursor_over(ff_debug_section_whole(&section));
         ff_cursor_left(&tables);)
        read_address_table(self, &tables);
    ff_debug_section_close(&section);
    if (!ff_ranges_sort(&self->listed))
        self->listed.count = 0;
}

/* Reads the sections that all units share. Strings can be most of a large file, and only line
 * tables make libdw look at any that we have not asked for. */
static void read_tables(struct ff_units *self)
{
    self->has_tables = true;
    unsigned last = self->with_lines ? FF_DEBUG_LINE : FF_DEBUG_RNGLISTS;
    for (unsigned kind = FF_DEBUG_ABBREV; kind <= last; kind++) {
        struct ff_debug_section *section = &self->own.all[kind];
        ff_debug_section_open(section, self->file, kind);
        bool lazy = kind == FF_DEBUG_STR && !section->compression && !self->with_lines;
        self->strings_are_lazy |= lazy;
        self->own.parts[kind] =
            lazy ? (struct ff_span){self->file->bytes + section->offset, section->size}
                 : ff_debug_section_whole(section);
    }
    if (!self->shared_file->elf)
        return;
    for (unsigned kind = FF_DEBUG_INFO; kind <= FF_DEBUG_RNGLISTS; kind++) {
        ff_debug_section_open(&self->shared.all[kind], self->shared_file, kind);
        self->shared.parts[kind] = ff_debug_section_whole(&self->shared.all[kind]);
    }
    ff_debug_view_open(&self->shared_view, self->shared_file, self->shared.parts);
}

struct ff_units *ff_units_open(const struct ff_elf *file, const struct ff_elf *shared,
                               const struct ff_symbol_options *options)
{
    struct ff_debug_section info;
    ff_debug_section_open(&info, file, FF_DEBUG_INFO);
    struct ff_units *self = info.size ? malloc(sizeof *self) : NULL;
    if (!self)
        return NULL;
    *self = (struct ff_units){.file = file,
                              .shared_file = shared,
                              .with_lines = options->lines,
                              .uses_slabs = !options->live};
    info.max_whole = options->live ? 0 : MAX_INFLATED_WHOLE;
    self->own.all[FF_DEBUG_INFO] = info;
    read_address_tables(self);
    return self;
}

static void close_unit(struct unit *unit)
{
    ff_debug_view_close(&unit->view);
    if (!unit->in_slab)
        free((char *)unit->read.ptr);
}

void ff_units_close(struct ff_units *self)
{
    if (!self)
        return;
    for (size_t i = 0; i < self->opened.count; i++)
        close_unit(&self->opened.items[i]);
    ff_debug_view_close(&self->shared_view);
    for (unsigned kind = 0; kind < FF_DEBUG_KIND_COUNT; kind++) {
        ff_debug_section_close(&self->own.all[kind]);
        ff_debug_section_close(&self->shared.all[kind]);
    }
    ff_ranges_free(&self->listed);
    ff_ranges_free(&self->unlisted);
    free(self->offsets.items);
    free(self->ends.items);
    free(self->opened.items);
    for (size_t i = 0; i < self->slabs.count; i++)
        ff_buf_free(&self->slabs.items[i]);
    free(self->slabs.items);
    ff_map_free(&self->by_offset);
    ff_map_free(&self->by_dwarf);
    free(self);
}

/* Room for a unit that stays open. Once there are many they share slabs, whose huge pages are
 * filled several times as fast. NULL if it is to have memory of its own. */
static char *room_in_slab(struct ff_units *self, size_t size)
{
    enum { FEW_UNITS_SIZE = 1 << 20, SLAB = 8 << 20, ALIGNMENT = 16 };
    size += -size % ALIGNMENT;
    self->kept_size += size;
    if (self->kept_size < FEW_UNITS_SIZE || size > SLAB / 4)
        return NULL;
    bool fits = false;
    if (self->slabs.count) {
        const struct ff_buf *last = &self->slabs.items[self->slabs.count - 1];
        fits = last->capacity - last->len >= size;
    }
    if (!fits && !FF_PUSH(self->slabs, (struct ff_buf){0}))
        return NULL;
    struct ff_buf *slab = &self->slabs.items[self->slabs.count - 1];
    if (!fits && !ff_buf_reserve(slab, SLAB))
        return NULL;
    slab->len += size;
    return slab->data + slab->len - size;
}

/* Reads the unit at `offset`, or only its first `limit` bytes. Returns its whole size, or 0. */
static uint64_t read_unit(struct ff_units *self, struct unit *unit, uint64_t offset, uint64_t limit)
{
    struct ff_debug_section *info = &self->own.all[FF_DEBUG_INFO];
    *unit = (struct unit){.offset = offset};
    char head[12];
    if (!ff_debug_section_read(info, head, offset, sizeof head))
        return 0;
    struct ff_cursor cursor = ff_cursor_over((struct ff_span){head, sizeof head});
    unsigned offset_size;
    uint64_t length = take_length(self, &cursor, &offset_size);
    uint64_t size = length + (size_t)(cursor.at - head), wanted = FF_MIN(size, limit);
    if (length > info->size || size > info->size - offset || size < sizeof head)
        return 0;
    char *bytes = limit == UINT64_MAX && self->uses_slabs ? room_in_slab(self, wanted) : NULL;
    unit->in_slab = bytes != NULL;
    if (!bytes && wanted)
        bytes = malloc(wanted);
    /* Taking the head from the file again would mean going back in a zlib stream. */
    if (bytes && ff_debug_section_read(info, bytes + sizeof head, offset + sizeof head,
                                       wanted - sizeof head))
        unit->read = (struct ff_span){memcpy(bytes, head, sizeof head), wanted};
    else if (!unit->in_slab)
        free(bytes);
    return size;
}

static void show_to_libdw(struct ff_units *self, struct unit *unit)
{
    if (!unit->read.len)
        return;
    if (!self->has_tables)
        read_tables(self);
    self->own.parts[FF_DEBUG_INFO] = unit->read;
    ff_debug_view_open(&unit->view, self->file, self->own.parts);
    Dwarf *dwarf = unit->view.dwarf;
    if (dwarf && self->shared_view.dwarf)
        dwarf_setalt(dwarf, self->shared_view.dwarf);
    Dwarf_Off next;
    size_t header_size;
    if (dwarf_nextcu(dwarf, 0, &next, &header_size, NULL, NULL, NULL) != 0 ||
        !dwarf_offdie(dwarf, header_size, &unit->root))
        unit->root.addr = NULL;
}

/* NULL if it cannot be read. The pointer lasts until the next call. */
static const struct unit *unit_at(struct ff_units *self, uint64_t offset)
{
    uint32_t id = ff_map_get(&self->by_offset, offset, 0);
    if (id == FF_NONE) {
        id = (uint32_t)self->opened.count;
        if (!FF_RESERVE(self->opened, id + 1) || !ff_map_put(&self->by_offset, offset, 0, id))
            return NULL;
        struct unit *unit = &self->opened.items[self->opened.count++];
        read_unit(self, unit, offset, UINT64_MAX);
        show_to_libdw(self, unit);
        if (unit->root.addr && !ff_map_put(&self->by_dwarf, (uintptr_t)unit->view.dwarf, 0, id))
            unit->root.addr = NULL;
    }
    return self->opened.items[id].root.addr ? &self->opened.items[id] : NULL;
}

static void index_unlisted_units(struct ff_units *self)
{
    struct ff_map listed = {0};
    for (size_t i = 0; i < self->offsets.count; i++)
        ff_map_put(&listed, self->offsets.items[i], 0, 0);
    for (uint64_t offset = 0, size = 1; size; offset += size) {
        struct unit unit;
        size = read_unit(self, &unit, offset,
                         ff_map_get(&listed, offset, 0) == FF_NONE ? ROOT_SIZE : 0);
        show_to_libdw(self, &unit);
        if (unit.root.addr && FF_PUSH(self->offsets, offset))
            ff_add_entry_ranges(&self->unlisted, &unit.root, (uint32_t)self->offsets.count - 1);
        close_unit(&unit);
    }
    ff_map_free(&listed);
    if (!ff_ranges_sort(&self->unlisted))
        self->unlisted.count = 0;
    self->has_unlisted = true;
}

bool ff_units_find(struct ff_units *self, uint64_t address, Dwarf_Die *root)
{
    uint32_t id = ff_ranges_find(&self->listed, address);
    if (id == FF_NONE && !self->has_unlisted)
        index_unlisted_units(self);
    if (id == FF_NONE)
        id = ff_ranges_find(&self->unlisted, address);
    const struct unit *unit = id == FF_NONE ? NULL : unit_at(self, self->offsets.items[id]);
    if (unit)
        *root = unit->root;
    return unit != NULL;
}

bool ff_units_skim(const struct ff_units *self, Dwarf_Die *root, ff_entry_offsets *found)
{
    uint32_t id = ff_map_get(&self->by_dwarf, (uintptr_t)dwarf_cu_getdwarf(root->cu), 0);
    return id != FF_NONE && self->file->header.e_ident[EI_DATA] == ELFDATA2LSB &&
           ff_skim_functions(root, self->opened.items[id].read, self->own.parts[FF_DEBUG_ABBREV],
                             found);
}

/* The unit that holds the entry at `offset`. */
static const struct unit *unit_around(struct ff_units *self, uint64_t offset)
{
    uint64_t end = self->ends.count ? self->ends.items[self->ends.count - 1] : 0;
    while (end <= offset) {
        uint64_t size = read_unit(self, &(struct unit){0}, end, 0);
        end += size;
        if (!size || !FF_PUSH(self->ends, end))
            return NULL;
    }
    size_t low = 0, high = self->ends.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (self->ends.items[middle] <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return unit_at(self, low ? self->ends.items[low - 1] : 0);
}

/* Link-time optimisation, dwz and Rust make references that leave their unit. libdw can follow
 * those within a shared or a .dwo file, since it has all of that. */
static bool follow(struct ff_units *self, Dwarf_Attribute *reference, Dwarf_Die *target)
{
    uint32_t from = ff_map_get(&self->by_dwarf, (uintptr_t)dwarf_cu_getdwarf(reference->cu), 0);
    if (reference->form != DW_FORM_ref_addr || from == FF_NONE)
        return dwarf_formref_die(reference, target) != NULL;
    Dwarf_Half version;
    uint8_t address_size, offset_size;
    if (!dwarf_cu_die(reference->cu, target, &version, NULL, &address_size, &offset_size, NULL,
                      NULL))
        return false;
    struct ff_span bytes = self->opened.items[from].read;
    struct ff_cursor cursor =
        ff_cursor_over(ff_span_from(bytes, (size_t)((const char *)reference->valp - bytes.ptr)));
    uint64_t offset =
        take_number(self, &cursor, version == 2 && address_size == 8 ? 8 : offset_size);
    const struct unit *unit = cursor.failed ? NULL : unit_around(self, offset);
    return unit && dwarf_offdie(unit->view.dwarf, offset - unit->offset, target);
}

/* Reads the pages of a string, if it is in a .debug_str that was left unread. */
static const char *fetch_string(const struct ff_units *self, const char *text)
{
    struct ff_span strings = self->own.parts[FF_DEBUG_STR];
    if (!self->strings_are_lazy || (uintptr_t)text - (uintptr_t)strings.ptr >= strings.len)
        return text;
    uint64_t end = (uint64_t)(strings.ptr + strings.len - self->file->bytes);
    for (uint64_t at = (uint64_t)(text - self->file->bytes); at < end; at += PAGE - at % PAGE) {
        struct ff_span part = ff_elf_range(self->file, at, FF_MIN(PAGE - at % PAGE, end - at));
        if (!part.len)
            break;
        if (ff_span_index(part, '\0') != FF_NOT_FOUND)
            return text;
    }
    return NULL;
}

const char *ff_units_text(struct ff_units *self, Dwarf_Die *entry, unsigned name)
{
    Dwarf_Die at = *entry;
    for (size_t steps = 0; steps < MAX_REFERENCE_CHAIN; steps++) {
        Dwarf_Attribute attribute;
        if (dwarf_attr(&at, name, &attribute))
            return fetch_string(self, dwarf_formstring(&attribute));
        if ((!dwarf_attr(&at, DW_AT_abstract_origin, &attribute) &&
             !dwarf_attr(&at, DW_AT_specification, &attribute)) ||
            !follow(self, &attribute, &at))
            break;
    }
    return NULL;
}
