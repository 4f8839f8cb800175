/* Why a file fails. Each cause needs evidence, and a flipped bit is evidence of none. */
#include "evidence.h"

#include <string.h>

struct facts {
    const struct evidence_request *request;
    const struct evidence *evidence;
    const struct file_type *promised; /* may be NULL */
    struct span head, tail;
    bool size_agrees;
};

static bool is_empty(const struct facts *facts, struct buffer *reason)
{
    if (facts->evidence->size)
        return false;
    buffer_text(reason, "the file is empty: none of it arrived");
    return true;
}

/* Tar archives and disk images end in zeros when they are whole. */
static bool has_zero_tail(const struct facts *facts)
{
    const struct evidence *evidence = facts->evidence;
    int64_t zeros = evidence->zero_tail;
    if (span_among_nocase(path_extension(span_of(facts->request->name)), "iso img raw vhd vmdk") &&
        zeros < evidence->size / 2)
        return false;
    if (archive_type_of_content(facts->head) == ARCHIVE_TAR)
        return zeros >= 10240 + 1536;
    return zeros >= 4096 || (zeros >= 256 && zeros >= evidence->size / 8) ||
           (zeros >= 16 && zeros == evidence->size);
}

/* A damaged stream can also run off its end. One that still has its trailer was not cut. */
static bool has_trailer(const struct facts *facts)
{
    struct span tail = facts->tail;
    if (end_marker_find(facts->evidence->compression, tail) == MARKER_AT_END)
        return true;
    if (facts->evidence->compression != COMPRESSION_GZIP || tail.length < 18)
        return false;
    const uint8_t *end = (const uint8_t *)tail.at + tail.length - 4;
    int64_t stated = (int64_t)end[0] | (int64_t)end[1] << 8 | (int64_t)end[2] << 16 | (int64_t)end[3] << 24;
    int64_t seen = facts->evidence->unpacked_size & UINT32_MAX;
    return stated && stated > seen - 4096 - seen / 64 && stated < seen + 4096 + seen / 64;
}

bool zip_has_end_record(struct span tail)
{
    for (size_t at = 0; at + 22 <= tail.length; at++)
        if (evidence_bit_distance(tail.at + at, "PK\5\6", 4) <= (at + 22 == tail.length))
            return true;
    return false;
}

static bool is_truncated(const struct facts *facts, struct buffer *reason)
{
    const struct evidence *evidence = facts->evidence;
    int64_t listed = facts->request->expected_size;
    if (listed > evidence->size) {
        buffer_format(reason, "only %s of the listed %s bytes arrived", label_count(evidence->size).text,
                      label_count(listed).text);
        return true;
    }
    if (facts->size_agrees || has_zero_tail(facts) || evidence->matches_as_lf || evidence->matches_as_crlf)
        return false;
    if (evidence->unpack_fault == UNPACK_CUT_SHORT && !has_trailer(facts))
        buffer_format(reason, "the %s stream stops early: the file was cut short",
                      compression_name(evidence->compression));
    else if (archive_type_of_content(facts->head) == ARCHIVE_ZIP && !zip_has_end_record(facts->tail))
        buffer_text(reason, "the zip archive stops before its directory: the file was cut short");
    else
        return false;
    return true;
}

static bool is_error_page(const struct facts *facts, struct buffer *reason)
{
    struct buffer page = { 0 };
    bool may_be_page =
        span_among_nocase(path_extension(span_of(facts->request->name)), "html htm xhtml php asp aspx jsp");
    bool found =
        !facts->size_agrees &&
        error_page_describe(facts->head, facts->evidence->size == (int64_t)facts->head.length, &page) &&
        !(may_be_page && span_starts_nocase(span_of(page.data), "a web page"));
    if (found)
        buffer_format(reason, "this is %s, not %s: download it again", page.data,
                      facts->promised ? facts->promised->noun : "the file itself");
    buffer_free(&page);
    return found;
}

static bool is_lfs_pointer(const struct facts *facts, struct buffer *reason)
{
    if (facts->size_agrees || facts->evidence->size > 1024 ||
        !span_starts_nocase(facts->head, "version https://git-lfs.github.com/spec/"))
        return false;
    buffer_text(reason, "this is a Git LFS pointer, not the file: fetch it with git lfs pull");
    return true;
}

static bool has_other_line_endings(const struct facts *facts, struct buffer *reason)
{
    if (facts->evidence->plain_text_matches_converted) {
        buffer_text(reason,
                    "its plain text matches with other line endings: it was probably encrypted in text mode");
        return true;
    }
    if (!facts->evidence->matches_as_lf && !facts->evidence->matches_as_crlf)
        return false;
    if (facts->size_agrees && facts->evidence->matches_as_lf) {
        buffer_text(
            reason,
            "it has the listed size, and matches once CRLF is turned into LF, as DVC before 3.0 hashes text");
        return true;
    }
    buffer_format(reason, "it only matches once %s: it was probably sent in FTP ASCII mode",
                  facts->evidence->matches_as_lf ? "CRLF is turned back into LF"
                                                 : "LF is turned back into CRLF");
    return true;
}

