#include "sumsight/rows.h"
#include "cli.h"

#include <string.h>

enum { CHECKSUM = 1, CHANGES = 2, APPLY = 4, KEYED = CHANGES | APPLY, ALL = CHECKSUM | KEYED };

struct rows_arguments {
    struct arguments common;
    struct row_options rows;
    struct checksum_options checksum;
    struct change_options change;
    struct apply_options apply;
};

static struct span without_hyphens(struct buffer *plain, const char *name)
{
    buffer_cut(plain, 0);
    for (; *name; name++)
        buffer_add(plain, name, !strchr("-_ ", *name));
    return span_of(buffer_string(plain));
}

/* Finds a name among others, whatever its letter case and hyphens. */
static bool choose(const char *const *names, const char *value, unsigned *choice)
{
    struct buffer given = { 0 }, known = { 0 };
    struct span wanted = without_hyphens(&given, value);
    for (*choice = 0;
         names[*choice] && !span_equals_nocase(wanted, without_hyphens(&known, names[*choice]).at);)
        ++*choice;
    buffer_free(&given);
    buffer_free(&known);
    return names[*choice];
}

static bool set_type(struct arguments *arguments, void *field, const char *value)
{
    (void)arguments;
    return choose(checksum_type_names, value, field);
}

static bool set_result_type(struct arguments *arguments, void *field, const char *value)
{
    (void)arguments;
    return choose(checksum_result_type_names,
                  span_equals_nocase(span_of(value), "hexadecimal") ? "hex" : value, field);
}

static bool set_convention(struct arguments *arguments, void *field, const char *value)
{
    (void)arguments;
    return choose(checksum_convention_names, value, field);
}

static bool set_date_order(struct arguments *arguments, void *field, const char *value)
{
    (void)arguments;
    return choose((const char *const[]){ "ymd", "dmy", "mdy", NULL }, value, field);
}

static bool set_max_deleted(struct arguments *arguments, void *field, const char *value)
{
    (void)arguments;
    return deletion_limit_parse(field, value);
}

#define AT(member) offsetof(struct rows_arguments, member)

