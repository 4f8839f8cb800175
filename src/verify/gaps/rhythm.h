/* Learning the rhythm of some times, and finding those that it lacks. A pure function. */
#ifndef SUMSIGHT_VERIFY_GAPS_RHYTHM_H
#define SUMSIGHT_VERIFY_GAPS_RHYTHM_H

#include "calendar.h"

struct times {
    int64_t *items;
    size_t count, capacity;
};

struct absent_time {
    int64_t time;
    bool follows_another; /* no time is present between it and the one before */
};

struct rhythm {
    struct label name;   /* "daily" */
    const char *period;  /* "day" */
    enum time_unit unit; /* what is finer than this varies freely */
    VECTOR(struct absent_time) absent;
};

/* `times` are in order, and may repeat; `unit` is the finest that they give. False, with a zeroed rhythm, if
 * they are too few or too irregular to be a series. Otherwise the caller frees rhythm->absent. */
bool rhythm_find(const struct times *times, enum time_unit unit, struct rhythm *rhythm);

#endif
