/* What Linux does better than POSIX, each with a POSIX way behind it. Any thread may call these. */
#ifndef SUMSIGHT_OS_H
#define SUMSIGHT_OS_H

#include "sumsight/base.h"

enum storage {
    STORAGE_LOCAL,    /* solid state, memory or a virtual disk */
    STORAGE_SPINNING, /* seeks are dear */
    STORAGE_REMOTE,   /* every call may be a round trip, or never return */
};

/* Call once, before any thread starts. */
void os_tune_process(void);
enum storage os_storage(int fd);
size_t os_core_count(void);
/* Raises the soft limit as far as is useful, and returns it. */
size_t os_descriptor_limit(void);
uint64_t os_random(void);
/* Flags that open a folder only to look names up in it. */
int os_search_flags(void);
/* pread that gives EAGAIN rather than wait for a device, where the system can tell. */
ssize_t os_read_cached(int fd, void *data, size_t size, int64_t offset);
/* rename that gives EEXIST rather than replace. */
int os_rename_new(const char *from, const char *to);
/* A file with no name, open for reading and writing; -1 and errno on failure. */
int os_scratch_file(void);

/* Visits the mounts that may hold files. It asks nothing of the file systems themselves. */
void os_each_mount(void (*visit)(void *context, const char *path, const char *type), void *context);

/* Being told of changes to the files in a folder. Where that is not possible, the descriptor is -1. */
int os_watch_open(void);
int os_watch_add(int fd, const char *folder);
void os_watch_remove(int fd, int watch);
void os_watch_read(int fd, void (*changed)(void *context, const char *name), void *context);

#endif
