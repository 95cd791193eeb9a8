/* pprof's text formats, and jemalloc's variant of them: a title, settings, a line of the form
 * "VALUES @ ADDRESSES" for each stack, and a memory map. Go has no map, and spells each stack out
 * in comments instead. */
#include <math.h>

#include "base/clock.h"
#include "codec/json_reader.h"
#include "filters/read/legacy/legacy.h"
#include "filters/read/units.h"
#include "profile/labels.h"

enum kind { NO_TITLE, HEAP, JEMALLOC, JAVA_HEAP, CONTENTION, COUNTS, THREADS };
enum { JAVA_SAMPLING_BYTES = 512 << 10 };

struct title {
    enum kind kind;
    struct ff_span name; /* of what is counted */
    uint64_t rate;       /* the mean number of bytes between samples; 0 if all were recorded */
    bool has_allocated;  /* besides what is in use */
};

struct parser {
    struct ff_legacy in;
    struct title title;
    uint64_t sampling_period, cycles_per_second, delay_scale;
    bool go_mutex, in_map;
    bool open; /* the last sample may get more lines */
};

/* Reads exactly `count` numbers, which blanks, colons and brackets separate. */
static bool parse_numbers(struct ff_span text, uint64_t *numbers, size_t count)
{
    size_t found = 0;
    while (text.len) {
        size_t digits = 0;
        while (digits < text.len && ff_is_digit(text.ptr[digits]))
            digits++;
        if (digits
                ? found == count || !ff_span_to_u64(ff_span_head(text, digits), &numbers[found++])
                : !strchr(" \t:[]", text.ptr[0]))
            return false;
        text = ff_span_from(text, FF_MAX(digits, 1));
    }
    return found == count;
}

/* "OBJECTS: BYTES [OBJECTS: BYTES] @ KIND/RATE", with what is in use first. */
static struct title parse_heap_title(struct ff_span text)
{
    uint64_t n[4];
    struct title title = {.kind = HEAP, .name = FF_SPAN("")};
    if (!parse_numbers(ff_span_split(&text, '@'), n, 4))
        return (struct title){.kind = NO_TITLE};
    struct ff_span kind = ff_span_trim(ff_span_split(&text, '/'));
    if (!ff_span_starts(kind, "heap") && !ff_span_starts(kind, "growth") &&
        !ff_span_starts(kind, "fragmentation"))
        return (struct title){.kind = NO_TITLE};
    if (!ff_span_to_u64(ff_span_trim(text), &title.rate))
        title.rate = 0;
    /* Go prints twice its rate. */
    title.rate /= ff_span_is(kind, "heap") ? 2 : 1;
    title.has_allocated = (n[2] && n[2] != n[0]) || (n[3] && n[3] != n[1]);
    return title;
}

static struct title parse_title(struct ff_span line)
{
    struct title title = {.name = FF_SPAN("")};
    struct ff_span rest = line, first = ff_span_word(&rest);
    if (ff_span_eat(&rest, " profile: total ") && ff_span_all(rest, ff_is_digit))
        return (struct title){.kind = COUNTS, .name = first};
    if (ff_span_eat(&line, "heap profile:"))
        return parse_heap_title(line);
    if (ff_span_eat(&line, "heap_v2/"))
        title.kind = ff_span_to_u64(line, &title.rate) ? JEMALLOC : NO_TITLE;
    else if (ff_span_is(line, "--- heapz 1 ---"))
        title = (struct title){JAVA_HEAP, title.name, JAVA_SAMPLING_BYTES, false};
    else if (ff_span_is(line, "--- mutex:") || ff_span_is(line, "--- contention:") ||
             ff_span_starts(line, "--- contentionz "))
        title.kind = CONTENTION;
    else if (ff_span_starts(line, "--- threadz ") ||
             (ff_span_starts(line, "--- Thread ") && ff_span_ends(line, ") stack: ---")))
        title.kind = THREADS;
    return title;
}

static void add_heap_columns(struct parser *p)
{
    p->in.heap = true;
    if (p->title.has_allocated) {
        ff_legacy_add_column(&p->in, FF_SPAN("alloc_objects"), "objects");
        ff_legacy_add_column(&p->in, FF_SPAN("alloc_space"), "bytes");
    }
    ff_legacy_add_column(&p->in, FF_SPAN("inuse_objects"), "objects");
    ff_legacy_add_column(&p->in, FF_SPAN("inuse_space"), "bytes");
}

