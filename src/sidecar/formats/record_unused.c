/* The fields of a record that no entry used. A name becomes a mention, and a digest or count a notice, so
 * that nothing in a table or document is dropped silently. */
#include "counts.h"
#include "record.h"

#include <string.h>

#define NAME_WORD_LIMIT 4 /* a longer text that ends in a file's name is a description */
#define COMPARED_ENTRY_LIMIT 1000
#define RELATED_FIELD_LIMIT 64
#define WORDS_KEPT 10000

static bool is_web_link(struct span value)
{
    return span_starts_nocase(value, "http://") || span_starts_nocase(value, "https://");
}

static bool says_file(const struct field *field)
{
    return field->column.role == COLUMN_NAME && field->column.name_kind >= NAME_FILE;
}

/* "dataFiles", "reportKeys", or no key at all: the top of a document, or a table. */
static bool is_key_of_files(struct span key)
{
    static const char *const endings[] = { "files",   "filenames", "filelist", "file_list",
                                           "keys",    "parts",     "paths",    "urls",
                                           "uris",    "objects",   "entries",  "shards",
                                           "outputs", "blobs",     "segments", "documents" };
    for (size_t i = 0; i < COUNT(endings); i++)
        if (span_ends_nocase(key, endings[i]))
            return true;
    return !key.length;
}

/* Whether it stands where a manifest lists its files, and is not some setting that holds a path. */
static bool is_in_list_of_files(const struct record_view *record, const struct field *field)
{
    if (field->one_of_many || (field->column.role == COLUMN_OTHER && field->depth))
        return field->one_of_many || is_key_of_files(field->key);
    bool is_in_list = field->depth ? record->flags & RECORD_IS_INNER && is_key_of_files(field->container)
                                   : !(record->flags & RECORD_IS_STANZA);
    return field->column.role == COLUMN_NAME && (is_in_list || field->column.name_kind == NAME_FILE);
}

static struct mention mention_of(const struct record_view *record, const struct field *field,
                                 struct span name)
{
    struct mention mention = { .name = name, .size = -1, .line = record->line };
    bool clear = file_name_is_unmistakable(name), link = is_web_link(span_trim(name));
    if (clear &&
        (says_file(field) || (!link && (field->one_of_many || shape_word_count(name) <= NAME_WORD_LIMIT))))
        mention.kind = MENTION_DOUBTFUL;
    mention.flags = field->column.role == COLUMN_NAME && field->column.name_kind == NAME_LINK ? ENTRY_URL : 0;
    mention.column = origin_of(record->parse, field->container, field->key);
    mention.is_listed = clear && !record->parse->out->entries.count && is_in_list_of_files(record, field);
    return mention;
}

/* Makes the mention count as an entry if other names in its column, or under its key, have digests. */
static void link_to_origins(const struct record_view *record, const struct field *field,
                            struct mention *mention)
{
    mention->origins[0] = mention->column;
    bool is_label = field->column.role == COLUMN_NAME && field->column.name_kind == NAME_PLAIN;
    if (!is_label && !is_web_link(mention->name) && (mention->kind || shape_of(mention->name) == SHAPE_FILE))
        mention->origins[1] = origin_of_key(record->parse, field->key);
    mention->kind_among_entries = MENTION_FILE;
}

void record_mention_name(const struct record_view *record, const struct field *name,
                         const struct draft_entry *draft, bool has_digest_column)
{
    struct mention mention = mention_of(record, name, draft->name);
    mention.size = draft->size;
    mention.flags = draft->flags & ~ENTRY_DOUBTFUL;
    link_to_origins(record, name, &mention);
    if (has_digest_column)
        mention.kind = draft->flags & ENTRY_DOUBTFUL ? MENTION_DOUBTFUL : MENTION_FILE;
    if (draft->flags & ENTRY_DOUBTFUL)
        mention.kind_among_entries = MENTION_DOUBTFUL;
    parse_mention(record->parse, &mention);
}

static struct span last_part(struct span path)
{
    path = span_trim(path);
    if (span_find(path, "://") < path.length)
        path = span_to(path, span_index(path, '?'));
    size_t start = path.length;
    while (start && path.at[start - 1] != '/' && path.at[start - 1] != '\\')
        start--;
    return span_from(path, start);
}

/* Whether one of the record's entries is the same file, given by name, path or link. Two relative paths are
 * compared whole, since different files may share a base name. */
