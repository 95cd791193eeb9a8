/* The multi-line output of BCC's profile, offcputime, offwaketime, wakeuptime and stackcount:
 * frames, leaf first, a line that names the process, and a count. Read from the bottom up, the
 * lines are in the order of the tools' own folded output. memleak puts the count first. */
#include "filters/read/text/printed.h"
#include "profile/kind.h"
#include "profile/labels.h"
#include "symbols/tidy.h"

/* A stack of memleak's. */
struct outstanding {
    uint64_t bytes, objects;
    ff_node_id node;
};

struct parser {
    struct ff_read *read;
    struct ff_printed_stack stack;
    size_t kernel_from, kernel_to; /* the frames known to be the kernel's */
    ff_labels_id labels;
    const char *unit;
    FF_ARRAY(struct outstanding) report;
    bool in_allocation; /* frames belong to the last of `report` */
    size_t reports;
};

/* Some versions print Python's b'name'. */
static struct ff_span unquote(struct ff_span text)
{
    struct ff_span inner = text;
    return ff_span_eat(&inner, "b'") && ff_span_eat_end(&inner, "'") ? inner : text;
}

/* Removes a last word of digits between `open` and `close`. */
static bool take_id(struct ff_span *text, const char *open, const char *close, int64_t *id)
{
    struct ff_span rest = *text, word = ff_span_last_word(&rest);
    if (!rest.len || !ff_span_eat(&word, open) || !ff_span_eat_end(&word, close) ||
        !ff_span_to_i64(word, id))
        return false;
    *text = ff_span_trim(rest);
    return true;
}

/* "-  name (pid)", "target:  name pid", "waker:  name pid", or stackcount's "name [pid]". */
static bool parse_process(struct ff_span line, struct ff_thread *thread)
{
    struct ff_span text = ff_span_trim(line), rest = text, tag = ff_span_word(&rest);
    *thread = (struct ff_thread){.pid = FF_NO_ID, .tid = FF_NO_ID};
    if (!ff_indent(line))
        return false;
    if (ff_span_is(tag, "target:") || ff_span_is(tag, "waker:"))
        take_id(&rest, "", "", &thread->pid);
    else if (take_id(&text, "[", "]", &thread->pid))
        rest = text;
    else if (!ff_span_is(tag, "-") || !take_id(&rest, "(", ")", &thread->pid))
        return false;
    thread->name = unquote(ff_span_trim(rest));
    return true;
}

/* The unit that a tool's first line announces, or NULL if this is no such line. */
static const char *announced_unit(struct ff_span line)
{
    if (ff_span_starts(line, "Sampling ") && ff_span_has(line, " stack"))
        return "samples";
    if (!ff_span_starts(line, "Tracing "))
        return NULL;
    if (ff_span_has(line, " time (us)"))
        return "microseconds";
    return ff_span_has(line, " functions for \"") ? "calls" : NULL;
}

static void mark_kernel(struct parser *parser)
{
    ff_frame_id *frames = parser->stack.frames.items;
    for (size_t i = parser->kernel_from; i < parser->kernel_to; i++)
        if (i < parser->stack.frames.count && !parser->read->profile->frames.items[frames[i]].kind)
            frames[i] = ff_frame_as_kind(parser->read->profile, frames[i], FF_KIND_KERNEL);
}

/* The libbpf tools end a verbose frame with "(MODULE+0xOFFSET)". */
static void split_module(struct ff_printed_frame *frame)
{
    struct ff_span text = frame->symbol;
    size_t at = ff_span_starts(text, "(") ? 0 : ff_find_last(text, " (");
    if (at == FF_NOT_FOUND || !ff_span_eat_end(&text, ")"))
        return;
    struct ff_span place = ff_span_from(text, at ? at + 2 : 1), module = ff_cut_offset(place, true);
    if (module.len < place.len) {
        frame->module = module;
        frame->symbol.len = at;
    }
}

