/* Programs and shared libraries: chooses among their symbol, DWARF, PLT and Go tables. */
#include <stdatomic.h>
#include <unistd.h>

#include "os/files.h"
#include "symbols/build_id.h"
#include "symbols/code.h"
#include "symbols/debug/debug_view.h"
#include "symbols/debug/inlines.h"
#include "symbols/debug/locate.h"
#include "symbols/eh_bounds.h"
#include "symbols/elf_symbols.h"
#include "symbols/frame_info.h"
#include "symbols/go_table.h"
#include "symbols/plt.h"
#include "symbols/segments.h"

/* Code within this many bytes of the entry point is assumed to have no caller. */
enum { ENTRY_CODE_SIZE = 80 };
enum { PAGE = 4096 };

struct elf_binary {
    struct ff_binary binary;
    const char *mapped_file;

    /* Unwinding has its own lock and its own copy of the file, so that it need not wait while
     * another thread reads debug information. To hold both locks, take the binary's first. */
    pthread_mutex_t code_lock;
    struct ff_elf code; /* closed if only a debug file was found */
    Dwarf_CFI *eh_frame;
    struct ff_ranges functions; /* by .eh_frame */
    bool has_read_eh_frame, has_read_functions;

    /* Fixed once the file is open. */
    atomic_bool is_open;
    enum ff_binary_state open_state;
    ff_segments segments;
    struct ff_plt plt;
    struct ff_go_table go;
    bool has_debug_frame;

    /* Guarded by the binary's lock once the file is open. */
    struct ff_elf file, debug, shared_debug, mini_debug;
    struct ff_symtab symtab;
    struct ff_debug_view frame_view; /* of .debug_frame */
    struct ff_debug_section debug_frame;
    bool has_read_debug_frame;
    struct ff_inlines *inlines;
};

void ff_elf_binary_init(struct ff_binary *binary, const char *mapped_file,
                        const struct ff_binary_spec *spec)
{
    struct elf_binary *self = (struct elf_binary *)binary;
    self->mapped_file = mapped_file;
    pthread_mutex_init(&self->code_lock, NULL);
    struct ff_span image = {spec->image, spec->image ? spec->image_size : 0};
    if (spec->is_gone)
        self->open_state = FF_BINARY_CHANGED;
    if (!image.len)
        return;
    if (!ff_elf_copy(&self->file, image) || !ff_elf_copy(&self->code, image))
        self->open_state = FF_BINARY_UNREADABLE;
    else if (!ff_build_id_accepts(&binary->build_id, &self->file.build_id))
        self->open_state = FF_BINARY_CHANGED;
}

static struct ff_elf *dwarf_file(struct elf_binary *self)
{
    return self->debug.elf ? &self->debug : &self->file;
}

/* What was sought as a debug file may be a whole copy of the binary. */
static void open_twin(struct elf_binary *self, const char *path)
{
    int fd = ff_open_regular(path);
    if (fd < 0)
        return;
    if (ff_elf_open(&self->code, fd) &&
        !ff_build_id_accepts(&self->file.build_id, &self->code.build_id))
        ff_elf_close(&self->code);
    close(fd);
}

/* Everything that needs the process's root directory happens here. */
static void open_files(struct elf_binary *self)
{
    const struct ff_binary *binary = &self->binary;
    if (self->open_state == FF_BINARY_NAMED && !self->file.elf)
        self->open_state = ff_locate_binary(binary, self->mapped_file, &self->file, &self->code);
    struct ff_buf path = {0};
    if (!self->file.elf && ff_locate_lone_debug_file(binary, &self->file, &path)) {
        self->open_state = FF_BINARY_NAMED;
        open_twin(self, ff_buf_string(&path));
    }
    if (self->open_state != FF_BINARY_NAMED)
        return;
    if (ff_elf_is_debug_only(&self->file))
        ff_elf_close(&self->code);
    ff_read_segments(&self->segments, &self->file);
    if (!self->segments.count)
        self->open_state = FF_BINARY_UNREADABLE;
    ff_plt_init(&self->plt, &self->file);
    ff_go_table_init(&self->go, &self->file);

    if (!path.len && (ff_elf_has_dwarf(&self->file) ||
                      !ff_locate_debug_file(binary, &self->file, &self->debug, &path)))
        ff_buf_printf(&path, "%s%s", binary->options->symfs ? binary->options->symfs : "",
                      binary->path);
    ff_locate_shared_debug_file(binary, dwarf_file(self), ff_buf_string(&path),
                                &self->shared_debug);
    ff_buf_free(&path);
    self->has_debug_frame = ff_elf_section(dwarf_file(self), ".debug_frame").handle ||
                            ff_elf_section(dwarf_file(self), ".zdebug_frame").handle;
}

