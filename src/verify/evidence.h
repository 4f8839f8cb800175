/* What one careful read of a file shows. Gathering it needs no lock. */
#ifndef SUMSIGHT_VERIFY_EVIDENCE_H
#define SUMSIGHT_VERIFY_EVIDENCE_H

#include "sumsight/encrypted.h"
#include "sumsight/sidecar.h"
#include "sumsight/verify.h"

#define EVIDENCE_HEAD_BYTES LIST_HEAD_BYTES /* every read must test the same bytes for a list */
#define EVIDENCE_TAIL_BYTES (66 * KIB)      /* a zip's end record, with the longest comment */

struct evidence_request {
    const char *name;
    struct methods methods;
    bool deep, for_cause;
    bool counts;             /* its records are wanted; --deep counts them too, but not in a zip */
    bool is_encrypted;       /* then its unpacked content is its plain text */
    bool is_checked_archive; /* so --deep need not unpack it */
    struct digest expected;  /* a listed digest that differs; ALG_NONE if there is none */
    int64_t expected_size;   /* -1 if none is listed */
};

struct evidence {
    int64_t size, zero_tail;
    int64_t bytes_skipped; /* between its ends, where nothing needed them */
    struct buffer head, tail;
    struct digests digests; /* the unpacked ones only if the stream was intact */
    bool matches_as_lf, matches_as_crlf, matches_unpacked;

    enum compression compression; /* COMPRESSION_NONE unless it was unpacked */
    enum unpack_fault unpack_fault;
    struct error unpack_error;
    int64_t unpacked_size;
    enum decrypt_fault decrypt_fault;  /* its words are in unpack_error */
    bool plain_text_matches_converted; /* with other line endings */
    bool holds_archive;                /* a zip, a 7z, or a tar as it is or unpacked */
    struct buffer deep_error;          /* why that archive fails its own check; the caller sets it */

    struct content_facts content;
    struct buffer parquet_error; /* under --deep: which page is broken */
    bool has_unchecked_pages;
};

bool evidence_gather(struct file *file, const struct evidence_request *request, struct evidence *evidence,
                     struct error *err);
void evidence_free(struct evidence *evidence);

/* content/parquet_file.c. For a file that the probe has seen to its end: gets the rest of a long footer, and
 * under --deep checks the pages. False if the file cannot be read. */
struct probe;
bool evidence_add_parquet(struct file *file, struct probe *probe, bool deep, struct evidence *evidence,
                          struct error *err);

/* The first cause that the evidence supports, with a sentence for the operator. */
enum cause evidence_cause(const struct evidence_request *request, const struct evidence *evidence,
                          struct buffer *reason);
bool zip_has_end_record(struct span tail);
/* Under --deep: adds what is wrong with a file by its own account, if anything is. */
void evidence_deep_error(const struct evidence_request *request, const struct evidence *evidence,
                         struct buffer *reason, enum cause *cause);

/* end_marker.c. It is unclear if it is damaged, if more follows it, and for a format that has none. */
enum end_marker { MARKER_AT_END, MARKER_ABSENT, MARKER_UNCLEAR };
enum end_marker end_marker_find(enum compression compression, struct span tail);

/* file_type.c: the types of file that are known by their extension and by their signature. */
struct file_type {
    const char *extensions, *noun;
    size_t offset;
    struct span signature;
    bool archive;
};

const struct file_type *file_type_of_name(const char *name);
const struct file_type *file_type_of_content(struct span head);
/* Allowing for one flipped bit, which says nothing about the type. */
bool file_type_fits(const struct file_type *kind, struct span head);
bool file_type_is_text(const char *name);
/* How many bits differ. */
size_t evidence_bit_distance(const char *a, const char *b, size_t length);

#endif
