#include "cli.h"

#include "sumsight/copier.h"

#include <signal.h>

#define CLEARING_SECONDS 5

/* A file is copied out of the folder that holds it, where its checksum files are. */
static bool name_source(const char *place, struct copier_options *options, struct arena *text,
                        struct error *err)
{
    struct place_info info;
    options->source = place;
    if (!place_inspect(place, &options->run.tree, &info, err))
        return false;
    char *folder = info.is_folder ? NULL : info.is_local ? path_folder(place) : place_parent(info.location);
    if (folder) {
        char *name = place_name(info.is_local ? place : info.location), *as_folder = place_as_folder(folder);
        options->source = arena_text(text, as_folder);
        PUSH(options->paths, arena_text(text, name));
        options->run.tree.store.only_files = (struct only_files){ options->source, options->paths };
        options->run.tree.follow_links |= info.is_local; /* the user named it */
        free(as_folder);
        free(name);
    }
    free(folder);
    free(info.location);
    return true;
}

static volatile sig_atomic_t received_signal;

static void note_signal(int number)
{
    received_signal = number;
}

/* An interrupted copy gets a moment to remove its staged files, which may be large, and then ends by the
 * signal. */
static void wait_for_copy(struct copier *copier, const struct arguments *arguments)
{
    static const int numbers[] = { SIGINT, SIGTERM };
    struct sigaction earlier[COUNT(numbers)];
    for (size_t i = 0; i < COUNT(numbers); i++)
        if (!sigaction(numbers[i], NULL, &earlier[i]) && earlier[i].sa_handler != SIG_IGN)
            sigaction(numbers[i], &(struct sigaction){ .sa_handler = note_signal, .sa_flags = SA_RESTART },
                      NULL);
    struct progress_line line = progress_line_open(arguments);
    while (!copier_wait(copier, PROGRESS_SECONDS) && !received_signal) {
        struct progress progress = copier_progress(copier);
        progress_line_show(&line, &progress);
    }
    progress_line_clear(&line);
    for (size_t i = 0; i < COUNT(numbers); i++)
        sigaction(numbers[i], &earlier[i], NULL);
    if (received_signal) {
        copier_cancel(copier);
        copier_wait(copier, CLEARING_SECONDS);
        raise(received_signal);
    }
}

static bool prepare(struct outputs *outputs, struct arguments *arguments, struct error *err)
{
    if (arguments->operands.count < 2)
        return FAIL(err, 0, "copy needs a SOURCE and at least one DEST; see sumsight copy --help");
    if (arguments->dry_run && arguments->decision.kind)
        return FAIL(err, 0, "a dry run proves no copy, so it cannot be signed off");
    arguments->run.is_copying = true;
    arguments->write_manifest = arguments->dry_run ? NULL : arguments->write_manifest;
    arguments->algorithms.count = arguments->dry_run ? 0 : arguments->algorithms.count;
    if (!targets_check_sums(&arguments->sums, err) || !outputs_prepare(outputs, arguments, err))
        return false;
    return outputs->report.report.format != report_format_named("note") ||
           FAIL(err, 0,
                "a note is for the vendor, who cannot mend a copy; get it from sumsight verify SOURCE");
}

static int copy_and_report(struct outputs *outputs, const struct arguments *arguments,
                           const struct copier_options *options)
{
    struct copier *copier = copier_start(options);
    struct result result = { 0 };
    struct error err;
    wait_for_copy(copier, arguments);
    bool is_judged = copier_result(copier, &outputs->summary, &result.part, &err);
    outputs->summary.decision.at = outputs->summary.finished;
    int code = is_judged ? (int)outputs_write(outputs, arguments, &result) : cli_complain("%s", err.text);
    copier_close(copier);
    return code;
}

static int copy(struct arguments *arguments)
{
    struct outputs outputs = { 0 };
    struct arena text = { 0 };
    struct error err;
    bool is_ready = prepare(&outputs, arguments, &err);
    struct copier_options options = { .run = arguments->run,
                                      .lists = arguments->sums,
                                      .repair = arguments->repair,
                                      .dry_run = arguments->dry_run };
    for (size_t i = 1; i < arguments->operands.count; i++)
        PUSH(options.destinations, arguments->operands.items[i]);
    int code = is_ready && name_source(arguments->operands.items[0], &options, &text, &err)
                   ? copy_and_report(&outputs, arguments, &options)
                   : cli_complain("%s", err.text);
    free(options.destinations.items);
    free(options.paths.items);
    arena_free(&text);
    outputs_free(&outputs);
    return code;
}

const struct command copy_command = {
    "copy",
    COPY,
    copy,
    "copy SOURCE DEST...",
    "Copy to one or more folders, with proof\n\n"
    "What is in SOURCE goes into each DEST, which is made if need be. Each file is read once and judged\n"
    "by its checksum files. Its copies are synced and read back before they get their names.\n"
    "Nothing is deleted. A file that is there already is compared by content, and left alone if it differs.\n"
    "SOURCE may be a file, in an archive, as drop.zip/ is, or at an s3, https, sftp, ftp or ftps URL.\n"
    "Formats: text (the default), jsonl, csv, html, paths, paths0.",
    "  sumsight copy /media/disk /mnt/nas/acme\n"
    "  sumsight copy /media/card /raid/day1 /shuttle/day1 --write-manifest day1.sha256\n"
    "  sumsight copy /media/disk /mnt/nas/acme --repair --dry-run\n"
    "  sumsight copy sftp://acme@files.example.com/outgoing/ deliveries/acme\n",
};
