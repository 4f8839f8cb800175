/* An archive as a store. A node's store_order is the number of its member, or of its folder in the index. */
#include "members.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define HEAD_BYTES 512

enum archive_type archive_type_of_name(const char *name)
{
    struct span text = span_of(name), extension = path_extension(text);
    if (span_starts_nocase(span_of(path_base(name)), "._")) /* what macOS keeps beside a file */
        return ARCHIVE_NONE;
    if (span_equals_nocase(extension, "zip"))
        return ARCHIVE_ZIP;
    if (span_equals_nocase(extension, "7z"))
        return ARCHIVE_7Z;
    if (span_among_nocase(extension, "tar tgz tzst tbz tbz2 txz"))
        return ARCHIVE_TAR;
    bool is_compressed_tar =
        compression_of_name(text) && span_ends_nocase(span_to(text, text.length - extension.length), ".tar.");
    return is_compressed_tar ? ARCHIVE_TAR : ARCHIVE_NONE;
}

static bool has_at(struct span head, size_t offset, const char *signature)
{
    return span_equal(span_to(span_from(head, offset), strlen(signature)), span_of(signature));
}

enum archive_type archive_type_of_content(struct span head)
{
    enum { SEVEN_ZIP_HEADER_BYTES = 32 };
    if (has_at(head, 0, "PK\3\4") || has_at(head, 0, "PK\5\6"))
        return ARCHIVE_ZIP;
    if (has_at(head, 0, "7z\xbc\xaf\x27\x1c") && head.length >= SEVEN_ZIP_HEADER_BYTES)
        return ARCHIVE_7Z;
    return has_at(head, 257, "ustar") ? ARCHIVE_TAR : ARCHIVE_NONE;
}

/* Deflate cannot exceed 1,032 to 1, so only a deliberate bomb gets near it. */
int64_t archive_expansion_limit(int64_t size)
{
    return 4 * GIB + 2000 * MIN(size, (int64_t)1 << 50);
}

static uint64_t member_stamp(const struct archive_store *archive, uint32_t number)
{
    const int64_t facts[] = { (int64_t)archive->file.stamp, number };
    return store_stamp(facts, COUNT(facts));
}

static struct file_attributes attributes_of(const struct member *member)
{
    return (struct file_attributes){ .time = member->time,
                                     .denied = member->denied,
                                     .hole_bytes = member->is_sparse ? member->size : 0 };
}

static void describe_content(const struct archive_store *archive, const struct index_entry *found,
                             struct store_entry *entry)
{
    entry->order = found->number;
    if (found->kind == INDEX_FOLDER) {
        entry->kind = NODE_FOLDER;
        entry->id = (struct file_id){ (dev_t)-1, (ino_t)found->number + 1 };
        if (found->has_own_member)
            entry->attributes = attributes_of(&archive->members.items[found->own_member]);
        return;
    }
    const struct member *member = found->kind == INDEX_FILE ? &archive->members.items[found->number] : NULL;
    entry->problem = member ? member->problem : found->problem;
    entry->kind = found->kind == INDEX_SPECIAL ? NODE_SPECIAL : entry->problem ? NODE_FAULTY : NODE_FILE;
    if (member) {
        const int64_t facts[] = { member->size, member->time, member->offset };
        entry->size = member->size;
        entry->attributes = attributes_of(member);
        entry->host_independent_stamp = store_stamp(facts, COUNT(facts));
        entry->stamp = member_stamp(archive, found->number);
    }
}

/* A link that leaves the archive is faulty in the index, so that not even --follow-links follows it. */
static struct store_entry describe(const struct archive_store *archive, const struct index_entry *found,
                                   struct buffer *target)
{
    struct store_entry entry = { .name = found->name, .stamp = archive->file.stamp | 1 };
    if (found->kind == INDEX_DANGLING) {
        entry.kind = archive->damage ? NODE_FAULTY : NODE_ABSENT;
        entry.problem = archive->damage;
        entry.link = archive->damage ? LINK_NONE : LINK_DANGLING;
        return entry;
    }
    if (found->kind == INDEX_SYMBOLIC_LINK) {
        found = found->link_target;
        entry.link = index_is_within(found, archive->root)   ? LINK_INSIDE
                     : index_is_within(archive->root, found) ? LINK_ABOVE
                                                             : LINK_OUTSIDE;
    }
    if (entry.link == LINK_INSIDE) {
        buffer_cut(target, 0);
        index_path(target, found, archive->root);
        entry.target = buffer_string(target);
    }
    describe_content(archive, found, &entry);
    return entry;
}

