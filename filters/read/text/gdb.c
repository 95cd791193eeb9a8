/* Backtraces of gdb and gstack: "#1  0xADDRESS in name (arguments) at file:line", leaf first. Each
 * backtrace is one sample. Everything else that a session prints is passed over. */
#include "filters/read/text/printed.h"
#include "profile/labels.h"

struct frame_line {
    uint64_t number;
    bool has_address, has_arguments;
    struct ff_printed_frame frame;
};

struct parser {
    struct ff_read *read;
    struct ff_printed_stack stack;
    uint64_t last_number;
    ff_labels_id labels;
    ff_node_id root;
    bool after_crash; /* the next frame only shows where a core dump stopped */
};

static bool is_argument_name(char c)
{
    return ff_is_word(c) || c == '#' || c == '@' || c == '~' || c == '.' || c == '$';
}

/* Whether `rest`, which follows " (", lists values. A C++ name has lists of types in it too. */
static bool lists_values(struct ff_span rest)
{
    if (ff_span_eat(&rest, ")") || ff_span_eat(&rest, "...)"))
        return !rest.len || ff_span_starts(rest, " at ") || ff_span_starts(rest, " from ");
    if (ff_span_starts(rest, "<error reading variable"))
        return true;
    while (rest.len && is_argument_name(rest.ptr[0]))
        rest = ff_span_from(rest, 1);
    return !rest.len || rest.ptr[0] == '=';
}

static bool parse_frame(struct ff_span line, struct frame_line *out)
{
    *out = (struct frame_line){.frame.kind = FF_KIND_NATIVE};
    if (!ff_span_eat(&line, "#") || !line.len || !ff_is_digit(line.ptr[0]) ||
        !ff_span_to_u64(ff_span_word(&line), &out->number))
        return false;
    struct ff_span rest = line;
    out->has_address = ff_span_starts(ff_span_word(&rest), "0x");
    if (out->has_address && ff_span_is(ff_span_word(&rest), "in"))
        line = rest;
    line = ff_span_trim(line);
    out->frame.symbol = line;
    rest = line;
    for (size_t at; !out->has_arguments && (at = ff_span_find(rest, " (")) != FF_NOT_FOUND;) {
        rest = ff_span_from(rest, at + 2);
        out->has_arguments = lists_values(rest);
    }
    if (!out->has_arguments) {
        if (ff_span_starts(line, "<") && ff_span_ends(line, ">"))
            out->frame.kind = FF_KIND_SYNTHETIC;
        return true;
    }
    out->frame.symbol = ff_span_between(line.ptr, rest.ptr - 2);
    size_t at = ff_find_last(rest, ") at "), from = ff_find_last(rest, ") from ");
    bool placed = at != FF_NOT_FOUND && ff_split_place(&out->frame, ff_span_from(rest, at + 5));
    if (!placed && from != FF_NOT_FOUND &&
        ff_span_index(ff_span_from(rest, from), '"') == FF_NOT_FOUND)
        out->frame.module = ff_span_from(rest, from + 7);
    return true;
}

static void end_backtrace(struct parser *parser)
{
    if (parser->stack.frames.count)
        ff_printed_snapshot(&parser->stack, ff_printed_take(&parser->stack, parser->root),
                            parser->labels);
}

/* Thread 2 (Thread 0x7f28 (LWP 18177) "db worker"): */
static bool parse_thread(struct ff_span line, struct ff_thread *thread)
{
    *thread = (struct ff_thread){FF_SPAN(""), FF_NO_ID, FF_NO_ID};
    if (!ff_span_eat(&line, "Thread ") || !line.len || !ff_is_digit(line.ptr[0]) ||
        !ff_span_ends(line, "):"))
        return false;
    struct ff_span id = ff_span_from(line, ff_span_find(line, "LWP "));
    if (ff_span_eat(&id, "LWP ")) {
        id = ff_span_split(&id, ')');
        if (!ff_span_to_i64(ff_span_word(&id), &thread->tid))
            thread->tid = FF_NO_ID;
    }
    ff_span_split(&line, '"');
    if (line.len)
        thread->name = ff_span_head(line, ff_span_last_index(line, '"'));
    return true;
}

