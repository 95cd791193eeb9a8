/* Folded stacks: "main;parse;read 42", with one count a line or, for a diff, two. */
#include "base/scan.h"
#include "filters/read/blocks.h"
#include "profile/kind.h"

/* How much text must have two numbers on every line to be taken for a diff. */
enum { DIFF_EVIDENCE = 256 << 10 };
enum { MAX_TITLE_LINES = 3, NAMES_AHEAD = 32 };

struct layout {
    unsigned counts;
    bool ordered;
};

/* A frame of the previous stack, and the offset of the byte after its name. */
struct step {
    uint32_t end;
    ff_ticket ticket;
};

struct new_stack {
    struct ff_digest key;
    ff_ticket ticket;
};

struct parser {
    struct ff_span previous;
    FF_ARRAY(struct step) steps;
    FF_ARRAY(uint32_t) ends; /* of the names being walked */
    struct ff_shared_map_user names;
    FF_ARRAY(struct new_stack) new_stacks; /* of this block, for the stack cache */
    bool unsorted, expect_repeats;
    int64_t position;
};

/* Removes a count from the end of `line`. Returns NULL, or why it cannot. */
static const char *take_count(struct ff_span *line, ff_value *count)
{
    size_t start = line->len;
    while (start && !ff_is_space(line->ptr[start - 1]) && line->ptr[start - 1] != ';')
        start--;
    struct ff_span number = ff_span_from(*line, start);
    *line = ff_span_trim_end(ff_span_head(*line, start));
    switch (ff_value_parse(number, count)) {
    case FF_VALUE_OK:
        return start ? NULL : "a count with no stack";
    case FF_VALUE_NEGATIVE:
        return "a negative count";
    case FF_VALUE_TOO_LARGE:
        *count = FF_VALUE_MAX + 1;
        return NULL;
    default:
        return "no count at the end";
    }
}

static ff_frame_id learn_frame(struct ff_block_worker *worker, struct ff_span name,
                               struct ff_digest key)
{
    struct parser *parser = worker->state;
    struct ff_span bare = name;
    struct ff_frame frame = {.kind = ff_take_kind_suffix(&bare)};
    struct ff_profile *profile = ff_block_lock_frames(worker);
    frame.name = ff_intern(profile, name);
    ff_frame_id id = ff_intern_frame(profile, frame);
    ff_block_unlock_frames(worker);
    if (!worker->profile->failure)
        ff_profile_allocated(worker->profile, ff_shared_map_put(&parser->names, key, id));
    return id;
}

/* Walks on from `caller` through `count` names, of which the first is at `name`. Each ends at one
 * of `ends` from `base`. All are hashed before any is looked up, so that their cache misses
 * overlap.
 */
static ff_ticket walk_batch(struct ff_block_worker *worker, ff_ticket caller, const char *name,
                            const char *base, const uint32_t *ends, size_t count)
{
    struct parser *parser = worker->state;
    struct ff_span names[NAMES_AHEAD];
    struct ff_digest keys[NAMES_AHEAD];
    for (size_t i = 0; i < count; name = base + ends[i++] + 1) {
        names[i] = ff_span_between(name, base + ends[i]);
        keys[i] = ff_quick_digest(name, names[i].len);
        ff_shared_map_prefetch(&parser->names, keys[i]);
    }
    for (size_t i = 0; i < count; i++) {
        ff_frame_id frame = ff_shared_map_get(&parser->names, keys[i]);
        if (frame == FF_NONE)
            frame = learn_frame(worker, names[i], keys[i]);
        caller = ff_path_queue_call(&worker->stacks, caller, frame);
        parser->steps.items[parser->steps.count++] =
            (struct step){(uint32_t)(base + ends[i] - parser->previous.ptr), caller};
    }
    return caller;
}

/* Sorted lines share most of their frames with the line before, which then need no lookup. */
static ff_ticket walk(struct ff_block_worker *worker, struct ff_span stack, size_t shared)
{
    struct parser *parser = worker->state;
    while (parser->steps.count) {
        size_t end = parser->steps.items[parser->steps.count - 1].end;
        if (end < shared || (end == shared && (end == stack.len || stack.ptr[end] == ';')))
            break;
        parser->steps.count--;
    }
    parser->previous = stack;
    const struct step *last =
        parser->steps.count ? &parser->steps.items[parser->steps.count - 1] : NULL;
    ff_ticket caller = last ? last->ticket : FF_ROOT_TICKET;
    struct ff_span rest = ff_span_from(stack, last ? last->end + 1 : 0);
    if (stack.len == (last ? last->end : 0) ||
        !ff_profile_allocated(worker->profile, FF_RESERVE(parser->ends, rest.len + 1)))
        return caller;
    uint32_t *ends = parser->ends.items;
    size_t count = ff_find_all(rest, ';', ends);
    ends[count++] = (uint32_t)rest.len;
    if (!ff_profile_allocated(worker->profile,
                              FF_RESERVE(parser->steps, parser->steps.count + count)))
        return caller;
    for (size_t done = 0; done < count; done += NAMES_AHEAD)
        caller = walk_batch(worker, caller, done ? rest.ptr + ends[done - 1] + 1 : rest.ptr,
                            rest.ptr, ends + done, FF_MIN(count - done, NAMES_AHEAD));
    return caller;
}