static const struct index_entry *folder_of(struct archive_store *archive, const struct node *node,
                                           struct error *err)
{
    archive_list_once(archive);
    if (!archive->failure)
        return node->parent ? archive->index.folders.items[node->store_order] : archive->root;
    error_set(err, 0, "%s", archive->failure);
    return NULL;
}

static void add_chain(const struct archive_store *archive, const struct index_entry *first,
                      struct store_listing *listing)
{
    struct buffer target = { 0 };
    for (const struct index_entry *found = first; found; found = found->next) {
        struct store_entry entry = describe(archive, found, &target);
        listing->add(listing, &entry);
    }
    buffer_free(&target);
}

static bool list(struct store *store, const struct node *node, struct store_listing *listing,
                 struct error *err)
{
    struct archive_store *archive = (struct archive_store *)store;
    const struct index_entry *folder = folder_of(archive, node, err);
    if (!folder)
        return false;
    if (archive->damage && !archive->has_signature && !archive->members.count) /* so it hides no members */
        return FAIL(err, 0, "%s", archive->damage);
    add_chain(archive, folder->first_child, listing);
    if (!node->parent) {
        add_chain(archive, archive->index.unsafe, listing);
        listing->damage = archive->damage;
        listing->is_content_unreliable = archive->is_content_unreliable;
    }
    return true;
}

static bool inspect(struct store *store, struct folder_cache *cache, const struct node *node,
                    const char *name, bool follow, struct store_entry *entry, struct arena *text,
                    struct error *err)
{
    (void)cache, (void)follow;
    struct archive_store *archive = (struct archive_store *)store;
    const struct index_entry *folder = folder_of(archive, node, err);
    if (!folder)
        return false;
    const struct index_entry *found = index_find(&archive->index, folder, span_of(name));
    struct buffer target = { 0 };
    *entry = found ? describe(archive, found, &target) : (struct store_entry){ name, NODE_ABSENT };
    entry->target = entry->target ? arena_text(text, entry->target) : NULL;
    buffer_free(&target);
    return true;
}

static bool open_member(struct store_file *file, struct folder_cache *cache, struct error *err)
{
    (void)cache;
    const struct archive_store *archive = (struct archive_store *)file->store;
    file->fault = READ_REFUSED;
    if (file->node->kind != NODE_FILE)
        return FAIL(err, 0, "it is not a file");
    const struct member *member = &archive->members.items[file->node->store_order];
    file->size = member->size;
    file->time = member->time;
    file->stamp = member_stamp(archive, file->node->store_order);
    file->is_slow_to_seek =
        (int64_t)member->kept.length < member->size && (archive->store.is_solid || !member->is_stored);
    file->state = NULL;
    return true;
}

static bool check_unchanged(struct store_file *file, struct error *err)
{
    struct archive_store *archive = (struct archive_store *)file->store;
    bool is_unchanged = archive_file_check_unchanged(&archive->file, err);
    file->fault = archive->file.has_changed ? READ_CHANGED : READ_REFUSED;
    return is_unchanged;
}

static ssize_t read_member(struct store_file *file, void *data, size_t size, int64_t offset,
                           struct error *err)
{
    struct cursor *cursor = file->state;
    size_t length = 0;
    ssize_t got;
    do {
        got = cursors_read((struct archive_store *)file->store, &cursor, file->node->store_order,
                           (char *)data + length, size - length, offset + (int64_t)length, err);
        length += (size_t)MAX(got, 0);
    } while (got > 0 && length < size && file->store->ops->read_cached);
    file->state = cursor;
    if (got < 0)
        check_unchanged(file, err); /* a change is the better explanation */
    return got < 0 ? -1 : (ssize_t)length;
}

/* Only a member that fits is read, which takes no state. For those, passing them between threads would cost
 * more than reading them. */
static ssize_t read_cached(const struct store_file *file, void *data, size_t size, int64_t offset)
{
    if (!offset && file->size < (int64_t)size &&
        cursors_read_cached((struct archive_store *)file->store, file->node->store_order, data))
        return file->size;
    errno = EAGAIN;
    return -1;
}

static void close_member(struct store_file *file)
{
    cursors_release(file->state);
}

static bool is_in_place(struct store *store)
{
    return archive_file_is_in_place(&((struct archive_store *)store)->file);
}

static bool has_failed(struct store *store, struct error *err)
{
    return store_has_failed(((struct archive_store *)store)->file.store, err);
}

