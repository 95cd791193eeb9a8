/* The memory map of a legacy profile, and names for its addresses. */
#include <sys/stat.h>

#include "filters/read/found_frame.h"
#include "filters/read/legacy/legacy.h"
#include "profile/origin.h"
#include "symbols/recorded.h"

/* The second key of `site_ids`. */
enum { RESOLVED, PRINTED };

static uint32_t add_site(struct ff_legacy *in, size_t first_frame, bool named, bool in_profiler)
{
    struct ff_legacy_site site = {(uint32_t)first_frame, (uint32_t)(in->frames.count - first_frame),
                                  named, in_profiler};
    return ff_profile_allocated(in->profile, FF_PUSH(in->sites, site))
               ? (uint32_t)in->sites.count - 1
               : FF_NONE;
}

static void push_frame(struct ff_legacy *in, ff_frame_id frame)
{
    ff_profile_allocated(in->profile, FF_PUSH(in->frames, frame));
}

void ff_legacy_name(struct ff_legacy *in, uint64_t address, struct ff_printed_frame frame)
{
    size_t first = in->frames.count;
    push_frame(in, ff_printed_frame(&in->stack, frame));
    uint32_t id = add_site(in, first, true, false);
    ff_profile_allocated(in->profile,
                         id != FF_NONE && ff_map_put(&in->site_ids, address, PRINTED, id));
}

/* "name (File.java:12)", "name (/path/libjvm.so)", or a state such as "GC". */
static void parse_java_name(struct ff_legacy *in, uint64_t key, struct ff_span text)
{
    struct ff_printed_frame frame = {.symbol = text};
    size_t open = ff_find_last(text, " (");
    if (open != FF_NOT_FOUND && ff_span_eat_end(&text, ")")) {
        struct ff_span place = ff_span_from(text, open + 2);
        frame.symbol.len = open;
        if (!ff_split_place(&frame, place) && ff_span_index(place, ':') == FF_NOT_FOUND)
            frame.module = place;
    } else if (ff_span_has(text, "generated stub/JIT")) {
        frame.symbol = FF_SPAN("STUB");
    }
    ff_legacy_name(in, key, frame);
}

static ff_str expand_path(struct ff_legacy *in, struct ff_span path)
{
    struct ff_span rest = path;
    if (!ff_span_eat(&rest, "$"))
        return ff_intern(in->profile, path);
    struct ff_span name = ff_span_head(rest, ff_span_index(rest, '/'));
    ff_str value = ff_map_get(&in->variables, ff_intern(in->profile, name), 0);
    if (value == FF_NONE)
        return ff_intern(in->profile, path);
    in->text.len = 0;
    ff_buf_span(&in->text, ff_string(in->profile, value));
    ff_buf_span(&in->text, ff_span_from(rest, name.len));
    return ff_intern(in->profile, ff_buf_view(&in->text));
}

/* What follows the range: "r-xp OFFSET DEVICE INODE PATH" as in /proc, or after a colon
 * "PATH (@OFFSET) BUILD_ID". False if it is neither, or holds no code. */
static bool parse_mapped_file(struct ff_legacy *in, struct ff_span text, bool brief,
                              struct ff_legacy_mapping *mapping)
{
    struct ff_span rest = text, word = ff_span_word(&rest);
    if (word.len == 4 && (word.ptr[0] == 'r' || word.ptr[0] == '-') && word.ptr[3] == 'p') {
        if (word.ptr[2] != 'x')
            return false;
        text = rest;
    } else if (!brief) {
        return false;
    }
    rest = text;
    if (ff_span_hex_to_u64(ff_span_word(&rest), &mapping->range.offset) &&
        ff_span_has(ff_span_word(&rest), ":") &&
        ff_span_to_u64(ff_span_word(&rest), &mapping->inode)) {
        mapping->range.file = expand_path(in, ff_span_trim(rest));
        return true;
    }
    mapping->range.offset = 0;
    mapping->range.file = expand_path(in, ff_span_word(&text));
    word = ff_span_word(&text);
    if (ff_span_eat(&word, "(@") && ff_span_eat_end(&word, ")") &&
        ff_span_hex_to_u64(word, &mapping->range.offset))
        word = ff_span_word(&text);
    if (ff_span_all(word, ff_is_hex))
        mapping->range.build_id = ff_intern(in->profile, word);
    return true;
}

