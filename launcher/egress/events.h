/* What the supervisor waits for on a server's behalf. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* An epoll event's data. The Nth datagram socket is EVENT_DATAGRAM + N. */
enum event_source { EVENT_HANDOVER, EVENT_CALL, EVENT_DIAL, EVENT_DATAGRAM };

/* Adds `fd` to the epoll set `events`, or changes what is wanted of it. */
bool events_watch(int events, int fd, uint32_t wanted, uint32_t source);
void events_forget(int events, int fd);
