/* The questions before an export: which format, where to, and whether to go on. */
#include "command.h"
#include "export.h"
#include "keys.h"
#include "navigate.h"

#include <unistd.h>

static const struct choice {
    const char *format;
    const char *about;
    const char *suffix;       /* of a report's suggested name; NULL for the clipboard */
    enum algorithm algorithm; /* ALG_NONE for a report */
    bool has_counts;
} choices[] = {
    { "gnu", "manifest for sha256sum -c", NULL, ALG_SHA256 },
    { "gnu", "manifest for md5sum -c", NULL, ALG_MD5 },
    { "bsd", "manifest with tagged lines", NULL, ALG_SHA256 },
    { "sfv", "manifest for SFV checkers", NULL, ALG_CRC32 },
    { "hashdeep", "manifest for hashdeep -a", NULL, ALG_SHA256 },
    { "csv", "manifest for spreadsheets", NULL, ALG_SHA256 },
    { "jsonl", "manifest for scripts", NULL, ALG_SHA256 },
    { "csv", "manifest with record counts", NULL, ALG_SHA256, true },
    { "html", "report for people to read", "report.html" },
    { "csv", "report for spreadsheets", "report.csv" },
    { "jsonl", "report that sumsight can open again", "report.jsonl" },
    { "note", "for the vendor: what to send again, and why", "note.txt" },
    { "note", "the same, to the clipboard" },
};

#define FIRST_REPORT 8 /* its index in `choices` */
#define MANIFEST_NEEDS_FILES "A manifest needs the files themselves, and this is a saved report."

/* Of the marks, or else of the folder. */
struct coverage {
    int64_t problems;
    bool is_unfinished;
};

static void note_unentered_folder(void *context, struct node *node, const struct node_state *state)
{
    *(bool *)context |= node->kind == NODE_FOLDER && !state->has_totals;
}

static struct coverage find_coverage(const struct view *view)
{
    struct nodes chosen = { 0 };
    struct totals totals = { 0 };
    bool unentered = false;
    view_chosen(view, &chosen);
    EACH (i, chosen) {
        char *path = node_path_string(chosen.items[i]);
        struct node_state state;
        struct totals below = { 0 };
        results_states(view->delivery->run, &chosen.items[i], 1, &state, &below);
        totals.files[state.status]++;
        totals_add(&totals, &below);
        if (!view->delivery->saved && !delivery_covers(view->delivery, path, true)) {
            note_unentered_folder(&unentered, chosen.items[i], &state);
            results_visit(view->delivery->run, chosen.items[i], STATUS_BIT(STATUS_QUIET),
                          note_unentered_folder, &unentered);
        }
        free(path);
    }
    free(chosen.items);
    return (struct coverage){
        totals.files[STATUS_MISMATCH] + totals.files[STATUS_MISSING] + totals.files[STATUS_ERROR],
        totals.files[STATUS_PENDING] > 0 || unentered || view->delivery->progress.phase < PHASE_READING
    };
}

/* NULL if there is no reason to hesitate. */
static char *warning_for(const struct browser *browser)
{
    const struct view *view = &browser->view;
    struct coverage coverage = find_coverage(view);
    bool is_manifest = !export_is_report(&browser->export.format);
    const char *subject = view->mark_count ? "The selection" : "This folder";
    if (coverage.problems && is_manifest)
        return xformat("%s has %s problem%s. %s its manifest anyway?", subject,
                       label_count(coverage.problems).text, label_plural(coverage.problems),
                       view->delivery->is_on_server ? "Download it for" : "Export");
    if (view->delivery->is_on_server && is_manifest)
        return xstrdup("A manifest downloads every file whose digest is not known yet. Go on?");
    if (coverage.is_unfinished && !browser->export.decision.kind)
        return xformat("%s is not finished: not all of it is verified. Export anyway?", subject);
    return NULL;
}

static void go_on(struct browser *browser, size_t index)
{
    (void)index;
    export_start(browser);
}