static bool is_compressed(const struct facts *facts, struct buffer *reason)
{
    if (facts->evidence->matches_unpacked)
        buffer_text(reason, "it only matches once it is unpacked with gunzip: it was compressed on the way");
    return facts->evidence->matches_unpacked;
}

/* A file that is listed under an encrypted file's name is meant to be one. */
static bool is_encrypted(const struct facts *facts, struct buffer *reason)
{
    struct span name = span_of(facts->request->name);
    if (facts->size_agrees || !encrypted_content(facts->head) ||
        span_among_nocase(span_from(name, span_last_index(name, '.')), ENCRYPTED_ENDINGS))
        return false;
    buffer_text(reason, "this is an encrypted OpenPGP message; if its plain text is listed, add .gpg to its "
                        "name and give --decrypt");
    return true;
}

static bool is_wrong_type(const struct facts *facts, struct buffer *reason)
{
    const struct file_type *found = file_type_of_content(facts->head);
    if (facts->promised ? file_type_fits(facts->promised, facts->head)
                        : !found || !file_type_is_text(facts->request->name))
        return false;
    struct buffer type = { 0 };
    content_type(facts->head, &type);
    bool known = found || (strcmp(type.data, "data") != 0 && !strstr(type.data, "tar archive") &&
                           facts->evidence->zero_tail < facts->evidence->size);
    if (known)
        buffer_format(reason, "this is %s, not %s as its name says", found ? found->noun : type.data,
                      facts->promised ? facts->promised->noun : "text");
    buffer_free(&type);
    return known;
}

static bool is_zero_filled(const struct facts *facts, struct buffer *reason)
{
    if (!has_zero_tail(facts))
        return false;
    buffer_format(reason, "its last %s are zeros, as in a download that was not finished",
                  label_size(facts->evidence->zero_tail).text);
    return true;
}

static bool (*const tests[])(const struct facts *facts, struct buffer *reason) = {
    [CAUSE_EMPTY] = is_empty,
    [CAUSE_TRUNCATED] = is_truncated,
    [CAUSE_ERROR_PAGE] = is_error_page,
    [CAUSE_LFS_POINTER] = is_lfs_pointer,
    [CAUSE_LINE_ENDINGS] = has_other_line_endings,
    [CAUSE_COMPRESSED] = is_compressed,
    [CAUSE_ENCRYPTED] = is_encrypted,
    [CAUSE_WRONG_TYPE] = is_wrong_type,
    [CAUSE_ZERO_FILLED] = is_zero_filled,
};

static struct facts facts_of(const struct evidence_request *request, const struct evidence *evidence)
{
    return (struct facts){
        request,
        evidence,
        file_type_of_name(request->name),
        { evidence->head.data, evidence->head.length },
        { evidence->tail.data, evidence->tail.length },
        request->expected_size == evidence->size,
    };
}

static enum cause first_cause(const struct facts *facts, enum cause from, struct buffer *reason)
{
    for (enum cause cause = from; cause < COUNT(tests); cause++)
        if (tests[cause](facts, reason))
            return cause;
    return CAUSE_NONE;
}

enum cause evidence_cause(const struct evidence_request *request, const struct evidence *evidence,
                          struct buffer *reason)
{
    struct facts facts = facts_of(request, evidence);
    enum cause cause = first_cause(&facts, CAUSE_EMPTY, reason);
    /* An error page is short too, and that is the less useful thing to know about it. */
    struct buffer more = { 0 };
    if (cause == CAUSE_TRUNCATED && first_cause(&facts, CAUSE_ERROR_PAGE, &more))
        buffer_format(reason, "; %s", more.data);
    buffer_free(&more);
    return cause;
}

void evidence_deep_error(const struct evidence_request *request, const struct evidence *evidence,
                         struct buffer *reason, enum cause *cause)
{
    struct evidence_request unsized = *request;
    unsized.expected_size = -1;
    struct facts facts = facts_of(&unsized, evidence);
    const struct file_type *promised = facts.promised;
    bool old_tar = promised && promised->offset && evidence->size && evidence->size % 512 == 0 &&
                   evidence->zero_tail >= 512;
    bool impostor = promised && promised->archive && !old_tar &&
                    file_type_of_content(facts.head) != promised && !evidence->compression;
    if (!evidence->unpack_fault && !evidence->deep_error.length && !impostor)
        return;
    *cause = first_cause(&facts, CAUSE_EMPTY, reason);
    if (*cause)
        return;
    if (impostor)
        buffer_format(reason, "this is not %s as its name says", promised->noun);
    else
        buffer_text(reason, evidence->unpack_fault ? evidence->unpack_error.text : evidence->deep_error.data);
}
