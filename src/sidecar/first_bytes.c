/* Picking, among the files that a list covers, the few that are worth parsing as lists themselves. Every such
 * file is tested while it is hashed, so the test must cost far less than hashing a few KiB does. */
#include "formats/counts.h"
#include "formats/named.h"

#include <stdlib.h>
#include <string.h>

#define NEVER_LIST_EXTENSIONS \
    "gz zst bz2 xz zip tar tgz 7z rar iso bin parquet avro orc arrow feather npy npz h5 nc fits bam bai " \
    "cram " \
    "pdf png jpg jpeg gif tif tiff dpx exr mov mp4 mxf mp3 wav flac so o a exe dll pyc jar"
#define HOST_ENDINGS "com org net edu gov io co de uk fr invalid example"

#define SHORTEST_HEX_DIGEST 16
#define SHORTEST_BASE64_DIGEST 22
/* How far from a digest a file's name is looked for, and how many words with a dot are tried. */
#define NAME_REACH 512
#define NAME_TRIES 8
#define SHORT_DIGEST_REACH 768
#define CONTROL_BYTES 768

typedef uint8_t byte_vector __attribute__((vector_size(16)));
typedef uint64_t word_vector __attribute__((vector_size(16)));

bool sidecar_name_allows_list(struct span name)
{
    struct span extension = path_extension(name);
    return span_among_nocase(extension, "csv tsv txt json") ||
           !span_among_nocase(extension, NEVER_LIST_EXTENSIONS);
}

static bool starts_as_text(struct span head)
{
    for (size_t i = 0; i < MIN(head.length, 32); i++)
        if ((uint8_t)head.at[i] < ' ' && head.at[i] != '\n' && head.at[i] != '\r' && head.at[i] != '\t')
            return false;
    return true;
}

/* The run of hex digits that has the eight at `at`, if it may be a digest. A long number is none. */
static struct span hex_digest_around(struct span text, size_t at)
{
    size_t start = at, end = at + 8;
    while (start && char_hex_value(text.at[start - 1]) >= 0)
        start--;
    while (end < text.length && char_hex_value(text.at[end]) >= 0)
        end++;
    bool is_digest = end - start >= 2 * (size_t)SHORTEST_HEX_DIGEST;
    for (size_t i = start; !is_digest && end - start >= SHORTEST_HEX_DIGEST && i < end; i++)
        is_digest = !char_is_digit(text.at[i]);
    return (struct span){ text.at + start, is_digest ? end - start : 0 };
}

/* Whether each of two words of eight bytes has something else than hex digits. */
static word_vector find_non_hex(const char *first, const char *second)
{
    uint64_t words[2];
    memcpy(&words[0], first, sizeof words[0]);
    memcpy(&words[1], second, sizeof words[1]);
    byte_vector bytes = (byte_vector)(word_vector){ words[0], words[1] };
    return (word_vector)((bytes - '0' > 9) & ((bytes | 0x20) - 'a' > 5));
}

/* Any 16 digits include a word that starts at a multiple of 8, and any 32 one at a multiple of 24. Short
 * digests are rare, and are looked for only near the start, which makes the search three times as fast. */
static struct span first_hex_digest(struct span text)
{
    struct span digest = span_to(text, 0);
    for (size_t at = 0, step = 8; at + 8 <= text.length && !digest.length; at += 2 * step) {
        step = at < SHORT_DIGEST_REACH ? 8 : 24;
        size_t next = MIN(at + step, text.length - 8);
        word_vector others = find_non_hex(text.at + at, text.at + next);
        if (!others[0])
            digest = hex_digest_around(text, at);
        if (!others[1] && !digest.length)
            digest = hex_digest_around(text, next);
    }
    return digest;
}

static bool is_base64_character(char c)
{
    return char_is_alphanumeric(c) || c == '+' || c == '/';
}

static struct span first_base64_digest(struct span text)
{
    const char *end = text.at + text.length;
    for (const char *pad = text.at; (pad = memchr(pad, '=', (size_t)(end - pad))); pad++) {
        if (pad + 1 < end && is_base64_character(pad[1]))
            continue;
        const char *start = pad;
        while (start > text.at && is_base64_character(start[-1]))
            start--;
        if (pad - start >= SHORTEST_BASE64_DIGEST)
            return (struct span){ start, (size_t)(pad - start) };
    }
    return span_to(text, 0);
}

/* Whether the dot starts a file's extension, and is not in a host's name or an address. */
static bool is_extension_at(struct span text, size_t dot)
{
    size_t start = dot, end = dot + 1;
    while (end < text.length && char_is_alphanumeric(text.at[end]))
        end++;
    if (end < text.length && (text.at[end] == '@' || text.at[end] == '/' || text.at[end] == '('))
        return false;
    while (start && (char_is_alphanumeric(text.at[start - 1]) || text.at[start - 1] == '.'))
        start--;
    return !(start && text.at[start - 1] == '@') && end - dot <= 12 &&
           !span_among_nocase((struct span){ text.at + dot + 1, end - dot - 1 }, HOST_ENDINGS);
}

