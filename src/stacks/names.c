#include "stacks/names.h"

#include "profile/kind.h"
#include "stacks/chains.h"
#include "symbols/code.h"
#include "symbols/recorded.h"
#include "symbols/signature.h"

bool ff_stacks_names_adopt(struct ff_stacks_names *names, const struct ff_stacks_batch *batch)
{
    size_t total = names->sites.count + batch->sites.count;
    if (!FF_RESERVE(names->sites, total) || !FF_RESERVE(names->frames, total))
        return false;
    for (size_t i = 0; i < batch->sites.count; i++) {
        names->sites.items[names->sites.count++] = batch->sites.items[i];
        names->frames.items[names->frames.count++] = (struct ff_stacks_site_frames){0};
    }
    return true;
}

static struct ff_span shown_path(const struct ff_stacks_module *module)
{
    struct ff_span path = module->type == FF_MODULE_NOWHERE ? FF_SPAN("[unknown]") : module->path;
    ff_span_eat_end(&path, " (deleted)");
    return path;
}

static struct ff_frame bare_frame(struct ff_stacks_names *names, struct ff_stacks_module *module)
{
    static const enum ff_kind kinds[] = {
        [FF_MODULE_NOWHERE] = FF_KIND_UNKNOWN, [FF_MODULE_FILE] = FF_KIND_NATIVE,
        [FF_MODULE_JIT] = FF_KIND_JIT,         [FF_MODULE_KERNEL] = FF_KIND_KERNEL,
        [FF_MODULE_KSYMBOL] = FF_KIND_KERNEL,  [FF_MODULE_RUNTIME] = FF_KIND_UNKNOWN};
    if (!module->name)
        module->name = ff_intern(names->profile, shown_path(module));
    return (struct ff_frame){.module = module->name, .kind = kinds[module->type]};
}

static ff_mapping_id mapping_at(struct ff_stacks_names *names, struct ff_stacks_module *module,
                                uint64_t place)
{
    enum { PAGE = 4096 };
    struct ff_code_range range = {module->offset, module->end - module->start, module->start};
    if (!ff_binary_segment(module->binary, place, &range) && place - range.place >= range.size)
        range = (struct ff_code_range){place - place % PAGE, PAGE,
                                       place - place % PAGE + module->start - module->offset};
    struct ff_mapping last = ff_mapping(names->profile, module->mapping);
    if (!module->mapping || last.start != range.address || last.offset != range.place)
        module->mapping = ff_intern_mapping(
            names->profile,
            (struct ff_mapping){range.address, range.address + range.size, range.place,
                                bare_frame(names, module).module,
                                ff_intern_build_id(names->profile, module->binary)});
    return module->mapping;
}

/* A site's frame without its name, and with its address if that is wanted. */
static struct ff_frame located_frame(struct ff_stacks_names *names,
                                     const struct ff_stacks_site *site)
{
    struct ff_frame frame = bare_frame(names, site->module);
    if (site->module->type != FF_MODULE_FILE || !(names->profile->wants & FF_WANT_ADDRESSES))
        return frame;
    uint64_t place = site->place - site->returns;
    ff_mapping_id id = mapping_at(names, site->module, place);
    struct ff_mapping mapping = ff_mapping(names->profile, id);
    frame.location = ff_intern_location(
        names->profile, (struct ff_location){place - mapping.offset + mapping.start, id});
    return frame;
}

/* Appends a frame that is called `names->text` to the pool. */
static void add_frame(struct ff_stacks_names *names, struct ff_frame frame)
{
    frame.name = ff_intern(names->profile, ff_buf_view(&names->text));
    ff_frame_id id = ff_intern_frame(names->profile, frame);
    ff_profile_allocated(names->profile, !names->text.failed && FF_PUSH(names->pool, id));
    names->text.len = 0;
}

