/* Mending: choosing what a comparison found wrong, for a copy that repairs just that. */
#include "command.h"
#include "copy.h"
#include "download_plan.h"

struct mend_plan {
    struct copy *copy;
    const struct delivery *comparison;
    const struct delivery *ordinary; /* may be NULL */
    struct tree *source;
    struct download_plan *download;
    struct map chosen; /* the nodes of the source that are among the paths to copy */
    int64_t to_replace, to_copy, to_make;
    int64_t listed;     /* of those to replace, how many match a checksum file here */
    int64_t unreadable; /* in the source */
};

static bool matches_its_list(const struct mend_plan *plan, const struct node *node)
{
    char *place = delivery_full_path(plan->comparison, node);
    const char *path = plan->ordinary ? path_below(plan->ordinary->root, place) : NULL;
    const struct node *same = path ? tree_find_scanned(run_tree(plan->ordinary->run), path) : NULL;
    free(place);
    return same && results_state(plan->ordinary->run, same).status == STATUS_MATCH;
}

/* What the copy has under the original's name; or NULL. */
static const struct node *find_in_copy(const struct mend_plan *plan, const struct node *original)
{
    char *path = node_path_string(original);
    const struct node *present = tree_find_scanned(run_tree(plan->comparison->run), path);
    free(path);
    return present;
}

/* NULL unless it is a link that stays inside its tree. */
static const char *target_of(const struct node *node)
{
    return node->extra ? node->extra->target : NULL;
}

static bool has_same_link(const struct node *original, const struct node *present)
{
    return present && target_of(present) && !strcmp(target_of(present), target_of(original));
}

static void count(struct mend_plan *plan, const struct node *original)
{
    const struct node *present = find_in_copy(plan, original);
    if (original->kind == NODE_FOLDER) {
        plan->to_make += target_of(original)
                             ? !has_same_link(original, present)
                             : !present && node_is_scanned(original) && !original->extra->child_count;
    } else if (!present) {
        plan->to_copy++;
    } else if (status_is_problem(results_state(plan->comparison->run, present).status)) {
        plan->to_replace++;
        plan->listed += matches_its_list(plan, present);
    }
}

static bool can_be_copied(const struct node *original)
{
    return original && original->parent && original->inspected && original->kind <= NODE_FOLDER &&
           !original->excluded && !node_problem(original) &&
           !(original->extra && original->extra->is_set_aside);
}

/* A link stays a link only if its target is copied too, and a folder is copied with all that is in it. */
static void choose(struct mend_plan *plan, const struct node *original)
{
    if (!can_be_copied(original) || map_get(&plan->chosen, &original, sizeof(struct node *)))
        return;
    *map_put(&plan->chosen, &original, sizeof(struct node *)) = plan;
    PUSH(plan->copy->options.paths, copy_keep_path(plan->copy, original, NULL));
    count(plan, original);
    if (original->kind == NODE_FILE)
        PUSH(plan->download->rows, (struct node *)original);
    if (target_of(original)) {
        choose(plan, tree_find_scanned(plan->source, target_of(original)));
        return;
    }
    for (size_t i = 0; node_is_scanned(original) && i < original->extra->child_count; i++)
        choose(plan, original->extra->children[i]);
}

/* The highest link above an original, but for those of which the copy has made a real folder; or NULL. */
static const struct node *link_above(const struct mend_plan *plan, const struct node *original)
{
    const struct node *link = NULL;
    for (const struct node *above = original->parent; above; above = above->parent) {
        const struct node *present = target_of(above) ? find_in_copy(plan, above) : NULL;
        if (target_of(above) && (!present || present->kind != NODE_FOLDER || node_is_link(present)))
            link = above;
    }
    return link;
}

/* A comparison also judges the paths that lead through a link, and nothing can be written by those. */
static void choose_by_real_path(struct mend_plan *plan, const struct node *original)
{
    const struct node *link = original ? link_above(plan, original) : NULL;
    if (!link || !has_same_link(link, find_in_copy(plan, link))) {
        choose(plan, link ? link : original);
        return;
    }
    struct buffer rest = { 0 };
    node_path(&rest, original, link);
    char *path = path_join(target_of(link), rest.data);
    choose_by_real_path(plan, tree_find_scanned(plan->source, path));
    free(path);
    buffer_free(&rest);
}

/* A file that only the copy has has no counterpart. */
static void choose_problem(void *context, struct node *node, const struct node_state *state)
{
    (void)state;
    struct mend_plan *plan = context;
    const struct node *original = results_counterpart(plan->comparison->run, node);
    if (original && node_problem(original))
        plan->unreadable++;
    else if (original && original->kind == NODE_FILE)
        choose_by_real_path(plan, original);
}

/* The empty folders and links to folders that the copy lacks. `present` is the copy's folder, or NULL. */
static void choose_lacking_folders(struct mend_plan *plan, const struct node *folder,
                                   const struct node *present)
{
    if (!node_is_scanned(folder) || (present && !node_is_scanned(present)))
        return;
    for (size_t i = 0; i < folder->extra->child_count; i++) {
        const struct node *child = folder->extra->children[i];
        if (child->kind != NODE_FOLDER || !can_be_copied(child))
            continue;
        const struct node *there = present ? node_child(present, span_of(child->name)) : NULL;
        if (!target_of(child) && node_is_scanned(child) && child->extra->child_count)
            choose_lacking_folders(plan, child, there);
        else if (!there)
            choose(plan, child);
    }
}

