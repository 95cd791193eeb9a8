#include "filters/read/perf_script/layout.h"

#include "filters/read/blocks.h"
#include "filters/read/perf_script/frame.h"

struct ff_span ff_perf_side_band(struct ff_span line, const struct ff_perf_header *header)
{
    if (header->event.len && !ff_span_has(header->event, "PERF_RECORD_"))
        return (struct ff_span){0};
    size_t at = ff_span_find(line, "PERF_RECORD_");
    bool word = at != FF_NOT_FOUND && (!at || line.ptr[at - 1] == ' ');
    return word ? ff_span_from(line, at + strlen("PERF_RECORD_")) : (struct ff_span){0};
}

bool ff_perf_is_source_row(struct ff_span line)
{
    if (!ff_span_eat(&line, "  ") || !line.len || line.ptr[0] == ' ')
        return false;
    ff_span_eat_end(&line, " (inlined)");
    line = ff_span_head(line, ff_span_find(line, " (discriminator "));
    size_t colon = ff_span_last_index(line, ':');
    return ff_span_ends(line, "]") || ff_span_ends(line, ":?") ||
           (colon != FF_NOT_FOUND && ff_span_all(ff_span_from(line, colon + 1), ff_is_digit));
}

bool ff_perf_is_comment(struct ff_span line)
{
    if (ff_span_eat(&line, "|"))
        return ff_span_all(ff_span_split(&line, ' '), ff_is_digit);
    return line.ptr[0] == '#' && (line.len == 1 || !ff_is_word(line.ptr[1]));
}

/* Tallies by anchor, so that a banner does not decide anything. */
struct tally {
    size_t lines, named, with_ids, with_short_id, with_cpu, with_frame, before_frames, with_event;
};

struct census {
    struct tally by_anchor[FF_ANCHOR_TIME + 1];
    size_t lines, frames, padded_frames, short_padded_frames, side_band, timed_side_band,
        source_rows;
    size_t code; /* frames that are surely no number in a table, nor a word such as "add" */
};

/* As perf prints a frame of a call graph: a tab, then an address in a field of 16. */
static bool is_padded_frame(struct ff_span line)
{
    return line.len >= 17 && line.ptr[0] == '\t' && ff_is_hex(line.ptr[16]) &&
           (line.len == 17 || line.ptr[17] == ' ') &&
           ff_span_all(ff_span_trim(ff_span_head(line, 17)), ff_is_hex);
}

static bool is_code(struct ff_span frame)
{
    struct ff_span address = ff_span_word(&frame);
    if (!ff_span_all(address, ff_is_hex))
        return false;
    if (ff_span_ends(frame, ")") && ff_span_has(frame, " (") && !ff_span_has(frame, "%)"))
        return true;
    /* perf pads an address with blanks, and binutils with zeros. */
    if (ff_span_starts(address, "00"))
        return false;
    return ff_span_has(frame, "+0x") || (address.len >= 4 && !ff_span_all(address, ff_is_digit) &&
                                         !ff_span_all(address, ff_is_alpha));
}

static struct census take_census(struct ff_span head, bool whole, struct ff_perf_fields fields)
{
    struct census census = {0};
    struct tally *previous = NULL;
    for (struct ff_span line; ff_probe_line(&head, whole, &line);) {
        if (!line.len || ff_perf_is_comment(line))
            continue;
        struct ff_perf_header header = {.anchor = FF_ANCHOR_NONE};
        if (line.ptr[0] != '\t')
            ff_perf_parse_header(ff_span_head(line, 4096), fields, &header);
        if (!header.anchor && census.lines && ff_perf_is_source_row(line)) {
            census.source_rows++;
            continue;
        }
        census.lines++;
        bool loose_frame = header.anchor != FF_ANCHOR_TIME && ff_span_ends(line, ")") &&
                           (!header.frame.len || header.frame.ptr == line.ptr);
        if (line.ptr[0] == '\t' ||
            (loose_frame && census.lines > 1 &&
             (previous ? !previous->with_frame : census.frames) && ff_perf_is_frame(line))) {
            bool frame = ff_perf_is_frame(line);
            census.frames += frame;
            census.code += is_code(line) || is_padded_frame(line);
            census.padded_frames += is_padded_frame(line);
            census.short_padded_frames += is_padded_frame(line) && line.ptr[1] == ' ';
            if (previous && frame)
                previous->before_frames++;
            previous = NULL;
        } else if (ff_perf_side_band(line, &header).ptr) {
            census.side_band++;
            census.timed_side_band += header.anchor == FF_ANCHOR_TIME;
            previous = NULL;
        } else {
            previous = &census.by_anchor[header.anchor];
            previous->lines++;
            census.code += is_code(header.frame);
            previous->named += header.thread.name.len > 0;
            previous->with_ids += header.thread.tid != FF_NO_ID;
            previous->with_short_id += header.thread.tid >= 0 && header.thread.tid < 100;
            previous->with_cpu += header.has_cpu;
            previous->with_frame += header.frame.len > 0;
            previous->with_event += header.event.len > 0;
        }
    }
    return census;
}

