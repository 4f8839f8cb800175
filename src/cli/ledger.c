#include "cli.h"
#include "ledger_print.h"
#include "sumsight/hashing.h"

#include <string.h>

#define PAGE_ROWS 2000

enum subcommand_bit {
    LIST = 1,
    LOG = 2,
    LOOKUP = 4,
    IMPORT = 8,
    EXPORT = 16,
    RESOLVE = 32,
    FORGET = 64,
    CHECK = 128
};

struct ledger_arguments {
    struct arguments common;
    const char *ledger, *feed, *since, *prefix;
    bool unfinished, done, again;
};

/* What a subcommand works with. */
struct desk {
    const struct ledger_arguments *given;
    const struct strings *operands;
    struct ledger *ledger;
    struct feed feed; /* id 0 if none was named */
    struct page page;
    struct output output;
    struct error err;
    enum exit_code code;
    bool found;
};

static bool open_desk(struct desk *desk, enum ledger_access access, const char *usual_format)
{
    const struct ledger_arguments *given = desk->given;
    const struct arguments *common = &given->common;
    if (!layout_named(common->format ? common->format : usual_format, &desk->page.layout, &desk->err) ||
        !(desk->ledger = ledger_open(given->ledger, access, &desk->err)))
        return false;
    if (given->feed && !ledger_find_feed(desk->ledger, given->feed, &desk->feed))
        return ledger_is_ok(desk->ledger, &desk->err) &&
               FAIL(&desk->err, 0, "the ledger %s has no feed %s", ledger_path(desk->ledger), given->feed);
    if (common->output && path_is_same(common->output, ledger_path(desk->ledger)))
        return FAIL(&desk->err, 0, "%s is the ledger itself", common->output);
    return output_open_named(&desk->output, common->output, common->force, &desk->err);
}

static int at_desk(struct arguments *arguments, enum ledger_access access, const char *usual_format,
                   bool (*work)(struct desk *desk))
{
    struct desk desk = { .given = (struct ledger_arguments *)arguments, .operands = &arguments->operands };
    bool ok = open_desk(&desk, access, usual_format) && work(&desk) && ledger_is_ok(desk.ledger, &desk.err);
    if (ok) {
        page_write(&desk.page, desk.output.file);
        ok = output_commit(&desk.output, &desk.err);
    }
    output_discard(&desk.output);
    buffer_free(&desk.page.text);
    ledger_close(desk.ledger);
    return ok ? (int)desk.code : complain("%s", desk.err.text);
}

static bool has_operands(struct desk *desk, size_t most)
{
    return desk->operands->count <= most ||
           FAIL(&desk->err, 0, "\"%s\" was not expected; a feed is named with --feed",
                desk->operands->items[most]);
}

static bool print_files(struct desk *desk)
{
    struct ledger_file_filter filter = { desk->feed.id, NULL, desk->given->unfinished, 0, PAGE_ROWS };
    if (!has_operands(desk, 0))
        return false;
    for (; ledger_each(desk->ledger, &filter, page_add_file, &desk->page);
         filter.after_id = desk->page.last_id)
        page_write(&desk->page, desk->output.file);
    return true;
}

static bool print_log(struct desk *desk)
{
    const char *name = desk->operands->count ? desk->operands->items[0] : NULL;
    struct log_filter filter = { desk->feed.id, name, desk->given->since, false, 0, PAGE_ROWS };
    if (!has_operands(desk, 1))
        return false;
    for (; ledger_each_entry(desk->ledger, &filter, page_add_entry, &desk->page);
         filter.after_id = desk->page.last_id)
        page_write(&desk->page, desk->output.file);
    return true;
}

/* A staged file is shown, but has not been delivered for certain. */
static void show_found(void *context, const struct ledger_file *taken)
{
    struct desk *desk = context;
    page_add_file(&desk->page, taken);
    desk->found |= taken->stage != STAGE_STAGED;
}

static bool look_up_file(struct desk *desk, const char *path)
{
    struct methods methods = { 0 };
    struct content_id content;
    struct hashing *hashing = hashing_new();
    ledger_methods(desk->ledger, desk->feed.id, &methods);
    bool read = hashing_of_file(hashing, path, &methods, &content, &desk->err);
    if (read)
        ledger_lookup(desk->ledger, desk->feed.id, &content, show_found, desk);
    hashing_free(hashing);
    free(methods.items);
    return read;
}

static bool is_strong_digest(const char *text, struct digest *digest)
{
    struct parsed_digest parsed_digest;
    if (!digest_parse(span_of(text), (struct method){ 0 }, &parsed_digest))
        return false;
    *digest = parsed_digest.digest;
    return digest->method.length >= STRONG_DIGEST_BYTES;
}

