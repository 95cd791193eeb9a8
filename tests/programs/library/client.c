/* Uses libflamefold as a program would. The first argument picks what to try. */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include <flamefold.h>

#define OPTIONS(...)                                                                               \
    (&(struct flamefold_options){sizeof(struct flamefold_options),                                 \
                                 (const char *const[]){__VA_ARGS__, NULL}, warn, NULL})
#define CHECK(call) check((call) != 0, #call)

static _Thread_local struct flamefold_error error;
static atomic_bool done;

static void warn(void *context, const char *message)
{
    (void)context;
    printf("warned: %s\n", message);
}

static void check(int ok, const char *what)
{
    if (!ok) {
        printf("failed: %s: %s\n", what, error.message);
        exit(1);
    }
}

static struct flamefold_profile *parse(const char *text)
{
    return flamefold_read_memory(text, strlen(text), OPTIONS("-j1"), &error);
}

static void print_and_free(struct flamefold_profile *profile)
{
    char *text = flamefold_write_memory(profile, "folded", NULL, NULL, &error);
    CHECK(text);
    fputs(text, stdout);
    flamefold_free(text);
    flamefold_profile_free(profile);
}

static void pipeline(void)
{
    struct flamefold_profile *both[] = {parse("a;b 1\na;c 2\na;d 1\njunk\n"), parse("a;b 4\n")};
    print_and_free(flamefold_filter(both[0], OPTIONS("-X", "c|d"), &error));
    print_and_free(flamefold_merge(both, 2, OPTIONS("--hide=d"), &error));
    struct flamefold_profile *diff = flamefold_diff(both[0], both[1], OPTIONS("-I", "b"), &error);
    CHECK(flamefold_write_file(diff, "diff.png", NULL, &error) == 0);
    print_and_free(diff);
    CHECK(flamefold_write_file(both[1], "saved.pb.gz", NULL, &error) == 0);
    print_and_free(flamefold_read_file("saved.pb.gz", NULL, &error));
    flamefold_profile_free(both[0]);
    flamefold_profile_free(both[1]);
}

static void refused(int ok)
{
    puts(ok ? "accepted" : error.message);
}

static void mistakes(void)
{
    refused(flamefold_read_file("missing", NULL, &error) != NULL);
    refused(flamefold_read_memory("", 0, OPTIONS("--inclde", "x"), &error) != NULL);
    refused(flamefold_filter(NULL, NULL, &error) != NULL);
    refused(flamefold_read_file("x", &(struct flamefold_options){0}, &error) != NULL);
    struct flamefold_sampler *one = flamefold_sampler_new(NULL, NULL),
                             *two = flamefold_sampler_new(NULL, NULL);
    CHECK(flamefold_sampler_start(one, &error) == 0);
    refused(flamefold_sampler_start(two, &error) == 0);
    fflush(stdout);
    if (fork() == 0) {
        refused(flamefold_sampler_stop(one, &error) == 0);
        fflush(stdout);
        _exit(0);
    }
    wait(NULL);
    flamefold_sampler_free(one);
    signal(SIGURG, _exit);
    refused(flamefold_sampler_start(two, &error) == 0);
    flamefold_sampler_free(two);
}

static void *draw(void *profile)
{
    char *first = flamefold_write_memory(profile, "svg", NULL, OPTIONS("--reverse"), &error);
    for (int i = 0; i < 20; i++) {
        char *again = flamefold_write_memory(profile, "svg", NULL, OPTIONS("--reverse"), &error);
        CHECK(first && again && strcmp(first, again) == 0);
        flamefold_free(again);
        CHECK(again = flamefold_write_memory(profile, i % 5 ? "pprof" : "png", NULL, NULL, &error));
        flamefold_free(again);
    }
    flamefold_free(first);
    return NULL;
}

static void share(void)
{
    struct flamefold_profile *profile = parse("a;b 1\na;c 2\n");
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, draw, profile);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    print_and_free(profile);
}

