#include "sumsight/intake.h"
#include "cli.h"
#include "sumsight/json.h"

#include <string.h>
#include <unistd.h>

/* A number for which 0 is a value, and not the lack of one. */
struct optional_number {
    int64_t value;
    bool given;
};

struct intake_arguments {
    struct arguments common;
    struct intake_options intake;
    struct optional_number settle;
};

static void write_line(struct buffer *line)
{
    puts(line->data);
    buffer_free(line);
}

/* A handler's output is to come after the line of the file before. */
static void flush_lines(void *context)
{
    (void)context;
    fflush(stdout);
}

static void print_json(void *context, const struct intake_result *result)
{
    (void)context;
    struct buffer line = { 0 };
    buffer_char(&line, '{');
    json_add_path(&line, "path", result->path);
    json_add_member(&line, "outcome", intake_outcome_name(result->outcome));
    json_add_count(&line, "size", result->size);
    json_add_member(&line, "sha256", result->sha256);
    json_add_member(&line, "id", result->id);
    json_add_path(&line, "file", result->file);
    json_add_member(&line, "cause", result->cause);
    json_add_member(&line, "reason", result->reason);
    buffer_char(&line, '}');
    write_line(&line);
    if (!strcmp(result->path, ".")) {
        fflush(stdout);
        cli_notify("%s", result->reason);
    }
}

static void print_text(void *context, const struct intake_result *result)
{
    const struct arguments *arguments = context;
    if (!strcmp(result->path, ".")) {
        cli_notify("%s", result->reason);
        return;
    }
    if (result->outcome == OUTCOME_KNOWN || (arguments->quiet && result->outcome <= OUTCOME_WAITING))
        return;
    struct buffer words = { 0 }, line = { 0 };
    buffer_format(&words, "%-10s%s", intake_outcome_name(result->outcome), result->path);
    if (result->reason)
        buffer_format(&words, ": %s", result->reason);
    else if (result->file && strcmp(path_base(result->file), path_base(result->path)) != 0)
        buffer_format(&words, ": delivered as %s", path_base(result->file));
    if (result->cause)
        buffer_format(&words, " [%s]", result->cause);
    text_escape(&line, span_of(words.data), false);
    buffer_free(&words);
    write_line(&line);
}

static void print_warning(void *context, const char *event, const char *path, const char *reason)
{
    (void)context;
    fflush(stdout);
    cli_notify("%s %s: %s", event, path, reason);
}

static void print_summary(const struct intake_arguments *given, const struct intake_summary *summary)
{
    struct buffer line = { 0 };
    if (given->intake.report == print_json) {
        buffer_text(&line, "{\"summary\":{");
        for (enum intake_outcome outcome = OUTCOME_NEW; outcome < OUTCOME_COUNT; outcome++)
            json_add_count(&line, intake_outcome_name(outcome), summary->files[outcome]);
        json_add_count(&line, "bytes_fetched", summary->bytes_fetched);
        json_add_count(&line, "list_bytes_fetched", summary->list_bytes_fetched);
        json_add_count(&line, "version", REPORT_VERSION);
        buffer_text(&line, given->intake.dry_run ? ",\"dry_run\":true}}" : "}}");
        write_line(&line);
    } else if (!given->common.quiet) {
        intake_summary_text(summary, &line);
        buffer_text(&line, given->intake.dry_run ? "; a dry run, so nothing was changed" : "");
        write_line(&line);
    }
}

static bool check_usage(const struct intake_arguments *given, struct error *err)
{
    const struct intake_options *intake = &given->intake;
    const char *format = given->common.format;
    if (given->common.operands.count != 1 || !intake->feed || !intake->to)
        return FAIL(err, 0, "use: sumsight %s; see sumsight intake --help", intake_command.usage);
    if (format && strcmp(format, "text") != 0 && strcmp(format, "jsonl") != 0)
        return FAIL(err, 0, "there is no format \"%s\"; there are text and jsonl", format);
    return intake->handler || !intake->handler_repeatable ||
           FAIL(err, 0, "--exec-repeatable goes with --exec");
}

