/* Judging a delivery together with its resends. They are laid over its tree before the run starts, so the run
 * itself sees one delivery. */
#ifndef SUMSIGHT_VERIFY_RESEND_H
#define SUMSIGHT_VERIFY_RESEND_H

#include "../state.h"
#include "sumsight/overlay.h"

struct resends {
    struct overlay overlay;
    VECTOR(struct run *) listings; /* that own the resends' trees */
    struct notices notices;        /* on where the files were put */
    bool is_in_use;                /* by a thread that is stuck on a mount, so it is never freed */
};

/* open.c. Lists each resend, and the delivery once for each, to decide where the files belong. It reads
 * checksum files and no data, and may take long. */
struct resends *resends_open(const char *place, const struct run_options *options, struct error *err);
/* Accepts NULL. */
void resends_close(struct resends *resends);

/* placement.c. Adds a resend's files to the overlay. `survey` is a finished run over the delivery and the
 * earlier resends, which has found their lists. */
void placement_add_resend(struct resends *resends, struct resend *resend, struct run *survey);

/* list_copies.c. Whether a resend's checksum file may take the place of `old`, one of the survey's, without
 * hiding any entry. If so, it adds the notices that go with that. */
bool list_copy_replaces(struct resends *resends, const struct resend *resend, const struct node *copy,
                        struct run *survey, const struct node *old);
/* Whether to replace a node of the survey could hide entries. */
bool list_copy_may_have_entries(struct run *survey, const struct node *node);
/* Whether a resend is a bag of only some files, and `copy` is its bag-info.txt. Its Payload-Oxum is then not
 * the delivery's, so it must not replace `old`. */
bool list_copy_is_of_smaller_bag(const struct resend *resend, const struct node *copy, struct run *survey,
                                 const struct node *old);
/* Parses a file of a tree. The caller frees *parsed. */
void list_copy_parse(const struct run *run, struct tree *tree, const struct node *node,
                     struct parsed *parsed);
/* Adds the path that an entry gives, with forward slashes. */
void list_copy_add_entry_path(struct buffer *out, const struct entry *entry);
/* Makes those entries of a resent list that name files of its resend lead to where those were put. `list` is
 * a node of the run, and the entries are not resolved yet. */
void list_copy_redirect_entries(const struct node *list, struct parsed *parsed);

/* other_form.c. `old` is the survey's node for the listed file that `file` stands for. If that is stored in
 * another form, this takes it out of the delivery, with a notice. No entry is lost by that. */
void other_form_hide(struct resends *resends, struct run *survey, const struct node *old,
                     const struct resent_file *file);

/* supersede.c */
/* A digest from the latest resend that gives one; or NULL. */
const struct claim *claims_latest_resent(const struct claim *claims);
bool claim_may_be_superseded(const struct claim *claim, const struct claim *correction);
/* Locked. For a mismatch: drops the claims that a later resend's list has corrected. False if none were. */
bool supersede_claims(struct run *run, struct node *node);
/* Locked. If so, it says nothing any more. */
bool claim_was_superseded(const struct node *node, const struct claim *claim);

#endif
