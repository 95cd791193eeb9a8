#ifndef FF_OS_RETRY_H
#define FF_OS_RETRY_H

#include <errno.h>

/* The result of a system call, which is made again for as long as a signal interrupts it. */
#define FF_RETRY(call)                                                                             \
    ({                                                                                             \
        long result_;                                                                              \
        while ((result_ = (call)) == -1 && errno == EINTR)                                         \
            continue;                                                                              \
        result_;                                                                                   \
    })

#endif
