/* A run's totals in words. */
#include "writer.h"

#include <inttypes.h>
#include <math.h>

void summary_add(struct summary *summary, struct run *run)
{
    struct progress progress = run_progress(run);
    totals_add(&summary->totals, &progress.totals);
    summary->bytes_read += progress.bytes_read;
    summary->sample_size += progress.sample_size;
    summary->sample_population += progress.sample_population;
    summary->sample_failures += progress.sample_failures;
    summary->compared |= run_source(run) != NULL;
    if (summary->shard_count)
        summary->inputs += run_fingerprint(run);
}

enum exit_code summary_exit_code(const struct summary *summary)
{
    return totals_exit_code(&summary->totals, summary->allow_unlisted);
}

void summary_counts(const struct summary *summary, struct buffer *out)
{
    const int64_t *files = summary->totals.files;
    for (enum status status = STATUS_MATCH; status <= STATUS_SKIPPED; status++)
        if (files[status] || status <= STATUS_MISSING)
            buffer_format(out, "%s%s %s", status == STATUS_MATCH ? "" : ", ", label_count(files[status]).text,
                          status_name(status));
    if (files[STATUS_IGNORED])
        buffer_format(out, " (%s more missing, ignored)", label_count(files[STATUS_IGNORED]).text);
}

static void list_faults(const int64_t *files, struct buffer *out)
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
        int64_t count = files[faults[i].status];
        if (count)
            buffer_format(out, "%s%s %s%s", first ? "" : ", ", label_count(count).text,
                          !first       ? ""
                          : count == 1 ? "file "
                                       : "files ",
                          count == 1 ? faults[i].one : faults[i].many);
        first &= !count;
    }
    buffer_char(out, '.');
}

void summary_conclusion(const struct summary *summary, struct buffer *out)
{
    const int64_t *files = summary->totals.files;
    const char *subject = summary->compared ? "copy" : "delivery";
    int64_t matched = files[STATUS_MATCH], unlisted = files[STATUS_UNLISTED];
    enum exit_code code = summary_exit_code(summary);
    if (code == EXIT_DIFFERS || code == EXIT_TROUBLE) {
        buffer_format(out, "The %s is %s: ", subject, code == EXIT_DIFFERS ? "NOT good" : "NOT verified");
        list_faults(files, out);
    } else if (files[STATUS_PENDING]) {
        buffer_format(out, "Not finished: %s file%s still to be judged.",
                      label_count(files[STATUS_PENDING]).text, plural(files[STATUS_PENDING]));
    } else if (!matched) {
        buffer_text(out, unlisted && !summary->compared ? "Nothing was verified: no checksum covers any file."
                                                        : "Nothing was verified.");
    } else if (unlisted) {
        buffer_format(out, "%s: %s file%s match%s, but %s ", code ? "Not fully verified" : "No damage found",
                      label_count(matched).text, plural(matched), matched == 1 ? "es" : "",
                      label_count(unlisted).text);
        if (summary->compared)
            buffer_format(out, "%s not in the source.", unlisted == 1 ? "is" : "are");
        else
            buffer_format(out, "%s no checksum.", unlisted == 1 ? "has" : "have");
    } else if (files[STATUS_SKIPPED] || files[STATUS_IGNORED]) {
        buffer_format(out, "No damage in the %s file%s read; the others were not checked.",
                      label_count(matched).text, plural(matched));
    } else {
        if (summary->partial)
            buffer_text(out, "What was checked is good: ");
        else
            buffer_format(out, "The %s is good: ", subject);
        buffer_format(out, "%s%s file%s.", matched == 1 ? "" : "all ", label_count(matched).text,
                      matched == 1 ? " matches" : "s match");
    }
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
    buffer_format(out, " %s of %s files", label_count(size).text, label_count(population).text);
    if (size == population)
        buffer_text(out, ", which is all of them.");
    else if (!bound || bound == population)
        buffer_format(out, ": with 95%% confidence at most %s are damaged.", label_count(bound).text);
    else
        buffer_format(out, ": with 95%% confidence fewer than %g%% are damaged (at most %s).",
                      (floor(percent / step + 1e-9) + 1) * step, label_count(bound).text);
}
