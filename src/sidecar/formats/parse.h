/* What the readers of the formats share. */
#ifndef SUMSIGHT_SIDECAR_PARSE_H
#define SUMSIGHT_SIDECAR_PARSE_H

#include "../entry_name.h"
#include "../file_name.h"
#include "sumsight/sidecar.h"

#include <jansson.h>

#define HEAD_BYTES (64 * KIB)
#define DIGESTS_PER_ENTRY 16
#define ZERO_BYTES "part of it is filled with zero bytes, as after a download that was not finished"
#define TOO_LARGE "it is larger than the limit of 16 GiB for a checksum file"

/* A mention is a name with no digest beside it. This is what it is taken for, from least to most serious. */
enum mention_kind {
    MENTION_NONE,     /* a title or a label */
    MENTION_DOUBTFUL, /* a notice, unless there is such a file */
    MENTION_FILE,     /* an entry, which can be missing or unlisted */
    MENTION_DAMAGE,   /* an error on the list, whose form has no place for a file without a digest */
};

/* A key of a document, or a column of a table, under which names appear. */
struct origin {
    bool has_digests; /* some name under it has a digest */
    uint8_t number;   /* from 1 */
};

/* Mentions are classified at the end of the file, because their kind may depend on later records. */
struct mention {
    struct span name;
    int64_t size; /* -1 if not listed */
    uint32_t line;
    uint16_t flags;
    enum mention_kind kind;
    enum mention_kind kind_among_entries; /* raises `kind`, if either of the origins has digests */
    const struct origin *origins[2];
    struct origin *column;
    bool is_listed; /* it stands where a manifest of names alone has its files */
    bool is_entry;  /* it became one, and not a doubtful one */
};

/* How many entries and mentions come before a place in a list. */
struct list_position {
    size_t entries, mentions;
};

struct list_range {
    struct list_position from, to;
};

/* The entries in an object of a document, and those in its member that has most of them. */
struct list_group {
    struct list_range all, main;
};

/* Running totals for the limits in limits.c. */
struct read_totals {
    int64_t stored_bytes, text_bytes;
    bool packed, has_zero_byte;
    bool past_limit; /* then none of its entries count */
    int64_t repeats, name_bytes;
    struct map seen; /* fingerprints of a packed list's entries */
};

struct parse {
    const struct parse_options *options;
    struct sidecar_name name;
    struct reader *text; /* UTF-8; only the signed part if it is clear-signed */
    struct span head;    /* the start of the text, valid until a format begins to read */
    bool expects_list;   /* the file's name, or the user, says that it is a list */
    bool stopped;        /* the readers must stop */
    bool head_is_all;
    bool has_known_encoding; /* by its byte order mark, or from the user */
    const char *sheet;       /* the name of the workbook's sheet that the text is of; or NULL */
    struct parsed *out;
    struct read_totals totals;
    struct map columns; /* key -> struct column, for keys that recur */
    struct map origins; /* container and key -> struct origin */
    VECTOR(struct user_column) user_columns;
    VECTOR(struct mention) mentions;
    const struct named_format *format; /* of the last document, or NULL; see named.h */
    uint64_t keys_of_no_format;        /* a fingerprint of the last that had none */
    bool is_yaml;                      /* so nothing marks the end of a document */
    bool mostly_prose;
    bool is_surely_control; /* by both its name and its first bytes */
    bool has_more_pages;    /* the last document says that it is one page of a longer listing */

    /* The list's own totals, and what is needed to place them; see totals.h. */
    VECTOR(struct total) given;
    struct list_group object; /* whose record is being emitted */
    size_t object_depth;
    size_t surveyed_records;
    int64_t page_size;
    bool has_open_entry;        /* a stanza has begun that will be an entry */
    bool has_place_for_entries; /* a header, or an array of files, which may be empty */
    bool is_paged;

    struct arena arena;
};

/* One reader for each format. It returns false, having consumed nothing, if the text is in another format. */
bool sidecar_read_bagit_fetch(struct parse *parse);
bool sidecar_read_hashdeep(struct parse *parse);
bool sidecar_read_xml(struct parse *parse);
bool sidecar_read_yaml(struct parse *parse);
bool sidecar_read_json(struct parse *parse);
bool sidecar_read_table(struct parse *parse);
bool sidecar_read_names(struct parse *parse);
bool sidecar_read_lines(struct parse *parse);
/* A quick test for a table whose only digests are too short to stand out. */
bool table_may_hold_crcs(struct span head);
bool sidecar_read_hadoop_crc(struct parse *parse, struct reader *bytes);
bool sidecar_read_saved_text(struct parse *parse);
bool sidecar_read_headed(struct parse *parse);

/* Quick tests of a file's first bytes, for layouts that may have no long digest there. */
bool saved_text_has_mark(struct span head);
bool lines_start_with_short_digests(struct span head);
bool headed_is_cloud_listing(struct span head);
/* Like column_of, but it knows the keys of a product delivery record too. */
struct column odl_column_of(struct parse *parse, struct span key);
struct span line_without_bullet(struct span line);
/* Adds the list that a mail holds, if the text is one whose entries are quoted with "> ". */
bool mail_read_quoted(struct parse *parse, struct buffer *list);

