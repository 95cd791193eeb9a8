#include <unistd.h>

#include "analysis/function_pattern.h"
#include "base/suggest.h"
#include "base/terminal.h"
#include "cli/subject.h"
#include "filters/transform/names/function_names.h"
#include "filters/write/listing/listing.h"
#include "pipeline/events.h"
#include "pipeline/plan.h"
#include "profile/locations.h"

enum { TERMINAL_FUNCTIONS = 10, MAX_CONTEXT = 100000 };

struct annotate_options {
    struct ff_subject_options subject;
    bool assembly, full, no_source, cumulative;
    struct ff_number context;
    long limit;
};

#define AT(field) offsetof(struct annotate_options, field)
#define SUBJECT_AT(field) AT(subject.field)

static const struct ff_option options[] = {
    {"asm", 0, FF_OPTION_FLAG, AT(assembly), NULL, "add the instructions, with their costs"},
    {"context", 'C', FF_OPTION_NUMBER, AT(context), "N", "lines to show around a costly one (2)"},
    {"full", 0, FF_OPTION_FLAG, AT(full), NULL, "leave out no cold stretch or small inlined call"},
    {"no-source", 0, FF_OPTION_FLAG, AT(no_source), NULL, "give costs by line, but no file's text"},
    {"limit", 0, FF_OPTION_COUNT, AT(limit), "N", "show at most this many functions"},
    {"cum", 0, FF_OPTION_FLAG, AT(cumulative), NULL, "order functions by total cost, not self"},
    FF_SUBJECT_OPTION_ROWS(SUBJECT_AT),
};

static const struct ff_option_group group = {"Options", options, FF_COUNT(options)};

static const struct listing_format {
    const char *name;
    void (*write)(const struct ff_listing_output *output);
} formats[] = {{"text", ff_write_listing_text},
               {"json", ff_write_listing_json},
               {"html", ff_write_listing_html}};

struct annotation {
    struct ff_invocation *invocation;
    const struct annotate_options *own;
    const char *pattern;
    struct ff_regex *regex;
    struct ff_plan plan;
    struct ff_stack_costs stacks;
    ff_line_costs lines;
    struct ff_instruction_costs instructions;
    struct ff_sources sources;
    struct ff_listing listing;
    size_t shown, left_out;
};

static const struct listing_format *format_of(const struct ff_target *target)
{
    for (size_t i = 0; i < FF_COUNT(formats); i++)
        if (strcmp(formats[i].name, target->format->name) == 0)
            return &formats[i];
    return NULL;
}

static bool prepare(struct annotation *a)
{
    struct ff_invocation *invocation = a->invocation;
    struct annotate_options *own = invocation->own;
    struct ff_settings *settings = &invocation->settings;
    struct ff_error *err = invocation->err;
    ff_strings *words = &invocation->arguments;
    if (!words->count)
        return ff_fail_usage(err, "name the functions to annotate") ||
               ff_way_out(err, "give a regular expression first, or . for the hottest");
    a->pattern = words->items[0];
    memmove(words->items, words->items + 1, words->count-- * sizeof *words->items);
    if (!words->count && !own->subject.before.count && isatty(STDIN_FILENO) &&
        strchr(a->pattern, '.') && access(a->pattern, R_OK) == 0 && strlen(a->pattern) > 2)
        return ff_fail_usage(err, "the functions to annotate come before the file") ||
               ff_way_out(err, "for the hottest, use `flamefold annotate . %s`", a->pattern);
    if (settings->filter.reverse || settings->filter.lines)
        return ff_fail_usage(err, "annotate takes neither --reverse nor --lines");
    if (!ff_subject_check(&own->subject, invocation) ||
        !ff_plan_outputs(&a->plan, settings, "text", "-", err))
        return false;
    for (size_t i = 0; i < a->plan.targets.count; i++)
        if (!format_of(&a->plan.targets.items[i]))
            return ff_fail_usage(err, "annotate writes text, json or html, not %s",
                                 a->plan.targets.items[i].format->name);
    return !own->assembly || ff_disassembler_load(err);
}

