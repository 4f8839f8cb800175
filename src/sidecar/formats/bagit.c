/* The tag files of a bag (RFC 8493). Its manifests are ordinary lists. */
#include "parse.h"

#include <string.h>

#define TAG_LINE_LIMIT 100000

bool sidecar_read_bagit_fetch(struct parse *parse)
{
    if (!parse->options->in_bag || strcmp(parse->options->name, "fetch.txt") != 0)
        return false;
    parse->out->declared = true;
    for (struct span line; !parse->stopped && reader_line(parse->text, &line);) {
        limit_lines_without_entry(parse, parse->text->line);
        struct draft_entry draft;
        draft_entry_start(&draft, parse->text->line);
        struct span url = span_word(&line), length = span_word(&line);
        draft.name = span_trim(line);
        if (draft.name.length && (span_equals_nocase(length, "-") || span_number(length, &draft.size)))
            parse_emit(parse, &draft);
        else if (url.length)
            parse_damage(parse, draft.line, "expected a URL, a length and a path");
    }
    return true;
}

static void read_tag(struct span line, struct bag_facts *facts)
{
    struct span key = span_trim(span_split(&line, ':')), value = span_trim(line);
    if (span_equals_nocase(key, "BagIt-Version")) {
        int64_t major;
        facts->is_bag = true;
        facts->needs_whole_manifests = span_number(span_split(&value, '.'), &major) && major >= 1;
    } else if (span_equals_nocase(key, "Tag-File-Character-Encoding")) {
        snprintf(facts->encoding, sizeof facts->encoding, "%.*s", (int)value.length, value.at);
    } else if (span_equals_nocase(key, "Payload-Oxum")) {
        struct span bytes = span_split(&value, '.');
        facts->has_oxum = span_number(bytes, &facts->oxum_bytes) && span_number(value, &facts->oxum_files);
    }
}

/* A line that starts with a blank continues the tag above it, whatever it looks like. */
static void read_tags(struct reader *text, struct bag_facts *facts)
{
    struct buffer tag = { 0 };
    for (struct span lines; text->line < TAG_LINE_LIMIT && reader_line(text, &lines);) {
        while (lines.length) {
            struct span line = span_split(&lines, '\r');
            if (line.length && !char_is_blank(line.at[0])) {
                read_tag(span_of(buffer_string(&tag)), facts);
                buffer_cut(&tag, 0);
            }
            line = span_trim(line);
            if (tag.length < LINE_LIMIT)
                buffer_add(&tag, line.at, line.length);
        }
    }
    read_tag(span_of(buffer_string(&tag)), facts);
    buffer_free(&tag);
}

bool bag_read_facts(struct stream *stream, struct bag_facts *facts, struct error *err)
{
    char encoding[sizeof facts->encoding];
    memcpy(encoding, facts->encoding, sizeof encoding);
    struct reader raw, text;
    reader_open(&raw, stream);
    struct decoder *decoder = decoder_open(&raw, *encoding ? encoding : NULL);
    reader_open(&text, decoder_stream(decoder));
    read_tags(&text, facts);
    if (text.failed)
        *err = text.error;
    reader_close(&text);
    decoder_close(decoder);
    reader_close(&raw);
    return !text.failed;
}
