#include "examine.h"

#include "content/content.h"
#include "deep_archive.h"
#include "digests.h"
#include "evidence.h"
#include "schedule.h"

#include <errno.h>
#include <string.h>

static const struct notice_topic
    unknown_format = { NOTICE_UNUSED, "--deep has no check for the format of", "archive", true },
    unknown_size = { NOTICE_UNUSED, "--deep needs the size, and the pipe or server gave none for", "archive",
                     true },
    unknown_method = { NOTICE_UNUSED,
                       "--deep cannot check the members with an unsupported compression method, such as "
                       "Deflate64, in",
                       "archive", true },
    encrypted = { NOTICE_UNUSED, "--deep cannot check the encrypted members of", "archive", true },
    unchecked_pages = { NOTICE_UNUSED,
                        "--deep cannot check pages that are encrypted, past a limit, or in a pipe, in",
                        "Parquet file", true };

struct examination {
    struct node *node, *counterpart;
    struct tee *tee;
    struct evidence_request request;
    struct evidence evidence;
    struct deep_archive archive;
    const struct notice_topic *unchecked; /* why --deep could not check all of it; NULL if it could */
    bool failed;
    struct error error;
    uint64_t stamp;
    enum cause cause, deep_cause;
    enum fault_kind deep_fault;
    struct buffer reason, deep_error;
    int64_t first_difference;
};

static bool comes_before(const struct claim *a, const struct claim *b)
{
    int order = strcmp(a->sidecar->path, b->sidecar->path);
    return order ? order < 0 : a->line < b->line;
}

/* Locked. */
static void prepare(struct run *run, struct examination *exam)
{
    struct node *node = exam->node;
    struct evidence_request *request = &exam->request;
    digests_missing(run, node, request->for_cause, &request->methods);
    exam->tee = node->details ? node->details->tee : NULL;
    request->name = node->name;
    request->deep = node_awaits_deep(run, node);
    request->counts = content_needs_count(run, node);
    request->is_encrypted = node->details && node->details->is_encrypted;
    request->expected_size = -1;
    exam->counterpart = request->for_cause && node->details && !node->details->is_compared_by_checksums
                            ? node->details->counterpart
                            : NULL;
    const struct claim *differing = NULL;
    bool any_agrees = false;
    for (const struct claim *claim = node->claims; claim; claim = claim->next) {
        any_agrees |= claim->flags & CLAIM_CONFIRMED && claim->length >= 16;
        if (claim->algorithm && !(claim->flags & CLAIM_CONFIRMED) &&
            method_is_available(claim_method(claim), NULL) && (!differing || comes_before(claim, differing)))
            differing = claim;
        if (!claim_method(claim).unpacked && !(claim->flags & CLAIM_SIZE_IN_BLOCKS))
            request->expected_size = MAX(request->expected_size, claim->size);
    }
    if (differing) {
        request->expected = claim_digest(differing);
        /* gpg is run only on request, and not again once it has failed. */
        if (request->is_encrypted && request->expected.method.unpacked && !node->details->has_unpacked_size)
            request->expected = (struct digest){ 0 };
    } else if (any_agrees) {
        request->for_cause = false; /* the content is right, so it is the listed size that is wrong */
    }
}

static bool read_fully(struct file *file, char *data, size_t size, size_t *length)
{
    struct error err;
    ssize_t got = 1;
    for (*length = 0; *length < size &&
                      (got = file->stream.read(&file->stream, data + *length, size - *length, &err)) > 0;)
        *length += (size_t)got;
    return got >= 0;
}

/* -1 if there is none, or it cannot be found. */
static int64_t offset_of_difference(struct file *files)
{
    enum { BLOCK = 128 * KIB };
    char *a = xmalloc(2 * (size_t)BLOCK), *b = a + BLOCK;
    int64_t offset = -1;
    size_t length_a, length_b;
    for (int64_t start = 0;
         read_fully(&files[0], a, BLOCK, &length_a) && read_fully(&files[1], b, BLOCK, &length_b);
         start += BLOCK) {
        if (length_a == BLOCK && length_b == BLOCK && !memcmp(a, b, BLOCK))
            continue;
        size_t same = 0;
        while (same < MIN(length_a, length_b) && a[same] == b[same])
            same++;
        offset = same < MAX(length_a, length_b) ? start + (int64_t)same : -1;
        break;
    }
    free(a);
    return offset;
}

static bool can_be_read_again(const struct file *file)
{
    return !file->stored.is_sequential && !(file->stored.store->is_solid && file->stored.is_slow_to_seek);
}

static int64_t find_first_difference(struct run *run, const struct examination *exam)
{

    struct file files[2] = { 0 };
    struct error err;
    int64_t offset = -1;
    if (file_open(&files[0], run->tree, NULL, exam->node, &err) &&
        file_open(&files[1], run->source->tree, NULL, exam->counterpart, &err) &&
        can_be_read_again(&files[0]) && can_be_read_again(&files[1])) {
        files[1].throttle = &run->source->throttle;
        offset = offset_of_difference(files);
    }
    file_close(&files[0]);
    file_close(&files[1]);

    return offset;
}

