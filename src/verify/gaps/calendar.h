/* Dates and public holidays. A time is in seconds since 1970, and a day in days since then; neither has a
 * zone. These are pure functions. */
#ifndef SUMSIGHT_VERIFY_GAPS_CALENDAR_H
#define SUMSIGHT_VERIFY_GAPS_CALENDAR_H

#include "sumsight/base.h"

#include <time.h>

#define HOUR_SECONDS ((int64_t)3600)
#define DAY_SECONDS (24 * HOUR_SECONDS)

/* From the coarsest. */
enum time_unit {
    UNIT_NONE,
    UNIT_YEAR,
    UNIT_QUARTER,
    UNIT_MONTH,
    UNIT_WEEK,
    UNIT_DAY,
    UNIT_HOUR,
    UNIT_MINUTE
};
enum weekday { MONDAY, TUESDAY, WEDNESDAY, THURSDAY, FRIDAY, SATURDAY, SUNDAY };

/* The month counts from 1, and may be past 12. */
int64_t calendar_day(int year, int month, int day_of_month);
int64_t calendar_day_of(int64_t time);
struct tm calendar_date(int64_t time);
enum weekday calendar_weekday(int64_t day);
int calendar_month_length(int year, int month);
/* The start of the year, month or other unit that a time is in. */
int64_t calendar_floor(int64_t time, enum time_unit unit);

enum holidays {
    HOLIDAYS_YEAR_END = 1, /* 25 and 26 December, and New Year */
    HOLIDAYS_EVES = 2,     /* 24 and 31 December */
    HOLIDAYS_MAY_DAY = 4,
    HOLIDAYS_US_MARKETS = 8,
    HOLIDAYS_US_BANKS = 16,
    HOLIDAYS_ENGLAND = 32,
    HOLIDAYS_EASTER = 64, /* Good Friday and Easter Monday */
    HOLIDAYS_COMMON = HOLIDAYS_YEAR_END | HOLIDAYS_EASTER,
    HOLIDAYS_ALL = 127,
};

/* The sets that have the day, or that move a holiday to it from a weekend. */
unsigned calendar_holidays(int64_t day);

#endif