/* jemalloc's columns wait for the line with its totals. */
static void add_columns(struct parser *p)
{
    if (p->title.kind == HEAP || p->title.kind == JAVA_HEAP) {
        add_heap_columns(p);
    } else if (p->title.kind == CONTENTION) {
        ff_legacy_add_column(&p->in, FF_SPAN("contentions"), "contentions");
        ff_legacy_add_column(&p->in, FF_SPAN("delay"), "nanoseconds");
    } else if (p->title.kind == COUNTS) {
        bool goroutines = ff_span_starts(p->title.name, "goroutine");
        ff_legacy_add_column(&p->in, p->title.name, goroutines ? "goroutines" : "");
    } else if (p->title.kind == THREADS) {
        p->in.exact_leaf = true;
        ff_legacy_add_column(&p->in, FF_SPAN("thread"), "threads");
    }
}

static uint64_t whole_part(double number)
{
    return number < 0x1p63 ? (uint64_t)number : UINT64_MAX;
}

/* Samples fall on bytes at random, so an object of size S is seen with a chance of 1 - e^(-S/rate).
 * Dividing by that estimates all objects. */
static void unsample(uint64_t *values, uint64_t objects, uint64_t bytes, uint64_t rate)
{
    values[0] = objects;
    values[1] = bytes;
    if (rate <= 1 || !objects || !bytes)
        return;
    double scale = 1 / (1 - exp(-((double)bytes / (double)objects) / (double)rate));
    values[0] = whole_part((double)objects * scale);
    values[1] = whole_part((double)bytes * scale);
}

static bool parse_values(const struct parser *p, struct ff_span text, uint64_t *values)
{
    uint64_t n[4];
    enum kind kind = p->title.kind;
    if (kind == COUNTS)
        return parse_numbers(text, values, 1);
    if (!parse_numbers(text, n, kind == HEAP || kind == JEMALLOC ? 4 : 2))
        return false;
    if (kind == CONTENTION) {
        double period = (double)FF_MAX(p->sampling_period, 1), delay = (double)n[0] * period;
        values[0] = whole_part((double)n[1] * period);
        values[1] = whole_part(p->cycles_per_second ? delay / ((double)p->cycles_per_second / 1e9)
                                                    : delay * (double)p->delay_scale);
    } else if (kind == JAVA_HEAP) {
        unsample(values, n[1], n[0], p->title.rate);
    } else {
        if (p->title.has_allocated)
            unsample(values, n[2], n[3], p->title.rate);
        unsample(values + (p->title.has_allocated ? 2 : 0), n[0], n[1], p->title.rate);
    }
    return true;
}

static struct ff_legacy_sample *last_sample(const struct parser *p)
{
    return &p->in.samples.items[p->in.samples.count - 1];
}

static void close_sample(struct parser *p)
{
    if (p->open && p->in.stack.frames.count)
        last_sample(p)->node = ff_printed_take(&p->in.stack, FF_ROOT);
    p->open = false;
}

static bool open_sample(struct parser *p)
{
    close_sample(p);
    p->open = ff_legacy_add_sample(&p->in) != NULL;
    return p->open;
}

static bool parse_sample(struct parser *p, struct ff_span line)
{
    struct ff_span values = ff_span_split(&line, '@');
    if (!open_sample(p))
        return true;
    if (ff_legacy_add_addresses(&p->in, line) &&
        (p->title.kind == JEMALLOC ? !values.len : parse_values(p, values, last_sample(p)->values)))
        return true;
    p->in.samples.count--;
    p->open = false;
    return false;
}

static void parse_go_labels(struct parser *p, struct ff_span text)
{
    struct ff_profile *profile = p->in.profile;
    struct ff_error ignored;
    struct ff_json json;
    profile->had_labels = true;
    if (!(profile->wants & FF_WANT_LABELS))
        return;
    ff_json_init(&json, text, &ignored);
    for (bool more = ff_json_enter(&json, '{'); more; more = ff_json_more(&json, '}')) {
        struct ff_span key = ff_string(profile, ff_intern(profile, ff_json_key(&json)));
        struct ff_span value = ff_json_string(&json);
        if (json.at)
            last_sample(p)->labels = ff_labels_with(profile, last_sample(p)->labels, key, value);
    }
    if (!ff_json_finish(&json))
        ff_read_skip(p->in.read, text, "labels that cannot be read");
}