static void free_store(struct store *store)
{
    struct archive_store *archive = (struct archive_store *)store;
    for (struct cursor *cursor; (cursor = thread_slots_take_any(&archive->cursors));)
        cursor_close(cursor);
    EACH (i, archive->solid_cursors)
        cursor_close(archive->solid_cursors.items[i]);
    EACH (i, archive->members)
        free((char *)archive->members.items[i].kept.at);
    free(archive->solid_cursors.items);
    free(archive->members.items);
    free(archive->zip_members);
    index_close(&archive->index);
    archive_file_close(&archive->file);
    pthread_mutex_destroy(&archive->listing_lock);
    pthread_mutex_destroy(&archive->cursor_lock);
    free(archive->folder);
    free(store->location);
    free(archive);
}

static const struct store_ops archive_ops = {
    .list = list,
    .inspect = inspect,
    .open = open_member,
    .read = read_member,
    .close = close_member,
    .free = free_store,
    .check_unchanged = check_unchanged,
    .is_in_place = is_in_place,
    .has_failed = has_failed,
};

/* The name decides only where the start of the file does not: for a self-extracting zip, and an old or empty
 * tar. */
static bool choose_format(struct archive_store *archive, struct error *err)
{
    static const struct archive_format *const formats[] = {
        [ARCHIVE_ZIP] = &zip_format, [ARCHIVE_TAR] = &tar_format, [ARCHIVE_7Z] = &seven_zip_format
    };
    char bytes[HEAD_BYTES];
    struct span head = { bytes, (size_t)MIN(archive->file.size, HEAD_BYTES) };
    if (!head.length)
        return FAIL(err, 0, "the file is empty");
    if (!archive_file_read(&archive->file, bytes, head.length, 0, err))
        return false;
    enum archive_type type = archive_type_of_content(head);
    archive->starts_with_zip_record = has_at(head, 0, "PK");
    archive->compression = type ? COMPRESSION_NONE : compression_of_content(head);
    archive->has_signature = type || archive->compression;
    if (!type)
        type = archive->compression ? ARCHIVE_TAR : archive_type_of_name(archive->file.node->name);
    archive->format = formats[type];
    /* On a server, going from header to header of a plain tar would take a new transfer for each. */
    archive->store.is_solid = type == ARCHIVE_7Z || archive->compression || archive->file.is_slow_to_seek ||
                              (type == ARCHIVE_TAR && archive->file.store->is_server);
    return type || FAIL(err, 0, "it is not a folder, nor a zip, tar or 7z archive");
}

static void describe_store(struct archive_store *archive, const struct archive_place *place)
{
    const struct store *outer = place->outer;
    struct store *store = &archive->store;
    store->location = *place->folder ? path_join(place->location, place->folder) : xstrdup(place->location);
    store->ticks_per_second = 1;
    store->lists_facts = true;
    store->is_server = outer->is_server;
    store->bytes_in_flight = outer->bytes_in_flight;
    store->is_serial = archive->store.is_solid || archive->file.is_serial;
    /* Unpacking up to a member may take long, which the watchdog would take for a stall on a remote disk. */
    store->storage = archive->store.is_solid ? STORAGE_LOCAL : outer->storage;
    if (!store->is_serial && store->storage == STORAGE_LOCAL && archive->depth == 1 &&
        outer->ops->read_cached)
        archive->ops.read_cached = read_cached;
}

struct store *archive_store_open(const struct archive_place *place, struct error *err)
{
    const struct store *around = place->tree_store ? place->tree_store : place->outer;
    const struct archive_store *outer =
        around->ops->free == free_store ? (const struct archive_store *)around : NULL;
    struct archive_store *archive = xcalloc(1, sizeof *archive);
    archive->ops = archive_ops;
    archive->store.ops = &archive->ops;
    archive->depth = outer ? outer->depth + 1 : 1;
    archive->folder = xstrdup(place->folder);
    pthread_mutex_init(&archive->listing_lock, NULL);
    pthread_mutex_init(&archive->cursor_lock, NULL);
    bool is_open =
        archive_file_open(&archive->file, place, place->outer == around && around->is_server && !outer, err);
    if (is_open && archive->depth > ARCHIVE_NESTING_LIMIT)
        is_open = FAIL(err, 0, "archives are nested past the limit of %d", ARCHIVE_NESTING_LIMIT);
    if (!is_open || !choose_format(archive, err)) {
        free_store(&archive->store);
        return NULL;
    }
    index_budget_init(&archive->own_budget, archive->file.size);
    index_open(&archive->index, outer ? outer->index.budget : &archive->own_budget);
    describe_store(archive, place);
    return &archive->store;
}

uint64_t archive_store_stamp(const struct store *store)
{
    return ((const struct archive_store *)store)->file.stamp;
}