static bool is_another_spelling(const struct record_view *record, struct span name)
{
    const struct parsed *out = record->parse->out;
    name = span_trim(name);
    struct span last = last_part(name);
    for (size_t i = record->first_entry;
         i < MIN(out->entries.count, record->first_entry + COMPARED_ENTRY_LIMIT); i++) {
        struct span other = span_trim(span_of(out->entries.items[i].name));
        bool comparable = last.length < name.length && last_part(other).length < other.length &&
                          !entry_name_looks_absolute(name) && !entry_name_looks_absolute(other);
        if (comparable ? span_equal(name, other) : span_equal(last, last_part(other)))
            return true;
    }
    return false;
}

static bool is_digest(const struct field *field)
{
    struct parsed_digest digest;
    struct span value = span_trim(field->value);
    if (field->column.role == COLUMN_DIGEST && !field->column.etag)
        return digest_lookalike(value).length ||
               (field->column.method.algorithm && digest_parse(value, field->column.method, &digest));
    size_t digits = value.length >= 32 && value.length <= 200 ? digest_lookalike(value).length : 0;
    return digits >= 32 && (digits == value.length || digest_parse(value, method_of(ALG_NONE), &digest));
}

/* An ETag is mostly the MD5 that is listed beside it. */
static bool repeats_used_digest(const struct record_view *record, const struct field *field)
{
    const struct parsed *out = record->parse->out;
    struct parsed_digest digest;
    if (out->entries.count == record->first_entry ||
        !digest_parse(field->value, method_of(ALG_NONE), &digest))
        return false;
    for (const struct claim *claim = out->entries.items[record->first_entry].claims; claim;
         claim = claim->next)
        if (claim->length == digest.digest.method.length &&
            !memcmp(claim->bytes, digest.digest.bytes, claim->length))
            return true;
    return false;
}

static void note_unused_digest(const struct record_view *record, const struct field *field)
{
    struct span key = span_to(span_trim(field->key), 60);
    parse_unused(record->parse, "digests under \"%.*s\" were not checked", (int)key.length, key.at);
}

/* Whether a digest that no entry used is likely to be of what this field names. */
static bool has_unused_digest(const struct record_view *record, const struct field *field)
{
    for (size_t i = 0; record->total <= RELATED_FIELD_LIMIT && i < record->total; i++) {
        const struct field *other = &record->fields[i];
        bool related = field->key.length && other->key.length > field->key.length &&
                       span_equal(span_to(other->key, field->key.length), field->key);
        bool beside = other->depth == field->depth && other->column.role == COLUMN_DIGEST &&
                      (record->lacks_name || field->depth > record->fields[0].depth);
        if (!other->used && (related || beside) && is_digest(other))
            return true;
    }
    return false;
}

/* Whether the key gives an earlier name of the record's own file, as original_name does. */
static bool is_former_name(const struct field *field)
{
    for (struct span rest = span_of(OTHER_VERSIONS), word; (word = span_word(&rest)).length;) {
        struct span noun = span_from(field->key, word.length);
        noun = span_from(noun, span_starts_nocase(noun, "_") || span_starts_nocase(noun, " ") ||
                                   span_starts_nocase(noun, "-"));
        if (span_among_nocase(span_to(field->key, word.length), OTHER_VERSIONS) &&
            span_among_nocase(noun, "name file filename file_name path filepath file_path"))
            return true;
    }
    return false;
}

static void mention_unused_name(const struct record_view *record, const struct field *field, struct span name)
{
    struct parse *parse = record->parse;
    bool has_entries = parse->out->entries.count > record->first_entry;
    bool is_name = field->column.role == COLUMN_NAME || field->one_of_many;
    enum shape shape = shape_of(name);
    if (shape == SHAPE_PROSE || (shape == SHAPE_DOUBTFUL && !is_name) || shape_is_placeholder(name) ||
        span_among_nocase(span_trim(name), "yes no true y n"))
        return;
    struct mention mention = mention_of(record, field, name);
    if (field->one_of_many || (says_file(field) && (field->column.name_kind == NAME_FILE ||
                                                    char_is_digit(*field->column.qualifier))))
        mention.kind = MENTION_DOUBTFUL;
    if (!is_name && !is_web_link(name) && has_unused_digest(record, field)) {
        mention.kind = MENTION_DOUBTFUL;
        origin_of_key(parse, field->key)->has_digests |= file_name_is_unmistakable(name);
    }
    link_to_origins(record, field, &mention);
    if (has_entries)
        mention.origins[0] = NULL;
    /* Most words are not file names. A word is kept, up to a limit, because a later record may show that its
     * key names files. */
    bool may_matter = mention.kind || mention.is_listed || is_name ||
                      (mention.origins[1] && mention.origins[1]->has_digests) ||
                      parse->mentions.count < WORDS_KEPT;
    if (may_matter && !is_former_name(field) && !is_another_spelling(record, name))
        parse_mention(parse, &mention);
}

