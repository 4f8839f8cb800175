/* The browser's state. Keys become actions, actions change this state, and drawing only reads it.
 *
 * All of it belongs to the main thread, which never touches a disk or a server: whatever might wait is a job.
 * It reads the run on screen through sumsight/results.h. */
#ifndef SUMSIGHT_TUI_BROWSER_H
#define SUMSIGHT_TUI_BROWSER_H

#include "sumsight/ledger.h"
#include "sumsight/tui.h"
#include "view.h"

#include <stdlib.h>
#include <string.h>

#define RATE_SAMPLES 16

/* A folder that the run was asked to verify. */
struct folder_request {
    char *folder;
    bool recursive;
};

struct given_digest {
    const char *path;
    struct parsed_digest digest;
    bool is_applied; /* the run has it */
};

/* One run, and what is needed to start it again. */
struct delivery {
    char *root;       /* a location */
    char *entered_as; /* of an archive that was opened from its row: that row's place, which may be a link */
    struct run *run;
    struct run_options options;
    struct request operands; /* files or lists from the command line */
    struct strings lists;
    VECTOR(struct given_digest) given_digests;
    VECTOR(struct folder_request) folder_requests;
    struct nodes downloads; /* asked for, and perhaps not listed in full yet */
    struct arena text;

    struct saved_report *saved;
    const char *failure; /* of a placeholder: why its server could not be opened */
    struct journal *journal;
    double journal_at;
    struct delivery *predecessor;        /* its digests are reused, except for `paths_to_reread` */
    struct delivery *second_predecessor; /* likewise: a comparison that was made meanwhile */
    const char *path_in_predecessor;     /* of its root, if that is a subfolder there */
    struct map paths_to_reread;
    const char *ordinary_root; /* of a comparison: the root of the delivery that Esc goes back to */

    struct map types;        /* node -> its content type, as libmagic names it */
    struct map ledger_marks; /* node -> struct ledger_mark */
    struct tree_listing listing;
    struct progress progress;
    struct summary summary;      /* as of `summary_generation`; see delivery_summary */
    uint64_t summary_generation; /* a generation of the run */
    struct decision decision;
    uint64_t sign_off_at_input;  /* if no key follows that input, the sign-off opens once the run is idle */
    struct totals signed_totals; /* when that decision was made */
    char *waiver_trouble;        /* why the waivers could not be loaded, until that has been shown */
    struct {
        struct map records;  /* folder -> what was last saved for it */
        uint64_t generation; /* these two are as they were when it was last recorded */
        enum status archive_status;
    } history;
    int64_t started_at;
    struct stalls stalls;
    enum status archive_status; /* the problem that another delivery has with this one's archive, if any */
    int references;             /* the browser's list, jobs, and a successor that reuses its digests */

    bool is_on_server, is_in_archive;
    /* A placeholder is on screen until the server that was named at the start has answered. It is an empty
     * saved report, so nothing can be read through it. */
    bool is_placeholder;
    bool chosen;          /* the user asked to verify it, and did not just browse through it */
    bool is_retired;      /* a comparison that was left, and is kept for the exit status */
    bool repeats_failure; /* a comparison that took the place of one with problems */
    bool started, paused, resumed, retried, strict, has_downloads;
    bool was_restarted, can_resume, journal_busy, journal_done;
};

typedef void answer_fn(struct browser *browser, const char *text);
typedef void choice_fn(struct browser *browser, size_t index);

enum dialog_kind { NO_DIALOG, PROMPT, QUESTION, MENU, HELP, DETAILS, RESULT, HISTORY };

struct dialog {
    enum dialog_kind kind;
    uint64_t serial; /* lets a job that ends late tell whether its dialog is still the open one */
    char *title;
    struct buffer input;
    size_t caret;
    bool untouched; /* the input is still the suggestion, which typing replaces */
    bool completes, live;
    bool may_be_empty;
    /* Optional. Adds what is shown above a prompt, for the input as it stands. */
    void (*explain)(struct browser *browser, const char *input, struct buffer *out);
    bool takes_places; /* the answer is for typed_place, not for typed_path */
    answer_fn *on_answer;
    choice_fn *on_choice, *on_refusal;
    choice_fn *on_tab; /* optional, for a prompt that does not complete */
    VECTOR(char *) items;
    VECTOR(char *) values;
    size_t selected, scroll;
};

struct export_format {
    const char *name;
    struct method method; /* zeroed for a report */
};

/* The export that is being asked about, or is running. */
struct export
{
    size_t first_choice; /* at the top of the menu */
    struct export_format format;
    struct buffer suggestion;
    char *path;               /* NULL for the clipboard */
    struct decision decision; /* if it is a sign-off */
    struct arena text;        /* names and notes, kept for as long as the browser runs */
    struct export_job *job;   /* while one runs */
};

