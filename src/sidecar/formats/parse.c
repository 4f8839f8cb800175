/* From bytes to entries: unpack, decode, drop the signature's armour, and hand the text to its format. */
#include "named.h"
#include "sumsight/table.h"
#include "totals.h"

#include "sumsight/signature.h"

#include <stdlib.h>
#include <string.h>

#define TRIAL_ENTRIES 1000
/* Anything shorter that looks like a digest may be a long word before an equals sign. */
#define MD5_BASE64_LENGTH 24

static const struct {
    enum list_syntax syntax;
    const char *name;
    bool (*read)(struct parse *parse);
} formats[] = {
    { SYNTAX_BAGIT_FETCH, "BagIt fetch list", sidecar_read_bagit_fetch },
    { SYNTAX_HASHDEEP, "hashdeep", sidecar_read_hashdeep },
    { SYNTAX_SAVED_TEXT, "saved text", sidecar_read_saved_text },
    { SYNTAX_LINES, "list", sidecar_read_headed },
    { SYNTAX_XML, "XML", sidecar_read_xml },
    { SYNTAX_YAML, "YAML", sidecar_read_yaml },
    { SYNTAX_JSON, "JSON", sidecar_read_json },
    { SYNTAX_TABLE, "table", sidecar_read_table },
    { SYNTAX_LINES, "list of names", sidecar_read_names },
    { SYNTAX_LINES, "list", sidecar_read_lines },
};

struct claim *claim_new(struct arena *arena, const struct parsed_digest *digest, int64_t size)
{
    size_t length = digest ? digest->digest.method.length : 0;
    size_t tail = digest && algorithm_is_composite(digest->digest.method.algorithm) ? sizeof(uint64_t) : 0;
    struct claim *claim = arena_alloc(arena, offsetof(struct claim, bytes) + MAX(length, 1) + tail);
    claim->size = size;
    if (digest) {
        claim->algorithm = digest->digest.method.algorithm;
        claim->length = (uint8_t)length;
        claim->flags = digest->guessed ? CLAIM_GUESSED : 0;
        memcpy(claim->bytes, digest->digest.bytes, length);
        memcpy(claim->bytes + length, &digest->digest.method.part_bytes, tail);
    }
    return claim;
}

struct claim *claim_new_count(struct arena *arena, int64_t records, bool is_of_lines)
{
    struct claim *claim = arena_alloc(arena, offsetof(struct claim, bytes) + sizeof records);
    claim->size = -1;
    claim->flags = CLAIM_RECORDS | (is_of_lines ? CLAIM_LINES : 0);
    memcpy(claim->bytes, &records, sizeof records);
    return claim;
}

struct method claim_listed_method(const struct claim *claim)
{
    struct method method = { claim->algorithm, claim->length };
    if (claim->algorithm == ALG_HADOOP_CRC)
        method.part_bytes = chunk_crcs_chunk_bytes(claim->bytes);
    else if (algorithm_is_composite(claim->algorithm))
        memcpy(&method.part_bytes, claim->bytes + claim->length, sizeof method.part_bytes);
    return method;
}

struct digest claim_listed_digest(const struct claim *claim)
{
    struct digest digest = { .method = claim_listed_method(claim) };
    memcpy(digest.bytes, claim->bytes, claim->length);
    return digest;
}

bool claims_have_digest(const struct claim *claims)
{
    for (const struct claim *claim = claims; claim; claim = claim->next)
        if (claim->algorithm)
            return true;
    return false;
}

int64_t claim_records(const struct claim *claim)
{
    int64_t records = -1;
    if (claim->flags & CLAIM_RECORDS)
        memcpy(&records, claim->bytes, sizeof records);
    return records;
}

void draft_entry_start(struct draft_entry *draft, uint32_t line)
{
    draft->name = span_of("");
    draft->flags = draft->group = draft->column = 0;
    draft->too_many_digests = draft->count_is_guessed = false;
    draft->size = draft->records = draft->lines = -1;
    draft->line = line;
    draft->digest_count = 0;
}

void draft_entry_add_digest(struct draft_entry *draft, const struct parsed_digest *digest,
                            uint8_t claim_flags)
{
    draft->too_many_digests |= draft->digest_count == DIGESTS_PER_ENTRY;
    if (!draft->too_many_digests) {
        draft->claim_flags[draft->digest_count] = claim_flags;
        draft->digests[draft->digest_count++] = *digest;
    }
}

