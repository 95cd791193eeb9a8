/* The text of `perf script`, which FlameScope and the Firefox Profiler import. */
#include "base/clock.h"
#include "base/escape.h"
#include "filters/write/ticks.h"
#include "profile/expansion.h"
#include "profile/kind.h"

struct writer {
    const struct ff_profile *profile;
    struct ff_buf *out;
    /* The line of frame i lies between line_ends[i] and line_ends[i + 1]. */
    struct ff_buf lines, event;
    size_t *line_ends;
    struct ff_thread *threads; /* by label set */
    bool nanoseconds;
};

static void add_frame_line(struct writer *w, const struct ff_frame *frame)
{
    struct ff_span name = ff_string(w->profile, frame->name);
    struct ff_span module = ff_string(w->profile, frame->module);
    ff_take_kind_suffix(&name);
    ff_buf_text(&w->lines, "\t               0 ");
    ff_escape_plain(&w->lines, name.len ? name : FF_SPAN("[unknown]"));
    ff_buf_text(&w->lines, " (");
    ff_escape_plain(&w->lines, frame->kind == FF_KIND_INLINED  ? FF_SPAN("inlined")
                               : module.len                    ? module
                               : frame->kind == FF_KIND_KERNEL ? FF_SPAN("[kernel.kallsyms]")
                               : frame->kind == FF_KIND_JIT    ? FF_SPAN("/tmp/perf-0.map")
                                                               : FF_SPAN("[unknown]"));
    ff_buf_text(&w->lines, ")\n");
}

/* Readers take the unit of a period from the name of its event. */
static void name_event(struct writer *w)
{
    const struct ff_profile *profile = w->profile;
    struct ff_span name = ff_string(profile, profile->columns.items[profile->primary].name);
    if (ff_span_is(name, "cpu") &&
        strcmp(ff_column_unit(profile, profile->primary), "nanoseconds") == 0)
        name = FF_SPAN("cpu-clock");
    ff_escape_plain(&w->event, name.len ? name : FF_SPAN("samples"));
    for (size_t i = 0; i < w->event.len; i++)
        if (w->event.data[i] == ' ')
            w->event.data[i] = '_';
}

static bool prepare(struct writer *w)
{
    const struct ff_profile *profile = w->profile;
    w->line_ends = ff_zeroed(profile->frames.count + 1, sizeof *w->line_ends);
    w->threads = ff_zeroed(profile->label_sets.texts.count, sizeof *w->threads);
    if (!w->line_ends || !w->threads)
        return false;
    for (size_t i = 0; i < profile->frames.count; i++) {
        add_frame_line(w, &profile->frames.items[i]);
        w->line_ends[i + 1] = w->lines.len;
    }
    for (ff_labels_id set = 0; set < profile->label_sets.texts.count; set++)
        w->threads[set] = ff_thread_of(profile, set);
    for (size_t i = 0; i < profile->log.count && !w->nanoseconds; i++)
        w->nanoseconds = profile->log.items[i].time % FF_MICROSECOND != 0;
    name_event(w);
    return !w->lines.failed && !w->event.failed;
}

/* The node of the process at the root of a stack, which perf prints in the header, or FF_ROOT. */
static ff_node_id process_of(const struct ff_profile *profile, ff_node_id node)
{
    while (profile->nodes.items[node].parent)
        node = profile->nodes.items[node].parent;
    return profile->frames.items[profile->nodes.items[node].frame].kind == FF_KIND_PROCESS
               ? node
               : FF_ROOT;
}

static void put_header(struct writer *w, const struct ff_tick *tick, ff_node_id process)
{
    const struct ff_thread *thread = &w->threads[tick->row->labels];
    struct ff_span name = ff_span_trim(
        process ? ff_frame_name(w->profile, w->profile->nodes.items[process].frame) : thread->name);
    /* A line that starts with '#' is a comment. */
    while (ff_span_eat(&name, "#"))
        name = ff_span_trim(name);
    ff_escape_plain(w->out, name.len ? name : FF_SPAN("all"));
    ff_buf_byte(w->out, ' ');
    if (thread->pid >= 0) {
        ff_buf_i64(w->out, thread->pid);
        ff_buf_byte(w->out, '/');
    }
    ff_buf_i64(w->out, thread->tid >= 0 ? thread->tid : FF_MAX(thread->pid, 1));
    intmax_t fraction = tick->time % FF_SECOND;
    ff_buf_printf(w->out, " %jd.%0*jd: %10ju ", (intmax_t)(tick->time / FF_SECOND),
                  w->nanoseconds ? 9 : 6, w->nanoseconds ? fraction : fraction / FF_MICROSECOND,
                  (uintmax_t)tick->weight);
    ff_buf_span(w->out, ff_buf_view(&w->event));
    ff_buf_text(w->out, ":\n");
}

static void put_sample(struct writer *w, const struct ff_tick *tick)
{
    const struct ff_node *nodes = w->profile->nodes.items;
    ff_node_id process = process_of(w->profile, tick->row->node);
    put_header(w, tick, process);
    for (ff_node_id node = tick->row->node; node != process; node = nodes[node].parent) {
        const size_t *ends = &w->line_ends[nodes[node].frame];
        ff_buf_add(w->out, w->lines.data + ends[0], ends[1] - ends[0]);
    }
    ff_buf_byte(w->out, '\n');
}

static bool write_perf_script(const struct ff_write *write)
{
    struct writer w = {.profile = write->profile, .out = &write->sink->buf};
    struct ff_ticks ticks;
    bool ok = (ff_ticks_open(&ticks, write) && prepare(&w)) || ff_fail_memory(write->err);
    if (ok)
        ticks.columns[w.profile->primary] =
            (struct ff_tick_column){.wanted = true, .by_number = true};
    ok = ok && ff_ticks_start(&ticks);
    struct ff_expansion how = {.each_sample = ticks.entries.timed,
                               .names = true,
                               .modules = true,
                               .frame_bytes = sizeof "\t               0  ()",
                               .repeats = ticks.row_events};
    ok = ok && ff_check_expansion(w.profile, how, "perf-script output", write->err);
    ff_note_labels_lost(write);
    for (struct ff_tick tick; ok && !w.out->failed && ff_ticks_next(&ticks, &tick);)
        put_sample(&w, &tick);
    ff_ticks_close(&ticks);
    ff_buf_free(&w.lines);
    ff_buf_free(&w.event);
    free(w.line_ends);
    free(w.threads);
    return ok;
}

static unsigned wants(const struct ff_write_options *options)
{
    return ff_wants_everything(options) & (FF_WANT_TIME | FF_WANT_LABELS);
}

const struct ff_writer ff_perf_script_writer = {
    .shows = FF_SHOWS_PROFILE, .wants_with = wants, .canonical = true, .write = write_perf_script};
