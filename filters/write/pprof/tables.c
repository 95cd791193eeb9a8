/* Frames as pprof's mappings, functions and locations. */
#include "codec/pprof_text.h"
#include "filters/write/pprof/writer.h"
#include "profile/kind_code.h"
#include "profile/locations.h"
#include "symbols/signature.h"

/* What a frame is written as. */
struct line {
    bool listed, unnamed;             /* if so, `number` is where its function starts */
    uint32_t name, system_name, file; /* strings of the output */
    uint32_t function;
    uint64_t number;
};

struct tables {
    struct ff_pprof_out *w;
    const struct ff_pprof_locations *locations;
    FF_ARRAY(ff_frame_id) frames; /* those of the locations, in order of address */
    struct line *lines;           /* by frame */
    ff_str *symbols;              /* by name: its one symbol, FF_NONE if it has several, or 0 */
    uint32_t *strings;            /* by the profile's string: the output's, or 0 */
    struct ff_map mappings, functions;
    struct ff_buf text;
};

static uint32_t put_name(struct tables *t, ff_str id)
{
    if (id && !t->strings[id])
        t->strings[id] = ff_pprof_put_string(t->w, ff_string(t->w->profile, id));
    return t->strings[id];
}

/* Gives a key an id, counting from 1, and says whether the key is new. */
static bool number(struct tables *t, struct ff_map *map, uint64_t a, uint64_t b, uint32_t *id)
{
    *id = ff_map_get(map, a, b);
    if (*id != FF_NONE)
        return false;
    *id = (uint32_t)map->count + 1;
    t->w->failed |= !ff_map_put(map, a, b, *id);
    return true;
}

/* A real mapping cannot say the kind of a frame, so it serves those that a reader takes it for. */
static struct ff_location location_of(const struct ff_profile *profile,
                                      const struct ff_frame *frame)
{
    struct ff_location location = ff_location(profile, frame->location);
    return location.address && frame->kind <= FF_KIND_KERNEL ? location : (struct ff_location){0};
}

static uint32_t mapping_for(struct tables *t, const struct ff_frame *frame)
{
    struct ff_pprof_out *w = t->w;
    ff_mapping_id real = location_of(w->profile, frame).mapping;
    struct ff_mapping mapping = {.limit = FF_PPROF_KIND_MAPPING_LIMIT,
                                 .offset = ff_kind_code(frame->kind),
                                 .file = frame->module};
    if (real)
        mapping = ff_mapping(w->profile, real);
    uint32_t id;
    if (!number(t, &t->mappings, real ? real : frame->module, real ? FF_KIND_COUNT : frame->kind,
                &id))
        return id;
    ff_pb_put_number(&w->message, FF_PPROF_ID, id);
    ff_pb_put_number(&w->message, FF_PPROF_MAPPING_START, mapping.start);
    ff_pb_put_number(&w->message, FF_PPROF_MAPPING_LIMIT, mapping.limit);
    ff_pb_put_number(&w->message, FF_PPROF_MAPPING_OFFSET, mapping.offset);
    ff_pb_put_number(&w->message, FF_PPROF_MAPPING_FILE, put_name(t, mapping.file));
    ff_pb_put_number(&w->message, FF_PPROF_MAPPING_BUILD_ID, put_name(t, mapping.build_id));
    /* These keep pprof from looking for the binary. */
    for (unsigned has = FF_PPROF_MAPPING_HAS_FUNCTIONS; has <= FF_PPROF_MAPPING_HAS_INLINES; has++)
        ff_pb_put_number(&w->message, has, 1);
    ff_pb_put_message(w->out, FF_PPROF_MAPPING, &w->message);
    return id;
}

static const struct ff_frame *outermost_frame(const struct tables *t,
                                              const struct ff_pprof_run *run)
{
    while (run->lines > 1)
        run = &t->locations->runs.items[run->outer];
    return &t->w->profile->frames.items[run->frame];
}

