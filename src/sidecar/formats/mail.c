/* Undoing what mail does to a list: quoting, wrapping, greetings and sentences. The result is text for the
 * ordinary readers, with each entry on the line where it began. Prose is emptied only if it has neither a
 * file name nor anything like a digest, so that those readers still see every damaged entry. */
#include "parse.h"

#include <stdlib.h>
#include <string.h>

/* No mail program wraps a line sooner. */
#define LEAST_WRAP_COLUMN 60
#define MAIL_LIMIT (16 * MIB)
#define JOINED_LINE_LIMIT (4 * KIB)

struct mail {
    VECTOR(struct span) lines;
    bool has_ended; /* closing words have come since the last entry */
    struct arena text;
};

/* What the words of a line are. */
struct line_facts {
    size_t words, digests, names;
    struct span digest, name, algorithm; /* the last of each */
    bool has_lookalike;
};

static struct span bare(struct span word)
{
    return span_strip(word, "\"'`([<*", "\"'`)]>*:;,.!");
}

static struct line_facts facts_of(struct span line)
{
    struct line_facts facts = { .has_lookalike = digest_lookalike(line).length };
    for (struct span word; (word = span_word(&line)).length; facts.words++) {
        struct parsed_digest digest;
        word = bare(word);
        if (word.length >= 22 && digest_parse(word, method_of(ALG_NONE), &digest)) {
            facts.digests++;
            facts.digest = word;
        } else if (file_name_is_unmistakable(word)) {
            facts.names++;
            facts.name = word;
        } else if (method_parse(word, &(struct method){ 0 })) {
            facts.algorithm = word;
        }
    }
    return facts;
}

static bool has_word(struct span text, const char *words)
{
    for (struct span word; (word = span_word(&text)).length;)
        if (span_among_nocase(bare(word), words))
            return true;
    return false;
}

static struct span keep_joined(struct mail *mail, struct span first, const char *between, struct span second)
{
    size_t length = first.length + strlen(between) + second.length;
    char *joined = arena_alloc(&mail->text, length + 1);
    snprintf(joined, length + 1, "%.*s%s%.*s", (int)first.length, first.at, between, (int)second.length,
             second.at);
    return (struct span){ joined, length };
}

static struct span without_quoting(struct span line)
{
    for (struct span rest; span_starts_nocase(rest = span_strip(line, " ", ""), ">");)
        line = span_from(rest, span_starts_nocase(rest, "> ") ? 2 : 1);
    return line;
}

/* HTML mail keeps two blanks apart with a no-break space, and breaks long words with invisible marks. */
static void add_plain(struct buffer *out, struct span text)
{
    static const struct {
        const char *from, *to;
    } changes[] = { { "\r\n", "\n" },   { "\r", "\n" },         { "\xc2\xa0", " " },
                    { "\xc2\xad", "" }, { "\xe2\x80\x8b", "" }, { "\xef\xbb\xbf", "" } };
    while (text.length) {
        size_t plain = 0, change = 0;
        while (plain < text.length && text.at[plain] != '\r' && !(text.at[plain] & 0x80))
            plain++;
        buffer_add(out, text.at, plain);
        text = span_from(text, plain);
        while (change < COUNT(changes) && !span_starts_nocase(text, changes[change].from))
            change++;
        if (change < COUNT(changes))
            buffer_text(out, changes[change].to);
        else
            buffer_add(out, text.at, MIN(text.length, 1));
        text = span_from(text, change < COUNT(changes) ? strlen(changes[change].from) : 1);
    }
}

/* Every byte of these formats may count. */
static bool is_document(struct span text)
{
    text = span_strip(text, "> \t\n[", "");
    return span_starts_nocase(text, "{") || span_starts_nocase(text, "<") ||
           span_starts_nocase(text, "%%%%") || span_find(text, "-----BEGIN PGP SIGNED") < text.length;
}

static bool is_digest_length(size_t digits)
{
    return digits == 32 || digits == 40 || digits == 56 || digits == 64 || digits == 96 || digits == 128;
}

