/* Lists that are read line by line. Each line goes to the first grammar that accepts it, so lists of
 * different kinds can be concatenated. */
#ifndef SUMSIGHT_SIDECAR_LINES_H
#define SUMSIGHT_SIDECAR_LINES_H

#include "line_headed.h"

struct lines {
    struct parse *parse;
    uint32_t number;
    struct method hint;    /* from the file's name or the last heading */
    bool short_digests;    /* eight hex digits are a digest here, not a date */
    bool name_came_first;  /* on the last entry */
    bool has_decimal_crcs; /* it has lines of cksum */
    bool is_from_rhash;
    bool is_headed;  /* its names stand above their digests */
    bool in_section; /* under a heading such as "SHA256:" */
    uint32_t last_entry_line;
    struct buffer scratch;

    bool is_control;     /* it may give counts in a control file's forms */
    bool has_no_digests; /* with is_control: so a name and a number make an entry */
    bool is_wc, is_one_line;
    size_t lines_of_prose; /* that line_counts accepted */
    /* The shape of the last line that line_counts made an entry of. */
    struct {
        size_t width, name;
        char delimiter;
    } counted;
    /* What the line above the first entry calls each column, if it is a header: enum bare_flag. */
    struct {
        size_t width;
        uint8_t flags[BARE_COLUMN_LIMIT];
    } headings;

    struct headed headed;
    VECTOR(struct comment_count) comment_counts;

    /* A line that becomes a mention of this kind if an entry follows right below it. */
    struct {
        uint32_t line;
        enum mention_kind kind;
        struct buffer name;
    } above;

    /* A name whose digest follows, on the same line and the next ones. */
    struct {
        bool open, expected;
        uint32_t line;
        struct method method;
        struct buffer name, digits;
    } wrapped;

    /* How often the list's head has a key for a name, for a count, and for a total of records. */
    struct {
        size_t names, counts, totals;
        bool is_partial;     /* the list is longer than its head */
        bool has_list_total; /* one of them has been read as the list's */
    } keys;

    /* "Key: value" lines that are not yet a record. */
    struct {
        uint32_t line;
        VECTOR(struct field) fields;
        struct arena values;
        size_t value_column; /* where a long value would continue; 0 if none can */
    } stanza;
};

bool lines_read(struct parse *parse, bool is_headed);

/* A grammar returns whether it accepted the line, as an entry or as damage. */
bool line_tagged(struct lines *lines, struct span line);
bool line_digest_first(struct lines *lines, struct span line);
bool line_name_first(struct lines *lines, struct span line);
bool line_prefixed(struct lines *lines, struct span line);
bool line_decimal(struct lines *lines, struct span line);
bool lines_have_decimal_crcs(struct span head, char line_end);
bool line_bare(struct lines *lines, struct span line);
bool line_magnet(struct lines *lines, struct span line);
bool line_ed2k(struct lines *lines, struct span line);
bool line_registry(struct lines *lines, struct span line);
bool line_algorithm_before_star(struct lines *lines, struct span line);
bool line_rhash_all(struct lines *lines, struct span line);
bool line_unmarked_digest(struct lines *lines, struct span line);
bool line_counts(struct lines *lines, struct span line);
void lines_detect_control(struct lines *lines);

/* For a line that starts like a comment. True if it was an entry. */
bool line_like_comment(struct lines *lines, struct span line);
/* False unless the comment names a file and gives a number of records or lines. */
bool comment_count_read(struct lines *lines, struct span comment);
/* Gives those counts to their entries, and frees them. */
void comment_counts_apply(struct lines *lines);

/* For a line that has no digest. False if it is prose. */
bool line_without_digest(struct lines *lines, struct span line);
void lines_mention(struct lines *lines, uint32_t line, struct span name, enum mention_kind kind);
void lines_mention_if_entry_follows(struct lines *lines, struct span name, enum mention_kind kind);

bool line_certutil(struct lines *lines, struct span line);
bool line_name_colon(struct lines *lines, struct span line);
bool wrapped_continue(struct lines *lines, struct span line);
void wrapped_flush(struct lines *lines);

bool line_headed(struct lines *lines, struct span text);
void headed_flush(struct lines *lines);
void headed_finish(struct lines *lines);

void stanza_survey(struct lines *lines);
bool line_stanza(struct lines *lines, struct span line);
/* For a key and a value that another grammar has split. */
bool stanza_add(struct lines *lines, struct span key, struct span value);
bool stanza_has_name(const struct lines *lines);
bool stanza_is_named(const struct lines *lines, struct span name);
bool stanza_continue(struct lines *lines, struct span line);
void stanza_flush(struct lines *lines, bool even_unfinished);

/* Parses a digest that has no label on its line, using the list's hint. */
bool lines_digest(const struct lines *lines, struct span text, struct parsed_digest *digest);
/* Damage, or a notice if the last entry gave that file another digest. */
void lines_unknown_algorithm(struct lines *lines, struct span algorithm, struct span name);
void lines_emit_draft(struct lines *lines, const struct draft_entry *draft);
void lines_emit(struct lines *lines, struct span name, const struct parsed_digest *digest, int64_t size,
                unsigned flags);

#endif
