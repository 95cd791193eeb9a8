/* bpftrace maps: "@name[key, key]: value", where a key that is a stack takes a line for each frame.
 * Which maps hold stacks, and which key is the kernel's, shows only over a whole map, so entries
 * are gathered first and added at the end. With -f json, a key is the same text in a string. */
#include "filters/read/json/input.h"
#include "filters/read/text/printed.h"

enum { MAX_KEYS = 32 };

struct map {
    uint32_t kernel_keys; /* a bit for each key that was seen to be a kernel stack */
    size_t entries;
    bool has_stacks;
};

struct key {
    size_t first, count; /* in the parser's frames */
    unsigned position;
    bool is_stack;
};

struct entry {
    ff_value value;
    size_t first_key, key_count;
    uint32_t map;
};

struct parser {
    struct ff_read *read;
    struct ff_printed_stack stack; /* the frames of all entries */
    struct ff_strtab map_names;
    FF_ARRAY(struct map) maps;
    FF_ARRAY(struct key) keys;
    FF_ARRAY(struct entry) entries;
    struct entry entry;
    bool open, in_stack;
    unsigned position;
};

/* Removes "@name[" from `line` and returns "@name", or nothing. */
static struct ff_span take_map_name(struct ff_span *line)
{
    struct ff_span rest = ff_span_trim_start(*line);
    ff_span_eat(&rest, "^C");
    size_t len = 1;
    while (len < rest.len && ff_is_word(rest.ptr[len]))
        len++;
    if (len >= rest.len || rest.ptr[0] != '@' || rest.ptr[len] != '[')
        return FF_SPAN("");
    *line = ff_span_from(rest, len + 1);
    return ff_span_head(rest, len);
}

static void push_frame(struct parser *parser, ff_frame_id frame, bool is_stack)
{
    struct key key = {parser->stack.frames.count, 0, parser->position, is_stack};
    if (!(is_stack && parser->in_stack) &&
        !ff_profile_allocated(parser->read->profile, FF_PUSH(parser->keys, key)))
        return;
    parser->in_stack = is_stack;
    ff_printed_push(&parser->stack, frame);
    parser->keys.items[parser->keys.count - 1].count++;
}

static void parse_frame(struct parser *parser, struct ff_span line)
{
    struct ff_printed_frame frame = {.symbol = ff_span_trim(line)};
    /* Perf mode: "ADDRESS name+offset (module)", with no module for the kernel. */
    struct ff_span rest = frame.symbol, address = ff_span_word(&rest);
    bool in_kernel = false;
    if (rest.len && ff_span_all(address, ff_is_hex) && (line.ptr[0] == '\t' || address.len >= 6)) {
        frame.symbol = ff_span_trim(rest);
        in_kernel = address.len == 16 && ff_span_starts(address, "ffff");
        size_t at = ff_find_last(frame.symbol, " (/");
        at = at == FF_NOT_FOUND ? ff_find_last(frame.symbol, " (") : at;
        if (!in_kernel && at != FF_NOT_FOUND && ff_span_ends(frame.symbol, ")")) {
            frame.module = ff_span_from(ff_span_head(frame.symbol, frame.symbol.len - 1), at + 2);
            frame.symbol.len = at;
        }
    }
    /* With debug information: "[inlined] name@file:line". */
    if (ff_span_eat(&frame.symbol, "[inlined] "))
        frame.kind = FF_KIND_INLINED;
    size_t mark = ff_span_last_index(frame.symbol, '@');
    if (mark != FF_NOT_FOUND && ff_split_place(&frame, ff_span_from(frame.symbol, mark + 1)))
        frame.symbol.len = mark;
    ff_split_offset(&frame);
    if (in_kernel || ff_is_kernel_entry(frame.symbol))
        parser->maps.items[parser->entry.map].kernel_keys |= 1U << parser->position;
    parser->maps.items[parser->entry.map].has_stacks = true;
    push_frame(parser, ff_printed_frame(&parser->stack, frame), true);
}

static void parse_keys(struct parser *parser, struct ff_span text, const char *separator)
{
    for (;;) {
        size_t comma = ff_span_find(text, separator);
        if (comma == FF_NOT_FOUND && ff_span_ends(text, ","))
            comma = text.len - 1;
        struct ff_span key = ff_span_trim(ff_span_head(text, comma));
        if (key.len)
            push_frame(parser, ff_printed_word(&parser->stack, key, FF_KIND_PROCESS), false);
        if (comma == FF_NOT_FOUND)
            return;
        parser->position = FF_MIN(parser->position + 1, MAX_KEYS - 1);
        parser->in_stack = false;
        text = ff_span_from(text, comma + strlen(separator));
    }
}

