#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "analysis/lines/line_costs.h"
#include "base/clock.h"
#include "base/terminal.h"
#include "cli/alarms.h"
#include "cli/subject.h"
#include "filters/transform/names/function_names.h"
#include "render/terminal/viewer.h"
#include "serve/live.h"

#define DEFAULT_HISTORY (60 * FF_SECOND)
enum { MAX_HELD_BYTES = 1 << 16, PROGRESS_MILLISECONDS = 200 };
enum {
    WANTS = FF_WANT_COLUMNS | FF_WANT_BOUNDS,
    WANTS_OF_SOURCE = WANTS | FF_WANTS_OF_LINES | FF_WANT_ADDRESSES
};

struct view_options {
    struct ff_subject_options subject;
    struct ff_live_options live;
};

#define AT(field) offsetof(struct view_options, field)
#define SUBJECT_AT(field) AT(subject.field)
#define LIVE_AT(field) AT(live.field)
#define ENGINE_AT(field) AT(live.record.engine.field)

static const struct ff_option options[] = {
    FF_SUBJECT_OPTION_ROWS(SUBJECT_AT),
    FF_LIVE_OPTION_ROWS(LIVE_AT, "1m"),
    FF_ENGINE_OPTION_ROWS(ENGINE_AT),
};

static const struct ff_option_group group = {"Options", options, FF_COUNT(options)};

/* A profile with the names of views. It must not move. */
struct loaded {
    struct ff_profile profile;
    struct ff_view_names names;
    const struct ff_profile *named;
};

/* The second reading of the files, for their lines. It has a thread of its own, so that keys are
 * answered meanwhile. */
struct rereading {
    bool running;
    pthread_t thread;
    int64_t start;
    atomic_int percent;
    struct ff_invocation invocation;
    struct ff_diag diag;
    struct ff_error err;
};

struct session {
    struct ff_invocation *invocation;
    struct view_options *own;
    struct loaded *shown, *with_lines;
    bool shown_has_lines;
    struct rereading rereading;
    struct ff_sources sources;
    struct ff_viewer *viewer;
    struct ff_feed *feed;

    int keyboard;
    struct ff_alarms alarms;
    int fatal_signal;

    /* Messages would tear the screen, so while it is up they are held for the console. */
    struct ff_diag diag;
    const struct ff_diag *console;
    pthread_mutex_t lock;
    bool holding;
    struct ff_buf held, latest;
};

static void on_message(void *context, enum ff_level level, const char *text)
{
    struct session *session = context;
    pthread_mutex_lock(&session->lock);
    if (level == FF_WARNING) {
        session->latest.len = 0;
        ff_buf_text(&session->latest, text);
    }
    if (!session->holding)
        ff_say(session->console, level, "%s", text);
    else if (level == FF_WARNING && session->held.len < MAX_HELD_BYTES)
        ff_buf_add(&session->held, text, strlen(text) + 1);
    pthread_mutex_unlock(&session->lock);
}

static void on_progress(void *context, const char *unit, uint64_t done, uint64_t total)
{
    const struct session *session = context;
    if (!session->holding)
        ff_progress(session->console, unit, done, total);
}

static bool check_options(struct session *session)
{
    struct ff_invocation *invocation = session->invocation;
    struct view_options *own = session->own;
    struct ff_record_options *record = &own->live.record;
    struct ff_settings *settings = &invocation->settings;
    struct ff_error *err = invocation->err;
    if (settings->output.paths.count || settings->output.to ||
        settings->output.view > FF_VIEW_FLAME || settings->draw.flamechart)
        return ff_fail_usage(err, "view shows a flame graph and writes no files") ||
               ff_way_out(err, "use `flamefold render`");
    if (!ff_subject_check(&own->subject, invocation) || !ff_draw_check(&settings->draw, err))
        return false;
    if (!record->pid) {
        settings->read.event = record->events;
        return !(record->frequency || own->live.history || record->engine.name) ||
               ff_fail_usage(err, "-F, --history and --engine need -p PID");
    }
    if (invocation->arguments.count || own->subject.before.count ||
        settings->merge.files_from.count)
        return ff_fail_usage(err, "view either files or -p PID, not both");
    ff_live_complete_options(&own->live, settings);
    own->live.history = own->live.history ? own->live.history : DEFAULT_HISTORY;
    own->live.wants = WANTS_OF_SOURCE;
    return true;
}

static bool open_keyboard(struct session *session)
{
    struct ff_error *err = session->invocation->err;
    if (!ff_is_capable_terminal(STDOUT_FILENO))
        return ff_fail_usage(err, "view needs a terminal that can move its cursor") ||
               ff_way_out(err, "over ssh, add -t; `flamefold render --to terminal` prints a flame "
                               "graph as text");
    session->keyboard = isatty(STDIN_FILENO) ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                             : open("/dev/tty", O_RDONLY | O_CLOEXEC);
    return (session->keyboard >= 0 ||
            ff_fail_errno(err, "cannot open /dev/tty for the keyboard")) &&
           ff_screen_load(err);
}

