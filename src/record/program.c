#include "record/program.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "os/process.h"

enum { MAX_SHEBANG = 256 }; /* the kernel reads no more */

bool ff_program_path_of_process(struct ff_program *program, pid_t pid)
{
    char path[PATH_MAX];
    ssize_t len = readlink(ff_process_path(pid, "exe").text, path, sizeof path);
    if (len <= 0)
        return false;
    struct ff_span name = {path, (size_t)len};
    ff_span_eat_end(&name, " (deleted)");
    ff_buf_span(&program->path, name);
    return true;
}

bool ff_program_of_process(struct ff_program *program, pid_t pid)
{
    /* In this order, arguments prove that the environment was read before the process exited. */
    return ff_program_path_of_process(program, pid) &&
           ff_read_small_file(&program->environment, "/proc/%d/environ", pid) &&
           ff_read_small_file(&program->arguments, "/proc/%d/cmdline", pid) &&
           program->arguments.len;
}

static void add_item(struct ff_buf *list, struct ff_span item)
{
    ff_buf_span(list, item);
    ff_buf_byte(list, 0);
}

/* Adds the words of a #! line, less a leading `env` with its own options and assignments. */
static void add_interpreter(struct ff_buf *arguments, const char *script)
{
    char head[MAX_SHEBANG];
    int fd = open(script, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return;
    ssize_t len = read(fd, head, sizeof head);
    close(fd);
    struct ff_span text = {head, len > 0 ? (size_t)len : 0}, line = ff_span_split(&text, '\n');
    if (!ff_span_eat(&line, "#!"))
        return;
    struct ff_span word = ff_span_word(&line);
    if (ff_span_is(ff_span_basename(word), "env"))
        do
            word = ff_span_word(&line);
        while (ff_span_starts(word, "-") || ff_span_has(word, "="));
    for (; word.len; word = ff_span_word(&line))
        add_item(arguments, word);
}

bool ff_program_of_command(struct ff_program *program, const struct ff_launch *launch)
{
    struct ff_launch interpreter = {0};
    struct ff_error ignored;
    const char *file = launch->program;
    add_interpreter(&program->arguments, file);
    if (program->arguments.len) {
        const char *command[] = {ff_buf_string(&program->arguments), NULL};
        file = ff_launch_init(&interpreter, command, &ignored) ? interpreter.program : "";
    }
    char path[PATH_MAX];
    bool found = realpath(file, path) != NULL;
    if (found)
        ff_buf_text(&program->path, path);
    ff_launch_free(&interpreter);
    for (size_t i = 0; i < launch->arguments.count; i++)
        add_item(&program->arguments, ff_span_of(launch->arguments.items[i]));
    for (size_t i = 0; i < launch->environment.count; i++)
        add_item(&program->environment, ff_span_of(launch->environment.items[i]));
    return found;
}

void ff_program_free(struct ff_program *program)
{
    ff_buf_free(&program->path);
    ff_buf_free(&program->arguments);
    ff_buf_free(&program->environment);
}

struct ff_span ff_program_name(const struct ff_program *program)
{
    return ff_span_basename(ff_buf_view(&program->path));
}

struct ff_span ff_program_arguments(const struct ff_program *program)
{
    struct ff_span rest = ff_buf_view(&program->arguments);
    ff_span_split(&rest, 0);
    return rest;
}

struct ff_span ff_program_getenv(const struct ff_program *program, const char *name)
{
    struct ff_span rest = ff_buf_view(&program->environment);
    while (rest.len) {
        struct ff_span entry = ff_span_split(&rest, 0);
        if (ff_span_eat(&entry, name) && ff_span_eat(&entry, "="))
            return entry;
    }
    return rest;
}

/* Distributions also call it nodejs, node20 or node-20. */
bool ff_program_is_node(const struct ff_program *program)
{
    struct ff_span name = ff_program_name(program);
    if (!ff_span_eat(&name, "node"))
        return false;
    ff_span_eat(&name, "js");
    ff_span_eat(&name, "-");
    return !name.len || ff_span_all(name, ff_is_digit);
}

bool ff_program_is_python(const struct ff_program *program)
{
    struct ff_span name = ff_program_name(program);
    return ff_span_eat(&name, "python") && (!name.len || ff_is_digit(name.ptr[0]));
}

bool ff_process_has_map(pid_t pid)
{
    struct ff_proc_status status;
    char entry[40];
    if (!ff_proc_status(pid, &status))
        return false;
    snprintf(entry, sizeof entry, "root/tmp/perf-%d.map", status.inner_pid);
    return access(ff_process_path(pid, entry).text, F_OK) == 0;
}