/* workbook/. `head` is the start of the file's bytes. */
bool workbook_detect(const struct parse *parse, struct span head);
void sidecar_read_workbook(struct parse *parse, struct reader *bytes);

/* For a file whose name does not say that it is a list: whether the start of its text shows signs of one. */
bool parse_is_worthwhile(struct parse *parse, struct reader *text);
/* Sets the text that the formats read, and its head. */
void parse_start_text(struct parse *parse, struct reader *text);

/* An entry being built from one line or record. parse_emit copies it. */
struct draft_entry {
    struct span name;
    uint16_t flags;
    uint8_t group, column;
    int64_t size, records, lines; /* -1 if not listed */
    uint32_t line;
    bool count_is_guessed;
    bool too_many_digests;
    size_t digest_count;
    struct parsed_digest digests[DIGESTS_PER_ENTRY];
    uint8_t claim_flags[DIGESTS_PER_ENTRY];
};

void draft_entry_start(struct draft_entry *draft, uint32_t line);
void draft_entry_add_digest(struct draft_entry *draft, const struct parsed_digest *digest,
                            uint8_t claim_flags);

/* A reader must pass everything that names a file to parse_emit, parse_mention or parse_damage. */
void parse_emit(struct parse *parse, const struct draft_entry *draft);
/* The name is copied. A mention counts only if the file has entries, and none of them has the same name. */
void parse_mention(struct parse *parse, const struct mention *mention);
/* Records damage in one part of the list; the other entries still count. `line` may be 0. */
void parse_damage(struct parse *parse, uint32_t line, const char *format, ...) PRINTF_LIKE(3, 4);
/* Records a fault of the whole list, in place of any earlier damage, and stops the parse. */
void parse_abort(struct parse *parse, uint32_t line, const char *why);
/* Records damage, saying what is wrong with a text that should have been a digest. */
void parse_bad_digest(struct parse *parse, uint32_t line, struct span text, struct method expected);

/* Adds a notice that something in the list is not checked. The text is followed by "in 1 checksum file". */
void parse_unused(struct parse *parse, const char *format, ...) PRINTF_LIKE(2, 3);

/* mentions.c */
struct origin *origin_of(struct parse *parse, struct span container, struct span key) NEVER_NULL;
/* The origin that all uses of a key share, in whatever container. */
struct origin *origin_of_key(struct parse *parse, struct span key) NEVER_NULL;
void mentions_emit(struct parse *parse);
/* Whether the file's name, or the user, says that it may list files with no digests. */
bool mentions_may_be_entries(const struct parse *parse);
/* In such a file, if it has no entries, the mentions that stand in a list of files become its entries. */
void mentions_emit_as_entries(struct parse *parse);

/* limits.c. Streams that add the bytes they pass on to the totals. The text one fails past a limit. */
struct counting_stream {
    struct stream stream;
    struct stream *from;
    struct read_totals *totals;
};

struct counting_stream limit_count_stored_bytes(struct stream *from, struct read_totals *totals);
struct counting_stream limit_count_text_bytes(struct stream *from, struct read_totals *totals);
/* These abort the parse past their limits. */
void limit_entries(struct parse *parse, const struct draft_entry *draft);
/* Adds a name that is about to be copied. False past the limit. */
bool limit_name_bytes(struct parse *parse, size_t length);
void limit_lines_without_entry(struct parse *parse, uint32_t line);
/* `values` counts what the document has so far. False past the limit. */
bool limit_document(struct parse *parse, int64_t values);
int64_t limit_of_document_values(const struct parse *parse);
#define TOO_MANY_VALUES "it has more values than the limit of 500,000 beyond what a list of its size holds"

/* shape.c: whether a text with no digest beside it looks like a file name. */
enum shape { SHAPE_PROSE, SHAPE_DOUBTFUL, SHAPE_FILE };
enum shape shape_of(struct span text);
/* For choosing among texts: the higher, the likelier a file's name. */
enum {
    LIKENESS_NONE,
    LIKENESS_WORD,
    LIKENESS_PATH,
    LIKENESS_CLEAR,
    LIKENESS_KNOWN_KEY, /* its key has named files before; only record_likeliest_name gives this */
};
int shape_name_likeness(struct span text);
size_t shape_word_count(struct span text);
/* "Total", "Grand total:", "12 files". */
bool shape_is_total_label(struct span text);
/* As spreadsheets write them too: 1,234 or 1.234 or 1234.0. -1 for anything else, such as "1.2 MB". */
int64_t whole_number_parse(struct span text);
/* What scripts and people put in the place of a digest that they do not have. */
bool shape_is_placeholder(struct span text);

/* Keys and column headings: the vocabulary of tables, JSON, XML and stanzas. */

enum column_role {
    COLUMN_OTHER,
    COLUMN_NAME,
    COLUMN_FOLDER,
    COLUMN_ID,
    COLUMN_DIGEST,
    COLUMN_ALGORITHM,
    COLUMN_SIZE,
    COLUMN_RECORD_COUNT,
    COLUMN_FILE_COUNT
};
enum name_kind { NAME_LINK, NAME_PLAIN, NAME_FILE, NAME_PATH, NAME_BASE64 }; /* the later, the better */

