/* A bucket's own checksum of an object's whole content counts as published for it. */
#include "state.h"

#include <string.h>

static bool is_whole_data_file(const struct item *item)
{
    return item->node->kind == NODE_FILE && !item->non_data_event && !item->whole && !item->parts;
}

/* An ETag that equals the MD5 of what was taken has shown itself to be a digest, so a bucket with years of
 * history costs no request for each object. */
static bool is_known_by_listing(struct intake *intake, const struct item *item)
{
    struct digest listed;
    if (!item->seen.file || !fetch_listed_store_checksum(intake->source.run, item->node, &listed))
        return false;
    const struct ledger_file *row = ledger_get(intake->ledger, item->seen.file, &intake->batch_arena);
    struct buffer text = { 0 };
    digest_format(&text, &listed);
    bool is_known = row && row->digests[COLUMN_MD5] && !strcmp(row->digests[COLUMN_MD5], text.data);
    if (is_known)
        fetch_set_store_checksum(intake->source.run, item->node, &listed);
    buffer_free(&text);
    arena_reset(&intake->batch_arena);
    return is_known;
}

bool store_checksums_load(struct intake *intake, struct error *err)
{
    if (!intake->source.store->ops->checksums)
        return true;
    struct nodes to_ask = { 0 };
    ledger_begin(intake->ledger, false);
    EACH (i, intake->items)
        if (is_whole_data_file(&intake->items.items[i]) &&
            !is_known_by_listing(intake, &intake->items.items[i]))
            PUSH(to_ask, intake->items.items[i].node);
    bool ok = ledger_commit(intake->ledger, err);
    if (ok)
        fetch_ask_store_checksums(intake->source.run, &to_ask);
    free(to_ask.items);
    return ok && !source_has_failed(&intake->source, err);
}

bool store_checksums_prove_known(const struct intake *intake, const struct ledger_file *row)
{
    EACH (i, intake->verdict.checks) {
        const struct check *check = &intake->verdict.checks.items[i];
        for (size_t column = 0; check->from_store && column < COLUMN_VENDOR; column++)
            if (row->digests[column] && !strcmp(row->digests[column], check->expected))
                return true;
    }
    return false;
}
