#include "filters/read/perf_layout.h"

#include "filters/read/chunks.h"
#include "filters/read/perf_frame.h"

struct ff_span ff_perf_side_band(struct ff_span line)
{
    size_t at = ff_span_find(line, "PERF_RECORD_");
    bool word = at != FF_NOT_FOUND && (!at || line.ptr[at - 1] == ' ');
    return word ? ff_span_from(line, at + strlen("PERF_RECORD_")) : (struct ff_span){0};
}

/* Tallies by anchor, so that a banner does not decide anything. */
struct tally {
    size_t lines, named, with_ids, with_frame, before_frames, with_event;
};

struct census {
    struct tally by_anchor[FF_ANCHOR_TIME + 1];
    size_t lines, frames, padded_frames, side_band;
};

/* As perf prints a frame of a call graph: a tab, then an address in a field of 16. */
static bool is_padded_frame(struct ff_span line)
{
    return line.len >= 17 && line.ptr[0] == '\t' && ff_is_hex(line.ptr[16]) &&
           (line.len == 17 || line.ptr[17] == ' ') &&
           ff_span_all(ff_span_trim(ff_span_head(line, 17)), ff_is_hex);
}

static struct census take_census(struct ff_span head, bool whole)
{
    struct census census = {0};
    struct tally *previous = NULL;
    for (struct ff_span line; ff_probe_line(&head, whole, &line);) {
        if (!line.len || line.ptr[0] == '#')
            continue;
        census.lines++;
        struct ff_perf_header header = {.anchor = FF_ANCHOR_NONE};
        if (line.ptr[0] != '\t')
            ff_perf_parse_header(ff_span_head(line, 4096), true, &header);
        bool loose_frame = header.anchor != FF_ANCHOR_TIME && ff_span_ends(line, ")") &&
                           (!header.frame.len || header.frame.ptr == line.ptr);
        if (line.ptr[0] == '\t' ||
            (loose_frame && census.lines > 1 &&
             (previous ? !previous->with_frame : census.frames) && ff_perf_is_frame(line))) {
            bool frame = ff_perf_is_frame(line);
            census.frames += frame;
            census.padded_frames += is_padded_frame(line);
            if (previous && frame)
                previous->before_frames++;
            previous = NULL;
        } else if (ff_perf_side_band(line).ptr) {
            census.side_band++;
            previous = NULL;
        } else {
            previous = &census.by_anchor[header.anchor];
            previous->lines++;
            previous->named += header.thread.name.len > 0;
            previous->with_ids += header.thread.tid != FF_NO_ID;
            previous->with_frame += header.frame.len > 0;
            previous->with_event += header.event.len > 0;
        }
    }
    return census;
}

struct ff_perf_layout ff_perf_learn_layout(struct ff_span head, bool whole)
{
    struct census census = take_census(head, whole);
    const struct tally *plain = &census.by_anchor[FF_ANCHOR_NONE],
                       *events = &census.by_anchor[FF_ANCHOR_EVENT];
    struct ff_perf_layout layout = {.call_graphs = census.frames > 0};
    if (census.by_anchor[FF_ANCHOR_TIME].lines)
        layout.anchor = FF_ANCHOR_TIME;
    else if (layout.call_graphs ? events->before_frames >= plain->before_frames && events->lines
                                : events->lines > plain->with_frame)
        layout.anchor = FF_ANCHOR_EVENT;
    const struct tally *own = &census.by_anchor[layout.anchor];
    size_t headers = layout.anchor        ? own->lines
                     : layout.call_graphs ? own->before_frames
                                          : own->with_frame;
    layout.headers = headers > 0 || !layout.call_graphs;
    layout.names = own->named > 0;
    layout.ids = own->with_ids >= headers - headers / 16;

    /* Lines that only perf prints, against all but the rows of -F+srcline. */
    size_t sure = census.side_band + census.frames + headers;
    bool plausible =
        layout.anchor == FF_ANCHOR_TIME
            ? own->with_event || own->with_frame || own->before_frames || own->with_ids == headers
        : layout.anchor == FF_ANCHOR_EVENT
            ? own->before_frames || own->with_frame || (own->with_ids && headers == census.lines)
        : layout.call_graphs ? census.padded_frames == census.frames
                             : headers * 2 >= census.lines && headers;
    if (census.side_band ||
        (plausible && layout.anchor && (sure * 3 >= census.lines || own->before_frames)))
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
            ff_perf_parse_header(line, true, &header);
            if (header.anchor == FF_ANCHOR_TIME ||
                (header.anchor && (!ff_perf_is_frame(line) || ff_span_ends(line, ":"))))
                return start;
        }
    }
    return after_blank || frames ? after_blank : lines;
}