/* The module that holds the most frames without a name, or an empty span. */
static struct ff_span stripped_module(const struct ff_profile *profile)
{
    uint32_t *counts = ff_zeroed(profile->strings.texts.count, sizeof *counts);
    struct ff_buf joined = {0};
    ff_str most = 0;
    for (ff_frame_id id = 1; counts && id < profile->frames.count; id++) {
        struct ff_frame frame = profile->frames.items[id];
        joined.len = 0;
        if (ff_join_unnamed(profile, frame, &joined) && ++counts[frame.module] > counts[most])
            most = frame.module;
    }
    ff_buf_free(&joined);
    free(counts);
    return ff_string(profile, most);
}

static bool explain_no_match(const struct annotation *a)
{
    const struct ff_profile *profile = a->stacks.profile;
    struct ff_error *err = a->invocation->err;
    struct ff_suggestion suggestion = {.typed = ff_span_of(a->pattern)};
    for (ff_frame_id frame = 1; frame < profile->frames.count; frame++)
        if (!ff_regex_matches(a->regex, ff_frame_name(profile, frame)))
            ff_suggestion_offer(&suggestion, ff_frame_name(profile, frame));
    ff_fail(err, "no function with samples matches '%s'", a->pattern);
    if (suggestion.best.len)
        return ff_way_out(err, "did you mean %.*s?", FF_SHOW(suggestion.best));
    struct ff_span stripped = ff_span_basename(stripped_module(profile));
    return stripped.len ? ff_way_out(err,
                                     "`flamefold top` lists them; some in %.*s have no name "
                                     "without its debug file (--debug-dir)",
                                     FF_SHOW(stripped))
                        : ff_way_out(err, "`flamefold top` lists them");
}

static void warn_of_missing_lines(const struct annotation *a)
{
    const struct ff_profile *profile = a->stacks.profile;
    bool any = false;
    for (size_t i = 0; !any && i < profile->frames.count; i++)
        any = profile->frames.items[i].line;
    if (!any && !a->own->assembly)
        ff_warn(a->invocation->diag,
                "no frame has a line number; lines come from perf.data or a recording of code "
                "built with -g, and from pprof, JFR and V8 profiles");
    else if (profile->format && strcmp(profile->format, "cpuprofile") == 0)
        ff_note(
            a->invocation->diag,
            "V8 records lines for self cost only, so calls are counted at a function's first line");
}

/* Sets `chosen`, by string, for the functions that will be shown. */
static void choose_functions(struct annotation *a, bool *chosen)
{
    bool to_terminal = a->plan.targets.count == 1 &&
                       strcmp(a->plan.targets.items[0].path, "-") == 0 &&
                       format_of(a->plan.targets.items) == formats && isatty(STDOUT_FILENO);
    size_t limit = a->own->limit ? (size_t)a->own->limit
                   : to_terminal ? TERMINAL_FUNCTIONS
                                 : SIZE_MAX;
    FF_EACH_CODE_ITEM (function, &a->lines, a->lines.items) {
        chosen[function->name] = a->shown < limit;
        ++*(chosen[function->name] ? &a->shown : &a->left_out);
    }
}

