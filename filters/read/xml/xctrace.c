/* Instruments' time-profile and cpu-profile tables, from `xctrace export`. Each row is a sample. An
 * element is written out once with an id, and later rows only refer to it. */
#include "filters/read/text/printed.h"
#include "filters/read/xml/xml.h"
#include "profile/labels.h"

enum tag {
    ROW,
    TIME,
    WEIGHT,
    CYCLES,
    THREAD,
    TID,
    PROCESS,
    PID,
    TAGGED_BACKTRACE,
    BACKTRACE,
    ADDRESSES,
    FRAME,
    BINARY,
    SOURCE,
    PATH,
    OTHER
};

static const char *const tag_names[OTHER] = {
    "row", "sample-time",      "weight",    "cycle-weight",   "thread", "tid",    "process",
    "pid", "tagged-backtrace", "backtrace", "text-addresses", "frame",  "binary", "source",
    "path"};

struct element {
    uint64_t id, value; /* the value is a number, or an id in the profile */
    bool has_id, is_reference, seen;
};

struct parser {
    struct ff_read *read;
    struct ff_printed_stack stack;
    struct element latest[OTHER]; /* by tag, within the row */
    struct ff_map index;          /* from id and tag to a place in `values` */
    FF_ARRAY(uint64_t) values;
    struct ff_buf symbol, thread;
    uint64_t line;
    int64_t time;
    const char *fault; /* of the row */
    bool has_backtraces, has_contents;
};

static enum tag tag_named(struct ff_span name)
{
    enum tag tag = ROW;
    while (tag < OTHER && (name.ptr[0] != tag_names[tag][0] || !ff_span_is(name, tag_names[tag])))
        tag++;
    return tag;
}

static void resolve(struct parser *parser, enum tag tag, struct ff_span reference)
{
    uint64_t id;
    uint32_t at = ff_span_to_u64(reference, &id) ? ff_map_get(&parser->index, id, tag) : FF_NONE;
    if (at != FF_NONE)
        parser->latest[tag].value = parser->values.items[at];
    else if (tag == TIME)
        parser->latest[tag].value = (uint64_t)parser->time;
    else
        parser->fault = "a reference to an element that the file lacks";
}

static void on_start(void *context, const struct ff_xml_element *xml)
{
    struct parser *parser = context;
    enum tag tag = tag_named(xml->name);
    parser->has_contents |= ff_span_is(xml->name, "trace-toc");
    if (tag == OTHER)
        return;
    struct element *element = &parser->latest[tag];
    struct ff_span reference = ff_xml_value(xml, "ref");
    *element = (struct element){.seen = true, .is_reference = reference.len};
    element->has_id = ff_span_to_u64(ff_xml_value(xml, "id"), &element->id);
    if (reference.len) {
        resolve(parser, tag, reference);
    } else if (tag == ROW) {
        memset(parser->latest, 0, sizeof parser->latest);
        parser->line = xml->line;
        parser->fault = NULL;
    } else if (tag == BACKTRACE) {
        parser->stack.frames.count = 0;
    } else if (tag == FRAME) {
        struct ff_span name = ff_xml_value(xml, "name");
        ff_xml_keep(&parser->symbol, name.len ? name : ff_xml_value(xml, "addr"));
        parser->latest[BINARY] = parser->latest[SOURCE] = parser->latest[PATH] =
            (struct element){0};
    } else if (tag == BINARY) {
        element->value = ff_intern(parser->read->profile, ff_xml_value(xml, "name"));
    } else if (tag == SOURCE) {
        ff_span_to_u64(ff_xml_value(xml, "line"), &element->value);
    } else if (tag == THREAD) {
        /* "main  0x8480c1 (app, pid: 49374)" */
        struct ff_span name = ff_xml_value(xml, "fmt");
        ff_xml_keep(&parser->thread, ff_span_trim(ff_span_head(name, ff_span_find(name, " 0x"))));
    }
}

static struct ff_span text_of(const struct parser *parser, enum tag tag)
{
    return ff_string(parser->read->profile, (ff_str)parser->latest[tag].value);
}

static int64_t id_of(const struct parser *parser, enum tag tag)
{
    return parser->latest[tag].seen ? (int64_t)(parser->latest[tag].value & INT64_MAX) : FF_NO_ID;
}

