/* A list's own totals. Readers add them as they come, and they are checked once all entries are known. */
#ifndef SUMSIGHT_SIDECAR_TOTALS_H
#define SUMSIGHT_SIDECAR_TOTALS_H

#include "counts.h"

enum total_kind { TOTAL_FILES, TOTAL_RECORDS, TOTAL_LINES, TOTAL_BYTES, TOTAL_UNLABELLED, TOTAL_KINDS };

enum total_flag {
    TOTAL_DOUBTFUL = 1,    /* it may be of something else, so a difference is only a notice */
    TOTAL_OPTIONAL = 2,    /* nothing calls it a total, so a difference is nothing */
    TOTAL_IN_ENTRY = 4,    /* it stands in an entry's record, where a table repeats it on every row */
    TOTAL_IN_TRAILER = 8,  /* it may count the list's lines */
    TOTAL_OF_SOME = 16,    /* it counts the files of some kinds, so the list may have more */
    TOTAL_ALONE = 32,      /* no other number is on its row */
    TOTAL_OF_PAIR = 64,    /* one other is */
    TOTAL_IN_HEADER = 128, /* it has no label there, and is optional too */
};

struct total {
    enum total_kind kind;
    unsigned flags;
    int64_t value;
    uint32_t line;
    const char *key;          /* cited where there is no line; may be NULL */
    struct list_position at;  /* where it stands among the entries */
    struct list_group within; /* in a document, the object that has it; otherwise empty */
};

/* totals.c */
struct list_position list_position_now(const struct parse *parse);
enum total_kind total_kind_of(const struct column *column);
/* A key's value, which need not be a number. Only the line, the flags and `within` of `total` are used. */
void totals_keep_field(struct parse *parse, const struct field *field, struct total total);
void totals_keep(struct parse *parse, struct total total);
void totals_give_count_to_file(struct parse *parse, const struct total *total, size_t entry);
/* For "Data-Files: 2" and "Lookup-Files: 1", which add up. */
void totals_keep_part_of_files(struct parse *parse, int64_t files, uint32_t line);
/* Notes a key that shows the list to be one page of several. */
void totals_note_paging(struct parse *parse, struct span key, struct span value);

/* totals_text.c. These return whether the text held nothing but totals. */
bool totals_read_line(struct parse *parse, struct span text, uint32_t line);
/* A table's row. `columns` is NULL unless the cells are under them. */
bool totals_read_cells(struct parse *parse, const struct span *cells, const struct column *columns,
                       size_t count, uint32_t line);

/* Whether the text has a number of records or lines, and none of files. The count is filled in only if the
 * words around that number are known, and is doubtful if there is prose elsewhere. */
bool totals_read_count(struct parse *parse, struct span text, struct total *count);

/* totals_tally.c: what the entries of a part of the list add up to. */
struct sum {
    int64_t of_files, of_entries; /* they differ if a file is listed twice */
    int64_t files;                /* that have a value */
};

struct tally {
    int64_t files, entries, rows;
    int64_t optional_files; /* not among `files`: folders, the list itself, and doubtful names */
    struct sum sums[TOTAL_KINDS];
    struct sum bare[BARE_COLUMN_LIMIT];
    size_t last_entry; /* the index of the last that is among `files`; SIZE_MAX if none is */
};

struct tally tally_of(const struct parse *parse, struct list_range range);

/* totals_compare.c */
struct comparison {
    enum { TOTAL_UNCHECKED, TOTAL_AGREES, TOTAL_DIFFERS, TOTAL_IS_OF_ONE_FILE } outcome;
    enum total_kind kind; /* what it was taken for */
    int64_t listed;       /* what the entries give, if it differs */
};

struct comparison total_compare(const struct total *total, const struct tally *tally);

/* totals_check.c. `end` is the position before the mentions became entries. */
void totals_check(struct parse *parse, struct list_position end);

#endif
