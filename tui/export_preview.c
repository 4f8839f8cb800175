/* The job that gives the export form a manifest's first lines. It lists the files that the browser knows, and
 * has the manifest's own writer word them. */
#include "export_form.h"

#define PREVIEW_ROWS 24
/* A larger file is not read for its line, which then has no digest unless that is known already. */
#define READ_LIMIT_BYTES ((int64_t)MIB)

struct export_preview_job {
    struct job base;
    struct export_format format;
    struct export_settings settings;
    char *path, *folder;
    struct map chosen_paths;
    atomic_bool is_cancelled;

    struct manifest manifest;
    struct tree_options own; /* only its own_files are used */
    struct buffer walked_path;
    struct map read_paths;
    struct export_preview preview;
};

/* The order of the paths, in which a folder's name is followed by a slash. */
static int by_path(const void *a, const void *b)
{
    const struct node *first = *(struct node *const *)a, *second = *(struct node *const *)b;
    size_t at = 0;
    while (first->name[at] && first->name[at] == second->name[at])
        at++;
    int left = first->name[at] ? (unsigned char)first->name[at] : '/' * (first->kind == NODE_FOLDER);
    int right = second->name[at] ? (unsigned char)second->name[at] : '/' * (second->kind == NODE_FOLDER);
    return ORDER(left, right);
}

static bool is_own_file(const struct export_preview_job *job, const struct node *node)
{
    if (!job->own.own_file_count || !span_starts_nocase(span_of(node->name), path_base(job->path)))
        return false;
    char *path = delivery_full_path(job->base.delivery, node);
    struct own_file file;
    bool exists = own_file_at(path, &file), is_own = false;
    for (size_t i = 0; exists && i < job->own.own_file_count; i++)
        is_own |= file_id_equal(file.id, job->own.own_files[i].id);
    free(path);
    return is_own;
}

static void add_folder(struct export_preview_job *job, struct node *folder);

static void add_child(struct export_preview_job *job, struct node *node)
{
    struct buffer *path = &job->walked_path;
    buffer_cut(path, 0);
    node_path(path, node, NULL);
    if (node->excluded || (job->settings.excludes.count && path_matches(&job->settings.excludes, path->data)))
        return;
    bool is_chosen = path_set_covers(&job->chosen_paths, path->data);
    if (node->kind == NODE_FILE && is_chosen && !is_own_file(job, node))
        PUSH(job->manifest.rows, (struct manifest_row){ .node = node, .run = job->base.delivery->run });
    else if (node->kind == NODE_FOLDER && (is_chosen || node_is_scanned(node)))
        add_folder(job, node);
}

/* Past the first lines, only what is in memory is gone through, for junk. A bag's totals need it all. */
static void add_folder(struct export_preview_job *job, struct node *folder)
{
    struct tree *tree = run_tree(job->base.delivery->run);
    bool is_needed = job->manifest.rows.count < PREVIEW_ROWS || manifest_is_bag(&job->manifest);
    if (is_needed)
        tree_inspect(tree, &folder, folder != tree->root);
    if (!(is_needed ? tree_scan(tree, folder) : node_is_scanned(folder)) || folder->extra->repeated)
        return;
    struct nodes children = { 0 };
    for (size_t i = 0; i < folder->extra->child_count; i++)
        PUSH(children, folder->extra->children[i]);
    if (is_needed) {
        tree_inspect(tree, children.items, children.count);
        SORT(children, by_path);
    }
    for (size_t i = 0; i < children.count && !job->is_cancelled; i++)
        add_child(job, children.items[i]);
    free(children.items);
}

static bool is_worth_reading(const struct manifest *manifest, const struct manifest_row *row)
{
    bool lacks_something = manifest->has_counts;
    EACH (i, manifest->methods)
        lacks_something |=
            !results_digest(row->run, row->node, manifest->methods.items[i], &(struct digest){ 0 });
    return lacks_something && row->node->size <= READ_LIMIT_BYTES;
}

