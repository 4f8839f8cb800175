/* Refusing files that are not CSV, though the reader would find rows in them. On false, *err says what the
 * file is. */
#ifndef SUMSIGHT_TABLE_NOT_CSV_H
#define SUMSIGHT_TABLE_NOT_CSV_H

#include "sumsight/sheet.h"

/* `head` is the start of the text. */
bool sheet_check_is_csv(const struct sheet *sheet, struct span head, struct error *err);
bool sheet_check_not_fixed_width(const struct sheet *sheet, struct span head, struct error *err);

#endif
