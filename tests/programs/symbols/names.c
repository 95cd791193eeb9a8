/* Inlined calls, aliases, a local function and a call through the PLT. */
#include <stdio.h>
#include <stdlib.h>

volatile int sink;

static inline __attribute__((always_inline)) void innermost(int value)
{
    sink = value * 3;
    if (sink == 77)
        puts("rare");
}

static inline __attribute__((always_inline)) void middle(int value)
{
    for (int i = 0; i < value; i++)
        innermost(i);
    sink++;
}

static __attribute__((noinline)) int hidden(int value)
{
    middle(value);
    return sink;
}

__attribute__((noinline)) int __exported(int value)
{
    innermost(value);
    return hidden(value + 1) + hidden(value + 2);
}

int exported(int value) __attribute__((alias("__exported")));
int exported_weakly(int value) __attribute__((weak, alias("__exported")));

__asm__(".pushsection .text\nuntyped: nop\nnop\nret\n.popsection");

int main(void)
{
    return exported(rand());
}
