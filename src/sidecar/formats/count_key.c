/* Keys and headings that give a number of records, files or bytes. Such a key is one noun among words that
 * say "how many", as in TOTAL_FILE_COUNT, "No. of Records" and rec_cnt. */
#include "counts.h"

#include <string.h>
#include <strings.h>

/* What a list may count besides a file's records. */
#define OTHER_COUNTS \
    "error errors err reject rejects rejected bad failed invalid skip skipped dropped discarded duplicate " \
    "duplicates dup null blank empty comment header headers head trailer footer max min avg commit page " \
    "group groups sample preview insert inserted update updated delete deleted new changed warning " \
    "warnings " \
    "part parts field fields word words schema column columns filtered excluded previous prev perpage " \
    "perfile pergroup"

/* A record may be one of these things, or a part of one. */
#define COUNTS_OF_LIKELY_RECORDS \
    "eventcount numevents messagecount nummessages transactioncount numtransactions tradecount numtrades " \
    "examplecount numexamples documentcount numdocuments doccount numdocs events messages transactions " \
    "trades examples documents"

enum word_trait {
    OF_RECORDS = 1,
    OF_LINES = 2,
    OF_FILES = 4,
    OF_BYTES = 8,
    PLURAL = 16,
    SAYS_COUNT = 32,
    SAYS_NUMBER = 64, /* counts before a noun, as in num_rec, but not after it, as in row_num */
    SAYS_TOTAL = 128,
    NEEDS_COUNT = 256, /* "items" alone is a container */
    SAYS_EXPECTED = 512,
};
#define NOUNS (OF_RECORDS | OF_LINES | OF_FILES | OF_BYTES)

static const struct {
    const char *words;
    unsigned traits;
} key_words[] = {
    { "records rows recs datensaetze datenstze saetze stze enregistrements registros filas",
      OF_RECORDS | PLURAL },
    { "record row rec rcd satz", OF_RECORDS },
    { "items item observations obs", OF_RECORDS | NEEDS_COUNT },
    { "lines wc wcl zeilen lignes lineas", OF_LINES | PLURAL },
    { "line", OF_LINES },
    { "files dateien fichiers", OF_FILES | PLURAL },
    { "file objects object entries entry", OF_FILES | NEEDS_COUNT },
    { "bytes byte size length", OF_BYTES },
    { "count counts cnt ct qty anzahl", SAYS_COUNT },
    { "number num nbr no nr nb n nombre numero", SAYS_NUMBER },
    { "total tot ttl grand", SAYS_TOTAL },
    { "expected sent", SAYS_EXPECTED },
    { "infile inthefile inthisfile uncompressed exclheader excludingheader withoutheader noheader inclheader "
      "includingheader withheader",
      0 },
    { "of de in data detail actual exported export extracted extract written delivered source "
      "src control ctl content unloaded this list listed manifest delivery",
      0 },
};

/* Splits a key that has no separators into known words. False if it has any other. */
static bool read_words(struct span key, unsigned so_far, unsigned *traits)
{
    for (size_t length = MIN(key.length, 15); length; length--) {
        for (size_t i = 0; i < COUNT(key_words); i++) {
            if (!span_among_nocase(span_to(key, length), key_words[i].words))
                continue;
            unsigned own = key_words[i].traits;
            if (own == SAYS_NUMBER)
                own = so_far & (OF_RECORDS | OF_LINES) || length == key.length ? 0 : SAYS_COUNT;
            bool replaces_noun = own & NOUNS && so_far & OF_FILES; /* file_row_count */
            unsigned kept = replaces_noun ? so_far & ~(unsigned)(OF_FILES | NEEDS_COUNT | PLURAL) : so_far;
            if (read_words(span_from(key, length), kept | own, traits))
                return true;
        }
    }
    *traits = so_far;
    return !key.length;
}

