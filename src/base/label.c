#include "sumsight/base.h"

#include <inttypes.h>
#include <time.h>

struct label label_size(int64_t bytes)
{
    static const char *const units[] = { "KiB", "MiB", "GiB", "TiB", "PiB", "EiB" };
    struct label label;
    double amount = (double)bytes / 1024;
    size_t unit = 0;
    for (; amount >= 999.95 && unit + 1 < COUNT(units); unit++)
        amount /= 1024;
    if (bytes < 1024)
        snprintf(label.text, sizeof label.text, "%" PRId64 " B", bytes);
    else
        snprintf(label.text, sizeof label.text, "%.1f %s", amount, units[unit]);
    return label;
}

struct label label_count(int64_t count)
{
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRId64, count);
    struct label label = { { 0 } };
    for (int from = 0, to = 0; from < length; from++) {
        if (from && (length - from) % 3 == 0)
            label.text[to++] = ',';
        label.text[to++] = digits[from];
    }
    return label;
}

struct label label_duration(double seconds)
{
    struct label label;
    int whole = (int)MIN(seconds + 0.5, 999.0 * 3600);
    if (whole >= 3600)
        snprintf(label.text, sizeof label.text, "%d:%02d:%02d", whole / 3600, whole / 60 % 60, whole % 60);
    else
        snprintf(label.text, sizeof label.text, "%d:%02d", whole / 60, whole % 60);
    return label;
}

struct label label_time(int64_t unix_seconds)
{
    struct label label = { "?" };
    time_t moment = (time_t)unix_seconds;
    struct tm parts;
    if (gmtime_r(&moment, &parts))
        strftime(label.text, sizeof label.text, "%Y-%m-%dT%H:%M:%SZ", &parts);
    return label;
}

const char *label_plural(int64_t count)
{
    return count == 1 ? "" : "s";
}
