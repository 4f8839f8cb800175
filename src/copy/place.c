/* What each destination's own thread does while the source is read: it syncs the staged files, reads them
 * back and renames them, and it reads the files that were there already. It takes all that have come since
 * its last turn, so that a slow sync is shared by more files. */
#include "state.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define FILES_A_TURN 8192

static struct indexes take_turn(struct replica *replica, struct indexes *queue)
{
    pthread_mutex_lock(&replica->lock);
    struct indexes all = *queue;
    *queue = (struct indexes){ 0 };
    pthread_mutex_unlock(&replica->lock);
    return all;
}

static void read_proofs(struct replica *replica, struct reread *files, size_t count, reread_fn *take)
{
    struct method proof = method_of(PROOF_ALGORITHM);
    rereader_read(replica->rereader, files, count, &(struct methods){ &proof, 1, 1 }, take);
}

static void keep_found(struct slot *slot, const struct reread *file)
{
    slot->has_found = true;
    memcpy(slot->found, file->digests.items[0].bytes, PROOF_BYTES);
}

static void note_present_file(struct replica *replica, const struct reread *file)
{
    struct slot *slot = &replica->slots[file->index];
    if (!file->failure)
        keep_found(slot, file);
    else if (!copier_is_cancelled(replica->copier))
        slot->reason = xformat("the file in %s cannot be compared: %s", replica->name, file->failure);
}

static void compare_files(struct replica *replica, const size_t *indexes, size_t count)
{
    struct reread *files = xcalloc(count, sizeof *files);
    for (size_t i = 0; i < count; i++)
        files[i].index = indexes[i];
    read_proofs(replica, files, count, note_present_file);
    free(files);
}

bool place_staged(struct replica *replica, size_t index)
{
    const struct node *node = replica->copier->items.items[index].node;
    struct staged_name name = slot_staged_name(index);
    struct error err;
    /* It had to be readable until now. */
    if (!(attributes_mode(node) & S_IRUSR) && !replica->copier->tree->store->lists_facts)
        replica->slots[index].lacks_attributes |=
            fchmodat(replica->to.staging_fd, name.text, attributes_mode(node), 0) != 0;
    char *path = item_path(replica->copier, index);
    int errnum = destination_move_in(&replica->to, name.text, path, node->name, &err);
    free(path);
    if (errnum < 0)
        slot_finish(replica, index, COPY_RESULT_FAILED, err.text);
    else if (errnum)
        slot_fail(replica, index, "put it in place in", errnum);
    return !errnum;
}

static void reject(struct replica *replica, const struct reread *file)
{
    char *reason = NULL;
    if (!file->failure) {
        keep_found(&replica->slots[file->index], file);
        reason = xformat(
            "the copy is bad: what was read back from %s is not what was written, so it was not put in place",
            replica->name);
    } else if (!copier_is_cancelled(replica->copier)) {
        reason = xformat("the copy in %s cannot be read back: %s", replica->name, file->failure);
    }
    slot_finish(replica, file->index,
                !file->failure ? COPY_RESULT_DIFFERS
                : reason       ? COPY_RESULT_FAILED
                               : COPY_RESULT_STOPPED,
                reason);
    slot_discard_staged(replica, file->index);
    free(reason);
}

static void place_if_sound(struct replica *replica, const struct reread *file)
{
    struct slot *slot = &replica->slots[file->index];
    const uint8_t *proof = replica->copier->items.items[file->index].proof;
    if (file->failure || memcmp(file->digests.items[0].bytes, proof, PROOF_BYTES) != 0)
        reject(replica, file);
    else if (slot->is_occupied)
        slot->step = STEP_DECIDE;
    else if (place_staged(replica, file->index))
        slot_finish(replica, file->index, COPY_RESULT_COPIED, NULL);
    else
        slot_discard_staged(replica, file->index);
}

static void place_files(struct replica *replica, const size_t *indexes, size_t count)
{
    struct staged_file *staged = xcalloc(count, sizeof *staged);
    struct reread *files = xcalloc(count, sizeof *files);
    size_t synced = 0;
    for (size_t i = 0; i < count; i++)
        staged[i] = (struct staged_file){ slot_staged_name(indexes[i]), 0666 };
    staging_sync_files(&replica->to, staged, count);
    for (size_t i = 0; i < count; i++) {
        if (!staged[i].errnum) {
            files[synced++] = (struct reread){ indexes[i], .is_staged = true };
            continue;
        }
        slot_fail(replica, indexes[i], "write to", staged[i].errnum);
        slot_discard_staged(replica, indexes[i]);
    }
    read_proofs(replica, files, synced, place_if_sound);
    free(files);
    free(staged);
}

static void work(void *context, void *queue, size_t count)
{
    (void)count;
    struct replica *replica = context;
    struct indexes all = take_turn(replica, queue);
    for (size_t first = 0; first < all.count && !copier_is_cancelled(replica->copier); first += FILES_A_TURN)
        (queue == &replica->to_place ? place_files : compare_files)(replica, all.items + first,
                                                                    MIN(all.count - first, FILES_A_TURN));
    free(all.items);
}

static void hand_over(struct replica *replica, struct indexes *queue, const struct indexes *more)
{
    pthread_mutex_lock(&replica->lock);
    bool has_turn_coming = queue->count;
    EACH (i, *more)
        PUSH(*queue, more->items[i]);
    pthread_mutex_unlock(&replica->lock);
    if (!has_turn_coming)
        thread_pool_add(replica->thread, work, replica, queue, 0);
}

void replica_place(struct replica *replica, const struct indexes *written)
{
    hand_over(replica, &replica->to_place, written);
}

void replica_compare(struct replica *replica, const struct indexes *present)
{
    hand_over(replica, &replica->to_compare, present);
}

void replica_wait(struct replica *replica)
{
    thread_pool_wait(replica->thread);
}
