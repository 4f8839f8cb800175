/* Whether a file is one that the feed has taken: by what is listed for it, or by its content. */
#include "state.h"

#include <string.h>

static bool has_word(const char *words, const char *word)
{
    for (struct span rest = span_of(words); rest.length;)
        if (span_equal(span_split(&rest, ' '), span_of(word)))
            return true;
    return false;
}

/* Whether the row's content meets all that is listed now. `met` are further digests that it is known to have.
 */
static bool meets_checks(const struct verdict *verdict, const struct ledger_file *row, const char *met)
{
    EACH (i, verdict->checks) {
        const struct check *check = &verdict->checks.items[i];
        bool agrees = !check->expected || has_word(met, check->expected);
        for (size_t column = 0; !agrees && column < COLUMN_COUNT; column++)
            agrees = row->digests[column] && !strcmp(row->digests[column], check->expected);
        if (!agrees || (!check->unpacked && check->expected_size >= 0 && row->size >= 0 &&
                        check->expected_size != row->size))
            return false;
    }
    return row->stage != STAGE_AGAIN;
}

static bool has_size_of(const struct item *item, const struct ledger_file *row)
{
    return item->size < 0 ? row->size >= 0 : row->size == item->size;
}

/* With no strong digest the time is all there is to go by, so a move of the clock counts as a change. */
static bool has_same_size_and_time(const struct item *item, const struct ledger_file *row)
{
    return row && has_size_of(item, row) && item->time && item->seen.file_time == item->time &&
           !item->clock_has_moved;
}

/* An imported file has no time, until a run has seen it. */
static bool has_new_time(const struct item *item)
{
    return item->seen.file_time && item->seen.file_time != item->time;
}

/* Under --identity name, only the rows of the item's own name matter. */
static void look_up(struct intake *intake, const struct item *item, const struct content_id *content,
                    struct ledger_files *found)
{
    const char *name = intake->feed.identity == IDENTITY_NAME ? item->result.path : NULL;
    ledger_lookup_named(intake->ledger, intake->feed.id, name, content, ledger_files_add, found);
}

bool dedupe_is_known(const struct intake *intake, const struct item *item, const struct ledger_file *row)
{
    enum status status = intake->verdict.status;
    if (!row || intake->options->refetch || (status != STATUS_PENDING && status != STATUS_UNLISTED) ||
        item->node->role == ROLE_DAMAGED_LIST)
        return false;
    /* What was last read under this name may not be what the list describes. */
    if (span_among_nocase(span_of(item->seen.outcome), "rejected error"))
        return false;
    if (!has_size_of(item, row) || !meets_checks(&intake->verdict, row, item->seen.listed))
        return false;
    /* A vendor's list may be stale, but a bucket's own checksum is of what is there now. */
    if (item->has_strong_digest)
        return !has_new_time(item) || store_checksums_prove_known(intake, row);
    return (intake->options->skip_unchanged || item->has_store_checksum) && has_same_size_and_time(item, row);
}

/* The caller frees the vector. */
static struct ledger_files rows_with_listed_digests(struct intake *intake, const struct item *item,
                                                    int64_t size)
{
    struct ledger_files found = { .arena = &intake->batch_arena };
    struct digests digests = { 0 };
    fetch_listed_digests(intake->source.run, item->node, &digests);
    look_up(intake, item, &(struct content_id){ size, digests.items, digests.count }, &found);
    free(digests.items);
    return found;
}

/* While a file is there, a list may name it with another folder, letter case or Unicode form. */
static bool may_be_same_file(struct intake *intake, const char *listed_path, const char *taken_path)
{
    if (!strcmp(listed_path, taken_path))
        return true;
    struct buffer listed = { 0 }, taken = { 0 };
    text_normalise(&listed, span_of(path_base(listed_path)), true);
    text_normalise(&taken, span_of(path_base(taken_path)), true);
    bool alike = !strcmp(buffer_string(&listed), buffer_string(&taken));
    buffer_free(&listed);
    buffer_free(&taken);
    return alike && intake->feed.identity != IDENTITY_NAME &&
           !tree_find_scanned(intake->source.tree, taken_path);
}

bool dedupe_was_taken_before_purge(struct intake *intake, const struct item *item,
                                   const struct ledger_file *row)
{
    if (row && meets_checks(&intake->verdict, row, item->seen.listed))
        return true;
    struct ledger_files same = rows_with_listed_digests(intake, item, -1);
    bool taken = false;
    EACH (i, same.rows)
        taken |= same.rows.items[i]->stage != STAGE_AGAIN &&
                 may_be_same_file(intake, item->result.path, same.rows.items[i]->name) &&
                 !(row && intake->feed.identity == IDENTITY_NAME);
    free(same.rows.items);
    return taken;
}

/* Of the rows with an item's content: the one that is to be delivered again, else the one that makes it known
 * or a duplicate. */
static struct ledger_file *deciding_row(const struct intake *intake, const struct item *item,
                                        const struct ledger_files *same)
{
    struct ledger_file *found = NULL;
    EACH (i, same->rows) {
        struct ledger_file *row = same->rows.items[i];
        bool again = row->stage == STAGE_AGAIN && !strcmp(row->name, item->result.path);
        if (again)
            return row;
        if (row->id == item->seen.file || (!found && intake->feed.identity != IDENTITY_NAME))
            found = row;
    }
    return found;
}

