/* What can be told from the text of a listed name, without looking at any folder. */
#include "entry_name.h"

#include <string.h>

struct span entry_name_tidied(struct span name)
{
    struct span tidy = span_trim(name);
    tidy = span_from(tidy, span_starts_nocase(tidy, "*") ? 1 : span_starts_nocase(tidy, "- ") ? 2 : 0);
    if (tidy.length > 2 && tidy.at[0] == tidy.at[tidy.length - 1] && strchr("\"'`", tidy.at[0]))
        tidy = (struct span){ tidy.at + 1, tidy.length - 2 };
    return tidy.length ? tidy : name;
}

void entry_name_add_with_slashes(struct buffer *out, struct span name)
{
    for (size_t i = 0; i < name.length; i++)
        buffer_char(out, (char)(name.at[i] == '\\' ? '/' : name.at[i]));
}

/* RFC 8493 encodes these three and nothing else. */
void entry_name_add_bag_decoded(struct buffer *out, struct span name)
{
    for (size_t taken; name.length; name = span_from(name, taken)) {
        taken = span_among_nocase(span_to(name, 3), "%25 %0a %0d") ? 3 : 1;
        text_percent_decode(out, span_to(name, taken));
    }
}

bool entry_name_may_be_encoded(struct span name)
{
    return span_index(name, '%') < name.length || span_index(name, '+') < name.length;
}

void entry_name_add_url_decoded(struct buffer *out, struct span name, bool plus_is_blank)
{
    buffer_extend(out, 0);
    if (span_find(name, "%00") < name.length) {
        buffer_add(out, name.at, name.length);
        return;
    }
    if (entry_name_is_url(name))
        name = span_to(name, span_index(name, '?'));
    for (size_t plus; plus_is_blank && (plus = span_index(name, '+')) < name.length;
         name = span_from(name, plus + 1)) {
        text_percent_decode(out, span_to(name, plus));
        buffer_char(out, ' ');
    }
    text_percent_decode(out, name);
}

void entry_name_for_report(struct buffer *out, struct span name, unsigned entry_flags)
{
    if (entry_flags & ENTRY_OPTIONAL_FOLDER)
        span_split(&name, '/');
    if (entry_flags & ENTRY_BAG)
        entry_name_add_bag_decoded(out, span_trim(name));
    else if (entry_flags & ENTRY_LITERAL)
        buffer_add(out, name.at, name.length);
    else
        entry_name_add_with_slashes(out, entry_name_tidied(name));
    buffer_extend(out, 0);
}

static bool is_separator(char c)
{
    return c == '/' || c == '\\';
}

struct span entry_name_skip_dot_slash(struct span name)
{
    return span_from(name, span_starts_nocase(name, "./") ? 2 : 0);
}

struct span entry_name_skip_separators(struct span path)
{
    while (path.length &&
           (is_separator(path.at[0]) || (path.at[0] == '.' && path.length > 1 && is_separator(path.at[1]))))
        path = span_from(path, 1);
    return path;
}

struct span entry_name_take_folder(struct span *path)
{
    struct span rest = entry_name_skip_separators(*path);
    size_t end = 0;
    while (end < rest.length && !is_separator(rest.at[end]))
        end++;
    if (!entry_name_skip_separators(span_from(rest, end)).length)
        return span_of("");
    *path = entry_name_skip_separators(span_from(rest, end));
    return span_to(rest, end);
}

bool entry_name_is_host(struct span word)
{
    if (span_index(word, '.') == word.length)
        return false;
    size_t dots = 0;
    for (size_t i = 0; i < word.length; i++) {
        if (!char_is_letter(word.at[i]) && !char_is_digit(word.at[i]) && word.at[i] != '.' &&
            word.at[i] != '-')
            return false;
        dots += word.at[i] == '.';
    }
    struct span top = path_extension(word);
    bool country = dots >= 2 && top.length == 2 && char_is_letter(top.at[0]) && char_is_letter(top.at[1]) &&
                   !span_among_nocase(top, "gz xz db");
    return country || span_starts_nocase(word, "www.") || span_starts_nocase(word, "ftp.") ||
           span_among_nocase(top, "com org net gov edu int io info cloud invalid example");
}

bool entry_name_has_scheme(struct span name)
{
    size_t end = 0;
    while (end < name.length &&
           (char_is_letter(name.at[end]) || (end && (char_is_digit(name.at[end]) || name.at[end] == '+'))))
        end++;
    return end && span_starts_nocase(span_from(name, end), "://");
}

bool entry_name_is_web_link(struct span name)
{
    return span_starts_nocase(name, "http") && entry_name_has_scheme(name);
}

void entry_name_drop_queries(struct buffer *text)
{
    for (char *at = text->data; at && (at = strstr(at, "://"));) {
        at += strcspn(at, "? \"");
        const char *end = *at == '?' ? at + strcspn(at, " \"") : at;
        memmove(at, end, strlen(end) + 1);
        text->length -= (size_t)(end - at);
    }
}

/* `first` is the name's first folder. */
static bool starts_like_url(struct span name, struct span first)
{
    return entry_name_has_scheme(name) || (first.at == name.at && entry_name_is_host(first));
}

static bool starts_like_absolute(struct span name, struct span first)
{
    bool drive = first.length == 2 && char_is_letter(first.at[0]) && first.at[1] == ':';
    return span_starts_nocase(name, "/") || span_starts_nocase(name, "\\") || drive ||
           span_equals_nocase(first, "~") || starts_like_url(name, first);
}

bool entry_name_is_url(struct span name)
{
    struct span tidy = entry_name_tidied(name), rest = tidy;
    return starts_like_url(tidy, entry_name_take_folder(&rest));
}

bool entry_name_looks_absolute(struct span name)
{
    struct span tidy = entry_name_tidied(name), rest = tidy;
    return starts_like_absolute(tidy, entry_name_take_folder(&rest));
}

bool entry_names_standard_input(const struct entry *entry)
{
    return !(entry->flags & ENTRY_MENTION) &&
           span_among_nocase(span_trim(span_of(entry->name)), "- stdin (stdin) /dev/stdin *-");
}

int64_t entry_name_take_number(unsigned entry_flags, struct span *name)
{
    int64_t number;
    if (!(entry_flags & (ENTRY_SIZE_FIRST | ENTRY_SIZE_LAST)))
        return -1;
    struct span word = (entry_flags & ENTRY_SIZE_FIRST ? span_word : span_last_word)(name);
    *name = span_trim(*name);
    return span_number(word, &number) ? number : -1;
}
