/* The actions that read more, or read again. */
#include "recheck.h"
#include "download_plan.h"
#include "ledger.h"
#include "navigate.h"

#include <inttypes.h>

/* Someone who retries one file may press r twice. To read more than this again is worth a question. */
#define UNASKED_REREAD_BYTES GIB

/* For a message. The caller frees it. */
static char *name_of_chosen(const struct view *view)
{
    struct row row = view_row_at(view, view->cursor);
    if (view->mark_count)
        return xformat("%s marked row%s", label_count((int64_t)view->mark_count).text,
                       label_plural((int64_t)view->mark_count));
    if (row.node)
        return xformat("%s%s", row.node->name, row.node->kind == NODE_FOLDER ? "/" : "");
    return xstrdup(row.fold ? row.fold->name : row.gap ? "the gap" : "the notices");
}

static const char *name_of_top(const struct view *view)
{
    return view_is_flat(view) ? "the whole tree" : "this whole folder";
}

/* Asks for a folder with all below it, or for the folder that a file is in. False if it is covered already.
 */
static bool request_node(struct delivery *delivery, const struct node *node)
{
    bool is_folder = node->kind == NODE_FOLDER;
    char *path = node_path_string(is_folder ? node : node->parent);
    bool is_new = !delivery_covers(delivery, path, is_folder);
    delivery_request_folder(delivery, path, is_folder);
    delivery->chosen |= is_new;
    free(path);
    return is_new;
}

static bool request_chosen(const struct view *view)
{
    struct nodes chosen = { 0 };
    bool is_new = false;
    view_marked_or_current(view, &chosen);
    EACH (i, chosen)
        if (chosen.items[i]->kind == NODE_FOLDER ||
            !results_state(view->delivery->run, chosen.items[i]).status)
            is_new |= request_node(view->delivery, chosen.items[i]);
    free(chosen.items);
    return is_new;
}

static void verify_top(struct browser *browser)
{
    struct view *view = &browser->view;
    /* A web server was asked only for those files, so the folder has yet to be listed. */
    if (delivery_has_operands(view->delivery) && store_is_partial(run_tree(view->delivery->run)->store)) {
        struct delivery *successor = delivery_new_successor(browser, &view->delivery->options);
        successor->operands = (struct request){ 0 };
        successor->chosen = true;
        delivery_request_folder(successor, "", true);
        navigate_restart(browser, successor);
        return;
    }
    view->delivery->operands = (struct request){ 0 };
    view->delivery->chosen = view->stale = true;
    if (request_node(view->delivery, view_top(view)))
        dialog_message(browser, false, "Verifying %s, with its subfolders.", name_of_top(view));
    else if (view->delivery->options.on_demand && view->delivery->progress.totals.files[STATUS_PENDING])
        dialog_message(browser, false,
                       "All of this is listed already; f downloads and verifies a row, and F all.");
    else
        dialog_message(browser, false,
                       "All of this is covered already; r verifies a row again, and r r all of it.");
}

/* What is covered already leads on to the whole folder, so the key widens when it is pressed again. */
void recheck_subtree(struct browser *browser)
{
    struct view *view = &browser->view;
    if (delivery_has_operands(view->delivery) || !request_chosen(view)) {
        if (view->mark_count && !delivery_has_operands(view->delivery))
            dialog_message(browser, false, "The marked rows are covered already; r verifies them again.");
        else
            verify_top(browser);
        return;
    }
    char *name = name_of_chosen(view);
    dialog_message(browser, false, "Verifying %s. Press v again for %s.", name, name_of_top(view));
    free(name);
    view_clear_marks(view);
}

/* Returns whether a digest from the user was dropped. */
static bool reread(struct browser *browser, struct node *const *nodes, size_t count)
{
    struct delivery *successor = delivery_new_successor(browser, &browser->view.delivery->options);
    struct buffer path = { 0 };
    for (size_t i = 0; i < count; i++) {
        if (nodes[i]->kind == NODE_ABSENT) /* nothing of it was read */
            continue;
        buffer_cut(&path, 0);
        node_path(&path, nodes[i], NULL);
        *map_put(&successor->paths_to_reread, buffer_string(&path), path.length) = successor;
    }
    buffer_free(&path);
    bool has_dropped = given_digests_forget_reread(successor);
    ledger_marks_forget(browser);
    navigate_restart(browser, successor);
    return has_dropped;
}

