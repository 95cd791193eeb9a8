#include "symbols/debug/inlines.h"

#include <dwarf.h>
#include <sys/mman.h>
#include <unistd.h>

#include "os/files.h"
#include "symbols/debug/units.h"
#include "symbols/ranges.h"

enum { MAX_ENTRY_DEPTH = 256 };

/* A function, or a call inlined into one. */
struct scope {
    Dwarf_Die entry;
    uint32_t caller;     /* FF_NONE for a function */
    bool has_calls;      /* whether `calls` has been filled in */
    struct ff_span name; /* `ptr` is NULL until it is needed */
    struct ff_span mangled;
    bool name_is_full;
    struct ff_ranges calls;
};

struct unit {
    Dwarf_Die entry;   /* has the line table */
    Dwarf_Die content; /* the same, unless the rest is in a .dwo file */
    enum { UNREAD, SKIMMED, READ } progress;
    struct ff_ranges functions;
};

struct ff_inlines {
    struct ff_units *file;
    struct ff_names *names;
    const struct ff_symbol_options *options;
    FF_ARRAY(struct unit) units;
    FF_ARRAY(struct scope) scopes;
    struct ff_map unit_by_entry;
};

struct ff_inlines *ff_inlines_new(const struct ff_elf *file, const struct ff_elf *shared,
                                  struct ff_names *names, const struct ff_symbol_options *options)
{
    struct ff_units *units = ff_units_open(file, shared, options);
    struct ff_inlines *self = units ? calloc(1, sizeof *self) : NULL;
    if (self)
        *self = (struct ff_inlines){.file = units, .names = names, .options = options};
    else
        ff_units_close(units);
    return self;
}

void ff_inlines_free(struct ff_inlines *self)
{
    if (!self)
        return;
    for (size_t i = 0; i < self->units.count; i++)
        ff_ranges_free(&self->units.items[i].functions);
    for (size_t i = 0; i < self->scopes.count; i++)
        ff_ranges_free(&self->scopes.items[i].calls);
    free(self->units.items);
    free(self->scopes.items);
    ff_map_free(&self->unit_by_entry);
    ff_units_close(self->file);
    free(self);
}

static void sort(struct ff_ranges *ranges)
{
    if (!ff_ranges_sort(ranges))
        ranges->count = 0;
}

static uint32_t add_scope(struct ff_inlines *self, struct ff_ranges *ranges, Dwarf_Die *entry,
                          uint32_t caller)
{
    size_t id = self->scopes.count;
    if (!FF_RESERVE(self->scopes, id + 1) || !ff_add_entry_ranges(ranges, entry, (uint32_t)id))
        return FF_NONE;
    self->scopes.items[self->scopes.count++] = (struct scope){.entry = *entry, .caller = caller};
    return (uint32_t)id;
}

/* A depth-first walk over the descendants of a DWARF entry. `scope` is for the caller's use. */
struct walk {
    struct level {
        Dwarf_Die entry;
        uint32_t scope;
    } levels[MAX_ENTRY_DEPTH];
    size_t depth;
};

static struct level *walk_start(struct walk *walk, Dwarf_Die *top, uint32_t scope)
{
    walk->depth = 0;
    walk->levels[0].scope = scope;
    return dwarf_child(top, &walk->levels[0].entry) == 0 ? &walk->levels[0] : NULL;
}

static struct level *walk_next(struct walk *walk, bool descend, uint32_t inner_scope)
{
    struct level *level = &walk->levels[walk->depth];
    if (descend && walk->depth + 1 < MAX_ENTRY_DEPTH &&
        dwarf_child(&level->entry, &level[1].entry) == 0) {
        level[1].scope = inner_scope;
        return &walk->levels[++walk->depth];
    }
    for (; dwarf_siblingof(&level->entry, &level->entry) != 0; level--, walk->depth--)
        if (!walk->depth)
            return NULL;
    return level;
}

static bool skim_quickly(struct ff_inlines *self, struct unit *unit)
{
    ff_entry_offsets found = {0};
    bool ok = ff_units_skim(self->file, &unit->content, &found);
    Dwarf_Die entry;
    for (size_t i = 0; ok && i < found.count; i++)
        if (dwarf_offdie(dwarf_cu_getdwarf(unit->content.cu), found.items[i], &entry))
            add_scope(self, &unit->functions, &entry, FF_NONE);
    free(found.items);
    return ok;
}