static uint16_t add_unnamed(struct ff_stacks_names *names, const struct ff_stacks_site *site)
{
    struct ff_stacks_module *module = site->module;
    struct ff_frame frame = located_frame(names, site);
    uint64_t place = site->place - site->returns;
    ff_buf_byte(&names->text, '[');
    ff_buf_span(&names->text,
                module->binary ? ff_span_basename(shown_path(module)) : FF_SPAN("unknown"));
    if (names->options->addrs)
        ff_buf_printf(&names->text, " <%jx>", (uintmax_t)site->place);
    else if (module->type == FF_MODULE_FILE && (names->profile->wants & FF_WANT_BOUNDS) &&
             ff_add_function_start(&names->text, module->binary, place) && !frame.location)
        frame.location = ff_intern_location(
            names->profile, (struct ff_location){.mapping = mapping_at(names, module, place)});
    ff_buf_byte(&names->text, ']');
    add_frame(names, frame);
    if (!module->binary)
        return FF_SITE_UNNAMED | FF_SITE_UNMAPPED;
    enum ff_binary_state state = ff_binary_state(module->binary);
    bool has_table = state == FF_BINARY_NAMED || state == FF_BINARY_STRIPPED;
    return FF_SITE_UNNAMED | (has_table ? 0 : FF_SITE_NO_TABLE);
}

/* perf-map-agent writes classes as descriptors, and joins inlined methods with arrows. */
static void add_java(struct ff_stacks_names *names, struct ff_span chain, struct ff_frame frame)
{
    for (size_t depth = 0; chain.len && depth < FF_MAX_INLINE_DEPTH; depth++) {
        struct ff_span method = ff_span_head(chain, ff_span_find(chain, "->"));
        chain = ff_span_from(chain, method.len + 2);
        if (ff_span_has(method, "/"))
            ff_span_eat(&method, "L");
        ff_buf_span(&names->text, method);
        if (depth) {
            ff_buf_text(&names->text, FF_SUFFIX_INLINED);
            frame.kind = FF_KIND_INLINED;
        }
        add_frame(names, frame);
    }
}

static void add_source_line(struct ff_stacks_names *names, const struct ff_symbol *symbol)
{
    if (symbol->file.len && names->options->srcline) {
        ff_buf_byte(&names->text, ':');
        ff_buf_span(&names->text, ff_span_basename(symbol->file));
        ff_buf_byte(&names->text, ':');
        ff_buf_u64(&names->text, symbol->line);
    }
}

static void add_jit(struct ff_stacks_names *names, const struct ff_symbol *found,
                    const struct ff_stacks_site *site)
{
    struct ff_span symbol = found->name;
    struct ff_frame frame = bare_frame(names, site->module);
    const struct ff_stacks_options *options = names->options;
    if (found->file.len) {
        frame.file = ff_intern(names->profile, found->file);
        frame.line = found->line;
    }
    if (options->rename_jit &&
        options->rename_jit(options->context, symbol, &names->text, &frame.kind)) {
        add_source_line(names, found);
        add_frame(names, frame);
    } else if (ff_span_starts(symbol, "L") && ff_span_has(symbol, ":::")) {
        add_java(names, symbol, frame);
    } else {
        ff_buf_span(&names->text, symbol);
        if (options->offsets)
            ff_buf_printf(&names->text, "+0x%x", site->jit_address - (uint32_t)found->start);
        add_source_line(names, found);
        add_frame(names, frame);
    }
}

/* Only outputs that keep addresses have a use for the mark. */
static ff_str overload_of(struct ff_stacks_names *names, struct ff_binary *binary,
                          struct ff_span mangled)
{
    if (!binary || !(names->profile->wants & FF_WANT_ADDRESSES) ||
        !ff_binary_lacks_overloads(binary, mangled))
        return ff_intern(names->profile, mangled);
    struct ff_buf marked = {0};
    ff_buf_text(&marked, FF_SOLE_MARK);
    ff_buf_span(&marked, mangled);
    ff_str id = ff_intern(names->profile, marked.failed ? mangled : ff_buf_view(&marked));
    ff_buf_free(&marked);
    return id;
}