static bool look_up(struct desk *desk)
{
    EACH (i, *desk->operands) {
        const char *word = desk->operands->items[i];
        struct digest digest;
        desk->found = false;
        if (!path_exists(word) && is_strong_digest(word, &digest))
            ledger_lookup(desk->ledger, desk->feed.id, &(struct content_id){ -1, &digest, 1 }, show_found,
                          desk);
        else if (!path_exists(word))
            return FAIL(&desk->err, 0, "%s is neither a file nor a digest of 128 bits or more", word);
        else if (!look_up_file(desk, word))
            return false;
        if (!desk->found && ledger_is_ok(desk->ledger, &desk->err)) {
            notify("%s has not been taken", word);
            desk->code = EXIT_DIFFERS;
        }
    }
    return desk->operands->count || FAIL(&desk->err, 0, "give a file or a digest to look up");
}

/* The rows that an operand means: by name, or failing that by digest. */
static bool find_rows(struct desk *desk, const char *word, bool unfinished, struct ledger_files *takings)
{
    struct ledger_file_filter filter = { .feed = desk->feed.id, .name = word, .unfinished = unfinished };
    struct digest digest;
    if (!ledger_each(desk->ledger, &filter, ledger_files_add, takings) && is_strong_digest(word, &digest))
        ledger_lookup(desk->ledger, desk->feed.id, &(struct content_id){ -1, &digest, 1 }, ledger_files_add,
                      takings);
    size_t kept = 0;
    EACH (i, takings->rows) {
        enum stage stage = takings->rows.items[i]->stage;
        bool awaits_its_turn = kept && (stage == STAGE_DELIVERED || stage == STAGE_STAGED);
        if (!unfinished || (stage != STAGE_DONE && !awaits_its_turn))
            takings->rows.items[kept++] = takings->rows.items[i];
    }
    takings->rows.count = kept;
    return ledger_is_ok(desk->ledger, &desk->err) &&
           (kept || FAIL(&desk->err, 0, "the feed %s has no %sfile %s; nothing was changed",
                         desk->given->feed, unfinished ? "unfinished " : "", word));
}

static void change_row(struct desk *desk, struct ledger_file *taken, bool resolving)
{
    struct log_entry entry = { .event = resolving ? "resolve" : "forget",
                               .name = taken->name,
                               .sha256 = taken->digests[COLUMN_SHA256] };
    if (resolving) {
        taken->stage = desk->given->done ? STAGE_DONE : STAGE_AGAIN;
        entry.detail = stage_name(taken->stage);
        ledger_save(desk->ledger, desk->feed.id, taken);
    } else {
        ledger_forget(desk->ledger, taken->id);
    }
    ledger_log(desk->ledger, desk->feed.id, &entry);
    buffer_text(&desk->page.text, resolving ? desk->given->done ? "done      " : "again     " : "forgotten ");
    text_escape(&desk->page.text, span_of(taken->name), false);
    buffer_char(&desk->page.text, '\n');
}

/* All or none: closing the ledger undoes a transaction that is left open. */
static bool change_rows(struct desk *desk, bool resolving)
{
    if (!desk->given->feed || !desk->operands->count)
        return FAIL(&desk->err, 0, "give --feed, and the names or digests of its files");
    struct arena arena = { 0 };
    struct ledger_files takings = { .arena = &arena };
    bool ok = ledger_lock_feed(desk->ledger, &desk->feed, desk->given->feed, &desk->err);
    ledger_begin(desk->ledger, ok);
    for (size_t i = 0; ok && i < desk->operands->count; i++) {
        takings.rows.count = 0;
        ok = find_rows(desk, desk->operands->items[i], resolving, &takings);
        EACH (k, takings.rows)
            change_row(desk, takings.rows.items[k], resolving);
    }
    free(takings.rows.items);
    arena_free(&arena);
    return ok && ledger_commit(desk->ledger, &desk->err);
}

static bool resolve_rows(struct desk *desk)
{
    if (desk->given->done == desk->given->again)
        return FAIL(&desk->err, 0, "give --done if the file was processed, or --again if it was not");
    return change_rows(desk, true);
}

static bool forget_rows(struct desk *desk)
{
    return change_rows(desk, false);
}

static void add_fault(void *text, const char *fault)
{
    text_escape(text, span_of(fault), false);
    buffer_char(text, '\n');
}

static bool check_rows(struct desk *desk)
{
    if (!has_operands(desk, 0))
        return false;
    size_t faults = ledger_check(desk->ledger, add_fault, &desk->page.text);
    char *conclusion =
        xformat("the ledger %s is %s", ledger_path(desk->ledger), faults ? "damaged" : "sound");
    add_fault(&desk->page.text, conclusion);
    free(conclusion);
    desk->code = faults ? EXIT_TROUBLE : EXIT_GOOD;
    return true;
}

static int run_list(struct arguments *arguments)
{
    return at_desk(arguments, LEDGER_READ, "text", print_files);
}

static int run_log(struct arguments *arguments)
{
    return at_desk(arguments, LEDGER_READ, "text", print_log);
}

static int run_lookup(struct arguments *arguments)
{
    return at_desk(arguments, LEDGER_READ, "text", look_up);
}

static int run_export(struct arguments *arguments)
{
    return at_desk(arguments, LEDGER_READ, "csv", print_files);
}

