/* The call graph of FreeBSD's pmcstat -G: for each event, trees that start at the sampled function
 * and have its callers as children, one space further in. */
#include "filters/read/text/printed.h"

struct level {
    size_t indent;
    uint64_t left; /* its samples that no caller has taken */
};

struct parser {
    struct ff_read *read;
    struct ff_printed_stack stack; /* a frame for each level */
    FF_ARRAY(struct level) levels;
    ff_column_id column;
    ff_str module; /* it is printed only where it changes */
};

enum { MAX_DEPTH = 4096, MAX_TITLE_LINE = 16 };

/* "@ EVENT [N samples]" */
static bool parse_title(struct ff_span line, struct ff_span *event)
{
    if (!ff_span_eat(&line, "@ ") || !ff_span_eat_end(&line, " samples]"))
        return false;
    struct ff_span count = ff_span_last_word(&line);
    *event = ff_span_trim(line);
    return ff_span_eat(&count, "[") && ff_span_all(count, ff_is_digit);
}

static void close_levels(struct parser *p, size_t indent)
{
    struct ff_profile *profile = p->read->profile;
    while (p->levels.count && p->levels.items[p->levels.count - 1].indent >= indent &&
           !profile->failure) {
        uint64_t left = p->levels.items[p->levels.count - 1].left;
        if (left) {
            ff_node_id node =
                ff_stack_from_leaf(profile, FF_ROOT, p->stack.frames.items, p->levels.count);
            ff_add(profile, ff_row(profile, node, 0, p->column), ff_value_of(left), left);
        }
        p->stack.frames.count = --p->levels.count;
    }
}

/* "50.62%  [2610]  name @ /boot/kernel/zfs.ko" */
static bool parse_node(struct parser *p, struct ff_span line)
{
    struct ff_profile *profile = p->read->profile;
    struct level level = {.indent = ff_indent(line)};
    struct ff_span percent = ff_span_word(&line), count = ff_span_word(&line);
    if (!ff_span_ends(percent, "%") || !ff_span_eat(&count, "[") || !ff_span_eat_end(&count, "]") ||
        !ff_span_to_u64(count, &level.left) || level.indent >= MAX_DEPTH)
        return false;
    close_levels(p, level.indent);
    size_t at = ff_span_find(line, " @ ");
    if (at != FF_NOT_FOUND)
        p->module = ff_intern(profile, ff_span_trim(ff_span_from(line, at + 3)));
    struct ff_printed_frame frame = {.symbol = ff_span_trim(ff_span_head(line, at)),
                                     .module = ff_string(profile, p->module)};
    frame.kind = ff_span_starts(frame.module, "/boot/") ? FF_KIND_KERNEL : FF_KIND_NATIVE;
    if (p->levels.count) {
        uint64_t *left = &p->levels.items[p->levels.count - 1].left;
        *left -= FF_MIN(*left, level.left);
    }
    ff_printed_push(&p->stack, ff_printed_frame(&p->stack, frame));
    ff_profile_allocated(profile, FF_PUSH(p->levels, level));
    return true;
}

static bool read_pmcstat(struct ff_read *read)
{
    struct parser p = {.read = read, .stack = ff_printed_stack_for(read), .column = FF_NONE};
    for (struct ff_span line, event; ff_printed_line(read, &p.stack, &line);) {
        struct ff_span text = ff_span_trim(line);
        if (parse_title(text, &event)) {
            close_levels(&p, 0);
            p.column = ff_column(read->profile, event, "samples", true);
        } else if (text.len && text.ptr[0] != '#' && p.column != FF_NONE && !parse_node(&p, line)) {
            ff_read_skip(read, line, "not a line of the call graph");
        }
    }
    close_levels(&p, 0);
    ff_printed_free(&p.stack);
    free(p.levels.items);
    return true;
}

static enum ff_match looks_like_pmcstat(struct ff_span head, bool whole)
{
    size_t lines = 0;
    for (struct ff_span line, event;
         lines++ < MAX_TITLE_LINE && ff_probe_line(&head, whole, &line);)
        if (parse_title(line, &event))
            return FF_MATCH_CERTAIN;
    return FF_MATCH_NO;
}

const struct ff_reader ff_pmcstat_reader = {
    .name = "pmcstat",
    .summary = "the call graphs of FreeBSD's pmcstat -G",
    .probe = looks_like_pmcstat,
    .read = read_pmcstat,
};
