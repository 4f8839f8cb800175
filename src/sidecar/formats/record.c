/* From a record of named fields (a table row, a JSON object, a stanza) to entries. */
#include "record.h"
#include "sumsight/columns.h"

#include <stdlib.h>
#include <string.h>

#define FIELD_LIMIT 256
#define PART_LIMIT 1000

bool record_field_is_filled(const struct field *field, enum column_role role)
{
    return field->column.role == role && span_trim(field->value).length &&
           (role == COLUMN_NAME || !span_among_nocase(span_trim(field->value), EMPTY_CELL_WORDS));
}

static struct field *find(const struct record_view *record, enum column_role role, const char *qualifier)
{
    struct field *found = NULL;
    for (size_t i = 0; i < record->count; i++) {
        struct field *field = &record->fields[i];
        if (record_field_is_filled(field, role) && !strcmp(field->column.qualifier, qualifier) &&
            (!found || found->column.vague || (field->depth < found->depth && !field->column.vague)))
            found = field;
    }
    return found;
}

static int name_score(const struct field *field)
{
    if (field->column.name_kind == NAME_BASE64)
        return 100;
    return (int)field->column.name_kind + (*field->column.qualifier ? 0 : 8) +
           (file_name_is_plausible(field->value) ? 16 : 0);
}

/* In {"name": "a.zip", "contentUrl": "data/a.zip"} the name is a label. A link may be to a page about the
 * file too, so it must end as the name does. */
static struct field *path_of_label(const struct record_view *record, const struct field *label)
{
    struct span extension = path_extension(span_trim(label->value));
    for (size_t i = 0; label->column.name_kind == NAME_PLAIN && i < record->count; i++) {
        struct field *link = &record->fields[i];
        struct span path = span_trim(link->value);
        if (link->column.role == COLUMN_NAME && link->column.name_kind == NAME_LINK && !link->used &&
            link->depth == label->depth && !strcmp(link->column.qualifier, label->column.qualifier) &&
            file_name_is_unmistakable(path) && span_equal(path_extension(path), extension) &&
            !entry_name_looks_absolute(path) && span_index(path, '?') == path.length)
            return link;
    }
    return NULL;
}

/* NULL for `qualifier` takes any that no other entry has used. */
static struct field *best_name(const struct record_view *record, const char *qualifier)
{
    struct field *best = NULL;
    for (size_t i = 0; i < record->count; i++) {
        struct field *field = &record->fields[i];
        if (!record_field_is_filled(field, COLUMN_NAME) || field->used ||
            (qualifier && strcmp(field->column.qualifier, qualifier) != 0))
            continue;
        int order = best ? ORDER(name_score(field), name_score(best)) : 1;
        if (order > 0 || (!order && field->depth < best->depth))
            best = field;
    }
    struct field *path = best ? path_of_label(record, best) : NULL;
    if (path)
        best->column.is_ignored = true;
    return path ? path : best;
}

bool record_has_column(const struct record_view *record, enum column_role role, const char *qualifier)
{
    for (size_t i = 0; i < record->count; i++)
        if (record->fields[i].column.role == role && !strcmp(record->fields[i].column.qualifier, qualifier))
            return true;
    return false;
}

struct span record_part_of(struct span value, size_t index, size_t parts)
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

static int64_t parse_size(struct span text)
{
    text = span_trim(text);
    if (span_ends_nocase(text, " bytes") || span_ends_nocase(text, " b"))
        span_last_word(&text);
    return whole_number_parse(text);
}

static bool is_uuid(struct span text)
{
    return text.length == 36 && text.at[8] == '-' && text.at[13] == '-' && text.at[23] == '-';
}

/* The folder may have a field of its own, or be a "path" beside a file name. */
static struct span folder_for(const struct record_view *record, const struct field *name, uint16_t *flags)
{
    struct field *folder = find(record, COLUMN_FOLDER, ""), *id = find(record, COLUMN_ID, "");
    bool is_whole_path = name->column.name_kind >= NAME_PATH || name->column.name_kind == NAME_LINK ||
                         span_index(name->value, '/') < name->value.length;
    if (is_whole_path && !(folder && folder->column.user_column))
        return span_of("");
    for (size_t i = 0; i < record->count && !folder; i++)
        if (record_field_is_filled(&record->fields[i], COLUMN_NAME) &&
            record->fields[i].column.name_kind == NAME_PATH && !*record->fields[i].column.qualifier &&
            !file_name_is_unmistakable(record->fields[i].value) &&
            !(*name->column.qualifier && record_has_column(record, COLUMN_DIGEST, "")))
            folder = &record->fields[i];
    if (!folder && id && is_uuid(span_trim(id->value))) { /* the GDC's client makes a folder for each id */
        folder = id;
        *flags |= ENTRY_OPTIONAL_FOLDER;
    }
    if (!folder)
        return span_of("");
    folder->used = folder->gave_folder = true;
    return span_trim(folder->value);
}

