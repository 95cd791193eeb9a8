/* Go's tracebacks, from ?debug=2, SIGQUIT or a panic: a header for each goroutine, then two lines
 * for each frame, leaf first: the call, and indented, its place. Anything may stand between them.
 */
#include "filters/read/text/printed.h"
#include "profile/labels.h"

struct parser {
    struct ff_read *read;
    struct ff_printed_stack stack;
    struct ff_buf function; /* of the line before, if that may be a call */
    ff_labels_id labels;
    bool open;
};

/* "goroutine 7 [chan receive, 5 minutes]:", with more after the number in a crash. */
static bool parse_header(struct ff_span line, int64_t *id, struct ff_span *state)
{
    if (!ff_span_eat(&line, "goroutine ") || !ff_span_to_i64(ff_span_word(&line), id) ||
        !ff_span_eat_end(&line, ":"))
        return false;
    ff_span_split(&line, '[');
    *state = ff_span_head(line, ff_span_index(line, ']'));
    bool closed = state->len < line.len;
    *state = ff_span_head(*state, ff_span_index(*state, ','));
    *state = ff_span_head(*state, ff_span_find(*state, " labels:"));
    return closed;
}

/* "/src/main.go:12 +0x1d", with registers after it in a crash. */
static bool parse_place(struct ff_span line, struct ff_printed_frame *frame)
{
    struct ff_span place = ff_span_trim(line);
    place = ff_span_head(place, ff_span_find(place, " fp=0x"));
    size_t offset = ff_find_last(place, " +0x");
    if (offset != FF_NOT_FOUND)
        frame->offset = ff_span_from(place, offset + 1);
    return ff_indent(line) && ff_split_place(frame, ff_span_head(place, offset));
}

static void add_label(struct parser *p, const char *key, struct ff_span value)
{
    struct ff_profile *profile = p->read->profile;
    profile->had_labels = true;
    if (profile->wants & FF_WANT_LABELS)
        p->labels = ff_labels_with(profile, p->labels, ff_span_of(key), value);
}

static void end_goroutine(struct parser *p)
{
    struct ff_profile *profile = p->read->profile;
    if (p->open) {
        if (!p->stack.frames.count)
            ff_printed_push(&p->stack,
                            ff_printed_word(&p->stack, FF_SPAN("[unknown]"), FF_KIND_SYNTHETIC));
        ff_column_id column = ff_column(profile, FF_SPAN("goroutine"), "goroutines", false);
        ff_add(profile, ff_row(profile, ff_printed_take(&p->stack, FF_ROOT), p->labels, column),
               FF_VALUE_ONE, 0);
    }
    p->open = false;
}

static void parse_line(struct parser *p, struct ff_span line)
{
    struct ff_span text = ff_span_trim(line), state;
    struct ff_printed_frame frame = {.symbol = ff_buf_view(&p->function), .kind = FF_KIND_NATIVE};
    int64_t id;
    p->function.len = 0;
    if (parse_header(text, &id, &state)) {
        end_goroutine(p);
        p->open = true;
        p->labels = ff_thread_labels(p->read->profile,
                                     (struct ff_thread){FF_SPAN("goroutine"), FF_NO_ID, id});
        add_label(p, "state", state);
    } else if (!p->open) {
        return;
    } else if (frame.symbol.len && parse_place(line, &frame)) {
        ff_printed_push(&p->stack, ff_printed_frame(&p->stack, frame));
    } else if (ff_span_eat(&text, "created by ")) {
        add_label(p, "created_by", ff_span_head(text, ff_span_find(text, " in goroutine ")));
        end_goroutine(p);
    } else if (ff_span_starts(text, "...") && ff_span_ends(text, " elided...")) {
        ff_printed_push(&p->stack,
                        ff_printed_word(&p->stack, FF_SPAN("[truncated]"), FF_KIND_SYNTHETIC));
    } else if (ff_span_is(text, "runtime stack:")) {
        end_goroutine(p);
    } else if (ff_span_ends(text, ")")) {
        ff_buf_span(&p->function, ff_span_head(text, ff_span_last_index(text, '(')));
    }
}

static bool read_goroutines(struct ff_read *read)
{
    struct parser p = {.read = read, .stack = ff_printed_stack_for(read)};
    for (struct ff_span line; ff_printed_line(read, &p.stack, &line);)
        if (ff_span_trim(line).len)
            parse_line(&p, line);
    end_goroutine(&p);
    ff_profile_allocated(read->profile, !p.function.failed);
    ff_printed_free(&p.stack);
    ff_buf_free(&p.function);
    return true;
}

static enum ff_match looks_like_goroutines(struct ff_span head, bool whole)
{
    int since_header = 3;
    for (struct ff_span line, state; ff_probe_line(&head, whole, &line);) {
        if (!line.len)
            continue;
        if (++since_header == 2 && parse_place(line, &(struct ff_printed_frame){0}))
            return FF_MATCH_LIKELY;
        if (parse_header(ff_span_trim(line), &(int64_t){0}, &state))
            since_header = 0;
    }
    return FF_MATCH_NO;
}

const struct ff_reader ff_goroutines_reader = {
    .name = "goroutines",
    .summary = "Go's goroutine dumps, from ?debug=2, SIGQUIT or a panic",
    .probe = looks_like_goroutines,
    .read = read_goroutines,
};
