/* Opening a sheet: unpacking, decoding, and reading its header. */
#include "layout.h"
#include "not_csv.h"
#include "row_checks.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define UNPACKED_LIMIT (16384 * GIB)

struct name_matches {
    size_t first, count;
};

static void open_layers(struct sheet *sheet, struct stream *stream)
{
    reader_open(&sheet->packed, stream);
    enum compression compression = compression_of_content(reader_peek(&sheet->packed, 16));
    if (compression)
        sheet->unpacker = unpacker_open(&sheet->packed, compression, UNPACKED_LIMIT);
    reader_open(&sheet->encoded, compression ? unpacker_stream(sheet->unpacker) : &sheet->packed.stream);
    sheet->decoder = decoder_open(&sheet->encoded, sheet->options.encoding);
    reader_open(&sheet->text, decoder_stream(sheet->decoder));
}

void sheet_read_error(const struct sheet *sheet, uint64_t line, struct span text, const struct error *cause,
                      struct error *err)
{
    if (line == 1 && !text.length)
        error_set(err, 0, "%s: %s", sheet->name, cause->text);
    else
        error_set(err, 0, "%s: line %" PRIu64 ": %s", sheet->name, line + table_count_lines(text),
                  cause->text);
}

static void skip_text(struct sheet *sheet, size_t length)
{
    sheet->first_line += table_count_lines(span_to(reader_peek(&sheet->text, length), length));
    reader_skip(&sheet->text, length);
}

static size_t line_length(struct span text)
{
    size_t length = 0;
    while (length < text.length && text.at[length] != '\n' && text.at[length] != '\r')
        length++;
    return MIN(text.length, length + 1 + span_starts_nocase(span_from(text, length), "\r\n"));
}

/* Skips Excel's "sep=" line, and the lines above --header-line. */
static void skip_preamble(struct sheet *sheet, struct layout_input *input)
{
    struct span line = span_to(input->sample, line_length(input->sample));
    if (span_starts_nocase(line, "sep=") && line.length > 4 && strchr(",;\t|", line.at[4]) &&
        !span_trim(span_from(line, 5)).length && !sheet->options.header_line) {
        if (!input->delimiter)
            input->delimiter = line.at[4];
        skip_text(sheet, line.length);
        input->sample = span_from(input->sample, line.length);
    }
    while (sheet->first_line < (uint64_t)sheet->options.header_line && input->sample.length) {
        size_t length = line_length(input->sample);
        skip_text(sheet, length);
        input->sample = span_from(input->sample, length);
    }
}

static void index_name(struct sheet *sheet, struct map *names, struct span name, size_t column)
{
    void **slot = map_put(names, name.at, name.length);
    if (!*slot)
        *slot = arena_alloc(&sheet->arena, sizeof(struct name_matches));
    struct name_matches *matches = *slot;
    if (!matches->count++)
        matches->first = column;
}

static void name_columns(struct sheet *sheet, const struct record *row, size_t filled_width)
{
    struct buffer scratch = { 0 }, folded = { 0 };
    bool has_header = !sheet->options.no_header;
    sheet->width = row->cells.count;
    sheet->spaced = has_header && MIN(filled_width, sheet->width) > 1;
    for (size_t i = 0; i < (has_header ? MIN(filled_width, sheet->width) : sheet->width); i++) {
        char number[24];
        snprintf(number, sizeof number, "%zu", i + 1);
        struct span name = has_header ? record_value(row, i, &scratch) : span_of("");
        sheet->starts_unnamed |= has_header && i == 0 && !name.length;
        name = name.length ? name : span_of(number);
        buffer_cut(&folded, 0);
        text_normalise(&folded, name, true);
        PUSH(sheet->columns, (struct heading){ arena_copy(&sheet->arena, name.at, name.length),
                                               arena_text(&sheet->arena, folded.data) });
        index_name(sheet, &sheet->by_name, name, i);
        index_name(sheet, &sheet->by_folded_name, span_of(folded.data), i);
        sheet->spaced &= i == 0 || span_starts_nocase(row->cells.items[i].text, " ");
    }
    buffer_free(&scratch);
    buffer_free(&folded);
}

static struct span copy_to_arena(struct sheet *sheet, struct span text)
{
    return (struct span){ arena_copy(&sheet->arena, text.at, text.length), text.length };
}

