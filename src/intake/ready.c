/* Which folders the vendor has marked as complete.
 *
 * A marker stands for the folder that it is in, or if it is named after a folder beside it, as "day1.done"
 * is, for that one. It reaches into subfolders unless some of them have markers of their own. */
#include "job.h"

#include <string.h>

bool is_ready_marker(const struct job *job, const struct node *node, const char *path)
{
    const struct strings *globs = &job->options->ready_markers;
    if (!globs->count || node->kind != NODE_FILE || !path_matches(globs, path))
        return false;
    char *folder = path_folder(path);
    bool by_its_folder = node->parent->parent && path_matches(globs, folder);
    free(folder);
    return !by_its_folder || path_matches(globs, node->name);
}

static const char *path_of(const struct node *node, struct buffer *path)
{
    buffer_cut(path, 0);
    node_path(path, node, NULL);
    return path->data;
}

static void note_markers(struct job *job, const struct node *folder, struct buffer *path)
{
    for (size_t i = 0; i < folder->extra->child_count; i++) {
        const struct node *child = folder->extra->children[i];
        if (child->kind == NODE_FOLDER)
            note_markers(job, child, path);
        if (!is_ready_marker(job, child, path_of(child, path)))
            continue;
        struct span name = span_of(child->name);
        const struct node *named = node_child(folder, span_to(name, span_last_index(name, '.')));
        path_of(named && named->kind == NODE_FOLDER ? named : folder, path);
        SET_ADD(&job->ready, path->data);
    }
}

static bool is_marked(const struct job *job, const struct node *folder, struct buffer *path)
{
    path_of(folder, path);
    return SET_HAS(&job->ready, path->data);
}

static void pass_down(struct job *job, const struct node *folder, struct buffer *path)
{
    struct node *const *children = folder->extra->children;
    bool reaches = is_marked(job, folder, path);
    for (size_t i = 0; reaches && i < folder->extra->child_count; i++)
        reaches = children[i]->kind != NODE_FOLDER || !is_marked(job, children[i], path);
    for (size_t i = 0; i < folder->extra->child_count; i++) {
        if (children[i]->kind != NODE_FOLDER)
            continue;
        path_of(children[i], path);
        if (reaches)
            SET_ADD(&job->ready, path->data);
        pass_down(job, children[i], path);
    }
}

void find_ready_folders(struct job *job)
{
    struct buffer path = { 0 };
    if (job->options->ready_markers.count) {
        note_markers(job, survey_root(job->survey), &path);
        pass_down(job, survey_root(job->survey), &path);
    }
    buffer_free(&path);
}

bool folder_is_ready(const struct job *job, const struct node *node)
{
    struct buffer path = { 0 };
    bool ready = !job->options->ready_markers.count || is_marked(job, node->parent, &path);
    buffer_free(&path);
    return ready;
}
