/* Having the source's files read, each through a tee into the staging folders. */
#include "state.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* Files are started in groups, which saves waking a thread for each. Several groups are under way, so that
 * the pool is never idle, and large files are hashed side by side. */
#define GROUP_FILES 256
#define GROUP_BYTES ((int64_t)(16 * MIB))
#define GROUPS_UNDER_WAY 8

/* A file that is being written into one destination's staging folder. */
struct staged_copy {
    struct tee tee;
    struct staged_name name;
    struct replica *replica; /* NULL if no destination is to get the file */
};

struct reading {
    size_t index;
    struct buffer head;
    size_t copy_count;
    struct staged_copy copies[];
};

struct group {
    VECTOR(struct reading *) readings;
};

struct pass {
    struct copier *copier;
    struct indexes to_read;
    size_t next;
    struct group groups[GROUPS_UNDER_WAY];
    size_t first_group, group_count, group_limit, files_a_group;
    struct indexes *handed_over; /* for each replica */
    struct verdict verdict;
};

static enum step step_of(const struct copier *copier, size_t replica, size_t index)
{
    return copier->replicas[replica].refusal ? STEP_DONE : copier->replicas[replica].slots[index].step;
}

static size_t count_steps(const struct copier *copier, size_t index, enum step step)
{
    size_t count = 0;
    for (size_t replica = 0; replica < copier->replica_count; replica++)
        count += step_of(copier, replica, index) == step;
    return count;
}

static bool is_to_be_read(const struct copier *copier, size_t index, bool is_first)
{
    size_t undecided = 0;
    for (size_t replica = 0; replica < copier->replica_count; replica++)
        undecided +=
            step_of(copier, replica, index) == STEP_DECIDE && !copier->replicas[replica].slots[index].is_link;
    return count_steps(copier, index, STEP_WRITE) ||
           (is_first && (undecided || count_steps(copier, index, STEP_COMPARE)));
}

struct in_store_order {
    uint32_t order;
    size_t index;
};

static int by_store_order(const void *first, const void *second)
{
    const struct in_store_order *a = first, *b = second;
    return a->order != b->order ? ORDER(a->order, b->order) : ORDER(a->index, b->index);
}

static void list_files(struct pass *pass, bool is_first)
{
    struct copier *copier = pass->copier;
    const struct store *store = copier->tree->store;
    VECTOR(struct in_store_order) files = { 0 };
    EACH (i, copier->items)
        if (is_to_be_read(copier, i, is_first))
            PUSH(files, (struct in_store_order){ copier->items.items[i].node->store_order, i });
    if (store->is_serial || store->storage == STORAGE_SPINNING)
        SORT(files, by_store_order);
    EACH (i, files) {
        size_t index = files.items[i].index;
        int64_t size = MAX(copier->items.items[index].node->size, 0);
        size_t rereads = count_steps(copier, index, STEP_WRITE) + count_steps(copier, index, STEP_COMPARE);
        copier->source_bytes += size;
        copier->total_bytes += size * (int64_t)(1 + rereads);
        PUSH(pass->to_read, index);
    }
    copier->files_left += (int64_t)files.count;
    copier->is_planned = true;
    free(files.items);
}

static void ask_store_checksums(const struct pass *pass)
{
    struct nodes nodes = { 0 };
    EACH (i, pass->to_read)
        PUSH(nodes, pass->copier->items.items[pass->to_read.items[i]].node);
    fetch_ask_store_checksums(pass->copier->run, &nodes);
    free(nodes.items);
}

static void open_copy(struct staged_copy *copy, struct replica *replica, size_t index)
{
    const struct copier *copier = replica->copier;
    const struct node *node = copier->items.items[index].node;
    copy->replica = replica;
    copy->name = slot_staged_name(index);
    /* A server or an archive does not say where the holes are. */
    copy->tee.makes_holes = node->extra->attributes.hole_bytes || copier->tree->store->lists_facts;
    copy->tee.leaves_cache = true;
    copy->tee.to_create.folder_fd = replica->to.staging_fd;
    copy->tee.to_create.name = copy->name.text;
    copy->tee.to_create.mode = attributes_first_mode(copier, node);
}

