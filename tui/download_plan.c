#include "download_plan.h"

/* A download within these takes seconds, and is not worth a question. */
#define UNASKED_BYTES ((int64_t)(64 * MIB))
#define UNASKED_FILES 1000
/* Likewise, where each byte and each request is charged for. */
#define UNASKED_PAID_BYTES ((int64_t)MIB)
#define UNASKED_PAID_FILES 10
/* A job lists for this long, and the next one starts only if the dialog is still open. */
#define LISTING_SECONDS 0.2

#define PAYER_LINE "You pay for it (--requester-pays).\n"

bool download_is_paid(const struct run_options *options, const char *place)
{
    return options->tree.store.requester_pays && store_is_bucket(place);
}

static bool url_is_in_archive(const char *place)
{
    char *folder = place_as_folder(place);
    bool is_inside = store_is_url(place) && place_archive_length(folder);
    free(folder);
    return is_inside;
}

bool download_is_spared(const struct run_options *comparison, const char *copy)
{
    if (!comparison->source || comparison->ignores_store_checksums)
        return false;
    return (store_is_bucket(comparison->source) && !url_is_in_archive(comparison->source)) ||
           (store_is_bucket(copy) && !url_is_in_archive(copy) && !comparison->deep);
}

static void add_place(struct download_plan *plan, const char *place)
{
    plan->is_from_server |= store_is_url(place);
    plan->has_other_server |= store_is_url(place) && (!store_is_bucket(place) || url_is_in_archive(place));
    plan->is_paid |= download_is_paid(&plan->delivery->options, place);
}

static void drop_plan(struct browser *browser)
{
    struct download_plan *plan = browser->download.plan;
    if (!plan)
        return;
    delivery_release(browser, plan->delivery);
    free(plan->rows.items);
    free(plan->methods.items);
    free(plan->unfinished.items);
    free(plan);
    browser->download.plan = NULL;
}

struct download_plan *download_plan_of(struct browser *browser, struct delivery *delivery, const char *action)
{
    drop_plan(browser);
    struct download_plan *plan = browser->download.plan = xmalloc(sizeof *plan);
    *plan = (struct download_plan){
        .action = action, .run = delivery->run, .delivery = delivery, .serial = ++browser->download.serial
    };
    delivery->references++;
    add_place(plan, delivery->root);
    EACH (i, delivery->options.resends)
        add_place(plan, delivery->options.resends.items[i]);
    return plan;
}

struct download_plan *download_plan_new(struct browser *browser, const char *action)
{
    return download_plan_of(browser, browser->view.delivery, action);
}

void download_plan_for_digest(struct browser *browser, const char *action, const struct nodes *files,
                              struct method method)
{
    struct download_plan *plan = download_plan_new(browser, action);
    plan->filter = DOWNLOAD_LACKING_DIGEST;
    methods_add(&plan->methods, method);
    EACH (i, *files)
        PUSH(plan->rows, files->items[i]);
}

void download_plan_add_source(struct download_plan *plan, const char *source)
{
    if (!source)
        return;
    add_place(plan, source);
    plan->has_counterparts = store_is_url(source);
    plan->has_unopened_archive = !plan->delivery->options.source && url_is_in_archive(source);
    plan->is_upper_bound = true; /* a file that one side lacks, or has with another size, is not read */
}

void download_plan_use_source(struct download_plan *plan)
{
    plan->run = run_source(plan->delivery->run);
    plan->is_from_server = plan->is_paid = false;
    add_place(plan, plan->delivery->options.source);
}

static bool is_read(struct run *run, const struct node *file)
{
    struct cached_digests cached = { 0 };
    bool has_digests = results_digests(run, file, &cached);
    free(cached.digests.items);
    return has_digests;
}

static bool is_unread(struct run *run, const struct node *file)
{
    struct node_state state = results_state(run, file);
    if (state.status == STATUS_PENDING || !state.status)
        return !state.awaits_rule;
    return (state.status == STATUS_UNLISTED || state.status == STATUS_MISMATCH) && !is_read(run, file);
}

/* results_digest also gives a bucket's own checksum, which another run does not take for a read. */
static bool lacks_digest(const struct download_plan *plan, const struct node *file)
{
    bool lacks = plan->methods.count && !is_read(plan->run, file);
    for (size_t i = 0; !lacks && i < plan->methods.count; i++)
        lacks = !results_digest(plan->run, file, plan->methods.items[i], &(struct digest){ 0 });
    return lacks;
}

