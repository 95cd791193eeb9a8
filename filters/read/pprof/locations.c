/* pprof's locations as frames. */
#include "codec/pprof_text.h"
#include "filters/read/pprof/reader.h"
#include "profile/kind_code.h"
#include "symbols/demangle.h"
#include "symbols/recorded.h"
#include "symbols/signature.h"
#include "symbols/tidy.h"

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
    uint32_t place = ff_pprof_place(table, id);
    return place == FF_NONE ? NULL : &table->records.items[place];
}

/* As in pprof, a location may name a mapping that is not there. */
static struct ff_frame frame_in_mapping(struct ff_pprof_in *in, uint64_t id)
{
    struct ff_pprof_record *mapping = find(&in->mappings, id);
    uint64_t fields[FF_PPROF_MAPPING_FILE + 1];
    if (mapping && mapping->decoded)
        return (struct ff_frame){.module = mapping->file, .kind = mapping->kind};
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
    mapping->file = frame.module;
    mapping->kind = (uint8_t)frame.kind;
    mapping->decoded = !in->fault;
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
    if (!function->decoded && ff_pb_numbers(function->bytes, fields, FF_COUNT(fields))) {
        struct ff_span system = ff_pprof_string(in, fields[FF_PPROF_FUNCTION_SYSTEM_NAME]);
        function->name =
            function_name(in, ff_pprof_string(in, fields[FF_PPROF_FUNCTION_NAME]), system);
        struct ff_span name = ff_string(in->profile, function->name);
        if (ff_may_have_signature(system) && !ff_span_equal(name, system) &&
            !ff_arguments_of(name).len)
            function->symbol = ff_intern(in->profile, system);
        function->file =
            ff_intern(in->profile, ff_pprof_string(in, fields[FF_PPROF_FUNCTION_FILE]));
        function->decoded = !in->fault;
    }
    frame->name = function->name;
    frame->symbol = function->symbol;
    frame->file = function->file;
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

static void publish(struct ff_pprof_in *in, struct ff_pprof_location *location)
{
    size_t count = in->frames.count;
    ff_frame_id *inlined =
        count > 1 ? ff_arena_alloc(&in->arena, (count - 1) * sizeof *inlined) : NULL;
    if (!ff_profile_allocated(in->profile, inlined || count == 1))
        return;
    for (size_t i = 1; i < count; i++)
        inlined[i - 1] = in->frames.items[count - 1 - i];
    location->outermost = in->frames.items[count - 1];
    location->inlined = inlined;
    location->count = (uint32_t)count;
}

/* Each line but the last was inlined into the next. */
void ff_pprof_decode_location(struct ff_pprof_in *in, uint32_t place)
{
    const struct ff_pprof_record *location = &in->locations.records.items[place];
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
    in->frames.count = 0;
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
    naming = naming && lines <= 1 && frame.kind == FF_KIND_NATIVE &&
             (ff_pprof_is_unnamed(in, frame) || (in->ours && !frame.file));
    if (naming && site.mapping.limit)
        site.binary = ff_pprof_binary(in, site.mapping);
    if (!naming || !ff_pprof_name_address(in, frame, site.binary,
                                          ff_mapping_place(site.mapping, site.address)))
        push_frame(in, frame, &site);
    if (!in->fault)
        publish(in, &in->decoded[place]);
}

void ff_pprof_decode_all_locations(struct ff_pprof_in *in)
{
    if (ff_pprof_names_addresses(in))
        return;
    for (uint32_t place = 0; place < in->locations.records.count && !in->profile->failure;
         place++) {
        if (!in->decoded[place].count)
            ff_pprof_decode_location(in, place);
        /* Damage counts only in a location that a sample has, where it will be met again. */
        in->fault = NULL;
    }
}
