/* The pager gets the file as its standard input, so no name from a delivery reaches a command line, and what
 * it reads was opened under the tree's rule for links. */
#include "external.h"

#include "command.h"
#include "download_plan.h"
#include "sumsight/child.h"
#include "sumsight/overlay.h"
#include "terminal.h"
#include "viewer.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

/* With the trap, sh waits for a pager that takes Ctrl-C as a key. -+F keeps less open on a short file. */
#define PAGER_SCRIPT \
    "trap : INT QUIT; if [ -n \"$PAGER\" ]; then eval \"$PAGER\"; " \
    "elif command -v less >/dev/null; then less -+F; else more; fi"
#define SHELL_SCRIPT \
    "cd -- \"$1\" || exit 126; echo 'sumsight goes on meanwhile. Type exit to return to it.'; " \
    "exec \"${SHELL:-/bin/sh}\""

/* sh exits so when it cannot start a command. Later than this, it is the status of one that the user typed.
 */
#define CANNOT_START 126
#define NOT_FOUND 127
#define START_SECONDS 1

struct child_job {
    struct job base;
    struct child child;
    const char *advice; /* for when it cannot be started */
    struct error error;
    bool has_failed;
};

static void run_child(void *data)
{
    struct child_job *job = data;
    int input = job->child.fds[STDIN_FILENO], status = 0;
    double started_at = clock_seconds();
    pid_t pid = child_start(&job->child, &job->error);
    close(input);
    job->has_failed = !pid;
    if (!pid)
        return;
    child_wait(pid, -1, &status);
    job->has_failed = WIFEXITED(status) && clock_seconds() < started_at + START_SECONDS &&
                      (WEXITSTATUS(status) == CANNOT_START || WEXITSTATUS(status) == NOT_FOUND);
    error_set(&job->error, 0, "%s", job->advice);
}

static void child_ended(struct browser *browser, void *data)
{
    const struct child_job *job = data;
    terminal_take_back();
    browser->dirty = browser->restat_wanted = true;
    if (job->has_failed)
        dialog_message(browser, true, "%s", job->error.text);
}

/* Takes over `input`. The argument is the script's $1. */
static void run_script(struct browser *browser, const char *script, const char *argument, int input,
                       const char *advice)
{
    struct child_job *job = job_new(sizeof *job, NULL, run_child, child_ended);
    job->child = child_shell(script);
    child_add_argument(&job->child, "sumsight");
    child_add_argument(&job->child, "%s", argument);
    job->child.fds[STDIN_FILENO] = input;
    job->child.fds[STDOUT_FILENO] = job->child.fds[STDERR_FILENO] = STDOUT_FILENO;
    job->advice = advice;
    terminal_lend();
    job_start(browser, job);
}

struct paged_file {
    struct file_content *content;
    struct content_control control;
    int input, pipe; /* the pager's, and the other end if that is a pipe; or -1 */
    bool has_failed;
    struct error error;
};

struct pager_job {
    struct job base;
    struct paged_file *file;
    uint64_t key_count;
};

/* A pager that is left early closes the pipe, which must not end this program. */
static bool copy_without_sigpipe(struct paged_file *file)
{
    sigset_t broken_pipe, before;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken_pipe, &before);
    bool is_whole = content_copy(file->content, file->pipe, &file->error);
    sigtimedwait(&broken_pipe, NULL, &(struct timespec){ 0 });
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return is_whole;
}

static void feed_and_close(void *data)
{
    struct paged_file *file = ((struct pager_job *)data)->file;
    file->has_failed = file->pipe >= 0 && !copy_without_sigpipe(file);
    if (file->pipe >= 0)
        close(file->pipe);
    content_close(file->content);
}

static void pager_fed(struct browser *browser, void *data)
{
    struct paged_file *file = ((struct pager_job *)data)->file;
    if (file->has_failed)
        dialog_message(browser, true, "The pager did not get all of the file: %s", file->error.text);
    free(file);
}

