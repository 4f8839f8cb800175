/* The forms in which a run finds a listed file that is not there under its own name: split, or encrypted. */
#ifndef SUMSIGHT_VERIFY_LISTS_FORMS_H
#define SUMSIGHT_VERIFY_LISTS_FORMS_H

#include "../state.h"

/* The callbacks by which the run's lists find split and encrypted files. */
struct other_forms forms_for_run(struct run *run);
/* Locked. Where the run does not look for encrypted files, gives a missing file the cause `encrypted` if the
 * name of a file beside it says so. */
void forms_explain_missing(struct run *run, struct node *missing);

#endif
