/* Recognising and parsing checksum files, and finding the files that their entries mean.
 * Any thread may call; an object belongs to one thread at a time. */
#ifndef SUMSIGHT_SIDECAR_H
#define SUMSIGHT_SIDECAR_H

#include "sumsight/base.h"
#include "sumsight/digest.h"
#include "sumsight/notice.h"
#include "sumsight/scan.h"

#define SIDECAR_SIZE_LIMIT (16 * GIB)
#define ENTRY_LIMIT 100000000
#define SIGNATURE_ENDINGS "asc sig gpg sign pgp ASC SIG"

/* What a file's name promises. */
enum naming {
    NAMED_OTHER,    /* looked into only if nothing lists it */
    NAMED_MAYBE,    /* always looked into; data if it holds no entries */
    NAMED_MANIFEST, /* likewise, but sizes alone are entries, and if it is broken it is an error */
    NAMED_SIDECAR,  /* an error unless it is understood */
};

struct sidecar_name {
    enum naming naming;
    struct method method;  /* ALG_NONE if the name does not say */
    size_t subject_length; /* how much of it may be the name of a file, as in data.csv.md5 */
    bool manifest;
    enum compression compression;
};

struct sidecar_name sidecar_name_of(const char *name);
/* Whether it has an extension, and nothing that marks it as prose. */
bool looks_like_file_name(struct span name);
/* Stricter, for text that nothing else marks as a name: not a host, an address, a version or a time. */
bool is_clearly_file_name(struct span text);
/* Whether it ends as signatures do. Only its content can prove it one. */
bool signature_name(const char *name);

enum claim_flag {
    CLAIM_GUESSED = 1,      /* other algorithms of its length may be meant */
    CLAIM_ETAG = 2,         /* an MD5 that an object store called an ETag */
    CLAIM_SIZE_IN_KIB = 4,  /* rounded up, as sum prints it */
    CLAIM_UNPACKED = 8,     /* of the file's unpacked content */
    CLAIM_EITHER_FORM = 16, /* of the file or of its unpacked content */
    CLAIM_CONFIRMED = 32,   /* the file's digest is this one, and is not stored a second time */
    CLAIM_RELOCATED = 64,   /* its entry gives another path than the file's */
};

/* One thing that a sidecar says about one file. */
struct claim {
    struct claim *next;
    struct sidecar *sidecar;
    int64_t size;      /* -1 if not listed */
    uint32_t line;     /* 0 if unknown */
    uint8_t algorithm; /* ALG_NONE for a size alone */
    uint8_t length;
    uint8_t flags;
    uint8_t bytes[];
};

/* `digest` may be NULL. */
struct claim *claim_new(struct arena *arena, const struct parsed_digest *digest, int64_t size);

enum entry_flag {
    ENTRY_NAMELESS = 1,         /* it describes the file that the sidecar is named after */
    ENTRY_LITERAL = 2,          /* a backslash was escaped, so is most likely part of the name */
    ENTRY_DOUBTFUL = 4,         /* may not mean a delivered file, so is a notice if there is none */
    ENTRY_URL = 8,              /* may be percent-encoded */
    ENTRY_BAG = 16,             /* has %, CR and LF percent-encoded */
    ENTRY_OPTIONAL_FOLDER = 32, /* the first component may be absent on disk */
    ENTRY_SIZE_FIRST = 64,      /* the first word of the name may be a size */
    ENTRY_SIZE_LAST = 128,      /* or the last */
    ENTRY_MENTION = 256,     /* a name with no digest, which does not help to show that the file is a list */
    ENTRY_ALTERNATIVE = 512, /* of several columns that ENA offers, of which operators fetch one */
    ENTRY_MAY_BE_FOLDER = 1024, /* its record holds other records */
    ENTRY_OTHER_VERSION = 2048, /* an earlier or unpacked form of a file, which is never looked for */
};

/* How the path of the file that was found departs from the entry's. Separators and Unicode forms do not
 * count. */
enum departure { DEPARTS_IN_CASE = 1, DEPARTS_IN_PREFIX = 2, DEPARTS_IN_FOLDER = 4, DEPARTS_IN_NAME = 8 };

struct entry {
    const char *name;
    struct claim *claims;
    struct node *node; /* once resolved: the file that gets its claims, or NULL */
    uint16_t distance; /* how loosely the name had to be read */
    uint16_t flags;
    uint8_t outcome, departures;
    uint8_t group;  /* the column of names, in a table that has several */
    uint8_t column; /* of a doubtful mention, if it has one: where one means a file, they all do */
};

