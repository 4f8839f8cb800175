/* The filter prompt, and listing the whole tree for it. The run is asked for nothing, so no file is read and the
 * scope of the result stays as it is. */
#include "browser.h"

/* Several, so that a folder that stalls does not end the search, and a slow mount has calls side by side. */
#define LISTING_JOBS 4
/* A job then hands back what is left, which shows what it has found and lets the search be ended. */
#define LISTING_SECONDS 0.1

struct listing_job {
    struct job base;
    struct nodes folders;
    size_t node_count, unreadable_count;
};

static void list_folder(struct listing_job *job, struct node *folder)
{
    struct tree *tree = run_tree(job->base.delivery->run);
    job->node_count++;
    if (!tree_scan(tree, folder)) {
        job->unreadable_count++;
        return;
    }
    /* Some file systems do not say in a listing which names are folders. */
    tree_inspect(tree, folder->extra->children, folder->extra->child_count);
    job->node_count += folder->extra->child_count;
    for (size_t i = folder->extra->child_count; i-- > 0;) {
        struct node *child = folder->extra->children[i];
        if (child->kind == NODE_FOLDER && !child->excluded && !child->extra->repeated)
            PUSH(job->folders, child);
    }
}

static void list_folders(void *data)
{
    struct listing_job *job = data;
    double deadline = clock_seconds() + LISTING_SECONDS;
    while (job->folders.count && clock_seconds() < deadline)
        list_folder(job, job->folders.items[--job->folders.count]);
}

static void folders_listed(struct browser *browser, void *data)
{
    struct listing_job *job = data;
    struct tree_listing *listing = &job->base.delivery->listing;
    EACH (i, job->folders)
        PUSH(listing->folders, job->folders.items[i]);
    free(job->folders.items);
    listing->job_count--;
    listing->node_count += job->node_count;
    listing->unreadable_count += job->unreadable_count;
    browser->dirty = true;
}

/* A job gets its share of the folders that wait. */
static void start_job(struct browser *browser, struct tree_listing *listing)
{
    struct listing_job *job = job_new(sizeof *job, browser->view.delivery, list_folders, folders_listed);
    size_t share = MAX(listing->folders.count / LISTING_JOBS, 1);
    while (share--)
        PUSH(job->folders, listing->folders.items[--listing->folders.count]);
    listing->job_count++;
    job_start(browser, job);
}

void search_update(struct browser *browser)
{
    struct delivery *delivery = browser->view.delivery;
    struct tree_listing *listing = &delivery->listing;
    /* With operands, only what was judged has a row. */
    if (!browser->view.whole_tree || delivery->saved || delivery_has_operands(delivery))
        return;
    if (!listing->has_started)
        PUSH(listing->folders, run_tree(delivery->run)->root);
    listing->has_started = true;
    while (listing->folders.count && listing->job_count < LISTING_JOBS)
        start_job(browser, listing);
}

bool search_is_listing(const struct view *view)
{
    const struct tree_listing *listing = &view->delivery->listing;
    return view->whole_tree && (listing->folders.count || listing->job_count);
}

static const char *prompt_title(const struct view *view)
{
    if (view->whole_tree)
        return view->problems_only ? "Search the whole tree (Tab: problems):" : "Search the whole tree (Tab: folder):";
    return view->problems_only ? "Filter the problems (Tab: whole tree):" : "Filter this folder (Tab: whole tree):";
}

static void set_filter(struct browser *browser, const char *text)
{
    struct view *view = &browser->view;
    buffer_cut(&view->filter, 0);
    buffer_text(&view->filter, text);
    view->cursor = view->cursor_moved ? view->cursor : 0;
    view_refresh(view, true);
}

static void switch_scope(struct browser *browser, size_t index)
{
    (void)index;
    struct view *view = &browser->view;
    view->whole_tree = !view->whole_tree;
    view->opened = NULL;
    free(browser->dialog.title);
    browser->dialog.title = xstrdup(prompt_title(view));
    view_refresh(view, true);
}

void search_end(struct browser *browser)
{
    browser->view.whole_tree = false;
    set_filter(browser, "");
}

static void cancel(struct browser *browser, size_t index)
{
    (void)index;
    search_end(browser);
}

void search_prompt(struct browser *browser)
{
    struct view *view = &browser->view;
    dialog_prompt(browser, prompt_title(view), buffer_string(&view->filter), false, set_filter);
    browser->dialog.live = true;
    browser->dialog.on_tab = switch_scope;
    browser->dialog.on_refusal = cancel;
}
