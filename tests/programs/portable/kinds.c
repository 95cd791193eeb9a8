/* kinds MODE SECONDS: work whose true stacks are known, for any processor and C library. It runs
 * for so much CPU time, or with "waits" for so long. */
#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#if __has_attribute(noipa)
#define KEEP __attribute__((noipa))
#else
#define KEEP __attribute__((noinline))
#endif

static volatile unsigned long sink;
static double seconds;

static double now(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static int busy(void)
{
    return now(CLOCK_PROCESS_CPUTIME_ID) < seconds;
}

KEEP void mix(long count)
{
    unsigned long x = sink;
    while (count--)
        x = x * 2862933555777941757UL + (unsigned long)count;
    sink = x;
}

#define CALLER(name, work)                                                                         \
    KEEP void name(void)                                                                           \
    {                                                                                              \
        work;                                                                                      \
        sink++;                                                                                    \
    }

CALLER(post, mix(250000))
CALLER(audit, mix(150000))
CALLER(settle, mix(100000))
CALLER(split, while (busy())(post(), audit(), settle()))

KEEP int compare(const void *a, const void *b)
{
    int order = strcmp(a, b);
    sink++;
    return order;
}

/* Nearly all its time is in the C library, or in a function that the library calls. */
KEEP void in_library(void)
{
    static char rows[500][32];
    for (size_t i = 0; i < 500; i++)
        snprintf(rows[i], sizeof *rows, "%zx %s %ld", i * 7 % 31, "row", strtol("125", NULL, 10));
    qsort(rows, 500, sizeof *rows, compare);
    free(strdup(rows[sink++ % 500]));
}

KEEP void handler(int number)
{
    mix(500000);
    sink += (unsigned)number;
}

CALLER(signalled, raise(SIGUSR1))

KEEP void *worker(void *unused)
{
    while (busy())
        in_library();
    return unused;
}

CALLER(library, pthread_t thread; pthread_create(&thread, NULL, worker, NULL);
       signal(SIGUSR1, handler); while (busy())(in_library(), signalled());
       pthread_join(thread, NULL))

/* syscall() has no frame, so on arm64 its caller is only in the link register. */
CALLER(in_futex, int word = 0;
       syscall(SYS_futex, &word, FUTEX_WAIT, 0, &(struct timespec){0, 100000000}))
CALLER(in_sleep, nanosleep(&(struct timespec){0, 100000000}, NULL))
CALLER(waits, double end = now(CLOCK_MONOTONIC) + seconds;
       while (now(CLOCK_MONOTONIC) < end)(in_futex(), in_sleep()))

static void *volatile block;
CALLER(large, block = malloc(3000); free(block))
CALLER(small, block = calloc(10, 100); free(block))
CALLER(allocates, for (int i = 0; i < 20000; i++)(large(), small()))

static const char *volatile empty = "";
CALLER(stubs, while (busy()) for (int i = 0; i < 100000; i++) sink += strlen(empty))

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } modes[] = {{"split", split},
                 {"library", library},
                 {"waits", waits},
                 {"allocates", allocates},
                 {"stubs", stubs}};
    seconds = argc > 2 ? strtod(argv[2], NULL) : 1;
    for (size_t i = 0; argc > 1 && i < sizeof modes / sizeof *modes; i++)
        if (strcmp(argv[1], modes[i].name) == 0)
            modes[i].run();
    return 0;
}