static void open_binary(struct ff_binary *binary)
{
    struct elf_binary *self = (struct elf_binary *)binary;
    if (self->is_open)
        return;
    pthread_mutex_lock(&self->code_lock);
    if (!self->is_open)
        open_files(self);
    self->is_open = true;
    pthread_mutex_unlock(&self->code_lock);
}

static enum ff_binary_state load(struct ff_binary *binary)
{
    struct elf_binary *self = (struct elf_binary *)binary;
    open_binary(binary);
    if (self->open_state != FF_BINARY_NAMED)
        return self->open_state;
    struct ff_symtab *symtab = &self->symtab;
    bool is_full = ff_symtab_add(symtab, &self->debug, ".symtab") ||
                   ff_symtab_add(symtab, &self->file, ".symtab");
    if (!is_full) {
        ff_symtab_add(symtab, &self->file, ".dynsym");
        is_full = ff_locate_mini_debug_file(&self->file, &self->mini_debug) &&
                  ff_symtab_add(symtab, &self->mini_debug, ".symtab");
    }
    if (!ff_ranges_sort(&symtab->ranges))
        symtab->ranges.count = 0;

    const struct ff_symbol_options *options = binary->options;
    if ((!options->no_inline || options->lines || !is_full) && ff_elf_has_dwarf(dwarf_file(self)))
        self->inlines =
            ff_inlines_new(dwarf_file(self), &self->shared_debug, &binary->names, options);
    if (ff_elf_changed(&self->file) || ff_elf_changed(&self->debug))
        return FF_BINARY_CHANGED;
    return is_full || self->inlines || self->go.version ? FF_BINARY_NAMED : FF_BINARY_STRIPPED;
}

static bool to_address(const struct elf_binary *self, uint64_t place, uint64_t *address)
{
    const GElf_Phdr *segment = ff_segment_at(&self->segments, place);
    if (segment)
        *address = place - segment->p_offset + segment->p_vaddr;
    return segment != NULL;
}

/* `shift` turns an address into a place. */
static void set_bounds(struct ff_symbol *symbol, struct ff_range bounds, uint64_t shift)
{
    symbol->start = bounds.start + shift;
    symbol->size = bounds.size;
}

static size_t lookup(struct ff_binary *binary, uint64_t place, struct ff_symbol *found)
{
    struct elf_binary *self = (struct elf_binary *)binary;
    struct ff_names *names = &binary->names;
    uint64_t address;
    if (!to_address(self, place, &address))
        return 0;
    if (ff_symbol_named(found, ff_plt_name(&self->plt, &self->file, &self->symtab, names, address)))
        return 1;
    struct ff_range bounds = {0};
    struct ff_span mangled = {0};
    size_t count =
        ff_symbol_named(found, ff_symtab_find(&self->symtab, names, address, &bounds, &mangled));
    found->mangled = mangled;
    if (count)
        set_bounds(found, bounds, place - address);
    if (self->inlines)
        count = ff_inlines_expand(self->inlines, address, found);
    struct ff_go_function function;
    bool wants_line = binary->options->lines && !self->inlines;
    if ((count && !wants_line) || !ff_go_table_find(&self->go, address, wants_line, &function))
        return count;
    if (!count) {
        count = ff_symbol_named(found, ff_names_frame(names, function.name));
        set_bounds(found, (struct ff_range){function.start, function.size, 0}, place - address);
    }
    found->file = function.file;
    found->line = function.line;
    return count;
}

/* Call it with the code lock held. Without sections, libdw finds the tables through a segment. */
static Dwarf_CFI *open_eh_frame(struct elf_binary *self)
{
    if (self->has_read_eh_frame)
        return self->eh_frame;
    self->has_read_eh_frame = true;
    struct ff_section frames = ff_elf_section(&self->code, ".eh_frame");
    struct ff_section index = ff_elf_section(&self->code, ".eh_frame_hdr");
    ff_elf_bytes(&self->code, &frames);
    ff_elf_bytes(&self->code, &index);
    if (!ff_elf_section_at(&self->code, 1).handle)
        ff_elf_range(&self->code, 0, self->code.size);
    if (!ff_elf_changed(&self->code))
        self->eh_frame = dwarf_getcfi_elf(self->code.elf);
    return self->eh_frame;
}

