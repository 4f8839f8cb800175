/* What a key or column heading means. "File Name", "file_name" and "fileName" are one key. */
#include "counts.h"

#include <string.h>

#define COLUMN_CACHE_LIMIT 4096
/* A bucket's name may look like a file's, and a version's id like a digest. */
#define IGNORED_KEYS "bucket bucketname sourcebucket destinationbucket s3bucket versionid"

static const struct {
    const char *keys;
    enum column_role role;
    enum name_kind name_kind;
    bool vague;
    bool qualifiable; /* also as the end of a longer key */
} vocabulary[] = {
    { "pathbase64", COLUMN_NAME, NAME_BASE64, false, false },
    { "relativepath relpath filepath fullpath fullname pathname objectkey objectname s3key blobname key pfad "
      "chemin ruta",
      COLUMN_NAME, NAME_PATH, false, false },
    { "filenames files dateiname datei nomdufichier fichier archivo bestandsnaam bestand rfilename basename",
      COLUMN_NAME, NAME_FILE, false, false },
    { "name object nom nombre", COLUMN_NAME, NAME_PLAIN, false, false },
    { "link locator contenturl downloadurl", COLUMN_NAME, NAME_LINK, false, false },
    { "folder directory dir dirname foldername directoryname directorylabel subfolder ordner dossier",
      COLUMN_FOLDER, 0, false, false },
    { "id uuid fileid", COLUMN_ID, 0, false, false },
    { "algo alg hashtype hashname hashalgo checksumalgo checksumname hashfunction hashmethod digesttype",
      COLUMN_ALGORITHM, 0, false, false },
    { "type method checksumtype", COLUMN_ALGORITHM, 0, true, false },
    { "filesize filesizebytes filesizeinbytes sizebytes sizeinbytes sizeb bytesize bytecount numbytes nbytes "
      "filebytes filelength "
      "contentlength contentsize objectsize lengthbytes gre grebytes groesse dateigre taille tamao",
      COLUMN_SIZE, 0, false, false },
    { "profile", COLUMN_OTHER, 0, false, false },
    { "length", COLUMN_SIZE, 0, true, false },
    { "algorithm", COLUMN_ALGORITHM, 0, false, true },
    { "filename file", COLUMN_NAME, NAME_FILE, false, true },
    { "path", COLUMN_NAME, NAME_PATH, false, true },
    { "href url uri location ftp", COLUMN_NAME, NAME_LINK, false, true },
    { "bytes size", COLUMN_SIZE, 0, false, true },
};

/* Words that add nothing beside an algorithm's name. The first few also mean a digest by themselves. */
static const char *const fillers[] = { "checksums", "checksum", "multihash", "hashes", "hash",    "digests",
                                       "digest",    "prfsumme", "fixity",    "sums",   "sum",     "value",
                                       "hex",       "base64",   "b64",       "file",   "content", "object",
                                       "expected",  "xamz",     "xgoog",     "code",   "message" };
enum { DIGEST_WORD_COUNT = 9 };

static struct span strip_fillers(struct span text, bool *says_digest)
{
    for (size_t i = 0; i < COUNT(fillers);) {
        size_t length = strlen(fillers[i]);
        bool front = span_starts_nocase(text, fillers[i]);
        if (!front && !span_ends_nocase(text, fillers[i])) {
            i++;
            continue;
        }
        text = front ? span_from(text, length) : span_to(text, text.length - length);
        *says_digest |= i < DIGEST_WORD_COUNT;
        i = 0;
    }
    return text;
}

static void qualify(struct column *column, struct span before, struct span after)
{
    snprintf(column->qualifier, sizeof column->qualifier, "%.*s%.*s", (int)before.length, before.at,
             (int)after.length, after.at);
}

