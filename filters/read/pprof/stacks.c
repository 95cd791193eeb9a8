/* pprof's locations as frames and stacks. */
#include "codec/pprof_text.h"
#include "filters/read/pprof/reader.h"
#include "profile/kind_code.h"
#include "symbols/demangle.h"
#include "symbols/recorded.h"
#include "symbols/signature.h"
#include "symbols/tidy.h"

enum { MAX_FRAMES = 1 << 20 };

void ff_pprof_table_add(struct ff_pprof_in *in, struct ff_pprof_table *table, struct ff_span bytes)
{
    uint64_t fields[FF_PPROF_ID + 1];
    if (!ff_pb_numbers(bytes, fields, FF_COUNT(fields)))
        ff_pprof_fault(in, "a mapping, location or function is malformed");
    uint32_t place = (uint32_t)table->records.count;
    bytes.ptr = ff_arena_copy(&in->arena, bytes);
    ff_profile_allocated(in->profile,
                         bytes.ptr &&
                             FF_PUSH(table->records, (struct ff_pprof_record){.bytes = bytes}) &&
                             ((fields[FF_PPROF_ID] == place + 1 && !table->sparse.count) ||
                              ff_map_put(&table->sparse, fields[FF_PPROF_ID], 0, place)));
}

static inline struct ff_pprof_record *find(const struct ff_pprof_table *table, uint64_t id)
{
    if (id - 1 < table->records.count - table->sparse.count)
        return &table->records.items[id - 1];
    uint32_t place = ff_map_get(&table->sparse, id, 0);
    return place == FF_NONE ? NULL : &table->records.items[place];
}

/* As in pprof, a location may name a mapping that is not there. */
static struct ff_frame frame_in_mapping(struct ff_pprof_in *in, uint64_t id)
{
    const struct ff_pprof_record *mapping = find(&in->mappings, id);
    uint64_t fields[FF_PPROF_MAPPING_FILE + 1];
    if (!mapping || !ff_pb_numbers(mapping->bytes, fields, FF_COUNT(fields)))
        return (struct ff_frame){0};
    struct ff_span file = ff_pprof_string(in, fields[FF_PPROF_MAPPING_FILE]);
    struct ff_frame frame = {.module = ff_intern(in->profile, file)};
    if (in->ours && fields[FF_PPROF_MAPPING_LIMIT] == FF_PPROF_KIND_MAPPING_LIMIT)
        frame.kind = ff_kind_of_code(fields[FF_PPROF_MAPPING_OFFSET]);
    else if (ff_span_starts(file, "[kernel") || ff_span_ends(file, ".ko"))
        frame.kind = FF_KIND_KERNEL;
    else if (file.len)
        frame.kind = FF_KIND_NATIVE;
    return frame;
}

/* Where a location is. Its mapping is all zeros unless that holds the address and is needed. */
struct site {
    uint64_t address;
    struct ff_mapping mapping;
    struct ff_binary *binary; /* or NULL */
};

static struct ff_mapping read_mapping(struct ff_pprof_in *in, uint64_t id, uint64_t address)
{
    const struct ff_pprof_record *record = find(&in->mappings, id);
    uint64_t fields[FF_PPROF_MAPPING_BUILD_ID + 1];
    if (!record || !address || !ff_pb_numbers(record->bytes, fields, FF_COUNT(fields)) ||
        address < fields[FF_PPROF_MAPPING_START] || address >= fields[FF_PPROF_MAPPING_LIMIT])
        return (struct ff_mapping){0};
    return (struct ff_mapping){
        .start = fields[FF_PPROF_MAPPING_START],
        .limit = fields[FF_PPROF_MAPPING_LIMIT],
        .offset = fields[FF_PPROF_MAPPING_OFFSET],
        .file = ff_intern(in->profile, ff_pprof_string(in, fields[FF_PPROF_MAPPING_FILE])),
        .build_id = ff_intern(in->profile, ff_pprof_string(in, fields[FF_PPROF_MAPPING_BUILD_ID]))};
}

static ff_location_id keep_location(struct ff_pprof_in *in, struct ff_mapping mapping,
                                    uint64_t address)
{
    return mapping.limit ? ff_intern_location(in->profile,
                                              (struct ff_location){
                                                  address, ff_intern_mapping(in->profile, mapping)})
                         : 0;
}

static ff_str name_by_place(struct ff_pprof_in *in, ff_str module, const struct site *site)
{
    uint64_t place = ff_mapping_place(site->mapping, site->address);
    struct ff_span file = ff_span_basename(ff_string(in->profile, module));
    if (ff_span_starts(file, "[") && ff_span_eat_end(&file, "]"))
        file = ff_span_from(file, 1);
    in->text.len = 0;
    ff_buf_byte(&in->text, '[');
    ff_buf_span(&in->text, file.len ? file : FF_SPAN("unknown"));
    if (in->read->options->addrs)
        ff_buf_printf(&in->text, " <%jx>", (uintmax_t)(in->ours ? place : site->address));
    else if (site->binary && (in->profile->wants & FF_WANT_BOUNDS))
        ff_add_function_start(&in->text, site->binary, place);
    ff_buf_byte(&in->text, ']');
    return ff_intern(in->profile, ff_buf_view(&in->text));
}