static void gather_evidence(struct run *run, struct examination *exam)
{
    struct file file;
    if (exam->tee)
        file_open_with_tee(&file, run->tree, exam->node, exam->tee);
    else
        exam->failed = !file_open(&file, run->tree, NULL, exam->node, &exam->error);
    file.throttle = &run->throttle;
    exam->failed = exam->failed || !evidence_gather(&file, &exam->request, &exam->evidence, &exam->error);
    exam->stamp = file_stamp(&file);
    file_close(&file);
}

/* Checking an archive reads it, which may give all that is asked for. False if it did not. */
static bool check_archive_first(struct run *run, struct examination *exam)
{
    struct evidence_request *request = &exam->request;
    struct deep_archive *deep = &exam->archive;
    bool needs_evidence = request->for_cause || request->counts;
    EACH (i, request->methods)
        needs_evidence |= request->methods.items[i].unpacked;
    deep_archive_check(run, exam->node, NULL, needs_evidence ? NULL : &request->methods, deep);
    request->is_checked_archive = deep->finding != ARCHIVE_DAMAGED;
    request->counts |= deep->has_one_file;
    if (!request->is_checked_archive || deep->size < 0 || request->counts)
        return false;
    exam->stamp = deep->whole.stamp;
    exam->evidence.size = deep->size;
    EACH (i, deep->whole.digests)
        PUSH(exam->evidence.digests, deep->whole.digests.items[i]);
    return true;
}

static bool is_named_as_encrypted_archive(const char *name)
{
    char *plain = xformat("%.*s", (int)span_last_index(span_of(name), '.'), name);
    const struct file_type *type = file_type_of_name(plain);
    free(plain);
    return type && type->archive;
}

static const struct notice_topic *why_unchecked(const struct examination *exam)
{
    const struct evidence *evidence = &exam->evidence;
    if (exam->request.is_encrypted)
        return is_named_as_encrypted_archive(exam->node->name) ? &encrypted : NULL;
    if (exam->archive.was_checked && (exam->archive.finding != ARCHIVE_DAMAGED || evidence->holds_archive))
        return exam->archive.members                             ? NULL
               : exam->archive.finding == ARCHIVE_ENCRYPTED      ? &encrypted
               : exam->archive.finding == ARCHIVE_UNKNOWN_METHOD ? &unknown_method
                                                                 : NULL;
    if (evidence->holds_archive)
        return &unknown_size;
    if (evidence->has_unchecked_pages)
        return &unchecked_pages;
    const struct file_type *type =
        file_type_of_content((struct span){ evidence->head.data, evidence->head.length });
    type = type ? type : file_type_of_name(exam->node->name);
    return type && type->archive && !evidence->compression ? &unknown_format : NULL;
}

/* An archive is read at offsets, which takes a size. A tee's copy has one. */
static bool can_open_as_archive(const struct examination *exam)
{
    return !node_is_sequential(exam->node) && (exam->node->size >= 0 || exam->tee);
}

/* A file that is only named like an archive is left to the evidence, which can tell what it is instead. */
static void find_deep_error(struct run *run, struct examination *exam, bool has_evidence)
{
    struct deep_archive *deep = &exam->archive;
    struct evidence *evidence = &exam->evidence;
    if (!deep->was_checked && evidence->holds_archive && !evidence->unpack_fault && can_open_as_archive(exam))
        deep_archive_check(run, exam->node, exam->tee, NULL, deep);
    if (deep->whole.stamp && deep->whole.stamp != exam->stamp)
        exam->failed = !FAIL(&exam->error, 0, STORE_FILE_CHANGED);
    if (deep->was_checked && run->throttle.cancelled) /* its list may not have been found yet */
        exam->failed = !FAIL(&exam->error, ECANCELED, "not read");
    bool has_failed = deep->finding == ARCHIVE_PAST_LIMIT ||
                      (deep->finding == ARCHIVE_DAMAGED && evidence->holds_archive) ||
                      (deep->members && deep->members->tree->root->status == STATUS_ERROR);
    if (has_failed)
        buffer_text(has_evidence ? &evidence->deep_error : &exam->deep_error, deep->error.text);
    if (has_evidence && (has_failed || !exam->request.is_checked_archive))
        evidence_deep_error(&exam->request, evidence, &exam->deep_error, &exam->deep_cause);
    if (!exam->deep_error.length && evidence->parquet_error.length) {
        buffer_text(&exam->deep_error, evidence->parquet_error.data);
        exam->deep_fault = FAULT_CONTENT;
    }
    if (!exam->deep_error.length && deep->members && run->options.mode != RUN_VERIFY)
        deep_archive_describe_problem(deep, &exam->deep_error);
    exam->unchecked = why_unchecked(exam);
}

