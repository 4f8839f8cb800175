/* Going to another folder, archive or place. For the main thread. */
#ifndef SUMSIGHT_TUI_NAVIGATE_H
#define SUMSIGHT_TUI_NAVIGATE_H

#include "browser.h"

/* navigate.c, destination.c and go_to.c */
void navigate_into(struct browser *browser, struct node *folder, const char *select);
/* Puts the cursor on a row of the delivery on screen, wherever it is. */
void navigate_to_row(struct browser *browser, struct node *node);
void navigate_into_archive(struct browser *browser, struct node *file);
void navigate_up(struct browser *browser);
void navigate_to(struct browser *browser, const char *typed);
/* Puts a new delivery in the place of the one on screen, and stays in the same folder. */
void navigate_restart(struct browser *browser, struct delivery *successor);
/* Likewise for a delivery that is not on screen, and stays so. */
void navigate_restart_off_screen(struct browser *browser, struct delivery *old, struct delivery *successor);
void navigate_begin(struct browser *browser, struct delivery *delivery);
/* Replaces a placeholder by the server that it stands for. */
void navigate_connect(struct browser *browser);

/* typed.c. The caller frees these. */
/* A typed place made absolute: "~" is the home folder, and the rest starts from the folder on screen. */
char *typed_place(const struct browser *browser, const char *typed);
/* Likewise for a local file. In an archive or on a server, it starts from the working folder. */
char *typed_path(const struct browser *browser, const char *typed);

/* mounts.c */
void mounts_prompt(struct browser *browser);

#endif
