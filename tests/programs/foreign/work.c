/* For other profilers: computes for argv[1] rounds, and keeps 3 bytes in keep_large() for each in
 * keep_small(). */
#include <stdlib.h>

static void *volatile kept;
static volatile unsigned long sink;

__attribute__((noinline)) static void spin(long rounds)
{
    for (long i = 0; i < rounds; i++)
        sink += (unsigned long)i;
}

__attribute__((noinline)) static void keep_small(long rounds)
{
    spin(rounds);
    for (int i = 0; i < 8192; i++)
        kept = malloc(1024);
}

__attribute__((noinline)) static void keep_large(long rounds)
{
    spin(3 * rounds);
    for (int i = 0; i < 384; i++)
        kept = malloc(65536);
}

int main(int argc, char **argv)
{
    long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    keep_small(rounds);
    keep_large(rounds);
    return 0;
}
