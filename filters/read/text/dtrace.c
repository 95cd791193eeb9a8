/* DTrace aggregations keyed by stack(), ustack() or jstack(): frames, leaf first, then a count.
 * Other keys stand on lines of their own, indented less than the frames. */
#include "filters/read/blocks.h"
#include "filters/read/text/printed.h"
#include "profile/kind.h"

/* The widths in which dtrace(1) prints by default. */
enum { FRAME_INDENT = 14, STRING_KEY_WIDTH = 52, INT_KEY_WIDTH = 9, COUNT_WIDTH = 17 };

/* A frame's line, parsed once. */
struct known_line {
    bool sure;                       /* false if only the lines around it made it a frame */
    ff_frame_id frame, kernel_frame; /* the latter is made when first needed */
    uint32_t inlined;                /* where its inlined callees start in `callees`, or FF_NONE */
    bool in_kernel;                  /* its module is the kernel itself */
};

struct parser {
    struct ff_block_worker *worker;
    struct ff_printed_stack keys;      /* outermost first */
    struct ff_map ids;                 /* of lines, by digest */
    FF_ARRAY(struct known_line) known; /* by id */
    FF_ARRAY(ff_frame_id) callees;     /* runs that end in FF_NONE */
    FF_ARRAY(uint32_t) lines;          /* of the record being read */
    size_t second_stack;               /* where in `lines` it starts, or 0 */
    const char *record;                /* its first line */
};

static bool names_code(struct ff_span text)
{
    return ff_span_index(text, '`') != FF_NOT_FOUND || ff_span_starts(text, "0x");
}

static bool is_number(struct ff_span line)
{
    const char *fault;
    return ff_is_count(line, &(ff_value){0}, &fault);
}

static bool is_surely_frame(struct ff_span line)
{
    struct ff_span text = ff_span_trim(line);
    return names_code(text) || (text.len && ff_indent(line) >= FRAME_INDENT && !is_number(text));
}

static bool is_distribution_row(struct ff_span text)
{
    return ff_span_has(text, " |") && ff_is_digit(text.ptr[text.len - 1]);
}

static bool is_kernel(struct ff_span module)
{
    return ff_span_is(module, "unix") || ff_span_is(module, "genunix") ||
           ff_span_is(module, "kernel") || ff_span_starts(module, "kernel.") ||
           ff_span_is(module, "mach_kernel") || ff_span_is(module, "vmlinux");
}

/* Removes and returns the first name of "outer->inlined", as JIT symbol maps write it. */
static struct ff_span take_function(struct ff_span *rest)
{
    struct ff_span name = ff_span_head(*rest, ff_span_find(*rest, "->"));
    if (!name.len || name.len + 2 >= rest->len || ff_span_has(name, "operator") ||
        ff_span_ends(name, " ") || ff_span_has(name, "decltype"))
        name = *rest;
    *rest = ff_span_from(*rest, name.len + 2);
    /* A Java class descriptor: Ljava/util/Map;::get */
    size_t end = ff_span_index(name, ';');
    if (end < ff_span_index(name, '(') && end < ff_span_index(name, '['))
        ff_span_eat(&name, "L");
    return name;
}

static void parse_frame(struct parser *parser, struct ff_span text, struct known_line *known)
{
    struct ff_printed_frame frame = {.symbol = text};
    ff_split_offset(&frame);
    struct ff_span rest = frame.symbol;
    size_t tick = ff_span_index(rest, '`');
    if (tick != FF_NOT_FOUND) {
        frame.module = ff_span_head(rest, tick);
        frame.prefix = ff_span_head(rest, tick + 1);
        frame.kind = FF_KIND_NATIVE;
        known->in_kernel = is_kernel(frame.module);
        rest = ff_span_from(rest, tick + 1);
    }
    frame.symbol = take_function(&rest);
    known->frame = ff_printed_frame(&parser->keys, frame);
    known->inlined = rest.len ? (uint32_t)parser->callees.count : FF_NONE;
    bool ok = true;
    while (rest.len) {
        struct ff_buf *name = &parser->keys.name;
        ff_printed_frame(&parser->keys, (struct ff_printed_frame){.symbol = take_function(&rest)});
        ff_buf_text(name, FF_SUFFIX_INLINED);
        ff_frame_id callee =
            ff_named_frame(parser->worker->profile, ff_buf_view(name), FF_KIND_INLINED);
        ok = ok && FF_PUSH(parser->callees, callee) &&
             (rest.len || FF_PUSH(parser->callees, FF_NONE));
    }
    if (!ff_profile_allocated(parser->worker->profile, ok))
        known->inlined = FF_NONE;
}

