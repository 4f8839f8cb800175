#include "publish.h"

#include "../markers.h"
#include "../resend/resend.h"
#include "../schedule.h"
#include "covered_rules.h"
#include "description.h"
#include "forms.h"
#include "ocfl.h"
#include "relocations.h"
#include "strays.h"
#include "sumsight/overlay.h"

#include <string.h>

static void attach_claims(struct request_state *request, struct node *node, struct claim *claims,
                          struct sidecar *sidecar)
{
    run_add_claims(request->run, node, claims, sidecar);
    if (node->flags & NODE_PLANNED) {
        sidecar->in_scope = true;
        schedule_update(request->run, node);
    } else if (!node->status) {
        PUSH(request->claimed, node);
    }
}

void load_attach_unmatched(struct request_state *request, const struct unmatched_entry *entry,
                           struct sidecar *sidecar)
{
    struct run *run = request->run;
    struct node *node = run_absent_node(run, entry->folder, entry->name);
    if (run->options.tree.excludes.count)
        node->excluded = entry->excluded || node_matches(&run->options.tree.excludes, node);
    if (!entry->missing && !node->excluded)
        run_set_failure(run, node, entry->reason ? entry->reason : "the entry cannot be followed");
    else if (entry->reason)
        node_details_of(run, node)->reason = arena_text(&run->arena, entry->reason);
    if (!entry->missing && !node->excluded && !entry->unreadable)
        node->details->fault = FAULT_ENTRY;
    if (entry->missing)
        forms_explain_missing(run, node);
    attach_claims(request, node, entry->claims, sidecar);
}

static bool could_cover_named_files(const struct request_state *request, const struct node *node)
{
    EACH (i, request->what.files)
        if (sidecar_could_cover(node, request->what.files.items[i]))
            return true;
    return false;
}

/* Locked. */
static void publish_list(struct request_state *request, struct load *load)
{
    struct run *run = request->run;
    struct parsed *parsed = &load->parsed;
    struct buffer path = { 0 };
    node_path(&path, load->node, NULL);
    struct sidecar *sidecar = node_details_of(run, load->node)->sidecar = run_new_sidecar(run, path.data);
    buffer_free(&path);
    description_keep(run, sidecar, parsed);
    sidecar->node = load->node;
    sidecar->is_signed = load->is_signed;
    sidecar->is_untrusted = load->untrusted;
    sidecar->was_named = load->options.assume_list;
    sidecar->resend_number = node_resent_file(load->node) ? node_resent_file(load->node)->resend->number : 0;
    sidecar->signer = load->signer.length ? arena_text(&run->arena, load->signer.data) : NULL;
    sidecar->problem =
        load->role == ROLE_LIST
            ? NULL
            : arena_text(&run->arena, parsed->problem.length
                                          ? parsed->problem.data
                                          : "it is named like a checksum file, but lists no files; ask for "
                                            "the whole list, or set it aside with --ignore-sidecar");
    if (load->role == ROLE_FAILED_LIST)
        return;
    PUSH(run->sidecars, sidecar);
    if (parsed->marker == MARKER_WITH_DIGEST_OR_ID)
        markers_add(run, sidecar, parsed);
    sidecar->is_placed = load->is_stray;
    strays_note_list(run, &load->location, parsed);
    arena_adopt(&run->arena, &parsed->claims);
    sidecar->counts = parsed->counts;
    sidecar->in_scope = load->options.assume_list || load->node->status;
    if (parsed->notices.count) {
        sidecar->notices = arena_alloc(&run->arena, sizeof *sidecar->notices);
        *sidecar->notices = parsed->notices;
        parsed->notices = (struct notices){ 0 };
    }
    EACH (i, parsed->entries) {
        const struct entry *entry = &parsed->entries.items[i];
        if (entry->node && entry->relocation)
            relocation_add(run, &load->location, entry);
        if (entry->node)
            attach_claims(request, entry->node, entry->claims, sidecar);
        run_yield_lock(run, i);
    }
    EACH (i, parsed->unmatched) {
        load_attach_unmatched(request, &parsed->unmatched.items[i], sidecar);
        run_yield_lock(run, i);
    }
}