static const struct option_row options[] = {
    { "key", 0, KEYED, "A,B", option_add_text, AT(rows.keys), "the columns that identify a row" },
    { "state", 0, CHANGES, "FILE", option_set_nonblank, AT(change.state_path),
      "compare with the delivery that FILE remembers, then remember this one" },
    { "into", 0, APPLY, "DATABASE", option_set_nonblank, AT(apply.database),
      "the SQLite file; it is made if need be" },
    { "table", 0, APPLY, "NAME", option_set_nonblank, AT(apply.table),
      "the table in it; it is made if need be" },
    { "type", 0, CHECKSUM, "TYPE", set_type, AT(checksum.type),
      "md5 (the default), sha1, sha256, sha384, sha512, crc32, adler32 or hashcode" },
    { "fields", 0, CHECKSUM, "A,B", option_add_text, AT(rows.fields),
      "the columns to hash, in order (the default is all)" },
    { "fields", 0, KEYED, "A,B", option_add_text, AT(rows.fields), "use only these columns, beside the key" },
    { "ignore", 0, KEYED, "A,B", option_add_text, AT(rows.ignored),
      "a difference in these columns is no change" },
    { "result-type", 0, CHECKSUM, "FORM", set_result_type, AT(checksum.result_type),
      "hex (the default), string or binary" },
    { "result-field", 0, CHECKSUM, "NAME", option_set_nonblank, AT(checksum.result_field),
      "of the added column (the default is checksum)" },
    { "result-field", 0, CHANGES, "NAME", option_set_nonblank, AT(change.change_field),
      "of the first column (the default is change)" },
    { "prefix", 0, CHECKSUM, "TEXT", option_set_text, AT(checksum.prefix), "hashed before the values" },
    { "separator", 0, CHECKSUM, "TEXT", option_set_text, AT(checksum.separator),
      "hashed between the values" },
    { "suffix", 0, CHECKSUM, "TEXT", option_set_text, AT(checksum.suffix), "hashed after the values" },
    { "like", 0, CHECKSUM, "TOOL", set_convention, AT(checksum.like),
      "whose conventions: hop (the default), informatica, dbt, automatedv (a hashdiff) or automatedv-key" },
    { "null-text", 0, CHECKSUM, "TEXT", option_set_text, AT(checksum.null_text),
      "hashed in place of a null" },
    { "upper", 0, CHECKSUM, NULL, option_set_flag, AT(checksum.upper_hex), "write hex in capitals" },
    { "show-old", 0, CHANGES, NULL, option_set_flag, AT(change.show_old),
      "with two files, add the names of the changed columns and their old values" },
    { "partial", 0, CHANGES, NULL, option_set_flag, AT(change.partial),
      "the delivery has only new and changed rows, so delete none" },
    { "delete", 0, APPLY, NULL, option_set_flag, AT(apply.delete),
      "also delete the rows that the delivery does not have" },
    { "max-deleted", 0, CHANGES, "N|P%", set_max_deleted, AT(change.max_deleted),
      "refuse a delivery that deletes more rows (the default is 50%)" },
    { "max-deleted", 0, APPLY, "N|P%", set_max_deleted, AT(apply.max_deleted),
      "refuse to delete more rows (the default is 50%)" },
    { "again", 0, CHANGES, NULL, option_set_flag, AT(change.again),
      "compare with the state as it was before the last run that found changes" },
    { "dry-run", 0, CHANGES, NULL, option_set_flag, AT(change.dry_run), "leave the state alone" },
    { "dry-run", 0, APPLY, NULL, option_set_flag, AT(apply.dry_run),
      "count the changes, and leave the database alone" },
    { "column", 0, ALL, "NAME:TYPE", option_add_text, AT(rows.types),
      "string (the default), integer, number, bignumber, boolean or date" },
    { "date-order", 0, ALL, "ORDER", set_date_order, AT(rows.date_order),
      "dmy or mdy, for dates such as 01/02/2024" },
    { "trim", 0, ALL, NULL, option_set_flag, AT(rows.trim), "blanks around a value are not part of it" },
    { "empty-is-string", 0, CHECKSUM | APPLY, NULL, option_set_flag, AT(rows.empty_is_string),
      "an empty cell of a string column is an empty string, not null" },
    { "delimiter", 0, ALL, "CHAR", option_set_delimiter, AT(rows.sheet.delimiter),
      "between the file's fields, such as ; or tab" },
    { "encoding", 0, ALL, "NAME", option_set_encoding, AT(rows.sheet.encoding),
      "of a file with no byte order mark, such as windows-1252" },
    { "no-header", 0, ALL, NULL, option_set_flag, AT(rows.sheet.no_header),
      "the first row is data, and the columns are named 1, 2, 3..." },
    { "header-line", 0, ALL, "N", option_set_count, AT(rows.sheet.header_line),
      "the table starts on this line" },
    { "no-quotes", 0, ALL, NULL, option_set_flag, AT(rows.sheet.no_quotes),
      "a quote is an ordinary character" },
    { "multiline", 0, ALL, NULL, option_set_flag, AT(rows.sheet.multiline),
      "a quoted value may hold lines that look like rows" },
    { "skip-trailer", 0, ALL, NULL, option_set_flag, AT(rows.sheet.skip_trailer),
      "the last row is a trailer or totals; leave it out" },
    { "keep-all-rows", 0, ALL, NULL, option_set_flag, AT(rows.sheet.keep_all_rows),
      "a row is data even if it looks like a header or a trailer" },
    { "allow-unterminated", 0, KEYED, NULL, option_set_flag, AT(rows.allow_unterminated),
      "the last row is whole, though it has no line end" },
    { "output", 'o', CHECKSUM | CHANGES, "FILE", option_set_text, AT(common.output),
      "write to FILE, whole or not at all" },
    { "force", 0, CHECKSUM | CHANGES, NULL, option_set_flag, AT(common.force), "replace FILE if it exists" },
    { "quiet", 'q', ALL, NULL, option_set_flag, AT(common.quiet), "no counts or notes, only warnings" },
    { "memory", 0, KEYED, "SIZE", option_set_bytes, AT(rows.memory_bytes),
      "for keys, past which they go to TMPDIR (the default is 256M)" },
    { "jobs", 'j', ALL, "N", option_set_jobs, AT(rows.sheet.jobs),
      "threads (the default is one for each core)" },
    HELP_OPTION,
    { 0 },
};

static void print_note(const char *text)
{
    cli_notify("%s", text);
}

static struct rows_arguments *own_arguments(struct arguments *common)
{
    struct rows_arguments *arguments = (struct rows_arguments *)common;
    arguments->rows.note = common->quiet ? NULL : print_note;
    arguments->rows.warn = print_note;
    return arguments;
}

static int checksum(struct arguments *common)
{
    struct rows_arguments *arguments = own_arguments(common);
    if (common->operands.count != 1)
        return cli_complain(
            "rows checksum needs one file, or - for standard input; see sumsight rows checksum --help");
    struct file_sink file;
    struct error err;
    bool ok =
        file_sink_open(&file, common->output, common->force, &err) &&
        rows_checksum(common->operands.items[0], &arguments->rows, &arguments->checksum, &file.sink, &err);
    file_sink_close(&file);
    return ok ? EXIT_GOOD : cli_complain("%s", err.text);
}

/* Whether two names are one file, or would be once it is made. */
static bool is_same_destination(const char *a, const char *b)
{
    char *folder_a = path_folder(a), *folder_b = path_folder(b);
    bool same =
        path_is_same(a, b) || (!strcmp(path_base(a), path_base(b)) && path_is_same(folder_a, folder_b));
    free(folder_a);
    free(folder_b);
    return same;
}

