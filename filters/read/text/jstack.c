/* Java thread dumps, from jstack, `jcmd Thread.print`, SIGQUIT or ThreadMXBean: a header with the
 * thread's name in quotes, its state, and "at" lines, leaf first. Each thread is one sample.
 * Thread.dump_to_file can also write the same as JSON. */
#include <strings.h>

#include "filters/read/json/input.h"
#include "filters/read/text/printed.h"
#include "profile/labels.h"

/* RUNNING is not a Java state. We use it for a RUNNABLE thread that is not in a call known to wait.
 */
enum state { RUNNING, RUNNABLE, BLOCKED, WAITING, TIMED_WAITING, NEW, TERMINATED, UNSTATED };
static const char *const state_names[UNSTATED] = {
    "running", "runnable", "blocked", "waiting", "timed_waiting", "new", "terminated"};

enum place { OUTSIDE, IN_THREAD, IN_DEADLOCK_REPORT };

struct parser {
    struct ff_read *read;
    struct ff_printed_stack stack;
    unsigned wanted; /* a bit for each state */
    uint64_t left_out;

    enum place place;
    struct ff_buf name, method;
    int64_t tid;
    enum state state;
    enum state implied;    /* by the innermost frame, for a thread that states none */
    bool idle;             /* waiting, though the JVM calls it runnable */
    size_t mounted_frames; /* where the frames of a virtual thread start; 0 if there are none */
};

static enum state state_named(struct ff_span word)
{
    for (enum state state = RUNNING; state < UNSTATED; state++)
        if (word.len == strlen(state_names[state]) &&
            strncasecmp(word.ptr, state_names[state], word.len) == 0)
            return state;
    return UNSTATED;
}

static bool choose_states(const ff_strings *states, unsigned *wanted, struct ff_error *err)
{
    *wanted = states->count ? 0 : 1U << RUNNING;
    for (size_t i = 0; i < states->count; i++) {
        for (struct ff_span rest = ff_span_of(states->items[i]); rest.len;) {
            struct ff_span word = ff_span_trim(ff_span_split(&rest, ','));
            if (word.len == 3 && strncasecmp(word.ptr, "all", 3) == 0)
                *wanted = ~0U;
            else if (state_named(word) != UNSTATED)
                *wanted |= 1U << state_named(word);
            else
                return ff_fail_usage(err, "unknown --state '%.*s'", FF_SHOW(word)) ||
                       ff_way_out(err,
                                  "use running, runnable, blocked, waiting, timed_waiting or all");
        }
    }
    return true;
}

static bool has_any(struct ff_span text, const char *const *parts)
{
    while (*parts && !ff_span_has(text, *parts))
        parts++;
    return *parts != NULL;
}

static bool is_jvm_service(struct ff_span name)
{
    static const char *const names[] = {" CompilerThread", "Signal Dispatcher", "Service Thread",
                                        "Attach Listener", NULL};
    return has_any(name, names);
}

static bool is_known_to_wait(struct ff_span method)
{
    static const char *const ends[] = {".epollWait",
                                       "EPoll.wait",
                                       ".socketAccept",
                                       ".accept0",
                                       ".socketRead0",
                                       ".Net.poll",
                                       ".kevent0",
                                       ".Net.accept",
                                       ".KQueue.poll",
                                       "$SubSelector.poll0",
                                       ".waitForReferencePendingList",
                                       ".takeVirtualThreadListToUnblock"};
    for (size_t i = 0; i < FF_COUNT(ends); i++)
        if (ff_span_ends(method, ends[i]))
            return true;
    return false;
}

static enum state state_in(struct ff_span method)
{
    static const char *const waits[] = {"misc.Unsafe.park", "java.lang.Object.wait",
                                        "java.lang.VirtualThread.park", NULL};
    if (ff_span_starts(method, "java.lang.Thread.sleep"))
        return TIMED_WAITING;
    return has_any(method, waits) ? WAITING : RUNNABLE;
}

/* The threads of a pool differ only in a last "-N". */
static struct ff_span pool_name(struct ff_span name)
{
    size_t dash = ff_span_last_index(name, '-');
    bool numbered =
        dash && dash != FF_NOT_FOUND && ff_span_all(ff_span_from(name, dash + 1), ff_is_digit);
    return numbered ? ff_span_head(name, dash) : name;
}

