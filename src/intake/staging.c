/* Intake's staging folder: its id, the names of its files, and the way from there to the quarantine. */
#include "destination.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define PARTIAL ".part-"
#define READY ".ready-"
#define KEPT ".kept-"
#define RUNNING ".running-"
#define WITNESS_HEADING "sumsight staging 1\n"

struct staged_name staging_partial_name(const char *path, int64_t size, int64_t time, const char *listed)
{
    struct staged_name name;
    char *facts = xformat("%" PRId64 " %" PRId64 " %s/%s", size, time, listed, path);
    snprintf(name.text, sizeof name.text, PARTIAL "%s", token_of(span_of(facts)).text);
    free(facts);
    return name;
}

static struct staged_name name_of(const char *kind, const char *token)
{
    struct staged_name name;
    snprintf(name.text, sizeof name.text, "%s%.32s", kind, token);
    return name;
}

struct staged_name staging_ready_name(const char *token)
{
    return name_of(READY, token);
}

struct staged_name staging_kept_name(struct token token)
{
    return name_of(KEPT, token.text);
}

struct staged_name staging_running_name(const char *token)
{
    return name_of(RUNNING, token);
}

static bool find_staging_id(const struct destination *to, bool create, struct token *found, struct error *err)
{
    char *path = path_join(to->staging_path, ".witness");
    struct buffer text = { 0 };
    bool ok = marker_read_file(path, &text, err);
    if (ok && !text.length && create) {
        buffer_format(&text, WITNESS_HEADING "%s\n", token_random().text);
        ok = marker_write_file(path, text.data, false, err);
    }
    struct span id = span_trim(span_from(span_of(text.data), strlen(WITNESS_HEADING)));
    if (span_starts_nocase(span_of(text.data), WITNESS_HEADING) && id.length == 32)
        memcpy(found->text, id.at, id.length);
    else if (ok && text.length)
        ok = FAIL(err, 0, "%s is damaged, or from a newer release; remove it", path);
    buffer_free(&text);
    free(path);
    return ok;
}

char *staging_path_of(const char *destination, struct token owner)
{
    char *below = xformat(STAGING_FOLDER "/.%.16s", owner.text), *path = path_join(destination, below);
    free(below);
    return path;
}

bool staging_open(struct destination *to, const char *path, struct token owner, bool create, struct token *id,
                  struct error *err)
{
    char *staging = staging_path_of(path, owner);
    bool is_open = !create || destination_open(to, path, staging, err);
    if (!create) {
        to->path = xstrdup(path);
        to->staging_path = xstrdup(staging);
    }
    free(staging);
    return is_open && find_staging_id(to, create, id, err);
}

int staging_stat(const struct destination *to, const char *name)
{
    struct stat status;
    char *path = path_join(to->staging_path, name);
    int errnum = lstat(path, &status) ? errno : 0;
    free(path);
    return errnum;
}

struct sweep {
    const struct map *keep;
    bool partials_too;
};

static void sweep_file(void *context, int folder_fd, const char *text)
{
    const struct sweep *sweep = context;
    struct span name = span_of(text);
    if ((span_starts_nocase(name, READY) || span_starts_nocase(name, KEPT) ||
         span_starts_nocase(name, RUNNING) || (sweep->partials_too && span_starts_nocase(name, PARTIAL))) &&
        !map_get(sweep->keep, name.at, name.length))
        unlinkat(folder_fd, text, 0);
}

/* A failure costs only space, until the next run. */
void staging_sweep(const struct destination *to, const struct map *keep, bool partials_too)
{
    staging_visit(to->staging_fd, sweep_file, &(struct sweep){ keep, partials_too });
}

void staging_add_short_name(struct buffer *out, struct span name, size_t limit)
{
    while (limit && limit < name.length && ((unsigned char)name.at[limit] & 0xc0) == 0x80)
        limit--;
    buffer_add(out, name.at, MIN(limit, name.length));
}

static bool write_cause(const char *kept, const char *feed, const struct intake_result *why,
                        struct error *err)
{
    struct label now = label_time(time(NULL));
    const char *const lines[][2] = { { "feed", feed },          { "path", why->path },
                                     { "time", now.text },      { "sha256", why->sha256 },
                                     { "reason", why->reason }, { "cause", why->cause } };
    struct buffer text = { 0 };
    buffer_text(&text, "sumsight quarantine 1");
    for (size_t i = 0; i < COUNT(lines); i++) {
        if (!lines[i][1])
            continue;
        buffer_format(&text, "\n%s: ", lines[i][0]);
        text_escape(&text, span_of(lines[i][1]), false);
    }
    buffer_char(&text, '\n');
    char *path = xformat("%s.why", kept);
    bool written = marker_write_file(path, text.data, true, err);
    free(path);
    buffer_free(&text);
    return written;
}

bool staging_quarantine(const struct destination *to, const char *name, const char *feed, const char *group,
                        const struct intake_result *why, char **kept, struct error *err)
{
    char *folder = path_join(to->path, OWN_PREFIX "quarantine"),
         *key = xformat("%s\n%s%s", feed, why->path, group);
    struct buffer path = { 0 };
    buffer_format(&path, "%s/%.12s-", folder, token_of(span_of(key)).text);
    staging_add_short_name(&path, span_of(path_base(why->path)), NAME_LIMIT - 20);
    *kept = path.data;
    bool ok =
        (path_make_folders(folder, 0777) || FAIL(err, errno, "cannot make the folder %s", folder)) &&
        write_cause(*kept, feed, why, err) &&
        (!renameat(to->staging_fd, name, AT_FDCWD, *kept) || FAIL(err, errno, "cannot write %s", *kept));
    free(key);
    free(folder);
    return ok;
}
