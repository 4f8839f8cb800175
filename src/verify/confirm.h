#ifndef SUMSIGHT_VERIFY_CONFIRM_H
#define SUMSIGHT_VERIFY_CONFIRM_H

#include "state.h"

/* Waits for its threads. */
void confirmation_free(struct confirmation *confirmation);

#endif
