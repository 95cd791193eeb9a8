#include "tests/unit/workshop.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

static char directory[PATH_MAX];
static struct ff_buf command, output, path;

int workshop_open(void **state __attribute__((unused)))
{
    char programs[PATH_MAX], name[] = "/tmp/flamefold-test-XXXXXX";
    if (!realpath("tests/programs/symbols", programs) || !mkdtemp(name) ||
        !realpath(name, directory))
        return -1;
    /* Go keeps its build cache under the real home. */
    if (getenv("HOME")) {
        ff_buf_printf(&path, "%s/.cache", getenv("HOME"));
        setenv("XDG_CACHE_HOME", ff_buf_string(&path), 0);
    }
    unsetenv("PERF_BUILDID_DIR");
    unsetenv("DEBUGINFOD_URLS");
    return setenv("PROGRAMS", programs, 1) || setenv("HOME", directory, 1) || chdir(directory);
}

int workshop_close(void **state __attribute__((unused)))
{
    shell("rm -rf '%s'", directory);
    ff_buf_free(&command);
    ff_buf_free(&output);
    ff_buf_free(&path);
    return 0;
}

static bool run(const char *text)
{
    FILE *pipe = popen(text, "r");
    assert_non_null(pipe);
    output.len = 0;
    for (int byte; (byte = getc(pipe)) != EOF;)
        ff_buf_byte(&output, (char)byte);
    output.len = ff_span_trim_end(ff_buf_view(&output)).len;
    return pclose(pipe) == 0;
}

const char *shell(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text;
    assert_true(vasprintf(&text, format, arguments) >= 0);
    va_end(arguments);
    command.len = 0;
    ff_buf_printf(&command, "set -e; %s", text);
    free(text);
    if (!run(ff_buf_string(&command)))
        fail_msg("failed: %s", ff_buf_string(&command));
    return ff_buf_string(&output);
}

void skip_unless(const char *text)
{
    command.len = 0;
    ff_buf_printf(&command, "{ %s; } 2>&1", text);
    if (!run(ff_buf_string(&command)))
        skip();
}

const char *workshop_path(const char *name)
{
    path.len = 0;
    ff_buf_printf(&path, "%s/%s", directory, name);
    return ff_buf_string(&path);
}
