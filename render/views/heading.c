#include "render/views/heading.h"

#include "base/clock.h"
#include "profile/origin.h"

/* In bytes. The title shares its line with the SVG's search box. */
enum { TITLE_LENGTH = 72, COMMAND_LENGTH = 130, MAX_HOST_SHOWN = 100 };

/* The process that most of the weight is under, as in "cc1 and 8 others". */
static void add_main_process(struct ff_buf *title, const struct ff_profile *profile,
                             const struct ff_stems *stems)
{
    struct ff_stems own = {0};
    if (!stems && (!profile->columns.count || !ff_stems_of(&own, profile, profile->primary)))
        return;
    const struct ff_stem *items = stems ? stems->items : own.items;
    ff_frame_id heaviest = 0;
    size_t count = 0;
    for (uint32_t id = items[0].first_child; id; id = items[id].next_sibling, count++) {
        ff_frame_id frame = profile->nodes.items[items[id].first].frame;
        if (items[id].size * 2 > items[0].size &&
            profile->frames.items[frame].kind == FF_KIND_PROCESS)
            heaviest = frame;
    }
    struct ff_span name = ff_frame_name(profile, heaviest);
    if (name.len && name.ptr[0] != '[') {
        ff_buf_span(title, name);
        if (count > 1)
            ff_buf_printf(title, " and %zu other%s", count - 1, ff_plural(count - 1));
    }
    ff_stems_free(&own);
}

/* With -p or -a, perf's own command is all that we have, and it does not name what was recorded. */
static bool is_perf_command(struct ff_span command)
{
    return ff_span_starts(ff_span_basename(ff_span_word(&command)), "perf") &&
           ff_span_is(ff_span_word(&command), "record");
}

void ff_buf_recording_title(struct ff_buf *title, const struct ff_profile *profile,
                            const struct ff_stems *stems)
{
    struct ff_span command = ff_string(profile, profile->command);
    size_t start = title->len;
    if (!command.len || is_perf_command(command))
        add_main_process(title, profile, stems);
    if (command.len && title->len == start)
        ff_buf_short_command(title, command, TITLE_LENGTH);
}

static void start_fact(struct ff_buf *line)
{
    ff_buf_text(line, line->len ? " \u00b7 " : "");
}

/* In UTC, since the reader of a picture may be anywhere. */
static void add_times(struct ff_buf *line, struct ff_timeline timeline)
{
    if (timeline.clock < FF_CLOCK_RELATIVE || timeline.start > timeline.end)
        return;
    time_t seconds = (time_t)(timeline.start / FF_SECOND);
    struct tm utc;
    char date[40];
    if (timeline.clock == FF_CLOCK_WALL && gmtime_r(&seconds, &utc) &&
        strftime(date, sizeof date, "%Y-%m-%d %H:%M:%S UTC", &utc)) {
        start_fact(line);
        ff_buf_text(line, date);
    }
    if (timeline.start < timeline.end) {
        start_fact(line);
        ff_buf_quantity(line, ff_value_of((uint64_t)timeline.end - (uint64_t)timeline.start),
                        "nanoseconds");
        ff_buf_text(line, " elapsed");
    }
}

void ff_add_heading(struct ff_scene *scene, const struct ff_profile *profile,
                    const struct ff_stems *stems)
{
    struct ff_span command = ff_string(profile, profile->command);
    struct ff_buf title = {0}, line = {0};
    bool titled = scene->options->title && *scene->options->title;
    bool is_diff = ff_profile_is_diff(profile);
    if (command.len && (titled || is_diff || is_perf_command(command)))
        ff_buf_short_command(&line, command, COMMAND_LENGTH);
    if (!titled && !is_diff)
        ff_buf_recording_title(&title, profile, stems);
    if (title.len)
        scene->title = ff_scene_keep(scene, ff_buf_view(&title));
    if (profile->host) {
        start_fact(&line);
        ff_buf_text(&line, "host ");
        ff_buf_span(&line, ff_span_head(ff_string(profile, profile->host), MAX_HOST_SHOWN));
    }
    add_times(&line, profile->timeline);
    if (line.len) {
        ff_buf_span(&scene->summary, ff_buf_view(&line));
        ff_buf_byte(&scene->summary, '\n');
    }
    scene->failed |= title.failed || line.failed;
    ff_buf_free(&title);
    ff_buf_free(&line);
}
