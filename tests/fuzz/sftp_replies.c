/* All that an SFTP server sends while a folder is listed and its links are followed. */
#include "../../src/intake/sftp.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct access access = { 0 };
    struct remote remote = { .access = &access, .address.host = "host" };
    struct span_source replies = span_source((struct span){ (const char *)data, size });
    struct link link = { .ssh = { .remote = &remote, .fd = -1, .message_fd = -1, .secret_fd = -1 },
                         .is_openssh = true };
    struct remote_listing listing = { 0 };
    struct error err;
    char *top = NULL;
    link.end = &link.unanswered;
    reader_open(&link.reader, &replies.source);
    if (sftp_real_path(&link, ".", &top, &err))
        sftp_list_folder(&link, top, "", &listing, &err);
    free(top);
    remote_listing_free(&listing);
    link_close(&link);
    return 0;
}
