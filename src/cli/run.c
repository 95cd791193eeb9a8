/* Running a command: its arguments, its errors, and the pipeline that most commands are. */
#include <sys/stat.h>
#include <unistd.h>

#include "base/chore.h"
#include "base/parallel.h"
#include "cli/console.h"
#include "cli/groups.h"
#include "cli/heap.h"
#include "cli/help/help.h"
#include "filters/transform/transform.h"
#include "os/address_limit.h"
#include "pipeline/emit.h"
#include "pipeline/events.h"
#include "pipeline/load.h"
#include "render/scene/cairo_loader.h"

/* A mistyped path would otherwise look like a debug file of the wrong build. */
static void warn_of_missing_debug_dirs(const struct ff_invocation *invocation)
{
    const ff_strings *paths = &invocation->settings.read.symbols.debug_dirs;
    for (size_t i = 0; i < paths->count; i++)
        if (access(paths->items[i], F_OK) != 0)
            ff_warn(invocation->diag, "--debug-dir: cannot find %s", paths->items[i]);
}

/* Many inputs are read a file to a thread, and those threads allocate all the time. */
static bool has_few_inputs(const struct ff_invocation *invocation)
{
    enum { SIDES_OF_A_DIFF = 2 };
    const ff_strings *paths = &invocation->arguments;
    struct stat status;
    if (invocation->settings.merge.files_from.count || paths->count > SIDES_OF_A_DIFF)
        return false;
    /* Unless something is piped in, the command's own options name the inputs. */
    if (!paths->count)
        return fstat(STDIN_FILENO, &status) == 0 && !S_ISCHR(status.st_mode);
    bool few = true;
    for (size_t i = 0; few && i < paths->count; i++)
        few = strcmp(paths->items[i], "-") == 0 ||
              (stat(paths->items[i], &status) == 0 && !S_ISDIR(status.st_mode));
    return few;
}

static int parse_and_run(const struct ff_command *command, const char *const *words, size_t count,
                         struct ff_invocation *invocation, struct ff_console *console)
{
    struct ff_general_options general = {0};
    struct ff_option_binding bindings[FF_MAX_OPTION_GROUPS];
    size_t bound = 0;
    if (command->options)
        bindings[bound++] = (struct ff_option_binding){command->options, invocation->own};
    bindings[bound++] = (struct ff_option_binding){&ff_general_option_group, &general};
    if (command->groups) {
        ff_settings_bind(&invocation->settings, bindings + bound);
        bound += FF_GROUP_COUNT;
    }
    if (!ff_parse_arguments(words, count, command->arguments, bindings, bound,
                            &invocation->arguments, invocation->err))
        return FF_EXIT_FAILED;
    ff_settings_settle(&invocation->settings);
    console->quiet = general.quiet;
    warn_of_missing_debug_dirs(invocation);
    if (!command->runs_long && has_few_inputs(invocation))
        ff_use_huge_heap();
    if (!general.help)
        return command->run(invocation);
    struct ff_buf help = {0};
    ff_help_command(&help, command);
    return ff_print(&help, invocation->err);
}

int ff_run_command(const struct ff_command *command, const char *const *arguments, size_t count)
{
    struct ff_console console;
    ff_console_open(&console);
    struct ff_error err = {0};
    struct ff_invocation invocation = {
        .own = calloc(1, command->options_size + 1), .diag = &console.diag, .err = &err};
    int status = FF_EXIT_FAILED;
    if (invocation.own)
        status = parse_and_run(command, arguments, count, &invocation, &console);
    else
        ff_fail_memory(&err);
    if (status == FF_EXIT_FAILED && err.kind)
        status = ff_console_fail(&console, &err);
    ff_console_close(&console);
    if (command->options && invocation.own)
        ff_options_release(command->options, invocation.own);
    ff_settings_release(&invocation.settings);
    free(invocation.arguments.items);
    free(invocation.own);
    return status;
}

bool ff_check_has_input(const struct ff_invocation *invocation)
{
    return invocation->arguments.count || invocation->settings.merge.files_from.count ||
           !isatty(STDIN_FILENO) ||
           ff_fail_usage(invocation->err, "no input: name a file or pipe a profile in") ||
           ff_way_out(invocation->err, "--help has examples");
}

/* Work that other threads do while the command reads and writes. */
static void start_side_work(struct ff_settings *settings, const struct ff_plan *plan,
                            struct ff_chore *chore)
{
    struct ff_draw_options *draw = &settings->draw;
    unsigned threads = ff_thread_count(settings->read.threads);
    if (threads == 1)
        return;
    settings->read.chore = chore;
    /* Reading might use up the memory that the fonts count on. */
    if (ff_address_limit() != UINT64_MAX)
        return;
    for (size_t i = 0; i < plan->targets.count && !draw->loader; i++)
        draw->loader = ff_cairo_loader_start(plan->targets.items[i].format->name, draw, threads);
}

static void end_side_work(struct ff_settings *settings)
{
    if (settings->read.chore)
        ff_chore_wait(settings->read.chore);
    ff_cairo_loader_free(settings->draw.loader);
    settings->read.chore = NULL;
    settings->draw.loader = NULL;
}

int ff_run_pipeline(struct ff_invocation *invocation, const char *format)
{
    struct ff_settings *settings = &invocation->settings;
    const struct ff_diag *diag = invocation->diag;
    struct ff_error *err = invocation->err;
    struct ff_plan plan;
    if (!ff_plan_outputs(&plan, settings, format, "-", err))
        return FF_EXIT_FAILED;
    plan.is_conversion = !format;
    struct ff_chore chore = {0};
    start_side_work(settings, &plan, &chore);
    struct ff_profile profile = {0};
    bool ok = ff_check_has_input(invocation) &&
              ff_load(&profile, invocation->arguments.items, invocation->arguments.count, settings,
                      plan.wants, diag, err) &&
              ff_check_default_event(&profile, &settings->read, diag, err) &&
              ff_transform(&profile, &settings->filter, diag, err) &&
              ff_emit(&profile, &plan, settings, diag, err);
    ff_profile_free(&profile);
    end_side_work(settings);
    ff_plan_free(&plan);
    return ok ? FF_EXIT_DONE : FF_EXIT_FAILED;
}
