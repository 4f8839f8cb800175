#include "cli.h"
#include "ledger_print.h"
#include "sumsight/intake.h"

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

/* The open ledger and the output that a subcommand works with. */
struct session {
    const struct ledger_arguments *args;
    const struct strings *operands;
    struct ledger *ledger;
    struct feed feed; /* id 0 if none was named */
    struct page page;
    struct output output;
    struct error err;
    enum exit_code code;
    bool found;
};

static bool session_open(struct session *session, enum ledger_access access, const char *default_format)
{
    const struct ledger_arguments *args = session->args;
    const struct arguments *common = &args->common;
    if (!page_layout_parse(common->format ? common->format : default_format, &session->page.layout,
                           &session->err) ||
        !(session->ledger = ledger_open(args->ledger, access, &session->err)))
        return false;
    if (args->feed && !ledger_find_feed(session->ledger, args->feed, &session->feed))
        return ledger_is_ok(session->ledger, &session->err) &&
               FAIL(&session->err, 0, "the ledger %s has no feed %s", ledger_path(session->ledger),
                    args->feed);
    if (common->output && path_is_same(common->output, ledger_path(session->ledger)))
        return FAIL(&session->err, 0, "%s is the ledger itself", common->output);
    return output_open_named(&session->output, common->output, common->force, &session->err);
}

static int run_in_session(struct arguments *arguments, enum ledger_access access, const char *default_format,
                          bool (*work)(struct session *session))
{
    struct session session = { .args = (struct ledger_arguments *)arguments,
                               .operands = &arguments->operands };
    bool ok = session_open(&session, access, default_format) && work(&session) &&
              ledger_is_ok(session.ledger, &session.err);
    if (ok) {
        page_write(&session.page, session.output.file);
        ok = output_commit(&session.output, &session.err);
    }
    output_discard(&session.output);
    buffer_free(&session.page.text);
    ledger_close(session.ledger);
    return ok ? (int)session.code : cli_complain("%s", session.err.text);
}

static bool has_operands(struct session *session, size_t most)
{
    return session->operands->count <= most ||
           FAIL(&session->err, 0, "\"%s\" was not expected; a feed is named with --feed",
                session->operands->items[most]);
}

static bool print_files(struct session *session)
{
    struct ledger_file_filter filter = { session->feed.id, NULL, session->args->unfinished, 0, PAGE_ROWS };
    if (!has_operands(session, 0))
        return false;
    for (; ledger_each(session->ledger, &filter, page_add_file, &session->page);
         filter.after_id = session->page.last_id)
        page_write(&session->page, session->output.file);
    return true;
}

static bool print_log(struct session *session)
{
    const char *name = session->operands->count ? session->operands->items[0] : NULL;
    struct log_filter filter = { session->feed.id, name, session->args->since, false, 0, PAGE_ROWS };
    if (!has_operands(session, 1))
        return false;
    for (; ledger_each_entry(session->ledger, &filter, page_add_entry, &session->page);
         filter.after_id = session->page.last_id)
        page_write(&session->page, session->output.file);
    return true;
}

/* A staged file is shown, but does not count as found, since it may not have been delivered. */
static void show_found(void *context, const struct ledger_file *taken)
{
    struct session *session = context;
    page_add_file(&session->page, taken);
    session->found |= taken->stage != STAGE_STAGED;
}

