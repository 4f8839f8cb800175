#include "listing.h"

#include <string.h>
#include <time.h>
#include <xxhash.h>

struct line_entry {
    struct store_entry entry;
    struct span name, target, unique;
};

/* -1 unless it is all digits. */
static int number_in(struct span text, size_t start, size_t length)
{
    int64_t value = -1;
    return start + length <= text.length && length <= 4 &&
                   span_number((struct span){ text.at + start, length }, &value)
               ? (int)value
               : -1;
}

static int64_t moment(int year, int month, int day, int hour, int minute, int second)
{
    struct tm parts = { .tm_year = year - 1900,
                        .tm_mon = month - 1,
                        .tm_mday = day,
                        .tm_hour = hour,
                        .tm_min = minute,
                        .tm_sec = second };
    return year < 0 || month < 1 || day < 1 || hour < 0 || minute < 0 || second < 0 ? 0 : timegm(&parts);
}

static mode_t denied_by_octal(struct span digits)
{
    mode_t mode = 0;
    for (size_t i = 0; i < digits.length; i++)
        mode = (mode << 3 | (digits.at[i] & 7)) & 0777;
    return store_denied_by(mode);
}

/* Servers on systems with other permissions print no letters at all. */
static mode_t denied_by_letters(struct span mode)
{
    mode_t denied = 0;
    for (size_t i = 1; i <= 9; i++)
        denied = denied << 1 | (strchr("-STl", mode.at[i]) != NULL);
    return denied == 0777 ? 0 : denied;
}

static bool parse_facts(struct span line, struct line_entry *found)
{
    bool has_name = span_index(line, ' ') < line.length;
    size_t end = span_find(line, "; ") < line.length ? span_find(line, "; ") + 1 : span_index(line, ' ');
    struct span type = { "", 0 };
    found->name = span_from(line, end + 1);
    found->entry.size = -1;
    for (struct span facts = span_to(line, end); facts.length;) {
        struct span value = span_split(&facts, ';'), key = span_split(&value, '=');
        if (span_equals_nocase(key, "type"))
            type = value;
        else if (span_equals_nocase(key, "size") && !span_number(value, &found->entry.size))
            return false;
        else if (span_equals_nocase(key, "unique"))
            found->unique = value;
        else if (span_equals_nocase(key, "unix.mode"))
            found->entry.attributes.denied = denied_by_octal(value);
        else if (span_equals_nocase(key, "modify"))
            found->entry.attributes.time =
                moment(number_in(value, 0, 4), number_in(value, 4, 2), number_in(value, 6, 2),
                       number_in(value, 8, 2), number_in(value, 10, 2), number_in(value, 12, 2));
    }
    if (span_among_nocase(type, "cdir pdir"))
        found->name = span_of(span_equals_nocase(type, "cdir") ? "." : "..");
    bool is_link = span_starts_nocase(type, "OS.unix=slink") || span_starts_nocase(type, "OS.unix=symlink");
    found->target = span_from(type, span_index(type, ':') + 1);
    found->entry.kind = is_link                                    ? NODE_DANGLING
                        : span_among_nocase(type, "dir cdir pdir") ? NODE_FOLDER
                        : span_equals_nocase(type, "file")         ? NODE_FILE
                                                                   : NODE_SPECIAL;
    return has_name && type.length;
}

/* Unlike span_word, this leaves the blanks that follow, since a name may start with one. */
static struct span take_word(struct span *rest)
{
    while (span_starts_nocase(*rest, " "))
        *rest = span_from(*rest, 1);
    struct span word = span_to(*rest, span_index(*rest, ' '));
    *rest = span_from(*rest, word.length);
    return word;
}

