/* The report for spreadsheets: one row a file. */
#include "sumsight/table.h"
#include "writer.h"

#include <inttypes.h>

/* Any cell may start with a name, so all are kept from looking like a formula. */
static void add_cell(struct buffer *out, const char *text)
{
    buffer_char(out, ',');
    table_write_path(out, text ? text : "");
}

static void add_number(struct buffer *out, int64_t number)
{
    buffer_char(out, ',');
    if (number >= 0)
        buffer_format(out, "%" PRId64, number);
}

static void csv_add(struct report *report, const struct verdict *verdict)
{
    struct buffer *out = &report->line;
    const struct check none = { .expected_size = -1 },
                       *check = telling_check(verdict) ? telling_check(verdict) : &none;
    table_write_path(out, verdict->path);
    add_cell(out, status_name(verdict->status));
    add_number(out, verdict->size);
    const char *cells[] = { cause_name(verdict->cause),
                            verdict->reason,
                            verdict->other,
                            check->algorithm,
                            check->expected,
                            check->actual,
                            check->sidecar,
                            verdict->read_at };
    for (size_t i = 0; i < COUNT(cells); i++)
        add_cell(out, cells[i]);
    add_number(out, verdict->first_difference);
    buffer_char(out, '\n');
}

const struct report_format csv_format = {
    "csv", "path,status,size,cause,reason,other,algorithm,expected,actual,sidecar,read_at,offset\n", csv_add,
    NULL
};
