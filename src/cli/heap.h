/* How a command takes its memory. */
#ifndef FF_CLI_HEAP_H
#define FF_CLI_HEAP_H

/* glibc reserves 64 MiB for each thread that allocates, which would use up a small `ulimit -v`.
 * This makes threads share instead. Call it before any is started. */
void ff_fit_heap_to_limit(void);

/* For a command that soon ends. Makes all threads allocate from one stretch of huge pages, which is
 * kept until the process ends. That saves most page faults, and lets each phase reuse what the one
 * before freed, but threads that allocate often would wait for each other. Call it before any
 * thread is started. It does nothing without glibc. */
void ff_use_huge_heap(void);

#endif
