/* One job reads the folder and plans the refresh. If the user agrees, a second one commits it. */
#include "list_changes.h"

#include "command.h"
#include "navigate.h"
#include "sumsight/refresh.h"

#define POLL_SECONDS 0.2

/* browser->list_refresh has it for as long as its dialog is open. */
struct list_refresh {
    struct refresh refresh;
    char *path, *folder;
    struct run_options options;
    uint64_t dialog_serial;
    bool is_reading; /* the first job has it */
    atomic_bool is_cancelled;
    _Atomic int percent;
};

struct refresh_job {
    struct job base;
    struct list_refresh *state;
    bool is_done;
    struct error error;
    struct buffer signature_note;
};

static void free_state(struct list_refresh *state)
{
    refresh_close(&state->refresh);
    free(state->path);
    free(state->folder);
    free(state);
}

static void start_job(struct browser *browser, struct list_refresh *state, void (*work)(void *),
                      void (*done)(struct browser *, void *))
{
    struct refresh_job *job = job_new(sizeof *job, browser->view.delivery, work, done);
    job->state = state;
    job_start(browser, job);
}

static void verify_again(struct browser *browser, const struct delivery *delivery)
{
    if (browser->view.delivery == delivery)
        navigate_restart(browser, delivery_new_successor(browser, &delivery->options));
}

static void commit(void *data)
{
    struct refresh_job *job = data;
    struct refresh *refresh = &job->state->refresh;
    job->is_done = refresh_commit(refresh, &job->error);
    refresh_unlock(refresh);
    manifest_describe_old_signature(&refresh->manifest, refresh->path, &job->signature_note);
}

static void committed(struct browser *browser, void *data)
{
    struct refresh_job *job = data;
    struct buffer text = { 0 };
    if (job->is_done) {
        struct span note = span_trim(span_of(buffer_string(&job->signature_note)));
        refresh_conclusion(&job->state->refresh, &text);
        buffer_format(&text, "%s%.*s", note.length ? " " : "", (int)note.length, note.at);
        verify_again(browser, job->base.delivery);
    }
    bool is_bad = !job->is_done || job->signature_note.length || refresh_exit_code(&job->state->refresh);
    dialog_message(browser, is_bad, "%s", job->is_done ? text.data : job->error.text);
    buffer_free(&text);
    buffer_free(&job->signature_note);
    free_state(job->state);
}

static void agree(struct browser *browser, size_t index)
{
    (void)index;
    start_job(browser, browser->list_refresh, commit, committed);
    browser->list_refresh = NULL;
}

static void cancel(struct browser *browser, size_t index)
{
    (void)index;
    struct list_refresh *state = browser->list_refresh;
    browser->list_refresh = NULL;
    if (state && state->is_reading)
        state->is_cancelled = true;
    else if (state)
        free_state(state);
}

static void read_folder(struct refresh_job *job, struct run *run)
{
    run_request(run, &(struct request){ .folder = "", .recursive = true });
    while (!job->state->is_cancelled && !results_wait(run, POLL_SECONDS)) {
        struct progress progress = results_progress(run);
        job->state->percent =
            (int)(100.0 * (double)progress.bytes_read / (double)MAX(progress.bytes_to_read, 1));
        wakeup_send(&job->base.browser->wakeup);
    }
}

/* A run of its own, so that every file is read now. */
static void plan(void *data)
{
    struct refresh_job *job = data;
    struct list_refresh *state = job->state;
    struct refresh *refresh = &state->refresh;
    struct run *run = refresh_open(refresh, state->path, state->folder, &state->options, &job->error)
                          ? run_open(state->folder, &state->options, &job->error)
                          : NULL;
    if (run)
        read_folder(job, run);
    job->is_done = run && !state->is_cancelled && refresh_plan(refresh, run, &job->error);
    if (job->is_done && !refresh_has_changes(refresh))
        job->is_done = refresh_commit(refresh, &job->error);
    run_close(run);
    refresh_unlock(refresh);
}