static bool check_header(const struct sheet *sheet, enum scan_result result, const struct record *row,
                         struct error *err)
{
    const char *name = sheet->name;
    uint64_t line = sheet->first_line;
    if (result == SCAN_INCOMPLETE)
        return FAIL(err, 0, "%s: the first row does not end within the limit of 1 MiB; is it a table?", name);
    if (result == SCAN_UNCLOSED_QUOTE || row->runaway_column)
        return FAIL(err, 0, "%s: line %" PRIu64 ", column %zu: a quote is never closed; " NO_QUOTES_ADVICE,
                    name, line, row->runaway_column ? row->runaway_column : row->cells.count + 1);
    size_t stray = row_stray_quote_column(sheet, row, row->cells.count);
    if (stray)
        return FAIL(err, 0,
                    "%s: line %" PRIu64
                    ", column %zu: a quote makes one value of what look like rows, up to line %" PRIu64
                    "; " STRAY_QUOTE_ADVICE,
                    name, line, stray, line + row->inner_lines);
    if (row->cells.count > WIDTH_LIMIT)
        return FAIL(err, 0, "%s: line %" PRIu64 " has more columns than the limit of %d", name, line,
                    WIDTH_LIMIT);
    /* UTF-16 with no byte order mark has a zero in every other byte. */
    if (span_index(row->raw, '\0') < row->raw.length ||
        (!sheet->options.no_header && !text_is_utf8(row->raw)))
        return FAIL(err, 0,
                    "%s: line %" PRIu64
                    " is not UTF-8 text; name its --encoding, such as windows-1252 or utf-16le",
                    name, line);
    return true;
}

static bool take_header(struct sheet *sheet, const struct layout_input *input, struct sheet_layout layout,
                        struct error *err)
{
    struct span text = span_from(input->sample, layout.start);
    if (input->sample_is_all && !span_trim(text).length)
        return true;
    struct record row = sheet_record(sheet);
    enum scan_result result = table_scan(text, input->sample_is_all, sheet->delimiter, &row);
    /* With no header, rows of bare separators at the top are rows like any other. */
    if (!sheet->options.no_header)
        skip_text(sheet, layout.start);
    sheet->header_line = sheet->first_line;
    bool ok = check_header(sheet, result, &row, err);
    if (ok) {
        name_columns(sheet, &row, layout.filled_width);
        sheet_fill_cell_filter(sheet);
        sheet->header = copy_to_arena(sheet, row.raw);
        sheet->line_end = row.line_end.length ? copy_to_arena(sheet, row.line_end) : span_of("\n");
        size_t header_length = sheet->options.no_header ? 0 : row.raw.length + row.line_end.length;
        skip_text(sheet, header_length);
        text = span_from(text, header_length);
        bool has_row =
            table_scan(span_trim(text), input->sample_is_all, sheet->delimiter, &row) == SCAN_RECORD;
        sheet->first_row = copy_to_arena(sheet, has_row ? row.raw : span_of(""));
    }
    free(row.cells.items);
    return ok;
}

static bool check_layout(struct sheet *sheet, const struct layout_input *input, struct sheet_layout layout,
                         struct error *err)
{
    /* Commas in the values of a fixed-width file make its top look like a title. */
    bool may_be_fixed = !layout.has_columns || (layout.title_count && layout.doubt);
    if (!input->delimiter && may_be_fixed && !sheet_check_not_fixed_width(sheet, input->sample, err))
        return false;
    if (layout.tied_delimiter)
        return FAIL(err, 0, "%s: both \"%c\" and \"%c\" could be the separator; say which with --delimiter",
                    sheet->name, layout.delimiter, layout.tied_delimiter);
    uint64_t line = sheet->first_line + table_count_lines(span_to(input->sample, layout.doubt_start));
    uint64_t header_line = sheet->first_line + table_count_lines(span_to(input->sample, layout.start));
    if (!layout_describe_doubt(sheet->name, layout.doubt, line, header_line, err))
        return false;
    sheet->warning = layout.doubt ? arena_text(&sheet->arena, err->text) : NULL;
    return true;
}

static bool read_top(struct sheet *sheet, struct stream *stream, const struct strings *expected,
                     struct error *err)
{
    const struct sheet_options *options = &sheet->options;
    open_layers(sheet, stream);
    struct span head = reader_peek(&sheet->text, SAMPLE_LIMIT + 1);
    if (sheet->text.failed) {
        sheet_read_error(sheet, 1, head, &sheet->text.error, err);
        return false;
    }
    if (!sheet_check_is_csv(sheet, head, err))
        return false;
    struct span name = span_of(sheet->name);
    struct layout_input input = { .sample = span_to(head, SAMPLE_LIMIT),
                                  .sample_is_all = head.length <= SAMPLE_LIMIT,
                                  .expected = options->no_header ? NULL : expected,
                                  .delimiter = options->delimiter,
                                  .default_delimiter =
                                      span_among_nocase(path_extension(name), "tsv tab") ? '\t' : ',',
                                  .starts_at_top = options->no_header || options->header_line,
                                  .no_quotes = options->no_quotes,
                                  .keeps_all_rows = options->keep_all_rows || options->no_header };
    skip_preamble(sheet, &input);
    struct sheet_layout layout = layout_find(&input);
    if (!check_layout(sheet, &input, layout, err))
        return false;
    sheet->delimiter = layout.delimiter;
    sheet->title_count = layout.title_count;
    return take_header(sheet, &input, layout, err);
}

