/* The journal is text, and is only ever appended to. After its first line, each is
 *
 *     CHECK SIDE STAMP READ_AT PATH ALGORITHM:PART_BYTES:DIGEST... [data] [content:NUMBER:NUMBER...]
 *
 * with the path and digests in base64, and the fields of struct content_facts if it has any. "data" says that
 * its first bytes are not a checksum file's. CHECK covers the rest of the line, so one that a crash tore is
 * ignored. A later line for a path replaces an earlier one. */
#include "sumsight/state.h"
#include "writer.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <xxhash.h>

#define FIRST_LINE "sumsight journal 1"
#define START_AFTER_SECONDS 2
#define SYNC_EVERY_SECONDS 30

struct journal {
    char *path; /* NULL if there is to be none */
    char *place, *source;
    int fd;
    double started, synced;
    struct map lines; /* side and path -> the rest of its line */
    struct buffer pending;
    struct cached_digests cached;
};

/* Returns whether the state folder is inside one of them. */
static bool add_resends(struct buffer *identity, const struct run_options *options)
{
    bool holds_state = false;
    EACH (i, options->resends) {
        char *location =
            place_location(options->resends.items[i], &options->tree.store, &(struct error){ 0 });
        buffer_format(identity, "\n%s", location ? location : "");
        holds_state |= state_is_inside(location);
        free(location);
    }
    return holds_state;
}

struct journal *journal_open(const char *place, const struct run_options *options)
{
    struct journal *journal = xcalloc(1, sizeof *journal);
    journal->fd = -1;
    journal->started = journal->synced = clock_seconds();
    struct error ignored;
    char *folder = state_folder(), *real = place_location(place, &options->tree.store, &ignored);
    char *source = options->source ? place_location(options->source, &options->tree.store, &ignored) : NULL;
    if (folder && real) {
        struct buffer identity = { 0 };
        buffer_format(&identity, "%s\n%s\n%d %d %u/%u", real, source ? source : "",
                      options->mode == RUN_MANIFEST, options->deep, options->selection.shard_index,
                      options->selection.shard_count);
        bool is_in_resend = add_resends(&identity, options);
        XXH128_hash_t key = XXH3_128bits(identity.data, identity.length);
        if (!is_in_resend)
            journal->path = xformat("%s/%016" PRIx64 "%016" PRIx64 ".journal", folder, key.high64, key.low64);
        buffer_free(&identity);
    }
    free(folder);
    journal->place = real;
    journal->source = source;
    return journal;
}

/* A state folder that does not answer must not hold a run up, and nothing is written into a delivery. */
static bool is_usable(const struct journal *journal)
{
    return journal->path && state_wait() && !state_is_inside(journal->place) &&
           !state_is_inside(journal->source);
}

bool journal_exists(const struct journal *journal)
{
    return is_usable(journal) && path_exists(journal->path);
}

static uint64_t checksum_of(struct span text)
{
    return XXH3_64bits(text.at, text.length) >> 1;
}

static void load_line(struct journal *journal, struct span line, struct buffer *key)
{
    int64_t check = 0;
    if (!span_number(span_split(&line, ' '), &check) || (uint64_t)check != checksum_of(line))
        return;
    struct span side = span_split(&line, ' '), rest = line;
    span_split(&rest, ' ');
    span_split(&rest, ' ');
    struct span path = span_split(&rest, ' ');
    buffer_cut(key, 0);
    buffer_add(key, side.at, MIN(side.length, 1));
    size_t length = text_from_base64(path, (uint8_t *)buffer_extend(key, path.length), path.length);
    *map_put(&journal->lines, key->data, MIN(side.length, 1) + length) =
        arena_copy(&journal->lines.keys, line.at, line.length);
}

size_t journal_read(struct journal *journal, struct stream *stream)
{
    struct reader reader;
    reader_open(&reader, stream);
    struct buffer key = { 0 };
    struct span line;
    if (reader_line(&reader, &line) && span_equals_nocase(line, FIRST_LINE))
        while (reader_line(&reader, &line))
            load_line(journal, line, &key);
    buffer_free(&key);
    reader_close(&reader);
    return journal->lines.count;
}

