#include "state.h"

#include <errno.h>
#include <stdlib.h>

#define FORMAT_NAME "sumsight rows state "
#define FIRST_LINE FORMAT_NAME "2 sha256-128\n"
#define FIRST_LINE_1 FORMAT_NAME "1 sha256-128\n"
#define HISTORY_END_BYTES (OFFSET_BYTES + 1)
#define PAST_RUN_LIMIT 100000
#define CHECK_BYTES ((int64_t)sizeof(XXH128_canonical_t))
#define SHOWN_SETTING_BYTES 200
/* The plain text of a value can be a little longer than its cell. */
#define KEY_LIMIT (RECORD_LIMIT + MIB)

static void describe_columns(struct buffer *settings, const struct sheet *sheet,
                             const struct selection *selection)
{
    struct buffer setting = { 0 };
    EACH (i, *selection) {
        const struct selected_column *selected = &selection->items[i];
        size_t column = 0;
        bool can_ignore_case =
            sheet_find(sheet, span_of(selected->heading->folded), &column) == 1 && column == selected->column;
        buffer_cut(&setting, 0);
        buffer_format(&setting, "%s:%s",
                      can_ignore_case ? selected->heading->folded : selected->heading->name,
                      value_type_name(selected->type));
        buffer_add(settings, ",", i > 0);
        table_write_field(settings, span_of(setting.data), ',');
    }
    buffer_char(settings, '\n');
    buffer_free(&setting);
}

void state_describe_settings(struct buffer *settings, const struct side *side,
                             const struct row_options *options)
{
    buffer_text(settings, options->trim ? "--trim\n" : "no --trim\n");
    describe_columns(settings, &side->sheet, &side->roles.keys);
    describe_columns(settings, &side->sheet, &side->roles.compared);
}

/* Takes one CSV row off the settings. */
static struct span take_settings_row(struct span *settings, struct record *row)
{
    if (table_scan(*settings, true, ',', row) != SCAN_RECORD) {
        row->cells.count = 0;
        return span_of("");
    }
    *settings = span_from(*settings, row->raw.length + row->line_end.length);
    return row->raw;
}

/* Adds a clause with the cells of `row` that `other` lacks, as many as suit a message. */
static void add_unshared_settings(struct buffer *out, const char *owner, const struct record *row,
                                  const struct record *other)
{
    size_t start = out->length;
    struct map others = { 0 };
    EACH (i, other->cells)
        *map_put(&others, other->cells.items[i].text.at, other->cells.items[i].text.length) = &others;
    EACH (i, row->cells) {
        struct span setting = row->cells.items[i].text;
        if (!setting.length || map_get(&others, setting.at, setting.length))
            continue;
        if (out->length == start)
            buffer_format(out, "; only %s has ", owner);
        else
            buffer_text(out, ", ");
        if (out->length - start > SHOWN_SETTING_BYTES) {
            buffer_text(out, "...");
            break;
        }
        buffer_add(out, setting.at, setting.length);
    }
    map_free(&others);
}

static bool fail_other_settings(const char *path, const char *subject, const struct record *then,
                                const struct record *now, struct error *err)
{
    struct buffer clauses = { 0 };
    add_unshared_settings(&clauses, "the state", then, now);
    add_unshared_settings(&clauses, "this run", now, then);
    error_set(err, 0,
              "%s was saved with %s%s; choose the same with --key, --fields, --ignore, --column and --trim, "
              "or start a new state file",
              path, subject, buffer_string(&clauses));
    buffer_free(&clauses);
    return false;
}

bool state_check_settings(const char *path, struct span saved, struct span wanted, struct error *err)
{
    static const char *const subjects[] = { "other options", "another key", "other columns" };
    struct record then = { 0 }, now = { 0 };
    bool same = true;
    for (size_t i = 0; same && i < COUNT(subjects); i++)
        same = span_equal(take_settings_row(&saved, &then), take_settings_row(&wanted, &now)) ||
               fail_other_settings(path, subjects[i], &then, &now, err);
    free(then.cells.items);
    free(now.cells.items);
    return same;
}

