#include "ssh.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define MESSAGE_LIMIT (64 * KIB)
#define PARTING_SECONDS 0.1 /* for ssh to pass on the last requests */

/* ssh splits an option's value at spaces, and expands what follows a percent sign. */
static void add_path_option(struct child *child, const char *option, const char *path)
{
    struct buffer word = { 0 };
    buffer_format(&word, "-o%s=\"", option);
    for (; *path; path++) {
        if (strchr("%\"\\", *path))
            buffer_char(&word, *path == '%' ? '%' : '\\');
        buffer_char(&word, *path);
    }
    child_add_argument(child, "%s\"", word.data);
    buffer_free(&word);
}

/* Nothing but that file may vouch for the host. Some versions of ssh lack some of these options. */
static void pin_host_key(struct child *child, const char *known_hosts)
{
    static const char *const options[] = { "IgnoreUnknown=*", "GlobalKnownHostsFile=/dev/null",
                                           "KnownHostsCommand=none", "VerifyHostKeyDNS=no",
                                           "GSSAPIKeyExchange=no" };
    add_path_option(child, "UserKnownHostsFile", known_hosts);
    for (size_t i = 0; i < COUNT(options); i++)
        child_add_argument(child, "-o%s", options[i]);
}

/* Options on the command line come before the user's configuration, so these hold whatever that says. */
void ssh_add_arguments(struct child *child, const struct server *server)
{
    static const char *const fixed[] = {
        "-oStrictHostKeyChecking=yes",
        "-oNoHostAuthenticationForLocalhost=no",
        "-oUpdateHostKeys=no",
        "-oForwardAgent=no",
        "-oForwardX11=no",
        "-oClearAllForwardings=yes",
        "-oPermitLocalCommand=no",
        "-oRemoteCommand=none",
        "-oRequestTTY=no",
        "-oControlMaster=no",
        "-oControlPath=none", /* a shared connection has not been checked against our known hosts */
        "-oLogLevel=ERROR",
    };
    const struct store_options *options = &server->options;
    const struct address *address = &server->address;
    for (size_t i = 0; i < COUNT(fixed); i++)
        child_add_argument(child, "%s", fixed[i]);
    /* This program gives up first, but may be killed before it can end ssh. */
    child_add_argument(child, "-oConnectTimeout=%d", (int)MIN(options->timeout_seconds, 86400) + 10);
    if (options->ssh_config)
        child_add_argument(child, "-F%s", options->ssh_config);
    if (options->ssh_key) {
        add_path_option(child, "IdentityFile", options->ssh_key);
        child_add_argument(child, "-oIdentitiesOnly=yes");
    }
    if (options->known_hosts)
        pin_host_key(child, options->known_hosts);
    if (address->user)
        child_add_argument(child, "-l%s", address->user);
    if (address->port)
        child_add_argument(child, "-p%s", address->port);
    const char *const last[] = { "-s", "--", address->host, "sftp" };
    for (size_t i = 0; i < COUNT(last); i++)
        child_add_argument(child, "%s", last[i]);
}

static void gather_messages(struct ssh *ssh)
{
    char block[4 * KIB];
    ssize_t got = -1;
    while (ssh->message_fd >= 0 && (got = recv(ssh->message_fd, block, sizeof block, MSG_DONTWAIT)) > 0)
        if (ssh->messages.length < MESSAGE_LIMIT)
            buffer_add(&ssh->messages, block, (size_t)got);
    if (!got) {
        close(ssh->message_fd);
        ssh->message_fd = -1;
    }
}

static void explain_end(struct ssh *ssh, struct error *err)
{
    static const char *const refusals[] = { "Permission denied",  "authentication failures",
                                            "subsystem request",  "ad configuration",
                                            "user config file",   "Bad owner",
                                            "Unable to negotiate" };
    struct server *server = ssh->server;
    const char *host = server->address.host;
    if (child_wait(ssh->pid, 2, &(int){ 0 })) /* it may have last words */
        ssh->pid = 0;
    gather_messages(ssh);
    const char *all = buffer_string(&ssh->messages);
    struct buffer said = { 0 };
    for (struct span rest = span_of(all); rest.length;) {
        struct span line = span_trim(span_split(&rest, '\n'));
        if (line.length && line.at[0] != '@')
            buffer_format(&said, "%s%.*s", said.length ? " " : "", (int)line.length, line.at);
    }
    server->fault = FAULT_TRANSIENT;
    for (size_t i = 0; i < COUNT(refusals); i++)
        server->fault = strstr(all, refusals[i]) ? FAULT_PERMANENT : server->fault;
    if (strstr(all, "IDENTIFICATION HAS CHANGED") || strstr(all, "REVOKED"))
        (void)SERVER_FAIL(server, FAULT_PERMANENT, err, 0,
                          "the host key of %s has changed; if the vendor confirms the new one, put it in "
                          "known_hosts in place of the old",
                          host);
    else if (strstr(all, "Host key verification failed"))
        (void)SERVER_FAIL(server, FAULT_PERMANENT, err, 0,
                          "the host key of %s is unknown; connect once with sftp and compare its fingerprint "
                          "with the vendor's, or give --known-hosts",
                          host);
    else if (server->secret_kind == SECRET_PASSPHRASE && strstr(all, "Permission denied"))
        error_set(err, 0,
                  "%s refuses the key, or its passphrase is wrong: %s The passphrase was not tried as a "
                  "password; to "
                  "log in by password, leave out --ssh-key, or set PubkeyAuthentication no",
                  host, said.data);
    else
        error_set(err, 0, "the connection to %s failed: %s", host, said.length ? said.data : "it was closed");
    buffer_free(&said);
}

