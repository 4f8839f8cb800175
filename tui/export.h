/* Deciding on a delivery, and writing a manifest or a report from the browser. */
#ifndef SUMSIGHT_TUI_EXPORT_H
#define SUMSIGHT_TUI_EXPORT_H

#include "browser.h"

/* export.c: the job. */
/* Writes what browser->export describes. */
void export_start(struct browser *browser);
/* For the main loop. Lends the terminal to an export that is ready to be signed. */
void export_update(struct browser *browser);
/* Remembers a file that the browser wrote, so that it does not count as new in a delivery. Does nothing if
 * `own` has no name. */
void export_note_own_file(struct browser *browser, struct own_file own);
void export_describe_progress(const struct export *export, struct buffer *out);

static inline bool export_is_report(const struct export_format *format)
{
    return format->method.algorithm == ALG_NONE;
}

/* export_manifest.c. Any thread. */
/* False if the columns name the algorithms. */
bool export_uses_algorithm(const struct export_settings *settings);
bool export_writes_into_folder(const struct export_format *format);
/* Free the manifest either way. */
bool export_choose_manifest(struct manifest *manifest, const struct export_format *format,
                            const struct export_settings *settings, struct error *err);
bool export_check_manifest(const struct export_format *format, const struct export_settings *settings,
                           struct error *err);
/* For a run of the manifest's own, which recalls the delivery's digests. */
struct run_options export_run_options(struct delivery *delivery, const struct manifest *manifest);
/* These two may wait. The second finds the folder, or for a bag its data/. */
struct run *export_open_run(const struct delivery *delivery, const struct run_options *options,
                            struct error *err);
struct node *export_listed_folder(const struct manifest *manifest, struct tree *tree, const char *folder,
                                  struct error *err);

/* export_name.c */
/* The name's ending comes before the menu's choice. A decision needs a report. */
struct export_format export_format_for_name(const struct export *export, const char *path);
bool export_is_in_a_delivery(const struct browser *browser, const char *path);
/* The caller frees these. The first is the folder's name and then `suffix`. The second follows the manifest's
 * format and algorithm, until the user types a name. */
char *export_path_with_suffix(const struct browser *browser, const char *suffix) NEVER_NULL;
char *export_suggested_path(const struct browser *browser) NEVER_NULL;

/* export_dialog.c: the questions. */
void export_prompt(struct browser *browser);
const char *export_why_not(struct browser *browser);
void export_command(struct browser *browser, struct buffer *line);
/* Asks where browser->export is to go, and suggests the folder's name and then `suffix`. */
void export_ask_for_path(struct browser *browser, const char *suffix);

/* sign_off.c */
void sign_off_prompt(struct browser *browser);
const char *sign_off_why_not(struct browser *browser);
void sign_off_command(struct browser *browser, struct buffer *line);
/* Once the report that carries a decision is written. */
void sign_off_written(struct browser *browser, struct delivery *delivery, const struct summary *summary);
/* For the main loop. */
void sign_off_update(struct browser *browser);
/* Who waives and signs off. */
const char *operator_name(const struct browser *browser);
/* Whether the summary's decision stands. An acceptance needs the totals that it was given with. */
bool sign_off_holds(const struct totals *signed_totals, const struct summary *summary);

/* waive.c */
/* For a job. Gives a run the waivers as they are stored now; on false it has none. */
bool waivers_reload(struct run *run, struct error *err);
void waive_chosen(struct browser *browser);
const char *waive_why_not(struct browser *browser);
void waive_command_line(struct browser *browser, struct buffer *line);

#endif
