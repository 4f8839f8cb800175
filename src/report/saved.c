/* What the lines of a jsonl report say. */
#include "saved.h"

#include <jansson.h>
#include <string.h>

static const char *text_of(struct arena *arena, const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    if (!text)
        return NULL;
    char exact_key[32];
    snprintf(exact_key, sizeof exact_key, "%s_base64", key);
    const char *exact = json_string_value(json_object_get(object, exact_key));
    if (exact) {
        char *bytes = arena_alloc(arena, strlen(exact) + 1);
        text_from_base64(span_of(exact), (uint8_t *)bytes, strlen(exact));
        return bytes;
    }
    return arena_text(arena, text);
}

static int64_t count_of(const json_t *object, const char *key, int64_t otherwise)
{
    const json_t *value = json_object_get(object, key);
    json_int_t count = json_is_integer(value) ? json_integer_value(value) : -1;
    return count >= 0 && count <= (json_int_t)1 << 53 ? count : otherwise;
}

static bool flag_of(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

static bool has_word(const json_t *object, const char *key, const char *word)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text && !strcmp(text, word);
}

static void read_count(struct check *check, const json_t *object)
{
    check->expected_records = count_of(object, "expected_records", -1);
    check->records = count_of(object, "records", -1);
    check->has_count = check->expected_records >= 0;
    for (enum counted way = COUNTED_DATA; check->has_count && check->records >= 0 && way < COUNTED_KIND_COUNT;
         way++)
        check->counted = has_word(object, "counted", counted_name(way)) ? way : check->counted;
    check->count_differs = check->counted && check->records != check->expected_records;
    check->differs |= check->count_differs;
}

static struct check check_from(struct arena *arena, const json_t *object, int64_t size)
{
    struct check check = {
        .algorithm = text_of(arena, object, "algorithm"),
        .expected = text_of(arena, object, "expected"),
        .actual = text_of(arena, object, "actual"),
        .expected_size = count_of(object, "expected_size", -1),
        .sidecar = text_of(arena, object, "sidecar"),
        .signer = text_of(arena, object, "signer"),
        .line = (uint32_t)count_of(object, "line", 0),
        .unpacked = flag_of(object, "unpacked"),
        .decrypted = flag_of(object, "decrypted"),
        .joined = flag_of(object, "joined"),
        .from_store = flag_of(object, "from_store"),
        .is_signed = json_object_get(object, "signature"),
    };
    check.sidecar = check.sidecar ? check.sidecar : "";
    if (!check.algorithm || !check.expected)
        check.algorithm = check.expected = check.actual = NULL;
    bool is_of_stored_bytes = !check.unpacked && !check.decrypted && !check.joined;
    check.differs =
        (check.actual && strcmp(check.actual, check.expected) != 0) ||
        (is_of_stored_bytes && size >= 0 && check.expected_size >= 0 && size != check.expected_size);
    read_count(&check, object);
    return check;
}

static void read_manifest_row(struct arena *arena, json_t *object, struct verdict *verdict)
{
    const char *key;
    json_t *value;
    json_object_foreach(object, key, value)
    {
        struct method method;
        if (json_is_string(value) && method_from_name(span_of(key), &method))
            PUSH(verdict->checks, (struct check){ .algorithm = arena_text(arena, key),
                                                  .actual = text_of(arena, object, key),
                                                  .sidecar = "" });
    }
    if (verdict->checks.count) {
        verdict->checks.items[0].has_count = json_object_get(object, "records");
        verdict->checks.items[0].records = count_of(object, "records", -1);
    }
}

static const struct waiver *waiver_from(struct arena *arena, const json_t *object)
{
    struct waiver waiver = { .reason = text_of(arena, object, "reason"),
                             .by = text_of(arena, object, "by"),
                             .at = text_of(arena, object, "at") };
    if (!waiver.reason || !waiver.by || !waiver.at)
        return NULL;
    return memcpy(arena_alloc(arena, sizeof waiver), &waiver, sizeof waiver);
}

