/* Messages, prompts, questions and menus. One dialog is open at a time. For the main thread. */
#ifndef SUMSIGHT_TUI_DIALOG_H
#define SUMSIGHT_TUI_DIALOG_H

#include "sumsight/base.h"

struct browser;

typedef void answer_fn(struct browser *browser, const char *text);
typedef void choice_fn(struct browser *browser, size_t index);

enum dialog_kind { NO_DIALOG, PROMPT, QUESTION, MENU, HELP, DETAILS, RESULT, HISTORY, CHANGES, COPY_OUTCOME };

struct dialog {
    enum dialog_kind kind;
    uint64_t serial; /* lets a job that ends late tell whether its dialog is still the open one */
    char *title;
    struct buffer input;
    size_t caret;
    bool untouched; /* the input is still the suggestion, which typing replaces */
    bool completes, live;
    bool may_be_empty;
    /* Optional. Adds what is shown above a prompt, for the input as it stands. */
    void (*explain)(struct browser *browser, const char *input, struct buffer *out);
    bool shows_download; /* see download_plan.h */
    bool takes_places;   /* the answer is for typed_place, not for typed_path */
    answer_fn *on_answer;
    choice_fn *on_choice, *on_refusal;
    choice_fn *on_tab;                                  /* optional, for a prompt that does not complete */
    void (*on_arrow)(struct browser *browser, int key); /* optional, for Up and Down in a prompt */
    VECTOR(char *) items;
    VECTOR(char *) values;
    size_t selected, scroll;
};

/* dialog.c */
void dialog_message(struct browser *browser, bool bad, const char *format, ...) PRINTF_LIKE(3, 4);
void dialog_open(struct browser *browser, enum dialog_kind kind, const char *title);
void dialog_prompt(struct browser *browser, const char *title, const char *suggestion, bool completes,
                   answer_fn *on_answer);
void dialog_question(struct browser *browser, const char *question, choice_fn *on_yes, choice_fn *on_no);
/* `target` is where `path` leads. */
void dialog_ask_to_replace(struct browser *browser, const char *path, const char *target, choice_fn *on_yes);
/* Then add items, which the dialog takes. A value may be NULL. */
void dialog_menu(struct browser *browser, const char *title, choice_fn *on_choice);
void dialog_add(struct browser *browser, char *item, char *value);
void dialog_close(struct browser *browser);
void dialog_key(struct browser *browser, int key);
/* A key that edits the open dialog's input. */
void dialog_edit(struct browser *browser, int key);
void dialog_insert(struct browser *browser, const char *text);

/* complete.c */
void complete_path(struct browser *browser);

#endif
