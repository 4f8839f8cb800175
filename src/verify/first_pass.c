/* No verdict rests on the guesses that are made here. A wrong one only costs a read in the second pass. */
#include "first_pass.h"

#include "content/content.h"
#include "content/probe.h"
#include "digests.h"
#include "evidence.h"
#include "lists/bag.h"

#include <string.h>
#include <xxhash.h>

/* What is kept of checksum files, and of files that may be read again for the cause of a mismatch. */
#define LIST_BUDGET ((int64_t)(512 * MIB))
#define DATA_BUDGET ((int64_t)(64 * MIB))
#define DATA_FILE_LIMIT ((int64_t)(16 * MIB))
/* How much of a file is parsed to see whether it is a list: less if a list has its name. */
#define TRIAL_BYTES (256 * KIB)
#define LISTED_TRIAL_BYTES (32 * KIB)
#define BLOCK_BYTES MIB
#define METHOD_LIMIT 4

enum guess { IS_DATA, MAY_BE_LIST, IS_LIST };

/* What was found of one member. */
struct member_facts {
    const uint8_t *digests;              /* for each: the algorithm, the length and the bytes */
    const struct content_facts *content; /* NULL if it was not counted and is not suspect */
    uint8_t digest_count;
    bool is_data, may_be_packed;
    bool is_plain_data; /* by the test for files that a list covers */
};

struct first_pass {
    struct archive_observer observer;
    struct run *run;
    struct methods listed_methods; /* of the lists so far */
    struct map listed;             /* hashes of their entries' base names, alone and with each digest */
    int64_t list_bytes_left, data_bytes_left;
    VECTOR(struct member_facts) members; /* by store_order */
    struct arena arena;

    struct methods methods; /* of the present member */
    struct hashers hashers;
    struct probe probe;
    struct thread_pool *hashing; /* hashes one block while the next is unpacked */
    struct span block_to_hash;
    char *blocks[2];

    struct hashers archive_hashers;
    int64_t archive_bytes_hashed;
};

static uint64_t key_of(struct span name, const uint8_t *digest, size_t length)
{
    return XXH3_64bits_withSeed(digest, length, XXH3_64bits(name.at, name.length));
}

static void add_listed(struct first_pass *pass, uint64_t key)
{
    *map_put(&pass->listed, &key, sizeof key) = pass;
}

static bool is_listed(const struct first_pass *pass, uint64_t key)
{
    return map_get(&pass->listed, &key, sizeof key);
}

static void learn_entry(struct first_pass *pass, const struct entry *entry, const char *list_name)
{
    struct span name = span_of(path_base(entry->name));
    if (span_last_index(name, '\\') < name.length)
        name = span_from(name, span_last_index(name, '\\') + 1);
    if (entry->flags & ENTRY_NAMELESS)
        name = span_to(span_of(list_name), sidecar_name_of(list_name).subject_length);
    for (const struct claim *claim = entry->claims; claim; claim = claim->next) {
        struct method method = claim_listed_method(claim);
        if (!claim->algorithm || algorithm_is_composite(claim->algorithm) || claim->flags & CLAIM_UNPACKED)
            continue;
        if (pass->listed_methods.count < METHOD_LIMIT)
            methods_add(&pass->listed_methods, method);
        add_listed(pass, key_of(name, NULL, 0));
        add_listed(pass, key_of(name, claim->bytes, claim->length));
    }
}

static void learn_list(struct first_pass *pass, const char *name, struct span content)
{
    struct span_stream stream = span_stream(content);
    struct parsed parsed;
    sidecar_parse(&stream.stream,
                  &(struct parse_options){ .name = name,
                                           .encoding = pass->run->options.encoding,
                                           .columns = pass->run->options.columns },
                  &parsed);
    EACH (i, parsed.entries)
        learn_entry(pass, &parsed.entries.items[i], name);
    parsed_free(&parsed);
}

/* The start of a file as a stream, which notes whether its reader wanted the rest. */
struct trial {
    struct stream stream;
    struct span_stream head;
    bool has_met_end;
};

static ssize_t read_trial(struct stream *stream, void *data, size_t size, struct error *err)
{
    struct trial *trial = (struct trial *)stream;
    trial->has_met_end |= !trial->head.rest.length;
    return trial->head.stream.read(&trial->head.stream, data, size, err);
}

