/* The Firefox Profiler's JSON. Firefox itself writes the Gecko form, with a nested profile for each
 * child process. The profiler's page saves the processed form, which samply and others write too.
 * Both are read by the members that they have, rather than by their version. */
#include <strings.h>

#include "base/clock.h"
#include "codec/firefox_format.h"
#include "filters/read/firefox/samples.h"
#include "filters/read/json/input.h"
#include "profile/kind.h"
#include "profile/labels.h"

enum { MAX_NESTING = 4 };

struct process {
    struct ff_firefox_context context;
    struct ff_firefox_sampling sampling;
    struct ff_profile *profile;
    int depth;
};

static void read_process(struct process *outer, struct ff_json *json, const char *place);

/* samply's and our own categories include "Kernel" and "JIT". */
static void read_categories(struct process *p, const char *place)
{
    struct ff_json *json = p->context.json;
    for (bool more = ff_json_seek(json, place) && ff_json_enter(json, '['); more;
         more = ff_json_more(json, ']')) {
        enum ff_kind kind = FF_KIND_UNKNOWN;
        for (bool next = ff_json_enter(json, '{'); next; next = ff_json_more(json, '}')) {
            bool is_name = ff_span_is(ff_json_key(json), "name");
            struct ff_span text = ff_json_raw_value(json);
            for (enum ff_kind known = 0; is_name && known < FF_KIND_COUNT; known++)
                if (text.len == strlen(ff_kind_name(known)) &&
                    strncasecmp(text.ptr, ff_kind_name(known), text.len) == 0)
                    kind = known;
        }
        ff_profile_allocated(p->profile, FF_PUSH(p->context.kinds, kind));
    }
}

static bool is_true(struct ff_json *json, const char *place)
{
    return ff_json_seek(json, place) && ff_json_peek(json) == 't';
}

/* The member in which our own files say what the format cannot. */
static void read_origin(struct process *p, const char *place)
{
    struct ff_json *json = p->context.json;
    const char *event = NULL, *unit = NULL, *counted = NULL, *timed = NULL;
    ff_firefox_find(
        json, place,
        (struct ff_firefox_member[]){
            {"event", &event}, {"unit", &unit}, {"counted", &counted}, {"timed", &timed}, {0}});
    p->context.ours = true;
    p->sampling.event = ff_intern(p->profile, ff_firefox_text(json, event));
    p->sampling.unit = ff_intern(p->profile, ff_firefox_text(json, unit));
    p->sampling.counted = is_true(json, counted);
    p->sampling.timed = is_true(json, timed);
}

/* `began` counts from the profile's start time, and is negative if it is not known. */
static void set_clock(struct process *p, int64_t began)
{
    int64_t start = p->sampling.start;
    p->profile->timeline.clock = start > 1000000000 * FF_SECOND ? FF_CLOCK_WALL : FF_CLOCK_RELATIVE;
    if (began >= 0 && start >= 0 && began <= INT64_MAX - start)
        ff_timeline_include(&p->profile->timeline, start + began);
}

static void read_meta(struct process *p, const char *place)
{
    struct ff_json *json = p->context.json;
    struct ff_read *read = p->context.namer->read;
    const char *interval = NULL, *start = NULL, *categories = NULL, *units = NULL, *version = NULL;
    const char *origin = NULL, *cpu_unit = NULL, *time_unit = NULL, *began = NULL;
    ff_firefox_find(json, place,
                    (struct ff_firefox_member[]){{"interval", &interval},
                                                 {"startTime", &start},
                                                 {"categories", &categories},
                                                 {"sampleUnits", &units},
                                                 {"preprocessedProfileVersion", &version},
                                                 {"flamefold", &origin},
                                                 {"profilingStartTime", &began},
                                                 {0}});
    ff_firefox_find(
        json, units,
        (struct ff_firefox_member[]){{"threadCPUDelta", &cpu_unit}, {"time", &time_unit}, {0}});
    p->sampling.interval = ff_firefox_number(json, interval, FF_MILLISECOND, p->sampling.interval);
    p->sampling.start = ff_firefox_number(json, start, FF_MILLISECOND, p->sampling.start);
    struct ff_span unit = ff_firefox_text(json, cpu_unit);
    p->sampling.cpu_scale = ff_span_is(unit, "\u00b5s") ? FF_MICROSECOND : ff_span_is(unit, "ns");
    read_categories(p, categories);
    if (p->depth)
        return;
    /* In a profile of a file's size, "times" are offsets in that file. */
    p->sampling.timed = !ff_span_is(ff_firefox_text(json, time_unit), "bytes");
    if (origin)
        read_origin(p, origin);
    if (p->sampling.timed)
        set_clock(p, ff_firefox_number(json, began, FF_MILLISECOND, -1));
    int64_t number = ff_firefox_number(json, version, 1, 0);
    if (number > FF_FIREFOX_PROCESSED_VERSION)
        ff_warn(read->diag,
                "%s: its format is version %jd, and the last that is known is %d; some of it may "
                "be missed",
                read->source->name, (intmax_t)number, FF_FIREFOX_PROCESSED_VERSION);
}

