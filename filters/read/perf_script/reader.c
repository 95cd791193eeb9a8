/* perf script text. A sample is a header and then its frames, leaf first, up to the next header. */
#include "base/scan.h"
#include "filters/read/perf_command.h"
#include "filters/read/perf_script/layout.h"
#include "filters/read/perf_script/walk.h"
#include "profile/event_unit.h"

enum { LAYOUT_LOOK = 64 << 10, MAX_LOOK = 4 << 20, MODELS = 8 };

struct shared {
    struct ff_perf_layout layout;
    struct ff_perf_advice *advice; /* each worker adds its own to it when it is released */
    struct ff_shared_map *known_lines;
};

struct parser {
    struct ff_block_worker *worker;
    const struct ff_perf_layout *layout;
    struct ff_perf_walker walker;
    struct ff_perf_adviser adviser;
    /* Of the previous sample. `core` lies in `event`, and is empty unless that is hybrid. */
    struct ff_buf event, merged;
    struct ff_span core;
    ff_column_id column;
    int64_t position; /* among samples that have no time */

    enum { BETWEEN, IN_SAMPLE, IN_SIDE_BAND } place;
    bool after_blank;
    size_t line_count; /* of the block so far, but for the runs that the walker counts */
    struct ff_perf_header header;
    /* The frames: normally one run of lines that start with a tab, otherwise a list. */
    struct ff_span run, header_source;
    FF_ARRAY(struct ff_perf_listed) lines;
    /* The last headers of this block that were parsed in full. Most are much like one of them. */
    struct model {
        struct ff_span line;
        struct ff_perf_header header;
    } models[MODELS];
    size_t model_count;
};

static void choose_event(struct parser *parser, const struct ff_perf_header *header)
{
    struct ff_profile *profile = parser->worker->profile;
    if (profile->columns.count && ff_span_equal(ff_buf_view(&parser->event), header->event))
        return;
    parser->event.len = 0;
    ff_buf_span(&parser->event, header->event);
    parser->merged.len = 0;
    parser->core = ff_merge_hybrid_event(ff_buf_view(&parser->event),
                                         parser->worker->options->event, &parser->merged);
    ff_profile_allocated(profile, !parser->event.failed && !parser->merged.failed);
    parser->column =
        ff_column(profile, parser->core.len ? ff_buf_view(&parser->merged) : header->event,
                  header->has_period ? ff_event_unit(header->event) : "samples", true);
}

/* Replaces their dummy time. */
static void move_sums_to_end(struct ff_profile *profile)
{
    int64_t end = 0;
    size_t sums = 0;
    for (size_t i = 0; i < profile->log.count; i++) {
        int64_t time = profile->log.items[i].time;
        sums += time == FF_PERF_SUMMED_TIME;
        end = time == FF_PERF_SUMMED_TIME ? end : FF_MAX(end, time);
    }
    if (!sums)
        return;
    for (size_t i = 0; i < profile->log.count; i++)
        profile->log.items[i].time = FF_MIN(profile->log.items[i].time, end);
    profile->timeline.start = FF_MIN(profile->timeline.start, end);
    profile->timeline.end = end;
}

static void add_sample(struct parser *parser, ff_ticket stack, ff_labels_id labels)
{
    const struct ff_perf_header *header = &parser->header;
    struct ff_profile *profile = parser->worker->profile;
    choose_event(parser, header);
    if (parser->core.len && (profile->wants & FF_WANT_LABELS))
        labels = ff_labels_with(profile, labels, FF_SPAN(FF_LABEL_CORE), parser->core);
    ff_value weight = ff_value_of(header->has_period ? header->period : 1);
    int64_t time = parser->layout->fields.anchor == FF_ANCHOR_TIME ? header->time
                   : profile->timeline.clock == FF_CLOCK_ORDER     ? parser->position++
                                                                   : -1;
    ff_block_add(parser->worker,
                 &(struct ff_block_sample){stack, labels, parser->column, 1, time, weight});
}