static void ask_to_go_on(struct browser *browser)
{
    char *warning = warning_for(browser);
    if (warning)
        dialog_question(browser, warning, go_on, NULL);
    else
        export_start(browser);
    free(warning);
}

static struct export_format manifest_for_name(struct export_format chosen, const char *name)
{
    struct span ending = path_extension(span_of(name));
    struct method named = sidecar_name_of(name).method;
    if (span_equals_nocase(ending, "sfv"))
        return (struct export_format){ "sfv", method_of(ALG_CRC32) };
    if (span_equals_nocase(ending, "hashdeep"))
        return (struct export_format){ "hashdeep", method_of(ALG_SHA256) };
    if (named.algorithm && named.algorithm < ALG_CKSUM)
        return (struct export_format){ strcmp(chosen.name, "bsd") ? "gnu" : "bsd",
                                       named.length ? named : method_of(named.algorithm) };
    return chosen;
}

/* The name's ending comes before the menu's choice. A decision needs a report. */
static struct export_format format_for_name(const struct export *export, const char *path)
{
    struct export_format chosen = export->format;
    struct span ending = path_extension(span_of(path));
    bool is_report = export_is_report(&chosen);
    if (!strcmp(path, export->suggestion.data))
        return chosen;
    if (report_format_for(path) == report_format_named("note") && !export->decision.kind)
        return (struct export_format){ "note" };
    if (span_among_nocase(ending, "html htm"))
        return (struct export_format){ "html" };
    if (span_among_nocase(ending, "csv jsonl ndjson json"))
        return (struct export_format){ span_equals_nocase(ending, "csv") ? "csv" : "jsonl", chosen.method,
                                       chosen.has_counts };
    if (is_report && span_equals_nocase(ending, "txt"))
        return (struct export_format){ strcmp(chosen.name, "note") ? "text" : "note" };
    return export->decision.kind ? chosen : manifest_for_name(chosen, path_base(path));
}

/* The delivery, or in a tree that is only browsed through, the folder on screen. The caller frees it. */
static char *exported_place(const struct view *view)
{
    const struct delivery *delivery = view->delivery;
    if (delivery->saved)
        return xstrdup(delivery->saved->summary.place ? delivery->saved->summary.place : delivery->root);
    return delivery_covers(delivery, "", true) ? xstrdup(delivery->root)
                                               : delivery_full_path(delivery, view->folder);
}

static bool is_in_a_delivery(const struct browser *browser, const char *path)
{
    char *place = exported_place(&browser->view);
    bool is_inside = path_below(place, path);
    free(place);
    EACH (i, browser->deliveries)
        is_inside |=
            browser->deliveries.items[i]->chosen && path_below(browser->deliveries.items[i]->root, path);
    return is_inside;
}

static void explain_path(struct browser *browser, const char *input, struct buffer *out)
{
    if (!*input)
        return;
    char *path = typed_path(browser, input);
    struct export_format format = format_for_name(&browser->export, path);
    if (export_is_report(&format))
        buffer_format(out, "The %s%s", format.name, strcmp(format.name, "note") ? " report" : "");
    else
        buffer_format(out, "The %s manifest (%s)", format.name, method_name(format.method).text);
    buffer_format(out, " goes to %s", path);
    if (!strstr(path, "/../") && is_in_a_delivery(browser, path))
        buffer_text(out, "\nThat is inside the delivery.");
    free(path);
}

static void path_given(struct browser *browser, const char *typed)
{
    struct export *export = &browser->export;
    free(export->path);
    export->path = typed_path(browser, typed);
    export->format = format_for_name(export, export->path);
    if (!export_is_report(&export->format) && browser->view.delivery->saved)
        dialog_message(browser, true, MANIFEST_NEEDS_FILES);
    else
        ask_to_go_on(browser);
}