static int run_intake(struct arguments *arguments)
{
    struct intake_arguments *given = (struct intake_arguments *)arguments;
    struct intake_options *intake = &given->intake;
    struct intake_summary summary;
    struct error err;
    if (!check_usage(given, &err) || !batch_prepare_options(arguments, &err))
        return cli_complain("%s", err.text);
    intake->source = arguments->operands.items[0];
    intake->run = arguments->run;
    intake->settle_seconds = given->settle.given ? given->settle.value : -1;
    if (!intake->run.timeout_seconds)
        intake->run.timeout_seconds = STORE_USUAL_TIMEOUT_SECONDS;
    intake->report = arguments->format && !strcmp(arguments->format, "jsonl") ? print_json : print_text;
    intake->warn = print_warning;
    intake->flush = flush_lines;
    intake->context = arguments;
    intake_run(intake, &summary);
    print_summary(given, &summary);
    return intake_exit_code(&summary);
}

/* An unset shell variable must not turn into the working folder, or into a handler that does nothing. */
static bool parse_duration(const char *text, int64_t *seconds)
{
    static const struct {
        const char *names;
        int64_t seconds;
    } units[] = { { "s sec second seconds", 1 },
                  { "m min minute minutes", 60 },
                  { "h hour hours", 3600 },
                  { "d day days", 86400 },
                  { "w week weeks", 604800 } };
    size_t digits = strspn(text, "0123456789");
    struct span unit = text[digits] ? span_trim(span_of(text + digits)) : span_of("s");
    if (!span_number(span_to(span_of(text), digits), seconds) || *seconds > INT32_MAX)
        return false;
    for (size_t i = 0; i < COUNT(units); i++) {
        if (span_among_nocase(unit, units[i].names)) {
            *seconds *= units[i].seconds;
            return true;
        }
    }
    return false;
}

static bool set_duration(struct arguments *arguments, void *field, const char *value)
{
    (void)arguments;
    return parse_duration(value, field) && *(int64_t *)field;
}

static bool set_settle(struct arguments *arguments, void *field, const char *value)
{
    (void)arguments;
    struct optional_number *settle = field;
    return settle->given = parse_duration(value, &settle->value);
}

static bool set_identity(struct arguments *arguments, void *field, const char *value)
{
    (void)arguments;
    *(enum identity *)field = span_equals_nocase(span_of(value), "name") ? IDENTITY_NAME : IDENTITY_CONTENT;
    return span_among_nocase(span_of(value), "name content");
}

#define AT(member) offsetof(struct intake_arguments, intake.member)
#define OWN(member) offsetof(struct intake_arguments, member)