struct strings state_key_names(struct span settings, struct arena *arena)
{
    struct strings names = { 0 };
    struct record row = { 0 };
    struct buffer scratch = { 0 };
    take_settings_row(&settings, &row);
    take_settings_row(&settings, &row);
    EACH (i, row.cells) {
        struct span setting = record_value(&row, i, &scratch);
        PUSH(names, arena_copy(arena, setting.at, span_last_index(setting, ':')));
    }
    buffer_free(&scratch);
    free(row.cells.items);
    return names;
}

bool state_fail_damaged(const char *path, struct error *err)
{
    return FAIL(err, 0, "the state file %s is damaged; restore it, or make a new one from the last delivery",
                path);
}

bool state_is_recognised(int fd)
{
    char start[sizeof FORMAT_NAME - 1];
    return fd_read_exactly(fd, 0, start, sizeof start) && !memcmp(start, FORMAT_NAME, sizeof start);
}

/* Fetches `skipped` bytes and the length-prefixed text after them. */
static bool fetch_length_prefixed(struct window *window, int64_t offset, size_t skipped, struct span *whole,
                                  struct span *text, struct error *err)
{
    struct span bytes = { 0 };
    do {
        if (!window_at(window, offset, 2 * bytes.length + 1, &bytes, err))
            return false;
        struct span rest = bytes;
        if (key_take(&rest, skipped, text)) {
            *whole = span_to(bytes, bytes.length - rest.length);
            return true;
        }
    } while (offset + (int64_t)bytes.length < window->size && bytes.length <= KEY_LIMIT);
    return state_fail_damaged(window->name, err);
}

bool state_fetch(struct window *window, int64_t offset, struct span *fingerprint, struct span *key,
                 struct error *err)
{
    return fetch_length_prefixed(window, offset, ROW_DIGEST_BYTES, fingerprint, key, err);
}

static XXH3_state_t *check_start(void)
{
    XXH3_state_t *check = XXH3_createState();
    if (!check)
        memory_exhausted();
    XXH3_128bits_reset(check);
    return check;
}

static XXH128_canonical_t check_result(const XXH3_state_t *check)
{
    XXH128_canonical_t result;
    XXH128_canonicalFromHash(&result, XXH3_128bits_digest(check));
    return result;
}

/* Checks the first line and the trailing checksum, and shrinks the window to exclude the checksum. */
static bool check_whole(struct window *window, bool *has_history, struct error *err)
{
    struct span bytes, first_line = span_of(FIRST_LINE);
    if (!window_at(window, 0, first_line.length, &bytes, err))
        return false;
    if (!span_starts_nocase(bytes, FORMAT_NAME))
        return FAIL(err, 0,
                    "%s is not a state file of sumsight; to start one, name a file that does not exist",
                    window->name);
    if (window->size < (int64_t)first_line.length + CHECK_BYTES)
        return state_fail_damaged(window->name, err);
    *has_history = span_equal(span_to(bytes, first_line.length), first_line);
    if (!*has_history && !span_equal(span_to(bytes, first_line.length), span_of(FIRST_LINE_1)))
        return FAIL(err, 0,
                    "the state file %s is of another version, which this sumsight cannot read; upgrade "
                    "sumsight, or start a new state file",
                    window->name);
    XXH3_state_t *check = check_start();
    int64_t end = window->size - CHECK_BYTES;
    bool ok = true;
    for (int64_t offset = 0; offset < end && (ok = window_at(window, offset, 1, &bytes, err));) {
        bytes = span_to(bytes, (size_t)(end - offset));
        XXH3_128bits_update(check, bytes.at, bytes.length);
        offset += (int64_t)bytes.length;
    }
    XXH128_canonical_t result = check_result(check);
    XXH3_freeState(check);
    if (!ok || !window_at(window, end, sizeof result, &bytes, err))
        return false;
    ok = !memcmp(bytes.at, &result, sizeof result);
    window->size = end;
    window->buffered.length = 0;
    return ok || state_fail_damaged(window->name, err);
}

static bool read_fingerprints(struct side *side, int64_t offset, struct error *err)
{
    struct entries *entries = &side->entries;
    struct buffer entry = { 0 };
    struct span fingerprint, key;
    bool ok = true;
    while (ok && offset < side->window.size &&
           (ok = state_fetch(&side->window, offset, &fingerprint, &key, err))) {
        entry.length = 0;
        offset_put(quick_extend(&entry, OFFSET_BYTES), offset);
        quick_add(&entry, fingerprint);
        ok = bins_add(&entries->bins, key_bin(entries, key), (struct span){ entry.data, entry.length }, err);
        entries->count++;
        offset += (int64_t)fingerprint.length;
    }
    entries->offset_end = offset;
    buffer_free(&entry);
    return ok;
}

