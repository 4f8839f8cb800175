/* Reports and manifests as JSON Lines. */
#include "sumsight/json.h"
#include "writer.h"

#include <inttypes.h>
#include <string.h>

/* For one list of paths in the last line. All of them together stay below LINE_LIMIT. */
#define LIST_BYTES (12 * KIB)

static void add_check(struct buffer *out, const struct check *check)
{
    buffer_char(out, '{');
    json_add_member(out, "algorithm", check->algorithm);
    json_add_member(out, "expected", check->expected);
    json_add_member(out, "actual", check->actual);
    json_add_count(out, "expected_size", check->expected_size);
    json_add_count(out, "expected_records", check->has_count ? check->expected_records : -1);
    json_add_count(out, "records", check->counted ? check->records : -1);
    json_add_member(out, "counted", counted_name(check->counted));
    json_add_path(out, "sidecar", check->sidecar);
    json_add_count(out, "line", check->line ? (int64_t)check->line : -1);
    buffer_text(out, check->unpacked ? ",\"unpacked\":true" : "");
    buffer_text(out, check->decrypted ? ",\"decrypted\":true" : "");
    buffer_text(out, check->joined ? ",\"joined\":true" : "");
    buffer_text(out, check->from_store ? ",\"from_store\":true" : "");
    json_add_member(out, "signature", check->signer ? "good" : check->is_signed ? "not checked" : NULL);
    json_add_member(out, "signer", check->signer);
    buffer_char(out, '}');
}

static void add_waiver(struct buffer *out, const struct waiver *waiver)
{
    buffer_text(out, ",\"waived\":{");
    json_add_member(out, "reason", waiver->reason);
    json_add_member(out, "by", waiver->by);
    json_add_member(out, "at", waiver->at);
    buffer_char(out, '}');
}

static void jsonl_add(struct report *report, const struct verdict *verdict)
{
    struct buffer *out = &report->line;
    buffer_char(out, '{');
    json_add_path(out, "path", verdict->path);
    json_add_member(out, "status", status_name(verdict->status));
    json_add_count(out, "size", verdict->size);
    json_add_member(out, "cause", verdict->cause ? cause_name(verdict->cause) : NULL);
    json_add_member(out, "fault", fault_kind_name(verdict->fault));
    json_add_member(out, "copy", copy_result_name(verdict->copy));
    json_add_member(out, "reason", verdict->reason);
    json_add_member(out, "suspect", verdict->suspicion);
    json_add_path(out, "from", verdict->from);
    buffer_text(out, verdict->is_list_elsewhere ? ",\"list_elsewhere\":true" : "");
    json_add_path(out, "other", verdict->other);
    json_add_count(out, "offset", verdict->first_difference);
    json_add_member(out, "read_at", verdict->read_at);
    buffer_text(out, verdict->other_shard ? ",\"other_shard\":true" : "");
    if (verdict->waiver)
        add_waiver(out, verdict->waiver);
    json_add_member(out, "waiver_lapsed", verdict->lapsed);
    EACH (i, verdict->checks) {
        buffer_text(out, i ? "," : ",\"checks\":[");
        add_check(out, &verdict->checks.items[i]);
    }
    buffer_text(out, verdict->checks.count ? "]}\n" : "}\n");
}

static void add_flag(struct buffer *out, const char *key, bool value)
{
    if (value) {
        json_add_key(out, key);
        buffer_text(out, "true");
    }
}

static void add_count_unless_zero(struct buffer *out, const char *key, int64_t count)
{
    json_add_count(out, key, count ? count : -1);
}

/* The line must stay short enough to be read back, so a list stops at LIST_BYTES. */
static void add_strings(struct buffer *out, const char *key, const char *const *items, size_t count)
{
    size_t line_end = out->length + LIST_BYTES;
    json_add_key(out, key);
    buffer_char(out, '[');
    for (size_t i = 0; i < count && out->length + strlen(items[i]) < line_end; i++) {
        buffer_text(out, i ? "," : "");
        json_add_string(out, items[i]);
    }
    buffer_char(out, ']');
}

static void add_tally_members(struct buffer *out, const struct path_tally *tally)
{
    json_add_count(out, "count", tally->count);
    add_strings(out, "paths", (const char *const *)tally->paths.items, tally->paths.count);
}

static void add_tally(struct buffer *out, const char *key, const struct path_tally *tally)
{
    if (tally->count) {
        json_add_key(out, key);
        buffer_char(out, '{');
        add_tally_members(out, tally);
        buffer_char(out, '}');
    }
}

static void add_scope(struct buffer *out, const struct scope *scope)
{
    size_t start = out->length;
    buffer_text(out, ",\"scope\":{");
    add_flag(out, "partial", scope->partial);
    add_flag(out, "unknown", scope->unknown);
    add_flag(out, "listing_unfinished", scope->listing_unfinished);
    add_flag(out, "unconfirmed", scope->unconfirmed);
    add_count_unless_zero(out, "excluded_files", scope->excluded_files);
    add_count_unless_zero(out, "excluded_folders", scope->excluded_folders);
    add_count_unless_zero(out, "uncounted_files", scope->uncounted_files);
    add_count_unless_zero(out, "files_by_store_checksums", scope->files_by_store_checksums);
    add_count_unless_zero(out, "unread_files", scope->unread_files);
    add_tally(out, "unread_folders", &scope->unread_folders);
    add_count_unless_zero(out, "unread_entries", scope->unread_entries);
    add_tally(out, "unverified", &scope->unverified);
    if (out->data[out->length - 1] == '{')
        buffer_cut(out, start);
    else
        buffer_char(out, '}');
}

