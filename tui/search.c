/* The filter prompt, and listing the whole tree for it. The run is asked for nothing, so no file is read and
 * the scope of the result stays as it is. */
#include "browser.h"

/* Several, so that a folder that stalls does not end the search, and a slow mount has calls side by side. */
#define LISTING_JOBS 4
/* A job ends after this long, and the next one starts only if the search is still on screen. */
#define LISTING_SECONDS 0.1

/* Guards `folders` of every tree_listing. The jobs share that list, so that one which stalls holds up only
 * its own folder. */
static pthread_mutex_t folders_lock = PTHREAD_MUTEX_INITIALIZER;

static void add_folder(struct tree_listing *listing, struct node *folder)
{
    pthread_mutex_lock(&folders_lock);
    PUSH(listing->folders, folder);
    pthread_mutex_unlock(&folders_lock);
}

/* NULL if none is waiting. */
static struct node *take_folder(struct tree_listing *listing)
{
    pthread_mutex_lock(&folders_lock);
    struct node *folder = listing->folders.count ? listing->folders.items[--listing->folders.count] : NULL;
    pthread_mutex_unlock(&folders_lock);
    return folder;
}

static size_t count_folders(const struct tree_listing *listing)
{
    pthread_mutex_lock(&folders_lock);
    size_t count = listing->folders.count;
    pthread_mutex_unlock(&folders_lock);
    return count;
}

static void list_folder(struct delivery *delivery, struct node *folder)
{
    struct tree *tree = run_tree(delivery->run);
    if (!tree_scan(tree, folder)) {
        delivery->listing.unreadable_count++;
        return;
    }
    /* Some file systems do not say in a listing which names are folders. */
    tree_inspect(tree, folder->extra->children, folder->extra->child_count);
    delivery->listing.node_count += folder->extra->child_count;
    for (size_t i = folder->extra->child_count; i-- > 0;) {
        struct node *child = folder->extra->children[i];
        if (child->kind == NODE_FOLDER && !child->excluded && !child->extra->repeated)
            add_folder(&delivery->listing, child);
    }
}

static void list_folders(void *data)
{
    struct job *job = data;
    double deadline = clock_seconds() + LISTING_SECONDS;
    for (struct node *folder;
         clock_seconds() < deadline && (folder = take_folder(&job->delivery->listing));) {
        list_folder(job->delivery, folder);
        wakeup_send(&job->browser->wakeup); /* now, since the next folder may stall */
    }
}

static void folders_listed(struct browser *browser, void *data)
{
    ((struct job *)data)->delivery->listing.job_count--;
    browser->dirty = true;
}

void search_update(struct browser *browser)
{
    struct delivery *delivery = browser->view.delivery;
    struct tree_listing *listing = &delivery->listing;
    /* With operands, only what was judged has a row. */
    if (!browser->view.whole_tree || delivery->saved || delivery_has_operands(delivery))
        return;
    if (!listing->has_started)
        add_folder(listing, run_tree(delivery->run)->root);
    listing->has_started = true;
    for (size_t waiting = count_folders(listing); waiting && listing->job_count < LISTING_JOBS; waiting--) {
        listing->job_count++;
        job_start(browser, job_new(sizeof(struct job), delivery, list_folders, folders_listed));
    }
}

bool search_is_listing(const struct view *view)
{
    const struct tree_listing *listing = &view->delivery->listing;
    return view->whole_tree && (listing->job_count || count_folders(listing));
}

static const char *prompt_title(const struct view *view)
{
    if (view->whole_tree)
        return view->problems_only ? "Search the whole tree (Tab: problems):"
                                   : "Search the whole tree (Tab: folder):";
    return view->problems_only ? "Filter the problems (Tab: whole tree):"
                               : "Filter this folder (Tab: whole tree):";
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
