/* Telling from a file's name whether it is a checksum file, of which algorithm, and for which data file. */
#include "file_name.h"

#include <string.h>

#define CHECKSUM_WORDS "checksum checksums chksum chksums chk cksums"
#define VAGUE_WORDS "sum sums hash hashes hashsum hashsums hashlist digest digests crc fixity sha xxh"
#define COUNT_WORDS "rowcount rowcounts recordcount recordcounts reccount linecount linecounts wc"
#define MARKER_EXTENSIONS \
    "done complete completed success trg trig trigger meta metadata audit aud ok fin eot ready rdy flag " \
    "flg tag toc"
#define TEXT_EXTENSIONS "txt text csv tsv tab json jsonl ndjson xml lst list asc yml yaml safe"
#define MARKUP_EXTENSIONS "html htm toml ini md rtf"
#define OFFICE_EXTENSIONS "xls xlsb ods doc docx odt pdf"

bool sidecar_word_method(struct span word, struct method *method)
{
    static const char *const endings[] = {
        "", "sum", "sums", "checksum", "checksums", "hash", "hashes", "s"
    };
    for (size_t i = 0; i < COUNT(endings); i++)
        if (span_ends_nocase(word, endings[i]) &&
            method_parse(span_to(word, word.length - strlen(endings[i])), method))
            return true;
    return false;
}

/* B2 and B3 are also bands of satellite images, and Tiger and Adler are also names. */
static bool is_surely_algorithm(struct span word)
{
    return !span_among_nocase(word, "b2 b3 b2s b3s tiger tigers adler adlers sm3 whirlpool whirlpools sysv");
}

static bool is_data_extension(struct span extension)
{
    return span_among_nocase(extension, "gz zip tar bin dat pdf png jpg tif bam parquet");
}

/* The last dot-part, as in x.md5, x.sha3-256, x.SHA256SUM or x.checksum. */
static void read_extension(struct span extension, struct sidecar_name *result)
{
    struct method method;
    if (!extension.length || is_data_extension(extension))
        return;
    if (span_equals_nocase(extension, "sfv")) {
        result->method = method_of(ALG_CRC32);
        result->naming = NAMED_SIDECAR;
    } else if (sidecar_word_method(extension, &method)) {
        result->method = method;
        result->naming = is_surely_algorithm(extension) ? NAMED_SIDECAR : NAMED_MAYBE;
    } else if (span_among_nocase(extension, CHECKSUM_WORDS " mhl hashdeep md5deep exf mtree")) {
        result->naming = span_equals_nocase(extension, "chk") ? NAMED_MAYBE : NAMED_SIDECAR;
    } else if (span_among_nocase(extension, VAGUE_WORDS " etag magnet meta4 metalink dsc pdr")) {
        result->naming = NAMED_MAYBE;
    } else if (span_equals_nocase(extension, "manifest")) {
        result->naming = NAMED_MANIFEST;
        result->manifest = true;
    }
}

static size_t word_end(struct span text, size_t at)
{
    while (at < text.length && (char_is_letter(text.at[at]) || char_is_digit(text.at[at])))
        at++;
    return at;
}

/* A quick filter: every word that read_word accepts contains one of these fragments. Most names have none,
 * and there may be millions of names. "filereport" and "datapackage" have their middles here, since many
 * names have "file" or "data". */
static bool may_have_checksum_word(struct span stem)
{
    static const char fragments[] =
        "sum sha md5 has crc xxh bla man dig chk rel ler apa fix rip rmd whi tig adl sm3 eta md4 ";
    for (size_t at = 0, letters = 0; at < stem.length; at++) {
        char c = stem.at[at];
        letters = char_is_letter(c) || ((c >= '3' && c <= '5') && letters >= 2) ? letters + 1 : 0;
        if (letters < 3)
            continue;
        const char three[4] = { char_to_lower(stem.at[at - 2]), char_to_lower(stem.at[at - 1]),
                                char_to_lower(c), ' ' };
        for (size_t i = 0; i + 4 < sizeof fragments; i += 4)
            if (!memcmp(three, fragments + i, 4))
                return true;
    }
    return false;
}

