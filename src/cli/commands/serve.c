#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/module.h"
#include "cli/alarms.h"
#include "cli/command.h"
#include "cli/console.h"
#include "filters/transform/transform.h"
#include "serve/access.h"
#include "serve/api.h"
#include "serve/files.h"
#include "serve/live.h"

#define DEFAULT_HISTORY (600 * FF_SECOND)
enum { MAX_CONNECTIONS = 64, IDLE_SECONDS = 20 };

struct serve_options {
    const char *listen, *token_file;
    bool open, no_source;
    ff_strings source_dirs;
    struct ff_live_options live;
};

#define AT(field) offsetof(struct serve_options, field)
#define LIVE_AT(field) AT(live.field)
#define ENGINE_AT(field) AT(live.record.engine.field)

static const struct ff_option options[] = {
    {"open", 0, FF_OPTION_FLAG, AT(open), NULL, "open the page in a browser"},
    {"listen", 0, FF_OPTION_TEXT, AT(listen), "[ADDRESS:]PORT",
     "where to listen (default: 127.0.0.1:7171, or else a free port)"},
    {"token-file", 0, FF_OPTION_PATH, AT(token_file), "FILE",
     "require the token in this file; FLAMEFOLD_TOKEN also sets one"},
    {"source-dir", 0, FF_OPTION_PATHS, AT(source_dirs), "DIR",
     "look for source files here; may be repeated"},
    {"no-source", 0, FF_OPTION_FLAG, AT(no_source), NULL, "never read or show source files"},
    FF_LIVE_OPTION_ROWS(LIVE_AT, "10m"),
    {"paused", 0, FF_OPTION_FLAG, AT(live.paused), NULL,
     "with -p, record only once the page or a scraper asks"},
    FF_ENGINE_OPTION_ROWS(ENGINE_AT),
};

static const struct ff_option_group group = {"Serving", options, FF_COUNT(options)};

struct server {
    struct ff_api api;
    struct ff_http_options http;
    struct ff_buf token, url;
    struct ff_alarms alarms;
};

static bool check_options(struct ff_invocation *invocation)
{
    struct serve_options *own = invocation->own;
    struct ff_record_options *record = &own->live.record;
    struct ff_settings *settings = &invocation->settings;
    struct ff_error *err = invocation->err;
    if (settings->output.paths.count || settings->output.to)
        return ff_fail_usage(err, "serve writes no files") ||
               ff_way_out(err, "/api/profile?to=FORMAT returns any format");
    if (settings->output.view == FF_VIEW_SANDWICH)
        return ff_fail_usage(err, "serve takes no --view sandwich") ||
               ff_way_out(err, "the page has a Sandwich button");
    settings->draw.source = !own->no_source;
    settings->draw.source_dirs = own->source_dirs;
    own->source_dirs = (ff_strings){0};
    own->live.wants = own->no_source ? 0 : FF_WANT_LINES;
    if (!ff_transform_check(&settings->filter, err) || !ff_draw_check(&settings->draw, err) ||
        !ff_diff_options_check(&settings->diff, err))
        return false;
    if (!record->pid) {
        settings->read.event = record->events;
        if (record->frequency || own->live.history || own->live.paused || record->engine.name)
            return ff_fail_usage(err, "-F, --history, --paused and --engine need -p PID");
        return ff_check_has_input(invocation);
    }
    if (invocation->arguments.count || settings->merge.files_from.count)
        return ff_fail_usage(err, "serve either files or -p PID, not both");
    ff_live_complete_options(&own->live, settings);
    own->live.history = own->live.history ? own->live.history : DEFAULT_HISTORY;
    return true;
}

static bool watch_signals(struct server *server, struct ff_error *err)
{
    return ff_alarms_open(&server->alarms, (const int[]){SIGINT, SIGTERM, 0}, err) &&
           ff_alarms_add(&server->alarms, server->alarms.wakes, err);
}

/* Files are read before signals are caught, so that Ctrl-C ends a long read. */
static bool open_feed(struct server *server, const struct ff_invocation *invocation)
{
    const struct serve_options *own = invocation->own;
    struct ff_api *api = &server->api;
    if (api->live)
        return watch_signals(server, invocation->err) &&
               (api->feed = ff_live_open(&own->live, api->settings, server->alarms.wakes,
                                         invocation->diag, invocation->err));
    api->feed =
        ff_files_open(&invocation->arguments, api->settings, invocation->diag, invocation->err);
    return api->feed && watch_signals(server, invocation->err);
}