/* Nearly all functions are direct children of a unit or namespace, so the first pass reads only
 * those. A second pass, made if an address was not found, looks inside types and functions. */
static void index_functions(struct ff_inlines *self, struct unit *unit)
{
    bool skimming = unit->progress == UNREAD;
    unit->progress = skimming ? SKIMMED : READ;
    struct walk walk;
    /* Here a level's scope is 1 if the first pass skipped it. */
    struct level *level =
        skimming && skim_quickly(self, unit) ? NULL : walk_start(&walk, &unit->content, 0);
    while (level) {
        int tag = dwarf_tag(&level->entry);
        if (tag == DW_TAG_subprogram && (skimming || level->scope))
            add_scope(self, &unit->functions, &level->entry, FF_NONE);
        bool is_namespace = tag == DW_TAG_namespace || tag == DW_TAG_module;
        bool may_define = tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block ||
                          tag == DW_TAG_structure_type || tag == DW_TAG_class_type ||
                          tag == DW_TAG_union_type || tag == DW_TAG_enumeration_type;
        level = walk_next(&walk, is_namespace || (!skimming && may_define),
                          level->scope || !is_namespace);
    }
    sort(&unit->functions);
}

/* A call gets its id after its caller, so the highest id at an address is the innermost. */
static void index_calls(struct ff_inlines *self, uint32_t function)
{
    struct ff_ranges calls = {0};
    struct walk walk;
    for (struct level *level = walk_start(&walk, &self->scopes.items[function].entry, function);
         level;) {
        int tag = dwarf_tag(&level->entry);
        uint32_t inner = FF_NONE;
        if (tag == DW_TAG_inlined_subroutine)
            inner = add_scope(self, &calls, &level->entry, level->scope);
        else if (tag == DW_TAG_lexical_block || tag == DW_TAG_try_block ||
                 tag == DW_TAG_catch_block)
            inner = level->scope;
        level = walk_next(&walk, inner != FF_NONE, inner);
    }
    sort(&calls);
    self->scopes.items[function].calls = calls;
    self->scopes.items[function].has_calls = true;
}

/* libdw maps a .dwo file itself, and the compiler's next run writes over that file. This puts a
 * copy in the place of the mapping. */
static bool detach_from_file(Dwarf *split, const char *path)
{
    size_t size = 0;
    char *mapped = elf_rawfile(dwarf_getelf(split), &size);
    char *copy = mapped ? ff_elf_allocate(size) : NULL;
    if (!copy)
        return false;
    int fd = ff_open_regular(path);
    bool ok = fd >= 0 && ff_read_at(fd, copy, size, 0) == size &&
              mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, mapped) != MAP_FAILED;
    if (!ok)
        munmap(copy, size);
    if (fd >= 0)
        close(fd);
    return ok;
}

/* With -gsplit-dwarf. libdw would open whatever the unit names, so that is checked first. */
static void open_split_unit(struct ff_inlines *self, struct unit *unit)
{
    const char *name = ff_units_text(self->file, &unit->entry, DW_AT_dwo_name);
    if (!name && !(name = ff_units_text(self->file, &unit->entry, DW_AT_GNU_dwo_name)))
        return;
    const char *directory = ff_units_text(self->file, &unit->entry, DW_AT_comp_dir);
    Dwarf_Die content;
    const char *path = ff_names_path(self->names, directory, name).ptr;
    if (ff_is_regular_file(path) &&
        dwarf_cu_info(unit->entry.cu, NULL, NULL, NULL, &content, NULL, NULL, NULL) == 0 &&
        content.addr && detach_from_file(dwarf_cu_getdwarf(content.cu), path))
        unit->content = content;
}

static struct unit *find_unit(struct ff_inlines *self, uint64_t address)
{
    Dwarf_Die entry;
    if (!ff_units_find(self->file, address, &entry))
        return NULL;
    uint32_t id = ff_map_get(&self->unit_by_entry, (uintptr_t)entry.addr, 0);
    if (id != FF_NONE)
        return &self->units.items[id];
    id = (uint32_t)self->units.count;
    if (!FF_PUSH(self->units, (struct unit){.entry = entry, .content = entry}))
        return NULL;
    ff_map_put(&self->unit_by_entry, (uintptr_t)entry.addr, 0, id);
    open_split_unit(self, &self->units.items[id]);
    return &self->units.items[id];
}

