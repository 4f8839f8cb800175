/* Opening a delivery, or finding a folder in one, and then showing it. For the main thread. */
#ifndef SUMSIGHT_TUI_DESTINATION_H
#define SUMSIGHT_TUI_DESTINATION_H

#include "browser.h"

/* A job, which the caller starts. It comes to nothing if the user goes elsewhere first. */
struct navigation {
    struct job base; /* its delivery is the destination */
    uint64_t navigation_serial;
    char *root, *folder, *select;
    bool opens, saved, failed;
    bool is_first;             /* what the command line asked for */
    struct delivery *replaces; /* see navigation_replace */
    /* Optional. Called once the destination is on screen, with the delivery that was there before. */
    void (*on_arrival)(struct browser *browser, struct delivery *left);
    struct node *found;
    struct error error;
};

/* With a root, the delivery is new and is opened there. `select` may be NULL. The strings are copied. */
struct navigation *navigation_new(struct browser *browser, struct delivery *delivery, const char *root,
                                  const char *folder, const char *select);
/* Makes a new delivery take the place of one of the browser's. */
void navigation_replace(struct navigation *navigation, struct delivery *old);
/* To a location: in a delivery that has it already, or else in a new one with those options. */
struct navigation *navigation_to(struct browser *browser, const char *location, const char *select,
                                 const struct run_options *options);
void navigation_show_failure(struct browser *browser, const struct error *err);

/* The options of the command line that apply to any place. */
struct run_options navigation_plain_options(const struct browser *browser);
/* Those, with what was chosen for the delivery on screen: for an archive in it, or to compare it. */
struct run_options navigation_inherited_options(const struct browser *browser);

/* navigate.c */
void navigate_show(struct browser *browser, struct delivery *delivery, struct node *folder,
                   const char *select);
/* Shows the folder that holds a location, with the cursor on its row. */
void navigate_to_parent(struct browser *browser, const char *location);
/* Keeps a text in browser->postponed. */
void navigate_postpone(struct browser *browser, const char *text);

#endif
