/* Recognising checksum files ("sidecars", or "lists") and parsing them into entries. Nothing here knows a
 * tree: sidecar_resolve.h matches the entries to files. Any thread may call; an object belongs to one thread
 * at a time. */
#ifndef SUMSIGHT_SIDECAR_H
#define SUMSIGHT_SIDECAR_H

#include "sumsight/base.h"
#include "sumsight/digest.h"
#include "sumsight/notice.h"

struct node;

#define SIDECAR_SIZE_LIMIT (16 * GIB)
#define ENTRY_LIMIT 100000000

/* How strongly a file's name suggests that it is a checksum file. */
enum naming {
    NAMED_OTHER,    /* parsed only if no checksum file lists it */
    NAMED_MAYBE,    /* always parsed; counts as data if it has no entries */
    NAMED_MANIFEST, /* as above, but a size alone makes an entry, and bad syntax is an error */
    NAMED_SIDECAR,  /* an error unless it parses */
};

/* How strongly it suggests a control file, which may have counts and no digests. Such a name is NAMED_MAYBE,
 * but for one like a.csv.json, which is looked into only if nothing lists it. */
enum control_naming {
    CONTROL_NONE,
    CONTROL_WEAK,   /* a.done, a.meta, quality_control.csv */
    CONTROL_STRONG, /* a.ctl, a.cnt, control_0105.txt */
};

struct sidecar_name {
    enum naming naming;
    struct method method;  /* ALG_NONE if the name does not say */
    size_t subject_length; /* of the prefix that may name a data file: 8 for data.csv.md5 */
    bool manifest;
    bool is_file_list;   /* filelist.txt, which may have names alone */
    bool is_markup_list; /* checksums.html or manifest.toml, but not index.html */
    bool is_office_list; /* manifest.xls or checksums.pdf, whose digests cannot be seen as text */
    enum control_naming control;
    bool says_counts;
    enum compression compression;
};

struct sidecar_name sidecar_name_of(const char *name);
/* Whether a text has an extension, and nothing that marks it as prose. */
bool file_name_is_plausible(struct span name);
/* Stricter, for text that nothing else marks as a name: not a host, an address, a version or a time. */
bool file_name_is_unmistakable(struct span text);

#define LIST_HEAD_BYTES (16 * KIB)

/* False for a name such as a.jpg, whose file is never opened to see whether it is a list. */
bool sidecar_name_allows_list(struct span name);
/* For a file that a list covers: whether it is worth parsing, by its name and its first LIST_HEAD_BYTES, or
 * all that it has. It is quick, and nearly all data fails it. */
bool sidecar_head_may_be_list(struct span name, struct span head);

enum claim_flag {
    CLAIM_GUESSED = 1,        /* the algorithm was inferred from the length; or the number may be no count */
    CLAIM_ETAG = 2,           /* an MD5 that an object store called an ETag */
    CLAIM_SIZE_IN_BLOCKS = 4, /* rounded up, as from sum; see claim_block_bytes */
    CLAIM_UNPACKED = 8,       /* of the file's unpacked or decrypted content */
    CLAIM_EITHER_FORM = 16,   /* of the file or of its unpacked content */
    CLAIM_CONFIRMED = 32,     /* it matched, and doubles as the file's stored digest */
    CLAIM_RELOCATED = 64,     /* its entry gives another path than the file's */
    CLAIM_CONFIRMED_UNPACKED = 128, /* it was the unpacked content that matched */
    CLAIM_RECORDS = 256,            /* it is a count of records, with no digest and no size */
    CLAIM_LINES = 512,              /* with CLAIM_RECORDS: the list calls it a count of lines */
};

/* One thing that a sidecar says about one file. */
struct claim {
    struct claim *next;
    struct sidecar *sidecar;
    int64_t size;      /* -1 if not listed */
    uint32_t line;     /* 0 if unknown */
    uint8_t algorithm; /* ALG_NONE for a size alone */
    uint8_t length;
    uint16_t flags : 10, confirmed_algorithm : 6;
    uint8_t bytes[]; /* a composite is followed by its part size, which is 0 if that is not known */
};

_Static_assert(ALG_COUNT <= 64, "an algorithm must fit confirmed_algorithm");

/* `digest` may be NULL. */
struct claim *claim_new(struct arena *arena, const struct parsed_digest *digest, int64_t size);
struct claim *claim_new_count(struct arena *arena, int64_t records, bool is_of_lines);
/* The method that it is listed with, over the stored bytes. */
struct method claim_listed_method(const struct claim *claim);
struct digest claim_listed_digest(const struct claim *claim);
/* Whether any in a chain of claims is a digest. */
bool claims_have_digest(const struct claim *claims);
/* -1 unless it is a count. */
int64_t claim_records(const struct claim *claim);

