/* Completing a typed path. */
#include "navigate.h"

#include <dirent.h>

#define CANDIDATES_SHOWN 20

struct completion {
    struct job base;
    uint64_t serial;
    char *typed, *folder;
    size_t count;
    struct buffer common, candidates;
};

static void consider(struct completion *job, const char *name)
{
    if (!job->count++)
        buffer_text(&job->common, name);
    size_t same = 0;
    while (same < job->common.length && job->common.data[same] == name[same])
        same++;
    while (same && (name[same] & 0xc0) == 0x80)
        same--;
    buffer_cut(&job->common, same);
    if (job->count <= CANDIDATES_SHOWN)
        buffer_format(&job->candidates, "%s  ", name);
}

static bool completes(const char *start, const char *name)
{
    return !strncmp(name, start, strlen(start)) && (*start || name[0] != '.');
}

/* In an archive or on a server, only the folders that the delivery on screen has listed are known. */
static void search_tree(struct completion *job, const char *start)
{
    const struct delivery *delivery = job->base.delivery;
    char *path = place_below(delivery->root, job->folder);
    const struct node *folder = path ? tree_find_scanned(run_tree(delivery->run), path) : NULL, *last = NULL;
    for (size_t i = 0; folder && node_is_scanned(folder) && i < folder->extra->child_count; i++) {
        if (completes(start, folder->extra->children[i]->name)) {
            last = folder->extra->children[i];
            consider(job, last->name);
        }
    }
    if (last && job->count == 1 && last->kind == NODE_FOLDER)
        buffer_char(&job->common, '/');
    free(path);
}

static void search(void *data)
{
    struct completion *job = data;
    const char *start = path_base(job->typed);
    if (!path_is_folder(job->folder)) {
        search_tree(job, start);
        return;
    }
    DIR *stream = opendir(job->folder);
    for (const struct dirent *entry; stream && (entry = readdir(stream));)
        if (completes(start, entry->d_name))
            consider(job, entry->d_name);
    if (stream)
        closedir(stream);
    char *path = path_join(job->folder, buffer_string(&job->common));
    if (job->count == 1 && path_is_folder(path))
        buffer_char(&job->common, '/');
    free(path);
}

static void searched(struct browser *browser, void *data)
{
    struct completion *job = data;
    struct dialog *dialog = &browser->dialog;
    size_t typed_length = strlen(path_base(job->typed));
    if (dialog->serial == job->serial && !strcmp(dialog->input.data, job->typed)) {
        dialog->caret = dialog->input.length;
        if (job->common.length > typed_length)
            dialog_insert(browser, job->common.data + typed_length);
        if (job->count != 1)
            dialog_message(browser, !job->count, "%s",
                           job->count ? job->candidates.data : "No name starts like that.");
        browser->dirty = true;
    }
    free(job->typed);
    free(job->folder);
    buffer_free(&job->common);
    buffer_free(&job->candidates);
}

void complete_path(struct browser *browser)
{
    struct completion *job = job_new(sizeof *job, browser->view.delivery, search, searched);
    job->serial = browser->dialog.serial;
    job->typed = xstrdup(browser->dialog.input.data);
    char *path =
        browser->dialog.takes_places ? typed_place(browser, job->typed) : typed_path(browser, job->typed);
    job->folder = path_folder(path);
    free(path);
    job_start(browser, job);
}
