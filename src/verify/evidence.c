/* One read that feeds the digests, the line-ending trials, the unpacker and the probes. */
#include "evidence.h"

#include "content/probe.h"
#include "judge.h"
#include "line_endings.h"

#include <stdlib.h>
#include <string.h>

#define SAME_SIZE_CONVERSION_LIMIT ((int64_t)(64 * MIB))

static int64_t unpack_limit(int64_t size, bool only_for_cause)
{
    return only_for_cause ? (int64_t)(256 * MIB) + 50 * MIN(size, (int64_t)1 << 50)
                          : archive_expansion_limit(size);
}

/* A stream that hashes and measures what passes through it. */
struct tap {
    struct stream stream;
    struct stream *from;
    struct hashers hashers;
    int64_t size, zero_tail;
    struct buffer *tail; /* these two are optional */
    struct probe *probe;
    struct line_ending_trial line_endings;
};

static void keep_tail(struct buffer *tail, struct span data)
{
    if (tail->length > 4 * EVIDENCE_TAIL_BYTES) {
        memmove(tail->data, tail->data + tail->length - EVIDENCE_TAIL_BYTES, EVIDENCE_TAIL_BYTES);
        buffer_cut(tail, EVIDENCE_TAIL_BYTES);
    }
    buffer_add(tail, data.at, data.length);
}

static size_t count_trailing_zeros(struct span bytes)
{
    static const char block_of_zeros[256];
    size_t rest = bytes.length;
    while (rest >= sizeof block_of_zeros &&
           !memcmp(bytes.at + rest - sizeof block_of_zeros, block_of_zeros, sizeof block_of_zeros))
        rest -= sizeof block_of_zeros;
    while (rest && !bytes.at[rest - 1])
        rest--;
    return bytes.length - rest;
}

static ssize_t read_tapped(struct stream *stream, void *data, size_t size, struct error *err)
{
    struct tap *tap = (struct tap *)stream;
    ssize_t got = tap->from->read(tap->from, data, size, err);
    struct span bytes = { data, got > 0 ? (size_t)got : 0 };
    hashers_update(&tap->hashers, bytes);
    line_endings_add(&tap->line_endings, bytes);
    if (tap->tail)
        keep_tail(tap->tail, bytes);
    if (tap->probe && bytes.length)
        probe_add(tap->probe, bytes);
    size_t zeros = count_trailing_zeros(bytes);
    tap->zero_tail = (int64_t)zeros + (zeros == bytes.length ? tap->zero_tail : 0);
    tap->size += (int64_t)bytes.length;
    return got;
}

static void tap_open(struct tap *tap, struct stream *from, const struct methods *methods, bool unpacked)
{
    *tap = (struct tap){ .stream = { read_tapped }, .from = from };
    EACH (i, *methods)
        if (methods->items[i].unpacked == unpacked)
            hashers_add(&tap->hashers, methods->items[i]);
}

static bool finishes_as(struct hasher *hasher, const struct digest *expected)
{
    struct digest digest;
    hasher_finish(hasher, &digest);
    return !memcmp(digest.bytes, expected->bytes, expected->method.length);
}

static void tap_close(struct tap *tap, struct evidence *evidence, bool keep)
{
    hashers_finish(&tap->hashers, keep ? &evidence->digests : NULL);
    free(tap->hashers.items);
}

static void drain(struct reader *reader)
{
    for (struct span window; (window = reader_peek(reader, 128 * KIB)).length;)
        reader_skip(reader, window.length);
}

static bool wants_unpacked_digests(const struct evidence_request *request)
{
    bool wanted = false;
    EACH (i, request->methods)
        wanted |= request->methods.items[i].unpacked;
    return wanted;
}

/* Only a digest that is long enough not to match by chance is evidence of anything. */
static bool is_distinctive(const struct digest *expected)
{
    return expected->method.length >= 4 && !expected->method.unpacked &&
           !algorithm_is_composite(expected->method.algorithm);
}

static bool wants_records(const struct evidence_request *request)
{
    return request->counts || request->deep;
}

/* For the content inside a file, which is not unpacked once more. */
static struct content_facts finish_inner_probe(struct probe *probe, enum counting failure)
{
    struct content_facts facts = probe_finish(probe);
    if (failure)
        return (struct content_facts){ .counting = (uint8_t)failure };
    facts.counting = facts.counting == COUNTING_NEEDS_EXAMINER ? COUNTING_UNAVAILABLE : facts.counting;
    return facts;
}