static void build_name(const struct record_view *record, const struct field *name, struct span value,
                       struct draft_entry *draft, struct buffer *text)
{
    struct span folder = folder_for(record, name, &draft->flags);
    if (name->column.name_kind == NAME_BASE64) {
        buffer_cut(text, text_from_base64(value, (uint8_t *)buffer_extend(text, value.length), value.length));
        /* The path beside it is the same one, with U+FFFD for the bytes that are not UTF-8. */
        for (size_t i = 0; i < record->count; i++)
            record->fields[i].used |= span_equals_nocase(record->fields[i].key, "path");
    } else {
        if (folder.length) {
            buffer_add(text, folder.at, folder.length);
            buffer_text(text, span_ends_nocase(folder, "/") || span_ends_nocase(folder, "\\") ? "" : "/");
        }
        buffer_add(text, value.at, value.length);
    }
    draft->flags |= name->column.name_kind == NAME_LINK ? ENTRY_URL : 0;
    draft->name = (struct span){ text->data, text->length };
}

static size_t parts_in_group(const struct record_view *record, const char *group, const struct field *name)
{
    size_t parts = name ? count_parts(name->value) : 1;
    for (size_t i = 0; parts > 1 && i < record->count; i++)
        if (record_field_is_filled(&record->fields[i], COLUMN_DIGEST) &&
            record_digest_is_in_group(record, &record->fields[i], group))
            return count_parts(record->fields[i].value) == parts ? parts : 1;
    return parts > 1 && file_name_is_unmistakable(record_part_of(name->value, 0, parts)) ? parts : 1;
}

static bool has_word(const struct record_view *record, const char *keys, const char *values)
{
    for (size_t i = 0; i < record->total; i++)
        if (span_among_nocase(span_trim(record->fields[i].key), keys) &&
            (!values || span_among_nocase(span_trim(record->fields[i].value), values)))
            return true;
    return false;
}

/* A file report of the European Nucleotide Archive offers each run in several forms. It is recognised by its
 * accession and FTP columns. */
static bool is_ena_alternative(const struct record_view *record, const char *group)
{
    return span_among_nocase(span_of(group), "fastq submitted sra bam generated") &&
           has_word(record, "fastq_ftp submitted_ftp sra_ftp bam_ftp generated_ftp", NULL) &&
           has_word(record, "run_accession analysis_accession", NULL);
}

static bool says_folder(const struct record_view *record, struct span name)
{
    return span_ends_nocase(name, "/") || span_ends_nocase(name, "\\") ||
           has_word(record, "type kind", "dir directory folder tree") ||
           has_word(record, "isdir is_dir isdirectory is_directory isfolder is_folder", "true");
}

/* A listing of a bucket with versions has every earlier one, and a marker for each deletion. */
static bool is_other_version(const struct record_view *record, const char *group)
{
    if (*group && span_among_nocase(span_of(group), OTHER_VERSIONS))
        return true;
    return record->total > record->count + 1 && has_word(record, "versionid version_id", NULL) &&
           (has_word(record, "islatest is_latest", "false") ||
            has_word(record, "isdeletemarker is_delete_marker", "true"));
}

static void emit_with_digest(const struct record_view *record, const struct field *name,
                             struct draft_entry *draft)
{
    /* A bucket lists a folder as an empty object. A file's name may end in a backslash, though. */
    if (span_ends_nocase(draft->name, "/")) {
        parse_mention(
            record->parse,
            &(struct mention){ .name = draft->name, .line = draft->line, .kind = MENTION_DOUBTFUL });
        return;
    }
    if (record->flags & RECORD_HOLDS_RECORDS)
        draft->flags |= ENTRY_MAY_BE_FOLDER | (file_name_is_unmistakable(draft->name) ? 0 : ENTRY_DOUBTFUL);
    if (span_ends_nocase(draft->name, "\\") && draft->size <= 0)
        draft->flags |= ENTRY_MAY_BE_FOLDER | ENTRY_DOUBTFUL;
    if (name && !name->doubtful) {
        origin_of(record->parse, name->container, name->key)->has_digests = true;
        origin_of_key(record->parse, name->key)->has_digests = true;
    }
    parse_emit(record->parse, draft);
}