static void choose_all(struct mend_plan *plan, const struct view *view)
{
    struct run *run = plan->comparison->run;
    struct nodes rows = { 0 };
    if (view->mark_count)
        view_chosen(view, &rows);
    else
        PUSH(rows, run_tree(run)->root);
    EACH (i, rows)
        results_visit(run, rows.items[i], PROBLEM_STATUSES, choose_problem, plan);
    if (!view->mark_count)
        choose_lacking_folders(plan, plan->source->root, run_tree(run)->root);
    free(rows.items);
}

static void add_place(struct buffer *out, const char *before, const char *place, const char *after)
{
    buffer_text(out, before);
    text_escape(out, span_of(place), false);
    buffer_text(out, after);
}

static void describe(const struct mend_plan *plan, bool has_marks, struct buffer *out)
{
    add_place(out, has_marks ? "Mend the marked problems from " : "Mend all problems from ",
              plan->source->store->location, "\n");
    if (plan->to_replace)
        add_place(out, "The old files are kept in ", plan->comparison->root, "/" REPLACED_FOLDER "\n");
    buffer_text(out, "Files that only the copy has are not touched.\n");
    if (plan->listed)
        buffer_format(out, "Careful: %s of the files %s a checksum file here, so the source may be wrong.\n",
                      label_count(plan->listed).text, plan->listed == 1 ? "matches" : "match");
    if (plan->unreadable)
        buffer_format(out, "%s problem%s cannot be mended: the source cannot be read there.\n",
                      label_count(plan->unreadable).text, label_plural(plan->unreadable));
}

static void explain(struct browser *browser, const char *input, struct buffer *out)
{
    (void)input;
    buffer_text(out, browser->copies.draft->explanation.data);
    download_plan_describe(browser->download.plan, out);
}

static void ask(struct browser *browser, const struct mend_plan *plan)
{
    struct buffer question = { 0 };
    buffer_format(&question, "Replace %s file%s%s copy %s missing", label_count(plan->to_replace).text,
                  label_plural(plan->to_replace), plan->to_make ? "," : " and",
                  label_count(plan->to_copy).text);
    if (plan->to_make)
        buffer_format(&question, ", and make %s %s", label_count(plan->to_make).text,
                      plan->to_make == 1 ? "folder or link" : "folders or links");
    buffer_char(&question, '?');
    describe(plan, browser->view.mark_count, &plan->copy->explanation);
    dialog_question(browser, question.data, copy_start_draft, copy_drop_draft);
    browser->dialog.explain = explain;
    download_plan_show(browser);
    buffer_free(&question);
}

void mend_ask(struct browser *browser)
{
    struct delivery *comparison = browser->view.delivery;
    struct delivery *ordinary = comparison_ordinary_delivery(browser, comparison);
    /* The lists that the user gave for this folder keep a bad source from replacing a good file. */
    bool has_same_root = ordinary && !strcmp(ordinary->root, comparison->root);
    struct copy *copy = copy_draft(browser, has_same_root ? ordinary : comparison);
    struct mend_plan plan = { copy, comparison, ordinary, run_tree(run_source(comparison->run)) };
    char *source = place_as_folder(plan.source->store->location);
    copy->is_mend = copy->options.repair = true;
    /* A comparison by download also fails for an object that has decayed, which must not replace a file. */
    copy->options.run.ignores_store_checksums = false;
    copy->options.source = arena_text(&copy->text, source);
    copy->options.folder = "";
    PUSH(copy->options.destinations, arena_text(&copy->text, comparison->root));
    plan.download = download_plan_new(browser, "Mending");
    download_plan_use_source(plan.download);
    choose_all(&plan, &browser->view);
    if (copy->options.paths.count) {
        ask(browser, &plan);
    } else {
        dialog_message(browser, true, "%s",
                       plan.unreadable            ? "Nothing can be mended: the source cannot be read there."
                       : browser->view.mark_count ? "None of the marked files differs or is missing."
                                                  : "The source has nothing that would mend this copy.");
        copy_drop_draft(browser, 0);
    }
    map_free(&plan.chosen);
    free(source);
}

static bool lacks_something(const struct summary *summary)
{
    EACH (i, summary->notices)
        if (summary->notices.items[i].topic.kind == NOTICE_NOT_COPIED)
            return true;
    return false;
}

const char *mend_why_not(struct browser *browser)
{
    const struct delivery *delivery = browser->view.delivery;
    if (!delivery->options.source)
        return "Mending needs a comparison; C compares this folder with its source.";
    if (!delivery_is_local(delivery))
        return "Only a local folder can be mended, and this copy is in an archive or on a server.";
    if (copy_why_busy(browser))
        return copy_why_busy(browser);
    if (delivery->progress.phase != PHASE_IDLE && !browser->view.mark_count)
        return "The comparison has not finished; wait for it, or mark the problems to mend now.";
    if (!totals_have_problems(&delivery->progress.totals) && !lacks_something(delivery_summary(delivery)))
        return "There is nothing to mend: no file differs or is missing.";
    return NULL;
}

void mend_command_line(struct browser *browser, struct buffer *line)
{
    const struct delivery *comparison = browser->view.delivery;
    buffer_text(line, "sumsight copy");
    command_add_word(line, comparison->options.source);
    command_add_word(line, comparison->root);
    buffer_text(line, " --repair");
    copy_add_command_options(browser, line);
}
