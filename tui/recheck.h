/* The actions that read more, or read again. For the main thread. */
#ifndef SUMSIGHT_TUI_RECHECK_H
#define SUMSIGHT_TUI_RECHECK_H

#include "browser.h"

/* recheck.c */
void recheck_subtree(struct browser *browser);
void recheck_chosen(struct browser *browser);
/* A plan, with no rows yet, for starting the run on screen again. One that reads on demand downloads nothing.
 */
struct download_plan *recheck_plan_download(struct browser *browser, const char *action);
/* If a call that timed out has returned after all, restarts the run with a longer timeout. */
void recheck_after_stall(struct browser *browser);
void recheck_prompt_algorithm(struct browser *browser);
void recheck_prompt_checksum_file(struct browser *browser);
void recheck_prompt_sample(struct browser *browser);

/* download.c */
/* The marked rows, or else the one under the cursor. */
void download_chosen(struct browser *browser);
void download_all(struct browser *browser);
/* Once the run is idle, downloads what was listed below the requested folders after they were asked for. */
void download_rest(struct delivery *delivery);

#endif
