/* Quitting: the trees are examined once more, and the results are left on the terminal. */
#include "copy.h"
#include "history.h"
#include "terminal.h"

#include <poll.h>
#include <unistd.h>

/* The time allowed for examining the trees, and for finishing an export, a recording or a journal. */
#define QUIT_SECONDS 0.75
/* The history gets this long once the results are printed, and up to half a second if that was soon. */
#define HISTORY_SECONDS 0.2

/* Present only under LeakSanitizer, whose own check does not run on _exit. */
void __lsan_do_leak_check(void) __attribute__((weak));

static bool has_unread_files(const struct summary *summary)
{
    return summary->scope.unread_files || summary->scope.listing_unfinished;
}

/* A folder that the user only browsed through is left out if it would exit 3, unless leaving cut its reads
 * short. */
static bool is_worth_printing(const struct browser *browser, const struct delivery *delivery, bool first)
{
    const struct summary *summary = delivery_summary(delivery);
    if (comparison_stands_in_for(browser, delivery) || copy_stands_in_for(delivery))
        return totals_have_problems(&summary->totals) ||
               (delivery->repeats_failure && has_unread_files(summary));
    return first || delivery->chosen || summary_exit_code(summary) != EXIT_UNPROVEN ||
           (has_unread_files(summary) && !delivery->options.on_demand);
}

static bool needs_confirming(const struct delivery *delivery)
{
    const struct summary *summary = delivery_summary(delivery);
    return !delivery->saved && summary->totals.files[STATUS_MATCH] && !has_unread_files(summary);
}

static void add_unread(const struct scope *scope, struct buffer *text)
{
    int64_t files = scope->unread_files + scope->unread_entries, folders = scope->unread_folders.count;
    buffer_text(text, "; ");
    if (files || !folders)
        buffer_format(text, "%s file%s%s", label_count(files).text, label_plural(files),
                      folders ? " and " : "");
    if (folders)
        buffer_format(text, "%s folder%s", label_count(folders).text, label_plural(folders));
    buffer_format(text, " left unread%s\n", scope->listing_unfinished ? ", and the listing unfinished" : "");
}

static enum exit_code print_unopened(const struct delivery *placeholder)
{
    char *line = xformat("%s: %s", placeholder->root,
                         placeholder->failure ? placeholder->failure : "it had not answered yet");
    struct buffer text = { 0 };
    text_escape(&text, span_of(line), false);
    printf("%s\nNothing was verified.\n", text.data);
    buffer_free(&text);
    free(line);
    return placeholder->failure ? EXIT_TROUBLE : EXIT_UNPROVEN;
}

static enum exit_code print_result(const struct delivery *delivery)
{
    if (delivery->is_placeholder)
        return print_unopened(delivery);
    const struct summary *summary = delivery_summary(delivery);
    struct buffer text = { 0 };
    text_escape(&text, span_of(delivery->root), false);
    buffer_text(&text, delivery->saved ? " (a saved report): " : ": ");
    summary_counts(summary, &text);
    add_unread(&summary->scope, &text);
    summary_print_notices(summary, "notice: ", &text);
    summary_print_closing(summary, &text);
    fputs(text.data, stdout);
    buffer_free(&text);
    return summary_exit_code(summary);
}

static double seconds_until(double deadline)
{
    return MAX(deadline - clock_seconds(), 0);
}

static void collect_jobs(struct browser *browser)
{
    poll(&(struct pollfd){ browser->wakeup.listen_fd, POLLIN, 0 }, 1, 20);
    wakeup_clear(&browser->wakeup);
    job_collect_finished(browser);
}

static void finish_writing(struct browser *browser, double deadline, bool journal_too)
{
    while ((browser->export.job || browser->ledger.recordings ||
            (journal_too && browser->deliveries.items[0]->journal_busy)) &&
           seconds_until(deadline) > 0)
        collect_jobs(browser);
}

/* One is under way only if the terminal has gone, or the user would not wait for it. */
static void finish_copy(struct browser *browser, double deadline)
{
    copy_stop(browser, 0);
    while (copy_is_under_way(browser) && seconds_until(deadline) > 0) {
        copy_update(browser);
        collect_jobs(browser);
    }
}

/* The results are recorded as they were printed. */
static void finish_history(struct browser *browser, double deadline)
{
    EACH (i, browser->deliveries)
        history_record_delivery(browser, browser->deliveries.items[i]);
    while (browser->history.queue && seconds_until(deadline) > 0)
        collect_jobs(browser);
}

struct final_result {
    struct delivery *delivery;
    struct confirmation *confirmation; /* NULL if there is nothing to certify */
};

static enum exit_code confirm_and_print(struct browser *browser, double deadline)
{
    VECTOR(struct final_result) results = { 0 };
    EACH (i, browser->deliveries) {
        struct delivery *delivery = browser->deliveries.items[i];
        delivery_update(browser, delivery);
        if (delivery->progress.phase == PHASE_READING && !delivery->progress.files_unread)
            results_wait(delivery->run, seconds_until(deadline) / 2);
        delivery_summarise(browser, delivery);
        if (is_worth_printing(browser, delivery, !i))
            PUSH(results, (struct final_result){ delivery, needs_confirming(delivery)
                                                               ? confirmation_start(delivery->run,
                                                                                    browser->written.items,
                                                                                    browser->written.count)
                                                               : NULL });
    }
    enum exit_code code = EXIT_GOOD;
    EACH (i, results) {
        const struct final_result *result = &results.items[i];
        if (result->confirmation) {
            bool confirmed = confirmation_wait(result->confirmation, seconds_until(deadline));
            delivery_summarise(browser, result->delivery);
            result->delivery->summary.scope.unconfirmed |= !confirmed;
        }
        code = exit_code_worse(code, print_result(result->delivery));
    }
    free(results.items);
    return code;
}

_Noreturn void quit_browser(struct browser *browser)
{
    double deadline = clock_seconds() + QUIT_SECONDS;
    terminal_close();
    browser->navigation_serial++; /* a move that is still under way must not replace what was on screen */
    finish_writing(browser, deadline - QUIT_SECONDS / 2, false);
    finish_copy(browser, deadline - QUIT_SECONDS / 2);
    enum exit_code code = confirm_and_print(browser, deadline);
    code = exit_code_worse(code, copy_print_results(browser));
    finish_writing(browser, deadline, true);
    output_abandon_all();
    if (browser->export.job) {
        puts("The export was not finished, and was not written.");
        code = exit_code_worse(code, EXIT_UNPROVEN);
    }
    if (browser->ledger.recordings) {
        puts("The files may not have been recorded in the feed; record them again.");
        code = exit_code_worse(code, EXIT_UNPROVEN);
    }
    fflush(stdout);
    finish_history(browser, MAX(deadline - QUIT_SECONDS + 0.5, clock_seconds() + HISTORY_SECONDS));
    if (__lsan_do_leak_check)
        __lsan_do_leak_check();
    _exit((int)code);
}