/* "ADDRESS NAME+OFFSET FILE:LINE", or the sample's labels. */
static void parse_go_comment(struct parser *p, struct ff_span text)
{
    struct ff_span first = ff_span_word(&text);
    if (ff_span_is(first, "labels:"))
        parse_go_labels(p, text);
    if (!ff_span_starts(first, "0x"))
        return;
    text = ff_span_trim(text);
    size_t offset = ff_span_find(text, "+0x");
    struct ff_printed_frame frame = {.symbol = text.len ? ff_span_head(text, offset) : first,
                                     .kind = FF_KIND_NATIVE};
    text = ff_span_from(text, offset);
    frame.offset = ff_span_word(&text);
    ff_split_place(&frame, ff_span_trim(text));
    ff_printed_push(&p->in.stack, ff_printed_frame(&p->in.stack, frame));
}

static bool parse_setting(struct parser *p, struct ff_span line)
{
    struct ff_span key = ff_span_trim(ff_span_split(&line, '=')), value = ff_span_trim(line);
    uint64_t duration;
    if (ff_span_is(key, "cycles/second"))
        return ff_span_to_u64(value, &p->cycles_per_second);
    if (ff_span_is(key, "sampling period"))
        return ff_span_to_u64(value, &p->sampling_period);
    if (ff_span_is(key, "format"))
        p->in.java = ff_span_is(value, "java");
    if (ff_span_is(key, "resolution"))
        p->delay_scale = ff_base_unit(value).scale;
    if (ff_span_is(key, "ms since reset") && ff_span_to_u64(value, &duration) &&
        duration < INT64_MAX / FF_MILLISECOND) {
        p->in.profile->timeline.clock = FF_CLOCK_RELATIVE;
        ff_timeline_include(&p->in.profile->timeline, 0);
        ff_timeline_include(&p->in.profile->timeline, (int64_t)duration * FF_MILLISECOND);
    }
    return value.len != 0;
}

/* "t*: VALUES" sums all threads: first for the heap, then after each stack. "t3:" is one thread. */
static bool parse_jemalloc_counts(struct parser *p, struct ff_span line)
{
    uint64_t n[4];
    if (!ff_span_eat(&line, "t*:"))
        return line.len > 1 && (line.ptr[0] == 't' || line.ptr[0] == 'f') &&
               ff_span_has(line, ": ");
    if (!parse_numbers(line, n, 4))
        return false;
    if (!p->in.column_count) {
        p->title.has_allocated = n[2] || n[3];
        add_heap_columns(p);
    }
    return !p->open || parse_values(p, line, last_sample(p)->values);
}

/* "--- Thread 7f794ab90940 (name: main/14748) stack: ---" */
static void start_thread(struct parser *p, struct ff_span line)
{
    struct ff_thread thread = {.pid = FF_NO_ID, .tid = FF_NO_ID};
    ff_span_split(&line, ':');
    ff_span_eat_end(&line, ") stack: ---");
    thread.name = ff_span_head(line, ff_span_last_index(line, '/'));
    if (!ff_span_to_i64(ff_span_from(line, thread.name.len + 1), &thread.tid))
        thread.tid = FF_NO_ID;
    thread.name = ff_span_trim(thread.name);
    if (!open_sample(p))
        return;
    last_sample(p)->values[0] = 1;
    last_sample(p)->labels = ff_thread_labels(p->in.profile, thread);
}

/* Addresses, or "ADDRESS: NAME". The stack that created the thread follows its own. */
static bool parse_thread_line(struct parser *p, struct ff_span line)
{
    if (ff_span_starts(line, "--- Thread ")) {
        start_thread(p, line);
        return true;
    }
    p->open &= !ff_span_starts(line, "---");
    if (!p->open)
        return true;
    struct ff_legacy_sample *sample = last_sample(p);
    if (ff_span_has(line, "same as previous thread")) {
        if (p->in.samples.count > 1) {
            sample->first = sample[-1].first;
            sample->depth = sample[-1].depth;
        }
        p->open = false;
        return true;
    }
    if (!ff_span_eat(&line, "PC:"))
        ff_span_eat(&line, "creator:");
    size_t depth = sample->depth;
    if (!ff_legacy_add_addresses(&p->in, ff_span_split(&line, ':')))
        return false;
    if (line.len && sample->depth > depth)
        ff_legacy_name(&p->in, p->in.addresses.items[p->in.addresses.count - 1],
                       (struct ff_printed_frame){.symbol = ff_span_trim(line)});
    return true;
}

