/* The numbers that stand for frame kinds in our pprof and JFR files. Stored recordings depend on
 * them: add to them, never change them. */
#ifndef FF_PROFILE_KIND_CODE_H
#define FF_PROFILE_KIND_CODE_H

#include "profile/profile.h"

enum { FF_KIND_CODES = 8 };

static inline enum ff_kind ff_kind_of_code(uint64_t code)
{
    static const enum ff_kind kinds[FF_KIND_CODES] = {
        FF_KIND_UNKNOWN,     FF_KIND_NATIVE,  FF_KIND_KERNEL,  FF_KIND_JIT,
        FF_KIND_INTERPRETED, FF_KIND_INLINED, FF_KIND_PROCESS, FF_KIND_SYNTHETIC,
    };
    return code < FF_KIND_CODES ? kinds[code] : FF_KIND_UNKNOWN;
}

static inline uint32_t ff_kind_code(enum ff_kind kind)
{
    uint32_t code = FF_KIND_CODES - 1;
    while (code && ff_kind_of_code(code) != kind)
        code--;
    return code;
}

#endif
