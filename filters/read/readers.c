#include "filters/read/readers.h"

#include "base/suggest.h"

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

/* Go's ?debug=1 profiles, whose lines would pass for perf's or for folded stacks. */
static bool is_go_text(struct ff_span head)
{
    struct ff_span first = ff_span_head(ff_span_split(&head, '\n'), 256);
    return (ff_span_starts(first, "heap profile: ") && ff_span_has(first, "] @ heap")) ||
           (ff_span_has(first, " profile: total ") && ff_span_has(ff_span_head(head, 32), " @")) ||
           (ff_span_starts(first, "--- ") && ff_span_starts(head, "cycles/second="));
}

static const struct ff_reader *detect(struct ff_source *source)
{
    if (is_go_text(ff_span_head(ff_source_peek(source, FIRST_LOOK), FIRST_LOOK)))
        return NULL;
    for (size_t look = FIRST_LOOK;; look *= 4) {
        struct ff_span head = ff_source_peek(source, look + 1);
        /* Detectors see only the bytes asked for, even if more are buffered, so that files and
         * pipes are detected alike. */
        bool whole = head.len <= look;
        head = ff_span_head(head, look);
        const struct ff_reader *best = NULL;
        enum ff_match sureness = FF_MATCH_NO;
        /* Search the table backwards: the formats that merges read by the thousand are at its end.
         */
        for (size_t i = ff_reader_count; i-- > 0 && sureness < FF_MATCH_CERTAIN;) {
            enum ff_match match = ff_readers[i]->probe(head, whole);
            if (match && match >= sureness) {
                best = ff_readers[i];
                sureness = match;
            }
        }
        /* Look at more of the input only if what was seen is one very long line. */
        bool mid_line = !best && head.len - (ff_span_last_index(head, '\n') + 1) > look / 2;
        if (sureness >= FF_MATCH_LIKELY || whole || look >= (mid_line ? FF_MAX_LINE : LAST_LOOK))
            return best;
    }
}

static bool is_printable(char c)
{
    return (unsigned char)c >= 0x20 || c == '\t';
}

static bool refuse_unknown(struct ff_span head, struct ff_error *err)
{
    static const struct {
        const char *magic, *what;
    } known[] = {
        {"\x89PNG", "a PNG picture"},
        {"%PDF", "a PDF document"},
        {"\177ELF", "a program; profile it with `flamefold record -- PROGRAM`"},
        {"PK\3\4", "a zip archive; unpack it first"},
        {"\3757zXZ", "xz data; pipe it through `xz -dc`"},
        {"BZh", "bzip2 data; pipe it through `bzip2 -dc`"},
    };
    for (size_t i = 0; i < FF_COUNT(known); i++)
        if (ff_span_starts(head, known[i].magic))
            return ff_fail(err, "not a profile: it looks like %s", known[i].what);
    if (is_go_text(head))
        return ff_fail(err, "Go's text profiles are not read") ||
               ff_way_out(
                   err,
                   "fetch the profile without ?debug=1, or convert it with `go tool pprof -proto`");
    if (head.len >= FF_MAX_LINE && ff_span_index(head, '\n') == FF_NOT_FOUND)
        return ff_fail(err, "line 1 is longer than the limit of %zu MiB", FF_MAX_LINE >> 20);
    head = ff_span_trim_start(head);
    struct ff_span line = ff_span_head(ff_span_trim(ff_span_split(&head, '\n')), 80);
    const char *advice = "`flamefold formats` lists what is read, and --from overrides detection";
    if (!ff_span_all(line, is_printable))
        return ff_fail(err, "no samples: binary data of no known format") ||
               ff_way_out(err, "%s", advice);
    return ff_fail(err, "no samples: text of no known format, starting \"%.*s\"", FF_SHOW(line)) ||
           ff_way_out(err, "%s", advice);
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

static bool read_with(struct ff_read *read, const struct ff_reader *reader)
{
    if (reader) {
        read->profile->format = reader->name;
        return reader->read(read) && !read->source->failed && check_result(read, reader);
    }
    struct ff_span head = ff_source_peek(read->source, 1);
    if (!read->source->ended || !is_blank(head))
        return refuse_unknown(head, read->err);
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
