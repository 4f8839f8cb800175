/* Files that a destination has already, and that differ from the source's. One is replaced only on request,
 * and never if a checksum file vouches for it and none does for the source's. */
#include "state.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static enum status status_of_source(const struct copier *copier, size_t index)
{
    const struct item *item = &copier->items.items[index];
    return item->earlier_error ? STATUS_ERROR : results_state(copier->run, item->node).status;
}

/* `rest` ends the sentence that says what is there. */
static void leave(struct replica *replica, size_t index, const char *rest)
{
    const struct slot *slot = &replica->slots[index];
    bool is_bad = !slot->is_link && status_of_source(replica->copier, index) == STATUS_MATCH;
    char *reason =
        slot->reason ? xformat("%s; it was left alone%s", slot->reason, rest)
        : slot->is_source
            ? xformat(
                  "the file in %s is a link to the source's own, which proves nothing; it was left alone%s",
                  replica->name, rest)
            : xformat("%swhat %s has differs from the source, and was left alone%s",
                      is_bad ? "the copy is bad: " : "", replica->name, rest);
    slot_finish(replica, index, slot->reason || slot->is_source ? COPY_RESULT_FAILED : COPY_RESULT_DIFFERS,
                reason);
    free(reason);
}

static void protect_if_listed(struct replica *replica, const struct reread *file)
{
    const struct copier *copier = replica->copier;
    bool is_listed = false;
    EACH (i, file->digests)
        is_listed |= fetch_is_listed_digest(copier->run, copier->items.items[file->index].node,
                                            &file->digests.items[i]);
    if (is_listed || !file->digests.count)
        leave(replica, file->index,
              is_listed ? ", since it matches the list" : ", since it may be what the list gives");
}

/* For a file whose source differs from a list. */
static void check_by_lists_of_source(struct replica *replica, size_t index)
{
    const struct copier *copier = replica->copier;
    struct methods methods = { 0 };
    struct reread file = { index };
    if (replica->slots[index].is_regular_file &&
        fetch_listed_methods(copier->run, copier->items.items[index].node, &methods))
        rereader_read(replica->rereader, &file, 1, &methods, protect_if_listed);
    else
        protect_if_listed(replica, &file);
    free(methods.items);
}

static void protect_if_it_matches(struct replica *replica, struct run *run, size_t index,
                                  struct verdict *verdict)
{
    const struct slot *slot = &replica->slots[index];
    char *path = item_path(replica->copier, index);
    const struct node *node = tree_find_scanned(run_tree(run), path);
    free(path);
    if (node)
        results_verdict(run, node, "", verdict);
    if (node && verdict->status == STATUS_MATCH) {
        const char *list = verdict_main_check(verdict)->sidecar;
        char *rest = xformat(", since it matches %s there, and no list vouches for the source's; remove it, "
                             "or give --ignore-sidecar",
                             list);
        leave(replica, index, rest);
        free(rest);
    } else if (!node || verdict->status == STATUS_PENDING ||
               (verdict->status == STATUS_ERROR && slot->is_regular_file && !slot->reason)) {
        leave(replica, index, ", since the checksum files there could not judge it");
    }
}

/* The destination may have a list that the source lacks, such as one that was written with the first copy. */
static void check_by_lists_of_destination(struct replica *replica, const struct indexes *doubtful)
{
    const struct copier *copier = replica->copier;
    const struct run_options *given = &copier->options.run;
    struct map only = { 0 };
    struct error err;
    EACH (i, *doubtful) {
        char *path = item_path(copier, doubtful->items[i]);
        *map_put(&only, path, strlen(path)) = replica;
        free(path);
    }
    const struct run_options options = { .ignored_sidecars = given->ignored_sidecars,
                                         .encoding = given->encoding,
                                         .columns = given->columns,
                                         .part_bytes = given->part_bytes,
                                         .jobs = given->jobs,
                                         .selection.only = &only };
    struct run *run = run_open(replica->path, &options, &err);
    if (run)
        run_request(run, &(struct request){ .folder = "", .recursive = true });
    while (run && !run_wait(run, 0.1) && !copier_is_cancelled(copier))
        continue;
    struct verdict verdict = { 0 };
    for (size_t i = 0; i < doubtful->count && !copier_is_cancelled(copier); i++) {
        if (run)
            protect_if_it_matches(replica, run, doubtful->items[i], &verdict);
        else
            slot_finish(replica, doubtful->items[i], COPY_RESULT_FAILED, err.text);
    }
    verdict_free(&verdict);
    run_close(run);
    map_free(&only);
}