/* In unsorted text, and across the files of a merge, whole lines come again instead. */
static ff_ticket ticket_for(struct ff_block_worker *worker, struct ff_span stack, size_t shared)
{
    struct parser *parser = worker->state;
    parser->unsorted |=
        ff_span_compare(ff_span_head(ff_span_from(stack, shared), 1),
                        ff_span_head(ff_span_from(parser->previous, shared), 1)) < 0;
    if (!parser->expect_repeats && (!parser->unsorted || shared >= stack.len / 2))
        return walk(worker, stack, shared);
    struct ff_digest key = ff_digest(stack.ptr, stack.len);
    ff_node_id node = ff_map_get(&worker->profile->stack_cache, key.low, key.high);
    parser->expect_repeats |= node != FF_NONE;
    if (node != FF_NONE)
        return ff_path_queue_known(&worker->stacks, node);
    struct new_stack found = {key, walk(worker, stack, shared)};
    ff_profile_allocated(worker->profile, FF_PUSH(parser->new_stacks, found));
    return found.ticket;
}

static void remember_stacks(struct ff_block_worker *worker)
{
    struct parser *parser = worker->state;
    struct ff_profile *profile = worker->profile;
    ff_path_queue_settle(&worker->stacks, &worker->lane);
    for (size_t i = 0; i < parser->new_stacks.count && !profile->failure; i++) {
        struct new_stack found = parser->new_stacks.items[i];
        ff_profile_allocated(profile,
                             ff_map_put(&profile->stack_cache, found.key.low, found.key.high,
                                        ff_ticket_node(&worker->stacks, found.ticket)));
    }
    parser->new_stacks.count = 0;
}

/* A name may start with '#', as JavaScript's private methods do. */
static bool is_comment(struct ff_span line)
{
    ff_span_eat(&line, FF_BYTE_ORDER_MARK);
    line = ff_span_trim_start(line);
    if (!ff_span_eat(&line, "#"))
        return false;
    if (!line.len || !ff_is_word(line.ptr[0]) || take_count(&line, &(ff_value){0}))
        return true;
    return ff_span_index(line, ';') == FF_NOT_FOUND &&
           (ff_span_ends(line, ":") || ff_span_ends(line, "="));
}

/* The first `shared` bytes of the line are those of the previous stack. */
static void parse_line(struct ff_block_worker *worker, struct ff_span line, size_t shared)
{
    const struct layout *layout = worker->shared;
    struct parser *parser = worker->state;
    struct ff_span stack = line;
    ff_value counts[2];
    for (unsigned i = layout->counts; i-- > 0;) {
        const char *fault = take_count(&stack, &counts[i]);
        if (fault) {
            ff_block_skip(worker, line, fault);
            return;
        }
    }
    stack = ff_span_trim_start(stack);
    /* A last frame whose name is one blank is not a stray separator. */
    if (ff_span_ends(stack, ";") &&
        ff_span_starts(ff_span_between(stack.ptr + stack.len, line.ptr + line.len), "  "))
        stack.len++;
    ff_span_eat_end(&stack, ";");
    ff_span_eat(&stack, FF_BYTE_ORDER_MARK);
    if (ff_span_starts(stack, "#") && ff_span_index(stack, ';') == FF_NOT_FOUND) {
        ff_block_skip(worker, line, "taken for a comment, though it ends in a number");
        return;
    }
    shared = stack.ptr == line.ptr ? FF_MIN(shared, stack.len)
                                   : ff_common_prefix(stack, parser->previous);
    ff_ticket ticket = ticket_for(worker, stack, shared);
    int64_t time = layout->ordered ? parser->position++ : -1;
    for (unsigned i = 0; i < layout->counts; i++)
        ff_block_add(worker, &(struct ff_block_sample){ticket, 0, i, 0, time, counts[i]});
}

static void add_columns(struct ff_profile *profile, const struct layout *layout)
{
    if (layout->counts == 1) {
        ff_column(profile, FF_SPAN(""), "", false);
        return;
    }
    ff_add_column(profile, (struct ff_column){.side = FF_SIDE_BEFORE});
    profile->primary = ff_add_column(profile, (struct ff_column){.side = FF_SIDE_AFTER});
}