/* A row may show the verdict of a delivery of its own. One on a server would have to be downloaded again. */
static void reread_inner_deliveries(struct browser *browser, const struct nodes *rows)
{
    EACH (i, *rows) {
        const struct delivery *shown = delivery_in_row(browser, rows->items[i]);
        struct delivery *inner = shown && !shown->is_on_server ? delivery_at(browser, shown->root) : NULL;
        if (!inner)
            continue;
        struct delivery *successor = delivery_new_successor_of(browser, inner, &inner->options);
        *map_put(&successor->paths_to_reread, "", 0) = successor;
        navigate_restart_off_screen(browser, inner, successor);
    }
}

static void reread_top(struct browser *browser, size_t index)
{
    (void)index;
    struct node *top = view_top(&browser->view);
    bool has_dropped = reread(browser, &top, 1);
    dialog_message(browser, has_dropped, "Verifying %s again%s.", name_of_top(&browser->view),
                   has_dropped ? ", without the digests that you gave" : "");
}

static int64_t bytes_in_top(const struct view *view)
{
    return MAX(results_state(view->delivery->run, view_top(view)).size, 0);
}

struct download_plan *recheck_plan_download(struct browser *browser, const char *action)
{
    struct download_plan *plan = download_plan_new(browser, action);
    const struct run_options *options = &plan->delivery->options;
    download_plan_add_source(plan, options->source);
    plan->is_upper_bound |= selection_is_sample(&options->selection);
    plan->uses_checksums = download_is_spared(options, plan->delivery->root);
    plan->is_from_server &= !options->on_demand;
    return plan;
}

static void ask_to_reread_top(struct browser *browser, int64_t bytes_before)
{
    const struct view *view = &browser->view;
    struct download_plan *plan = recheck_plan_download(browser, "Verifying again");
    if (plan->is_from_server) {
        PUSH(plan->rows, view_top(view));
        download_plan_ask(browser, reread_top);
        return;
    }
    int64_t bytes = MAX(bytes_in_top(view), bytes_before);
    char *question = xformat("Read %s again, %s?", name_of_top(view), label_size(bytes).text);
    if (bytes > UNASKED_REREAD_BYTES)
        dialog_question(browser, question, reread_top, NULL);
    else
        reread_top(browser, 0);
    free(question);
}

static void reread_planned(struct browser *browser, size_t index)
{
    (void)index;
    const struct view *view = &browser->view;
    const struct nodes chosen = browser->download.plan->rows;
    browser->reread.top_bytes = bytes_in_top(view);
    reread_inner_deliveries(browser, &chosen);
    bool has_dropped = reread(browser, chosen.items, chosen.count);
    const struct node *only = chosen.count == 1 ? chosen.items[0] : NULL;
    char *name = name_of_chosen(view);
    if (has_dropped)
        dialog_message(browser, true, "Verifying %s again, without the digest that you gave.", name);
    else if (only && only->kind == NODE_FOLDER && !results_state(view->delivery->run, only).has_totals &&
             !delivery_in_row(browser, only))
        dialog_message(browser, false, "v verifies %s from here. Press r again for %s.", name,
                       name_of_top(view));
    else
        dialog_message(browser, false, "Verifying %s again. Press r again for %s.", name, name_of_top(view));
    browser->reread.widens_at = browser->input_count + 1;
    free(name);
}

void recheck_chosen(struct browser *browser)
{
    const struct view *view = &browser->view;
    bool is_second = browser->input_count == browser->reread.widens_at;
    if (is_second || (!view->rows.count && !view->mark_count)) {
        ask_to_reread_top(browser, is_second ? browser->reread.top_bytes : 0);
        return;
    }
    view_marked_or_current(view, &recheck_plan_download(browser, "Verifying again")->rows);
    download_plan_ask(browser, reread_planned);
}

void recheck_after_stall(struct browser *browser)
{
    struct delivery *delivery = browser->view.delivery;
    if (!delivery->stalls.answered || delivery->is_on_server || delivery->retried ||
        delivery->progress.phase != PHASE_IDLE || browser->dialog.kind || browser->view.mark_count ||
        browser->view.filter.length)
        return;
    struct run_options options = delivery->options;
    options.timeout_seconds *= 4;
    delivery->retried = true;
    navigate_restart(browser, delivery_new_successor(browser, &options));
}

struct list_check {
    struct job base;
    char *path;
    bool is_local, is_file;
};

static void check_list(void *data)
{
    struct list_check *check = data;
    check->is_local = place_is_local(check->path);
    check->is_file = path_exists(check->path) && !path_is_folder(check->path);
}

