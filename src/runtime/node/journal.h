/* What each JavaScript thread writes under `record --async`, in its own memory, for the recorder to
 * read from outside. src/record/async/module is the writer. */
#ifndef FF_RUNTIME_NODE_JOURNAL_H
#define FF_RUNTIME_NODE_JOURNAL_H

#include <stdint.h>

#define FF_ASYNC_SCRIPT "flamefold-async.cjs"
/* The mapping has this name, and then the thread's id. */
#define FF_JOURNAL_NAME "flamefold-async-1-"

enum {
    FF_JOURNAL_SWITCHES = 1 << 17,
    FF_JOURNAL_ID_BITS = 24,
    FF_JOURNAL_ID_MASK = (1 << FF_JOURNAL_ID_BITS) - 1,
    FF_JOURNAL_TICK_BITS = 4, /* times are in units of 16 ns */
};

/* A text is a 32-bit length and that many bytes. Its id is its offset in `texts`, which is never 0.
 *
 * A stack's text has a function, a script and a line for each frame, outermost first, each ended by
 * NUL. A chain's text has the ids of its stacks, oldest first, between spaces. Where something was
 * left out, a chain has the id 0, and a stack has a frame without a line. */
struct ff_journal {
    struct ff_journal_header {
        uint64_t tid;
        uint64_t switch_count;
    } header;
    /* A ring. Each has the time on CLOCK_MONOTONIC in its upper bits, which wrap round, and in its
     * lower ones the chain that caused what ran from then on, or 0. */
    uint64_t switches[FF_JOURNAL_SWITCHES];
    char texts[1 << FF_JOURNAL_ID_BITS];
};

static inline uint64_t ff_journal_switch(int64_t time, uint32_t chain)
{
    return (uint64_t)time >> FF_JOURNAL_TICK_BITS << FF_JOURNAL_ID_BITS | chain;
}

#endif
