/* Recording what verify and compare found in the history. Nothing here can fail, print or take long. */
#ifndef SUMSIGHT_CLI_RECORDING_H
#define SUMSIGHT_CLI_RECORDING_H

#include "cli.h"
#include "sumsight/history.h"

/* Each target is a check of its own. A zeroed recording is empty. */
struct recording {
    struct history_entries entries;
    VECTOR(struct summary) summaries; /* one for each entry; none if the command has just one target */
};

/* Call while the target's run is open. Takes `own`, the summary of that target alone, which is NULL if it is
 * the only one. */
void recording_add(struct recording *recording, const struct arguments *arguments,
                   const struct target *target, struct run *run, struct summary *own);
/* Saves and frees the recording, once the command's summary and exit status are final. */
void recording_finish(struct recording *recording, const struct arguments *arguments,
                      const struct summary *summary, enum exit_code code);

#endif