/* pprof takes the first mapping for the program. Of several, that is the one most used. */
static void put_program_first(struct tables *t)
{
    const struct ff_profile *profile = t->w->profile;
    const struct ff_frame *program = NULL;
    uint64_t most = 0;
    for (size_t i = 0; i < t->locations->count; i++) {
        const struct ff_pprof_run *run = &t->locations->runs.items[t->locations->by_address[i]];
        if (run->uses <= most)
            continue;
        const struct ff_frame *frame = outermost_frame(t, run);
        struct ff_span module = ff_span_basename(ff_string(profile, frame->module));
        if (frame->kind == FF_KIND_NATIVE && module.len && module.ptr[0] != '[' &&
            !ff_span_has(module, ".so")) {
            program = frame;
            most = run->uses;
        }
    }
    if (program)
        mapping_for(t, program);
}

static void put_mappings(struct tables *t)
{
    put_program_first(t);
    for (size_t i = 0; i < t->locations->count; i++)
        mapping_for(t, outermost_frame(t, &t->locations->runs.items[t->locations->by_address[i]]));
}

static void list_frame(struct tables *t, ff_frame_id id)
{
    if (t->lines[id].listed)
        return;
    t->lines[id].listed = true;
    t->w->failed |= !FF_PUSH(t->frames, id);
    const struct ff_frame *frame = &t->w->profile->frames.items[id];
    ff_str *known = &t->symbols[frame->name];
    if (frame->symbol)
        *known = !*known || *known == frame->symbol ? frame->symbol : FF_NONE;
}

static void list_frames(struct tables *t)
{
    const struct ff_pprof_run *runs = t->locations->runs.items;
    for (size_t i = 0; i < t->locations->count; i++) {
        const struct ff_pprof_run *run = &runs[t->locations->by_address[i]];
        for (list_frame(t, run->frame); run->lines > 1; list_frame(t, run->frame))
            run = &runs[run->outer];
    }
}

/* Signatures are a tenth of a C++ recording, so one that could tell nothing apart is left out.
 * Having no namesake in this profile is not enough: the next recording may sample an overload. */
static ff_str symbol_to_keep(const struct tables *t, const struct ff_frame *frame)
{
    struct ff_span symbol = ff_string(t->w->profile, frame->symbol);
    bool sole = ff_span_starts(symbol, FF_SOLE_MARK) && t->symbols[frame->name] != FF_NONE;
    return sole || ff_span_starts(symbol, FF_START_MARK) ? 0 : frame->symbol;
}

/* The name with its arguments, which compresses far better after the name than a mangled one. */
static uint32_t put_system_name(struct tables *t, const struct ff_frame *frame)
{
    const struct ff_profile *profile = t->w->profile;
    t->text.len = 0;
    ff_buf_span(&t->text, ff_string(profile, frame->name));
    return symbol_to_keep(t, frame) && ff_signature(&t->text, ff_string(profile, frame->symbol))
               ? ff_pprof_put_string(t->w, ff_buf_view(&t->text))
               : 0;
}

/* A string and a function for each unnamed one would be a twentieth of a stripped program's
 * recording. Only a frame with an address is stored so, since release 1.0.0 wrote none. */
static bool put_unnamed(struct tables *t, const struct ff_frame *frame, struct line *line)
{
    const struct ff_profile *profile = t->w->profile;
    if (frame->kind != FF_KIND_NATIVE || frame->file || frame->line || frame->symbol ||
        !location_of(profile, frame).address)
        return false;
    t->text.len = 0;
    line->number = ff_pprof_split_unnamed(&t->text, ff_string(profile, frame->name),
                                          ff_string(profile, frame->module));
    line->unnamed = line->number != 0;
    if (line->unnamed)
        line->name = ff_pprof_put_string(t->w, ff_buf_view(&t->text));
    return line->unnamed;
}

static void put_names(struct tables *t)
{
    const struct ff_frame *previous = &(struct ff_frame){0};
    uint32_t system_name = 0;
    for (size_t i = 0; i < t->frames.count; i++) {
        const struct ff_frame *frame = &t->w->profile->frames.items[t->frames.items[i]];
        struct line *line = &t->lines[t->frames.items[i]];
        if (put_unnamed(t, frame, line))
            continue;
        line->name = put_name(t, frame->name);
        /* Demangling is slow, and neighbours by address are mostly of one function. */
        if (frame->name != previous->name || frame->symbol != previous->symbol)
            system_name = put_system_name(t, frame);
        line->system_name = system_name;
        line->file = put_name(t, frame->file);
        line->number = frame->line;
        previous = frame;
    }
}

