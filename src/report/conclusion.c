/* A summary in words. This is the only place that calls a delivery good. */
#include "writer.h"

#include <inttypes.h>
#include <math.h>

void summary_counts(const struct summary *summary, struct buffer *out)
{
    const int64_t *files = summary->totals.files;
    for (enum status status = STATUS_MATCH; status <= STATUS_SKIPPED; status++)
        if (files[status] || status <= STATUS_MISSING)
            buffer_format(out, "%s%s %s", status == STATUS_MATCH ? "" : ", ", label_count(files[status]).text,
                          status_name(status));
    if (files[STATUS_IGNORED])
        buffer_format(out, " (%s more missing, ignored)", label_count(files[STATUS_IGNORED]).text);
    if (totals_waived(&summary->totals))
        buffer_format(out, " (%s waived)", label_count(totals_waived(&summary->totals)).text);
}

static void list_faults(const struct summary *summary, struct buffer *out)
{
    static const struct {
        enum status status;
        const char *one, *many;
    } faults[] = {
        { STATUS_MISMATCH, "differs", "differ" },
        { STATUS_MISSING, "is missing", "are missing" },
        { STATUS_ERROR, "could not be judged", "could not be judged" },
    };
    bool first = true;
    for (size_t i = 0; i < COUNT(faults); i++) {
        int64_t count = totals_unwaived(&summary->totals, faults[i].status);
        if (count)
            buffer_format(out, "%s%s %s%s", first ? "" : ", ", label_count(count).text,
                          !first       ? ""
                          : count == 1 ? "file "
                                       : "files ",
                          count == 1 ? faults[i].one : faults[i].many);
        first &= !count;
    }
    EACH (i, summary->destinations) {
        const struct destination_totals *destination = &summary->destinations.items[i];
        if (destination->refusal)
            buffer_format(out, "%snothing was copied to %s", first ? "" : ", ", destination->name);
        first &= !destination->refusal;
    }
    buffer_char(out, '.');
}

static void add_matches(int64_t count, struct buffer *out)
{
    buffer_format(out, "%s file%s", label_count(count).text, count == 1 ? " matches" : "s match");
}

static void add_unlisted(const struct summary *summary, struct buffer *out)
{
    int64_t count = totals_unwaived(&summary->totals, STATUS_UNLISTED);
    const char *one = summary->compared ? "is not in the source" : "has no checksum";
    const char *many = summary->compared ? "are not in the source" : "have no checksum";
    if (count)
        buffer_format(out, ", but %s %s", label_count(count).text, count == 1 ? one : many);
}

static void add_counted(const struct summary *summary, struct buffer *out)
{
    int64_t count = summary->totals.counted;
    buffer_format(out, "%s file%s the listed number of records, but no checksum proved %s content",
                  label_count(count).text, count == 1 ? " has" : "s have", count == 1 ? "its" : "their");
}

/* Adds a sentence, and another if counts are all that was checked of some files. */
static void add_findings(const struct summary *summary, struct buffer *out)
{
    const struct totals *totals = &summary->totals;
    int64_t others = totals_unwaived(totals, STATUS_UNLISTED) - totals->counted;
    if (totals->files[STATUS_MATCH] || !totals->counted) {
        add_matches(totals->files[STATUS_MATCH], out);
        add_unlisted(summary, out);
        buffer_text(out, totals->counted ? ". " : ".");
    }
    if (!totals->counted)
        return;
    add_counted(summary, out);
    if (!totals->files[STATUS_MATCH] && others > 0)
        buffer_format(out, "; %s more %s no checksum", label_count(others).text,
                      others == 1 ? "has" : "have");
    buffer_char(out, '.');
}

static void add_waived(const struct summary *summary, struct buffer *out)
{
    int64_t count = totals_waived(&summary->totals);
    if (count)
        buffer_format(out, " %s other file%s waived.", label_count(count).text, count == 1 ? " is" : "s are");
}

/* Whether the waivers are what makes it pass. */
static bool passes_with_waivers(const struct summary *summary)
{
    return totals_waived(&summary->totals) && summary_exit_code(summary) == EXIT_GOOD;
}

static void add_exceptions(const struct summary *summary, struct buffer *out)
{
    int64_t count = totals_waived(&summary->totals);
    buffer_format(out,
                  summary->decision.kind == DECISION_REJECTED ? "Rejected, in spite of %s waiver%s: "
                                                              : "Accepted with %s exception%s: ",
                  label_count(count).text, label_plural(count));
    add_findings(summary, out);
}

static void add_item(struct buffer *list, int64_t count, const char *noun, const char *rest)
{
    if (count > 0)
        buffer_format(list, "%s%s %s%s%s", list->length ? "; " : "", label_count(count).text, noun,
                      label_plural(count), rest);
}