static size_t parse_block(struct ff_block_worker *worker)
{
    struct parser *parser = worker->state;
    parser->previous = FF_SPAN("");
    parser->steps.count = 0;
    if (!worker->profile->columns.count) {
        add_columns(worker->profile, worker->shared);
        parser->expect_repeats = worker->profile->nodes.count > 1;
    }
    parser->names.map = &worker->lane.tree->profile->folded_names;
    size_t lines = 0;
    for (struct ff_span rest = worker->block; rest.len && !worker->profile->failure; lines++) {
        /* What the previous stack has too holds no newline, and need not be searched. */
        size_t shared = ff_common_prefix(rest, parser->previous);
        struct ff_span after = ff_span_from(rest, shared);
        size_t len = shared + ff_span_split(&after, '\n').len;
        struct ff_span line = ff_span_trim_end(ff_span_head(rest, len));
        rest = after;
        if (line.len && !is_comment(line))
            parse_line(worker, line, shared);
    }
    remember_stacks(worker);
    return lines;
}

static void release(struct ff_block_worker *worker)
{
    struct parser *parser = worker->state;
    free(parser->steps.items);
    free(parser->ends.items);
    free(parser->new_stacks.items);
    ff_shared_map_leave(&parser->names);
}

static bool read_lines(struct ff_read *read, unsigned counts)
{
    static const struct ff_block_parser parser = {
        .state_size = sizeof(struct parser), .parse = parse_block, .release = release};
    struct layout layout = {counts, counts == 1 && (read->profile->wants & FF_WANT_ORDER)};
    if (layout.ordered)
        read->profile->timeline.clock = FF_CLOCK_ORDER;
    return ff_read_blocks(read, &parser, &layout, layout.ordered);
}

struct census {
    size_t other, counted, paired, nested, indented;
    size_t records; /* lines that end in a number, but read as a log, a table or a setting */
};

enum role { AS_DIFF_STACK = 1, AS_PLAIN_STACK = 2, AS_CALLER = 4 };

/* Adds a role to those in which `text` has been seen, and returns the earlier ones. */
static unsigned note_role(struct ff_map *seen, struct ff_span text, enum role role)
{
    struct ff_digest key = ff_digest(text.ptr, text.len);
    uint32_t roles = ff_map_get(seen, key.low, key.high);
    roles = roles == FF_NONE ? 0 : roles;
    return ff_map_put(seen, key.low, key.high, roles | role) ? roles : 0;
}

/* Where every line ends in two numbers: whether the first is part of a name. It is if a stack comes
 * twice, which it does not in a diff, or if a name with that number also calls something. */
static bool names_end_in_numbers(struct ff_span head, bool whole)
{
    struct ff_map seen = {0};
    bool found = false;
    ff_value count;
    for (struct ff_span line; !found && ff_probe_line(&head, whole, &line);) {
        if (is_comment(line) || take_count(&line, &count))
            continue;
        found = note_role(&seen, line, AS_PLAIN_STACK) & AS_CALLER;
        take_count(&line, &count);
        found |= (note_role(&seen, line, AS_DIFF_STACK) & AS_DIFF_STACK) != 0;
        for (struct ff_span rest = line; rest.len;) {
            struct ff_span name = ff_span_split(&rest, ';');
            struct ff_span path = ff_span_between(line.ptr, name.ptr + name.len);
            if (rest.len && name.len && ff_is_digit(name.ptr[name.len - 1]) &&
                !take_count(&name, &count))
                found |= (note_role(&seen, path, AS_CALLER) & AS_PLAIN_STACK) != 0;
        }
    }
    ff_map_free(&seen);
    return found;
}

static bool has_time_of_day(struct ff_span text)
{
    for (size_t i = 2; i + 5 < text.len; i++)
        if (text.ptr[i] == ':' && text.ptr[i + 3] == ':' && ff_is_digit(text.ptr[i - 1]) &&
            ff_is_digit(text.ptr[i - 2]) && ff_is_digit(text.ptr[i + 1]) &&
            ff_is_digit(text.ptr[i + 2]) && ff_is_digit(text.ptr[i + 4]))
            return true;
    return false;
}

static bool is_figure_byte(char c)
{
    return ff_is_digit(c) || c == '.' || c == ',' || c == '-' || c == '%' || c == '/';
}

/* Whether text joins two names with a semicolon. Prose and code put a blank after theirs. */
static bool is_nested(struct ff_span stack)
{
    for (ff_span_split(&stack, ';'); stack.len; ff_span_split(&stack, ';'))
        if (!ff_is_space(stack.ptr[0]))
            return true;
    return false;
}

