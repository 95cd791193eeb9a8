/* Shell completions, made from the command and option tables. */
#include "cli/console.h"
#include "cli/groups.h"
#include "filters/read/readers.h"
#include "pipeline/formats.h"

/* An option as all three shells need it. */
struct item {
    const struct ff_command *command;
    const struct ff_option *option;
    struct ff_span name;
    char letter;       /* 0 if it has none, or an earlier option took it */
    const char *words; /* the values it takes, separated by blanks; may be empty */
    bool takes_file;
};

struct shell {
    const char *name, *head, *tail;
    void (*list_command)(struct ff_buf *out, const struct ff_command *command);
    const char *after_commands;
    const char *open_command, *close_command; /* the first is followed by its name and ")" */
    void (*add_option)(struct ff_buf *out, const struct item *item);
};

/* Inside single quotes. `special` bytes get a backslash for the completion system itself. */
static void add_quoted(struct ff_buf *out, const char *text, const char *special)
{
    for (; *text; text++) {
        if (strchr(special, *text))
            ff_buf_byte(out, '\\');
        if (*text == '\'')
            ff_buf_text(out, "'\\''");
        else
            ff_buf_byte(out, *text);
    }
}

static void bash_command(struct ff_buf *out, const struct ff_command *command)
{
    ff_buf_printf(out, " %s", command->name);
}

static void bash_option(struct ff_buf *out, const struct item *item)
{
    ff_buf_printf(out, "        _flamefold_option --%.*s '%.*s' '%s'\n", FF_SHOW(item->name),
                  item->letter != 0, &item->letter,
                  item->option->type == FF_OPTION_FLAG || item->takes_file ? "-" : item->words);
}

static void zsh_command(struct ff_buf *out, const struct ff_command *command)
{
    ff_buf_printf(out, "    '%s:", command->name);
    add_quoted(out, command->summary, "");
    ff_buf_text(out, "'\n");
}

static void zsh_option(struct ff_buf *out, const struct item *item)
{
    const struct ff_option *option = item->option;
    bool flag = option->type == FF_OPTION_FLAG;
    ff_buf_text(out, "    options+=('*'");
    if (item->letter)
        ff_buf_printf(out, "{-%c%s,", item->letter, flag ? "" : "+");
    ff_buf_printf(out, "--%.*s%s%s'[", FF_SHOW(item->name), flag ? "" : "=",
                  item->letter ? "}" : "");
    add_quoted(out, option->help, "[]\\");
    ff_buf_byte(out, ']');
    if (!flag) {
        ff_buf_byte(out, ':');
        add_quoted(out, option->argument, ":\\");
        if (*item->words)
            ff_buf_printf(out, ":(%s)", item->words);
        else
            ff_buf_text(out, item->takes_file ? ":_files" : ": ");
    }
    ff_buf_text(out, "')\n");
}

static void fish_command(struct ff_buf *out, const struct ff_command *command)
{
    ff_buf_printf(out, "complete -c flamefold -n __fish_use_subcommand -f -a %s -d '",
                  command->name);
    add_quoted(out, command->summary, "\\");
    ff_buf_text(out, "'\n");
}

static void fish_option(struct ff_buf *out, const struct item *item)
{
    ff_buf_printf(out, "complete -c flamefold -n '__flamefold_runs %s' -l %.*s",
                  item->command->name, FF_SHOW(item->name));
    if (item->letter)
        ff_buf_printf(out, " -s %c", item->letter);
    if (item->option->type != FF_OPTION_FLAG)
        ff_buf_printf(out, " %s -a '%s'", item->takes_file ? "-r" : "-x", item->words);
    ff_buf_text(out, " -d '");
    add_quoted(out, item->option->help, "\\");
    ff_buf_text(out, "'\n");
}

