/* Plumbing shared by every module: errors, memory, text, byte streams, output files and threads.
 * Unless a comment says otherwise, an object belongs to one thread at a time. */
#ifndef SUMSIGHT_BASE_H
#define SUMSIGHT_BASE_H

#include <pthread.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))
#define PRINTF_LIKE(string, first) __attribute__((format(printf, string, first)))
#define NEVER_NULL __attribute__((returns_nonnull))
#define KIB ((size_t)1024)
#define MIB (1024 * KIB)
#define GIB ((int64_t)1024 * 1024 * 1024)

/* Errors. The caller owns the value, so threads share nothing. */

struct error {
    int errnum; /* 0 unless a system call failed */
    char text[1024];
};

/* Fills *err, adding the system's words for a nonzero errnum. */
void error_set(struct error *err, int errnum, const char *format, ...) PRINTF_LIKE(3, 4);
#define FAIL(...) (error_set(__VA_ARGS__), false)

/* Memory. Allocation succeeds or calls the program's handler, which must not return. */

void memory_on_exhaustion(void (*handler)(void));
_Noreturn void memory_exhausted(void);
void *xmalloc(size_t size) NEVER_NULL;
void *xcalloc(size_t count, size_t size) NEVER_NULL;
void *xrealloc(void *block, size_t count, size_t size) NEVER_NULL;
void *xaligned(size_t size) NEVER_NULL; /* to a cache line */
char *xstrdup(const char *text) NEVER_NULL;
char *xformat(const char *format, ...) PRINTF_LIKE(1, 2) NEVER_NULL;

/* Zeroed blocks that are all freed together. A zeroed arena is ready to use. */
struct arena {
    struct arena_block *first, *last;
};

#define ARENA_ALIGNMENT 8

/* Starts a new block of exactly `size` bytes, for a caller that knows how much it will allocate. */
void arena_reserve(struct arena *arena, size_t size);
void *arena_alloc(struct arena *arena, size_t size) NEVER_NULL;
char *arena_copy(struct arena *arena, const char *text, size_t length) NEVER_NULL;
char *arena_text(struct arena *arena, const char *text) NEVER_NULL;
/* Moves all of `other`'s blocks into `arena`, leaving `other` empty. */
void arena_adopt(struct arena *arena, struct arena *other);
/* Empties it, but keeps a block for what comes next. */
void arena_reset(struct arena *arena);
void arena_free(struct arena *arena);

#define VECTOR(type) \
    struct { \
        type *items; \
        size_t count, capacity; \
    }
#define PUSH(vector, ...) \
    do { \
        if ((vector).count == (vector).capacity) { \
            (vector).capacity = (vector).capacity ? (vector).capacity * 2 : 8; \
            (vector).items = xrealloc((vector).items, (vector).capacity, sizeof *(vector).items); \
        } \
        (vector).items[(vector).count++] = __VA_ARGS__; \
    } while (0)
#define EACH(index, vector) for (size_t index = 0; (index) < (vector).count; (index)++)
#define SORT(vector, compare) \
    ((vector).count > 1 ? qsort((vector).items, (vector).count, sizeof *(vector).items, compare) : (void)0)

struct strings {
    const char **items;
    size_t count, capacity;
};

/* A hash table from byte strings to pointers. Keys are copied. A zeroed map is ready to use. */
struct map {
    struct map_slot *slots;
    size_t count, capacity;
    struct arena keys;
};

void *map_get(const struct map *map, const void *key, size_t length);
/* Adds the key if it is new, with a NULL value. Returns the value's address, valid until the next map_put. */
void **map_put(struct map *map, const void *key, size_t length) NEVER_NULL;
void map_free(struct map *map);

/* Growing text, always NUL-terminated once anything was added. A zeroed buffer is ready to use. */
struct buffer {
    char *data;
    size_t length, capacity;
};