static bool read_verdict(struct saved_report *saved, json_t *object)
{
    if (flag_of(object, "other_shard"))
        return ++saved->rows_of_other_shards; /* or N shards would take N times the memory */
    struct arena *arena = &saved->text;
    struct verdict verdict = {
        .path = text_of(arena, object, "path"),
        .reason = text_of(arena, object, "reason"),
        .suspicion = text_of(arena, object, "suspect"),
        .other = text_of(arena, object, "other"),
        .from = text_of(arena, object, "from"),
        .is_list_elsewhere = flag_of(object, "list_elsewhere"),
        .read_at = text_of(arena, object, "read_at"),
        .lapsed = text_of(arena, object, "waiver_lapsed"),
        .size = count_of(object, "size", -1),
        .first_difference = count_of(object, "offset", -1),
    };
    for (enum status status = STATUS_MATCH; status <= STATUS_SKIPPED; status++)
        verdict.status = has_word(object, "status", status_name(status)) ? status : verdict.status;
    for (enum cause cause = CAUSE_EMPTY; cause < CAUSE_COUNT && json_object_get(object, "cause"); cause++)
        verdict.cause = has_word(object, "cause", cause_name(cause)) ? cause : verdict.cause;
    if (STATUS_BIT(verdict.status) & WAIVABLE_STATUSES)
        verdict.waiver = waiver_from(arena, json_object_get(object, "waived"));
    for (enum fault_kind fault = FAULT_DAMAGED_LIST;
         fault < FAULT_KIND_COUNT && json_object_get(object, "fault"); fault++)
        verdict.fault = has_word(object, "fault", fault_kind_name(fault)) ? fault : verdict.fault;
    for (enum copy_result result = COPY_RESULT_LEFT_OUT;
         result < COPY_RESULT_COUNT && json_object_get(object, "copy"); result++)
        verdict.copy = has_word(object, "copy", copy_result_name(result)) ? result : verdict.copy;
    const json_t *checks = json_object_get(object, "checks");
    for (size_t i = 0; verdict.status && i < json_array_size(checks); i++)
        PUSH(verdict.checks, check_from(arena, json_array_get(checks, i), verdict.size));
    if (!json_object_get(object, "status"))
        read_manifest_row(arena, object, &verdict);

    /* Moved into the arena at their exact size, since there may be millions. */
    size_t bytes = verdict.checks.count * sizeof(struct check);
    struct check *grown = verdict.checks.items;
    verdict.checks.items = bytes ? memcpy(arena_alloc(arena, bytes), grown, bytes) : NULL;
    free(grown);
    PUSH(saved->verdicts, verdict);
    return verdict.path && *verdict.path && (verdict.status || verdict.checks.count);
}

static uint64_t fingerprint_of(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? strtoull(text, NULL, 16) : 0;
}

static void read_tally(struct path_tally *tally, const json_t *object)
{
    const json_t *paths = json_object_get(object, "paths");
    int64_t before = tally->count;
    for (size_t i = 0; i < json_array_size(paths); i++)
        if (json_is_string(json_array_get(paths, i)))
            path_tally_add(tally, json_string_value(json_array_get(paths, i)));
    tally->count = MIN(MAX(tally->count, before + count_of(object, "count", 0)), (int64_t)1 << 40);
}

static void read_scope(struct scope *scope, const json_t *object)
{
    scope->partial = flag_of(object, "partial");
    scope->unknown = flag_of(object, "unknown");
    scope->listing_unfinished = flag_of(object, "listing_unfinished");
    scope->unconfirmed = flag_of(object, "unconfirmed");
    scope->excluded_files = count_of(object, "excluded_files", 0);
    scope->excluded_folders = count_of(object, "excluded_folders", 0);
    scope->files_by_store_checksums = count_of(object, "files_by_store_checksums", 0);
    scope->uncounted_files = count_of(object, "uncounted_files", 0);
    scope->unread_files = count_of(object, "unread_files", 0);
    scope->unread_entries = count_of(object, "unread_entries", 0);
    read_tally(&scope->unread_folders, json_object_get(object, "unread_folders"));
    read_tally(&scope->unverified, json_object_get(object, "unverified"));
}

static void read_notice(struct summary *summary, const json_t *object)
{
    struct notice_topic topic = { .kind = NOTICE_UNUSED, .unit = text_of(&summary->text, object, "unit") };
    for (enum notice_kind kind = 0; kind < NOTICE_KIND_COUNT; kind++)
        topic.kind = has_word(object, "kind", notice_kind_name(kind)) ? kind : topic.kind;
    topic.per_shard = topic.unit;
    topic.reason = text_of(&summary->text, object, topic.unit ? "reason" : "text");
    topic.reason = topic.reason ? topic.reason : "a notice with no text";
    read_tally(notices_tally(&summary->notices, &topic), object);
}

static struct decision decision_from(struct arena *arena, const json_t *object)
{
    struct decision decision = { .by = text_of(arena, object, "by"),
                                 .at = text_of(arena, object, "at"),
                                 .note = text_of(arena, object, "note") };
    for (enum decision_kind kind = DECISION_ACCEPTED; decision.by && decision.at && kind <= DECISION_REJECTED;
         kind++)
        decision.kind = has_word(object, "decision", decision_name(kind)) ? kind : decision.kind;
    return decision;
}

static void read_strings(struct arena *arena, const json_t *array, struct strings *strings)
{
    for (size_t i = 0; i < json_array_size(array); i++)
        if (json_is_string(json_array_get(array, i)))
            PUSH(*strings, arena_text(arena, json_string_value(json_array_get(array, i))));
}

static void read_destinations(struct summary *summary, const json_t *array)
{
    for (size_t i = 0; i < json_array_size(array); i++) {
        const json_t *object = json_array_get(array, i);
        struct destination_totals destination = { text_of(&summary->text, object, "name"),
                                                  text_of(&summary->text, object, "place"),
                                                  text_of(&summary->text, object, "refused") };
        destination.name = destination.name ? destination.name : "a destination with no name";
        for (enum copy_result result = COPY_RESULT_PRESENT; result < COPY_RESULT_COUNT; result++)
            destination.files[result] = count_of(object, copy_result_name(result), 0);
        PUSH(summary->destinations, destination);
    }
}

