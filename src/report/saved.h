/* One line of a saved report. */
#ifndef SUMSIGHT_REPORT_SAVED_H
#define SUMSIGHT_REPORT_SAVED_H

#include "writer.h"

enum saved_line { SAVED_VERDICT, SAVED_SUMMARY, SAVED_LATER_RELEASE, SAVED_DAMAGED };

/* Adds what it says to the report. Any thread, with a report of its own. */
enum saved_line saved_read_line(struct saved_report *saved, struct span line);

#endif