struct browser {
    struct tui_start start;
    VECTOR(struct delivery *) deliveries;
    struct view view;
    struct dialog dialog;
    struct export export;
    const char *operator_name; /* who last signed off; NULL until then */
    struct {
        struct waiver_job *draft; /* while its question is open */
        size_t changes;           /* under way */
    } waivers;
    struct viewer *viewer; /* while it is open */
    struct preview *preview;
    struct rows_form *rows_form; /* while a row dialog is open */
    struct {
        bool asking, absent;
        uint64_t epoch;     /* incremented when earlier lookups become out of date */
        size_t recordings;  /* under way */
        struct buffer feed; /* the last one recorded in */
    } ledger;
    struct {
        struct record_job *queue; /* the first is under way */
        struct recall *recall;
    } history;
    /* Exports, which do not count as new files when a tree is examined again. */
    VECTOR(struct own_file) written;
    struct buffer postponed; /* what the open question is about, if it has to keep a text */
    struct buffer message;
    bool message_is_bad;
    bool quitting, mouse, dirty, pasting;
    struct buffer pasted;
    uint64_t input_count; /* keys, clicks and pastes so far */
    struct {
        uint64_t widens_at; /* r is about the whole folder at this count, which follows an r */
        int64_t top_bytes; /* that folder's size before the first r, since the new run does not know it yet */
    } reread;
    VECTOR(struct keyring *) keyrings; /* opened with K, and kept since any run may still use them */

    struct wakeup wakeup;
    struct thread_pool *workers;
    pthread_mutex_t finished_jobs_lock;
    struct job *finished_jobs;
    uint64_t navigation_serial; /* of the latest navigation; the results of earlier ones are dropped */
    size_t types_in_flight;
    bool restat_wanted, restat_busy;
    int watch_fd, watch;
    struct nodes changed_files; /* reported by the watch */

    double rates[RATE_SAMPLES], rate, sampled_at, active_at;
    int64_t sampled_bytes;
    uint64_t activity;
    struct buffer waiting_for;

    int list_top, list_height, list_width; /* as last laid out */
    struct verdict verdict;
};

/* job.c: `work` runs on another thread, then `done` on the main one. Embed it first in a larger struct. */
struct job {
    struct job *next;
    struct browser *browser;
    struct delivery *delivery; /* held meanwhile; may be NULL */
    void (*work)(void *job);
    void (*done)(struct browser *browser, void *job); /* optional */
};

void *job_new(size_t size, struct delivery *delivery, void (*work)(void *),
              void (*done)(struct browser *, void *));
void job_start(struct browser *browser, void *job);
void job_collect_finished(struct browser *browser);

/* delivery.c */
struct delivery *delivery_new(struct browser *browser, const struct run_options *options);
/* Reads the disk, so it is for a job or for the time before the first frame. */
bool delivery_open(struct delivery *delivery, const char *path, bool saved, struct error *err);
/* The delivery that the command line asks for. */
struct delivery *delivery_new_first(struct browser *browser);
/* A new run over what the delivery on screen was asked for, to be given to navigate_restart. It finds the
 * tree and its sidecars afresh, and keeps the digests of unchanged files but for those in its
 * `paths_to_reread`. */
struct delivery *delivery_new_successor(struct browser *browser, const struct run_options *options);
struct delivery *delivery_new_successor_of(struct browser *browser, struct delivery *old,
                                           const struct run_options *options);
struct delivery *delivery_new_placeholder(struct browser *browser, struct error *err);
/* Whether its files have paths of their own on a local disk. */
bool delivery_is_local(const struct delivery *delivery);
/* Likewise for one row, which may have come with a resend. */
bool delivery_node_is_local(const struct delivery *delivery, const struct node *node);
bool delivery_takes_waivers(const struct delivery *delivery);
/* Whether it is about some files or lists, and not about folders. */
bool delivery_has_operands(const struct delivery *delivery);
/* Why the top folder itself is an error, as in a damaged archive; or NULL. It lives in browser->verdict. */
const char *delivery_root_problem(struct browser *browser);
void delivery_release(struct browser *browser, struct delivery *delivery);
void delivery_request_folder(struct delivery *delivery, const char *folder, bool recursive);
bool delivery_covers(const struct delivery *delivery, const char *folder, bool recursive);
/* Whether some of a folder, or of what is below it, has not been asked for. */
bool delivery_leaves_unread(const struct delivery *delivery, const struct node *folder);
void delivery_start(struct delivery *delivery);
void delivery_update(struct browser *browser, struct delivery *delivery);
/* Starts a summary of the delivery's run. */
void delivery_open_summary(const struct browser *browser, const struct delivery *delivery,
                           struct summary *summary);