static struct span take_token(struct span *rest)
{
    size_t length = 0;
    while (length < rest->length && !strchr(" \t\r\n,;|\"'{}[]", rest->at[length]))
        length++;
    struct span token = span_to(*rest, length);
    *rest = span_from(*rest, length + 1);
    return token;
}

/* Entries inside a text: a document kept as a string, or rows that two stray quotes have made one field. */
static void mention_names_within(const struct record_view *record, struct span text)
{
    struct span digest = digest_lookalike(text);
    bool stands_alone = false;
    for (struct span rest = text; digest.length >= 32 && rest.length && !stands_alone;)
        stands_alone = span_equal(take_token(&rest), digest);
    for (struct span rest = text; stands_alone && rest.length && !record->parse->stopped;) {
        struct span token = take_token(&rest);
        if (file_name_is_unmistakable(token) && !is_web_link(token))
            parse_mention(record->parse,
                          &(struct mention){
                              .name = token, .size = -1, .line = record->line, .kind = MENTION_DOUBTFUL });
    }
}

/* A text may be a whole line of sha256sum, or several names with semicolons between. */
static void mention_unused_text(const struct record_view *record, const struct field *field)
{
    struct span rest = span_trim(field->value), first = span_word(&(struct span){ rest.at, rest.length });
    if (first.length >= 32 && first.length < rest.length && span_is_hex(first)) {
        note_unused_digest(record, field);
        rest = span_trim(span_from(rest, first.length));
    }
    mention_names_within(record, rest);
    bool several = file_name_is_unmistakable(span_to(rest, span_index(rest, ';')));
    while (rest.length && !record->parse->stopped) {
        struct span name = several ? span_trim(span_split(&rest, ';')) : rest;
        rest.length = several ? rest.length : 0;
        mention_unused_name(record, field, name);
    }
}

static bool may_be_size_or_name(const struct field *field)
{
    bool has_no_heading = span_starts_nocase(field->key, NO_HEADING);
    return field->one_of_many || (has_no_heading && span_number(span_trim(field->value), &(int64_t){ 0 }));
}

static void note_other_field(const struct record_view *record, const struct field *field)
{
    struct parsed *out = record->parse->out;
    int64_t column = 0;
    if (span_starts_nocase(field->key, NO_HEADING) &&
        span_number(span_from(field->key, strlen(NO_HEADING)), &column) && column) {
        if (out->entries.count == record->first_entry + 1)
            parse_bare_number(record->parse, (size_t)column - 1, field->value, 0);
        else if (count_parse(field->value) >= 0)
            parse_unused(record->parse, BARE_NUMBERS_UNUSED);
    } else if (!out->has_other_keys) {
        out->has_other_keys = !control_may_have_key(field->key);
    }
}

void record_report_unused_fields(const struct record_view *record)
{
    bool has_entries = record->parse->out->entries.count > record->first_entry;
    for (size_t i = 0; i < record->total; i++) {
        const struct field *field = &record->fields[i];
        enum column_role role = field->column.role;
        if (field->used || field->column.is_ignored || !span_trim(field->value).length)
            continue;
        record_report_unused_count(record, field);
        if ((role == COLUMN_DIGEST || role == COLUMN_OTHER) && is_digest(field)) {
            /* Outside a file's record, a long number under an unknown key is a commit or an order. */
            if ((role == COLUMN_DIGEST || has_entries) && !repeats_used_digest(record, field))
                note_unused_digest(record, field);
        } else if (role == COLUMN_RECORD_COUNT || role == COLUMN_FILE_COUNT) {
            if (file_name_is_unmistakable(field->value))
                mention_unused_text(record, field);
        } else if (role == COLUMN_NAME || role == COLUMN_OTHER || role == COLUMN_ID) {
            if (role == COLUMN_OTHER && has_entries)
                note_other_field(record, field);
            record->parse->out->holds_more |= role != COLUMN_NAME && !may_be_size_or_name(field);
            mention_unused_text(record, field);
        }
    }
}
