/* All that an SFTP server sends while a folder is listed and its links are followed. */
#include "../../src/intake/sftp.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct access access = { 0 };
    struct remote remote = { .access = &access, .address.host = "host" };
    struct span_stream replies = span_stream((struct span){ (const char *)data, size });
    struct sftp_connection connection = {
        .ssh = { .remote = &remote, .fd = -1, .message_fd = -1, .secret_fd = -1 }, .is_openssh = true
    };
    struct remote_listing listing = { 0 };
    struct error err;
    char *top = NULL;
    connection.end = &connection.unanswered;
    reader_open(&connection.reader, &replies.stream);
    if (sftp_real_path(&connection, ".", &top, &err))
        sftp_list_folder(&connection, top, "", &listing, &err);
    free(top);
    remote_listing_free(&listing);
    sftp_disconnect(&connection);
    return 0;
}
