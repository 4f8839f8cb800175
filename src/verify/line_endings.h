/* Hashing a file as it would be with other line endings, to see whether that gives the listed digest. */
#ifndef SUMSIGHT_VERIFY_LINE_ENDINGS_H
#define SUMSIGHT_VERIFY_LINE_ENDINGS_H

#include "sumsight/digest.h"

/* FTP's ASCII mode and editors differ on whether an LF that has its CR already gets another. */
enum conversion { TO_LF, TO_CRLF, TO_CRLF_ALWAYS, CONVERSION_COUNT };

struct converted_text {
    bool is_tried;
    struct hasher hasher;
    struct buffer filling, hashing;
};

/* A zeroed one tries nothing. */
struct line_ending_trial {
    struct converted_text texts[CONVERSION_COUNT];
    bool needs_evidence;
    char previous; /* the last byte so far */
    struct thread_pool
        *thread; /* with `needs_evidence`: hashes one block while the next is read and converted */
};

/* With `needs_evidence`, a conversion is given up at the first byte that its opposite would not have left. */
void line_endings_start(struct line_ending_trial *trial, struct method method, bool needs_evidence);
void line_endings_add(struct line_ending_trial *trial, struct span bytes);
bool line_endings_are_tried(const struct line_ending_trial *trial);
/* Frees the trial, and says which conversions give the digest. */
void line_endings_finish(struct line_ending_trial *trial, const struct digest *expected, bool *matches_as_lf,
                         bool *matches_as_crlf);

#endif
