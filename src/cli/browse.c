#include "cli.h"

#include <string.h>
#include <unistd.h>

static bool names_one_url(const struct arguments *arguments)
{
    return arguments->operands.count == 1 && store_is_url(arguments->operands.items[0]);
}

static bool has_terminal(const struct arguments *arguments)
{
    const char *terminal = getenv("TERM");
    bool batch_options = arguments->format || arguments->output || arguments->quiet || arguments->verbose ||
                         arguments->policy.recheck || arguments->write_manifest ||
                         (arguments->run.timeout_seconds && !names_one_url(arguments)) ||
                         arguments->run.selection.shard_count || arguments->decision.kind ||
                         arguments->decision.note || arguments->by || arguments->sign;
    EACH (i, arguments->sums)
        batch_options |= !strcmp(arguments->sums.items[i], "-");
    return !batch_options && isatty(STDIN_FILENO) && isatty(STDOUT_FILENO) && terminal && *terminal &&
           strcmp(terminal, "dumb") != 0;
}

static int open_browser(struct arguments *arguments, struct tui_start *start)
{
    struct error err;
    if (batch_prepare_options(arguments, &err)) {
        start->options = arguments->run;

        start->policy = arguments->policy;
        start->no_history = arguments->no_history;
        start->ledger = arguments->browsed_ledger;
        tui_run(start, &err);
    }
    return cli_complain("%s", err.text);
}

/* The browser finds out what is at the URL, so that its keys work while the server is silent. */
static int browse_server(struct arguments *arguments)
{
    const char *url = arguments->operands.items[0];
    struct error err;
    char *location = place_location(url, &arguments->run.tree.store, &err);
    bool is_valid = location && targets_check_sums(&arguments->sums, &err);
    free(location);
    if (!is_valid)
        return cli_complain("%s", err.text);
    struct tui_start start = { .root = url,
                               .request = { .folder = "", .recursive = true, .lists = arguments->sums } };
    return open_browser(arguments, &start);
}

static int browse(struct arguments *arguments)
{
    if (!has_terminal(arguments))
        return verify_command.run(arguments);
    if (names_one_url(arguments) && !arguments->expect && !arguments->root)
        return browse_server(arguments);
    if (arguments->operands.count == 1 && !arguments->expect &&
        saved_report_is_at(arguments->operands.items[0]))
        return open_browser(arguments,
                            &(struct tui_start){ .root = arguments->operands.items[0], .saved = true });
    struct targets targets;
    struct error err;
    int code;
    if (!targets_find(arguments, &targets, &err)) {
        code = cli_complain("%s", err.text);
    } else if (targets.count > 1 || targets.items[0].request.detached.count) {
        code = verify_targets(arguments, &targets);
    } else {
        struct tui_start start = { .root = targets.items[0].root, .request = targets.items[0].request };
        /* With no path, only the folder on screen is read: it may be a home folder. */
        start.request.recursive = arguments->operands.count || arguments->root ||
                                  arguments->run.resends.count ||
                                  selection_is_sample(&arguments->run.selection);
        code = open_browser(arguments, &start);
    }
    targets_free(&targets);
    return code;
}

const struct command browse_command = {
    "browse",
    BROWSE,
    browse,
    "[browse] [PATH]",
    "Browse a folder and see every file's verdict\n\n"
    "With a PATH, its whole tree is verified. With none, only the folder on screen is.\n"
    "PATH may also be a file, an archive, a URL or a saved jsonl report. Press ? for the keys.\n"
    "Of a server, only listings and checksum files are downloaded until you ask for more.\n"
    "With no terminal, or with an option that only verify has, it acts as verify.",
    "  sumsight deliveries/acme\n"
    "  sumsight /mnt/drop --sums ~/mail/checksums.csv\n"
    "  sumsight report.jsonl\n",
};