static void read_result(struct summary *summary, const json_t *line)
{
    struct arena *arena = &summary->text;
    const json_t *notices = json_object_get(line, "notices");
    summary->strict = flag_of(line, "strict");
    summary->is_dry_run = flag_of(line, "dry_run");
    read_destinations(summary, json_object_get(line, "destinations"));
    summary->place = text_of(arena, line, "place");
    summary->source = text_of(arena, line, "source");
    summary->host = text_of(arena, line, "host");
    summary->started = text_of(arena, line, "started");
    summary->finished = text_of(arena, line, "finished");
    summary->decision = decision_from(arena, json_object_get(line, "sign_off"));
    read_tally(&summary->operands, json_object_get(line, "operands"));
    read_strings(arena, json_object_get(line, "options"), &summary->options);
    read_strings(arena, json_object_get(line, "resends"), &summary->resends);
    summary->resent_files = count_of(line, "resent_files", 0);
    for (size_t i = 0; i < json_array_size(notices); i++)
        read_notice(summary, json_array_get(notices, i));
    read_scope(&summary->scope, json_object_get(line, "scope"));
    /* A report is whole only if it says so. Those of the first release have no such key. */
    if (!json_is_boolean(json_object_get(line, "whole")))
        summary->scope.unknown = true;
    else if (!flag_of(line, "whole") && summary_is_whole(summary))
        summary->scope.partial = true;
}

static void read_summary(struct summary *summary, const json_t *line)
{
    const json_t *object = json_object_get(line, "summary");
    const json_t *sample = json_object_get(object, "sample"), *shard = json_object_get(object, "shard");
    for (enum status status = STATUS_MATCH; status < STATUS_QUIET; status++)
        summary->totals.files[status] = count_of(object, status_name(status), 0);
    summary->bytes_read = count_of(object, "bytes_read", 0);
    summary->seed = (uint64_t)count_of(sample, "seed", 0);
    summary->sample_population = MIN(count_of(sample, "population", 0), ENTRY_LIMIT);
    summary->sample_size = MIN(count_of(sample, "files", 0), summary->sample_population);
    summary->sample_failures = MIN(count_of(sample, "failed", 0), summary->sample_size);
    summary->shard_index = (uint32_t)count_of(shard, "index", 0);
    summary->shard_count = (uint32_t)count_of(shard, "count", 0);
    summary->fingerprints.inputs = fingerprint_of(shard, "inputs");
    summary->fingerprints.times = fingerprint_of(shard, "times");
    summary->fingerprints.options = fingerprint_of(shard, "options");
    summary->allow_unlisted = flag_of(line, "allow_unlisted");
    summary->compared = has_word(line, "command", "compare") || flag_of(line, "source_is_list");
    summary->of_manifest = has_word(line, "command", "manifest");
    read_result(summary, line);
}

static bool skip_text(struct span *line, const char *text)
{
    bool is_there = span_equal(span_to(*line, strlen(text)), span_of(text));
    *line = span_from(*line, is_there ? strlen(text) : 0);
    return is_there;
}

/* Every shard's report has such a line for each file of all the others, so nearly all lines are of this kind.
 * This knows only their plainest spelling, and leaves the rest to the JSON parser. */
static bool is_plain_row_of_other_shard(struct span line)
{
    if (!skip_text(&line, "{\"path\":\""))
        return false;
    size_t length = 0;
    while (length < line.length && line.at[length] >= ' ' && line.at[length] <= '~' &&
           line.at[length] != '"' && line.at[length] != '\\')
        length++;
    line = span_from(line, length);
    if (!skip_text(&line, "\",\"status\":\"skipped\""))
        return false;
    if (skip_text(&line, ",\"size\":")) {
        size_t comma = span_index(line, ',');
        if (!span_number(span_to(line, comma), &(int64_t){ 0 }))
            return false;
        line = span_from(line, comma);
    }
    return span_equal(line, span_of(",\"other_shard\":true}"));
}

enum saved_line saved_read_line(struct saved_report *saved, struct span line)
{
    if (is_plain_row_of_other_shard(line)) {
        saved->rows_of_other_shards++;
        return SAVED_VERDICT;
    }
    json_t *object = json_loadb(line.at, line.length, JSON_REJECT_DUPLICATES, NULL);
    enum saved_line kind = SAVED_DAMAGED;
    if (count_of(object, "version", 0) > REPORT_VERSION) {
        kind = SAVED_LATER_RELEASE;
    } else if (json_is_object(json_object_get(object, "summary"))) {
        read_summary(&saved->summary, object);
        kind = SAVED_SUMMARY;
    } else if (json_is_object(object) && read_verdict(saved, object)) {
        kind = SAVED_VERDICT;
    }
    json_decref(object);
    return kind;
}