bool count_key_read(struct span key, struct column *column)
{
    unsigned traits;
    if (!read_words(key, 0, &traits))
        return false;
    bool is_total = traits & SAYS_TOTAL;
    bool counts = is_total || traits & SAYS_COUNT || (traits & PLURAL && !(traits & NEEDS_COUNT));
    if (traits & OF_BYTES) {
        if (!is_total || traits & (OF_RECORDS | OF_LINES))
            return false;
        *column = (struct column){ .role = COLUMN_SIZE, .is_total = true, .qualifier = "total" };
    } else if (counts && traits & (OF_RECORDS | OF_LINES)) {
        if (traits & OF_FILES && traits & PLURAL && span_ends_nocase(key, "file")) /* records_file */
            return false;
        *column = (struct column){ .role = COLUMN_RECORD_COUNT,
                                   .is_total = is_total,
                                   .of_lines = traits & OF_LINES };
    } else if (counts && traits & OF_FILES && (is_total || traits & (SAYS_COUNT | SAYS_EXPECTED))) {
        *column = (struct column){ .role = COLUMN_FILE_COUNT, .is_total = is_total };
    } else if (span_among_nocase(key, "count cnt totalcount total anzahl")) {
        *column = (struct column){ .role = COLUMN_RECORD_COUNT, .is_total = is_total, .vague = true };
    } else {
        return false;
    }
    return true;
}

bool count_key_counts(struct span key, struct span plural)
{
    struct span noun = span_to(plural, plural.length - span_ends_nocase(plural, "s"));
    for (size_t at = 0; noun.length > 2 && at + noun.length <= key.length; at++) {
        if (strncasecmp(key.at + at, noun.at, noun.length) != 0)
            continue;
        struct span before = span_strip(span_to(key, at), "", "_- ");
        struct span after = span_strip(span_from(key, at + noun.length), "sS_- ", "");
        if (before.length)
            return span_among_nocase(before, "total num n number_of numberof expected") &&
                   (!after.length || span_equals_nocase(after, "count"));
        return span_among_nocase(after, "count cnt total");
    }
    return false;
}

size_t count_key_as_bare_column(struct span key)
{
    static const char *const keys[] = { "entries", "items", "observations", "obs" };
    key = span_trim(key);
    for (size_t i = 0; i < COUNT(keys); i++)
        if (span_equals_nocase(key, keys[i]))
            return BARE_COLUMN_LIMIT - 1 - i;
    return span_equals_nocase(key, "n") ? 0 : BARE_COLUMN_LIMIT; /* the first column may number the rows */
}

bool count_key_is_of_other_things(struct span qualifier)
{
    return span_among_nocase(qualifier, OTHER_COUNTS);
}

struct column count_key_read_qualified(struct span key)
{
    for (size_t cut = 1; cut < key.length; cut++) {
        struct span front = span_to(key, cut), back = span_from(key, cut);
        struct span qualifier =
            span_among_nocase(back, "recordcount rowcount linecount reccount records rows") ? front
            : span_among_nocase(front, "recordcount rowcount linecount records rows")       ? back
                                                                                            : span_of("");
        if (!qualifier.length)
            continue;
        struct column column = { .may_count = !count_key_is_of_other_things(qualifier),
                                 .of_lines = span_find(key, "linecount") < key.length };
        snprintf(column.qualifier, sizeof column.qualifier, "%.*s", (int)qualifier.length, qualifier.at);
        return column;
    }
    return (struct column){ .may_count = span_among_nocase(key, COUNTS_OF_LIKELY_RECORDS) };
}

int64_t count_parse(struct span text)
{
    text = span_trim(span_strip(span_trim(text), "\"'=", "\"';,"));
    struct span number = text;
    if (span_among_nocase(span_last_word(&number), "records record rows row lines line files file bytes"))
        text = span_trim(number);
    if (!text.length || span_among_nocase(text, "-1 -1.0 - n/a na none null nan nil unknown \\N"))
        return COUNT_NOT_GIVEN;
    text = span_from(text, span_starts_nocase(text, "+"));
    while (text.length > 24 && text.at[0] == '0')
        text = span_from(text, 1);
    int64_t count = whole_number_parse(text);
    return count < 0 ? COUNT_UNREADABLE : count;
}
