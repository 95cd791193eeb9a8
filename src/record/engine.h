/* A way of taking samples. engines.c lists them. */
#ifndef FF_RECORD_ENGINE_H
#define FF_RECORD_ENGINE_H

#include "record/command_lines.h"
#include "record/launch.h"
#include "record/recorder.h"

enum { FF_MAX_EVENTS = 8 };

/* What the recorder shares with its engine. It does not move. */
struct ff_recording {
    struct ff_record_options options;
    const char *events[FF_MAX_EVENTS]; /* at least one, and none twice */
    size_t event_count;
    const struct ff_diag *diag;

    /* The process to sample: 0 for a cgroup or the system, and for a command until start(). */
    pid_t pid;
    /* Set if the target is a command. Until start() its arguments and environment can be changed;
     * during start() its process exists but has not called exec. */
    struct ff_launch *launch;

    /* Where samples go, at times on FF_CLOCK_WALL. After each flush() the recorder moves it away
     * and puts an empty one at the same address. Its `wants` say what is worth collecting. */
    struct ff_profile profile;
    /* For `profile`, and reset with it. The engine keeps them current, or sets them in flush(). */
    struct ff_record_counts counts;
    struct ff_command_lines command_lines; /* of the processes that the engine finds */

    struct ff_stacks *stacks; /* set by the native engines, for src/record/perf_maps */
    bool stopped;             /* stop() has been called, so the next flush() is the last */
    bool ended;               /* the engine may set it when there is nothing left to sample */

    void *state; /* the engine's own: `state_size` bytes, zeroed */
};

enum ff_fit {
    FF_FIT_YES,
    FF_FIT_IF_ASKED, /* only under --engine */
    FF_FIT_NO,       /* it is not made for this target or these events */
    FF_FIT_DENIED,   /* it is, but cannot work here; the user is told of the fallback */
};

/* The functions are called in the order listed. All but fit() and start() may be NULL. */
struct ff_engine {
    const char *name;
    const char *summary; /* one lower-case phrase */
    size_t state_size;

    /* Looks, and changes nothing; there is no `state` yet. With FF_FIT_NO or FF_FIT_DENIED, `why`
     * gives the cause and, after "; ", the way out. */
    enum ff_fit (*fit)(const struct ff_recording *recording, struct ff_error *why);
    /* Before a command's process is made; called for other targets too. */
    bool (*prepare)(struct ff_recording *recording, struct ff_error *err);
    bool (*start)(struct ff_recording *recording, struct ff_error *err);
    /* Does what is due, without waiting. It may move `*next`, the time on CLOCK_MONOTONIC of the
     * next call, which is a quarter of a second away. */
    bool (*poll)(struct ff_recording *recording, int64_t *next, struct ff_error *err);
    /* Called once if start() succeeded. The target may have exited. */
    bool (*stop)(struct ff_recording *recording, struct ff_error *err);
    /* Brings `profile` up to date, before or after stop(). */
    bool (*flush)(struct ff_recording *recording, struct ff_error *err);
    /* The profile is a new one: ids from the old one are void. */
    void (*renew)(struct ff_recording *recording);
    /* Always called once the engine was chosen, whatever failed. */
    void (*release)(struct ff_recording *recording);
};

/* In order of preference. */
extern const struct ff_engine *const ff_engines[];
extern const size_t ff_engine_count;

/* The engine that --engine names, or else the first that fits. Says so if it is not the usual one.
 */
const struct ff_engine *ff_choose_engine(const struct ff_recording *recording,
                                         struct ff_error *err);

bool ff_recording_has_event(const struct ff_recording *recording, const char *name);
/* The first event that is not among `names`, which are separated by '|', or NULL. */
const char *ff_recording_other_event(const struct ff_recording *recording, const char *names);

#endif
