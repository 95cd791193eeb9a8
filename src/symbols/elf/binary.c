/* Programs and shared libraries: chooses among their symbol, DWARF, PLT and Go tables. */
#include "symbols/elf/binary.h"

#include <unistd.h>

#include "os/files.h"
#include "symbols/build_id.h"
#include "symbols/code.h"
#include "symbols/debug/locate.h"

void ff_elf_binary_init(struct ff_binary *binary, const char *mapped_file,
                        const struct ff_binary_spec *spec)
{
    struct ff_elf_binary *self = (struct ff_elf_binary *)binary;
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

/* What was sought as a debug file may be a whole copy of the binary. */
static void open_twin(struct ff_elf_binary *self, const char *path)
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
static void open_files(struct ff_elf_binary *self)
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
    ff_locate_shared_debug_file(binary, ff_elf_binary_dwarf_file(self), ff_buf_string(&path),
                                &self->shared_debug);
    ff_buf_free(&path);
    self->has_debug_frame = ff_elf_section(ff_elf_binary_dwarf_file(self), ".debug_frame").handle ||
                            ff_elf_section(ff_elf_binary_dwarf_file(self), ".zdebug_frame").handle;
}

static void open_binary(struct ff_binary *binary)
{
    struct ff_elf_binary *self = (struct ff_elf_binary *)binary;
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
    struct ff_elf_binary *self = (struct ff_elf_binary *)binary;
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
    if ((!options->no_inline || options->lines || !is_full) &&
        ff_elf_has_dwarf(ff_elf_binary_dwarf_file(self)))
        self->inlines = ff_inlines_new(ff_elf_binary_dwarf_file(self), &self->shared_debug,
                                       &binary->names, options);
    if (ff_elf_changed(&self->file) || ff_elf_changed(&self->debug))
        return FF_BINARY_CHANGED;
    return is_full || self->inlines || self->go.version ? FF_BINARY_NAMED : FF_BINARY_STRIPPED;
}

/* `shift` turns an address into a place. */
static void set_bounds(struct ff_symbol *symbol, struct ff_range bounds, uint64_t shift)
{
    symbol->start = bounds.start + shift;
    symbol->size = bounds.size;
}

static size_t lookup(struct ff_binary *binary, uint64_t place, struct ff_symbol *found)
{
    struct ff_elf_binary *self = (struct ff_elf_binary *)binary;
    struct ff_names *names = &binary->names;
    uint64_t address;
    if (!ff_elf_binary_address(self, place, &address))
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

struct ff_elf_binary *ff_elf_binary_opened(struct ff_binary *binary)
{
    if (binary->kind != &ff_elf_binary_kind)
        return NULL;
    open_binary(binary);
    return (struct ff_elf_binary *)binary;
}

bool ff_binary_lacks_overloads(struct ff_binary *binary, struct ff_span mangled)
{
    struct ff_elf_binary *self = ff_elf_binary_opened(binary);
    if (!self)
        return false;
    ff_binary_enter(binary);
    /* With DWARF, an overload may be inlined everywhere and have no symbol. */
    bool lacks = !self->inlines && ff_symtab_lacks_overloads(&self->symtab, mangled);
    ff_binary_leave(binary);
    return lacks;
}

static void release(struct ff_binary *binary)
{
    struct ff_elf_binary *self = (struct ff_elf_binary *)binary;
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
    .size = sizeof(struct ff_elf_binary),
    .open = open_binary,
    .load = load,
    .lookup = lookup,
    .release = release,
};
