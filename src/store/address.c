/* scheme://[user@]host[:port][/path]. "?" and "#" are ordinary characters, except on the web. */
#include "server.h"

#include <string.h>

static char *decoded(struct span text)
{
    struct buffer plain = { 0 };
    text_percent_decode(&plain, text);
    return plain.data;
}

static bool is_made_of(const char *text, const char *others)
{
    for (const char *c = text; *c; c++)
        if (!char_is_letter(*c) && !char_is_digit(*c) && !strchr(others, *c))
            return false;
    return *text && *text != '-';
}

/* ssh may put the user and the host into the shell commands of its configuration. */
static bool is_plain_user(const char *user)
{
    for (const char *c = user; *c; c++)
        if ((unsigned char)*c < ' ' || strchr("'\"`;&|<>(){}\x7f", *c))
            return false;
    return *user && *user != '-';
}

static bool parse_host(struct span text, struct address *address)
{
    bool bracketed = span_starts_nocase(text, "[");
    size_t end = bracketed ? span_index(text, ']') + 1 : span_index(text, ':');
    if (end > text.length)
        return false;
    struct span rest = span_from(text, end);
    int64_t port = 0;
    address->host = xformat("%.*s", (int)end - 2 * bracketed, text.at + bracketed);
    if (rest.length && !(rest.at[0] == ':' && span_number(span_from(rest, 1), &port) && port && port < 65536))
        return false;
    address->port = port ? xformat("%d", (int)port) : NULL;
    return is_made_of(address->host, bracketed ? ":.%" : "._-");
}

/* Elsewhere a place's path is tidied, and would then name other keys. */
static bool check_bucket(const struct address *address, struct error *err)
{
    char *path = xformat("%s/", address->path);
    struct span inner = span_strip(span_of(path), "", "/");
    bool is_odd = span_find(inner, "//") < inner.length || strstr(path, "/./") || strstr(path, "/../");
    free(path);
    if (address->user || address->port || strchr(address->host, ':'))
        return FAIL(err, 0,
                    "the address is not of the form s3://bucket/prefix; name a server with --endpoint-url");
    return !is_odd || FAIL(err, 0, "a bucket's prefix cannot have an empty part, \".\" or \"..\"");
}

bool address_parse(const char *url, struct address *address, struct error *err)
{
    *address = (struct address){ 0 };
    struct span rest = span_of(url);
    size_t scheme_end = span_find(rest, "://");
    address->scheme = xformat("%.*s", (int)scheme_end, url);
    rest = span_from(rest, scheme_end + 3);
    struct span authority = span_to(rest, span_index(rest, '/'));
    size_t at = span_last_index(authority, '@');
    bool has_user = at < authority.length;
    struct span user = span_to(authority, has_user ? at : 0);
    if (span_index(user, ':') < user.length)
        return FAIL(err, 0,
                    "a password in the address can be seen by every user of this machine; give it in "
                    "--password-file, ~/.netrc or " PASSWORD_VARIABLE);
    if (store_is_on_web(url) && strpbrk(url, "?#"))
        return FAIL(
            err, 0,
            "a URL with \"?\" or \"#\" is not taken, since a query may be a secret and places are recorded; "
            "give a key in --header-file, or write those characters of a name as %%3F and %%23");
    address->user = has_user ? decoded(user) : NULL;
    bool is_bucket = store_is_bucket(url);
    address->path =
        is_bucket ? xstrdup(rest.at + authority.length) : decoded(span_from(rest, authority.length));
    if (!parse_host(span_from(authority, has_user ? at + 1 : 0), address) ||
        (has_user && span_equals_nocase(span_of(address->scheme), "sftp") && !is_plain_user(address->user)))
        return FAIL(err, 0, "the address is not of the form %s://%s", address->scheme,
                    is_bucket ? "bucket/prefix" : "[user@]host[:port]/folder");
    return !is_bucket || check_bucket(address, err);
}

void address_free(struct address *address)
{
    free(address->scheme);
    free(address->user);
    free(address->host);
    free(address->port);
    free(address->path);
}

char *store_canonical_place(const char *text)
{
    struct address address = { 0 };
    struct buffer out = { 0 };
    bool parsed = store_is_url(text) && address_parse(text, &address, &(struct error){ 0 });
    char *real = store_is_url(text) ? NULL : realpath(text, NULL);
    if (parsed && store_is_bucket(text)) {
        struct span prefix = span_strip(span_of(address.path), "", "/");
        buffer_format(&out, BUCKET_SCHEME "%s%.*s", address.host, (int)prefix.length, prefix.at);
    } else if (parsed) {
        bool is_sftp = span_equals_nocase(span_of(address.scheme), "sftp");
        const char *scheme = is_sftp ? "sftp" : "ftp", *usual_port = is_sftp ? "22" : "21";
        if (store_is_on_web(text)) {
            bool is_encrypted = span_equals_nocase(span_of(address.scheme), "https");
            scheme = is_encrypted ? "https" : "http";
            usual_port = is_encrypted ? "443" : "80";
        }
        buffer_format(&out, "%s://%s%s", scheme, address.user ? address.user : "", address.user ? "@" : "");
        for (const char *c = address.host; *c; c++)
            buffer_char(&out, char_to_lower(*c));
        buffer_format(&out, ":%s%s", address.port ? address.port : usual_port, address.path);
        while (span_ends_nocase(span_of(out.data), "/") || span_ends_nocase(span_of(out.data), "/."))
            buffer_cut(&out, out.length - 1);
    } else {
        buffer_text(&out, real ? real : text);
    }
    free(real);
    address_free(&address);
    return buffer_string(&out);
}
