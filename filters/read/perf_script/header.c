#include "filters/read/perf_script/header.h"

#include "base/clock.h"

/* A field's width is its padding, its text and the space before it. Where numbers could be several
 * things, the widths that perf gives them tell which: ids get 5 or 7, periods 10, and addresses
 * and padded names 16. */
enum { PERIOD_WIDTH = 11, NAME_WIDTH = 17, ADDRESS_WIDTH = 17 };

static bool parse_time(struct ff_span word, int64_t *time)
{
    uint64_t seconds, fraction;
    if (!ff_span_eat_end(&word, ":") || !ff_span_to_u64(ff_span_split(&word, '.'), &seconds) ||
        word.len > 9 || !ff_span_to_u64(word, &fraction))
        return false;
    if (seconds >= INT64_MAX / FF_SECOND) {
        *time = FF_PERF_SUMMED_TIME;
        return seconds >= (UINT64_MAX << 32) / FF_SECOND && seconds <= UINT64_MAX / FF_SECOND;
    }
    for (size_t digits = word.len; digits < 9; digits++)
        fraction *= 10;
    *time = (int64_t)seconds * FF_SECOND + (int64_t)fraction;
    return true;
}

static bool parse_ids(struct ff_span word, struct ff_thread *thread)
{
    int64_t pid = FF_NO_ID, tid;
    bool both = ff_span_index(word, '/') != FF_NOT_FOUND;
    if ((both && !ff_span_to_i64(ff_span_split(&word, '/'), &pid)) || !ff_span_to_i64(word, &tid))
        return false;
    thread->pid = pid;
    thread->tid = tid;
    return true;
}

static bool is_ids(struct ff_span word)
{
    return parse_ids(word, &(struct ff_thread){0});
}

static bool is_cpu(struct ff_span word)
{
    return ff_span_eat(&word, "[") && ff_span_eat_end(&word, "]") && word.len >= 3 && is_ids(word);
}

static bool is_mode_letter(char c)
{
    return c && strchr("KUHGgMESp", c);
}

static bool is_clock_byte(char c)
{
    return ff_is_digit(c) || c == ':' || c == '.' || c == '-';
}

static bool is_date_or_time(struct ff_span word)
{
    return word.len >= 8 && ff_span_all(word, is_clock_byte) &&
           (word.ptr[4] == '-' || word.ptr[2] == ':');
}

static struct ff_span last_word_of(struct ff_span text)
{
    return ff_span_last_word(&text);
}

/* Whether `text` starts with a time as perf prints it, with seconds that fill their five places. */
static bool starts_with_full_time(struct ff_span text)
{
    struct ff_span word = ff_span_word(&text);
    return ff_span_index(word, '.') >= 5 && word.len >= strlen("10000.000000:") &&
           parse_time(word, &(int64_t){0});
}

/* Where perf's padding is intact, "pool 7" has no room for an id. `rest` is the line after it. */
static bool ends_name(struct ff_span before, struct ff_span number, struct ff_span rest,
                      bool padded)
{
    if (number.len > 2 || before.len < 2 || before.ptr[before.len - 1] != ' ' ||
        before.ptr[before.len - 2] == ' ')
        return false;
    return ff_span_starts(rest, "  ") ||
           ((padded || before.ptr[0] == ' ') && starts_with_full_time(rest));
}

/* The process name may hold anything, so what precedes the time can only be split from the right.
 * Returns whether any field followed the name. */
static bool parse_thread(struct ff_span text, const char *line_end, struct ff_perf_fields fields,
                         struct ff_perf_header *header)
{
    struct ff_thread *thread = &header->thread;
    size_t whole = ff_span_trim_end(text).len;
    while (is_date_or_time(last_word_of(text)))
        ff_span_last_word(&text);
    struct ff_span before = text, mode = ff_span_last_word(&before);
    if (mode.len <= 3 && ff_span_all(mode, is_mode_letter) &&
        ((fields.cpu && is_cpu(last_word_of(before))) ||
         (fields.ids && is_ids(last_word_of(before)))))
        text = before;
    header->has_cpu = fields.cpu && is_cpu(last_word_of(text));
    if (header->has_cpu)
        ff_span_last_word(&text);
    *thread = (struct ff_thread){.pid = FF_NO_ID, .tid = FF_NO_ID};
    before = text;
    struct ff_span ids = ff_span_last_word(&before);
    struct ff_span rest = ff_span_between(ids.ptr + ids.len, line_end);
    if (fields.ids && !ends_name(before, ids, rest, fields.padded) && parse_ids(ids, thread))
        ff_span_last_word(&text);
    thread->name = ff_span_trim(text);
    return ff_span_trim_end(text).len < whole;
}

