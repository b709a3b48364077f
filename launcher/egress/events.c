#include "launcher/egress/events.h"

#include <errno.h>
#include <stddef.h>
#include <sys/epoll.h>

bool events_watch(int events, int fd, uint32_t wanted, uint32_t source)
{
    struct epoll_event event = {.events = wanted, .data.u32 = source};
    return epoll_ctl(events, EPOLL_CTL_ADD, fd, &event) == 0 ||
           (errno == EEXIST && epoll_ctl(events, EPOLL_CTL_MOD, fd, &event) == 0);
}

void events_forget(int events, int fd)
{
    epoll_ctl(events, EPOLL_CTL_DEL, fd, NULL);
}
