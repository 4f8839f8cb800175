/* What is known about one row or the whole result, as lines for the pane and for the full views. */
#include "draw.h"
#include "history.h"
#include "ledger.h"
#include "table_info.h"

attr_t draw_suspect_style(void)
{
    return paint_status_style(STATUS_UNLISTED) | A_BOLD;
}

static void add_source(const struct check *check, struct buffer *text)
{
    buffer_format(text, " from %s", check->sidecar);
    if (check->line)
        buffer_format(text, ", line %u", check->line);
}

static void add_signer(const struct check *check, struct buffer *text)
{
    if (check->is_signed)
        buffer_format(text, "; %s%s", check->signer ? "signed by " : "signature not checked",
                      check->signer ? check->signer : "");
}

static bool has_digest_or_size(const struct check *check)
{
    return check->algorithm || check->expected_size >= 0 || !check->has_count;
}

static void describe_count(const struct check *check, bool is_parquet, struct lines *lines,
                           struct buffer *text)
{
    buffer_format(text, "%s record%s listed, ", label_count(check->expected_records).text,
                  label_plural(check->expected_records));
    if (check->counted)
        buffer_format(text, "%s found %s", label_count(check->records).text,
                      is_parquet ? "in its footer" : counted_text(check->counted));
    else
        buffer_text(text, "not counted");
    if (!has_digest_or_size(check)) {
        buffer_char(text, ';');
        add_source(check, text);
        add_signer(check, text);
    }
    lines_add_and_clear(lines, check->count_differs ? A_BOLD : A_NORMAL, text);
}

static void describe_digest_and_size(const struct check *check, struct lines *lines, struct buffer *text)
{
    if (check->expected)
        lines_add_digest(lines, "expected", check->expected, NULL);
    if (check->actual)
        lines_add_digest(lines, "actual", check->actual, check->expected);
    buffer_format(text, "%s%s%s", check->algorithm ? check->algorithm : "size",
                  check->unpacked    ? " of the unpacked content"
                  : check->decrypted ? " of the plain text"
                                     : "",
                  check->joined ? " of the joined parts" : "");
    add_source(check, text);
    buffer_text(text, check->from_store ? ", by the bucket's own checksum" : "");
    if (check->expected_size >= 0)
        buffer_format(text, "; listed with %s byte%s", label_count(check->expected_size).text,
                      label_plural(check->expected_size));
    add_signer(check, text);
    lines_add_and_clear(lines, A_NORMAL, text);
}

/* A count that differs comes first, since a short pane may have no room below the digests. */
static void describe_check(const struct check *check, bool is_parquet, struct lines *lines,
                           struct buffer *text)
{
    if (check->count_differs)
        describe_count(check, is_parquet, lines, text);
    if (has_digest_or_size(check))
        describe_digest_and_size(check, lines, text);
    if (check->has_count && !check->count_differs)
        describe_count(check, is_parquet, lines, text);
}

static void describe_sidecar(const struct sidecar *sidecar, struct lines *lines, struct buffer *text)
{
    sidecar_describe(sidecar, text);
    if (sidecar->signer)
        buffer_format(text, " Good signature by %s.", sidecar->signer);
    else if (sidecar->is_signed && !sidecar->problem)
        buffer_text(text, " A signature is present and was not checked; K checks it with a keyring.");
    lines_add_and_clear(lines, A_NORMAL, text);
}

static void describe_folder(const struct browser *browser, struct node *folder, struct lines *lines,
                            struct buffer *text)
{
    struct totals totals = { 0 };
    results_states(browser->view.delivery->run, &folder, 1, &(struct node_state){ 0 }, &totals);
    for (enum status status = STATUS_MATCH; status <= STATUS_PENDING; status++)
        if (totals.files[status] > 0)
            buffer_format(text, "%s%s %s", text->length ? ", " : "", label_count(totals.files[status]).text,
                          draw_status_word(browser->view.delivery, status));
    if (delivery_leaves_unread(browser->view.delivery, folder) && !delivery_in_row(browser, folder))
        buffer_format(text, "%sOpen it to %s its files, or press v for everything in it.",
                      text->length ? " so far. " : "",
                      browser->view.delivery->options.on_demand ? "list" : "verify");
    lines_add_and_clear(lines, A_NORMAL, text);
}