static struct claim *prepend(struct claim *claim, unsigned flags, uint32_t line, struct claim *rest)
{
    claim->flags |= flags;
    claim->line = line;
    claim->next = rest;
    return claim;
}

/* Digests come first. There is always a claim, if only that the file exists. */
static struct claim *claims_of(struct parse *parse, const struct draft_entry *draft)
{
    struct arena *arena = &parse->out->claims;
    uint32_t line = draft->line ? draft->line + parse->options->lines_before : 0;
    unsigned count_flags = draft->count_is_guessed ? CLAIM_GUESSED : 0;
    struct claim *claims = NULL;
    if (draft->lines >= 0)
        claims = prepend(claim_new_count(arena, draft->lines, true), count_flags, line, claims);
    if (draft->records >= 0)
        claims = prepend(claim_new_count(arena, draft->records, false), count_flags, line, claims);
    if (!draft->digest_count && (!claims || draft->size >= 0))
        claims = prepend(claim_new(arena, NULL, draft->size), 0, line, claims);
    for (size_t i = draft->digest_count; i-- > 0;)
        claims =
            prepend(claim_new(arena, &draft->digests[i], draft->size), draft->claim_flags[i], line, claims);
    return claims;
}

void parse_emit(struct parse *parse, const struct draft_entry *draft)
{
    struct parsed *out = parse->out;
    if (span_index(draft->name, '\0') < draft->name.length) {
        parse_damage(parse, draft->line, "a file name holds a zero byte");
        return;
    }
    if (draft->too_many_digests) {
        parse_damage(parse, draft->line, "one file has more digests than the limit of 16");
        return;
    }
    out->counts.read++;
    struct entry entry = { .flags = draft->flags, .group = draft->group, .column = draft->column };
    entry.name = arena_copy(&out->names, draft->name.at, draft->name.length);
    if (!draft->name.length)
        entry.flags |= ENTRY_NAMELESS;
    if (parse->options->in_bag)
        entry.flags |= ENTRY_BAG;
    entry.claims = claims_of(parse, draft);
    PUSH(out->entries, entry);
    if (entry.flags & ENTRY_MENTION)
        return;

    const struct parse_options *options = parse->options;
    limit_entries(parse, draft);
    if (out->entries.count == TRIAL_ENTRIES && !parse->expects_list && !out->declared &&
        parse->name.control != CONTROL_STRONG && options->worth_finishing &&
        !options->worth_finishing(options->context, out))
        parse->stopped = true;
}

void parsed_add_unused(struct parsed *parsed, const char *text)
{
    char *reason = xformat("%s in", text);
    notices_tally(&parsed->unused, &(struct notice_topic){ NOTICE_UNUSED, reason, "checksum file" });
    free(reason);
}

void parse_unused(struct parse *parse, const char *format, ...)
{
    struct buffer reason = { 0 };
    va_list args;
    va_start(args, format);
    buffer_vformat(&reason, format, args);
    va_end(args);
    parsed_add_unused(parse->out, reason.data);
    buffer_free(&reason);
}

void parse_damage(struct parse *parse, uint32_t line, const char *format, ...)
{
    parse->out->counts.read++;
    parse->out->counts.errors++;
    if (parse->out->damage_count++)
        return;
    if (line && parse->sheet)
        buffer_format(&parse->out->problem, "sheet \"%.40s\", row %u: ", parse->sheet, line);
    else if (line)
        buffer_format(&parse->out->problem, "line %u: ", line + parse->options->lines_before);
    va_list args;
    va_start(args, format);
    buffer_vformat(&parse->out->problem, format, args);
    va_end(args);
}

void parse_abort(struct parse *parse, uint32_t line, const char *why)
{
    parse->out->damage_count = 0;
    buffer_cut(&parse->out->problem, 0);
    parse_damage(parse, line, "%s", why);
    parse->out->broken = parse->stopped = true;
}