static void count_member(void *context, const char *name, struct stream *content)
{
    struct probe probe;
    struct tap tap;
    struct reader reader;
    probe_open(&probe, span_of(name), -1, true);
    tap_open(&tap, content, &(struct methods){ 0 }, true);
    tap.probe = &probe;
    reader_open(&reader, &tap.stream);
    drain(&reader);
    reader_close(&reader);
    *(struct content_facts *)context = finish_inner_probe(&probe, COUNTING_NOT_TRIED);
}

static void count_in_zip(struct reader *zip, int64_t size, struct evidence *evidence)
{
    enum lone_member member =
        zip_read_lone_member(zip, unpack_limit(size, false), count_member, &evidence->content);
    if (member != LONE_MEMBER_READ)
        evidence->content =
            (struct content_facts){ .counting = member == LONE_MEMBER_DAMAGED ? COUNTING_FAILED
                                                                              : COUNTING_UNAVAILABLE };
}

static bool unpacks_only_for_cause(const struct evidence_request *request)
{
    return !wants_records(request) && !wants_unpacked_digests(request);
}

static void unpack(struct reader *packed, int64_t size, const struct evidence_request *request,
                   struct evidence *evidence)
{
    struct unpacker *unpacker =
        unpacker_open(packed, evidence->compression, unpack_limit(size, unpacks_only_for_cause(request)));
    struct tap tap;
    tap_open(&tap, unpacker_stream(unpacker), &request->methods, true);
    struct probe probe;
    probe_open(&probe, compression_strip_suffix(span_of(request->name)), -1, true);
    tap.probe = wants_records(request) ? &probe : NULL;
    bool trial =
        request->for_cause && is_distinctive(&request->expected) && evidence->compression == COMPRESSION_GZIP;
    if (trial)
        hashers_add(&tap.hashers, request->expected.method);
    struct reader reader;
    reader_open(&reader, &tap.stream);
    evidence->holds_archive = archive_type_of_content(reader_peek(&reader, 512)) == ARCHIVE_TAR;
    drain(&reader);
    evidence->unpack_fault = unpacker_fault(unpacker);
    evidence->unpack_error = reader.error;
    evidence->unpacked_size = tap.size;
    if (tap.probe)
        evidence->content =
            finish_inner_probe(&probe, evidence->unpack_fault == UNPACK_PAST_LIMIT ? COUNTING_UNAVAILABLE
                                       : evidence->unpack_fault                    ? COUNTING_FAILED
                                                                                   : COUNTING_NOT_TRIED);
    if (trial)
        evidence->matches_unpacked =
            finishes_as(&tap.hashers.items[--tap.hashers.count], &request->expected) && !reader.failed;
    tap_close(&tap, evidence, !reader.failed);
    reader_close(&reader);
    unpacker_close(unpacker);
}

static bool tries_plain_text(const struct evidence_request *request)
{
    struct method method = request->expected.method;
    return request->for_cause && method.unpacked && method.length >= 4 &&
           !algorithm_is_composite(method.algorithm);
}

/* Nothing of the plain text is kept, so that no reason can quote it. */
static void decrypt(struct reader *message, const struct file *file, const struct evidence_request *request,
                    struct evidence *evidence)
{
    struct decryptor *decryptor = decryptor_open(message, unpack_limit(file->stored.size, false),
                                                 file->throttle ? &file->throttle->cancelled : NULL);
    struct tap tap;
    tap_open(&tap, decryptor_stream(decryptor), &request->methods, true);
    struct span name = span_of(request->name);
    struct probe probe;
    probe_open(&probe, span_to(name, span_last_index(name, '.')), -1, true);
    tap.probe = request->counts ? &probe : NULL;
    if (tries_plain_text(request))
        line_endings_start(&tap.line_endings, request->expected.method,
                           file->stored.size > NEEDS_EVIDENCE_BYTES);
    struct reader reader;
    reader_open(&reader, &tap.stream);
    drain(&reader);
    evidence->decrypt_fault = decryptor_fault(decryptor);
    evidence->unpack_error = reader.error;
    evidence->unpacked_size = tap.size;
    if (tap.probe)
        evidence->content =
            finish_inner_probe(&probe, reader.failed ? COUNTING_UNAVAILABLE : COUNTING_NOT_TRIED);
    bool as_lf, as_crlf;
    line_endings_finish(&tap.line_endings, &request->expected, &as_lf, &as_crlf);
    evidence->plain_text_matches_converted = !reader.failed && (as_lf || as_crlf);
    tap_close(&tap, evidence, !reader.failed);
    reader_close(&reader);
    decryptor_close(decryptor);
}

