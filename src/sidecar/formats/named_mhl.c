/* Media Hash Lists. */
#include "named.h"

#include <inttypes.h>
#include <string.h>

/* MHL 1 has XXH64 with its bytes reversed under <xxhash64>, and XXH32 in decimal under <xxhash>. */
static void translate_xxhashes(void *context, json_t *hash)
{
    (void)context;
    struct span reversed = dom_text_at(hash, "xxhash64");
    char digits[17] = "";
    if (reversed.length == 16) {
        for (size_t i = 0; i < 16; i += 2)
            memcpy(digits + i, reversed.at + 14 - i, 2);
        dom_set(hash, "xxhash64", dom_string(span_of(digits)));
    }
    int64_t number;
    if (span_number(dom_text_at(hash, "xxhash"), &number)) {
        snprintf(digits, sizeof digits, "%08" PRIx64, (uint64_t)number);
        json_object_del(hash, "xxhash");
        dom_attach(hash, "xxh32", dom_string(span_of(digits)));
    }
}

void mhl_reshape(struct parse *parse, json_t *root)
{
    (void)parse;
    dom_each(root, span_of("hashlist/hash"), translate_xxhashes, NULL);
    dom_each(root, span_of("hashlist/hashes/hash"), translate_xxhashes, NULL);
}