void ff_legacy_map_line(struct ff_legacy *in, struct ff_span line)
{
    struct ff_span rest = line, limit = ff_span_word(&rest), start = ff_span_split(&limit, '-');
    struct ff_legacy_mapping mapping = {0};
    bool brief = ff_span_eat_end(&limit, ":");
    if (!ff_span_hex_to_u64(start, &mapping.range.start)) {
        struct ff_span value = line, name = ff_span_trim(ff_span_split(&value, '='));
        if (value.len)
            ff_profile_allocated(in->profile,
                                 ff_map_put(&in->variables, ff_intern(in->profile, name), 0,
                                            ff_intern(in->profile, ff_span_trim(value))));
    } else if (in->java) {
        parse_java_name(in, mapping.range.start, ff_span_trim(rest));
    } else if (ff_span_hex_to_u64(limit, &mapping.range.limit) &&
               parse_mapped_file(in, rest, brief, &mapping)) {
        ff_profile_allocated(in->profile, FF_PUSH(in->mappings, mapping));
    }
}

static int lower_start_first(const void *a, const void *b, void *context)
{
    (void)context;
    const struct ff_legacy_mapping *left = a, *right = b;
    return FF_ORDER(left->range.start, right->range.start);
}

void ff_legacy_sort_mappings(struct ff_legacy *in)
{
    ff_sort(in->mappings.items, in->mappings.count, sizeof *in->mappings.items, lower_start_first,
            NULL);
    for (size_t i = 0; i < in->mappings.count && !in->profile->command; i++) {
        struct ff_span file = ff_string(in->profile, in->mappings.items[i].range.file);
        if (file.len && file.ptr[0] != '[' && !ff_span_has(ff_span_basename(file), ".so"))
            ff_set_command(in->profile, file, '\0');
    }
}

