/* The lines of an FTP listing, read both as MLSD's and as LIST's. */
#include "../../src/store/ftp/listing.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct server_listing listing = { 0 };
    for (struct span rest = { (const char *)data, size }; rest.length;) {
        struct span line = span_split(&rest, '\n');
        ftp_listing_add(line, true, 1900000000, &listing);
        ftp_listing_add(line, false, 1900000000, &listing);
    }
    EACH (i, listing.entries) {
        const struct store_entry *entry = &listing.entries.items[i];
        if (!*entry->name ||
            (entry->kind == NODE_FILE ? entry->size < -1 : entry->kind != NODE_FOLDER && !entry->problem))
            abort();
    }
    server_listing_free(&listing);
    return 0;
}
