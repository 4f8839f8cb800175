/* The judge: claims and facts in, a status out. It is the only place where a file becomes a match. These are
 * pure functions, which change nothing, take no lock and know no tree. */
#ifndef SUMSIGHT_VERIFY_JUDGE_H
#define SUMSIGHT_VERIFY_JUDGE_H

#include "claims.h"

/* Past this size, a cause or another algorithm is tried only if something suggests it, since each try takes
 * as long as the check itself, or much longer. */
#define NEEDS_EVIDENCE_BYTES ((int64_t)(8 * MIB))

struct judge_rules {
    bool deep, ignore_missing;
    bool reports_listed_lists;  /* a checksum file that another lists has a status, even if it matches */
    int64_t part_bytes;         /* of multipart ETags; 0 tries the usual ones */
    bool tries_every_algorithm; /* even for a lone unlabelled digest */
    size_t unlabelled_digests;  /* that the run has */
};

/* Of a compressed file, or of an encrypted one, whose unpacked content is its plain text. */
enum unpacking {
    UNPACKING_NOT_TRIED,
    UNPACKING_DONE,
    UNPACKING_FAILED,
    UNPACKING_UNAVAILABLE, /* through no fault of the file, as for want of a key */
};

/* What one claim comes to. */
enum finding {
    FINDING_AGREES,
    FINDING_DIFFERS,
    FINDING_UNKNOWN,   /* something has yet to be computed */
    FINDING_UNDECIDED, /* nothing that can be computed would tell */
};

/* All that is known of one path. */
struct file_facts {
    enum node_kind kind;
    enum role role;
    const struct claim *claims;
    const struct computed_digest *computed;
    int64_t size; /* -1 if unknown */
    enum unpacking unpacking;
    int64_t unpacked_size;
    bool is_part;             /* of a split file that is listed */
    enum status whole_status; /* of that file */
    enum finding counts;      /* of all the record counts that are listed for it */
    bool awaits_trailer_rule; /* its trailer is right or wrong by what its sisters will show */

    bool was_read;
    bool was_examined;    /* every algorithm worth trying for an unlabelled digest has been tried */
    bool is_deferred;     /* it is not read until someone asks for it */
    bool is_skipped;      /* the user chose not to read it */
    bool is_out_of_scope; /* nor to hear of it, as with another shard's file */
    bool awaits_source;   /* its counterpart in a comparison has yet to be hashed */
    bool awaits_search;   /* it may be a covered list, whose entries are not known yet */
    bool has_counterpart;
    bool is_promised;    /* by the names of the other parts */
    bool has_failed;     /* it could not be read or scanned, or has changed since */
    bool has_deep_error; /* it fails its own integrity check */
    bool has_members;    /* it is an archive whose files were judged by its own list */
    bool has_bag_mismatch;
    enum copy_result copy;
};

enum status judge(const struct file_facts *facts, const struct judge_rules *rules);
enum finding judge_digest(const struct file_facts *facts, const struct judge_rules *rules,
                          const struct claim *claim);
bool judge_size_differs(const struct file_facts *facts, const struct claim *claim);

/* Adds the methods that would decide a claim. With `alternatives`, also the less likely ones. */
void judge_add_methods(const struct file_facts *facts, const struct judge_rules *rules,
                       const struct claim *claim, bool alternatives, struct methods *set);
/* Whether a claim's algorithm is in doubt, and a match of another entry in its list would spare a long read.
 */
bool judge_could_learn_algorithm(const struct file_facts *facts, const struct claim *claim);
/* Whether only the quick algorithms of its length are tried for an unlabelled digest. */
bool judge_tries_few_algorithms(const struct file_facts *facts, const struct judge_rules *rules,
                                const struct claim *claim);
/* Removes the methods that are known already, or cannot be computed. */
void judge_drop_known(const struct file_facts *facts, struct methods *set);

#endif