static void close_entry(struct parser *parser, struct ff_span line, struct ff_span value)
{
    struct map *map = &parser->maps.items[parser->entry.map];
    const char *fault;
    parser->open = false;
    /* stats() prints "count 2, average 5, total 10", or since 0.24 a record that ends in
     * ".total = 10 }". */
    if (ff_span_has(value, ", total ") ||
        (ff_span_has(value, ", .total = ") && ff_span_eat_end(&value, "}")))
        value = ff_span_last_word(&value);
    if (!ff_is_count(value, &parser->entry.value, &fault))
        fault = "a value that is not a number; aggregate with count() or sum()";
    if (fault) {
        if (map->has_stacks)
            ff_read_skip(parser->read, line, fault);
        return;
    }
    map->entries++;
    parser->entry.key_count = parser->keys.count - parser->entry.first_key;
    ff_profile_allocated(parser->read->profile, FF_PUSH(parser->entries, parser->entry));
}

static bool open_entry(struct parser *parser, struct ff_span name)
{
    uint32_t map = ff_strtab_intern(&parser->map_names, name);
    parser->entry = (struct entry){.first_key = parser->keys.count, .map = map};
    parser->position = 0;
    parser->in_stack = false;
    parser->open = ff_profile_allocated(
        parser->read->profile,
        map != FF_NONE && (map < parser->maps.count || FF_PUSH(parser->maps, (struct map){0})));
    return parser->open;
}

static void parse_line(struct parser *parser, struct ff_span line)
{
    struct ff_span rest = line, name = take_map_name(&rest), text = ff_span_trim(line);
    size_t end = ff_find_last(rest, "]:");
    if (name.len) {
        if (parser->open)
            ff_read_skip(parser->read, line, "the entry before this one has no value");
        if (!open_entry(parser, name))
            return;
    } else if (!parser->open) {
        if (end != FF_NOT_FOUND && (text.ptr[0] == ']' || text.ptr[0] == ','))
            ff_read_skip(parser->read, line, "the end of an entry with no start");
        return;
    } else if (text.ptr[0] != ',' && text.ptr[0] != ']') {
        struct ff_span value = ff_span_from(line, end == FF_NOT_FOUND ? line.len : end + 2);
        bool closes = ff_span_all(ff_span_trim(value), ff_is_digit);
        parse_frame(parser, closes ? ff_span_head(line, end) : line);
        if (closes)
            close_entry(parser, line, value);
        return;
    }
    parse_keys(parser, ff_span_head(rest, end), ", ");
    if (end != FF_NOT_FOUND)
        close_entry(parser, line, ff_span_from(rest, end + 2));
}

static ff_node_id add_stack(struct parser *parser, ff_node_id node, struct key key,
                            enum ff_kind kind)
{
    struct ff_profile *profile = parser->read->profile;
    for (size_t i = key.count; i-- > 0;) {
        ff_frame_id frame = parser->stack.frames.items[key.first + i];
        if (kind && !profile->frames.items[frame].kind)
            frame = ff_frame_as_kind(profile, frame, kind);
        node = ff_child(profile, node, frame);
    }
    return node;
}

/* Plain keys go to the root, then user stacks, then kernel stacks. Of two stacks that look alike
 * the first is the inner one, as in the usual @[kstack, ustack]. */
static ff_node_id add_keys(struct parser *parser, const struct entry *entry)
{
    uint32_t kernel_keys = parser->maps.items[entry->map].kernel_keys;
    size_t from = entry->first_key, to = from + entry->key_count;
    ff_node_id node = FF_ROOT;
    for (size_t i = from; i < to; i++)
        if (!parser->keys.items[i].is_stack)
            node = add_stack(parser, node, parser->keys.items[i], FF_KIND_UNKNOWN);
    for (unsigned kernel = 0; kernel < 2; kernel++) {
        enum ff_kind kind = kernel        ? FF_KIND_KERNEL
                            : kernel_keys ? FF_KIND_NATIVE
                                          : FF_KIND_UNKNOWN;
        for (size_t i = to; i-- > from;) {
            struct key key = parser->keys.items[i];
            if (key.is_stack && (kernel_keys >> key.position & 1) == kernel)
                node = add_stack(parser, node, key, kind);
        }
    }
    return node;
}

static void add_entries(struct parser *parser)
{
    struct ff_profile *profile = parser->read->profile;
    bool any_stacks = false;
    for (size_t i = 0; i < parser->maps.count; i++)
        any_stacks |= parser->maps.items[i].has_stacks;
    for (size_t i = 0; any_stacks && i < parser->maps.count; i++)
        if (!parser->maps.items[i].has_stacks && parser->maps.items[i].entries)
            ff_note(parser->read->diag, "%s: left out %.*s, which holds no stacks",
                    parser->read->source->name, FF_SHOW(parser->map_names.texts.items[i]));
    for (size_t i = 0; i < parser->entries.count && !profile->failure; i++) {
        const struct entry *entry = &parser->entries.items[i];
        if (any_stacks && !parser->maps.items[entry->map].has_stacks)
            continue;
        struct ff_span name = parser->map_names.texts.items[entry->map];
        ff_column_id column = ff_column(profile, name, "", false);
        ff_add(profile, ff_row(profile, add_keys(parser, entry), 0, column), entry->value, 0);
    }
}