void parse_bad_digest(struct parse *parse, uint32_t line, struct span text, struct method expected)
{
    text = span_trim(text);
    int shown = (int)MIN(text.length, 140);
    if (span_ends_nocase(text, "...") || span_ends_nocase(text, "\xe2\x80\xa6"))
        parse_damage(parse, line, "the digest was shortened to fit a screen; ask for the list as CSV");
    else if (!text.length)
        parse_damage(parse, line, "the digest is blank");
    else if (!span_is_hex(text))
        parse_damage(parse, line, "\"%.*s\" is not a digest", shown, text.at);
    else if (expected.length && text.length != (size_t)expected.length * 2)
        parse_damage(parse, line, "the digest has %zu digit%s where %s has %d", text.length,
                     label_plural((int64_t)text.length), method_name(expected).text, expected.length * 2);
    else if (digest_parse(text, expected, &(struct parsed_digest){ 0 }))
        parse_damage(parse, line, "it is not clear which file the digest %.*s belongs to", shown, text.at);
    else
        parse_damage(parse, line, "the digest has %zu digit%s, which fits no algorithm", text.length,
                     label_plural((int64_t)text.length));
}

void parse_start_text(struct parse *parse, struct reader *text)
{
    parse->text = text;
    parse->head = reader_peek(text, HEAD_BYTES);
    parse->head_is_all = text->ended && !text->failed;
}

static bool has_marks_of_a_list(struct span head)
{
    return digest_lookalike(head).length || named_format_marks_head(head) || table_may_hold_crcs(head) ||
           span_starts_nocase(head, "%%%% HASHDEEP") || saved_text_has_mark(head);
}

/* Lists from `sha256sum -z` end their lines with zero bytes. Other text has none. */
static bool is_zero_separated(struct span head)
{
    struct span first = span_split(&head, '\0');
    return digest_lookalike(first).length && span_index(span_to(head, 8), '\0') == MIN(head.length, 8) &&
           span_index(first, '\n') > span_index(first, ' ');
}

static void try_each_format(struct parse *parse)
{
    for (size_t i = 0; i < COUNT(formats); i++) {
        if (!formats[i].read(parse))
            continue;
        parse->out->syntax = formats[i].syntax;
        if (!parse->out->format) /* a reader may have given a more exact name */
            parse->out->format = formats[i].name;
        return;
    }
}

static void abort_as_binary(struct parse *parse)
{
    const char *kind = table_binary_kind(parse->head);
    char *why =
        kind ? xformat("it is %s, not text; save the list in it as CSV or plain text", kind)
             : xstrdup("it is not text; if it is UTF-16 with no byte order mark, give --encoding UTF-16LE");
    parse_abort(parse, 0, why);
    free(why);
}

/* Nothing shows that it is damaged, so another copy would not help. */
static void abort_as_unknown(struct parse *parse)
{
    parse_abort(parse, 0,
                parse->options->assume_list
                    ? "it holds no checksums in a known form; ask for a list as sha256sum writes it"
                    : "it is named like a checksum file, but holds no checksums in a known form; ask for a "
                      "list as sha256sum writes it, or set it aside with --ignore-sidecar");
}

static void read_formats(struct parse *parse)
{
    struct buffer page = { 0 };
    if (parse->name.naming >= NAMED_MANIFEST || parse->name.is_markup_list)
        parse->out->is_meant_as_list |= digest_lookalike(parse->head).length >= MD5_BASE64_LENGTH;
    if (!span_trim(parse->head).length && parse->head_is_all) {
        parse_abort(parse, 0, "it is empty");
    } else if (error_page_describe(parse->head, parse->head_is_all, &page)) {
        buffer_text(&page, " was saved in place of the checksum file");
        parse_abort(parse, 0, page.data);
    } else if (span_index(span_to(parse->head, 4 * KIB), '\0') < MIN(parse->head.length, 4 * KIB) &&
               parse->text->line_end) {
        abort_as_binary(parse);
    } else {
        try_each_format(parse);
    }
    buffer_free(&page);
    if (parse->text->failed)
        parse_abort(parse, 0, parse->text->error.text);
}

/* Entries outside the signed part are never used, but they get a notice. */
static void read_unsigned_text(struct parse *parse, const struct buffer *text)
{
    struct span_stream stream = span_stream((struct span){ text->data, text->length });
    parse->out->holds_more |= span_trim(stream.rest).length != 0;
    if (!digest_lookalike(stream.rest).length || clearsigned_detect(stream.rest))
        return;
    struct parsed outside;
    sidecar_parse(&stream.stream,
                  &(struct parse_options){ .name = parse->options->name, .assume_list = true }, &outside);
    struct buffer name = { 0 };
    EACH (i, outside.entries) {
        if (outside.entries.items[i].flags & ENTRY_NAMELESS)
            continue;
        buffer_cut(&name, 0);
        buffer_text(&name, outside.entries.items[i].name);
        entry_name_drop_queries(&name);
        path_tally_add(&parse->out->unsigned_names, name.data);
    }
    buffer_free(&name);
    if (outside.damage_count || (size_t)parse->out->unsigned_names.count < outside.entries.count)
        parse_unused(parse, "text outside the signed part was not used");
    parsed_free(&outside);
}

