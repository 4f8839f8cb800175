/* The manifests that are a table: which columns they have, and their header and rows. */
#include "manifest.h"
#include "sumsight/columns.h"
#include "sumsight/table.h"

#include <inttypes.h>
#include <string.h>

static const char *const role_words[] = {
    [CELL_PATH] = "path",       [CELL_FOLDER] = "folder",       [CELL_SIZE] = "size",
    [CELL_RECORDS] = "records", [CELL_ALGORITHM] = "algorithm", [CELL_ANY_DIGEST] = "digest",
};

static bool has_column(const struct manifest *manifest, enum cell_role role)
{
    EACH (i, manifest->columns)
        if (manifest->columns.items[i].role == role)
            return true;
    return false;
}

static void add_usual_column(struct manifest *manifest, enum cell_role role)
{
    PUSH(manifest->columns, (struct manifest_column){ .role = role, .heading = role_words[role] });
}

void manifest_use_usual_columns(struct manifest *manifest)
{
    manifest->columns.count = 0;
    add_usual_column(manifest, CELL_PATH);
    add_usual_column(manifest, CELL_SIZE);
    EACH (i, manifest->methods) {
        struct method method = manifest->methods.items[i];
        PUSH(manifest->columns,
             (struct manifest_column){ .role = CELL_DIGEST,
                                       .heading = arena_text(&manifest->text, method_name(method).text),
                                       .method = method });
    }
    if (manifest->has_counts)
        add_usual_column(manifest, CELL_RECORDS);
}

static bool read_role(struct span word, struct manifest_column *column, struct error *err)
{
    for (size_t role = 0; role < COUNT(role_words); role++) {
        column->role = (enum cell_role)role;
        if (span_equals_nocase(word, role_words[role]))
            return true;
    }
    column->role = CELL_DIGEST;
    return method_from_name(word, &column->method) ||
           FAIL(err, 0,
                "--columns cannot write %.*s; give path, folder, size, records, algorithm, digest, or an "
                "algorithm such as md5",
                (int)word.length, word.at);
}

static const char *unquoted(struct arena *arena, struct column_item item)
{
    char *text = arena_alloc(arena, item.heading.length + 1), *end = text;
    for (size_t i = 0; i < item.heading.length; i++) {
        *end++ = item.heading.at[i];
        i += item.is_quoted && item.heading.at[i] == '"';
    }
    return text;
}

/* In "path=Name,size" the user has more likely left out a heading than asked for one with a comma. */
static bool hides_role(struct column_item item)
{
    struct span rest = item.heading;
    span_split(&rest, ',');
    while (!item.is_quoted && rest.length)
        if (columns_word_is_role(span_trim(span_split(&rest, ','))))
            return true;
    return !item.is_quoted && span_ends_nocase(item.heading, ",");
}

static bool check_heading(const struct manifest *manifest, struct column_item item, const char *heading,
                          struct error *err)
{
    if (!manifest_text_is_printable(span_of(heading)))
        return FAIL(err, 0, "--columns: the heading %s has a control character, or is not UTF-8", heading);
    if (strchr("=+-@", heading[strspn(heading, " ")]))
        return FAIL(err, 0, "--columns: a spreadsheet would take the heading \"%s\" for a formula", heading);
    if (hides_role(item))
        return FAIL(err, 0,
                    "--columns: give each role a heading, or put \"%s\" in double quotes if it is one",
                    heading);
    EACH (i, manifest->columns)
        if (span_equals_nocase(span_of(heading), manifest->columns.items[i].heading))
            return FAIL(err, 0, "--columns has \"%s\" twice", heading);
    return true;
}

static bool add_column(struct manifest *manifest, struct column_item item, struct error *err)
{
    struct manifest_column column = { .heading = unquoted(&manifest->text, item) };
    if (!read_role(item.role, &column, err) || !check_heading(manifest, item, column.heading, err))
        return false;
    span_number(item.heading, &column.number);
    EACH (i, manifest->columns)
        if (manifest->columns.items[i].role == column.role &&
            method_equal(manifest->columns.items[i].method, column.method))
            return FAIL(err, 0, "--columns has %.*s twice", (int)item.role.length, item.role.at);
    PUSH(manifest->columns, column);
    return true;
}

static int by_number(const void *a, const void *b)
{
    return ORDER(((const struct manifest_column *)a)->number, ((const struct manifest_column *)b)->number);
}

static bool order_by_number(struct manifest *manifest, struct error *err)
{
    SORT(manifest->columns, by_number);
    EACH (i, manifest->columns)
        if (manifest->columns.items[i].number != (int64_t)i + 1)
            return FAIL(err, 0, "--columns has no column %zu; number them from 1, with no gap", i + 1);
    return true;
}

/* methods->count if it is not among them. */
static size_t index_of_method(const struct methods *methods, struct method method)
{
    size_t index = 0;
    while (index < methods->count && !method_equal(methods->items[index], method))
        index++;
    return index;
}