size_t journal_load(struct journal *journal)
{
    /* The user has asked for it, so this waits for as long as it takes. */
    bool is_outside = !state_is_inside(journal->place) && !state_is_inside(journal->source);
    struct fd_stream file =
        fd_stream(journal->path && is_outside ? open(journal->path, O_RDONLY | O_CLOEXEC) : -1);
    if (file.fd < 0)
        return 0;
    size_t count = journal_read(journal, &file.stream);
    close(file.fd);
    return count;
}

#define CONTENT_FIELD_COUNT 13

static void add_content(struct buffer *line, const struct content_facts *facts)
{
    const struct record_count *count = &facts->count;
    const uint64_t fields[CONTENT_FIELD_COUNT] = {
        facts->counting,
        facts->suspicion,
        count->format,
        count->cut,
        (uint64_t)count->records,
        (uint64_t)count->lines,
        (uint64_t)count->trailer_count,
        count->header_hash,
        count->columns,
        count->headers,
        count->trailers,
        count->may_have_header,
        count->lacks_line_end,
    };
    for (size_t i = 0; (facts->counting || facts->suspicion) && i < COUNT(fields); i++)
        buffer_format(line, "%s:%" PRIx64, i ? "" : " content", fields[i]);
}

/* The text must be followed by something that is not a digit. */
static bool read_content(struct span text, struct content_facts *facts)
{
    uint64_t fields[CONTENT_FIELD_COUNT];
    for (size_t i = 0; i < COUNT(fields); i++) {
        struct span field = span_split(&text, ':');
        if (!span_is_hex(field))
            return false;
        fields[i] = strtoull(field.at, NULL, 16);
    }
    struct record_count count = { .format = (uint8_t)fields[2],
                                  .cut = (uint8_t)fields[3],
                                  .records = (int64_t)fields[4],
                                  .lines = (int64_t)fields[5],
                                  .trailer_count = (int64_t)fields[6],
                                  .header_hash = fields[7],
                                  .columns = (uint32_t)fields[8],
                                  .headers = (uint16_t)fields[9],
                                  .trailers = (uint16_t)fields[10],
                                  .may_have_header = fields[11],
                                  .lacks_line_end = fields[12] };
    *facts = (struct content_facts){ count, .counting = (uint8_t)fields[0], .suspicion = (uint8_t)fields[1],
                                     .is_plain_data = facts->is_plain_data };
    return !text.length && facts->counting <= COUNTING_UNAVAILABLE && facts->suspicion < SUSPICION_COUNT &&
           count.format <= RECORDS_PARQUET && count.cut <= CUT_FIXED_WIDTH && count.lines >= 0 &&
           count.records >= count.headers + count.trailers;
}

bool journal_recall(void *context, bool in_source, const char *path, struct cached_digests *cached)
{
    const struct journal *journal = context;
    char *key = xformat("%c%s", in_source ? 's' : 'f', path);
    const char *line = map_get(&journal->lines, key, strlen(key));
    free(key);
    if (!line)
        return false;
    cached->stamp = strtoull(line, NULL, 16);
    struct span rest = span_of(line);
    span_split(&rest, ' ');
    if (!span_number(span_split(&rest, ' '), &cached->read_at) || !cached->read_at)
        return false;
    for (span_split(&rest, ' '); rest.length;) {
        struct span item = span_split(&rest, ' ');
        struct digest digest;
        int64_t part_bytes = 0;
        if (span_equals_nocase(item, "data")) {
            cached->content.is_plain_data = true;
            continue;
        }
        if (span_starts_nocase(item, "content:"))
            return cached->digests.count &&
                   read_content(span_from(item, strlen("content:")), &cached->content);
        if (!method_from_name(span_split(&item, ':'), &digest.method) ||
            !span_number(span_split(&item, ':'), &part_bytes) ||
            text_from_base64(item, digest.bytes, sizeof digest.bytes) != digest.method.length)
            return false;
        digest.method.part_bytes = (uint64_t)part_bytes;
        PUSH(cached->digests, digest);
    }
    return cached->digests.count;
}