/* Returns FF_NONE if memory ran out. */
static uint32_t learn_frame(struct parser *parser, struct ff_span line, struct ff_digest key)
{
    uint32_t id = (uint32_t)parser->known.count;
    bool sure = is_surely_frame(line) && !is_distribution_row(ff_span_trim(line));
    if (!ff_profile_allocated(parser->worker->profile,
                              FF_PUSH(parser->known, (struct known_line){.sure = sure}) &&
                                  ff_map_put(&parser->ids, key.low, key.high, id)))
        return FF_NONE;
    parse_frame(parser, ff_span_trim(line), &parser->known.items[id]);
    return id;
}

static ff_ticket add_frame(struct parser *parser, ff_ticket stack, ff_frame_id frame)
{
    return ff_path_queue_call(&parser->worker->stacks, stack,
                              ff_block_frame(parser->worker, frame));
}

static ff_ticket add_stack(struct parser *parser, ff_ticket stack, size_t from, size_t to)
{
    struct ff_profile *profile = parser->worker->profile;
    /* Whatever the kernel calls is in the kernel, though its module has another name. */
    bool in_kernel = false;
    while (to-- > from) {
        struct known_line *known = &parser->known.items[parser->lines.items[to]];
        in_kernel |= known->in_kernel;
        if (in_kernel && !known->kernel_frame)
            known->kernel_frame = ff_frame_as_kind(profile, known->frame, FF_KIND_KERNEL);
        stack = add_frame(parser, stack, in_kernel ? known->kernel_frame : known->frame);
        for (uint32_t at = known->inlined; at != FF_NONE && parser->callees.items[at] != FF_NONE;)
            stack = add_frame(parser, stack, parser->callees.items[at++]);
    }
    return stack;
}

static bool starts_in_kernel(const struct parser *parser, size_t end)
{
    return parser->known.items[parser->lines.items[end - 1]].in_kernel;
}

static void forget_record(struct parser *parser)
{
    parser->lines.count = parser->keys.frames.count = parser->second_stack = 0;
    parser->record = NULL;
}

static void end_record(struct parser *parser, struct ff_span line, struct ff_span number)
{
    ff_value count = 0;
    const char *fault;
    ff_is_count(number, &count, &fault);
    if (fault) {
        ff_block_skip(parser->worker, line, fault);
        forget_record(parser);
        return;
    }
    ff_ticket stack = FF_ROOT_TICKET;
    for (size_t i = 0; i < parser->keys.frames.count; i++)
        stack = add_frame(parser, stack, parser->keys.frames.items[i]);
    size_t split = parser->second_stack, end = parser->lines.count;
    /* @[ustack(), stack()] gives the caller first. */
    if (split && split < end && starts_in_kernel(parser, end) && !starts_in_kernel(parser, split))
        stack = add_stack(parser, add_stack(parser, stack, 0, split), split, end);
    else
        stack = add_stack(parser, stack, 0, end);
    ff_block_add(parser->worker,
                 &(struct ff_block_sample){.stack = stack, .time = -1, .weight = count});
    forget_record(parser);
}

static void end_stack(struct parser *parser)
{
    if (!parser->second_stack)
        parser->second_stack = parser->lines.count;
}

/* Keys may hold single spaces, and are padded with more. */
static void add_keys(struct parser *parser, struct ff_span text)
{
    end_stack(parser);
    while ((text = ff_span_trim(text)).len) {
        struct ff_span key = ff_span_head(text, ff_span_find(text, "  "));
        ff_printed_push(&parser->keys, ff_printed_word(&parser->keys, key, FF_KIND_PROCESS));
        text = ff_span_from(text, key.len);
    }
}

