#include "subject.h"

#include "sumsight/signature.h"

#include <string.h>

/* After one of these the name is complete: x.bam.md5 means x.bam, and never its index x.bam.bai. */
#define DATA_EXTENSIONS \
    "csv tsv txt json jsonl xml parquet avro orc zip gz bz2 xz zst tgz 7z rar tar iso img bin dat " \
    "bam cram vcf fa fna fasta fastq tif tiff png jpg pdf jar pom nc h5 xlsx db sql mov mp4 wav"
#define LEFTOVER_EXTENSIONS \
    "part partial filepart crdownload download tmp temp bak old orig done fin ok ready lock"

struct span subject_name(const struct list_location *setting)
{
    return span_to(span_of(setting->name), sidecar_name_of(setting->name).subject_length);
}

static bool is_candidate(const struct node *node)
{
    return node->kind != NODE_FOLDER && !node->excluded &&
           sidecar_name_of(node->name).naming < NAMED_MANIFEST &&
           !(signature_name(node->name) && strchr(node->name, '.') != strrchr(node->name, '.')) &&
           !span_among_nocase(path_extension(span_of(node->name)), LEFTOVER_EXTENSIONS) &&
           !span_ends_nocase(span_of(node->name), "~");
}

static struct lead find_by_stem(const struct list_location *setting, struct span stem)
{
    struct lead lead = { .outcome = LEADS_NOWHERE };
    struct buffer start = { 0 };
    buffer_format(&start, "%.*s.", (int)stem.length, stem.at);
    const struct node_extra *folder = setting->folder->extra;
    for (size_t i = node_child_bound(setting->folder, span_of(start.data));
         i < folder->child_count && lead.count < CANDIDATE_LIMIT &&
         !strncmp(folder->children[i]->name, start.data, start.length);
         i++)
        if (folder->children[i] != setting->self && is_candidate(folder->children[i]))
            lead.nodes[lead.count++] = folder->children[i];
    if (lead.count)
        lead.outcome = lead.count == 1 ? LEADS_TO_FILE : LEADS_TO_SEVERAL;
    buffer_free(&start);
    return lead;
}

struct lead subject_find(const struct list_location *setting, bool by_stem)
{
    struct span subject = subject_name(setting);
    if (!subject.length)
        return (struct lead){ .outcome = LEADS_NOWHERE };
    struct lead lead = look_up(setting->tree, setting->folder, subject, ENTRY_LITERAL);
    /* orders.md5 beside orders.tar.gz and the folder that it was unpacked into. */
    bool is_folder = lead.outcome == LEADS_TO_FILE && lead.nodes[0]->kind == NODE_FOLDER;
    if (lead.outcome != LEADS_NOWHERE && !is_folder)
        return lead;
    if (by_stem && !span_among_nocase(path_extension(subject), DATA_EXTENSIONS)) {
        struct lead other = find_by_stem(setting, subject);
        if (other.outcome != LEADS_NOWHERE)
            return other;
    }
    return by_stem ? lead : (struct lead){ .outcome = LEADS_NOWHERE };
}