static void perform(struct run *run, struct examination *exam)
{
    /* With a tee the file is read first, and then looked into in its copy. */
    exam->request.counts |=
        exam->request.deep && exam->tee && archive_type_of_name(exam->node->name) == ARCHIVE_ZIP;
    bool checks_archive_first = exam->request.deep && archive_type_of_name(exam->node->name) &&
                                can_open_as_archive(exam) && !exam->tee;
    bool needs_evidence = !checks_archive_first || !check_archive_first(run, exam);
    if (needs_evidence)
        gather_evidence(run, exam);
    if (!exam->failed && exam->request.for_cause)
        exam->cause = evidence_cause(&exam->request, &exam->evidence, &exam->reason);
    if (!exam->failed && exam->request.deep)
        find_deep_error(run, exam, needs_evidence);
    exam->first_difference = !exam->failed && exam->counterpart ? find_first_difference(run, exam) : -1;
}

/* Locked. */
static void record_decryption(struct run *run, struct node *node, const struct evidence *evidence)
{
    struct node_details *details = node->details;
    details->has_unpacked_size = !evidence->decrypt_fault;
    details->unpacked_size = evidence->unpacked_size;
    if (evidence->decrypt_fault == DECRYPT_DAMAGED)
        details->unpack_problem = arena_text(&run->arena, evidence->unpack_error.text);
    else if (evidence->decrypt_fault)
        details->decrypt_problem = arena_text(&run->arena, evidence->unpack_error.text);
}

/* Locked. */
static void record_unpacking(struct run *run, const struct examination *exam)
{
    const struct evidence *evidence = &exam->evidence;
    bool asked = false;
    EACH (i, exam->request.methods)
        asked |= exam->request.methods.items[i].unpacked;
    if (!asked)
        return;
    if (exam->request.is_encrypted) {
        record_decryption(run, exam->node, evidence);
        return;
    }
    struct node_details *details = node_details_of(run, exam->node);
    details->has_unpacked_size = evidence->compression && !evidence->unpack_fault;
    details->unpacked_size = evidence->unpacked_size;
    if (evidence->unpack_fault == UNPACK_PAST_LIMIT)
        run_set_failure(run, exam->node, evidence->unpack_error.text);
    else if (!details->has_unpacked_size)
        details->unpack_problem = arena_text(&run->arena, evidence->compression ? evidence->unpack_error.text
                                                                                : "it is not compressed");
}

/* Locked. */
static void record(struct run *run, const struct examination *exam)
{
    struct node *node = exam->node;
    run->progress.bytes_to_read -= exam->evidence.bytes_skipped;
    if (!schedule_accept_read(run, node, exam->failed ? &exam->error : NULL, exam->evidence.size,
                              exam->stamp))
        return;
    EACH (i, exam->evidence.digests)
        digests_store(run, node, &exam->evidence.digests.items[i]);
    record_unpacking(run, exam);
    content_store(run, node, &exam->evidence.content);
    if (exam->deep_error.length) {
        node_details_of(run, node)->deep_error = arena_text(&run->arena, exam->deep_error.data);
        node->details->cause = exam->deep_cause;
        node->details->deep_fault = exam->deep_fault;
    } else if (exam->unchecked) {
        node_details_of(run, node)->unchecked = true;
        run_add_notice(run, node, exam->unchecked);
    }
    if (exam->archive.members && run->options.mode == RUN_VERIFY)
        deep_archive_add_members(run, node, &exam->archive);
    /* Another algorithm may just have shown that nothing is wrong. */
    if (exam->cause && run_judge(run, node) == STATUS_MISMATCH) {
        node_details_of(run, node)->cause = exam->cause;
        node->details->reason = arena_text(&run->arena, exam->reason.data);
    }
    if (exam->first_difference >= 0) {
        node_details_of(run, node)->has_difference = true;
        node->details->first_difference = exam->first_difference;
    }
}

void examine_size(struct run *run, struct node *node)
{
    struct examination exam = { .node = node, .request.for_cause = true };
    prepare(run, &exam);
    if (exam.request.for_cause && node->size >= 0 && node->size < exam.request.expected_size)
        node_details_of(run, node)->cause = node->size ? CAUSE_TRUNCATED : CAUSE_EMPTY;
    free(exam.request.methods.items);
}

void examine_file(struct run *run, struct node *node, bool for_cause)
{
    struct examination exam = { .node = node, .request.for_cause = for_cause, .deep_fault = FAULT_ARCHIVE };
    prepare(run, &exam);
    const struct claim *claims = node->claims;
    bool reads = !run->throttle.cancelled && (exam.request.for_cause || exam.request.deep ||
                                              exam.request.counts || exam.request.methods.count);
    if (reads) {
        run_unlock(run);
        perform(run, &exam);
        run_lock(run);
    }
    if (for_cause && node->claims == claims)
        node->flags |= NODE_EXAMINED;
    if (reads)
        record(run, &exam);
    else
        run->progress.bytes_to_read -= MAX(node->size, 0);
    if (exam.archive.was_checked) {
        run_unlock(run);
        deep_archive_free(&exam.archive);
        run_lock(run);
    }
    free(exam.request.methods.items);
    evidence_free(&exam.evidence);
    buffer_free(&exam.reason);
    buffer_free(&exam.deep_error);
}
