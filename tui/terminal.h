/* The terminal: its modes, its input and its signals. For the main thread. */
#ifndef SUMSIGHT_TUI_TERMINAL_H
#define SUMSIGHT_TUI_TERMINAL_H

#include "browser.h"

bool terminal_open(const struct wakeup *wakeup, struct error *err);
void terminal_close(void);
/* Gives the terminal to another program, and takes it back. Meanwhile Ctrl-C ends only that program. */
void terminal_lend(void);
void terminal_take_back(void);
/* For a job, while it is lent: waits until its modes are the usual ones again, or for that long. */
void terminal_await_usual_modes(double seconds);
/* While it is lent, nothing may be drawn or read. */
bool terminal_is_lent(void);
void terminal_show_frame(void);
/* Deals with signals that have come, and with all the input that is waiting. */
void terminal_read(struct browser *browser);
/* How many keys have been read so far. */
uint64_t terminal_key_count(void);
void terminal_set_mouse(bool on);
void terminal_copy(const char *text);

#endif
