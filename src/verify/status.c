#include "sumsight/verify.h"

const char *status_name(enum status status)
{
    static const char *const names[STATUS_COUNT] = {
        "", "match", "mismatch", "missing", "unlisted", "error", "skipped", "pending", "ignored", "",
    };
    return names[status];
}

const char *cause_name(enum cause cause)
{
    static const char *const names[CAUSE_COUNT] = {
        "",          "empty",      "truncated",   "error-page",   "lfs-pointer", "line-endings", "compressed",
        "encrypted", "wrong-type", "zero-filled", "record-count", "gap",         "swapped",      "renamed",
    };
    return names[cause];
}

const char *fault_kind_name(enum fault_kind fault)
{
    static const char *const names[FAULT_KIND_COUNT] = { NULL,    "list",       "signature", "archive",
                                                         "entry", "not-a-file", "content" };
    return names[fault];
}

const char *copy_result_name(enum copy_result result)
{
    static const char *const names[COPY_RESULT_COUNT] = {
        NULL,         "left-out",      "present", "copied", "replaced",
        "would-copy", "would-replace", "stopped", "failed", "differs",
    };
    return names[result];
}

bool copy_result_is_proved(enum copy_result result)
{
    return result >= COPY_RESULT_PRESENT && result <= COPY_RESULT_REPLACED;
}

static const struct {
    const char *name, *text;
} ways_to_count[COUNTED_KIND_COUNT] = {
    [COUNTED_DATA] = { "data-only", "without header or trailer" },
    [COUNTED_WITH_HEADER] = { "with-header", "with the header" },
    [COUNTED_WITH_TRAILER] = { "with-trailer", "with the trailer" },
    [COUNTED_WITH_HEADER_AND_TRAILER] = { "with-header-and-trailer", "with header and trailer" },
    [COUNTED_DATA_LINES] = { "data-lines", "by lines, without header or trailer" },
    [COUNTED_ALL_LINES] = { "all-lines", "by lines, with header and trailer" },
};

const char *counted_name(enum counted counted)
{
    return ways_to_count[counted].name;
}

const char *counted_text(enum counted counted)
{
    return ways_to_count[counted].text;
}

bool status_is_problem(enum status status)
{
    return status == STATUS_MISMATCH || status == STATUS_MISSING || status == STATUS_ERROR;
}

void totals_add(struct totals *sum, const struct totals *more)
{
    for (size_t i = 0; i < STATUS_COUNT; i++) {
        sum->files[i] += more->files[i];
        sum->bytes[i] += more->bytes[i];
    }
    for (size_t i = 0; i < COUNT(sum->waived); i++)
        sum->waived[i] += more->waived[i];
    sum->counted += more->counted;
}

int64_t totals_waived(const struct totals *totals)
{
    int64_t count = 0;
    for (size_t i = 0; i < COUNT(totals->waived); i++)
        count += totals->waived[i];
    return count;
}

int64_t totals_unwaived(const struct totals *totals, enum status status)
{
    return totals->files[status] - (status < COUNT(totals->waived) ? totals->waived[status] : 0);
}

bool totals_have_problems(const struct totals *totals)
{
    return totals_unwaived(totals, STATUS_MISMATCH) > 0 || totals_unwaived(totals, STATUS_MISSING) > 0 ||
           totals_unwaived(totals, STATUS_ERROR) > 0;
}

bool totals_verify_something(const struct totals *totals, bool allow_unlisted)
{
    return totals->files[STATUS_MATCH] || (allow_unlisted && totals->counted);
}

enum exit_code totals_exit_code(const struct totals *totals, bool allow_unlisted)
{
    const int64_t *files = totals->files;
    if (totals_unwaived(totals, STATUS_MISMATCH) || totals_unwaived(totals, STATUS_MISSING))
        return EXIT_DIFFERS;
    if (totals_unwaived(totals, STATUS_ERROR))
        return EXIT_TROUBLE;
    bool unproven = !totals_verify_something(totals, allow_unlisted) || files[STATUS_PENDING] ||
                    (totals_unwaived(totals, STATUS_UNLISTED) && !allow_unlisted);
    return unproven ? EXIT_UNPROVEN : EXIT_GOOD;
}

enum exit_code exit_code_worse(enum exit_code a, enum exit_code b)
{
    return !a || (b && b < a) ? b : a;
}
