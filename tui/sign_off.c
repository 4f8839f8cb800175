/* Signing a delivery off: the decision, who makes it, a note, the report, and its signature. */
#include "command.h"
#include "export.h"
#include "history.h"
#include "terminal.h"

#include <time.h>

enum { ITEM_ACCEPT, ITEM_REJECT, ITEM_INNER_DELIVERY };

/* What stands in the way of accepting it; or NULL. */
static const char *why_not_accepted(const struct delivery *delivery)
{
    const struct summary *summary = delivery_summary(delivery);
    if (delivery->progress.phase != PHASE_IDLE)
        return "it is still being read";
    if (status_is_problem(delivery->archive_status))
        return "the archive itself has failed; h goes back to it";
    if (decision_fits(DECISION_ACCEPTED, summary))
        return NULL;
    if (summary_exit_code(summary) != EXIT_UNPROVEN)
        return "it has problems; p lists them, and w waives one";
    if (summary_is_unfinished(summary))
        return delivery->options.on_demand ? "not all of it is read; F downloads the rest"
                                           : "not all of it is read; v verifies the rest";
    if (!summary->totals.files[STATUS_MATCH] && !summary->totals.counted)
        return "nothing was verified";
    if (!totals_verify_something(&summary->totals, summary->allow_unlisted))
        return "only record counts were checked, which takes --allow-unlisted";
    if (totals_unwaived(&summary->totals, STATUS_UNLISTED) && !summary->allow_unlisted)
        return delivery->options.source ? "it has files that are not in the source"
                                        : "some files have no checksum; p and u list them, and w waives one";
    return "--strict allows no notice; I shows them";
}

static void explain_decision(struct browser *browser, const char *input, struct buffer *out)
{
    (void)input;
    struct summary summary = *delivery_summary(browser->view.delivery);
    summary.decision = browser->export.decision;
    buffer_format(out, "Signing off as %s: %s\n", decision_name(summary.decision.kind),
                  browser->view.delivery->root);
    summary_conclusion(&summary, out);
}

static void note_given(struct browser *browser, const char *text)
{
    struct export *export = &browser->export;
    export->decision.note = span_trim(span_of(text)).length ? arena_text(&export->text, text) : NULL;
    export->format = (struct export_format){ "html" };
    char *suffix =
        xformat("%s-%.10s.html", decision_name(export->decision.kind), label_time(time(NULL)).text);
    export_ask_for_path(browser, suffix);
    free(suffix);
}

static void name_given(struct browser *browser, const char *text)
{
    browser->export.decision.by = browser->operator_name = arena_text(&browser->export.text, text);
    dialog_prompt(browser, "Note (may be empty):", "", false, note_given);
    browser->dialog.may_be_empty = true;
    browser->dialog.explain = explain_decision;
}

static void decision_chosen(struct browser *browser, size_t index)
{
    if (index == ITEM_INNER_DELIVERY) {
        const struct node *top = inner_delivery_top(&browser->view);
        if (top->parent)
            inner_delivery_open(browser, top, &browser->view.delivery->options)->sign_off_at_input =
                browser->input_count;
        return;
    }
    const char *why_not = index == ITEM_REJECT ? NULL : why_not_accepted(browser->view.delivery);
    if (why_not) {
        dialog_message(browser, true, "It cannot be accepted: %s.", why_not);
        return;
    }
    browser->export.decision =
        (struct decision){ .kind = index == ITEM_REJECT ? DECISION_REJECTED : DECISION_ACCEPTED };
    dialog_prompt(browser, "Signed off by:", operator_name(browser), false, name_given);
    browser->dialog.explain = explain_decision;
}

const char *operator_name(const struct browser *browser)
{
    return browser->operator_name ? browser->operator_name : decision_default_name();
}

const char *sign_off_why_not(struct browser *browser)
{
    return browser->waivers.changes ? "Waivers are still being saved." : export_why_not(browser);
}

void sign_off_prompt(struct browser *browser)
{
    struct delivery *delivery = browser->view.delivery;
    delivery_summarise(browser, delivery);
    const char *why_not = why_not_accepted(delivery);
    int64_t waived = totals_waived(&delivery->summary.totals);
    char *name = place_name(delivery->root), *title = xformat("Sign off %s", name);
    dialog_menu(browser, title, decision_chosen);
    dialog_add(browser,
               why_not ? xformat("(Accept: %s)", why_not)
               : waived
                   ? xformat("Accept, with %s exception%s", label_count(waived).text, label_plural(waived))
                   : xstrdup("Accept"),
               NULL);
    dialog_add(browser, xstrdup("Reject"), NULL);
    const struct node *top = inner_delivery_top(&browser->view);
    if (top->parent)
        dialog_add(browser, xformat("Sign off only %s/, as a delivery of its own", top->name), NULL);
    if (top->parent && !delivery_covers(delivery, "", true))
        browser->dialog.selected = ITEM_INNER_DELIVERY;
    free(title);
    free(name);
}

void sign_off_update(struct browser *browser)
{
    struct delivery *delivery = browser->view.delivery;
    if (!delivery->sign_off_at_input || delivery->progress.phase != PHASE_IDLE)
        return;
    if (delivery->sign_off_at_input == browser->input_count && !browser->dialog.kind)
        sign_off_prompt(browser);
    delivery->sign_off_at_input = 0;
}

void sign_off_command(struct browser *browser, struct buffer *line)
{
    command_for_delivery(browser, line);
    buffer_format(line, " --sign-off %s --by",
                  why_not_accepted(browser->view.delivery) ? "rejected" : "accepted");
    command_add_word(line, operator_name(browser));
    buffer_text(line, " --note TEXT -o REPORT.html --sign");
}

bool sign_off_holds(const struct totals *signed_totals, const struct summary *summary)
{
    const struct totals *now = &summary->totals;
    if (summary->decision.kind != DECISION_ACCEPTED)
        return true;
    for (enum status status = STATUS_MATCH; status < STATUS_SKIPPED; status++)
        if (now->files[status] != signed_totals->files[status] ||
            now->waived[status] != signed_totals->waived[status])
            return false;
    return decision_fits(DECISION_ACCEPTED, summary);
}

/* gpg may ask for a passphrase, so it gets the terminal. */
static void sign_report(struct browser *browser, size_t index)
{
    (void)index;
    const char *path = browser->export.path;
    char *signature = signature_path_for(path);
    struct error err;
    struct own_file own = { 0 };
    terminal_lend();
    bool is_signed = signature_write(path, &err);
    terminal_take_back();
    if (is_signed && own_file_at(signature, &own))
        export_note_own_file(browser, own);
    if (is_signed)
        dialog_message(browser, false, "Signed it; the signature is %s", signature);
    else
        dialog_message(browser, true, "%s", err.text);
    free(signature);
}

static void say_report_is_written(struct browser *browser, size_t index)
{
    (void)index;
    dialog_message(browser, false, "Wrote %s", browser->export.path);
}

void sign_off_written(struct browser *browser, struct delivery *delivery, const struct summary *summary)
{
    delivery->decision = summary->decision;
    delivery->decision.at = arena_text(&delivery->text, summary->decision.at);
    delivery->signed_totals = summary->totals;
    delivery_summarise(browser, delivery);
    history_record_delivery(browser, delivery);
    say_report_is_written(browser, 0);
    if (!browser->dialog.kind && !browser->quitting)
        dialog_question(browser, "Sign the report with your gpg key?", sign_report, say_report_is_written);
}