static bool read_digest_key(struct span key, struct column *column)
{
    bool says_digest = false;
    for (size_t length = MIN(key.length, 12); length >= 2; length--) {
        for (size_t at = 0; at + length <= key.length; at++) {
            struct span part = { key.at + at, length };
            column->etag = span_equals_nocase(part, "etag");
            if (!column->etag && !method_parse(part, &column->method))
                continue;
            qualify(column, strip_fillers(span_to(key, at), &says_digest),
                    strip_fillers(span_from(key, at + length), &says_digest));
            if (!*column->qualifier || span_starts_nocase(part, "md5") || span_starts_nocase(part, "sha") ||
                span_starts_nocase(part, "crc"))
                return true;
        }
    }
    *column = (struct column){ 0 };
    says_digest = false;
    qualify(column, strip_fillers(key, &says_digest), span_of(""));
    return says_digest || span_equals_nocase(key, "crc");
}

static bool read_known_key(struct span key, bool qualified, struct column *column)
{
    for (size_t i = 0; i < COUNT(vocabulary); i++) {
        for (size_t start = qualified; start < (qualified && vocabulary[i].qualifiable ? key.length : 1);
             start++) {
            if (span_among_nocase(span_from(key, start), vocabulary[i].keys)) {
                *column = (struct column){ .role = vocabulary[i].role,
                                           .name_kind = vocabulary[i].name_kind,
                                           .vague = vocabulary[i].vague };
                bool of_file = column->role == COLUMN_SIZE && span_ends_nocase(span_to(key, start), "file");
                qualify(column, span_to(key, start - (of_file ? 4 : 0)), span_of("")); /* r1_file_size */
                return true;
            }
        }
    }
    return false;
}

static struct column classify(struct span key)
{
    struct column column = { .is_ignored = span_among_nocase(key, IGNORED_KEYS) };
    if (column.is_ignored || read_known_key(key, false, &column) || count_key_read(key, &column))
        return column;
    if (!span_ends_nocase(key, "algorithm") && !span_ends_nocase(key, "file") &&
        !span_ends_nocase(key, "url") && read_digest_key(key, &column)) {
        column.role = COLUMN_DIGEST;
        column.of_content = span_find(key, "content") < key.length;
        if (span_equals_nocase(key, "crc"))
            column.qualifier[0] = '\0';
        return column;
    }
    struct span word = key;
    while (word.length && char_is_digit(word.at[word.length - 1]))
        word.length--;
    if (span_among_nocase(word, "file filename filepath path") && read_known_key(word, false, &column)) {
        qualify(&column, span_from(key, word.length), span_of("")); /* file_2 */
        return column;
    }
    return read_known_key(key, true, &column) ? column : count_key_read_qualified(key);
}

static bool is_file_name(struct span key)
{
    return file_name_is_plausible(key) &&
           !span_among_nocase(path_extension(key), "count records rows lines"); /* record.count, No.Rows */
}

struct column column_of_word(struct parse *parse, struct span key)
{
    char letters[48];
    struct span plain = { letters, 0 };
    size_t before_remark = 0;
    for (size_t i = 0; i < key.length; i++) {
        /* A dot or slash marks a file name, and "sha256.txt" must not pass for a heading. */
        if (plain.length == sizeof letters || (key.at[i] == '.' && is_file_name(key)))
            return (struct column){ 0 };
        if (key.at[i] == '(' && !before_remark)
            before_remark = plain.length;
        if (char_is_letter(key.at[i]) || char_is_digit(key.at[i]))
            letters[plain.length++] = char_to_lower(key.at[i]);
    }
    if (!plain.length || (plain.length >= 16 && span_is_hex(plain)))
        return (struct column){ 0 };
    const struct column *known = map_get(&parse->columns, plain.at, plain.length);
    if (known)
        return *known;
    struct column column = classify(plain);
    if (!column.role && before_remark) /* "Records (without header)" */
        count_key_read(span_to(plain, before_remark), &column);
    if (parse->columns.count < COLUMN_CACHE_LIMIT)
        *map_put(&parse->columns, plain.at, plain.length) =
            memcpy(arena_alloc(&parse->arena, sizeof column), &column, sizeof column);
    return column;
}

struct column column_of(struct parse *parse, struct span key)
{
    const struct column *given = parse->user_columns.count ? user_column_with_key(parse, key) : NULL;
    return given ? *given : column_of_word(parse, key);
}