static bool list(struct annotation *a, const struct ff_profile *profile)
{
    const struct annotate_options *own = a->own;
    const struct ff_settings *settings = &a->invocation->settings;
    struct ff_error *err = a->invocation->err;
    a->regex = ff_function_pattern(profile, a->pattern, settings->filter.fixed_strings, err);
    if (!a->regex ||
        !ff_stack_costs_init(&a->stacks, profile, profile->primary, &settings->diff, err) ||
        !ff_line_costs_build(&a->lines, &a->stacks, a->regex, own->cumulative, err))
        return false;
    if (!a->lines.items[0].first_child)
        return explain_no_match(a);
    if (!a->stacks.is_diff)
        ff_warn_of_other_events(profile, false, a->invocation->diag);
    warn_of_missing_lines(a);
    bool *chosen = ff_zeroed(profile->strings.texts.count, sizeof *chosen);
    if (!chosen)
        return ff_fail_memory(err);
    choose_functions(a, chosen);
    a->sources =
        (struct ff_sources){.directories = &own->subject.source_dirs,
                            .recorded = ff_subject_time(profile, &own->subject, a->invocation)};
    a->listing = (struct ff_listing){
        .stacks = &a->stacks,
        .lines = &a->lines,
        .instructions = own->assembly ? &a->instructions : NULL,
        .sources = &a->sources,
        .without_text = own->no_source,
        .full = own->full,
        .context = own->context.given ? (unsigned)FF_MIN(own->context.value, MAX_CONTEXT)
                                      : FF_DEFAULT_CONTEXT};
    bool ok = !own->assembly || ff_instruction_costs_build(&a->instructions, &a->stacks, chosen,
                                                           &settings->read.symbols, err);
    FF_EACH_CODE_ITEM (function, &a->lines, a->lines.items)
        ok = ok && (!chosen[function->name] || ff_listing_add(&a->listing, function) ||
                    ff_fail_memory(err));
    free(chosen);
    return ok;
}

static bool write_listing(const struct annotation *a, const struct ff_target *target)
{
    struct ff_sink sink;
    if (!ff_sink_open(&sink, target->path, target->compression, a->invocation->err))
        return false;
    format_of(target)->write(&(struct ff_listing_output){
        &sink.buf, &a->listing, a->pattern, a->shown, a->left_out,
        (size_t)ff_terminal_size(sink.fd).columns, ff_wants_color(sink.fd)});
    return ff_sink_commit(&sink, a->invocation->err);
}

static int run_annotate(struct ff_invocation *invocation)
{
    struct annotation a = {.invocation = invocation, .own = invocation->own};
    struct ff_profile profile = {0};
    struct ff_view_names names = {0};
    bool ok = prepare(&a) &&
              ff_subject_load(&profile, &a.own->subject, invocation,
                              FF_WANTS_OF_LINES | (a.own->assembly ? FF_WANT_ADDRESSES : 0));
    const struct ff_profile *named =
        ok ? ff_view_names_begin(&names, &profile, &invocation->settings.filter, false,
                                 invocation->err)
           : NULL;
    ok = named && list(&a, named);
    for (size_t i = 0; ok && i < a.plan.targets.count; i++)
        ok = write_listing(&a, &a.plan.targets.items[i]);
    ff_listing_free(&a.listing);
    ff_sources_free(&a.sources);
    ff_instruction_costs_free(&a.instructions);
    free(a.lines.items);
    ff_stack_costs_free(&a.stacks);
    ff_view_names_end(&names);
    ff_profile_free(&profile);
    ff_plan_free(&a.plan);
    ff_regex_free(a.regex);
    return ok ? FF_EXIT_DONE : FF_EXIT_FAILED;
}

const struct ff_command ff_annotate_command = {
    .name = "annotate",
    .summary = "show source and instructions with the cost of each line",
    .usage = "[OPTION...] RE [FILE...]\n"
             "[OPTION...] RE --diff BEFORE AFTER",
    .about =
        "Prints the source of the functions that match, the hottest first, with self and total "
        "cost beside each line and inlined callees under their call. It writes text, JSON or "
        "HTML, and reads only files that look like source.",
    .examples = "flamefold annotate '^parse_row$' perf.data\n"
                "flamefold annotate . app.pb.gz --limit 3 --asm\n"
                "flamefold annotate Cart app.jfr --source-dir ~/shop -o cart.html\n"
                "flamefold annotate parse --diff old.pb.gz new.pb.gz",
    .options = &group,
    .options_size = sizeof(struct annotate_options),
    .groups = FF_DEFAULT_GROUPS,
    .run = run_annotate,
};