/* "Mar  1 08:00", "Mar  1  2031" or "2031-03-01 08:00". */
static bool take_unix_date(struct span *rest, int64_t now, struct store_entry *entry)
{
    static const char months[][4] = { "jan", "feb", "mar", "apr", "may", "jun",
                                      "jul", "aug", "sep", "oct", "nov", "dec" };
    struct span first = take_word(rest), second = take_word(rest);
    int64_t *time = &entry->attributes.time;
    entry->attributes.precision = MINUTE;
    if (first.length == 10 && first.at[4] == '-' && second.length == 5)
        return (*time = moment(number_in(first, 0, 4), number_in(first, 5, 2), number_in(first, 8, 2),
                               number_in(second, 0, 2), number_in(second, 3, 2), 0));
    int month = 12, day = number_in(second, 0, second.length);
    while (month && !span_equals_nocase(first, months[month - 1]))
        month--;
    struct span third = take_word(rest);
    size_t colon = span_index(third, ':');
    int hour = number_in(third, 0, colon), minute = number_in(third, colon + 1, 2);
    if (colon == third.length) {
        *time = moment(hour, month, day, 0, 0, 0);
        entry->attributes.precision = DAY;
        return month && day > 0 && third.length == 4 && hour >= 0;
    }
    int year = number_in(span_of(label_time(now + 2 * DAY).text), 0, 4);
    *time = moment(year, month, day, hour, minute, 0);
    if (*time > now + 2 * DAY)
        *time = moment(year - 1, month, day, hour, minute, 0);
    return *time;
}

/* The columns between the mode and the size vary, so the size is found as the number before the date. */
static bool parse_unix(struct span rest, int64_t now, struct line_entry *found)
{
    struct span mode = take_word(&rest);
    if (mode.length < 10 || !strchr("-dlbcpsD", mode.at[0]))
        return false;
    for (int column = 0; column < 10; column++) {
        bool is_number = span_number(take_word(&rest), &found->entry.size);
        struct span after = rest;
        if (!is_number || !take_unix_date(&after, now, &found->entry))
            continue;
        found->name = span_from(after, 1);
        found->entry.attributes.denied = denied_by_letters(mode);
        found->entry.kind = mode.at[0] == '-'   ? NODE_FILE
                            : mode.at[0] == 'd' ? NODE_FOLDER
                            : mode.at[0] == 'l' ? NODE_DANGLING
                                                : NODE_SPECIAL;
        if (mode.at[0] == 'l') {
            size_t arrow = span_find(found->name, " -> ");
            found->target = span_from(found->name, arrow + 4);
            found->name = span_to(found->name, arrow);
        }
        return true;
    }
    return false;
}

/* "03-01-31  08:00AM       <DIR>          reports" */
static bool parse_dos(struct span rest, struct line_entry *found)
{
    struct span date = take_word(&rest), clock = take_word(&rest), size = take_word(&rest);
    int year = number_in(date, 6, date.length == 10 ? 4 : 2), hour = number_in(clock, 0, 2);
    if (span_ends_nocase(clock, "m") && hour >= 0)
        hour = hour % 12 + (span_ends_nocase(clock, "pm") ? 12 : 0);
    year += year < 0 || year >= 100 ? 0 : year < 70 ? 2000 : 1900;
    found->entry.attributes.time =
        moment(year, number_in(date, 0, 2), number_in(date, 3, 2), hour, number_in(clock, 3, 2), 0);
    found->entry.attributes.precision = MINUTE;
    found->entry.kind = span_equals_nocase(size, "<DIR>") ? NODE_FOLDER : NODE_FILE;
    do
        rest = span_from(rest, 1);
    while (found->entry.kind == NODE_FOLDER && span_starts_nocase(rest, " "));
    found->name = rest;
    return year >= 0 && hour >= 0 &&
           (found->entry.kind == NODE_FOLDER || span_number(size, &found->entry.size));
}

bool ftp_listing_add(struct span line, bool machine_readable, int64_t now, struct server_listing *listing)
{
    int64_t blocks = 0;
    if (!line.length ||
        (span_starts_nocase(line, "total ") && span_number(span_trim(span_from(line, 6)), &blocks)))
        return true;
    struct line_entry found = { .target = { "", 0 } };
    if (span_index(line, '\0') < line.length ||
        !(machine_readable            ? parse_facts(line, &found)
          : char_is_digit(line.at[0]) ? parse_dos(line, &found)
                                      : parse_unix(line, now, &found)) ||
        !found.name.length || found.name.length > SERVER_NAME_LIMIT || found.entry.size > INT64_MAX / 2)
        return false;
    found.entry.name = arena_copy(&listing->text, found.name.at, found.name.length);
    if (found.unique.length)
        found.entry.id.inode = XXH3_64bits(found.unique.at, found.unique.length) | 1;
    if (found.entry.kind == NODE_DANGLING)
        found.entry.problem = arena_copy(&listing->text, found.target.at, found.target.length);
    else if (found.entry.kind == NODE_SPECIAL)
        found.entry.problem = NOT_A_FILE;
    PUSH(listing->entries, found.entry);
    return true;
}
