/* Reading a list line by line: trying each grammar, and recognising damaged entries among the other lines. */
#include "lines.h"
#include "totals.h"

#include <stdlib.h>

static bool (*const grammars[])(struct lines *lines, struct span line) = {
    line_counts,     line_algorithm_before_star,
    line_rhash_all,  line_digest_first,
    line_bare,       line_tagged,
    line_certutil,   line_magnet,
    line_ed2k,       line_registry,
    line_stanza,     line_decimal,
    line_prefixed,   line_name_colon,
    line_name_first, line_unmarked_digest,
};

bool lines_digest(const struct lines *lines, struct span text, struct parsed_digest *digest)
{
    if (text.length < 2 || !digest_parse(text, lines->hint, digest))
        return false;
    if (!digest->guessed && lines->hint.length)
        return true;
    if (digest->digest.method.algorithm == lines->hint.algorithm && !lines->hint.length &&
        digest->digest.method.length < 16)
        return lines->short_digests; /* BLAKE2b may have any length, but "be" and "2031" are words */
    return digest->digest.method.length >= 16 || !digest->guessed || lines->short_digests;
}

void lines_unknown_algorithm(struct lines *lines, struct span algorithm, struct span name)
{
    const struct parsed *out = lines->parse->out;
    int length = (int)MIN(algorithm.length, 40);
    if (out->entries.count && span_equal(span_of(out->entries.items[out->entries.count - 1].name), name))
        parse_unused(lines->parse, "digests by %.*s, which is not supported, were not checked", length,
                     algorithm.at);
    else
        parse_damage(lines->parse, lines->number,
                     "the algorithm %.*s is not supported; ask for a list with SHA-256", length,
                     algorithm.at);
}

void lines_emit_draft(struct lines *lines, const struct draft_entry *draft)
{
    if (lines->above.kind && lines->above.line + 1 == draft->line)
        lines_mention(lines, lines->above.line, span_of(lines->above.name.data), lines->above.kind);
    lines->last_entry_line = draft->line;
    parse_emit(lines->parse, draft);
}

static uint8_t claim_flags_of(const struct lines *lines, struct method method)
{
    if (algorithm_is_decimal(method.algorithm) && method.length == 2)
        return CLAIM_SIZE_IN_BLOCKS;
    /* A list called x.xxh64 does not say whether it was made with --little-endian. */
    bool is_xxhash = method.algorithm >= ALG_XXH32 && method.algorithm <= ALG_XXH128;
    return is_xxhash && method.algorithm == lines->hint.algorithm ? CLAIM_GUESSED : 0;
}

void lines_emit(struct lines *lines, struct span name, const struct parsed_digest *digest, int64_t size,
                unsigned flags)
{
    struct draft_entry draft;
    draft_entry_start(&draft, lines->number);
    draft.name = name;
    draft.size = size;
    draft.flags = (uint16_t)flags;
    draft_entry_add_digest(&draft, digest, claim_flags_of(lines, digest->digest.method));
    lines_emit_draft(lines, &draft);
}

static bool is_comment(struct span line)
{
    return span_starts_nocase(line, "#") || span_starts_nocase(line, ";") || span_starts_nocase(line, "// ");
}

/* Short digests and decimal checksums count only in a list that has no long ones. */
static bool has_long_digests(struct span head, char line_end)
{
    while (head.length) {
        struct span line = span_trim(span_split(&head, line_end));
        if (!is_comment(line) && digest_lookalike(line).length > 24)
            return true;
    }
    return false;
}

/* What is left of an entry when a list is cut off has too few digits to look like a digest. */
static bool is_cut_entry(const struct lines *lines, struct span line)
{
    struct span last = span_last_word(&(struct span){ line.at, line.length });
    if (lines->parse->text->terminated || !lines->parse->out->entries.count)
        return false;
    return lines->name_came_first ? span_is_hex(last) || file_name_is_plausible(line)
                                  : span_is_hex(span_from(line, span_starts_nocase(line, "\\")));
}

