/* usage: work SCENE...   Plays each scene in turn; one that ends in .so is a plugin to run. */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

KEPT static void leaf(long milliseconds)
{
    spin(milliseconds);
}

KEPT static void calls(void)
{
    leaf(60);
    NOT_A_TAIL_CALL();
}

KEPT static void *worker(void *name)
{
    prctl(PR_SET_NAME, name);
    leaf(40);
    return NULL;
}

KEPT static void threads(void)
{
    pthread_t first, second;
    if (pthread_create(&first, NULL, worker, "first worker") == 0 &&
        pthread_create(&second, NULL, worker, "second") == 0) {
        pthread_join(first, NULL);
        pthread_join(second, NULL);
    }
}

KEPT static void forks(void)
{
    if (fork() == 0) {
        leaf(40);
        execl("./other", "other", "calls", NULL);
        _exit(1);
    }
    wait(NULL);
}

KEPT static void handler(int number)
{
    leaf(40 + number);
    NOT_A_TAIL_CALL();
}

KEPT static void signals(void)
{
    (void)signal(SIGUSR1, handler);
    (void)raise(SIGUSR1);
    NOT_A_TAIL_CALL();
}

KEPT static void clocks(void)
{
    struct timespec now;
    for (long end = cpu_milliseconds() + 40; cpu_milliseconds() < end;)
        for (int i = 0; i < 10000; i++)
            clock_gettime(CLOCK_MONOTONIC, &now);
}

KEPT static void deep(int depth) /* NOLINT(misc-no-recursion): depth is the point */
{
    volatile char ballast[128];
    ballast[0] = 0;
    if (depth)
        deep(depth - 1);
    else
        leaf(60);
    ballast[1] = ballast[0];
}

KEPT static void syscalls(void)
{
    for (int i = 0; i < 100; i++)
        getppid();
}

KEPT static void load(const char *path)
{
    void *library = dlopen(path, RTLD_NOW);
    void (*run)(void) = library ? (void (*)(void))dlsym(library, "run") : NULL;
    if (run) {
        printf("%p\n", (void *)run);
        run();
        dlclose(library);
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {{"calls", calls},     {"threads", threads}, {"forks", forks},
                  {"signals", signals}, {"clocks", clocks},   {"syscalls", syscalls}};
    for (int i = 1; i < argc; i++) {
        for (size_t s = 0; s < sizeof scenes / sizeof *scenes; s++)
            if (strcmp(argv[i], scenes[s].name) == 0)
                scenes[s].play();
        if (strcmp(argv[i], "deep") == 0)
            deep(200);
        if (strstr(argv[i], ".so"))
            load(argv[i]);
    }
    return 0;
}
