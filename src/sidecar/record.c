/* From a record of named fields (a table row, a JSON object, a stanza) to entries. */
#include "parse.h"

#include <stdlib.h>
#include <string.h>

/* A digest or size of these is not the delivered file's. */
#define OTHER_THINGS \
    "previous prev old parent original orig uncompressed unpacked decompressed unencrypted decrypted " \
    "row record commit git schema description header password tree torrent info"

struct record_view {
    struct parse *parse;
    const struct field *fields;
    size_t count;
    uint32_t line;
    uint8_t flags;
};

static bool is_filled(const struct field *field, enum column_role role)
{
    return field->column.role == role && span_trim(field->value).length &&
           (role == COLUMN_NAME || !span_among(span_trim(field->value), "- n/a na none null nan"));
}

static const struct field *find(const struct record_view *record, enum column_role role,
                                const char *qualifier)
{
    const struct field *found = NULL;
    for (size_t i = 0; i < record->count; i++) {
        const struct field *field = &record->fields[i];
        if (is_filled(field, role) && !strcmp(field->column.qualifier, qualifier) &&
            (!found || found->column.vague))
            found = field;
    }
    return found;
}

static int name_merit(const struct field *field)
{
    if (field->column.name_kind == NAME_BASE64)
        return 100;
    return (int)field->column.name_kind + (*field->column.qualifier ? 0 : 8) +
           (looks_like_file_name(field->value) ? 16 : 0);
}

/* NULL for `qualifier` takes any. */
static const struct field *best_name(const struct record_view *record, const char *qualifier)
{
    const struct field *best = NULL;
    for (size_t i = 0; i < record->count; i++) {
        const struct field *field = &record->fields[i];
        if (is_filled(field, COLUMN_NAME) && (!qualifier || !strcmp(field->column.qualifier, qualifier)) &&
            (!best || name_merit(field) > name_merit(best)))
            best = field;
    }
    return best;
}

static bool has_column(const struct record_view *record, enum column_role role, const char *qualifier)
{
    for (size_t i = 0; i < record->count; i++)
        if (record->fields[i].column.role == role && !strcmp(record->fields[i].column.qualifier, qualifier))
            return true;
    return false;
}

/* With fastq_md5 and fastq_ftp, "fastq" is a group of its own. Every other digest is the main group's, but
 * source_md5 counts only where there is no plain md5. */
static bool belongs(const struct record_view *record, const struct field *digest, const char *group)
{
    const char *qualifier = digest->column.qualifier;
    if (*group || !*qualifier)
        return !strcmp(qualifier, group);
    return !has_column(record, COLUMN_NAME, qualifier) && !has_column(record, COLUMN_DIGEST, "") &&
           !span_among(span_of(qualifier), OTHER_THINGS);
}

/* One of several values that share a cell, as ENA writes them. */
static struct span part_of(struct span value, size_t index, size_t parts)
{
    struct span part = value;
    for (size_t i = 0; parts > 1 && i <= index; i++)
        part = span_split(&value, ';');
    return part;
}

static size_t count_parts(struct span value)
{
    size_t parts = 1;
    for (size_t i = 0; i < value.length; i++)
        parts += value.at[i] == ';';
    return parts;
}

/* Whole bytes, as spreadsheets write them too: 1,234 or 1.234 or 1234.0. A rounded "1.2 MB" is no use. */
static int64_t parse_size(struct span text)
{
    text = span_trim(text);
    if (span_ends(text, " bytes") || span_ends(text, " b"))
        span_last_word(&text);
    text = span_trim(text);
    static const char *const fractions[] = { ".0", ".00", ",0", ",00" };
    for (size_t i = 0; i < COUNT(fractions); i++)
        if (span_ends(text, fractions[i]))
            text.length -= strlen(fractions[i]);
    char digits[24];
    size_t count = 0, in_group = 0;
    bool grouped = false;
    for (size_t i = 0; i < text.length; i++) {
        if (is_digit(text.at[i]) && count < sizeof digits) {
            digits[count++] = text.at[i];
            in_group++;
        } else if (!(text.at[i] & 0x80 || (text.at[i] && strchr(",. '", text.at[i]))) || !count ||
                   (in_group && (grouped ? in_group != 3 : in_group > 3))) {
            return -1;
        } else {
            grouped = true;
            in_group = 0;
        }
    }
    int64_t size = -1;
    return (!grouped || in_group == 3) && span_number((struct span){ digits, count }, &size) ? size : -1;
}

