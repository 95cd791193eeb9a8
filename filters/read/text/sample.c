/* The call graph of macOS's sample(1): a tree, indented two columns a level, in which each line has
 * the count of itself and all below it. Waiting threads are sampled too, and are kept. */
#include "filters/read/text/printed.h"
#include "profile/labels.h"

struct level {
    size_t column;
    ff_node_id node;
    uint64_t unclaimed; /* its count less those of its children so far */
};

struct parser {
    struct ff_read *read;
    struct ff_printed_stack stack;
    FF_ARRAY(struct level) levels;
    ff_labels_id labels;
    uint64_t period; /* nanoseconds, or 0 */
};

static void close_levels(struct parser *parser, size_t column)
{
    struct ff_profile *profile = parser->read->profile;
    bool timed = parser->period && parser->read->options->weight == FF_WEIGHT_PERIOD;
    while (parser->levels.count &&
           parser->levels.items[parser->levels.count - 1].column >= column) {
        struct level level = parser->levels.items[--parser->levels.count];
        uint64_t weight;
        if (!level.unclaimed)
            continue;
        if (__builtin_mul_overflow(level.unclaimed, timed ? parser->period : 1, &weight))
            weight = UINT64_MAX;
        ff_column_id id = ff_column(profile, FF_SPAN(""), timed ? "nanoseconds" : "samples", true);
        ff_add(profile, ff_row(profile, level.node, parser->labels, id), ff_value_of(weight),
               level.unclaimed);
    }
}

/* "name  (in module) + 12,40  [0x1f,0x3b]  file.c:7" */
static ff_frame_id parse_frame(struct parser *parser, struct ff_span text)
{
    size_t at = ff_span_find(text, "  (in ");
    at = at == FF_NOT_FOUND ? ff_span_find(text, " (in ") : at;
    at = at == FF_NOT_FOUND ? ff_span_find(text, "  [0x") : at;
    struct ff_printed_frame frame = {.symbol = ff_span_head(text, at), .kind = FF_KIND_NATIVE};
    struct ff_span rest = ff_span_trim(ff_span_from(text, at));
    if (ff_span_eat(&rest, "(in ")) {
        size_t end = ff_span_find(rest, ") ");
        frame.module = ff_span_head(rest, end);
        rest = ff_span_from(rest, frame.module.len + 1);
        if (end == FF_NOT_FOUND)
            ff_span_eat_end(&frame.module, ")");
    }
    char offset[32];
    if (ff_span_eat(&rest, " + ")) {
        struct ff_span digits = ff_span_head(ff_span_word(&rest), sizeof offset - 1);
        offset[0] = '+';
        memcpy(offset + 1, digits.ptr, digits.len);
        frame.offset = (struct ff_span){offset, digits.len + 1};
    }
    ff_span_split(&rest, ']');
    ff_split_place(&frame, ff_span_trim(rest));
    if (ff_span_is(frame.symbol, "???"))
        frame.symbol.len = 0;
    if (frame.module.len && ff_span_is(frame.module, "<unknown binary>"))
        frame.module.len = 0;
    return ff_printed_frame(&parser->stack, frame);
}

/* "Thread_123: name" or "Thread_123   DispatchQueue_1: name  (serial)" */
static ff_frame_id parse_thread(struct parser *parser, struct ff_span text)
{
    struct ff_buf *name = &parser->stack.scratch;
    name->len = 0;
    for (struct ff_span rest = text, word; (word = ff_span_word(&rest)).len;) {
        ff_buf_text(name, name->len ? " " : "");
        ff_buf_span(name, word);
    }
    struct ff_thread thread = {ff_buf_view(name), FF_NO_ID, FF_NO_ID};
    struct ff_span id = ff_span_word(&text);
    ff_span_eat_end(&id, ":");
    if (!ff_span_eat(&id, "Thread_") || !ff_span_to_i64(id, &thread.tid))
        thread.tid = FF_NO_ID;
    parser->labels = ff_thread_labels(parser->read->profile, thread);
    return ff_printed_word(&parser->stack, thread.name, FF_KIND_PROCESS);
}

static void parse_call(struct parser *parser, struct ff_span line)
{
    struct level level = {0};
    while (level.column < line.len && line.ptr[level.column] &&
           strchr(" \t+!:|", line.ptr[level.column]))
        level.column++;
    struct ff_span text = ff_span_from(line, level.column);
    if (!ff_span_to_u64(ff_span_word(&text), &level.unclaimed) || !text.len) {
        ff_read_skip(parser->read, line, "not a count and a function");
        return;
    }
    text = ff_span_trim(text);
    close_levels(parser, level.column);
    struct ff_profile *profile = parser->read->profile;
    if (parser->levels.count) {
        struct level *parent = &parser->levels.items[parser->levels.count - 1];
        if (level.unclaimed > parent->unclaimed)
            ff_read_skip(parser->read, line, "more samples than its caller has");
        parent->unclaimed -= FF_MIN(parent->unclaimed, level.unclaimed);
        level.node = ff_child(profile, parent->node, parse_frame(parser, text));
    } else {
        level.node = ff_child(profile, FF_ROOT, parse_thread(parser, text));
    }
    ff_profile_allocated(profile, FF_PUSH(parser->levels, level));
}

/* "Analysis of sampling NAME (pid 1) every 10 milliseconds" */
static uint64_t parse_period(struct ff_span line)
{
    struct ff_span unit = ff_span_last_word(&line);
    uint64_t number;
    if (!ff_span_to_u64(ff_span_last_word(&line), &number) || number > UINT32_MAX)
        return 0;
    return number * (ff_span_starts(unit, "millisecond")   ? 1000000
                     : ff_span_starts(unit, "microsecond") ? 1000
                                                           : 0);
}

static bool read_sample(struct ff_read *read)
{
    struct parser parser = {.read = read, .stack = ff_printed_stack_for(read)};
    bool in_graph = false;
    for (struct ff_span line; ff_printed_line(read, &parser.stack, &line);) {
        line = ff_span_trim_end(line);
        if (!line.len)
            continue;
        if (in_graph && !ff_is_alpha(line.ptr[0])) {
            parse_call(&parser, line);
            continue;
        }
        close_levels(&parser, 0);
        in_graph = ff_span_is(line, "Call graph:");
        if (ff_span_starts(line, "Analysis of sampling "))
            parser.period = parse_period(line);
    }
    close_levels(&parser, 0);
    ff_printed_free(&parser.stack);
    free(parser.levels.items);
    return true;
}

static enum ff_match looks_like_sample(struct ff_span head, bool whole)
{
    for (struct ff_span line; ff_probe_line(&head, whole, &line);)
        if (ff_span_is(line, "Call graph:") ||
            (ff_span_starts(line, "Analysis of sampling ") && parse_period(line)))
            return FF_MATCH_CERTAIN;
    return FF_MATCH_NO;
}

const struct ff_reader ff_sample_reader = {
    .name = "sample",
    .summary = "call graphs of macOS's sample",
    .probe = looks_like_sample,
    .read = read_sample,
};
