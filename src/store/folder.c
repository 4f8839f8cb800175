/* A local or mounted folder as a store. Folders and files are opened one component at a time, so that nothing
 * swapped in can lead outside the root and no path is too long. */
#include "folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

/* A folder at a multiple of this depth is kept open, so that going down a deep tree is not quadratic. */
#define LEVELS_PER_DEEP_FOLDER 64
/* O_NONBLOCK keeps a FIFO from blocking an open, but also refuses a file while Samba or NFS is giving up a
 * lease on it. The kernel allows them 45 seconds. */
#define LEASE_TRIES 500
#define LEASE_PAUSE_SECONDS 0.1

struct folder_store {
    struct store store;
    int root_fd;
    bool bypass_cache;
    pthread_mutex_t lock;
    struct open_folder deep_folder; /* under the lock */
};

/* Closes a descriptor that was only a step on the way, and passes on the result of the next step. */
static int close_step(const struct folder_store *store, int fd, int next)
{
    int saved = errno;
    if (fd != store->root_fd)
        close(fd);
    errno = saved;
    return next;
}

static int open_from_root(const struct folder_store *store, const char *path, int flags)
{
    int fd = store->root_fd;
    for (struct span rest = span_of(*path ? path : "."); rest.length && fd >= 0;) {
        struct span part = span_split(&rest, '/');
        char *name = xformat("%.*s", (int)part.length, part.at);
        fd = close_step(store, fd, openat(fd, name, (rest.length ? os_search_flags() : flags) | O_NOFOLLOW));
        free(name);
    }
    return fd;
}

/* No link is followed unless the tree has allowed it. */
static int open_child(const struct folder_store *store, int folder_fd, const struct node *node, int flags)
{
    const struct node_extra *extra = node->extra;
    if (extra && extra->target)
        return open_from_root(store, extra->target, flags);
    return openat(folder_fd, node->name, flags | (extra && extra->follow ? 0 : O_NOFOLLOW));
}

static void close_folder(struct open_folder *folder)
{
    int saved = errno;
    if (folder->node)
        close(folder->fd);
    folder->node = NULL;
    errno = saved;
}

static int reopen_deep_folder(struct folder_store *store, const struct node *folder)
{
    pthread_mutex_lock(&store->lock);
    int fd = store->deep_folder.node == folder ? fcntl(store->deep_folder.fd, F_DUPFD_CLOEXEC, 0) : -1;
    pthread_mutex_unlock(&store->lock);
    return fd;
}

static void keep_deep_folder(struct folder_store *store, const struct node *folder, int fd)
{
    int kept = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    if (kept < 0)
        return;
    pthread_mutex_lock(&store->lock);
    struct open_folder former = store->deep_folder;
    store->deep_folder = (struct open_folder){ folder, kept };
    pthread_mutex_unlock(&store->lock);
    close_folder(&former);
}

static int open_folder(struct folder_store *store, const struct node *folder)
{
    if (!folder->parent)
        return store->root_fd;
    bool is_kept = folder->extra->depth % LEVELS_PER_DEEP_FOLDER == 0;
    int fd = is_kept ? reopen_deep_folder(store, folder) : -1;
    if (fd >= 0)
        return fd;
    int parent_fd = open_folder(store, folder->parent);
    if (parent_fd < 0)
        return -1;
    fd = close_step(store, parent_fd, open_child(store, parent_fd, folder, os_search_flags()));
    if (is_kept && fd >= 0)
        keep_deep_folder(store, folder, fd);
    return fd;
}

void folder_cache_clear(struct folder_cache *cache)
{
    close_folder(&cache->folder);
    close_folder(&cache->parent);
}

/* A descriptor that stays the cache's or the store's; -1 and errno on failure. */
static int parent_fd_of(struct folder_store *store, struct folder_cache *cache, const struct node *folder)
{
    if (!folder->parent->parent)
        return store->root_fd;
    if (cache->parent.node != folder->parent) {
        close_folder(&cache->parent);
        cache->parent.fd = open_folder(store, folder->parent);
        cache->parent.node = cache->parent.fd < 0 ? NULL : folder->parent;
    }
    return cache->parent.fd;
}