static struct reading *new_reading(struct pass *pass, size_t index)
{
    struct copier *copier = pass->copier;
    size_t count = MAX(count_steps(copier, index, STEP_WRITE), 1);
    struct reading *reading = xcalloc(1, sizeof *reading + count * sizeof *reading->copies);
    struct tee *first = &reading->copies[0].tee;
    reading->index = index;
    reading->copy_count = count;
    for (size_t i = 0; i < count; i++)
        reading->copies[i].tee =
            (struct tee){ .fd = -1, .next = i + 1 < count ? &reading->copies[i + 1].tee : NULL };
    first->never_waits = true;
    for (size_t replica = 0, i = 0; replica < copier->replica_count; replica++) {
        enum step step = step_of(copier, replica, index);
        if (step == STEP_WRITE) {
            open_copy(&reading->copies[i++], &copier->replicas[replica], index);
            first->never_waits &= copier->replicas[replica].to.is_local;
        }
        if (step == STEP_COMPARE)
            PUSH(pass->handed_over[replica], index);
        first->is_optional |= step == STEP_COMPARE || step == STEP_DECIDE;
    }
    if (copier->heads)
        heads_load(copier->heads, copier->items.items[index].node, first, &reading->head);
    return reading;
}

static const char *keep_reason(struct pass *pass, const struct node *node)
{
    results_verdict(pass->copier->run, node, "", &pass->verdict);
    return arena_text(&pass->copier->text, pass->verdict.reason ? pass->verdict.reason : "it was not read");
}

static void hand_over(struct pass *pass, void (*take)(struct replica *, const struct indexes *))
{
    for (size_t replica = 0; replica < pass->copier->replica_count; replica++) {
        if (pass->handed_over[replica].count)
            take(&pass->copier->replicas[replica], &pass->handed_over[replica]);
        pass->handed_over[replica].count = 0;
    }
}

static void start_group(struct pass *pass)
{
    struct copier *copier = pass->copier;
    struct group *group = &pass->groups[(pass->first_group + pass->group_count++) % GROUPS_UNDER_WAY];
    fetch_hold(copier->run, true);
    for (int64_t bytes = 0; pass->next < pass->to_read.count && group->readings.count < pass->files_a_group &&
                            bytes < GROUP_BYTES;) {
        size_t index = pass->to_read.items[pass->next++];
        struct item *item = &copier->items.items[index];
        struct reading *reading = new_reading(pass, index);
        /* A read forgets this. */
        if (!item->earlier_error && results_state(copier->run, item->node).status == STATUS_ERROR)
            item->earlier_error = keep_reason(pass, item->node);
        fetch_start(copier->run, item->node, &reading->copies[0].tee);
        PUSH(group->readings, reading);
        bytes += MAX(item->node->size, 0);
    }
    fetch_hold(copier->run, false);
    hand_over(pass, replica_compare);
}

static bool has_every_copy_failed(const struct reading *reading)
{
    bool has_failed = true;
    for (size_t i = 0; i < reading->copy_count; i++)
        has_failed &= reading->copies[i].tee.errnum != 0;
    return has_failed;
}

/* Returns whether this read gave the proof. That of an earlier read must be the same, and is kept. */
static bool take_proof(struct pass *pass, const struct reading *reading)
{
    struct copier *copier = pass->copier;
    struct item *item = &copier->items.items[reading->index];
    struct digest digest;
    if (!results_digest(copier->run, item->node, method_of(PROOF_ALGORITHM), &digest) ||
        fetch_differs_from_store(copier->run, item->node)) {
        item->failure = has_every_copy_failed(reading) || copier_is_cancelled(copier)
                            ? ""
                            : keep_reason(pass, item->node);
        return false;
    }
    if (item->has_proof && memcmp(item->proof, digest.bytes, PROOF_BYTES) != 0) {
        item->failure = "it changed between two reads; copy it again once it is complete";
        return false;
    }
    if (!item->has_proof)
        memcpy(item->proof, digest.bytes, PROOF_BYTES);
    item->has_proof = true;
    return true;
}