static void set_duplicate(struct intake *intake, struct item *item, const struct ledger_file *row)
{
    if (!strcmp(row->name, item->result.path))
        outcome_set(intake, item, OUTCOME_DUPLICATE, "this earlier version was taken at %s", row->taken_at);
    else
        outcome_set(intake, item, OUTCOME_DUPLICATE, "the same content was taken at %s%s%s", row->taken_at,
                    *row->name ? " as " : "", row->name);
}

/* As when the history is a list of MD5s, and the vendor lists SHA-256s. */
static bool was_imported_by_other_digests(const struct intake *intake, const struct item *item,
                                          const struct ledger_file *row)
{
    static const char *const algorithms[COLUMN_VENDOR] = { "sha256", "sha1", "md5" };
    if (!row || !strcmp(row->origin, "intake") || (row->size >= 0 && row->size != item->result.size))
        return false;
    EACH (i, intake->verdict.checks) {
        const char *listed = intake->verdict.checks.items[i].algorithm;
        for (size_t column = 0; listed && column < COLUMN_COUNT; column++) {
            const char *had = column == COLUMN_VENDOR ? row->vendor_algorithm : algorithms[column];
            if (row->digests[column] && had && !strcmp(listed, had))
                return false;
        }
    }
    return true;
}

void dedupe_predict(struct intake *intake, struct item *item, const struct ledger_file *row)
{
    struct ledger_files same = rows_with_listed_digests(intake, item, item->result.size);
    const struct ledger_file *earlier = deciding_row(intake, item, &same);
    bool repeats = item->has_strong_digest && intake->feed.identity != IDENTITY_NAME &&
                   SET_HAS(&intake->batch_contents, item->listed);
    SET_ADD(&intake->batch_contents, item->listed);
    item->loss = NULL;
    if (!item->has_strong_digest && has_same_size_and_time(item, row) &&
        meets_checks(&intake->verdict, row, item->seen.listed))
        earlier = row;
    if (was_imported_by_other_digests(intake, item, row))
        earlier = row;
    if (intake->verdict.status == STATUS_MISMATCH)
        outcome_set(intake, item, OUTCOME_REJECTED, "%s", intake->verdict.reason);
    else if (earlier && earlier->stage != STAGE_AGAIN && earlier->id == item->seen.file)
        outcome_set(intake, item, OUTCOME_KNOWN, "it would be fetched to make sure");
    else if ((earlier && earlier->stage != STAGE_AGAIN) || repeats)
        outcome_set(intake, item, OUTCOME_DUPLICATE, "it would be fetched to make sure");
    else
        outcome_set(intake, item, OUTCOME_NEW, "it would be fetched and validated");
    free(same.rows.items);
}

static void describe_row(struct intake *intake, struct ledger_file *row, const struct content_id *content)
{
    ledger_file_describe(row, content, &intake->batch_arena);
    EACH (i, intake->verdict.checks) {
        const struct check *check = &intake->verdict.checks.items[i];
        if (!check->expected || check->from_store ||
            strlen(check->expected) < 2 * (size_t)STRONG_DIGEST_BYTES ||
            (!check->unpacked && span_among_nocase(span_of(check->algorithm), "sha256 sha1 md5")))
            continue;
        char algorithm[64];
        snprintf(algorithm, sizeof algorithm, "%s%s", check->algorithm, check->unpacked ? "-unpacked" : "");
        row->digests[COLUMN_VENDOR] = arena_text(&intake->batch_arena, check->expected);
        row->vendor_algorithm = arena_text(&intake->batch_arena, algorithm);
        return;
    }
}

static void stage_as_new(struct intake *intake, struct item *item, struct ledger_file *again,
                         const struct content_id *content)
{
    struct ledger_file *row = again ? again : arena_alloc(&intake->batch_arena, sizeof *row);
    describe_row(intake, row, content);
    row->name = item->result.path;
    row->origin = "intake";
    row->stage = STAGE_STAGED;
    row->has_handler |= intake->options->handler != NULL;
    if (!row->token)
        row->token = item->token ? item->token : arena_text(&intake->batch_arena, token_random().text);
    row->staging = intake->staging_id.text;
    item->row = row;
    item->to_deliver = true;
    item->result.outcome = OUTCOME_NEW;
    item->result.id = row->token;
}

bool dedupe_row_is_complete(const struct ledger_file *row)
{
    return row->size >= 0 && row->digests[COLUMN_SHA256] && row->digests[COLUMN_SHA1] &&
           row->digests[COLUMN_MD5];
}

void dedupe_classify(struct intake *intake, struct item *item, const struct content_id *content)
{
    struct ledger_files same = { .arena = &intake->batch_arena };
    look_up(intake, item, content, &same);
    struct ledger_file *row = deciding_row(intake, item, &same);
    free(same.rows.items);
    if (!row || row->stage == STAGE_AGAIN) {
        stage_as_new(intake, item, row, content);
        return;
    }
    item->file = row->id;
    if (row->id != item->seen.file)
        set_duplicate(intake, item, row);
    /* An imported row learns the rest, so that the next run need not fetch. */
    if (!dedupe_row_is_complete(row)) {
        describe_row(intake, row, content);
        item->row = row;
    }
}
