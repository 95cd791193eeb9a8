/* The log of V8's --prof, in comma-separated lines. Some say where code was put or moved, and a
 * "tick" is a sample of addresses. Those in libraries are named as in pprof's legacy formats. */
#include <search.h>

#include "base/clock.h"
#include "filters/read/legacy/legacy.h"

enum { STATE_COLLECTING = 1 };

struct code {
    uint64_t start, limit;
    ff_frame_id frame;
    bool javascript;
};

struct parser {
    struct ff_legacy in;
    void *code; /* a search tree of ranges that do not overlap */
    bool sampling;
};

static int compare_ranges(const void *a, const void *b)
{
    const struct code *left = a, *right = b;
    return left->limit <= right->start ? -1 : left->start >= right->limit;
}

/* Any code that overlaps the range, or NULL. */
static struct code *find_code(const struct parser *p, uint64_t start, uint64_t limit)
{
    struct code range = {.start = start, .limit = limit};
    struct code **found = start < limit ? tfind(&range, &p->code, compare_ranges) : NULL;
    return found ? *found : NULL;
}

static void remove_code(struct parser *p, struct code *code)
{
    tdelete(code, &p->code, compare_ranges);
    free(code);
}

/* V8 does not log all code that it frees, so new code replaces what it overlaps. */
static void put_code(struct parser *p, struct code code)
{
    if (code.limit <= code.start)
        return;
    for (struct code *old; (old = find_code(p, code.start, code.limit));)
        remove_code(p, old);
    struct code *copy = malloc(sizeof *copy);
    if (copy)
        *copy = code;
    if (!ff_profile_allocated(p->in.profile, copy && tsearch(copy, &p->code, compare_ranges)))
        free(copy);
}

/* Older versions quote a text, and newer ones write its commas as \x2C. Valid until the next. */
static struct ff_span take_text(struct parser *p, struct ff_span *line)
{
    struct ff_span text = ff_span_eat(line, "\"")
                              ? ff_span_head(*line, ff_span_last_index(*line, '"'))
                              : ff_span_head(*line, ff_span_index(*line, ','));
    *line = ff_span_from(*line, text.len);
    ff_span_split(line, ',');
    p->in.text.len = 0;
    while (text.len) {
        bool comma = ff_span_eat(&text, "\\x2C");
        ff_buf_byte(&p->in.text, (char)(comma ? ',' : text.ptr[0]));
        text = ff_span_from(text, comma ? 0 : 1);
    }
    return ff_buf_view(&p->in.text);
}

static bool take_address(struct ff_span *line, uint64_t *address)
{
    return ff_span_hex_to_u64(ff_span_split(line, ','), address);
}

/* "TYPE,KIND,TIME,ADDRESS,SIZE,NAME", where old versions have no time. JavaScript's name is
 * "function file:line:column", and the address of its function follows. */
static bool parse_creation(struct parser *p, struct ff_span line)
{
    struct ff_span type = ff_span_split(&line, ',');
    while (line.len && !ff_span_starts(line, "0x"))
        ff_span_split(&line, ',');
    struct code code;
    uint64_t size;
    if (!take_address(&line, &code.start) || !ff_span_to_u64(ff_span_split(&line, ','), &size))
        return false;
    struct ff_printed_frame frame = {.symbol = take_text(p, &line), .kind = FF_KIND_NATIVE};
    code.limit = code.start + size;
    code.javascript = ff_span_starts(line, "0x");
    if (code.javascript) {
        size_t space = ff_span_find(frame.symbol, " /");
        space = space == FF_NOT_FOUND ? ff_span_last_index(frame.symbol, ' ') : space;
        if (space != FF_NOT_FOUND && ff_split_place(&frame, ff_span_from(frame.symbol, space + 1)))
            frame.symbol.len = space;
        frame.symbol = frame.symbol.len ? frame.symbol : FF_SPAN("(anonymous)");
        frame.kind = FF_KIND_JIT;
    }
    struct ff_profile *profile = p->in.profile;
    bool lines = (profile->wants & FF_WANT_LINES) && frame.line <= UINT32_MAX;
    code.frame = ff_intern_frame(
        profile,
        (struct ff_frame){.name = ff_intern(profile, frame.symbol.len ? frame.symbol : type),
                          .file = frame.file.len ? ff_intern(profile, frame.file) : 0,
                          .line = lines ? (uint32_t)frame.line : 0,
                          .kind = frame.kind});
    put_code(p, code);
    return true;
}

