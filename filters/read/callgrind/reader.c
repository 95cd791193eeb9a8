/* The Callgrind format, which Cachegrind, Xdebug and others write too: lines such as "fn=name" set
 * the place, and lines of numbers give a position and a cost for each event. After "calls=", that
 * cost is the calls'. */
#include "filters/read/callgrind/graph.h"
#include "filters/read/text/printed.h"
#include "filters/read/units.h"
#include "profile/origin.h"
#include "symbols/signature.h"
#include "symbols/tidy.h"

enum { MAX_EVENTS = 64, MAX_POSITIONS = 3 };

/* Each kind of name has its own numbers for "(12) name". */
enum name_kind { OBJECT, FILE_NAME, FUNCTION, NAME_KINDS };

struct parser {
    struct ff_read *read;
    struct ff_profile *profile;
    struct ff_call_graph graph;
    struct ff_map names, function_ids, entry_ids;
    FF_ARRAY(struct ff_frame) functions;
    struct ff_buf text;
    const char *fault;
    bool xdebug, has_calls;

    uint32_t fields[MAX_EVENTS]; /* the event of each cost on a line */
    size_t field_count, position_count, line_position;
    uint64_t positions[MAX_POSITIONS], last_costs[MAX_EVENTS];
    uint64_t summary[MAX_EVENTS]; /* by event */

    ff_str current[NAME_KINDS], called[NAME_KINDS]; /* `called` is FF_NONE where it is not set */
    ff_str inlined_file;
    uint32_t function, callee;
    uint64_t calls;
};

static bool parse_number(struct ff_span word, uint64_t *number)
{
    return ff_span_starts(word, "0x") ? ff_span_hex_to_u64(word, number)
                                      : ff_span_to_u64(word, number);
}

/* "12", or "+3", "-3" and "*", which are relative to what `*value` holds. */
static bool parse_relative(struct ff_span word, uint64_t *value)
{
    if (ff_span_is(word, "*"))
        return true;
    bool up = ff_span_eat(&word, "+"), down = !up && ff_span_eat(&word, "-");
    uint64_t number;
    if (!parse_number(word, &number))
        return false;
    *value = up ? *value + number : down ? *value - FF_MIN(number, *value) : number;
    return true;
}

static ff_str parse_name(struct parser *p, enum name_kind kind, struct ff_span text)
{
    struct ff_span rest = text;
    uint64_t id;
    if (!ff_span_eat(&rest, "(") || !ff_span_to_u64(ff_span_split(&rest, ')'), &id))
        return ff_intern(p->profile, text);
    rest = ff_span_trim(rest);
    ff_str name = rest.len ? ff_intern(p->profile, rest) : ff_map_get(&p->names, kind, id);
    if (rest.len)
        ff_profile_allocated(p->profile, ff_map_put(&p->names, kind, id, name));
    if (name != FF_NONE)
        return name;
    ff_read_skip(p->read, text, "a number for a name that was never given");
    return ff_intern_text(p->profile, "[unknown]");
}

/* Valgrind's word for a file or object that it does not know. */
static ff_str known(const struct parser *p, ff_str name)
{
    return ff_span_is(ff_string(p->profile, name), "???") ? 0 : name;
}

static struct ff_frame function_frame(struct parser *p, const ff_str *names)
{
    struct ff_frame frame = {.name = names[FUNCTION],
                             .module = known(p, names[OBJECT]),
                             .file = known(p, names[FILE_NAME])};
    frame.kind = p->xdebug ? FF_KIND_INTERPRETED : frame.module ? FF_KIND_NATIVE : FF_KIND_UNKNOWN;
    struct ff_span whole = ff_string(p->profile, frame.name), symbol = whole;
    /* Callgrind counts the deeper levels of a recursion as a function of their own, "name'2". */
    size_t quote = ff_span_last_index(whole, '\'');
    if (quote != FF_NOT_FOUND && ff_span_all(ff_span_from(whole, quote + 1), ff_is_digit))
        symbol.len = quote;
    if (p->read->options->text.keep_arguments || ff_span_is(symbol, "(below main)") ||
        !ff_may_have_signature(symbol) || !ff_arguments_of(symbol).len || ff_span_has(symbol, ")'"))
        return frame;
    p->text.len = 0;
    ff_tidy_name(&p->text, symbol);
    ff_buf_span(&p->text, ff_span_from(whole, symbol.len));
    frame.name = ff_intern(p->profile, ff_buf_view(&p->text));
    frame.symbol = ff_intern(p->profile, symbol);
    return frame;
}

