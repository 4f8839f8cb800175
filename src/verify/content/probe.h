/* A probe looks at a file's bytes while they are hashed. It judges the first and the last of them, and on
 * request counts the records. A probe belongs to one thread at a time, and needs no lock. */
#ifndef SUMSIGHT_VERIFY_CONTENT_PROBE_H
#define SUMSIGHT_VERIFY_CONTENT_PROBE_H

#include "sumsight/parquet.h"
#include "sumsight/verify.h"

#define PROBE_HEAD_BYTES (4 * KIB)

struct probe {
    struct read_observer observer;
    struct span name;
    int64_t expected_size, size;
    bool tests_for_list; /* set it before the first bytes, to get facts.is_plain_data */
    bool has_seen_head, is_parquet;
    struct content_facts facts;
    struct record_counter *counter;
    struct buffer head;          /* only while it comes in pieces */
    struct buffer tail;          /* of Parquet that is counted */
    char end[PARQUET_END_BYTES]; /* of any Parquet */
};

/* The name must outlive the probe. `size` is -1 if it is not known. */
void probe_open(struct probe *probe, struct span name, int64_t size, bool counts);
/* The next bytes. */
void probe_add(struct probe *probe, struct span bytes);
/* After the last bytes: how long a Parquet footer is that the probe did not keep all of; otherwise 0. The
 * caller may then put so many of the last bytes into `tail`. */
int64_t probe_missing_footer(struct probe *probe);
/* Frees what the probe holds. Compressed content, and a footer that is missing, give COUNTING_NEEDS_EXAMINER.
 */
struct content_facts probe_finish(struct probe *probe);

/* Whether the name says that the file is compressed or is a zip. */
bool probe_name_is_packed(const char *name);

/* suspicion.c */

/* `head` is the first PROBE_HEAD_BYTES, or all there is. */
enum suspicion suspicion_of_head(struct span name, struct span head);

#endif
