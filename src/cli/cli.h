/* What the commands share. */
#ifndef SUMSIGHT_CLI_H
#define SUMSIGHT_CLI_H

#include "sumsight/child.h"
#include "sumsight/report.h"
#include "sumsight/tui.h"

#include <stdlib.h>

enum command_bit { BROWSE = 1, VERIFY = 2, MANIFEST = 4, COMPARE = 8, MERGE = 16, WAIVE = 64, COPY = 128 };

/* The command line, parsed but not yet acted on. */
struct arguments {
    struct strings operands;
    struct run_options run;
    struct strings sums;
    struct error bad_value; /* from a setter that can say what is wrong */
    bool verbose;
    struct methods algorithms;
    struct manifest_options manifest;
    struct policy policy;
    const char *root, *format, *output, *keyring, *expect, *write_manifest, *browsed_ledger;
    const char *reason, *by; /* of a waiver; `by` is also who signs off */
    struct decision decision;
    char *signature; /* the path that --sign writes */
    bool sign, list, withdraw, repair, dry_run;
    bool quiet, force, update, refresh, has_seed, no_history, help;
};

/* False if the value is not valid. `field` is the row's offset into the arguments. */
typedef bool setter_fn(struct arguments *arguments, void *field, const char *value);

/* One table of these drives both parsing and --help. It ends with a zeroed row. */
struct option_row {
    const char *name;
    char letter;
    unsigned commands; /* the bits of those that take it */
    const char *value; /* what the help calls it; NULL for a flag */
    setter_fn *set;
    size_t offset;
    const char *help;
};

struct command {
    const char *name;
    unsigned bit;
    int (*run)(struct arguments *arguments);
    const char *usage, *purpose, *examples;
    const struct option_row *options; /* NULL for the table that the verifying commands share */
    size_t arguments_size;            /* of a struct that starts with struct arguments; 0 for just that */
    const struct command *const *subcommands; /* in place of `run`; it ends with NULL */
};

extern const struct command browse_command, verify_command, manifest_command, compare_command, merge_command,
    waive_command, intake_command, history_command, ledger_command, rows_command, diff_command, copy_command;

/* options.c. The fields are, in this order: bool, const char *, struct strings, and int64_t twice. */
setter_fn option_set_flag, option_set_text, option_add_text, option_set_count, option_set_bytes;
setter_fn option_set_delimiter;                                         /* char */
setter_fn option_set_jobs;                                              /* size_t */
setter_fn option_set_nonblank, option_set_encoding, option_set_columns; /* const char * */
#define HELP_OPTION \
    { \
        "help", 'h', ~0U, NULL, option_set_flag, offsetof(struct arguments, help), "show this help" \
    }
bool arguments_parse(const struct command *command, int argc, char **argv, struct arguments *arguments,
                     struct error *err);
void arguments_free(const struct command *command, struct arguments *arguments);
void options_print(const struct command *command);

/* server_options.c. The rows of the options for reaching a server, for each table that takes a URL. They set
 * arguments.run.tree.store. */
#define USUAL_RETRIES 3
setter_fn server_options_set_retries, server_options_set_connections;
#define IN_STORE(member) offsetof(struct arguments, run.tree.store.member)
/* clang-format off */
#define SERVER_OPTIONS(commands) \
    { "password-file", 0, commands, "FILE", option_set_nonblank, IN_STORE(password_file), \
      "its first line is a server's password; or set " PASSWORD_VARIABLE }, \
    { "netrc", 0, commands, "FILE", option_set_nonblank, IN_STORE(netrc), "in place of ~/.netrc" }, \
    { "ssh-key", 0, commands, "FILE", option_set_nonblank, IN_STORE(ssh_key), \
      "the private key to log in with" }, \
    { "ssh-config", 0, commands, "FILE", option_set_nonblank, IN_STORE(ssh_config), \
      "in place of ~/.ssh/config" }, \
    { "known-hosts", 0, commands, "FILE", option_set_nonblank, IN_STORE(known_hosts), \
      "in place of ~/.ssh/known_hosts" }, \
    { "ca-file", 0, commands, "FILE", option_set_nonblank, IN_STORE(ca_file), \
      "the certificates to trust for TLS" }, \
    { "allow-cleartext", 0, commands, NULL, option_set_flag, IN_STORE(allow_cleartext), \
      "send a password or a key to a server that has no TLS" }, \
    { "header-file", 0, commands, "FILE", option_set_nonblank, IN_STORE(header_file), \
      "\"Name: key\" headers for a web server; or set " HEADER_VARIABLE }, \
    { "allow-host", 0, commands, "HOST", option_add_text, IN_STORE(allowed_hosts), \
      "let a checksum file on the web name files there; repeatable" }, \
    { "endpoint-url", 0, commands, "URL", option_set_nonblank, IN_STORE(endpoint_url), \
      "the S3 server, if it is not AWS; or set AWS_ENDPOINT_URL" }, \
    { "profile", 0, commands, "NAME", option_set_nonblank, IN_STORE(profile), \
      "the profile in ~/.aws to use; or set AWS_PROFILE" }, \
    { "region", 0, commands, "NAME", option_set_nonblank, IN_STORE(region), \
      "the bucket's region, if it is not found by itself" }, \
    { "no-sign-request", 0, commands, NULL, option_set_flag, IN_STORE(is_anonymous), \
      "read a public bucket without your credentials" }, \
    { "requester-pays", 0, commands, NULL, option_set_flag, IN_STORE(requester_pays), \
      "agree to pay for reading a requester-pays bucket" }, \
    { "connections", 0, commands, "N", server_options_set_connections, IN_STORE(connections), \
      "the most to have at once to a distant server" }, \
    { "retries", 0, commands, "N", server_options_set_retries, IN_STORE(retries), \
      "tries after a broken connection (the default is 3)" }