/* The same where no time stands between the ids and the period. */
static bool parse_thread_and_period(struct ff_span text, struct ff_perf_fields fields,
                                    struct ff_perf_header *header)
{
    text = ff_span_trim_end(text);
    struct ff_span before = text, number = ff_span_last_word(&before),
                   previous = last_word_of(before);
    size_t width = text.len - ff_span_trim_end(before).len + !previous.len;
    /* Where the padding was squeezed out. A short "1/4" is more likely the end of a name. */
    bool follows_ids =
        width <= number.len + 1 &&
        ((fields.cpu && is_cpu(previous)) ||
         (fields.ids && is_ids(previous) && ff_span_has(previous, "/") && previous.len > 5));
    bool is_name = !previous.len && width == NAME_WIDTH;
    header->has_period = !is_name && (width >= PERIOD_WIDTH || follows_ids) &&
                         ff_span_to_u64(number, &header->period);
    text = header->has_period ? before : text;
    return parse_thread(text, text.ptr + text.len, fields, header) || header->has_period;
}

/* Instructions, registers, branches and more may follow a frame. */
static struct ff_span without_later_fields(struct ff_span frame)
{
    static const char *const labels[] = {" ilen: ", " insn: ", " ABI:"};
    if (ff_span_ends(frame, ")"))
        return frame;
    size_t module = FF_MIN(ff_span_find(frame, " (/"), ff_span_find(frame, " (["));
    struct ff_span tail = ff_span_from(frame, module);
    size_t close = ff_span_last_index(tail, ')');
    if (close != FF_NOT_FOUND && ff_span_starts(ff_span_from(tail, close), ") "))
        return ff_span_head(frame, module + close + 1);
    for (size_t i = 0; i < FF_COUNT(labels); i++)
        frame = ff_span_head(frame, ff_span_find(frame, labels[i]));
    return frame;
}

/* The last address in `text` starts the frame; an earlier one is the addr field. Tracepoint
 * arguments have no address of that width with a symbol after it. */
static struct ff_span find_frame(struct ff_span text, bool may_be_narrow)
{
    struct ff_span frame = ff_span_from(text, text.len), rest = text;
    for (bool first = true; rest.len; first = false) {
        struct ff_span from = rest, word = ff_span_word(&rest);
        bool wide = from.len - rest.len >= ADDRESS_WIDTH;
        bool fits = first ? wide || (may_be_narrow && ff_span_ends(rest, ")"))
                          : wide && (rest.len || (may_be_narrow && !ff_span_has(frame, ") ")));
        if (fits && word.len <= 16 && ff_span_all(word, ff_is_hex))
            frame = from;
    }
    return frame;
}

static bool is_event(struct ff_span word)
{
    return word.len > 1 && word.ptr[word.len - 1] == ':';
}

static bool is_modifier(char c)
{
    return c && strchr("ukhIGHpPSDWebRX", c);
}

/* "sched:sched_switch", but not "cycles:ppp". */
static bool is_tracepoint(struct ff_span event)
{
    ff_span_split(&event, ':');
    return event.len && !ff_span_all(event, is_modifier);
}

/* Whether `text` has ids or a CPU and then a tracepoint, so that what follows it is arguments. */
static bool has_tracepoint(struct ff_span text)
{
    for (struct ff_span previous = FF_SPAN(""), word; (word = ff_span_word(&text)).len;
         previous = word)
        if (is_event(word) && is_tracepoint(ff_span_head(word, word.len - 1)) &&
            (is_ids(previous) || is_cpu(previous)))
            return true;
    return false;
}

static void take_event(struct ff_span word, struct ff_span rest, struct ff_perf_header *header)
{
    header->event = ff_span_head(word, word.len - 1);
    header->frame = without_later_fields(find_frame(rest, !is_tracepoint(header->event)));
}