static bool parse_move(struct parser *p, struct ff_span line)
{
    uint64_t from, to;
    if (!take_address(&line, &from) || !take_address(&line, &to))
        return false;
    struct code *old = find_code(p, from, from + 1);
    if (old) {
        struct code moved = {to, to + (old->limit - old->start), old->frame, old->javascript};
        remove_code(p, old);
        put_code(p, moved);
    }
    return true;
}

/* "PATH,START,END". V8 has taken the offset in the file from the start. */
static bool parse_library(struct parser *p, struct ff_span line)
{
    struct ff_legacy_mapping mapping = {.range.file =
                                            ff_intern(p->in.profile, take_text(p, &line))};
    if (!take_address(&line, &mapping.range.start) || !take_address(&line, &mapping.range.limit))
        return false;
    if (!p->sampling)
        ff_profile_allocated(p->in.profile, FF_PUSH(p->in.mappings, mapping));
    return true;
}

/* The walk can yield words that are not code. Only a leaf is shown without a name. */
static void push_address(struct parser *p, uint64_t address, bool leaf)
{
    struct ff_legacy *in = &p->in;
    const struct code *code = find_code(p, address, address + 1);
    if (code) {
        ff_printed_push(&in->stack, code->frame);
        return;
    }
    struct ff_legacy_site site = ff_legacy_site(in, address - !leaf);
    for (size_t i = 0; i < site.count && (leaf || site.named); i++)
        ff_printed_push(&in->stack, in->frames.items[site.first + i]);
}

/* "PC,TIME,IN_CALLBACK,TOP,STATE,ADDRESS...". TOP is the callback, or else the word on top of the
 * stack, which is the caller if the leaf has no frame yet. */
static bool parse_tick(struct parser *p, struct ff_span line)
{
    struct ff_profile *profile = p->in.profile;
    uint64_t pc, time, in_callback, top, state, address;
    if (!take_address(&line, &pc) || !ff_span_to_u64(ff_span_split(&line, ','), &time) ||
        !take_address(&line, &in_callback) || !take_address(&line, &top) ||
        !take_address(&line, &state) || time > INT64_MAX / FF_MICROSECOND)
        return false;
    if (!p->sampling)
        ff_legacy_sort_mappings(&p->in);
    p->sampling = true;
    push_address(p, in_callback ? top : pc, true);
    const struct code *caller = in_callback ? NULL : find_code(p, top, top + 1);
    if (caller && caller->javascript)
        ff_printed_push(&p->in.stack, caller->frame);
    if (state == STATE_COLLECTING)
        ff_printed_push(&p->in.stack,
                        ff_named_frame(profile, FF_SPAN("(garbage collector)"), FF_KIND_SYNTHETIC));
    while (line.len)
        if (take_address(&line, &address))
            push_address(p, address, false);
    ff_column_id column = ff_column(profile, FF_SPAN("cpu"), "samples", true);
    profile->timeline.clock = FF_CLOCK_RELATIVE;
    ff_add_at(profile, ff_row(profile, ff_printed_take(&p->in.stack, FF_ROOT), 0, column),
              FF_VALUE_ONE, 1, (int64_t)time * FF_MICROSECOND);
    return true;
}

static bool parse_line(struct parser *p, struct ff_span line)
{
    return ff_span_eat(&line, "tick,")             ? parse_tick(p, line)
           : ff_span_eat(&line, "code-creation,")  ? parse_creation(p, line)
           : ff_span_eat(&line, "code-move,")      ? parse_move(p, line)
           : ff_span_eat(&line, "shared-library,") ? parse_library(p, line)
                                                   : true;
}

static bool read_v8_log(struct ff_read *read)
{
    struct parser p = {.in = ff_legacy_for(read)};
    for (struct ff_span line; ff_read_line(read, &line);)
        if (!parse_line(&p, ff_span_trim(line)))
            ff_read_skip(read, line, "a field is missing or is not a number");
    tdestroy(p.code, free);
    ff_legacy_finish(&p.in);
    return true;
}

static enum ff_match looks_like_v8_log(struct ff_span head, bool whole)
{
    enum { MAX_TITLE_LINE = 16 };
    size_t lines = 0;
    for (struct ff_span line; lines++ < MAX_TITLE_LINE && ff_probe_line(&head, whole, &line);)
        if (ff_span_eat(&line, "v8-version,") && line.len && ff_is_digit(line.ptr[0]))
            return FF_MATCH_CERTAIN;
    return FF_MATCH_NO;
}

const struct ff_reader ff_v8_log_reader = {
    .name = "v8-log",
    .summary = "the isolate-*.log of node --prof",
    .probe = looks_like_v8_log,
    .read = read_v8_log,
};
