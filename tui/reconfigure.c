/* The actions that start the run on screen again with another option: --deep, --keyring, --ignore-sidecar. */
#include "reconfigure.h"

#include "command.h"
#include "download_plan.h"
#include "navigate.h"
#include "recheck.h"

static void restart_with(struct browser *browser, const struct run_options *options)
{
    navigate_restart(browser, delivery_new_successor(browser, options));
}

static void switch_deep(struct browser *browser, size_t index)
{
    (void)index;
    struct run_options options = browser->view.delivery->options;
    options.deep = !options.deep;
    restart_with(browser, &options);
    if (!options.deep)
        dialog_message(browser, false, "Archives and tables are no longer looked into.");
    else if (options.on_demand)
        dialog_message(browser, false, "Archives and tables are looked into as f and F download them.");
    else
        dialog_message(browser, false, "Reading the files again, to look into archives and tables.");
}

void reconfigure_deep(struct browser *browser)
{
    struct download_plan *plan = recheck_plan_download(browser, "Reading the files again");
    plan->uses_checksums &= !plan->delivery->is_on_server; /* the files on screen have to be read */
    if (!plan->delivery->options.deep)
        PUSH(plan->rows, run_tree(plan->run)->root);
    download_plan_ask(browser, switch_deep);
}

const char *reconfigure_why_no_lists(struct browser *browser)
{
    return browser->view.delivery->options.source ? "A comparison uses no checksum files; Esc leaves it."
                                                  : NULL;
}

struct keyring_job {
    struct job base;
    char *path;
    struct keyring *keyring;
    bool is_in_delivery;
    struct error error;
};

static void open_keyring(void *data)
{
    struct keyring_job *job = data;
    job->keyring = keyring_open(job->path, &job->error);
    char *location = job->keyring ? realpath(job->path, NULL) : NULL;
    job->is_in_delivery = location && path_below(job->base.delivery->root, location);
    free(location);
}

static void use_keyring(struct browser *browser, const struct keyring *keyring)
{
    struct run_options options = browser->view.delivery->options;
    options.keyring = keyring;
    restart_with(browser, &options);
}

static void keyring_opened(struct browser *browser, void *data)
{
    struct keyring_job *job = data;
    if (!job->keyring) {
        dialog_message(browser, true, "%s", job->error.text);
    } else if (job->base.delivery != browser->view.delivery) {
        dialog_message(browser, true, "The keyring was not used, since another check is on screen now.");
        keyring_close(job->keyring);
    } else {
        PUSH(browser->keyrings, job->keyring);
        use_keyring(browser, job->keyring);
        if (job->is_in_delivery)
            dialog_message(browser, true,
                           "That keyring is in the delivery, so it does not prove who sent it.");
        else
            dialog_message(browser, false, "Only checksum files signed by a key in %s count now.",
                           path_base(job->path));
    }
    free(job->path);
}

static void keyring_given(struct browser *browser, const char *typed)
{
    if (*typed) {
        struct keyring_job *job = job_new(sizeof *job, browser->view.delivery, open_keyring, keyring_opened);
        job->path = typed_path(browser, typed);
        job_start(browser, job);
    } else if (browser->view.delivery->options.keyring) {
        use_keyring(browser, NULL);
        dialog_message(browser, false, "Signatures are no longer checked.");
    }
}

void reconfigure_prompt_keyring(struct browser *browser)
{
    const struct keyring *keyring = browser->view.delivery->options.keyring;
    /* The one in use is suggested, so that a stray Enter does not drop it. */
    char *path = keyring ? xstrdup(keyring_path(keyring)) : xstrdup("");
    dialog_prompt(browser,
                  keyring ? "Keyring (^U and Enter for none):" : "Keyring with the sender's key:", path, true,
                  keyring_given);
    browser->dialog.may_be_empty = true;
    free(path);
}

const char *reconfigure_why_not_aside(struct browser *browser)
{
    struct run *run = browser->view.delivery->run;
    const struct node *node = view_current(&browser->view);
    if (reconfigure_why_no_lists(browser))
        return reconfigure_why_no_lists(browser);
    struct node_state state = node ? results_state(run, node) : (struct node_state){ 0 };
    bool is_list = state.role == ROLE_LIST || state.role == ROLE_DAMAGED_LIST ||
                   state.role == ROLE_FAILED_LIST || state.role == ROLE_IGNORED_LIST || state.has_entries;
    bool is_unreadable_list = state.status == STATUS_ERROR && node->kind == NODE_FILE &&
                              sidecar_name_of(node->name).naming == NAMED_SIDECAR;
    if (!is_list && !is_unreadable_list)
        return "Put the cursor on a checksum file first.";
    return results_sidecar(run, node).was_named
               ? "This checksum file was asked for by name, so it is always used."
               : NULL;
}

/* A glob that matches only this file. One with no slash would match in every folder. The caller frees it. */
static char *glob_for(const struct node *node)
{
    char *path = node_path_string(node);
    struct buffer glob = { 0 };
    buffer_text(&glob, strchr(path, '/') ? "" : "./");
    for (const char *c = path; *c; c++)
        buffer_format(&glob, "%s%c", strchr("*?[\\", *c) ? "\\" : "", *c);
    free(path);
    return glob.data;
}

/* Returns the globs that leave the node alone; *dropped is one of the others, if there are any. */
static struct strings globs_without(const struct strings *globs, const struct node *node,
                                    const char **dropped)
{
    struct strings kept = { 0 };
    *dropped = NULL;
    EACH (i, *globs) {
        if (node_matches(&(struct strings){ &globs->items[i], 1, 1 }, node))
            *dropped = globs->items[i];
        else
            PUSH(kept, globs->items[i]);
    }
    return kept;
}

void reconfigure_set_aside(struct browser *browser)
{
    const struct node *node = view_current(&browser->view);
    struct run_options options = browser->view.delivery->options;
    const char *dropped;
    char *glob = glob_for(node);
    options.ignored_sidecars = globs_without(&options.ignored_sidecars, node, &dropped);
    if (!dropped) {
        PUSH(options.ignored_sidecars, glob);
        dialog_message(browser, false, "%s is set aside, and the result says so; X takes it back.",
                       node->name);
    } else if (!strcmp(dropped, glob)) {
        dialog_message(browser, false, "%s is used again.", node->name);
    } else {
        dialog_message(browser, false, "Every checksum file that %s set aside is used again.", dropped);
    }
    restart_with(browser, &options);
    free(options.ignored_sidecars.items);
    free(glob);
}

void reconfigure_command_for_deep(struct browser *browser, struct buffer *line)
{
    command_for_delivery(browser, line);
    buffer_text(line, browser->view.delivery->options.deep ? "" : " --deep");
}

void reconfigure_command_for_keyring(struct browser *browser, struct buffer *line)
{
    command_for_delivery(browser, line);
    buffer_text(line, browser->view.delivery->options.keyring ? "" : " --keyring FILE");
}

void reconfigure_command_for_aside(struct browser *browser, struct buffer *line)
{
    const struct node *node = reconfigure_why_not_aside(browser) ? NULL : view_current(&browser->view);
    command_for_delivery(browser, line);
    if (node && node_matches(&browser->view.delivery->options.ignored_sidecars, node))
        return;
    char *glob = node ? glob_for(node) : xstrdup("GLOB");
    buffer_text(line, " --ignore-sidecar");
    command_add_word(line, glob);
    free(glob);
}
