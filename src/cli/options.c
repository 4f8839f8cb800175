/* Parsing a command line and printing help, from a table of options. */
#include "cli.h"

#include <getopt.h>
#include <math.h>
#include <string.h>

bool option_set_flag(struct arguments *arguments, void *field, const char *value)
{
    (void)arguments, (void)value;
    return *(bool *)field = true;
}

bool option_set_text(struct arguments *arguments, void *field, const char *value)
{
    (void)arguments;
    *(const char **)field = value;
    return true;
}

bool option_set_nonblank(struct arguments *arguments, void *field, const char *value)
{
    return span_trim(span_of(value)).length && option_set_text(arguments, field, value);
}

bool option_add_text(struct arguments *arguments, void *field, const char *value)
{
    (void)arguments;
    PUSH(*(struct strings *)field, value);
    return true;
}

bool option_set_count(struct arguments *arguments, void *field, const char *value)
{
    (void)arguments;
    return span_number(span_of(value), field) && *(int64_t *)field > 0 && *(int64_t *)field <= INT32_MAX;
}

bool option_set_jobs(struct arguments *arguments, void *field, const char *value)
{
    int64_t jobs = 0;
    bool valid = option_set_count(arguments, &jobs, value);
    *(size_t *)field = (size_t)MIN(jobs, 256);
    return valid;
}

/* "8M", "8MiB" and "8MB" are all 8 x 1024 x 1024, as in the AWS command line. */
bool option_set_bytes(struct arguments *arguments, void *field, const char *value)
{
    (void)arguments;
    size_t digits = strspn(value, "0123456789.");
    struct span unit = span_trim(span_of(value + digits));
    const char *units = "bkmgt", *found = unit.length ? strchr(units, char_to_lower(unit.at[0])) : units;
    struct span rest = span_from(unit, 1);
    double bytes = strtod(value, NULL) * (found ? pow(1024, (double)(found - units)) : 0);
    *(int64_t *)field = bytes < 7e13 ? (int64_t)bytes : 0;
    return digits && *(int64_t *)field > 0 && (!rest.length || span_among_nocase(rest, "b ib b/s ib/s /s"));
}

bool option_set_delimiter(struct arguments *arguments, void *field, const char *value)
{
    (void)arguments;
    static const char *const names[][2] = { { "tab \\t", "\t" },
                                            { "comma", "," },
                                            { "semicolon semi-colon", ";" },
                                            { "pipe", "|" },
                                            { "space", " " } };
    for (size_t i = 0; i < COUNT(names); i++)
        if (span_among_nocase(span_of(value), names[i][0]))
            value = names[i][1];
    *(char *)field = *value;
    return strlen(value) == 1 && !(*value & 0x80) && !char_is_alphanumeric(*value) &&
           !strchr("\"\r\n-", *value);
}

bool option_set_encoding(struct arguments *arguments, void *field, const char *value)
{
    return option_set_text(arguments, field, value) && *value && decoder_knows_encoding(value);
}

bool option_set_columns(struct arguments *arguments, void *field, const char *value)
{
    return option_set_text(arguments, field, value) &&
           sidecar_columns_are_valid(value, &arguments->bad_value);
}

enum { FIRST_LONG_ONLY = 256, OPTION_LIMIT = 96 };

static const struct option_row *rows_of(const struct command *command)
{
    return command->options ? command->options : verify_options;
}

static const struct option_row *row_for(const struct option_row *rows, unsigned bits, int code)
{
    for (size_t i = 0; rows[i].name; i++)
        if (rows[i].commands & bits && code == (rows[i].letter ? rows[i].letter : FIRST_LONG_ONLY + (int)i))
            return &rows[i];
    return NULL;
}

bool arguments_parse(const struct command *command, int argc, char **argv, struct arguments *arguments,
                     struct error *err)
{
    /* With no terminal the browser acts as verify, so it takes verify's options too. */
    unsigned bits = command == &browse_command ? BROWSE | VERIFY : command->bit;
    const struct option_row *rows = rows_of(command);
    arguments->run.tree.store.retries = USUAL_RETRIES;
    struct option options[OPTION_LIMIT + 1] = { { 0 } };
    char letters[2 * OPTION_LIMIT + 3] = "-:";
    for (size_t i = 0, used = 0, length = 2; rows[i].name; i++) {
        if (!(rows[i].commands & bits))
            continue;
        options[used++] = (struct option){ rows[i].name, rows[i].value != NULL, NULL,
                                           rows[i].letter ? rows[i].letter : FIRST_LONG_ONLY + (int)i };
        if (rows[i].letter)
            letters[length++] = rows[i].letter;
        if (rows[i].letter && rows[i].value)
            letters[length++] = ':';
    }
    for (int code; (code = getopt_long(argc, argv, letters, options, NULL)) != -1;) {
        const struct option_row *row = row_for(rows, bits, code);
        if (code == 1)
            PUSH(arguments->operands, optarg);
        else if (code == ':')
            return FAIL(err, 0, "%s needs a value", argv[optind - 1]);
        else if (!row && optopt && row_for(rows, bits, optopt))
            return FAIL(err, 0, "--%s takes no value", row_for(rows, bits, optopt)->name);
        else if (!row && optopt && optopt < FIRST_LONG_ONLY)
            return FAIL(err, 0, "%s has no option -%c", command->name, optopt);
        else if (!row)
            return FAIL(err, 0, "%s has no option %s", command->name, argv[optind - 1]);
        else if (!row->set(arguments, (char *)arguments + row->offset, optarg))
            return FAIL(err, 0, "\"%s\" is not valid for --%s %s (%s)", optarg, row->name, row->value,
                        *arguments->bad_value.text ? arguments->bad_value.text : row->help);
    }
    for (int i = optind; i < argc; i++)
        PUSH(arguments->operands, argv[i]);
    arguments->run.tree.store.list_encoding = arguments->run.encoding;
    arguments->run.tree.store.list_columns = arguments->run.columns;
    return true;
}

void options_print(const struct command *command)
{
    const struct option_row *rows = rows_of(command);
    for (size_t i = 0; rows[i].name; i++) {
        const struct option_row *row = &rows[i];
        char *synopsis = xformat("--%s %s", row->name, row->value ? row->value : "");
        if (row->commands & command->bit)
            printf("  %c%c%c %-22s %s\n", row->letter ? '-' : ' ', row->letter ? row->letter : ' ',
                   row->letter ? ',' : ' ', synopsis, row->help);
        free(synopsis);
    }
}

void arguments_free(const struct command *command, struct arguments *arguments)
{
    free(arguments->signature);
    for (const struct option_row *row = rows_of(command); row->name; row++)
        if (row->set == option_add_text && row->commands & (command == &browse_command ? ~0U : command->bit))
            free(((struct strings *)(void *)((char *)arguments + row->offset))->items);
    keyring_close((struct keyring *)arguments->run.keyring);
    free(arguments->operands.items);
    free(arguments->algorithms.items);
    free(arguments);
}