/* Returns whether the staged file is whole. */
static bool close_copy(struct staged_copy *copy, size_t index, bool has_proof)
{
    struct replica *replica = copy->replica;
    const struct copier *copier = replica->copier;
    const struct item *item = &copier->items.items[index];
    struct tee *tee = &copy->tee;
    if (has_proof && tee->fd >= 0 && !tee->errnum) {
        bool has_mode = attributes_set_mode(copier, item->node, tee->fd, S_IRUSR);
        replica->slots[index].lacks_attributes = !attributes_set_time(copier, item, tee->fd) || !has_mode;
    }
    if (tee->fd >= 0 && close(tee->fd) && !tee->errnum)
        tee->errnum = errno;
    if (has_proof && !tee->errnum)
        return true;
    slot_discard_staged(replica, index);
    if (tee->errnum)
        slot_fail(replica, index, "write to", tee->errnum);
    else
        slot_finish(replica, index, copier_is_cancelled(copier) ? COPY_RESULT_STOPPED : COPY_RESULT_FAILED,
                    NULL);
    return false;
}

/* False if the run has stalled. Its threads may then still use the tees, so those are never freed. */
static bool finish_group(struct pass *pass)
{
    struct copier *copier = pass->copier;
    struct group *group = &pass->groups[pass->first_group];
    EACH (i, group->readings) {
        struct reading *reading = group->readings.items[i];
        if (!fetch_wait(copier->run, copier->items.items[reading->index].node))
            return false;
        bool has_proof = take_proof(pass, reading);
        for (struct staged_copy *copy = reading->copies; copy < reading->copies + reading->copy_count; copy++)
            if (copy->replica && close_copy(copy, reading->index, has_proof))
                PUSH(pass->handed_over[copy->replica - copier->replicas], reading->index);
        copier->files_left--;
        buffer_free(&reading->head);
        free(reading);
    }
    group->readings.count = 0;
    pass->first_group = (pass->first_group + 1) % GROUPS_UNDER_WAY;
    pass->group_count--;
    return true;
}

/* A file that is there already and differs is decided on once the source is judged. */
static void settle_comparison(struct replica *replica, size_t index)
{
    const struct copier *copier = replica->copier;
    const struct item *item = &copier->items.items[index];
    struct slot *slot = &replica->slots[index];
    if (!item->has_proof || (!slot->has_found && !slot->reason))
        slot_finish(replica, index,
                    item->failure && *item->failure ? COPY_RESULT_FAILED : COPY_RESULT_STOPPED, NULL);
    else if (slot->has_found && !memcmp(slot->found, item->proof, PROOF_BYTES))
        slot_finish(replica, index, COPY_RESULT_PRESENT, NULL);
    else
        slot->step = copier->options.repair && !copier->options.dry_run ? STEP_WRITE : STEP_DECIDE;
}

/* A spinning disk is slow to go from one large file to another. */
static bool has_spinning_disk(const struct copier *copier)
{
    bool is_spinning = copier->tree->store->storage == STORAGE_SPINNING;
    for (const struct replica *replica = copier->replicas; replica < copier->replicas + copier->replica_count;
         replica++)
        is_spinning |=
            !replica->refusal && replica->to.fd >= 0 && os_storage(replica->to.fd) == STORAGE_SPINNING;
    return is_spinning;
}

void read_pass(struct copier *copier, bool is_first)
{
    struct pass pass = { copier, .group_limit = has_spinning_disk(copier) ? 1 : GROUPS_UNDER_WAY };
    size_t open_files = os_descriptor_limit() / 4 / copier->replica_count;
    pass.group_limit = MAX(MIN(pass.group_limit, open_files), 1);
    pass.files_a_group = MAX(MIN(GROUP_FILES, open_files / pass.group_limit), 1);
    pass.handed_over = xcalloc(copier->replica_count, sizeof *pass.handed_over);
    list_files(&pass, is_first);
    if (is_first)
        ask_store_checksums(&pass);
    for (bool is_going = true; is_going;) {
        while (pass.group_count < pass.group_limit && pass.next < pass.to_read.count &&
               !copier_is_cancelled(copier))
            start_group(&pass);
        is_going = pass.group_count && finish_group(&pass);
        hand_over(&pass, replica_place);
    }
    for (size_t replica = 0; replica < copier->replica_count; replica++) {
        replica_wait(&copier->replicas[replica]);
        EACH (i, pass.to_read)
            if (step_of(copier, replica, pass.to_read.items[i]) == STEP_COMPARE)
                settle_comparison(&copier->replicas[replica], pass.to_read.items[i]);
        free(pass.handed_over[replica].items);
    }
    for (size_t i = 0; i < GROUPS_UNDER_WAY; i++)
        free(pass.groups[i].readings.items);
    free(pass.handed_over);
    free(pass.to_read.items);
    verdict_free(&pass.verdict);
}
