/* One self-contained page with no script. The totals come first but are known last, so the rows wait in
 * scratch files. Long lists are folded into blocks, which a browser does not lay out until they are opened.
 */
#include "writer.h"

#include <errno.h>
#include <string.h>

#define TABLE_ROW_LIMIT 1000
#define BLOCK_LINES 5000
#define CHECKS_PER_ROW 4
#define UNFOLDED_SIDECARS 10
#define UNFOLDED_PATHS 10

struct spool {
    FILE *file;
    int64_t lines;
};

/* The first TABLE_ROW_LIMIT files are rows, and the others are lines. */
struct table {
    struct buffer rows;
    size_t row_count;
    struct spool more;
};

struct page {
    struct table problems, exceptions;
    struct spool unlisted, skipped, resent, matching;
    struct buffer line, safe, waiver;
};

static const char style[] =
    ":root{color-scheme:light "
    "dark;--match:#2e8b57;--mismatch:#d1342f;--missing:#a244c4;--unlisted:#b98400;--error:#dc6516;--skipped:#"
    "8a8f98}"
    "body{font:15px/1.5 system-ui,sans-serif;max-width:64rem;margin:2rem auto;padding:0 1rem}"
    "h1{font-size:1.5rem;line-height:1.3;border-left:.4rem "
    "solid;padding-left:.8rem}h2{font-size:1.1rem;margin-top:2rem}"
    "table{border-collapse:collapse;width:100%}th,td{text-align:left;vertical-align:top;padding:.35rem 1rem "
    ".35rem 0;border-bottom:1px solid #8884}"
    "td{overflow-wrap:anywhere}th,td.word{white-space:nowrap}td.path{min-width:12rem}.facts th{width:7rem}"
    "code,pre{font:12.5px/1.5 "
    "ui-monospace,monospace}pre{overflow-x:auto}code{display:block;opacity:.75;margin-top:.3rem}"
    ".bar{display:flex;gap:2px;height:1.6rem;margin:1rem 0 .5rem}.bar "
    "i{min-width:4px;background:currentColor}"
    ".legend span{margin-right:1.5rem;white-space:nowrap}summary{cursor:pointer}"
    ".decision{border:2px solid;border-radius:.4rem;padding:0 1rem .5rem;margin:1.5rem 0}.decision "
    "h2{margin:.7rem 0 .2rem}"
    ".decision tr:last-child>*{border:0}.waiver{margin:.5rem 0 .2rem;border-left:3px solid "
    "#8888;padding-left:.6rem}"
    ".match{color:var(--match)}.mismatch{color:var(--mismatch)}.missing{color:var(--missing)}"
    ".unlisted{color:var(--unlisted)}.error{color:var(--error)}.skipped{color:var(--skipped)}";

static void add_text(struct page *page, struct buffer *out, const char *text)
{
    buffer_cut(&page->safe, 0);
    text_escape(&page->safe, span_of(text ? text : ""), false);
    for (const char *rest = page->safe.data; *rest;) {
        size_t plain = strcspn(rest, "<>&\"'");
        buffer_add(out, rest, plain);
        rest += plain;
        if (*rest) {
            char c = *rest++;
            buffer_text(out, c == '<'   ? "&lt;"
                             : c == '>' ? "&gt;"
                             : c == '&' ? "&amp;"
                             : c == '"' ? "&quot;"
                                        : "&#39;");
        }
    }
}

/* The pairs are markup, then text to escape; a NULL text is left out together with the markup before it. */
static void add_pairs(struct page *page, struct buffer *out, const char *const *pairs, size_t count)
{
    for (size_t i = 0; i + 1 < count; i += 2) {
        if (pairs[i + 1]) {
            buffer_text(out, pairs[i]);
            add_text(page, out, pairs[i + 1]);
        }
    }
}

#define ADD_PAIRS(page, out, ...) \
    add_pairs(page, out, (const char *const[]){ __VA_ARGS__ }, COUNT(((const char *const[]){ __VA_ARGS__ })))

static void add_pair_of_digests(struct page *page, struct buffer *out, const struct check *check)
{
    ADD_PAIRS(page, out, "<code>", check->algorithm, " from ", check->sidecar, "<br>expected&nbsp;",
              check->expected, "<br>actual&nbsp;&nbsp;&nbsp;", check->actual);
    buffer_text(out, "</code>");
}