static void add_frame(struct parser *parser, const struct frame_line *line)
{
    struct ff_profile *profile = parser->read->profile;
    struct ff_printed_stack *stack = &parser->stack;
    if (stack->frames.count && line->number <= parser->last_number) {
        end_backtrace(parser);
        parser->labels = 0;
        parser->root = FF_ROOT;
    }
    parser->last_number = line->number;
    /* A caller without an address of its own has the frame before it inlined. */
    if (stack->frames.count && !line->has_address && line->has_arguments) {
        ff_frame_id *callee = &stack->frames.items[stack->frames.count - 1];
        if (profile->frames.items[*callee].kind == FF_KIND_NATIVE)
            *callee = ff_frame_as_kind(profile, *callee, FF_KIND_INLINED);
    }
    ff_printed_push(stack, ff_printed_frame(stack, line->frame));
}

static struct ff_span without_prompts(struct ff_span line)
{
    static const char *const prompts[] = {
        "(gdb) ", "---Type <return> to continue, or q <return> to quit---",
        "--Type <RET> for more, q to quit, c to continue without paging--"};
    for (size_t i = 0; i < FF_COUNT(prompts);)
        i = ff_span_eat(&line, prompts[i]) ? 0 : i + 1;
    return ff_span_trim(line);
}

static bool is_source_listing(struct ff_span line)
{
    return ff_span_all(ff_span_split(&line, '\t'), ff_is_digit) && line.len;
}

static void parse_line(struct parser *parser, struct ff_span line)
{
    struct ff_profile *profile = parser->read->profile;
    struct frame_line frame;
    struct ff_thread thread;
    if (parse_frame(line, &frame)) {
        if (!frame.frame.symbol.len)
            ff_read_skip(parser->read, line, "a frame with no function");
        else if (!parser->after_crash)
            add_frame(parser, &frame);
        parser->after_crash = false;
    } else if (parse_thread(line, &thread)) {
        end_backtrace(parser);
        parser->after_crash = false;
        parser->labels = ff_thread_labels(profile, thread);
        parser->root = FF_ROOT;
        if (parser->read->options->tid)
            parser->root =
                ff_child(profile, FF_ROOT, ff_thread_frame(profile, thread, false, true));
    } else if (parser->stack.frames.count == 1 && parser->last_number && is_source_listing(line)) {
        /* What `up` or `frame` prints is no backtrace. */
        parser->stack.frames.count = 0;
    } else if (ff_span_starts(line, "Core was generated by ")) {
        parser->after_crash = true;
    }
}

static bool read_gdb(struct ff_read *read)
{
    struct parser parser = {.read = read, .stack = ff_printed_stack_for(read)};
    for (struct ff_span line; ff_printed_line(read, &parser.stack, &line);)
        parse_line(&parser, without_prompts(line));
    end_backtrace(&parser);
    ff_printed_free(&parser.stack);
    return true;
}

static enum ff_match looks_like_gdb(struct ff_span head, bool whole)
{
    struct ff_buf room = {0};
    bool found = false;
    for (struct ff_span line; !found && ff_probe_line(&head, whole, &line);) {
        struct frame_line frame;
        found = parse_frame(without_prompts(ff_plain_line(&room, line)), &frame) &&
                frame.has_arguments && !ff_span_starts(frame.frame.symbol, "0x");
    }
    ff_buf_free(&room);
    return found ? FF_MATCH_LIKELY : FF_MATCH_NO;
}

const struct ff_reader ff_gdb_reader = {
    .name = "gdb",
    .summary = "backtraces of gdb and gstack",
    .probe = looks_like_gdb,
    .read = read_gdb,
};