static bool check_for_damage(struct lines *lines, struct span line)
{
    struct span suspect = digest_lookalike(line), rest = line;
    struct span first = span_word(&rest), last = span_last_word(&rest);
    const struct parsed *out = lines->parse->out;
    /* Among short digests, a damaged one is a short word at the digest's end of the line. */
    if (!suspect.length && lines->short_digests && last.length) {
        bool name_first = out->entries.count ? lines->name_came_first : lines->hint.algorithm == ALG_CRC32;
        struct span word = name_first ? last : first;
        bool file_named =
            file_name_is_plausible(name_first ? span_to(line, (size_t)(last.at - line.at)) : last);
        if (file_named ? word.length >= 5 || span_is_hex(word)
                       : span_is_hex(word) && word.length >= 6 && out->entries.count)
            suspect = word;
    }
    if (suspect.length)
        parse_bad_digest(
            lines->parse, lines->number,
            span_starts_nocase(span_from(line, (size_t)(suspect.at - line.at) + suspect.length), "...")
                ? span_of("...")
                : suspect,
            lines->hint);
    else if (is_cut_entry(lines, line))
        parse_damage(lines->parse, lines->number, "the list stops in the middle of an entry");
    else
        return false;
    return true;
}

/* False if the line is neither blank, a comment, nor accepted by a grammar. */
static bool read_line(struct lines *lines, struct span line)
{
    line = span_without_bom(line); /* lists joined by cat keep their byte order marks */
    if (wrapped_continue(lines, line) || stanza_continue(lines, line))
        return true;
    wrapped_flush(lines);
    if (lines->is_headed && line_headed(lines, line))
        return true;
    struct span trimmed = span_trim(line);
    if (!trimmed.length) {
        stanza_flush(lines, false);
        if (!lines->parse->text->line_end && !line.length)
            parse_damage(lines->parse, 0, ZERO_BYTES);
        return true;
    }
    if (is_comment(trimmed)) {
        if (line_like_comment(lines, trimmed))
            return true;
        lines->parse->out->has_comments = true;
        if (!comment_count_read(lines, trimmed))
            totals_read_line(lines->parse, trimmed, lines->number);
        return true;
    }
    for (size_t i = 0; i < COUNT(grammars); i++)
        if (grammars[i](lines, line))
            return true;
    if (!digest_lookalike(trimmed).length && totals_read_line(lines->parse, trimmed, lines->number))
        return true;
    if (!check_for_damage(lines, trimmed))
        line_without_digest(lines, line);
    lines->parse->out->holds_more |= shape_word_count(trimmed) > 1 || !file_name_is_unmistakable(trimmed);
    return false;
}

bool lines_read(struct parse *parse, bool is_headed)
{
    struct lines lines = { .parse = parse, .hint = parse->name.method, .is_headed = is_headed };
    lines.is_from_rhash = span_starts_nocase(parse->head, "; Generated by RHash");
    lines.headed.is_cloud_listing = headed_is_cloud_listing(parse->head);
    lines.short_digests = (parse->expects_list || lines_start_with_short_digests(parse->head)) &&
                          !has_long_digests(parse->head, parse->text->line_end);
    lines.has_decimal_crcs = lines_have_decimal_crcs(parse->head, parse->text->line_end);
    bool declared = parse->name.naming >= NAMED_MANIFEST || parse->options->assume_list;
    lines_detect_control(&lines);
    stanza_survey(&lines);
    size_t lines_without_entry = 0, allowance = parse->name.control || is_headed ? 200 : 12;
    for (struct span line; !parse->stopped && reader_line(parse->text, &line);) {
        lines.number = parse->text->line;
        lines_without_entry += !read_line(&lines, line);
        limit_lines_without_entry(parse, lines.number);
        /* Prose or data with a digest here and there is not a list, unless its name says so. */
        if (!declared)
            parse->stopped |=
                lines_without_entry + lines.lines_of_prose > allowance + 4 * parse->out->entries.count ||
                lines.number > 1000 + 100 * parse->out->entries.count;
    }
    wrapped_flush(&lines);
    headed_finish(&lines);
    stanza_flush(&lines, true);
    comment_counts_apply(&lines);
    /* A document about manifests may have a name and a number on some line. */
    parse->stopped |= !parse->name.control && lines.lines_of_prose > 12 + parse->out->entries.count;
    parse->mostly_prose = !declared && lines_without_entry + lines.lines_of_prose >
                                           parse->mentions.count + parse->out->entries.count + 1;
    buffer_free(&lines.scratch);
    buffer_free(&lines.above.name);
    buffer_free(&lines.wrapped.name);
    buffer_free(&lines.wrapped.digits);
    free(lines.stanza.fields.items);
    return true;
}

bool sidecar_read_lines(struct parse *parse)
{
    return lines_read(parse, false);
}