/* A number, or the "total" of stats(). Anything else is returned for close_entry() to refuse. */
static struct ff_span json_value(struct ff_json *json)
{
    struct ff_span value = FF_SPAN("");
    bool is_record = ff_json_peek(json) == '{';
    for (bool more = !is_record || ff_json_enter(json, '{'); more;
         more = is_record && ff_json_more(json, '}')) {
        bool wanted = !is_record || ff_span_is(ff_json_key(json), "total");
        const char *start = ff_json_skip(json);
        if (wanted && json->at)
            value = ff_span_between(start, json->at);
    }
    return value;
}

static void read_json_map(struct parser *parser, struct ff_json *json, struct ff_span name)
{
    for (bool more = ff_json_enter(json, '{'); more && open_entry(parser, name);
         more = ff_json_more(json, '}')) {
        for (struct ff_span key = ff_json_key(json); key.len;) {
            struct ff_span line = ff_span_split(&key, '\n');
            if (ff_indent(line) && ff_indent(line) < line.len)
                parse_frame(parser, line);
            else
                parse_keys(parser, line, ",");
        }
        close_entry(parser, name, json_value(json));
    }
}

/* {"type": "map", "data": {"@name": {KEY: VALUE}}}, among records of other types. */
static void read_json_record(struct parser *parser, struct ff_json *json)
{
    struct ff_profile *profile = parser->read->profile;
    bool lost = false;
    for (bool more = ff_json_enter(json, '{'); more; more = ff_json_more(json, '}')) {
        struct ff_span key = ff_json_key(json);
        if (ff_span_is(key, "type")) {
            lost = ff_span_is(ff_json_string(json), "lost_events");
        } else if (!ff_span_is(key, "data") || ff_json_peek(json) != '{') {
            ff_json_skip(json);
        } else {
            for (bool map = ff_json_enter(json, '{'); map; map = ff_json_more(json, '}')) {
                struct ff_span name = ff_string(profile, ff_intern(profile, ff_json_key(json)));
                if (ff_span_starts(name, "@") && ff_json_peek(json) == '{')
                    read_json_map(parser, json, name);
                else if (lost && ff_span_is(name, "events"))
                    profile->lost += (uint64_t)ff_json_integer(json);
                else
                    ff_json_skip(json);
            }
        }
    }
}

/* The output of a traced command, and the terminal's ^C, may stand between the records. */
static bool read_json(struct parser *parser)
{
    struct ff_json json = {0};
    struct ff_span text;
    if (!ff_source_all(parser->read->source, FF_MAX_WHOLE_INPUT, &text))
        return false;
    ff_json_init(&json, text, parser->read->err);
    json.stop_reason = &parser->read->profile->failure;
    while (ff_json_peek(&json)) {
        struct ff_span rest = ff_span_between(json.at, text.ptr + text.len);
        ff_span_eat(&rest, "^C");
        bool is_record = ff_span_starts(rest, "{");
        if (!is_record)
            ff_span_split(&rest, '\n');
        json.at = rest.ptr;
        if (is_record)
            read_json_record(parser, &json);
    }
    return ff_json_finish(&json);
}

static bool is_json(struct ff_span head)
{
    head = ff_span_head(head, 4096);
    return ff_json_starts_object(head) && ff_json_has_key(head, "type") &&
           ff_json_has_key(head, "data") &&
           (ff_span_has(head, "\"attached_probes\"") ||
            (ff_span_has(head, "\"@") &&
             (ff_span_has(head, "\"map\"") || ff_span_has(head, "\"stats\""))));
}

static bool read_bpftrace(struct ff_read *read)
{
    struct parser parser = {.read = read, .stack = ff_printed_stack_for(read)};
    bool json = is_json(ff_source_peek(read->source, 4096)), ok = !json || read_json(&parser);
    for (struct ff_span line; !json && ff_printed_line(read, &parser.stack, &line);)
        if (ff_span_trim(line).len)
            parse_line(&parser, ff_span_trim_end(line));
    if (parser.open)
        ff_read_skip(read, FF_SPAN(""), "the input ends within an entry");
    add_entries(&parser);
    ff_printed_free(&parser.stack);
    ff_strtab_free(&parser.map_names);
    free(parser.maps.items);
    free(parser.keys.items);
    free(parser.entries.items);
    return ok;
}

static enum ff_match looks_like_bpftrace(struct ff_span head, bool whole)
{
    if (is_json(head))
        return FF_MATCH_CERTAIN;
    enum ff_match match = FF_MATCH_NO;
    for (struct ff_span line; ff_probe_line(&head, whole, &line);) {
        if (take_map_name(&line).len &&
            (!line.len || ff_span_ends(line, ",") || ff_span_has(line, "]: ")))
            return FF_MATCH_LIKELY;
        if ((ff_span_starts(line, "Attaching ") || ff_span_starts(line, "Attached ")) &&
            ff_span_has(line, " probe"))
            match = FF_MATCH_WEAK;
    }
    return match;
}

const struct ff_reader ff_bpftrace_reader = {
    .name = "bpftrace",
    .summary = "bpftrace maps keyed by kstack or ustack, as text or JSON",
    .probe = looks_like_bpftrace,
    .read = read_bpftrace,
};
