/* sumsight history. */
#include "cli.h"

#include "sumsight/history.h"
#include "sumsight/json.h"

#include <string.h>

#define BUSY_MS 10000

static void add_json(const struct history_entry *entry, struct buffer *out)
{
    buffer_char(out, '{');
    json_add_count(out, "exit", entry->exit_code);
    json_add_member(out, "outcome", history_outcome_name(entry->outcome));
    if (*entry->report == '{')
        buffer_format(out, ",%s", entry->report + 1);
    else
        buffer_text(out, "}\n");
}

static void add_text(const struct history_entry *entry, struct buffer *out)
{
    struct buffer line = { 0 };
    buffer_format(&line, "%s  %-13s  %s  ", label_time(entry->finished_at).text, history_word(entry),
                  entry->place);
    history_describe(entry, &line);
    text_escape(out, span_of(line.data), false);
    buffer_char(out, '\n');
    buffer_free(&line);
}

static void print_entries(const struct history_entries *entries, bool as_json)
{
    struct buffer line = { 0 };
    EACH (i, *entries) {
        buffer_cut(&line, 0);
        (as_json ? add_json : add_text)(&entries->items[i], &line);
        fputs(line.data, stdout);
    }
    buffer_free(&line);
}

/* The place need not exist any more. */
static char *find_location(const char *place, struct error *err)
{
    if (store_is_url(place))
        return place_location(place, &(struct store_options){ 0 }, err);
    char *location = *place ? path_resolve(place) : NULL;
    if (!location)
        error_set(err, 0, "cannot tell where \"%s\" is; give its whole path", place);
    return location;
}

static int history(struct arguments *arguments)
{
    const char *format = arguments->format ? arguments->format : "text";
    bool as_json = !strcmp(format, "jsonl");
    if (!as_json && strcmp(format, "text") != 0)
        return cli_complain("there is no format \"%s\"; there are text and jsonl", format);
    if (arguments->operands.count > 1)
        return cli_complain("history takes one PATH at most; name a folder that holds them all");
    struct error err;
    char *location = arguments->operands.count ? find_location(arguments->operands.items[0], &err) : NULL;
    if (arguments->operands.count && !location)
        return cli_complain("%s", err.text);
    struct history_entries entries;
    bool is_read = history_list(location, -1, BUSY_MS, &entries, &err);
    print_entries(&entries, as_json);
    if (is_read && !entries.count && !as_json)
        cli_notify("no check%s%s is recorded", location ? " of " : "", location ? location : "");
    history_entries_free(&entries);
    free(location);
    return is_read ? EXIT_GOOD : cli_complain("%s", err.text);
}

static const struct option_row options[] = {
    { "format", 0, ~0U, "FORMAT", option_set_text, offsetof(struct arguments, format),
      "text (the default) or jsonl" },
    HELP_OPTION,
    { 0 },
};

const struct command history_command = {
    "history",
    ~0U,
    history,
    "history [PATH]",
    "List past checks and sign-offs, newest first\n\n"
    "With a PATH, only those of that place and the places below it. It need not exist any more.\n"
    "Nothing is checked now. --no-history, or " NO_HISTORY_VARIABLE "=1, keeps a check out of the history.",
    "  sumsight history deliveries/acme\n"
    "  sumsight history --format jsonl\n",
    options,
};