static void add_waiver(struct page *page, struct buffer *out, const struct waiver *waiver)
{
    bool has_digest = waiver->content && span_starts_nocase(span_of(waiver->content), "sha256:");
    ADD_PAIRS(page, out, "<p class=waiver>Waived by ", waiver->by, " at ", waiver->at, ": <b>",
              waiver->reason, "</b>", "", "<code>only for ", has_digest ? waiver->content : NULL);
    buffer_text(out, has_digest ? "</code></p>" : "</p>");
}

static void add_table_row(struct page *page, struct table *table, const struct verdict *verdict)
{
    struct buffer *out = &table->rows;
    const char *word = status_name(verdict->status);
    buffer_format(out, "<tr><td class=\"word %s\"><b>%s</b><br>%s", word, word, cause_name(verdict->cause));
    ADD_PAIRS(page, out, "<td class=path>", verdict->path, "<td>",
              verdict->reason                      ? verdict->reason
              : verdict->status == STATUS_UNLISTED ? "no checksum covers it"
                                                   : "",
              "; ", verdict->lapsed, "<br>from ", verdict->from);
    size_t shown = 0;
    for (int differing = 1; differing >= 0; differing--) {
        EACH (i, verdict->checks) {
            const struct check *check = &verdict->checks.items[i];
            if (check->algorithm && check->differs == differing && shown++ < CHECKS_PER_ROW)
                add_pair_of_digests(page, out, check);
        }
    }
    if (verdict->waiver)
        add_waiver(page, out, verdict->waiver);
    buffer_char(out, '\n');
    table->row_count++;
}

static void spool_line(struct report *report, struct spool *spool, const struct verdict *verdict)
{
    struct page *page = report->state;
    if (!spool->file && !report->failed) {
        int fd = os_scratch_file();
        spool->file = fd < 0 ? NULL : fdopen(fd, "w+");
        if (!spool->file)
            report->failed = !FAIL(&report->error, errno, "cannot make a temporary file");
    }
    if (!spool->file)
        return;
    struct buffer *line = &page->line;
    buffer_cut(line, 0);
    if (spool->lines++ % BLOCK_LINES == 0) {
        buffer_text(line, spool->lines > 1 ? "</pre></details>\n" : "");
        ADD_PAIRS(page, line, "<details><summary>Show them, from ", verdict->path);
        buffer_text(line, "</summary><pre>\n");
    }
    const struct check *check = verdict_main_check(verdict);
    buffer_cut(&page->waiver, 0);
    verdict_describe_waiver(verdict, &page->waiver);
    buffer_format(line, "%-9s", status_name(verdict->status));
    ADD_PAIRS(page, line, " ", verdict->path, "  ", check && check->actual ? check->algorithm : NULL, ":",
              check ? check->actual : NULL, "  ", verdict->reason, "  from ", verdict->from, "  read at ",
              verdict->read_at, "  ", page->waiver.length ? page->waiver.data : NULL);
    buffer_char(line, '\n');
    fwrite(line->data, 1, line->length, spool->file);
}

static struct page *page_of(struct report *report)
{
    if (!report->state)
        report->state = xcalloc(1, sizeof(struct page));
    return report->state;
}

static void html_add(struct report *report, const struct verdict *verdict)
{
    struct page *page = page_of(report);
    struct table *table = verdict->waiver ? &page->exceptions : &page->problems;
    if (!status_is_problem(verdict->status) && !verdict->waiver)
        spool_line(report,
                   verdict->status == STATUS_UNLISTED  ? &page->unlisted
                   : verdict->status == STATUS_SKIPPED ? &page->skipped
                   : verdict->from                     ? &page->resent
                                                       : &page->matching,
                   verdict);
    else if (table->row_count < TABLE_ROW_LIMIT)
        add_table_row(page, table, verdict);
    else
        spool_line(report, &table->more, verdict);
}

static void add_spool(struct report *report, struct spool *spool, const char *heading)
{
    if (!spool->file)
        return;
    buffer_format(&report->line, "<h2>%s (%s)</h2>\n", heading, label_count(spool->lines).text);
    report_flush(report);
    char block[32 * KIB];
    bool ok = !fflush(spool->file) && !fseek(spool->file, 0, SEEK_SET);
    for (size_t got; ok && (got = fread(block, 1, sizeof block, spool->file));)
        fwrite(block, 1, got, report->file);
    if (!ok || ferror(spool->file))
        report->failed = !FAIL(&report->error, errno, "cannot use a temporary file");
    fclose(spool->file);
    buffer_text(&report->line, "</pre></details>\n");
}

