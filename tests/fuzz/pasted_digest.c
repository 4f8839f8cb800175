/* Whatever is accepted as a digest must be read back the same once it is written out. */
#include "fuzz.h"

#include "sumsight/digest.h"
#include "sumsight/sidecar.h"

#include <stdlib.h>
#include <string.h>

/* Verdicts cite the lines of a pasted list, so none may go. */
static void check_mail(struct span text)
{
    struct buffer list = { 0 };
    sidecar_text_of_mail(text, &list);
    int64_t lines = 0;
    for (size_t i = 0; i < text.length; i++)
        lines += text.at[i] == '\n';
    for (size_t i = 0; i < list.length; i++)
        lines -= list.data[i] == '\n';
    if (lines > 0)
        abort();
    buffer_free(&list);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    check_mail((struct span){ (const char *)data, size });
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
