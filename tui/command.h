/* The command lines that do what the browser's actions do. They are only shown and copied, never run. A word
 * in capitals stands for what the action would ask for. */
#ifndef SUMSIGHT_TUI_COMMAND_H
#define SUMSIGHT_TUI_COMMAND_H

#include "browser.h"

/* More marks than this make a line that nobody would read. */
#define COMMAND_OPERAND_LIMIT 100

/* Adds a blank and the word, quoted for a shell if it has to be. */
void command_add_word(struct buffer *line, const char *word);
/* Likewise a node's place. */
void command_add_place(struct buffer *line, const struct delivery *delivery, const struct node *node);
/* Likewise an option and its value; nothing if that is NULL. */
void command_add_option(struct buffer *line, const char *name, const char *value);
/* Adds the options for reaching a server. */
void command_add_server_options(struct buffer *line, const struct browser *browser);
/* Adds the options with which the delivery is judged. `only` lists, with blanks between, those of its
 * summary's options that the command takes; NULL for all. */
void command_add_options(struct buffer *line, const struct browser *browser, const char *only);

/* For binding.command. The first repeats the run on screen, and the caller may add options to it. */
void command_for_delivery(struct browser *browser, struct buffer *line);
void command_for_row(struct browser *browser, struct buffer *line);
/* The marks, or else the row. */
void command_for_chosen(struct browser *browser, struct buffer *line);
void command_for_problems(struct browser *browser, struct buffer *line);
void command_for_digest(struct browser *browser, struct buffer *line);
void command_for_checksum_file(struct browser *browser, struct buffer *line);
void command_for_comparison(struct browser *browser, struct buffer *line);
void command_for_sample(struct browser *browser, struct buffer *line);
void command_for_algorithm(struct browser *browser, struct buffer *line);
void command_for_place(struct browser *browser, struct buffer *line);

#endif