/* Reads what the first rows lack, and points them to the run that it returns; NULL if nothing was read. */
static struct run *read_first_rows(struct export_preview_job *job)
{
    struct delivery *delivery = job->base.delivery;
    struct manifest *manifest = &job->manifest;
    size_t count = MIN(manifest->rows.count, PREVIEW_ROWS);
    char *paths[PREVIEW_ROWS] = { 0 };
    for (size_t i = 0; i < count && delivery_is_local(delivery) && !delivery->options.resends.count; i++) {
        if (is_worth_reading(manifest, &manifest->rows.items[i])) {
            paths[i] = node_path_string(manifest->rows.items[i].node);
            *map_put(&job->read_paths, paths[i], strlen(paths[i])) = job;
        }
    }
    struct run_options options = export_run_options(delivery, manifest);
    options.selection.only = &job->read_paths;
    struct run *run =
        job->read_paths.count ? export_open_run(delivery, &options, &(struct error){ 0 }) : NULL;
    const struct node *requested = NULL;
    for (size_t i = 0; run && i < count; i++) {
        if (paths[i] && manifest->rows.items[i].node->parent != requested) {
            requested = manifest->rows.items[i].node->parent;
            char *folder = node_path_string(requested);
            run_request(run, &(struct request){ .folder = folder });
            free(folder);
        }
    }
    while (run && !job->is_cancelled && !results_wait(run, 0.2))
        continue;
    for (size_t i = 0; i < count; i++) {
        const struct node *node = run && paths[i] ? tree_find_scanned(run_tree(run), paths[i]) : NULL;
        const char *path =
            node ? arena_text(&manifest->text, paths[i] + strlen(job->folder) + (*job->folder != '\0'))
                 : NULL;
        if (node)
            manifest->rows.items[i] = (struct manifest_row){ .node = node, .path = path, .run = run };
        free(paths[i]);
    }
    return run;
}

static bool write_first_lines(struct export_preview_job *job, struct error *err)
{
    struct manifest *manifest = &job->manifest;
    struct tree *tree = run_tree(job->base.delivery->run);
    if (!export_choose_manifest(manifest, &job->format, &job->settings, err))
        return false;
    struct node *listed = export_listed_folder(manifest, tree, job->folder, err);
    if (!listed)
        return false;
    manifest->top = manifest_is_bag(manifest) ? listed->parent : listed;
    if (!manifest_writes_into_folder(manifest) && delivery_is_local(job->base.delivery))
        manifest_exclude_own_files(job->path, &job->own);
    add_folder(job, listed);
    if (!manifest->rows.count)
        return FAIL(err, 0, "there are no files to list");
    manifest_describe_junk(manifest, false, &job->preview.notes);
    struct run *run = job->is_cancelled ? NULL : read_first_rows(job);
    bool is_written = manifest_preview(manifest, job->path, PREVIEW_ROWS, &job->preview.text, err);
    run_close(run);
    return is_written;
}

static void make_preview(void *data)
{
    struct export_preview_job *job = data;
    struct error err;
    job->preview.has_failed = !write_first_lines(job, &err);
    if (job->preview.has_failed)
        buffer_text(&job->preview.text, err.text);
    manifest_free(&job->manifest);
}

static void clear_preview(struct export_preview *preview)
{
    buffer_free(&preview->text);
    buffer_free(&preview->notes);
    *preview = (struct export_preview){ 0 };
}

static void preview_made(struct browser *browser, void *data)
{
    struct export_preview_job *job = data;
    struct export_form *form = &browser->export.form;
    clear_preview(form->job == job ? &form->preview : &job->preview);
    if (form->job == job) {
        form->preview = job->preview;
        form->job = NULL;
        browser->dirty = true;
    }
    map_free(&job->chosen_paths);
    map_free(&job->read_paths);
    buffer_free(&job->walked_path);
    free(job->folder);
    free(job->path);
}

/* Takes the path. */
static void start_job(struct browser *browser, struct export_format format, char *path)
{
    const struct view *view = &browser->view;
    struct export_preview_job *job = job_new(sizeof *job, view->delivery, make_preview, preview_made);
    job->format = format;
    job->settings = browser->export.settings;
    job->path = path;
    job->folder = node_path_string(view_top(view));
    view_chosen_paths(view, &job->chosen_paths);
    browser->export.form.job = job;
    job_start(browser, job);
}

/* One job runs at a time, so typing starts no more than can be done. */
void export_preview_update(struct browser *browser)
{
    struct export_form *form = &browser->export.form;
    if (!export_form_is_shown(browser)) {
        if (form->job)
            form->job->is_cancelled = true;
        form->job = NULL;
        clear_preview(&form->preview);
        buffer_cut(&form->previewed, 0);
        return;
    }
    if (form->job)
        return;
    struct export_format format = export_current_format(browser);
    char *path = export_current_path(browser);
    char *wanted =
        xformat("%zu %d %s %s %s", form->changes, browser->view.delivery->progress.phase == PHASE_IDLE,
                format.name, method_name(format.method).text, path);
    if (strcmp(wanted, buffer_string(&form->previewed)) != 0) {
        buffer_cut(&form->previewed, 0);
        buffer_text(&form->previewed, wanted);
        start_job(browser, format, path);
    } else {
        free(path);
    }
    free(wanted);
}
