/* What the format families share. */
#ifndef SUMSIGHT_SIDECAR_PARSE_H
#define SUMSIGHT_SIDECAR_PARSE_H

#include "sumsight/sidecar.h"

#include <jansson.h>

#define HEAD_BYTES (64 * KIB)
#define DIGESTS_PER_ENTRY 16

struct parse {
    const struct parse_options *options;
    struct sidecar_name name;
    bool named;          /* its name, or the user, says that it lists files */
    struct reader *text; /* UTF-8; only the signed part if it is clear-signed */
    struct span head;    /* its start, valid until a format begins to read */
    bool head_is_all;
    bool stopped; /* reading on would be of no use */
    struct parsed *out;
    struct map columns; /* key -> struct column, for keys that recur */
    struct arena arena;
};

/* A format family. `read` returns false, having consumed nothing, if the text is not of its kind. */
bool bagit_fetch_read(struct parse *parse);
bool hashdeep_read(struct parse *parse);
bool xml_read(struct parse *parse);
bool json_read(struct parse *parse);
bool delimited_read(struct parse *parse);
bool lines_read(struct parse *parse);

/* What one line or record says about one file. */
struct listing {
    struct span name;
    uint8_t flags, group;
    int64_t size; /* -1 if not listed */
    uint32_t line;
    size_t digest_count;
    struct spelled digests[DIGESTS_PER_ENTRY];
    uint8_t claim_flags[DIGESTS_PER_ENTRY];
};

void listing_start(struct listing *listing, uint32_t line);
void listing_add(struct listing *listing, const struct spelled *digest, uint8_t claim_flags);
void parse_emit(struct parse *parse, const struct listing *listing);
/* A part is damaged; the rest still counts. `line` may be 0. */
void parse_damage(struct parse *parse, uint32_t line, const char *format, ...) PRINTF_LIKE(3, 4);
/* The whole cannot be read on. */
void parse_break(struct parse *parse, uint32_t line, const char *why);
/* Says what is wrong with a text that should have been a digest. */
void parse_bad_digest(struct parse *parse, uint32_t line, struct span text, struct method expected);

/* The longest stretch that looks like a digest, whole or damaged; empty if there is none. */
struct span digest_lookalike(struct span text);
/* "md5", "SHA256SUMS", "md5checksums", "b3sum": an algorithm, or one and a word for checksum. */
bool method_of_word(struct span word, struct method *method);

/* Keys and column headings: the vocabulary of tables, JSON, XML and stanzas. */

enum column_role {
    COLUMN_OTHER,
    COLUMN_NAME,
    COLUMN_FOLDER,
    COLUMN_ID,
    COLUMN_DIGEST,
    COLUMN_ALGORITHM,
    COLUMN_SIZE
};
enum name_kind { NAME_LINK, NAME_PLAIN, NAME_FILE, NAME_PATH, NAME_BASE64 }; /* the later, the better */

struct column {
    enum column_role role;
    enum name_kind name_kind;
    struct method method;
    bool etag;
    bool vague;         /* a key such as "type" or "length", which often means something else */
    char qualifier[32]; /* "fastq" in fastq_md5 */
};

struct column column_of(struct parse *parse, struct span key);

struct field {
    struct column column;
    struct span value;
};

/* Makes entries of one record's fields, and returns how many of them have a digest. */
size_t record_emit(struct parse *parse, const struct field *fields, size_t count, uint32_t line,
                   uint8_t flags);
/* Gives unlabelled digests the algorithm that a field beside them names. */
void record_apply_algorithm(struct parse *parse, struct field *fields, size_t count, uint32_t line);

/* Finds the records in a JSON value, or in XML that was turned into one. */
#define DOCUMENT_TEXT_KEY "#text"
#define DOCUMENT_LINE_KEY "#line"
#define DOCUMENT_SIZE_LIMIT (4 * GIB)
#define UNNAMED_DOCUMENT_SIZE_LIMIT ((int64_t)(64 * MIB))
#define NESTING_LIMIT 256
#define TOO_DEEP "it is nested deeper than the limit of 256 levels"
void document_walk(struct parse *parse, json_t *root, uint32_t line);

/* The signed part of a clear-signed text, with the other lines blanked so that line numbers hold. */
struct clearsigned {
    struct source source;
    struct reader *from;
    enum { BEFORE_TEXT, IN_HEADERS, IN_TEXT, AFTER_TEXT } state;
    struct buffer line;
    size_t sent;
};

bool is_clearsigned(struct span head);
bool is_detached_signature(struct span head, bool complete);
struct clearsigned clearsigned_source(struct reader *from);

#endif