static bool is_uuid(struct span text)
{
    return text.length == 36 && text.at[8] == '-' && text.at[13] == '-' && text.at[23] == '-';
}

/* The folder may have a field of its own, or be a "path" beside a file name. */
static struct span folder_for(const struct record_view *record, const struct field *name, uint8_t *flags)
{
    const struct field *folder = find(record, COLUMN_FOLDER, ""), *id = find(record, COLUMN_ID, "");
    if (name->column.name_kind >= NAME_PATH || name->column.name_kind == NAME_LINK ||
        span_index(name->value, '/') < name->value.length)
        return span_of("");
    for (size_t i = 0; i < record->count && !folder; i++)
        if (is_filled(&record->fields[i], COLUMN_NAME) && record->fields[i].column.name_kind == NAME_PATH &&
            !*record->fields[i].column.qualifier)
            folder = &record->fields[i];
    if (!folder && id && is_uuid(span_trim(id->value))) { /* the GDC's client makes a folder for each id */
        folder = id;
        *flags |= ENTRY_OPTIONAL_FOLDER;
    }
    return folder ? span_trim(folder->value) : span_of("");
}

static void spell_name(const struct record_view *record, const struct field *name, struct span value,
                       struct listing *listing, struct buffer *text)
{
    struct span folder = folder_for(record, name, &listing->flags);
    if (name->column.name_kind == NAME_BASE64) {
        buffer_cut(text, text_from_base64(value, (uint8_t *)buffer_extend(text, value.length), value.length));
    } else {
        if (folder.length) {
            buffer_add(text, folder.at, folder.length);
            buffer_text(text, span_ends(folder, "/") || span_ends(folder, "\\") ? "" : "/");
        }
        buffer_add(text, value.at, value.length);
    }
    listing->flags |= name->column.name_kind == NAME_LINK ? ENTRY_URL : 0;
    listing->name = (struct span){ text->data, text->length };
}

static void add_digest(const struct record_view *record, const struct field *field, struct span value,
                       struct listing *listing)
{
    struct method hint = field->column.method.algorithm ? field->column.method : record->parse->name.method;
    struct spelled digest;
    value = span_trim(value);
    if (!value.length)
        return;
    if (field->column.etag) {
        /* Only S3 and its imitators make ETags of digests. */
        if (digest_lookalike(value).length >= 32 && digest_parse(value, method_of(ALG_MD5), &digest) &&
            (digest.digest.method.algorithm == ALG_MD5 || digest.digest.method.algorithm == ALG_ETAG))
            listing_add(listing, &digest, CLAIM_ETAG);
    } else if (digest_parse(value, hint, &digest) && !(digest.guessed && field->column.method.algorithm)) {
        listing_add(listing, &digest, 0);
    } else if (span_find(value, "=-") == value.length && /* S3's checksum of the parts' checksums */
               (!*field->column.qualifier || digest_lookalike(value).length)) {
        parse_bad_digest(record->parse, record->line, value, hint);
    }
}

static void add_digests(const struct record_view *record, const char *group, size_t part, size_t parts,
                        struct listing *listing)
{
    /* An ETag may not be a digest at all, so it is used only where nothing stronger is listed. */
    for (int etags = 0; etags < 2; etags++) {
        for (size_t i = 0; etags && i < listing->digest_count; i++)
            if (listing->digests[i].digest.method.length >= 16)
                return;
        for (size_t i = 0; i < record->count; i++) {
            const struct field *field = &record->fields[i];
            if (is_filled(field, COLUMN_DIGEST) && field->column.etag == etags &&
                belongs(record, field, group))
                add_digest(record, field, part_of(field->value, part, parts), listing);
        }
    }
}