static bool splits_digest(struct span line, struct span next)
{
    struct span start = span_last_word(&line), end = span_word(&next);
    return start.length >= 8 && span_is_hex(start) && span_is_hex(end) &&
           is_digest_length(start.length + end.length) &&
           !(is_digest_length(start.length) && is_digest_length(end.length));
}

/* What goes between a line and the next, if they are one that was wrapped; or NULL. */
static const char *joint(struct span line, struct span next)
{
    if (!line.length || !next.length)
        return NULL;
    if (splits_digest(line, next))
        return "";
    if (digest_lookalike(line).length && digest_lookalike(next).length)
        return NULL;
    struct line_facts first = facts_of(line), second = facts_of(next);
    struct span rest = next, next_word = span_word(&rest);
    bool is_full = line.length + 1 + next_word.length > LEAST_WRAP_COLUMN;
    if (first.digests == 1 && !first.names && !second.has_lookalike && first.words == 1)
        return second.names || (is_full && second.words == 1 && !span_ends_nocase(next, ",")) ? "  " : NULL;
    /* A digest that follows a name or a label is complete, and the next line starts another entry. */
    bool awaits_name =
        first.digest.at == line.at || span_ends_nocase(line, " of") || span_ends_nocase(line, " for");
    if (first.digests == 1 && !first.names && second.names == 1 && is_full && awaits_name)
        return " ";
    bool asks_for_digest = first.names == 1 || span_ends_nocase(line, ") =");
    bool is_record =
        span_index(next, ':') < next.length; /* "MD5: ..." below "File: ...", which has a reader */
    if (!first.has_lookalike && asks_for_digest && second.digests == 1 && !second.names && !is_record &&
        !has_word(line, "hash"))
        return " ";
    return NULL;
}

static bool is_lone_digest(struct span line)
{
    return span_index(line, ' ') == line.length && facts_of(line).digests == 1;
}

/* A name with no extension counts only where names have come before their digests so far. */
static bool is_lone_name(struct span line, bool names_come_first)
{
    struct line_facts facts = facts_of(line);
    if (facts.has_lookalike || span_index(line, ':') + 1 < line.length)
        return false;
    if (!facts.names)
        return names_come_first && facts.words == 1;
    return facts.names == 1 && facts.words <= 3 && !has_word(line, "of for is") &&
           facts.name.at + facts.name.length + 1 >= line.at + line.length;
}

/* "MD5: digest". */
static bool is_labelled_digest(struct span line)
{
    struct line_facts facts = facts_of(line);
    return facts.words == 2 && facts.digests == 1 && facts.algorithm.at == line.at;
}

/* Also joins the cells of a table, which a web page gives one to a paragraph. */
static void join_wrapped(struct mail *mail)
{
    struct span *lines = mail->lines.items;
    bool names_come_first = false;
    for (size_t at = 0, next = 1, gap = 0; next < mail->lines.count; next++) {
        struct span line = span_trim(lines[at]), more = span_trim(lines[next]);
        gap += !more.length;
        if (!more.length)
            continue;
        bool is_cell = is_lone_digest(more) && is_lone_name(line, names_come_first);
        const char *between = is_cell                                   ? " "
                              : !gap && line.length < JOINED_LINE_LIMIT ? joint(line, more)
                                                                        : NULL;
        if (between) {
            lines[at] = keep_joined(mail, line, between, more);
            lines[next].length = 0;
        } else if (!gap && !digest_lookalike(line).length && is_labelled_digest(more) &&
                   is_lone_name(line, names_come_first)) {
            lines[at] = keep_joined(mail, span_of("File:"), " ", span_strip(line, "", ":"));
            is_cell = true;
        }
        names_come_first |= is_cell;
        at = between ? at : next;
        gap = 0;
    }
}

/* "The MD5 of a.csv is ...", and not a line of a list whose name has blanks in it. */
static bool is_sentence(struct span line, const struct line_facts *facts)
{
    if (facts->digests != 1 || facts->names != 1 || facts->words < 3 ||
        span_index(line, '\t') < line.length || span_find(line, ") =") < line.length ||
        span_find(line, ")=") < line.length)
        return false;
    if (facts->digest.at < facts->name.at) {
        struct span between = { facts->digest.at, (size_t)(facts->name.at - facts->digest.at) };
        return span_find(between, "  ") == between.length && has_word(between, "of for");
    }
    struct span between = { facts->name.at, (size_t)(facts->digest.at - facts->name.at) };
    return has_word(between, "is has was be") || facts->algorithm.length ||
           has_word(line, "checksum hash digest");
}