static int run_resolve(struct arguments *arguments)
{
    return at_desk(arguments, LEDGER_EXISTING, "text", resolve_rows);
}

static int run_forget(struct arguments *arguments)
{
    return at_desk(arguments, LEDGER_EXISTING, "text", forget_rows);
}

static int run_check(struct arguments *arguments)
{
    return at_desk(arguments, LEDGER_READ, "text", check_rows);
}

static int run_import(struct arguments *arguments)
{
    const struct ledger_arguments *given = (struct ledger_arguments *)arguments;
    if (!given->feed || !arguments->operands.count)
        return complain("give --feed, and a folder or checksum file to import");
    EACH (i, arguments->operands) {
        struct import import = { arguments->operands.items[i], given->feed, given->prefix,
                                 arguments->run.encoding };
        struct error err;
        if (!ledger_import(given->ledger, &import, &err))
            return complain("%s; nothing was imported from %s", err.text, import.path);
        printf("%s file%s imported, %s there already\n", label_count((int64_t)import.added).text,
               label_plural((int64_t)import.added), label_count((int64_t)(import.found - import.added)).text);
    }
    return EXIT_GOOD;
}

/* Any start of "2031-03-01T08:00:00Z" that holds the year, since times are compared as text. */
static bool set_since(struct arguments *arguments, void *field, const char *value)
{
    const char *shape = "0000-00-00T00:00:00Z";
    size_t fit = 0;
    while (value[fit] && (shape[fit] == '0' ? char_is_digit(value[fit]) : value[fit] == shape[fit]))
        fit++;
    return set_text(arguments, field, value) && fit >= 4 && !value[fit];
}

#define AT(member) offsetof(struct ledger_arguments, member)

static const struct option_row options[] = {
    { "ledger", 0, ~0U, "FILE", set_text, AT(ledger), "the ledger, if it is not the default one" },
    { "feed", 0, ~(unsigned)CHECK, "NAME", set_text, AT(feed), "the feed" },
    { "unfinished", 0, LIST, NULL, set_flag, AT(unfinished),
      "only files whose delivery or handler is not done" },
    { "since", 0, LOG, "DATE", set_since, AT(since), "only from this time in UTC, such as 2031-03-01" },
    { "prefix", 0, IMPORT, "DIR", set_text, AT(prefix), "the folder that the files have at the source" },
    { "encoding", 0, IMPORT, "NAME", set_encoding, AT(common.run.encoding),
      "of a checksum file with no byte order mark, such as windows-1252" },
    { "done", 0, RESOLVE, NULL, set_flag, AT(done), "the files were processed" },
    { "again", 0, RESOLVE, NULL, set_flag, AT(again), "they were not: the next run is to see to them" },
    { "format", 0, LIST | LOG | LOOKUP | EXPORT, "FORMAT", set_text, AT(common.format),
      "text, jsonl or csv" },
    { "output", 'o', EXPORT, "FILE", set_text, AT(common.output), "write to FILE, whole or not at all" },
    { "force", 0, EXPORT, NULL, set_flag, AT(common.force), "replace a file that exists" },
    HELP_OPTION,
    { 0 },
};

#define SUBCOMMAND(word, bit, operands, purpose, example) \
    &(const struct command) \
    { \
        "ledger " #word, bit, run_##word, "ledger " #word operands, purpose, \
            "  sumsight ledger " #word example "\n", options, sizeof(struct ledger_arguments) \
    }

static const struct command *const subcommands[] = {
    SUBCOMMAND(list, LIST, "", "List the files that were taken, oldest first", " --feed acme"),
    SUBCOMMAND(log, LOG, " [NAME]", "Show the audit log, or what it says of one name",
               " --feed acme --since 2031-03-01"),
    SUBCOMMAND(lookup, LOOKUP, " FILE|DIGEST...",
               "Say whether some content was taken, and when\n\nThe exit status is 1 if any was not.",
               " orders.csv"),
    SUBCOMMAND(import, IMPORT, " --feed NAME FOLDER|LIST...",
               "Record what was processed before, from the files or a checksum file",
               " --feed acme processed.md5"),
    SUBCOMMAND(export, EXPORT, "", "Write every file's row, as CSV by default", " --feed acme -o acme.csv"),
    SUBCOMMAND(resolve, RESOLVE, " --feed NAME --done|--again NAME|DIGEST...",
               "Settle files that are failed or in doubt", " --feed acme --again orders.csv"),
    SUBCOMMAND(forget, FORGET, " --feed NAME NAME|DIGEST...", "Have files taken anew by the next run",
               " --feed acme orders.csv"),
    SUBCOMMAND(check, CHECK, "", "Look for damage to the ledger", ""),
    NULL,
};

const struct command ledger_command = {
    .name = "ledger",
    .usage = "ledger list|log|lookup|import|export|resolve|forget|check",
    .purpose = "Show and correct the record of what intake has taken",
    .examples = "  sumsight ledger list --feed acme\n",
    .subcommands = subcommands,
};
