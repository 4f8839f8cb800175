#include "probe.h"

#include <string.h>

/* Longer footers are rare, and take a second look at the file. */
#define KEPT_FOOTER_BYTES ((int64_t)(512 * KIB))
/* A few lines of prose may have as many commas each, or be of one length. */
#define LEAST_RECORDS_TO_SHOW_TABLE 10

static void see(struct read_observer *observer, int64_t offset, struct span bytes)
{
    struct probe *probe = (struct probe *)observer;
    probe->size = offset;
    probe_add(probe, bytes);
}

void probe_open(struct probe *probe, struct span name, int64_t size, bool counts)
{
    *probe = (struct probe){ .observer = { see, counts }, .name = name, .expected_size = size };
}

static bool counts(const struct probe *probe)
{
    return probe->observer.needs_every_byte;
}

static void keep_end(struct probe *probe, struct span bytes)
{
    size_t fresh = MIN(bytes.length, sizeof probe->end), old = sizeof probe->end - fresh;
    memmove(probe->end, probe->end + fresh, old);
    memcpy(probe->end + old, bytes.at + bytes.length - fresh, fresh);
    if (!counts(probe) || probe->size < probe->expected_size - KEPT_FOOTER_BYTES)
        return;
    struct buffer *tail = &probe->tail;
    if (tail->length > 2 * (size_t)KEPT_FOOTER_BYTES) {
        memmove(tail->data, tail->data + tail->length - KEPT_FOOTER_BYTES, (size_t)KEPT_FOOTER_BYTES);
        buffer_cut(tail, (size_t)KEPT_FOOTER_BYTES);
    }
    buffer_add(tail, bytes.at, bytes.length);
}

static void take(struct probe *probe, struct span bytes)
{
    if (probe->counter)
        record_counter_add(probe->counter, bytes);
    else if (probe->is_parquet && bytes.length)
        keep_end(probe, bytes);
}

/* `start` is all that has come so far. */
static void see_head(struct probe *probe, struct span start)
{
    struct span head = span_to(start, PROBE_HEAD_BYTES);
    probe->has_seen_head = true;
    probe->facts.suspicion = (uint8_t)suspicion_of_head(probe->name, head);
    probe->facts.is_plain_data = probe->tests_for_list && !sidecar_head_may_be_list(probe->name, start);
    probe->is_parquet = name_is_parquet(probe->name) || (counts(probe) && parquet_has_signature(head));
    if (counts(probe) && (compression_of_content(head) || archive_type_of_content(head) == ARCHIVE_ZIP))
        probe->facts.counting = COUNTING_NEEDS_EXAMINER;
    else if (counts(probe) && !probe->is_parquet)
        probe->counter = record_counter_new(compression_strip_suffix(probe->name));
    take(probe, start);
}

static void see_gathered_head(struct probe *probe)
{
    see_head(probe, (struct span){ buffer_string(&probe->head), probe->head.length });
    buffer_free(&probe->head);
}

void probe_add(struct probe *probe, struct span bytes)
{
    size_t head_bytes = probe->tests_for_list ? LIST_HEAD_BYTES : PROBE_HEAD_BYTES;
    probe->size += (int64_t)bytes.length;
    if (probe->has_seen_head) {
        take(probe, bytes);
    } else if (!probe->head.length && (bytes.length >= head_bytes || probe->size == probe->expected_size)) {
        see_head(probe, bytes);
    } else {
        buffer_add(&probe->head, bytes.at, bytes.length);
        if (probe->head.length >= head_bytes)
            see_gathered_head(probe);
    }
}

static int64_t footer_bytes(const struct probe *probe)
{
    return probe->size < (int64_t)sizeof probe->end
               ? 0
               : parquet_tail_bytes((struct span){ probe->end, sizeof probe->end }, probe->size);
}

int64_t probe_missing_footer(struct probe *probe)
{
    if (!probe->has_seen_head)
        see_gathered_head(probe);
    int64_t bytes = probe->is_parquet && counts(probe) ? footer_bytes(probe) : 0;
    return bytes > (int64_t)probe->tail.length ? bytes : 0;
}

static enum counting count_parquet(struct probe *probe)
{
    if (probe_missing_footer(probe))
        return COUNTING_NEEDS_EXAMINER;
    struct error err;
    enum parquet_state state = parquet_count((struct span){ probe->tail.data, probe->tail.length },
                                             probe->size, &probe->facts.count, &err);
    if (state == PARQUET_DAMAGED && !probe->facts.suspicion && name_is_parquet(probe->name))
        probe->facts.suspicion = SUSPICION_DAMAGED_PARQUET;
    return state == PARQUET_SOUND        ? COUNTING_DONE
           : state == PARQUET_UNREADABLE ? COUNTING_UNAVAILABLE
                                         : COUNTING_FAILED;
}

struct content_facts probe_finish(struct probe *probe)
{
    struct content_facts *facts = &probe->facts;
    if (!probe->has_seen_head)
        see_gathered_head(probe);
    bool is_cut = probe->is_parquet && !footer_bytes(probe);
    if (is_cut && !facts->suspicion && name_is_parquet(probe->name))
        facts->suspicion = SUSPICION_CUT_PARQUET;
    if (probe->counter) {
        facts->count = record_counter_finish(probe->counter);
        facts->counting = COUNTING_DONE;
        if (facts->count.records < LEAST_RECORDS_TO_SHOW_TABLE &&
            !records_name_is_table(compression_strip_suffix(probe->name)))
            facts->count.cut = CUT_NONE;
    } else if (probe->is_parquet && counts(probe) && !facts->counting) {
        facts->counting = (uint8_t)(is_cut ? COUNTING_FAILED : count_parquet(probe));
    }
    buffer_free(&probe->tail);
    return *facts;
}

bool probe_name_is_packed(const char *name)
{
    return compression_of_name(span_of(name)) || archive_type_of_name(name) == ARCHIVE_ZIP;
}
