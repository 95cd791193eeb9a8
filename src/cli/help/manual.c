/* The man pages, made from the command and option tables when flamefold is built. */
#include "base/version.h"
#include "cli/console.h"
#include "cli/groups.h"

static void add_roff(struct ff_buf *out, struct ff_span text)
{
    ff_buf_text(out, "\\&");
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i];
        const char *escape = c == '\\'   ? "\\e"
                             : c == '-'  ? "\\-"
                             : c == '\'' ? "\\(aq"
                             : c == '`'  ? "\\(ga"
                             : c == '^'  ? "\\(ha"
                             : c == '~'  ? "\\(ti"
                             : c == '\n' ? "\n\\&"
                                         : NULL;
        if (escape)
            ff_buf_text(out, escape);
        else
            ff_buf_byte(out, c);
    }
}

static void add_line(struct ff_buf *out, const char *text)
{
    add_roff(out, ff_span_trim_end(ff_span_of(text)));
    ff_buf_byte(out, '\n');
}

static void add_group(struct ff_buf *out, const struct ff_option_group *own,
                      const struct ff_option_group *group)
{
    ff_buf_printf(out, ".SS \"%s\"\n", group->title);
    for (const struct ff_option *option = group->options; option < group->options + group->count;
         option++) {
        if (!option->help || ff_option_is_shadowed(own, option, ff_option_name(option)))
            continue;
        ff_buf_text(out, ".TP\n\\fB");
        if (option->letter)
            ff_buf_printf(out, "\\-%c\\fR, \\fB", option->letter);
        ff_buf_text(out, "\\-\\-");
        add_roff(out, ff_option_name(option));
        ff_buf_text(out, option->argument ? "\\fR \\fI" : "");
        add_roff(out, ff_span_of(option->argument ? option->argument : ""));
        ff_buf_text(out, "\\fR\n");
        add_line(out, option->help);
    }
}

static void add_options(struct ff_buf *out, const struct ff_option_group *own, unsigned groups)
{
    const struct ff_option_group *shown[FF_MAX_OPTION_GROUPS];
    size_t count = ff_option_groups(own, groups, shown);
    ff_buf_text(out, ".SH OPTIONS\n");
    for (size_t i = 0; i < count; i++)
        add_group(out, own, shown[i]);
}

static void add_title(struct ff_buf *out, const char *command, const char *summary)
{
    const char *dash = *command ? "\\-" : "";
    ff_buf_printf(out,
                  ".TH flamefold%s%s 1 \"\" \"flamefold " FF_VERSION
                  "\"\n.nh\n.ad l\n.SH NAME\nflamefold%s%s \\- ",
                  dash, command, dash, command);
    add_line(out, summary);
    ff_buf_text(out, ".SH SYNOPSIS\n");
}

static void add_command_page(struct ff_buf *out, const struct ff_command *command)
{
    add_title(out, command->name, command->summary);
    struct ff_span forms = ff_span_of(command->usage);
    do {
        ff_buf_printf(out, "\\fBflamefold %s\\fR ", command->name);
        add_roff(out, ff_span_split(&forms, '\n'));
        ff_buf_text(out, forms.len ? "\n.br\n" : "\n");
    } while (forms.len);
    ff_buf_text(out, ".SH DESCRIPTION\n");
    add_line(out, command->about);
    ff_buf_text(out, ".SH EXAMPLES\n.EX\n");
    add_line(out, command->examples);
    ff_buf_text(out, ".EE\n");
    add_options(out, command->options, command->groups);
    ff_buf_text(out, ".SH \"SEE ALSO\"\n.BR flamefold (1)\n");
}

static void add_main_page(struct ff_buf *out)
{
    add_title(out, "", "record, fold, filter, compare and draw stack profiles");
    ff_buf_text(out, "\\fBflamefold\\fR COMMAND [OPTION...] [FILE...]\n.SH DESCRIPTION\n");
    add_line(out,
             "Every command reads, filters and writes one profile, and takes the options below.\n"
             "No FILE, or -, is standard input. The input format is detected from the content,\n"
             "and the extension of each -o FILE picks an output format.");
    ff_buf_text(out, ".SH COMMANDS\n");
    for (size_t i = 0; i < ff_command_count; i++) {
        if (ff_commands[i]->summary) {
            ff_buf_printf(out, ".TP\n.BR flamefold\\-%s (1)\n", ff_commands[i]->name);
            add_line(out, ff_commands[i]->summary);
        }
    }
    add_options(out, NULL, FF_ALL_GROUPS);
    ff_buf_text(out, ".SH \"EXIT STATUS\"\n0 if done, 1 if failed, 2 for wrong usage, and 3 if a "
                     "regression gate tripped.\n"
                     ".SH ENVIRONMENT\n.TP\n.B NO_COLOR\nturns off colour in messages\n"
                     ".SH \"SEE ALSO\"\nThe manual in share/doc/flamefold, and\n.BR perf (1).\n");
}

static int run_manual(struct ff_invocation *invocation)
{
    struct ff_buf out = {0};
    const char *name = invocation->arguments.items[0];
    const struct ff_command *command = name ? ff_command_named(name, invocation->err) : NULL;
    if (name && !command)
        return FF_EXIT_FAILED;
    if (command && command->summary)
        add_command_page(&out, command);
    else
        add_main_page(&out);
    return ff_print(&out, invocation->err);
}

const struct ff_command ff_manual_command = {
    .name = "manual",
    .usage = "[COMMAND]",
    .about = "Prints the man page of flamefold or of one command, as roff.",
    .examples = "flamefold manual render | man -l -",
    .run = run_manual,
};
