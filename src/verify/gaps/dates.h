/* How a group of names spells its dates. These are pure functions. */
#ifndef SUMSIGHT_VERIFY_GAPS_DATES_H
#define SUMSIGHT_VERIFY_GAPS_DATES_H

#include "calendar.h"
#include "group.h"

/* Zeroed if the names have no date. */
struct date_layout {
    const struct date_form *form;
    size_t field; /* at which the date starts */
    enum time_unit unit;
    bool has_time; /* a time of day follows the date */
};

/* A date, as one name spells it. */
struct date_reading {
    int64_t time;
    size_t start, end, date_end; /* a time of day lies between the last two */
    size_t count;
    struct date_part {
        char code; /* as in strftime */
        size_t start, end;
    } parts[8];
};

/* Each member's value is the time of its folder, which is known to the unit `outer`. */
struct date_layout date_layout_find(struct group group, enum time_unit outer);
/* False if this name has no valid date there. */
bool date_read(const struct date_layout *layout, const struct fields *fields, int64_t folder_time,
               struct date_reading *reading);

struct date_style {
    enum time_unit unit;              /* finer parts become * */
    bool keeps_finer;                 /* or stay as they are */
    bool is_unpadded, has_short_hour; /* the date; an hour that follows it */
};

/* Adds another time, spelled as `name` spells its own. */
void date_write(const char *name, const struct date_reading *reading, int64_t time, struct date_style style,
                struct buffer *out);
/* Adds "YYYY-MM-DD" or the like. */
void date_describe(const char *name, const struct date_reading *reading, struct buffer *out);

#endif
