/* The actions that read more, or read again. */
#include "browser.h"

#include <inttypes.h>

void recheck_subtree(struct browser *browser)
{
    struct delivery *delivery = browser->view.delivery;
    char *path = node_path_string(browser->view.folder);
    if (delivery_covers(delivery, path, true))
        dialog_message(browser, false,
                       "Everything below this folder is covered already; r verifies it again.");
    delivery->operands = (struct request){ 0 };
    delivery->chosen = browser->view.stale = true;
    delivery_request_folder(delivery, path, true);
    free(path);
}

void recheck_chosen(struct browser *browser)
{
    struct delivery *successor = delivery_new_successor(browser, &browser->view.delivery->options);
    view_chosen_paths(&browser->view, &successor->paths_to_reread);
    ledger_marks_forget(browser);
    navigate_restart(browser, successor);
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
    if (browser->view.delivery->options.source)
        dialog_message(browser, true, "A comparison uses no checksum files.");
    else
        dialog_prompt(browser, "Checksum file:", "", true, use_checksum_file);
}

static void take_sample(struct browser *browser, const char *text)
{
    struct run_options options = browser->view.delivery->options;
    struct span rest = span_of(text), size = span_word(&rest);
    char *amount = xformat("%.*s", (int)size.length, size.at);
    int64_t seed = (int64_t)(os_random() % 1000000000);
    bool valid = (selection_parse_sample(&options.selection, amount) || span_equals_nocase(size, "all")) &&
                 (!span_trim(rest).length || span_number(span_trim(rest), &seed));
    free(amount);
    options.selection.seed = (uint64_t)seed;
    if (!valid) {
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

void recheck_prompt_sample(struct browser *browser)
{
    dialog_prompt(browser, "Sample (N or P%, then a seed; or all):", "300", false, take_sample);
}

static void hash_with(struct browser *browser, size_t index)
{
    struct run *run = browser->view.delivery->run;
    struct method method = method_of(ALG_MD5 + index);
    struct error err;
    if (!method_is_available(method, &err)) {
        dialog_message(browser, true, "%s", err.text);
        return;
    }
    struct nodes files = view_chosen_files(&browser->view, ANY_STATUS);
    run_need(run, files.items, files.count, method);
    dialog_message(browser, false, "Hashing %s file%s with %s; the details show it.",
                   label_count((int64_t)files.count).text, label_plural((int64_t)files.count),
                   method_name(method).text);
    free(files.items);
}

static void choose_algorithm(struct browser *browser, size_t index)
{
    (void)index;
    dialog_menu(browser, "Hash with", hash_with);
    for (enum algorithm algorithm = ALG_MD5; algorithm < ALG_CKSUM; algorithm++)
        dialog_add(browser, xstrdup(method_name(method_of(algorithm)).text), NULL);
}

void recheck_prompt_algorithm(struct browser *browser)
{
    dialog_ask_to_download(browser, browser->view.delivery->is_on_server,
                           browser->view.mark_count ? "To hash them downloads the marked files"
                                                    : "To hash them downloads every file in this folder",
                           choose_algorithm);
}
