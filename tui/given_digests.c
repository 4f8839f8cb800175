/* Digests that the user pasted or typed. They outlive a run, or a mismatch would vanish when it starts again.
 */
#include "browser.h"

static void add(struct delivery *delivery, const char *path, const struct parsed_digest *digest,
                bool is_applied)
{
    EACH (i, delivery->given_digests) {
        struct given_digest *given = &delivery->given_digests.items[i];
        if (!strcmp(given->path, path)) {
            *given = (struct given_digest){ given->path, *digest, is_applied };
            return;
        }
    }
    PUSH(delivery->given_digests,
         (struct given_digest){ arena_text(&delivery->text, path), *digest, is_applied });
}

void given_digests_expect(struct delivery *delivery, struct node *node, const struct parsed_digest *digest)
{
    char *path = node_path_string(node);
    add(delivery, path, digest, true);
    run_expect(delivery->run, node, digest);
    free(path);
}

void given_digests_inherit(struct delivery *successor, const struct delivery *old)
{
    EACH (i, old->given_digests)
        add(successor, old->given_digests.items[i].path, &old->given_digests.items[i].digest, false);
}

bool given_digests_forget_reread(struct delivery *successor)
{
    size_t kept = 0, count = successor->given_digests.count;
    EACH (i, successor->given_digests)
        if (!path_set_covers(&successor->paths_to_reread, successor->given_digests.items[i].path))
            successor->given_digests.items[kept++] = successor->given_digests.items[i];
    successor->given_digests.count = kept;
    return kept < count;
}

bool given_digests_apply(struct delivery *delivery)
{
    bool has_applied = false;
    EACH (i, delivery->given_digests) {
        struct given_digest *given = &delivery->given_digests.items[i];
        struct node *node =
            given->is_applied ? NULL : tree_find_scanned(run_tree(delivery->run), given->path);
        if (node && node->kind == NODE_FILE && results_state(delivery->run, node).status) {
            run_expect(delivery->run, node, &given->digest);
            given->is_applied = has_applied = true;
        }
    }
    return has_applied;
}