static const char *state_usage_error(const struct rows_arguments *arguments)
{
    const char *state = arguments->change.state_path, *output = arguments->common.output;
    if (arguments->change.show_old)
        return "--show-old needs the old file, since a state keeps no values";
    if (!strcmp(state, "-"))
        return "--state needs a file";
    char *previous = rows_previous_state_path(state);
    bool clash = output && (is_same_destination(output, state) || is_same_destination(output, previous));
    free(previous);
    return clash ? "-o names a file of the state; choose another" : NULL;
}

static const char *changes_usage_error(const struct rows_arguments *arguments)
{
    const struct strings *files = &arguments->common.operands;
    if (files->count != (arguments->change.state_path ? 1 : 2))
        return "rows changes needs the old file and the new, or the new file and --state FILE";
    if (!arguments->rows.keys.count)
        return "rows changes needs --key, with the columns that identify a row";
    if (arguments->change.state_path)
        return state_usage_error(arguments);
    if (!strcmp(files->items[0], "-") && !strcmp(files->items[1], "-"))
        return "only one of the files can be standard input";
    return arguments->change.again ? "--again needs --state" : NULL;
}

static int changes(struct arguments *common)
{
    struct rows_arguments *arguments = own_arguments(common);
    const char *usage_error = changes_usage_error(arguments);
    if (usage_error)
        return cli_complain("%s; see sumsight rows changes --help", usage_error);
    arguments->change.old_path = common->operands.count == 2 ? common->operands.items[0] : NULL;
    const char *id = getenv("SUMSIGHT_ID");
    arguments->change.run_id = arguments->change.state_path && id && *id ? id : NULL;
    struct file_sink file;
    struct change_counts counts;
    struct error err;
    bool ok = file_sink_open(&file, common->output, common->force, &err);
    file.durable = arguments->change.state_path; /* or a crash could keep the state and lose the changes */
    ok = ok && rows_changes(common->operands.items[common->operands.count - 1], &arguments->rows,
                            &arguments->change, &file.sink, &counts, &err);
    file_sink_close(&file);
    if (!ok)
        return cli_complain("%s", err.text);
    char *summary = change_counts_describe(counts);
    if (!common->quiet)
        cli_notify("%s", summary);
    free(summary);
    return counts.added || counts.changed || counts.deleted ? EXIT_DIFFERS : EXIT_GOOD;
}

static int apply(struct arguments *common)
{
    struct rows_arguments *arguments = own_arguments(common);
    if (common->operands.count != 1 || !arguments->rows.keys.count || !arguments->apply.database ||
        !arguments->apply.table)
        return cli_complain(
            "rows apply needs one file, --key, --into and --table; see sumsight rows apply --help");
    struct change_counts counts;
    struct error err;
    if (!rows_apply(common->operands.items[0], &arguments->rows, &arguments->apply, &counts, &err))
        return cli_complain("%s", err.text);
    char *summary = change_counts_describe(counts);
    if (!common->quiet)
        printf("%s%s\n", summary, arguments->apply.dry_run ? " (a dry run)" : "");
    free(summary);
    return EXIT_GOOD;
}

static const struct command checksum_command = {
    "rows checksum",
    CHECKSUM,
    checksum,
    "rows checksum FILE",
    "Copy a CSV file with a checksum added to each row\n\n"
    "The checksums are those of Apache Hop's \"Add a checksum\", or of the tool named by --like.\n"
    "FILE may be compressed, or - for standard input.",
    "  sumsight rows checksum customers.csv --fields name,city --separator '|'\n"
    "  sumsight rows checksum orders.csv.gz --like dbt --fields order_id,line -o keyed.csv\n",
    options,
    sizeof(struct rows_arguments),
};

static const struct command changes_command = {
    "rows changes",
    CHANGES,
    changes,
    "rows changes [OLD] NEW --key A,B",
    "List the new, changed and deleted rows of a delivery\n\n"
    "It is compared with OLD, or with --state FILE, which is then updated.\n"
    "Exit status: 0 for no changes, 1 for changes, 2 for an error.",
    "  sumsight rows changes january.csv february.csv --key id --show-old\n"
    "  sumsight rows changes february.csv --key id --state customers.state -o delta.csv\n",
    options,
    sizeof(struct rows_arguments),
};

static const struct command apply_command = {
    "rows apply",
    APPLY,
    apply,
    "rows apply NEW --key A,B --into DATABASE --table NAME",
    "Bring a SQLite table up to date with a delivery\n\n"
    "New rows are inserted and changed rows overwritten, in one transaction.",
    "  sumsight rows apply february.csv --key id --into warehouse.db --table customers\n",
    options,
    sizeof(struct rows_arguments),
};

const struct command rows_command = {
    .name = "rows",
    .usage = "rows checksum|changes|apply",
    .purpose = "Checksum the rows of a table, or find what changed between deliveries",
    .examples = "  sumsight rows changes january.csv february.csv --key id\n",
    .subcommands =
        (const struct command *const[]){ &checksum_command, &changes_command, &apply_command, NULL },
};