static ff_ticket walk_sample(struct parser *parser, struct ff_perf_recent *recent)
{
    if (parser->run.len)
        return ff_perf_walk_run(&parser->walker, recent, parser->run);
    if (parser->lines.count)
        return ff_perf_walk_list(&parser->walker, recent, parser->lines.items, parser->lines.count);
    struct ff_perf_listed own = {parser->header.frame, parser->header_source};
    return ff_perf_walk_list(&parser->walker, recent, &own, own.text.len > 0);
}

static void finish_sample(struct parser *parser)
{
    if (parser->place == IN_SAMPLE) {
        struct ff_perf_recent *recent = ff_perf_recent_of(&parser->walker, parser->header.thread);
        ff_ticket stack = walk_sample(parser, recent);
        if (parser->run.len || parser->lines.count)
            ff_perf_judge(&parser->adviser, recent->steps.items, recent->steps.count, parser->run);
        add_sample(parser, stack, recent->labels);
    }
    parser->place = BETWEEN;
    parser->run.len = parser->lines.count = 0;
    parser->header_source = FF_SPAN("");
}

static void list_lines(struct parser *parser, struct ff_span text)
{
    while (text.len) {
        struct ff_perf_listed line = {ff_span_split(&text, '\n'), FF_SPAN("")};
        ff_profile_allocated(parser->worker->profile, FF_PUSH(parser->lines, line));
    }
}

static void turn_run_into_list(struct parser *parser)
{
    list_lines(parser, parser->run);
    parser->line_count += ff_count_lines(parser->run);
    parser->run.len = 0;
}

static void on_frames(struct parser *parser, struct ff_span text)
{
    /* A header that is only a process name is blank if the name is. */
    bool blank_header = !parser->layout->fields.anchor && !parser->layout->fields.ids &&
                        parser->place == IN_SAMPLE && parser->after_blank;
    if (blank_header ||
        (!parser->layout->headers && (parser->place == BETWEEN || parser->after_blank))) {
        finish_sample(parser);
        ff_perf_parse_header(FF_SPAN(""), parser->layout->fields, &parser->header);
        parser->place = IN_SAMPLE;
    }
    if (parser->place == BETWEEN) {
        while (text.len) {
            struct ff_span line = ff_span_split(&text, '\n');
            if (ff_span_trim(line).len)
                ff_block_skip(parser->worker, line, "a frame with no sample header before it");
        }
    } else if (parser->place == IN_SAMPLE && text.ptr[0] == '\t' && !parser->run.len &&
               !parser->lines.count) {
        parser->run = text;
    } else if (parser->place == IN_SAMPLE) {
        turn_run_into_list(parser);
        list_lines(parser, text);
    }
}

static void on_source_row(struct parser *parser, struct ff_span line)
{
    turn_run_into_list(parser);
    if (parser->lines.count)
        parser->lines.items[parser->lines.count - 1].source = line;
    else
        parser->header_source = line;
}

static void on_side_band(struct parser *parser, struct ff_span record)
{
    uint64_t lost;
    finish_sample(parser);
    parser->place = IN_SIDE_BAND;
    if (ff_span_starts(record, "LOST") && ff_span_to_u64(ff_span_last_word(&record), &lost))
        parser->worker->profile->lost += lost;
}

static bool is_header(const struct parser *parser, struct ff_span line,
                      const struct ff_perf_header *header)
{
    const struct ff_perf_layout *layout = parser->layout;
    bool within = parser->place == IN_SAMPLE && !parser->after_blank;
    if (!layout->headers || header->anchor < layout->fields.anchor)
        return false;
    if (header->anchor == FF_ANCHOR_TIME || !layout->call_graphs)
        return header->anchor || header->frame.len;
    /* A name such as "dd" reads as an address, and a symbol may end in a colon. */
    if (header->anchor == FF_ANCHOR_EVENT)
        return !within || !ff_perf_is_frame(line) || ff_span_ends(line, ":");
    return !within && (!layout->fields.ids || header->thread.tid != FF_NO_ID);
}