static void drop_unfinished(struct parser *parser)
{
    if (parser->lines.count && parser->record) {
        struct ff_span block = parser->worker->block;
        struct ff_span rest = ff_span_between(parser->record, block.ptr + block.len);
        ff_block_skip(parser->worker, ff_span_split(&rest, '\n'), "a stack with no count");
    }
    forget_record(parser);
}

/* At a banner. What came before it is more of the banner, or a stack whose output was cut. */
static void drop_cut_stack(struct parser *parser)
{
    if (parser->lines.count &&
        parser->known.items[parser->lines.items[parser->lines.count - 1]].sure)
        drop_unfinished(parser);
    forget_record(parser);
}

static bool is_heading(struct ff_span text)
{
    return ff_span_starts(text, "CPU ") && ff_span_has(text, " FUNCTION:NAME");
}

/* Removes the "CPU ID FUNCTION:NAME" columns that dtrace prints when a probe fires. */
static bool eat_firing(struct ff_span *line)
{
    struct ff_span rest = *line;
    if (ff_indent(rest) > 2 || !ff_span_all(ff_span_word(&rest), ff_is_digit) ||
        !ff_span_all(ff_span_word(&rest), ff_is_digit) ||
        ff_span_index(ff_span_word(&rest), ':') == FF_NOT_FOUND)
        return false;
    *line = rest;
    return true;
}

static bool is_int_key(struct ff_span line, struct ff_span next)
{
    return ff_span_trim_end(line).len == INT_KEY_WIDTH && ff_indent(next) == FRAME_INDENT &&
           is_surely_frame(next);
}

static bool has_width_of_count(size_t width)
{
    return width % STRING_KEY_WIDTH % INT_KEY_WIDTH == COUNT_WIDTH % INT_KEY_WIDTH;
}

/* Whether the number that ends a line of keys is the count, as when the last key is no stack. */
static bool ends_in_count(struct ff_span line, struct ff_span next, bool after_frames)
{
    line = ff_span_trim_end(line);
    struct ff_span keys = line, number = ff_span_last_word(&keys);
    return is_number(number) && ff_span_ends(ff_span_between(line.ptr, number.ptr), "  ") &&
           !is_surely_frame(next) && (after_frames || has_width_of_count(line.len));
}

static void parse_number(struct parser *parser, struct ff_span line, struct ff_span next)
{
    bool opens_record = !parser->lines.count && !parser->keys.frames.count;
    bool before_count = is_number(next) && next.len > line.len;
    if (is_int_key(line, next) || (opens_record && (is_surely_frame(next) || before_count)))
        add_keys(parser, line);
    else
        end_record(parser, line, line);
}

static bool is_sentence(struct ff_span text)
{
    return ff_span_ends(text, "...") || (ff_span_ends(text, ".") && ff_span_has(text, " "));
}

/* Handles a line of keys or a banner, and returns false for a frame that has no module. */
static bool parse_keys(struct parser *parser, struct ff_span line, struct ff_span next)
{
    struct ff_span text = ff_span_trim(line);
    size_t indent = ff_indent(line);
    bool blank_next = !ff_span_trim(next).len;
    if (ends_in_count(line, next, parser->lines.count)) {
        struct ff_span number = ff_span_last_word(&text);
        add_keys(parser, text);
        end_record(parser, line, number);
    } else if (!indent && (blank_next || text.ptr[0] == '#' || is_sentence(text))) {
        drop_cut_stack(parser);
    } else if (ff_span_has(ff_span_from(line, indent), "   ") ||
               (is_surely_frame(next) && ff_indent(next) > indent) ||
               (blank_next && !parser->lines.count)) {
        add_keys(parser, text);
    } else {
        return false;
    }
    return true;
}