static void parse_after_time(struct ff_span text, struct ff_perf_header *header)
{
    struct ff_span rest = text, word = ff_span_word(&rest);
    if (text.len - rest.len < ADDRESS_WIDTH ||
        is_event(ff_span_word(&(struct ff_span){rest.ptr, rest.len})))
        header->has_period = ff_span_to_u64(word, &header->period);
    if (header->has_period) {
        text = rest;
        word = ff_span_word(&rest);
    }
    if (is_event(word))
        take_event(word, rest, header);
    else
        header->frame = without_later_fields(find_frame(text, true));
}

/* Part of a process name such as "v1.5: x" can look like a time. The real time follows the ids and
 * has as many decimals as perf prints. */
static bool parse_by_time(struct ff_span line, struct ff_perf_fields fields,
                          struct ff_perf_header *header)
{
    enum { AFTER_FIELDS = 1, PRECISE = 2 };
    struct ff_span rest = line, after = {0};
    int best = -1;
    for (struct ff_span word; (word = ff_span_word(&rest)).len;) {
        struct ff_perf_header guess = *header;
        if (word.ptr[word.len - 1] != ':' || !parse_time(word, &guess.time))
            continue;
        bool after_fields =
            parse_thread(ff_span_between(line.ptr, word.ptr), rest.ptr, fields, &guess);
        int signs = (after_fields ? AFTER_FIELDS : 0) |
                    (word.len - ff_span_index(word, '.') >= sizeof ".000000" ? PRECISE : 0);
        bool too_long = guess.thread.name.len > FF_PERF_MAX_NAME;
        if (signs > best && !(too_long && (best > 0 || has_tracepoint(guess.thread.name)))) {
            *header = guess;
            if (signs == (AFTER_FIELDS | PRECISE))
                header->sure_time = word;
            after = rest;
            best = signs;
        }
        if (too_long || signs == (AFTER_FIELDS | PRECISE))
            break;
    }
    if (after.ptr)
        parse_after_time(after, header);
    return after.ptr != NULL;
}

static bool parse_by_event(struct ff_span line, struct ff_perf_fields fields,
                           struct ff_perf_header *header)
{
    struct ff_span rest = line;
    for (struct ff_span word; (word = ff_span_word(&rest)).len;) {
        if (!is_event(word))
            continue;
        bool after_fields =
            parse_thread_and_period(ff_span_between(line.ptr, word.ptr), fields, header);
        struct ff_span frame = find_frame(rest, false);
        /* In "cycles: cpu-clock:" the first word is the name. */
        if (!after_fields && is_event(ff_span_word(&(struct ff_span){rest.ptr, rest.len})) &&
            !ff_span_has(ff_span_head(word, word.len - 1), ":"))
            continue;
        if (after_fields || frame.len == rest.len ||
            (!fields.ids && ff_span_has(ff_span_head(word, word.len - 1), ":"))) {
            take_event(word, rest, header);
            return true;
        }
        if (header->thread.name.len > 64)
            break;
    }
    return false;
}

void ff_perf_parse_header(struct ff_span line, struct ff_perf_fields fields,
                          struct ff_perf_header *header)
{
    line = ff_span_trim_end(line);
    *header = (struct ff_perf_header){.event = FF_SPAN(""), .frame = FF_SPAN("")};
    if (fields.anchor == FF_ANCHOR_TIME && parse_by_time(line, fields, header)) {
        header->anchor = FF_ANCHOR_TIME;
    } else if (fields.anchor && parse_by_event(line, fields, header)) {
        header->anchor = FF_ANCHOR_EVENT;
    } else {
        struct ff_span frame = find_frame(line, false);
        header->frame = without_later_fields(frame);
        parse_thread_and_period(ff_span_head(line, line.len - frame.len), fields, header);
    }
}

bool ff_perf_parse_like(struct ff_span line, struct ff_span earlier,
                        const struct ff_perf_header *model, struct ff_perf_header *header)
{
    size_t start = (size_t)(model->sure_time.ptr - earlier.ptr), end = start + model->sure_time.len;
    if (line.len <= end || line.ptr[end] != ' ' || memcmp(line.ptr, earlier.ptr, start) != 0)
        return false;
    struct ff_span time = ff_span_between(line.ptr + start, line.ptr + end);
    *header = *model;
    if (time.ptr[ff_span_index(model->sure_time, '.')] != '.' || !parse_time(time, &header->time))
        return false;
    if (!ff_span_equal(ff_span_from(line, end), ff_span_from(earlier, end))) {
        header->has_period = false;
        header->event = FF_SPAN("");
        parse_after_time(ff_span_from(line, end), header);
    }
    return true;
}