static enum naming read_word(struct span stem, size_t start, size_t end, struct sidecar_name *result)
{
    struct span word = { stem.at + start, end - start };
    bool whole = word.length == stem.length;
    if (span_among_nocase(word, "file files filename data") || word.length < 3)
        return NAMED_OTHER;
    if (span_ends_nocase(word, "manifest") || span_starts_nocase(word, "manifest")) {
        result->manifest = true;
        return whole && span_equals_nocase(word, "manifest") ? NAMED_SIDECAR : NAMED_MANIFEST;
    }
    /* Two words first, for SHA-256 and sha3-512. */
    size_t ends[] = { word_end(stem, MIN(end + 1, stem.length)), end };
    for (size_t i = 0; i < COUNT(ends); i++) {
        struct span words = { word.at, ends[i] - start };
        struct method method;
        if (sidecar_word_method(words, &method) && is_surely_algorithm(words)) {
            result->method = result->method.algorithm ? result->method : method;
            bool says_sum = span_ends_nocase(words, "sum") || span_ends_nocase(words, "sums");
            return says_sum || ends[i] == stem.length ? NAMED_SIDECAR : NAMED_MAYBE;
        }
    }
    if (span_ends_nocase(word, "checksum") || span_ends_nocase(word, "checksums") ||
        span_among_nocase(word, CHECKSUM_WORDS " shasum shasums"))
        return span_equals_nocase(word, "chk") ? NAMED_MAYBE : NAMED_SIDECAR;
    if (span_starts_nocase(word, "shasums")) /* Node's SHASUMS256.txt */
        return NAMED_SIDECAR;
    if (span_among_nocase(word, VAGUE_WORDS " filereport datapackage etags"))
        return whole && span_among_nocase(word, "sums hashes digests datapackage") ? NAMED_SIDECAR
                                                                                   : NAMED_MAYBE;
    return whole && span_among_nocase(word, "release inrelease") ? NAMED_MAYBE : NAMED_OTHER;
}

static enum naming read_stem(struct span stem, struct sidecar_name *result)
{
    enum naming naming = NAMED_OTHER;
    for (size_t start = may_have_checksum_word(stem) ? 0 : stem.length, end; start < stem.length;
         start = end + 1) {
        end = word_end(stem, start);
        enum naming of_word = read_word(stem, start, end, result);
        naming = MAX(naming, of_word);
    }
    return naming;
}

static struct span without_extension(struct span name)
{
    struct span extension = path_extension(name);
    return extension.length ? span_to(name, name.length - extension.length - 1) : name;
}

bool sidecar_word_means_checksum(struct span word)
{
    struct method method;
    return sidecar_word_method(word, &method) || span_among_nocase(word, CHECKSUM_WORDS " " VAGUE_WORDS);
}

/* "x.csv_md5" and "x.csv-checksum" are named after x.csv as much as "x.csv.md5" is. */
static size_t subject_before_word(struct span stem)
{
    size_t end = stem.length;
    while (end && (char_is_letter(stem.at[end - 1]) || char_is_digit(stem.at[end - 1])))
        end--;
    return end && sidecar_word_means_checksum(span_from(stem, end)) ? end - 1 : 0;
}

static bool is_table_name(struct span name)
{
    return span_among_nocase(path_extension(name), "csv tsv psv dat txt jsonl parquet gz zst bz2 xz");
}

static bool may_have_control_word(struct span stem)
{
    for (size_t at = 0; at + 3 <= stem.length; at++) {
        if (char_to_lower(stem.at[at]) != 'c')
            continue;
        char next = char_to_lower(stem.at[at + 1]), third = char_to_lower(stem.at[at + 2]);
        bool begins_word =
            next == 'o' ? third == 'n' || third == 'u' : next == 't' && (third == 'l' || third == 'r');
        if (begins_word && (at < 2 || !span_starts_nocase(span_from(stem, at - 2), "account")))
            return true;
    }
    return span_equals_nocase(stem, "wc");
}

/* What follows "control" in control_20310105 or control-totals, but not in control_group. */
static bool is_plain_suffix(struct span rest)
{
    rest = span_strip(rest, "_-. 0123456789", "_-. 0123456789");
    return !rest.length || span_among_nocase(rest, "file total totals list report");
}

/* Tables of data are called word_counts.csv and case_control.csv too. */
static enum control_naming read_control_stem(struct span stem)
{
    enum control_naming control = CONTROL_NONE;
    struct span before = span_of("");
    for (size_t start = may_have_control_word(stem) ? 0 : stem.length, end; start < stem.length;
         start = end + 1) {
        end = word_end(stem, start);
        struct span word = { stem.at + start, end - start };
        while (word.length && char_is_digit(word.at[word.length - 1]))
            word.length--;
        bool says_count = span_among_nocase(word, "count counts");
        if (span_among_nocase(word, "ctl controlfile " COUNT_WORDS) ||
            (says_count && span_among_nocase(before, "row record rec line control")) ||
            (!start && span_among_nocase(word, "control ctrl") && is_plain_suffix(span_from(stem, end))))
            return CONTROL_STRONG;
        if (span_among_nocase(word, "control ctrl") || (says_count && !start))
            control = CONTROL_WEAK;
        before = word;
    }
    return control;
}

/* orders_ctl.txt and orders_0105_control.txt are named after a file, but quality_control.txt is not. */
static size_t subject_before_control_word(struct span stem)
{
    size_t start = stem.length;
    while (start && char_is_letter(stem.at[start - 1]))
        start--;
    bool is_dated = start > 1 && char_is_digit(stem.at[start - 2]);
    return start > 1 && span_among_nocase(span_from(stem, start), is_dated ? "ctl ctrl control" : "ctl")
               ? start - 1
               : 0;
}