/* What an element that was written out stands for. */
static uint64_t evaluate(struct parser *parser, enum tag tag, struct ff_span text)
{
    struct ff_profile *profile = parser->read->profile;
    uint64_t number = 0;
    switch (tag) {
    case THREAD:
        return ff_thread_labels(profile,
                                (struct ff_thread){ff_buf_view(&parser->thread),
                                                   id_of(parser, PROCESS), id_of(parser, TID)});
    case PROCESS:
        return parser->latest[PID].value;
    case TAGGED_BACKTRACE:
        return parser->stack.frames.count ? ff_printed_take(&parser->stack, FF_ROOT)
                                          : parser->latest[BACKTRACE].value;
    case BACKTRACE:
        return ff_printed_take(&parser->stack, FF_ROOT);
    case FRAME:
        return ff_printed_frame(&parser->stack,
                                (struct ff_printed_frame){.symbol = ff_buf_view(&parser->symbol),
                                                          .module = text_of(parser, BINARY),
                                                          .file = text_of(parser, PATH),
                                                          .line = parser->latest[SOURCE].value,
                                                          .kind = FF_KIND_NATIVE});
    case PATH:
    case ADDRESSES:
        return ff_intern(profile, text);
    case BINARY:
    case SOURCE:
        return parser->latest[tag].value;
    default:
        if (!ff_span_to_u64(ff_span_trim(text), &number))
            parser->fault = "a time, weight or id that is not a number";
        return number;
    }
}

/* Before Xcode 14.3, a backtrace is only addresses, in decimal. */
static void push_addresses(struct parser *parser)
{
    struct ff_span rest = text_of(parser, ADDRESSES);
    for (uint64_t address; ff_span_to_u64(ff_span_word(&rest), &address);) {
        parser->symbol.len = 0;
        ff_buf_printf(&parser->symbol, "0x%jx", (uintmax_t)address);
        ff_printed_push(
            &parser->stack,
            ff_printed_word(&parser->stack, ff_buf_view(&parser->symbol), FF_KIND_NATIVE));
    }
}

static void add_row(struct parser *parser)
{
    struct ff_profile *profile = parser->read->profile;
    const struct element *latest = parser->latest;
    if (parser->fault) {
        ff_skips_add(&parser->read->skips, parser->line, FF_SPAN("<row>"), parser->fault);
        return;
    }
    enum tag stack = latest[TAGGED_BACKTRACE].seen ? TAGGED_BACKTRACE : BACKTRACE;
    enum tag cost = latest[CYCLES].seen ? CYCLES : WEIGHT;
    bool weighed = parser->read->options->weight == FF_WEIGHT_PERIOD && latest[cost].seen;
    const char *unit = !weighed ? "samples" : cost == CYCLES ? "cycles" : "nanoseconds";
    ff_row_id row =
        ff_row(profile, (ff_node_id)latest[stack].value, (ff_labels_id)latest[THREAD].value,
               ff_column(profile, FF_SPAN(""), unit, true));
    parser->has_backtraces |= latest[stack].seen;
    if (latest[TIME].seen)
        parser->time = id_of(parser, TIME);
    ff_add_at(profile, row, ff_value_of(weighed ? latest[cost].value : 1), 1, parser->time);
}

static void on_end(void *context, struct ff_span name, struct ff_span text)
{
    struct parser *parser = context;
    struct ff_profile *profile = parser->read->profile;
    enum tag tag = tag_named(name);
    if (tag == ROW)
        add_row(parser);
    if (tag == ROW || tag == OTHER)
        return;
    struct element *element = &parser->latest[tag];
    if (!element->is_reference)
        element->value = evaluate(parser, tag, text);
    /* Each row has a time of its own, so keeping those would take memory for every sample. */
    if (element->has_id && (tag != TIME || (profile->wants & FF_WANT_TIME)))
        ff_profile_allocated(profile, FF_PUSH(parser->values, element->value) &&
                                          ff_map_put(&parser->index, element->id, tag,
                                                     (uint32_t)parser->values.count - 1));
    if (tag == FRAME)
        ff_printed_push(&parser->stack, (ff_frame_id)element->value);
    else if (tag == ADDRESSES)
        push_addresses(parser);
}

static bool read_xctrace(struct ff_read *read)
{
    static const struct ff_xml_handler handler = {on_start, on_end};
    struct parser parser = {.read = read, .stack = ff_printed_stack_for(read)};
    read->profile->timeline.clock = FF_CLOCK_RELATIVE;
    bool ok = ff_read_xml(read, "reading xctrace XML", &handler, &parser);
    if (ok && !parser.has_backtraces && (parser.has_contents || read->profile->rows.count))
        ok = ff_fail(read->err, "no samples: this export has no backtraces") ||
             ff_way_out(read->err,
                        "export with --xpath "
                        "'/trace-toc/run[@number=\"1\"]/data/table[@schema=\"time-profile\"]'");
    ff_profile_allocated(read->profile, !parser.symbol.failed && !parser.thread.failed);
    ff_printed_free(&parser.stack);
    ff_map_free(&parser.index);
    free(parser.values.items);
    ff_buf_free(&parser.symbol);
    ff_buf_free(&parser.thread);
    return ok;
}

static enum ff_match looks_like_xctrace(struct ff_span head, bool whole)
{
    (void)whole;
    return ff_xml_root_is(head, "trace-query-result") || ff_xml_root_is(head, "trace-toc")
               ? FF_MATCH_CERTAIN
               : FF_MATCH_NO;
}

const struct ff_reader ff_xctrace_reader = {
    .name = "xctrace",
    .summary = "Instruments' time profile, from xctrace export",
    .probe = looks_like_xctrace,
    .read = read_xctrace,
};
