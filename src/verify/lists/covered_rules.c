#include "covered_rules.h"

#include "sumsight/sidecar_placement.h"

#include <string.h>

/* A vendor gives a checksum file of its own to what belongs to the delivery, such as its list. */
static bool has_own_sidecar(const struct node *node)
{
    size_t stem = span_index(span_of(node->name), '.');
    for (const struct claim *claim = node->claims; claim; claim = claim->next) {
        const char *name = path_base(claim->sidecar->path);
        if (!strncmp(name, node->name, stem) && name[stem] == '.' && claim->sidecar->counts.read == 1)
            return true;
    }
    return false;
}

static bool agrees_or_covers_alone(const struct entry *entry)
{
    for (const struct claim *other = entry->node->claims; other; other = other->next)
        for (const struct claim *own = entry->claims; own && other->algorithm; own = own->next)
            if (own->length == other->length && !memcmp(own->bytes, other->bytes, own->length))
                return true;
    return !claims_have_digest(entry->node->claims);
}

/* A lock file or a package's metadata lists another tree, and may share a name such as README with this one.
 */
static bool is_about_this_tree(struct run *run, const struct node *node, const struct parsed *parsed)
{
    size_t found = 0;
    run_lock(run);
    bool is_sure = has_own_sidecar(node);
    for (size_t i = 0; i < parsed->entries.count && !is_sure; i++) {
        const struct entry *entry = &parsed->entries.items[i];
        found += entry->node != NULL;
        is_sure = entry->node && agrees_or_covers_alone(entry);
        run_yield_lock(run, i);
    }
    run_unlock(run);
    return is_sure || (found && found * 10 >= parsed->entries.count);
}

bool covered_is_believed(struct run *run, const struct list_location *location, const struct parsed *parsed)
{
    return parsed->path_origin || parsed->is_list_without_files ||
           is_about_this_tree(run, location->self, parsed) || orphan_is_list(location, parsed);
}

static ssize_t read_vouched(struct stream *stream, void *data, size_t size, struct error *err)
{
    struct vouched_stream *vouched = (struct vouched_stream *)stream;
    ssize_t got = vouched->from->read(vouched->from, data, size, err);
    if (got > 0)
        hasher_update(&vouched->hasher, data, (size_t)got);
    return got;
}

bool vouched_stream_open(struct vouched_stream *vouched, struct run *run, const struct node *node,
                         struct stream *from)
{
    *vouched = (struct vouched_stream){ .stream = { read_vouched }, .from = from };
    run_lock(run);
    for (const struct claim *claim = node->claims; claim; claim = claim->next) {
        struct method method = claim_method(claim);
        if (!claim->sidecar->signer ||
            claim->length < MAX(vouched->expected.method.length, STRONG_DIGEST_BYTES) ||
            method.algorithm == ALG_ETAG || method.unpacked || !method_is_available(method, NULL))
            continue;
        vouched->expected = claim_digest(claim);
        vouched->signer = claim->sidecar->signer;
    }
    run_unlock(run);
    if (vouched->signer)
        hasher_start(&vouched->hasher, vouched->expected.method);
    return vouched->signer;
}

bool vouched_stream_finish(struct vouched_stream *vouched)
{
    char block[16 * KIB];
    ssize_t got;
    while ((got = read_vouched(&vouched->stream, block, sizeof block, &(struct error){ 0 })) > 0)
        continue;
    struct digest actual;
    hasher_finish(&vouched->hasher, &actual);
    return !got && !memcmp(actual.bytes, vouched->expected.bytes, actual.method.length);
}
