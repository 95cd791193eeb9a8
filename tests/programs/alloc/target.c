/* Allocates known amounts from functions with known names. usage: target MODE [ARGUMENT...] */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define NAMED __attribute__((noinline))
#define MB 1000000L
#define CHECK(condition) ((condition) ? (void)0 : fail(#condition))

static void *volatile last_kept;

static _Noreturn void fail(const char *condition)
{
    fprintf(stderr, "target: not true: %s\n", condition);
    exit(1);
}

/* Keeps the compiler from removing the allocation. */
static inline void *used(void *block)
{
    __asm__ volatile("" : : "r"(block) : "memory");
    return block;
}

/* Waits for our parent to be idle. A recorder that falls behind on a loaded machine takes fewer
 * samples, which would widen the error. */
static void let_recorder_catch_up(void)
{
    char path[40], text[64];
    snprintf(path, sizeof path, "/proc/%d/stat", getppid());
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    for (int tries = 0; tries < 1000; tries++) {
        usleep(1000);
        ssize_t size = pread(fd, text, sizeof text, 0);
        if (size <= 0 || memmem(text, (size_t)size, ") S ", 4))
            break;
    }
    close(fd);
}

#define SPENDER(name, size, call)                                                                  \
    static NAMED void name(long total)                                                             \
    {                                                                                              \
        for (long i = 0; i < total / (size); i++) {                                                \
            free(used(call));                                                                      \
            if (i % (4 * MB / (size)) == 0)                                                        \
                let_recorder_catch_up();                                                           \
        }                                                                                          \
    }

static inline __attribute__((always_inline)) void *posix_aligned(size_t size)
{
    void *block;
    CHECK(posix_memalign(&block, 64, size) == 0 && (uintptr_t)block % 64 == 0);
    return block;
}

SPENDER(small_blocks, 40, malloc(40))
SPENDER(middling_blocks, 16000, malloc(16000))
SPENDER(large_blocks, 100000, malloc(100000))
SPENDER(by_calloc, 1000, calloc(10, 100))
SPENDER(by_realloc, 1000, realloc(used(NULL), 1000))
SPENDER(by_reallocarray, 1000, reallocarray(used(NULL), 10, 100))
SPENDER(by_posix_memalign, 1000, posix_aligned(1000))
SPENDER(by_aligned_alloc, 1600, aligned_alloc(64, 1600))
SPENDER(by_memalign, 1000, memalign(64, 1000))
SPENDER(by_valloc, 1000, valloc(1000))

static void split(void)
{
    small_blocks(300 * MB);
    middling_blocks(200 * MB);
    large_blocks(100 * MB);
}

static void forms(void)
{
    by_calloc(100000);
    by_realloc(200000);
    by_reallocarray(300000);
    by_posix_memalign(400000);
    by_aligned_alloc(480000);
    by_memalign(500000);
    by_valloc(60000);
}

#define TAKER(name)                                                                                \
    static NAMED void *name(void *block, size_t size)                                              \
    {                                                                                              \
        return used(realloc(block, size));                                                         \
    }

TAKER(leaked)
TAKER(freed)
TAKER(outgrown)
TAKER(grown)
TAKER(kept_by_failure)
TAKER(freed_by_child)
TAKER(in_child)
TAKER(in_thread)
TAKER(before_exec)
TAKER(after_exec)
TAKER(after_closing)
TAKER(in_coroutine)
TAKER(at_bottom)
TAKER(in_flood)
TAKER(among_mappings)

static void wait_for(pid_t child)
{
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static void *free_all(void *blocks)
{
    for (void **block = blocks; *block; block++)
        free(*block);
    return NULL;
}

static void leak(void)
{
    static void *blocks[301];
    for (int i = 0; i < 300; i++) {
        leaked(NULL, 1000);
        blocks[i] = freed(NULL, 3000);
        grown(outgrown(NULL, 100), 2000);
    }
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, free_all, blocks) == 0 && pthread_join(thread, NULL) == 0);
    CHECK(!grown(kept_by_failure(NULL, 777), PTRDIFF_MAX) && errno == ENOMEM);
    void *shared = freed_by_child(NULL, 555);
    pid_t child = fork();
    if (!child) {
        free(shared);
        _exit(0);
    }
    wait_for(child);
}