/* clang-format on */

/* verify_options.c */
extern const struct option_row verify_options[];
/* Equal for runs whose options give the same verdicts. */
uint64_t verify_options_fingerprint(const struct arguments *arguments);

/* main.c. One line on standard error, made safe for a terminal. `cli_complain` returns EXIT_TROUBLE. */
void cli_notify(const char *format, ...) PRINTF_LIKE(1, 2);
#define cli_complain(...) (cli_notify(__VA_ARGS__), EXIT_TROUBLE)

/* progress_line.c: on standard error, if that is a terminal. */
#define PROGRESS_SECONDS 0.25

struct progress_line {
    bool is_wanted, is_shown;
    double reading_since;
};

struct progress_line progress_line_open(const struct arguments *arguments);
void progress_line_show(struct progress_line *line, const struct progress *progress);
void progress_line_clear(const struct progress_line *line);

/* batch.c: one run, from start to finish, with its time limit and journal. */
struct batch {
    struct run *run;
    struct journal *journal;
};

bool batch_open(struct batch *batch, const char *root, const struct arguments *arguments, struct error *err);
void batch_wait(struct batch *batch, const struct arguments *arguments);
/* `finished` says that the results have been written, so the journal is not needed any more. */
void batch_close(struct batch *batch, bool finished);
struct summary batch_open_summary(const struct arguments *arguments);
/* Opens --keyring, and draws a seed if a sample has none. */
bool batch_prepare_options(struct arguments *arguments, struct error *err);
bool batch_choose_report(const struct arguments *arguments, struct result_output *output, struct error *err);
/* On standard error, under --quiet or if the report has no place for them. */
void batch_print_notices(const struct report_options *report, const struct summary *summary);
/* Once a manifest is written: the notes on junk in it, and on a signature that it outdates. */
void batch_print_manifest_notes(const struct manifest *manifest, const char *path);
/* For result.on_left_out. */
void batch_print_left_out(void *context, const struct verdict *verdict);

/* outputs.c. A zeroed one is ready to be prepared or freed. */
struct outputs {
    struct result_output report;
    struct summary summary;
    struct manifest manifest; /* for --write-manifest */
    bool is_written;          /* the report */
};

/* Checks the options and that the files can be written, and opens the summary. */
bool outputs_prepare(struct outputs *outputs, struct arguments *arguments, struct error *err);
/* Says on standard error what has failed. */
enum exit_code outputs_write(struct outputs *outputs, const struct arguments *arguments,
                             struct result *result);
void outputs_free(struct outputs *outputs);

/* sign_off.c: --sign-off and --sign. */
/* Checks the options, and completes arguments->decision but for its time. */
bool sign_off_prepare(struct arguments *arguments, const struct report_format *format, struct error *err);
/* Once the report is written. False, with a message, if it was to be signed and is not. */
bool sign_off_finish(const struct arguments *arguments, const struct summary *summary);

/* targets.c: what the operands of verify ask for, with those that share a folder joined. */
struct target {
    char *root;
    struct request request;
    /* Set if `root` is an archive that was named as a file, and that nothing beside it covers. Unless it
     * holds a checksum file, it is judged as that file after all. */
    const char *archive_file;
};

struct targets {
    struct target *items;
    size_t count, capacity;
    struct parsed_digest expected;
    struct arena text;
};

/* targets_find does this too. */
bool targets_check_sums(const struct strings *sums, struct error *err);
bool targets_find(const struct arguments *arguments, struct targets *targets, struct error *err);
/* For the options of its store. */
struct only_files target_only_files(const struct target *target);
void target_free(struct target *target);
void targets_free(struct targets *targets);

/* target_archives.c */
/* Gives a target of its own to each archive among the files that is to be looked into. */
void target_archives_find(const struct arguments *arguments, struct targets *targets);
/* Whether the finished run over an archive has found a checksum file in it, or damage that may hide one. */
bool target_archives_found_list(struct run *run);
/* Turns a target that has an `archive_file` into one for that file. */
void target_archives_use_file(struct target *target);

/* refresh.c: manifest --refresh. */
int refresh_list(struct arguments *arguments);

/* verify.c */
int verify_targets(struct arguments *arguments, struct targets *targets);

#endif
