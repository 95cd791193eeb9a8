#ifndef FF_BASE_GCD_H
#define FF_BASE_GCD_H

#include <stdint.h>

/* The greatest common divisor. That of a number and 0 is the number. */
static inline uint64_t ff_gcd(uint64_t a, uint64_t b)
{
    while (b) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

#endif
