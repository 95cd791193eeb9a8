/* outliers and trend: the commands that compare many sources. */
#include "pipeline/sources.h"

#include "cli/command.h"

struct source_arguments {
    const char *by;
    struct ff_number confidence;
    bool normalize;
};

#define AT(field) offsetof(struct source_arguments, field)

/* The last is for trend alone. */
static const struct ff_option options[] = {
    {"by", 0, FF_OPTION_TEXT, AT(by), "LABEL", "compare the values of this label, not the inputs"},
    {"confidence", 0, FF_OPTION_PERCENT, AT(confidence), "P",
     "how sure a finding must be (default: 99%)"},
    {"normalize|normalise", 'n', FF_OPTION_FLAG, AT(normalize), NULL,
     "compare shares, however steady the totals are"},
};

static const struct ff_option_group outliers_options = {"Options", options, FF_COUNT(options) - 1};
static const struct ff_option_group trend_options = {"Options", options, FF_COUNT(options)};

static int run(struct ff_invocation *invocation, enum ff_question question)
{
    const struct source_arguments *own = invocation->own;
    struct ff_settings *settings = &invocation->settings;
    settings->diff.by = own->by;
    settings->diff.confidence = own->confidence;
    settings->merge.normalize |= own->normalize;
    return ff_check_has_input(invocation) &&
                   ff_compare_sources(question, &invocation->arguments, settings, invocation->diag,
                                      invocation->err)
               ? FF_EXIT_DONE
               : FF_EXIT_FAILED;
}

static int run_outliers(struct ff_invocation *invocation)
{
    return run(invocation, FF_FIND_OUTLIERS);
}

static int run_trend(struct ff_invocation *invocation)
{
    return run(invocation, FF_FIND_TREND);
}

const struct ff_command ff_outliers_command = {
    .name = "outliers",
    .summary = "find the hosts that spend their time unlike the rest",
    .usage = "[OPTION...] FILE|DIR...",
    .about = "Compares each input with the rest, by shares and against the spread among them. It "
             "lists those that stand out, worst first, each with the function responsible. A "
             "picture shows the inputs against the functions.",
    .examples = "flamefold outliers profiles/\n"
                "flamefold outliers web*.pb.gz -o outliers.png -o outliers.json\n"
                "flamefold outliers fleet.pb.gz --by host",
    .options = &outliers_options,
    .options_size = sizeof(struct source_arguments),
    .groups = FF_DEFAULT_GROUPS,
    .run = run_outliers,
};

const struct ff_command ff_trend_command = {
    .name = "trend",
    .summary = "find where costs stepped over builds or days",
    .usage = "[OPTION...] FILE|DIR...",
    .about = "Takes profiles in order, the oldest first, and names each function whose cost "
             "stepped up or down, with the first input that shows it. A picture draws the main "
             "functions over all inputs.",
    .examples = "flamefold trend build-{1..20}.pb.gz -o trend.png -o trend.md\n"
                "# a directory of recordings for each day\n"
                "flamefold trend --normalize monday/ tuesday/ wednesday/",
    .options = &trend_options,
    .options_size = sizeof(struct source_arguments),
    .groups = FF_DEFAULT_GROUPS,
    .run = run_trend,
};
