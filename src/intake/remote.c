/* What all sources share: retries, resumption, the rate limit, and keeping the password out of messages. */
#include "remote.h"

#include <errno.h>
#include <string.h>

#define LONGEST_PAUSE_SECONDS 60
#define FAILED_PATH_LIMIT 2
#define SHORTEST_HIDDEN 4 /* blanking a shorter password wherever it occurs would give it away */

static const struct transport *const transports[] = { &folder_transport, &sftp_transport, &ftp_transport };

bool remote_open(struct remote *remote, const char *stream, const struct access *access, struct error *err)
{
    *remote = (struct remote){ .access = access };
    throttle_open(&remote->throttle, access->bytes_per_second);
    if (!address_parse(stream, &remote->address, err))
        return false;
    const char *scheme = remote->address.scheme;
    for (size_t i = 0; i < COUNT(transports); i++)
        if (scheme ? span_among_nocase(span_of(scheme), transports[i]->schemes)
                   : transports[i] == &folder_transport)
            remote->transport = transports[i];
    return remote->transport ||
           FAIL(err, 0, "a source is a folder, or starts with sftp://, ftp:// or ftps://, not %s://", scheme);
}

bool remote_find_password(struct remote *remote, struct error *err)
{
    return !remote->address.scheme || password_find(remote->access, &remote->address, &remote->password, err);
}

void remote_close(struct remote *remote)
{
    if (!remote->access)
        return;
    if (remote->state)
        remote->transport->close(remote);
    throttle_close(&remote->throttle);
    address_free(&remote->address);
    free(remote->password);
    *remote = (struct remote){ 0 };
}

/* A server may repeat what it was sent. */
static void hide_password(const struct remote *remote, struct error *err)
{
    size_t length = remote->password ? strlen(remote->password) : 0;
    for (char *at = err->text; length >= SHORTEST_HIDDEN && (at = strstr(at, remote->password)); at += 3) {
        memmove(at + 3, at + length, strlen(at + length) + 1);
        memset(at, '*', 3);
    }
}

/* It may be meant, so it is not trimmed. */
static void mention_stray_blank(const struct remote *remote, struct error *err)
{
    if (remote->password && span_trim(span_of(remote->password)).length < strlen(remote->password))
        error_set(err, 0, "%s (note that the password starts or ends with a space)", err->text);
}

/* After a failure: whether to try again. If so, it has waited for a time that grows with *tries. */
static bool remote_retry(struct remote *remote, int *tries, struct error *err)
{
    hide_password(remote, err);
    if (remote->given_up)
        return false;
    if (remote->fault == FAULT_PERMANENT)
        mention_stray_blank(remote, err);
    if (remote->fault == FAULT_TRANSIENT && *tries < remote->access->retries) {
        clock_sleep(MIN(0.5 * (1 << MIN(*tries, 10)), LONGEST_PAUSE_SECONDS));
        ++*tries;
        return true;
    }
    /* One file that always breaks the connection must not hold up the others, but a dead server must not
     * cost every file its retries. */
    remote->failed_paths = remote->fault == FAULT_TRANSIENT ? remote->failed_paths + 1 : 0;
    remote->given_up = remote->fault == FAULT_PERMANENT || remote->failed_paths >= FAILED_PATH_LIMIT;
    remote->last_error = *err;
    return false;
}

static bool is_usable(struct remote *remote, struct error *err)
{
    remote->fault = FAULT_OF_PATH;
    return !remote->given_up ||
           REMOTE_FAIL(remote, FAULT_PERMANENT, err, 0, "not tried: %s", remote->last_error.text);
}

static void stop_active(struct remote *remote)
{
    if (remote->active)
        remote->transport->stop(remote);
    remote->active = NULL;
}

void remote_listing_free(struct remote_listing *listing)
{
    free(listing->entries.items);
    arena_free(&listing->text);
    *listing = (struct remote_listing){ 0 };
}

bool remote_list(struct remote *remote, const char *path, struct remote_listing *listing, struct error *err)
{
    int tries = 0;
    stop_active(remote);
    do {
        if (is_usable(remote, err) && remote->transport->list(remote, path, listing, err)) {
            remote->failed_paths = 0;
            return true;
        }
        remote_listing_free(listing);
    } while (remote_retry(remote, &tries, err));
    return false;
}

typedef bool question_fn(struct remote *remote, const char *path, struct remote_entry *entry,
                         struct error *err);

static bool ask(struct remote *remote, question_fn *question, const char *path, struct remote_entry *entry,
                struct error *err)
{
    int tries = 0;
    stop_active(remote);
    do {
        *entry = (struct remote_entry){ .kind = NODE_ABSENT, .size = -1 };
        if (is_usable(remote, err) && question(remote, path, entry, err))
            return true;
    } while (remote_retry(remote, &tries, err));
    return false;
}

bool remote_stat(struct remote *remote, const char *path, struct remote_entry *entry, struct error *err)
{
    return ask(remote, remote->transport->stat, path, entry, err);
}

int64_t remote_exact_time(struct remote *remote, const char *path)
{
    struct remote_entry entry;
    return ask(remote, remote->transport->exact_time, path, &entry, &(struct error){ 0 }) ? entry.time : 0;
}

void remote_prefetch(struct remote *remote, const struct remote_file *file)
{
    if (remote->transport->prefetch && remote->state && !remote->given_up)
        remote->transport->prefetch(remote, file);
}

static ssize_t read_once(struct download *download, void *data, size_t size, struct error *err)
{
    struct remote *remote = download->remote;
    if (!is_usable(remote, err))
        return -1;
    if (remote->active != download) {
        stop_active(remote);
        remote->active = download;
        if (!remote->transport->start(remote, &download->file, download->offset, err))
            return -1;
    }
    ssize_t got = remote->transport->read(remote, data, size, err);
    int64_t left = download->file.size - download->offset;
    if (download->file.size >= 0 && (got > left || (!got && left))) {
        (void)REMOTE_FAIL(remote, FAULT_CHANGED, err, 0, STILL_CHANGING);
        return -1;
    }
    return got;
}

static ssize_t read_download(struct stream *stream, void *data, size_t size, struct error *err)
{
    struct download *download = (struct download *)stream;
    struct remote *remote = download->remote;
    /* In small steps, so that a slow rate does not look to the server like a dead client. */
    if (remote->access->bytes_per_second)
        size = MIN(size, (size_t)remote->access->bytes_per_second / 8 + 1);
    ssize_t got;
    while ((got = read_once(download, data, size, err)) < 0) {
        stop_active(remote);
        download->changed = remote->fault == FAULT_CHANGED;
        if (!remote_retry(remote, &download->tries, err)) {
            download->interrupted =
                remote->fault == FAULT_TRANSIENT || (err->errnum && err->errnum != EACCES);
            return -1;
        }
    }
    download->offset += got;
    download->tries = got ? 0 : download->tries;
    remote->failed_paths = got ? remote->failed_paths : 0;
    throttle_admit(&remote->throttle, (size_t)got);
    return got;
}

struct download download_of(struct remote *remote, const struct remote_file *file, int64_t offset)
{
    return (struct download){ { read_download }, remote, *file, offset };
}

void download_close(struct download *download)
{
    if (download->remote->active == download)
        stop_active(download->remote);
}
