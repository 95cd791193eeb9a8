#include "filters/read/text/printed.h"

#include "symbols/demangle.h"
#include "symbols/tidy.h"

void ff_printed_free(struct ff_printed_stack *stack)
{
    free(stack->frames.items);
    ff_buf_free(&stack->name);
    ff_buf_free(&stack->scratch);
    ff_buf_free(&stack->line);
}

struct ff_span ff_plain_line(struct ff_buf *room, struct ff_span line)
{
    ff_span_eat(&line, FF_BYTE_ORDER_MARK);
    if (ff_span_index(line, '\033') == FF_NOT_FOUND && ff_span_index(line, '\xa0') == FF_NOT_FOUND)
        return line;
    room->len = 0;
    while (line.len) {
        if (ff_span_eat(&line, "\xc2\xa0")) {
            ff_buf_byte(room, ' ');
            continue;
        }
        if (!ff_span_eat(&line, "\033["))
            ff_buf_byte(room, line.ptr[0]);
        else
            while (line.len && line.ptr[0] >= '0' && line.ptr[0] <= '?')
                line = ff_span_from(line, 1);
        line = ff_span_from(line, 1);
    }
    return ff_buf_view(room);
}

bool ff_printed_line(struct ff_read *read, struct ff_printed_stack *stack, struct ff_span *line)
{
    if (!ff_read_line(read, line))
        return false;
    *line = ff_plain_line(&stack->line, *line);
    return ff_profile_allocated(read->profile, !stack->line.failed);
}

size_t ff_find_last(struct ff_span text, const char *needle)
{
    struct ff_span head = text;
    for (size_t at; (at = ff_span_last_index(head, needle[0])) != FF_NOT_FOUND; head.len = at)
        if (ff_span_starts(ff_span_from(text, at), needle))
            return at;
    return FF_NOT_FOUND;
}

/* A name cannot hold a semicolon, which separates frames in folded text. */
static void add_plain(struct ff_buf *name, struct ff_span text)
{
    for (size_t i = 0; i < text.len; i++)
        ff_buf_byte(name, (char)(text.ptr[i] == ';' ? ':' : text.ptr[i]));
}

static ff_str intern_part(struct ff_profile *profile, struct ff_span part)
{
    return part.len ? ff_intern(profile, part) : 0;
}

ff_frame_id ff_printed_frame(struct ff_printed_stack *stack, struct ff_printed_frame frame)
{
    struct ff_profile *profile = stack->profile;
    struct ff_span symbol = frame.symbol.len ? frame.symbol : FF_SPAN("[unknown]");
    stack->name.len = stack->scratch.len = 0;
    bool demangled = ff_demangle(&stack->scratch, symbol);
    if (demangled)
        symbol = ff_buf_view(&stack->scratch);
    add_plain(&stack->name, frame.prefix);
    if (demangled || stack->options->keep_arguments)
        add_plain(&stack->name, symbol);
    else
        ff_tidy_name(&stack->name, symbol);
    if (stack->options->offsets)
        add_plain(&stack->name, frame.offset);
    ff_profile_allocated(profile, !stack->name.failed && !stack->scratch.failed);
    struct ff_frame result = {.name = ff_intern(profile, ff_buf_view(&stack->name)),
                              .module = intern_part(profile, frame.module),
                              .kind = frame.kind};
    if (profile->wants & FF_WANT_LINES) {
        result.file = intern_part(profile, frame.file);
        result.line = frame.line <= UINT32_MAX ? (uint32_t)frame.line : 0;
    }
    return ff_intern_frame(profile, result);
}

ff_frame_id ff_printed_word(struct ff_printed_stack *stack, struct ff_span text, enum ff_kind kind)
{
    stack->name.len = 0;
    add_plain(&stack->name, text);
    ff_profile_allocated(stack->profile, !stack->name.failed);
    return ff_named_frame(stack->profile, ff_buf_view(&stack->name), kind);
}

void ff_printed_push(struct ff_printed_stack *stack, ff_frame_id frame)
{
    ff_profile_allocated(stack->profile, FF_PUSH(stack->frames, frame));
}

ff_node_id ff_printed_take(struct ff_printed_stack *stack, ff_node_id parent)
{
    size_t count = stack->frames.count;
    stack->frames.count = 0;
    return ff_stack_from_leaf(stack->profile, parent, stack->frames.items, count);
}

void ff_printed_snapshot(struct ff_printed_stack *stack, ff_node_id node, ff_labels_id labels)
{
    struct ff_profile *profile = stack->profile;
    ff_row_id row = ff_row(profile, node, labels, ff_column(profile, FF_SPAN(""), "samples", true));
    if (profile->wants & FF_WANT_ORDER) {
        profile->timeline.clock = FF_CLOCK_ORDER;
        ff_add_at(profile, row, FF_VALUE_ONE, 1, stack->snapshots++);
    } else {
        ff_add(profile, row, FF_VALUE_ONE, 1);
    }
}

void ff_split_offset(struct ff_printed_frame *frame)
{
    struct ff_span name = ff_cut_offset(frame->symbol, false);
    frame->offset = ff_span_from(frame->symbol, name.len);
    frame->symbol = name;
}

bool ff_split_place(struct ff_printed_frame *frame, struct ff_span place)
{
    bool found = false;
    for (int numbers = 0; numbers < 2; numbers++) {
        size_t colon = ff_span_last_index(place, ':');
        uint64_t number;
        if (colon == FF_NOT_FOUND || !ff_span_to_u64(ff_span_from(place, colon + 1), &number))
            break;
        place.len = colon;
        frame->file = place;
        frame->line = number;
        found = true;
    }
    return found;
}

ff_frame_id ff_frame_as_kind(struct ff_profile *profile, ff_frame_id frame, enum ff_kind kind)
{
    struct ff_frame copy = profile->frames.items[frame];
    copy.kind = kind;
    return ff_intern_frame(profile, copy);
}

bool ff_is_kernel_entry(struct ff_span name)
{
    static const char *const starts[] = {
        "entry_SYS",     "entry_INT80",       "asm_exc_",        "asm_sysvec_",
        "asm_common_",   "ret_from_",         "do_syscall_64",   "system_call_fastpath",
        "el0t_",         "el0_sync",          "el0_svc",         "secondary_start",
        "__secondary_s", "cpu_startup_entry", "common_startup_", "0xffff",
    };
    for (size_t i = 0; i < FF_COUNT(starts); i++)
        if (ff_span_starts(name, starts[i]))
            return starts[i][0] != '0' || name.len == sizeof "0xffffffffffffffff" - 1;
    return false;
}

bool ff_is_count(struct ff_span text, ff_value *count, const char **fault)
{
    *fault = NULL;
    text = ff_span_trim(text);
    /* Digits only: an address such as 4005e6 would pass for a number with an exponent. */
    bool negative = ff_span_eat(&text, "-");
    struct ff_span fraction = text, whole = ff_span_split(&fraction, '.');
    if (!ff_span_all(whole, ff_is_digit) || (fraction.len && !ff_span_all(fraction, ff_is_digit)))
        return false;
    if (negative)
        *fault = "a negative count";
    else if (ff_value_parse(text, count) != FF_VALUE_OK)
        *fault = "a count above the limit of 2^63";
    return true;
}