static void add_notices(struct buffer *out, const struct summary *summary)
{
    struct buffer text = { 0 };
    buffer_text(out, ",\"notices\":[");
    EACH (i, summary->notices) {
        const struct notice *notice = &summary->notices.items[i];
        buffer_cut(&text, 0);
        notice_text(notice, &text);
        buffer_text(out, i ? ",{" : "{");
        json_add_member(out, "kind", notice_kind_name(notice->topic.kind));
        json_add_member(out, "text", text.data);
        add_tally_members(out, &notice->tally);
        if (summary->shard_count && notice->topic.per_shard) { /* merge adds these up, and words them anew */
            json_add_member(out, "reason", notice->topic.reason);
            json_add_member(out, "unit", notice->topic.unit);
        }
        buffer_char(out, '}');
    }
    buffer_char(out, ']');
    buffer_free(&text);
}

static void add_decision(struct buffer *out, const struct decision *decision)
{
    if (!decision->kind)
        return;
    buffer_text(out, ",\"sign_off\":{");
    json_add_member(out, "decision", decision_name(decision->kind));
    json_add_member(out, "by", decision->by);
    json_add_member(out, "at", decision->at);
    json_add_member(out, "note", decision->note);
    buffer_char(out, '}');
}

static void add_destinations(struct buffer *out, const struct summary *summary)
{
    add_flag(out, "dry_run", summary->is_dry_run);
    add_flag(out, "source_is_list", summary->compared);
    buffer_text(out, ",\"destinations\":[");
    EACH (i, summary->destinations) {
        const struct destination_totals *destination = &summary->destinations.items[i];
        buffer_text(out, i ? ",{" : "{");
        json_add_path(out, "name", destination->name);
        json_add_path(out, "place", destination->place);
        json_add_member(out, "refused", destination->refusal);
        for (enum copy_result result = COPY_RESULT_PRESENT; result < COPY_RESULT_COUNT; result++)
            add_count_unless_zero(out, copy_result_name(result), destination->files[result]);
        buffer_char(out, '}');
    }
    buffer_char(out, ']');
}

static void add_result(struct buffer *out, const struct summary *summary)
{
    struct buffer conclusion = { 0 };
    summary_conclusion(summary, &conclusion);
    add_flag(out, "strict", summary->strict);
    buffer_format(out, ",\"whole\":%s", summary_is_whole(summary) ? "true" : "false");
    add_scope(out, &summary->scope);
    json_add_path(out, "place", summary->place);
    add_tally(out, "operands", &summary->operands);
    json_add_path(out, "source", summary->source);
    if (summary->destinations.count)
        add_destinations(out, summary);
    if (summary->resends.count) {
        add_strings(out, "resends", summary->resends.items, summary->resends.count);
        json_add_count(out, "resent_files", summary->resent_files);
    }
    json_add_member(out, "host", summary->host);
    json_add_member(out, "started", summary->started);
    json_add_member(out, "finished", summary->finished);
    if (summary->options.count)
        add_strings(out, "options", summary->options.items, summary->options.count);
    add_notices(out, summary);
    add_decision(out, &summary->decision);
    json_add_member(out, "conclusion", conclusion.data);
    buffer_free(&conclusion);
}

void jsonl_add_summary(struct buffer *out, const struct summary *summary)
{
    buffer_text(out, "{\"summary\":{");
    for (enum status status = STATUS_MATCH; status <= STATUS_SKIPPED; status++)
        json_add_count(out, status_name(status), summary->totals.files[status]);
    json_add_count(out, "bytes_read", summary->bytes_read);
    if (summary->totals.files[STATUS_IGNORED])
        json_add_count(out, "ignored", summary->totals.files[STATUS_IGNORED]);
    add_count_unless_zero(out, "waived", totals_waived(&summary->totals));
    add_count_unless_zero(out, "only_counted", summary->totals.counted);
    if (summary->sample_size) {
        struct buffer words = { 0 };
        summary_sample(summary, &words);
        buffer_format(out, ",\"sample\":{\"seed\":%" PRIu64, summary->seed);
        json_add_count(out, "files", summary->sample_size);
        json_add_count(out, "population", summary->sample_population);
        json_add_count(out, "failed", summary->sample_failures);
        json_add_count(
            out, "damaged_at_most",
            sample_bound(summary->sample_population, summary->sample_size, summary->sample_failures));
        json_add_member(out, "statement", words.data);
        buffer_char(out, '}');
        buffer_free(&words);
    }
    if (summary->shard_count)
        buffer_format(out,
                      ",\"shard\":{\"index\":%u,\"count\":%u,\"inputs\":\"%" PRIx64 "\",\"times\":\"%" PRIx64
                      "\",\"options\":\"%" PRIx64 "\"}",
                      summary->shard_index, summary->shard_count, summary->fingerprints.inputs,
                      summary->fingerprints.times, summary->fingerprints.options);
    buffer_format(out, "},\"version\":%d", REPORT_VERSION);
    json_add_member(out, "command",
                    summary->of_manifest          ? "manifest"
                    : summary->destinations.count ? "copy"
                    : summary->compared           ? "compare"
                                                  : "verify");
    add_flag(out, "allow_unlisted", summary->allow_unlisted);
    if (!summary->of_manifest)
        add_result(out, summary);
    buffer_text(out, "}\n");
}

static void jsonl_finish(struct report *report, const struct summary *summary)
{
    jsonl_add_summary(&report->line, summary);
}

const struct report_format jsonl_format = { "jsonl", "", jsonl_add, jsonl_finish };