/* Methods that were chosen already keep their order, since that is the order of a shard's digests. */
static bool take_methods(struct manifest *manifest, struct error *err)
{
    size_t chosen = manifest->methods.count, named = 0;
    EACH (i, manifest->columns) {
        if (manifest->columns.items[i].role == CELL_DIGEST) {
            methods_add(&manifest->methods, manifest->columns.items[i].method);
            named++;
        }
    }
    if (has_column(manifest, CELL_ANY_DIGEST))
        return (!named && chosen <= 1) ||
               FAIL(err, 0, "--columns: digest is for one algorithm; name several as in 'md5=MD5,sha1=SHA1'");
    if (!named)
        return FAIL(err, 0, "--columns needs a digest, as in 'path=File Name,md5=MD5'");
    if (has_column(manifest, CELL_ALGORITHM) && named > 1)
        return FAIL(err, 0, "--columns: algorithm goes with one column of digests");
    if (chosen && (chosen != named || manifest->methods.count != named))
        return FAIL(err, 0, "--columns must name the same algorithms as -a, or as the shards have");
    return true;
}

bool manifest_read_columns(struct manifest *manifest, struct error *err)
{
    struct error syntax;
    if (!sidecar_columns_are_valid(manifest->options.columns, &syntax))
        return FAIL(err, 0, "--columns: %s", syntax.text);
    for (struct span rest = span_of(manifest->options.columns); rest.length;) {
        struct column_item item = columns_take_item(&rest);
        if (span_trim(item.heading).length && !add_column(manifest, item, err))
            return false;
    }
    if (!has_column(manifest, CELL_PATH))
        return FAIL(err, 0, "--columns needs a path, as in 'path=File Name,md5=MD5'");
    if (manifest->columns.items[0].number && !order_by_number(manifest, err))
        return false;
    if (manifest->has_counts && !has_column(manifest, CELL_RECORDS))
        return FAIL(err, 0, "--columns has no place for the record counts; add records=HEADING");
    manifest->has_counts = has_column(manifest, CELL_RECORDS);
    return take_methods(manifest, err);
}

static void table_header(struct buffer *out, const struct manifest *manifest)
{
    if (manifest->columns.items[0].number)
        return;
    EACH (i, manifest->columns) {
        buffer_add(out, &manifest->style.delimiter, i > 0);
        table_write_field(out, span_of(manifest->columns.items[i].heading), manifest->style.delimiter);
    }
    manifest_end_line(out, &manifest->style);
}

/* A slash keeps a reader from trimming the folder's name, or from taking it for an empty cell. */
static void add_folder(struct buffer *out, const char *path, char delimiter)
{
    char *folder = path_folder(path);
    bool needs_slash =
        char_is_blank(folder[strlen(folder) - 1]) || span_among_nocase(span_of(folder), EMPTY_CELL_WORDS);
    char *cell = xformat("%s%s", folder, needs_slash ? "/" : "");
    table_write_delimited_path(out, cell, delimiter);
    free(cell);
    free(folder);
}

static void add_cell(struct buffer *out, const struct manifest_line *file,
                     const struct manifest_column *column)
{
    char delimiter = file->style->delimiter;
    switch (column->role) {
    case CELL_PATH:
        table_write_delimited_path(
            out, has_column(file->manifest, CELL_FOLDER) ? path_base(file->path) : file->path, delimiter);
        break;
    case CELL_FOLDER:
        add_folder(out, file->path, delimiter);
        break;
    case CELL_SIZE:
        buffer_format(out, "%" PRId64, file->size);
        break;
    case CELL_RECORDS:
        if (file->records >= 0)
            buffer_format(out, "%" PRId64, file->records);
        break;
    case CELL_ALGORITHM:
        buffer_text(out, method_tag(file->methods->items[0]).text);
        break;
    case CELL_ANY_DIGEST:
        buffer_text(out, file->digests[0].data);
        break;
    case CELL_DIGEST:
        buffer_text(out, file->digests[index_of_method(file->methods, column->method)].data);
        break;
    }
}

static void table_row(struct buffer *out, const struct manifest_line *file)
{
    EACH (i, file->manifest->columns) {
        buffer_add(out, &file->style->delimiter, i > 0);
        add_cell(out, file, &file->manifest->columns.items[i]);
    }
    manifest_end_line(out, file->style);
}

#define TABLE_OPTIONS (LIST_OPTIONS | MANIFEST_COLUMNS | MANIFEST_COUNTS | MANIFEST_BASE64)

const struct manifest_format csv_manifest = {
    .name = "csv",
    .usual_name = "manifest.csv",
    .takes = TABLE_OPTIONS | MANIFEST_DELIMITER,
    .delimiter = ',',
    .header = table_header,
    .row = table_row,
};
const struct manifest_format tsv_manifest = {
    .name = "tsv",
    .usual_name = "manifest.tsv",
    .takes = TABLE_OPTIONS,
    .delimiter = '\t',
    .header = table_header,
    .row = table_row,
};