/* Brings the summary up to date. delivery_update does so only once the run is idle. */
void delivery_summarise(const struct browser *browser, struct delivery *delivery);
const struct summary *delivery_summary(const struct delivery *delivery);

/* A run_options.recall that gives the digests which a delivery's run has computed. */
bool delivery_recall(void *delivery, bool in_source, const char *path, struct cached_digests *cached);
/* Where a row really is, as a place that the caller frees. For a resent file, that is in its resend. */
char *delivery_full_path(const struct delivery *delivery, const struct node *node);

/* given_digests.c */
/* Checks a file against a digest from the user, in this run and its successors. */
void given_digests_expect(struct delivery *delivery, struct node *node, const struct parsed_digest *digest);
void given_digests_inherit(struct delivery *successor, const struct delivery *old);
/* Drops those of its `paths_to_reread`, which is how a wrong one is taken back. Returns whether it had any.
 */
bool given_digests_forget_reread(struct delivery *successor);
/* Gives the run those whose files it has found since the last call. Returns whether there were any. */
bool given_digests_apply(struct delivery *delivery);

/* resume.c */
/* Starts the delivery on screen; or first asks, or loads the journal, if a run there was interrupted. */
void delivery_start_or_resume(struct browser *browser);
void delivery_update_journal(struct browser *browser, struct delivery *delivery, bool idle);

/* deliveries.c */
/* The latest one whose top is that place; or NULL. */
struct delivery *delivery_at(const struct browser *browser, const char *place);
/* The one that was opened on a row's folder or archive, and has a verdict of its own; or NULL. */
const struct delivery *delivery_in_row(const struct browser *browser, const struct node *node);
/* Whether that delivery is about an archive as it was before the row's file changed. */
bool delivery_is_outdated(const struct delivery *inner, const struct node *node);

/* comparison.c */
void comparison_start(struct browser *browser, const char *typed);
/* Goes back to the ordinary verdicts. Does nothing outside a comparison. */
void comparison_leave(struct browser *browser);
/* Whether a delivery's whole folder is being compared instead. */
bool comparison_stands_in_for(const struct browser *browser, const struct delivery *delivery);

/* navigate.c, destination.c and go_to.c */
void navigate_into(struct browser *browser, struct node *folder, const char *select);
/* Puts the cursor on a row of the delivery on screen, wherever it is. */
void navigate_to_row(struct browser *browser, struct node *node);
void navigate_into_archive(struct browser *browser, const struct node *file);
void navigate_up(struct browser *browser);
void navigate_to(struct browser *browser, const char *typed);
/* Puts a new delivery in the place of the one on screen, and stays in the same folder. */
void navigate_restart(struct browser *browser, struct delivery *successor);
/* Likewise for a delivery that is not on screen, and stays so. */
void navigate_restart_off_screen(struct browser *browser, struct delivery *old, struct delivery *successor);
void navigate_begin(struct browser *browser, struct delivery *delivery);
/* Replaces a placeholder by the server that it stands for. */
void navigate_connect(struct browser *browser);

/* typed.c. The caller frees these. */
/* A typed place made absolute: "~" is the home folder, and the rest starts from the folder on screen. */
char *typed_place(const struct browser *browser, const char *typed);
/* Likewise for a local file. In an archive or on a server, it starts from the working folder. */
char *typed_path(const struct browser *browser, const char *typed);

/* watch.c: the types of the rows on screen, and noticing that their files have changed. */
void watch_rows(struct browser *browser);
void watch_folder(struct browser *browser);
void watch_read_events(struct browser *browser);
const char *watch_type_of(const struct delivery *delivery, const struct node *node);

/* ledger_marks.c and ledger_record.c */
struct ledger_mark {
    const char *feed, *description; /* empty if the ledger has not seen the file */
    size_t digest_count;            /* how many digests the lookup used; it is repeated when there are more */
};

void ledger_marks_look_up(struct browser *browser, struct node *const *rows, size_t count);
void ledger_marks_forget(struct browser *browser);
/* NULL unless the ledger has seen the file's content. */
const struct ledger_mark *ledger_mark_of(const struct delivery *delivery, const struct node *node,
                                         enum status status);
void ledger_record_prompt(struct browser *browser);
const char *ledger_record_why_not(struct browser *browser);
void ledger_record_command(struct browser *browser, struct buffer *line);

/* keys.c; keys.h has the table. */
void keys_press(struct browser *browser, int key);
void keys_mouse_event(struct browser *browser, int row, int wheel);
/* False, with a message, in a saved report or a placeholder. */
bool keys_can_read(struct browser *browser);
void keys_paste(struct browser *browser, const char *text);

