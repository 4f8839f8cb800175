/* A saved report, read, opened as the browser does, and written in each format. */
#include "fuzz.h"

#include "../../src/report/writer.h"

#include <stdlib.h>
#include <string.h>

static struct run *replayed;

static void add_node(void *context, struct node *node, const struct node_state *state)
{
    struct verdict verdict = { 0 };
    results_verdict(replayed, node, "", &verdict);
    if (state->status <= STATUS_SKIPPED)
        report_add(context, &verdict);
    verdict_free(&verdict);
}

static void write_as(const char *format, const struct summary *summary)
{
    char *text = NULL;
    size_t length = 0;
    FILE *file = open_memstream(&text, &length);
    struct report *report =
        report_open(file, &(struct report_options){ .format = report_format_named(format) });
    results_visit(replayed, run_tree(replayed)->root, ANY_STATUS, add_node, report);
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
        replayed = results_replay(saved.verdicts.items, saved.verdicts.count, &err);
        write_as(formats[size % COUNT(formats)], &saved.summary);
        run_close(replayed);
    }
    saved_report_free(&saved);
    return 0;
}