void ssh_send(struct ssh *ssh)
{
    struct buffer *queued = &ssh->queued;
    ssize_t sent =
        queued->length ? send(ssh->fd, queued->data, queued->length, MSG_DONTWAIT | MSG_NOSIGNAL) : 0;
    if (sent > 0)
        memmove(queued->data, queued->data + sent, queued->length - (size_t)sent);
    if (sent > 0 || (sent < 0 && errno == EPIPE))
        buffer_cut(queued, sent > 0 ? queued->length - (size_t)sent : 0);
}

bool ssh_has_input(struct ssh *ssh, double seconds)
{
    ssh_send(ssh);
    return poll(&(struct pollfd){ ssh->fd, POLLIN, 0 }, 1, (int)(seconds * 1000)) > 0;
}

static ssize_t read_ssh(struct stream *stream, void *data, size_t size, struct error *err)
{
    struct ssh *ssh = (struct ssh *)stream;
    struct server *server = ssh->server;
    for (double deadline = clock_seconds() + (double)server->options.timeout_seconds;;) {
        ssh_send(ssh);
        ssize_t got = recv(ssh->fd, data, size, MSG_DONTWAIT);
        if (got > 0)
            return got;
        if (!got || (errno != EAGAIN && errno != EINTR)) {
            explain_end(ssh, err);
            return -1;
        }
        double left = deadline - clock_seconds();
        if (left <= 0) {
            (void)SERVER_FAIL(server, FAULT_TRANSIENT, err, 0, "timed out: %s gave no answer for %s second%s",
                              server->address.host, label_count(server->options.timeout_seconds).text,
                              label_plural(server->options.timeout_seconds));
            return -1;
        }
        struct pollfd waits[] = { { ssh->fd, (short)(POLLIN | (ssh->queued.length ? POLLOUT : 0)), 0 },
                                  { ssh->message_fd, POLLIN, 0 } };
        if (poll(waits, COUNT(waits), (int)(MIN(left, 60) * 1000) + 1) > 0 && waits[1].revents)
            gather_messages(ssh);
    }
}

/* Sockets rather than pipes, so that writing to an ssh that has ended raises no signal. */
bool ssh_open(struct ssh *ssh, struct server *server, struct error *err)
{
    int data[2] = { -1, -1 }, messages[2] = { -1, -1 };
    bool made = !socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, data) &&
                !socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, messages);
    *ssh = (struct ssh){ { read_ssh }, server, 0, data[0], messages[0], -1 };
    if (!made) {
        error_set(err, errno, "cannot start ssh");
    } else if (!server->password || ssh_secret_open(&ssh->secret_fd, server, err)) {
        struct child child = { .fds = { data[1], data[1], messages[1] }, .own_session = true };
        setsockopt(data[1], SOL_SOCKET, SO_SNDBUF, &(int){ 2 * MIB }, sizeof(int));
        child_add_argument(&child, "ssh");
        if (server->password)
            ssh_secret_offer(&child, ssh->secret_fd, server->secret_kind);
        else
            child_add_argument(&child, "-oBatchMode=yes");
        ssh_add_arguments(&child, server);
        ssh->pid = child_start(&child, err);
    }
    if (data[1] >= 0)
        close(data[1]);
    if (messages[1] >= 0)
        close(messages[1]);
    server->fault = ssh->pid ? server->fault : FAULT_PERMANENT;
    return ssh->pid;
}

void ssh_hang_up(struct ssh *ssh)
{
    if (ssh->fd < 0)
        return;
    ssh_send(ssh);
    close(ssh->fd);
    ssh->fd = -1;
    ssh->hung_up_at = clock_seconds();
}

void ssh_kill(struct ssh *ssh)
{
    if (ssh->pid)
        child_kill(ssh->pid);
    ssh->pid = 0;
}

void ssh_close(struct ssh *ssh)
{
    ssh_hang_up(ssh);
    if (ssh->message_fd >= 0)
        close(ssh->message_fd);
    if (ssh->secret_fd >= 0)
        close(ssh->secret_fd);
    double patience = MAX(ssh->hung_up_at + PARTING_SECONDS - clock_seconds(), 0);
    if (ssh->pid && !child_wait(ssh->pid, patience, &(int){ 0 }))
        ssh_kill(ssh);
    buffer_free(&ssh->queued);
    buffer_free(&ssh->messages);
}
