/* The lower pane of the row dialogs: the first rows' checksums, or the rows that changed. */
#include "rows_form.h"

#define SHOWN_BYTES 400

void rows_results_reset(struct rows_results *results, bool failed, char *heading)
{
    EACH (i, *results) {
        free(results->items[i].label);
        free(results->items[i].text);
    }
    free(results->items);
    free(results->heading);
    *results = (struct rows_results){ .heading = heading, .failed = failed };
}

static char *shown(struct span text)
{
    struct buffer safe = { 0 };
    text_escape(&safe, span_to(text, SHOWN_BYTES), false);
    return buffer_string(&safe);
}

static void add_previewed(void *context, struct span row, struct span checksum)
{
    struct rows_results *results = context;
    PUSH(*results, (struct rows_result){ shown(checksum.length ? checksum : span_of("(null)")), shown(row) });
}

void rows_results_preview(struct rows_results *results, const struct rows_form *form,
                          const struct rows_request *request)
{
    struct error err;
    rows_results_reset(results, false, xstrdup("The first rows"));
    if (!rows_preview(form->sheet, form->first_rows, &request->rows, &request->checksum, add_previewed,
                      results, &err))
        rows_results_reset(results, true, xstrdup(err.text));
}

/* Reads back what `rows changes --show-old` writes. */
struct change_reader {
    struct row_sink sink;
    struct rows_results *results;
    size_t row_count, names_column; /* the second is where changed_columns is */
    struct strings old_names;
    struct record row, names;
    struct buffer scratch, list;
    struct arena arena;
};

static void take_header(struct change_reader *reader)
{
    const struct record *row = &reader->row;
    size_t column = row->cells.count - 1;
    while (column && span_starts_nocase(row->cells.items[column].text, "old_"))
        column--;
    reader->names_column = column;
    while (++column < row->cells.count) {
        struct span name = span_from(record_value(row, column, &reader->scratch), strlen("old_"));
        PUSH(reader->old_names, arena_copy(&reader->arena, name.at, name.length));
    }
}

/* The changed columns are named in the order in which their old values stand. */
static void add_old_values(struct change_reader *reader)
{
    struct span list = record_value(&reader->row, reader->names_column, &reader->list);
    if (table_scan(list, true, ',', &reader->names) != SCAN_RECORD)
        return;
    struct buffer text = { 0 };
    size_t named = 0;
    EACH (i, reader->old_names) {
        const char *name = reader->old_names.items[i];
        if (reader->names_column + 1 + i >= reader->row.cells.count ||
            !span_equal(record_value(&reader->names, named, &reader->scratch), span_of(name)))
            continue;
        struct span old = cell_value(reader->row.cells.items[reader->names_column + 1 + i], &reader->scratch);
        buffer_format(&text, "%s%s was \"%.*s\"", named++ ? ", " : "", name,
                      (int)MIN(old.length, SHOWN_BYTES), old.at);
    }
    PUSH(*reader->results, (struct rows_result){ xstrdup(""), shown(span_of(buffer_string(&text))) });
    buffer_free(&text);
}

static void take_row(struct change_reader *reader)
{
    const struct cell *cells = reader->row.cells.items;
    struct buffer text = { 0 };
    for (size_t i = 1; i < reader->names_column && text.length < SHOWN_BYTES; i++) {
        buffer_add(&text, ",", i > 1);
        table_write_field(&text, cell_value(cells[i], &reader->scratch), ',');
    }
    PUSH(*reader->results,
         (struct rows_result){ shown(cells[0].text), shown((struct span){ text.data, text.length }) });
    buffer_free(&text);
}

static bool take_rows(struct row_sink *sink, struct span text, struct error *err)
{
    (void)err;
    struct change_reader *reader = (struct change_reader *)sink;
    struct record *row = &reader->row;
    while (reader->row_count <= ROWS_KEPT && table_scan(text, true, ',', row) == SCAN_RECORD) {
        bool is_header = !reader->row_count++;
        if (is_header)
            take_header(reader);
        take_row(reader);
        if (!is_header)
            add_old_values(reader);
        text = span_from(text, row->raw.length + row->line_end.length);
    }
    return true;
}

static bool finish_rows(struct row_sink *sink, struct error *err)
{
    (void)sink, (void)err;
    return true;
}

void rows_results_compare(struct rows_results *results, const struct rows_request *request)
{
    struct change_reader reader = { .sink = { take_rows, finish_rows, NULL }, .results = results };
    struct change_counts counts;
    struct error err;
    if (rows_changes(request->path, &request->rows, &request->change, &reader.sink, &counts, &err)) {
        results->heading = change_counts_describe(counts);
        if (counts.added + counts.changed + counts.deleted > ROWS_KEPT)
            PUSH(*results,
                 (struct rows_result){ xstrdup(""), xstrdup("There are more; w writes them all.") });
    } else {
        rows_results_reset(results, true, xstrdup(err.text));
    }
    free(reader.old_names.items);
    free(reader.row.cells.items);
    free(reader.names.cells.items);
    buffer_free(&reader.scratch);
    buffer_free(&reader.list);
    arena_free(&reader.arena);
}