/* A table of customers with a column of digests has entries too, but they name no files. */
static enum guess guess_from_head(const struct first_pass *pass, const struct archive_member *member,
                                  struct span head)
{
    struct trial trial = { { read_trial }, span_stream(head), false };
    struct parsed parsed;
    sidecar_parse(&trial.stream,
                  &(struct parse_options){ .name = member->name,
                                           .encoding = pass->run->options.encoding,
                                           .columns = pass->run->options.columns },
                  &parsed);
    bool names_files = parsed.declared || parsed.content == CONTENT_SIGNATURE;
    for (size_t i = 0; i < parsed.entries.count && !names_files; i++)
        names_files = file_name_is_plausible(span_of(parsed.entries.items[i].name));
    bool is_undecided =
        parsed.content != CONTENT_DATA || (trial.has_met_end && (int64_t)head.length < member->size);
    parsed_free(&parsed);
    return names_files ? IS_LIST : is_undecided ? MAY_BE_LIST : IS_DATA;
}

static enum guess guess_kind(const struct first_pass *pass, const struct archive_member *member,
                             struct span head, bool is_name_listed)
{
    enum run_mode mode = pass->run->options.mode;
    if (mode != RUN_VERIFY && mode != RUN_INTAKE)
        return IS_DATA;
    if (sidecar_name_of(member->name).naming || bag_is_tag_name(member->name))
        return IS_LIST;
    return guess_from_head(pass, member, span_to(head, is_name_listed ? LISTED_TRIAL_BYTES : TRIAL_BYTES));
}

static void add_methods(struct methods *set, const struct methods *more)
{
    EACH (i, *more)
        if (!more->items[i].unpacked && method_is_available(more->items[i], NULL))
            methods_add(set, more->items[i]);
}

/* With no list so far, SHA-256 is the likeliest. It is also what comparisons and unlisted files get. */
static void choose_methods(struct first_pass *pass, bool is_name_listed)
{
    const struct run_options *options = &pass->run->options;
    struct method sha256 = method_of(ALG_SHA256);
    pass->methods.count = 0;
    add_methods(&pass->methods, &options->always);
    add_methods(&pass->methods, &pass->listed_methods);
    if ((options->mode != RUN_MANIFEST && !pass->listed_methods.count) ||
        (options->hash_unlisted && !is_name_listed))
        add_methods(&pass->methods, &(struct methods){ &sha256, 1, 1 });
}

/* Short only at the end or on failure, which the store learns of by itself. */
static struct span read_block(struct stream *content, char *block, size_t size)
{
    struct error err;
    size_t length = 0;
    for (ssize_t got;
         length < size && (got = content->read(content, block + length, size - length, &err)) > 0;)
        length += (size_t)got;
    return (struct span){ block, length };
}

static void hash_block(void *context, void *item, size_t count)
{
    (void)item, (void)count;
    struct first_pass *pass = context;
    hashers_update(&pass->hashers, pass->block_to_hash);
    probe_add(&pass->probe, pass->block_to_hash);
}

/* Hashes the first block and all that follow, and keeps the first `kept_bytes` of them. */
static void read_all(struct first_pass *pass, struct stream *content, struct span block, size_t kept_bytes,
                     struct buffer *kept)
{
    for (size_t turn = 1;; turn++) {
        if (kept->length < kept_bytes)
            buffer_add(kept, block.at, MIN(block.length, kept_bytes - kept->length));
        if (block.length < BLOCK_BYTES)
            break;
        pass->block_to_hash = block;
        thread_pool_add(pass->hashing, hash_block, pass, NULL, 0);
        block = read_block(content, pass->blocks[turn % 2], BLOCK_BYTES);
        thread_pool_wait(pass->hashing);
    }
    hashers_update(&pass->hashers, block);
    probe_add(&pass->probe, block);
}