static bool has_extension(struct span text)
{
    size_t tries = 0;
    for (size_t dot = 1; tries < NAME_TRIES; dot++) {
        dot += span_index(span_from(text, dot), '.');
        if (dot + 1 >= text.length)
            return false;
        if (!char_is_letter(text.at[dot + 1]) &&
            (text.at[dot + 1] != '7' || !span_starts_nocase(span_from(text, dot), ".7z")))
            continue;
        if (is_extension_at(text, dot))
            return true;
        tries++;
    }
    return false;
}

static bool has_key_for_names(struct span text)
{
    for (size_t i = 0; i + 4 <= text.length; i++) {
        uint32_t word;
        memcpy(&word, text.at + i, sizeof word);
        word |= 0x20202020;
        bool starts_word = !i || !char_is_letter(text.at[i - 1]);
        if ((!memcmp(&word, "file", 4) || !memcmp(&word, "path", 4)) && starts_word)
            return true;
    }
    return false;
}

/* Names need no extension under a key such as "path", or in the lines of sha256sum and its kin. */
static bool has_name_near(struct span text, struct span digest)
{
    size_t start = (size_t)(digest.at - text.at), end = start + digest.length;
    struct span before = span_from(span_to(text, start), start - MIN(start, NAME_REACH));
    struct span after = span_to(span_from(text, end), NAME_REACH);
    if (span_starts_nocase(after, "  ") || span_starts_nocase(after, " *") ||
        span_ends_nocase(before, ") = ") || span_ends_nocase(before, ")= "))
        return true;
    return has_extension(before) || has_extension(after) || has_key_for_names(before);
}

/* A list may start with an id or two that look like digests. But three close together, with no name beside
 * them, are a column of data. */
static bool has_named_digest(struct span text, struct span (*first_digest)(struct span), bool *is_column)
{
    const char *tested_to = text.at;
    size_t in_reach = 0;
    for (struct span digest = first_digest(text); digest.length && !*is_column;
         digest = first_digest(span_from(text, (size_t)(digest.at - text.at) + digest.length))) {
        if (digest.at >= tested_to) {
            if (has_name_near(text, digest))
                return true;
            tested_to = digest.at + NAME_REACH;
            in_reach = 0;
        }
        *is_column = ++in_reach == 3;
    }
    return false;
}

/* a.csv.json need not name its file, and a filelist.txt need give no digests. */
static bool has_telling_name(struct span name, struct span head)
{
    bool may_be_note = head.length <= 4 * KIB && span_index(name, '.') != span_last_index(name, '.') &&
                       span_among_nocase(path_extension(name), "json xml yml yaml");
    if (!may_be_note && span_find(name, "ist") == name.length && span_find(name, "IST") == name.length)
        return false;
    char *text = xformat("%.*s", (int)name.length, name.at);
    struct sidecar_name parsed = sidecar_name_of(text);
    free(text);
    return parsed.subject_length || parsed.is_file_list;
}

/* Control files, tables of CRCs and some named formats show no long digest, but they start with names. */
static bool has_other_marks(struct span name, struct span head)
{
    if (!has_extension(span_to(head, CONTROL_BYTES)))
        return false;
    if (table_may_hold_crcs(head) || named_format_marks_head(head) || saved_text_has_mark(head))
        return true;
    char *text = xformat("%.*s", (int)name.length, name.at);
    struct parse parse = { .options = &(struct parse_options){ .name = text }, .out = &(struct parsed){ 0 } };
    bool has_marks = control_has_marks(&parse, head);
    map_free(&parse.columns);
    arena_free(&parse.arena);
    free(text);
    return has_marks;
}

static bool text_may_be_list(struct span name, struct span head)
{
    if (!starts_as_text(head))
        return false;
    bool is_column = false;
    if (has_named_digest(head, first_hex_digest, &is_column) ||
        (!is_column && has_named_digest(head, first_base64_digest, &is_column)))
        return true;
    return has_telling_name(name, head) || has_other_marks(name, head);
}

/* The marks of a list are all ASCII, so the low byte of each UTF-16 unit will do. */
static bool wide_text_may_be_list(struct span name, struct span head, size_t low_byte)
{
    char narrow[LIST_HEAD_BYTES / 2];
    size_t length = 0;
    for (size_t i = 0; i + 1 < head.length; i += 2)
        narrow[length++] = (char)(head.at[i + 1 - low_byte] ? '_' : head.at[i + low_byte]);
    return text_may_be_list(name, (struct span){ narrow, length });
}

bool sidecar_head_may_be_list(struct span name, struct span head)
{
    head = span_to(head, LIST_HEAD_BYTES);
    if (span_equals_nocase(name, "inventory.json")) /* OCFL's paths need no extension */
        return true;
    if (head.length < 8 || !sidecar_name_allows_list(name))
        return false;
    if (!memcmp(head.at, "PK\3\4", 4))
        return file_name_is_workbook(name);
    bool is_little_endian = !head.at[3] && !head.at[5] && head.at[2] && head.at[4];
    bool is_big_endian = !head.at[2] && !head.at[4] && head.at[3] && head.at[5];
    if (is_little_endian || is_big_endian)
        return wide_text_may_be_list(name, head, is_big_endian);
    return text_may_be_list(name, head);
}
