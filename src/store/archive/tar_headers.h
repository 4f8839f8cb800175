/* libarchive and GNU tar read some tar headers differently, so that a member would be unpacked under another
 * name, or with other content, than it was checked with. No tar program writes such headers unasked. */
#ifndef SUMSIGHT_STORE_ARCHIVE_TAR_HEADERS_H
#define SUMSIGHT_STORE_ARCHIVE_TAR_HEADERS_H

#include "libarchive.h"

/* Just after libarchive_next_entry. False if the entry's headers can be read in more than one way. */
bool tar_headers_check(struct libarchive_reader *reader, struct archive_entry *entry, struct error *err);

#endif