/* Whether what precedes a line's last number is unlike any stack. */
static bool is_record(struct ff_span text)
{
    text = ff_span_trim(text);
    if (is_nested(text))
        return ff_span_ends(text, ";") && has_time_of_day(ff_span_split(&text, ';'));
    if (!text.len || has_time_of_day(text) || ff_span_has(text, "=\"") || ff_span_has(text, "  ") ||
        ff_span_has(text, " = ") || ff_span_has(text, ": ") ||
        ff_span_index(FF_SPAN(":=,-"), text.ptr[text.len - 1]) != FF_NOT_FOUND)
        return true;
    struct ff_span first = ff_span_word(&text);
    size_t figures = 0, words = 0;
    for (struct ff_span word; (word = ff_span_word(&text)).len;) {
        figures += ff_span_all(word, is_figure_byte);
        words += ff_span_all(word, ff_is_alpha);
    }
    return figures > 2 || words > 3 || (ff_span_all(first, is_figure_byte) && first.len < 12);
}

/* A table with a row of headings, and the same separator before its numbers as between those. */
static bool is_table(struct ff_span head, bool whole, char separator)
{
    size_t rows = 0, width = 0;
    for (struct ff_span line; ff_probe_line(&head, whole, &line) && line.len; rows++) {
        size_t cells = 0;
        struct ff_span cell = line;
        for (; line.len; cells++)
            cell = ff_span_split(&line, separator);
        bool number = ff_span_all(cell, is_figure_byte);
        if (rows ? cells != width || !number : cells < 2 || number)
            return false;
        width = cells;
    }
    return rows > 1;
}

static struct census take_census(struct ff_span head, bool whole)
{
    struct census census = {0};
    ff_value count;
    for (struct ff_span rest = head, line; ff_probe_line(&rest, whole, &line);) {
        if (!line.len || is_comment(line))
            continue;
        /* A count alone on a line, among other lines, suggests a tracer's output and not folded
         * text. */
        if (take_count(&line, &count) || (!line.len && census.other)) {
            census.other++;
            continue;
        }
        census.counted++;
        census.indented += ff_is_space(line.ptr[0]);
        census.nested += is_nested(line);
        census.records += is_record(line);
        size_t start = ff_span_last_index(line, ';') + 1;
        census.paired += !take_count(&line, &count) && (line.len > start || !start);
    }
    if (census.paired == census.counted && names_end_in_numbers(head, whole))
        census.paired = 0;
    if (census.other == 1 && (is_table(head, whole, ';') || is_table(head, whole, '\t')))
        census.records = census.counted;
    return census;
}

static enum ff_match match_for(struct census census, bool whole)
{
    if (!census.counted ||
        (census.counted < census.other && census.nested * 4 < census.other && census.other > 8))
        return FF_MATCH_NO;
    /* Any text has lines that end in a number. Without stacks, most must be a name and one.
     */
    size_t plain = census.counted - census.records;
    if (plain <= census.records ||
        (census.nested * 4 < census.counted &&
         plain <= census.other * (census.other > MAX_TITLE_LINES ? 4 : 1)))
        return FF_MATCH_NO;
    if (!census.other && !census.indented && census.nested * 2 > census.counted &&
        (whole || census.counted > census.paired || census.counted >= 32))
        return FF_MATCH_CERTAIN;
    bool clean =
        !census.other || (census.nested > census.other && census.counted > 4 * census.other);
    return clean && (whole || census.counted >= 32) ? FF_MATCH_LIKELY : FF_MATCH_WEAK;
}

/* A name may end in a number, so only input whose every line has two numbers is a diff. */
static enum ff_match looks_folded(struct ff_span head, bool whole)
{
    struct census census = take_census(head, whole);
    return census.paired == census.counted ? FF_MATCH_NO : match_for(census, whole);
}

static enum ff_match looks_like_diff(struct ff_span head, bool whole)
{
    struct census census = take_census(head, whole);
    enum ff_match match = census.paired == census.counted ? match_for(census, whole) : FF_MATCH_NO;
    return whole || head.len >= DIFF_EVIDENCE ? match : FF_MIN(match, FF_MATCH_WEAK);
}

static bool read_folded(struct ff_read *read)
{
    return read_lines(read, 1);
}

static bool read_diff(struct ff_read *read)
{
    return read_lines(read, 2);
}

const struct ff_reader ff_folded_reader = {
    .name = "folded",
    .summary = "folded stacks, as the stackcollapse scripts, BCC -f and py-spy write them",
    .probe = looks_folded,
    .read = read_folded,
};

const struct ff_reader ff_diff_reader = {
    .name = "diff",
    .summary = "folded stacks with a before and an after count",
    .probe = looks_like_diff,
    .read = read_diff,
};
