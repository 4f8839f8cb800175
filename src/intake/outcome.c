/* Outcomes: their names, their entries in the log, and their way to the caller. */
#include "job.h"

#include <string.h>

const char *intake_outcome_name(enum intake_outcome outcome)
{
    static const char *const names[OUTCOME_COUNT] = { "new",     "known",  "duplicate", "waiting", "rejected",
                                                      "missing", "failed", "in-doubt",  "error" };
    return names[outcome];
}

bool outcome_is_good(enum intake_outcome outcome)
{
    return outcome <= OUTCOME_DUPLICATE;
}

enum exit_code intake_exit_code(const struct intake_summary *summary)
{
    const int64_t *files = summary->files;
    if (files[OUTCOME_REJECTED] || files[OUTCOME_MISSING])
        return EXIT_DIFFERS;
    if (files[OUTCOME_FAILED] || files[OUTCOME_IN_DOUBT] || files[OUTCOME_ERROR])
        return EXIT_TROUBLE;
    return files[OUTCOME_WAITING] ? EXIT_UNPROVEN : EXIT_GOOD;
}

void intake_summary_text(const struct intake_summary *summary, struct buffer *out)
{
    for (enum intake_outcome outcome = OUTCOME_NEW; outcome < OUTCOME_COUNT; outcome++)
        if (summary->files[outcome] || outcome == OUTCOME_NEW)
            buffer_format(out, "%s%s %s", outcome ? ", " : "", label_count(summary->files[outcome]).text,
                          intake_outcome_name(outcome));
    buffer_format(out, "; %s fetched", label_size(summary->bytes_fetched).text);
}

void conclude(struct job *job, struct item *item, enum intake_outcome outcome, const char *format, ...)
{
    struct buffer reason = { 0 };
    va_list args;
    va_start(args, format);
    buffer_vformat(&reason, format, args);
    va_end(args);
    item->result.outcome = outcome;
    item->result.reason = arena_text(&job->arena, buffer_string(&reason));
    item->to_fetch = item->to_deliver = false;
    item->aside = NULL;
    buffer_free(&reason);
}

void log_outcome(struct job *job, const struct item *item, bool to_tell)
{
    const struct intake_result *result = &item->result;
    ledger_log(job->ledger, job->feed.id,
               &(struct log_entry){ .run = job->run,
                                    .event = item->aside ? item->aside : intake_outcome_name(result->outcome),
                                    .name = result->path,
                                    .sha256 = result->sha256,
                                    .cause = result->cause,
                                    .detail = result->reason ? result->reason : result->file,
                                    .to_tell = to_tell && job->options->notifier });
}

void log_warning(struct job *job, const char *event, const char *path, const char *reason)
{
    if (!job->options->dry_run)
        log_outcome(job, &(struct item){ .aside = event, .result = { path, .reason = reason } }, true);
    job->options->warn(job->options->context, event, path, reason);
}

bool commit_outcome(struct job *job, struct item *item, struct error *err)
{
    if (job->options->dry_run)
        return ledger_is_sound(job->ledger, err);
    ledger_begin(job->ledger, true);
    if (item->row)
        ledger_save(job->ledger, job->feed.id, item->row);
    log_outcome(job, item, item->result.outcome > OUTCOME_WAITING);
    return ledger_commit(job->ledger, err);
}

void report_result(struct job *job, const struct intake_result *result)
{
    job->summary->files[result->outcome]++;
    job->options->report(job->options->context, result);
}

void fail_run(struct job *job, const char *reason, bool to_tell)
{
    struct error err;
    struct item item = { .result = { ".", OUTCOME_ERROR, -1, .reason = arena_text(&job->arena, reason) } };
    if (job->run)
        log_outcome(job, &item, to_tell);
    if (to_tell && !(job->run && ledger_is_sound(job->ledger, &err)))
        PUSH(job->unlogged,
             (struct log_entry){ .event = "error", .name = ".", .detail = item.result.reason });
    report_result(job, &item.result);
}