static size_t parts_in_group(const struct record_view *record, const char *group, const struct field *name)
{
    for (size_t i = 0; name && i < record->count; i++)
        if (is_filled(&record->fields[i], COLUMN_DIGEST) && belongs(record, &record->fields[i], group))
            return count_parts(record->fields[i].value) == count_parts(name->value)
                       ? MIN(count_parts(name->value), 1000)
                       : 1;
    return 1;
}

static bool is_worth_emitting(const struct record_view *record, struct listing *listing,
                              bool has_digest_column)
{
    if (span_ends(listing->name, "/"))
        return false; /* a folder in a bucket listing */
    if (span_ends(listing->name, "\\") && listing->size <= 0)
        listing->flags |= ENTRY_SOFT; /* the same from Windows, or a file's odd name */
    if (listing->digest_count)
        return true;
    if (!looks_like_file_name(listing->name) && (has_digest_column || listing->size < 0))
        listing->flags |= ENTRY_SOFT;
    return listing->name.length &&
           (has_digest_column || (listing->size >= 0 && record->parse->name.manifest));
}

static size_t emit_group(const struct record_view *record, const char *group, uint8_t number,
                         const struct field *name)
{
    const struct field *size = find(record, COLUMN_SIZE, group);
    size_t parts = parts_in_group(record, group, name), with_digest = 0;
    struct buffer text = { 0 };
    for (size_t part = 0; part < parts; part++) {
        struct listing listing;
        listing_start(&listing, record->line);
        listing.flags = record->flags;
        listing.group = number;
        listing.size = size ? parse_size(part_of(size->value, part, parts)) : -1;
        buffer_cut(&text, 0);
        if (name)
            spell_name(record, name, part_of(name->value, part, parts), &listing, &text);
        size_t damage_before = record->parse->out->damage_count;
        add_digests(record, group, part, parts, &listing);
        bool damaged = record->parse->out->damage_count > damage_before;
        if ((listing.digest_count || !damaged) &&
            is_worth_emitting(record, &listing, has_column(record, COLUMN_DIGEST, group)))
            parse_emit(record->parse, &listing);
        with_digest += listing.digest_count > 0;
    }
    buffer_free(&text);
    return with_digest;
}

size_t record_emit(struct parse *parse, const struct field *fields, size_t count, uint32_t line,
                   uint8_t flags)
{
    const struct record_view record = { parse, fields, MIN(count, 256), line, flags };
    size_t with_digest = 0;
    bool grouped = false;
    for (size_t i = 0; i < record.count; i++) {
        const char *group = fields[i].column.qualifier;
        if (!*group || fields[i].column.role != COLUMN_DIGEST || !has_column(&record, COLUMN_NAME, group) ||
            span_among(span_of(group), OTHER_THINGS))
            continue;
        grouped = true;
        if (find(&record, COLUMN_DIGEST, group) == &fields[i] && best_name(&record, group))
            with_digest += emit_group(&record, group, (uint8_t)(i % 255 + 1), best_name(&record, group));
    }
    if (!grouped || has_column(&record, COLUMN_DIGEST, ""))
        with_digest += emit_group(&record, "", 0, best_name(&record, NULL));
    return with_digest;
}

void record_apply_algorithm(struct parse *parse, struct field *fields, size_t count, uint32_t line)
{
    for (size_t i = 0; i < count; i++) {
        if (!is_filled(&fields[i], COLUMN_ALGORITHM) ||
            span_among(span_of(fields[i].column.qualifier), "compression encryption"))
            continue;
        struct span name = span_trim(fields[i].value);
        struct method method = { 0 };
        bool etag = span_ends(name, "etag"), known = etag || method_of_word(name, &method);
        for (size_t k = 0; k < count && (known || !fields[i].column.vague); k++) {
            struct column *digest = &fields[k].column;
            if (!is_filled(&fields[k], COLUMN_DIGEST) || digest->method.algorithm || digest->etag)
                continue;
            digest->method = method;
            digest->etag = etag;
            if (!known) {
                parse_damage(parse, line, "the algorithm %.*s is not supported", (int)MIN(name.length, 40),
                             name.at);
                digest->role = COLUMN_OTHER;
            }
        }
        fields[i].column.role = COLUMN_OTHER;
    }
}