/* Adds a sentence on what was left out, if anything was. */
static void add_omissions(const struct summary *summary, bool with_skipped, struct buffer *out)
{
    const struct scope *scope = &summary->scope;
    const int64_t *files = summary->totals.files;
    struct buffer list = { 0 };
    add_item(&list, scope->unread_files, "file", " left unread");
    add_item(&list, scope->unread_folders.count, "folder", " left unread");
    if (scope->unread_folders.paths.count) {
        buffer_text(&list, " (");
        path_tally_describe(&scope->unread_folders, 2, &list);
        buffer_char(&list, ')');
    }
    if (scope->unread_entries)
        buffer_format(&list, ", with %s listed file%s", label_count(scope->unread_entries).text,
                      label_plural(scope->unread_entries));
    /* A saved report has its unread files among the skipped ones. */
    int64_t skipped = files[STATUS_SKIPPED] + files[STATUS_PENDING] - scope->unread_files;
    add_item(&list, with_skipped ? skipped : 0, "skipped file", "");
    add_item(&list, MAX(scope->excluded_files, files[STATUS_IGNORED]), "file", " left out by options");
    if (scope->uncounted_files)
        buffer_format(&list, "%sthe record count%s of %s file%s", list.length ? "; " : "",
                      label_plural(scope->uncounted_files), label_count(scope->uncounted_files).text,
                      label_plural(scope->uncounted_files));
    add_item(&list, scope->excluded_folders, "folder", " left out by options");
    const char *others = scope->listing_unfinished  ? "whatever had not been listed yet"
                         : scope->partial           ? "any other file"
                         : summary->shard_count > 1 ? "the other shards"
                                                    : NULL;
    if (others)
        buffer_format(&list, "%s%s", list.length ? "; " : "", others);
    if (list.length)
        buffer_format(out, " Not checked: %s.", list.data);
    if (scope->unverified.count && (files[STATUS_MATCH] || summary->totals.counted)) {
        buffer_text(out, " Nothing was verified in ");
        path_tally_describe(&scope->unverified, 5, out);
        buffer_char(out, '.');
    }
    if (scope->unconfirmed)
        buffer_text(out, " The files could not all be examined again in time, and may have changed.");
    if (scope->unknown)
        buffer_text(out, " The report does not say whether anything was left out.");
    buffer_free(&list);
}

/* For a result with no problem that is still not good. Returns whether it mentioned the skipped files. */
static bool add_what_was_found(const struct summary *summary, struct buffer *out)
{
    const int64_t *files = summary->totals.files, matched = files[STATUS_MATCH];
    bool unfinished = summary_is_unfinished(summary);
    if (!matched && !summary->totals.counted && !unfinished) {
        bool uncovered = files[STATUS_UNLISTED] && !summary->compared;
        buffer_text(out, uncovered ? "Nothing was verified: no checksum covers any file."
                                   : "Nothing was verified.");
        return false;
    }
    const char *heading = unfinished                   ? "Not finished"
                          : summary->scope.unconfirmed ? "Not confirmed"
                          : summary_exit_code(summary) ? "Not fully verified"
                          : files[STATUS_UNLISTED]     ? "No damage found"
                                                       : NULL;
    if (heading) {
        buffer_format(out, "%s: ", heading);
        add_findings(summary, out);
        return false;
    }
    buffer_format(out, "No damage in the %s file%s read%s.", label_count(matched).text, label_plural(matched),
                  files[STATUS_SKIPPED] ? "; the others were not checked" : "");
    return true;
}

static void add_resent(const struct summary *summary, struct buffer *out)
{
    int64_t count = summary->resent_files, resends = (int64_t)summary->resends.count;
    if (!resends)
        return;
    if (count)
        buffer_format(out, " %s file%s came from ", label_count(count).text, label_plural(count));
    else
        buffer_text(out, " No data came from ");
    if (resends == 1)
        buffer_text(out, "the resend.");
    else
        buffer_format(out, "the %s resends.", label_count(resends).text);
}

static void add_dry_run(const struct summary *summary, struct buffer *out)
{
    buffer_text(out, "This was a dry run, and nothing was written.");
    if (summary_exit_code(summary)) {
        buffer_text(out, " The copy would NOT be good: ");
        list_faults(summary, out);
    }
}

