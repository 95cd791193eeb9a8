/* Programs with known profiles. usage: target MODE [SECONDS] */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noinline))
/* Work after a call keeps it from becoming a jump. */
#define STAY() __asm__ volatile("")

static double seconds;

static double now(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void say_ready(void)
{
    puts("ready");
    fflush(stdout);
}

static void count(long turns)
{
    for (long i = 0; i < turns; i++)
        STAY();
}

/* It goes by CPU time, so that the shares hold on a busy machine. */
APART static void burn(double cpu)
{
    for (double end = now(CLOCK_THREAD_CPUTIME_ID) + cpu; now(CLOCK_THREAD_CPUTIME_ID) < end;)
        count(500000);
}

#define BURNER(name, part)                                                                         \
    APART static void name(void)                                                                   \
    {                                                                                              \
        burn(seconds *(part));                                                                     \
        STAY();                                                                                    \
    }
BURNER(fifty, 0.5)
BURNER(thirty, 0.3)
BURNER(twenty, 0.2)
BURNER(in_thread, 0.35)
BURNER(in_child, 0.36)

APART static int split(void)
{
    fifty();
    thirty();
    twenty();
    return 0;
}

APART static void short_sleep(void)
{
    usleep(1000);
    STAY();
}

/* Its locals hold what earlier calls left on the stack. */
APART static void long_sleep(void)
{
    char untouched[3000];
    __asm__ volatile("" : : "r"(untouched));
    usleep(20000);
    STAY();
}

APART static int sleeps(void)
{
    for (double end = now(CLOCK_MONOTONIC) + seconds; now(CLOCK_MONOTONIC) < end;) {
        short_sleep();
        long_sleep();
    }
    return 0;
}

APART static void rest(void)
{
    usleep((useconds_t)(seconds * 1e6));
    STAY();
}

APART static int mixed(void)
{
    fifty();
    rest();
    return 0;
}

APART static int syscalls(void)
{
    static char block[1 << 20];
    int fd = open("/dev/urandom", O_RDONLY);
    while (now(CLOCK_THREAD_CPUTIME_ID) < seconds)
        if (read(fd, block, sizeof block) < 0)
            return 1;
    return 0;
}

APART static int touch_pages(void)
{
    const size_t pages = 5000, size = 4096;
    char *memory =
        mmap(NULL, pages * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, pages * size, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < pages; i++)
        ((volatile char *)memory)[i * size] = 1;
    return 0;
}

APART static void recurse(int levels)
{
    char locals[1000];
    __asm__ volatile("" : : "r"(locals));
    if (levels)
        recurse(levels - 1);
    else
        burn(seconds);
    STAY();
}

/* About 40 KB of stack. */
APART static int deep(void)
{
    recurse(40);
    return 0;
}

/* About 200 KB, which is more than the kernel can copy. */
APART static int deeper(void)
{
    say_ready();
    recurse(200);
    return 0;
}

APART static void descend(int levels, void (*bottom)(void))
{
    char locals[1000];
    __asm__ volatile("" : : "r"(locals));
    if (levels)
        descend(levels - 1, bottom);
    else
        bottom();
    STAY();
}

static void *thread_main(void *unused)
{
    in_thread();
    return unused;
}

APART static int family(void)
{
    pid_t child = fork();
    if (child == 0) {
        in_child();
        _exit(0);
    }
    pthread_t thread;
    pthread_create(&thread, NULL, thread_main, NULL);
    say_ready();
    pthread_join(thread, NULL);
    return waitpid(child, NULL, 0) != child;
}

static void *idle_main(void *unused)
{
    pause();
    return unused;
}

APART static int crowd(void)
{
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 128 << 10);
    pthread_t thread;
    for (int i = 0; i < 1000; i++)
        if (pthread_create(&thread, &small, idle_main, NULL) != 0)
            return 1;
    say_ready();
    return split();
}

static volatile sig_atomic_t signals, ending;

static void on_signal(int number)
{
    if (number == SIGTERM)
        ending = 1;
    else
        signals++;
}

APART static void spin_until_ended(void)
{
    while (!ending)
        count(100000);
    STAY();
}

static void *sink_main(void *unused)
{
    say_ready();
    while (signals < 1)
        usleep(1000);
    while (signals < 2)
        count(100000);
    descend(40, spin_until_ended);
    return unused;
}

