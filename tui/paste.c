/* Checking a digest that was pasted or typed: against the file that the text names, or else the one under the
 * cursor. */
#include "browser.h"

#define NEEDS_A_FILE "Put the cursor on a file that can be read, then paste its digest."

struct paste_job {
    struct job base;
    char *text;
    struct node *folder, *current;
    struct parsed_digest digest;
    struct node *named;  /* the file that the text names */
    struct buffer other; /* a name in the text that leads to no single file */
};

static struct node *find_in(struct paste_job *job, struct node *folder, struct span line)
{
    struct span_stream stream = span_stream(line);
    struct parsed parsed;
    sidecar_parse(&stream.stream, &(struct parse_options){ .name = "", .assume_list = true }, &parsed);
    const struct entry *entry = parsed.entries.count ? &parsed.entries.items[0] : NULL;
    sidecar_resolve(&(struct list_location){ run_tree(job->base.delivery->run), folder, NULL, "" }, &parsed);
    struct node *node = entry && !(entry->claims->flags & CLAIM_UNPACKED) ? entry->node : NULL;
    if (!node && entry && !job->other.length && file_name_is_unmistakable(span_of(entry->name)))
        buffer_text(&job->other, entry->name);
    parsed_free(&parsed);
    return node && node->kind != NODE_FOLDER ? node : NULL;
}

static struct node *find(struct paste_job *job, struct span line)
{
    struct node *node = find_in(job, job->folder, line), *root = run_tree(job->base.delivery->run)->root;
    return node || job->folder == root ? node : find_in(job, root, line);
}

/* A line of any list names its file. So does a sentence: "The MD5 of part3.csv is ...". */
static void find_named(void *data)
{
    struct paste_job *job = data;
    struct span rest = span_of(job->text);
    job->named = find(job, rest);
    for (struct span word; !job->named && (word = span_word(&rest)).length;) {
        word = span_strip(word, "\"'`(", "\"'`):;,.");
        if (!file_name_is_unmistakable(word))
            continue;
        char *line = xformat("%032d  %.*s", 0, (int)word.length, word.at);
        job->named = find(job, span_of(line));
        free(line);
    }
}

static bool expect(struct browser *browser, struct node *node, const struct parsed_digest *digest)
{
    struct run *run = browser->view.delivery->run;
    bool possible = node && node->kind == NODE_FILE && results_state(run, node).status;
    if (possible)
        run_expect(run, node, digest);
    browser->view.cursor_moved = true;
    return possible;
}

static void check_found(struct browser *browser, struct paste_job *job)
{
    struct node *node = job->named ? job->named : job->current;
    if (!job->named && job->other.length)
        dialog_message(browser, true, "%s is not here. To check this file, paste the digest alone.",
                       job->other.data);
    else if (expect(browser, node, &job->digest) && node != job->current)
        navigate_to_row(browser, node);
    else if (node != job->current)
        dialog_message(browser, true,
                       "That digest is for %s, which is not being verified; v on its folder does that.",
                       node->name);
    else if (!node || node->kind != NODE_FILE)
        dialog_message(browser, true, NEEDS_A_FILE);
}

static void named_found(struct browser *browser, void *data)
{
    struct paste_job *job = data;
    if (job->base.delivery == browser->view.delivery)
        check_found(browser, job);
    browser->dirty = true;
    free(job->text);
    buffer_free(&job->other);
}

void paste_check_digest(struct browser *browser, const char *text)
{
    const struct view *view = &browser->view;
    struct parsed_digest digest;
    if (!digest_parse_pasted(span_of(text), &digest)) {
        dialog_message(browser, true, "That is not a digest: expected a whole one, in hex or base64.");
    } else if (!keys_can_read(browser)) {
        return;
    } else if (!digest_parse(span_of(text), method_of(ALG_NONE), &(struct parsed_digest){ 0 })) {
        /* Looking a name up may list a folder. */
        struct paste_job *job = job_new(sizeof *job, view->delivery, find_named, named_found);
        job->text = xstrdup(text);
        job->current = view_current(view);
        job->folder = job->current ? job->current->parent : view->folder;
        job->digest = digest;
        job_start(browser, job);
    } else if (!expect(browser, view_current(view), &digest)) {
        dialog_message(browser, true, NEEDS_A_FILE);
    }
}
