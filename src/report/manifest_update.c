/* Adding to a list that exists: its bytes are kept as they are, and new rows follow in its own format. */
#include "manifest.h"
#include "sumsight/table.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* How many listed files are read, at most, to learn which algorithm an unlabelled list is of. */
#define TRIAL_FILES 8

int manifest_lock(const char *path, struct error *err)
{
    for (;;) {
        int fd = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC); /* NFS locks only what is open for writing */
        if (fd < 0 && errno == EACCES)
            fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
        struct stat locked, named;
        if (fd < 0 || flock(fd, LOCK_EX) || fstat(fd, &locked) || stat(path, &named)) {
            error_set(err, errno, "cannot lock %s", path);
            if (fd >= 0)
                close(fd);
            return -1;
        }
        if (locked.st_dev == named.st_dev && locked.st_ino == named.st_ino)
            return fd;
        close(fd); /* whoever held the lock has put a new list in its place */
    }
}

static const char *line_end_of(struct span text)
{
    size_t feed = span_last_index(text, '\n');
    if (feed == text.length)
        return span_index(text, '\r') < text.length ? "\r" : "\n";
    return feed && text.at[feed - 1] == '\r' ? "\r\n" : "\n";
}

static struct span line_at(struct span text, uint32_t number)
{
    char end = strcmp(line_end_of(text), "\r") ? '\n' : '\r';
    while (number-- > 1)
        span_split(&text, end);
    return span_split(&text, end);
}

static void adopt_style(struct list_style *style, struct span text, const struct entry *first)
{
    struct span line = line_at(text, first->claims->line), digest = digest_lookalike(line);
    style->line_end = line_end_of(text);
    style->dot_slash = span_starts_nocase(span_of(first->name), "./");
    style->binary_mark =
        span_starts_nocase(span_from(line, (size_t)(digest.at - line.at) + digest.length), " *");
    for (size_t i = 0; i < digest.length && digest.length == 2 * (size_t)first->claims->length; i++)
        style->upper_case |= digest.at[i] != char_to_lower(digest.at[i]);
    struct buffer base64 = { 0 };
    for (const struct claim *claim = first->claims; claim && !base64.length; claim = claim->next)
        text_base64(&base64, claim->bytes, claim->algorithm ? claim->length : 0);
    /* A name in a table may hold line breaks, so the digest may be on a later line. */
    struct span head = span_to(text, (size_t)(line.at - text.at) + line.length + strlen(first->name) + KIB);
    style->base64 = base64.length && span_find(head, base64.data) < head.length;
    style->upper_case &= !style->base64;
    buffer_free(&base64);
}

static int smallest_first(const void *a, const void *b)
{
    return ORDER((*(struct node *const *)a)->size, (*(struct node *const *)b)->size);
}

static struct nodes listed_files(struct tree *tree, struct parsed *parsed)
{
    struct nodes files = { 0 };
    sidecar_count_found(&(struct list_location){ .tree = tree, .folder = tree->root, .name = "" }, parsed);
    for (size_t i = 0; i < parsed->entries.count && files.count < 1000; i++)
        if (parsed->entries.items[i].node)
            PUSH(files, parsed->entries.items[i].node);
    tree_inspect(tree, files.items, files.count);
    SORT(files, smallest_first);
    return files;
}

/* The list that is being added to, and the folder that it lists. */
struct listed_folder {
    const char *list, *place;
    const char *columns; /* may be NULL */
    const struct store_options *store;
};

/* Verifies one listed file, and returns the algorithm by which it matched; ALG_NONE if it did not. */
static enum algorithm try_file(const struct listed_folder *folder, const struct node *file, uint8_t length)
{
    struct buffer name = { 0 };
    struct map only = { 0 };
    node_path(&name, file, NULL);
    *map_put(&only, name.data, name.length) = &only;
    struct run *run =
        run_open(folder->place,
                 &(struct run_options){
                     .tree.store = *folder->store, .selection.only = &only, .columns = folder->columns },
                 &(struct error){ 0 });
    enum algorithm learned = ALG_NONE;
    if (run) {
        run_request(
            run, &(struct request){ .lists = { &(const char *){ folder->list }, 1, 1 }, .lists_only = true });
        while (!run_wait(run, 60))
            continue;
        learned = results_learned_algorithm(run, length);
    }
    run_close(run);
    map_free(&only);
    buffer_free(&name);
    return learned;
}

