/* Whatever is accepted as a digest must be read back the same once it is written out. */
#include "fuzz.h"

#include "sumsight/digest.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct parsed_digest pasted, again;
    if (!digest_parse_pasted((struct span){ (const char *)data, size }, &pasted))
        return 0;
    struct buffer text = { 0 };
    struct method method = pasted.digest.method;
    digest_format(&text, &pasted.digest);
    if (!method.length || !digest_parse(span_of(text.data), method, &again) ||
        !method_equal(again.digest.method, method) ||
        memcmp(again.digest.bytes, pasted.digest.bytes, method.length) != 0)
        abort();
    buffer_free(&text);
    return 0;
}