/* Call it with the binary's lock held. */
static Dwarf_CFI *open_debug_frame(struct elf_binary *self)
{
    if (!self->has_read_debug_frame) {
        ff_debug_section_open(&self->debug_frame, dwarf_file(self), FF_DEBUG_FRAME);
        ff_debug_parts parts = {[FF_DEBUG_FRAME] = ff_debug_section_whole(&self->debug_frame)};
        ff_debug_view_open(&self->frame_view, dwarf_file(self), parts);
    }
    self->has_read_debug_frame = true;
    return dwarf_getcfi(self->frame_view.dwarf);
}

static bool read_frame(Dwarf_CFI *table, uint64_t address,
                       void (*read)(void *context, Dwarf_Frame *frame), void *context)
{
    Dwarf_Frame *frame;
    if (!table || dwarf_cfi_addrframe(table, address, &frame) != 0)
        return false;
    read(context, frame);
    free(frame);
    return true;
}

static struct ff_frame_info go_frame_info(const struct ff_go_function *function)
{
    if (function->is_outermost)
        return (struct ff_frame_info){.kind = FF_FRAME_OUTERMOST};
    if (function->switches_stack)
        return (struct ff_frame_info){.kind = FF_FRAME_SWITCHING};
    if (function->frame_size < 0)
        return (struct ff_frame_info){.kind = FF_FRAME_UNKNOWN};
    return (struct ff_frame_info){FF_FRAME_SIZED, (uint32_t)function->frame_size,
                                  function->frame_size > 0};
}

/* NULL for another kind of binary. */
static struct elf_binary *opened(struct ff_binary *binary)
{
    if (binary->kind != &ff_elf_binary_kind)
        return NULL;
    open_binary(binary);
    return (struct elf_binary *)binary;
}

bool ff_binary_lacks_overloads(struct ff_binary *binary, struct ff_span mangled)
{
    struct elf_binary *self = opened(binary);
    if (!self)
        return false;
    ff_binary_enter(binary);
    /* With DWARF, an overload may be inlined everywhere and have no symbol. */
    bool lacks = !self->inlines && ff_symtab_lacks_overloads(&self->symtab, mangled);
    ff_binary_leave(binary);
    return lacks;
}

struct ff_span ff_binary_code(struct ff_binary *binary, uint64_t place, size_t size)
{
    struct elf_binary *self = opened(binary);
    if (!self || !size)
        return FF_SPAN("");
    pthread_mutex_lock(&self->code_lock);
    struct ff_span code = ff_elf_range(&self->code, place, size);
    pthread_mutex_unlock(&self->code_lock);
    return code;
}

struct ff_span ff_binary_code_before(struct ff_binary *binary, uint64_t place, size_t max_size)
{
    size_t size = FF_MIN(place, max_size);
    return ff_binary_code(binary, place - size, size);
}

unsigned ff_binary_machine(struct ff_binary *binary)
{
    const struct elf_binary *self = opened(binary);
    return self ? self->code.header.e_machine : 0;
}

struct ff_build_id ff_binary_build_id(struct ff_binary *binary)
{
    const struct elf_binary *self = opened(binary);
    return self && self->open_state == FF_BINARY_NAMED ? self->file.build_id : binary->build_id;
}

bool ff_binary_segment(struct ff_binary *binary, uint64_t place, struct ff_code_range *segment)
{
    const struct elf_binary *self = opened(binary);
    const GElf_Phdr *found = self ? ff_segment_at(&self->segments, place) : NULL;
    if (!found)
        return false;
    uint64_t before = FF_MIN(found->p_vaddr % PAGE, found->p_offset);
    *segment = (struct ff_code_range){.place = found->p_offset - before,
                                      .size = (before + found->p_filesz + PAGE - 1) / PAGE * PAGE,
                                      .address = found->p_vaddr - before};
    return true;
}

bool ff_binary_place_of(struct ff_binary *binary, uint64_t distance, uint64_t *place)
{
    const struct elf_binary *self = opened(binary);
    for (size_t i = 0; self && i < self->segments.count; i++) {
        const GElf_Phdr *first = self->segments.items, *segment = first + i;
        uint64_t within = first->p_vaddr / PAGE * PAGE + distance - segment->p_vaddr;
        if (within < segment->p_filesz) {
            *place = segment->p_offset + within;
            return true;
        }
    }
    return false;
}