static void describe_inner_delivery(const struct delivery *inner, struct lines *lines, struct buffer *text)
{
    const struct summary *summary = delivery_summary(inner);
    bool is_idle = inner->progress.phase == PHASE_IDLE;
    buffer_text(text,
                inner->is_in_archive ? "Inside, as a delivery of its own: " : "As a delivery of its own: ");
    if (is_idle)
        summary_conclusion(summary, text);
    else
        buffer_text(text, inner->chosen && !inner->paused ? "still being read." : "not finished.");
    lines_add_and_clear(lines, is_idle ? paint_status_style(summary_colour(summary)) : A_NORMAL, text);
}

static void describe_other_digests(struct run *run, const struct node *node, const struct verdict *verdict,
                                   struct lines *lines, struct buffer *text)
{
    struct cached_digests cached = { 0 };
    for (size_t i = 0, count = results_digests(run, node, &cached) ? cached.digests.count : 0; i < count;
         i++) {
        struct label name = method_name(cached.digests.items[i].method);
        bool shown =
            !results_was_requested(run, node, cached.digests.items[i].method) && verdict->checks.count;
        EACH (k, verdict->checks)
            shown |=
                verdict->checks.items[k].actual && !strcmp(verdict->checks.items[k].algorithm, name.text);
        if (shown)
            continue;
        digest_format(text, &cached.digests.items[i]);
        lines_add_digest(lines, name.text, text->data, NULL);
        buffer_cut(text, 0);
    }
    free(cached.digests.items);
}

static void describe_notices(const struct summary *summary, const struct verdict *verdict,
                             struct lines *lines, struct buffer *text)
{
    EACH (i, summary->notices) {
        /* A notice names only its first files, so describe_status speaks for each suspect one. */
        if (summary->notices.items[i].topic.kind == NOTICE_SUSPECT && verdict->suspicion)
            continue;
        if (!path_tally_has(&summary->notices.items[i].tally, verdict->path))
            continue;
        buffer_text(text, "notice: ");
        notice_text(&summary->notices.items[i], text);
        lines_add_and_clear(lines, paint_status_style(STATUS_UNLISTED), text);
    }
}

static void describe_tally(const char *heading, const struct path_tally *tally, struct lines *lines,
                           struct buffer *text)
{
    if (!tally->count)
        return;
    buffer_text(text, heading);
    path_tally_describe(tally, TALLY_PATH_LIMIT, text);
    lines_add_and_clear(lines, A_NORMAL, text);
}

void draw_describe_result(const struct summary *summary, struct lines *lines)
{
    struct buffer text = { 0 };
    summary_conclusion(summary, &text);
    lines_add_and_clear(lines, paint_status_style(summary_colour(summary)) | A_BOLD, &text);
    decision_describe(&summary->decision, &text);
    if (text.length)
        lines_add_and_clear(lines, A_BOLD, &text);
    summary_sample(summary, &text);
    if (text.length)
        lines_add_and_clear(lines, A_NORMAL, &text);
    buffer_format(&text, "Place: %s, on %s", summary->place ? summary->place : "unknown",
                  summary->host ? summary->host : "an unknown host");
    lines_add_and_clear(lines, A_NORMAL, &text);
    EACH (i, summary->resends) {
        buffer_format(&text, "Resend %zu: %s", i + 1, summary->resends.items[i]);
        lines_add_and_clear(lines, A_NORMAL, &text);
    }
    buffer_format(&text, "Started: %s", summary->started ? summary->started : "unknown");
    lines_add_and_clear(lines, A_NORMAL, &text);
    describe_tally("Only: ", &summary->operands, lines, &text);
    describe_tally("Not read (v on a folder reads it): ", &summary->scope.unread_folders, lines, &text);
    EACH (i, summary->options)
        buffer_format(&text, "%s%s", i ? " " : "Options: ", summary->options.items[i]);
    if (text.length)
        lines_add_and_clear(lines, A_NORMAL, &text);
    EACH (i, summary->notices) {
        const struct notice *notice = &summary->notices.items[i];
        lines_add(lines, A_NORMAL, " ");
        buffer_format(&text, "%s: ", notice_kind_name(notice->topic.kind));
        notice_text(notice, &text);
        lines_add_and_clear(lines, paint_status_style(STATUS_UNLISTED), &text);
        describe_tally("", &notice->tally, lines, &text);
    }
    buffer_free(&text);
}

