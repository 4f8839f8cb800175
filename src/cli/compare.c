#include "cli.h"

#include <errno.h>
#include <sys/stat.h>

static bool check_pair(const char *source, const char *copy, bool *folders, struct error *err)
{
    struct stat a, b;
    if (stat(source, &a))
        return FAIL(err, errno, "cannot open %s", source);
    if (stat(copy, &b))
        return FAIL(err, errno, "cannot open %s", copy);
    if (S_ISDIR(a.st_mode) != S_ISDIR(b.st_mode))
        return FAIL(err, 0, "%s and %s must both be folders, or both files", source, copy);
    if (a.st_dev == b.st_dev && a.st_ino == b.st_ino)
        return FAIL(err, 0, "%s and %s are one and the same, so comparing them proves nothing", source, copy);
    *folders = S_ISDIR(a.st_mode);
    return true;
}

static int compare(struct arguments *arguments)
{
    if (arguments->operands.count != 2)
        return complain("compare needs a SOURCE and a COPY; see sumsight compare --help");
    const char *copy = arguments->operands.items[1];
    arguments->run.mode = RUN_COMPARE;
    arguments->run.source = arguments->operands.items[0];
    struct error err;
    bool folders = false;
    if (!check_pair(arguments->run.source, copy, &folders, &err))
        return complain("%s", err.text);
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
    "Formats: text (the default), jsonl, csv, html, paths, paths0.",
    "  sumsight compare /mnt/card /backup/card\n"
    "  sumsight compare /data /mnt/replica --sample 1% --seed 7\n"
    "  sumsight compare /data /mnt/replica --format paths | rsync -aI --files-from=- /data /mnt/replica\n",
};