/* Nothing is written into a delivery unless the user names that place. The caller frees it. */
static char *suggest_folder(const struct browser *browser)
{
    char *working_folder = getcwd(NULL, 0); /* the kernel knows it without asking a disk */
    const char *const folders[] = { working_folder, getenv("HOME"), "/tmp" };
    size_t i = 0;
    while (i + 1 < COUNT(folders) &&
           (!folders[i] || *folders[i] != '/' || is_in_a_delivery(browser, folders[i])))
        i++;
    char *folder = xstrdup(folders[i]);
    free(working_folder);
    return folder;
}

void export_ask_for_path(struct browser *browser, const char *suffix)
{
    const struct view *view = &browser->view;
    bool is_whole = browser->export.decision.kind || !view_top(view)->parent;
    char *place = is_whole ? exported_place(view) : delivery_full_path(view->delivery, view->folder);
    char *name = place_name(place), *folder = suggest_folder(browser);
    const char *visible_name = name + strspn(name, "./");
    struct buffer *suggestion = &browser->export.suggestion;
    buffer_cut(suggestion, 0);
    buffer_format(suggestion, "%s/%.200s%s%s", strcmp(folder, "/") ? folder : "", visible_name,
                  *visible_name ? "-" : "", suffix);
    dialog_prompt(browser,
                  browser->export.decision.kind ? "Write the report to:" : "Export to:", suggestion->data,
                  true, path_given);
    browser->dialog.explain = explain_path;
    free(folder);
    free(name);
    free(place);
}

static void format_chosen(struct browser *browser, size_t index)
{
    struct export *export = &browser->export;
    const struct choice *choice = &choices[(export->first_choice + index) % COUNT(choices)];
    export->format = (struct export_format){ choice->format, .has_counts = choice->has_counts };
    export->decision = (struct decision){ 0 };
    if (choice->algorithm && browser->view.delivery->saved) {
        dialog_message(browser, true, MANIFEST_NEEDS_FILES);
    } else if (choice->algorithm) {
        export->format.method = method_of(choice->algorithm);
        const struct manifest manifest = { .format = manifest_format_named(choice->format),
                                           .methods = { &export->format.method, 1, 1 } };
        export_ask_for_path(browser, manifest_usual_name(&manifest).text);
    } else if (choice->suffix) {
        export_ask_for_path(browser, choice->suffix);
    } else {
        free(export->path);
        export->path = NULL;
        ask_to_go_on(browser);
    }
}

const char *export_why_not(struct browser *browser)
{
    if (browser->view.delivery->is_placeholder)
        return NOTHING_IS_OPEN;
    return browser->export.job ? "An export is still being written." : NULL;
}

/* A manifest of files that failed would record their damage as correct. */
static bool offers_report_first(const struct delivery *delivery)
{
    const struct totals *totals = &delivery->progress.totals;
    return delivery->saved || delivery->decision.kind || totals_waived(totals) ||
           totals_have_problems(totals) || delivery->progress.has_gaps;
}

void export_prompt(struct browser *browser)
{
    dialog_menu(browser, browser->view.mark_count ? "Export the marked files" : "Export this folder",
                format_chosen);
    size_t first = browser->export.first_choice =
        offers_report_first(browser->view.delivery) ? FIRST_REPORT : 0;
    for (size_t i = 0; i < COUNT(choices); i++) {
        const struct choice *choice = &choices[(first + i) % COUNT(choices)];
        dialog_add(browser,
                   xformat("%-9s %-7s %s", choice->format,
                           choice->algorithm ? method_name(method_of(choice->algorithm)).text : "",
                           choice->about),
                   NULL);
    }
}

void export_command(struct browser *browser, struct buffer *line)
{
    if (offers_report_first(browser->view.delivery)) {
        command_for_delivery(browser, line);
        buffer_text(line, " -o REPORT.html");
        return;
    }
    buffer_text(line, "sumsight manifest");
    command_add_place(line, browser->view.delivery, browser->view.folder);
    buffer_text(line, " -o SHA256SUMS");
}
