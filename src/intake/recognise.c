/* Whether a file is one that the feed has taken: by what is listed for it, or by its content. */
#include "job.h"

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
static bool meets_checks(const struct verdict *verdict, const struct taken *row, const char *met)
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

static bool has_size_of(const struct item *item, const struct taken *row)
{
    return item->size < 0 ? row->size >= 0 : row->size == item->size;
}

/* With no strong digest the time is all there is to go by, so a move of the clock counts as a change. */
static bool looks_unchanged(const struct item *item, const struct taken *row)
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
static void look_up(struct job *job, const struct item *item, const struct identifier *content,
                    struct takings *found)
{
    const char *name = job->feed.identity == IDENTITY_NAME ? item->result.path : NULL;
    ledger_lookup_named(job->ledger, job->feed.id, name, content, takings_add, found);
}

bool is_known_unread(const struct job *job, const struct item *item, const struct taken *row)
{
    enum status status = job->verdict.status;
    if (!row || job->options->refetch || (status != STATUS_PENDING && status != STATUS_UNLISTED) ||
        item->node->role == ROLE_DAMAGED_LIST)
        return false;
    /* What was last read under this name may not be what the list describes. */
    if (span_among(span_of(item->seen.outcome), "rejected error"))
        return false;
    return has_size_of(item, row) && meets_checks(&job->verdict, row, item->seen.listed) &&
           (item->identified ? !has_new_time(item)
                             : job->options->skip_unchanged && looks_unchanged(item, row));
}

/* The caller frees the vector. */
static struct takings rows_with_listed_digests(struct job *job, const struct item *item, int64_t size)
{
    struct takings found = { .arena = &job->batch_arena };
    VECTOR(struct digest) digests = { 0 };
    EACH (i, job->verdict.checks) {
        const struct check *check = &job->verdict.checks.items[i];
        struct spelled spelled = { 0 };
        if (check->expected && method_from_name(span_of(check->algorithm), &spelled.digest.method) &&
            digest_parse(span_of(check->expected), spelled.digest.method, &spelled))
            PUSH(digests, spelled.digest);
    }
    look_up(job, item, &(struct identifier){ size, digests.items, digests.count }, &found);
    free(digests.items);
    return found;
}

/* While a file is there, a list may name it with another folder, letter case or Unicode form. */
static bool may_have_meant(struct job *job, const char *listed_path, const char *taken_path)
{
    if (!strcmp(listed_path, taken_path))
        return true;
    struct buffer listed = { 0 }, taken = { 0 };
    text_normalise(&listed, span_of(path_base(listed_path)), true);
    text_normalise(&taken, span_of(path_base(taken_path)), true);
    bool alike = !strcmp(buffer_string(&listed), buffer_string(&taken));
    buffer_free(&listed);
    buffer_free(&taken);
    return alike && job->feed.identity != IDENTITY_NAME && !survey_has(job->survey, taken_path);
}

bool was_taken_before_purge(struct job *job, const struct item *item, const struct taken *row)
{
    if (row && meets_checks(&job->verdict, row, item->seen.listed))
        return true;
    struct takings same = rows_with_listed_digests(job, item, -1);
    bool taken = false;
    EACH (i, same.rows)
        taken |= same.rows.items[i]->stage != STAGE_AGAIN &&
                 may_have_meant(job, item->result.path, same.rows.items[i]->name) &&
                 !(row && job->feed.identity == IDENTITY_NAME);
    free(same.rows.items);
    return taken;
}

/* Of the rows with an item's content, the one that makes it no news, or that is to be delivered again. */
static struct taken *row_that_counts(const struct job *job, const struct item *item,
                                     const struct takings *same)
{
    struct taken *found = NULL;
    EACH (i, same->rows) {
        struct taken *row = same->rows.items[i];
        bool again = row->stage == STAGE_AGAIN && !strcmp(row->name, item->result.path);
        if (again)
            return row;
        if (row->id == item->seen.file || (!found && job->feed.identity != IDENTITY_NAME))
            found = row;
    }
    return found;
}

static void conclude_duplicate(struct job *job, struct item *item, const struct taken *row)
{
    if (!strcmp(row->name, item->result.path))
        conclude(job, item, OUTCOME_DUPLICATE, "this earlier version was taken at %s", row->taken_at);
    else
        conclude(job, item, OUTCOME_DUPLICATE, "the same content was taken at %s%s%s", row->taken_at,
                 *row->name ? " as " : "", row->name);
}

