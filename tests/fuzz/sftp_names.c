/* The body of an SFTP server's reply to READDIR: names, each with its attributes. */
#include "../../src/store/sftp/wire.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct server_listing listing = { 0 };
    bool ok = wire_names(&(struct wire){ { (const char *)data, size }, false }, &listing);
    for (size_t i = 0; ok && i < listing.entries.count; i++) {
        const struct store_entry *entry = &listing.entries.items[i];
        if (entry->kind == NODE_FILE ? entry->size < -1 : entry->kind != NODE_FOLDER && !entry->problem)
            abort();
    }
    server_listing_free(&listing);
    return 0;
}