/* recheck.c: the actions that read more, or read again. */
void recheck_subtree(struct browser *browser);
void recheck_chosen(struct browser *browser);
/* If a call that timed out has returned after all, restarts the run with a longer timeout. */
void recheck_after_stall(struct browser *browser);
void recheck_prompt_algorithm(struct browser *browser);
void recheck_prompt_checksum_file(struct browser *browser);
void recheck_prompt_sample(struct browser *browser);

/* download.c */
/* The marked rows, or else the one under the cursor. */
void download_chosen(struct browser *browser);
void download_all(struct browser *browser);
/* Once the run is idle, downloads what was listed below the requested folders after they were asked for. */
void download_rest(struct delivery *delivery);

/* paste.c */
void paste_check_digest(struct browser *browser, const char *text);

/* quit.c. Prints the results and ends the process. */
_Noreturn void quit_browser(struct browser *browser);

/* inner_delivery.c */
/* Whether one of the folder's own files has a role in that range. */
bool folder_has_role(struct run *run, const struct node *folder, enum role first, enum role last);
/* Where the delivery on screen starts: at the highest folder with a checksum file above the one on screen, or
 * else at that one. It is the root if no subfolder can be judged by itself. */
struct node *inner_delivery_top(const struct view *view);
/* Verifies all of such a subfolder as a delivery of its own, with the digests that are known. */
struct delivery *inner_delivery_open(struct browser *browser, const struct node *folder,
                                     const struct run_options *options);

/* sign_off.c; export.h has its actions. */
/* For the main loop. */
void sign_off_update(struct browser *browser);
/* Who waives and signs off. */
const char *operator_name(const struct browser *browser);
/* Whether the summary's decision stands. An acceptance needs the totals that it was given with. */
bool sign_off_holds(const struct totals *signed_totals, const struct summary *summary);

/* export.c */
/* Remembers a file that the browser wrote, so that it does not count as new in a delivery. Does nothing if
 * `own` has no name. */
void export_note_own_file(struct browser *browser, struct own_file own);
void export_describe_progress(const struct export *export, struct buffer *out);

/* help.c */
void help_open(struct browser *browser);
void help_key(struct browser *browser, int key);

/* rows_form.c */
void rows_form_open_checksums(struct browser *browser);
const char *rows_form_why_no_checksums(struct browser *browser);
void rows_form_checksums_command(struct browser *browser, struct buffer *line);
void rows_form_open_changes(struct browser *browser);
const char *rows_form_why_no_changes(struct browser *browser);
void rows_form_changes_command(struct browser *browser, struct buffer *line);
void rows_form_key(struct browser *browser, int key);

/* dialog.c */
void dialog_message(struct browser *browser, bool bad, const char *format, ...) PRINTF_LIKE(3, 4);
void dialog_open(struct browser *browser, enum dialog_kind kind, const char *title);
void dialog_prompt(struct browser *browser, const char *title, const char *suggestion, bool completes,
                   answer_fn *on_answer);
void dialog_question(struct browser *browser, const char *question, choice_fn *on_yes, choice_fn *on_no);
/* `target` is where `path` leads. */
void dialog_ask_to_replace(struct browser *browser, const char *path, const char *target, choice_fn *on_yes);
/* Asks only if `downloads`; otherwise calls on_yes at once. */
void dialog_ask_to_download(struct browser *browser, bool downloads, const char *action, choice_fn *on_yes);
/* Then add items, which the dialog takes. A value may be NULL. */
void dialog_menu(struct browser *browser, const char *title, choice_fn *on_choice);
void dialog_add(struct browser *browser, char *item, char *value);
void dialog_close(struct browser *browser);
void dialog_key(struct browser *browser, int key);
/* A key that edits the open dialog's input. */
void dialog_edit(struct browser *browser, int key);
void dialog_insert(struct browser *browser, const char *text);

/* mounts.c */
void mounts_prompt(struct browser *browser);

/* complete.c */
void complete_path(struct browser *browser);

/* terminal.c */
bool terminal_open(const struct wakeup *wakeup, struct error *err);
void terminal_close(void);
/* Gives the terminal to another program, and takes it back. Meanwhile Ctrl-C ends only that program. */
void terminal_lend(void);
void terminal_take_back(void);
void terminal_show_frame(void);
/* Deals with signals that have come, and with all the input that is waiting. */
void terminal_read(struct browser *browser);
void terminal_set_mouse(bool on);
void terminal_copy(const char *text);

/* draw.c */
void draw(struct browser *browser);

#endif
