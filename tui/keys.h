/* The tables of bindings, which drive the keys, the help and the key bar. */
#ifndef SUMSIGHT_TUI_KEYS_H
#define SUMSIGHT_TUI_KEYS_H

#include "browser.h"

#define CONTROL(letter) ((letter)&0x1f)
#define ESCAPE 27

/* Why an action cannot run in a placeholder. */
#define NOTHING_IS_OPEN "Nothing is open yet; r connects again, and o goes elsewhere."

/* In the order of the help. */
enum key_group {
    GROUP_LOOK,
    GROUP_FIND,
    GROUP_DECIDE,
    GROUP_COPY,
    GROUP_VERIFY,
    GROUP_TABLES,
    GROUP_MOVE,
    GROUP_SCREEN,
    GROUP_COUNT
};

enum key_scope {
    ANYWHERE,
    NEEDS_FILES,  /* not in a saved report */
    NEEDS_SERVER, /* only where files are downloaded on demand */
};

struct binding {
    int keys[3];
    enum key_group group;
    enum key_scope scope;
    const char *label, *help;
    void (*act)(struct browser *browser);
    /* Optional. Why `act` cannot run now, as a sentence; or NULL. It is asked for every frame of the help and
     * the key bar, so it must be quick. */
    const char *(*why_not)(struct browser *browser);
    /* Optional. Adds the command line that does the same; see command.h. */
    void (*command)(struct browser *browser, struct buffer *line);
};

/* The keys that suit what is on screen, the most useful first. Those that cannot run or do not fit are left
 * out when the bar is drawn. */
struct key_bar {
    struct {
        int key;
        const char *word;
    } items[24];
    size_t count;
};

void key_bar_add(struct key_bar *bar, int key, const char *word);
void key_bar_of_list(struct browser *browser, struct key_bar *bar);

struct key_table {
    const struct binding *rows;
    size_t count;
    void (*fill_bar)(struct browser *browser, struct key_bar *bar);
};

/* The table of what is on screen. */
struct key_table keys_in_use(const struct browser *browser);
/* Actions that every table has. */
void keys_toggle_mouse(struct browser *browser);
void keys_redraw(struct browser *browser);
/* NULL if that table does not have the key. */
const struct binding *keys_find(const struct browser *browser, int key);
/* NULL if it can run. */
const char *keys_why_not(struct browser *browser, const struct binding *binding);
/* Runs it, or says why it cannot run. */
void keys_run(struct browser *browser, const struct binding *binding);

void keys_press(struct browser *browser, int key);
void keys_mouse_event(struct browser *browser, int row, int wheel);
/* False, with a message, in a saved report or a placeholder. */
bool keys_can_read(struct browser *browser);
void keys_paste(struct browser *browser, const char *text);

/* help.c */
void help_open(struct browser *browser);
void help_key(struct browser *browser, int key);

#endif
