/* Stops at a breakpoint, then runs code with every kind of frame until a second one. With an
 * argument, it stops only once, below generated code. */
#include <alloca.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#define FUNCTION __attribute__((noinline))

volatile int sink;

static int compare(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

static void handler(int number)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    sink += number;
}

static FUNCTION void with_alloca(int count)
{
    int *numbers = alloca(count * sizeof *numbers);
    for (int i = 0; i < count; i++)
        numbers[i] = i * 7 % 5;
    qsort(numbers, count, sizeof *numbers, compare);
    raise(SIGUSR1);
    sink += numbers[0];
}

static FUNCTION int recurse(int depth)
{
    if (depth)
        sink += recurse(depth - 1);
    else
        with_alloca(sink + 4);
    return sink;
}

/* Long assembly without rules, which saves registers with moves, uses RBP for data, and keeps the
 * stack pointer in RBX while its stack is aligned. */
void aligned_by_hand(void);
__asm__(".pushsection .text\n"
        ".type aligned_by_hand, @function\n"
        "aligned_by_hand:\n"
        "  sub $24, %rsp; mov %rbx, (%rsp); mov %rbp, 8(%rsp)\n"
        "  mov %rsp, %rbx; sub $200, %rsp; and $-128, %rsp\n"
        "  mov $7, %ebp; mov %rbp, 8(%rsp); test %ebp, %ebp; jnz 1f\n"
        "  .fill 6000, 1, 0x90\n"
        "1:mov %rbx, %rsp; mov (%rsp), %rbx; mov 8(%rsp), %rbp; add $24, %rsp; ret\n"
        ".size aligned_by_hand, . - aligned_by_hand\n"
        ".popsection");

static FUNCTION void stop(void)
{
    __asm__ volatile("int3");
}

static FUNCTION void through_generated_code(void)
{
    /* push %rbp; mov %rsp,%rbp; sub $32,%rsp; call *%rdi; leave; ret */
    static const char code[] = "\x55\x48\x89\xe5\x48\x83\xec\x20\xff\xd7\xc9\xc3";
    void *memory =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(memory, code, sizeof code);
    ((void (*)(void (*)(void)))memory)(stop);
    sink++;
}

int main(int argc, char **argv __attribute__((unused)))
{
    /* Taking the frame's address gives this function a frame pointer. */
    sink = !__builtin_frame_address(0);
    signal(SIGUSR1, handler);
    if (argc > 1)
        through_generated_code();
    __asm__ volatile("int3");
    recurse(3);
    aligned_by_hand();
    __asm__ volatile("int3");
    return 0;
}