static bool passes_filter(const struct download_plan *plan, const struct node *file)
{
    if (plan->filter == DOWNLOAD_UNREAD)
        return is_unread(plan->run, file);
    if (plan->filter == DOWNLOAD_LISTED) {
        enum status status = results_state(plan->run, file).status;
        return status != STATUS_UNLISTED && status != STATUS_QUIET;
    }
    return plan->filter == DOWNLOAD_EVERY_FILE || lacks_digest(plan, file);
}

static bool is_downloaded(const void *context, const struct node *file)
{
    const struct download_plan *plan = context;
    const struct tree *tree = run_tree(plan->run);
    const struct store *store = file->inspected ? tree_store_of(tree, file) : tree->store;
    return (store->is_server || plan->has_counterparts) && passes_filter(plan, file);
}

/* Of the file on the server that holds an archive's tree; -1 if there is none. */
static int64_t archive_size(const struct tree *tree)
{
    const struct tree *outermost = tree;
    while (outermost->outer)
        outermost = outermost->outer;
    if (!tree->outer || !tree->store->is_server)
        return -1;
    char *place = place_as_folder(tree->store->location);
    place[place_archive_length(place)] = '\0';
    char *path = place_below(outermost->store->location, place);
    const struct node *file = path ? tree_find_scanned(outermost, path) : NULL;
    free(path);
    free(place);
    return file && file->inspected ? file->size : -1;
}

static void measure(struct download_plan *plan)
{
    struct extent_walk walk = { .counts = is_downloaded, .context = plan, .unfinished = &plan->unfinished };
    const struct tree *tree = run_tree(plan->run);
    plan->unfinished.count = 0;
    for (size_t i = 0; plan->is_from_server && i < plan->rows.count; i++)
        extent_add(&walk, plan->rows.items[i]);
    /* A member's size is that of its unpacked content. In a solid archive, all before it comes too. */
    int64_t packed = archive_size(tree), unpacked = walk.extent.bytes;
    if (packed >= 0 && walk.extent.files) {
        walk.extent.bytes = tree->store->is_solid ? packed : MIN(unpacked, packed);
        plan->is_upper_bound = true;
    }
    if (plan->has_counterparts && tree->store->is_server) {
        walk.extent.files *= 2;
        walk.extent.bytes += unpacked;
    }
    plan->extent = walk.extent;
    plan->is_measured = true;
}

struct extent download_measure_rest(struct delivery *delivery)
{
    struct node *root = run_tree(delivery->run)->root;
    struct download_plan plan = {
        .run = delivery->run, .rows = { &root, 1, 1 }, .filter = DOWNLOAD_UNREAD, .is_from_server = true
    };
    measure(&plan);
    free(plan.unfinished.items);
    return plan.extent;
}

static bool is_small(const struct download_plan *plan)
{
    const struct extent *extent = &plan->extent;
    return !extent->lacks_files && !extent->lacks_sizes && !plan->has_unopened_archive &&
           extent->bytes <= (plan->is_paid ? UNASKED_PAID_BYTES : UNASKED_BYTES) &&
           extent->files <= (plan->is_paid ? UNASKED_PAID_FILES : UNASKED_FILES);
}

static bool is_empty(const struct download_plan *plan)
{
    return !plan->extent.files && !plan->extent.lacks_files;
}

static void describe_amount(const struct download_plan *plan, struct buffer *out)
{
    const struct extent *extent = &plan->extent;
    bool is_bound = plan->is_upper_bound && !extent->lacks_files && !extent->lacks_sizes;
    buffer_format(out, "%s downloads ", plan->action);
    if (is_bound && extent->files == 1 && !plan->uses_checksums) {
        buffer_format(out, "up to %s", label_size(extent->bytes).text);
        return;
    }
    if (plan->uses_checksums && !plan->has_other_server)
        buffer_text(out, is_bound ? "only objects with no usable checksum: at most "
                                  : "only objects with no usable checksum, among ");
    else if (is_bound)
        buffer_text(out, "up to ");
    extent_describe(extent, out);
}

static void describe_end(const struct download_plan *plan, struct buffer *out)
{
    buffer_text(out, plan->unfinished.count ? "; still listing.\n" : ".\n");
    buffer_text(out, plan->is_paid ? PAYER_LINE : "");
}

void download_plan_describe(const struct download_plan *plan, struct buffer *out)
{
    if (!plan || (is_empty(plan) && !plan->has_unopened_archive))
        return;
    if (plan->has_unopened_archive)
        buffer_format(out, "%s may download all of the source's archive", plan->action);
    else
        describe_amount(plan, out);
    describe_end(plan, out);
}

