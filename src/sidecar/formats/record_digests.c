/* Which of a record's digests are those of its file, and not of other bytes. */
#include "record.h"

#include <string.h>

/* Qualifiers of a digest that is not the file's own, unless a name has the same one. A qualifier has lost its
 * word breaks, so only the words that no other begins or ends with are looked for at its ends. */
#define OTHER_THINGS OTHER_VERSIONS " row record git header tree info"
#define OTHER_THING_WORDS \
    "previous uncompressed unpacked decompressed unencrypted decrypted parent commit schema description " \
    "password torrent piece chunk block stage gitblob pointer thumbnail preview perceptual sequence " \
    "dropbox quickxor xet mailru hidrive"
/* Keys of inner objects whose digests are the file's only where it has no other. */
#define FALLBACK_OBJECTS "content contents source original"
/* Beside gz_md5, raw_md5 is of what the file unpacks to. */
#define FALLBACK_QUALIFIERS "raw plain plaintext decoded inner unzipped extracted open"

enum digest_rank {
    RANK_OWN,
    RANK_OF_CONTENT, /* HTTP's Content-MD5 is the file's, but beside an md5sum it is of what that unpacks to
                      */
    RANK_ETAG,       /* it may be no digest at all */
    RANK_OF_OTHER_BYTES,
};

static bool is_of_other_thing(const char *qualifier)
{
    struct span text = span_of(qualifier);
    for (struct span rest = span_of(OTHER_THING_WORDS), word;
         text.length && (word = span_word(&rest)).length;)
        if (word.length <= text.length && (span_equal(span_to(text, word.length), word) ||
                                           span_equal(span_from(text, text.length - word.length), word)))
            return true;
    return text.length && span_among_nocase(text, OTHER_THINGS);
}

static bool has_plain_digest(const struct record_view *record)
{
    for (size_t i = 0; i < record->count; i++) {
        const struct column *column = &record->fields[i].column;
        if (column->role == COLUMN_DIGEST && !*column->qualifier && !column->of_content)
            return true;
    }
    return false;
}

/* With fastq_md5 and fastq_ftp, "fastq" is a group of its own. Every other digest is the main group's, but
 * source_md5 counts only where there is no plain md5. */
bool record_digest_is_in_group(const struct record_view *record, const struct field *digest,
                               const char *group)
{
    const char *qualifier = digest->column.qualifier;
    if (*group || !*qualifier)
        return !strcmp(qualifier, group);
    return !record_has_column(record, COLUMN_NAME, qualifier) && !has_plain_digest(record) &&
           !is_of_other_thing(qualifier);
}

/* An inner object that repeats the record's own key for a digest is about something else. */
static bool is_of_inner_object(const struct record_view *record, const struct field *digest)
{
    for (size_t i = 0; digest->depth && i < record->count; i++)
        if (record->fields[i].depth < digest->depth && span_equal(record->fields[i].key, digest->key))
            return true;
    return false;
}

static enum digest_rank rank_of(const struct record_view *record, const struct field *field,
                                const char *group, const struct field *name)
{
    if (field->column.role != COLUMN_DIGEST || !record_digest_is_in_group(record, field, group))
        return RANK_OF_OTHER_BYTES;
    if (field->column.user_column)
        return RANK_OWN;
    bool is_inner = name && field->depth > name->depth && !span_equal(field->container, name->value);
    if (is_of_inner_object(record, field) || (is_inner && span_among_nocase(field->container, OTHER_OBJECTS)))
        return RANK_OF_OTHER_BYTES;
    if (field->column.etag)
        return RANK_ETAG;
    bool is_fallback = is_inner && span_among_nocase(field->container, FALLBACK_OBJECTS);
    is_fallback |= !*group && span_among_nocase(span_of(field->column.qualifier), FALLBACK_QUALIFIERS);
    return field->column.of_content || is_fallback ? RANK_OF_CONTENT : RANK_OWN;
}

/* A blank counts too: where the file's own digest is lost, that of its content must not stand in. */
static bool has_own_digest_key(const struct record_view *record, const struct field *of_content,
                               const char *group, const struct field *name)
{
    for (size_t i = 0; i < record->count; i++) {
        struct method method = record->fields[i].column.method;
        bool is_weak = method.length && method.length < STRONG_DIGEST_BYTES &&
                       method.algorithm != of_content->column.method.algorithm;
        if (!is_weak && rank_of(record, &record->fields[i], group, name) == RANK_OWN)
            return true;
    }
    return false;
}

/* False if the value is not used, so that it later gets a notice. */
static bool add_digest(const struct record_view *record, const struct field *field, struct span value,
                       struct draft_entry *draft)
{
    struct method hint = field->column.method.algorithm ? field->column.method : record->parse->name.method;
    struct parsed_digest digest;
    value = span_trim(value);
    if (!value.length)
        return true;
    if (field->column.etag) {
        /* Only S3 and its imitators make ETags of digests. */
        if (digest_lookalike(value).length < 32 || !digest_parse(value, method_of(ALG_MD5), &digest) ||
            (digest.digest.method.algorithm != ALG_MD5 && digest.digest.method.algorithm != ALG_ETAG))
            return false;
        draft_entry_add_digest(draft, &digest, CLAIM_ETAG);
    } else if (digest_parse(value, hint, &digest) && !(digest.guessed && field->column.method.algorithm)) {
        draft_entry_add_digest(draft, &digest, 0);
    } else if (span_find(value, "=-") < value.length) {
        parse_unused(record->parse, "checksums of a multipart upload's checksums were not checked");
    } else if (!*field->column.qualifier || digest_lookalike(value).length) {
        parse_bad_digest(record->parse, record->line, value, hint);
    }
    return true;
}

static bool has_strong_digest(const struct draft_entry *draft)
{
    for (size_t i = 0; i < draft->digest_count; i++)
        if (draft->digests[i].digest.method.length >= STRONG_DIGEST_BYTES)
            return true;
    return false;
}

void record_take_digests(const struct record_view *record, const char *group, const struct field *name,
                         size_t part, size_t parts, struct draft_entry *draft)
{
    for (enum digest_rank rank = RANK_OWN; rank < RANK_OF_OTHER_BYTES && !has_strong_digest(draft); rank++) {
        for (size_t i = 0; i < record->count; i++) {
            struct field *field = &record->fields[i];
            if (!record_field_is_filled(field, COLUMN_DIGEST) ||
                rank_of(record, field, group, name) != rank ||
                (rank == RANK_OF_CONTENT && has_own_digest_key(record, field, group, name)))
                continue;
            field->used = add_digest(record, field, record_part_of(field->value, part, parts), draft);
        }
    }
}
