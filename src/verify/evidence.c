/* One read that feeds the digests, the line-ending trials, the unpacker and the probes. */
#include "evidence.h"

#include "content/probe.h"

#include <stdlib.h>
#include <string.h>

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

    bool converting, held_return;
    struct hasher as_lf, as_crlf, as_crlf_always;
    char previous;
};

/* FTP's ASCII mode and editors differ on whether an LF that has its CR already gets another. */
static void convert(struct tap *tap, struct span data)
{
    struct buffer lf = { 0 }, crlf = { 0 }, always = { 0 };
    while (data.length) {
        struct span run = span_to(data, span_index(data, '\n'));
        bool ends_line = run.length < data.length;
        if (run.length) {
            if (tap->held_return)
                buffer_char(&lf, '\r');
            tap->previous = run.at[run.length - 1];
            tap->held_return = tap->previous == '\r';
        }
        buffer_add(&lf, run.at, run.length - (run.length && tap->held_return));
        buffer_add(&crlf, run.at, run.length);
        buffer_add(&always, run.at, run.length);
        if (ends_line) {
            buffer_char(&lf, '\n');
            buffer_text(&crlf, tap->previous == '\r' ? "\n" : "\r\n");
            buffer_text(&always, "\r\n");
            tap->held_return = false;
            tap->previous = '\n';
        }
        data = span_from(data, run.length + 1);
    }
    hasher_update(&tap->as_lf, lf.data, lf.length);
    hasher_update(&tap->as_crlf, crlf.data, crlf.length);
    hasher_update(&tap->as_crlf_always, always.data, always.length);
    buffer_free(&lf);
    buffer_free(&crlf);
    buffer_free(&always);
}

static void keep_tail(struct buffer *tail, struct span data)
{
    if (tail->length > 4 * EVIDENCE_TAIL_BYTES) {
        memmove(tail->data, tail->data + tail->length - EVIDENCE_TAIL_BYTES, EVIDENCE_TAIL_BYTES);
        buffer_cut(tail, EVIDENCE_TAIL_BYTES);
    }
    buffer_add(tail, data.at, data.length);
}

static ssize_t read_tapped(struct stream *stream, void *data, size_t size, struct error *err)
{
    struct tap *tap = (struct tap *)stream;
    ssize_t got = tap->from->read(tap->from, data, size, err);
    struct span bytes = { data, got > 0 ? (size_t)got : 0 };
    hashers_update(&tap->hashers, bytes);
    if (tap->converting)
        convert(tap, bytes);
    if (tap->tail)
        keep_tail(tap->tail, bytes);
    if (tap->probe && bytes.length)
        probe_add(tap->probe, bytes);
    size_t zeros = 0;
    while (zeros < bytes.length && !bytes.at[bytes.length - 1 - zeros])
        zeros++;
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
           expected->method.algorithm != ALG_ETAG;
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

static void unpack(struct reader *packed, int64_t size, const struct evidence_request *request,
                   struct evidence *evidence)
{
    bool only_for_cause = !wants_records(request) && !wants_unpacked_digests(request);
    struct unpacker *unpacker =
        unpacker_open(packed, evidence->compression, unpack_limit(size, only_for_cause));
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

#define SAME_SIZE_CONVERSION_LIMIT ((int64_t)(64 * MIB))

static void start_converting(struct tap *tap, struct method method)
{
    tap->converting = true;
    hasher_start(&tap->as_lf, method);
    hasher_start(&tap->as_crlf, method);
    hasher_start(&tap->as_crlf_always, method);
}

static void finish_converting(struct tap *tap, const struct digest *expected, struct evidence *evidence)
{
    hasher_update(&tap->as_lf, "\r", tap->held_return);
    evidence->matches_as_lf = finishes_as(&tap->as_lf, expected);
    evidence->matches_as_crlf = finishes_as(&tap->as_crlf, expected);
    evidence->matches_as_crlf |= finishes_as(&tap->as_crlf_always, expected);
}

static bool tries_plain_text(const struct evidence_request *request)
{
    struct method method = request->expected.method;
    return request->for_cause && method.unpacked && method.length >= 4 && method.algorithm != ALG_ETAG;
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
        start_converting(&tap, request->expected.method);
    struct reader reader;
    reader_open(&reader, &tap.stream);
    drain(&reader);
    evidence->decrypt_fault = decryptor_fault(decryptor);
    evidence->unpack_error = reader.error;
    evidence->unpacked_size = tap.size;
    if (tap.probe)
        evidence->content =
            finish_inner_probe(&probe, reader.failed ? COUNTING_UNAVAILABLE : COUNTING_NOT_TRIED);
    if (tap.converting) {
        struct evidence trial = { 0 };
        finish_converting(&tap, &request->expected, &trial);
        evidence->plain_text_matches_converted =
            !reader.failed && (trial.matches_as_lf || trial.matches_as_crlf);
    }
    tap_close(&tap, evidence, !reader.failed);
    reader_close(&reader);
    decryptor_close(decryptor);
}

/* If only a Parquet file's count is wanted, nothing between its ends is needed. */
static void skip_to_footer(struct file *file, const struct evidence_request *request, struct tap *tap)
{
    int64_t start = file->stored.size - (int64_t)EVIDENCE_TAIL_BYTES;
    if (!tap->probe->is_parquet || request->methods.count || request->deep || request->for_cause ||
        file->tee || file->stored.is_sequential || start < file->offset + (int64_t)MIB)
        return;
    file->offset = tap->size = tap->probe->size = start;
}

static void look_inside(struct file *file, struct reader *reader, const struct evidence_request *request,
                        struct evidence *evidence)
{
    struct span head = { evidence->head.data, evidence->head.length };
    bool needs_unpacked = request->counts || request->for_cause || wants_unpacked_digests(request);
    if (!request->is_encrypted && (request->deep || needs_unpacked))
        evidence->compression = compression_of_content(head);
    if (!evidence->compression && wants_unpacked_digests(request))
        evidence->compression = compression_of_name(span_of(request->name));
    evidence->holds_archive = archive_type_of_content(head);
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
        start_converting(&tap, request->expected.method);
    struct reader reader;
    reader_open(&reader, &tap.stream);
    struct span head = span_to(reader_peek(&reader, EVIDENCE_HEAD_BYTES), EVIDENCE_HEAD_BYTES);
    buffer_add(&evidence->head, head.at, head.length);
    look_inside(file, &reader, request, evidence);
    skip_to_footer(file, request, &tap);
    drain(&reader);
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
    if (tap.converting)
        finish_converting(&tap, &request->expected, evidence);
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
