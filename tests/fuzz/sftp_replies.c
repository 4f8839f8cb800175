/* All that an SFTP server sends while a folder is listed and its links are followed. */
#include "../../src/store/sftp/sftp.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct server server = { .address.host = "host" };
    struct span_stream replies = span_stream((struct span){ (const char *)data, size });
    struct sftp_connection connection = {
        .ssh = { .server = &server, .fd = -1, .message_fd = -1, .secret_fd = -1 }, .is_openssh = true
    };
    struct server_listing listing = { 0 };
    struct error err;
    char *top = NULL;
    connection.end = &connection.unanswered;
    reader_open(&connection.reader, &replies.stream);
    if (sftp_real_path(&connection, ".", &top, &err))
        sftp_folder_finish(sftp_folder_open(&connection, top, "", size % 2), &listing, &err);
    free(top);
    server_listing_free(&listing);
    sftp_disconnect(&connection);
    return 0;
}
