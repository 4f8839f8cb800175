/* The new text of a refreshed list. Only the lines of files that changed are touched. */
#include "refresh_steps.h"

#include "../report/manifest.h"
#include "../sidecar/entry_name.h"
#include "inventory.h"
#include "sumsight/table.h"

#include <jansson.h>
#include <string.h>

enum edit { EDIT_NONE, EDIT_KEPT, EDIT_TO_REWRITE, EDIT_REWRITTEN };

struct editor {
    const struct refresh *refresh;
    uint8_t *edits;   /* by the index of a file of the old side */
    struct span rest; /* of the old text */
    uint32_t line;    /* the number of its first line */
    size_t next_new;  /* the files of the new side before this index have had their turn */
    struct record record;
    struct manifest_line row;
    struct buffer text;
};

static struct span earlier_text(const struct refresh *refresh)
{
    return (struct span){ refresh->manifest.earlier.data, refresh->manifest.earlier.length };
}

static bool check_keys(const struct refresh *refresh, struct span line, struct error *err)
{
    json_t *object = json_loadb(line.at, line.length, 0, NULL);
    bool is_plain = true;
    for (void *at = json_object_iter(object); at && is_plain; at = json_object_iter_next(object, at)) {
        const char *key = json_object_iter_key(at);
        is_plain = span_among_nocase(span_of(key), "path path_base64 size records") ||
                   method_from_name(span_of(key), &(struct method){ 0 }) ||
                   FAIL(err, 0, "%s has the key \"%s\", which a refresh cannot bring up to date",
                        refresh->path, key);
    }
    json_decref(object);
    return is_plain;
}

bool refresh_check_entries(const struct refresh *refresh, struct error *err)
{
    EACH (i, refresh->parsed.entries) {
        const char *name = refresh->parsed.entries.items[i].name;
        if (*name == '/' || !strncmp(name, "../", 3) || entry_name_has_scheme(span_of(name)))
            return FAIL(err, 0, "%s lists %s, which is not a path within the folder", refresh->path, name);
    }
    for (struct span rest = earlier_text(refresh);
         refresh->manifest.format == &jsonl_manifest && rest.length;)
        if (!check_keys(refresh, span_split(&rest, '\n'), err))
            return false;
    return true;
}

static uint8_t *edit_of(const struct editor *editor, const struct listed_file *old)
{
    return &editor->edits[old - editor->refresh->diff.old.files.items];
}

/* What the list is to say of a file of the new side. */
static const struct listed_file *content_of(const struct editor *editor, const struct listed_file *file)
{
    return file->partner && *edit_of(editor, file->partner) == EDIT_KEPT ? file->partner : file;
}

static void use_old_content(struct manifest_line *row, const struct listed_file *old)
{
    row->size = old->size >= 0 ? old->size : row->size;
    row->records = -1;
    for (const struct claim *claim = old->claims; claim; claim = claim->next) {
        row->records = MAX(row->records, claim_records(claim));
        struct digest digest = claim_listed_digest(claim);
        EACH (i, *row->methods) {
            if (!method_equal(row->methods->items[i], digest.method))
                continue;
            buffer_cut(&row->digests[i], 0);
            manifest_add_digest(&row->digests[i], &digest, row->style);
        }
    }
}

static void add_row(struct editor *editor, const struct listed_file *file)
{
    const struct manifest *manifest = &editor->refresh->manifest;
    manifest_row_text(manifest, file->row, &editor->row);
    if (content_of(editor, file) != file)
        use_old_content(&editor->row, file->partner);
    manifest->format->row(&editor->text, &editor->row);
}

/* Adds the files with new paths that sort before this path, or with NULL all that are left. */
static void add_new_paths(struct editor *editor, const char *before)
{
    const struct inventory *new = &editor->refresh->diff.new;
    for (; editor->next_new < new->files.count; editor->next_new++) {
        const struct listed_file *file = &new->files.items[editor->next_new];
        if (before && strcmp(file->path, before) >= 0)
            return;
        if (!file->partner || file->partner->is_renamed)
            add_row(editor, file);
    }
}

/* With `is_row`, a line break within a table's quotes does not end it. */
static struct span take_line(struct editor *editor, bool is_row)
{
    const struct list_style *style = &editor->refresh->manifest.style;
    char end = strcmp(style->line_end, "\r") ? '\n' : '\r';
    size_t length = span_index(editor->rest, end) + 1;
    struct record *row = &editor->record;
    if (is_row && style->delimiter && table_scan(editor->rest, true, style->delimiter, row) == SCAN_RECORD) {
        length = row->raw.length + row->line_end.length;
        editor->line += row->inner_lines;
    }
    struct span line = span_to(editor->rest, length);
    editor->rest = span_from(editor->rest, length);
    editor->line++;
    return line;
}

