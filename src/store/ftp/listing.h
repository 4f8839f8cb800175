/* The lines of an FTP listing: MLSD's facts, or LIST in the style of Unix or of DOS. */
#ifndef SUMSIGHT_STORE_FTP_LISTING_H
#define SUMSIGHT_STORE_FTP_LISTING_H

#include "../server.h"

/* Adds the line's entry, if it has one. A link is NODE_DANGLING, with its target in place of the problem.
 * MLSD's "unique" fact becomes the inode number. `now` gives the year to dates that have none. False if the
 * line is not understood. */
bool ftp_listing_add(struct span line, bool machine_readable, int64_t now, struct server_listing *listing);

#endif
