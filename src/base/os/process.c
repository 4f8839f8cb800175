#include "sumsight/os.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <sodium.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

void os_tune_process(void)
{
    /* A closed standard descriptor would be given to the next file opened, and output written into that. */
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDONLY) < 0)
            return;
    /* Once there are threads, each growth of the table of descriptors stops them for milliseconds. */
    int highest = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, (int)MIN(os_descriptor_limit(), 4096) - 1);
    if (highest >= 0)
        close(highest);
#ifdef M_ARENA_MAX
    /* glibc reserves 64 MiB of address space for each of up to eight arenas a core. */
    mallopt(M_ARENA_MAX, (int)MIN(os_core_count() + 2, 12));
#endif
}

void os_name_thread(const char *name)
{
#ifdef __linux__
    pthread_setname_np(pthread_self(), name);
#else
    (void)name;
#endif
}

size_t os_core_count(void)
{
#ifdef __linux__
    cpu_set_t allowed;
    if (!sched_getaffinity(0, sizeof allowed, &allowed))
        return (size_t)CPU_COUNT(&allowed);
#endif
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (size_t)online : 1;
}

size_t os_descriptor_limit(void)
{
    const rlim_t useful = 16384;
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit))
        return 32;
    struct rlimit raised = { MIN(useful, limit.rlim_max), limit.rlim_max };
    if (raised.rlim_cur > limit.rlim_cur && !setrlimit(RLIMIT_NOFILE, &raised))
        limit = raised;
    return (size_t)MIN(limit.rlim_cur, useful);
}

void os_random_bytes(void *bytes, size_t size)
{
    if (sodium_init() < 0)
        memory_exhausted();
    randombytes_buf(bytes, size);
}

uint64_t os_random(void)
{
    uint64_t value = 0;
    os_random_bytes(&value, sizeof value);
    return value;
}

char *os_own_program(void)
{
#ifdef __linux__
    return realpath("/proc/self/exe", NULL);
#else
    return NULL;
#endif
}

/* The process id is taken from /proc, which may belong to another namespace than getpid's. */
char *os_descriptor_path(int fd)
{
    char *folder = realpath("/proc/self/fd", NULL), *path = folder ? xformat("%s/%d", folder, fd) : NULL;
    free(folder);
    return path;
}

int os_spawn_close_from(posix_spawn_file_actions_t *actions, int first)
{
#if defined __GLIBC__ && __GLIBC__ * 100 + __GLIBC_MINOR__ >= 234
    return posix_spawn_file_actions_addclosefrom_np(actions, first);
#else
    int failure = 0;
    for (int fd = first, limit = (int)os_descriptor_limit(); !failure && fd < limit; fd++)
        failure = posix_spawn_file_actions_addclose(actions, fd);
    return failure;
#endif
}
