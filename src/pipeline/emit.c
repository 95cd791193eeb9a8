#include "pipeline/emit.h"

#include <unistd.h>

#include "base/parallel.h"
#include "filters/transform/names/function_names.h"
#include "filters/transform/transform.h"
#include "pipeline/events.h"
#include "profile/canonical.h"
#include "profile/merge.h"

static const char *first_picture(const struct ff_plan *plan)
{
    const char *found = NULL;
    for (size_t i = plan->targets.count; i-- > 0;) {
        const struct ff_target *target = &plan->targets.items[i];
        if (ff_span_starts(ff_span_of(target->format->media_type), "image/") &&
            strcmp(target->path, "-") != 0)
            found = target->path;
    }
    return found;
}

static void say_what_is_lost(const struct ff_profile *profile, const struct ff_plan *plan,
                             const struct ff_settings *settings, const struct ff_diag *diag)
{
    unsigned has = FF_WANT_COLUMNS, said = 0;
    if (plan->is_conversion && profile->had_labels)
        has |= FF_WANT_LABELS;
    if (plan->is_conversion && profile->timeline.timed &&
        profile->timeline.clock != FF_CLOCK_ORDER && !settings->export.no_timestamps)
        has |= FF_WANT_TIME;
    for (size_t i = 0; i < plan->targets.count; i++) {
        const struct ff_format *format = plan->targets.items[i].format;
        const struct ff_writer *writer =
            ff_writer_for(format, settings->output.view, ff_profile_is_diff(profile));
        if (!writer)
            continue;
        unsigned lost = has & ~ff_writer_wants(writer, settings) & ~said;
        said |= lost;
        if (lost & FF_WANT_COLUMNS)
            ff_warn_of_other_events(profile, plan->is_conversion, diag);
        bool time = lost & FF_WANT_TIME, labels = lost & FF_WANT_LABELS;
        if (time || labels)
            ff_note(diag, "%s output leaves out the samples' %s%s%s; pprof (.pb.gz) keeps them",
                    format->name, time ? "times" : "", time && labels ? " and " : "",
                    labels ? "labels" : "");
    }
}

static bool write_target(const struct ff_target *target, const struct ff_writer *writer,
                         long threads, struct ff_write write)
{
    struct ff_sink sink;
    if (!(target->memory
              ? ff_sink_open_memory(&sink, target->memory, target->compression, write.err)
              : ff_sink_open(&sink, target->path, target->compression, write.err)))
        return false;
    if ((target->format->encoding != FF_FORMAT_TEXT || target->compression) && isatty(sink.fd)) {
        ff_fail_usage(write.err, "%s is a terminal, and this output is binary", sink.name);
        ff_sink_discard(&sink);
        return ff_way_out(write.err, "use -o FILE");
    }
    sink.max_bytes = target->max_bytes;
    sink.threads = ff_thread_count(threads);
    write.sink = &sink;
    write.format = target->format->name;
    write.path = target->path;
    /* A writer may fail without setting an error if the sink failed: the sink has the error. */
    if (writer->write(&write) || sink.buf.failed)
        return ff_sink_commit(&sink, write.err);
    ff_sink_discard(&sink);
    return false;
}

/* A reader that closed its pipe early is the least of failures. */
static void note_failure(struct ff_error *first, const struct ff_error *next,
                         const struct ff_diag *diag)
{
    if (!first->kind || first->kind == FF_ERROR_CLOSED_PIPE)
        *first = *next;
    else if (next->kind != FF_ERROR_CLOSED_PIPE)
        ff_warn(diag, "%s", ff_error_text(next).text);
}

struct preparation {
    struct ff_profile *profile;
    const struct ff_filter_options *filter;
    bool keep_kinds;
    struct ff_write *write;
    struct ff_view_names names;
    struct ff_stems stems;
};

static void name_functions(void *context)
{
    struct preparation *p = context;
    p->write->profile =
        ff_view_names_begin(&p->names, p->profile, p->filter, p->keep_kinds, p->write->err);
}