/* Likewise. */
static int folder_fd(struct folder_store *store, struct folder_cache *cache, const struct node *folder)
{
    if (store->root_fd == AT_FDCWD || !folder->parent)
        return store->root_fd;
    if (cache->folder.node != folder) {
        close_folder(&cache->folder);
        int parent_fd = parent_fd_of(store, cache, folder);
        cache->folder.fd = parent_fd < 0 ? -1 : open_child(store, parent_fd, folder, os_search_flags());
        cache->folder.node = cache->folder.fd < 0 ? NULL : folder;
    }
    return cache->folder.fd;
}

static DIR *open_directory(struct folder_store *store, const struct node *folder)
{
    int search_fd = open_folder(store, folder);
    int fd = search_fd < 0
                 ? -1
                 : close_step(store, search_fd, openat(search_fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    DIR *directory = fd < 0 ? NULL : fdopendir(fd);
    if (!directory && fd >= 0)
        close_step(store, fd, -1);
    return directory;
}

static bool list(struct store *store, const struct node *folder, struct store_listing *listing,
                 struct error *err)
{
    DIR *directory = open_directory((struct folder_store *)store, folder);
    if (!directory)
        return FAIL(err, errno, "the folder cannot be listed");
    if (folder->parent && folder->parent->extra->id.device != folder->extra->id.device)
        listing->storage = os_storage(dirfd(directory));
    struct store_entry entry = { 0 };
    errno = 0;
    for (const struct dirent *found; (found = readdir(directory)); errno = 0) {
        entry.name = found->d_name;
        entry.order = (uint32_t)found->d_ino; /* file systems keep it near the order of the data */
        entry.kind = found->d_type == DT_DIR ? NODE_FOLDER : NODE_FILE;
        entry.is_plain_file = found->d_type == DT_REG;
        listing->add(listing, &entry);
    }
    int errnum = errno;
    closedir(directory);
    return !errnum || FAIL(err, errnum, "the folder cannot be listed");
}

/* The device is left out because its number can change when a file system is mounted again. */
static uint64_t stamp_of(const struct stat *status)
{
    const int64_t facts[] = { status->st_size,        status->st_mtim.tv_sec,  status->st_mtim.tv_nsec,
                              status->st_ctim.tv_sec, status->st_ctim.tv_nsec, (int64_t)status->st_ino };
    return store_stamp(facts, COUNT(facts));
}

/* The inode number may differ between hosts, and SMB rounds times to 100 ns. No copy has its original's
 * change time. */
static uint64_t host_independent_stamp_of(const struct stat *status)
{
    const int64_t facts[] = { status->st_size, status->st_mtim.tv_sec, status->st_mtim.tv_nsec / 1000,
                              status->st_ctim.tv_sec, status->st_ctim.tv_nsec / 1000 };
    return XXH3_64bits(facts, sizeof facts);
}

static struct file_attributes attributes_of(const struct stat *status)
{
    uint64_t nanoseconds = (uint64_t)status->st_mtim.tv_sec * 1000000000 + (uint64_t)status->st_mtim.tv_nsec;
    return (struct file_attributes){ .time = (int64_t)nanoseconds,
                                     .denied = ~status->st_mode & 0777,
                                     .hole_bytes = MAX(status->st_size - status->st_blocks * 512, 0) };
}

static void describe(struct store_entry *entry, const struct stat *status)
{
    mode_t mode = status->st_mode;
    entry->kind = S_ISREG(mode) ? NODE_FILE : S_ISDIR(mode) ? NODE_FOLDER : NODE_SPECIAL;
    if (entry->kind == NODE_SPECIAL)
        entry->problem = store_special_file_problem(mode);
    entry->size = status->st_size;
    entry->stamp = stamp_of(status);
    entry->host_independent_stamp = host_independent_stamp_of(status);
    entry->attributes = attributes_of(status);
    entry->id = (struct file_id){ status->st_dev, status->st_ino };
}

/* Returns an errno if it cannot tell. */
static int locate_target(const struct store *store, const struct node *folder, struct store_entry *entry,
                         struct arena *text)
{
    struct buffer path = { 0 };
    buffer_format(&path, "%s/", store->location);
    node_path_of_name(&path, folder, entry->name);
    char *real = realpath(path.data, NULL);
    int errnum = real ? 0 : errno;
    if (real)
        store_entry_set_link(entry, store->location, real, text);
    else
        entry->link = errnum == ENOENT || errnum == ENOTDIR ? LINK_DANGLING : LINK_UNKNOWN;
    free(real);
    buffer_free(&path);
    return errnum;
}

static void describe_link(const struct store *store, const struct node *folder, int fd,
                          struct store_entry *entry, struct arena *text)
{
    struct stat status;
    int errnum = locate_target(store, folder, entry, text);
    if (entry->link == LINK_DANGLING)
        return;
    if (fstatat(fd, entry->name, &status, 0)) {
        entry->kind = NODE_FAULTY;
        errnum = errno;
    } else {
        describe(entry, &status);
    }
    if (errnum) {
        struct error err;
        error_set(&err, errnum, "the symbolic link cannot be followed");
        entry->problem = arena_text(text, err.text);
    }
}

static bool inspect(struct store *store, struct folder_cache *cache, const struct node *folder,
                    const char *name, bool follow, struct store_entry *entry, struct arena *text,
                    struct error *err)
{
    struct stat status;
    *entry = (struct store_entry){ .name = name, .kind = NODE_ABSENT };
    int fd = folder_fd((struct folder_store *)store, cache, folder);
    if (fd == -1 || fstatat(fd, name, &status, follow ? 0 : AT_SYMLINK_NOFOLLOW))
        return errno == ENOENT || FAIL(err, errno, "cannot be read");
    if (S_ISLNK(status.st_mode))
        describe_link(store, folder, fd, entry, text);
    else
        describe(entry, &status);
    return true;
}

static int open_descriptor(struct folder_store *store, struct folder_cache *cache, const struct node *node,
                           int flags)
{
    if (node_is_detached(node) && !strcmp(node->name, "-"))
        return fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    int parent_fd = folder_fd(store, cache, node->parent);
    for (int tries = 0; parent_fd != -1; tries++) {
        int fd = open_child(store, parent_fd, node, flags);
        if (fd >= 0 || (errno != EWOULDBLOCK && errno != EINTR) || tries == LEASE_TRIES)
            return fd;
        clock_sleep(LEASE_PAUSE_SECONDS);
    }
    return -1;
}

static bool fail_with_errno(struct store_file *file, struct error *err)
{
    /* An upload is gone when it gets its final name. */
    file->fault = errno == ENOENT ? READ_CHANGED : errno == EACCES ? READ_REFUSED : READ_INTERRUPTED;
    return FAIL(err, errno, "cannot be read");
}

static bool describe_open_file(struct store_file *file, bool given, struct error *err)
{
    struct stat status;
    if (fstat(file->fd, &status))
        return fail_with_errno(file, err);
    if (!S_ISREG(status.st_mode) && !given)
        return FAIL(err, 0, "it was replaced by something that is not a file after its folder was listed");
    file->is_sequential = !S_ISREG(status.st_mode) || node_is_sequential(file->node);
    file->size = status.st_size;
    file->stamp = stamp_of(&status);
    if (file->entry)
        describe(file->entry, &status);
    file->time = attributes_of(&status).time;
    return true;
}

static bool open_file(struct store_file *file, struct folder_cache *cache, struct error *err)
{
    struct folder_store *store = (struct folder_store *)file->store;
    bool given = file->node->extra && file->node->extra->given;
    int flags = O_RDONLY | O_NOCTTY | O_CLOEXEC | (given ? 0 : O_NONBLOCK);
    file->fd = open_descriptor(store, cache, file->node, flags);
    if (file->fd < 0 && errno == ELOOP)
        return FAIL(err, 0, "it was replaced by a symbolic link after its folder was listed");
    if (file->fd < 0)
        return fail_with_errno(file, err);
    if (!describe_open_file(file, given, err)) {
        close(file->fd);
        return false;
    }
    if (store->bypass_cache && !file->node->parent->extra->has_synced_files)
        fdatasync(file->fd); /* dirty pages cannot be dropped */
    if (store->bypass_cache)
        posix_fadvise(file->fd, 0, 0, POSIX_FADV_DONTNEED);
    return true;
}

static ssize_t read_file(struct store_file *file, void *data, size_t size, int64_t offset, struct error *err)
{
    ssize_t got;
    do
        got = file->is_sequential ? read(file->fd, data, size) : pread(file->fd, data, size, offset);
    while (got < 0 && errno == EINTR);
    if (got < 0)
        fail_with_errno(file, err);
    /* A spinning disk is read far ahead, into the cache. */
    else if (((struct folder_store *)file->store)->bypass_cache && file->store->storage != STORAGE_SPINNING)
        os_drop_behind(file->fd, offset, offset + got);
    return got;
}

static ssize_t read_cached(const struct store_file *file, void *data, size_t size, int64_t offset)
{
    ssize_t got = os_read_cached(file->fd, data, size, offset);
    /* Linux 5.9 and 5.10 may answer a read that must not wait with 0 before the end. */
    if (got < 0 ? errno != EINTR : got || offset >= file->size)
        return got;
    errno = EAGAIN;
    return -1;
}

static bool check_unchanged(struct store_file *file, struct error *err)
{
    struct stat status;
    if (fstat(file->fd, &status))
        return fail_with_errno(file, err);
    if (stamp_of(&status) == file->stamp)
        return true;
    file->fault = READ_CHANGED;
    return FAIL(err, 0, STORE_FILE_CHANGED);
}

static void close_file(struct store_file *file)
{
    close(file->fd);
}

static bool is_in_place(struct store *store)
{
    struct stat status;
    return !stat(store->location, &status) &&
           file_id_equal(store->id, (struct file_id){ status.st_dev, status.st_ino });
}

static void free_store(struct store *base)
{
    struct folder_store *store = (struct folder_store *)base;
    close_folder(&store->deep_folder);
    pthread_mutex_destroy(&store->lock);
    close(store->root_fd);
    free(base->location);
    free(store);
}

static const struct store_ops folder_ops = {
    .list = list,
    .inspect = inspect,
    .open = open_file,
    .read = read_file,
    .close = close_file,
    .free = free_store,
    .read_cached = read_cached,
    .check_unchanged = check_unchanged,
    .is_in_place = is_in_place,
};

struct store *folder_store_open(const char *path, const struct store_options *options, struct error *err)
{
    struct stat status;
    char *real_path = realpath(path, NULL);
    int fd = real_path ? open(real_path, os_search_flags()) : -1;
    if (fd < 0 || fstat(fd, &status)) {
        error_set(err, errno, "cannot open %s", path);
        if (fd >= 0)
            close(fd);
        free(real_path);
        return NULL;
    }
    struct folder_store *store = xmalloc(sizeof *store);
    *store = (struct folder_store){ .root_fd = fd, .bypass_cache = options->bypass_cache };
    store->store = (struct store){ .ops = &folder_ops,
                                   .location = real_path,
                                   .id = { status.st_dev, status.st_ino },
                                   .storage = os_storage(fd),
                                   .ticks_per_second = 1000000000,
                                   .reads_side_by_side = true };
    pthread_mutex_init(&store->lock, NULL);
    return &store->store;
}

struct store *store_for_detached_files(bool bypass_cache)
{
    static struct folder_store stores[] = {
        { .store = { &folder_ops, .reads_side_by_side = true }, .root_fd = AT_FDCWD },
        { .store = { &folder_ops, .reads_side_by_side = true }, .root_fd = AT_FDCWD, .bypass_cache = true },
    };
    return &stores[bypass_cache].store;
}
