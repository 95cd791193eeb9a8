/* Spends 70% of its CPU time in HOT, inside an inlined call, and 30% in cold. The argument is the
 * total in milliseconds. */
#include <stdlib.h>
#include <time.h>

#ifndef HOT
#define HOT hot
#endif

/* Makes the file too large to be read all at once. */
const char ballast[1 << 20] = {1};

static volatile unsigned long sink;

static inline __attribute__((always_inline)) void churn(void)
{
    for (int i = 0; i < 300000; i++)
        sink += (unsigned long)i; /* the hot line */
}

static long used(void)
{
    return clock() / (CLOCKS_PER_SEC / 1000);
}

static __attribute__((noinline)) void HOT(long until)
{
    while (used() < until)
        churn();
}

static __attribute__((noinline)) void cold(long until)
{
    while (used() < until)
        for (int i = 0; i < 300000; i++)
            sink ^= (unsigned long)i;
}

int main(int argc, char **argv)
{
    long total = argc > 1 ? strtol(argv[1], NULL, 10) : 300;
    HOT(total * 7 / 10);
    cold(total);
    return ballast[argc];
}