static void describe_status(const struct delivery *delivery, const struct node *node,
                            const struct verdict *verdict, struct lines *lines, struct buffer *text)
{
    bool awaits_download = verdict->status == STATUS_PENDING && delivery->options.on_demand;
    struct node_state state = results_state(delivery->run, node);
    if (awaits_download && state.is_being_read)
        buffer_text(text, "downloading");
    else if (state.awaits_rule)
        buffer_text(
            text,
            "pending: it is counted, and more files of its list must show whether the vendor counts headers");
    else if (awaits_download)
        buffer_text(text, "not downloaded: f downloads and verifies it, and F all files; nothing is kept");
    else
        buffer_format(text, "%s%s%s%s", draw_status_word(delivery, verdict->status),
                      verdict->suspicion ? ", suspect" : "", verdict->reason ? ": " : "",
                      verdict->reason ? verdict->reason : "");
    if (verdict->read_at)
        buffer_format(text, " (read at %s by an earlier run)", verdict->read_at);
    lines_add_and_clear(
        lines, verdict->suspicion ? draw_suspect_style() : paint_status_style(verdict->status), text);
    verdict_describe_waiver(verdict, text);
    if (text->length)
        lines_add_and_clear(lines, A_BOLD, text);
}

void draw_describe_row(struct browser *browser, struct node *node, bool in_full, struct lines *lines)
{
    struct verdict *verdict = &browser->verdict;
    struct buffer text = { 0 };
    struct run *run = browser->view.delivery->run;
    results_verdict(run, node, "", verdict);
    if (in_full) {
        buffer_text(&text, verdict->path);
        if (verdict->size >= 0)
            buffer_format(&text, ", %s byte%s", label_count(verdict->size).text, label_plural(verdict->size));
        lines_add_and_clear(lines, A_BOLD, &text);
    }
    if (verdict->status && verdict->status <= STATUS_PENDING)
        describe_status(browser->view.delivery, node, verdict, lines, &text);
    if (verdict->from) {
        buffer_format(&text, "resent: %s", verdict->from);
        lines_add_and_clear(lines, A_BOLD, &text);
    }
    const struct delivery *inner = delivery_in_row(browser, node);
    if (inner && delivery_is_outdated(inner, node))
        lines_add(lines, A_NORMAL, "It has changed since it was opened; r verifies what is inside again.");
    else if (inner)
        describe_inner_delivery(inner, lines, &text);
    describe_notices(delivery_summary(browser->view.delivery), verdict, lines, &text);
    const struct ledger_mark *mark = ledger_mark_of(browser->view.delivery, node, verdict->status);
    if (mark)
        lines_add(lines, A_BOLD, mark->description);
    bool is_only_remembered = history_fills_row(browser, node);
    if (is_only_remembered)
        history_describe_row(browser, node, lines);
    if (node->kind == NODE_FOLDER)
        describe_folder(browser, node, lines, &text);
    if (!is_only_remembered)
        history_describe_row(browser, node, lines);
    struct sidecar sidecar = results_sidecar(run, node);
    if (sidecar.counts.read)
        describe_sidecar(&sidecar, lines, &text);
    struct record_count count;
    bool is_parquet = results_records(run, node, &count) && count.format == RECORDS_PARQUET;
    const struct check *first = verdict_main_check(verdict);
    if (first)
        describe_check(first, is_parquet, lines, &text);
    describe_other_digests(run, node, verdict, lines, &text);
    EACH (i, verdict->checks)
        if (&verdict->checks.items[i] != first)
            describe_check(&verdict->checks.items[i], is_parquet, lines, &text);
    if (in_full && first && first->from_store && verdict->status == STATUS_MATCH)
        lines_add(
            lines, A_NORMAL,
            "The object was not downloaded. Its checksum shows that the two sides are equal, not that the "
            "bucket holds what the vendor meant.");
    table_info_describe(browser, node, in_full, lines);
    buffer_free(&text);
}