static long microseconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

/* A thread that reads its CPU clock all the time gives way between ticks, where no timer sees it.
 */
static inline __attribute__((always_inline)) void burn(long milliseconds)
{
    long end = microseconds(CLOCK_THREAD_CPUTIME_ID) + milliseconds * 1000;
    for (long left; (left = end - microseconds(CLOCK_THREAD_CPUTIME_ID)) > 0;)
        for (long until = microseconds(CLOCK_MONOTONIC) + left;
             microseconds(CLOCK_MONOTONIC) < until;)
            for (volatile int i = 0; i < 50000; i++)
                continue;
}

__attribute__((noinline)) static void *larger(void *unused)
{
    burn(700);
    return unused;
}

__attribute__((noinline)) static void smaller(void)
{
    burn(300);
}

static void work(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, larger, NULL);
    smaller();
    pthread_join(thread, NULL);
}

static void split(void)
{
    struct flamefold_sampler *sampler = flamefold_sampler_new(OPTIONS("-F", "199"), &error);
    CHECK(flamefold_sampler_start(sampler, &error) == 0);
    work();
    CHECK(flamefold_sampler_stop(sampler, &error) == 0);
    smaller();
    print_and_free(flamefold_sampler_dump(sampler, NULL, &error));
    flamefold_sampler_free(sampler);
}

static void *churn(void *unused)
{
    while (!done) {
        void *volatile memory = malloc(100000);
        burn(1);
        free(memory);
    }
    return unused;
}

static void cycle(void)
{
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, churn, NULL);
    struct flamefold_sampler *sampler = flamefold_sampler_new(OPTIONS("-F", "999"), &error);
    for (int i = 0; i < 1000; i++) {
        CHECK(flamefold_sampler_start(sampler, &error) == 0);
        usleep(1000);
        if (i % 100 == 0)
            flamefold_profile_free(flamefold_sampler_dump(sampler, NULL, &error));
        CHECK(flamefold_sampler_stop(sampler, &error) == 0);
    }
    done = 1;
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    print_and_free(flamefold_sampler_dump(sampler, NULL, &error));
    flamefold_sampler_free(sampler);
}

static void warn_and_finish(void *context, const char *message)
{
    warn(context, message);
    done = done || strstr(message, "stopped early");
}

static void ignore(int number)
{
    (void)number;
}

/* A daemon resets every signal, and a program may later want ours. */
static void signals(void)
{
    struct flamefold_sampler *sampler = flamefold_sampler_new(NULL, &error);
    CHECK(flamefold_sampler_start(sampler, &error) == 0);
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    for (struct sigaction now = {0}; now.sa_handler == SIG_DFL; burn(1))
        sigaction(SIGURG, NULL, &now);
    smaller();
    print_and_free(flamefold_sampler_dump(sampler, NULL, &error));
    signal(SIGURG, ignore);
    struct flamefold_options options = {.size = sizeof options, .warn = warn_and_finish};
    for (; !done; usleep(10000))
        flamefold_profile_free(flamefold_sampler_dump(sampler, &options, &error));
    flamefold_sampler_free(sampler);
}

static void last_thread(void)
{
    static struct flamefold_sampler *sampler;
    CHECK(sampler = flamefold_sampler_new(NULL, &error));
    CHECK(flamefold_sampler_start(sampler, &error) == 0);
    printf("flushed at exit");
    pthread_exit(NULL);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } modes[] = {{"pipeline", pipeline}, {"mistakes", mistakes}, {"share", share},
                 {"split", split},       {"signals", signals},   {"last-thread", last_thread},
                 {"cycle", cycle}};
    for (size_t i = 0; argc == 2 && i < sizeof modes / sizeof *modes; i++) {
        if (strcmp(argv[1], modes[i].name) == 0) {
            modes[i].run();
            return 0;
        }
    }
    return 2;
}