/* A digest's length fits several algorithms, so only a file that matches can tell which it is of. */
static enum algorithm find_algorithm(const struct listed_folder *folder, struct parsed *parsed)
{
    struct tree *tree =
        tree_open(folder->place, &(struct tree_options){ .store = *folder->store }, &(struct error){ 0 });
    if (!tree)
        return ALG_NONE;
    struct nodes files = listed_files(tree, parsed);
    enum algorithm found = ALG_NONE;
    for (size_t i = 0; i < MIN(files.count, TRIAL_FILES) && !found; i++)
        found = try_file(folder, files.items[i], parsed->entries.items[0].claims->length);
    free(files.items);
    tree_close(tree);
    return found;
}

static void take_methods(const struct parsed *parsed, struct methods *methods)
{
    methods->count = 0;
    EACH (i, parsed->entries) {
        if (strcmp(parsed->entries.items[i].name, parsed->entries.items[0].name) != 0)
            break;
        for (const struct claim *claim = parsed->entries.items[i].claims; claim; claim = claim->next)
            if (claim->algorithm)
                methods_add(methods,
                            (struct method){ .algorithm = claim->algorithm, .length = claim->length });
    }
}

/* Whether the list has the header that the manifest would get; or if that is none, its delimiter. */
static bool has_header(const struct manifest *manifest, const struct manifest_format *format,
                       struct span text)
{
    struct buffer header = { 0 };
    format->header(&header, manifest);
    struct span wanted = span_trim(span_of(buffer_string(&header)));
    uint32_t line = span_index(wanted, '\n') < wanted.length ? 2 : 1;
    bool found = span_equal(span_trim(line_at(text, line)), line_at(wanted, line));
    if (!wanted.length) {
        struct record row = { 0 };
        found = table_scan(text, true, manifest->style.delimiter, &row) == SCAN_RECORD &&
                row.cells.count == manifest->columns.count;
        free(row.cells.items);
    }
    buffer_free(&header);
    return found;
}

/* Sets the delimiter, if it is a table. */
static const struct manifest_format *format_of_header(struct manifest *manifest, struct span text)
{
    if (has_header(manifest, &hashdeep_manifest, text))
        return &hashdeep_manifest;
    if (!manifest->options.columns)
        manifest_use_usual_columns(manifest);
    manifest->style.delimiter = manifest->options.delimiter;
    if (manifest->style.delimiter && has_header(manifest, &csv_manifest, text))
        return &csv_manifest;
    for (const char *delimiter = MANIFEST_DELIMITERS; *delimiter; delimiter++) {
        manifest->style.delimiter = *delimiter;
        if (has_header(manifest, &csv_manifest, text))
            return &csv_manifest;
    }
    manifest->style.delimiter = '\0';
    return NULL;
}

/* The format that would have written the list's header, or its first entry, the way it stands. */
static const struct manifest_format *format_of(struct manifest *manifest, struct span text,
                                               const struct parsed *parsed)
{
    const struct methods *methods = &manifest->methods;
    text = span_without_bom(text);
    const struct manifest_format *found = format_of_header(manifest, text);
    struct span line = span_trim(line_at(text, parsed->entries.items[0].claims->line));
    line = span_from(line, span_starts_nocase(line, "\\"));
    struct span rest = line, first = span_word(&rest), last = span_last_word(&rest);
    struct method tag;
    if (found || span_starts_nocase(line, "{\"path\":"))
        return found ? found : &jsonl_manifest;
    if (parsed->syntax != SYNTAX_LINES || parsed->signed_texts)
        return NULL;
    if (method_parse(span_to(line, span_index(line, '(')), &tag))
        return &bsd_manifest;
    if (methods->items[0].algorithm == ALG_CRC32 && last.length == 8 && span_is_hex(last))
        return &sfv_manifest;
    return span_is_hex(first) && first.length == 2 * (size_t)methods->items[0].length ? &gnu_manifest : NULL;
}

static bool adopt_methods(struct manifest *manifest, const struct listed_folder *folder,
                          struct parsed *parsed, struct error *err)
{
    struct methods asked = manifest->methods;
    manifest->methods = (struct methods){ 0 };
    take_methods(parsed, &manifest->methods);
    if (manifest->methods.count == 1 && parsed->entries.items[0].claims->flags & CLAIM_GUESSED) {
        struct method *method = &manifest->methods.items[0];
        enum algorithm found = find_algorithm(folder, parsed);
        if (found)
            method->algorithm = (uint8_t)found;
        else if (asked.count == 1 && asked.items[0].length == method->length)
            *method = asked.items[0];
    }
    size_t count = manifest->methods.count;
    EACH (i, asked)
        methods_add(&manifest->methods, asked.items[i]);
    free(asked.items);
    return manifest->methods.count == count ||
           FAIL(err, 0, "%s uses another algorithm; leave out -a to keep to it", folder->list);
}