/* As when the history is a list of MD5s, and the vendor lists SHA-256s. */
static bool was_imported_by_other_digests(const struct job *job, const struct item *item,
                                          const struct taken *row)
{
    static const char *const algorithms[COLUMN_VENDOR] = { "sha256", "sha1", "md5" };
    if (!row || !strcmp(row->origin, "intake") || (row->size >= 0 && row->size != item->result.size))
        return false;
    EACH (i, job->verdict.checks) {
        const char *listed = job->verdict.checks.items[i].algorithm;
        for (size_t column = 0; listed && column < COLUMN_COUNT; column++) {
            const char *had = column == COLUMN_VENDOR ? row->vendor_algorithm : algorithms[column];
            if (row->digests[column] && had && !strcmp(listed, had))
                return false;
        }
    }
    return true;
}

void predict(struct job *job, struct item *item, const struct taken *row)
{
    struct takings same = rows_with_listed_digests(job, item, item->result.size);
    const struct taken *earlier = row_that_counts(job, item, &same);
    bool repeats = item->identified && job->feed.identity != IDENTITY_NAME &&
                   SET_HAS(&job->batch_contents, item->listed);
    SET_ADD(&job->batch_contents, item->listed);
    item->loss = NULL;
    if (!item->identified && looks_unchanged(item, row) &&
        meets_checks(&job->verdict, row, item->seen.listed))
        earlier = row;
    if (was_imported_by_other_digests(job, item, row))
        earlier = row;
    if (job->verdict.status == STATUS_MISMATCH)
        conclude(job, item, OUTCOME_REJECTED, "%s", job->verdict.reason);
    else if (earlier && earlier->stage != STAGE_AGAIN && earlier->id == item->seen.file)
        conclude(job, item, OUTCOME_KNOWN, "it would be fetched to make sure");
    else if ((earlier && earlier->stage != STAGE_AGAIN) || repeats)
        conclude(job, item, OUTCOME_DUPLICATE, "it would be fetched to make sure");
    else
        conclude(job, item, OUTCOME_NEW, "it would be fetched and validated");
    free(same.rows.items);
}

static void describe(struct job *job, struct taken *row, const struct identifier *content)
{
    taken_describe(row, content, &job->batch_arena);
    EACH (i, job->verdict.checks) {
        const struct check *check = &job->verdict.checks.items[i];
        if (!check->expected || strlen(check->expected) < 2 * (size_t)STRONG_DIGEST_BYTES ||
            (!check->unpacked && span_among(span_of(check->algorithm), "sha256 sha1 md5")))
            continue;
        char algorithm[64];
        snprintf(algorithm, sizeof algorithm, "%s%s", check->algorithm, check->unpacked ? "-unpacked" : "");
        row->digests[COLUMN_VENDOR] = arena_text(&job->batch_arena, check->expected);
        row->vendor_algorithm = arena_text(&job->batch_arena, algorithm);
        return;
    }
}

static void make_new(struct job *job, struct item *item, struct taken *again,
                     const struct identifier *content)
{
    struct taken *row = again ? again : arena_alloc(&job->batch_arena, sizeof *row);
    describe(job, row, content);
    row->name = item->result.path;
    row->origin = "intake";
    row->stage = STAGE_STAGED;
    row->has_handler |= job->options->handler != NULL;
    row->token = row->token ? row->token : arena_text(&job->batch_arena, token_random().text);
    row->staging = job->to.witness.text;
    item->row = row;
    item->to_deliver = true;
    item->result.outcome = OUTCOME_NEW;
    item->result.id = row->token;
}

void classify(struct job *job, struct item *item, const struct identifier *content)
{
    struct takings same = { .arena = &job->batch_arena };
    look_up(job, item, content, &same);
    struct taken *row = row_that_counts(job, item, &same);
    free(same.rows.items);
    if (!row || row->stage == STAGE_AGAIN) {
        make_new(job, item, row, content);
        return;
    }
    item->file = row->id;
    if (row->id != item->seen.file)
        conclude_duplicate(job, item, row);
    /* An imported row learns the rest, so that the next run need not fetch. */
    if (row->size < 0 || !row->digests[COLUMN_SHA256] || !row->digests[COLUMN_SHA1] ||
        !row->digests[COLUMN_MD5]) {
        describe(job, row, content);
        item->row = row;
    }
}