/* Leaves the history out of the window, having read it unless `history` is NULL. */
static bool take_history(struct window *window, struct history *history, struct error *err)
{
    struct span bytes;
    int64_t end = window->size - HISTORY_END_BYTES;
    if (!window_at(window, end, HISTORY_END_BYTES, &bytes, err))
        return false;
    int64_t length = offset_get(bytes.at) * (int64_t)sizeof(struct past_run);
    if (offset_get(bytes.at) > PAST_RUN_LIMIT || end - length <= (int64_t)strlen(FIRST_LINE))
        return state_fail_damaged(window->name, err);
    if (history) {
        history->has_line_ends = bytes.at[OFFSET_BYTES];
        if (!window_at(window, end - length, (size_t)length, &bytes, err))
            return false;
        for (int64_t at = 0; at < length; at += (int64_t)sizeof(struct past_run)) {
            struct past_run run;
            memcpy(&run, bytes.at + at, sizeof run);
            PUSH(history->runs, run);
        }
    }
    window->size = end - length;
    window->buffered.length = 0;
    return true;
}

/* Checks the file, and opens a window that ends after its last fingerprint. */
static bool open_window(struct window *window, const char *path, int fd, struct history *history,
                        struct error *err)
{
    struct stat status;
    if (fstat(fd, &status))
        return FAIL(err, errno, "cannot read %s", path);
    *window = (struct window){ .name = path, .fd = fd, .size = S_ISREG(status.st_mode) ? status.st_size : 0 };
    bool has_history = false;
    return check_whole(window, &has_history, err) && (!has_history || take_history(window, history, err));
}

bool state_read_history(const char *path, int fd, struct history *history, struct error *err)
{
    struct window window = { 0 };
    bool ok = open_window(&window, path, fd, history, err);
    window_close(&window);
    return ok;
}

bool state_read(struct side *side, const char *path, int fd, struct buffer *settings, struct history *history,
                struct error *err)
{
    struct span whole, text;
    int64_t offset = (int64_t)strlen(FIRST_LINE);
    if (!open_window(&side->window, path, fd, history, err) ||
        !fetch_length_prefixed(&side->window, offset, 0, &whole, &text, err))
        return false;
    buffer_add(settings, text.at, text.length);
    side->first_fingerprint_offset = offset + (int64_t)whole.length;
    return read_fingerprints(side, side->first_fingerprint_offset, err);
}

bool state_add(struct state_writer *writer, struct span fingerprints, struct error *err)
{
    if (!fingerprints.length)
        return true;
    XXH3_128bits_update(writer->check, fingerprints.at, fingerprints.length);
    return fwrite(fingerprints.at, 1, fingerprints.length, writer->out.file) == fingerprints.length ||
           FAIL(err, errno, "cannot write %s", writer->out.path);
}

bool state_begin(struct state_writer *writer, struct span settings, struct error *err)
{
    writer->check = check_start();
    struct buffer head = { 0 };
    buffer_text(&head, FIRST_LINE);
    length_prefixed_add(&head, settings);
    bool ok = state_add(writer, (struct span){ head.data, head.length }, err);
    buffer_free(&head);
    return ok;
}

bool state_end(struct state_writer *writer, const struct history *history, struct error *err)
{
    size_t count = MIN(history->runs.count, PAST_RUN_LIMIT);
    struct span runs = { count ? (const char *)(history->runs.items + history->runs.count - count) : "",
                         count * sizeof(struct past_run) };
    char end[HISTORY_END_BYTES] = { [OFFSET_BYTES] = (char)history->has_line_ends };
    offset_put(end, (int64_t)count);
    if (!state_add(writer, runs, err) || !state_add(writer, (struct span){ end, sizeof end }, err))
        return false;
    XXH128_canonical_t result = check_result(writer->check);
    return state_add(writer, (struct span){ (const char *)&result, sizeof result }, err) &&
           (!fflush(writer->out.file) || FAIL(err, errno, "cannot write %s", writer->out.path));
}

void state_close(struct state_writer *writer)
{
    output_discard(&writer->out);
    XXH3_freeState(writer->check);
    writer->check = NULL;
}