/* For reading, columns may be named in any order. */
static void order_columns_as_in(struct span header, struct manifest *manifest)
{
    struct manifest_column *columns = manifest->columns.items;
    struct record row = { 0 };
    struct buffer scratch = { 0 };
    for (const char *delimiter = MANIFEST_DELIMITERS; *delimiter && !columns[0].number; delimiter++) {
        if (table_scan(header, true, *delimiter, &row) != SCAN_RECORD ||
            row.cells.count != manifest->columns.count)
            continue;
        EACH (place, row.cells) {
            struct span heading = cell_value(row.cells.items[place], &scratch);
            for (size_t i = place + 1; i < row.cells.count; i++) {
                struct manifest_column column = columns[i];
                if (span_equal(heading, span_of(column.heading))) {
                    columns[i] = columns[place];
                    columns[place] = column;
                }
            }
        }
    }
    buffer_free(&scratch);
    free(row.cells.items);
}

static bool adopt_columns(struct manifest *manifest, const char *path, struct span text, struct error *err)
{
    struct span first_line = span_trim(line_at(text, 1));
    if (manifest->options.columns) {
        if (!manifest_read_columns(manifest, &(struct error){ 0 }))
            return FAIL(err, 0, "%s was not written with these --columns", path);
        order_columns_as_in(span_without_bom(first_line), manifest);
        return true;
    }
    size_t before_last = first_line.length - MIN(first_line.length, sizeof "records");
    bool has_counts = (span_ends_nocase(first_line, "records") &&
                       strchr(MANIFEST_DELIMITERS, first_line.at[before_last])) ||
                      span_find(first_line, ",\"records\":") < first_line.length;
    if (manifest->has_counts && !has_counts)
        return FAIL(err, 0, "%s has no record counts; leave out --counts, or write it anew with --force",
                    path);
    manifest->has_counts = has_counts;
    return true;
}

/* An option that the list was written without; or NULL. */
static const char *option_unlike_list(const struct manifest *manifest)
{
    const struct manifest_options *options = &manifest->options;
    if (options->crlf && strcmp(manifest->style.line_end, "\r\n") != 0)
        return "--crlf";
    if (options->delimiter && options->delimiter != manifest->style.delimiter)
        return "--delimiter";
    return options->base64 && !manifest->style.base64 ? "--base64" : NULL;
}

static bool adopt_format(struct manifest *manifest, const struct listed_folder *folder, struct parsed *parsed,
                         struct error *err)
{
    const char *path = folder->list;
    struct span text = { manifest->earlier.data, manifest->earlier.length };
    if (parsed->damage_count)
        return FAIL(err, 0, "%s is damaged, and was left alone: %s", path, parsed->problem.data);
    if (!parsed->entries.count)
        return FAIL(err, 0,
                    "%s lists no files; give the --columns that it has, or write it anew with --force", path);
    if (!adopt_methods(manifest, folder, parsed, err) || !adopt_columns(manifest, path, text, err))
        return false;
    manifest->format = manifest->methods.count && span_index(text, '\0') == text.length
                           ? format_of(manifest, text, parsed)
                           : NULL;
    if (!manifest->format)
        return FAIL(err, 0, "%s is not in a form that sumsight writes, so it cannot be updated%s", path,
                    parsed->syntax == SYNTAX_TABLE ? " without the --columns that give its header" : "");
    adopt_style(&manifest->style, text, &parsed->entries.items[0]);
    if (option_unlike_list(manifest))
        return FAIL(err, 0,
                    "%s was not written with this %s; leave it out, or write the list anew with --force",
                    path, option_unlike_list(manifest));
    if (!span_ends_nocase(text, manifest->style.line_end))
        buffer_text(&manifest->earlier, manifest->style.line_end);
    return manifest_check_methods(manifest, err) && manifest_apply_options(manifest, err);
}

static const char *after_dot_slash(const char *path)
{
    return span_starts_nocase(span_of(path), "./") ? path + 2 : path;
}