static void count_thread(struct parser *parser)
{
    struct ff_profile *profile = parser->read->profile;
    const struct ff_read_options *options = parser->read->options;
    struct ff_printed_stack *stack = &parser->stack;
    struct ff_span name = ff_buf_view(&parser->name);
    ff_node_id node = FF_ROOT;
    if (name.len && !options->text.no_thread_names)
        node = ff_child(
            profile, node,
            ff_printed_word(stack, options->tid ? name : pool_name(name), FF_KIND_PROCESS));
    /* A carrier's own frames are printed first, but they call those of its virtual thread. */
    size_t own = parser->mounted_frames;
    node = ff_stack_from_leaf(profile, node, stack->frames.items, own);
    node = ff_stack_from_leaf(profile, node, stack->frames.items + own, stack->frames.count - own);
    ff_printed_snapshot(stack, node,
                        ff_thread_labels(profile, (struct ff_thread){name, FF_NO_ID, parser->tid}));
}

static void end_thread(struct parser *parser, enum place next)
{
    enum state state = parser->state == UNSTATED ? parser->implied : parser->state;
    unsigned states = 1U << state | (state == RUNNABLE && !parser->idle ? 1U << RUNNING : 0);
    if (parser->stack.frames.count && (states & parser->wanted))
        count_thread(parser);
    else
        parser->left_out += parser->stack.frames.count > 0;
    parser->stack.frames.count = parser->mounted_frames = 0;
    parser->place = next;
}

/* Splits `"name" fields`. The name may hold quotes, and the fields another thread's name. */
static bool split_header(struct ff_span line, struct ff_span *name, struct ff_span *fields)
{
    static const char *const firsts[] = {"\" #",       "\" Id=",  "\" daemon", "\" prio=",
                                         "\" os_prio", "\" tid=", "\" cpu=",   "\" - Thread t@"};
    /* Thread.dump_to_file puts the number first. */
    if (line.len > 1 && line.ptr[0] == '#' && ff_is_digit(line.ptr[1]))
        ff_span_split(&line, ' ');
    if (!ff_span_eat(&line, "\""))
        return false;
    size_t end = FF_NOT_FOUND;
    for (size_t i = 0; i < FF_COUNT(firsts); i++) {
        size_t at = ff_span_find(line, firsts[i]);
        end = FF_MIN(end, at);
    }
    if (end == FF_NOT_FOUND)
        end = ff_span_index(line, '"');
    *name = ff_span_head(line, end);
    *fields = ff_span_from(line, name->len + 1);
    return end != FF_NOT_FOUND;
}

/* For dumps with no line for the state, and for the "Thread 12: (state = BLOCKED)" of jstack -F. */
static enum state state_described(struct ff_span fields)
{
    static const char *const waits[] = {" waiting on condition", " in Object.wait()", " sleeping",
                                        "(state = BLOCKED", NULL};
    if (ff_span_has(fields, " waiting for monitor entry"))
        return BLOCKED;
    return has_any(fields, waits) ? WAITING : UNSTATED;
}

static bool is_forced_header(struct ff_span text)
{
    return ff_span_starts(text, "Thread ") && ff_span_has(text, ": (state = ");
}

/* Whether `text` is a frame. Removes the "at " of most dumps, or the "- " of jstack -F and jhsdb;
 * Thread.dump_to_file of JDK 21 has neither. */
static bool eat_frame_mark(struct ff_span *text)
{
    if (ff_span_eat(text, "at ") || (ff_span_has(*text, ") @bci=") && ff_span_eat(text, "- ")))
        return true;
    size_t open = ff_span_index(*text, '(');
    return ff_span_ends(*text, ")") && ff_is_word(text->ptr[0]) &&
           ff_span_index(*text, '.') < open && open < ff_span_index(*text, ' ');
}

static void start_thread(struct parser *parser, struct ff_span name, struct ff_span fields)
{
    /* The report of a deadlock lists its threads a second time. */
    end_thread(parser, ff_span_is(fields, ":") ? IN_DEADLOCK_REPORT : IN_THREAD);
    parser->name.len = 0;
    ff_buf_span(&parser->name, name);
    parser->tid = FF_NO_ID;
    parser->state = UNSTATED;
    parser->idle = is_jvm_service(name);
    fields = ff_span_head(fields, ff_span_index(fields, '"'));
    enum state described = state_described(fields);
    for (struct ff_span word; (word = ff_span_word(&fields)).len;) {
        uint64_t id;
        if (ff_span_eat(&word, "nid=")) {
            if (ff_span_starts(word, "0x") ? ff_span_hex_to_u64(word, &id)
                                           : ff_span_to_u64(word, &id))
                parser->tid = (int64_t)(id & INT64_MAX);
            continue;
        }
        ff_span_eat(&word, "state=");
        if (parser->state == UNSTATED && word.len && word.ptr[0] >= 'A' && word.ptr[0] <= 'Z')
            parser->state = state_named(word) == RUNNING ? RUNNABLE : state_named(word);
    }
    if (parser->state == UNSTATED)
        parser->state = described;
}

