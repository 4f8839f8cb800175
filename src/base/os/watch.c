#include "sumsight/os.h"

#ifdef __linux__
#include <sys/inotify.h>
#include <unistd.h>

int os_watch_open(void)
{
    return inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
}

int os_watch_add(int fd, const char *folder)
{
    return inotify_add_watch(fd, folder, IN_MODIFY | IN_ATTRIB | IN_DELETE | IN_MOVE);
}

void os_watch_remove(int fd, int watch)
{
    inotify_rm_watch(fd, watch);
}

void os_watch_read(int fd, void (*changed)(void *context, const char *name), void *context)
{
    _Alignas(struct inotify_event) char events[64 * KIB];
    ssize_t got = read(fd, events, sizeof events);
    for (ssize_t at = 0; at < got;) {
        const struct inotify_event *event = (const void *)(events + at);
        if (event->len)
            changed(context, event->name);
        at += (ssize_t)(sizeof *event + event->len);
    }
}
#else
int os_watch_open(void)
{
    return -1;
}

int os_watch_add(int fd, const char *folder)
{
    (void)fd, (void)folder;
    return -1;
}

void os_watch_remove(int fd, int watch)
{
    (void)fd, (void)watch;
}

void os_watch_read(int fd, void (*changed)(void *context, const char *name), void *context)
{
    (void)fd, (void)changed, (void)context;
}
#endif
