/* The report for spreadsheets: one row a file. The last row also has the conclusion and the notices, since a
 * row of their own would be taken for a file. */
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
                       *check = verdict_main_check(verdict) ? verdict_main_check(verdict) : &none;
    buffer_text(out, report->verdict_count ? ",,\n" : "");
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
    struct buffer waiver = { 0 };
    verdict_describe_waiver(verdict, &waiver);
    add_cell(out, waiver.data);
    buffer_free(&waiver);
    add_cell(out, verdict->from);
    const struct check *count = verdict_count_check(verdict) ? verdict_count_check(verdict) : &none;
    add_number(out, count->has_count ? count->expected_records : -1);
    add_number(out, count->counted ? count->records : -1);
    add_cell(out, counted_name(count->counted));
}

static void csv_finish(struct report *report, const struct summary *summary)
{
    struct buffer *out = &report->line, text = { 0 };
    if (!report->verdict_count)
        csv_add(report, &(struct verdict){ .path = "", .size = -1, .first_difference = -1 });
    summary_conclusion(summary, &text);
    buffer_text(&text, summary->decision.kind ? " " : "");
    decision_describe(&summary->decision, &text);
    add_cell(out, text.data);
    buffer_cut(&text, 0);
    EACH (i, summary->notices) {
        buffer_text(&text, i ? " Notice: " : "Notice: ");
        notice_describe(&summary->notices.items[i], 10, &text);
    }
    add_cell(out, text.data);
    buffer_char(out, '\n');
    buffer_free(&text);
}

const struct report_format csv_format = {
    "csv",
    "path,status,size,cause,reason,other,algorithm,expected,actual,sidecar,read_at,offset,waiver,from,"
    "expected_records,records,counted,conclusion,notices\n",
    csv_add,
    csv_finish,
};
