/* What a Parquet file needs besides one read from its start to its end. */
#include "../evidence.h"
#include "probe.h"

#include <errno.h>

static bool read_exactly(void *context, int64_t offset, char *data, size_t length, struct error *err)
{
    struct file *file = context;
    for (size_t done = 0; done < length;) {
        ssize_t got = file_read_at(file, data + done, length - done, offset + (int64_t)done, err);
        if (got <= 0)
            return got ? false : FAIL(err, 0, STORE_FILE_CHANGED);
        done += (size_t)got;
    }
    return !file->throttle || throttle_admit(file->throttle, 0) || FAIL(err, ECANCELED, "not read");
}

static bool check_pages(struct file *file, const struct probe *probe, struct evidence *evidence,
                        struct error *err)
{
    struct parquet_pages pages;
    struct error problem;
    enum parquet_state state =
        parquet_check_pages((struct span){ probe->tail.data, probe->tail.length }, probe->size,
                            &(struct parquet_input){ read_exactly, file }, &pages, &problem);
    if (state == PARQUET_DAMAGED)
        buffer_text(&evidence->parquet_error, problem.text);
    else if (state == PARQUET_READ_FAILED)
        *err = problem;
    evidence->has_unchecked_pages = state == PARQUET_UNREADABLE;
    return state != PARQUET_READ_FAILED;
}

bool evidence_add_parquet(struct file *file, struct probe *probe, bool deep, struct evidence *evidence,
                          struct error *err)
{
    int64_t missing = probe_missing_footer(probe);
    if (!probe->is_parquet || (!missing && !deep))
        return true;
    if (file->stored.is_sequential) {
        evidence->has_unchecked_pages = deep;
        return true;
    }
    if (missing) {
        buffer_cut(&probe->tail, 0);
        if (!read_exactly(file, probe->size - missing, buffer_extend(&probe->tail, (size_t)missing),
                          (size_t)missing, err))
            return false;
    }
    return (!deep || check_pages(file, probe, evidence, err)) && file_check_end(file, err);
}
