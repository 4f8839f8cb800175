/* Outcomes: their names, their entries in the log, and their way to the caller. */
#include "state.h"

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

void outcome_set(struct intake *intake, struct item *item, enum intake_outcome outcome, const char *format,
                 ...)
{
    struct buffer reason = { 0 };
    va_list args;
    va_start(args, format);
    buffer_vformat(&reason, format, args);
    va_end(args);
    item->result.outcome = outcome;
    item->result.reason = arena_text(&intake->arena, buffer_string(&reason));
    item->to_fetch = item->to_deliver = false;
    item->non_data_event = NULL;
    buffer_free(&reason);
}

void outcome_log(struct intake *intake, const struct item *item, bool to_notify)
{
    const struct intake_result *result = &item->result;
    ledger_log(intake->ledger, intake->feed.id,
               &(struct log_entry){ .run = intake->run_number,
                                    .event = item->non_data_event ? item->non_data_event
                                                                  : intake_outcome_name(result->outcome),
                                    .name = result->path,
                                    .sha256 = result->sha256,
                                    .cause = result->cause,
                                    .detail = result->reason ? result->reason : result->file,
                                    .to_notify = to_notify && intake->options->notifier });
}

void outcome_log_warning(struct intake *intake, const char *event, const char *path, const char *reason)
{
    if (!intake->options->dry_run)
        outcome_log(intake, &(struct item){ .non_data_event = event, .result = { path, .reason = reason } },
                    true);
    intake->options->warn(intake->options->context, event, path, reason);
}

bool outcome_commit(struct intake *intake, struct item *item, struct error *err)
{
    if (intake->options->dry_run)
        return ledger_is_ok(intake->ledger, err);
    ledger_begin(intake->ledger, true);
    if (item->row)
        ledger_save(intake->ledger, intake->feed.id, item->row);
    outcome_log(intake, item, item->result.outcome > OUTCOME_WAITING);
    return ledger_commit(intake->ledger, err);
}

void outcome_report(struct intake *intake, const struct intake_result *result)
{
    intake->summary->files[result->outcome]++;
    intake->options->report(intake->options->context, result);
}

void outcome_fail_run(struct intake *intake, const char *reason, bool to_notify)
{
    struct error err;
    struct item item = { .result = { ".", OUTCOME_ERROR, -1, .reason = arena_text(&intake->arena, reason) } };
    if (intake->run_number)
        outcome_log(intake, &item, to_notify);
    if (to_notify && !(intake->run_number && ledger_is_ok(intake->ledger, &err)))
        PUSH(intake->unlogged,
             (struct log_entry){ .event = "error", .name = ".", .detail = item.result.reason });
    outcome_report(intake, &item.result);
}