static bool watch_signals(struct session *session)
{
    static const int watched[] = {SIGWINCH, SIGINT,  SIGTERM, SIGHUP,  SIGQUIT,
                                  SIGUSR1,  SIGUSR2, SIGALRM, SIGXCPU, 0};
    struct ff_error *err = session->invocation->err;
    return ff_alarms_open(&session->alarms, watched, err) &&
           ff_alarms_add(&session->alarms, session->keyboard, err);
}

static void unload(struct loaded *loaded)
{
    if (loaded) {
        ff_view_names_end(&loaded->names);
        ff_profile_free(&loaded->profile);
    }
    free(loaded);
}

static struct loaded *load(struct session *session, struct ff_invocation *invocation,
                           unsigned wants)
{
    struct ff_error *err = invocation->err;
    struct loaded *loaded = calloc(1, sizeof *loaded);
    if (!loaded)
        ff_fail_memory(err);
    else if (session->feed
                 ? session->feed->load(session->feed, &(struct ff_demand){.wants = wants},
                                       &loaded->profile, err)
                 : ff_subject_load(&loaded->profile, &session->own->subject, invocation, wants))
        loaded->named = ff_view_names_begin(&loaded->names, &loaded->profile,
                                            &invocation->settings.filter, false, err);
    if (loaded && loaded->named)
        return loaded;
    unload(loaded);
    return NULL;
}

static bool is_signalled(struct session *session)
{
    for (int number; (number = ff_alarms_take_signal(&session->alarms));) {
        if (number == SIGWINCH)
            continue;
        session->fatal_signal = number == SIGINT && !session->rereading.running ? 0 : number;
        return true;
    }
    return false;
}

/* Call it once the terminal and the target are as they were. */
static void end_by_signal(const struct session *session, int number)
{
    signal(number, SIG_DFL);
    raise(number);
    pthread_sigmask(SIG_SETMASK, &session->alarms.original_mask, NULL);
}

static void note_percent(void *context, const char *unit, uint64_t done, uint64_t total)
{
    (void)unit;
    struct rereading *rereading = context;
    rereading->percent = done < total ? (int)(100 * (double)done / (double)total) : 0;
}

static void *reread(void *context)
{
    struct session *session = context;
    session->with_lines = load(session, &session->rereading.invocation, WANTS_OF_SOURCE);
    eventfd_write(session->alarms.wakes, 1);
    return NULL;
}

static bool start_rereading(struct session *session, struct ff_error *err)
{
    struct rereading *rereading = &session->rereading;
    /* Its warnings would only repeat those of the first reading. */
    *rereading = (struct rereading){.start = ff_now(CLOCK_MONOTONIC),
                                    .invocation = *session->invocation,
                                    .diag = {.progress = note_percent, .context = rereading}};
    rereading->invocation.diag = &rereading->diag;
    rereading->invocation.err = &rereading->err;
    errno = pthread_create(&rereading->thread, NULL, reread, session);
    rereading->running = !errno;
    return rereading->running || ff_fail_errno(err, "cannot start a thread");
}

static const struct ff_profile *with_lines(void *context, struct ff_error *err)
{
    struct session *session = context;
    struct rereading *rereading = &session->rereading;
    if (session->shown_has_lines)
        return session->shown->named;
    if (rereading->running)
        return NULL;
    if (session->with_lines)
        return session->with_lines->named;
    /* A failure is told once, and the next request tries again. */
    if (rereading->err.kind)
        ff_fail_as(err, &rereading->err, NULL);
    else
        start_rereading(session, err);
    if (!rereading->running)
        rereading->err = (struct ff_error){0};
    return NULL;
}

static void follow_rereading(struct session *session)
{
    struct rereading *rereading = &session->rereading;
    eventfd_t done;
    if (eventfd_read(session->alarms.wakes, &done) == 0) {
        pthread_join(rereading->thread, NULL);
        rereading->running = false;
        ff_viewer_take_lines(session->viewer);
        return;
    }
    int percent = rereading->percent;
    struct ff_buf text = {0};
    ff_buf_text(&text, "reading lines\u2026 ");
    if (percent)
        ff_buf_printf(&text, "%d%%, ", percent);
    ff_buf_printf(&text, "%.1f s",
                  (double)(ff_now(CLOCK_MONOTONIC) - rereading->start) / FF_SECOND);
    ff_viewer_show_wait(session->viewer, ff_buf_string(&text));
    ff_buf_free(&text);
}

/* Files are read before signals are caught, so that Ctrl-C ends a long read. */
static bool open_subject(struct session *session)
{
    struct ff_invocation *invocation = session->invocation;
    struct view_options *own = session->own;
    bool live = own->live.record.pid;
    if (live &&
        !(watch_signals(session) &&
          (session->feed = ff_live_open(&own->live, &invocation->settings, session->alarms.wakes,
                                        invocation->diag, invocation->err))))
        return false;
    session->shown_has_lines = live || !ff_subject_can_be_reread(&own->subject, invocation);
    session->shown = load(session, invocation, session->shown_has_lines ? WANTS_OF_SOURCE : WANTS);
    if (!session->shown)
        return false;
    session->sources.directories = &own->subject.source_dirs;
    session->sources.recorded =
        live ? 0 : ff_subject_time(&session->shown->profile, &own->subject, invocation);
    return live || watch_signals(session);
}

