#include "cli/alarms.h"

#include <pthread.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/span.h"

bool ff_alarms_open(struct ff_alarms *alarms, const int *watched, struct ff_error *err)
{
    sigset_t set;
    sigemptyset(&set);
    for (; *watched; watched++)
        sigaddset(&set, *watched);
    pthread_sigmask(SIG_BLOCK, &set, &alarms->original_mask);
    alarms->is_open = true;
    alarms->signals = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
    alarms->wakes = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    alarms->any = epoll_create1(EPOLL_CLOEXEC);
    return ff_alarms_add(alarms, alarms->signals, err);
}

bool ff_alarms_add(struct ff_alarms *alarms, int fd, struct ff_error *err)
{
    struct epoll_event readable = {.events = EPOLLIN};
    return (alarms->wakes >= 0 && epoll_ctl(alarms->any, EPOLL_CTL_ADD, fd, &readable) == 0) ||
           ff_fail_errno(err, "cannot watch for signals and input");
}

int ff_alarms_take_signal(struct ff_alarms *alarms)
{
    struct signalfd_siginfo caught;
    return read(alarms->signals, &caught, sizeof caught) > 0 ? (int)caught.ssi_signo : 0;
}

void ff_alarms_close(struct ff_alarms *alarms)
{
    const int fds[] = {alarms->any, alarms->wakes, alarms->signals};
    for (size_t i = 0; alarms->is_open && i < FF_COUNT(fds); i++)
        if (fds[i] >= 0)
            close(fds[i]);
    alarms->is_open = false;
}