/* A name that differs from the system name is already fit to show. */
static ff_str function_name(struct ff_pprof_in *in, struct ff_span name, struct ff_span system)
{
    if (name.len && !ff_span_equal(name, system))
        return ff_intern(in->profile, name);
    in->text.len = 0;
    if (!in->read->options->symbols.no_demangle && ff_demangle(&in->text, system))
        return ff_intern(in->profile, ff_buf_view(&in->text));
    if (!ff_span_has(system, "::"))
        return ff_intern(in->profile, system);
    ff_tidy_name(&in->text, system);
    return ff_intern(in->profile, ff_buf_view(&in->text));
}

static void read_line(struct ff_pprof_in *in, struct ff_span bytes, uint64_t address,
                      struct ff_frame *frame)
{
    uint64_t line[FF_PPROF_LINE_NUMBER + 1], fields[FF_PPROF_FUNCTION_FILE + 1];
    struct ff_pprof_record *function = ff_pb_numbers(bytes, line, FF_COUNT(line))
                                           ? find(&in->functions, line[FF_PPROF_LINE_FUNCTION])
                                           : NULL;
    if (!function) {
        ff_pprof_fault(in, "a location refers to a function that is not there");
        return;
    }
    /* A decoded function keeps its name in `first` and 1 + its file in `count`. */
    if (!function->count && ff_pb_numbers(function->bytes, fields, FF_COUNT(fields))) {
        function->first = function_name(in, ff_pprof_string(in, fields[FF_PPROF_FUNCTION_NAME]),
                                        ff_pprof_string(in, fields[FF_PPROF_FUNCTION_SYSTEM_NAME]));
        struct ff_span system = ff_pprof_string(in, fields[FF_PPROF_FUNCTION_SYSTEM_NAME]);
        struct ff_span name = ff_string(in->profile, function->first);
        if (ff_may_have_signature(system) && !ff_span_equal(name, system) &&
            !ff_arguments_of(name).len)
            function->symbol = ff_intern(in->profile, system);
        function->count =
            1 + ff_intern(in->profile, ff_pprof_string(in, fields[FF_PPROF_FUNCTION_FILE]));
    }
    frame->name = function->first;
    frame->symbol = function->symbol;
    frame->file = function->count - 1;
    uint64_t number = line[FF_PPROF_LINE_NUMBER];
    in->text.len = 0;
    if (in->ours && address && number && !frame->file &&
        ff_pprof_join_unnamed(&in->text, ff_string(in->profile, frame->name),
                              ff_string(in->profile, frame->module), number))
        frame->name = ff_intern(in->profile, ff_buf_view(&in->text));
    else if ((in->profile->wants & FF_WANT_LINES) && number <= UINT32_MAX)
        frame->line = (uint32_t)number;
}

static void push_frame(struct ff_pprof_in *in, struct ff_frame frame, const struct site *site)
{
    bool by_address = in->read->options->addrs && site->mapping.limit && in->ours &&
                      ff_pprof_is_unnamed(in, frame);
    if ((!frame.name && !in->ours) || by_address)
        frame.name = name_by_place(in, frame.module, site);
    in->text.len = 0;
    if (ff_join_unnamed(in->profile, frame, &in->text)) {
        if (!(in->profile->wants & FF_WANT_BOUNDS))
            frame.name = ff_intern(in->profile, ff_buf_view(&in->text));
        else if (!frame.location)
            frame.location = keep_location(in, site->mapping, 0);
    }
    ff_frame_id id = ff_intern_frame(in->profile, frame);
    ff_profile_allocated(in->profile, FF_PUSH(in->frames, id));
}

