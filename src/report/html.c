/* One self-contained page with no script. The totals come first but are known last, so the rows wait in
 * scratch files. Long lists are folded into blocks, which a browser does not lay out until they are opened.
 */
#include "writer.h"

#include <errno.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define TABLE_ROW_LIMIT 1000
#define BLOCK_LINES 5000
#define SOURCE_LIMIT 200

struct spool {
    FILE *file;
    int64_t lines;
};

struct page {
    struct buffer table;
    size_t table_rows;
    struct spool more_problems, unlisted, others;
    struct buffer line, safe;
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
    "code,pre{font:12.5px/1.5 ui-monospace,monospace}pre{overflow-x:auto}code{display:block;opacity:.75}"
    ".bar{display:flex;gap:2px;height:1.6rem;margin:1rem 0 .5rem}.bar "
    "i{min-width:4px;background:currentColor}"
    ".legend span{margin-right:1.5rem;white-space:nowrap}summary{cursor:pointer}"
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

/* Markup and text by turns; a NULL text is left out together with the markup before it. */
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

static void add_table_row(struct page *page, const struct verdict *verdict)
{
    const struct check *check = telling_check(verdict);
    const char *word = status_name(verdict->status);
    buffer_format(&page->table, "<tr><td class=\"word %s\"><b>%s</b><br>%s", word, word,
                  cause_name(verdict->cause));
    ADD_PAIRS(page, &page->table, "<td class=path>", verdict->path, "<td>",
              verdict->reason ? verdict->reason : "");
    if (check && check->algorithm) {
        ADD_PAIRS(page, &page->table, "<code>", check->algorithm, " in ", check->sidecar,
                  "<br>expected&nbsp;", check->expected, "<br>actual&nbsp;&nbsp;&nbsp;", check->actual);
        buffer_text(&page->table, "</code>");
    }
    buffer_char(&page->table, '\n');
    page->table_rows++;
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
    const struct check *check = telling_check(verdict);
    buffer_format(line, "%-9s", status_name(verdict->status));
    ADD_PAIRS(page, line, " ", verdict->path, "  ", check && check->actual ? check->algorithm : NULL, ":",
              check ? check->actual : NULL, "  ", verdict->reason, "  read at ", verdict->read_at);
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
    if (!status_is_problem(verdict->status))
        spool_line(report, verdict->status == STATUS_UNLISTED ? &page->unlisted : &page->others, verdict);
    else if (page->table_rows < TABLE_ROW_LIMIT)
        add_table_row(page, verdict);
    else
        spool_line(report, &page->more_problems, verdict);
}

static void add_spool(struct report *report, struct spool *spool, const char *heading)
{
    if (!spool->file)
        return;
    buffer_format(&report->line, "<h2>%s (%s)</h2>\n", heading, label_count(spool->lines).text);
    report_flush(report);
    char block[32 * KIB];
    bool sound = !fflush(spool->file) && !fseek(spool->file, 0, SEEK_SET);
    for (size_t got; sound && (got = fread(block, 1, sizeof block, spool->file));)
        fwrite(block, 1, got, report->file);
    if (!sound || ferror(spool->file))
        report->failed = !FAIL(&report->error, errno, "cannot use a temporary file");
    fclose(spool->file);
    buffer_text(&report->line, "</pre></details>\n");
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
    buffer_text(out, "</p>\n");
}

static void add_facts(struct report *report, const struct summary *summary)
{
    struct page *page = report->state;
    struct buffer *out = &report->line, sample = { 0 };
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    summary_sample(summary, &sample);
    buffer_text(out, "<table class=facts>");
    EACH (i, report->options.places)
        ADD_PAIRS(page, out, i ? "<br>" : "<tr><th>Checked<td>", report->options.places.items[i]);
    ADD_PAIRS(page, out, "<tr><th>When<td>", label_time(time(NULL)).text, "<tr><th>Where<td>", host,
              "<tr><th>Read<td>", label_size(summary->bytes_read).text,
              "; read by an earlier run: ", report->recalled ? label_count(report->recalled).text : NULL,
              "<tr><th>Sample<td>", sample.data);
    for (size_t i = 0; i < MIN(report->sources.count, SOURCE_LIMIT); i++) {
        const struct source_seen *source = report->sources.items[i];
        ADD_PAIRS(page, out, i ? "<br>" : "<tr><th>Against<td>", source->path, " &middot; ",
                  source->algorithm, " &middot; entries: ", label_count(source->check_count).text,
                  " &middot; good signature by ", source->signer, " &middot; ",
                  source->is_signed && !source->signer ? "signature present, not checked" : NULL);
    }
    if (report->sources.count > SOURCE_LIMIT)
        buffer_format(out, "<br>and %zu more", report->sources.count - SOURCE_LIMIT);
    buffer_text(out, "<tr><th>By<td>sumsight " PACKAGE_VERSION "</table>\n");
    buffer_free(&sample);
}

static void html_finish(struct report *report, const struct summary *summary)
{
    static const char *const moods[] = { "match", "mismatch", "error", "unlisted" };
    struct page *page = page_of(report);
    struct buffer *out = &report->line;
    buffer_format(
        out,
        "<!DOCTYPE html>\n<html lang=en><meta charset=utf-8><meta name=viewport "
        "content=\"width=device-width\">\n"
        "<title>Verification report</title><style>%s</style>\n<h1 style=\"border-color:var(--%s)\">",
        style, moods[summary_exit_code(summary)]);
    summary_conclusion(summary, out);
    buffer_text(out, "</h1>\n");
    add_totals(out, summary);
    add_facts(report, summary);
    if (page->table_rows)
        buffer_format(out, "<h2>Problems</h2>\n<table><tr><th>Verdict<th>File<th>Why\n%s</table>\n",
                      page->table.data);
    add_spool(report, &page->more_problems, "More problems");
    add_spool(report, &page->unlisted,
              summary->compared ? "Files that are not in the source" : "Files with no checksum");
    add_spool(report, &page->others,
              summary->totals.files[STATUS_SKIPPED] ? "Files that match or were skipped"
                                                    : "Files that match");
    buffer_text(out, "</html>\n");
    buffer_free(&page->table);
    buffer_free(&page->line);
    buffer_free(&page->safe);
    free(page);
}

const struct report_format html_format = { "html", "", html_add, html_finish };