static void find_stems(void *context)
{
    struct preparation *p = context;
    ff_stems_of(&p->stems, p->profile, p->profile->primary);
}

/* Naming leaves the profile's nodes and rows as they are, so another thread can go through them. */
static void prepare(struct preparation *p, bool with_stems)
{
    if (!with_stems) {
        name_functions(p);
        return;
    }
    ff_do_both(name_functions, find_stems, p, true);
    if (p->write->profile == p->profile)
        p->write->stems = &p->stems;
    else
        ff_stems_free(&p->stems);
}

/* Views name functions their own way; formats for other programs keep names as read. So does a
 * picture with --nameattr, whose file lists those. */
static bool write_view(struct ff_profile *profile, const struct ff_settings *settings,
                       const struct ff_target *target, const struct ff_writer *writer,
                       struct ff_write write)
{
    bool boxes = writer->view == FF_VIEW_FLAME && !settings->draw.nameattr;
    struct ff_filter_options filter = settings->filter;
    struct ff_profile restored = {0};
    filter.reverse = write.options.reversed;
    if (filter.reverse && writer->needs_call_order && writer->needs_call_order(&write.options)) {
        if (!ff_profile_copy(&restored, profile, write.err) ||
            !ff_restore_call_order(&restored, &settings->filter, write.err)) {
            ff_profile_free(&restored);
            return false;
        }
        profile = &restored;
        filter.reverse = false;
    }
    struct preparation preparation = {profile, &filter, !writer->by_function, .write = &write};
    write.profile = profile;
    if (writer->by_function || boxes)
        prepare(&preparation, writer->uses_stems && profile->nodes.count >= FF_MANY_NODES &&
                                  profile->threads > 1);
    bool ok = write.profile && write_target(target, writer, settings->read.threads, write);
    ff_view_names_end(&preparation.names);
    ff_stems_free(&preparation.stems);
    ff_profile_free(&restored);
    return ok;
}

bool ff_emit_counting(struct ff_profile *profile, const struct ff_plan *plan,
                      const struct ff_settings *settings, size_t *written,
                      const struct ff_diag *diag, struct ff_error *err)
{
    bool diff = ff_profile_is_diff(profile), canonical = false;
    profile->threads = ff_thread_count(settings->read.threads);
    for (size_t i = 0; i < plan->targets.count; i++) {
        const struct ff_format *format = plan->targets.items[i].format;
        const struct ff_writer *writer = ff_writer_for(format, settings->output.view, diff);
        canonical |= writer && writer->canonical;
    }
    if (!ff_profile_ok(profile, err) || (canonical && !ff_profile_canonicalize(profile, err)))
        return false;
    say_what_is_lost(profile, plan, settings, diag);
    struct ff_error first = {0}, why;
    struct ff_write write = {.picture = first_picture(plan),
                             .options = ff_settings_for_writers(settings),
                             .diag = diag,
                             .err = &why};
    for (size_t i = 0; i < plan->targets.count; i++) {
        const struct ff_target *target = &plan->targets.items[i];
        const struct ff_writer *writer = ff_writer_for(target->format, settings->output.view, diff);
        why = (struct ff_error){0};
        bool ok = writer ? write_view(profile, settings, target, writer, write)
                         : ff_fail_usage(&why, "%s output%s cannot show %s", target->format->name,
                                         settings->output.view ? " in this view" : "",
                                         diff ? "a diff" : "this profile");
        *written += ok || why.kind == FF_ERROR_CLOSED_PIPE;
        if (!ok)
            note_failure(&first, &why, diag);
    }
    return !first.kind || ff_fail_as(err, &first, NULL);
}

bool ff_emit(struct ff_profile *profile, const struct ff_plan *plan,
             const struct ff_settings *settings, const struct ff_diag *diag, struct ff_error *err)
{
    return ff_emit_counting(profile, plan, settings, &(size_t){0}, diag, err);
}