/* A number, or text that starts with one: samply writes "4242.1" for a process after exec. */
static int64_t id_at(struct ff_json *json, const char *place)
{
    struct ff_span text = ff_json_seek(json, place) ? ff_json_raw_value(json) : FF_SPAN("");
    int64_t id;
    return ff_span_to_i64(ff_span_split(&text, '.'), &id) ? id : FF_NO_ID;
}

static ff_labels_id labels_of(struct process *p, const char *place)
{
    struct ff_json *json = p->context.json;
    const char *name = NULL, *pid = NULL, *tid = NULL, *process = NULL;
    ff_firefox_find(
        json, place,
        (struct ff_firefox_member[]){
            {"name", &name}, {"pid", &pid}, {"tid", &tid}, {"processName", &process}, {0}});
    struct ff_thread thread = {.pid = id_at(json, pid), .tid = id_at(json, tid)};
    thread.name = ff_firefox_text(json, name);
    if (p->context.ours && ff_span_is(thread.name, FF_FIREFOX_UNNAMED_THREAD))
        thread.name.len = 0;
    ff_labels_id labels = ff_thread_labels(p->profile, thread);
    struct ff_span process_name = ff_firefox_text(json, process);
    return labels && process_name.len
               ? ff_labels_with(p->profile, labels, FF_SPAN("process"), process_name)
               : labels;
}

static struct ff_firefox_places find_tables(struct ff_json *json, const char *place)
{
    struct ff_firefox_places at = {0};
    ff_firefox_find(json, place,
                    (struct ff_firefox_member[]){{"stringArray", &at.strings},
                                                 {"stringTable", &at.strings},
                                                 {"stackTable", &at.stacks},
                                                 {"frameTable", &at.frames},
                                                 {"funcTable", &at.functions},
                                                 {"resourceTable", &at.resources},
                                                 {"sources", &at.sources},
                                                 {0}});
    return at;
}

static void read_thread(struct process *p, const char *place)
{
    struct ff_json *json = p->context.json;
    const char *samples = NULL, *js = NULL, *native = NULL, *libs = NULL;
    ff_firefox_find(json, place,
                    (struct ff_firefox_member[]){{"samples", &samples},
                                                 {"jsAllocations", &js},
                                                 {"nativeAllocations", &native},
                                                 {"libs", &libs},
                                                 {0}});
    struct ff_firefox_places tables = find_tables(json, place);
    ff_firefox_libraries libraries = {0};
    ff_firefox_read_libraries(json, libs, p->profile, &libraries);
    struct ff_firefox_stacks *own =
        tables.stacks || !p->context.shared
            ? ff_firefox_stacks_new(&p->context, &tables, libs ? &libraries : &p->context.libraries)
            : NULL;
    struct ff_firefox_thread thread = {&p->context, &p->sampling, own ? own : p->context.shared,
                                       labels_of(p, place)};
    if (thread.stacks) {
        ff_firefox_add_samples(&thread, samples, NULL);
        /* Frees have negative weights, and are no loss. */
        uint64_t negative = p->sampling.negative;
        ff_firefox_add_samples(&thread, js, "js_alloc_space");
        ff_firefox_add_samples(&thread, native, "alloc_space");
        p->sampling.negative = negative;
    }
    ff_firefox_stacks_free(own);
    free(libraries.items);
}

/* Old versions of Firefox put a child process, and the list of libraries, in a string of JSON. */
static void read_quoted(struct process *p, const char *place, bool libraries)
{
    struct ff_json *json = p->context.json, inner;
    struct ff_buf text = {0};
    ff_buf_span(&text, ff_firefox_text(json, place));
    if (ff_profile_allocated(p->profile, !text.failed) && json->at) {
        ff_json_init(&inner, ff_buf_view(&text), json->err);
        inner.stop_reason = json->stop_reason;
        if (libraries)
            ff_firefox_read_libraries(&inner, inner.at, p->profile, &p->context.libraries);
        else
            read_process(p, &inner, inner.at);
        json->at = ff_json_finish(&inner) ? json->at : NULL;
    }
    ff_buf_free(&text);
}

