/* Which files are data, to be delivered, and which only describe it. */
#include "state.h"

#include "sumsight/sidecar_placement.h"

#include <string.h>

#define WITHHELD "withheld"

static bool is_faulty_sidecar(struct intake *intake, struct node *node)
{
    if (node->role == ROLE_DAMAGED_LIST)
        return true;
    return node->kind != NODE_FOLDER && node->kind != NODE_ABSENT &&
           (node->role == ROLE_FAILED_LIST || sidecar_name_of(node->name).naming) &&
           results_state(intake->source.run, node).status == STATUS_ERROR;
}

/* A list need not be named like one, and this file could not be looked into. Unless that was by accident, or
 * it was a list the last time, it is taken for data, so that one bad file does not stop a feed. */
static bool may_be_unread_sidecar(struct intake *intake, const struct item *item)
{
    struct node *node = item->node;
    return intake->options->allow_unlisted && node->kind == NODE_FILE && !node->claims &&
           (item->interrupted || item->seen.is_list) &&
           results_state(intake->source.run, node).status == STATUS_ERROR;
}

/* A file must not pass for unlisted because its checksum could not be read. That may be kept in a side
 * folder. */
static void hold_covered_paths(const struct node *sidecar, struct map *held)
{
    struct span subject = span_to(span_of(sidecar->name), sidecar_name_of(sidecar->name).subject_length);
    const struct node *named =
        subject.length < strlen(sidecar->name) ? node_child(sidecar->parent, subject) : NULL;
    struct buffer path = { 0 };
    node_path(&path, named ? named : described_folder_of(sidecar->parent), NULL);
    buffer_string(&path);
    SET_ADD(held, path.data);
    buffer_free(&path);
}

/* The event under which a file that is not data is logged. */
static const char *non_data_event_of(struct intake *intake, const struct item *item)
{
    const struct node *node = item->node;
    if (ready_is_marker(intake, node, item->result.path))
        return "marker";
    if (node->role == ROLE_SIGNATURE)
        return "signature";
    if (node->role == ROLE_LIST || node->role == ROLE_BAG_TAG || node->role == ROLE_OCFL_METADATA ||
        node->role == ROLE_IGNORED_LIST)
        return "sidecar";
    bool is_odd = node->kind == NODE_SPECIAL || span_starts_nocase(span_of(node->name), OWN_PREFIX);
    return is_odd && !node->claims ? "ignored" : NULL;
}

static bool is_included_by_name(const struct intake *intake, const char *path)
{
    EACH (i, intake->options->includes) {
        const char *given = intake->options->includes.items[i];
        given += span_starts_nocase(span_of(given), "./") ? 2 : *given == '/';
        if (!strcmp(given, path) || !strcmp(given, path_base(path)))
            return true;
    }
    return false;
}

/* A table of patients with a digest column, a README that gives one digest, or a control file that the
 * vendor lists among the data. */
static bool is_data_as_well(struct intake *intake, const struct item *item)
{
    const struct node *node = item->node;
    struct sidecar_name name = sidecar_name_of(node->name);
    if (node->role == ROLE_OCFL_METADATA)
        return node->claims || intake->options->allow_unlisted;
    if (!item->is_list)
        return false;
    /* Few vendors write a list in these forms only for machines to check. */
    bool is_for_people = span_among_nocase(path_extension(span_of(node->name)), "xlsx xlsm yaml yml");
    if ((name.control || is_for_people) && node->claims)
        return true;
    return fetch_list_holds_more(intake->source.run, node) &&
           (node->claims || (name.naming <= NAMED_MAYBE && name.control != CONTROL_STRONG));
}

bool role_is_withheld(const struct item *item)
{
    return item->non_data_event && !strcmp(item->non_data_event, WITHHELD);
}

/* Its damage as a list must not keep it from being delivered, and cannot be its outcome as well. */
static void report_damaged_list(struct intake *intake, const struct item *item)
{
    char *reason = xformat("%s, read as a checksum file: %s; if it is only data, give --ignore-sidecar",
                           item->result.path, results_sidecar(intake->source.run, item->node).problem);
    outcome_fail_run(intake, reason, true);
    free(reason);
}

void role_assign(struct intake *intake, struct item *item, struct map *held)
{
    struct node *node = item->node;
    const char *path = item->result.path;
    item->is_list =
        node->role == ROLE_LIST || node->role == ROLE_DAMAGED_LIST || node->role == ROLE_IGNORED_LIST;
    bool faulty = is_faulty_sidecar(intake, node) || may_be_unread_sidecar(intake, item);
    if (faulty)
        hold_covered_paths(node, held);
    item->is_list |= faulty && node->kind == NODE_FILE && item->seen.is_list;
    item->non_data_event = faulty ? NULL : non_data_event_of(intake, item);
    item->is_selected =
        item->non_data_event || faulty || node->kind == NODE_FOLDER || intake_includes(intake, path);
    if (node->kind != NODE_FILE || (item->non_data_event && !strcmp(item->non_data_event, "ignored")))
        return;
    bool is_wanted = is_data_as_well(intake, item) && intake_includes(intake, path) &&
                     !ready_is_marker(intake, node, path);
    if (faulty && is_wanted && node->claims) {
        report_damaged_list(intake, item);
        fetch_treat_as_data(intake->source.run, node);
    } else if (item->non_data_event && (is_included_by_name(intake, path) ||
                                        (is_wanted && (node->claims || intake->options->allow_unlisted)))) {
        item->non_data_event = NULL;
        item->needs_no_checksum = true;
        fetch_treat_as_data(intake->source.run, node);
    } else if (item->non_data_event && is_wanted && !times_unchanged_since_taken(item)) {
        item->non_data_event = WITHHELD;
        item->result.reason =
            "it serves as a checksum file, but holds other data too, and has no checksum itself; to have "
            "it delivered, name it with --include, or give --allow-unlisted";
    }
}
