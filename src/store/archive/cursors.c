/* Reading members at any offset, with cursors that only go forward.
 *
 * Going back in a solid archive means unpacking it from its start. Two things keep that rare. A cursor holds
 * on to the member that it is in, if that is small. And several cursors are kept, so that a caller who goes
 * back a few times in each member costs a few passes in all, and not a few for each member. */
#include "members.h"

#include <stdlib.h>
#include <string.h>

#define SOLID_CURSOR_LIMIT 6

struct cursor *cursor_open(struct archive_store *archive)
{
    struct cursor *cursor = archive->format->open_cursor(archive);
    cursor->archive = archive;
    cursor->input = archive_range(&archive->file, 0, archive->file.size);
    return cursor;
}

void cursor_close(struct cursor *cursor)
{
    if (!cursor)
        return;
    buffer_free(&cursor->replay);
    cursor->archive->format->close_cursor(cursor);
}

bool cursor_start_member(struct cursor *cursor, uint32_t number, struct error *err)
{
    if (!cursor->archive->format->start_member(cursor, number, err))
        return false;
    cursor->is_on_member = true;
    cursor->member = number;
    cursor->offset = 0;
    buffer_cut(&cursor->replay, 0);
    return true;
}

ssize_t cursor_read(struct cursor *cursor, void *data, size_t size, struct error *err)
{
    const struct archive_store *archive = cursor->archive;
    ssize_t got = archive->format->read(cursor, data, size, err);
    if (got <= 0)
        return got;
    if (archive->store.is_solid && !archive->file.is_being_listed &&
        archive->members.items[cursor->member].size <= ARCHIVE_REPLAY_BYTES)
        buffer_add(&cursor->replay, data, (size_t)got);
    cursor->offset += got;
    return got;
}

bool cursor_read_to(struct cursor *cursor, int64_t offset, struct error *err)
{
    char discarded[64 * KIB];
    ssize_t got = 1;
    while (cursor->offset < offset && got > 0) {
        if (!archive_file_report_progress(cursor->input.file, 0, err))
            return false;
        got = cursor_read(cursor, discarded, (size_t)MIN(offset - cursor->offset, (int64_t)sizeof discarded),
                          err);
    }
    return got >= 0;
}

bool cursor_read_rest(struct cursor *cursor, struct error *err)
{
    return cursor_read_to(cursor, INT64_MAX, err);
}

static bool can_replay(const struct cursor *cursor, uint32_t number, int64_t offset)
{
    return cursor->is_on_member && cursor->member == number && offset < (int64_t)cursor->replay.length;
}

static bool is_past(const struct cursor *cursor, uint32_t number, int64_t offset)
{
    return cursor->is_on_member && !can_replay(cursor, number, offset) &&
           (cursor->member == number ? cursor->offset > offset : cursor->member > number);
}

static bool can_reach(const struct cursor *cursor, uint32_t number, int64_t offset)
{
    return !cursor->archive->store.is_solid || !is_past(cursor, number, offset);
}

static bool is_further(const struct cursor *a, const struct cursor *b)
{
    return a->member != b->member ? a->member > b->member : a->offset > b->offset;
}

/* Locked. */
static struct cursor *remove_idle(struct archive_store *archive, size_t index)
{
    struct cursor **idle = archive->solid_cursors.items, *removed = idle[index];
    memmove(idle + index, idle + index + 1, (--archive->solid_cursors.count - index) * sizeof *idle);
    return removed;
}

/* The idle cursor that is nearest before the place, or NULL. */
static struct cursor *take_nearest(struct archive_store *archive, uint32_t number, int64_t offset)
{
    pthread_mutex_lock(&archive->cursor_lock);
    struct cursor **idle = archive->solid_cursors.items;
    size_t best = SIZE_MAX;
    EACH (i, archive->solid_cursors)
        if (can_reach(idle[i], number, offset) && (best == SIZE_MAX || is_further(idle[i], idle[best])))
            best = i;
    struct cursor *cursor = best == SIZE_MAX ? NULL : remove_idle(archive, best);
    pthread_mutex_unlock(&archive->cursor_lock);
    return cursor;
}