/* Idle until a SIGUSR1, shallow until another, and then deep until a SIGTERM. The memory that
 * follows its stack can be read. */
APART static int sink(void)
{
    static char memory[1 << 20];
    memset(memory, 1, sizeof memory);
    signal(SIGUSR1, on_signal);
    signal(SIGTERM, on_signal);
    pthread_attr_t own;
    pthread_attr_init(&own);
    pthread_attr_setstack(&own, memory, sizeof memory / 2);
    pthread_t thread;
    if (pthread_create(&thread, &own, sink_main, NULL) || pthread_join(thread, NULL))
        return 1;
    printf("%.0f\n", 1000 * now(CLOCK_PROCESS_CPUTIME_ID));
    return 0;
}

/* Fails if a wait is cut short, or a signal goes missing. */
APART static int fragile(void)
{
    signal(SIGUSR1, on_signal);
    signal(SIGTERM, on_signal);
    int poller = epoll_create1(0);
    say_ready();
    for (int raised = 1; !ending; raised++) {
        struct epoll_event event;
        count(100000);
        raise(SIGUSR1);
        if (signals != raised || (epoll_wait(poller, &event, 1, raised % 2) < 0 && !ending)) {
            printf("harmed: %d of %d signals, %s\n", signals, raised, strerror(errno));
            return 1;
        }
    }
    puts("unharmed");
    return 0;
}

/* Prints the percentage of its time that was taken from it: any microsecond between two readings
 * of the clock. */
APART static int stolen(void)
{
    double start = now(CLOCK_MONOTONIC), last = start, taken = 0;
    while (last < start + seconds) {
        double time = now(CLOCK_MONOTONIC);
        taken += time - last > 1e-6 ? time - last : 0;
        last = time;
    }
    printf("%.3f\n", 100 * taken / (last - start));
    return 0;
}

static void *brief_main(void *unused)
{
    count(300000);
    return unused;
}

/* Starts threads without pause, and from one of them execs itself to run `split`. */
static void *churn_main(void *unused)
{
    say_ready();
    for (double end = now(CLOCK_MONOTONIC) + seconds; now(CLOCK_MONOTONIC) < end;) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, brief_main, NULL) == 0)
            pthread_join(thread, NULL);
    }
    execl("/proc/thread-self/exe", "target", "split", "0.1", NULL);
    abort();
    return unused;
}

static void *request_main(void *unused)
{
    for (double end = now(CLOCK_THREAD_CPUTIME_ID) + 0.003; now(CLOCK_THREAD_CPUTIME_ID) < end;)
        count(10000);
    return unused;
}

/* A thread for each request of 3 ms. */
APART static int requests(void)
{
    while (now(CLOCK_PROCESS_CPUTIME_ID) < seconds) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, request_main, NULL) == 0)
            pthread_join(thread, NULL);
    }
    return 0;
}

static void *empty_main(void *unused)
{
    return unused;
}

APART static void prepare_job(void)
{
    for (double end = now(CLOCK_THREAD_CPUTIME_ID) + 3e-4; now(CLOCK_THREAD_CPUTIME_ID) < end;)
        count(10000);
}

/* Works for less than a period between one brief thread and the next, for `seconds` in all. */
APART static int jobs(void)
{
    for (int left = (int)(seconds / 3e-4); left > 0; left--) {
        pthread_t thread;
        prepare_job();
        if (pthread_create(&thread, NULL, empty_main, NULL) == 0)
            pthread_join(thread, NULL);
    }
    return 0;
}

/* The first thread leaves before the others. */
APART static int churn(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, churn_main, NULL);
    pthread_exit(NULL);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        int (*run)(void);
    } modes[] = {{"split", split},       {"sleeps", sleeps},      {"mixed", mixed},
                 {"syscalls", syscalls}, {"faults", touch_pages}, {"deep", deep},
                 {"family", family},     {"crowd", crowd},        {"fragile", fragile},
                 {"stolen", stolen},     {"churn", churn},        {"requests", requests},
                 {"deeper", deeper},     {"sink", sink},          {"jobs", jobs}};
    seconds = argc > 2 ? strtod(argv[2], NULL) : 1;
    for (size_t i = 0; argc > 1 && i < sizeof modes / sizeof *modes; i++)
        if (strcmp(argv[1], modes[i].name) == 0)
            return modes[i].run() ? 1 : 0;
    return 2;
}