static void parse_frame(struct parser *parser, struct ff_span text)
{
    struct ff_printed_frame frame = {.symbol = text};
    struct ff_span rest = text, address = ff_span_word(&rest);
    /* With -v, the libbpf tools print "#0  0xADDRESS name+0x1f". */
    bool numbered =
        ff_span_starts(address, "#") && ff_span_all(ff_span_from(address, 1), ff_is_digit);
    if (numbered) {
        frame.symbol = ff_span_trim(rest);
        address = ff_span_word(&rest);
        ff_span_eat(&address, "0x");
    }
    if ((rest.len || numbered) && address.len >= 6 && ff_span_all(address, ff_is_hex)) {
        frame.symbol = ff_span_trim(rest);
        split_module(&frame);
        if (address.len == 16 && ff_span_starts(address, "ffff"))
            frame.kind = FF_KIND_KERNEL;
    }
    frame.symbol = unquote(frame.symbol);
    size_t at = ff_find_last(frame.symbol, " [");
    if (at != FF_NOT_FOUND && ff_span_ends(frame.symbol, "]") &&
        ff_span_index(ff_span_from(frame.symbol, at + 1), ' ') == FF_NOT_FOUND) {
        frame.module = ff_span_from(ff_span_head(frame.symbol, frame.symbol.len - 1), at + 2);
        frame.symbol.len = at;
    }
    ff_split_offset(&frame);
    struct ff_span bare = frame.symbol;
    if (ff_span_starts(bare, "[Missed "))
        frame.kind = FF_KIND_SYNTHETIC;
    else if (!frame.kind)
        frame.kind = ff_take_kind_suffix(&bare);
    ff_printed_push(&parser->stack, ff_printed_frame(&parser->stack, frame));
    if (ff_is_kernel_entry(frame.symbol))
        parser->kernel_to = parser->stack.frames.count;
}

static void forget_record(struct parser *parser)
{
    parser->stack.frames.count = parser->kernel_from = parser->kernel_to = 0;
    parser->labels = 0;
}

static void end_record(struct parser *parser, ff_value count)
{
    struct ff_profile *profile = parser->read->profile;
    bool counted = strcmp(parser->unit, "samples") == 0;
    mark_kernel(parser);
    ff_row_id row = ff_row(profile, ff_printed_take(&parser->stack, FF_ROOT), parser->labels,
                           ff_column(profile, FF_SPAN(""), parser->unit, counted));
    ff_add(profile, row, count, counted ? (uint64_t)ff_value_round(count) : 0);
}

static void add_process(struct parser *parser, struct ff_thread thread)
{
    struct ff_profile *profile = parser->read->profile;
    parser->labels = ff_thread_labels(profile, thread);
    ff_printed_push(&parser->stack,
                    parser->read->options->pid || !thread.name.len
                        ? ff_thread_frame(profile, thread, parser->read->options->pid, false)
                        : ff_printed_word(&parser->stack, thread.name, FF_KIND_PROCESS));
}

static void parse_line(struct parser *parser, struct ff_span line)
{
    struct ff_span text = ff_span_trim(line), rest = text, first = ff_span_word(&rest);
    struct ff_thread thread;
    ff_value count;
    const char *fault, *unit = announced_unit(line);
    if (ff_is_count(text, &count, &fault)) {
        if (fault)
            ff_read_skip(parser->read, line, fault);
        else
            end_record(parser, count);
        forget_record(parser);
    } else if (parse_process(line, &thread)) {
        add_process(parser, thread);
    } else if (ff_span_is(first, "--") || ff_span_is(first, "-")) {
        if (rest.len) {
            /* Between the waker, printed root first, and the thread that it woke. */
            ff_printed_push(&parser->stack,
                            ff_printed_word(&parser->stack, FF_SPAN("--"), FF_KIND_SYNTHETIC));
            parser->kernel_from = parser->stack.frames.count;
        }
        parser->kernel_to = parser->stack.frames.count;
    } else if (ff_indent(line)) {
        parse_frame(parser, text);
    } else if (ff_span_starts(line, "WARNING: ")) {
        ff_warn(parser->read->diag, "%s: BCC reported \"%.*s\"", parser->read->source->name,
                FF_SHOW(line));
    } else {
        if (parser->stack.frames.count && parser->read->profile->rows.count)
            ff_read_skip(parser->read, line, "the stack before this line has no count");
        forget_record(parser);
        parser->unit = unit ? unit : parser->unit;
    }
}

static bool starts_leak_report(struct ff_span line)
{
    return ff_span_has(line, "] Top ") && ff_span_ends(line, " with outstanding allocations:");
}

/* "64 bytes in 2 allocations from stack" */
static bool parse_allocation(struct ff_span line, struct outstanding *stack)
{
    *stack = (struct outstanding){0};
    return ff_span_to_u64(ff_span_word(&line), &stack->bytes) && ff_span_eat(&line, " bytes in") &&
           ff_span_to_u64(ff_span_word(&line), &stack->objects) &&
           ff_span_is(line, " allocations from stack");
}

static void end_allocation(struct parser *parser)
{
    if (parser->in_allocation) {
        if (!parser->stack.frames.count)
            parse_frame(parser, FF_SPAN("[unknown]"));
        mark_kernel(parser);
        parser->report.items[parser->report.count - 1].node =
            ff_printed_take(&parser->stack, FF_ROOT);
    }
    parser->in_allocation = false;
    forget_record(parser);
}

