/* Text that is pasted into the browser. For the main thread. */
#ifndef SUMSIGHT_TUI_PASTE_H
#define SUMSIGHT_TUI_PASTE_H

#include "browser.h"

/* Room for 100,000 lines with a SHA-512 and a long path each. */
#define PASTE_LIMIT (32 * MIB)

/* Starts the run again with the text as a checksum file of the folder on screen. The counts are of its
 * entries, for the message. */
void paste_use_list(struct browser *browser, const char *text, size_t entries, size_t damaged);

void paste_check_digest(struct browser *browser, const char *text);

#endif