static void add_symbol(struct ff_stacks_names *names, const struct ff_symbol *symbol,
                       struct ff_frame frame, const struct ff_stacks_site *site)
{
    if (symbol->module.len)
        frame.module = ff_intern(names->profile, symbol->module);
    if (symbol->inlined)
        frame.kind = FF_KIND_INLINED;
    if (!names->options->symbols.no_demangle && ff_may_have_signature(symbol->mangled))
        frame.symbol = overload_of(names, site->module->binary, symbol->mangled);
    ff_buf_span(&names->text, symbol->name);
    if (names->options->offsets && symbol->start)
        ff_buf_printf(&names->text, "+0x%jx", (uintmax_t)(site->place - symbol->start));
    if (symbol->file.len) {
        frame.file = ff_intern(names->profile, symbol->file);
        frame.line = symbol->line;
    }
    add_source_line(names, symbol);
    add_frame(names, frame);
}

static uint16_t add_described(struct ff_stacks_names *names, const struct ff_stacks_site *site)
{
    struct ff_frame frame = bare_frame(names, site->module);
    if (!site->description->count) {
        ff_buf_printf(&names->text, "[unknown %s]", site->module->path.ptr);
        add_frame(names, frame);
        return FF_SITE_UNNAMED | FF_SITE_NO_TABLE;
    }
    for (size_t i = 0; i < site->description->count; i++) {
        const struct ff_runtime_function *function = &site->description->functions[i];
        if (i && function->kind == FF_KIND_INLINED && names->options->symbols.no_inline)
            continue;
        struct ff_symbol symbol = {
            .name = function->name, .module = function->module, .line = function->line};
        symbol.file = names->options->symbols.lines ? function->file : FF_SPAN("");
        frame.kind = function->kind;
        add_symbol(names, &symbol, frame, site);
    }
    return 0;
}

static void set_frames(struct ff_stacks_names *names, uint32_t id, const struct ff_symbol *found,
                       size_t count)
{
    const struct ff_stacks_site *site = &names->sites.items[id];
    size_t start = names->pool.count;
    uint16_t flags = count && ff_is_thread_entry(found[0].name) ? FF_SITE_ENTRY : 0;
    if (site->module->type == FF_MODULE_RUNTIME)
        flags = add_described(names, site);
    else if (!count)
        flags = add_unnamed(names, site);
    else if (site->module->type == FF_MODULE_JIT)
        add_jit(names, found, site);
    else
        for (size_t i = 0; i < count; i++)
            add_symbol(names, &found[i], located_frame(names, site), site);
    count = names->pool.count - start;
    struct ff_stacks_site_frames frames = {(uint32_t)start, (uint16_t)count, flags};
    if (count <= 1) {
        frames = (struct ff_stacks_site_frames){count ? names->pool.items[start] : 0, 1, flags};
        names->pool.count = start;
    }
    names->frames.items[id] = frames;
}

void ff_stacks_name_site(struct ff_stacks_names *names, uint32_t site)
{
    struct ff_symbol found[FF_MAX_INLINE_DEPTH];
    set_frames(names, site, found, ff_stacks_look_up(&names->sites.items[site], found));
}

void ff_stacks_name_sites(struct ff_stacks_names *names, size_t first,
                          const ff_stacks_lookups *lookups)
{
    for (size_t t = 0; t < lookups->count; t++) {
        const struct ff_stacks_lookup *lookup = &lookups->items[t];
        const struct ff_symbol *found = lookup->symbols.items;
        for (size_t i = 0; i < lookup->counts.count; found += lookup->counts.items[i++])
            set_frames(names, (uint32_t)first + lookup->sites.items[i], found,
                       lookup->counts.items[i]);
    }
}

void ff_stacks_names_expire(struct ff_stacks_names *names)
{
    for (size_t i = 0; i < names->sites.count; i++)
        if (names->sites.items[i].module->grown)
            names->frames.items[i].count = 0;
}

void ff_stacks_names_free(struct ff_stacks_names *names)
{
    free(names->sites.items);
    free(names->frames.items);
    free(names->pool.items);
    ff_buf_free(&names->text);
}
