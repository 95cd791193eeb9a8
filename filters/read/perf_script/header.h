/* The first line of a sample in perf script text. perf prints the chosen fields in one order:
 *
 *     comm pid/tid [cpu] misc date time-of-day seconds: period event: arguments ip symbol (dso)
 */
#ifndef FF_READ_PERF_SCRIPT_HEADER_H
#define FF_READ_PERF_SCRIPT_HEADER_H

#include "filters/read/blocks.h"
#include "profile/labels.h"

enum { FF_PERF_MAX_NAME = 15 }; /* in the kernel; other producers print longer ones */

/* The field by which a line was recognised; later ones are surer. */
enum ff_perf_anchor { FF_ANCHOR_NONE, FF_ANCHOR_EVENT, FF_ANCHOR_TIME };

/* The time of a sample that sums a thread's waits, which perf gives a dummy time near 2^64 ns. */
#define FF_PERF_SUMMED_TIME FF_BLOCK_NO_MOMENT

struct ff_perf_header {
    enum ff_perf_anchor anchor;
    struct ff_thread thread;
    int64_t time;             /* with FF_ANCHOR_TIME */
    struct ff_span sure_time; /* its text, unless the line could be read in another way */
    bool has_cpu, has_period;
    uint64_t period;
    struct ff_span event;
    struct ff_span frame; /* of a sample without a call graph; may be empty */
};

/* The fields that headers may have. Text that looks like any other field is part of the process
 * name. */
struct ff_perf_fields {
    enum ff_perf_anchor anchor;
    bool ids, cpu;
    bool padded; /* the frames have perf's padding, so nobody has squeezed the blanks out */
};

#define FF_PERF_ANY_FIELDS ((struct ff_perf_fields){FF_ANCHOR_TIME, true, true, false})

/* Never fails: a line with no recognisable field is taken whole as the process name. */
void ff_perf_parse_header(struct ff_span line, struct ff_perf_fields fields,
                          struct ff_perf_header *header);

/* A quicker way for a line that starts as `earlier` does, up to the digits of its time. `model` is
 * what that gave, and has a `sure_time`. The result may point into `earlier`. False if the lines
 * are not so alike. */
bool ff_perf_parse_like(struct ff_span line, struct ff_span earlier,
                        const struct ff_perf_header *model, struct ff_perf_header *header);

#endif
