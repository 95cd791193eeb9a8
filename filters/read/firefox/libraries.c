#include "filters/read/firefox/libraries.h"

#include "filters/read/firefox/tables.h"
#include "filters/read/found_frame.h"
#include "symbols/code.h"
#include "symbols/recorded.h"

/* Kernel addresses pass 2^63, and are not needed. */
static uint64_t address_at(struct ff_json *json, const char *place)
{
    uint64_t address;
    return ff_json_seek(json, place) && ff_span_to_u64(ff_json_raw_value(json), &address) ? address
                                                                                          : 0;
}

void ff_firefox_read_libraries(struct ff_json *json, const char *place, struct ff_profile *profile,
                               ff_firefox_libraries *libraries)
{
    for (bool more = ff_json_seek(json, place) && ff_json_enter(json, '['); more;
         more = ff_json_more(json, ']')) {
        const char *path = NULL, *name = NULL, *code_id = NULL, *breakpad_id = NULL;
        const char *start = NULL, *end = NULL, *offset = NULL;
        ff_firefox_find(json, json->at,
                        (struct ff_firefox_member[]){{"path", &path},
                                                     {"name", &name},
                                                     {"codeId", &code_id},
                                                     {"breakpadId", &breakpad_id},
                                                     {"start", &start},
                                                     {"end", &end},
                                                     {"offset", &offset},
                                                     {0}});
        const char *after = json->at;
        struct ff_firefox_library library = {0};
        library.path = ff_intern(profile, ff_firefox_text(json, path));
        if (!library.path)
            library.path = ff_intern(profile, ff_firefox_text(json, name));
        library.code_id = ff_intern(profile, ff_firefox_text(json, code_id));
        library.breakpad_id = ff_intern(profile, ff_firefox_text(json, breakpad_id));
        library.start = address_at(json, start);
        library.end = address_at(json, end);
        library.offset = address_at(json, offset);
        ff_profile_allocated(profile, FF_PUSH(*libraries, library));
        ff_json_seek(json, after);
    }
}

static int compare_starts(const void *a, const void *b, void *context)
{
    (void)context;
    const struct ff_firefox_library *x = a, *y = b;
    return FF_ORDER(x->start, y->start);
}

void ff_firefox_sort_libraries(ff_firefox_libraries *libraries)
{
    ff_sort(libraries->items, libraries->count, sizeof *libraries->items, compare_starts, NULL);
}