/* Only its owner may enter it, since the files in it are no longer behind their own folders. */
static bool make_replaced_folder(struct replica *replica, struct error *err)
{
    int fd = destination_folder(&replica->to, REPLACED_FOLDER "/", err);
    if (fd < 0)
        return false;
    struct label now = label_time(time(NULL));
    for (char *colon; (colon = strchr(now.text, ':'));)
        *colon = '-'; /* FAT and SMB have no colons in names */
    replica->to.folder_changed = true;
    for (int number = 1;; number++) {
        char *path = number == 1 ? xformat(REPLACED_FOLDER "/%s", now.text)
                                 : xformat(REPLACED_FOLDER "/%s~%d", now.text, number);
        if (!mkdirat(fd, path_base(path), S_IRWXU)) {
            replica->replaced = path;
            return true;
        }
        int errnum = errno;
        free(path);
        if (errnum != EEXIST)
            return FAIL(err, errnum, "cannot make a folder in %s/" REPLACED_FOLDER, replica->name);
    }
}

/* Renames a file from one path in the destination to another with the same last name. */
static bool move_within(struct replica *replica, const char *from, const char *to, struct error *err)
{
    int folder_fd = destination_folder(&replica->to, from, err);
    int from_fd = folder_fd < 0 ? -1 : fcntl(folder_fd, F_DUPFD_CLOEXEC, 0);
    if (from_fd < 0)
        return folder_fd >= 0 && FAIL(err, errno, "cannot move %s in %s", from, replica->name);
    int to_fd = destination_folder(&replica->to, to, err);
    bool is_moved = to_fd >= 0 && (!os_move_new(from_fd, path_base(from), to_fd, path_base(to)) ||
                                   FAIL(err, errno, "cannot move %s in %s", from, replica->name));
    replica->to.folder_changed |= is_moved;
    close(from_fd);
    return is_moved;
}

/* If the copy is killed between the two renames, the old file is kept and the next run copies the new one. */
static void replace(struct replica *replica, size_t index)
{
    struct error err;
    if (!replica->replaced && !make_replaced_folder(replica, &err)) {
        slot_finish(replica, index, COPY_RESULT_FAILED, err.text);
        return;
    }
    char *path = item_path(replica->copier, index), *kept = path_join(replica->replaced, path);
    char *reason = xformat("it was replaced, and the old one is %s%s%s", replica->name,
                           span_ends_nocase(span_of(replica->name), "/") ? "" : "/", kept);
    if (!move_within(replica, path, kept, &err))
        slot_finish(replica, index, COPY_RESULT_FAILED, err.text);
    else if (replica->slots[index].is_link ? link_make(replica, index) : place_staged(replica, index))
        slot_finish(replica, index, COPY_RESULT_REPLACED, reason);
    else
        move_within(replica, kept, path, &err);
    free(reason);
    free(kept);
    free(path);
}

/* Returns whether the destination's own lists have yet to be asked. */
static bool check_by_source(struct replica *replica, size_t index)
{
    const struct copier *copier = replica->copier;
    const struct slot *slot = &replica->slots[index];
    enum status status = status_of_source(copier, index);
    bool is_known =
        slot->is_link || (copier->items.items[index].has_proof && !copier->items.items[index].failure);
    if (!is_known || (!slot->is_link && (status == STATUS_ERROR || status == STATUS_PENDING)))
        leave(replica, index, ", since the source's could not be judged");
    else if (status == STATUS_UNLISTED && copier->has_broken_list && !slot->is_source)
        leave(replica, index, ", since a checksum file of the source is broken, and may have listed it");
    else if (status == STATUS_MISMATCH && !slot->is_source)
        check_by_lists_of_source(replica, index);
    return slot->step == STEP_DECIDE && !slot->is_source &&
           (status == STATUS_UNLISTED || status == STATUS_MISMATCH);
}

void repair_replica(struct replica *replica)
{
    const struct copier *copier = replica->copier;
    struct indexes doubtful = { 0 };
    for (size_t i = 0; i < copier->items.count && !copier_is_cancelled(copier); i++)
        if (replica->slots[i].step == STEP_DECIDE && check_by_source(replica, i))
            PUSH(doubtful, i);
    if (doubtful.count && copier->options.repair)
        check_by_lists_of_destination(replica, &doubtful);
    free(doubtful.items);
    for (size_t i = 0; i < copier->items.count && !copier_is_cancelled(copier); i++) {
        const struct slot *slot = &replica->slots[i];
        if (slot->step != STEP_DECIDE)
            continue;
        if (!copier->options.repair)
            leave(replica, i, "; --repair replaces it");
        else if (copier->options.dry_run)
            slot_finish(replica, i, COPY_RESULT_WOULD_REPLACE, NULL);
        else
            replace(replica, i);
    }
}