static void emit_without_digest(const struct record_view *record, const struct field *name,
                                struct draft_entry *draft, bool has_digest_column, bool is_counted)
{
    bool sized = draft->size >= 0, holds_records = record->flags & RECORD_HOLDS_RECORDS;
    enum shape shape = shape_of(draft->name);
    if (shape_is_total_label(draft->name) || (shape == SHAPE_PROSE && !sized && !name->depth) ||
        (*name->column.qualifier && shape_is_placeholder(draft->name)))
        return;
    bool is_file = shape == SHAPE_FILE || (is_counted && name->column.name_kind == NAME_FILE) ||
                   (sized && !span_number(span_trim(draft->name), &(int64_t){ 0 })) ||
                   (name->depth && name->column.name_kind >= NAME_FILE);
    if (!is_file || says_folder(record, draft->name) ||
        (holds_records && !file_name_is_unmistakable(draft->name)))
        draft->flags |= ENTRY_DOUBTFUL;
    if (holds_records || span_ends_nocase(draft->name, "/") ||
        !(has_digest_column || is_counted || (sized && record->parse->name.manifest)))
        record_mention_name(record, name, draft, has_digest_column);
    else
        parse_emit(record->parse, draft);
}

static size_t emit_group(const struct record_view *record, const char *group, struct field *name)
{
    struct parse *parse = record->parse;
    struct field *size = find(record, COLUMN_SIZE, group);
    size_t parts = parts_in_group(record, group, name), with_digest = 0;
    if (name)
        name->used = true;
    if (parts > PART_LIMIT) {
        parse_damage(parse, record->line, "one field names more files than the limit of 1,000");
        return 0;
    }
    struct buffer text = { 0 };
    for (size_t part = 0; part < parts; part++) {
        struct draft_entry draft;
        draft_entry_start(&draft, record->line);
        draft.flags = (name && name->doubtful ? ENTRY_DOUBTFUL : 0) |
                      (*group && is_ena_alternative(record, group) ? ENTRY_ALTERNATIVE : 0) |
                      (is_other_version(record, group) ? ENTRY_OTHER_VERSION : 0);
        draft.group = *group ? origin_of(parse, span_of("#"), span_of(group))->number : 0;
        draft.size = size ? parse_size(record_part_of(size->value, part, parts)) : -1;
        buffer_cut(&text, 0);
        if (name)
            build_name(record, name, record_part_of(name->value, part, parts), &draft, &text);
        size_t damage_before = parse->out->damage_count;
        record_take_digests(record, group, name, part, parts, &draft);
        bool is_counted = !draft.digest_count && record_count_makes_entry(record, group, name);
        bool may_be_folder = record->flags & RECORD_HOLDS_RECORDS && !file_name_is_unmistakable(draft.name);
        if (is_counted || (draft.digest_count && !may_be_folder))
            record_take_counts(record, group, name, part, parts, &draft);
        if (draft.digest_count)
            emit_with_digest(record, name, &draft);
        else if (name && draft.name.length && parse->out->damage_count == damage_before)
            emit_without_digest(record, name, &draft,
                                name->column.user_column || record_has_column(record, COLUMN_DIGEST, group),
                                is_counted);
        if (draft.digest_count && size && !size->column.vague && draft.size < 0)
            parse_unused(parse, "sizes that are not a whole number of bytes were not checked");
        if (size && draft.size >= 0)
            size->gave_size = true;
        with_digest += draft.digest_count > 0;
    }
    buffer_free(&text);
    return with_digest;
}

/* Moves the fields that have a role to the front, in order, and returns their number. */
static size_t put_roles_first(struct field *fields, size_t count)
{
    size_t with_role = 0;
    for (size_t i = 0; i < count; i++) {
        if (fields[i].column.role == COLUMN_OTHER)
            continue;
        if (i != with_role) {
            struct field other = fields[with_role];
            fields[with_role] = fields[i];
            fields[i] = other;
        }
        with_role++;
    }
    return with_role;
}

