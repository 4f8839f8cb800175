/* The lines of an FTP listing: MLSD's facts, or LIST in the style of Unix or of DOS. */
#ifndef SUMSIGHT_INTAKE_FTP_LISTING_H
#define SUMSIGHT_INTAKE_FTP_LISTING_H

#include "remote.h"

/* Adds the line's entry, if it has one. A link is NODE_DANGLING, with its target in place of the problem.
 * `now` gives the year to dates that have none. False if the line is not understood. */
bool ftp_listing_add(struct span line, bool machine_readable, int64_t now, struct remote_listing *listing);

#endif