static uint32_t function_named(struct parser *p, const ff_str *names)
{
    uint64_t place = (uint64_t)names[OBJECT] << 32 | names[FILE_NAME];
    uint32_t id = ff_map_get(&p->function_ids, place, names[FUNCTION]);
    if (id != FF_NONE)
        return id;
    id = (uint32_t)p->functions.count;
    return ff_profile_allocated(p->profile,
                                FF_PUSH(p->functions, function_frame(p, names)) &&
                                    ff_map_put(&p->function_ids, place, names[FUNCTION], id))
               ? id
               : FF_NONE;
}

/* The entry for the current place and callee; FF_NONE if memory ran out. */
static uint32_t current_entry(struct parser *p)
{
    struct ff_frame frame = p->functions.items[p->function];
    if (p->profile->wants & FF_WANT_LINES) {
        uint64_t line = p->line_position < p->position_count ? p->positions[p->line_position] : 0;
        frame.file = known(p, p->inlined_file);
        frame.line = line <= UINT32_MAX ? (uint32_t)line : 0;
    }
    uint64_t who = (uint64_t)p->function << 32 | p->callee;
    uint64_t where = (uint64_t)frame.file << 32 | frame.line;
    uint32_t id = ff_map_get(&p->entry_ids, who, where);
    if (id != FF_NONE)
        return id;
    id = (uint32_t)p->graph.entries.count;
    struct ff_graph_entry entry = {p->function, p->callee, ff_intern_frame(p->profile, frame), 0};
    return ff_profile_allocated(p->profile, FF_PUSH(p->graph.entries, entry) &&
                                                ff_map_put(&p->entry_ids, who, where, id))
               ? id
               : FF_NONE;
}

static void add_up(struct parser *p, uint32_t event, uint64_t *sum, uint64_t cost)
{
    if (cost > INT64_MAX / p->graph.events.items[event].scale - *sum)
        p->fault = "a cost is above the limit of 2^63";
    else
        *sum += cost;
}

static void add_cost(struct parser *p, uint32_t event, uint32_t entry, uint64_t cost)
{
    ff_graph_costs *costs = &p->graph.events.items[event].costs;
    if (!cost || !ff_profile_allocated(p->profile, FF_RESERVE(*costs, (size_t)entry + 1)))
        return;
    while (costs->count <= entry)
        costs->items[costs->count++] = 0;
    add_up(p, event, &costs->items[entry], cost);
}

/* Returns what is wrong with the line, or NULL. */
static const char *parse_costs(struct parser *p, struct ff_span text)
{
    for (size_t i = 0; i < p->position_count; i++)
        if (!parse_relative(ff_span_word(&text), &p->positions[i]))
            return "not a position";
    size_t count = 0;
    for (struct ff_span word; (word = ff_span_word(&text)).len; count++) {
        if (count == p->field_count)
            return "more costs than events";
        /* Xdebug 2 gives a function that frees memory a negative cost. */
        if (p->xdebug)
            p->last_costs[count] = 0;
        if (!parse_relative(word, &p->last_costs[count]))
            return "not a cost";
    }
    if (p->function == FF_NONE)
        return "a cost outside any function";
    uint32_t entry = current_entry(p);
    if (entry == FF_NONE)
        return NULL;
    p->graph.entries.items[entry].calls += p->calls;
    for (size_t i = 0; i < count; i++)
        add_cost(p, p->fields[i], entry, p->last_costs[i]);
    return NULL;
}

/* Xdebug 3 and pprof put the unit in the name: "Time_(10ns)", "cpu(ms)". */
static struct ff_unit unit_of(const struct parser *p, struct ff_span event)
{
    struct ff_span inner = event;
    ff_span_split(&inner, '(');
    if (ff_span_eat_end(&inner, ")")) {
        uint64_t factor = ff_span_eat(&inner, "10") ? 10 : 1;
        struct ff_unit unit = ff_base_unit(inner);
        if (unit.name)
            return (struct ff_unit){unit.name, unit.scale * factor};
    }
    if (p->xdebug)
        return ff_base_unit(ff_span_is(event, "Time") ? FF_SPAN("us") : FF_SPAN("bytes"));
    bool instructions = ff_span_is(event, "Ir") || ff_span_is(event, "Instructions");
    return (struct ff_unit){instructions ? "instructions" : "events", 1};
}