static void parse_header(struct parser *parser, struct ff_span line, struct ff_perf_header *header)
{
    for (size_t i = 0; i < FF_MIN(parser->model_count, MODELS); i++)
        if (ff_perf_parse_like(line, parser->models[i].line, &parser->models[i].header, header))
            return;
    struct ff_perf_fields fields = parser->layout->fields;
    ff_perf_parse_header(line, fields, header);
    if (header->sure_time.len)
        parser->models[parser->model_count++ % MODELS] = (struct model){line, *header};
    /* The input may join outputs that have different fields. A time followed by an event always
     * marks a header. */
    if (fields.anchor != FF_ANCHOR_TIME && ff_span_index(line, '.') != FF_NOT_FOUND) {
        struct ff_perf_header timed;
        ff_perf_parse_header(line, FF_PERF_ANY_FIELDS, &timed);
        if (timed.anchor == FF_ANCHOR_TIME && timed.event.len && timed.thread.tid != FF_NO_ID)
            *header = timed;
    }
}

/* `whole` is a line with its newline, and does not start with a tab. */
static void on_line(struct parser *parser, struct ff_span whole, struct ff_span line)
{
    if (ff_span_eat(&line, FF_BYTE_ORDER_MARK) && !line.len)
        return;
    struct ff_perf_header header;
    parse_header(parser, line, &header);
    bool within = parser->place == IN_SAMPLE && !parser->after_blank;
    /* A process name may start as a comment does. */
    bool despite_comment =
        header.thread.name.len <= FF_PERF_MAX_NAME &&
        (header.anchor == FF_ANCHOR_TIME || (!within && whole.ptr[whole.len] == '\t'));
    struct ff_span record = ff_perf_side_band(line, &header);
    if (record.ptr) {
        on_side_band(parser, record);
    } else if (is_header(parser, line, &header) && (!ff_perf_is_comment(line) || despite_comment)) {
        finish_sample(parser);
        parser->header = header;
        parser->place = IN_SAMPLE;
    } else if (parser->place == IN_SAMPLE && ff_perf_is_source_row(line)) {
        on_source_row(parser, line);
    } else if (ff_perf_is_frame(line) && (within || ff_span_ends(line, ")"))) {
        on_frames(parser, whole);
    } else if (line.ptr[0] != '#' && !ff_perf_is_comment(line) && !(within && line.ptr[0] == ' ')) {
        /* Indented lines after the frames hold registers, branches and the like. After a blank, a
         * bad line may be a damaged header, whose frames must not join the sample before. */
        if (!within)
            finish_sample(parser);
        ff_block_skip(parser->worker, line, "not a sample header or frame");
    }
}

/* Removes the last line and returns it, if the input stops before that frame's module does. */
static struct ff_span take_cut_frame(struct ff_span *text)
{
    struct ff_span before = ff_span_head(*text, ff_whole_lines(ff_span_head(*text, text->len - 1)));
    struct ff_span line = ff_span_trim_end(ff_span_from(*text, before.len));
    struct ff_span callee = ff_span_trim_end(before);
    callee = ff_span_from(callee, ff_whole_lines(callee));
    if (!ff_span_starts(line, "\t") || ff_span_ends(line, ")") || !ff_span_starts(callee, "\t") ||
        !ff_perf_has_module(callee))
        return FF_SPAN("");
    *text = before;
    return line;
}

