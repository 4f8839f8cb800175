#include "state.h"

#include <errno.h>
#include <stdlib.h>

#define FORMAT_NAME "sumsight rows state "
#define FIRST_LINE FORMAT_NAME "2 sha256-128\n"
#define FIRST_LINE_1 FORMAT_NAME "1 sha256-128\n"
#define HISTORY_END_BYTES (PLACE_BYTES + 1)
#define PAST_RUN_LIMIT 100000
#define CHECK_BYTES ((int64_t)sizeof(XXH128_canonical_t))
#define SHOWN_TERM_BYTES 200
/* The plain text of a value can be a little longer than its cell. */
#define KEY_LIMIT (RECORD_LIMIT + MIB)

static void describe_picks(struct buffer *terms, const struct sheet *sheet, const struct picks *picks)
{
    struct buffer term = { 0 };
    EACH (i, *picks) {
        const struct pick *pick = &picks->items[i];
        size_t column = 0;
        bool case_is_idle =
            sheet_find(sheet, span_of(pick->heading->folded), &column) == 1 && column == pick->column;
        buffer_cut(&term, 0);
        buffer_format(&term, "%s:%s", case_is_idle ? pick->heading->folded : pick->heading->name,
                      value_type_name(pick->type));
        buffer_add(terms, ",", i > 0);
        table_write_field(terms, span_of(term.data), ',');
    }
    buffer_char(terms, '\n');
    buffer_free(&term);
}

void state_describe(struct buffer *terms, const struct side *side, const struct row_options *options)
{
    buffer_text(terms, options->trim ? "--trim\n" : "no --trim\n");
    describe_picks(terms, &side->sheet, &side->roles.keys);
    describe_picks(terms, &side->sheet, &side->roles.compared);
}

/* Takes a row off the terms. */
static struct span take_term(struct span *terms, struct record *row)
{
    if (table_scan(*terms, true, ',', row) != SCAN_RECORD) {
        row->cells.count = 0;
        return span_of("");
    }
    *terms = span_from(*terms, row->raw.length + row->line_end.length);
    return row->raw;
}

/* Adds a clause with the cells of `row` that `other` lacks, as many as suit a message. */
static void add_own_terms(struct buffer *out, const char *owner, const struct record *row,
                          const struct record *other)
{
    size_t start = out->length;
    struct map others = { 0 };
    EACH (i, other->cells)
        *map_put(&others, other->cells.items[i].text.at, other->cells.items[i].text.length) = &others;
    EACH (i, row->cells) {
        struct span term = row->cells.items[i].text;
        if (!term.length || map_get(&others, term.at, term.length))
            continue;
        if (out->length == start)
            buffer_format(out, "; only %s has ", owner);
        else
            buffer_text(out, ", ");
        if (out->length - start > SHOWN_TERM_BYTES) {
            buffer_text(out, "...");
            break;
        }
        buffer_add(out, term.at, term.length);
    }
    map_free(&others);
}

static bool fail_terms(const char *path, const char *subject, const struct record *then,
                       const struct record *now, struct error *err)
{
    struct buffer clauses = { 0 };
    add_own_terms(&clauses, "the state", then, now);
    add_own_terms(&clauses, "this run", now, then);
    error_set(err, 0,
              "%s was saved with %s%s; choose the same with --key, --fields, --ignore, --column and --trim, "
              "or start a new state file",
              path, subject, buffer_string(&clauses));
    buffer_free(&clauses);
    return false;
}

bool state_check_terms(const char *path, struct span saved, struct span wanted, struct error *err)
{
    static const char *const subjects[] = { "other options", "another key", "other columns" };
    struct record then = { 0 }, now = { 0 };
    bool same = true;
    for (size_t i = 0; same && i < COUNT(subjects); i++)
        same = span_equal(take_term(&saved, &then), take_term(&wanted, &now)) ||
               fail_terms(path, subjects[i], &then, &now, err);
    free(then.cells.items);
    free(now.cells.items);
    return same;
}

