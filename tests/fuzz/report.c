/* A saved report, read, opened as the browser does, and written in each format. */
#include "fuzz.h"

#include "sumsight/report.h"

#include <stdlib.h>
#include <string.h>

static void write_as(const char *format, const struct run *run, const struct summary *summary)
{
    char *text = NULL;
    size_t length = 0;
    FILE *file = open_memstream(&text, &length);
    struct report *report =
        report_open(file, &(struct report_options){ .format = report_format_named(format) });
    report_add_folder(report, run, run_tree(run)->root, "");
    report_finish(report, summary, &(struct error){ 0 });
    if (fclose(file) || (strcmp(format, "csv") != 0 && memchr(text, '\033', length)))
        abort();
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const formats[] = { "text", "jsonl", "csv", "html", "paths" };
    struct span_stream stream = span_stream((struct span){ (const char *)data, size });
    struct saved_report saved;
    struct error err;
    if (saved_report_read(&stream.stream, "report", &saved, &err)) {
        struct run *run = run_replay(saved.verdicts.items, saved.verdicts.count, &err);
        write_as(formats[size % COUNT(formats)], run, &saved.summary);
        run_close(run);
    }
    saved_report_free(&saved);
    return 0;
}
