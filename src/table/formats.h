/* Files that are not CSV, though the reader would find rows in them. Each check fails with the cause. */
#ifndef SUMSIGHT_TABLE_FORMATS_H
#define SUMSIGHT_TABLE_FORMATS_H

#include "sumsight/sheet.h"

/* `head` is the start of the text. */
bool format_check_start(const struct sheet *sheet, struct span head, struct error *err);
bool format_check_fixed_width(const struct sheet *sheet, struct span head, struct error *err);

#endif