/* Each line but the last was inlined into the next. */
static void decode_location(struct ff_pprof_in *in, struct ff_pprof_record *location)
{
    uint64_t fields[FF_PPROF_LOCATION_ADDRESS + 1];
    ff_pb_numbers(location->bytes, fields, FF_COUNT(fields));
    struct ff_frame frame = frame_in_mapping(in, fields[FF_PPROF_LOCATION_MAPPING]);
    struct site site = {.address = fields[FF_PPROF_LOCATION_ADDRESS]};
    bool naming = ff_pprof_names_addresses(in);
    if (naming || in->read->options->addrs ||
        (in->profile->wants & (FF_WANT_ADDRESSES | FF_WANT_BOUNDS)))
        site.mapping = read_mapping(in, fields[FF_PPROF_LOCATION_MAPPING], site.address);
    if (in->profile->wants & FF_WANT_ADDRESSES)
        frame.location = keep_location(in, site.mapping, site.address);
    struct ff_cursor cursor = ff_cursor_over(location->bytes);
    location->first = (uint32_t)in->frames.count;
    size_t lines = 0;
    for (struct ff_pb_field field; ff_pb_next(&cursor, &field) && !in->fault;) {
        if (field.number != FF_PPROF_LOCATION_LINE)
            continue;
        struct ff_frame inlined = frame;
        inlined.kind = FF_KIND_INLINED;
        if (lines++ && !in->read->options->symbols.no_inline)
            push_frame(in, inlined, &site);
        frame.line = 0;
        read_line(in, field.bytes, site.address, &frame);
    }
    /* A name from a stripped binary's exports has no file, and may gain lines and inlined calls. */
    naming &= lines <= 1 && frame.kind == FF_KIND_NATIVE &&
              (ff_pprof_is_unnamed(in, frame) || (in->ours && !frame.file));
    if (naming && site.mapping.limit)
        site.binary = ff_pprof_binary(in, site.mapping);
    if (!naming || !ff_pprof_name_address(in, frame, site.binary,
                                          ff_mapping_place(site.mapping, site.address)))
        push_frame(in, frame, &site);
    location->count = (uint32_t)in->frames.count - location->first;
}

static struct ff_regex *whole_name_pattern(struct ff_pprof_in *in, unsigned field)
{
    if (!in->numbers[field])
        return NULL;
    struct ff_error ignored;
    in->text.len = 0;
    ff_buf_text(&in->text, "^(");
    ff_buf_span(&in->text, ff_pprof_string(in, in->numbers[field]));
    ff_buf_text(&in->text, ")$");
    struct ff_regex *regex = ff_regex_new(ff_buf_view(&in->text), false, &ignored);
    if (!regex)
        ff_warn(in->read->diag, "%s: ignored a malformed pattern of frames to drop or keep",
                in->read->source->name);
    return regex;
}

void ff_pprof_prepare_stacks(struct ff_pprof_in *in)
{
    in->drop = whole_name_pattern(in, FF_PPROF_DROP_FRAMES);
    in->keep = whole_name_pattern(in, FF_PPROF_KEEP_FRAMES);
}

/* pprof matches a name up to its first bracket, and without the dot of PowerPC's older ABI. */
static struct ff_span name_to_match(struct ff_span name)
{
    ff_span_eat(&name, ".");
    struct ff_span rest = name;
    while (rest.len) {
        if (ff_span_eat(&rest, "(anonymous namespace)") || ff_span_eat(&rest, "operator()"))
            continue;
        if (rest.ptr[0] == '(')
            break;
        rest = ff_span_from(rest, 1);
    }
    return ff_span_head(name, name.len - rest.len);
}

static bool is_dropped(struct ff_pprof_in *in, ff_frame_id frame)
{
    uint32_t dropped = ff_map_get(&in->dropped, frame, 0);
    if (dropped == FF_NONE) {
        struct ff_span name = name_to_match(ff_frame_name(in->profile, frame));
        dropped =
            ff_regex_matches(in->drop, name) && !(in->keep && ff_regex_matches(in->keep, name));
        ff_profile_allocated(in->profile, ff_map_put(&in->dropped, frame, 0, dropped));
    }
    return dropped;
}

/* How many frames go from the leaf end: the outermost dropped one that a kept one calls, and all
 * that it calls. Allocators use this to hide their own frames. */
static size_t count_dropped(struct ff_pprof_in *in)
{
    size_t count = in->stack.count;
    while (count && is_dropped(in, in->stack.items[count - 1]))
        count--;
    while (count && !is_dropped(in, in->stack.items[count - 1]))
        count--;
    return count;
}

ff_node_id ff_pprof_stack(struct ff_pprof_in *in, struct ff_span locations)
{
    in->stack.count = 0;
    for (struct ff_cursor cursor = ff_cursor_over(locations); ff_cursor_left(&cursor);) {
        struct ff_pprof_record *location = find(&in->locations, ff_pb_varint(&cursor));
        if (!location || cursor.failed) {
            ff_pprof_fault(in, "a sample refers to a location that is not there");
            return FF_ROOT;
        }
        if (!location->count)
            decode_location(in, location);
        if (in->stack.count + location->count > MAX_FRAMES)
            ff_pprof_fault(in, "a stack is deeper than the limit of 1,048,576 frames");
        if (in->fault || !ff_profile_allocated(
                             in->profile, FF_RESERVE(in->stack, in->stack.count + location->count)))
            return FF_ROOT;
        for (uint32_t i = 0; i < location->count; i++)
            in->stack.items[in->stack.count++] = in->frames.items[location->first + i];
    }
    if (!in->stack.count)
        return FF_ROOT;
    size_t dropped = in->drop ? count_dropped(in) : 0;
    return ff_stack_from_leaf(in->profile, FF_ROOT, in->stack.items + dropped,
                              in->stack.count - dropped);
}
