/* The headers that prove who is asking: basic authentication, and the user's own. No message holds a header's
 * text. */
#include "web.h"

#include <string.h>

#define HEADER_NAME_MARKS "!#$%&'*+-.^_`|~"
/* These would change which bytes the server sends, or where the request goes. */
#define RESERVED_HEADERS \
    "Host Range If-Range If-Match If-None-Match If-Modified-Since If-Unmodified-Since Accept-Encoding " \
    "Content-Length Transfer-Encoding Connection"

static bool is_header(struct span name, struct span value)
{
    bool is_valid = name.length && value.length;
    for (size_t i = 0; i < name.length; i++)
        is_valid &= char_is_alphanumeric(name.at[i]) || strchr(HEADER_NAME_MARKS, name.at[i]);
    for (size_t i = 0; i < value.length; i++)
        is_valid &= ((unsigned char)value.at[i] >= ' ' && value.at[i] != 0x7f) || value.at[i] == '\t';
    return is_valid;
}

static void add_header(struct server *server, struct web *web, struct span name, struct span value)
{
    char *header = xformat("%.*s: %.*s", (int)name.length, name.at, (int)value.length, value.at);
    PUSH(web->secret_headers, arena_text(&web->text, header));
    server_hide_secret(server, strrchr(header, ' ') + 1); /* the token, without "Bearer" */
    free(header);
}

static bool add_headers(struct server *server, struct web *web, struct span rest, const char *origin,
                        struct error *err)
{
    for (size_t number = 1; rest.length; number++) {
        struct span value = span_trim(span_split(&rest, '\n'));
        if (!value.length || value.at[0] == '#')
            continue;
        struct span name = span_trim(span_split(&value, ':'));
        if (!is_header(name, span_trim(value)))
            return FAIL(err, 0, "%s, line %zu: write a header as Name: value, such as X-API-Key: KEY", origin,
                        number);
        if (span_among_nocase(name, RESERVED_HEADERS))
            return FAIL(err, 0, "%s, line %zu: sumsight sets the header %.*s itself", origin, number,
                        (int)name.length, name.at);
        add_header(server, web, name, span_trim(value));
    }
    return web->secret_headers.count || FAIL(err, 0, "%s holds no header", origin);
}

static bool add_given_headers(struct server *server, struct web *web, struct error *err)
{
    const char *path = server->options.header_file, *given = getenv(HEADER_VARIABLE);
    if (!path)
        return !given || !*given || add_headers(server, web, span_of(given), HEADER_VARIABLE, err);
    struct buffer text = { 0 };
    bool ok = secret_file_read(path, &text, err) &&
              add_headers(server, web, span_of(buffer_string(&text)), path, err);
    buffer_free(&text);
    return ok;
}

static bool add_basic_authentication(struct server *server, struct web *web, struct error *err)
{
    if (strchr(server->address.user, ':'))
        return FAIL(err, 0, "a user name with a colon in it cannot be sent to a web server");
    EACH (i, web->secret_headers)
        if (span_starts_nocase(span_of(web->secret_headers.items[i]), "Authorization:"))
            return true;
    struct buffer value = { 0 };
    char *pair = xformat("%s:%s", server->address.user, server->password ? server->password : "");
    buffer_text(&value, "Basic ");
    text_base64(&value, pair, strlen(pair));
    add_header(server, web, span_of("Authorization"), span_of(value.data));
    buffer_free(&value);
    free(pair);
    return true;
}

bool web_find_credentials(struct server *server, struct web *web, struct error *err)
{
    const struct store_options *options = &server->options;
    struct span authority = url_authority(server->store.location);
    bool names_user = span_index(authority, '@') < authority.length;
    bool may_send = url_is_encrypted(web->origin) || options->allow_cleartext;
    if (!add_given_headers(server, web, err))
        return false;
    if (!may_send && (web->secret_headers.count || names_user || options->netrc))
        return FAIL(err, 0,
                    "http:// would send the %s in clear; use https://, or --allow-cleartext if you trust the "
                    "network",
                    web->secret_headers.count ? "header" : "password");
    if (!server->address.user)
        return true;
    if (!server->password)
        return FAIL(err, 0, "there is no password for this user; give it in --password-file, ~/.netrc or %s",
                    PASSWORD_VARIABLE);
    /* That entry may be meant for the host's FTP server, and the page may well be public. */
    web->withholds_password = !may_send;
    return !may_send || add_basic_authentication(server, web, err);
}

void web_explain_refused_login(const struct server *server, struct error *err)
{
    const struct web *web = web_of(server);
    const char *host = server->address.host;
    if (web->withholds_password)
        error_set(err, 0,
                  "%s asks for a login (401), and http:// would send the password in clear; use https://, or "
                  "--allow-cleartext if you trust the network",
                  host);
    else if (web->secret_headers.count)
        error_set(err, 0, "%s refuses the login (401); check the %s", host,
                  server->address.user ? "user name and the password" : "header and its key");
    else
        error_set(err, 0,
                  "%s asks for a login (401); write the URL as https://USER@%s/ and give the password in "
                  "--password-file, or give a key in --header-file",
                  host, host);
}