static void add_table(struct report *report, struct table *table, const char *heading,
                      const char *heading_of_more)
{
    if (table->row_count)
        buffer_format(&report->line, "<h2>%s</h2>\n<table><tr><th>Verdict<th>File<th>Why\n%s</table>\n",
                      heading, table->rows.data);
    add_spool(report, &table->more, heading_of_more);
    buffer_free(&table->rows);
}

static void add_decision(struct page *page, struct buffer *out, const struct decision *decision)
{
    if (!decision->kind)
        return;
    buffer_format(out, "<section class=decision style=\"border-color:var(--%s)\">",
                  status_name(decision->kind == DECISION_ACCEPTED ? STATUS_MATCH : STATUS_MISMATCH));
    ADD_PAIRS(page, out, "<h2>Signed off: ", decision_name(decision->kind),
              "</h2><table class=facts><tr><th>By<td>", decision->by, "<tr><th>At<td>", decision->at,
              "<tr><th>Note<td>", decision->note);
    buffer_text(out, "</table></section>\n");
}

static void add_totals(struct buffer *out, const struct summary *summary)
{
    const int64_t *files = summary->totals.files;
    buffer_text(out, "<div class=bar aria-hidden=true>");
    for (enum status status = STATUS_MATCH; status <= STATUS_SKIPPED; status++)
        if (files[status])
            buffer_format(out, "<i class=%s style=\"flex:%lld\"></i>", status_name(status),
                          (long long)files[status]);
    buffer_text(out, "</div>\n<p class=legend>");
    for (enum status status = STATUS_MATCH; status <= STATUS_SKIPPED; status++)
        if (files[status] || status <= STATUS_MISSING)
            buffer_format(out, "<span><b class=%s>&#9632;</b> %s %s</span> ", status_name(status),
                          label_count(files[status]).text, status_name(status));
    if (totals_waived(&summary->totals))
        buffer_format(out, "<span>%s of these waived</span>",
                      label_count(totals_waived(&summary->totals)).text);
    buffer_text(out, "</p>\n");
}

static const char *or_unknown(const char *text)
{
    return text ? text : "unknown";
}

/* One path a line, and folded if there are many. */
static void add_paths(struct page *page, struct buffer *out, const struct path_tally *tally)
{
    size_t count = tally->paths.count;
    EACH (i, tally->paths) {
        buffer_text(out, i == UNFOLDED_PATHS ? "<details><summary>Show more</summary>" : i ? "<br>" : "");
        add_text(page, out, tally->paths.items[i]);
    }
    if (count && tally->count > (int64_t)count)
        buffer_format(out, "<br>and %s more", label_count(tally->count - (int64_t)count).text);
    buffer_text(out, count > UNFOLDED_PATHS ? "</details>" : "");
}

static void add_path_fact(struct report *report, const char *heading, const struct path_tally *tally)
{
    if (tally->count) {
        buffer_format(&report->line, "<tr><th>%s<td>", heading);
        add_paths(report->state, &report->line, tally);
    }
}

static void add_facts(struct report *report, const struct summary *summary)
{
    struct page *page = report->state;
    struct buffer *out = &report->line, sample = { 0 }, counts = { 0 };
    summary_sample(summary, &sample);
    summary_record_counts(summary, &counts);
    buffer_text(out, "<table class=facts>");
    ADD_PAIRS(page, out, "<tr><th>Place<td>", or_unknown(summary->place), "<tr><th>Source<td>",
              summary->source);
    EACH (i, summary->resends)
        ADD_PAIRS(page, out, i ? "<br>" : "<tr><th>Resends<td>", summary->resends.items[i]);
    EACH (i, summary->destinations) {
        struct buffer text = { 0 };
        destination_describe(&summary->destinations.items[i], &text);
        ADD_PAIRS(page, out, i ? "<br>" : "<tr><th>Copies<td>", text.data);
        buffer_free(&text);
    }
    add_path_fact(report, "Only", &summary->operands);
    buffer_format(out, "<tr><th>Scope<td>%s",
                  summary->scope.unknown      ? "unknown"
                  : summary_is_whole(summary) ? "whole: nothing was left out"
                                              : "<b>not whole</b>");
    if (summary->shard_count)
        buffer_format(out, "; shard %u of %u", summary->shard_index, summary->shard_count);
    add_path_fact(report, "Not read", &summary->scope.unread_folders);
    add_path_fact(report, "Not verified", &summary->scope.unverified);
    EACH (i, summary->options)
        ADD_PAIRS(page, out, i ? "<br>" : "<tr><th>Options<td>", summary->options.items[i]);
    ADD_PAIRS(page, out, "<tr><th>Sample<td>", sample.data, "<tr><th>Counts<td>", counts.data,
              "<tr><th>Started<td>", or_unknown(summary->started), "<tr><th>Finished<td>",
              or_unknown(summary->finished), "<tr><th>Host<td>", or_unknown(summary->host),
              "<tr><th>Read<td>", label_size(summary->bytes_read).text,
              " since the check was last restarted; unchanged files had been read before that",
              summary->was_restarted ? "" : NULL, "; files read by an earlier run: ",
              report->read_earlier_count ? label_count(report->read_earlier_count).text : NULL);
    buffer_text(out, "<tr><th>Page by<td>sumsight " PACKAGE_VERSION "</table>\n");
    buffer_free(&sample);
    buffer_free(&counts);
}