static void list_checked(struct browser *browser, void *data)
{
    struct list_check *check = data;
    if (!check->is_local) {
        dialog_message(browser, true,
                       "The checksum file must be a local file, not in an archive or on a server.");
    } else if (!check->is_file) {
        dialog_message(browser, true, "%s is not a file", check->path);
    } else if (check->base.delivery == browser->view.delivery) {
        struct delivery *successor = delivery_new_successor(browser, &browser->view.delivery->options);
        PUSH(successor->lists, arena_text(&successor->text, check->path));
        navigate_restart(browser, successor);
    }
    free(check->path);
}

static void use_checksum_file(struct browser *browser, const char *typed)
{
    struct list_check *check = job_new(sizeof *check, browser->view.delivery, check_list, list_checked);
    check->path = typed_path(browser, typed);
    job_start(browser, check);
}

void recheck_prompt_checksum_file(struct browser *browser)
{
    dialog_prompt(browser, "Checksum file:", "", true, use_checksum_file);
}

static bool parse_sample(const char *text, struct selection *selection)
{
    struct span rest = span_of(text), size = span_word(&rest);
    char *amount = xformat("%.*s", (int)size.length, size.at);
    int64_t seed = (int64_t)(os_random() % 1000000000);
    bool valid = (selection_parse_sample(selection, amount) || span_equals_nocase(size, "all")) &&
                 (!span_trim(rest).length || span_number(span_trim(rest), &seed));
    free(amount);
    selection->seed = (uint64_t)seed;
    return valid;
}

static void take_sample(struct browser *browser, const char *text)
{
    struct run_options options = browser->view.delivery->options;
    if (!parse_sample(text, &options.selection)) {
        dialog_message(browser, true,
                       "Give a number of files or a share such as 5%%, then a seed if you like; or \"all\".");
        return;
    }
    /* One request over the whole subtree, so that the sample is uniform over it. */
    struct delivery *successor = delivery_new_successor(browser, &options);
    char *folder = node_path_string(browser->view.folder);
    bool whole = delivery_covers(successor, "", true);
    successor->folder_requests.count = 0;
    delivery_request_folder(successor, whole ? "" : folder, true);
    free(folder);
    navigate_restart(browser, successor);
}

static void explain_sample(struct browser *browser, const char *input, struct buffer *out)
{
    struct selection sample = { 0 };
    if (!parse_sample(input, &sample))
        return;
    if (selection_is_sample(&sample))
        download_plan_describe_sample(browser->download.plan, &sample, out);
    else if (browser->view.delivery->options.source)
        download_plan_describe(browser->download.plan, out);
}

void recheck_prompt_sample(struct browser *browser)
{
    const struct view *view = &browser->view;
    struct download_plan *plan = download_plan_new(browser, "This");
    download_plan_add_source(plan, view->delivery->options.source);
    plan->uses_checksums = download_is_spared(&view->delivery->options, view->delivery->root);
    plan->filter = DOWNLOAD_LISTED;
    plan->is_upper_bound = true; /* digests that are known are kept */
    PUSH(plan->rows, delivery_covers(view->delivery, "", true) ? run_tree(plan->run)->root : view->folder);
    dialog_prompt(browser, "Sample (N or P%, then a seed; or all):", "300", false, take_sample);
    browser->dialog.explain = explain_sample;
    download_plan_show(browser);
}

static void hash_planned(struct browser *browser, size_t index)
{
    (void)index;
    const struct download_plan *plan = browser->download.plan;
    int64_t count = (int64_t)plan->rows.count;
    run_need(plan->run, plan->rows.items, plan->rows.count, plan->methods.items[0]);
    dialog_message(browser, false, "Hashing %s file%s with %s; the details show it.", label_count(count).text,
                   label_plural(count), method_name(plan->methods.items[0]).text);
}

static void hash_with(struct browser *browser, size_t index)
{
    struct method method = method_of(ALG_MD5 + index);
    struct error err;
    if (!method_is_available(method, &err)) {
        dialog_message(browser, true, "%s", err.text);
        return;
    }
    struct nodes files = view_chosen_files(&browser->view, ANY_STATUS);
    download_plan_for_digest(browser, "Hashing", &files, method);
    download_plan_ask(browser, hash_planned);
    free(files.items);
}

void recheck_prompt_algorithm(struct browser *browser)
{
    dialog_menu(browser, "Hash with", hash_with);
    for (enum algorithm algorithm = ALG_MD5; algorithm < ALG_CKSUM; algorithm++)
        dialog_add(browser, xstrdup(method_name(method_of(algorithm)).text), NULL);
}
