/* Linked into a copy of the program, this makes one call fail, in its libraries too.
 *
 *     FAULT_KIND=read FAULT_NUMBER=7 FAULT_WITNESS=FILE faulty_sumsight ...
 *
 * The seventh read that any thread makes once the libraries have started then fails, and FILE is created to
 * say so. With FAULT_KILLS set, the program is killed at that call instead.
 *
 * A preloaded library would not do: a sanitizer's malloc is part of the program, and comes first. */
#undef _FORTIFY_SOURCE

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* These functions are called while a sanitizer is still starting. */
#ifdef __clang__
#pragma clang attribute push(__attribute__((disable_sanitizer_instrumentation)), apply_to = function)
#pragma clang attribute push(__attribute__((no_sanitize("undefined"))), apply_to = function)
#endif

static const char *kind, *witness, *kills;
static atomic_long calls_left;
static _Thread_local bool spared;

static bool fails(const char *call, int errnum)
{
    if (!kind || spared || strcmp(kind, call) != 0 || --calls_left)
        return false;
    syscall(SYS_mkdirat, AT_FDCWD, witness, 0700);
    if (kills)
        syscall(SYS_kill, getpid(), SIGKILL);
    errno = errnum;
    return true;
}

/* Every argument of these calls is an integer or a pointer, so one signature serves for all. It has only as
 * many as go in registers: passing on one more would write into the caller's frame. */
#define WORDS long a, long b, long c, long d, long e, long f
/* A sanitizer's version of a call is used if there is one, so that it still sees the call. */
#define STAND_IN(name) \
    long sanitized_##name(WORDS) __asm__("__interceptor_" #name) __attribute__((weak)); \
    long faulty_##name(WORDS) __asm__(#name); \
    long faulty_##name(WORDS)
#define REAL(name) \
    (sanitized_##name ? sanitized_##name : (long (*)(WORDS))dlsym(RTLD_NEXT, #name))(a, b, c, d, e, f)
#define FAILING(name, call, errnum, failure) \
    STAND_IN(name) \
    { \
        return fails(call, errnum) ? (failure) : REAL(name); \
    }
#define FAILING_WITH_64(name, call, errnum, failure) \
    FAILING(name, call, errnum, failure) \
    FAILING(name##64, call, errnum, failure)

FAILING_WITH_64(open, "open", EMFILE, -1)
FAILING_WITH_64(openat, "open", EMFILE, -1)
FAILING_WITH_64(mkostemp, "open", EMFILE, -1)
FAILING_WITH_64(fopen, "open", EMFILE, 0)
FAILING(__open_2, "open", EMFILE, -1)
FAILING(__openat_2, "open", EMFILE, -1)
FAILING(fdopendir, "open", EMFILE, 0)
FAILING(opendir, "open", EMFILE, 0)
FAILING(mkdir, "open", ENOSPC, -1)
FAILING(mkdirat, "open", ENOSPC, -1)
FAILING(read, "read", EIO, -1)
FAILING_WITH_64(pread, "read", EIO, -1)
FAILING(preadv2, "read", EIO, -1)
FAILING(__read_chk, "read", EIO, -1)
FAILING(__pread_chk, "read", EIO, -1)
FAILING_WITH_64(stat, "stat", EIO, -1)
FAILING_WITH_64(lstat, "stat", EIO, -1)
FAILING_WITH_64(fstat, "stat", EIO, -1)
FAILING_WITH_64(fstatat, "stat", EIO, -1)
FAILING(realpath, "stat", EIO, 0)
FAILING(faccessat, "stat", EIO, -1)
FAILING_WITH_64(readdir, "readdir", EIO, 0)
FAILING(write, "write", ENOSPC, -1)
FAILING_WITH_64(pwrite, "write", ENOSPC, -1)
FAILING(fsync, "fsync", EIO, -1)
FAILING(fdatasync, "fsync", EIO, -1)
FAILING(rename, "rename", EIO, -1)
FAILING(renameat, "rename", EIO, -1)
FAILING(renameat2, "rename", EIO, -1)
FAILING(link, "rename", EIO, -1)
FAILING(linkat, "rename", EIO, -1)
FAILING(syncfs, "fsync", EIO, -1)
FAILING(symlinkat, "change", EIO, -1)
FAILING(unlinkat, "change", EIO, -1)
FAILING(fchmod, "change", EIO, -1)
FAILING(futimens, "change", EIO, -1)
FAILING(flock, "change", ENOLCK, -1)
FAILING(pthread_create, "thread", EAGAIN, EAGAIN)

/* A descriptor is gone even when closing it fails. */
STAND_IN(close)
{
    long result = REAL(close);
    return fails("close", EIO) ? -1 : result;
}

STAND_IN(fclose)
{
    long result = REAL(fclose);
    return fails("close", EIO) ? EOF : result;
}

/* The writes inside stdio cannot be stood in for, so the disk is made full for the length of one call. */
STAND_IN(fwrite)
{
    FILE *file = (FILE *)d; // NOLINT(performance-no-int-to-ptr)
    if (!b || !c || file == stderr || !fails("write", ENOSPC))
        return REAL(fwrite);
    int kept = dup(fileno(file)), full = open("/dev/full", O_WRONLY);
    dup2(full, fileno(file));
    REAL(fwrite);
    fflush(file);
    dup2(kept, fileno(file));
    close(kept);
    close(full);
    errno = ENOSPC;
    return 0;
}

/* A sanitizer makes this call for each new thread, and cannot go on if it fails to allocate. */
STAND_IN(pthread_getattr_np)
{
    spared = true;
    long result = REAL(pthread_getattr_np);
    spared = false;
    return result;
}

/* dlsym allocates, so these go to the C library's other names for them. */
#define FAILING_ALLOCATION(name, real) \
    long real_##name(WORDS) __asm__(#real); \
    STAND_IN(name) \
    { \
        return fails("allocation", ENOMEM) \
                   ? 0 \
                   : (sanitized_##name ? sanitized_##name : real_##name)(a, b, c, d, e, f); \
    }

FAILING_ALLOCATION(malloc, __libc_malloc)
FAILING_ALLOCATION(calloc, __libc_calloc)
FAILING_ALLOCATION(realloc, __libc_realloc)
FAILING_ALLOCATION(aligned_alloc, __libc_memalign)

/* The libraries' own start-up is over by now. */
__attribute__((constructor)) static void arm(void)
{
    const char *number = getenv("FAULT_NUMBER");
    witness = getenv("FAULT_WITNESS");
    calls_left = number ? strtol(number, NULL, 10) : 0;
    kills = getenv("FAULT_KILLS");
    kind = getenv("FAULT_KIND");
}

#ifdef __clang__
#pragma clang attribute pop
#pragma clang attribute pop
#endif