static void start(struct sheet *sheet, const char *name, const struct sheet_options *options)
{
    *sheet = (struct sheet){ .options = *options,
                             .first_line = 1,
                             .fd = -1,
                             .first_offset = -1,
                             .last_row = { .offset = -1, .has_line_end = true } };
    sheet->name = arena_text(&sheet->arena, name);
}

bool sheet_open_stream(struct sheet *sheet, const char *name, struct stream *stream,
                       const struct sheet_options *options, const struct strings *expected, struct error *err)
{
    start(sheet, name, options);
    return read_top(sheet, stream, expected, err);
}

static size_t unread(const struct reader *reader)
{
    return reader->end - reader->start;
}

bool sheet_open(struct sheet *sheet, const char *path, const struct sheet_options *options,
                const struct strings *expected, struct error *err)
{
    bool standard = !strcmp(path, "-");
    start(sheet, standard ? "standard input" : path, options);
    sheet->fd = standard ? STDIN_FILENO : open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC);
    if (sheet->fd < 0 || fstat(sheet->fd, &sheet->opened))
        return FAIL(err, errno, "cannot open %s", sheet->name);
    sheet->file = fd_stream(sheet->fd);
    if (!read_top(sheet, &sheet->file.stream, expected, err))
        return false;
    bool plain = !sheet->unpacker && decoder_stream(sheet->decoder) == &sheet->encoded.stream;
    int64_t position = plain && S_ISREG(sheet->opened.st_mode) ? lseek(sheet->fd, 0, SEEK_CUR) : -1;
    if (position >= 0)
        sheet->first_offset =
            position - (int64_t)(unread(&sheet->packed) + unread(&sheet->encoded) + unread(&sheet->text));
    return true;
}

bool sheet_require_header(const struct sheet *sheet, struct error *err)
{
    return sheet->columns.count || FAIL(err, 0, "%s is empty, with not even a header", sheet->name);
}

struct span sheet_stop_at(struct sheet *sheet, size_t row_limit)
{
    struct span text = row_limit ? reader_peek(&sheet->text, 0) : span_of("");
    struct record row = sheet_record(sheet);
    size_t length = 0;
    while (row_limit-- &&
           table_scan(span_from(text, length), sheet->text.ended, sheet->delimiter, &row) == SCAN_RECORD)
        length += row.raw.length + row.line_end.length;
    free(row.cells.items);
    if (sheet->fd > STDIN_FILENO)
        close(sheet->fd);
    sheet->fd = -1;
    if (sheet->options.skip_trailer && sheet->text.ended && length == text.length) {
        struct last_row last = last_row_find(sheet, text, 0);
        length = last.is_trailer ? last.start : length;
    }
    return span_to(text, length);
}

static bool same_time(struct timespec a, struct timespec b)
{
    return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

bool sheet_is_unchanged(const struct sheet *sheet, struct error *err)
{
    const struct stat *then = &sheet->opened;
    struct stat now;
    if (!S_ISREG(then->st_mode))
        return true;
    if (fstat(sheet->fd, &now))
        return FAIL(err, errno, "cannot read %s", sheet->name);
    /* Replacing a file changes the old one's count of links, and so its ctime. */
    return (now.st_size == then->st_size && now.st_nlink == then->st_nlink &&
            same_time(now.st_mtim, then->st_mtim) && same_time(now.st_ctim, then->st_ctim)) ||
           FAIL(err, 0, "%s changed while it was being read; try again once it is complete", sheet->name);
}

void sheet_close(struct sheet *sheet)
{
    if (sheet->fd > STDIN_FILENO)
        close(sheet->fd);
    decoder_close(sheet->decoder);
    unpacker_close(sheet->unpacker);
    reader_close(&sheet->text);
    reader_close(&sheet->encoded);
    reader_close(&sheet->packed);
    free(sheet->columns.items);
    map_free(&sheet->by_name);
    map_free(&sheet->by_folded_name);
    arena_free(&sheet->arena);
    *sheet = (struct sheet){ 0 };
}

size_t sheet_find(const struct sheet *sheet, struct span name, size_t *column)
{
    name = span_trim(name);
    const struct name_matches *found = map_get(&sheet->by_name, name.at, name.length);
    if (!found) {
        struct buffer folded = { 0 };
        text_normalise(&folded, name, true);
        found = map_get(&sheet->by_folded_name, folded.data, folded.length);
        buffer_free(&folded);
    }
    if (found)
        *column = found->first;
    return found ? found->count : 0;
}