void summary_conclusion(const struct summary *summary, struct buffer *out)
{
    const int64_t *files = summary->totals.files, notices = (int64_t)summary->notices.count;
    const char *subject = summary->compared || summary->destinations.count ? "copy" : "delivery";
    enum exit_code code = summary_exit_code(summary);
    if (summary->is_dry_run) {
        add_dry_run(summary, out);
    } else if (summary_is_good(summary)) {
        buffer_format(out, "The %s is good: %s", subject, files[STATUS_MATCH] == 1 ? "" : "all ");
        add_matches(files[STATUS_MATCH], out);
        buffer_char(out, '.');
    } else if (code == EXIT_DIFFERS || code == EXIT_TROUBLE) {
        buffer_format(out, "The %s is %s: ", subject, code == EXIT_DIFFERS ? "NOT good" : "NOT verified");
        list_faults(summary, out);
        add_waived(summary, out);
        add_omissions(summary, true, out);
    } else {
        bool has_told_of_skipped = false;
        if (passes_with_waivers(summary)) {
            add_exceptions(summary, out);
        } else {
            has_told_of_skipped = add_what_was_found(summary, out);
            add_waived(summary, out);
        }
        add_omissions(summary, !has_told_of_skipped, out);
        if (notices)
            buffer_format(out, " See %s notice%s.", label_count(notices).text, label_plural(notices));
    }
    add_resent(summary, out);
    int64_t by_checksums = summary->scope.files_by_store_checksums;
    if (by_checksums)
        buffer_format(out, " %s file%s matched by the bucket's own checksums.",
                      label_count(by_checksums).text, label_plural(by_checksums));
    if (summary->compared && (summary->destinations.count || by_checksums) && files[STATUS_MATCH] &&
        !summary->is_dry_run)
        buffer_text(out, " No checksum file vouches for the source itself.");
}

void destination_describe(const struct destination_totals *destination, struct buffer *out)
{
    static const char *const words[COPY_RESULT_COUNT] = {
        [COPY_RESULT_PRESENT] = "there already and equal",
        [COPY_RESULT_COPIED] = "copied and read back",
        [COPY_RESULT_REPLACED] = ("replaced (the old ones are in " REPLACED_FOLDER ")"),
        [COPY_RESULT_WOULD_COPY] = "to copy",
        [COPY_RESULT_WOULD_REPLACE] = "to replace",
        [COPY_RESULT_STOPPED] = "not reached",
        [COPY_RESULT_FAILED] = "failed",
        [COPY_RESULT_DIFFERS] = "different",
    };
    buffer_format(out, "%s: ", destination->name);
    size_t start = out->length;
    for (enum copy_result result = COPY_RESULT_PRESENT; result < COPY_RESULT_COUNT; result++)
        if (destination->files[result])
            buffer_format(out, "%s%s %s", out->length > start ? ", " : "",
                          label_count(destination->files[result]).text, words[result]);
    if (out->length == start)
        buffer_text(out, destination->refusal ? destination->refusal : "no files");
}

void summary_record_counts(const struct summary *summary, struct buffer *out)
{
    size_t start = out->length;
    for (enum counted way = COUNTED_DATA; way < COUNTED_KIND_COUNT; way++) {
        int64_t count = summary->counted_files[way];
        if (count)
            buffer_format(out, "%s %s in %s file%s", out->length == start ? "Records were counted" : ";",
                          counted_text(way), label_count(count).text, label_plural(count));
    }
    if (out->length > start)
        buffer_char(out, '.');
}

void summary_sample(const struct summary *summary, struct buffer *out)
{
    int64_t size = summary->sample_size, population = summary->sample_population,
            failures = summary->sample_failures;
    if (!size)
        return;
    int64_t bound = sample_bound(population, size, failures);
    /* The next round figure above the bound, to two significant digits. */
    double percent = 100.0 * (double)bound / (double)population,
           step = bound ? pow(10, floor(log10(percent)) - 1) : 1;
    buffer_format(out, "Sample (seed %" PRIu64 "): ", summary->seed);
    if (failures)
        buffer_format(out, "%s failed in", label_count(failures).text);
    else
        buffer_text(out, "no damage in");
    buffer_format(out, " %s of %s file%s", label_count(size).text, label_count(population).text,
                  label_plural(population));
    if (size == population)
        buffer_text(out, ", which is all of them.");
    else if (!bound || bound == population)
        buffer_format(out, ": with 95%% confidence at most %s %s damaged.", label_count(bound).text,
                      bound == 1 ? "is" : "are");
    else
        buffer_format(out, ": with 95%% confidence fewer than %g%% are damaged (at most %s).",
                      (floor(percent / step + 1e-9) + 1) * step, label_count(bound).text);
}

static void print_line(const char *margin, struct buffer *text, struct buffer *out)
{
    if (!text->length)
        return;
    buffer_text(out, margin);
    text_escape(out, span_of(text->data), false);
    buffer_char(out, '\n');
    buffer_cut(text, 0);
}

void summary_print_notices(const struct summary *summary, const char *margin, struct buffer *out)
{
    struct buffer text = { 0 };
    EACH (i, summary->notices) {
        notice_describe(&summary->notices.items[i], 10, &text);
        print_line(margin, &text, out);
    }
    buffer_free(&text);
}

void summary_print_closing(const struct summary *summary, struct buffer *out)
{
    struct buffer text = { 0 };
    summary_sample(summary, &text);
    print_line("", &text, out);
    summary_record_counts(summary, &text);
    print_line("", &text, out);
    EACH (i, summary->destinations) {
        destination_describe(&summary->destinations.items[i], &text);
        print_line("", &text, out);
    }
    decision_describe(&summary->decision, &text);
    print_line("", &text, out);
    summary_conclusion(summary, &text);
    print_line("", &text, out);
    buffer_free(&text);
}
