#include "bag.h"

#include "../schedule.h"
#include "input.h"
#include "ocfl.h"
#include "sumsight/overlay.h"

#include <inttypes.h>
#include <string.h>

bool bag_is_list_name(const char *name)
{
    struct span text = span_of(name);
    return span_equals_nocase(text, "fetch.txt") ||
           ((span_starts_nocase(text, "manifest-") || span_starts_nocase(text, "tagmanifest-")) &&
            span_ends_nocase(text, ".txt"));
}

bool bag_is_tag_name(const char *name)
{
    return bag_is_list_name(name) || !strcmp(name, "bagit.txt") || !strcmp(name, "bag-info.txt");
}

struct node *bag_declaration_for(const struct node *list)
{
    if (!bag_is_list_name(node_in_store(list)->name) || !node_is_scanned(list->parent))
        return NULL;
    return node_child(list->parent, span_of("bagit.txt"));
}

bool bag_read_tag_file(struct run *run, const struct node *node, struct bag_facts *facts, struct error *err)
{
    struct input input;
    bool read = input_open(&input, run, NULL, node, err) && bag_read_facts(&input.file.stream, facts, err);
    input_close(&input, run);
    return read;
}

static void read_tag_file(struct run *run, struct node *node, struct bag_facts *facts)
{
    struct error err;
    tree_inspect(run->tree, &node, 1);
    if (node->kind != NODE_FILE || node->excluded)
        return;
    bool read = bag_read_tag_file(run, node, facts, &err);
    run_lock(run);
    if (!read)
        run_set_failure(run, node, err.text);
    else if (facts->is_bag)
        node->role = ROLE_BAG_TAG;
    if (facts->is_bag)
        node->flags |= NODE_SEARCHED;
    run_unlock(run);
}

void bag_open(struct run *run, struct node *folder)
{
    struct node *declaration = node_child(folder, span_of("bagit.txt")),
                *info = node_child(folder, span_of("bag-info.txt"));
    if (!declaration || ocfl_is_content(declaration))
        return;
    struct bag_facts facts = { 0 };
    read_tag_file(run, declaration, &facts);
    if (facts.is_bag && info)
        read_tag_file(run, info, &facts);
    run_lock(run);
    struct folder_state *state = folder_state_of(run, folder);
    state->needs_whole_manifests = facts.needs_whole_manifests;
    if (facts.has_oxum && info && !run->options.tree.excludes.count) {
        state->bag = arena_alloc(&run->arena, sizeof facts);
        *state->bag = facts;
        PUSH(run->bags, folder);
    }
    run_unlock(run);
}

/* The payload files that one manifest lacks, though another has them. */
struct omissions {
    const struct sidecar *manifest;
    const struct node *first;
    int64_t count;
};

/* A resend's manifests list only what was resent. */
static bool is_payload_manifest(const struct node *node, const struct node *bag)
{
    return node && node->parent == bag && node->role == ROLE_LIST && !node_resent_file(node) &&
           bag_is_list_name(node->name) && span_starts_nocase(span_of(node->name), "manifest-");
}

static void find_omissions(struct omissions *omissions, const struct node *node)
{
    bool is_in_this = false, is_in_another = false;
    for (const struct claim *claim = node->claims; claim; claim = claim->next) {
        is_in_this |= claim->sidecar == omissions->manifest;
        is_in_another |= is_payload_manifest(claim->sidecar->node, omissions->manifest->node->parent);
    }
    if (is_in_another && !is_in_this && !omissions->count++)
        omissions->first = node;
    for (size_t i = 0; node_is_scanned(node) && i < node->extra->child_count; i++)
        find_omissions(omissions, node->extra->children[i]);
}

static void report_omissions(struct run *run, struct node *manifest, const struct omissions *omissions)
{
    struct buffer text = { 0 };
    buffer_text(&text, "it does not list ");
    node_path(&text, omissions->first, manifest->parent);
    if (omissions->count > 1)
        buffer_format(&text, " and %" PRId64 " more", omissions->count - 1);
    buffer_text(&text,
                ", but each payload manifest of a BagIt 1.0 bag must list every file; ask for it again");
    manifest->details->sidecar->problem = arena_text(&run->arena, text.data);
    manifest->role = ROLE_DAMAGED_LIST;
    buffer_free(&text);
    schedule_update(run, manifest);
}

void bag_check_manifests(struct run *run, struct node *folder)
{
    const struct node *data = node_child(folder, span_of("data"));
    if (!data || !folder_state_of(run, folder)->needs_whole_manifests)
        return;
    /* All are compared before any is marked, since two may each lack a file. */
    VECTOR(struct omissions) found = { 0 };
    for (size_t i = 0; i < folder->extra->child_count; i++) {
        const struct node *node = folder->extra->children[i];
        if (!is_payload_manifest(node, folder))
            continue;
        struct omissions omissions = { .manifest = node->details->sidecar };
        find_omissions(&omissions, data);
        if (omissions.count)
            PUSH(found, omissions);
    }
    EACH (i, found)
        report_omissions(run, found.items[i].manifest->node, &found.items[i]);
    free(found.items);
}

struct payload {
    int64_t files, bytes, listed_files, listed_bytes;
    bool explained;
};

static void sum_payload(void *context, struct node *node)
{
    struct payload *payload = context;
    if (node->kind == NODE_FOLDER) {
        payload->explained |= !node->details || !node->details->folder || !node->details->folder->wanted ||
                              node->status == STATUS_ERROR;
        return;
    }
    payload->explained |= node->kind != NODE_FILE || node->status == STATUS_MISMATCH;
    payload->files++;
    payload->bytes += node->size;
    payload->listed_files += node->claims != NULL;
    payload->listed_bytes += node->claims ? node->size : 0;
}

/* Payload-Oxum catches a file that vanished together with its line. A difference that a missing, damaged or
 * unlisted file already explains is not reported twice. */
void bag_check_oxum(struct run *run, struct node *folder)
{
    const struct bag_facts *facts = folder->details->folder->bag;
    struct node *data = node_child(folder, span_of("data")),
                *info = node_child(folder, span_of("bag-info.txt"));
    struct payload payload = { 0 };
    if (!data || !info->status || info->flags & NODE_SKIPPED)
        return;
    sum_payload(&payload, data);
    run_visit(data, sum_payload, &payload);
    if (payload.explained || (payload.files == facts->oxum_files && payload.bytes == facts->oxum_bytes) ||
        (payload.listed_files == facts->oxum_files && payload.listed_bytes == facts->oxum_bytes))
        return;
    char *text = xformat("Payload-Oxum promises %" PRId64 " byte%s in %" PRId64
                         " file%s, but data/ holds %" PRId64 " byte%s in %" PRId64 " file%s",
                         facts->oxum_bytes, label_plural(facts->oxum_bytes), facts->oxum_files,
                         label_plural(facts->oxum_files), payload.bytes, label_plural(payload.bytes),
                         payload.files, label_plural(payload.files));
    node_details_of(run, info)->bag_mismatch = arena_text(&run->arena, text);
    free(text);
    run_set_status(run, info, run_judge(run, info));
}
