/* Work that might wait, and so is kept off the main thread. */
#ifndef SUMSIGHT_TUI_JOB_H
#define SUMSIGHT_TUI_JOB_H

#include <stddef.h>

struct browser;
struct delivery;

/* `work` runs on another thread, then `done` on the main one. Embed it first in a larger struct. */
struct job {
    struct job *next;
    struct browser *browser;
    struct delivery *delivery; /* held meanwhile; may be NULL */
    void (*work)(void *job);
    void (*done)(struct browser *browser, void *job); /* optional */
};

void *job_new(size_t size, struct delivery *delivery, void (*work)(void *),
              void (*done)(struct browser *, void *));
void job_start(struct browser *browser, void *job);
void job_collect_finished(struct browser *browser);

#endif
