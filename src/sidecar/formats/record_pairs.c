/* Names under keys that the vocabulary does not know, found by the digests beside them. */
#include "record.h"

#include <string.h>

#define QUALIFIED_DIGEST_LIMIT 256 /* record_emit refuses a record with more */

static bool has_name(const struct field *fields, size_t count, const char *qualifier)
{
    for (size_t i = 0; i < count; i++)
        if (fields[i].column.role == COLUMN_NAME && !strcmp(fields[i].column.qualifier, qualifier))
            return true;
    return false;
}

/* The key's letters and digits, less the qualifier at one end. False if it is at neither. */
static bool strip_qualifier(struct span key, const char *qualifier, char *letters, size_t room,
                            struct span *rest)
{
    *rest = (struct span){ letters, 0 };
    for (size_t i = 0; i < key.length && rest->length < room; i++)
        if (char_is_letter(key.at[i]) || char_is_digit(key.at[i]))
            letters[rest->length++] = key.at[i];
    if (span_ends_nocase(*rest, qualifier))
        rest->length -= strlen(qualifier);
    else if (span_starts_nocase(*rest, qualifier))
        *rest = span_from(*rest, strlen(qualifier));
    else
        return false;
    return true;
}

enum pairing { UNPAIRED, PAIRED_BY_KEY, PAIRED_BY_VALUE, PAIRED_BY_WORD };

static void assign_column(struct field *field, struct column column, const char *qualifier)
{
    field->column = column;
    memcpy(field->column.qualifier, qualifier, strlen(qualifier) + 1);
}

static void pair_with(struct parse *parse, struct field *fields, size_t count, const char *qualifier,
                      bool digest_is_spare)
{
    struct field *name = NULL;
    struct column name_column = { 0 };
    enum pairing best = UNPAIRED;
    for (size_t i = 0; i < count; i++) {
        char letters[64];
        struct span rest;
        if (fields[i].column.role != COLUMN_OTHER ||
            !strip_qualifier(fields[i].key, qualifier, letters, sizeof letters, &rest))
            continue;
        struct column column = column_of(parse, rest);
        if (column.role == COLUMN_SIZE && !*column.qualifier) {
            assign_column(&fields[i], column, qualifier);
            continue;
        }
        enum pairing pairing = column.role == COLUMN_NAME && column.name_kind != NAME_PLAIN  ? PAIRED_BY_WORD
                               : file_name_is_unmistakable(fields[i].value)                  ? PAIRED_BY_VALUE
                               : digest_is_spare && shape_of(fields[i].value) != SHAPE_PROSE ? PAIRED_BY_KEY
                                                                                             : UNPAIRED;
        if (pairing > best) {
            best = pairing;
            name = &fields[i];
            name_column = pairing == PAIRED_BY_WORD
                              ? column
                              : (struct column){ .role = COLUMN_NAME, .name_kind = NAME_PATH };
        }
    }
    if (name) {
        assign_column(name, name_column, qualifier);
        name->doubtful = best == PAIRED_BY_KEY;
    }
}

bool record_key_has_qualifier(struct span key, const char *qualifier)
{
    char letters[64];
    return strip_qualifier(key, qualifier, letters, sizeof letters, &(struct span){ 0 });
}

struct field *record_likeliest_name(struct parse *parse, struct field *fields, size_t count, int *likeness)
{
    struct field *found = NULL;
    *likeness = LIKENESS_NONE;
    for (size_t i = 0; i < count; i++) {
        if (fields[i].column.role != COLUMN_OTHER || fields[i].used)
            continue;
        int own = origin_of_key(parse, fields[i].key)->has_digests ? LIKENESS_KNOWN_KEY
                                                                   : shape_name_likeness(fields[i].value);
        if (own >= *likeness)
            found = own > *likeness ? &fields[i] : NULL;
        *likeness = MAX(*likeness, own);
    }
    return found;
}

static bool is_unpaired_digest(const struct field *fields, size_t count, const struct field *field)
{
    return record_field_is_filled(field, COLUMN_DIGEST) && !has_name(fields, count, field->column.qualifier);
}

static bool is_unpaired_name(const struct field *field)
{
    return field->column.role == COLUMN_OTHER && !field->used && !field->column.is_ignored &&
           file_name_is_unmistakable(field->value);
}

static char last_digit(struct span text)
{
    while (text.length && !char_is_digit(text.at[text.length - 1]))
        text.length--;
    return (char)(text.length ? text.at[text.length - 1] : 0);
}

/* fq2 suits r2_md5, and reverse suits md5_rev. Negative if their numbers differ. */
static int suitability(struct span key, const char *qualifier)
{
    char of_name = last_digit(key), of_digest = last_digit(span_of(qualifier));
    if (of_name && of_digest)
        return of_name == of_digest ? 2 : -1;
    return key.length && char_to_lower(key.at[0]) == qualifier[0];
}

/* Two digests of one algorithm are of two files. If the keys do not say which, and just as many names are
 * left, they pair in order. */
static void pair_in_order(struct field *fields, size_t count)
{
    size_t names = 0, digests = 0, keys = 0;
    const struct field *first = NULL;
    for (size_t i = 0; i < count; i++) {
        if (is_unpaired_digest(fields, count, &fields[i])) {
            first = first ? first : &fields[i];
            digests++;
        }
    }
    for (size_t i = 0; first && i < count; i++) {
        const struct column *column = &fields[i].column;
        if (column->role == COLUMN_DIGEST && !method_equal(column->method, first->column.method) &&
            is_unpaired_digest(fields, count, &fields[i]))
            return;
        keys += column->role == COLUMN_DIGEST && method_equal(column->method, first->column.method);
        names += is_unpaired_name(&fields[i]);
    }
    for (size_t i = 0; keys > 1 && names == digests && i < count; i++) {
        if (!is_unpaired_digest(fields, count, &fields[i]))
            continue;
        const char *qualifier = fields[i].column.qualifier;
        struct field *name = NULL;
        for (size_t k = 0; k < count; k++)
            if (is_unpaired_name(&fields[k]) &&
                suitability(fields[k].key, qualifier) > (name ? suitability(name->key, qualifier) : -1))
                name = &fields[k];
        if (name)
            assign_column(name, (struct column){ .role = COLUMN_NAME, .name_kind = NAME_PATH }, qualifier);
    }
}

void record_pair_fields(struct parse *parse, struct field *fields, size_t count)
{
    size_t digests = 0, qualified = 0;
    for (size_t i = 0; i < count; i++) {
        digests += fields[i].column.role == COLUMN_DIGEST;
        qualified += fields[i].column.role == COLUMN_DIGEST && *fields[i].column.qualifier;
    }
    for (size_t i = 0; i < count && qualified && qualified <= QUALIFIED_DIGEST_LIMIT; i++) {
        const struct column *column = &fields[i].column;
        if (column->role == COLUMN_DIGEST && *column->qualifier &&
            !has_name(fields, count, column->qualifier))
            pair_with(parse, fields, count, column->qualifier, digests > 1);
    }
    if (qualified && digests > 1 && digests <= DIGESTS_PER_ENTRY && !has_name(fields, count, ""))
        pair_in_order(fields, count);
}