enum entry_flag {
    ENTRY_NAMELESS = 1,         /* it has no name, and describes the file that the sidecar is named after */
    ENTRY_LITERAL = 2,          /* a backslash was escaped, so is most likely part of the name */
    ENTRY_DOUBTFUL = 4,         /* may not name a delivered file; if there is none, it is a notice */
    ENTRY_URL = 8,              /* may be percent-encoded */
    ENTRY_BAG = 16,             /* has %, CR and LF percent-encoded */
    ENTRY_OPTIONAL_FOLDER = 32, /* the first component may be absent on disk */
    ENTRY_SIZE_FIRST = 64,      /* the first word of the name may be a size */
    ENTRY_SIZE_LAST = 128,      /* or the last */
    ENTRY_MENTION = 256,        /* a name with no digest; no evidence that the file is a list */
    ENTRY_ALTERNATIVE = 512,    /* from one of an ENA report's alternative download columns */
    ENTRY_MAY_BE_FOLDER = 1024, /* its record holds other records */
    ENTRY_OTHER_VERSION = 2048, /* an earlier or unpacked form of a file, which is never looked for */
    ENTRY_KEPT_ELSEWHERE =
        16384, /* doubtful, for a link or an archive's member; its column decides, whatever its name */
    ENTRY_MODE_FIRST = 32768, /* the first letter of the name may be shasum's mark of a mode */
};

/* How the path of the file that was found differs from the listed one. Separators and Unicode forms do not
 * count. */
enum relocation_flag {
    RELOCATED_BY_CASE = 1,
    RELOCATED_BY_PREFIX = 2,
    RELOCATED_BY_FOLDER = 4,
    RELOCATED_BY_NAME = 8,
    RELOCATED_BY_DECODING = 16,
    RELOCATED_BY_PLACEMENT = 32,
};

struct entry {
    const char *name;
    struct claim *claims;
    struct node *node; /* once resolved: the file that gets its claims, or NULL */
    uint16_t distance; /* how much the name was altered to find the file; 0 for not at all */
    uint16_t flags;
    uint8_t outcome, relocation;
    uint8_t group;  /* which column it is from, in a table with several columns of names */
    uint8_t column; /* of a doubtful mention, or 0; if one in a column finds a file, the others must too */
};

/* An entry that matched no file. */
struct unmatched_entry {
    struct node *folder; /* the deepest folder of its path that exists */
    const char *name;    /* the rest of its path */
    const char *reason;  /* may be NULL for a missing file */
    bool missing;        /* otherwise it is an error */
    bool unreadable;     /* its path runs through a folder that cannot be listed */
    bool excluded;       /* its path runs through an excluded folder */
    struct claim *claims;
};

/* A check that no entry is lost. Each is counted when it is read, and again when it becomes a claim, an error
 * or a notice. sidecar_resolve makes the list an error if the totals differ. */
struct entry_counts {
    int64_t read;
    int64_t claims, errors, notices;
};

enum content { CONTENT_DATA, CONTENT_SIGNATURE, CONTENT_LIST };

enum list_syntax {
    SYNTAX_NONE,
    SYNTAX_BAGIT_FETCH,
    SYNTAX_HADOOP_CRC,
    SYNTAX_HASHDEEP,
    SYNTAX_SAVED_TEXT,
    SYNTAX_XML,
    SYNTAX_JSON,
    SYNTAX_YAML,
    SYNTAX_TABLE,
    SYNTAX_LINES
};

#define BARE_COLUMN_LIMIT 32

enum bare_flag {
    BARE_CALLED_COUNT = 1, /* a word beside it says so */
    BARE_OF_LINES = 2,     /* if it is a count */
    BARE_LIKELY_SIZE = 4,  /* it stands where some program writes a size */
    BARE_UNSURE = 8,       /* it has a heading, but not a known one */
};

/* A value with no heading in an entry's row. sidecar_resolve finds whether its column has sizes or counts. */
struct bare_number {
    uint32_t entry;
    uint8_t column, flags;
    bool looks_like_date;
    int64_t value; /* negative if it is not a number */
};

/* A heading or key of a file, or the number of a column that has none. */
struct surveyed_key {
    const char *key, *example;
};

/* Of a file such as a.csv.done that has digests, and neither a name nor a count. */
enum marker_content {
    MARKER_NONE,
    MARKER_WITH_DIGEST_OR_ID,
    MARKER_WITH_DIGEST, /* it has nothing else, and names the algorithm */
};

/* Where a format's specification says that its paths start. Such a list is never looked for elsewhere. */
enum path_origin { PATHS_UNSPECIFIED, PATHS_FROM_OWN_FOLDER, PATHS_FROM_OCFL_OBJECT };

/* A file or folder that earlier lists of the same history know by another path. */
struct rename {
    const char *from, *to;
};

