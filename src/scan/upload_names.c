/* The names under which programs write a file before it gets its own. */
#include "sumsight/upload_names.h"

#include "sumsight/digest.h"

#include <string.h>

#define FOLDER_ENDINGS "tmp temp part partial filepart inprogress incomplete uploading"
/* WinSCP, browsers, Hadoop, gsutil, Aspera, lftp, Transmission and others. */
#define FILE_ENDINGS \
    FOLDER_ENDINGS \
    " in-progress in_progress upload download downloading crdownload opdownload writing transferring " \
    "_copying_ gstmp aspera-ckpt lftp-pget-status !qb !ut"

static bool starts_with_one_of(struct span name, const char *starts)
{
    for (struct span rest = span_of(starts), start; (start = span_word(&rest)).length;)
        if (name.length > start.length && span_equal(span_to(name, start.length), start))
            return true;
    return false;
}

bool upload_is_lock_name(const char *name)
{
    struct span text = span_of(name);
    if (*name != '.' && *name != '~')
        return false;
    return starts_with_one_of(text, "~$ .~lock. .# .nfs0") ||
           (*name == '.' && span_among_nocase(path_extension(text), "swp swo swx"));
}

static bool is_alphanumeric(struct span text)
{
    for (size_t i = 0; i < text.length; i++)
        if (!char_is_letter(text.at[i]) && !char_is_digit(text.at[i]))
            return false;
    return text.length;
}

/* rsync writes ".name.Xy12z9", the AWS tools "name.csv.6eFa3B1c", and scripts "name.tmp.4711". */
static bool has_random_ending(struct span name)
{
    struct span ending = path_extension(name), stem = span_to(name, name.length - ending.length - 1);
    if (!is_alphanumeric(ending) || !stem.length)
        return false;
    bool is_after_dot_name = name.at[0] == '.' && ending.length >= 5 && ending.length <= 10;
    bool is_mixed_hex = ending.length == 8 && span_is_hex(ending) && strpbrk(ending.at, "abcdef") &&
                        strpbrk(ending.at, "ABCDEF");
    bool is_after_temporary = span_among_nocase(path_extension(stem), "tmp temp partial filepart") &&
                              (ending.length > 4 || span_is_hex(ending));
    return (is_after_dot_name || is_mixed_hex || is_after_temporary) &&
           !span_among_nocase(ending, "jsonl ndjson parquet sqlite") &&
           !method_from_name(ending, &(struct method){ 0 }) && !span_ends_nocase(ending, "sum");
}

bool upload_is_temporary_ending(struct span ending)
{
    return span_among_nocase(ending, FILE_ENDINGS);
}

bool upload_is_temporary_name(const char *name)
{
    struct span text = span_of(name);
    /* ProFTPD's HiddenStores, Pure-FTPd, AzCopy and GNOME. */
    return upload_is_lock_name(name) ||
           (*name == '.' &&
            starts_with_one_of(text, ".in. .pureftpd-upload. .azDownload- .goutputstream- .tmp")) ||
           upload_is_temporary_ending(path_extension(text)) || has_random_ending(text);
}

bool upload_is_temporary_folder(struct span name)
{
    return span_among_nocase(name, "_temporary .rsync-partial .~tmp~") ||
           span_among_nocase(path_extension(name), FOLDER_ENDINGS);
}

bool upload_is_temporary_path(const char *path)
{
    const char *name = path_base(path);
    for (struct span rest = { path, (size_t)(name - path) }; rest.length;)
        if (upload_is_temporary_folder(span_split(&rest, '/')))
            return true;
    return upload_is_temporary_name(name);
}
