#include "ocfl.h"

#include "../schedule.h"

#include <string.h>

#define INVENTORY "inventory.json"
#define OBJECT_DECLARATION "0=ocfl_object_"
#define ROOT_DECLARATION "0=ocfl_1."

static struct node *child_starting_with(const struct node *folder, const char *start)
{
    if (!node_is_scanned(folder))
        return NULL;
    size_t index = node_child_bound(folder, span_of(start));
    struct node *child = index < folder->extra->child_count ? folder->extra->children[index] : NULL;
    return child && !strncmp(child->name, start, strlen(start)) ? child : NULL;
}

static bool has_name_of_version(const struct node *folder)
{
    const char *name = folder->name;
    return folder->parent && name[0] == 'v' && name[1] && !name[1 + strspn(name + 1, "0123456789")];
}

/* An object that is itself called v1 has a declaration, or has versions in it. */
struct node *ocfl_object_of(struct node *folder)
{
    bool is_version = has_name_of_version(folder) && !child_starting_with(folder, OBJECT_DECLARATION) &&
                      (child_starting_with(folder->parent, OBJECT_DECLARATION) ||
                       node_child(folder->parent, span_of(INVENTORY)));
    return is_version ? folder->parent : folder;
}

bool ocfl_is_inventory(const struct node *node)
{
    return !strcmp(node->name, INVENTORY) &&
           child_starting_with(ocfl_object_of(node->parent), OBJECT_DECLARATION);
}

bool ocfl_is_content(const struct node *node)
{
    for (const struct node *folder = node->parent; folder && folder->parent; folder = folder->parent)
        if (has_name_of_version(folder->parent) &&
            child_starting_with(folder->parent->parent, OBJECT_DECLARATION))
            return true;
    return false;
}

/* `fault` is NULL for a file that is as the specification wants it. */
static void set_metadata_or_fault(struct run *run, struct node *node, const char *fault)
{
    tree_inspect(run->tree, &node, 1);
    if (node->kind != NODE_FILE || node->excluded)
        return;
    run_lock(run);
    if (fault) {
        run_set_failure(run, node, fault);
        node->details->fault = FAULT_DAMAGED_LIST;
    } else {
        node->role = ROLE_OCFL_METADATA;
        node->flags |= NODE_SEARCHED;
    }
    schedule_update(run, node);
    run_unlock(run);
}

/* A declaration holds its own name without the "0=", and a line end. */
static void check_declaration(struct run *run, struct node *declaration)
{
    tree_inspect(run->tree, &declaration, 1);
    bool is_sound = declaration->size < 0 || declaration->size == (int64_t)strlen(declaration->name) - 1;
    set_metadata_or_fault(run, declaration,
                          is_sound ? NULL : "an OCFL declaration must hold its own name without the \"0=\"");
}

static void require_digest_of_inventory(struct run *run, const struct node *folder)
{
    struct node *inventory = node_child(folder, span_of(INVENTORY));
    if (inventory && !child_starting_with(folder, INVENTORY "."))
        set_metadata_or_fault(run, inventory,
                              "the file with its digest, such as " INVENTORY
                              ".sha512, is not there; ask for it");
}

static void open_object(struct run *run, const struct node *folder, struct node *declaration)
{
    if (node_child(folder, span_of(INVENTORY)))
        check_declaration(run, declaration);
    else
        set_metadata_or_fault(run, declaration,
                              "it declares an OCFL object, but " INVENTORY " is not there; ask for it");
    require_digest_of_inventory(run, folder);
}

/* ocfl_layout.json, and copies of specifications, such as ocfl_1.1.txt and 0002-flat-layout.md. */
static bool describes_storage(const char *name)
{
    bool is_of_extension = strspn(name, "0123456789") == 4 && name[4] == '-';
    return !strcmp(name, "ocfl_layout.json") ||
           ((is_of_extension || !strncmp(name, "ocfl_", 5)) &&
            span_among_nocase(path_extension(span_of(name)), "md txt html"));
}

static void open_storage_root(struct run *run, const struct node *folder, struct node *declaration)
{
    check_declaration(run, declaration);
    for (size_t i = 0; i < folder->extra->child_count; i++)
        if (describes_storage(folder->extra->children[i]->name))
            set_metadata_or_fault(run, folder->extra->children[i], NULL);
}

static bool is_extension_of_storage_root(const struct node *folder)
{
    const struct node *above = folder->parent;
    return above && above->parent && !strcmp(above->name, "extensions") &&
           child_starting_with(above->parent, ROOT_DECLARATION);
}

void ocfl_open(struct run *run, struct node *folder)
{
    struct node *node;
    if ((node = child_starting_with(folder, OBJECT_DECLARATION)))
        open_object(run, folder, node);
    else if ((node = child_starting_with(folder, ROOT_DECLARATION)))
        open_storage_root(run, folder, node);
    else if (has_name_of_version(folder) && child_starting_with(folder->parent, OBJECT_DECLARATION))
        require_digest_of_inventory(run, folder);
    else if (is_extension_of_storage_root(folder) && (node = node_child(folder, span_of("config.json"))))
        set_metadata_or_fault(run, node, NULL);
}
