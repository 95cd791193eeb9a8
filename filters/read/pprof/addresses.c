/* The addresses of pprof's locations: kept for outputs that want them, and named from debug files.
 */
#include "filters/read/found_frame.h"
#include "filters/read/pprof/reader.h"
#include "symbols/recorded.h"

bool ff_pprof_names_addresses(const struct ff_pprof_in *in)
{
    const struct ff_symbol_options *options = &in->read->options->symbols;
    return options->debug_dirs.count || options->symfs || options->debuginfod ||
           options->build_id_dir;
}

/* Our own files call such a frame "[app]", "[app+0x1f0]" or "[app <1f4>]". */
bool ff_pprof_is_unnamed(const struct ff_pprof_in *in, struct ff_frame frame)
{
    struct ff_span name = ff_string(in->profile, frame.name);
    const char *file = ff_span_basename(ff_string(in->profile, frame.module)).ptr;
    return !name.len || ff_span_is(name, "??") ||
           (ff_span_eat(&name, "[") && ff_span_eat(&name, file) && ff_span_ends(name, "]"));
}

struct ff_binary *ff_pprof_binary(struct ff_pprof_in *in, struct ff_mapping mapping)
{
    if (!in->symbols) {
        in->symbol_options = in->read->options->symbols;
        in->symbol_options.lines = in->profile->wants & FF_WANT_LINES;
        in->symbols = ff_symbols_new(&in->symbol_options);
    }
    return ff_profile_allocated(in->profile, in->symbols)
               ? ff_mapping_binary(in->symbols, in->profile, mapping)
               : NULL;
}

/* The frame keeps its name. The debug file may show overloads that the stripped binary did not. */
static ff_frame_id with_source_line(struct ff_pprof_in *in, struct ff_frame frame,
                                    const struct ff_symbol *found)
{
    if (!frame.symbol && !in->symbol_options.no_demangle &&
        ff_span_equal(found->name, ff_string(in->profile, frame.name)))
        return ff_found_frame(in->profile, frame, found, FF_KIND_NATIVE);
    frame.file = ff_intern(in->profile, found->file);
    frame.line = found->line;
    return ff_intern_frame(in->profile, frame);
}

bool ff_pprof_name_address(struct ff_pprof_in *in, struct ff_frame recorded,
                           struct ff_binary *binary, uint64_t place)
{
    struct ff_symbol found[FF_MAX_INLINE_DEPTH];
    size_t count = binary ? ff_binary_lookup(binary, place, found) : 0;
    bool unnamed = ff_pprof_is_unnamed(in, recorded);
    in->named_any |= unnamed && count;
    if (unnamed && !count &&
        (!in->unnamed_file || !ff_span_has(ff_string(in->profile, recorded.module), ".so")))
        in->unnamed_file = recorded.module;
    for (size_t i = count; i-- > 0;) {
        ff_frame_id id = i || unnamed ? ff_found_frame(in->profile, recorded, &found[i],
                                                       i ? FF_KIND_INLINED : FF_KIND_NATIVE)
                                      : with_source_line(in, recorded, found);
        ff_profile_allocated(in->profile, FF_PUSH(in->frames, id));
    }
    return count != 0;
}

void ff_pprof_finish_addresses(struct ff_pprof_in *in)
{
    if (in->unnamed_file && !in->named_any)
        ff_warn(
            in->read->diag,
            "%s: found no names for %s; naming needs its addresses and build id in the profile, "
            "and a debug file of that very build",
            in->read->source->name, ff_string(in->profile, in->unnamed_file).ptr);
    ff_symbols_free(in->symbols);
}
