#include "filters/read/readers.h"

#include "base/suggest.h"
#include "filters/read/applies.h"
#include "filters/read/foreign.h"
#include "filters/read/thread_roots.h"

enum { FIRST_LOOK = 4 << 10, LAST_LOOK = 1 << 20 };

const struct ff_reader *ff_reader_named(const char *name, struct ff_error *err)
{
    struct ff_suggestion suggestion = {.typed = ff_span_of(name)};
    for (size_t i = 0; i < ff_reader_count; i++) {
        if (strcmp(ff_readers[i]->name, name) == 0)
            return ff_readers[i];
        ff_suggestion_offer(&suggestion, ff_span_of(ff_readers[i]->name));
    }
    if (suggestion.best.len) {
        ff_fail_usage(err, "unknown input format '%s'", name);
        ff_way_out(err, "did you mean %.*s?", FF_SHOW(suggestion.best));
    } else {
        ff_fail_usage(err, "unknown input format '%s'", name);
        ff_way_out(err, "`flamefold formats` lists them");
    }
    return NULL;
}

/* The reader that is surest of `head`, or NULL. */
static const struct ff_reader *surest_reader(struct ff_span head, bool whole,
                                             enum ff_match *sureness)
{
    const struct ff_reader *best = NULL;
    *sureness = FF_MATCH_NO;
    /* Search the table backwards: the formats that merges read by the thousand are at its end. */
    for (size_t i = ff_reader_count; i-- > 0 && *sureness < FF_MATCH_CERTAIN;) {
        enum ff_match match = ff_readers[i]->probe(head, whole);
        if (match && match >= *sureness) {
            best = ff_readers[i];
            *sureness = match;
        }
    }
    return best;
}

static const struct ff_reader *detect(struct ff_source *source)
{
    for (size_t look = FIRST_LOOK;; look *= 4) {
        struct ff_span head = ff_source_peek(source, look + 1);
        /* Detectors see only the bytes asked for, even if more are buffered, so that files and
         * pipes are detected alike. */
        bool whole = head.len <= look;
        head = ff_span_head(head, look);
        enum ff_match sureness;
        const struct ff_reader *best = surest_reader(head, whole, &sureness);
        if (sureness == FF_MATCH_CERTAIN)
            return best;
        /* Other formats, and the strings in binary data, have lines that pass for a tracer's. */
        if (look == FIRST_LOOK && ff_foreign_format_of(head))
            return NULL;
        if (best && !best->binary && ff_is_binary(head))
            return NULL;
        /* Look at more of the input only if what was seen is one very long line. */
        bool mid_line = !best && head.len - (ff_span_last_index(head, '\n') + 1) > look / 2;
        if (sureness == FF_MATCH_LIKELY || whole || look >= (mid_line ? FF_MAX_LINE : LAST_LOOK))
            return best;
    }
}

static bool is_blank(struct ff_span head)
{
    for (struct ff_span line; ff_probe_line(&head, true, &line);)
        if (line.len && line.ptr[0] != '#')
            return false;
    return true;
}

static bool check_result(const struct ff_read *read, const struct ff_reader *reader)
{
    const struct ff_skips *skips = &read->skips;
    uintmax_t line = skips->line;
    if (!ff_profile_ok(read->profile, read->err))
        return false;
    if (skips->count && read->options->strict)
        return ff_fail(read->err, "line %ju: %s: \"%s\"", line, skips->reason, skips->text) ||
               ff_way_out(read->err, "without --strict it is skipped");
    if (!read->profile->rows.count && !read->options->allow_empty) {
        if (skips->count)
            return ff_fail(read->err, "no samples when read as %s", reader->name) ||
                   ff_way_out(read->err, "line %ju: %s: \"%s\"; --from overrides detection", line,
                              skips->reason, skips->text);
        return ff_fail(read->err, "no samples: it looks like %s input, but holds none",
                       reader->name) ||
               ff_way_out(read->err, "--allow-empty accepts that");
    }
    if (skips->count)
        ff_warn(read->diag, "%s: skipped %ju unreadable line%s; the first is line %ju (%s): \"%s\"",
                read->source->name, (uintmax_t)skips->count, ff_plural(skips->count), line,
                skips->reason, skips->text);
    if (read->profile->lost)
        ff_warn(read->diag,
                "%s: the profiler lost %ju sample%s while recording; use a lower "
                "frequency or a larger buffer%s",
                read->source->name, (uintmax_t)read->profile->lost, ff_plural(read->profile->lost),
                strncmp(reader->name, "perf", 4) == 0 ? " (perf record -m)" : "");
    return true;
}

static bool read_with_options(struct ff_read *read, const struct ff_reader *reader)
{
    struct ff_profile *profile = read->profile;
    const struct ff_read_options *options = read->options;
    bool by_labels = (options->pid || options->tid) &&
                     !(options->pid && ff_reader_takes(reader->name, "pid")) &&
                     !(options->tid && ff_reader_takes(reader->name, "tid"));
    unsigned wants = profile->wants;
    profile->wants |= by_labels ? FF_WANT_LABELS : 0;
    bool ok = reader->read(read) && !read->source->failed;
    profile->wants = wants;
    if (ok && by_labels)
        ff_name_roots_by_labels(read, wants & FF_WANT_LABELS);
    if (!ok || !check_result(read, reader))
        return false;
    struct ff_option_use own = {0};
    ff_note_option_use(options->use ? options->use : &own, read);
    ff_warn_of_idle_options(&own, options, read->diag);
    return true;
}

static bool read_with(struct ff_read *read, const struct ff_reader *reader)
{
    if (reader) {
        read->profile->format = reader->name;
        return read_with_options(read, reader);
    }
    struct ff_span head = ff_source_peek(read->source, 1);
    if (!read->source->ended || !is_blank(head))
        return ff_refuse_input(head, read->err);
    return read->options->allow_empty ||
           ff_fail(read->err, "no samples: the input is %s",
                   ff_span_trim(head).len ? "only comments" : "empty") ||
           ff_way_out(read->err, "--allow-empty accepts that");
}

bool ff_read_source(struct ff_profile *profile, struct ff_source *source,
                    const struct ff_read_options *options, const struct ff_diag *diag,
                    struct ff_error *err)
{
    const struct ff_reader *reader =
        options->from ? ff_reader_named(options->from, err) : detect(source);
    if (options->from && !reader)
        return false;
    profile->source = ff_intern_text(profile, source->name);
    struct ff_read read = {
        .source = source, .profile = profile, .options = options, .diag = diag, .err = err};
    if (!source->failed && read_with(&read, reader) && !source->failed)
        return true;
    if (source->failed)
        *err = source->error;
    ff_error_prefix(err, "%s", source->name);
    return false;
}
