/* Checking what was pasted or typed. One digest is checked against the file that the text names, or else the
 * one under the cursor. Several are a list. */
#include "paste.h"
#include "download_plan.h"
#include "keys.h"
#include "navigate.h"

#define NOT_A_DIGEST "That is not a digest or a list: expected whole digests, in hex or base64."
#define NEEDS_A_FILE "Put the cursor on a file that can be read, then paste its digest."

struct paste_job {
    struct job base;
    char *text;
    struct node *folder, *current;
    struct parsed_digest digest;
    bool has_one_digest;
    const struct node *folder_on_screen;
    struct buffer list;      /* the text as a checksum file */
    size_t entries, damaged; /* in that list */
    struct node *named;      /* the file that the text names */
    struct buffer other;     /* a name in the text that leads to no single file */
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

static struct node *find_by_name(struct paste_job *job, struct span name)
{
    struct tree *tree = run_tree(job->base.delivery->run);
    struct node *node = sidecar_find_file(&(struct list_location){ tree, job->folder, NULL, "" }, name);
    if (!node && job->folder != tree->root)
        node = sidecar_find_file(&(struct list_location){ tree, tree->root, NULL, "" }, name);
    if (!node && !job->other.length)
        buffer_add(&job->other, name.at, name.length);
    return node;
}

/* A line of any list names its file. So does a word of a sentence: "For part3.csv, use ...". */
static void find_named(struct paste_job *job)
{
    job->named = find(job, span_of(job->list.data));
    for (struct span rest = span_of(job->text), word; !job->named && (word = span_word(&rest)).length;) {
        word = span_strip(word, "\"'`(", "\"'`):;,.");
        if (file_name_is_unmistakable(word))
            job->named = find_by_name(job, word);
    }
}

static bool is_one_digest(const struct paste_job *job)
{
    return job->has_one_digest && job->entries + job->damaged <= 1;
}

static void read_text(void *data)
{
    struct paste_job *job = data;
    sidecar_text_of_mail(span_of(job->text), &job->list);
    struct span_stream stream = span_stream(span_of(buffer_string(&job->list)));
    struct parsed parsed;
    sidecar_parse(&stream.stream, &(struct parse_options){ .name = "", .assume_list = true }, &parsed);
    EACH (i, parsed.entries)
        job->entries += !(parsed.entries.items[i].flags & (ENTRY_NAMELESS | ENTRY_DOUBTFUL));
    job->damaged = parsed.damage_count;
    job->has_one_digest = digest_parse_pasted(span_of(job->text), &job->digest);
    if (is_one_digest(job))
        find_named(job);
    else if (!job->entries && digest_lookalike(span_of(job->text)).length && parsed.problem.length)
        buffer_text(&job->other, parsed.problem.data);
    parsed_free(&parsed);
}

static void expect_planned(struct browser *browser, size_t index)
{
    (void)index;
    const struct download_plan *plan = browser->download.plan;
    given_digests_expect(plan->delivery, plan->rows.items[0], &browser->download.digest);
}

static bool expect(struct browser *browser, struct node *node, const struct parsed_digest *digest)
{
    struct run *run = browser->view.delivery->run;
    bool possible = node && node->kind == NODE_FILE && results_state(run, node).status;
    if (possible) {
        browser->download.digest = *digest;
        download_plan_for_digest(browser, "Checking it", &(struct nodes){ &node, 1, 1 },
                                 digest->digest.method);
        download_plan_ask(browser, expect_planned);
    }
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

static void act_on_text(struct browser *browser, struct paste_job *job)
{
    bool has_moved = job->base.delivery != browser->view.delivery ||
                     (!is_one_digest(job) && job->folder_on_screen != browser->view.folder);
    if (has_moved)
        dialog_message(browser, true, "What you pasted was not used, since another folder is on screen now.");
    else if (is_one_digest(job))
        check_found(browser, job);
    else if (job->entries)
        paste_use_list(browser, job->list.data, job->entries, job->damaged);
    else if (job->other.length)
        dialog_message(browser, true, "That is not a digest or a list: %s", job->other.data);
    else
        dialog_message(browser, true, NOT_A_DIGEST);
}

static void text_read(struct browser *browser, void *data)
{
    struct paste_job *job = data;
    act_on_text(browser, job);
    browser->dirty = true;
    free(job->text);
    buffer_free(&job->list);
    buffer_free(&job->other);
}

/* A mail may wrap a digest anywhere. */
static bool is_bare_digest(struct span text, struct parsed_digest *digest)
{
    bool is_all_hex = true;
    for (struct span rest = text, word; is_all_hex && (word = span_word(&rest)).length;)
        is_all_hex = span_is_hex(word);
    return digest_parse(text, method_of(ALG_NONE), digest) ||
           (is_all_hex && digest_parse_pasted(text, digest));
}

void paste_check_digest(struct browser *browser, const char *text)
{
    const struct view *view = &browser->view;
    struct parsed_digest digest;
    if (!keys_can_read(browser))
        return;
    if (!is_bare_digest(span_of(text), &digest)) {
        /* The text may be long, and looking a name up may list a folder. */
        struct paste_job *job = job_new(sizeof *job, view->delivery, read_text, text_read);
        job->text = xstrdup(text);
        job->current = view_current(view);
        job->folder = job->current ? job->current->parent : view->folder;
        job->folder_on_screen = view->folder;
        job_start(browser, job);
    } else if (!expect(browser, view_current(view), &digest)) {
        dialog_message(browser, true, NEEDS_A_FILE);
    }
}
