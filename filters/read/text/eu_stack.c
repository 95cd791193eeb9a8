/* elfutils' eu-stack: "PID 1 - process", then for each thread "TID 1:" and its frames, leaf first:
 * "#0  0xADDRESS name - module", with the source place on the next line. */
#include "filters/read/text/printed.h"
#include "profile/labels.h"

struct frame_line {
    uint64_t number, address;
    struct ff_printed_frame frame;
};

struct parser {
    struct ff_read *read;
    struct ff_printed_stack stack;
    struct ff_thread thread;
    uint64_t last_number, last_address;
};

static bool parse_frame(struct ff_span line, struct frame_line *out)
{
    *out = (struct frame_line){.frame.kind = FF_KIND_NATIVE};
    if (!ff_span_eat(&line, "#") || !ff_span_to_u64(ff_span_word(&line), &out->number))
        return false;
    struct ff_span address = ff_span_word(&line);
    if (!ff_span_starts(address, "0x") || !ff_span_hex_to_u64(address, &out->address))
        return false;
    /* With --activation, a return address is marked as one past its call. */
    if (ff_span_is(line, " - 1") || ff_span_starts(line, " - 1 "))
        line = ff_span_from(line, 4);
    size_t at = ff_find_last(line, " - ");
    if (at != FF_NOT_FOUND && !ff_span_has(ff_span_from(line, at), ">(")) {
        out->frame.module = ff_span_from(line, at + 3);
        line.len = at;
    }
    out->frame.symbol = ff_span_trim(line);
    return true;
}

static bool parse_id(struct ff_span line, const char *tag, const char *after, int64_t *id)
{
    if (!ff_span_eat(&line, tag))
        return false;
    size_t end = ff_span_find(line, after);
    return end != FF_NOT_FOUND && ff_span_to_i64(ff_span_head(line, end), id);
}

static ff_node_id add_id(struct parser *parser, ff_node_id parent, const char *tag, int64_t id)
{
    struct ff_buf *name = &parser->stack.scratch;
    name->len = 0;
    ff_buf_text(name, tag);
    if (id != FF_NO_ID)
        ff_buf_i64(name, id);
    return ff_child(parser->read->profile, parent,
                    ff_printed_word(&parser->stack, ff_buf_view(name), FF_KIND_PROCESS));
}

static void end_thread(struct parser *parser)
{
    if (!parser->stack.frames.count)
        return;
    ff_node_id root = FF_ROOT;
    if (parser->read->options->pid)
        root = add_id(parser, root, "PID=", parser->thread.pid);
    if (parser->read->options->tid)
        root = add_id(parser, root, "TID=", parser->thread.tid);
    ff_printed_snapshot(&parser->stack, ff_printed_take(&parser->stack, root),
                        ff_thread_labels(parser->read->profile, parser->thread));
}

static void add_frame(struct parser *parser, const struct frame_line *line)
{
    struct ff_profile *profile = parser->read->profile;
    struct ff_printed_stack *stack = &parser->stack;
    if (line->number <= parser->last_number)
        end_thread(parser);
    ff_frame_id frame = ff_printed_frame(stack, line->frame);
    /* Two functions at one address: the first is inlined into the second. */
    if (stack->frames.count && line->address == parser->last_address) {
        ff_frame_id *callee = &stack->frames.items[stack->frames.count - 1];
        if (profile->frames.items[*callee].name != profile->frames.items[frame].name)
            *callee = ff_frame_as_kind(profile, *callee, FF_KIND_INLINED);
    }
    ff_printed_push(stack, frame);
    parser->last_number = line->number;
    parser->last_address = line->address;
}

static void add_place(struct parser *parser, struct ff_span text)
{
    struct ff_profile *profile = parser->read->profile;
    struct ff_printed_frame place = {0};
    if (!(profile->wants & FF_WANT_LINES) || !parser->stack.frames.count ||
        !ff_split_place(&place, text) || place.line > UINT32_MAX)
        return;
    ff_frame_id *last = &parser->stack.frames.items[parser->stack.frames.count - 1];
    struct ff_frame frame = profile->frames.items[*last];
    frame.file = ff_intern(profile, place.file);
    frame.line = (uint32_t)place.line;
    *last = ff_intern_frame(profile, frame);
}

static void parse_line(struct parser *parser, struct ff_span line)
{
    struct ff_span text = ff_span_trim(line);
    struct frame_line frame;
    int64_t id;
    if (parse_frame(text, &frame)) {
        add_frame(parser, &frame);
    } else if (parse_id(text, "TID ", ":", &id)) {
        end_thread(parser);
        parser->thread.tid = id;
    } else if (parse_id(text, "PID ", " - ", &id)) {
        end_thread(parser);
        parser->thread.pid = id;
    } else if (text.len > 1 && text.ptr[0] == '#' && ff_is_digit(text.ptr[1])) {
        ff_read_skip(parser->read, line, "a frame with no address");
    } else if (ff_indent(line)) {
        add_place(parser, text);
    }
}

static bool read_eu_stack(struct ff_read *read)
{
    struct parser parser = {.read = read,
                            .stack = ff_printed_stack_for(read),
                            .thread = {FF_SPAN(""), FF_NO_ID, FF_NO_ID}};
    for (struct ff_span line; ff_printed_line(read, &parser.stack, &line);)
        parse_line(&parser, line);
    end_thread(&parser);
    ff_printed_free(&parser.stack);
    return true;
}

static enum ff_match looks_like_eu_stack(struct ff_span head, bool whole)
{
    bool in_thread = false;
    for (struct ff_span line; ff_probe_line(&head, whole, &line);) {
        line = ff_span_trim(line);
        in_thread |= parse_id(line, "TID ", ":", &(int64_t){0});
        if (in_thread && parse_frame(line, &(struct frame_line){0}))
            return FF_MATCH_LIKELY;
    }
    return FF_MATCH_NO;
}

const struct ff_reader ff_eu_stack_reader = {
    .name = "eu-stack",
    .summary = "backtraces of elfutils' eu-stack",
    .probe = looks_like_eu_stack,
    .read = read_eu_stack,
};