static void parse_events(struct parser *p, struct ff_span text)
{
    p->field_count = 0;
    for (struct ff_span name; (name = ff_span_word(&text)).len && !p->profile->failure;) {
        struct ff_unit unit = unit_of(p, name);
        ff_column_id column = ff_column(p->profile, name, unit.name ? unit.name : "", false);
        uint32_t event = 0;
        while (event < p->graph.events.count && p->graph.events.items[event].column != column)
            event++;
        if (event == MAX_EVENTS || p->field_count == MAX_EVENTS) {
            p->fault = "it has more events than the limit of 64";
            return;
        }
        struct ff_graph_event added = {.column = column, .scale = unit.scale};
        if (event < p->graph.events.count ||
            ff_profile_allocated(p->profile, FF_PUSH(p->graph.events, added)))
            p->fields[p->field_count++] = event;
    }
}

static void parse_header(struct parser *p, struct ff_span key, struct ff_span value)
{
    if (ff_span_is(key, "events")) {
        parse_events(p, value);
    } else if (ff_span_is(key, "positions")) {
        p->line_position = MAX_POSITIONS;
        for (p->position_count = 0; value.len && p->position_count < MAX_POSITIONS;
             p->position_count++)
            if (ff_span_is(ff_span_word(&value), "line"))
                p->line_position = p->position_count;
    } else if (ff_span_is(key, "summary")) {
        uint64_t cost;
        for (size_t i = 0; i < p->field_count && parse_number(ff_span_word(&value), &cost); i++)
            add_up(p, p->fields[i], &p->summary[p->fields[i]], cost);
    } else if (ff_span_is(key, "creator")) {
        p->xdebug = ff_span_starts(value, "xdebug");
    } else if (ff_span_is(key, "cmd")) {
        ff_set_command(p->profile, value, ' ');
    }
}

/* The object and file of a callee are the caller's unless they were given for this call. */
static void start_call(struct parser *p, struct ff_span value)
{
    ff_str names[NAME_KINDS] = {p->current[OBJECT], p->inlined_file, p->called[FUNCTION]};
    for (enum name_kind kind = OBJECT; kind < FUNCTION; kind++) {
        names[kind] = p->called[kind] == FF_NONE ? names[kind] : p->called[kind];
        p->called[kind] = FF_NONE;
    }
    if (names[FUNCTION] == FF_NONE)
        names[FUNCTION] = ff_intern_text(p->profile, "[unknown]");
    if (!parse_number(ff_span_word(&value), &p->calls))
        p->calls = 0;
    p->callee = function_named(p, names);
    p->has_calls = true;
}

static bool parse_setting(struct parser *p, struct ff_span key, struct ff_span value)
{
    if (ff_span_is(key, "fn")) {
        p->current[FUNCTION] = parse_name(p, FUNCTION, value);
        p->inlined_file = p->current[FILE_NAME];
        p->function = function_named(p, p->current);
    } else if (ff_span_is(key, "fl")) {
        p->inlined_file = p->current[FILE_NAME] = parse_name(p, FILE_NAME, value);
    } else if (ff_span_is(key, "fi") || ff_span_is(key, "fe")) {
        p->inlined_file = parse_name(p, FILE_NAME, value);
    } else if (ff_span_is(key, "ob")) {
        p->current[OBJECT] = parse_name(p, OBJECT, value);
    } else if (ff_span_is(key, "cfn")) {
        p->called[FUNCTION] = parse_name(p, FUNCTION, value);
    } else if (ff_span_is(key, "cfi") || ff_span_is(key, "cfl")) {
        p->called[FILE_NAME] = value.len ? parse_name(p, FILE_NAME, value) : FF_NONE;
    } else if (ff_span_is(key, "cob")) {
        p->called[OBJECT] = parse_name(p, OBJECT, value);
    } else if (ff_span_is(key, "calls")) {
        start_call(p, value);
    } else if (ff_span_is(key, "jfi") || ff_span_is(key, "jfn")) {
        /* Jumps have no cost, but may be the first to number a name. */
        parse_name(p, ff_span_is(key, "jfi") ? FILE_NAME : FUNCTION, value);
    } else {
        return ff_span_is(key, "jump") || ff_span_is(key, "jcnd");
    }
    return true;
}