static size_t parse_block(struct ff_block_worker *worker)
{
    struct parser *parser = worker->state;
    parser->worker = worker;
    const struct shared *shared = worker->shared;
    parser->layout = &shared->layout;
    parser->adviser.worker = worker;
    ff_perf_walker_start_block(&parser->walker, worker, shared->known_lines, parser->layout->names);
    parser->run = parser->header_source = FF_SPAN("");
    parser->line_count = parser->model_count = 0;
    if (parser->layout->fields.anchor == FF_ANCHOR_TIME)
        worker->profile->timeline.clock = FF_CLOCK_RELATIVE;
    struct ff_span rest = worker->block;
    struct ff_span cut = worker->added_newline ? take_cut_frame(&rest) : FF_SPAN("");
    for (struct ff_span piece; rest.len; rest = ff_span_from(rest, piece.len)) {
        bool tabbed = rest.ptr[0] == '\t';
        piece =
            ff_span_head(rest, tabbed ? ff_skip_tabbed_lines(rest) : ff_span_index(rest, '\n') + 1);
        struct ff_span line = ff_span_trim_end(piece);
        if (line.len && tabbed)
            on_frames(parser, piece);
        else if (line.len)
            on_line(parser, piece, line);
        parser->after_blank = !line.len;
        if (!parser->run.len || parser->run.ptr != piece.ptr)
            parser->line_count += tabbed ? ff_count_lines(piece) : 1;
    }
    finish_sample(parser);
    if (cut.len)
        ff_block_skip(worker, cut, "the input ends in the middle of this frame");
    return parser->line_count + parser->walker.line_count;
}

static void release(struct ff_block_worker *worker)
{
    struct parser *parser = worker->state;
    ff_perf_walker_free(&parser->walker);
    ff_perf_adviser_finish(&parser->adviser, ((const struct shared *)worker->shared)->advice);
    ff_buf_free(&parser->event);
    ff_buf_free(&parser->merged);
    free(parser->lines.items);
}

static enum ff_match looks_like_perf(struct ff_span head, bool whole)
{
    return ff_perf_learn_layout(head, whole).match;
}

/* The comments that `perf script --header` prints first. */
static void read_banner(struct ff_profile *profile, struct ff_span head)
{
    enum { MAX_BANNER_LINES = 64 };
    for (int i = 0; i < MAX_BANNER_LINES && head.len; i++) {
        struct ff_span line = ff_span_split(&head, '\n');
        if (ff_span_eat(&line, "# hostname :"))
            profile->host = ff_intern(profile, ff_span_trim(line));
        else if (ff_span_eat(&line, "# cmdline :"))
            ff_set_perf_command(profile, line);
    }
}

static bool read_perf(struct ff_read *read)
{
    static const struct ff_block_parser parser = {.state_size = sizeof(struct parser),
                                                  .whole_records = ff_perf_whole_samples,
                                                  .parse = parse_block,
                                                  .release = release};
    struct ff_perf_layout layout;
    /* A banner and side-band lines can fill the start. */
    for (size_t look = LAYOUT_LOOK;; look *= 4) {
        struct ff_span head = ff_source_peek(read->source, look + 1);
        layout = ff_perf_learn_layout(ff_span_head(head, look), head.len <= look);
        if (layout.fields.anchor || layout.call_graphs || head.len <= look || look >= MAX_LOOK)
            break;
    }
    bool ordered = layout.fields.anchor != FF_ANCHOR_TIME && (read->profile->wants & FF_WANT_ORDER);
    if (ordered)
        read->profile->timeline.clock = FF_CLOCK_ORDER;
    struct ff_profile *profile = read->profile;
    read_banner(profile, ff_source_peek(read->source, LAYOUT_LOOK));
    /* Adding up the threads' blocks, which know neither, would forget them. */
    ff_str command = profile->command, host = profile->host;
    if (!layout.source_rows)
        read->idle_option = "srcline";
    struct ff_perf_advice advice = {.profile = profile};
    struct ff_shared_map known_lines = {.lock = PTHREAD_MUTEX_INITIALIZER,
                                        .max_count = FF_PERF_MAX_KNOWN};
    bool ok =
        ff_read_blocks(read, &parser, &(struct shared){layout, &advice, &known_lines}, ordered);
    ff_shared_map_free(&known_lines);
    if (ok) {
        profile->command = command;
        profile->host = host;
        move_sums_to_end(read->profile);
        ff_perf_advise(&advice, read);
    }
    ff_perf_advice_free(&advice);
    return ok;
}

const struct ff_reader ff_perf_reader = {
    .name = "perf",
    .summary = "perf script text, with any set of fields",
    .probe = looks_like_perf,
    .read = read_perf,
};