/* Removes and returns the "loader/module@version/" before a name. A lambda's class has a slash too.
 */
static struct ff_span take_module(struct ff_span *name)
{
    struct ff_span module = FF_SPAN("");
    for (;;) {
        struct ff_span rest = *name, part = ff_span_split(&rest, '/');
        if (!rest.len || ff_is_digit(rest.ptr[0]) || ff_span_index(part, '$') != FF_NOT_FOUND)
            return ff_span_split(&module, '@');
        module = part;
        *name = rest;
    }
}

static struct ff_span shorten_packages(struct ff_buf *out, struct ff_span method)
{
    size_t dot = ff_span_last_index(method, '.');
    dot = dot == FF_NOT_FOUND ? dot : ff_span_last_index(ff_span_head(method, dot), '.');
    struct ff_span packages = ff_span_head(method, dot + 1);
    out->len = 0;
    for (size_t i = 0; i < packages.len; i++)
        if (!i || !ff_is_word(packages.ptr[i]) || !ff_is_word(packages.ptr[i - 1]) ||
            (packages.ptr[i] & 0x80))
            ff_buf_byte(out, packages.ptr[i]);
    ff_buf_span(out, ff_span_from(method, packages.len));
    return ff_buf_view(out);
}

static void add_frame(struct parser *parser, struct ff_span text)
{
    struct ff_printed_frame frame = {.symbol = ff_span_trim(ff_span_split(&text, '('))};
    struct ff_span place = ff_span_split(&text, ')'), module = take_module(&place);
    frame.module = take_module(&frame.symbol);
    frame.module = frame.module.len ? frame.module : module;
    ff_split_place(&frame, place);
    if (parser->stack.frames.count == parser->mounted_frames) {
        parser->implied = state_in(frame.symbol);
        parser->idle |= is_known_to_wait(frame.symbol);
    }
    if (parser->stack.options->short_packages)
        frame.symbol = shorten_packages(&parser->method, frame.symbol);
    ff_printed_push(&parser->stack, ff_printed_frame(&parser->stack, frame));
}

static void parse_line(struct parser *parser, struct ff_span line)
{
    struct ff_span text = ff_span_trim(line), name, fields;
    if (split_header(text, &name, &fields)) {
        start_thread(parser, name, fields);
    } else if (is_forced_header(text)) {
        start_thread(parser, FF_SPAN(""), text);
    } else if (eat_frame_mark(&text)) {
        if (parser->place == IN_THREAD)
            add_frame(parser, text);
        else if (parser->place == OUTSIDE)
            ff_read_skip(parser->read, line, "a frame outside any thread");
    } else if (ff_span_eat(&text, "java.lang.Thread.State:")) {
        parser->state = state_named(ff_span_word(&text));
    } else if (ff_span_starts(text, "Mounted virtual thread")) {
        parser->mounted_frames = parser->stack.frames.count;
        parser->state = UNSTATED;
    } else if (ff_span_starts(text, "- waiting to lock")) {
        parser->implied = BLOCKED;
    } else if (text.len && !ff_indent(line) && text.ptr[0] != '-') {
        end_thread(parser, OUTSIDE);
    }
}

static void read_json_thread(struct parser *parser, struct ff_json *json)
{
    start_thread(parser, FF_SPAN(""), FF_SPAN(""));
    for (bool more = ff_json_enter(json, '{'); more; more = ff_json_more(json, '}')) {
        struct ff_span key = ff_json_key(json);
        if (ff_span_is(key, "name")) {
            ff_buf_span(&parser->name, ff_json_string(json));
            parser->idle |= is_jvm_service(ff_buf_view(&parser->name));
        } else if (ff_span_is(key, "state")) {
            parser->state = state_named(ff_json_string(json));
        } else if (ff_span_is(key, "tid") && ff_json_peek(json) == '"') {
            if (!ff_span_to_i64(ff_json_string(json), &parser->tid))
                parser->tid = FF_NO_ID;
        } else if (ff_span_is(key, "tid")) {
            parser->tid = ff_json_integer(json);
        } else if (ff_span_is(key, "stack")) {
            for (bool frame = ff_json_enter(json, '['); frame; frame = ff_json_more(json, ']'))
                add_frame(parser, ff_json_string(json));
        } else {
            ff_json_skip(json);
        }
    }
    end_thread(parser, OUTSIDE);
}

