#include "subject.h"

#include "sumsight/encrypted.h"
#include "sumsight/overlay.h"
#include "sumsight/signature.h"

#include <stdlib.h>
#include <string.h>

/* After one of these the name is complete: x.bam.md5 means x.bam, and never its index x.bam.bai. */
#define DATA_EXTENSIONS \
    "csv tsv psv txt json jsonl xml parquet avro orc zip gz bz2 xz zst tgz 7z rar tar iso img bin dat " \
    "bam cram vcf fa fna fasta fastq tif tiff png jpg pdf jar pom nc h5 xlsx db sql mov mp4 wav"
#define LEFTOVER_EXTENSIONS \
    "part partial filepart crdownload download tmp temp bak old orig done fin ok ready lock"

struct span subject_name(const struct list_location *location)
{
    return span_to(span_of(location->name), sidecar_name_of(location->name).subject_length);
}

const char *subject_name_if_missing(const struct list_location *location, struct arena *arena)
{
    struct span subject = subject_name(location);
    bool is_manifest = span_starts_nocase(subject, "manifest") && !path_extension(subject).length;
    char *name = xformat("%.*s%s", (int)subject.length, subject.at, is_manifest ? ".json" : "");
    const char *kept = arena_text(arena, name);
    free(name);
    return kept;
}

static bool is_candidate(const struct node *node)
{
    const char *name = node_in_store(node)->name;
    return node->kind != NODE_FOLDER && !node->excluded && sidecar_name_of(name).naming < NAMED_MANIFEST &&
           !(signature_name(name) && strchr(name, '.') != strrchr(name, '.')) &&
           !span_among_nocase(path_extension(span_of(name)), LEFTOVER_EXTENSIONS) &&
           !span_ends_nocase(span_of(name), "~");
}

static bool is_control_of_another(const char *file_name)
{
    struct sidecar_name name = sidecar_name_of(file_name);
    return name.control && name.subject_length;
}

bool subject_has_data_extension(struct span name)
{
    return span_among_nocase(path_extension(name), DATA_EXTENSIONS);
}

bool subject_may_be_data(const struct node *node)
{
    return is_candidate(node) && !is_control_of_another(node->name);
}

/* The name without its last extension, if that is an encrypted file's; otherwise empty. */
static struct span name_before_encryption(const struct node *node)
{
    struct span name = span_of(node->name);
    size_t dot = span_last_index(name, '.');
    return span_to(name, span_among_nocase(span_from(name, dot), ENCRYPTED_ENDINGS) ? dot : 0);
}

/* orders.md5 beside orders.csv.gpg and nothing else. */
static void add_if_encrypted(const struct list_location *location, const struct node *node,
                             struct lookup_result *result)
{
    struct span plain = name_before_encryption(node);
    if (!plain.length || result->outcome || sidecar_name_of(node->name).naming)
        return;
    struct lookup_result found = lookup_name(location, location->folder, plain, ENTRY_LITERAL);
    if (found.outcome == LOOKUP_FOUND_ENCRYPTED)
        *result = found;
}

/* orders.md5 beside orders.tar.001 and orders.tar.002, when those are all the candidates. */
static struct lookup_result find_whole(const struct list_location *location, struct lookup_result candidates)
{
    struct span first = span_of(candidates.nodes[0]->name);
    size_t dot = span_last_index(first, '.');
    for (size_t i = 1; i < candidates.count; i++)
        if (strncmp(candidates.nodes[i]->name, first.at, dot + 1) != 0)
            return candidates;
    struct lookup_result whole = lookup_name(location, location->folder, span_to(first, dot), ENTRY_LITERAL);
    return whole.outcome == LOOKUP_FOUND && whole.nodes[0]->kind != NODE_FOLDER ? whole : candidates;
}

