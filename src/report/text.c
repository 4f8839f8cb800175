/* The report for people, and the list of paths to fetch again. */
#include "writer.h"

#include <string.h>

#define SIGNATURE_LINE_LIMIT 20

static void add_safe(struct buffer *out, const char *text)
{
    text_escape(out, span_of(text), false);
}

static void add_waiver(struct buffer *out, const struct verdict *verdict)
{
    struct buffer text = { 0 };
    verdict_describe_waiver(verdict, &text);
    if (text.length) {
        buffer_text(out, " (");
        add_safe(out, text.data);
        buffer_char(out, ')');
    }
    buffer_free(&text);
}

static void text_add(struct report *report, const struct verdict *verdict)
{
    static const char *const colours[] = { "", "32", "1;31", "1;35", "33", "1;31", "" };
    struct buffer *out = &report->line;
    if ((verdict->status == STATUS_SKIPPED && !verdict->copy) ||
        (report->options.problems_only && verdict->status == STATUS_MATCH))
        return;
    const char *word = status_name(verdict->status);
    if (report->options.colour)
        buffer_format(out, "\033[%sm%s\033[m", colours[verdict->status], word);
    else
        buffer_text(out, word);
    buffer_add(out, "          ", 10 - strlen(word));
    add_safe(out, verdict->path);
    if (verdict->reason) {
        buffer_text(out, ": ");
        add_safe(out, verdict->reason);
    }
    if (verdict->cause)
        buffer_format(out, " [%s]", cause_name(verdict->cause));
    if (verdict->from) {
        buffer_text(out, " (from ");
        add_safe(out, verdict->from);
        buffer_char(out, ')');
    }
    if (verdict->read_at) {
        buffer_text(out, " (read at ");
        add_safe(out, verdict->read_at);
        buffer_char(out, ')');
    }
    add_waiver(out, verdict);
    buffer_char(out, '\n');
}

static void add_signatures(struct report *report)
{
    struct buffer *out = &report->line;
    for (size_t i = 0; i < MIN(report->sidecars.count, SIGNATURE_LINE_LIMIT); i++) {
        const struct sidecar_use *sidecar = report->sidecars.items[i];
        add_safe(out, sidecar->path);
        buffer_text(out, sidecar->signer
                             ? ": good signature by "
                             : ": a signature is present and was not checked; give --keyring to check it");
        add_safe(out, sidecar->signer ? sidecar->signer : "");
        buffer_char(out, '\n');
    }
    if (report->sidecars.count > SIGNATURE_LINE_LIMIT)
        buffer_format(out, "and %zu more signed checksum file%s\n",
                      report->sidecars.count - SIGNATURE_LINE_LIMIT,
                      label_plural((int64_t)report->sidecars.count - SIGNATURE_LINE_LIMIT));
}

static void text_finish(struct report *report, const struct summary *summary)
{
    struct buffer *out = &report->line;
    if (report->options.terse && !summary_exit_code(summary) && !summary->sample_size &&
        !totals_waived(&summary->totals) && !summary->decision.kind && !summary->is_dry_run)
        return;
    if (!report->options.terse)
        summary_print_notices(summary, report->options.colour ? "\033[33mnotice\033[m    " : "notice    ",
                              out);
    EACH (i, summary->resends) {
        buffer_format(out, "resend %zu: ", i + 1);
        add_safe(out, summary->resends.items[i]);
        buffer_char(out, '\n');
    }
    add_signatures(report);
    summary_counts(summary, out);
    buffer_format(out, "; %s read", label_size(summary->bytes_read).text);
    if (report->read_earlier_count)
        buffer_format(out, "; %s file%s read by an earlier run", label_count(report->read_earlier_count).text,
                      label_plural(report->read_earlier_count));
    if (summary->shard_count)
        buffer_format(out, "; shard %u of %u", summary->shard_index, summary->shard_count);
    buffer_char(out, '\n');
    summary_print_closing(summary, out);
}

/* A path that leaves the folder came from someone else's list, and is not for rsync to act on. */
static bool is_to_be_fetched(const struct verdict *verdict)
{
    struct span path = span_of(verdict->path);
    return status_is_problem(verdict->status) && !verdict->waiver && !span_starts_nocase(path, "/") &&
           !span_starts_nocase(path, "../") && span_find(path, "/../") == path.length;
}

static void paths0_add(struct report *report, const struct verdict *verdict)
{
    if (!is_to_be_fetched(verdict))
        return;
    buffer_text(&report->line, strchr("#;", verdict->path[0]) ? "./" : ""); /* rsync's comment marks */
    buffer_text(&report->line, verdict->path);
    buffer_char(&report->line, report->options.format == &paths_format ? '\n' : '\0');
}

static void paths_add(struct report *report, const struct verdict *verdict)
{
    bool has_controls = false;
    for (const char *c = verdict->path; *c; c++)
        has_controls |= ((unsigned char)*c < ' ' && *c != '\t') || *c == 0x7f;
    if (!has_controls || !is_to_be_fetched(verdict))
        paths0_add(report, verdict);
    else if (!report->failed)
        report->failed = !FAIL(
            &report->error, 0,
            "%s has a control character in its name; use --format paths0 with rsync --from0", verdict->path);
}

const struct report_format text_format = { "text", "", text_add, text_finish };
const struct report_format paths_format = { "paths", "", paths_add, NULL };
const struct report_format paths0_format = { "paths0", "", paths0_add, NULL };