static bool look_up_file(struct session *session, const char *path)
{
    struct methods methods = { 0 };
    struct content_id content;
    struct digests digests = { 0 };
    ledger_methods(session->ledger, session->feed.id, &methods);
    bool read = digest_file(path, &methods, &digests, &content, &session->err);
    if (read)
        ledger_lookup(session->ledger, session->feed.id, &content, show_found, session);
    free(digests.items);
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

static bool look_up(struct session *session)
{
    EACH (i, *session->operands) {
        const char *operand = session->operands->items[i];
        struct digest digest;
        session->found = false;
        if (!path_exists(operand) && is_strong_digest(operand, &digest))
            ledger_lookup(session->ledger, session->feed.id, &(struct content_id){ -1, &digest, 1 },
                          show_found, session);
        else if (!path_exists(operand))
            return FAIL(&session->err, 0, "%s is neither a file nor a digest of 128 bits or more", operand);
        else if (!look_up_file(session, operand))
            return false;
        if (!session->found && ledger_is_ok(session->ledger, &session->err)) {
            cli_notify("%s has not been taken", operand);
            session->code = EXIT_DIFFERS;
        }
    }
    return session->operands->count || FAIL(&session->err, 0, "give a file or a digest to look up");
}

/* The rows that an operand means: by name, or failing that by digest. */
static bool find_rows(struct session *session, const char *operand, bool unfinished,
                      struct ledger_files *files)
{
    struct ledger_file_filter filter = { .feed = session->feed.id,
                                         .name = operand,
                                         .unfinished = unfinished };
    struct digest digest;
    if (!ledger_each(session->ledger, &filter, ledger_files_add, files) && is_strong_digest(operand, &digest))
        ledger_lookup(session->ledger, session->feed.id, &(struct content_id){ -1, &digest, 1 },
                      ledger_files_add, files);
    size_t kept = 0;
    EACH (i, files->rows) {
        enum stage stage = files->rows.items[i]->stage;
        bool is_queued_behind = kept && (stage == STAGE_DELIVERED || stage == STAGE_STAGED);
        if (!unfinished || (stage != STAGE_DONE && !is_queued_behind))
            files->rows.items[kept++] = files->rows.items[i];
    }
    files->rows.count = kept;
    return ledger_is_ok(session->ledger, &session->err) &&
           (kept || FAIL(&session->err, 0, "the feed %s has no %sfile %s; nothing was changed",
                         session->args->feed, unfinished ? "unfinished " : "", operand));
}

static void change_row(struct session *session, struct ledger_file *taken, bool resolving)
{
    struct log_entry entry = { .event = resolving ? "resolve" : "forget",
                               .name = taken->name,
                               .sha256 = taken->digests[COLUMN_SHA256] };
    if (resolving) {
        taken->stage = session->args->done ? STAGE_DONE : STAGE_AGAIN;
        entry.detail = stage_name(taken->stage);
        ledger_save(session->ledger, session->feed.id, taken);
    } else {
        ledger_forget(session->ledger, taken->id);
    }
    ledger_log(session->ledger, session->feed.id, &entry);
    buffer_text(&session->page.text,
                resolving ? session->args->done ? "done      " : "again     " : "forgotten ");
    text_escape(&session->page.text, span_of(taken->name), false);
    buffer_char(&session->page.text, '\n');
}

/* All or none: closing the ledger undoes a transaction that is left open. */
static bool change_rows(struct session *session, bool resolving)
{
    if (!session->args->feed || !session->operands->count)
        return FAIL(&session->err, 0, "give --feed, and the names or digests of its files");
    struct arena arena = { 0 };
    struct ledger_files files = { .arena = &arena };
    bool ok = ledger_lock_feed(session->ledger, &session->feed, session->args->feed, &session->err);
    ledger_begin(session->ledger, ok);
    for (size_t i = 0; ok && i < session->operands->count; i++) {
        files.rows.count = 0;
        ok = find_rows(session, session->operands->items[i], resolving, &files);
        EACH (k, files.rows)
            change_row(session, files.rows.items[k], resolving);
    }
    free(files.rows.items);
    arena_free(&arena);
    return ok && ledger_commit(session->ledger, &session->err);
}

static bool resolve_rows(struct session *session)
{
    if (session->args->done == session->args->again)
        return FAIL(&session->err, 0, "give --done if the file was processed, or --again if it was not");
    return change_rows(session, true);
}

static bool forget_rows(struct session *session)
{
    return change_rows(session, false);
}

static void add_escaped_line(void *text, const char *fault)
{
    text_escape(text, span_of(fault), false);
    buffer_char(text, '\n');
}

static bool check_rows(struct session *session)
{
    if (!has_operands(session, 0))
        return false;
    size_t faults = ledger_check(session->ledger, add_escaped_line, &session->page.text);
    char *conclusion =
        xformat("the ledger %s is %s", ledger_path(session->ledger), faults ? "damaged" : "sound");
    add_escaped_line(&session->page.text, conclusion);
    free(conclusion);
    session->code = faults ? EXIT_TROUBLE : EXIT_GOOD;
    return true;
}

static int run_list(struct arguments *arguments)
{
    return run_in_session(arguments, LEDGER_READ, "text", print_files);
}

static int run_log(struct arguments *arguments)
{
    return run_in_session(arguments, LEDGER_READ, "text", print_log);
}

static int run_lookup(struct arguments *arguments)
{
    return run_in_session(arguments, LEDGER_READ, "text", look_up);
}

static int run_export(struct arguments *arguments)
{
    return run_in_session(arguments, LEDGER_READ, "csv", print_files);
}

static int run_resolve(struct arguments *arguments)
{
    return run_in_session(arguments, LEDGER_EXISTING, "text", resolve_rows);
}

static int run_forget(struct arguments *arguments)
{
    return run_in_session(arguments, LEDGER_EXISTING, "text", forget_rows);
}

static int run_check(struct arguments *arguments)
{
    return run_in_session(arguments, LEDGER_READ, "text", check_rows);
}

static int run_import(struct arguments *arguments)
{
    const struct ledger_arguments *args = (struct ledger_arguments *)arguments;
    if (!args->feed || !arguments->operands.count)
        return cli_complain("give --feed, and a folder or checksum file to import");
    EACH (i, arguments->operands) {
        struct import import = { arguments->operands.items[i], args->feed, args->prefix,
                                 arguments->run.encoding };
        struct error err;
        if (!intake_import(args->ledger, &import, &err))
            return cli_complain("%s; nothing was imported from %s", err.text, import.path);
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
    return option_set_text(arguments, field, value) && fit >= 4 && !value[fit];
}

#define AT(member) offsetof(struct ledger_arguments, member)

static const struct option_row options[] = {
    { "ledger", 0, ~0U, "FILE", option_set_text, AT(ledger), "the ledger, if it is not the default one" },
    { "feed", 0, ~(unsigned)CHECK, "NAME", option_set_text, AT(feed), "the feed" },
    { "unfinished", 0, LIST, NULL, option_set_flag, AT(unfinished),
      "only files whose delivery or handler is not done" },
    { "since", 0, LOG, "DATE", set_since, AT(since), "only from this time in UTC, such as 2031-03-01" },
    { "prefix", 0, IMPORT, "DIR", option_set_text, AT(prefix),
      "the folder that the files have at the source" },
    { "encoding", 0, IMPORT, "NAME", option_set_encoding, AT(common.run.encoding),
      "of a checksum file with no byte order mark, such as windows-1252" },
    { "done", 0, RESOLVE, NULL, option_set_flag, AT(done), "the files were processed" },
    { "again", 0, RESOLVE, NULL, option_set_flag, AT(again),
      "they were not; the next run processes them again" },
    { "format", 0, LIST | LOG | LOOKUP | EXPORT, "FORMAT", option_set_text, AT(common.format),
      "text, jsonl or csv" },
    { "output", 'o', EXPORT, "FILE", option_set_text, AT(common.output),
      "write to FILE, whole or not at all" },
    { "force", 0, EXPORT, NULL, option_set_flag, AT(common.force), "replace a file that exists" },
    HELP_OPTION,
    { 0 },
};

#define SUBCOMMAND(operand, bit, operands, purpose, example) \
    &(const struct command) \
    { \
        "ledger " #operand, bit, run_##operand, "ledger " #operand operands, purpose, \
            "  sumsight ledger " #operand example "\n", options, sizeof(struct ledger_arguments) \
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
               "Say whether failed or in-doubt files were processed", " --feed acme --again orders.csv"),
    SUBCOMMAND(forget, FORGET, " --feed NAME NAME|DIGEST...",
               "Forget files, so that the next run takes them again", " --feed acme orders.csv"),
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