static size_t bytes_to_keep(const struct first_pass *pass, int64_t size, enum guess guess,
                            bool is_name_listed)
{
    if (size <= (guess == IS_LIST ? pass->list_bytes_left : MIN(pass->data_bytes_left, DATA_FILE_LIMIT)))
        return (size_t)size;
    bool will_be_parsed = guess == IS_LIST || (guess == MAY_BE_LIST && !is_name_listed);
    return will_be_parsed && (int64_t)TRIAL_BYTES <= pass->list_bytes_left ? TRIAL_BYTES : 0;
}

/* Returns whether a list so far gives one of the digests for this name. */
static bool record_digests(struct first_pass *pass, struct span name, struct member_facts *facts)
{
    size_t length = 0;
    EACH (i, pass->hashers)
        length += 2 + (size_t)pass->hashers.items[i].method.length;
    uint8_t *at = arena_alloc(&pass->arena, length);
    facts->digests = at;
    facts->digest_count = (uint8_t)pass->hashers.count;
    bool is_confirmed = false;
    EACH (i, pass->hashers) {
        struct digest digest;
        hasher_finish(&pass->hashers.items[i], &digest);
        *at++ = digest.method.algorithm;
        *at++ = digest.method.length;
        at = mempcpy(at, digest.bytes, digest.method.length);
        is_confirmed |= is_listed(pass, key_of(name, digest.bytes, digest.method.length));
    }
    pass->hashers.count = 0;
    return is_confirmed;
}

static bool may_be_packed(const char *name, struct span head)
{
    const struct file_type *promised = file_type_of_name(name),
                           *found = file_type_of_content(span_to(head, EVIDENCE_HEAD_BYTES));
    return (promised && promised->archive) || (found && found->archive) || compression_of_content(head) ||
           parquet_has_signature(head);
}

/* A list with counts may come last, and another pass would cost far more than counting does. */
static bool is_worth_counting(const struct first_pass *pass, struct span name, enum guess guess)
{
    const struct run_options *options = &pass->run->options;
    bool may_be_listed = options->mode == RUN_VERIFY && !options->no_counts && guess != IS_LIST;
    return options->deep || options->counts_every_file ||
           (may_be_listed && (records_name_is_table(name) || name_is_parquet(name)));
}

static const struct content_facts *record_content(struct first_pass *pass)
{
    struct content_facts facts = probe_finish(&pass->probe);
    if (!facts.counting && !facts.suspicion)
        return NULL;
    return memcpy(arena_alloc(&pass->arena, sizeof facts), &facts, sizeof facts);
}

static void read_member(struct archive_observer *observer, const struct archive_member *member,
                        struct buffer *kept)
{
    struct first_pass *pass = (struct first_pass *)observer;
    if (!pass->hashing) {
        pass->hashing = thread_pool_new(1);
        pass->blocks[0] = xmalloc(BLOCK_BYTES);
        pass->blocks[1] = xmalloc(BLOCK_BYTES);
    }
    struct span name = span_of(member->name),
                head = read_block(member->content, pass->blocks[0], BLOCK_BYTES);
    bool is_name_listed = is_listed(pass, key_of(name, NULL, 0));
    enum guess guess = guess_kind(pass, member, head, is_name_listed);
    struct member_facts facts = { .is_data = guess == IS_DATA,
                                  .may_be_packed =
                                      pass->run->options.deep && may_be_packed(member->name, head) };
    facts.is_plain_data =
        facts.is_data || (!pass->run->options.columns && !sidecar_head_may_be_list(name, head));
    choose_methods(pass, is_name_listed);
    hashers_add_all(&pass->hashers, &pass->methods);
    probe_open(&pass->probe, name, member->size, is_worth_counting(pass, name, guess));
    read_all(pass, member->content, head, bytes_to_keep(pass, member->size, guess, is_name_listed), kept);
    facts.content = record_content(pass);
    if (record_digests(pass, name, &facts) && guess != IS_LIST && !facts.may_be_packed)
        buffer_free(kept);
    bool is_kept_as_data = guess != IS_LIST && (int64_t)kept->length == member->size;
    *(is_kept_as_data ? &pass->data_bytes_left : &pass->list_bytes_left) -= (int64_t)kept->length;
    if (guess == IS_LIST && kept->length)
        learn_list(pass, member->name, (struct span){ kept->data, kept->length });
    while (pass->members.count <= member->order)
        PUSH(pass->members, (struct member_facts){ 0 });
    pass->members.items[member->order] = facts;
}

