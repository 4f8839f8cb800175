#include "cells.h"

#include <string.h>

bool cell_looks_numeric(struct span text)
{
    for (size_t i = 0; i < text.length; i++)
        if (!char_is_digit(text.at[i]) && (char_is_letter(text.at[i]) || !strchr("+-.,:/ ", text.at[i])))
            return false;
    return text.length > 0;
}

bool cell_has_digit(struct span text)
{
    for (size_t i = 0; i < text.length; i++)
        if (char_is_digit(text.at[i]))
            return true;
    return false;
}

bool cell_is_common_column_name(struct span text)
{
    size_t start = text.length;
    while (start && char_is_letter(text.at[start - 1]))
        start--;
    /* "Q1 2024 total" and "Sales by region" are titles. */
    bool is_phrase = span_index(text, ' ') != span_last_index(text, ' ');
    return !is_phrase &&
           span_among_nocase(
               span_from(text, start),
               "id key customer product item person employee user code sku name surname title label "
               "description comment note tags type category status "
               "date time year month address city country region email phone url path file size value "
               "amount price quantity qty count total number age");
}

bool cell_is_identifier(struct span text)
{
    for (size_t i = 0; i < text.length; i++)
        if (!(text.at[i] >= 'a' && text.at[i] <= 'z') &&
            !(i && (char_is_digit(text.at[i]) || text.at[i] == '_')))
            return false;
    return text.length > 0;
}

bool cell_is_title_label(struct span text)
{
    return span_ends_nocase(text, ":") ||
           span_among_nocase(span_word(&text),
                             "report export exported generated created printed prepared updated run date "
                             "period from to author source version filter account currency");
}

struct span cell_take_run(struct span *rest, bool (*is_member)(char))
{
    size_t start = 0;
    while (start < rest->length && !is_member(rest->at[start]))
        start++;
    size_t end = start;
    while (end < rest->length && is_member(rest->at[end]))
        end++;
    struct span run = span_from(span_to(*rest, end), start);
    *rest = span_from(*rest, end);
    return run;
}

bool cell_is_in_capitals(struct span word)
{
    for (size_t i = 0; i < word.length; i++)
        if (word.at[i] == char_to_lower(word.at[i]))
            return false;
    return true;
}

bool cell_is_figure(struct span text)
{
    return !text.length || cell_looks_numeric(text) || (text.length >= 8 && span_is_hex(text)) ||
           (span_index(text, '=') < text.length && cell_has_digit(text));
}

bool cell_could_name_period(struct span number)
{
    bool is_year =
        number.length == 4 && (span_starts_nocase(number, "19") || span_starts_nocase(number, "20"));
    struct span rest = span_from(number, 1);
    return is_year || span_index(rest, '-') < rest.length || span_index(rest, '/') < rest.length;
}