bool ff_binary_function_bounds(struct ff_binary *binary, uint64_t place,
                               struct ff_code_range *function)
{
    struct elf_binary *self = opened(binary);
    uint64_t address;
    if (!self || !self->code.elf || !to_address(self, place, &address))
        return false;
    pthread_mutex_lock(&self->code_lock);
    if (!self->has_read_functions)
        ff_read_eh_bounds(&self->functions, &self->code);
    self->has_read_functions = true;
    pthread_mutex_unlock(&self->code_lock);
    size_t upto = ff_ranges_upto(&self->functions, address);
    if (!upto || !ff_range_holds(self->functions.items[upto - 1], address))
        return false;
    struct ff_range found = self->functions.items[upto - 1];
    *function = (struct ff_code_range){place - (address - found.start), found.size, found.start};
    return true;
}

struct ff_frame_info ff_binary_frame_info(struct ff_binary *binary, uint64_t place,
                                          unsigned machine,
                                          void (*read)(void *context, Dwarf_Frame *frame),
                                          void *context)
{
    struct ff_frame_info info = {.kind = FF_FRAME_UNKNOWN};
    struct elf_binary *self = opened(binary);
    uint64_t address;
    if (!self || !to_address(self, place, &address) || self->code.header.e_machine != machine)
        return info;
    /* Go's own table knows where its stacks end, which its DWARF does not. */
    struct ff_go_function function;
    if (ff_go_table_find(&self->go, address, false, &function))
        return go_frame_info(&function);

    pthread_mutex_lock(&self->code_lock);
    bool described = read_frame(open_eh_frame(self), address, read, context);
    bool is_stub = !described && ff_plt_frame_size(&self->plt, &self->code, address, &info.size);
    pthread_mutex_unlock(&self->code_lock);
    if (!described && self->has_debug_frame) {
        pthread_mutex_lock(&binary->lock);
        described = read_frame(open_debug_frame(self), address, read, context);
        pthread_mutex_unlock(&binary->lock);
    }
    uint64_t entry = self->code.header.e_entry;
    if (described)
        info.kind = FF_FRAME_DESCRIBED;
    else if (is_stub)
        info.kind = FF_FRAME_SIZED;
    else if (entry && address - entry < ENTRY_CODE_SIZE)
        info.kind = FF_FRAME_OUTERMOST;
    return info;
}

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
    if (binary->kind != &ff_elf_binary_kind)
        return;
    struct elf_binary *self = (struct elf_binary *)binary;
    open_binary(binary);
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
    if (binary->kind != &ff_elf_binary_kind)
        return false;
    const struct elf_binary *self = (struct elf_binary *)binary;
    open_binary(binary);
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
    if (binary->kind != &ff_elf_binary_kind)
        return 0;
    const struct elf_binary *self = (struct elf_binary *)binary;
    uint64_t size = 0;
    open_binary(binary);
    for (size_t i = 0; i < self->segments.count; i++)
        if (self->segments.items[i].p_flags & PF_X)
            size += self->segments.items[i].p_filesz;
    return size;
}

/* A mapping starts on a page boundary, which may be before its segment and within another. */
bool ff_binary_load_bias(struct ff_binary *binary, uint64_t start, uint64_t offset, uint64_t *bias)
{
    if (binary->kind != &ff_elf_binary_kind)
        return false;
    const struct elf_binary *self = (struct elf_binary *)binary;
    open_binary(binary);
    for (size_t i = 0; i < self->segments.count; i++) {
        const GElf_Phdr *segment = &self->segments.items[i];
        if ((segment->p_flags & PF_X) && offset < segment->p_offset + segment->p_filesz) {
            *bias = start - (offset - segment->p_offset + segment->p_vaddr);
            return true;
        }
    }
    return false;
}

static void release(struct ff_binary *binary)
{
    struct elf_binary *self = (struct elf_binary *)binary;
    ff_inlines_free(self->inlines);
    ff_debug_view_close(&self->frame_view);
    ff_debug_section_close(&self->debug_frame);
    dwarf_cfi_end(self->eh_frame);
    ff_symtab_free(&self->symtab);
    ff_ranges_free(&self->functions);
    free(self->segments.items);
    struct ff_elf *files[] = {&self->code, &self->file, &self->debug, &self->shared_debug,
                              &self->mini_debug};
    for (size_t i = 0; i < FF_COUNT(files); i++)
        ff_elf_close(files[i]);
    pthread_mutex_destroy(&self->code_lock);
}

const struct ff_binary_kind ff_elf_binary_kind = {
    .size = sizeof(struct elf_binary),
    .open = open_binary,
    .load = load,
    .lookup = lookup,
    .release = release,
};
