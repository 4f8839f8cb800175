#include "line_endings.h"

#include <string.h>

#define BLOCK_BYTES (512 * KIB)

void line_endings_start(struct line_ending_trial *trial, struct method method, bool needs_evidence)
{
    *trial = (struct line_ending_trial){ .needs_evidence = needs_evidence,
                                         .thread = needs_evidence ? thread_pool_new(1) : NULL };
    for (enum conversion conversion = 0; conversion < CONVERSION_COUNT; conversion++) {
        struct converted_text *text = &trial->texts[conversion];
        /* It differs from TO_CRLF only where there is a CRLF, which is evidence against both. */
        text->is_tried = !needs_evidence || conversion != TO_CRLF_ALWAYS;
        if (text->is_tried)
            hasher_start(&text->hasher, method);
    }
}

static void hash_block(void *context, void *item, size_t count)
{
    (void)context, (void)count;
    struct converted_text *text = item;
    hasher_update(&text->hasher, text->hashing.data, text->hashing.length);
}

static void hash_converted(struct line_ending_trial *trial, struct converted_text *text)
{
    if (!trial->thread) {
        hasher_update(&text->hasher, text->filling.data, text->filling.length);
        buffer_cut(&text->filling, 0);
    } else if (text->filling.length >= BLOCK_BYTES) {
        thread_pool_wait(trial->thread);
        struct buffer hashed = text->hashing;
        text->hashing = text->filling;
        text->filling = hashed;
        buffer_cut(&text->filling, 0);
        thread_pool_add(trial->thread, hash_block, NULL, text, 1);
    }
}

/* With no digest, the conversion is just given up. */
static bool finishes_as(struct line_ending_trial *trial, enum conversion conversion,
                        const struct digest *expected)
{
    struct converted_text *text = &trial->texts[conversion];
    if (!text->is_tried)
        return false;
    if (trial->thread)
        thread_pool_wait(trial->thread);
    struct digest digest;
    hasher_update(&text->hasher, text->filling.data, text->filling.length);
    hasher_finish(&text->hasher, &digest);
    buffer_free(&text->filling);
    buffer_free(&text->hashing);
    text->is_tried = false;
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
    for (enum conversion conversion = 0; conversion < CONVERSION_COUNT; conversion++) {
        struct converted_text *text = &trial->texts[conversion];
        if (!text->is_tried)
            continue;
        const char *end =
            convert(trial, conversion, bytes, buffer_extend(&text->filling, 2 * bytes.length + 1));
        buffer_cut(&text->filling, end ? (size_t)(end - text->filling.data) : 0);
        if (end)
            hash_converted(trial, text);
        else
            finishes_as(trial, conversion, NULL);
    }
    trial->previous = bytes.at[bytes.length - 1];
}

bool line_endings_are_tried(const struct line_ending_trial *trial)
{
    return trial->texts[TO_LF].is_tried || trial->texts[TO_CRLF].is_tried ||
           trial->texts[TO_CRLF_ALWAYS].is_tried;
}

void line_endings_finish(struct line_ending_trial *trial, const struct digest *expected, bool *matches_as_lf,
                         bool *matches_as_crlf)
{
    if (trial->texts[TO_LF].is_tried && trial->previous == '\r')
        buffer_char(&trial->texts[TO_LF].filling, '\r');
    *matches_as_lf = finishes_as(trial, TO_LF, expected);
    *matches_as_crlf = finishes_as(trial, TO_CRLF, expected);
    *matches_as_crlf |= finishes_as(trial, TO_CRLF_ALWAYS, expected);
    if (trial->thread)
        thread_pool_free(trial->thread);
}
