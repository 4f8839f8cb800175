#include "description.h"

#define SAMPLED_ENTRIES 1000

void description_keep(struct run *run, struct sidecar *sidecar, const struct parsed *parsed)
{
    sidecar->format = parsed->format ? parsed->format : "list";
    sidecar->columns = parsed->columns.length ? arena_text(&run->arena, parsed->columns.data) : NULL;
    sidecar->has_user_columns = parsed->has_user_columns;
    size_t step = parsed->entries.count / SAMPLED_ENTRIES + 1;
    for (size_t i = 0; i < parsed->entries.count; i += step) {
        for (const struct claim *claim = parsed->entries.items[i].claims; claim; claim = claim->next) {
            if (claim->algorithm && claim->flags & CLAIM_GUESSED)
                sidecar->unnamed_lengths |= UINT64_C(1) << (claim->length - 1);
            else if (claim->algorithm)
                sidecar->named_algorithms |= UINT64_C(1) << claim->algorithm;
        }
    }
}

static void describe_digests(const struct sidecar *sidecar, struct buffer *out)
{
    const char *separator = " Digests: ";
    for (enum algorithm algorithm = ALG_NONE + 1; algorithm < ALG_COUNT; algorithm++) {
        if (!(sidecar->named_algorithms >> algorithm & 1))
            continue;
        buffer_format(out, "%s%s", separator, method_name(method_of(algorithm)).text);
        separator = ", ";
    }
    for (size_t length = 1; length <= DIGEST_MAX; length++) {
        if (!(sidecar->unnamed_lengths >> (length - 1) & 1))
            continue;
        uint8_t algorithm = sidecar->learned[length] ? sidecar->learned[length]
                                                     : (uint8_t)algorithm_next_of_length(ALG_NONE, length);
        buffer_format(out, "%s%s, going by their %s", separator,
                      method_name((struct method){ algorithm, (uint8_t)length }).text,
                      sidecar->learned[length] ? "length and a match" : "length");
        separator = "; ";
    }
    buffer_text(out, sidecar->named_algorithms || sidecar->unnamed_lengths
                         ? "."
                         : " It has no digests, so it cannot show a match.");
}

void sidecar_describe(const struct sidecar *sidecar, struct buffer *out)
{
    const struct entry_counts *counts = &sidecar->counts;
    buffer_format(out, "A checksum file (%s) with %s entr%s", sidecar->format, label_count(counts->read).text,
                  counts->read == 1 ? "y" : "ies");
    if (counts->claims < counts->read)
        buffer_format(out, ": %s used, %s damaged, %s in notices", label_count(counts->claims).text,
                      label_count(counts->errors).text, label_count(counts->notices).text);
    buffer_char(out, '.');
    if (counts->claims)
        describe_digests(sidecar, out);
    if (sidecar->columns)
        buffer_format(out, " Columns%s: %s.", sidecar->has_user_columns ? ", as named" : "",
                      sidecar->columns);
}