/* The end of a large file that has failed, read ahead of the rest; empty where that would be slow. */
static void peek_at_end(struct file *file, const struct evidence_request *request, struct buffer *end)
{
    const struct store_file *stored = &file->stored;
    if (!request->for_cause || stored->size <= NEEDS_EVIDENCE_BYTES || stored->is_sequential ||
        stored->is_slow_to_seek || (file->tee && !file->tee->is_whole))
        return;
    char *data = buffer_extend(end, EVIDENCE_TAIL_BYTES);
    for (size_t left = EVIDENCE_TAIL_BYTES; left;) {
        ssize_t got = file_read_at(file, data + EVIDENCE_TAIL_BYTES - left, left,
                                   stored->size - (int64_t)left, &(struct error){ 0 });
        if (got <= 0) { /* reading in order will tell why */
            buffer_free(end);
            return;
        }
        left -= (size_t)got;
    }
}

/* Whether nothing between what has been read and the file's tail is needed: for a Parquet file's count, or
 * for a cause once no other line endings are tried. A run of zeros at the end is measured whole. */
static bool needs_only_tail(const struct file *file, const struct evidence_request *request,
                            const struct tap *tap, struct span end)
{
    if (request->methods.count || request->deep || line_endings_are_tried(&tap->line_endings))
        return false;
    if (request->for_cause)
        return !request->counts && count_trailing_zeros(end) < end.length;
    return tap->probe->is_parquet && !file->tee && !file->stored.is_sequential;
}

static void read_to_end(struct file *file, struct reader *reader, const struct evidence_request *request,
                        struct span end, struct evidence *evidence)
{
    struct tap *tap = (struct tap *)reader->from;
    int64_t tail_start = file->stored.size - (int64_t)EVIDENCE_TAIL_BYTES;
    for (struct span window = reader_peek(reader, 0); !reader->ended;
         window = reader_peek(reader, 128 * KIB)) {
        reader_skip(reader, window.length);
        if (tail_start < file->offset + (int64_t)MIB || !needs_only_tail(file, request, tap, end))
            continue;
        evidence->bytes_skipped = tail_start - file->offset;
        file->offset = tap->size = tap->probe->size = tail_start;
        buffer_cut(&evidence->tail, 0);
    }
}

/* Unpacking takes up to seventy times as long as hashing. For a cause it can show that the stream was cut,
 * which a listed size or the end marker shows as well; and that a gzip layer was added, which would change
 * the size. */
static bool find_cause_without_unpacking(int64_t size, const struct evidence_request *request,
                                         struct span end, struct evidence *evidence)
{
    if (!request->for_cause || size <= NEEDS_EVIDENCE_BYTES || !unpacks_only_for_cause(request))
        return false;
    if (request->expected_size == size ||
        (request->expected_size > size && evidence->compression != COMPRESSION_GZIP))
        return true;
    enum end_marker marker = end.length ? end_marker_find(evidence->compression, end) : MARKER_UNCLEAR;
    if (marker == MARKER_ABSENT)
        evidence->unpack_fault = UNPACK_CUT_SHORT;
    return marker != MARKER_UNCLEAR;
}

static void look_inside(struct file *file, struct reader *reader, const struct evidence_request *request,
                        struct span end, struct evidence *evidence)
{
    struct span head = { evidence->head.data, evidence->head.length };
    bool needs_unpacked = request->counts || request->for_cause || wants_unpacked_digests(request);
    if (!request->is_encrypted && (request->deep || needs_unpacked))
        evidence->compression = compression_of_content(head);
    if (!evidence->compression && wants_unpacked_digests(request))
        evidence->compression = compression_of_name(span_of(request->name));
    evidence->holds_archive = archive_type_of_content(head);
    if (evidence->compression && find_cause_without_unpacking(file->stored.size, request, end, evidence))
        return;
    if (evidence->compression && (!request->is_checked_archive || needs_unpacked))
        unpack(reader, file->stored.size, request, evidence);
    else if (request->counts && archive_type_of_content(head) == ARCHIVE_ZIP)
        count_in_zip(reader, file->stored.size, evidence);
    if (request->is_encrypted && (wants_unpacked_digests(request) || tries_plain_text(request)))
        decrypt(reader, file, request, evidence);
}

