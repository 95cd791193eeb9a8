/* Preloaded, this puts the time of day forward by a day once the file "a-day-later" exists. */
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock, struct timespec *time)
{
    int result = (int)syscall(SYS_clock_gettime, clock, time);
    if (result == 0 && clock == CLOCK_REALTIME && access("a-day-later", F_OK) == 0)
        time->tv_sec += (time_t)24 * 3600;
    return result;
}
