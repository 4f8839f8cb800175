/* A journal. Each line of the input is given its right check, so that what lies behind the check is reached.
 */
#include "fuzz.h"

#include "sumsight/report.h"

#include <inttypes.h>
#include <stdlib.h>
#include <xxhash.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct buffer text = { 0 };
    buffer_text(&text, "sumsight journal 1\n");
    for (struct span rest = { (const char *)data, size }; rest.length;) {
        struct span line = span_split(&rest, '\n');
        if (!span_starts_nocase(line, "!"))
            buffer_format(&text, "%" PRIu64 " ", XXH3_64bits(line.at, line.length) >> 1);
        buffer_add(&text, line.at, line.length);
        buffer_char(&text, '\n');
    }
    struct journal *journal = journal_open("", &(struct run_options){ 0 });
    struct span_stream stream = span_stream((struct span){ text.data, text.length });
    struct cached_digests memory = { 0 };
    journal_read(journal, &stream.stream);
    journal_recall(journal, size % 2, "abc", &memory);
    EACH (i, memory.digests)
        if (!memory.digests.items[i].method.length)
            abort();
    free(memory.digests.items);
    journal_close(journal);
    buffer_free(&text);
    return 0;
}
