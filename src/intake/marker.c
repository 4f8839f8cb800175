/* The marker that ties a folder to one ledger. */
#include "destination.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define MARKER_HEADING "sumsight marker 1"

bool marker_read_file(const char *path, struct buffer *text, struct error *err)
{
    struct fd_stream file = fd_stream(open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    buffer_cut(text, 0);
    if (file.fd < 0)
        return errno == ENOENT || FAIL(err, errno, "cannot read %s", path);
    struct reader reader;
    reader_open(&reader, &file.stream);
    struct span all = reader_peek(&reader, 16 * KIB);
    buffer_add(text, all.at, all.length);
    bool ok = reader.failed ? FAIL(err, reader.error.errnum, "cannot read %s", path)
                            : all.length || FAIL(err, 0, "%s is empty; remove it", path);
    reader_close(&reader);
    close(file.fd);
    return ok;
}

bool marker_write_file(const char *path, const char *text, bool replace, struct error *err)
{
    struct output out;
    if (!output_open(&out, path, replace, err))
        return false;
    fputs(text, out.file);
    return output_commit(&out, err);
}

static bool parse(struct span rest, struct marker *marker, struct error *err)
{
    struct span heading = span_trim(span_split(&rest, '\n')), id = span_trim(span_split(&rest, '\n'));
    struct span place = span_trim(rest);
    if (!span_equals_nocase(heading, MARKER_HEADING) || id.length != 32 || !span_is_hex(id))
        return FAIL(err, 0,
                    "%s is damaged, or from a newer release; if this is the ledger that has always fed the "
                    "folder, remove that file",
                    marker->path);
    memcpy(marker->ledger_id.text, id.at, id.length);
    marker->ledger_path = xformat("%.*s", (int)place.length, place.at);
    return true;
}

bool marker_read(const char *folder, struct marker *marker, struct error *err)
{
    struct buffer text = { 0 };
    *marker = (struct marker){ .path = path_join(folder, OWN_PREFIX "ledger") };
    bool ok = marker_read_file(marker->path, &text, err) &&
              (!text.length || parse(span_of(text.data), marker, err));
    buffer_free(&text);
    return ok;
}

bool marker_admits(const struct marker *marker, const struct ledger *ledger, const char *ledger_path,
                   struct error *err)
{
    if (!*marker->ledger_id.text)
        return true;
    /* A ledger may be moved. A copy beside the original has its id too, but the two would drift apart. */
    if (ledger && !strcmp(marker->ledger_id.text, ledger_id(ledger)) &&
        (!strcmp(marker->ledger_path, ledger_path) || !path_exists(marker->ledger_path) ||
         path_is_same(marker->ledger_path, ledger_path)))
        return true;
    if (!strcmp(marker->ledger_path, ledger_path) || (!ledger && !path_exists(marker->ledger_path)))
        return FAIL(err, 0,
                    "this folder is fed by a ledger that is no longer at %s, and another would deliver "
                    "everything again; restore it, or give its new place with --ledger, or remove %s to "
                    "start afresh",
                    marker->ledger_path, marker->path);
    return FAIL(err, 0,
                "this folder is fed by another ledger, and %s would deliver everything again; give --ledger "
                "%s, or remove %s to start afresh",
                ledger_path, marker->ledger_path, marker->path);
}

bool marker_write(const struct marker *marker, const struct ledger *ledger, struct error *err)
{
    bool is_there = *marker->ledger_id.text;
    if (is_there && !strcmp(marker->ledger_path, ledger_path(ledger)))
        return true;
    char *text = xformat(MARKER_HEADING "\n%s\n%s\n", ledger_id(ledger), ledger_path(ledger));
    char *folder = path_folder(marker->path);
    struct marker rival = { 0 };
    bool ok = marker_write_file(marker->path, text, is_there, err) ||
              (err->errnum == EEXIST && marker_read(folder, &rival, err) && rival.ledger_path &&
               marker_admits(&rival, ledger, ledger_path(ledger), err));
    marker_free(&rival);
    free(folder);
    free(text);
    return ok;
}

void marker_free(struct marker *marker)
{
    free(marker->path);
    free(marker->ledger_path);
}