bool parse_is_worthwhile(struct parse *parse, struct reader *text)
{
    struct span head = span_to(reader_peek(text, 16 * KIB), 16 * KIB);
    if (parse->name.control && control_is_of_another_program(head))
        return false;
    if (parse->name.control && !parse->name.naming && !control_is_note_with_count(parse, head))
        parse->name = (struct sidecar_name){ 0 };
    parse->is_surely_control = parse->name.control == CONTROL_STRONG && control_has_marks(parse, head);
    return parse->name.control || has_marks_of_a_list(head) || control_has_marks(parse, head) ||
           user_columns_may_be_in(parse, head) || parse->options->is_survey;
}

/* The head has been peeked at. */
static void read_perhaps_signed(struct parse *parse, struct reader *text)
{
    if (!clearsigned_detect(parse->head)) {
        read_formats(parse);
        return;
    }
    struct clearsigned signed_part = clearsigned_stream(text);
    struct reader inner;
    reader_open(&inner, &signed_part.stream);
    parse_start_text(parse, &inner);
    read_formats(parse);
    parse->out->signed_texts = MAX(signed_part.text_count, 1);
    parse->out->lines_before_signed_text = signed_part.lines_before_text;
    read_unsigned_text(parse, &signed_part.outside);
    parse->text = text;
    reader_close(&inner);
    buffer_free(&signed_part.line);
    buffer_free(&signed_part.outside);
}

static void read_text(struct parse *parse, struct reader *text)
{
    if (!parse->expects_list && !parse_is_worthwhile(parse, text))
        return;
    parse_start_text(parse, text);
    size_t head_length = parse->head.length;
    if (span_index(parse->head, '\0') < head_length && is_zero_separated(parse->head))
        text->line_end = '\0';
    else if (span_index(parse->head, '\n') == head_length && span_index(parse->head, '\r') < head_length)
        text->line_end = '\r';
    struct buffer list = { 0 };
    if (!mail_read_quoted(parse, &list)) {
        read_perhaps_signed(parse, text);
        return;
    }
    struct span_stream stream = span_stream((struct span){ buffer_string(&list), list.length });
    struct reader unquoted;
    reader_open(&unquoted, &stream.stream);
    parse_start_text(parse, &unquoted);
    read_perhaps_signed(parse, &unquoted);
    parse->text = text;
    reader_close(&unquoted);
    buffer_free(&list);
}

static void read_bytes(struct parse *parse, struct reader *bytes)
{
    parse->has_known_encoding = parse->options->encoding || decoder_finds_mark(bytes);
    struct decoder *decoder = decoder_open(bytes, parse->options->encoding);
    struct counting_stream counting = limit_count_text_bytes(decoder_stream(decoder), &parse->totals);
    struct reader text;
    reader_open(&text, &counting.stream);
    read_text(parse, &text);
    if (parse->totals.has_zero_byte && text.line_end && parse->out->entries.count)
        parse_damage(parse, 0, ZERO_BYTES);
    parse->text = NULL;
    reader_close(&text);
    decoder_close(decoder);
}

/* For a file that is not a list after all, or is an error as a whole. */
static void discard_entries(struct parsed *parsed)
{
    parsed->counts.errors += (int64_t)parsed->entries.count;
    parsed->entries.count = parsed->bare_numbers.count = 0;
}