static void open_for_pager(void *data)
{
    struct paged_file *file = ((struct pager_job *)data)->file;
    int own = -1, ends[2] = { -1, -1 };
    file->has_failed = !content_open(file->content, &own, &file->error);
    if (!file->has_failed &&
        (own >= 0 ? (ends[0] = fcntl(own, F_DUPFD_CLOEXEC, 0)) : pipe2(ends, O_CLOEXEC)) < 0) {
        file->has_failed = true;
        error_set(&file->error, errno, "it cannot be passed on");
    }
    file->input = ends[0];
    file->pipe = ends[1];
}

static void opened_for_pager(struct browser *browser, void *data)
{
    const struct pager_job *job = data;
    struct paged_file *file = job->file;
    bool is_wanted = job->key_count == terminal_key_count() && !terminal_is_lent() && !browser->quitting;
    if (file->has_failed) {
        dialog_message(browser, true, "The file cannot be shown: %s", file->error.text);
    } else if (is_wanted) {
        buffer_cut(&browser->message, 0);
        run_script(browser, PAGER_SCRIPT, "", file->input, "The pager could not be started; check $PAGER.");
    } else {
        file->control.cancelled = true;
        close(file->input);
    }
    struct pager_job *feeding = job_new(sizeof *feeding, job->base.delivery, feed_and_close, pager_fed);
    feeding->file = file;
    job_start(browser, feeding);
}

struct target {
    struct delivery *delivery;
    struct run *run;
    struct node *node; /* may be NULL */
};

static struct target target_of(const struct browser *browser)
{
    const struct viewer *viewer = browser->viewer;
    if (viewer)
        return (struct target){ viewer->delivery, viewer->panes[0].run, viewer->panes[0].node };
    return (struct target){ browser->view.delivery, browser->view.delivery->run,
                            view_current(&browser->view) };
}

const char *external_why_no_pager(struct browser *browser)
{
    struct target target = target_of(browser);
    return viewer_can_show(target.delivery, target.node) ? NULL
                                                         : "There is no file to read under the cursor.";
}

static void open_pager(struct browser *browser, size_t index)
{
    (void)index;
    struct target target = target_of(browser);
    struct pager_job *job = job_new(sizeof *job, target.delivery, open_for_pager, opened_for_pager);
    job->key_count = terminal_key_count();
    job->file = xcalloc(1, sizeof *job->file);
    job->file->content =
        content_new(run_tree(target.run), target.node, &(struct content_options){ 0 }, &job->file->control);
    dialog_message(browser, false, "Opening it for the pager; any key cancels.");
    job_start(browser, job);
}

void external_open_pager(struct browser *browser)
{
    viewer_plan_download(browser, "The pager");
    download_plan_ask(browser, open_pager);
}

void external_pager_command(struct browser *browser, struct buffer *line)
{
    struct target target = target_of(browser);
    if (!delivery_node_is_local(target.delivery, target.node) || target.run != target.delivery->run ||
        node_resent_file(target.node) || node_is_detached(target.node))
        return;
    enum compression compression = compression_of_name(span_of(target.node->name));
    buffer_format(line, compression ? "%s -dc <" : "%s <",
                  compression ? compression_name(compression) : "${PAGER:-less}");
    command_add_place(line, target.delivery, target.node);
    buffer_text(line, compression ? " | ${PAGER:-less}" : "");
}

/* The caller frees it. */
static char *shell_folder(const struct browser *browser)
{
    const struct viewer *viewer = browser->viewer;
    const struct node *folder = viewer && viewer->row->parent ? viewer->row->parent : browser->view.folder;
    while (folder->extra->only_in_resends)
        folder = folder->parent;
    return delivery_full_path(target_of(browser).delivery, folder);
}

const char *external_why_no_shell(struct browser *browser)
{
    return delivery_is_local(target_of(browser).delivery)
               ? NULL
               : "A shell needs a local folder, and cannot open in an archive or on a server.";
}

void external_open_shell(struct browser *browser)
{
    int terminal = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    if (terminal < 0) {
        dialog_message(browser, true, "The shell could not be started: %s", strerror(errno));
        return;
    }
    char *folder = shell_folder(browser);
    run_script(browser, SHELL_SCRIPT, folder, terminal,
               "The shell could not be started in this folder; check $SHELL.");
    free(folder);
}

void external_shell_command(struct browser *browser, struct buffer *line)
{
    char *folder = shell_folder(browser);
    buffer_text(line, "cd");
    command_add_word(line, folder);
    free(folder);
}
