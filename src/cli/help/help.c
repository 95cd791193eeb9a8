#include "cli/help/help.h"

#include "cli/console.h"
#include "cli/groups.h"

enum { WIDTH = 80, HELP_COLUMN = 28 };

/* Continues the current line, which already reaches `column`, and wraps back to that column. */
static void add_wrapped(struct ff_buf *out, const char *text, int column)
{
    size_t at = (size_t)column;
    for (struct ff_span rest = ff_span_of(text), word; (word = ff_span_word(&rest)).len;) {
        if (at > (size_t)column && at + 1 + word.len > WIDTH) {
            ff_buf_printf(out, "\n%*s", column, "");
            at = (size_t)column;
        } else if (at > (size_t)column) {
            ff_buf_byte(out, ' ');
            at++;
        }
        ff_buf_span(out, word);
        at += word.len;
    }
    ff_buf_byte(out, '\n');
}

static void add_option(struct ff_buf *out, const struct ff_option *option)
{
    size_t start = out->len;
    if (option->letter)
        ff_buf_printf(out, "  -%c, --", option->letter);
    else
        ff_buf_text(out, "      --");
    ff_buf_span(out, ff_option_name(option));
    if (option->argument)
        ff_buf_printf(out, " %s", option->argument);
    int used = (int)(out->len - start);
    if (used + 2 > HELP_COLUMN)
        ff_buf_printf(out, "\n%*s", HELP_COLUMN, "");
    else
        ff_buf_printf(out, "%*s", HELP_COLUMN - used, "");
    add_wrapped(out, option->help, HELP_COLUMN);
}

static void add_groups(struct ff_buf *out, const struct ff_option_group *own, unsigned shared)
{
    const struct ff_option_group *groups[FF_MAX_OPTION_GROUPS];
    size_t count = ff_option_groups(own, shared, groups);
    for (size_t i = 0; i < count; i++) {
        ff_buf_printf(out, "\n%s:\n", groups[i]->title);
        for (const struct ff_option *option = groups[i]->options;
             option < groups[i]->options + groups[i]->count; option++)
            if (option->help && !ff_option_is_shadowed(own, option, ff_option_name(option)))
                add_option(out, option);
    }
}

void ff_help_command(struct ff_buf *out, const struct ff_command *command)
{
    struct ff_span forms = ff_span_of(command->usage);
    const char *lead = "Usage:";
    do {
        struct ff_span form = ff_span_split(&forms, '\n');
        ff_buf_printf(out, "%-6s flamefold %s%s%.*s\n", lead, command->name, form.len ? " " : "",
                      FF_SHOW(form));
        lead = "";
    } while (forms.len);
    ff_buf_byte(out, '\n');
    add_wrapped(out, command->about, 0);
    ff_buf_text(out, "\nExamples:\n");
    for (struct ff_span lines = ff_span_of(command->examples); lines.len;) {
        struct ff_span line = ff_span_split(&lines, '\n');
        ff_buf_printf(out, "  %.*s\n", FF_SHOW(line));
    }
    add_groups(out, command->options, command->groups);
    if (command->groups)
        ff_buf_text(out,
                    "\n`flamefold help options` lists the options of every input and output.\n");
}

void ff_help_overview(struct ff_buf *out)
{
    ff_buf_text(out, "Usage: flamefold COMMAND [OPTION...] [FILE...]\n\n"
                     "Record, fold, filter, compare and draw stack profiles.\n\nCommands:\n");
    for (size_t i = 0; i < ff_command_count; i++)
        if (ff_commands[i]->summary)
            ff_buf_printf(out, "  %-12s%s\n", ff_commands[i]->name, ff_commands[i]->summary);
    ff_buf_text(out,
                "\nExamples:\n"
                "  flamefold record -- ./app\n"
                "  flamefold render perf.data -o app.svg -o app.png\n"
                "  perf script | flamefold fold > app.folded\n"
                "  flamefold diff before.folded after.folded -o diff.png -o diff.md\n\n"
                "`flamefold COMMAND --help` has more, and `flamefold --version` the version.\n");
}

static int run_help(struct ff_invocation *invocation)
{
    struct ff_buf out = {0};
    const char *topic = invocation->arguments.items[0];
    if (!topic) {
        ff_help_overview(&out);
    } else if (strcmp(topic, "options") == 0) {
        ff_buf_text(&out, "Every command that reads or writes a profile takes these.\n");
        add_groups(&out, NULL, FF_ALL_GROUPS);
    } else {
        const struct ff_command *command = ff_command_named(topic, invocation->err);
        if (!command)
            return FF_EXIT_FAILED;
        ff_help_command(&out, command);
    }
    return ff_print(&out, invocation->err);
}

const struct ff_command ff_help_topic_command = {
    .name = "help",
    .summary = "explain a command, or all options",
    .usage = "[COMMAND]\noptions",
    .about = "Shows the help of a command, or the options that commands share.",
    .examples = "flamefold help render\nflamefold help options",
    .run = run_help,
};