/* Unless the system name is the same, pprof shows the name as it is instead of simplifying it. */
static void put_function(struct tables *t, struct line *line)
{
    struct ff_pprof_out *w = t->w;
    if (!number(t, &t->functions, (uint64_t)line->system_name << 32 | line->name, line->file,
                &line->function))
        return;
    ff_pb_put_number(&w->message, FF_PPROF_ID, line->function);
    /* Even an empty file is written, between the two numbers that change. That makes the stretch
     * between them long enough for deflate to match. */
    ff_pb_put_tagged(&w->message, FF_PPROF_FUNCTION_FILE, line->file);
    ff_pb_put_number(&w->message, FF_PPROF_FUNCTION_NAME, line->name);
    ff_pb_put_number(&w->message, FF_PPROF_FUNCTION_SYSTEM_NAME, line->system_name);
    ff_pb_put_message(w->out, FF_PPROF_FUNCTION, &w->message);
}

static void put_lines(struct tables *t, const struct ff_pprof_run *run)
{
    struct ff_pprof_out *w = t->w;
    for (uint32_t left = run->lines; left; left--, run = &t->locations->runs.items[run->outer]) {
        ff_pb_put_number(&w->inner, FF_PPROF_LINE_NUMBER, t->lines[run->frame].number);
        ff_pb_put_number(&w->inner, FF_PPROF_LINE_FUNCTION, t->lines[run->frame].function);
        ff_pb_put_message(&w->message, FF_PPROF_LOCATION_LINE, &w->inner);
    }
}

/* The fields are in the order that leaves deflate the longest matches. An unnamed function's start
 * comes before the address, which repeats most of it. */
static void put_location(struct tables *t, const struct ff_pprof_run *run, bool unnamed)
{
    struct ff_pprof_out *w = t->w;
    const struct ff_frame *frame = outermost_frame(t, run);
    uint32_t mapping = mapping_for(t, frame);
    uint64_t address = location_of(w->profile, frame).address;
    if (unnamed) {
        put_lines(t, run);
        ff_pb_put_number(&w->message, FF_PPROF_LOCATION_ADDRESS, address);
    }
    ff_pb_put_number(&w->message, FF_PPROF_ID, run->id);
    ff_pb_put_number(&w->message, FF_PPROF_LOCATION_MAPPING, mapping);
    if (!unnamed) {
        ff_pb_put_number(&w->message, FF_PPROF_LOCATION_ADDRESS, address);
        put_lines(t, run);
    }
    ff_pb_put_message(w->out, FF_PPROF_LOCATION, &w->message);
}

static void put_locations(struct tables *t)
{
    bool unnamed = false;
    for (size_t i = 0; i < t->locations->count; i++) {
        const struct ff_pprof_run *run = &t->locations->runs.items[t->locations->by_id[i]];
        if (!i || unnamed != t->lines[run->frame].unnamed)
            ff_sink_break(t->w->sink);
        unnamed = t->lines[run->frame].unnamed;
        put_location(t, run, unnamed);
    }
}

/* Like compresses best beside like: all the names, then the functions, then the locations. */
void ff_pprof_put_tables(struct ff_pprof_out *w, const struct ff_pprof_locations *locations)
{
    const struct ff_profile *profile = w->profile;
    struct tables t = {.w = w,
                       .locations = locations,
                       .lines = ff_zeroed(profile->frames.count, sizeof *t.lines),
                       .symbols = ff_zeroed(profile->strings.texts.count, sizeof *t.symbols),
                       .strings = ff_zeroed(profile->strings.texts.count, sizeof *t.strings)};
    if (t.lines && t.symbols && t.strings) {
        list_frames(&t);
        put_mappings(&t);
        put_names(&t);
        ff_sink_break(w->sink);
        for (size_t i = 0; i < t.frames.count; i++)
            put_function(&t, &t.lines[t.frames.items[i]]);
        put_locations(&t);
    }
    w->failed |= !t.lines || !t.symbols || !t.strings || t.text.failed;
    free(t.frames.items);
    free(t.lines);
    free(t.symbols);
    free(t.strings);
    ff_map_free(&t.mappings);
    ff_map_free(&t.functions);
    ff_buf_free(&t.text);
}