static void parse_line(struct parser *p, struct ff_span line)
{
    const char *wrong = NULL;
    size_t length = 0;
    while (length < line.len && ff_is_alpha(line.ptr[length]))
        length++;
    struct ff_span key = ff_span_head(line, length), rest = ff_span_from(line, length);
    if (!length && !ff_span_starts(line, "==")) {
        wrong = parse_costs(p, line);
        p->callee = FF_NONE;
        p->calls = 0;
    } else if (ff_span_eat(&rest, ":")) {
        parse_header(p, key, ff_span_trim(rest));
    } else if (length && !(ff_span_eat(&rest, "=") && parse_setting(p, key, ff_span_trim(rest)))) {
        wrong = "not a line of the Callgrind format";
    }
    if (wrong)
        ff_read_skip(p->read, line, wrong);
}

/* The total that a file states may be more than its functions add up to. */
static void add_unattributed(struct parser *p)
{
    struct ff_profile *profile = p->profile;
    for (size_t i = 0; i < p->graph.events.count && profile->rows.count; i++) {
        const struct ff_graph_event *event = &p->graph.events.items[i];
        ff_value rest =
            ff_value_of(p->summary[i] * event->scale) - profile->columns.items[event->column].total;
        if (rest <= 0)
            continue;
        ff_frame_id frame = ff_named_frame(profile, FF_SPAN("[unattributed]"), FF_KIND_SYNTHETIC);
        ff_add(profile, ff_row(profile, ff_child(profile, FF_ROOT, frame), 0, event->column), rest,
               0);
    }
}

static bool read_callgrind(struct ff_read *read)
{
    struct parser p = {.read = read,
                       .profile = read->profile,
                       .position_count = 1,
                       .called = {FF_NONE, FF_NONE, FF_NONE},
                       .function = FF_NONE,
                       .callee = FF_NONE};
    for (struct ff_span line; !p.fault && ff_read_line(read, &line);) {
        ff_span_eat(&line, FF_BYTE_ORDER_MARK);
        line = ff_span_trim(line);
        if (line.len && line.ptr[0] != '#')
            parse_line(&p, line);
    }
    if (!p.fault && ff_profile_allocated(p.profile, !p.text.failed) && !p.profile->failure) {
        p.graph.function_count = (uint32_t)p.functions.count;
        p.profile->one_event = true;
        ff_estimate_stacks(p.profile, &p.graph);
        add_unattributed(&p);
        if (p.has_calls)
            ff_note(read->diag,
                    "%s: Callgrind files hold calls and not stacks, so paths deeper than one call "
                    "are estimated; self costs and the total are exact",
                    read->source->name);
    }
    for (size_t i = 0; i < p.graph.events.count; i++)
        free(p.graph.events.items[i].costs.items);
    free(p.graph.events.items);
    free(p.graph.entries.items);
    free(p.functions.items);
    ff_map_free(&p.names);
    ff_map_free(&p.function_ids);
    ff_map_free(&p.entry_ids);
    ff_buf_free(&p.text);
    return !p.fault || ff_fail(read->err, "line %ju: %s", (uintmax_t)read->source->line, p.fault);
}

static enum ff_match looks_like_callgrind(struct ff_span head, bool whole)
{
    bool has_events = false, in_function = false;
    for (struct ff_span line; ff_probe_line(&head, whole, &line);) {
        if (!line.len)
            continue;
        if (ff_span_is(line, "# callgrind format") ||
            (in_function && (ff_is_digit(line.ptr[0]) || line.ptr[0] == '+')))
            return FF_MATCH_CERTAIN;
        has_events |= ff_span_starts(line, "events:");
        in_function |= has_events && ff_span_starts(line, "fn=");
    }
    return FF_MATCH_NO;
}

const struct ff_reader ff_callgrind_reader = {
    .name = "callgrind",
    .summary = "Callgrind files, from Valgrind's callgrind and cachegrind, Xdebug and others",
    .probe = looks_like_callgrind,
    .read = read_callgrind,
};