static void *allocate_in_thread(void *name)
{
    pthread_setname_np(pthread_self(), name);
    for (int i = 0; i < 1000000; i++) {
        free(in_thread(NULL, 100));
        if (i % 10000 == 0)
            let_recorder_catch_up();
    }
    return NULL;
}

/* It forks while its threads allocate. */
static void family(char *self)
{
    static char names[][8] = {"first", "second", "third"};
    pthread_t threads[3];
    for (int i = 0; i < 3; i++)
        CHECK(pthread_create(&threads[i], NULL, allocate_in_thread, names[i]) == 0);
    for (int i = 0; i < 20; i++) {
        pid_t child = fork();
        if (!child) {
            in_child(NULL, MB);
            if (i % 2)
                _exit(0);
            before_exec(NULL, 2 * MB);
            execlp(self, self, "execed", NULL);
            _exit(1);
        }
        wait_for(child);
    }
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
}

static void close_all(void)
{
    for (int fd = 0; fd < 1024; fd++)
        close(fd);
    errno = EDOM;
    last_kept = after_closing(NULL, 1000);
    CHECK(errno == EDOM);
    for (int fd = 0; fd < 10; fd++)
        CHECK(open("/dev/null", O_RDONLY) == fd);
}

static void run_coroutine(void)
{
    last_kept = in_coroutine(NULL, 1000);
}

/* Nothing above its stack can be read. */
static void coroutine(void)
{
    enum { SIZE = 32 << 10 };
    static ucontext_t outer, inner;
    char *stack = mmap(NULL, 2 * SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(mprotect(stack, SIZE, PROT_READ | PROT_WRITE) == 0 && getcontext(&inner) == 0);
    inner.uc_stack = (stack_t){.ss_sp = stack, .ss_size = SIZE};
    inner.uc_link = &outer;
    makecontext(&inner, run_coroutine, 0);
    CHECK(swapcontext(&outer, &inner) == 0);
}

static NAMED void deep(void)
{
    char locals[100 << 10];
    used(locals);
    last_kept = at_bottom(NULL, 1000);
}

static void plugin(const char *path)
{
    free(used(malloc(1)));
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    CHECK(library);
    int (*run)(void) = dlsym(library, "run_operators");
    CHECK(run && run() == 0);
}

/* Its list of mappings takes several messages, and the C library's line is in the last. */
static void crowded(void)
{
    char *pages = mmap(NULL, 4000 * 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int i = 0; i < 4000; i += 2)
        CHECK(mprotect(pages + i * 4096, 4096, PROT_READ | PROT_EXEC) == 0);
    last_kept = among_mappings(NULL, 1000);
}

/* Waits for the file `go`, and then allocates far faster than samples can be read. */
static void flood(void)
{
    free(used(malloc(MB)));
    puts("ready");
    fflush(stdout);
    while (access("go", F_OK) != 0)
        usleep(1000);
    for (long i = 0; i < 100000; i++)
        free(in_flood(NULL, 1000));
    puts("done");
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } modes[] = {{"split", split},     {"forms", forms},    {"leak", leak},
                 {"close", close_all}, {"deep", deep},      {"coroutine", coroutine},
                 {"flood", flood},     {"crowded", crowded}};
    CHECK(count > 1);
    for (size_t i = 0; i < sizeof modes / sizeof *modes; i++)
        if (strcmp(arguments[1], modes[i].name) == 0)
            modes[i].run();
    if (strcmp(arguments[1], "family") == 0)
        family(arguments[0]);
    if (strcmp(arguments[1], "execed") == 0)
        last_kept = after_exec(NULL, 3 * MB);
    if (strcmp(arguments[1], "plugin") == 0)
        plugin(arguments[2]);
    return 0;
}
