/* The browser's state. Keys become actions, actions change this state, and drawing only reads it.
 *
 * All of it belongs to the main thread, which never touches a disk or a server: whatever might wait is a job.
 * It reads the run on screen through sumsight/results.h. */
#ifndef SUMSIGHT_TUI_BROWSER_H
#define SUMSIGHT_TUI_BROWSER_H

#include "delivery.h"
#include "dialog.h"
#include "job.h"
#include "sumsight/ledger.h"
#include "sumsight/tui.h"
#include "view.h"

#include <stdlib.h>
#include <string.h>

#define RATE_SAMPLES 16

struct export_format {
    const char *name;
    struct method method; /* zeroed for a report */
    bool has_counts;
};

/* Its strings and lists are in export.text and never change, so a job may keep a copy. */
struct export_settings {
    struct manifest_options options;
    struct strings excludes;
};

struct export_preview {
    struct buffer text; /* the first lines, or why there are none */
    struct buffer notes;
    bool has_failed;
};

struct export_form {
    bool is_open;
    bool was_entered;  /* the cursor has left the prompt for the settings */
    bool has_own_name; /* export.suggestion was typed */
    size_t cursor, changes;
    unsigned edited_setting; /* these three are for the prompt that edits a row */
    size_t edited_item;
    struct export_settings before_edit;
    struct export_preview preview;
    struct buffer previewed; /* tells what the latest job was started for */
    struct export_preview_job *job;
};

/* The export that is being asked about, or is running. */
struct export
{
    size_t first_choice; /* at the top of the menu */
    size_t choice;       /* the last one that was made */
    struct export_format format;
    struct export_settings settings; /* of a manifest */
    struct export_form form;
    struct buffer notes; /* on what was written; shown until the next input */
    uint64_t notes_at_input;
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
    struct {
        struct copy *draft;            /* while its prompt or question is open */
        VECTOR(struct copy *) started; /* kept for the exit status */
    } copies;
    struct {
        struct download_plan *plan;
        uint64_t serial;             /* of the latest plan */
        struct parsed_digest digest; /* that was pasted, while its download is asked about */
    } download;
    struct list_columns *list_columns; /* while its menus are open */
    struct list_refresh *list_refresh; /* while its dialog is open */
    struct viewer *viewer;             /* while it is open */
    struct preview *preview;
    struct table_cache *tables;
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

/* quit.c. Prints the results and ends the process. */
_Noreturn void quit_browser(struct browser *browser);

/* draw.c */
void draw(struct browser *browser);

#endif