static void read_control_name(struct span stem, bool textual, struct sidecar_name *result)
{
    struct span extension = path_extension(stem);
    result->says_counts =
        span_among_nocase(extension, "cnt count counts " COUNT_WORDS) ||
        (span_among_nocase(extension, "rows records") && is_table_name(without_extension(stem)));
    if (result->says_counts || span_among_nocase(extension, "ctl ctrl control"))
        result->control = CONTROL_STRONG;
    else if (span_among_nocase(extension, MARKER_EXTENSIONS))
        result->control = CONTROL_WEAK;
    if (result->control)
        result->subject_length = without_extension(stem).length;
    else if (textual || !extension.length)
        result->control = read_control_stem(stem);
    if (result->control && !result->subject_length)
        result->subject_length = subject_before_control_word(stem);
    result->naming = result->control ? NAMED_MAYBE : NAMED_OTHER;
}

/* filelist, file_list_20310105, acme-file-listing. */
static bool is_file_list(struct span stem)
{
    stem = span_strip(stem, "", "_-. 0123456789");
    size_t word = span_ends_nocase(stem, "list") ? 4 : span_ends_nocase(stem, "listing") ? 7 : 0;
    stem = span_strip(span_to(stem, word ? stem.length - word : 0), "", "_- sS");
    return span_ends_nocase(stem, "file") && !span_ends_nocase(stem, "profile");
}

bool file_name_is_workbook(struct span name)
{
    return span_among_nocase(path_extension(name), "xlsx xlsm");
}

struct span file_name_under_hidden_crc(struct span name)
{
    size_t ending = strlen(".crc");
    bool is_hidden_crc = name.length > ending && name.at[0] == '.' && span_ends_nocase(name, ".crc");
    return is_hidden_crc ? span_from(span_to(name, name.length - ending), 1) : span_of("");
}

/* For an extension that no list format has. SHA256SUMS.old may still be a list, though checksum.py is not. */
static void read_name_of_other_type(struct span name, struct sidecar_name *result)
{
    enum naming naming = read_stem(name, result);
    if (!naming)
        return;
    struct span extension = path_extension(name);
    result->is_markup_list = naming >= NAMED_MANIFEST && span_among_nocase(extension, MARKUP_EXTENSIONS);
    result->is_office_list = naming >= NAMED_MANIFEST && span_among_nocase(extension, OFFICE_EXTENSIONS);
    if (result->is_office_list || !is_data_extension(extension))
        result->naming = NAMED_MAYBE;
}

struct sidecar_name sidecar_name_of(const char *file_name)
{
    struct sidecar_name result = { .compression = compression_of_name(span_of(file_name)) };
    struct span name = result.compression ? without_extension(span_of(file_name)) : span_of(file_name);
    if (span_starts_nocase(name, "._") && file_name_under_hidden_crc(span_of(file_name)).length)
        return (struct sidecar_name){ .naming = NAMED_MAYBE }; /* Hadoop's ._SUCCESS.crc */
    /* What macOS keeps beside a file on a foreign disk, and Excel beside one that is open. */
    if (span_starts_nocase(name, "._") || span_starts_nocase(name, "~$"))
        return result;
    bool is_workbook = file_name_is_workbook(name);
    bool textual = is_workbook || span_among_nocase(path_extension(name), TEXT_EXTENSIONS);
    struct span stem = textual ? without_extension(name) : name;
    struct span extension = path_extension(stem);
    read_extension(extension, &result);
    if (result.naming) {
        result.subject_length = without_extension(stem).length;
    } else if (textual || !extension.length || !char_is_letter(extension.at[0]) || extension.length > 8) {
        result.naming = read_stem(stem, &result);
        result.subject_length = result.naming ? subject_before_word(stem) : 0;
    } else {
        read_name_of_other_type(stem, &result);
    }
    result.is_office_list |= is_workbook && result.naming >= NAMED_MANIFEST;
    if (!result.naming && !result.compression && (textual || !extension.length) && is_file_list(stem)) {
        result.naming = NAMED_MAYBE;
        result.is_file_list = true;
    }
    if (!result.naming && !result.compression)
        read_control_name(stem, textual || span_among_nocase(extension, "psv dat"), &result);
    if (!result.naming && !result.compression && textual && extension.length && is_table_name(stem) &&
        span_among_nocase(path_extension(name), "json xml yml yaml")) {
        result.control = CONTROL_WEAK;
        result.subject_length = stem.length;
    }
    if ((result.compression || is_workbook) && result.naming == NAMED_SIDECAR)
        result.naming = NAMED_MANIFEST;
    else if (result.compression && result.naming != NAMED_MANIFEST)
        result.naming = NAMED_OTHER;
    return result;
}

bool file_name_is_plausible(struct span name)
{
    name = span_trim(name);
    struct span extension = path_extension(name);
    if (span_find(name, ": ") < name.length || span_index(name, '@') < name.length)
        return false;
    bool lettered = false;
    for (size_t i = 0; i < extension.length; i++) {
        if (!char_is_letter(extension.at[i]) && !char_is_digit(extension.at[i]))
            return false;
        lettered |= char_is_letter(extension.at[i]);
    }
    return lettered && extension.length <= 10;
}
