/* FLAMEFOLD_OUTPUT=app.svg LD_PRELOAD=libflamefold.so.1 ./app profiles a program from inside. There
 * is no caller to return an error to, so this file alone writes to standard error. */
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/escape.h"
#include "library/sampler.h"
#include "pipeline/emit.h"

#define OWNER "FLAMEFOLD_PID"

static struct {
    pid_t pid;
    pthread_mutex_t lock;
    struct flamefold_sampler *sampler;
    struct ff_sampler_options own;
    struct ff_call call;
    struct ff_plan plan;
    struct ff_buf path;
    struct ff_arena strings;
    ff_strings words;
} preload = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void complain(void *context, const char *message)
{
    (void)context;
    struct ff_buf line = {0};
    ff_escape_plain(&line, ff_span_of(message));
    dprintf(STDERR_FILENO, "flamefold: %s\n", ff_buf_string(&line));
    ff_buf_free(&line);
}

/* Words end at blanks, except inside quotes. */
static bool split_words(struct ff_span text)
{
    struct ff_buf word = {0};
    bool ok = true;
    while (ok && (text = ff_span_trim_start(text)).len) {
        word.len = 0;
        for (char quote = 0; text.len && (quote || !ff_is_space(text.ptr[0]));
             text = ff_span_from(text, 1)) {
            char c = text.ptr[0];
            if (quote ? c == quote : c == '\'' || c == '"')
                quote = (char)(quote ? 0 : c);
            else
                ff_buf_byte(&word, c);
        }
        const char *copy = ff_arena_copy(&preload.strings, ff_buf_view(&word));
        ok = copy && !word.failed && FF_PUSH(preload.words, copy);
    }
    ff_buf_free(&word);
    return ok && FF_PUSH(preload.words, NULL);
}

/* The program may change its directory before it ends. */
static const char *absolute_path(struct ff_span output)
{
    char *directory = ff_span_starts(output, "/") ? NULL : getcwd(NULL, 0);
    if (directory)
        ff_buf_printf(&preload.path, "%s/", directory);
    free(directory);
    while (output.len) {
        if (ff_span_eat(&output, "%p")) {
            ff_buf_i64(&preload.path, preload.pid);
        } else {
            ff_buf_byte(&preload.path, output.ptr[0]);
            output = ff_span_from(output, 1);
        }
    }
    return ff_buf_string(&preload.path);
}

static void finish(void)
{
    if (getpid() != preload.pid)
        return;
    pthread_mutex_lock(&preload.lock);
    if (preload.sampler) {
        struct ff_call *call = &preload.call;
        struct ff_profile profile = {0};
        flamefold_sampler_stop(preload.sampler, NULL);
        if (!ff_sampler_take(preload.sampler, call, &profile) ||
            !ff_emit(&profile, &preload.plan, &call->settings, &call->diag, &call->err))
            complain(NULL, ff_error_text(&call->err).text);
        ff_profile_free(&profile);
        flamefold_sampler_free(preload.sampler);
        preload.sampler = NULL;
    }
    pthread_mutex_unlock(&preload.lock);
}

static void *finish_in_time(void *unused)
{
    struct timespec left = {preload.own.duration / FF_SECOND, preload.own.duration % FF_SECOND};
    while (nanosleep(&left, &left) != 0 && errno == EINTR)
        continue;
    finish();
    return unused;
}

/* Children inherit the environment. Unless each has a file of its own, only the first process is
 * profiled, through any exec. */
static bool claim(const char *output)
{
    char pid[16];
    snprintf(pid, sizeof pid, "%d", (int)preload.pid);
    const char *owner = getenv(OWNER);
    if (strstr(output, "%p"))
        return true;
    return owner ? strcmp(owner, pid) == 0 : setenv(OWNER, pid, 1) == 0;
}

static bool begin(const char *output, const char *arguments)
{
    struct ff_call *call = &preload.call;
    if (!split_words(ff_span_of(arguments)))
        return ff_fail_memory(&call->err);
    struct flamefold_options options = {sizeof options, preload.words.items, complain, NULL};
    if (!ff_call_begin(call, &options,
                       &(struct ff_option_binding){&ff_sampler_option_group, &preload.own}) ||
        !ff_plan_outputs(&preload.plan, &call->settings, "svg", absolute_path(ff_span_of(output)),
                         &call->err))
        return false;
    struct flamefold_error error;
    preload.sampler = ff_sampler_new(call, preload.own.hertz, preload.plan.wants);
    if (!preload.sampler || (flamefold_sampler_start(preload.sampler, &error) != 0 &&
                             !ff_fail(&call->err, "%s", error.message)))
        return false;
    atexit(finish);
    pthread_t timer;
    return !preload.own.duration ||
           (ff_start_quiet_thread(&timer, finish_in_time, NULL, &call->err) &&
            pthread_detach(timer) == 0);
}

__attribute__((constructor)) static void on_load(void)
{
    const char *output = secure_getenv("FLAMEFOLD_OUTPUT"),
               *arguments = secure_getenv("FLAMEFOLD_OPTIONS");
    int saved = errno;
    preload.pid = getpid();
    if (output && *output && claim(output) && !begin(output, arguments ? arguments : ""))
        complain(NULL, ff_error_text(&preload.call.err).text);
    errno = saved;
}
