/* Where a password comes from: a file, the environment, or netrc, in that order. */
#include "server.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define SECRET_FILE_LIMIT MIB

bool secret_file_read(const char *path, struct buffer *text, struct error *err)
{
    struct fd_stream file = fd_stream(open(path, O_RDONLY | O_CLOEXEC));
    if (file.fd < 0)
        return FAIL(err, errno, "cannot read %s", path);
    struct reader bytes, decoded;
    reader_open(&bytes, &file.stream);
    struct decoder *decoder = decoder_open(&bytes, NULL);
    reader_open(&decoded, decoder_stream(decoder));
    struct span all = reader_peek(&decoded, SECRET_FILE_LIMIT + 1);
    buffer_add(text, all.at, all.length);
    bool ok = decoded.failed ? FAIL(err, 0, "%s: %s", path, decoded.error.text)
                             : (all.length <= SECRET_FILE_LIMIT && span_index(all, '\0') == all.length) ||
                                   FAIL(err, 0, "%s is not text, or is larger than the limit of 1 MiB", path);
    reader_close(&decoded);
    decoder_close(decoder);
    reader_close(&bytes);
    close(file.fd);
    return ok;
}

static bool from_file(const char *path, char **password, struct error *err)
{
    struct buffer text = { 0 };
    bool ok = secret_file_read(path, &text, err);
    const char *line = buffer_string(&text) + strspn(text.data, "\r\n");
    *password = xformat("%.*s", (int)strcspn(line, "\r\n"), line);
    buffer_free(&text);
    return ok && (**password || FAIL(err, 0, "%s holds no password", path));
}

/* A word, or a quoted one with backslash escapes. */
static bool next_word(struct span *rest, struct buffer *word)
{
    while (rest->length && char_is_blank(rest->at[0]))
        *rest = span_from(*rest, 1);
    bool quoted = span_starts_nocase(*rest, "\""), any = rest->length;
    size_t i = quoted;
    for (buffer_cut(word, 0); i < rest->length && (quoted ? rest->at[i] != '"' : !char_is_blank(rest->at[i]));
         i++) {
        i += quoted && rest->at[i] == '\\' && i + 1 < rest->length;
        buffer_char(word, rest->at[i]);
    }
    *rest = span_from(*rest, i + quoted);
    return any;
}

/* The words that follow one "machine" or "default". */
struct stanza {
    bool applies;
    struct buffer login, password;
};

static bool stanza_fits(const struct stanza *stanza, const struct address *address)
{
    return stanza->applies && stanza->password.length &&
           (!address->user || !stanza->login.length || !strcmp(address->user, stanza->login.data));
}

static void find_stanza(struct span rest, const struct address *address, struct stanza *stanza)
{
    struct buffer word = { 0 };
    while (next_word(&rest, &word)) {
        bool is_machine = span_equals_nocase(span_of(word.data), "machine");
        if (is_machine || span_equals_nocase(span_of(word.data), "default")) {
            if (stanza_fits(stanza, address))
                break;
            /* The default entry is for anonymous FTP, and is not to be tried on every other server. */
            stanza->applies =
                is_machine ? next_word(&rest, &word) && span_equals_nocase(span_of(word.data), address->host)
                           : span_among_nocase(span_of(address->scheme), "ftp ftps");
            buffer_cut(&stanza->login, 0);
            buffer_cut(&stanza->password, 0);
        } else if (span_among_nocase(span_of(word.data), "login user")) {
            next_word(&rest, &stanza->login);
        } else if (span_among_nocase(span_of(word.data), "password passwd")) {
            next_word(&rest, &stanza->password);
        } else if (span_equals_nocase(span_of(word.data), "account")) {
            next_word(&rest, &word);
        } else if (span_equals_nocase(span_of(word.data), "macdef")) { /* it ends at an empty line */
            for (span_split(&rest, '\n'); span_trim(span_split(&rest, '\n')).length;)
                continue;
        } else if (*word.data == '#') {
            span_split(&rest, '\n');
        }
    }
    buffer_free(&word);
}

static bool from_netrc(const char *path, struct address *address, char **password, struct error *err)
{
    struct buffer text = { 0 };
    struct stanza stanza = { 0 };
    bool ok = secret_file_read(path, &text, err);
    if (ok)
        find_stanza(span_of(text.data), address, &stanza);
    if (stanza_fits(&stanza, address)) {
        *password = xstrdup(stanza.password.data);
        if (!address->user && stanza.login.length)
            address->user = xstrdup(stanza.login.data);
    }
    buffer_free(&stanza.login);
    buffer_free(&stanza.password);
    buffer_free(&text);
    return ok;
}

static bool find_anywhere(const struct store_options *options, struct address *address, char **password,
                          struct error *err)
{
    const char *given = getenv(PASSWORD_VARIABLE), *home = getenv("HOME");
    if (options->password_file)
        return from_file(options->password_file, password, err);
    if (options->netrc)
        return from_netrc(options->netrc, address, password, err) &&
               (*password ||
                FAIL(err, 0, "%s has no password for this user of %s", options->netrc, address->host));
    if (given && *given)
        return (*password = xstrdup(given));
    char *usual = home && *home == '/' ? path_join(home, ".netrc") : NULL;
    bool ok = !usual || !path_exists(usual) || from_netrc(usual, address, password, err);
    free(usual);
    return ok;
}

bool password_find(const struct store_options *options, struct address *address, char **password,
                   struct error *err)
{
    /* In FTP, a line end would start another command. */
    return find_anywhere(options, address, password, err) &&
           (!((*password && strpbrk(*password, "\r\n")) ||
              (address->user && strpbrk(address->user, "\r\n"))) ||
            FAIL(err, 0, "the user name or password has a line end in it"));
}
