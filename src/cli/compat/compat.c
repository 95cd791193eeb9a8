/* `flamefold compat SCRIPT ARGUMENTS`, which the drop-in scripts call. It reads their flags by the
 * rules of Perl's Getopt::Long: one or two dashes, any case, and any unique abbreviation. */
#include "cli/compat/compat.h"

#include <strings.h>

#include "cli/console.h"

struct request {
    const struct ff_script *script;
    size_t flag_count;
    const char *values[FF_MAX_SCRIPT_FLAGS];
    ff_strings files;
    bool help;
    struct ff_error *err;
};

struct choice {
    size_t flag; /* `flag_count` stands for --help */
    bool negated;
};

static bool abbreviates(struct ff_span typed, const char *name)
{
    return typed.len && strncasecmp(typed.ptr, name, typed.len) == 0;
}

static bool find_flag(const struct request *request, struct ff_span typed, struct choice *choice)
{
    struct ff_span bare = typed;
    bool says_no = ff_span_eat(&bare, "no-") || ff_span_eat(&bare, "no");
    struct ff_buf candidates = {0};
    size_t found = 0;
    for (size_t i = 0; i <= request->flag_count; i++) {
        const struct ff_script_flag *flag =
            i < request->flag_count ? &request->script->flags[i] : NULL;
        const char *name = flag ? flag->name : "help";
        bool negated = flag && flag->negatable && says_no && abbreviates(bare, name);
        if (!negated && !abbreviates(typed, name))
            continue;
        *choice = (struct choice){i, negated};
        ff_buf_printf(&candidates, "%s--%s", found++ ? " or " : "", name);
        if (strlen(name) == (negated ? bare : typed).len) {
            found = 1;
            break;
        }
    }
    if (!found) {
        ff_fail_usage(request->err, "unknown option --%.*s", FF_SHOW(typed));
        ff_way_out(request->err, "--help lists them");
    } else if (found > 1)
        ff_fail_usage(request->err, "--%.*s could be %s", FF_SHOW(typed),
                      ff_buf_string(&candidates));
    ff_buf_free(&candidates);
    return found == 1;
}

/* Sets the flag `typed`. `value` is what followed an equals sign; otherwise one that is needed is
 * taken from `*rest`, which ends in NULL. */
static bool set_flag(struct request *request, struct ff_span typed, const char *value,
                     const char *const **rest)
{
    struct choice choice = {.flag = request->flag_count};
    if (!ff_span_is(typed, "h") && !find_flag(request, typed, &choice))
        return false;
    if (choice.flag == request->flag_count) {
        request->help = true;
        return true;
    }
    const struct ff_script_flag *flag = &request->script->flags[choice.flag];
    if (!flag->argument) {
        request->values[choice.flag] = choice.negated ? NULL : "";
        return !value || ff_fail_usage(request->err, "--%s takes no value", flag->name);
    }
    if (!value && !**rest)
        return ff_fail_usage(request->err, "--%s needs a value: %s", flag->name, flag->argument);
    value = value ? value : *(*rest)++;
    /* Scripts pass unset variables, and the originals take an empty value for none. */
    request->values[choice.flag] = value[0] ? value : flag->preset;
    return true;
}

static bool parse_words(struct request *request, const char *const *rest)
{
    bool ok = true;
    for (bool options = true; ok && *rest;) {
        const char *word = *rest++;
        if (!options || word[0] != '-' || !word[1]) {
            ok = FF_PUSH(request->files, word) || ff_fail_memory(request->err);
        } else if (strcmp(word, "--") == 0) {
            options = false;
        } else if (request->script->bundles && word[1] != '-') {
            while (ok && *++word)
                ok = set_flag(request, (struct ff_span){word, 1}, NULL, &rest);
        } else {
            word += word[1] == '-' ? 2 : 1;
            const char *equals = strchr(word, '=');
            ok = set_flag(request, equals ? ff_span_between(word, equals) : ff_span_of(word),
                          equals ? equals + 1 : NULL, &rest);
        }
    }
    return ok;
}

static int print_help(const struct request *request)
{
    const struct ff_script *script = request->script;
    struct ff_buf text = {0};
    ff_buf_printf(&text, "USAGE: %s %s\n\nRuns `flamefold", script->name, script->usage);
    for (const char *const *word = script->words; *word; word++)
        ff_buf_printf(&text, " %s", *word);
    ff_buf_text(&text, request->flag_count ? "`, with these options:\n\n" : "`.\n");
    for (size_t i = 0; i < request->flag_count; i++) {
        const struct ff_script_flag *flag = &script->flags[i];
        size_t start = text.len;
        ff_buf_printf(&text, "  %s%s %s",
                      script->bundles   ? "-"
                      : flag->negatable ? "--[no-]"
                                        : "--",
                      flag->name, flag->argument ? flag->argument : "");
        ff_buf_printf(&text, "%*s%s", (int)(24 - FF_MIN(text.len - start, 23)), "", flag->help);
        if (flag->preset)
            ff_buf_printf(&text, " (default: %s)", flag->preset[0] ? flag->preset : "on");
        ff_buf_byte(&text, '\n');
    }
    return ff_print(&text, request->err);
}

static bool translate(const struct request *request, ff_strings *words)
{
    bool ok = true;
    for (const char *const *word = request->script->words + 1; *word; word++)
        ok = ok && FF_PUSH(*words, *word);
    for (size_t i = 0; i < request->flag_count; i++) {
        const struct ff_script_flag *flag = &request->script->flags[i];
        const char *value = request->values[i], *option = value ? flag->on : flag->off;
        if (option)
            ok = ok && FF_PUSH(*words, option) && (!flag->argument || FF_PUSH(*words, value));
    }
    ok = ok && FF_PUSH(*words, "--");
    for (size_t i = 0; i < request->files.count; i++)
        ok = ok && FF_PUSH(*words, request->files.items[i]);
    return ok || ff_fail_memory(request->err);
}

static int run_request(const struct request *request)
{
    const struct ff_command *named = ff_command_named(request->script->words[0], request->err);
    ff_strings words = {0};
    int status = FF_EXIT_FAILED;
    if (named && translate(request, &words)) {
        struct ff_command command = *named;
        if (request->script->change)
            request->script->change(&command);
        status = ff_run_command(&command, words.items, words.count);
    }
    free(words.items);
    return status;
}

static int run_compat(struct ff_invocation *invocation)
{
    const char *const *words = invocation->arguments.items;
    struct request request = {.script = ff_scripts, .err = invocation->err};
    while (request.script->name && !(words[0] && strcmp(request.script->name, words[0]) == 0))
        request.script++;
    if (!request.script->name) {
        ff_fail_usage(invocation->err, "name a script in share/flamefold/compat, such as %s",
                      ff_scripts[0].name);
        return FF_EXIT_FAILED;
    }
    for (const struct ff_script_flag *flag = request.script->flags; flag && flag->name; flag++)
        request.values[request.flag_count++] = flag->preset;
    int status = FF_EXIT_FAILED;
    if (parse_words(&request, words + 1))
        status = request.help ? print_help(&request) : run_request(&request);
    else
        ff_error_prefix(invocation->err, "%s", request.script->name);
    free(request.files.items);
    return status;
}

const struct ff_command ff_compat_command = {
    .name = "compat",
    .usage = "SCRIPT [ARGUMENT...]",
    .about = "Does the work of one of FlameGraph's scripts, with its flags and defaults.",
    .examples = "flamefold compat flamegraph.pl --title=CPU app.folded > app.svg",
    .arguments = FF_ARGUMENTS_RAW,
    .run = run_compat,
};