/* Lengthens the buffer and returns the new, unset part. */
char *buffer_extend(struct buffer *buffer, size_t length) NEVER_NULL;
void buffer_add(struct buffer *buffer, const void *data, size_t length);
void buffer_text(struct buffer *buffer, const char *text);
void buffer_char(struct buffer *buffer, char c);
void buffer_format(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
void buffer_vformat(struct buffer *buffer, const char *format, va_list args) PRINTF_LIKE(2, 0);
void buffer_cut(struct buffer *buffer, size_t length);
char *buffer_string(struct buffer *buffer) NEVER_NULL;
void buffer_free(struct buffer *buffer);

/* Spans: borrowed bytes with no terminator. Letter case means ASCII case here, whatever the locale. */

struct span {
    const char *at;
    size_t length;
};

struct span span_of(const char *text);
struct span span_from(struct span text, size_t start);
struct span span_to(struct span text, size_t end);
struct span span_trim(struct span text);
/* Without a UTF-8 byte order mark at its start. */
struct span span_without_bom(struct span text);
/* Drops any of the `leading` characters from the start, and any of the `trailing` ones from the end. */
struct span span_strip(struct span text, const char *leading, const char *trailing);
bool span_equal(struct span a, struct span b);
/* These ignore letter case. `words` is a list with single spaces between its members. */
bool span_equals_nocase(struct span text, const char *word);
bool span_among_nocase(struct span text, const char *words);
bool span_starts_nocase(struct span text, const char *prefix);
bool span_ends_nocase(struct span text, const char *suffix);
/* These return text.length when there is none. */
size_t span_find(struct span text, const char *needle);
size_t span_index(struct span text, char c);
size_t span_last_index(struct span text, char c);
/* These take one part off *rest: up to a separator, or a blank-separated word from either end. */
struct span span_split(struct span *rest, char separator);
struct span span_word(struct span *rest);
struct span span_last_word(struct span *rest);
bool span_is_hex(struct span text);
/* Decimal digits only, up to INT64_MAX. */
bool span_number(struct span text, int64_t *value);

static inline bool char_is_blank(char c)
{
    return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

static inline bool char_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool char_is_letter(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

static inline bool char_is_alphanumeric(char c)
{
    return char_is_digit(c) || char_is_letter(c);
}

static inline char char_to_lower(char c)
{
    return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

/* A table, because digits and letters alternate at random in a digest and defeat branch prediction. */
extern const uint8_t hex_values_plus_one[256];

/* -1 for anything but a hexadecimal digit. */
static inline int char_hex_value(char c)
{
    return hex_values_plus_one[(unsigned char)c] - 1;
}

/* Text for people and for other programs. */

bool text_is_utf8(struct span text);
/* Adds text with control characters, invisible reordering marks and invalid bytes escaped, so that it is safe
 * on a terminal. With ascii_only, everything else outside ASCII is escaped too. */
void text_escape(struct buffer *out, struct span text, bool ascii_only);
/* Adds the composed Unicode form, optionally without letter case. Text that is not UTF-8 keeps its bytes. */
void text_normalise(struct buffer *out, struct span text, bool fold_case);
/* Orders file2 before file10, ignoring ASCII case; 0 only for equal names. */
int text_natural_order(const char *a, const char *b);
void text_hex(struct buffer *out, const uint8_t *bytes, size_t length);
void text_base64(struct buffer *out, const void *bytes, size_t length);
/* Standard or URL-safe, padded or not. Returns the bytes written, 0 if it is not base64 or does not fit. */
size_t text_from_base64(struct span text, uint8_t *bytes, size_t capacity);
void text_percent_decode(struct buffer *out, struct span text);

/* Short renderings, returned by value: "1.5 MiB", "12,345", "4:07", "2031-03-01T08:00:00Z". */
struct label {
    char text[32];
};

struct label label_size(int64_t bytes);
struct label label_count(int64_t count);
struct label label_duration(double seconds);
struct label label_time(int64_t unix_seconds);
const char *label_plural(int64_t count);

/* Paths. */

const char *path_base(const char *path);
/* The folder part, "." if there is none. The caller frees these two. */
char *path_folder(const char *path);
char *path_join(const char *folder, const char *name);
/* What follows the last dot of the last component; empty if there is none. */
struct span path_extension(struct span path);
/* For two resolved paths: the part of `path` below `top` ("" for top itself), or NULL if it is outside. */
const char *path_below(const char *top, const char *path);
/* These call stat, and follow links. A path that cannot be examined is taken to exist. */
bool path_exists(const char *path);
bool path_is_folder(const char *path);
bool path_is_same(const char *a, const char *b);
/* Like realpath, but what does not exist is followed by its text, and a dangling link to its target. The
 * caller frees it. NULL if even the working folder is gone. */
char *path_resolve(const char *path);
/* Like mkdir -p. False and errno on failure. */
bool path_make_folders(const char *path, mode_t mode);
/* Whether a set of relative paths holds this one, a folder above it, or "". */
bool path_set_covers(const struct map *paths, const char *path);
/* A glob with no slash is tried on each component, any other on the path and each of its folders. */
bool path_matches(const struct strings *globs, const char *path);
/* The first glob that matches, or NULL. */
const char *path_matching_glob(const struct strings *globs, const char *path);

/* Byte streams. `read` returns the count, 0 at the end, or -1 with *err set. */

struct stream {
    ssize_t (*read)(struct stream *stream, void *data, size_t size, struct error *err);
};

struct fd_stream {
    struct stream stream;
    int fd;
};

struct fd_stream fd_stream(int fd);
/* False and errno on failure. */
bool fd_write_all(int fd, const void *data, size_t length);
/* Reads exactly `size` bytes at an offset. False and errno on failure, which is EIO if the file is too short.
 */
bool fd_read_exactly(int fd, int64_t offset, char *data, size_t size);

struct span_stream {
    struct stream stream;
    struct span rest;
};

struct span_stream span_stream(struct span bytes);

/* A buffer over a stream, for peeking and for reading lines. It is a stream itself, so a filter such as an
 * unpacker can be stacked on it after a peek. */
struct reader {
    struct stream stream;
    struct stream *from;
    char *data;
    size_t start, end, capacity;
    bool ended, failed;
    struct error error;
    char line_end;   /* '\n' unless changed; a CR before it is dropped */
    bool terminated; /* whether the last line had its line end */
    uint32_t line;   /* the number of the last line */
};

#define LINE_LIMIT MIB

void reader_open(struct reader *reader, struct stream *from);
/* What is buffered: at least `size` bytes unless the stream ended or failed. Valid until the next call. */
struct span reader_peek(struct reader *reader, size_t size);
void reader_skip(struct reader *reader, size_t size);
/* False at the end and on failure, which includes a line past LINE_LIMIT. */
bool reader_line(struct reader *reader, struct span *line);
/* For a stream that has been moved: forgets what is buffered, and any end or failure. */
void reader_restart(struct reader *reader);
void reader_close(struct reader *reader);

/* Turns text into UTF-8. A byte order mark names the encoding, else `encoding` does; with neither, the
 * bytes pass unchanged. */
struct decoder *decoder_open(struct reader *from, const char *encoding);
bool decoder_finds_mark(struct reader *from);
struct stream *decoder_stream(struct decoder *decoder);
void decoder_close(struct decoder *decoder);
bool decoder_knows_encoding(const char *encoding);

/* Compressed streams. */

enum compression {
    COMPRESSION_NONE,
    COMPRESSION_GZIP,
    COMPRESSION_ZSTD,
    COMPRESSION_BZIP2,
    COMPRESSION_XZ,
    COMPRESSION_COUNT
};
enum unpack_fault { UNPACK_OK, UNPACK_CUT_SHORT, UNPACK_DAMAGED, UNPACK_PAST_LIMIT, UNPACK_UNREADABLE };

enum compression compression_of_content(struct span head);
enum compression compression_of_name(struct span name);
/* The name without the suffix of its compression, if it has one. */
struct span compression_strip_suffix(struct span name);
const char *compression_name(enum compression compression);
const char *compression_suffix(enum compression compression);

/* Unpacks every member of the stream, checks included, and fails past limit_bytes of output. */
struct unpacker *unpacker_open(struct reader *from, enum compression compression, int64_t limit_bytes);
struct stream *unpacker_stream(struct unpacker *unpacker);
enum unpack_fault unpacker_fault(const struct unpacker *unpacker);
void unpacker_close(struct unpacker *unpacker);

/* Output that appears under its name whole or not at all. A NULL path or "-" is standard output. A file that
 * is replaced keeps its mode and ACL, and its owner and group where they can be set. */

struct output {
    FILE *file;
    char *path, *temporary;
    bool replace;
    bool existed; /* a regular file had the name */
};

bool output_is_standard(const char *path);
/* Whether a name is that of an output that is not finished yet. */
bool output_is_temporary(const char *name);
/* For a name that the program chose, perhaps in someone else's folder: a link or a pipe there is replaced
 * like any file, and never written through. Checking lets a long run fail before it starts. EEXIST: it needs
 * `replace`. */
bool output_check(const char *path, bool replace, struct error *err);
bool output_open(struct output *out, const char *path, bool replace, struct error *err);
/* For a name that the user gave: a link stays and its target is replaced, and a device or pipe is written in
 * place. */
bool output_check_named(const char *path, bool replace, struct error *err);
bool output_open_named(struct output *out, const char *path, bool replace, struct error *err);
/* The target of a link, even a dangling one; any other path unchanged. The caller frees it. */
char *output_target(const char *path);
/* Narrows the output's permissions to those of an input whose data it will hold. Call it before anything is
 * written, since `file` and `temporary` may change. It has no effect unless both are regular files. */
bool output_restrict(struct output *out, int input_fd, struct error *err);
/* Both close the output. */
bool output_commit(struct output *out, struct error *err);
void output_discard(struct output *out);
/* output_open, a write and output_commit. */
bool output_save(const char *path, struct span text, bool replace, struct error *err);
/* Removes every unfinished temporary file. Safe in a signal handler. */
void output_abandon_all(void);

/* Many small outputs in and below one folder, each as by output_save, but written on other threads and synced
 * in batches. Adding copies its arguments, and gives false once a file has failed. Closing waits for all of
 * them, and frees the group. */
struct output_group *output_group_open(const char *folder, bool replace);
bool output_group_add(struct output_group *group, const char *path, struct span text);
bool output_group_close(struct output_group *group, struct error *err);

/* Threads that start as tasks arrive, up to a limit. Any thread may add tasks, a task included. */

typedef void task_fn(void *context, void *item, size_t count);

struct thread_pool *thread_pool_new(size_t thread_limit);
void thread_pool_add(struct thread_pool *pool, task_fn *task, void *context, void *item, size_t count);
/* Makes a task of every `step` pointers of an array, which must outlive them. */
void thread_pool_add_batches(struct thread_pool *pool, task_fn *task, void *context, void *pointers,
                             size_t count, size_t step);
void thread_pool_wait(struct thread_pool *pool);
/* False if tasks are left after that long. */
bool thread_pool_wait_for(struct thread_pool *pool, double seconds);
/* A thread that is stuck in a system call can be abandoned, and another thread then runs its task again. If
 * the call does return, the task must check task_is_abandoned, and if so end without using its arguments. */
bool thread_pool_has_thread(struct thread_pool *pool, pthread_t thread);
void thread_pool_abandon(struct thread_pool *pool, pthread_t thread);
bool task_is_abandoned(void);
/* Waits for all tasks first, including stuck ones. */
void thread_pool_free(struct thread_pool *pool);

/* Wakes a thread that is in poll: listen_fd is readable from wakeup_send until wakeup_clear. */
struct wakeup {
    int listen_fd, send_fd;
};

bool wakeup_open(struct wakeup *wakeup, struct error *err);
/* Any thread, or a signal handler. */
void wakeup_send(const struct wakeup *wakeup);
void wakeup_clear(const struct wakeup *wakeup);
void wakeup_close(struct wakeup *wakeup);

/* The monotonic clock in seconds, and condition variables whose deadlines are on that clock. */
double clock_seconds(void);
void clock_sleep(double seconds);
void condition_open(pthread_cond_t *condition);
/* For a lock that is taken often and briefly: a thread spins a little before it sleeps, which costs far more.
 */
void mutex_open_spinning(pthread_mutex_t *mutex);
/* False once the deadline has passed. */
bool condition_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, double deadline);

#endif