/* The frame may follow "0xADDRESS" or, from the libbpf version, "3 [<ADDRESS>]". */
static void parse_allocation_frame(struct parser *parser, struct ff_span text)
{
    struct ff_span rest = text, first = ff_span_word(&rest);
    if ((ff_span_starts(first, "0x") && rest.len) ||
        (ff_span_all(first, ff_is_digit) && ff_span_starts(ff_span_word(&rest), "[<")))
        text = ff_span_trim(rest);
    /* With blazesym, the source line follows the offset. */
    rest = text;
    if (ff_split_place(&(struct ff_printed_frame){0}, ff_span_last_word(&rest)) && rest.len)
        text = ff_span_trim(rest);
    if (ff_span_is(text, "<null sym>") || ff_span_is(text, "stack information lost"))
        text = FF_SPAN("[unknown]");
    parse_frame(parser, text);
    if (ff_span_ends(text, " [kernel]"))
        parser->kernel_to = parser->stack.frames.count;
}

/* False if the line is not memleak's. Each report replaces the one before. */
static bool parse_leak_line(struct parser *parser, struct ff_span line)
{
    struct ff_span text = ff_span_trim(line);
    struct outstanding stack;
    if (starts_leak_report(text)) {
        end_allocation(parser);
        parser->report.count = 0;
        parser->reports++;
    } else if (parse_allocation(text, &stack)) {
        end_allocation(parser);
        parser->in_allocation =
            ff_profile_allocated(parser->read->profile, FF_PUSH(parser->report, stack));
    } else if (!parser->reports && !parser->report.count) {
        return false;
    } else if (!ff_indent(line)) {
        end_allocation(parser);
    } else if (parser->in_allocation && !ff_span_starts(text, "addr = ")) {
        parse_allocation_frame(parser, text);
    }
    return true;
}

static void add_leak_report(struct parser *parser)
{
    struct ff_profile *profile = parser->read->profile;
    end_allocation(parser);
    ff_column_id objects = ff_column(profile, FF_SPAN("inuse_objects"), "objects", false);
    ff_column_id bytes = ff_column(profile, FF_SPAN("inuse_space"), "bytes", false);
    profile->primary = bytes;
    profile->one_event = true;
    for (size_t i = 0; i < parser->report.count; i++) {
        struct outstanding stack = parser->report.items[i];
        ff_add(profile, ff_row(profile, stack.node, 0, objects), ff_value_of(stack.objects), 0);
        ff_add(profile, ff_row(profile, stack.node, 0, bytes), ff_value_of(stack.bytes), 0);
    }
    if (parser->reports > 1)
        ff_note(parser->read->diag,
                "%s: read the last of %zu reports, since each lists all that is outstanding",
                parser->read->source->name, parser->reports);
}

static bool read_bcc(struct ff_read *read)
{
    struct parser parser = {.read = read, .stack = ff_printed_stack_for(read), .unit = ""};
    for (struct ff_span line; ff_printed_line(read, &parser.stack, &line);)
        if (ff_span_trim(line).len && !parse_leak_line(&parser, line))
            parse_line(&parser, line);
    if (parser.report.count)
        add_leak_report(&parser);
    free(parser.report.items);
    if (parser.stack.frames.count)
        ff_read_skip(read, FF_SPAN(""), "the input ends within a stack");
    ff_printed_free(&parser.stack);
    return true;
}

static enum ff_match looks_like_bcc(struct ff_span head, bool whole)
{
    bool announced = false, after_process = false, after_frame = false;
    for (struct ff_span line; ff_probe_line(&head, whole, &line);) {
        const char *fault;
        if (!line.len)
            continue;
        if (starts_leak_report(line) || parse_allocation(line, &(struct outstanding){0}))
            return FF_MATCH_CERTAIN;
        if (ff_is_count(line, &(ff_value){0}, &fault) && (after_process || after_frame))
            return FF_MATCH_LIKELY;
        after_process = parse_process(line, &(struct ff_thread){0});
        after_frame = announced && ff_indent(line) && ff_indent(line) <= 4 &&
                      ff_span_index(line, '`') == FF_NOT_FOUND && !ff_span_has(line, " : ");
        announced |= announced_unit(line) != NULL;
    }
    return FF_MATCH_NO;
}

const struct ff_reader ff_bcc_reader = {
    .name = "bcc",
    .summary =
        "multi-line stacks of BCC's profile, offcputime, offwaketime, stackcount and memleak",
    .probe = looks_like_bcc,
    .read = read_bcc,
};