/* Takes the prefix off the entries' names. Returns a name that lacks it, or NULL. */
static const char *strip_prefix(const struct manifest *manifest, struct parsed *parsed)
{
    const char *prefix = after_dot_slash(manifest->style.prefix ? manifest->style.prefix : "");
    for (size_t i = 0; *prefix && i < parsed->entries.count; i++) {
        const char *name = after_dot_slash(parsed->entries.items[i].name);
        if (strncmp(name, prefix, strlen(prefix)) != 0)
            return name;
        parsed->entries.items[i].name = name + strlen(prefix);
    }
    return NULL;
}

static void parse_earlier(const struct manifest *manifest, const char *path, struct parsed *parsed)
{
    struct span_stream text = span_stream((struct span){ manifest->earlier.data, manifest->earlier.length });
    sidecar_parse(&text.stream,
                  &(struct parse_options){
                      .name = path_base(path), .assume_list = true, .columns = manifest->options.columns },
                  parsed);
}

/* An entry that shows that the list has a prefix; or NULL. One that is relocated may just as well be of a
 * file that is gone, so it takes two. The folder's real, absolute path can stand beside relative ones. */
static const struct entry *prefixed_entry(const struct parsed *parsed)
{
    const struct entry *found = NULL, *relocated = NULL;
    EACH (i, parsed->entries) {
        const struct entry *entry = &parsed->entries.items[i];
        if (!entry->node)
            continue;
        if (!entry_prefix_length(entry) || (!entry->relocation && *entry->name == '/'))
            return NULL;
        if (!entry->relocation || (relocated && relocated->node != entry->node))
            found = entry;
        relocated = entry;
    }
    return found;
}

/* Lines with no prefix would make the others lead nowhere. */
static bool check_for_prefix(const struct listed_folder *folder, struct parsed *parsed, struct error *err)
{
    EACH (i, parsed->entries)
        if (!strpbrk(after_dot_slash(parsed->entries.items[i].name), "/\\"))
            return true;
    struct tree *tree = tree_open(folder->place, &(struct tree_options){ .store = *folder->store }, err);
    if (!tree)
        return false;
    sidecar_resolve(&(struct list_location){ .tree = tree, .folder = tree->root, .name = "" }, parsed);
    const struct entry *entry = prefixed_entry(parsed);
    if (entry)
        error_set(err, 0, "the paths in %s start with %.*s; give the whole --prefix that it was written with",
                  folder->list, (int)entry_prefix_length(entry), entry->name);
    tree_close(tree);
    return !entry;
}

static bool adopt_prefix(struct manifest *manifest, const struct listed_folder *folder, struct parsed *parsed,
                         struct error *err)
{
    const char *lacking = strip_prefix(manifest, parsed);
    if (lacking)
        return FAIL(err, 0, "%s was not written with this --prefix: it lists %s", folder->list, lacking);
    manifest->style.dot_slash &= !manifest->style.prefix;
    return check_for_prefix(folder, parsed, err);
}

bool manifest_continue(struct manifest *manifest, const char *path, const char *folder,
                       const struct store_options *store, struct error *err)
{
    if (!manifest_load_text(path, &manifest->earlier, err))
        return false;
    const struct listed_folder listed = { path, folder, manifest->options.columns, store };
    struct parsed parsed;
    parse_earlier(manifest, path, &parsed);
    bool ok = adopt_format(manifest, &listed, &parsed, err) && adopt_prefix(manifest, &listed, &parsed, err);
    parsed_free(&parsed);
    return ok;
}

void manifest_parse_earlier(const struct manifest *manifest, const char *path, struct parsed *parsed)
{
    parse_earlier(manifest, path, parsed);
    strip_prefix(manifest, parsed);
}

void manifest_exclude_listed(const struct manifest *manifest, const char *path, struct tree *tree,
                             struct path_tally *gone)
{
    struct parsed parsed;
    struct map reported = { 0 }; /* a name has a line for each algorithm */
    manifest_parse_earlier(manifest, path, &parsed);
    sidecar_resolve(&(struct list_location){ .tree = tree, .folder = tree->root, .name = "" }, &parsed);
    EACH (i, parsed.entries) {
        const struct entry *entry = &parsed.entries.items[i];
        size_t length = strlen(entry->name);
        if (entry->node && !entry->relocation && !(entry->claims->flags & CLAIM_UNPACKED)) {
            entry->node->excluded = true;
        } else if ((entry->node || entry_is_absent(entry)) && !map_get(&reported, entry->name, length)) {
            *map_put(&reported, entry->name, length) = gone;
            path_tally_add(gone, entry->name);
        }
    }
    map_free(&reported);
    parsed_free(&parsed);
}
