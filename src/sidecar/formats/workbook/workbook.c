/* Excel workbooks. Each sheet is turned into CSV, and read as that would be. */
#include "../counts.h"
#include "sheet_text.h"
#include "sumsight/table.h"

#include <stdlib.h>
#include <string.h>

#define WORKBOOK_SIZE_LIMIT (256 * MIB)
#define SHEET_LIMIT 1000
#define RELATIONSHIP_LIMIT 10000

struct relationship {
    const char *type, *path;
};

struct worksheet {
    const char *name, *path;
    bool is_list;
};

struct workbook {
    struct parse *parse;
    struct package package;
    const char *path, *strings_path;
    const char *folder;       /* that the relationships being read are relative to */
    struct map relationships; /* id -> struct relationship */
    VECTOR(struct worksheet) sheets;
    struct shared_strings strings;
};

bool workbook_detect(const struct parse *parse, struct span head)
{
    return archive_type_of_content(head) == ARCHIVE_ZIP &&
           (parse->expects_list || file_name_is_workbook(span_of(parse->options->name)));
}

/* The types' addresses differ between the strict and the transitional standard, but end alike. */
static void add_relationship(void *context, const char *name, const char **attributes)
{
    struct workbook *book = context;
    struct arena *arena = &book->package.arena;
    if (strcmp(name, "Relationship") != 0)
        return;
    const char *id = part_attribute(attributes, "Id"), *target = part_attribute(attributes, "Target");
    char *path = xformat("%s/%s", target[0] == '/' ? "" : book->folder, target);
    struct relationship *relationship = arena_alloc(arena, sizeof *relationship);
    relationship->type = arena_text(arena, path_base(part_attribute(attributes, "Type")));
    relationship->path = arena_text(arena, path + strspn(path, "/"));
    *map_put(&book->relationships, id, strlen(id)) = relationship;
    free(path);
    if (!book->path && !strcmp(relationship->type, "officeDocument"))
        book->path = relationship->path;
    if (!strcmp(relationship->type, "sharedStrings"))
        book->strings_path = relationship->path;
    if (book->relationships.count > RELATIONSHIP_LIMIT)
        package_fail(&book->package, "the workbook has more parts than the limit of 10,000");
}

static void add_sheet(void *context, const char *name, const char **attributes)
{
    struct workbook *book = context;
    if (strcmp(name, "sheet") != 0)
        return;
    const char *id = part_attribute(attributes, "id"), *title = part_attribute(attributes, "name");
    const struct relationship *relationship = map_get(&book->relationships, id, strlen(id));
    if (!relationship)
        package_fail(&book->package, "the workbook's sheet \"%.40s\" is not there", title);
    else if (book->sheets.count == SHEET_LIMIT)
        package_fail(&book->package, "the workbook has more sheets than the limit of 1,000");
    else if (!strcmp(relationship->type, "worksheet"))
        PUSH(book->sheets, (struct worksheet){ arena_text(&book->package.arena, title), relationship->path });
}

/* Finds none in a zip archive that is not a workbook. */
static void find_sheets(struct workbook *book)
{
    static const struct part_handlers of_relationships = { add_relationship };
    book->folder = "";
    if (package_has_part(&book->package, "_rels/.rels"))
        part_parse_whole(&book->package, "_rels/.rels", of_relationships, book);
    if (!book->path || !span_ends_nocase(span_of(book->path), ".xml"))
        return;
    char *folder = path_folder(book->path);
    char *relationships = xformat("%s/_rels/%s.rels", folder, path_base(book->path));
    book->folder = folder;
    part_parse_whole(&book->package, relationships, of_relationships, book);
    part_parse_whole(&book->package, book->path, (struct part_handlers){ add_sheet }, book);
    if (book->strings_path)
        shared_strings_open(&book->strings, &book->package, book->strings_path);
    free(relationships);
    free(folder);
}

/* As when the output of sha256sum was pasted into a column. A page of notes may have a digest too. */
static bool is_mostly_digests(struct span head)
{
    size_t with_digest = 0, without = 0;
    while (head.length) {
        struct span line = span_split(&head, '\n');
        if (line.length)
            ++*(digest_lookalike(line).length ? &with_digest : &without);
    }
    return with_digest && with_digest + 2 >= without;
}

static void read_as_list(struct parse *parse, struct worksheet *sheet)
{
    struct parsed *out = parse->out;
    size_t entries_before = out->entries.count, damage_before = out->damage_count;
    size_t mentions_before = parse->mentions.count;
    if (parse->expects_list || parse_is_worthwhile(parse, parse->text)) {
        parse_start_text(parse, parse->text);
        if (!sidecar_read_table(parse) && is_mostly_digests(parse->head))
            sidecar_read_lines(parse);
    }
    sheet->is_list = out->entries.count > entries_before || out->damage_count > damage_before ||
                     (parse->mentions.count > mentions_before && !parse->stopped);
    /* A reader that gives up on a sheet of data must not end the search of the others. */
    if (!sheet->is_list && !out->broken)
        parse->stopped = parse->mostly_prose = false;
}