static struct ff_legacy_mapping *mapping_at(const struct ff_legacy *in, uint64_t address)
{
    size_t low = 0, high = in->mappings.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (in->mappings.items[middle].range.start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low && address < in->mappings.items[low - 1].range.limit ? &in->mappings.items[low - 1]
                                                                    : NULL;
}

/* These formats seldom have build ids, so the path has to be trusted. */
static struct ff_binary *binary_of(struct ff_legacy *in, struct ff_legacy_mapping *mapping)
{
    struct ff_span path = ff_string(in->profile, mapping->range.file);
    if (mapping->binary || !path.len || path.ptr[0] == '[')
        return mapping->binary;
    if (!in->symbols) {
        in->symbol_options = in->read->options->symbols;
        in->symbol_options.lines = in->profile->wants & FF_WANT_LINES;
        in->symbols = ff_symbols_new(&in->symbol_options);
    }
    if (!ff_profile_allocated(in->profile, in->symbols))
        return NULL;
    mapping->binary = mapping->range.build_id
                          ? ff_mapping_binary(in->symbols, in->profile, mapping->range)
                          : ff_symbols_binary(in->symbols, &(struct ff_binary_spec){.path = path});
    if (mapping->binary && !mapping->range.build_id && (in->profile->wants & FF_WANT_ADDRESSES))
        mapping->range.build_id = ff_intern_build_id(in->profile, mapping->binary);
    return mapping->binary;
}

/* Whether a function is the allocator's or, in a CPU profile, part of handling the signal. */
static bool is_profilers(const struct ff_legacy *in, struct ff_span name, struct ff_span module)
{
    static const char *const allocators[] = {
        "malloc",        "calloc",         "realloc", "memalign", "valloc",       "pvalloc",
        "aligned_alloc", "posix_memalign", "mallocx", "rallocx",  "operator new", "operator new[]"};
    if (!in->heap)
        return ff_span_starts(name, "__restore") || ff_span_ends(name, "::prof_handler");
    module = ff_span_basename(module);
    if (ff_span_starts(module, "libjemalloc") || ff_span_starts(module, "libtcmalloc") ||
        ff_span_starts(name, "tcmalloc::") || ff_span_starts(name, "tc_new") ||
        ff_span_starts(name, "_rjem_") || ff_span_starts(name, "je_prof_") ||
        ff_span_starts(name, "prof_backtrace") || ff_span_is(name, "je_malloc_default"))
        return true;
    if (!ff_span_eat(&name, "tc_") && !ff_span_eat(&name, "je_"))
        ff_span_eat(&name, "__libc_");
    for (size_t i = 0; i < FF_COUNT(allocators); i++)
        if (ff_span_is(name, allocators[i]))
            return true;
    return false;
}

/* "[libc.so.6]", as from other inputs. An address in no mapping is all that tells frames apart. */
static ff_str name_by_place(struct ff_legacy *in, const struct ff_legacy_mapping *mapping,
                            uint64_t address)
{
    in->text.len = 0;
    if (!mapping || !mapping->range.file) {
        ff_buf_printf(&in->text, "0x%jx", (uintmax_t)address);
        return ff_intern(in->profile, ff_buf_view(&in->text));
    }
    struct ff_span file = ff_span_basename(ff_string(in->profile, mapping->range.file));
    if (ff_span_starts(file, "[") && ff_span_eat_end(&file, "]"))
        file = ff_span_from(file, 1);
    ff_buf_byte(&in->text, '[');
    ff_buf_span(&in->text, file);
    if (in->read->options->addrs)
        ff_buf_printf(&in->text, " <%jx>", (uintmax_t)address);
    else if (mapping->binary && (in->profile->wants & FF_WANT_BOUNDS))
        ff_add_function_start(&in->text, mapping->binary,
                              ff_mapping_place(mapping->range, address));
    ff_buf_byte(&in->text, ']');
    return ff_intern(in->profile, ff_buf_view(&in->text));
}

static uint32_t resolve(struct ff_legacy *in, uint64_t address)
{
    struct ff_profile *profile = in->profile;
    struct ff_legacy_mapping *mapping = mapping_at(in, address);
    struct ff_binary *binary = mapping ? binary_of(in, mapping) : NULL;
    struct ff_symbol found[FF_MAX_INLINE_DEPTH];
    size_t first = in->frames.count;
    size_t count =
        binary ? ff_binary_lookup(binary, ff_mapping_place(mapping->range, address), found) : 0;
    uint32_t printed = ff_map_get(&in->site_ids, address, PRINTED);
    if (!count && printed != FF_NONE)
        return printed;
    struct ff_frame frame = {0};
    if (mapping) {
        frame = (struct ff_frame){.module = mapping->range.file, .kind = FF_KIND_NATIVE};
        mapping->named |= count != 0;
        mapping->unnamed |= !count;
        if (profile->wants & FF_WANT_ADDRESSES)
            frame.location = ff_intern_location(
                profile, (struct ff_location){address, ff_intern_mapping(profile, mapping->range)});
    }
    for (size_t i = count; i-- > 0;)
        push_frame(in,
                   ff_found_frame(profile, frame, &found[i], i ? FF_KIND_INLINED : FF_KIND_NATIVE));
    if (!count) {
        frame.name = name_by_place(in, mapping, address);
        push_frame(in, ff_intern_frame(profile, frame));
    }
    return add_site(
        in, first, count != 0,
        is_profilers(in, ff_string(profile, frame.name), ff_string(profile, frame.module)));
}

struct ff_legacy_site ff_legacy_site(struct ff_legacy *in, uint64_t address)
{
    uint32_t id = ff_map_get(&in->site_ids, address, RESOLVED);
    if (id == FF_NONE) {
        id = resolve(in, address);
        if (!ff_profile_allocated(
                in->profile, id != FF_NONE && ff_map_put(&in->site_ids, address, RESOLVED, id)))
            return (struct ff_legacy_site){0};
    }
    return in->sites.items[id];
}

static bool may_be_another_build(const struct ff_legacy *in,
                                 const struct ff_legacy_mapping *mapping)
{
    struct stat binary, input;
    if (in->read->options->symbols.symfs ||
        stat(ff_string(in->profile, mapping->range.file).ptr, &binary) != 0)
        return false;
    return (mapping->inode && mapping->inode != binary.st_ino) ||
           (in->read->source->file >= 0 && fstat(in->read->source->file, &input) == 0 &&
            binary.st_mtime > input.st_mtime);
}

void ff_legacy_finish_names(struct ff_legacy *in)
{
    const char *name = in->read->source->name, *missing = NULL, *changed = NULL;
    for (size_t i = in->mappings.count; i-- > 0;) {
        const struct ff_legacy_mapping *mapping = &in->mappings.items[i];
        const char *file = ff_string(in->profile, mapping->range.file).ptr;
        if (mapping->named && may_be_another_build(in, mapping))
            changed = file;
        if (mapping->binary && mapping->unnamed && !mapping->named &&
            ff_binary_state(mapping->binary) > FF_BINARY_STRIPPED)
            missing = file;
    }
    if (missing)
        ff_warn(in->read->diag,
                "%s: found no names for %s; --symfs names a directory that holds the binaries "
                "under their paths, and --addrs shows addresses",
                name, missing);
    if (changed)
        ff_warn(in->read->diag,
                "%s: %s is not the file that ran, or is newer than the profile; if it is another "
                "build, its names are wrong",
                name, changed);
    if (!in->mappings.count && !in->java && in->sites.count)
        ff_warn(in->read->diag, "%s: it has no memory map, so addresses stand in for names", name);
    ff_symbols_free(in->symbols);
}