static void add_notices(struct report *report, const struct notices *notices)
{
    struct page *page = report->state;
    struct buffer *out = &report->line, text = { 0 };
    if (!notices->count)
        return;
    buffer_text(out, "<h2>Notices</h2>\n<table><tr><th>Kind<th>Notice<th>Paths\n");
    EACH (i, *notices) {
        const struct notice *notice = &notices->items[i];
        buffer_cut(&text, 0);
        notice_text(notice, &text);
        buffer_format(out, "<tr><td class=\"word unlisted\"><b>%s</b>", notice_kind_name(notice->topic.kind));
        ADD_PAIRS(page, out, "<td>", text.data, "<td class=path>", "");
        add_paths(page, out, &notice->tally);
        buffer_char(out, '\n');
    }
    buffer_text(out, "</table>\n");
    buffer_free(&text);
}

static void add_sidecars(struct report *report, const struct summary *summary)
{
    struct buffer *out = &report->line;
    size_t count = report->sidecars.count;
    bool folded = count > UNFOLDED_SIDECARS;
    if (!count || summary->compared)
        return;
    buffer_format(out, "<h2>Checksum files (%s)</h2>\n", label_count((int64_t)count).text);
    EACH (i, report->sidecars) {
        const struct sidecar_use *sidecar = report->sidecars.items[i];
        if (folded && i % BLOCK_LINES == 0) {
            buffer_text(out, i ? "</pre></details>\n" : "");
            ADD_PAIRS(report->state, out, "<details><summary>Show them, from ", sidecar->path);
            buffer_text(out, "</summary><pre>\n");
            report_flush(report);
        }
        ADD_PAIRS(report->state, out, folded || i ? "" : "<pre>", sidecar->path, " &middot; ",
                  sidecar->algorithm,
                  " &middot; entries in this report: ", label_count(sidecar->check_count).text,
                  " &middot; good signature by ", sidecar->signer, " &middot; ",
                  sidecar->is_signed && !sidecar->signer ? "signature present, not checked" : NULL);
        buffer_char(out, '\n');
    }
    buffer_text(out, folded ? "</pre></details>\n" : "</pre>\n");
}

static void html_finish(struct report *report, const struct summary *summary)
{
    struct page *page = page_of(report);
    struct buffer *out = &report->line, conclusion = { 0 };
    buffer_format(
        out,
        "<!DOCTYPE html>\n<html lang=en><meta charset=utf-8><meta name=viewport "
        "content=\"width=device-width\">\n"
        "<title>Verification report</title><style>%s</style>\n<h1 style=\"border-color:var(--%s)\">",
        style, status_name(summary_colour(summary)));
    summary_conclusion(summary, &conclusion);
    add_text(page, out, conclusion.data);
    buffer_free(&conclusion);
    buffer_text(out, "</h1>\n");
    add_decision(page, out, &summary->decision);
    add_totals(out, summary);
    add_facts(report, summary);
    add_table(report, &page->problems, "Problems", "More problems");
    add_table(report, &page->exceptions, "Exceptions", "More exceptions");
    add_notices(report, &summary->notices);
    add_spool(report, &page->unlisted,
              summary->compared ? "Files that are not in the source" : "Files with no checksum");
    add_spool(report, &page->skipped, "Files that were not read");
    add_sidecars(report, summary);
    add_spool(report, &page->resent, "Resent files that match");
    add_spool(report, &page->matching, "Files that match");
    buffer_text(out, "</html>\n");
    buffer_free(&page->waiver);
    buffer_free(&page->line);
    buffer_free(&page->safe);
    free(page);
}

const struct report_format html_format = { "html", "", html_add, html_finish };