/* A name with blanks in it is known by its quotes. */
static struct span whole_name(struct span line, struct span last_word)
{
    size_t end = (size_t)(last_word.at - line.at) + last_word.length;
    if (end == line.length || !strchr("\"'`", line.at[end]))
        return last_word;
    size_t quote = span_last_index(span_to(line, end), line.at[end]);
    return quote < end ? span_from(span_to(line, end), quote + 1) : last_word;
}

static struct span replace_first(struct mail *mail, struct span line, const char *from, const char *to)
{
    size_t at = span_find(line, from);
    return at < line.length ? keep_joined(mail, span_to(line, at), to, span_from(line, at + strlen(from)))
                            : line;
}

/* A mail program makes quotes curly and a dash long as they are typed. A name may have them too, so only the
 * dash just before a digest is changed, and only the quotes in a sentence. */
static struct span without_typography(struct mail *mail, struct span line)
{
    struct span rest = line, last = span_last_word(&rest), dash = span_last_word(&rest);
    if (span_among_nocase(dash, "\xe2\x80\x93 \xe2\x80\x94") && is_lone_digest(last))
        return keep_joined(mail, span_trim(rest), " - ", last);
    struct span plain = replace_first(mail, line, "\xe2\x80\x9c", "\"");
    plain = replace_first(mail, plain, "\xe2\x80\x9d", "\"");
    if (plain.at == line.at)
        return line;
    struct line_facts facts = facts_of(plain);
    return is_sentence(plain, &facts) ? plain : line;
}

static struct span as_entry(struct mail *mail, struct span line)
{
    line = without_typography(mail, line_without_bullet(line));
    struct line_facts facts = facts_of(line);
    if (!is_sentence(line, &facts))
        return line;
    struct span name = whole_name(line, facts.name);
    if (!facts.algorithm.length)
        return keep_joined(mail, facts.digest, "  ", name);
    return keep_joined(mail, keep_joined(mail, facts.algorithm, " (", name), ") = ", facts.digest);
}

/* These may hold long runs of hex digits that are not digests of files. */
static bool is_header_or_signature(struct span line)
{
    struct span rest = line, first = span_word(&rest);
    if (span_among_nocase(bare(first), "pgp gpg openpgp key fingerprint") && has_word(line, "fingerprint"))
        return !facts_of(line).names;
    if (span_among_nocase(first, "from: to: cc: date: sent: reply-to: message-id: in-reply-to: references:"))
        return !facts_of(line).digests;
    struct span before_digits = span_to(line, (size_t)(digest_lookalike(line).at - line.at));
    if (span_ends_nocase(before_digits, " ") || span_ends_nocase(before_digits, "\t"))
        return false;
    struct span link = span_last_word(&before_digits);
    return span_find(link, "://") < link.length && !facts_of(line).digests && !facts_of(line).names;
}

/* "abc123  LICENSE" may be what is left of an entry. */
static bool has_two_columns(struct span line)
{
    line = span_trim(line);
    return facts_of(line).words == 2 &&
           (span_find(line, "  ") < line.length || span_index(line, '\t') < line.length);
}

static bool is_closing(struct span line)
{
    struct span first = span_word(&line);
    return span_among_nocase(bare(first), "-- thanks thank regards best kind cheers sincerely yours");
}

static bool is_rule(struct span line)
{
    return !span_strip(line, "-=+|: \t", "").length;
}

/* Below the closing words, these belong to the sender's signature. */
static bool has_link(struct span line)
{
    return span_find(line, "://") < line.length;
}