struct strings state_key_names(struct span terms, struct arena *arena)
{
    struct strings names = { 0 };
    struct record row = { 0 };
    struct buffer scratch = { 0 };
    take_term(&terms, &row);
    take_term(&terms, &row);
    EACH (i, row.cells) {
        struct span term = record_value(&row, i, &scratch);
        PUSH(names, arena_copy(arena, term.at, span_last_index(term, ':')));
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
    return read_exactly(fd, 0, start, sizeof start) && !memcmp(start, FORMAT_NAME, sizeof start);
}

/* Finds `skipped` bytes and a counted text. */
static bool fetch_counted(struct window *window, int64_t place, size_t skipped, struct span *whole,
                          struct span *text, struct error *err)
{
    struct span bytes = { 0 };
    do {
        if (!window_at(window, place, 2 * bytes.length + 1, &bytes, err))
            return false;
        struct span rest = bytes;
        if (key_take(&rest, skipped, text)) {
            *whole = span_to(bytes, bytes.length - rest.length);
            return true;
        }
    } while (place + (int64_t)bytes.length < window->size && bytes.length <= KEY_LIMIT);
    return state_fail_damaged(window->name, err);
}

bool state_fetch(struct side *side, int64_t place, struct span *print, struct span *key, struct error *err)
{
    return fetch_counted(&side->window, place, PRINT_DIGEST_BYTES, print, key, err);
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

/* Checks the first line and the last bytes, and leaves the latter out of the window. */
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
        return FAIL(err, 0, "the state file %s is of another version, which this sumsight cannot read",
                    window->name);
    XXH3_state_t *check = check_start();
    int64_t end = window->size - CHECK_BYTES;
    bool ok = true;
    for (int64_t place = 0; place < end && (ok = window_at(window, place, 1, &bytes, err));) {
        bytes = span_to(bytes, (size_t)(end - place));
        XXH3_128bits_update(check, bytes.at, bytes.length);
        place += (int64_t)bytes.length;
    }
    XXH128_canonical_t result = check_result(check);
    XXH3_freeState(check);
    if (!ok || !window_at(window, end, sizeof result, &bytes, err))
        return false;
    ok = !memcmp(bytes.at, &result, sizeof result);
    window->size = end;
    window->held.length = 0;
    return ok || state_fail_damaged(window->name, err);
}

static bool read_prints(struct side *side, int64_t place, struct error *err)
{
    struct entries *entries = &side->entries;
    struct buffer entry = { 0 };
    struct span print, key;
    bool ok = true;
    while (ok && place < side->window.size && (ok = state_fetch(side, place, &print, &key, err))) {
        entry.length = 0;
        place_put(quick_extend(&entry, PLACE_BYTES), place);
        quick_add(&entry, print);
        ok = bins_add(&entries->bins, key_bin(entries, key), (struct span){ entry.data, entry.length }, err);
        entries->count++;
        place += (int64_t)print.length;
    }
    entries->place_end = place;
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
    int64_t length = place_get(bytes.at) * (int64_t)sizeof(struct past_run);
    if (place_get(bytes.at) > PAST_RUN_LIMIT || end - length <= (int64_t)strlen(FIRST_LINE))
        return state_fail_damaged(window->name, err);
    if (history) {
        history->has_line_ends = bytes.at[PLACE_BYTES];
        if (!window_at(window, end - length, (size_t)length, &bytes, err))
            return false;
        for (int64_t at = 0; at < length; at += (int64_t)sizeof(struct past_run)) {
            struct past_run run;
            memcpy(&run, bytes.at + at, sizeof run);
            PUSH(history->runs, run);
        }
    }
    window->size = end - length;
    window->held.length = 0;
    return true;
}

/* Checks the file, and opens a window that ends with its prints. */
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
    buffer_free(&window.held);
    return ok;
}

bool state_read(struct side *side, const char *path, int fd, struct buffer *terms, struct history *history,
                struct error *err)
{
    struct span whole, text;
    int64_t place = (int64_t)strlen(FIRST_LINE);
    if (!open_window(&side->window, path, fd, history, err) ||
        !fetch_counted(&side->window, place, 0, &whole, &text, err))
        return false;
    buffer_add(terms, text.at, text.length);
    side->first_place = place + (int64_t)whole.length;
    return read_prints(side, side->first_place, err);
}

bool state_add(struct state_writer *writer, struct span prints, struct error *err)
{
    if (!prints.length)
        return true;
    XXH3_128bits_update(writer->check, prints.at, prints.length);
    return fwrite(prints.at, 1, prints.length, writer->out.file) == prints.length ||
           FAIL(err, errno, "cannot write %s", writer->out.path);
}

bool state_begin(struct state_writer *writer, struct span terms, struct error *err)
{
    writer->check = check_start();
    struct buffer head = { 0 };
    buffer_text(&head, FIRST_LINE);
    counted_add(&head, terms);
    bool ok = state_add(writer, (struct span){ head.data, head.length }, err);
    buffer_free(&head);
    return ok;
}

bool state_end(struct state_writer *writer, const struct history *history, struct error *err)
{
    size_t count = MIN(history->runs.count, PAST_RUN_LIMIT);
    struct span runs = { count ? (const char *)(history->runs.items + history->runs.count - count) : "",
                         count * sizeof(struct past_run) };
    char end[HISTORY_END_BYTES] = { [PLACE_BYTES] = (char)history->has_line_ends };
    place_put(end, (int64_t)count);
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