struct column {
    enum column_role role;
    enum name_kind name_kind;
    struct method method;
    bool etag;
    bool vague;          /* an ambiguous key such as "type" or "length" */
    bool is_total;       /* it says "total", which may be of one file or of the whole list */
    bool of_lines;       /* a count of lines */
    bool of_content;     /* a digest whose key says "content" */
    bool is_ignored;     /* it has no role, and is no name or digest whatever it looks like */
    uint8_t user_column; /* from 1, if the user gave its role */
    bool may_count;      /* it has no role, but looks like a count of records */
    char qualifier[32];  /* "fastq" in fastq_md5 */
};

struct column column_of(struct parse *parse, struct span key);
/* Likewise, but without regard to the columns that the user named. */
struct column column_of_word(struct parse *parse, struct span key);

#define NO_HEADING "column " /* and its number, as the key of a table with no header */

struct field {
    struct column column;
    struct span value;
    struct span key;       /* as it is written */
    struct span container; /* the key that its record stands under, in a document */
    uint16_t depth;        /* in a document */
    bool one_of_many;      /* it is an element of an array of names */
    bool doubtful;         /* taken for a name only because its key resembles a digest's */
    bool used, gave_size, gave_folder;
};

/* user_columns.c: the roles that the user gave to keys, or to a table's columns by number. */
struct user_column {
    struct span key; /* empty if nothing is to have that role */
    int64_t number;  /* from 1; 0 for a key */
    struct column column;
};

void user_columns_read(struct parse *parse);
/* Adds the word that gives a column its role: "path", "md5". */
void user_columns_describe_role(struct buffer *out, const struct column *column);
bool user_columns_are_numbers(const struct parse *parse);
/* NULL if the user did not name it. */
const struct column *user_column_with_key(const struct parse *parse, struct span key);
/* Whether the start of a text has all of their keys. */
bool user_columns_may_be_in(const struct parse *parse, struct span head);
/* In a record that has some of them, takes their roles from all other fields. */
void user_columns_take_precedence(struct parse *parse, struct field *fields, size_t count);

enum record_flag {
    RECORD_HOLDS_RECORDS = 1,
    RECORD_NEEDS_NAME = 2, /* a digest alone does not describe the file that the list is named after */
    RECORD_IS_INNER = 4,   /* it is not the top of its document */
    RECORD_IS_STANZA = 8,
};

/* Makes entries of one record's fields, and mentions or notices of what is left. It reorders the fields.
 * Returns how many of the entries have a digest. */
size_t record_emit(struct parse *parse, struct field *fields, size_t count, uint32_t line, unsigned flags);
/* Finds the names and sizes that belong to qualified digests: fastq_1 and size_1 to md5_1. */
void record_pair_fields(struct parse *parse, struct field *fields, size_t count);
bool record_key_has_qualifier(struct span key, const char *qualifier);
/* Of the fields with no role, the one that looks most like a file name; NULL on a tie. A key that has named
 * files earlier in the list ranks highest. */
struct field *record_likeliest_name(struct parse *parse, struct field *fields, size_t count, int *likeness);
/* Gives unlabelled digests the algorithm that a field beside them names. */
void record_apply_algorithm(struct parse *parse, struct field *fields, size_t count, uint32_t line);

/* Finds the records in a JSON value, or in XML or YAML that was turned into one. */
#define DOCUMENT_TEXT_KEY "#text"
#define DOCUMENT_LINE_KEY "#line"
#define DOCUMENT_KEY_LINES_KEY "#lines"  /* the lines of an object's keys that may be names */
#define DOCUMENT_NAMESPACES_KEY "#xmlns" /* at the top, beside the root element */
#define DOCUMENT_SIZE_LIMIT (4 * GIB)
#define UNNAMED_DOCUMENT_SIZE_LIMIT ((int64_t)(64 * MIB))
#define NESTING_LIMIT 256
#define TOO_DEEP "it is nested deeper than the limit of 256 levels"
void document_walk(struct parse *parse, json_t *root, uint32_t line);
/* For an element or document that gave no entry, after the record `before`. If it has only keys of that
 * record, and no name, that is damage: with a digest always, and without one if the text may have been cut
 * there. */
void document_check_for_lost_name(struct parse *parse, json_t *before, json_t *element, bool may_be_cut);

/* A stream of the signed parts of a clear-signed text. Other lines come out blank, to keep the line numbers.
 */
struct clearsigned {
    struct stream stream;
    struct reader *from;
    enum { OUTSIDE_TEXT, IN_HEADERS, IN_TEXT, IN_SIGNATURE } state;
    size_t text_count;
    uint32_t lines_before_text;
    struct buffer line;
    struct buffer outside; /* the lines that no signature covers */
    size_t sent;
};

bool clearsigned_detect(struct span head);
struct clearsigned clearsigned_stream(struct reader *from);

#endif
