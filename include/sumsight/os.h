/* Calls that use a Linux feature where there is one, and fall back on POSIX. Any thread may call these. */
#ifndef SUMSIGHT_OS_H
#define SUMSIGHT_OS_H

#include "sumsight/base.h"

#include <spawn.h>

enum storage {
    STORAGE_LOCAL,    /* solid state, memory or a virtual disk */
    STORAGE_SPINNING, /* seeks are slow */
    STORAGE_REMOTE,   /* every call may be a round trip, or never return */
};

/* Call once, before any thread starts. */
void os_tune_process(void);
/* For ps, top and debuggers. The name has at most 15 bytes. */
void os_name_thread(const char *name);
enum storage os_storage(int fd);
size_t os_core_count(void);
/* Raises the soft limit as far as is useful, and returns it. */
size_t os_descriptor_limit(void);
void os_random_bytes(void *bytes, size_t size);
uint64_t os_random(void);
/* The path of this program, which the caller frees; NULL if it cannot be told. */
char *os_own_program(void);
/* Flags that open a folder only to look names up in it. */
int os_search_flags(void);
/* pread that gives EAGAIN rather than wait for a device, where the system can tell. */
ssize_t os_read_cached(int fd, void *data, size_t size, int64_t offset);
/* rename that gives EEXIST rather than replace. */
int os_rename_new(const char *from, const char *to);
/* renameat that gives EEXIST rather than replace. Unlike with os_rename_new, the file never has both names,
 * so its absence from the old place proves the move. Where the file system cannot refuse by itself, as on
 * NFS, the new name is looked at just before. */
int os_move_new(int from_folder, const char *from, int to_folder, const char *to);
/* Starts writing a file's dirty pages without waiting, so that a later fsync has less to do. */
void os_start_writeback(int fd);
/* For a file that is written or read once, up to `end`. Every few megabytes it drops from the cache what lies
 * well behind, so that a copy reuses a little memory and does not push everything else out. */
void os_drop_behind(int fd, int64_t start, int64_t end);
/* Whether os_sync_file_system is as good as an fsync of each file there: the kernel reports its failures, and
 * the file system is a local one that is known to honour it. FUSE, for one, does not pass it on. */
bool os_can_sync_file_system(int fd);
/* For fewer files, it is not worth waiting for what other programs have written. */
#define OS_SYNC_TOGETHER_FILES 32
/* Makes all that was written to a file system durable, by any program. Returns 0, or an errno if any write
 * there has failed since `fd` was opened. */
int os_sync_file_system(int fd);
/* Opens a new file in a folder for writing. It has no name, and is gone if it is closed before it gets one.
 * -1 and errno where that cannot be done. */
int os_open_unnamed(const char *folder, mode_t mode);
/* Gives EEXIST rather than replace. */
int os_link_unnamed(int fd, const char *path);
/* Files get their times from a clock that ticks every few milliseconds. This returns once any file that is
 * changed would get a later time than all that were changed before the call. */
void os_await_later_file_time(void);
/* A file with no name, open for reading and writing; -1 and errno on failure. */
int os_scratch_file(void);
/* Likewise, but it is kept off the disk where the system can. */
int os_memory_file(void);
/* A path by which the user's other processes can open what a descriptor holds, without inheriting it. The
 * caller frees it; NULL if the system has none. */
char *os_descriptor_path(int fd);
/* Has a child close every descriptor from that number on. Returns an errno. */
int os_spawn_close_from(posix_spawn_file_actions_t *actions, int first);

/* Access control lists. Copying succeeds if the file at `path` has none. */
bool os_has_acl(int fd);
bool os_copy_acl(const char *path, int fd);
void os_remove_acl(int fd);

/* Visits the mounts that may hold files. It asks nothing of the file systems themselves. */
void os_each_mount(void (*visit)(void *context, const char *path, const char *type), void *context);

/* Watching a folder for changes to its files. Where that is not possible, the descriptor is -1. */
int os_watch_open(void);
int os_watch_add(int fd, const char *folder);
void os_watch_remove(int fd, int watch);
void os_watch_read(int fd, void (*changed)(void *context, const char *name), void *context);

#endif
