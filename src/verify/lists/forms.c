#include "forms.h"

#include "../first_pass.h"
#include "../split/split.h"
#include "sumsight/encrypted.h"

/* Without --decrypt, intake would download an encrypted file on every run, only to say that it cannot check
 * it. */
static bool looks_for_encrypted(const struct run *run)
{
    return run->options.mode != RUN_INTAKE || run->options.decrypt;
}

/* Most files named .asc are signatures. */
static bool is_named_as_message(const struct node *node)
{
    return span_among_nocase(path_extension(span_of(node->name)), "gpg pgp");
}

/* A file that may not or cannot be read yet is judged by its name. */
static bool holds_message(struct run *run, const struct node *node)
{
    struct file file;
    /* Going back in a solid archive is slow, except to the signatures that its first pass kept. */
    if (run->tree->store->is_solid &&
        (first_pass_found_data(run, node) || node->size > (int64_t)ENCRYPTED_HEAD_BYTES))
        return true;
    if (run_reads_only_if_asked(run) || run->options.hooks || node->kind != NODE_FILE ||
        node_is_sequential(node) || !file_open(&file, run->tree, NULL, node, &(struct error){ 0 }))
        return is_named_as_message(node);
    file.stored.head_bytes = ENCRYPTED_HEAD_BYTES;
    struct reader reader;
    reader_open(&reader, &file.stream);
    struct span head = span_to(reader_peek(&reader, ENCRYPTED_HEAD_BYTES), ENCRYPTED_HEAD_BYTES);
    bool is_message = reader.failed ? is_named_as_message(node) : encrypted_content(head);
    reader_close(&reader);
    file_close(&file);
    return is_message;
}

static bool is_encrypted(void *context, struct node *node)
{
    struct run *run = context;
    run_lock(run);
    bool is_known = node->details && node->details->was_probed,
         is_message = is_known && node->details->is_encrypted;
    run_unlock(run);
    if (is_known)
        return is_message;
    tree_inspect(run->tree, &node, 1);
    if (!node->inspected || node->excluded || node->kind == NODE_FOLDER)
        return false;
    is_message = holds_message(run, node);
    run_lock(run);
    struct node_details *details = node_details_of(run, node);
    details->was_probed = true;
    details->is_encrypted = is_message;
    if (is_message && !run->options.decrypt)
        details->decrypt_problem = "give --decrypt to check it through gpg";
    run_unlock(run);
    return is_message;
}

static size_t find_joined(void *run, struct node *folder, struct span name, struct node *found[2])
{
    return split_find(run, folder, name, found);
}

struct other_forms forms_for_run(struct run *run)
{
    return (struct other_forms){ run, find_joined, looks_for_encrypted(run) ? is_encrypted : NULL };
}

void forms_explain_missing(struct run *run, struct node *missing)
{
    if (looks_for_encrypted(run) || !node_is_scanned(missing->parent))
        return;
    for (struct span rest = span_of(ENCRYPTED_ENDINGS), ending; (ending = span_word(&rest)).length;) {
        char *name = xformat("%s%.*s", missing->name, (int)ending.length, ending.at);
        const struct node *file = node_child(missing->parent, span_of(name));
        if (file && file->kind == NODE_FILE && is_named_as_message(file)) {
            char *reason =
                xformat("it is here only encrypted, as %s; give --decrypt to check it through gpg", name);
            node_details_of(run, missing)->cause = CAUSE_ENCRYPTED;
            missing->details->reason = arena_text(&run->arena, reason);
            free(reason);
        }
        free(name);
    }
}
