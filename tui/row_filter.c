/* Which rows of a list are shown. */
#include "row_list.h"

#include <stdlib.h>
#include <string.h>

struct filtering {
    const struct row_list *list;
    const struct row_filter *filter;
    struct filtered_rows rows;
    struct state_reader reader;
    struct buffer needle;
    bool matches_paths;        /* and not only names */
    struct buffer text;        /* what is matched: a folder's path, then a name */
    const struct node *folder; /* whose path `text` starts with */
    size_t folder_length;
};

static void start_text_in(struct filtering *job, const struct node *folder)
{
    if (job->matches_paths && folder != job->folder) {
        struct buffer path = { 0 };
        node_path_of_name(&path, folder, "");
        buffer_cut(&job->text, 0);
        text_normalise(&job->text, span_of(buffer_string(&path)), true);
        buffer_free(&path);
        job->folder = folder;
        job->folder_length = job->text.length;
    }
    buffer_cut(&job->text, job->folder_length);
}

static bool node_has_needle(struct filtering *job, const struct node *node)
{
    if (!job->needle.length)
        return true;
    /* A folder that is not there has no row of its own, so its name finds its files. */
    bool only_base = !job->matches_paths && job->list->request.kind == LIST_TREE && node->kind != NODE_ABSENT;
    start_text_in(job, node->parent);
    text_normalise(&job->text, span_of(only_base ? path_base(node->name) : node->name), true);
    buffer_text(&job->text, node->kind == NODE_FOLDER ? "/" : "");
    return strstr(job->text.data, job->needle.data);
}

static bool fold_has_needle(const struct filtering *job, const struct fold *fold)
{
    struct buffer text = { 0 };
    text_normalise(&text, span_of(job->matches_paths ? fold->path : fold->name), true);
    bool found = strstr(text.data, job->needle.data);
    buffer_free(&text);
    return found;
}

/* A problem is never hidden, and neither is a row that was searched for or that u asked for. */
static bool is_hidden(struct filtering *job, size_t index)
{
    const struct row_filter *filter = job->filter;
    const struct node *node = job->list->nodes.items[index];
    if (node->name[0] != '.' || filter->show_hidden || job->list->request.kind != LIST_FOLDER)
        return false;
    if (node == filter->kept_node || (filter->kept_name && !strcmp(node->name, filter->kept_name)))
        return false;
    return !status_is_problem(state_reader_at(&job->reader, index)->worst_status);
}

static void add_row(struct filtering *job, size_t index, const struct fold *fold)
{
    PUSH(job->rows.nodes, job->list->nodes.items[index]);
    if (job->list->folds.count)
        PUSH(job->rows.folds, fold);
}

static void add_nodes(struct filtering *job, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++) {
        const struct node *node = job->list->nodes.items[i];
        if (node->excluded || !node_has_needle(job, node))
            continue;
        /* Most rows are shown whatever their state, and to ask for it would double the time. */
        if (node->kind != NODE_FILE && state_reader_at(&job->reader, i)->status == STATUS_IGNORED)
            continue;
        if (job->filter->only_judged && !state_reader_at(&job->reader, i)->worst_status)
            continue;
        if (is_hidden(job, i))
            job->rows.hidden_count++;
        else
            add_row(job, i, NULL);
    }
}

/* A filter that picks only some files of a fold shows those. */
static void add_nodes_and_folds(struct filtering *job)
{
    size_t next = 0;
    EACH (i, job->list->folds) {
        const struct fold *fold = &job->list->folds.items[i];
        if (job->needle.length && !fold_has_needle(job, fold))
            continue;
        add_nodes(job, next, fold->first);
        add_row(job, fold->first, fold);
        next = fold->first + fold->count;
    }
    add_nodes(job, next, job->list->nodes.count);
}

struct filtered_rows row_list_filter(const struct row_list *list, const struct row_filter *filter)
{
    struct filtering job = { list, filter, .reader = { list->request.run, &list->nodes } };
    text_normalise(&job.needle, span_of(filter->text), true);
    /* In a search, a folder's name would otherwise bring up every file below it. */
    job.matches_paths =
        list->request.kind == LIST_PROBLEMS || (list->request.kind == LIST_TREE && strchr(filter->text, '/'));
    const struct fold *opened = job.rows.opened = row_list_fold_of(list, filter->opened);
    if (opened)
        add_nodes(&job, opened->first, opened->first + opened->count);
    else
        add_nodes_and_folds(&job);
    free(job.reader.states);
    buffer_free(&job.needle);
    buffer_free(&job.text);
    return job.rows;
}