struct ff_firefox_library *ff_firefox_library_at(const ff_firefox_libraries *libraries,
                                                 uint64_t address)
{
    size_t low = 0;
    for (size_t high = libraries->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (libraries->items[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low && address < libraries->items[low - 1].end ? &libraries->items[low - 1] : NULL;
}

/* A Breakpad id is the first 16 bytes of the build id, printed as a little-endian GUID. */
static bool has_breakpad_id(struct ff_binary *binary, struct ff_span text)
{
    static const uint8_t order[] = {3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15};
    struct ff_build_id id = ff_binary_build_id(binary);
    for (size_t i = 0; i < FF_COUNT(order); i++) {
        uint64_t byte;
        if (!ff_span_hex_to_u64(ff_span_head(ff_span_from(text, 2 * i), 2), &byte) ||
            byte != (order[i] < id.len ? id.bytes[order[i]] : 0))
            return false;
    }
    return id.len != 0;
}

static void seek_binary(struct ff_firefox_namer *namer, struct ff_firefox_library *library)
{
    struct ff_profile *profile = namer->read->profile;
    library->sought = true;
    if (!namer->symbols) {
        namer->options = namer->read->options->symbols;
        namer->options.lines = profile->wants & FF_WANT_LINES;
        namer->symbols = ff_symbols_new(&namer->options);
    }
    struct ff_span path = ff_string(profile, library->path);
    if (!ff_profile_allocated(profile, namer->symbols))
        return;
    library->binary =
        ff_mapping_binary(namer->symbols, profile,
                          (struct ff_mapping){.file = library->path, .build_id = library->code_id});
    if (library->binary || !ff_span_starts(path, "/"))
        return;
    struct ff_binary *binary =
        ff_symbols_binary(namer->symbols, &(struct ff_binary_spec){.path = path});
    if (binary && has_breakpad_id(binary, ff_string(profile, library->breakpad_id)))
        library->binary = binary;
}

static void note_unnamed(struct ff_firefox_namer *namer, const struct ff_firefox_library *library)
{
    struct ff_profile *profile = namer->read->profile;
    if (ff_span_starts(ff_string(profile, library->path), "[") ||
        (library->binary && ff_binary_state(library->binary) == FF_BINARY_NAMED))
        return;
    namer->first_unnamed = namer->first_unnamed ? namer->first_unnamed : library->path;
    ff_profile_allocated(profile, ff_map_put(&namer->unnamed, library->path, 0, 0));
}

/* "[libc.so.6]", as for perf's frames. `binary` is NULL unless `place` is known. */
static ff_str unnamed(struct ff_firefox_namer *namer, struct ff_frame frame, uint64_t address,
                      struct ff_binary *binary, uint64_t place)
{
    struct ff_profile *profile = namer->read->profile;
    struct ff_span file = ff_span_basename(ff_string(profile, frame.module));
    file = ff_span_from(file, ff_span_last_index(file, '\\') + 1);
    if (ff_span_starts(file, "[") && ff_span_eat_end(&file, "]"))
        file = ff_span_from(file, 1);
    namer->text.len = 0;
    ff_buf_byte(&namer->text, '[');
    ff_buf_span(&namer->text, file.len ? file : FF_SPAN("unknown"));
    if (namer->read->options->addrs)
        ff_buf_printf(&namer->text, " <%jx>", (uintmax_t)address);
    else if (binary && (profile->wants & FF_WANT_BOUNDS))
        ff_add_function_start(&namer->text, binary, place);
    ff_buf_byte(&namer->text, ']');
    ff_profile_allocated(profile, !namer->text.failed);
    return ff_intern(profile, ff_buf_view(&namer->text));
}

size_t ff_firefox_name_address(struct ff_firefox_namer *namer, struct ff_firefox_library *library,
                               uint64_t address, enum ff_kind kind,
                               ff_frame_id frames[FF_MAX_INLINE_DEPTH])
{
    struct ff_profile *profile = namer->read->profile;
    struct ff_frame frame = {.module = library ? library->path : 0, .kind = kind};
    if (library && !library->sought)
        seek_binary(namer, library);
    uint64_t place = 0;
    struct ff_binary *binary = library ? library->binary : NULL;
    binary = binary && ff_binary_place_of(binary, address, &place) ? binary : NULL;
    struct ff_symbol found[FF_MAX_INLINE_DEPTH];
    size_t count = binary ? ff_binary_lookup(binary, place, found) : 0;
    for (size_t i = 0; i < count; i++)
        frames[i] = ff_found_frame(profile, frame, &found[i], i ? FF_KIND_INLINED : kind);
    if (count)
        return count;
    if (library)
        note_unnamed(namer, library);
    frame.name = unnamed(namer, frame, address, binary, place);
    frames[0] = ff_intern_frame(profile, frame);
    return 1;
}

void ff_firefox_finish_naming(struct ff_firefox_namer *namer)
{
    struct ff_read *read = namer->read;
    size_t others = namer->unnamed.count ? namer->unnamed.count - 1 : 0;
    namer->text.len = 0;
    if (others)
        ff_buf_printf(&namer->text, " and %zu other file%s", others, ff_plural(others));
    if (namer->unnamed.count)
        ff_warn(read->diag,
                "%s: found no names for addresses in %s%s; that needs the build that ran, with its "
                "symbols (--symfs, --debug-dir), or a profile saved from the Firefox Profiler",
                read->source->name, ff_string(read->profile, namer->first_unnamed).ptr,
                ff_buf_string(&namer->text));
    ff_symbols_free(namer->symbols);
    ff_buf_free(&namer->text);
    ff_map_free(&namer->unnamed);
}
