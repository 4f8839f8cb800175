#include "line_endings.h"

#include <string.h>

void line_endings_start(struct line_ending_trial *trial, struct method method, bool needs_evidence)
{
    *trial = (struct line_ending_trial){ .needs_evidence = needs_evidence };
    for (enum conversion conversion = 0; conversion < CONVERSION_COUNT; conversion++) {
        /* It differs from TO_CRLF only where there is a CRLF, which is evidence against both. */
        trial->is_tried[conversion] = !needs_evidence || conversion != TO_CRLF_ALWAYS;
        if (trial->is_tried[conversion])
            hasher_start(&trial->hashers[conversion], method);
    }
}

static bool finishes_as(struct line_ending_trial *trial, enum conversion conversion,
                        const struct digest *expected)
{
    if (!trial->is_tried[conversion])
        return false;
    struct digest digest;
    trial->is_tried[conversion] = false;
    hasher_finish(&trial->hashers[conversion], &digest);
    return expected && !memcmp(digest.bytes, expected->bytes, expected->method.length);
}

/* Writes the converted bytes, and returns their end; NULL if the evidence is against this conversion. TO_LF
 * holds back a last CR, until it is known what follows. */
static char *convert(const struct line_ending_trial *trial, enum conversion conversion, struct span bytes,
                     char *out)
{
    if (conversion == TO_LF && trial->previous == '\r')
        *out++ = '\r';
    const char *at = bytes.at, *end = at + bytes.length;
    for (const char *line_end; (line_end = memchr(at, '\n', (size_t)(end - at))); at = line_end + 1) {
        bool has_return = (line_end > bytes.at ? line_end[-1] : trial->previous) == '\r';
        if (trial->needs_evidence && has_return != (conversion == TO_LF))
            return NULL;
        out = mempcpy(out, at, (size_t)(line_end - at));
        if (conversion == TO_LF)
            out -= has_return;
        else if (!has_return || conversion == TO_CRLF_ALWAYS)
            *out++ = '\r';
        *out++ = '\n';
    }
    out = mempcpy(out, at, (size_t)(end - at));
    return out - (conversion == TO_LF && end[-1] == '\r');
}

void line_endings_add(struct line_ending_trial *trial, struct span bytes)
{
    if (!bytes.length || !line_endings_are_tried(trial))
        return;
    /* Only a text has no LF without a CR. */
    if (trial->needs_evidence && memchr(bytes.at, 0, bytes.length))
        finishes_as(trial, TO_CRLF, NULL);
    buffer_cut(&trial->converted, 0);
    char *out = buffer_extend(&trial->converted, 2 * bytes.length + 1);
    for (enum conversion conversion = 0; conversion < CONVERSION_COUNT; conversion++) {
        const char *end = trial->is_tried[conversion] ? convert(trial, conversion, bytes, out) : NULL;
        if (end)
            hasher_update(&trial->hashers[conversion], out, (size_t)(end - out));
        else
            finishes_as(trial, conversion, NULL);
    }
    trial->previous = bytes.at[bytes.length - 1];
}

bool line_endings_are_tried(const struct line_ending_trial *trial)
{
    return trial->is_tried[TO_LF] || trial->is_tried[TO_CRLF] || trial->is_tried[TO_CRLF_ALWAYS];
}

void line_endings_finish(struct line_ending_trial *trial, const struct digest *expected, bool *matches_as_lf,
                         bool *matches_as_crlf)
{
    if (trial->is_tried[TO_LF] && trial->previous == '\r')
        hasher_update(&trial->hashers[TO_LF], "\r", 1);
    *matches_as_lf = finishes_as(trial, TO_LF, expected);
    *matches_as_crlf = finishes_as(trial, TO_CRLF, expected);
    *matches_as_crlf |= finishes_as(trial, TO_CRLF_ALWAYS, expected);
    buffer_free(&trial->converted);
}