void download_plan_describe_sample(const struct download_plan *plan, const struct selection *sample,
                                   struct buffer *out)
{
    if (!plan || is_empty(plan))
        return;
    const struct extent *all = &plan->extent;
    int64_t files = selection_sample_size(sample, all->files);
    bool is_whole = !all->lacks_files && !all->lacks_sizes;
    if (files == all->files || plan->uses_checksums) {
        describe_amount(plan, out);
    } else {
        double bytes = (double)all->bytes / (double)all->files * (double)files;
        buffer_format(out, "%s downloads %s of %s%s files", plan->action, label_count(files).text,
                      all->lacks_files ? "at least " : "", label_count(all->files).text);
        if (all->bytes)
            buffer_format(out, ", %s %s", is_whole ? "about" : "so far about",
                          label_size((int64_t)bytes).text);
    }
    describe_end(plan, out);
}

void download_describe_payer(const struct browser *browser, const char *place, struct buffer *out)
{
    buffer_text(out, download_is_paid(&browser->start.options, place) ? PAYER_LINE : "");
}

static void explain(struct browser *browser, const char *input, struct buffer *out)
{
    (void)input;
    download_plan_describe(browser->download.plan, out);
}

void download_plan_show(struct browser *browser)
{
    if (!browser->download.plan || !browser->download.plan->is_from_server)
        return;
    if (!browser->download.plan->is_measured)
        measure(browser->download.plan);
    browser->dialog.shows_download = true;
    if (!browser->dialog.explain)
        browser->dialog.explain = explain;
}

static void go_on_unasked(struct browser *browser, const struct download_plan *plan)
{
    if (!is_empty(plan)) {
        struct buffer text = { 0 };
        describe_amount(plan, &text);
        dialog_message(browser, false, "%s%s.", text.data, plan->is_paid ? ", which you pay for" : "");
        buffer_free(&text);
    }
    plan->on_yes(browser, 0);
}

void download_plan_ask(struct browser *browser, choice_fn *on_yes)
{
    struct download_plan *plan = browser->download.plan;
    plan->on_yes = on_yes;
    measure(plan);
    if (is_small(plan)) {
        go_on_unasked(browser, plan);
        return;
    }
    buffer_cut(&browser->message, 0);
    dialog_question(browser, "Go on?", on_yes, NULL);
    download_plan_show(browser);
}

struct listing_job {
    struct job base;
    struct tree *tree;
    struct nodes folders;
    uint64_t serial;
};

static void list_folders(void *data)
{
    struct listing_job *job = data;
    double deadline = clock_seconds() + LISTING_SECONDS;
    for (size_t i = 0; i < job->folders.count && (!i || clock_seconds() < deadline); i++) {
        struct node *folder = job->folders.items[i];
        tree_inspect(job->tree, &folder, 1);
        if (tree_scan(job->tree, folder))
            tree_inspect(job->tree, folder->extra->children, folder->extra->child_count);
    }
}

static void folders_listed(struct browser *browser, void *data)
{
    struct listing_job *job = data;
    struct download_plan *plan = browser->download.plan;
    if (plan && plan->serial == job->serial) {
        struct node *first = job->folders.items[0];
        measure(plan);
        /* A folder that cannot be listed would be tried for ever. */
        if (plan->unfinished.count && plan->unfinished.items[0] == first)
            plan->unfinished.count = 0;
        plan->is_listing = false;
        browser->dirty = true;
    }
    free(job->folders.items);
}

static void list_more(struct browser *browser, struct download_plan *plan)
{
    struct listing_job *job = job_new(sizeof *job, plan->delivery, list_folders, folders_listed);
    job->tree = run_tree(plan->run);
    job->serial = plan->serial;
    EACH (i, plan->unfinished)
        PUSH(job->folders, plan->unfinished.items[i]);
    plan->is_listing = true;
    job_start(browser, job);
}

void download_plan_update(struct browser *browser)
{
    struct download_plan *plan = browser->download.plan;
    if (!plan || !browser->dialog.shows_download) {
        drop_plan(browser);
    } else if (plan->on_yes && plan->delivery != browser->view.delivery && !browser->viewer) {
        dialog_close(browser);
        dialog_message(browser, true, "Nothing was downloaded, since another check is on screen now.");
    } else if (plan->on_yes && is_small(plan)) { /* as the rest of the listing has shown */
        dialog_close(browser);
        go_on_unasked(browser, plan);
    } else if (plan->unfinished.count && !plan->is_listing) {
        list_more(browser, plan);
    }
}