struct ff_perf_layout ff_perf_learn_layout(struct ff_span head, bool whole)
{
    struct census census = take_census(head, whole, FF_PERF_ANY_FIELDS);
    const struct tally *plain = &census.by_anchor[FF_ANCHOR_NONE],
                       *events = &census.by_anchor[FF_ANCHOR_EVENT];
    struct ff_perf_layout layout = {.call_graphs = census.frames > 0};
    /* One process whose name looks like a time does not give the others a time. */
    size_t timed = census.by_anchor[FF_ANCHOR_TIME].lines,
           untimed = layout.call_graphs ? events->before_frames + plain->before_frames
                                        : events->with_frame + plain->with_frame;
    if (timed && timed * 2 >= untimed)
        layout.fields.anchor = FF_ANCHOR_TIME;
    else if (layout.call_graphs ? events->before_frames >= plain->before_frames && events->lines
                                : events->lines > plain->with_frame)
        layout.fields.anchor = FF_ANCHOR_EVENT;
    const struct tally *own = &census.by_anchor[layout.fields.anchor];
    layout.fields.cpu = own->with_cpu * 2 > own->lines;
    layout.fields.ids = true;
    layout.fields.padded = census.short_padded_frames > 0;
    /* Process names that were mistaken for fields have made the counts wrong. */
    if ((!layout.fields.cpu && own->with_cpu) || (layout.fields.padded && own->with_short_id) ||
        (timed && layout.fields.anchor != FF_ANCHOR_TIME))
        census = take_census(head, whole, layout.fields);
    size_t headers = layout.fields.anchor ? own->lines
                     : layout.call_graphs ? own->before_frames
                                          : own->with_frame;
    layout.headers = headers > 0 || !layout.call_graphs;
    layout.source_rows = census.source_rows > 0;
    layout.names = own->named > 0;
    layout.fields.ids = own->with_ids >= headers - headers / 16;

    /* Lines that only perf prints. */
    size_t sure = census.side_band + census.frames + headers;
    bool plausible =
        layout.fields.anchor == FF_ANCHOR_TIME
            ? own->with_event || own->with_frame || own->before_frames || own->with_ids == headers
        : layout.fields.anchor == FF_ANCHOR_EVENT
            ? own->before_frames || own->with_frame || (own->with_ids && headers == census.lines)
        : layout.call_graphs ? census.padded_frames == census.frames
                             : headers * 2 >= census.lines && headers;
    /* Logs and tables have numbers in columns too, so without code every line must be a header. */
    bool has_code = census.code && census.code * 4 >= census.frames + own->with_frame &&
                    (layout.fields.anchor == FF_ANCHOR_TIME || census.code * 16 >= census.lines);
    plausible &= has_code || (layout.fields.anchor && headers * 2 > census.lines &&
                              (own->with_ids == headers || layout.fields.anchor == FF_ANCHOR_TIME));
    /* With no time or event, only perf's padding tells its text from a tracer's. */
    bool padded = layout.call_graphs
                      ? census.short_padded_frames > 0
                      : headers > 1 && own->named * 2 > headers && headers * 2 > census.lines;
    if (census.timed_side_band || census.side_band * 2 > census.lines ||
        (plausible && padded && sure * 3 >= census.lines) ||
        (plausible && layout.fields.anchor && (sure * 3 >= census.lines || own->before_frames)))
        layout.match = FF_MATCH_LIKELY;
    else if (plausible && sure * 3 >= census.lines)
        layout.match = FF_MATCH_WEAK;
    return layout;
}

size_t ff_perf_whole_samples(struct ff_span text)
{
    size_t lines = ff_whole_lines(text), after_blank = 0;
    bool frames = false;
    for (size_t end = lines, start; end; end = start) {
        start = ff_whole_lines(ff_span_head(text, end - 1));
        struct ff_span line = ff_span_trim_end(ff_span_between(text.ptr + start, text.ptr + end));
        if (!line.len) {
            after_blank = after_blank ? after_blank : end;
        } else if (line.ptr[0] == '\t') {
            frames = true;
        } else {
            struct ff_perf_header header;
            ff_perf_parse_header(line, FF_PERF_ANY_FIELDS, &header);
            if (header.anchor == FF_ANCHOR_TIME ||
                (header.anchor && (!ff_perf_is_frame(line) || ff_span_ends(line, ":"))))
                return start;
        }
    }
    return after_blank || frames ? after_blank : lines;
}