/* An entry that leads to no file. */
struct unmatched_entry {
    struct node *folder; /* the deepest one on its way that exists */
    const char *name;    /* the rest of the way */
    const char *reason;  /* may be NULL for a missing file */
    bool missing;        /* otherwise it is an error */
    bool excluded;       /* its way leads through an excluded folder */
    struct claim *claims;
};

/* Whatever a list names is counted once when it is read, and once more when it becomes one of three things.
 * sidecar_resolve makes a list an error if the two counts differ. */
struct entry_counts {
    int64_t read;
    int64_t claims, errors, notices;
};

enum content { CONTENT_DATA, CONTENT_SIGNATURE, CONTENT_LIST };

/* A parsed sidecar. */
struct parsed {
    enum content content;
    const char *format;
    bool declared; /* the format is made for checksums, so this is a list whatever its entries find */
    bool unreadable;
    bool holds_more;                  /* than names, sizes, counts and digests */
    size_t signed_texts;              /* clear-signed ones */
    struct path_tally unsigned_names; /* of the entries outside them */
    bool broken;                      /* as a whole: empty, an error page, bad syntax */
    struct buffer problem;            /* the first damage, if any */
    size_t damage_count;
    VECTOR(struct entry) entries;
    VECTOR(struct unmatched_entry) unmatched;
    struct entry_counts counts;
    struct notices unused;  /* columns and the like, with no paths */
    struct notices notices; /* once resolved: those and the entries' own, with paths from the root */
    struct arena names;     /* of entries and strays */
    struct arena claims;    /* to be adopted by whoever keeps them */
};

struct parse_options {
    const char *name;     /* the file's own */
    int64_t size_bytes;   /* 0 if it is not known */
    bool insist;          /* the user says that it is a list */
    bool in_bag;          /* bagit.txt is beside it */
    const char *encoding; /* for text with no byte order mark; NULL leaves the bytes as they are */
    /* Asked once, early in a long file with no telling name. False ends the parse. Optional. */
    bool (*worth_finishing)(void *context, struct parsed *so_far);
    void *context;
};

void sidecar_parse(struct stream *stream, const struct parse_options *options, struct parsed *parsed);
void parsed_free(struct parsed *parsed);

/* Where a sidecar stands. */
struct list_location {
    struct tree *tree;
    struct node *folder;     /* that entries are relative to */
    const struct node *self; /* NULL for a list that is kept elsewhere */
    const char *name;
};

/* Fills in the entries' nodes, the strays and the notices. Call it once. It touches the disk only for folders
 * not listed yet. */
void sidecar_resolve(const struct list_location *setting, struct parsed *parsed);
/* How many entries would find a file. Nothing is settled. */
size_t sidecar_count_found(const struct list_location *setting, struct parsed *parsed);
/* For an entry with departures: the length of the part of its name that was dropped, and whether the name is
 * an absolute path or a URL. */
size_t entry_prefix_length(const struct entry *entry);
bool entry_is_absolute(const struct list_location *setting, const struct entry *entry);
bool name_is_url(struct span name);
/* Where a listed name that leads to no file is reported. `folder` is NULL for an absolute name. False if that
 * very path is on disk. It does not touch the disk. */
bool unmatched_entry_place(struct unmatched_entry *stray, struct tree *tree, struct node *folder,
                           struct span name, unsigned entry_flags, struct arena *arena);
/* For a resolved file whose name promises nothing: whether its entries show it to be a list. */
bool sidecar_is_convincing(const struct parsed *parsed);

/* What bagit.txt and bag-info.txt declare. */
struct bag_facts {
    bool is_bag, has_oxum;
    char encoding[64];
    int64_t oxum_bytes, oxum_files;
};

/* Adds what one of those files says. */
bool bag_read_facts(struct stream *stream, struct bag_facts *facts, struct error *err);

/* If the text is a web page or an XML or JSON error body, adds what to call it: "a 403 error page". */
bool error_page_describe(struct span head, bool complete, struct buffer *description);

/* OpenPGP, through gpgv. */

struct keyring *keyring_open(const char *path, struct error *err);
void keyring_close(struct keyring *keyring);
/* Checks a detached signature, or with NULL a clear-signed text. Returns a descriptor from which exactly the
 * signed text can be read, and adds the signer's name; or -1 with the reason in *err. */
int signature_check(const struct keyring *keyring, struct stream *text, struct stream *signature,
                    struct buffer *signer, struct error *err);

#endif