static void read_list(struct process *p, const char *place, bool processes)
{
    struct ff_json *json = p->context.json;
    for (bool more = ff_json_seek(json, place) && ff_json_enter(json, '['); more;
         more = ff_json_more(json, ']')) {
        bool quoted = ff_json_peek(json) == '"';
        const char *item = ff_json_skip(json), *after = json->at;
        if (quoted)
            read_quoted(p, item, false);
        else if (processes)
            read_process(p, json, item);
        else
            read_thread(p, item);
        ff_json_seek(json, after);
    }
}

static void read_process(struct process *outer, struct ff_json *json, const char *place)
{
    struct process p = {{.json = json, .namer = outer->context.namer},
                        outer->sampling,
                        outer->profile,
                        outer->depth + 1};
    if (p.depth > MAX_NESTING)
        ff_json_fault(json, "processes nest deeper than the limit of 4");
    const char *meta = NULL, *libs = NULL, *shared = NULL, *threads = NULL, *processes = NULL;
    ff_firefox_find(json, place,
                    (struct ff_firefox_member[]){{"meta", &meta},
                                                 {"libs", &libs},
                                                 {"shared", &shared},
                                                 {"threads", &threads},
                                                 {"processes", &processes},
                                                 {0}});
    read_meta(&p, meta);
    if (ff_json_seek(json, libs) && ff_json_peek(json) == '"')
        read_quoted(&p, libs, true);
    else
        ff_firefox_read_libraries(json, libs, p.profile, &p.context.libraries);
    /* The processed form names libraries by their place in the list, and gives them no addresses.
     */
    if (p.context.libraries.count && p.context.libraries.items[0].end)
        ff_firefox_sort_libraries(&p.context.libraries);
    struct ff_firefox_places tables = find_tables(json, shared);
    if (shared)
        p.context.shared = ff_firefox_stacks_new(&p.context, &tables, &p.context.libraries);
    read_list(&p, threads, false);
    read_list(&p, processes, true);
    outer->sampling.negative = p.sampling.negative;
    ff_firefox_stacks_free(p.context.shared);
    free(p.context.libraries.items);
    free(p.context.kinds.items);
}

static bool read_firefox(struct ff_read *read)
{
    struct ff_json json;
    struct ff_firefox_namer namer = {.read = read};
    struct process top = {.context = {.namer = &namer}, .profile = read->profile, .depth = -1};
    if (ff_json_open(&json, read)) {
        /* The Performance panel of Firefox's old developer tools wrapped the profile. */
        const char *place = json.at;
        ff_firefox_find(&json, place, (struct ff_firefox_member[]){{"profile", &place}, {0}});
        ff_json_expect_end(&json);
        read_process(&top, &json, place);
    }
    for (ff_column_id id = read->profile->columns.count; id-- > 0;)
        if (ff_span_is(ff_string(read->profile, read->profile->columns.items[id].name), "time"))
            read->profile->primary = id;
    ff_firefox_finish_naming(&namer);
    if (top.sampling.negative)
        ff_warn(read->diag,
                "%s: left out %ju sample%s of negative weight, as a comparison has; give "
                "`flamefold diff` the two profiles",
                read->source->name, (uintmax_t)top.sampling.negative,
                ff_plural(top.sampling.negative));
    return ff_json_finish(&json);
}

static enum ff_match looks_like_firefox(struct ff_span head, bool whole)
{
    static const char *const evidence[][3] = {
        {"meta", "interval", "startTime"},       {"meta", "interval", "version"},
        {"meta", "categories", "subcategories"}, {"meta", "preprocessedProfileVersion", "meta"},
        {"libs", "breakpadId", "libs"},          {"stackTable", "frameTable", "stackTable"},
        {"label", "duration", "markers"},
    };
    (void)whole;
    if (!ff_json_starts_object(head) || ff_json_has_key(head, "traceEvents") ||
        ff_span_has(head, "profileJSONWithSymbolicationTable"))
        return FF_MATCH_NO;
    for (size_t i = 0; i < FF_COUNT(evidence); i++)
        if (ff_json_has_key(head, evidence[i][0]) && ff_json_has_key(head, evidence[i][1]) &&
            ff_json_has_key(head, evidence[i][2]))
            return FF_MATCH_CERTAIN;
    return FF_MATCH_NO;
}

const struct ff_reader ff_firefox_reader = {
    .name = "firefox",
    .summary = "the Firefox Profiler's JSON, processed or Gecko, from Firefox, samply and others",
    .probe = looks_like_firefox,
    .read = read_firefox,
};
