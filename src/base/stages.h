/* Work in three stages, of which only the middle one runs on several threads at once. A part stays
 * in one lane through all three, and a lane holds one part at a time. */
#ifndef FF_BASE_STAGES_H
#define FF_BASE_STAGES_H

#include <stdbool.h>

struct ff_stages {
    /* Gives the lane its next part, for one lane at a time. False if there is none. */
    bool (*take)(void *context, unsigned lane);
    void (*work)(void *context, unsigned lane);
    /* Sees the parts one at a time, in the order in which they were taken, while others may be in
     * `take` and `work`. After it returns false, it sees no more. */
    bool (*finish)(void *context, unsigned lane);
    void *context;
};

/* With a lane to spare, a thread goes on to another part while its last waits to be finished. */
enum { FF_LANES_FOR_A_THREAD = 2 };

static inline unsigned ff_lanes_for(unsigned threads)
{
    return threads > 1 ? FF_LANES_FOR_A_THREAD * threads : 1;
}

/* `threads` is at most FF_MAX_THREADS. */
void ff_run_stages(const struct ff_stages *stages, unsigned threads);

#endif