static void show_plan(struct browser *browser, const struct refresh_job *job)
{
    const struct refresh *refresh = &job->state->refresh;
    char *title = xformat("Refresh %s", path_base(refresh->path));
    struct buffer text = { 0 };
    if (refresh_has_changes(refresh)) {
        buffer_text(&text, "These changes would be written to the list.");
        refresh_describe_kept(refresh, &text);
    } else {
        refresh_conclusion(refresh, &text);
        if (refresh->has_newer_files) /* the list has a new time */
            verify_again(browser, job->base.delivery);
    }
    list_changes_show(browser, title, text.data, &refresh->diff);
    browser->dialog.on_choice = refresh_has_changes(refresh) ? agree : NULL;
    browser->dialog.on_refusal = cancel;
    buffer_free(&text);
    free(title);
}

static void planned(struct browser *browser, void *data)
{
    struct refresh_job *job = data;
    struct list_refresh *state = job->state;
    state->is_reading = false;
    if (state->is_cancelled) {
        free_state(state);
    } else if (browser->dialog.serial != state->dialog_serial) {
        cancel(browser, 0);
    } else if (job->is_done) {
        show_plan(browser, job);
    } else {
        dialog_close(browser);
        dialog_message(browser, true, "%s", job->error.text);
        cancel(browser, 0);
    }
}

/* The keys that a table was read by are those that it is written with. NULL for any other list. */
static const char *columns_of(const struct delivery *delivery, const struct node *list)
{
    struct sidecar sidecar = results_sidecar(delivery->run, list);
    return sidecar.format && !strcmp(sidecar.format, "table") ? sidecar.columns : NULL;
}

void list_refresh_start(struct browser *browser)
{
    const struct delivery *delivery = browser->view.delivery;
    const struct run_options *options = &delivery->options;
    const struct node *list = view_current(&browser->view);
    cancel(browser, 0);
    struct list_refresh *state = browser->list_refresh = xcalloc(1, sizeof *state);
    state->path = delivery_full_path(delivery, list);
    state->folder = path_folder(state->path);
    state->options = (struct run_options){ .tree = options->tree,
                                           .jobs = options->jobs,
                                           .bytes_per_second = options->bytes_per_second };
    state->refresh.manifest.options.columns = columns_of(delivery, list);
    list_changes_show(browser, "Refresh", "Reading every file of the list's folder...", NULL);
    browser->dialog.on_refusal = cancel;
    state->dialog_serial = browser->dialog.serial;
    state->is_reading = true;
    start_job(browser, state, plan, planned);
}

int list_refresh_percent(const struct browser *browser)
{
    const struct list_refresh *state = browser->list_refresh;
    return state && state->is_reading && state->dialog_serial == browser->dialog.serial ? state->percent : -1;
}

const char *list_refresh_why_not(struct browser *browser)
{
    const struct delivery *delivery = browser->view.delivery;
    const struct node *node = view_current(&browser->view);
    struct node_state state = node ? results_state(delivery->run, node) : (struct node_state){ 0 };
    if (state.role != ROLE_LIST && state.role != ROLE_DAMAGED_LIST && !state.has_entries)
        return "Put the cursor on a checksum file first.";
    if (!delivery_is_local(delivery) || delivery->options.resends.count || node_is_detached(node))
        return "Only a list in a local folder, with no resend, can be refreshed.";
    /* The link's target would be replaced, and may be any list of the user's. */
    return node_is_link(node) ? "This list is a link; refresh the list that it leads to." : NULL;
}

void list_refresh_command(struct browser *browser, struct buffer *line)
{
    const struct node *list = view_current(&browser->view);
    buffer_text(line, "sumsight manifest");
    command_add_place(line, browser->view.delivery, list->parent);
    buffer_text(line, " --refresh -o");
    command_add_place(line, browser->view.delivery, list);
    const struct run_options *options = &browser->view.delivery->options;
    command_add_option(line, "--columns", columns_of(browser->view.delivery, list));
    EACH (i, options->tree.excludes)
        command_add_option(line, "--exclude", options->tree.excludes.items[i]);
    buffer_text(line, options->tree.follow_links ? " --follow-links" : "");
}
