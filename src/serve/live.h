/* A feed that records one process and keeps its recent past. The page and any number of scrapers
 * share one recorder, which runs on the tending thread while any of them wants it. */
#ifndef FF_SERVE_LIVE_H
#define FF_SERVE_LIVE_H

#include "base/clock.h"
#include "record/recorder.h"
#include "serve/feed.h"

#define FF_LONGEST_SCRAPE (300 * FF_SECOND)

struct ff_live_options {
    struct ff_record_options record;
    int64_t history;
    bool paused;
    unsigned wants; /* beyond times, labels and columns */
};

/* The rows that `serve` and `view` share. AT(field) gives the offset of a field of these options,
 * and `history_text` is the default of --history. */
#define FF_LIVE_OPTION_ROWS(AT, history_text)                                                        \
    {"pid", 'p', FF_OPTION_COUNT, AT(record.pid), "PID", "record this process, live"},               \
        {"event",           'e',    FF_OPTION_TEXT,                                                  \
         AT(record.events), "NAME", "the event to show, or with -p those to record (default: cpu)"}, \
        {"frequency|freq",     'F',  FF_OPTION_COUNT,                                                \
         AT(record.frequency), "HZ", "with -p, samples a second (default: 99)"},                     \
    {                                                                                                \
        "history", 0, FF_OPTION_DURATION, AT(history), "TIME",                                       \
            "with -p, how much of the past to keep (default: " history_text ")"                      \
    }

/* Fills in the event and the rate if they were not given, and how frames are named. */
void ff_live_complete_options(struct ff_live_options *options, const struct ff_settings *settings);
/* Starts recording unless it is paused, so call it on the thread that will tend the feed. Other
 * threads write to `wake_fd`, an eventfd, to have it tended. NULL after an error. */
struct ff_feed *ff_live_open(const struct ff_live_options *options,
                             const struct ff_settings *settings, int wake_fd,
                             const struct ff_diag *diag, struct ff_error *err);

/* Starts or stops, and waits until that is done. `event` is NULL or one of those that the status
 * lists; changing it forgets the past. */
bool ff_live_control(struct ff_feed *feed, bool run, const char *event, struct ff_error *err);

/* Waits for `duration`, recording even if stopped, and gives the samples of that time. Initialises
 * `profile`, which the caller frees even after a failure. */
bool ff_live_scrape(struct ff_feed *feed, int64_t duration, struct ff_profile *profile,
                    struct ff_error *err);

/* Grows whenever there are new samples. For the thread that tends the feed. */
uint64_t ff_live_version(const struct ff_feed *feed);

/* Makes current and later calls of the two functions above return at once. */
void ff_live_close(struct ff_feed *feed);

#endif