static const struct shell shells[] = {
    {
        .name = "bash",
        .head =
            "# _flamefold_option --NAME LETTER VALUES, where - leaves the next word to be a file\n"
            "_flamefold_option() {\n"
            "    names+=\" $1\"\n"
            "    if [[ $3 != - && ($previous == \"$1\" || $previous == -\"${2:-?}\") ]]; then "
            "values=\" $3\"; fi\n"
            "}\n\n"
            "_flamefold() {\n"
            "    local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD-1]} "
            "names='' values=''\n"
            "    if [[ $word == = ]]; then word=''; elif [[ $previous == = ]]; then "
            "previous=${COMP_WORDS[COMP_CWORD-2]}; fi\n"
            "    ((COMP_CWORD > 1)) || values='",
        .list_command = bash_command,
        .after_commands = "'\n    case ${COMP_WORDS[1]} in\n",
        .open_command = "    ",
        .close_command = "        ;;\n",
        .add_option = bash_option,
        .tail = "    esac\n"
                "    [[ $values || $word != -* ]] || values=$names\n"
                "    mapfile -t COMPREPLY < <(compgen -W \"$values\" -- \"$word\")\n"
                "}\n\ncomplete -o default -F _flamefold flamefold\n",
    },
    {
        .name = "zsh",
        .head = "#compdef flamefold\n\nlocal -a options subcommands=(\n",
        .list_command = zsh_command,
        .after_commands =
            ")\nif ((CURRENT == 2)); then\n    _describe command subcommands\n    return\nfi\n"
            "shift words\n((CURRENT--))\ncase $words[1] in\n",
        .open_command = "",
        .close_command = "    ;;\n",
        .add_option = zsh_option,
        .tail = "esac\n_arguments -s -S $options '*:file:_files'\n",
    },
    {
        .name = "fish",
        .head = "function __flamefold_runs\n    set -l words (commandline -opc)\n    test "
                "\"$words[2]\" = $argv[1]\nend\n\n",
        .list_command = fish_command,
        .after_commands = "",
        .add_option = fish_option,
        .tail = "",
    },
};

static const char *list_values(struct ff_buf *words, const struct ff_option *option)
{
    words->len = 0;
    for (const char *c = option->argument; option->type == FF_OPTION_CHOICE && *c; c++)
        ff_buf_byte(words, (char)(*c == '|' ? ' ' : *c));
    for (size_t i = 0; strcmp(option->names, "from") == 0 && i < ff_reader_count; i++)
        ff_buf_printf(words, "%s ", ff_readers[i]->name);
    for (size_t i = 0; strcmp(option->names, "to") == 0 && i < ff_format_count; i++)
        ff_buf_printf(words, "%s ", ff_formats[i].name);
    return ff_buf_string(words);
}

static void add_options(struct ff_buf *out, const struct shell *shell,
                        const struct ff_command *command)
{
    const struct ff_option_group *groups[FF_MAX_OPTION_GROUPS];
    size_t count = ff_option_groups(command->options, command->groups ? FF_ALL_GROUPS : 0, groups);
    struct ff_buf words = {0};
    for (size_t i = 0; i < count; i++) {
        for (const struct ff_option *option = groups[i]->options;
             option < groups[i]->options + groups[i]->count; option++) {
            struct item item = {command,
                                option,
                                ff_option_name(option),
                                option->letter,
                                list_values(&words, option),
                                option->type == FF_OPTION_PATH || option->type == FF_OPTION_PATHS};
            if (ff_option_is_shadowed(command->options, option,
                                      (struct ff_span){&option->letter, 1}))
                item.letter = 0;
            if (option->help && !ff_option_is_shadowed(command->options, option, item.name))
                shell->add_option(out, &item);
        }
    }
    ff_buf_free(&words);
}

static int run_completion(struct ff_invocation *invocation)
{
    const struct shell *shell = NULL;
    for (size_t i = 0; i < FF_COUNT(shells) && invocation->arguments.count == 1; i++)
        if (strcmp(shells[i].name, invocation->arguments.items[0]) == 0)
            shell = &shells[i];
    if (!shell) {
        ff_fail_usage(invocation->err, "name one shell: bash, zsh or fish");
        return FF_EXIT_FAILED;
    }
    struct ff_buf out = {0};
    ff_buf_text(&out, shell->head);
    for (size_t i = 0; i < ff_command_count; i++)
        if (ff_commands[i]->summary)
            shell->list_command(&out, ff_commands[i]);
    ff_buf_text(&out, shell->after_commands);
    for (size_t i = 0; i < ff_command_count; i++) {
        if (!ff_commands[i]->summary)
            continue;
        if (shell->open_command)
            ff_buf_printf(&out, "%s%s)\n", shell->open_command, ff_commands[i]->name);
        add_options(&out, shell, ff_commands[i]);
        ff_buf_text(&out, shell->close_command ? shell->close_command : "");
    }
    ff_buf_text(&out, shell->tail);
    return ff_print(&out, invocation->err);
}

const struct ff_command ff_completion_command = {
    .name = "completion",
    .summary = "print completions for a shell",
    .usage = "bash|zsh|fish",
    .about = "Prints the completion script that `make install` installs.",
    .examples = "source <(flamefold completion bash)\nflamefold completion fish > "
                "~/.config/fish/completions/flamefold.fish",
    .run = run_completion,
};