/* Handles what is not a frame, and returns false for a frame. */
static bool parse_other(struct parser *parser, struct ff_span line, struct ff_span rest)
{
    struct ff_span text = ff_span_trim(line), next = ff_span_split(&rest, '\n');
    if (!text.len) {
        end_stack(parser);
    } else if (is_number(text)) {
        parse_number(parser, line, next);
    } else if (ff_span_starts(text, "dtrace: ") || ff_span_is(text, "^C")) {
        /* dtrace's own messages can appear between any two lines. */
        if (ff_span_has(text, " aggregation drop"))
            ff_block_skip(parser->worker, line, "dtrace dropped data; raise -x aggsize");
    } else if (names_code(text)) {
        return false;
    } else if (is_heading(text) || ff_span_starts(text, "^CCPU ")) {
        drop_cut_stack(parser);
    } else if (eat_firing(&line)) {
        drop_unfinished(parser);
        add_keys(parser, line);
    } else if (ff_span_has(text, "- Distribution -")) {
        ff_block_skip(parser->worker, line, "a distribution; aggregate with count() or sum()");
        forget_record(parser);
    } else if (is_distribution_row(text)) {
        return !parser->lines.count;
    } else {
        return ff_indent(line) < FRAME_INDENT && parse_keys(parser, line, next);
    }
    return true;
}

static void parse_line(struct parser *parser, struct ff_span line, struct ff_digest key)
{
    struct ff_span block = parser->worker->block;
    ff_span_eat(&line, FF_BYTE_ORDER_MARK);
    uint32_t id = ff_map_get(&parser->ids, key.low, key.high);
    if ((id == FF_NONE || !parser->known.items[id].sure) &&
        parse_other(parser, line,
                    ff_span_from(block, (size_t)(line.ptr - block.ptr) + line.len + 1)))
        return;
    if (id == FF_NONE)
        id = learn_frame(parser, line, key);
    if (!parser->record)
        parser->record = line.ptr;
    if (id != FF_NONE && !FF_PUSH(parser->lines, id))
        ff_profile_allocated(parser->worker->profile, false);
}

/* Hashes several lines before it looks any up, so that their cache misses overlap. */
static size_t parse_batch(struct parser *parser, struct ff_span *rest)
{
    enum { BATCH = 32 };
    struct ff_span lines[BATCH];
    struct ff_digest keys[BATCH];
    size_t count = 0;
    for (; count < BATCH && rest->len; count++) {
        lines[count] = ff_span_split(rest, '\n');
        keys[count] = ff_quick_digest(lines[count].ptr, lines[count].len);
        ff_map_prefetch(&parser->ids, keys[count].low, keys[count].high);
    }
    for (size_t i = 0; i < count; i++)
        parse_line(parser, lines[i], keys[i]);
    return count;
}

static size_t parse_block(struct ff_block_worker *worker)
{
    struct parser *parser = worker->state;
    parser->worker = worker;
    parser->keys.profile = worker->profile;
    parser->keys.options = &worker->options->text;
    ff_column(worker->profile, FF_SPAN(""), "", false);
    size_t lines = 0;
    for (struct ff_span rest = worker->block; rest.len && !worker->profile->failure;)
        lines += parse_batch(parser, &rest);
    drop_unfinished(parser);
    return lines;
}

static void release(struct ff_block_worker *worker)
{
    struct parser *parser = worker->state;
    ff_printed_free(&parser->keys);
    ff_map_free(&parser->ids);
    free(parser->known.items);
    free(parser->callees.items);
    free(parser->lines.items);
}

/* Removes and returns the last line of `text`, which ends in a newline or is empty. */
static struct ff_span take_last_line(struct ff_span *text)
{
    struct ff_span body = ff_span_head(*text, text->len - (text->len > 0));
    text->len = ff_whole_lines(body);
    return ff_span_from(body, text->len);
}

static bool closes_stack(struct ff_span previous, struct ff_span line, struct ff_span next)
{
    if (is_number(line))
        return ff_span_trim(previous).len && !is_number(previous) && !is_int_key(line, next);
    return is_surely_frame(previous) && !is_surely_frame(line) && ends_in_count(line, next, true);
}

static size_t whole_records(struct ff_span text)
{
    struct ff_span rest = ff_span_head(text, ff_whole_lines(text));
    struct ff_span next = take_last_line(&rest), line = take_last_line(&rest);
    while (rest.len) {
        struct ff_span previous = take_last_line(&rest);
        if (closes_stack(previous, line, next))
            return (size_t)(next.ptr - text.ptr);
        next = line;
        line = previous;
    }
    return 0;
}

