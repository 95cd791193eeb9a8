/* A tiny JIT that writes ./jit-PID.dump. usage: jitter [MILLISECONDS [ROUNDS]]
 * In each round `first` and then `second` run at one address, and then `second` moves. Each calls
 * the C function that is named after it, and neither keeps a frame pointer. */
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

struct function {
    const char *name;
    uint8_t size, call_at, code[16], rules[11];
};

static const struct function first = {
    /* push rbp; xor ebp, ebp; call rdi; pop rbp; ret */
    "first",
    7,
    3,
    {0x55, 0x31, 0xed, 0xff, 0xd7, 0x5d, 0xc3},
    {0x41, 0x0e, 16, 0x86, 2, 0x45, 0x0e, 8}};
static const struct function second = {
    /* sub rsp, 40; call rdi; add rsp, 40; ret */
    "second",
    11,
    4,
    {0x48, 0x83, 0xec, 40, 0xff, 0xd7, 0x48, 0x83, 0xc4, 40, 0xc3},
    {0x44, 0x0e, 48, 0x46, 0x0e, 8}};

static FILE *dump;
static uint64_t loads, slice;

static uint64_t now(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static void put(uint64_t value, size_t size)
{
    fwrite(&value, size, 1, dump);
}

static void begin(uint32_t type, size_t size)
{
    put(type, 4);
    put(16 + size, 4);
    put(now(CLOCK_MONOTONIC), 8);
}

static void put_line(const uint8_t *address, uint32_t line)
{
    put((uintptr_t)address, 8);
    put(line, 8);
    fwrite("toy.src", 8, 1, dump);
}

static void put_unwinding(const struct function *function)
{
    static const uint8_t cie[24] = {20, 0, 0,    0,  0, 0,    0,    0, 1, 'z',  'R',
                                    0,  1, 0x78, 16, 1, 0x1b, 0x0c, 7, 8, 0x90, 1};
    enum { FDE = 28, HEADER = 4, SIZE = sizeof cie + FDE + HEADER };
    begin(4, 24 + SIZE);
    put(SIZE, 8);
    put(HEADER, 8);
    put(0, 8);
    fwrite(cie, sizeof cie, 1, dump);
    put(FDE - 4, 4);
    put(sizeof cie + 4, 4);
    put(-((function->size + 7UL) / 8 * 8 + sizeof cie + 8), 4);
    put(function->size, 4);
    put(0, 1);
    fwrite(function->rules, sizeof function->rules, 1, dump);
    put(0xffffff01, HEADER);
}

/* Its call is on line 2. */
static void load(const struct function *function, uint8_t *address)
{
    memcpy(address, function->code, function->size);
    begin(2, 16 + 3 * 24);
    put((uintptr_t)address, 8);
    put(3, 8);
    put_line(address, 1);
    put_line(address + function->call_at, 2);
    put_line(address + function->call_at + 2, 3);
    put_unwinding(function);
    begin(0, 40 + strlen(function->name) + 1 + function->size);
    put((uint64_t)getpid() << 32 | (uint64_t)getpid(), 8);
    put((uintptr_t)address, 8);
    put((uintptr_t)address, 8);
    put(function->size, 8);
    put(++loads, 8);
    fwrite(function->name, strlen(function->name) + 1, 1, dump);
    fwrite(function->code, function->size, 1, dump);
    fflush(dump);
}

static void move(const struct function *function, uint8_t *from, uint8_t *to)
{
    memcpy(to, from, function->size);
    begin(1, 48);
    put((uint64_t)getpid() << 32 | (uint64_t)getpid(), 8);
    put((uintptr_t)to, 8);
    put((uintptr_t)from, 8);
    put((uintptr_t)to, 8);
    put(function->size, 8);
    put(loads, 8);
    fflush(dump);
}

#define SPINNER(name)                                                                              \
    static void name(void)                                                                         \
    {                                                                                              \
        for (uint64_t end = now(CLOCK_THREAD_CPUTIME_ID) + slice;                                  \
             now(CLOCK_THREAD_CPUTIME_ID) < end;)                                                  \
            for (volatile int i = 0; i < 100000; i++)                                              \
                continue;                                                                          \
    }
SPINNER(in_first)
SPINNER(in_second)
SPINNER(in_moved)

static void run(uint8_t *address, void (*callee)(void))
{
    ((void (*)(void (*)(void)))address)(callee);
}

int main(int argc, char **argv)
{
    slice = (argc > 1 ? strtoul(argv[1], NULL, 10) : 40) * 1000000;
    char name[32];
    snprintf(name, sizeof name, "jit-%d.dump", (int)getpid());
    uint8_t *code =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (!(dump = fopen(name, "w+")) || code == MAP_FAILED)
        return 1;
    const uint32_t header[] = {0x4a695444, 1, 40, 62, 0, (uint32_t)getpid()};
    fwrite(header, sizeof header, 1, dump);
    put(now(CLOCK_MONOTONIC), 8);
    put(0, 8);
    if (mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0) == MAP_FAILED)
        return 1;
    puts("ready");
    fflush(stdout);
    for (unsigned long round = argc > 2 ? strtoul(argv[2], NULL, 10) : 3; round > 0; round--) {
        load(&first, code);
        run(code, in_first);
        load(&second, code);
        run(code, in_second);
        move(&second, code, code + 64);
        run(code + 64, in_moved);
    }
    return 0;
}
