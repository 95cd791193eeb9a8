/* SystemTap's print_stack() and print_ustack(): " 0xADDRESS : name+0x1f/0x40 [module]" for each
 * frame, leaf first, and then a count. */
#include "filters/read/text/printed.h"

static bool is_address(struct ff_span word)
{
    return ff_span_eat(&word, "0x") && ff_span_all(word, ff_is_hex);
}

/* Removes the "/0x40", the size of the function, that follows an offset. */
static bool cut_size(struct ff_span *symbol)
{
    size_t slash = ff_span_last_index(*symbol, '/');
    if (slash == FF_NOT_FOUND || !is_address(ff_span_from(*symbol, slash + 1)))
        return false;
    symbol->len = slash;
    return true;
}

enum line_kind { OTHER, BARE_FRAME, FULL_FRAME };

static enum line_kind parse_frame(struct ff_span text, struct ff_printed_frame *frame)
{
    *frame = (struct ff_printed_frame){0};
    if (ff_span_eat(&text, "Returning from:") || ff_span_eat(&text, "Returning to  :"))
        text = ff_span_trim(text);
    ff_span_eat_end(&text, " (inexact)");
    size_t at = ff_find_last(text, " [");
    if (at != FF_NOT_FOUND && ff_span_ends(text, "]")) {
        frame->module = ff_span_from(ff_span_head(text, text.len - 1), at + 2);
        frame->module = ff_span_head(frame->module, ff_span_find(frame->module, "+0x"));
        text.len = at;
    }
    at = ff_find_last(text, " at ");
    if (at != FF_NOT_FOUND && ff_split_place(frame, ff_span_from(text, at + 4)))
        text.len = at;
    struct ff_span rest = text, address = ff_span_word(&rest);
    bool addressed = is_address(address);
    rest = ff_span_trim(rest);
    bool named = addressed && ff_span_eat(&rest, ": ");
    frame->symbol = named ? rest : addressed ? address : text;
    bool sized = cut_size(&frame->symbol);
    ff_split_offset(frame);
    if (ff_span_is(frame->module.len ? frame->module : text, "kernel") ||
        (addressed && ff_is_kernel_entry(address)))
        frame->kind = FF_KIND_KERNEL;
    else if (addressed)
        frame->kind = FF_KIND_NATIVE;
    if (named || (sized && frame->module.len))
        return FULL_FRAME;
    return addressed || frame->offset.len ? BARE_FRAME : OTHER;
}

static bool is_message(struct ff_span text)
{
    return ff_span_starts(text, "WARNING: ") || ff_span_starts(text, "Pass ") ||
           ff_span_starts(text, "Missing separate debuginfo") || ff_span_is(text, "^C");
}

static bool read_stap(struct ff_read *read)
{
    struct ff_profile *profile = read->profile;
    struct ff_printed_stack stack = ff_printed_stack_for(read);
    ff_column_id column = ff_column(profile, FF_SPAN(""), "", false);
    ff_node_id root = FF_ROOT;
    for (struct ff_span line; ff_printed_line(read, &stack, &line);) {
        struct ff_span text = ff_span_trim(line);
        struct ff_printed_frame frame;
        ff_value count;
        const char *fault;
        if (!text.len) {
            root = stack.frames.count ? root : FF_ROOT;
        } else if (ff_is_count(text, &count, &fault)) {
            ff_node_id node = ff_printed_take(&stack, root);
            root = FF_ROOT;
            if (fault)
                ff_read_skip(read, line, fault);
            else
                ff_add(profile, ff_row(profile, node, 0, column), count, 0);
        } else if (is_message(text)) {
            continue;
        } else if (parse_frame(text, &frame) != OTHER) {
            ff_printed_push(&stack, ff_printed_frame(&stack, frame));
        } else if (ff_span_index(text, ' ') == FF_NOT_FOUND && text.ptr[0] != '#') {
            /* A script may print execname() beside the stack. */
            root = ff_child(profile, root, ff_printed_word(&stack, text, FF_KIND_PROCESS));
        } else if (stack.frames.count) {
            ff_read_skip(read, line, "neither a frame nor a count");
        }
    }
    if (stack.frames.count)
        ff_read_skip(read, FF_SPAN(""), "the last stack has no count");
    ff_printed_free(&stack);
    return true;
}

static enum ff_match looks_like_stap(struct ff_span head, bool whole)
{
    for (struct ff_span line; ff_probe_line(&head, whole, &line);) {
        struct ff_printed_frame frame;
        struct ff_span rest = line;
        /* Folded text and perf script may quote such names, but not at both ends of a line. */
        if (!ff_span_all(ff_span_last_word(&rest), ff_is_digit) &&
            parse_frame(ff_span_trim(line), &frame) == FULL_FRAME &&
            (ff_span_starts(ff_span_trim(line), "0x") ||
             ff_span_index(frame.symbol, ' ') == FF_NOT_FOUND))
            return FF_MATCH_LIKELY;
    }
    return FF_MATCH_NO;
}

const struct ff_reader ff_stap_reader = {
    .name = "stap",
    .summary = "SystemTap backtraces, each followed by a count",
    .probe = looks_like_stap,
    .read = read_stap,
};
