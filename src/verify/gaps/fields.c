#include "fields.h"

#include "../split/numbering.h"
#include "sumsight/records.h"

#include <string.h>

#define UUID_LENGTH 36

static const char *const months[] = { "January", "February", "March",     "April",   "May",      "June",
                                      "July",    "August",   "September", "October", "November", "December" };

static uint64_t hash_byte(uint64_t hash, char byte)
{
    return (hash ^ (uint8_t)byte) * 0x100000001b3 + 1;
}

uint64_t hash_more(uint64_t hash, struct span text)
{
    for (size_t i = 0; i < text.length; i++)
        hash = hash_byte(hash, text.at[i]);
    return hash_byte(hash, '/');
}

const char *month_name(int month)
{
    return months[month - 1];
}

int month_of_name(struct span word)
{
    static const char starts[12][4] = { "jan", "feb", "mar", "apr", "may", "jun",
                                        "jul", "aug", "sep", "oct", "nov", "dec" };
    if (word.length < 3 || word.length > 9)
        return 0;
    const char start[4] = { char_to_lower(word.at[0]), char_to_lower(word.at[1]), char_to_lower(word.at[2]) };
    for (int i = 0; i < 12; i++)
        if (!memcmp(start, starts[i], sizeof start))
            return word.length == 3 || span_equals_nocase(word, months[i]) ? i + 1 : 0;
    return 0;
}

static bool is_hex(char c)
{
    return char_hex_value(c) >= 0;
}

static bool is_uuid(const char *text)
{
    for (size_t i = 0; i < UUID_LENGTH; i++)
        if (i == 8 || i == 13 || i == 18 || i == 23 ? text[i] != '-' : !is_hex(text[i]))
            return false;
    return true;
}

/* Of the UUID or hash that a word is; or 0. feed0001 and 01dec2031 are hexadecimal only by chance. */
static size_t id_length(const char *word)
{
    size_t length = 0, changes = 0;
    while (is_hex(word[length]))
        length++;
    if (length < 7 || char_is_alphanumeric(word[length]))
        return 0;
    if (length == 8 && word[length] == '-' && is_uuid(word))
        return UUID_LENGTH;
    for (size_t i = 1; i < length; i++)
        changes += char_is_digit(word[i]) != char_is_digit(word[i - 1]);
    bool is_date = length <= 9 && month_of_name((struct span){ word + 2, 3 });
    return !is_date && changes >= (length < 16 ? 2 : 1) ? length : 0;
}

static struct span stem_of(const char *name)
{
    static const char *const endings[] = { "gz", "zst", "bz2", "xz", "zip", "lz4", "7z", "Z", "gpg", "pgp" };
    struct span stem = span_of(name);
    const char *dot = strrchr(name, '.');
    for (size_t i = 0; dot && i < COUNT(endings); i++)
        if (dot[1] == endings[i][0] && !strcmp(dot + 1, endings[i]))
            stem.length = (size_t)(dot - name);
    return stem;
}

bool name_is_of_data(const char *name)
{
    struct span stem = stem_of(name);
    return records_name_is_table(stem) || span_ends_nocase(span_of(name), ".zip") ||
           span_among_nocase(path_extension(stem), "parquet avro orc xls xlsx dat nc tar tgz");
}

static bool is_weekday(struct span word)
{
    return (word.length == 3 || (word.length >= strlen("monday") && span_ends_nocase(word, "day"))) &&
           span_among_nocase(word, "mon tue wed thu fri sat sun monday tuesday wednesday thursday friday "
                                   "saturday sunday");
}

/* Sets the end of the run of digits, of letters or of one other byte that starts there. False if it is no
 * field. */
static bool read_field(const char *name, struct field *field)
{
    size_t at = field->start;
    field->end = at + 1;
    if (!char_is_alphanumeric(name[at]))
        return false;
    size_t id = !at || !char_is_alphanumeric(name[at - 1]) ? id_length(name + at) : 0;
    field->kind = id ? FIELD_ID : char_is_digit(name[at]) ? FIELD_NUMBER : FIELD_MONTH_NAME;
    if (id)
        field->end = at + id;
    while (field->kind == FIELD_NUMBER && char_is_digit(name[field->end]))
        field->end++;
    while (field->kind == FIELD_MONTH_NAME && char_is_letter(name[field->end]))
        field->end++;
    struct span word = { name + at, field->end - at };
    if (field->kind == FIELD_MONTH_NAME && is_weekday(word))
        field->kind = FIELD_ID;
    return field->kind != FIELD_MONTH_NAME || month_of_name(word);
}

void fields_parse(const char *name, struct fields *fields)
{
    uint64_t shape = 0;
    fields->stem = stem_of(name);
    fields->count = 0;
    for (struct field field = { 0 }; field.start < fields->stem.length; field.start = field.end) {
        if (read_field(name, &field) && fields->count < FIELD_LIMIT) {
            fields->items[fields->count++] = field;
            shape = hash_byte(shape, '/');
            continue;
        }
        for (size_t i = field.start; i < field.end; i++)
            shape = hash_byte(shape, name[i]);
    }
    fields->shape = shape;
}

struct span field_text(const struct fields *fields, size_t index)
{
    if (index >= fields->count)
        return span_of("");
    const struct field *field = &fields->items[index];
    return (struct span){ fields->stem.at + field->start, field->end - field->start };
}

struct span word_before(const char *name, size_t offset)
{
    size_t end = offset - (offset && !char_is_alphanumeric(name[offset - 1])), start = end;
    while (start && char_is_letter(name[start - 1])) {
        start--;
        bool starts_inner_word = start && name[start] <= 'Z' && name[start - 1] >= 'a'; /* as in salesPart7 */
        if (starts_inner_word)
            break;
    }
    return (struct span){ name + start, end - start };
}

bool word_means_part(struct span word)
{
    return span_among_nocase(word, PART_WORDS " pt shard batch seq sequence vol volume slice");
}

bool number_is_label(const char *name, size_t offset)
{
    struct span word = word_before(name, offset);
    if (span_among_nocase(word, "no nr num number"))
        word = word_before(name, (size_t)(word.at - name));
    return span_among_nocase(
        word,
        "id ids store shop outlet dealer clinic hospital school country city area cell tile meter fund "
        "terminal till depot gauge well vehicle cohort portfolio merchant company agent member branch "
        "site station region zone district ward county state fips zip zipcode postcode dept department "
        "office plant warehouse room floor route line bus unit team user customer cust client account "
        "acct vendor supplier employee patient subject sub sample product item sku model device sensor "
        "host node server port channel ch band chr code type class v ver version rev release build rc "
        "patch img image dsc dscn dscf dji gx gh pxl gopr mvi photo pic picture screenshot icon size cp "
        "iso latin windows ibm man rfc pep issue bug pr ticket test case error");
}
