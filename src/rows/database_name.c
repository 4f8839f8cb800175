/* Refusing a connection string as --into, where SQLite would create a file of that name. */
#include "target.h"

#include <stdlib.h>
#include <string.h>

/* As in postgresql://, jdbc:oracle:, host:5432, dbname=x and "Data Source=x". */
static bool starts_with_scheme_or_keyword(const char *name)
{
    while (char_is_letter(*name) || char_is_digit(*name) || (*name && strchr("_+ ", *name)))
        name++;
    return *name == ':' || *name == '=';
}

static bool is_connection_string(const char *name)
{
    if (*name == '/' || span_starts_nocase(span_of(name), "./") || span_starts_nocase(span_of(name), "../"))
        return false;
    char *folder = path_folder(name);
    bool is_in_folder = strchr(name, '/') && path_is_folder(folder); /* such as day=2024-02-09/shop.db */
    free(folder);
    bool has_extension = span_among_nocase(path_extension(span_of(name)), "db db3 sqlite sqlite3");
    return !is_in_folder && (starts_with_scheme_or_keyword(name) || (strpbrk(name, "=:@") && !has_extension));
}

bool database_name_check(const char *name, struct error *err)
{
    /* The text is not repeated, since it may hold a password. */
    return !is_connection_string(name) ||
           FAIL(err, 0,
                "--into is a connection string or a URL, but only SQLite files can be written; "
                "for a file of that very name, put ./ in front");
}