static void publish_uncovered(struct request_state *request, struct load *load)
{
    struct run *run = request->run;
    struct node *node = load->node;
    run_lock(run);
    node->flags |= NODE_SEARCHED;
    if (load->parsed.is_meant_as_list && !load->is_ignored && (!load->role || load->role == ROLE_FAILED_LIST))
        PUSH(run->lists_without_entries, node);
    if (!load->role && !load->parsed.unreadable) {
        run_unlock(run);
        return;
    }
    if (load->stamp && !(node->flags & NODE_READ))
        node->stamp = load->stamp;
    bool is_list = load->parsed.unreadable ? sidecar_name_of(load->options.name).naming == NAMED_SIDECAR
                                           : load->role != ROLE_SIGNATURE;
    if (load->holds_more)
        node_details_of(run, node)->holds_more = true;
    if (load->is_ignored && is_list) {
        node->role = ROLE_IGNORED_LIST;
        node_details_of(run, node)->has_no_entries = load->role == ROLE_FAILED_LIST;
        PUSH(run->left_out, node);
        schedule_update(run, node);
        run_unlock(run);
        return;
    }
    if (load->role)
        node->role = (uint8_t)load->role;
    if (load->parsed.unreadable)
        run_set_failure(run, node, load->parsed.problem.data);
    if (load->role && load->role != ROLE_SIGNATURE)
        publish_list(request, load);
    bool troubled =
        load->parsed.unreadable || load->role == ROLE_DAMAGED_LIST || load->role == ROLE_FAILED_LIST;
    if (troubled && (load->options.assume_list || could_cover_named_files(request, node)))
        request_add_node(request, node);
    schedule_update(run, node);
    schedule_submit(run);
    run_unlock(run);
}

/* Locked. */
static void use_covered_list(struct request_state *request, struct load *load,
                             const struct notice_topic *why_unused)
{
    static const struct notice_topic damaged = { NOTICE_UNUSED,
                                                 "damaged entries, or totals that differ, are in",
                                                 "listed file" };
    struct run *run = request->run;
    struct node *node = load->node;
    if (load->is_ignored) {
        PUSH(run->left_out, node);
    } else if (why_unused) {
        run_add_notice(run, node, why_unused);
    } else if (load->stamp && node->flags & NODE_READ && load->stamp != node->stamp) {
        run_set_failure(run, node, CHANGED_BETWEEN_READS);
    } else {
        node->stamp = load->stamp ? load->stamp : node->stamp;
        if (load->role == ROLE_DAMAGED_LIST) /* the file keeps its own verdict */
            run_add_notice(run, node, &damaged);
        load->role = ROLE_LIST;
        publish_list(request, load);
    }
}

static bool any_entry_may_be_file(const struct parsed *parsed)
{
    EACH (i, parsed->entries)
        if (parsed->entries.items[i].node || file_name_is_plausible(span_of(parsed->entries.items[i].name)))
            return true;
    return false;
}

/* Locked. An object's declaration says what its inventory.json is, so that cannot pass for data. */
static void report_damaged_inventory(struct request_state *request, struct load *load)
{
    if (!load->parsed.problem.length)
        buffer_text(&load->parsed.problem, "it cannot be read as an OCFL inventory; ask for it again");
    load->node->role = (uint8_t)(load->role = ROLE_DAMAGED_LIST);
    load->node->stamp = load->stamp && !(load->node->flags & NODE_READ) ? load->stamp : load->node->stamp;
    publish_list(request, load);
}

/* For a covered file. NULL if its entries are to be used, or if it has none to tell of. */
static const struct notice_topic *why_entries_are_unused(const struct load *load, bool is_list)
{
    static const struct notice_topic not_signed = {
        NOTICE_UNUSED, "entries were found but not used, because no signature vouches for them, in",
        "listed file"
    };
    static const struct notice_topic foreign = {
        NOTICE_UNUSED, "entries were found but not used, because few of them lead to files, in", "listed file"
    };
    if (!is_list)
        return load->resembles_list && !load->is_ignored ? &foreign : NULL;
    if (load->untrusted)
        return &not_signed;
    return covered_is_believed(load->run, &load->location, &load->parsed) ? NULL : &foreign;
}

static void publish_covered(struct request_state *request, struct load *load)
{
    struct run *run = request->run;
    struct node *node = load->node;
    bool is_list = load->role == ROLE_LIST || load->role == ROLE_DAMAGED_LIST;
    const struct notice_topic *why_unused = why_entries_are_unused(load, is_list);
    bool has_entries = is_list || any_entry_may_be_file(&load->parsed);
    run_lock(run);
    node->flags &= ~NODE_HAS_ENTRIES;
    node->flags |= (load->parsed.unreadable ? 0 : NODE_SEARCHED) | (has_entries ? NODE_HAS_ENTRIES : 0);
    if (load->role != ROLE_LIST && !load->is_ignored && !load->parsed.unreadable && ocfl_is_inventory(node))
        report_damaged_inventory(request, load);
    else if (is_list || why_unused)
        use_covered_list(request, load, why_unused);
    else if (load->parsed.unreadable)
        run_set_failure(run, node, load->parsed.problem.data);
    node->flags &= ~NODE_AWAITS_SEARCH;
    schedule_update(run, node);
    schedule_submit(run);
    run_unlock(run);
}

void publish_load(struct request_state *request, struct load *load)
{
    if (load->is_covered)
        publish_covered(request, load);
    else
        publish_uncovered(request, load);
}