static bool on_progress(struct archive_observer *observer, size_t bytes)
{
    return throttle_admit(&((struct first_pass *)observer)->run->throttle, bytes);
}

static void on_archive_bytes(struct archive_observer *observer, int64_t offset, struct span bytes)
{
    struct first_pass *pass = (struct first_pass *)observer;
    if (offset != pass->archive_bytes_hashed)
        return;
    hashers_update(&pass->archive_hashers, bytes);
    pass->archive_bytes_hashed += (int64_t)bytes.length;
}

struct first_pass *first_pass_new(struct run *run)
{
    struct first_pass *pass = xmalloc(sizeof *pass);
    *pass = (struct first_pass){ .observer = { on_progress, read_member, on_archive_bytes },
                                 .run = run,
                                 .list_bytes_left = LIST_BUDGET,
                                 .data_bytes_left = DATA_BUDGET };
    return pass;
}

struct archive_observer *first_pass_observer(struct first_pass *pass)
{
    return &pass->observer;
}

void first_pass_free(struct first_pass *pass)
{
    hashers_finish(&pass->archive_hashers, NULL);
    if (pass->hashing)
        thread_pool_free(pass->hashing);
    void *blocks[] = {
        pass->listed_methods.items,  pass->members.items, pass->methods.items, pass->hashers.items,
        pass->archive_hashers.items, pass->blocks[0],     pass->blocks[1]
    };
    for (size_t i = 0; i < COUNT(blocks); i++)
        free(blocks[i]);
    map_free(&pass->listed);
    arena_free(&pass->arena);
    free(pass);
}

void first_pass_hash_archive(struct first_pass *pass, const struct methods *methods)
{
    hashers_add_all(&pass->archive_hashers, methods);
}

bool first_pass_archive_digests(struct first_pass *pass, int64_t size, struct digests *digests)
{
    if (pass->archive_bytes_hashed == size)
        hashers_finish(&pass->archive_hashers, digests);
    return pass->archive_bytes_hashed == size;
}

/* A member that could not be read to its end is not a file to the tree, so its digests are never used. */
static const struct member_facts *facts_of(const struct run *run, const struct node *node)
{
    if (!run->tree->store->is_solid || node->kind != NODE_FILE ||
        tree_store_of(run->tree, node) != run->tree->store)
        return NULL;
    const struct first_pass *pass = run->first_pass;
    return node->store_order < pass->members.count ? &pass->members.items[node->store_order] : NULL;
}

bool first_pass_found_data(const struct run *run, const struct node *node)
{
    const struct member_facts *facts = facts_of(run, node);
    return facts && facts->is_data;
}

bool first_pass_has_seen(const struct run *run, const struct node *node)
{
    return facts_of(run, node);
}

bool first_pass_found_no_list(const struct run *run, const struct node *node)
{
    const struct member_facts *facts = facts_of(run, node);
    return facts && facts->is_plain_data;
}

static void apply_digests(struct run *run, struct node *node, const struct member_facts *facts)
{
    const uint8_t *at = facts->digests;
    for (size_t i = 0; i < facts->digest_count; i++, at += 2 + at[1]) {
        struct digest digest = { .method = { at[0], at[1], false, 0 } };
        memcpy(digest.bytes, at + 2, at[1]);
        digests_store(run, node, &digest);
    }
    if (facts->content)
        content_store(run, node, facts->content);
    node->flags |= NODE_READ | (facts->is_plain_data ? NODE_PLAIN_DATA : 0);
}

void first_pass_apply(struct request_state *request)
{
    struct run *run = request->run;
    for (size_t i = 0; run->tree->store->is_solid && i < request->added.count; i++) {
        struct node *node = request->added.items[i];
        const struct member_facts *facts = facts_of(run, node);
        /* A link has a name of its own. */
        bool awaits_deep =
            facts && run->options.deep && (facts->may_be_packed || may_be_packed(node->name, span_of("")));
        if (facts && facts->digest_count && !awaits_deep && !(node->flags & (NODE_SKIPPED | NODE_READ)))
            apply_digests(run, node, facts);
        run_yield_lock(run, i);
    }
}