static uint32_t find_innermost(struct ff_inlines *self, struct unit *unit, uint64_t address)
{
    uint32_t function;
    while ((function = ff_ranges_find(&unit->functions, address)) == FF_NONE) {
        if (unit->progress == READ)
            return FF_NONE;
        index_functions(self, unit);
    }
    if (!self->scopes.items[function].has_calls)
        index_calls(self, function);
    uint32_t call = ff_ranges_find(&self->scopes.items[function].calls, address);
    return call == FF_NONE ? function : call;
}

/* Whether the language has no namespaces, so that DW_AT_name is the full name. */
static bool is_flat(int language)
{
    return language == DW_LANG_C || language == DW_LANG_C89 || language == DW_LANG_C99 ||
           language == DW_LANG_C11 || language == DW_LANG_Mips_Assembler;
}

static void name_scope(struct ff_inlines *self, struct unit *unit, struct scope *scope)
{
    const char *name = ff_units_text(self->file, &scope->entry, DW_AT_linkage_name);
    if (!name)
        name = ff_units_text(self->file, &scope->entry, DW_AT_MIPS_linkage_name);
    scope->mangled = ff_span_of(name ? name : "");
    scope->name_is_full = name || is_flat(dwarf_srclang(&unit->content));
    if (!name)
        name = ff_units_text(self->file, &scope->entry, DW_AT_name);
    scope->name = name ? ff_names_frame(self->names, ff_span_of(name)) : FF_SPAN("");
}

static void set_position(struct ff_inlines *self, struct unit *unit, struct ff_symbol *symbol,
                         const char *file, uint64_t line)
{
    if (!file)
        return;
    const char *directory = ff_units_text(self->file, &unit->entry, DW_AT_comp_dir);
    /* A relative directory comes from -fdebug-prefix-map, and `file` may already start with it. */
    symbol->file =
        ff_names_path(self->names, directory && directory[0] == '/' ? directory : NULL, file);
    symbol->line = (uint32_t)line;
}

static void locate_address(struct ff_inlines *self, struct unit *unit, uint64_t address,
                           struct ff_symbol *symbol)
{
    Dwarf_Line *row = dwarf_getsrc_die(&unit->entry, address);
    int line;
    if (row && dwarf_lineno(row, &line) == 0)
        set_position(self, unit, symbol, dwarf_linesrc(row, NULL, NULL), (uint64_t)line);
}

static void locate_call(struct ff_inlines *self, struct unit *unit, Dwarf_Die *call,
                        struct ff_symbol *caller)
{
    Dwarf_Attribute attribute;
    Dwarf_Word file, line;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute), &file) == 0 &&
        dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &line) == 0 &&
        dwarf_getsrcfiles(&unit->entry, &files, NULL) == 0)
        set_position(self, unit, caller, dwarf_filesrc(files, file, NULL, NULL), line);
}

size_t ff_inlines_expand(struct ff_inlines *self, uint64_t address, struct ff_symbol *found)
{
    struct unit *unit = find_unit(self, address);
    if (!unit)
        return found->name.len != 0;
    /* Innermost first. Each level of a walk adds at most one, and the function itself another. */
    struct scope *chain[MAX_ENTRY_DEPTH + 1];
    size_t depth = 0;
    for (uint32_t id = find_innermost(self, unit, address); id != FF_NONE;
         id = self->scopes.items[id].caller)
        chain[depth++] = &self->scopes.items[id];

    size_t count = 1, most = self->options->no_inline ? 1 : FF_MAX_INLINE_DEPTH;
    if (depth) {
        struct scope *function = chain[--depth];
        if (!function->name.ptr)
            name_scope(self, unit, function);
        /* As in perf, the source's name replaces one such as "parse.constprop.0" or "main.cold". */
        if (function->name.len &&
            (!found->name.len || (function->name_is_full && !self->options->no_inline))) {
            found->name = function->name;
            found->mangled = function->mangled;
        }
    }
    if (!found->name.len)
        return 0;
    for (; depth; depth--) {
        struct scope *call = chain[depth - 1];
        if (!call->name.ptr)
            name_scope(self, unit, call);
        if (!call->name.len)
            continue;
        if (self->options->lines)
            locate_call(self, unit, &call->entry, &found[count - 1]);
        if (count == most)
            return count;
        ff_symbol_named(&found[count], call->name);
        found[count].mangled = call->mangled;
        found[count++].inlined = true;
    }
    if (self->options->lines)
        locate_address(self, unit, address, &found[count - 1]);
    return count;
}