/* Among entries, any other line may be a heading or a damaged entry. */
static void clean_paragraph(struct mail *mail, struct span *lines, size_t count)
{
    bool has_entries = false, is_closed = false;
    for (size_t i = 0; i < count; i++) {
        if (is_header_or_signature(lines[i]))
            lines[i].length = 0;
        has_entries |= digest_lookalike(lines[i]).length != 0;
    }
    for (size_t i = 0; i < count; i++) {
        if (digest_lookalike(lines[i]).length) {
            lines[i] = as_entry(mail, lines[i]);
            is_closed = mail->has_ended = false;
            continue;
        }
        is_closed |= is_closing(lines[i]);
        mail->has_ended |= is_closed;
        if (mail->has_ended && has_link(lines[i]))
            lines[i].length = 0;
        bool is_prose = (!has_entries && !has_two_columns(lines[i])) || is_closed ||
                        span_ends_nocase(span_trim(lines[i]), ",");
        if ((is_prose && !facts_of(lines[i]).names && !is_rule(lines[i])) || (is_closed && is_rule(lines[i])))
            lines[i].length = 0;
    }
}

/* A paragraph ends where the mail had an empty line, which a line that was joined to another is not. */
static void clean(struct mail *mail)
{
    bool *is_break = xcalloc(mail->lines.count + 1, sizeof *is_break);
    EACH (i, mail->lines)
        is_break[i] = !span_trim(mail->lines.items[i]).length;
    is_break[mail->lines.count] = true;
    join_wrapped(mail);
    for (size_t start = 0, end = 0; end <= mail->lines.count; end++) {
        if (!is_break[end])
            continue;
        clean_paragraph(mail, mail->lines.items + start, end - start);
        start = end;
    }
    free(is_break);
}

void sidecar_text_of_mail(struct span text, struct buffer *out)
{
    struct mail mail = { 0 };
    struct buffer plain = { 0 };
    add_plain(&plain, text);
    struct span all = { buffer_string(&plain), plain.length };
    for (struct span rest = all; rest.length;)
        PUSH(mail.lines, without_quoting(span_split(&rest, '\n')));
    /* Short checksums cannot be told from words, so a list of those is left as it is. */
    if (mail.lines.count && !is_document(all) && digest_lookalike(all).length > 20)
        clean(&mail);
    EACH (i, mail.lines) {
        buffer_add(out, mail.lines.items[i].at, mail.lines.items[i].length);
        buffer_char(out, '\n');
    }
    free(mail.lines.items);
    arena_free(&mail.text);
    buffer_free(&plain);
}

/* ">chr1" starts a sequence in FASTA, and lines after "< " are from diff. */
static bool has_quoted_digest(struct span head, char line_end)
{
    bool found = false;
    if (!span_starts_nocase(head, ">") &&
        span_find(head, (const char[]){ line_end, '>', '\0' }) == head.length)
        return false;
    while (head.length) {
        struct span line = span_split(&head, line_end);
        if (span_starts_nocase(line, "< "))
            return false;
        found |= span_starts_nocase(line, ">") && span_starts_nocase(span_strip(line, ">", ""), " ") &&
                 digest_lookalike(line).length >= 20;
    }
    return found;
}

static bool is_all_quoted(struct span head, char line_end)
{
    for (head = span_trim(head); head.length;) {
        struct span line = span_trim(span_split(&head, line_end));
        if (line.length && line.at[0] != '>')
            return false;
    }
    return true;
}

bool mail_read_quoted(struct parse *parse, struct buffer *list)
{
    char line_end = parse->text->line_end;
    struct span start = span_trim(parse->head);
    if (!line_end || !start.length || strchr("{[<", start.at[0]) ||
        !(has_quoted_digest(parse->head, line_end) ||
          (parse->expects_list && is_all_quoted(parse->head, line_end))))
        return false;
    struct span text = reader_peek(parse->text, MAIL_LIMIT + 1);
    parse_start_text(parse, parse->text);
    if (text.length > MAIL_LIMIT)
        parse_damage(parse, 0, "it is quoted with \">\", and is larger than the limit of 16 MiB for a mail");
    if (text.length > MAIL_LIMIT || parse->text->failed)
        return false;
    parse->out->holds_more = true;
    sidecar_text_of_mail(text, list);
    return true;
}