static void copy_lines_before(struct editor *editor, uint32_t number)
{
    while (editor->line < number && editor->rest.length) {
        struct span line = take_line(editor, false);
        buffer_add(&editor->text, line.at, line.length);
    }
}

static void edit_entry(struct editor *editor, const struct entry *entry)
{
    const struct listed_file *old = inventory_find(&editor->refresh->diff.old, span_of(entry->name));
    struct span line = take_line(editor, true);
    if (old && (!old->partner || old->is_renamed))
        return;
    if (!old || *edit_of(editor, old) <= EDIT_KEPT) {
        buffer_add(&editor->text, line.at, line.length);
    } else if (*edit_of(editor, old) == EDIT_TO_REWRITE) {
        add_row(editor, old->partner);
        *edit_of(editor, old) = EDIT_REWRITTEN; /* it may have a line for each algorithm */
    }
}

static bool is_sorted(const struct parsed *parsed)
{
    const char *last = "";
    EACH (i, parsed->entries) {
        const char *name = parsed->entries.items[i].name;
        if (name && strcmp(last, name) > 0)
            return false;
        last = name ? name : last;
    }
    return true;
}

/* New lines go where they belong in a sorted list, and otherwise after the last entry. They never part an
 * entry from a comment above it. */
static void edit_lines(struct editor *editor)
{
    const struct parsed *parsed = &editor->refresh->parsed;
    bool keeps_order = is_sorted(parsed), is_first = true;
    struct span lines = span_without_bom(editor->rest);
    buffer_add(&editor->text, editor->rest.at, editor->rest.length - lines.length);
    editor->rest = lines;
    EACH (i, parsed->entries) {
        const struct entry *entry = &parsed->entries.items[i];
        if (!entry->name || entry->claims->line < editor->line)
            continue;
        if (is_first)
            copy_lines_before(editor, entry->claims->line);
        if (keeps_order)
            add_new_paths(editor, entry->name);
        copy_lines_before(editor, entry->claims->line);
        edit_entry(editor, entry);
        is_first = false;
    }
    add_new_paths(editor, NULL);
    buffer_add(&editor->text, editor->rest.at, editor->rest.length);
}

static void add_copy(struct inventory *inventory, const char *path, const struct listed_file *content)
{
    inventory_add(inventory, path, content->claims, content->size);
}

/* Lists that other programs wrote have too many forms to trust an edit without reading it back. */
static bool check_new_text(const struct editor *editor, struct error *err)
{
    const struct refresh *refresh = editor->refresh;
    struct diff check = { .old.name = "it", .new.name = "it" };
    EACH (i, refresh->diff.new.files) {
        const struct listed_file *file = &refresh->diff.new.files.items[i];
        add_copy(&check.old, file->path, content_of(editor, file));
    }
    EACH (i, refresh->passed_over.files)
        add_copy(&check.old, refresh->passed_over.files.items[i].path, &refresh->passed_over.files.items[i]);
    inventory_finish(&check.old);
    struct parsed parsed;
    manifest_parse_earlier(&refresh->manifest, refresh->path, &parsed);
    refresh_take_list(refresh, &check.new, &parsed);
    bool is_right = diff_compare(&check, err) && diff_exit_code(&check) == EXIT_GOOD;
    if (!is_right)
        error_set(err, 0, "%s was left as it was, since the changes cannot be written in its form: %s%s",
                  refresh->path, parsed.damage_count ? parsed.problem.data : "it would be wrong about ",
                  parsed.damage_count   ? ""
                  : check.changes.count ? check.changes.items[0].path
                                        : "its algorithm");
    parsed_free(&parsed);
    diff_free(&check);
    return is_right;
}

bool refresh_edit_text(struct refresh *refresh, struct error *err)
{
    if (!manifest_check_names(&refresh->manifest, err))
        return false;
    struct editor editor = { refresh, xcalloc(refresh->diff.old.files.count + 1, 1), earlier_text(refresh),
                             1 };
    EACH (i, refresh->diff.changes) {
        const struct change *change = &refresh->diff.changes.items[i];
        if (change->kind == CHANGE_KEPT || change->kind == CHANGE_CHANGED)
            *edit_of(&editor, change->old) = change->kind == CHANGE_KEPT ? EDIT_KEPT : EDIT_TO_REWRITE;
    }
    edit_lines(&editor);
    buffer_free(&refresh->manifest.earlier);
    refresh->manifest.earlier = editor.text;
    bool is_right = check_new_text(&editor, err);
    manifest_line_free(&editor.row);
    free(editor.record.cells.items);
    free(editor.edits);
    return is_right;
}