static bool show_newer(struct session *session)
{
    struct loaded *old = session->shown,
                  *newer = load(session, session->invocation, WANTS_OF_SOURCE);
    if (!newer)
        return false;
    session->shown = newer;
    bool ok = ff_viewer_replace(session->viewer, newer->named, session->invocation->err);
    session->shown = ok ? newer : old;
    unload(ok ? old : newer);
    return ok;
}

static void interact(struct session *session)
{
    struct pollfd events[] = {{.fd = session->alarms.any, .events = POLLIN},
                              {.fd = session->alarms.wakes, .events = POLLIN}};
    while (!is_signalled(session)) {
        if (session->rereading.running)
            follow_rereading(session);
        pthread_mutex_lock(&session->lock);
        if (session->latest.len)
            ff_viewer_say(session->viewer, ff_buf_string(&session->latest));
        session->latest.len = 0;
        pthread_mutex_unlock(&session->lock);
        if (!ff_viewer_update(session->viewer, session->invocation->err))
            return;
        if (!session->feed) {
            poll(events, FF_COUNT(events), session->rereading.running ? PROGRESS_MILLISECONDS : -1);
            continue;
        }
        uint64_t version = ff_live_version(session->feed);
        session->feed->tend(session->feed, session->alarms.any);
        if (version != ff_live_version(session->feed) && !ff_viewer_is_frozen(session->viewer) &&
            !show_newer(session))
            return;
    }
}

static void finish(struct session *session, int status)
{
    ff_viewer_close(session->viewer);
    pthread_mutex_lock(&session->lock);
    session->holding = false;
    pthread_mutex_unlock(&session->lock);
    for (struct ff_span rest = ff_buf_view(&session->held); rest.len;)
        ff_warn(session->console, "%s", ff_span_split(&rest, '\0').ptr);
    if (session->rereading.running) {
        /* A reading cannot be cancelled, so the process ends with it. */
        if (session->fatal_signal)
            end_by_signal(session, session->fatal_signal);
        if (session->invocation->err->kind)
            ff_warn(session->console, "%s", ff_error_text(session->invocation->err).text);
        _exit(status);
    }
    if (session->feed)
        session->feed->free(session->feed);
    unload(session->shown);
    unload(session->with_lines);
    ff_sources_free(&session->sources);
    ff_buf_free(&session->held);
    ff_buf_free(&session->latest);
    if (session->keyboard >= 0)
        close(session->keyboard);
    ff_alarms_close(&session->alarms);
    session->invocation->diag = session->console;
    if (session->fatal_signal)
        end_by_signal(session, session->fatal_signal);
}

static int run_view(struct ff_invocation *invocation)
{
    struct session session = {.invocation = invocation,
                              .own = invocation->own,
                              .keyboard = -1,
                              .diag = {on_message, on_progress, &session},
                              .console = invocation->diag,
                              .lock = PTHREAD_MUTEX_INITIALIZER};
    invocation->diag = &session.diag;
    if (check_options(&session) && open_keyboard(&session) && open_subject(&session)) {
        struct ff_viewer_options viewing = {ff_settings_for_writers(&invocation->settings),
                                            &invocation->settings.read.symbols,
                                            &session.sources,
                                            session.feed != NULL,
                                            with_lines,
                                            &session};
        ff_progress(session.console, "", 1, 1);
        pthread_mutex_lock(&session.lock);
        session.holding = true;
        pthread_mutex_unlock(&session.lock);
        session.viewer =
            ff_viewer_open(session.shown->named, &viewing, session.keyboard, invocation->err);
    }
    if (session.viewer) {
        *invocation->err = (struct ff_error){0};
        interact(&session);
    }
    int status = session.viewer && !invocation->err->kind ? FF_EXIT_DONE : FF_EXIT_FAILED;
    finish(&session, status);
    return status;
}

const struct ff_command ff_view_command = {
    .name = "view",
    .summary = "explore a profile or a running process in the terminal",
    .usage = "[OPTION...] [FILE...]\n"
             "[OPTION...] --diff BEFORE AFTER\n"
             "[OPTION...] -p PID",
    .about = "Shows the flame graph, the table of functions, callers and callees, and annotated "
             "source, for keys and mouse. In it, ? lists the keys and q quits.",
    .examples = "flamefold view perf.data\n"
                "perf script | flamefold view\n"
                "flamefold view --diff old.pb.gz new.pb.gz\n"
                "ssh -t web1 flamefold view -p 1234",
    .options = &group,
    .options_size = sizeof(struct view_options),
    .groups = FF_SHOW_GROUP(READ) | FF_SHOW_GROUP(FILTER),
    .run = run_view,
};
