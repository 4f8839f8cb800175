/* How a checksum file was read, for --verbose and the browser. */
#ifndef SUMSIGHT_VERIFY_DESCRIPTION_H
#define SUMSIGHT_VERIFY_DESCRIPTION_H

#include "../state.h"

/* Locked. Keeps what sidecar_describe needs of the parse. */
void description_keep(struct run *run, struct sidecar *sidecar, const struct parsed *parsed);

#endif