/* The shell leaves the browser to run on its own. */
static void open_browser(struct server *server, const struct ff_diag *diag)
{
    static const char script[] = "set -f; set -- ${BROWSER:-xdg-open} \"$1\"; "
                                 "command -v \"$1\" >/dev/null || exit; "
                                 "\"$@\" </dev/null >/dev/null 2>&1 &";
    const char *words[] = {"sh", "-c", script, "sh", ff_buf_string(&server->url), NULL};
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
    posix_spawnattr_setsigmask(&attributes, &server->alarms.original_mask);
    pid_t shell = 0;
    int status = 0;
    if (posix_spawn(&shell, "/bin/sh", NULL, &attributes, (char *const *)words, environ) != 0 ||
        waitpid(shell, &status, 0) != shell || status)
        ff_warn(diag, "cannot open a browser; install xdg-utils or set BROWSER");
    posix_spawnattr_destroy(&attributes);
}

static bool serve_until_signalled(struct server *server, const struct ff_http *http,
                                  const struct ff_invocation *invocation)
{
    void *daemon = http->start(&server->http);
    if (!daemon)
        return ff_fail(invocation->err, "cannot start the HTTP server");
    server->http.listener = -1;
    struct ff_buf line = {0};
    ff_buf_printf(&line, "%s\n", ff_buf_string(&server->url));
    bool ok = ff_print(&line, invocation->err) == FF_EXIT_DONE;
    if (ok && ((const struct serve_options *)invocation->own)->open)
        open_browser(server, invocation->diag);
    struct ff_feed *feed = server->api.feed;
    while (ok && !ff_alarms_take_signal(&server->alarms))
        feed->tend(feed, server->alarms.any);
    if (server->api.live)
        ff_live_close(feed);
    http->stop(daemon);
    return ok;
}

static int run_serve(struct ff_invocation *invocation)
{
    const struct serve_options *own = invocation->own;
    struct ff_error *err = invocation->err;
    struct server server = {
        .api = {.live = own->live.record.pid != 0,
                .settings = &invocation->settings,
                .started = ff_now(CLOCK_REALTIME),
                .working = PTHREAD_MUTEX_INITIALIZER},
        .http = {-1, MAX_CONNECTIONS, IDLE_SECONDS, ff_api_answer, &server.api},
    };
    bool ok = check_options(invocation) && ff_read_token(own->token_file, &server.token, err);
    const struct ff_http *http =
        ok ? ff_module_load("http", "serve", "libmicrohttpd12", err) : NULL;
    server.api.token = ff_buf_view(&server.token);
    if (http)
        server.http.listener = ff_listen(own->listen, server.api.token, &server.url, err);
    ok = http && server.http.listener >= 0 && open_feed(&server, invocation) &&
         serve_until_signalled(&server, http, invocation);
    if (server.api.feed)
        server.api.feed->free(server.api.feed);
    if (server.http.listener >= 0)
        close(server.http.listener);
    ff_alarms_close(&server.alarms);
    ff_buf_free(&server.token);
    ff_buf_free(&server.url);
    return ok ? FF_EXIT_DONE : FF_EXIT_FAILED;
}

const struct ff_command ff_serve_command = {
    .name = "serve",
    .summary = "explore files, a directory or a running process in a browser",
    .usage = "[OPTION...] [FILE|DIR...]\n"
             "[OPTION...] -p PID",
    .about = "Shows profiles in the explorer and follows them as they change. Of a directory that "
             "`record --loop` fills, it shows a heatmap of all and reads ranges as they are "
             "selected. With -p it records live, and also answers /debug/pprof/profile. It prints "
             "its URL and runs until Ctrl-C. It listens on loopback; any other address needs a "
             "token.",
    .examples = "flamefold serve perf.data --open\n"
                "flamefold serve profiles/\n"
                "flamefold serve -p 1234 --listen 6060\n"
                "curl 'localhost:6060/api/profile?since=-30s&exclude=idle&to=svg'",
    .options = &group,
    .options_size = sizeof(struct serve_options),
    .groups = FF_SHOW_GROUP(READ) | FF_SHOW_GROUP(FILTER),
    .runs_long = true,
    .run = run_serve,
};