static bool read_dtrace(struct ff_read *read)
{
    static const struct ff_block_parser parser = {.state_size = sizeof(struct parser),
                                                  .whole_records = whole_records,
                                                  .parse = parse_block,
                                                  .release = release};
    return ff_read_blocks(read, &parser, NULL, false);
}

/* "module`function" or a bare address. Markdown and shell scripts open their ticks after a blank.
 */
static bool is_dtrace_code(struct ff_span line)
{
    struct ff_span text = ff_span_trim(line);
    size_t tick = ff_span_index(text, '`');
    if (tick == FF_NOT_FOUND)
        return ff_span_eat(&text, "0x") && ff_span_all(text, ff_is_hex);
    return tick && tick + 1 < text.len && !ff_is_space(text.ptr[tick + 1]) &&
           (ff_is_word(text.ptr[tick - 1]) || text.ptr[tick - 1] == '+') &&
           (ff_span_last_index(text, '`') == tick || ff_indent(line) == FRAME_INDENT);
}

/* A name with no module, unlike a line of JSON, YAML or source code. */
static bool is_bare_frame(struct ff_span line)
{
    struct ff_span text = ff_span_trim(line);
    return ff_indent(line) && text.len && !is_number(text) && !ff_span_has(text, ": ") &&
           !ff_span_has(text, " = ") &&
           ff_span_index(FF_SPAN("\"-#{}"), text.ptr[0]) == FF_NOT_FOUND &&
           ff_span_index(FF_SPAN(",:{}[("), text.ptr[text.len - 1]) == FF_NOT_FOUND;
}

/* What the lines of an input show. A stack is evidence if it names code as DTrace does, or if its
 * frames and its count form one indented column. */
struct census {
    size_t lines, frames, folded, stacks_of_code, columns, lines_in_columns;
    bool heading;
};

static struct census take_census(struct ff_span head, bool whole)
{
    struct census census = {0};
    bool code = false;
    size_t column = 0;
    struct ff_span previous = FF_SPAN("");
    for (struct ff_span line; ff_probe_line(&head, whole, &line); previous = line) {
        struct ff_span rest = line;
        bool counted = is_number(ff_span_last_word(&rest));
        census.heading |= is_heading(line);
        if (ff_span_starts(line, "dtrace: "))
            continue;
        census.lines += line.len > 0;
        census.frames += !counted && ff_span_index(line, '`') != FF_NOT_FOUND && ff_indent(line) &&
                         is_dtrace_code(line);
        census.folded += counted && rest.len && !ff_indent(line);
        rest = previous;
        if (line.len && previous.len && closes_stack(previous, line, FF_SPAN("")) &&
            (!is_number(ff_span_last_word(&rest)) || is_surely_frame(previous))) {
            census.stacks_of_code += code;
            if (column && is_number(line) && ff_indent(line) >= ff_indent(previous)) {
                census.columns++;
                census.lines_in_columns += column + 1;
            }
            code = false;
        }
        code = line.len && (code || is_dtrace_code(line));
        column = !is_bare_frame(line) ? 0 : ff_indent(line) == ff_indent(previous) ? column + 1 : 1;
    }
    return census;
}

static enum ff_match looks_like_dtrace(struct ff_span head, bool whole)
{
    struct census census = take_census(head, whole);
    if (census.heading || census.stacks_of_code > census.folded ||
        (census.columns > census.folded && census.lines_in_columns * 2 > census.lines) ||
        (census.frames > 8 * (census.folded + 1) && census.frames * 2 > census.lines))
        return FF_MATCH_LIKELY;
    return census.frames * 2 > census.lines && !census.folded ? FF_MATCH_WEAK : FF_MATCH_NO;
}

const struct ff_reader ff_dtrace_reader = {
    .name = "dtrace",
    .summary = "DTrace aggregations of stack(), ustack() and jstack()",
    .probe = looks_like_dtrace,
    .read = read_dtrace,
};