static struct lookup_result find_by_stem(const struct list_location *location, struct span stem)
{
    struct lookup_result result = { .outcome = LOOKUP_NOT_FOUND }, encrypted = result, control = result;
    struct buffer start = { 0 };
    buffer_format(&start, "%.*s.", (int)stem.length, stem.at);
    const struct node_extra *folder = location->folder->extra;
    for (size_t i = node_child_bound(location->folder, span_of(start.data));
         i < folder->child_count && result.count < CANDIDATE_LIMIT &&
         !strncmp(folder->children[i]->name, start.data, start.length);
         i++)
        if (folder->children[i] == location->self || !is_candidate(folder->children[i]))
            add_if_encrypted(location, folder->children[i], &encrypted);
        else if (!is_control_of_another(folder->children[i]->name))
            result.nodes[result.count++] = folder->children[i];
        else if (control.count < CANDIDATE_LIMIT && !sidecar_name_of(location->name).control)
            control.nodes[control.count++] = folder->children[i];
    if (!result.count && !encrypted.outcome)
        result = control;
    if (result.count)
        result.outcome = result.count == 1 ? LOOKUP_FOUND : LOOKUP_AMBIGUOUS;
    buffer_free(&start);
    return result.count > 1 ? find_whole(location, result) : result.count ? result : encrypted;
}

static bool is_named_after_list(struct span subject)
{
    char *name = xformat("%.*s", (int)subject.length, subject.at);
    bool is_list = sidecar_name_of(name).naming >= NAMED_MANIFEST;
    free(name);
    return is_list;
}

/* manifest.checksum beside manifest.json. Otherwise a list is no candidate, since x.md5 is not about x.sha1.
 */
static struct lookup_result find_list_by_stem(const struct list_location *location, struct span stem)
{
    struct lookup_result result = { .outcome = LOOKUP_NOT_FOUND };
    struct span rest = span_of("json jsonl xml csv tsv txt yaml yml"), extension;
    while ((extension = span_word(&rest)).length && result.count < CANDIDATE_LIMIT) {
        char *name = xformat("%.*s.%.*s", (int)stem.length, stem.at, (int)extension.length, extension.at);
        const struct name_match *match =
            tree_find_ignoring_case(location->tree, location->folder, span_of(name));
        if (match && match->node != location->self && match->node->kind != NODE_FOLDER &&
            sidecar_name_of(name).naming >= NAMED_MANIFEST)
            result.nodes[result.count++] = match->node;
        free(name);
        /* The services that write such a digest keep their manifest as JSON, and may add other forms. */
        if (result.count && span_equals_nocase(extension, "json"))
            break;
    }
    if (result.count)
        result.outcome = result.count == 1 ? LOOKUP_FOUND : LOOKUP_AMBIGUOUS;
    return result;
}

struct lookup_result subject_find(const struct list_location *location, bool by_stem)
{
    struct span subject = subject_name(location);
    if (!subject.length)
        return (struct lookup_result){ .outcome = LOOKUP_NOT_FOUND };
    struct lookup_result result = lookup_name(location, location->folder, subject, ENTRY_LITERAL);
    /* orders.md5 beside orders.tar.gz and the folder that it was unpacked into. */
    bool is_folder = result.outcome == LOOKUP_FOUND && result.nodes[0]->kind == NODE_FOLDER;
    if (result.outcome != LOOKUP_NOT_FOUND && !is_folder)
        return result;
    if (by_stem && !subject_has_data_extension(subject)) {
        struct lookup_result other = { .outcome = LOOKUP_NOT_FOUND };
        if (is_named_after_list(subject))
            other = find_list_by_stem(location, subject);
        if (other.outcome == LOOKUP_NOT_FOUND)
            other = find_by_stem(location, subject);
        if (other.outcome != LOOKUP_NOT_FOUND)
            return other;
    }
    return by_stem ? result : (struct lookup_result){ .outcome = LOOKUP_NOT_FOUND };
}

bool sidecar_could_cover(const struct node *list, const char *name)
{
    const struct sidecar_name own = sidecar_name_of(list->name);
    struct span subject = span_to(span_of(list->name), own.subject_length);
    return own.naming && (!strncmp(name, subject.at, subject.length) ||
                          (!node_child(list->parent, subject) && !file_name_is_plausible(subject)));
}