/* What was found inside a file takes the place of what its own bytes show. */
static void finish_probe(struct probe *probe, const struct evidence_request *request,
                         struct evidence *evidence)
{
    struct content_facts own = probe_finish(probe);
    bool is_wrapped = own.counting == COUNTING_NEEDS_EXAMINER || request->is_encrypted;
    if (!is_wrapped)
        evidence->content = own;
    else if (!evidence->content.counting && request->counts)
        evidence->content.counting = COUNTING_UNAVAILABLE;
}

bool evidence_gather(struct file *file, const struct evidence_request *request, struct evidence *evidence,
                     struct error *err)
{
    *evidence = (struct evidence){ 0 };
    struct tap tap;
    tap_open(&tap, &file->stream, &request->methods, false);
    struct probe probe;
    probe_open(&probe, span_of(request->name), file->stored.is_sequential ? -1 : file->stored.size,
               wants_records(request));
    tap.probe = &probe;
    bool counts_in_zip = request->counts && archive_type_of_name(request->name) == ARCHIVE_ZIP;
    tap.tail = request->for_cause || request->deep || counts_in_zip ? &evidence->tail : NULL;
    /* Other line endings change the size; but DVC before 3.0 lists the real size with the MD5 of the LF form.
     */
    bool may_be_converted =
        file->stored.is_sequential || request->expected_size != file->stored.size ||
        (request->expected.method.algorithm == ALG_MD5 && file->stored.size <= SAME_SIZE_CONVERSION_LIMIT);
    if (request->for_cause && is_distinctive(&request->expected) && may_be_converted)
        line_endings_start(&tap.line_endings, request->expected.method,
                           file->stored.size > NEEDS_EVIDENCE_BYTES);
    struct buffer peeked = { 0 };
    peek_at_end(file, request, &peeked);
    struct span end = { peeked.data, peeked.length };
    struct reader reader;
    reader_open(&reader, &tap.stream);
    struct span head = span_to(reader_peek(&reader, EVIDENCE_HEAD_BYTES), EVIDENCE_HEAD_BYTES);
    buffer_add(&evidence->head, head.at, head.length);
    look_inside(file, &reader, request, end, evidence);
    read_to_end(file, &reader, request, end, evidence);
    buffer_free(&peeked);
    *err = reader.error;
    bool is_read = !reader.failed && evidence_add_parquet(file, &probe, request->deep, evidence, err);
    finish_probe(&probe, request, evidence);
    /* Its member may be whole, but no program will open it. */
    if (counts_in_zip && evidence->holds_archive &&
        !zip_has_end_record((struct span){ evidence->tail.data, evidence->tail.length }))
        evidence->content = (struct content_facts){ .counting = COUNTING_FAILED };

    evidence->content.is_plain_data = !sidecar_head_may_be_list(
        span_of(request->name), (struct span){ evidence->head.data, evidence->head.length });
    evidence->size = tap.size;
    evidence->zero_tail = tap.zero_tail;
    line_endings_finish(&tap.line_endings, &request->expected, &evidence->matches_as_lf,
                        &evidence->matches_as_crlf);
    tap_close(&tap, evidence, true);
    reader_close(&reader);
    return is_read;
}

bool records_of_file(struct tree *tree, const struct node *node, struct throttle *throttle,
                     struct content_facts *facts, struct error *err)
{
    struct file file;
    struct evidence evidence = { 0 };
    bool is_read = file_open(&file, tree, NULL, node, err);
    file.throttle = throttle;
    is_read =
        is_read &&
        evidence_gather(&file,
                        &(struct evidence_request){ .name = node->name, .counts = true, .expected_size = -1 },
                        &evidence, err);
    file_close(&file);
    *facts = evidence.content;
    evidence_free(&evidence);
    return is_read;
}

void evidence_free(struct evidence *evidence)
{
    buffer_free(&evidence->head);
    buffer_free(&evidence->tail);
    buffer_free(&evidence->deep_error);
    buffer_free(&evidence->parquet_error);
    free(evidence->digests.items);
}