static const struct option_row options[] = {
    { "feed", 0, ~0U, "NAME", option_set_nonblank, AT(feed),
      "the name under which the ledger keeps these files" },
    { "to", 0, ~0U, "DIR", option_set_nonblank, AT(to), "the folder to deliver to" },
    { "ledger", 0, ~0U, "FILE", option_set_nonblank, AT(ledger), "the ledger, if it is not the default one" },
    { "identity", 0, ~0U, "WHAT", set_identity, AT(identity),
      "content, or name to deliver old bytes under a new name; it is remembered" },
    { "exec", 0, ~0U, "CMD", option_set_nonblank, AT(handler),
      "run this for each delivered file, $SUMSIGHT_FILE" },
    { "exec-repeatable", 0, ~0U, NULL, option_set_flag, AT(handler_repeatable),
      "it is safe to run that again after it was cut off" },
    { "notify", 0, ~0U, "CMD", option_set_nonblank, AT(notifier),
      "run this with JSON on its input if anything is amiss" },
    { "max-wait", 0, ~0U, "TIME", set_duration, AT(max_wait_seconds),
      "a file that has waited this long is an error, such as 6h" },
    { "stale-after", 0, ~0U, "TIME", set_duration, AT(stale_after_seconds),
      "this long with nothing new is an error, such as 2d" },
    { "include", 0, ~0U, "GLOB", option_add_text, AT(includes),
      "take only matching files and folders; a checksum file if it is named" },
    { "exclude", 0, ~0U, "GLOB", option_add_text, OWN(common.run.tree.excludes),
      "leave matching files and folders out" },
    { "ready-marker", 0, ~0U, "GLOB", option_add_text, AT(ready_markers),
      "a file or folder waits until it has a marker, such as '*.done'" },
    { "allow-unlisted", 0, ~0U, NULL, option_set_flag, AT(allow_unlisted),
      "also take files with no checksum, once they have stopped growing" },
    { "settle", 0, ~0U, "TIME", set_settle, OWN(settle),
      "how long those must keep their size and time (the default is 1m)" },
    { "skip-unchanged", 0, ~0U, NULL, option_set_flag, AT(skip_unchanged),
      "do not read those again while their name, size and time are the same" },
    { "refetch", 0, ~0U, NULL, option_set_flag, AT(refetch),
      "read every file, even if its checksum is known" },
    { "dry-run", 'n', ~0U, NULL, option_set_flag, AT(dry_run), "say what would be done, and change nothing" },
    { "format", 0, ~0U, "FORMAT", option_set_text, OWN(common.format), "text or jsonl" },
    { "quiet", 'q', ~0U, NULL, option_set_flag, OWN(common.quiet), "in text, print only what is wrong" },
    { "keyring", 0, ~0U, "FILE", option_set_text, OWN(common.keyring),
      "use only checksum files that are signed by a key in FILE" },
    { "ignore-sidecar", 0, ~0U, "GLOB", option_add_text, OWN(common.run.ignored_sidecars),
      "set matching checksum files aside" },
    { "encoding", 0, ~0U, "NAME", option_set_encoding, OWN(common.run.encoding),
      "of checksum files with no byte order mark, such as windows-1252" },
    { "columns", 0, ~0U, "ROLE=KEY,...", option_set_columns, OWN(common.run.columns),
      "name a list's columns or keys, as in 'path=File Name,size=Bytes,md5=Sum'" },
    { "part-size", 0, ~0U, "SIZE", option_set_bytes, OWN(common.run.part_bytes),
      "of multipart S3 uploads, such as 8M" },
    { "decrypt", 0, ~0U, NULL, option_set_flag, OWN(common.run.decrypt),
      "check a listed file that is there only encrypted, through gpg; it is delivered encrypted" },
    { "deep", 0, ~0U, NULL, option_set_flag, OWN(common.run.deep),
      "also look inside archives, compressed files, tables and Parquet, and reject the broken" },
    { "no-counts", 0, ~0U, NULL, option_set_flag, OWN(common.run.no_counts),
      "do not check the record counts that lists give" },
    { "no-store-checksums", 0, ~0U, NULL, option_set_flag, OWN(common.run.ignores_store_checksums),
      "do not use a bucket's own checksums" },
    { "follow-links", 0, ~0U, NULL, option_set_flag, OWN(common.run.tree.follow_links),
      "also follow symbolic links that leave the source" },
    SERVER_OPTIONS(~0U),
    { "timeout", 0, ~0U, "TIME", set_duration, OWN(common.run.timeout_seconds),
      "how long the source may be silent (the default is 60s)" },
    { "bwlimit", 0, ~0U, "RATE", option_set_bytes, OWN(common.run.bytes_per_second),
      "fetch at most this many bytes a second, such as 5M" },
    HELP_OPTION,
    { 0 },
};

const struct command intake_command = {
    .name = "intake",
    .bit = 1,
    .run = run_intake,
    .usage = "intake SOURCE --feed NAME --to DIR",
    .purpose = "Take every file from a folder or server once, and only once\n\n"
               "SOURCE is a folder, s3://bucket/prefix, or https://, sftp://, ftp:// or ftps:// and\n"
               "[user@]host[:port]/folder.\n"
               "Exit status: 1 if a file is rejected or missing; else 2 if one is failed, in doubt or an\n"
               "error; else 3 if one is waiting; else 0.",
    .examples = "  sumsight intake sftp://acme@files.example.com/outgoing --feed acme --to inbox\n"
                "  sumsight intake /mnt/acme --feed acme --to inbox --exec 'load \"$SUMSIGHT_FILE\"'\n",
    .options = options,
    .arguments_size = sizeof(struct intake_arguments),
};
