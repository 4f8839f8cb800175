#include "cli.h"

#include <errno.h>

#include <sys/stat.h>

#define SLASH_HINT "; a slash after an archive's name makes it a folder"
#define ONE_AND_THE_SAME "%s and %s are one and the same, so comparing them proves nothing"

static bool check_local_pair(const char *source, const char *copy, bool *folders, struct error *err)
{
    struct stat a, b;
    if (stat(source, &a))
        return FAIL(err, errno, "cannot open %s", source);
    if (stat(copy, &b))
        return FAIL(err, errno, "cannot open %s", copy);
    if (S_ISDIR(a.st_mode) != S_ISDIR(b.st_mode))
        return FAIL(err, 0, "%s and %s must both be folders, or both files%s", source, copy,
                    archive_type_of_name(S_ISDIR(a.st_mode) ? copy : source) ? SLASH_HINT : "");
    if (a.st_dev == b.st_dev && a.st_ino == b.st_ino)
        return FAIL(err, 0, ONE_AND_THE_SAME, source, copy);
    *folders = S_ISDIR(a.st_mode);
    return true;
}

/* Returns its location, or NULL. */
static char *find_folder(const char *place, const struct tree_options *options, struct error *err)
{
    struct place_info info;
    /* To ask a bucket takes two round trips, and a file's key fails as a prefix anyway. */
    if (store_is_bucket(place) && !path_extension(span_of(place)).length)
        return place_location(place, &options->store, err);
    if (!place_inspect(place, options, &info, err))
        return NULL;
    if (info.is_folder)
        return info.location;
    error_set(err, 0, "%s is a file, and with a server or an archive only folders can be compared%s", place,
              archive_type_of_name(place) ? SLASH_HINT : "; name the folder that holds it");
    free(info.location);
    return NULL;
}

static bool check_pair(const struct run_options *options, const char *copy, bool *folders, struct error *err)
{
    if (place_is_local(options->source) && place_is_local(copy))
        return check_local_pair(options->source, copy, folders, err);
    char *first = find_folder(options->source, &options->tree, err);
    char *second = first ? find_folder(copy, &options->tree, err) : NULL;
    *folders =
        second && (!place_is_same(first, second) || FAIL(err, 0, ONE_AND_THE_SAME, options->source, copy));
    free(first);
    free(second);
    return *folders;
}

static int compare(struct arguments *arguments)
{
    if (arguments->operands.count != 2)
        return cli_complain("compare needs a SOURCE and a COPY; see sumsight compare --help");
    const char *copy = arguments->operands.items[1];
    arguments->run.mode = RUN_COMPARE;
    arguments->run.source = arguments->operands.items[0];
    struct error err;
    bool folders = false;
    if (!check_pair(&arguments->run, copy, &folders, &err))
        return cli_complain("%s", err.text);
    arguments->run.source_is_file = !folders;
    struct target target = {
        xstrdup(folders ? copy : "/"),
        { .folder = folders ? "" : NULL, .recursive = true, .detached = { &copy, !folders, 1 } }
    };
    int code = verify_targets(arguments, &(struct targets){ .items = &target, .count = 1 });
    free(target.root);
    return code;
}

const struct command compare_command = {
    "compare",
    COMPARE,
    compare,
    "compare SOURCE COPY",
    "Check a copy against its source, by content\n\n"
    "The copy is read from its device, not from the cache. Files that only it has are \"unlisted\".\n"
    "Either folder may be in an archive, as drop.zip/ is, or at an s3, https, sftp, ftp or ftps URL.\n"
    "A bucket is compared by its own checksums, and is not downloaded.\n"
    "Formats: text (the default), jsonl, csv, html, paths, paths0.",
    "  sumsight compare /mnt/card /backup/card\n"
    "  sumsight compare s3://acme-drop/2031/ deliveries/2031\n"
    "  sumsight compare /data /mnt/replica --sample 1% --seed 7\n"
    "  sumsight compare /data /mnt/replica --format paths | rsync -aI --files-from=- /data /mnt/replica\n",
};
