/* How a command that soon ends takes its memory. */
#ifndef FF_CLI_HEAP_H
#define FF_CLI_HEAP_H

/* Makes all threads allocate from one stretch of huge pages, which is kept until the process ends.
 * That saves most page faults, and lets each phase reuse what the one before freed, but threads
 * that allocate often would wait for each other. Call it before any thread is started. It does
 * nothing without glibc. */
void ff_use_huge_heap(void);

#endif