/* False if the line cannot be read. */
static bool parse_line(struct parser *p, struct ff_span line)
{
    if (ff_span_is(line, "MAPPED_LIBRARIES:") || ff_span_is(line, "--- Memory map: ---")) {
        p->in_map = true;
    } else if (p->in_map || (p->in.java && ff_span_starts(line, "0x"))) {
        ff_legacy_map_line(&p->in, line);
    } else if (ff_span_eat(&line, "#")) {
        if (p->open)
            parse_go_comment(p, line);
    } else if (p->title.kind == THREADS) {
        return parse_thread_line(p, line);
    } else if (p->title.kind == JEMALLOC && line.ptr[0] != '@') {
        return parse_jemalloc_counts(p, line);
    } else if (ff_span_index(line, '@') != FF_NOT_FOUND) {
        return parse_sample(p, line);
    } else {
        return ff_span_starts(line, "---") || parse_setting(p, line);
    }
    return true;
}

static bool read_text(struct ff_read *read)
{
    struct parser p = {.in = ff_legacy_for(read), .delay_scale = 1};
    bool ok = true;
    for (struct ff_span line; ok && ff_printed_line(read, &p.in.stack, &line);) {
        line = ff_span_trim(line);
        struct title title = parse_title(line);
        if (title.kind && !p.title.kind) {
            p.title = title;
            p.go_mutex = ff_span_is(line, "--- mutex:");
            add_columns(&p);
            if (title.kind == THREADS)
                parse_thread_line(&p, line);
        } else if (title.kind && (title.kind != THREADS || p.in_map)) {
            ok = ff_fail(read->err, "line %ju: another profile starts here",
                         (uintmax_t)read->source->line) ||
                 ff_way_out(read->err, "pass each as a file of its own");
        } else if (p.title.kind && line.len && !parse_line(&p, line)) {
            ff_read_skip(read, line, "neither a stack nor a setting");
        }
    }
    if (ok && p.go_mutex && p.sampling_period > 1)
        ff_warn(read->diag,
                "%s: multiplied its values by the sampling period, %ju, as pprof does, though "
                "recent Go has done so already; for right totals, fetch it without ?debug=1",
                read->source->name, (uintmax_t)p.sampling_period);
    close_sample(&p);
    ff_legacy_finish(&p.in);
    return ok;
}

/* tcmalloc puts a paragraph of warning above some titles, and people a command. */
static enum kind kind_of(struct ff_span head, bool whole)
{
    enum { MAX_LINES_ABOVE = 16 };
    struct ff_span line;
    for (int lines = 0; lines <= MAX_LINES_ABOVE && ff_probe_line(&head, whole, &line);) {
        enum kind kind = parse_title(ff_span_trim(line)).kind;
        if (kind)
            return kind;
        lines += line.len != 0;
    }
    return NO_TITLE;
}

static enum ff_match looks_like_pprof_text(struct ff_span head, bool whole)
{
    enum kind kind = kind_of(head, whole);
    return kind && kind != JEMALLOC ? FF_MATCH_CERTAIN : FF_MATCH_NO;
}

static enum ff_match looks_like_jemalloc(struct ff_span head, bool whole)
{
    return kind_of(head, whole) == JEMALLOC ? FF_MATCH_CERTAIN : FF_MATCH_NO;
}

const struct ff_reader ff_pprof_text_reader = {
    .name = "pprof-text",
    .summary = "gperftools' heap profiles, Go's ?debug=1, and pprof's other text formats",
    .probe = looks_like_pprof_text,
    .read = read_text,
};

const struct ff_reader ff_jemalloc_reader = {
    .name = "jemalloc",
    .summary = "jemalloc's heap dumps",
    .probe = looks_like_jemalloc,
    .read = read_text,
};
