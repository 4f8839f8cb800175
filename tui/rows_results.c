/* The lower pane of the row dialogs: the first rows' checksums, or the rows that changed. */
#include "rows_form.h"

#define SHOWN_BYTES 400

void results_reset(struct results *results, bool failed, char *heading)
{
    EACH (i, *results) {
        free(results->items[i].label);
        free(results->items[i].text);
    }
    free(results->items);
    free(results->heading);
    *results = (struct results){ .heading = heading, .failed = failed };
}

static char *shown(struct span text)
{
    struct buffer safe = { 0 };
    text_escape(&safe, span_to(text, SHOWN_BYTES), false);
    return buffer_string(&safe);
}

static void add_previewed(void *context, struct span row, struct span checksum)
{
    struct results *results = context;
    PUSH(*results, (struct result){ shown(checksum.length ? checksum : span_of("(null)")), shown(row) });
}

void results_of_preview(struct results *results, const struct rows_form *form,
                        const struct rows_request *request)
{
    struct error err;
    results_reset(results, false, xstrdup("The first rows"));
    if (!rows_preview(form->top, form->first_rows, &request->rows, &request->checksum, add_previewed, results,
                      &err))
        results_reset(results, true, xstrdup(err.text));
}

/* Reads back what `rows changes --show-old` writes. */
struct computed_digest {
    struct row_sink sink;
    struct results *results;
    size_t row_count, names_column; /* the second is where changed_columns is */
    struct strings old_names;
    struct record row, names;
    struct buffer scratch, list;
    struct arena arena;
};

static void take_header(struct computed_digest *reading)
{
    const struct record *row = &reading->row;
    size_t column = row->cells.count - 1;
    while (column && span_starts_nocase(row->cells.items[column].text, "old_"))
        column--;
    reading->names_column = column;
    while (++column < row->cells.count) {
        struct span name = span_from(record_value(row, column, &reading->scratch), strlen("old_"));
        PUSH(reading->old_names, arena_copy(&reading->arena, name.at, name.length));
    }
}

/* The changed columns are named in the order in which their old values stand. */
static void add_old_values(struct computed_digest *reading)
{
    struct span list = record_value(&reading->row, reading->names_column, &reading->list);
    if (table_scan(list, true, ',', &reading->names) != SCAN_RECORD)
        return;
    struct buffer text = { 0 };
    size_t named = 0;
    EACH (i, reading->old_names) {
        const char *name = reading->old_names.items[i];
        if (reading->names_column + 1 + i >= reading->row.cells.count ||
            !span_equal(record_value(&reading->names, named, &reading->scratch), span_of(name)))
            continue;
        struct span old =
            cell_value(reading->row.cells.items[reading->names_column + 1 + i], &reading->scratch);
        buffer_format(&text, "%s%s was \"%.*s\"", named++ ? ", " : "", name,
                      (int)MIN(old.length, SHOWN_BYTES), old.at);
    }
    PUSH(*reading->results, (struct result){ xstrdup(""), shown(span_of(buffer_string(&text))) });
    buffer_free(&text);
}

static void take_row(struct computed_digest *reading)
{
    const struct cell *cells = reading->row.cells.items;
    struct buffer text = { 0 };
    for (size_t i = 1; i < reading->names_column && text.length < SHOWN_BYTES; i++) {
        buffer_add(&text, ",", i > 1);
        table_write_field(&text, cell_value(cells[i], &reading->scratch), ',');
    }
    PUSH(*reading->results,
         (struct result){ shown(cells[0].text), shown((struct span){ text.data, text.length }) });
    buffer_free(&text);
}

static bool take_rows(struct row_sink *sink, struct span text, struct error *err)
{
    (void)err;
    struct computed_digest *reading = (struct computed_digest *)sink;
    struct record *row = &reading->row;
    while (reading->row_count <= ROWS_KEPT && table_scan(text, true, ',', row) == SCAN_RECORD) {
        bool is_header = !reading->row_count++;
        if (is_header)
            take_header(reading);
        take_row(reading);
        if (!is_header)
            add_old_values(reading);
        text = span_from(text, row->raw.length + row->line_end.length);
    }
    return true;
}

static bool finish_rows(struct row_sink *sink, struct error *err)
{
    (void)sink, (void)err;
    return true;
}

void results_of_changes(struct results *results, const struct rows_request *request)
{
    struct computed_digest reading = { .sink = { take_rows, finish_rows, NULL }, .results = results };
    struct change_counts counts;
    struct error err;
    if (rows_changes(request->path, &request->rows, &request->change, &reading.sink, &counts, &err)) {
        results->heading = change_counts_describe(counts);
        if (counts.added + counts.changed + counts.deleted > ROWS_KEPT)
            PUSH(*results, (struct result){ xstrdup(""), xstrdup("There are more; w writes them all.") });
    } else {
        results_reset(results, true, xstrdup(err.text));
    }
    free(reading.old_names.items);
    free(reading.row.cells.items);
    free(reading.names.cells.items);
    buffer_free(&reading.scratch);
    buffer_free(&reading.list);
    arena_free(&reading.arena);
}