/* A parsed sidecar. */
struct parsed {
    enum content content;
    enum list_syntax syntax;
    const char *format; /* its name for people; NULL with SYNTAX_NONE */
    bool declared;      /* the format exists only for checksums, so it is a list even if no entry matches */
    struct buffer columns; /* the keys that gave its entries, in the form of parse_options.columns */
    VECTOR(struct surveyed_key) keys; /* with parse_options.is_survey */
    bool has_user_columns;            /* some of them are those that the user named */
    bool has_names_only;
    bool needs_sizes; /* its digests may be ids, unless the numbers beside them prove to be sizes */
    bool unreadable;
    bool holds_more;   /* it has data besides names, sizes, counts and digests */
    size_t tool_lines; /* entries in a form that only checksum tools write, such as sha256sum's */
    bool has_comments;
    bool has_only_entries;      /* and perhaps comments, which count towards holds_more */
    bool is_meant_as_list;      /* it is named as a list, and shows a digest or has is_office_list */
    bool is_list_without_files; /* it stays a list though no entry finds a file */
    enum marker_content marker;
    enum control_naming control;
    bool is_named_after_file;                /* as a control file */
    bool says_counts;                        /* its name says that its numbers are counts, as a.cnt does */
    bool has_unused_count;                   /* one that is not a number, or of something unknown */
    bool has_other_keys;                     /* its entries have fields that a control file would not have */
    int64_t total_bytes;                     /* that it gives, if its entries' sizes cannot show it; or 0 */
    VECTOR(struct bare_number) bare_numbers; /* in the order of the entries */
    size_t signed_texts;                     /* the number of clear-signed sections */
    uint32_t lines_before_signed_text;
    struct path_tally unsigned_names; /* entries outside those sections */
    bool broken;                      /* unusable as a whole: empty, an error page, bad syntax */
    struct buffer problem;            /* the first damage, if any */
    size_t damage_count;
    enum path_origin path_origin;
    VECTOR(struct rename) renames; /* their texts are in `names` */
    VECTOR(struct entry) entries;
    VECTOR(struct unmatched_entry) unmatched;
    struct entry_counts counts;
    struct notices unused;  /* unchecked columns and the like, with no paths */
    struct notices notices; /* once resolved: `unused` and the entries' notices, paths from the root */
    struct arena names;     /* holds the names in `entries` and `unmatched` */
    struct arena claims;    /* holds the claims; to keep them past parsed_free, arena_adopt it */
};

struct parse_options {
    const char *name;      /* of the checksum file, without its folder */
    int64_t size_bytes;    /* 0 if it is not known */
    bool assume_list;      /* the user says that it is a list */
    bool is_survey;        /* only the first records are read, for their keys, whether or not it is a list */
    bool in_bag;           /* bagit.txt is beside it */
    bool no_counts;        /* a total that differs is only a notice */
    uint32_t lines_before; /* that its file has before the stream starts, so that lines are cited rightly */
    const char *encoding;  /* for text with no byte order mark; NULL leaves the bytes as they are */
    const char *columns;   /* "path=File Name,md5=Sum", for the lists that have those keys; may be NULL */
    /* Optional. Called once, early in a long file whose name does not mark it as a list. False ends the
     * parse. */
    bool (*worth_finishing)(void *context, struct parsed *so_far);
    void *context;
};

/* Always fills *parsed, which the caller frees with parsed_free. Faults are recorded in it. */
void sidecar_parse(struct stream *stream, const struct parse_options *options, struct parsed *parsed);
void parsed_free(struct parsed *parsed);
/* Whether a text can be parse_options.columns. */
bool sidecar_columns_are_valid(const char *columns, struct error *err);
/* Adds a notice that something in the list is not checked. The text is followed by "in 1 checksum file". */
void parsed_add_unused(struct parsed *parsed, const char *text);
#define UNREADABLE_COUNTS "counts that are not whole numbers were not checked"
#define BARE_NUMBERS_UNUSED "numbers with no heading, which may be sizes or counts, were not checked"

/* Adds the list that a pasted text holds, for sidecar_parse: without a mail's quoting, wrapping and
 * greetings, and with each entry on the line where it began. */
void sidecar_text_of_mail(struct span text, struct buffer *out);

/* Adds an entry's name as reports show it: unquoted, decoded, and with forward slashes. */
void entry_name_for_report(struct buffer *out, struct span name, unsigned entry_flags);
/* Whether it starts with a scheme or a host name. */
bool entry_name_is_url(struct span name);

/* What bagit.txt and bag-info.txt declare. */
struct bag_facts {
    bool is_bag, has_oxum;
    bool needs_whole_manifests; /* from version 1.0 on, each must list all of the payload */
    char encoding[64];
    int64_t oxum_bytes, oxum_files;
};

/* Parses bagit.txt or bag-info.txt, and adds what it declares to *facts. */
bool bag_read_facts(struct stream *stream, struct bag_facts *facts, struct error *err);

enum page_kind {
    PAGE_NONE,
    PAGE_WEB,
    PAGE_MESSAGE, /* in the form of an error, but with no status or code */
    PAGE_ERROR,
};

/* If the text is a web page or a server's error message, adds what to call it: "a 403 error page". */
enum page_kind error_page_describe(struct span head, bool complete, struct buffer *description);
/* A quick test that most data fails. */
bool error_page_is_possible(struct span head);

#endif