/* Moves to the value of a member of the next object. leave_object() then skips the others. */
static bool enter_member(struct ff_json *json, const char *key)
{
    for (bool more = ff_json_enter(json, '{'); more; more = ff_json_more(json, '}')) {
        if (ff_span_is(ff_json_key(json), key))
            return true;
        ff_json_skip(json);
    }
    return false;
}

static void leave_object(struct ff_json *json)
{
    while (ff_json_more(json, '}')) {
        ff_json_key(json);
        ff_json_skip(json);
    }
}

static void read_json_containers(struct parser *parser, struct ff_json *json)
{
    for (bool more = ff_json_enter(json, '['); more; more = ff_json_more(json, ']')) {
        if (!enter_member(json, "threads"))
            continue;
        for (bool thread = ff_json_enter(json, '['); thread; thread = ff_json_more(json, ']'))
            read_json_thread(parser, json);
        leave_object(json);
    }
}

/* One dump, or several that were appended to each other. */
static bool read_json_dumps(struct parser *parser)
{
    struct ff_json json;
    if (ff_json_open(&json, parser->read)) {
        while (ff_json_peek(&json) == '{' && enter_member(&json, "threadDump")) {
            if (enter_member(&json, "threadContainers")) {
                read_json_containers(parser, &json);
                leave_object(&json);
            }
            leave_object(&json);
        }
        ff_json_expect_end(&json);
    }
    return ff_json_finish(&json);
}

static bool is_json_dump(struct ff_span head)
{
    head = ff_span_head(head, 4096);
    return ff_json_starts_object(head) && ff_json_has_key(head, "threadDump") &&
           ff_json_has_key(head, "threadContainers");
}

static bool read_jstack(struct ff_read *read)
{
    struct parser parser = {.read = read, .stack = ff_printed_stack_for(read)};
    if (!choose_states(&read->options->text.states, &parser.wanted, read->err))
        return false;
    bool json = is_json_dump(ff_source_peek(read->source, 4096));
    bool ok = !json || read_json_dumps(&parser);
    for (struct ff_span line; !json && ff_printed_line(read, &parser.stack, &line);)
        parse_line(&parser, line);
    end_thread(&parser, OUTSIDE);
    ff_profile_allocated(read->profile, !parser.name.failed && !parser.method.failed);
    ff_printed_free(&parser.stack);
    ff_buf_free(&parser.name);
    ff_buf_free(&parser.method);
    if (!ok)
        return false;
    const char *how = read->options->text.states.count ? "in another state" : "not running";
    if (parser.left_out && !read->profile->rows.count && !read->options->allow_empty)
        return ff_fail(read->err, "no samples: every thread was %s", how) ||
               ff_way_out(read->err, "--state all counts all %ju", (uintmax_t)parser.left_out);
    if (parser.left_out)
        ff_note(read->diag, "%s: left out %ju stack%s of threads %s; --state all counts them",
                read->source->name, (uintmax_t)parser.left_out, ff_plural(parser.left_out), how);
    return true;
}

/* Source code has strings and calls too, so the state or a frame must come straight after a
 * thread's header, and a frame needs its "at" unless the header is Thread.dump_to_file's. */
static enum ff_match looks_like_jstack(struct ff_span head, bool whole)
{
    if (is_json_dump(head))
        return FF_MATCH_CERTAIN;
    bool after_header = false, numbered = false;
    for (struct ff_span line; ff_probe_line(&head, whole, &line);) {
        struct ff_span text = ff_span_trim(line), name, fields;
        if (!text.len)
            continue;
        bool marked = numbered || ff_span_starts(text, "at ") || ff_span_starts(text, "- ");
        if ((ff_span_starts(text, "Full thread dump ") && ff_span_ends(text, ":")) ||
            (after_header && (ff_span_starts(text, "java.lang.Thread.State:") ||
                              (marked && ff_span_ends(text, ")") && eat_frame_mark(&text)))))
            return FF_MATCH_LIKELY;
        after_header = split_header(text, &name, &fields) || is_forced_header(text);
        numbered = text.ptr[0] == '#';
    }
    return FF_MATCH_NO;
}

const struct ff_reader ff_jstack_reader = {
    .name = "jstack",
    .summary = "Java thread dumps of jstack and jcmd, as text or JSON",
    .probe = looks_like_jstack,
    .read = read_jstack,
};
