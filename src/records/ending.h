/* Completing a count once the whole file has gone by: whether its quotes were real, its trailers, and whether
 * its last record is cut. */
#ifndef SUMSIGHT_RECORDS_ENDING_H
#define SUMSIGHT_RECORDS_ENDING_H

#include "body.h"
#include "head.h"

/* Adds the body's records and what its end shows to *count. It may rewrite the text that the body kept. */
void ending_read(struct record_count *count, const struct head *head, struct body *body);

#endif
