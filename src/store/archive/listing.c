/* The one listing of an archive, as far as it is the same for every format. */
#include "members.h"

#include <stdlib.h>
#include <string.h>

void archive_set_problem(struct archive_store *archive, struct member *member, enum archive_finding finding,
                         const char *problem)
{
    member->problem = arena_text(&archive->index.arena, problem);
    member->finding = (uint8_t)finding;
}

void archive_set_damage(struct archive_store *archive, enum archive_finding finding, const char *damage)
{
    if (archive->damage)
        return;
    archive->damage = arena_text(&archive->index.arena, damage);
    archive->finding = finding;
}

/* A member's content, whose failure the listing learns of even if the observer was the one to meet it. */
struct content {
    struct stream stream;
    struct cursor *cursor;
    bool has_failed;
    struct error *error;
};

static ssize_t read_content(struct stream *stream, void *data, size_t size, struct error *err)
{
    struct content *content = (struct content *)stream;
    ssize_t got = -1;
    if (!content->has_failed && archive_file_report_progress(content->cursor->input.file, 0, content->error))
        got = cursor_read(content->cursor, data, size, content->error);
    content->has_failed = got < 0;
    if (got < 0)
        *err = *content->error;
    return got;
}

bool archive_read_while_listing(struct cursor *cursor, struct span path, struct error *err)
{
    struct archive_store *archive = cursor->archive;
    struct archive_observer *observer = archive->file.observer;
    struct member *member = &archive->members.items[cursor->member];
    struct content content = { { read_content }, cursor, false, err };
    struct buffer name = { 0 }, kept = { 0 };
    if (observer && !archive->file.reports_progress_only && observer->read_member) {
        buffer_add(&name, path.at, path.length);
        observer->read_member(
            observer,
            &(struct archive_member){ path_base(name.data), member->size, cursor->member, &content.stream },
            &kept);
    }
    bool is_read = !content.has_failed && cursor_read_rest(cursor, err);
    if (is_read && kept.length)
        member->kept = (struct span){ xrealloc(kept.data, kept.length, 1), kept.length };
    else
        buffer_free(&kept);
    buffer_free(&name);
    return is_read;
}

static bool find_root(struct archive_store *archive, struct error *err)
{
    const struct index_entry *entry = archive->index.root;
    for (struct span rest = span_of(archive->folder); entry && rest.length;) {
        entry = index_find(&archive->index, entry, span_split(&rest, '/'));
        if (entry && entry->kind == INDEX_FAULTY)
            return FAIL(err, 0, "%s: %s", entry->name, entry->problem);
        entry = entry && entry->kind == INDEX_SYMBOLIC_LINK ? entry->link_target : entry;
    }
    archive->root = entry;
    if (!entry && archive->damage)
        return FAIL(err, 0, "%s", archive->damage);
    return (entry && entry->kind == INDEX_FOLDER) ||
           FAIL(err, 0, "the archive has no folder %s", archive->folder);
}

static bool list_now(struct archive_store *archive, struct error *err)
{
    archive->file.is_being_listed = true;
    bool is_listed = archive->format->list(archive, err);
    archive->file.is_being_listed = false;
    /* A change or a cancellation would otherwise pass for damage. */
    return archive_file_check_unchanged(&archive->file, err) &&
           archive_file_report_progress(&archive->file, 0, err) && is_listed &&
           index_finish(&archive->index, err) && find_root(archive, err);
}

void archive_list_once(struct archive_store *archive)
{
    struct error err;
    pthread_mutex_lock(&archive->listing_lock);
    if (!archive->is_listed && !list_now(archive, &err))
        archive->failure = arena_text(&archive->index.arena, err.text);
    archive->is_listed = true;
    pthread_mutex_unlock(&archive->listing_lock);
}

bool archive_problem_is_ambiguity(const char *problem)
{
    static const char *const phrases[] = { "programs differ",     "programs disagree",
                                           "has two names",       "its directory does not list",
                                           "two archives joined", "part of a split zip" };
    for (size_t i = 0; i < COUNT(phrases); i++)
        if (strstr(problem, phrases[i]))
            return true;
    return false;
}

/* Returns the finding, and for ARCHIVE_DAMAGED sets *err. */
static enum archive_finding check_member(struct archive_store *archive, struct cursor *cursor,
                                         uint32_t number, struct error *err)
{
    const struct member *member = &archive->members.items[number];
    if (member->problem) {
        error_set(err, 0, "%s", member->problem);
        return member->finding;
    }
    if (!cursor || !member->has_content)
        return ARCHIVE_INTACT;
    return cursor_start_member(cursor, number, err) && cursor_read_rest(cursor, err) ? ARCHIVE_INTACT
                                                                                     : ARCHIVE_DAMAGED;
}

static enum archive_finding check_archive(struct archive_store *archive, bool reads_members,
                                          struct error *err)
{
    archive_list_once(archive);
    if (archive->failure || archive->damage) {
        error_set(err, 0, "%s", archive->failure ? archive->failure : archive->damage);
        return !archive->failure              ? archive->finding
               : archive->index.has_met_limit ? ARCHIVE_PAST_LIMIT
                                              : ARCHIVE_DAMAGED;
    }
    /* A solid archive was read while it was listed, and a plain tar has no check on its content. */
    bool reads = reads_members && !archive->store.is_solid && archive->format != &tar_format;
    struct cursor *cursor = reads ? cursor_open(archive) : NULL;
    if (cursor)
        cursor->input.is_observed = true;
    enum archive_finding worst = ARCHIVE_INTACT;
    for (uint32_t number = 0; number < archive->members.count && worst != ARCHIVE_DAMAGED; number++) {
        enum archive_finding finding = check_member(archive, cursor, number, err);
        worst = MAX(worst, finding);
    }
    cursor_close(cursor);
    if (worst == ARCHIVE_DAMAGED)
        error_set(err, 0, "a file in the %s archive is %s: %s", archive->format->name,
                  archive_problem_is_ambiguity(err->text) ? "ambiguous" : "broken", err->text);
    return archive_file_check_unchanged(&archive->file, err) ? worst : ARCHIVE_DAMAGED;
}

enum archive_finding archive_store_check(struct store *store, bool reads_members, struct error *err)
{
    struct archive_store *archive = (struct archive_store *)store;
    enum archive_finding finding = check_archive(archive, reads_members, err);
    if (archive->file.is_on_server && !archive_file_is_in_place(&archive->file)) {
        error_set(err, 0, ARCHIVE_CHANGED);
        finding = ARCHIVE_DAMAGED;
    }
    archive_file_release(&archive->file);
    return finding;
}
