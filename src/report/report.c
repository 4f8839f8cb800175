#include "writer.h"

#include <string.h>

static const struct report_format *const formats[] = { &text_format, &jsonl_format, &csv_format,
                                                       &html_format, &paths_format, &paths0_format,
                                                       &note_format };

const struct report_format *report_format_named(const char *name)
{
    for (size_t i = 0; i < COUNT(formats); i++)
        if (span_equals_nocase(span_of(name), formats[i]->name))
            return formats[i];
    return NULL;
}

const struct report_format *report_format_for(const char *path)
{
    struct span ending = path_extension(span_of(path ? path : ""));
    if (span_equals_nocase(ending, "note") || span_ends_nocase(span_of(path ? path : ""), ".note.txt"))
        return &note_format;
    return span_among_nocase(ending, "html htm")            ? &html_format
           : span_among_nocase(ending, "jsonl ndjson json") ? &jsonl_format
           : span_equals_nocase(ending, "csv")              ? &csv_format
                                                            : &text_format;
}

bool report_format_has_notices(const struct report_format *format)
{
    return format->finish && format != &note_format;
}

struct report *report_open(FILE *file, const struct report_options *options)
{
    struct report *report = xcalloc(1, sizeof *report);
    report->options = *options;
    report->file = file;
    buffer_text(&report->line, options->format->header);
    return report;
}

void report_flush(struct report *report)
{
    fwrite(buffer_string(&report->line), 1, report->line.length, report->file);
    buffer_cut(&report->line, 0);
}

static void note_sidecar(struct report *report, const struct check *check)
{
    struct arena *arena = &report->sidecars_by_path.keys;
    struct sidecar_use **place =
        (struct sidecar_use **)map_put(&report->sidecars_by_path, check->sidecar, strlen(check->sidecar));
    if (!*place) {
        *place = arena_alloc(arena, sizeof **place);
        **place = (struct sidecar_use){ .path = arena_text(arena, check->sidecar),
                                        .signer = check->signer ? arena_text(arena, check->signer) : NULL,
                                        .is_signed = check->is_signed };
        PUSH(report->sidecars, *place);
    }
    struct sidecar_use *seen = *place;
    if (check->algorithm && !seen->algorithm)
        seen->algorithm = arena_text(arena, check->algorithm);
    else if (check->algorithm && strcmp(seen->algorithm, check->algorithm) != 0)
        seen->algorithm = "several";
    seen->check_count++;
}

void report_add(struct report *report, const struct verdict *verdict)
{
    EACH (i, verdict->checks)
        if (verdict->checks.items[i].is_signed || report->options.format == &html_format)
            note_sidecar(report, &verdict->checks.items[i]);
    report->read_earlier_count += verdict->read_at != NULL;
    report->options.format->add(report, verdict);
    report->verdict_count++;
    if (report->line.length > 64 * KIB)
        report_flush(report);
}

bool report_shows_matches(const struct report *report)
{
    return report->options.format != &text_format || !report->options.problems_only;
}

bool report_finish(struct report *report, const struct summary *summary, struct error *err)
{
    if (report->options.format->finish)
        report->options.format->finish(report, summary);
    report_flush(report);
    bool written = !report->failed;
    *err = report->error;
    buffer_free(&report->line);
    free(report->sidecars.items);
    map_free(&report->sidecars_by_path);
    free(report);
    return written;
}
