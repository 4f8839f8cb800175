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
    static const char *const names[FAULT_KIND_COUNT] = { NULL,      "list",  "signature",
                                                         "archive", "entry", "not-a-file" };
    return names[fault];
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

enum exit_code totals_exit_code(const struct totals *totals, bool allow_unlisted)
{
    const int64_t *files = totals->files;
    if (totals_unwaived(totals, STATUS_MISMATCH) || totals_unwaived(totals, STATUS_MISSING))
        return EXIT_DIFFERS;
    if (totals_unwaived(totals, STATUS_ERROR))
        return EXIT_TROUBLE;
    bool unproven = !files[STATUS_MATCH] || files[STATUS_PENDING] ||
                    (totals_unwaived(totals, STATUS_UNLISTED) && !allow_unlisted);
    return unproven ? EXIT_UNPROVEN : EXIT_GOOD;
}

enum exit_code exit_code_worse(enum exit_code a, enum exit_code b)
{
    return !a || (b && b < a) ? b : a;
}