static void add_line(struct journal *journal, struct run *run, char side, const struct node *node)
{
    struct cached_digests *cached = &journal->cached;
    if (!results_digests(run, node, cached))
        return;
    struct buffer path = { 0 }, line = { 0 };
    node_path(&path, node, NULL);
    buffer_format(&line, "%c %" PRIx64 " %" PRId64 " ", side, cached->stamp,
                  cached->read_at ? cached->read_at : (int64_t)time(NULL));
    text_base64(&line, path.data, path.length);
    EACH (i, cached->digests) {
        const struct digest *digest = &cached->digests.items[i];
        buffer_format(&line, " %s:%" PRIu64 ":", method_name(digest->method).text, digest->method.part_bytes);
        text_base64(&line, digest->bytes, digest->method.length);
    }
    buffer_text(&line, cached->content.is_plain_data ? " data" : "");
    add_content(&line, &cached->content);
    buffer_format(&journal->pending, "%" PRIu64 " %s\n", checksum_of((struct span){ line.data, line.length }),
                  line.data);
    buffer_free(&path);
    buffer_free(&line);
}

static void stop_writing(struct journal *journal)
{
    if (journal->fd >= 0)
        close(journal->fd);
    journal->fd = -1;
    free(journal->path);
    journal->path = NULL;
}

static void start_writing(struct journal *journal)
{
    char *folder = path_folder(journal->path);
    path_make_folders(folder, 0700);
    free(folder);
    journal->fd = open(journal->path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    char first[sizeof FIRST_LINE] = "";
    ssize_t got = journal->fd < 0 || flock(journal->fd, LOCK_EX | LOCK_NB)
                      ? -1
                      : pread(journal->fd, first, sizeof first, 0);
    /* It may be another run's at this moment, or a later release's. */
    if (got < 0 || (got == sizeof first && memcmp(first, FIRST_LINE "\n", sizeof first) != 0) ||
        (got < (ssize_t)sizeof first && ftruncate(journal->fd, 0)))
        stop_writing(journal);
    buffer_text(&journal->pending, got == sizeof first ? "\n" : FIRST_LINE "\n");
}

static void write_pending(struct journal *journal)
{
    if (journal->fd >= 0 && journal->pending.length &&
        write(journal->fd, journal->pending.data, journal->pending.length) !=
            (ssize_t)journal->pending.length)
        stop_writing(journal);
    buffer_cut(&journal->pending, 0);
}

static void write_reads(struct journal *journal, struct run *run, char side)
{
    struct nodes files = { 0 };
    while (results_take_reads(run, &files)) {
        for (size_t i = 0; journal->path && i < files.count; i++)
            add_line(journal, run, side, files.items[i]);
        write_pending(journal);
    }
    write_pending(journal);
    free(files.items);
}

void journal_update(struct journal *journal, struct run *run)
{
    double now = clock_seconds();
    if (journal->path && (now < journal->started + START_AFTER_SECONDS || !state_wait()))
        return;
    if (!is_usable(journal))
        stop_writing(journal);
    if (journal->path && journal->fd < 0)
        start_writing(journal);
    write_reads(journal, run, 'f');
    if (run_source(run))
        write_reads(journal, run_source(run), 's');
    if (journal->fd >= 0 && now > journal->synced + SYNC_EVERY_SECONDS) {
        fdatasync(journal->fd);
        journal->synced = now;
    }
}

void journal_remove(struct journal *journal)
{
    if (is_usable(journal) && journal->fd < 0)
        journal->fd = open(journal->path, O_RDWR | O_CLOEXEC);
    if (journal->path && journal->fd >= 0 && !flock(journal->fd, LOCK_EX | LOCK_NB))
        unlink(journal->path);
    stop_writing(journal);
}

void journal_close(struct journal *journal)
{
    if (!journal)
        return;
    stop_writing(journal);
    free(journal->place);
    free(journal->source);
    map_free(&journal->lines);
    buffer_free(&journal->pending);
    free(journal->cached.digests.items);
    free(journal);
}