static struct cursor *take_cursor(struct archive_store *archive, uint32_t number, int64_t offset)
{
    struct cursor *cursor = archive->store.is_solid ? take_nearest(archive, number, offset)
                                                    : thread_slots_swap(&archive->cursors, NULL);
    return cursor ? cursor : cursor_open(archive);
}

void cursors_release(struct cursor *cursor)
{
    if (!cursor)
        return;
    struct archive_store *archive = cursor->archive;
    if (!archive->store.is_solid) {
        cursor->is_on_member = false;
        cursor_close(thread_slots_swap(&archive->cursors, cursor));
        return;
    }
    pthread_mutex_lock(&archive->cursor_lock);
    struct cursor *oldest =
        archive->solid_cursors.count == SOLID_CURSOR_LIMIT ? remove_idle(archive, 0) : NULL;
    PUSH(archive->solid_cursors, cursor);
    pthread_mutex_unlock(&archive->cursor_lock);
    cursor_close(oldest);
}

static bool move_to(struct cursor *cursor, uint32_t number, int64_t offset, struct error *err)
{
    struct archive_store *archive = cursor->archive;
    bool is_in_member = cursor->is_on_member && cursor->member == number && cursor->offset <= offset;
    cursor->input.is_observed = archive->store.is_solid;
    bool has_moved = is_in_member || cursor_start_member(cursor, number, err);
    if (has_moved && offset > cursor->offset && archive->members.items[number].is_stored &&
        !archive->store.is_solid) {
        archive->format->skip(cursor, offset - cursor->offset);
        cursor->offset = offset;
    }
    has_moved = has_moved && cursor_read_to(cursor, offset, err);
    cursor->input.is_observed = false;
    return has_moved;
}

static ssize_t copy_from(struct span bytes, void *data, size_t size, int64_t offset)
{
    size = MIN(size, bytes.length - (size_t)offset);
    memcpy(data, bytes.at + offset, size);
    return (ssize_t)size;
}

ssize_t cursors_read(struct archive_store *archive, struct cursor **cursor, uint32_t number, void *data,
                     size_t size, int64_t offset, struct error *err)
{
    const struct member *member = &archive->members.items[number];
    if (offset < (int64_t)member->kept.length)
        return copy_from(member->kept, data, size, offset);
    /* An empty member has a check too, which a solid archive's listing has made already. */
    if (offset >= member->size && (member->size || archive->store.is_solid))
        return 0;
    if (*cursor && !can_reach(*cursor, number, offset)) {
        cursors_release(*cursor);
        *cursor = NULL;
    }
    if (!*cursor)
        *cursor = take_cursor(archive, number, offset);
    if (can_replay(*cursor, number, offset))
        return copy_from((struct span){ (*cursor)->replay.data, (*cursor)->replay.length }, data, size,
                         offset);
    ssize_t got = move_to(*cursor, number, offset, err) ? cursor_read(*cursor, data, size, err) : -1;
    if (got < 0) {
        cursor_close(*cursor);
        *cursor = NULL;
    }
    return got;
}

bool cursors_read_cached(struct archive_store *archive, uint32_t number, char *data)
{
    struct error err;
    size_t size = (size_t)archive->members.items[number].size;
    struct cursor *cursor = take_cursor(archive, number, 0);
    cursor->input.must_not_wait = true;
    ssize_t got = cursor_start_member(cursor, number, &err) ? 1 : -1;
    while (got > 0)
        got = cursor_read(cursor, data + cursor->offset, size - (size_t)cursor->offset, &err);
    cursor->input.must_not_wait = false;
    if (got < 0)
        cursor_close(cursor);
    else
        cursors_release(cursor);
    return !got;
}