static void finish_parse(struct parse *parse)
{
    struct parsed *out = parse->out;
    mentions_emit_as_entries(parse);
    bool must_be_list =
        parse->options->assume_list ||
        (parse->name.naming == NAMED_SIDECAR &&
         (out->entries.count || out->damage_count || !named_format_has_flag(parse, FORMAT_DIGESTS_OPTIONAL)));
    if ((parse->stopped && !out->broken) || parse->totals.past_limit)
        discard_entries(out);
    struct list_position end = list_position_now(parse);
    mentions_emit(parse);
    if (parse->has_more_pages && out->entries.count)
        parse_damage(parse, 0, "it is only one page of a longer listing; ask for the whole listing");
    totals_check(parse, end);
    out->control = parse->name.control;
    out->is_named_after_file = parse->name.control && parse->name.subject_length;
    control_detect_marker(parse);
    out->says_counts = parse->name.says_counts;
    out->has_only_entries = !out->holds_more;
    out->holds_more |= out->has_comments;
    /* Names and counts under another name than a control file's may be someone's data too. */
    out->holds_more |=
        !control_is_likely(parse) && out->entries.count && !out->entries.items[0].claims->algorithm;
    if (must_be_list && !out->entries.count && !out->damage_count && !out->declared)
        abort_as_unknown(parse);
    if (out->damage_count > 1)
        buffer_format(&out->problem, " (and %zu more damaged line%s)", out->damage_count - 1,
                      label_plural((int64_t)out->damage_count - 1));
    out->declared |=
        must_be_list || (parse->name.naming == NAMED_MANIFEST && (out->entries.count || out->damage_count));
    out->declared |= parse->is_surely_control && out->broken;
    if (out->declared || out->entries.count)
        out->content = CONTENT_LIST;
}

void sidecar_parse(struct stream *stream, const struct parse_options *options, struct parsed *parsed)
{
    *parsed = (struct parsed){ 0 };
    struct parse parse = { .options = options, .name = sidecar_name_of(options->name), .out = parsed };
    parse.expects_list =
        options->assume_list || options->in_bag || (parse.name.naming && !parse.name.control);
    parsed->is_meant_as_list = parse.name.is_office_list;
    user_columns_read(&parse);
    struct counting_stream counting = limit_count_stored_bytes(stream, &parse.totals);
    struct reader raw;
    reader_open(&raw, &counting.stream);
    struct span head = reader_peek(&raw, 4);
    if (head.length && (head.at[0] == '-' || head.at[0] & 0x80 || char_is_blank(head.at[0])))
        head = reader_peek(&raw, 16 * KIB);
    enum compression compression = parse.expects_list ? compression_of_content(head) : COMPRESSION_NONE;

    if (!options->assume_list && signature_is_detached(head, raw.ended && !raw.failed)) {
        parsed->content = CONTENT_SIGNATURE;
    } else if (parse.expects_list && options->size_bytes > SIDECAR_SIZE_LIMIT) {
        parse_abort(&parse, 0, TOO_LARGE);
    } else if (workbook_detect(&parse, head)) {
        sidecar_read_workbook(&parse, &raw);
    } else if (compression) {
        parse.totals.packed = true;
        struct unpacker *unpacker = unpacker_open(&raw, compression, SIDECAR_SIZE_LIMIT);
        struct reader unpacked;
        reader_open(&unpacked, unpacker_stream(unpacker));
        read_bytes(&parse, &unpacked);
        reader_close(&unpacked);
        unpacker_close(unpacker);
    } else if (!sidecar_read_hadoop_crc(&parse, &raw)) {
        read_bytes(&parse, &raw);
    }
    if (raw.failed) {
        /* What was read of a file that then failed or changed cannot be trusted. */
        parsed->unreadable = true;
        discard_entries(parsed);
        parse_abort(&parse, 0, raw.error.text);
    }
    if (parsed->content != CONTENT_SIGNATURE)
        finish_parse(&parse);
    entry_name_drop_queries(&parsed->problem);
    reader_close(&raw);
    map_free(&parse.columns);
    map_free(&parse.origins);
    map_free(&parse.totals.seen);
    free(parse.mentions.items);
    free(parse.given.items);
    free(parse.user_columns.items);
    arena_free(&parse.arena);
}

void parsed_free(struct parsed *parsed)
{
    buffer_free(&parsed->problem);
    buffer_free(&parsed->columns);
    free(parsed->keys.items);
    free(parsed->renames.items);
    free(parsed->entries.items);
    free(parsed->bare_numbers.items);
    free(parsed->unmatched.items);
    path_tally_free(&parsed->unsigned_names);
    notices_free(&parsed->unused);
    notices_free(&parsed->notices);
    arena_free(&parsed->names);
    arena_free(&parsed->claims);
}