/* A line of sha256sum, in a cell among notes. */
static bool emit_pasted_line(struct parse *parse, struct span text, uint32_t line)
{
    struct span digest = span_word(&text), name = span_strip(text, " *", " ");
    if (digest.length < 32 || !span_is_hex(digest) || shape_word_count(name) != 1 ||
        !file_name_is_unmistakable(name))
        return false;
    struct field fields[] = { { { .role = COLUMN_NAME, .name_kind = NAME_PATH }, name, span_of("") },
                              { { .role = COLUMN_DIGEST }, digest, span_of("") } };
    record_emit(parse, fields, COUNT(fields), line, 0);
    return true;
}

/* A sheet with no digests may still name files that are to come. */
static void read_names(struct parse *parse, struct worksheet *sheet)
{
    (void)sheet;
    struct table table;
    table_open(&table, parse->text, ',');
    while (!parse->stopped && table_next(&table)) {
        parse->out->holds_more |= !record_is_blank(&table.record);
        EACH (i, table.record.cells) {
            struct span text = table.record.cells.items[i].text;
            if (file_name_is_unmistakable(text) && shape_word_count(text) == 1 && !entry_name_is_url(text))
                parse_mention(parse, &(struct mention){ .name = text,
                                                        .size = -1,
                                                        .line = (uint32_t)table.line,
                                                        .kind = MENTION_DOUBTFUL,
                                                        .is_listed = true });
            else if (!emit_pasted_line(parse, text, (uint32_t)table.line) &&
                     digest_lookalike(text).length >= 32)
                parse_unused(parse, "digests in a sheet that is no list were not checked");
        }
    }
    if (table.failed)
        parse_abort(parse, 0, table.error.text);
    table_close(&table);
}

static void read_other_sheets(struct workbook *book, void (*read)(struct parse *, struct worksheet *))
{
    struct parse *parse = book->parse;
    for (size_t i = 0; i < book->sheets.count && !parse->stopped && !book->package.failed; i++) {
        struct worksheet *sheet = &book->sheets.items[i];
        if (sheet->is_list)
            continue;
        struct sheet_text text;
        struct reader reader;
        sheet_text_open(&text, &book->package, sheet->path, &book->strings);
        reader_open(&reader, &text.stream);
        parse->sheet = sheet->name;
        parse->text = &reader;
        read(parse, sheet);
        if (reader.failed)
            parse_abort(parse, 0, reader.error.text);
        parse->sheet = NULL;
        parse->text = NULL;
        reader_close(&reader);
        sheet_text_close(&text);
    }
}

static void read_package(struct workbook *book)
{
    struct parse *parse = book->parse;
    find_sheets(book);
    read_other_sheets(book, read_as_list);
    if ((parse->out->entries.count || mentions_may_be_entries(parse)) && !parse->stopped) {
        read_other_sheets(book, read_names);
        while (part_parse_block(&book->strings.part)) /* to its end, where its CRC is checked */
            continue;
    }
    parse->totals.past_limit |= book->package.is_past_limit;
    if (book->package.failed)
        parse_abort(parse, 0, book->package.error.text);
    else if (!book->sheets.count)
        parse_abort(parse, 0, "it is a zip archive with no sheets; save the list in it as CSV or plain text");
}

/* A zip's directory is at its end, and the stream may not be able to go back. */
void sidecar_read_workbook(struct parse *parse, struct reader *bytes)
{
    size_t limit = parse->expects_list ? WORKBOOK_SIZE_LIMIT : (size_t)UNNAMED_DOCUMENT_SIZE_LIMIT;
    bool is_too_large = parse->options->size_bytes > (int64_t)limit;
    struct span all = is_too_large ? span_of("") : reader_peek(bytes, 1);
    while (!is_too_large && !bytes->ended && !bytes->failed && all.length <= limit)
        all = reader_peek(bytes, MIN(2 * all.length, limit) + 1);
    parse->out->syntax = SYNTAX_TABLE;
    if (is_too_large || all.length > limit) {
        parse_abort(parse, 0, "the workbook is larger than the limit of 256 MiB; save the list in it as CSV");
    } else if (!bytes->failed) {
        struct workbook book = { .parse = parse };
        package_open(&book.package, all);
        read_package(&book);
        shared_strings_close(&book.strings);
        package_close(&book.package);
        map_free(&book.relationships);
        free(book.sheets.items);
    }
    parse->out->format = "workbook";
}
