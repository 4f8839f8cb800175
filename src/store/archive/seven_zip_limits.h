/* libarchive takes memory for all that a 7z's directory announces before it gives the first entry, and a few
 * kilobytes can announce 100,000,000 files. So the counts are read here first. */
#ifndef SUMSIGHT_STORE_ARCHIVE_SEVEN_ZIP_LIMITS_H
#define SUMSIGHT_STORE_ARCHIVE_SEVEN_ZIP_LIMITS_H

#include "members.h"

/* As a format's `list`: false if it met a limit or could not read; damage goes to archive_set_damage. */
bool seven_zip_check_limits(struct archive_store *archive, struct error *err);

#endif