static bool has_filled(const struct field *fields, size_t count, enum column_role role)
{
    for (size_t i = 0; i < count; i++)
        if (record_field_is_filled(&fields[i], role) && !fields[i].used)
            return true;
    return false;
}

static size_t emit_groups(struct record_view *record)
{
    size_t with_digest = 0;
    bool grouped = false;
    for (size_t i = 0; i < record->count; i++) {
        const struct field *field = &record->fields[i];
        const char *group = field->column.qualifier;
        if (!*group || field->column.role != COLUMN_DIGEST || !record_has_column(record, COLUMN_NAME, group))
            continue;
        grouped = true;
        const struct field *first = record->fields;
        while (first->column.role != COLUMN_DIGEST || strcmp(first->column.qualifier, group) != 0)
            first++;
        if (first == field && best_name(record, group))
            with_digest += emit_group(record, group, best_name(record, group));
    }
    struct field *name = best_name(record, NULL);
    bool has_digest = record_has_column(record, COLUMN_DIGEST, "") ||
                      (has_filled(record->fields, record->count, COLUMN_DIGEST) && (name || !grouped));
    if (!name && has_digest && record->flags & RECORD_NEEDS_NAME)
        record->lacks_name = !(record->flags & RECORD_HOLDS_RECORDS);
    else if (has_digest || (name && !grouped))
        with_digest += emit_group(record, "", name);
    return with_digest;
}

size_t record_emit(struct parse *parse, struct field *fields, size_t count, uint32_t line, unsigned flags)
{
    if (parse->options->is_survey)
        record_survey_keys(parse, fields, count);
    user_columns_take_precedence(parse, fields, count);
    record_pair_fields(parse, fields, count);
    struct record_view record = { .parse = parse,
                                  .fields = fields,
                                  .count = put_roles_first(fields, count),
                                  .total = count,
                                  .line = line,
                                  .flags = flags,
                                  .first_entry = parse->out->entries.count };
    size_t with_digest = 0;
    if (record.count <= FIELD_LIMIT)
        with_digest = emit_groups(&record);
    else if (has_filled(fields, count, COLUMN_DIGEST) && has_filled(fields, count, COLUMN_NAME))
        parse_damage(parse, line, "one record has more names, digests and sizes than the limit of 256");
    if (parse->out->entries.count > record.first_entry)
        record_note_columns(&record);
    record_report_unused_fields(&record);
    return with_digest;
}

/* Linked data names it as spdx:checksumAlgorithm_sha256, or by an address that ends in /sha256 or #sha256. */
static struct span algorithm_without_vocabulary(struct span name)
{
    const char *spdx = "checksumAlgorithm_";
    if (span_find(name, spdx) < name.length)
        return span_from(name, span_find(name, spdx) + strlen(spdx));
    if (!entry_name_has_scheme(name))
        return name;
    return span_from(name, span_last_index(name, span_index(name, '#') < name.length ? '#' : '/') + 1);
}

void record_apply_algorithm(struct parse *parse, struct field *fields, size_t count, uint32_t line)
{
    for (size_t i = 0; i < count; i++) {
        if (!record_field_is_filled(&fields[i], COLUMN_ALGORITHM) ||
            span_among_nocase(span_of(fields[i].column.qualifier), "compression encryption"))
            continue;
        struct span name = algorithm_without_vocabulary(span_trim(fields[i].value));
        struct method method = { 0 };
        bool etag = span_ends_nocase(name, "etag"), known = etag || sidecar_word_method(name, &method);
        for (size_t k = 0; k < count && (known || !fields[i].column.vague); k++) {
            struct column *digest = &fields[k].column;
            if (!record_field_is_filled(&fields[k], COLUMN_DIGEST) || digest->method.algorithm ||
                digest->etag)
                continue;
            digest->method = method;
            digest->etag = etag;
            if (!known) {
                parse_damage(parse, line, "the algorithm %.*s is not supported; ask for a list with SHA-256",
                             (int)MIN(name.length, 40), name.at);
                digest->role = COLUMN_OTHER;
                fields[k].used = true;
            }
        }
        fields[i].column.role = COLUMN_OTHER;
        fields[i].used = known;
    }
}
