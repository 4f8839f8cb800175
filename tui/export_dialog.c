/* The questions before an export: which format, where to, and whether to go on. */
#include "command.h"
#include "download_plan.h"
#include "export_form.h"
#include "keys.h"
#include "navigate.h"

#include <curses.h>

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
    { "csv", "manifest for spreadsheets, with any columns", NULL, ALG_SHA256 },
    { "jsonl", "manifest for scripts", NULL, ALG_SHA256 },
    { "csv", "manifest with record counts", NULL, ALG_SHA256, true },
    { "sidecars", "a checksum file beside each file", NULL, ALG_SHA256 },
    { "bagit", "tag files for a folder that has data/", NULL, ALG_SHA256 },
    { "html", "report for people to read", "report.html" },
    { "csv", "report for spreadsheets", "report.csv" },
    { "jsonl", "report that sumsight can open again", "report.jsonl" },
    { "note", "for the vendor: what to send again, and why", "note.txt" },
    { "note", "the same, to the clipboard" },
};

#define FIRST_REPORT 10 /* its index in `choices` */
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
        return xformat("%s has %s problem%s. Export its manifest anyway?", subject,
                       label_count(coverage.problems).text, label_plural(coverage.problems));
    if (view->delivery->is_on_server && is_manifest) /* which downloads what is not read yet */
        return NULL;
    if (coverage.is_unfinished && !browser->export.decision.kind)
        return xformat("%s is not finished: not all of it is verified. Export anyway?", subject);
    return NULL;
}

static void go_on(struct browser *browser, size_t index)
{
    (void)index;
    export_start(browser);
}

static void plan_download(struct browser *browser)
{
    const struct export *export = &browser->export;
    struct download_plan *plan = download_plan_new(browser, "The manifest");
    if (export_is_report(&export->format))
        return;
    struct manifest manifest;
    struct error err;
    if (export_choose_manifest(&manifest, &export->format, &export->settings, &err))
        EACH (i, manifest.methods)
            methods_add(&plan->methods, manifest.methods.items[i]);
    plan->filter = manifest.has_counts ? DOWNLOAD_EVERY_FILE : DOWNLOAD_LACKING_DIGEST;
    plan->is_upper_bound = manifest.has_counts || export->settings.excludes.count;
    view_chosen(&browser->view, &plan->rows);
    manifest_free(&manifest);
}

static void ask_to_go_on(struct browser *browser)
{
    char *warning = warning_for(browser);
    plan_download(browser);
    if (warning) {
        dialog_question(browser, warning, go_on, NULL);
        download_plan_show(browser);
    } else {
        download_plan_ask(browser, go_on);
    }
    free(warning);
}

static void path_given(struct browser *browser, const char *typed);

static bool is_asking_for_path(const struct browser *browser)
{
    return browser->dialog.on_answer == path_given && browser->dialog.input.length;
}

char *export_current_path(const struct browser *browser)
{
    if (export_writes_into_folder(&browser->export.format))
        return delivery_full_path(browser->view.delivery, view_top(&browser->view));
    return is_asking_for_path(browser) ? typed_path(browser, browser->dialog.input.data)
                                       : export_suggested_path(browser);
}

struct export_format export_current_format(const struct browser *browser)
{
    if (!is_asking_for_path(browser))
        return browser->export.format;
    char *path = export_current_path(browser);
    struct export_format format = export_format_for_name(&browser->export, path);
    free(path);
    return format;
}

void export_describe_destination(const struct browser *browser, struct buffer *out)
{
    char *path = export_current_path(browser);
    struct export_format format = export_current_format(browser);
    if (export_is_report(&format))
        buffer_format(out, "The %s%s", format.name, strcmp(format.name, "note") ? " report" : "");
    else if (export_uses_algorithm(&browser->export.settings))
        buffer_format(out, "The %s manifest (%s)", format.name, method_name(format.method).text);
    else
        buffer_format(out, "The %s manifest", format.name);
    buffer_format(out, " goes %s %s", export_writes_into_folder(&format) ? "into" : "to", path);
    if (!strstr(path, "/../") && export_is_in_a_delivery(browser, path))
        buffer_text(out, "\nThat is inside the delivery.");
    free(path);
}

static void explain_path(struct browser *browser, const char *input, struct buffer *out)
{
    if (*input && !export_form_is_shown(browser))
        export_describe_destination(browser, out);
}

static bool has_settings(const struct export *export)
{
    return manifest_options_given(&export->settings.options) || export->settings.excludes.count;
}

/* The name and the format that it means become the form's own. */
static void keep_typed_name(struct browser *browser, const char *path)
{
    struct export *export = &browser->export;
    export->format = export_format_for_name(export, path);
    export->form.has_own_name |= strcmp(path, export->suggestion.data) != 0;
    buffer_cut(&export->suggestion, 0);
    buffer_text(&export->suggestion, path);
}

static bool can_write(const struct browser *browser, const struct export_format *format, struct error *err)
{
    const struct export *export = &browser->export;
    if (export_is_report(format))
        return export->decision.kind || !has_settings(export) ||
               FAIL(err, 0, "That is the name of a report, and the settings are for a manifest.");
    if (browser->view.delivery->saved)
        return FAIL(err, 0, MANIFEST_NEEDS_FILES);
    return export_check_manifest(format, &export->settings, err);
}

/* After a refusal the form stays open, with the cursor in its settings. */
static void path_given(struct browser *browser, const char *typed)
{
    struct export *export = &browser->export;
    struct error err;
    free(export->path);
    export->path = typed_path(browser, typed);
    struct export_format format = export_format_for_name(export, export->path);
    if (!can_write(browser, &format, &err)) {
        export->form.was_entered = true;
        dialog_message(browser, true, "%s", err.text);
        return;
    }
    keep_typed_name(browser, export->path);
    export->form.is_open = false;
    ask_to_go_on(browser);
}

static void path_refused(struct browser *browser, size_t index)
{
    (void)index;
    browser->export.form.is_open &= browser->export.form.was_entered;
}

static void enter_settings(struct browser *browser, int key)
{
    struct export_form *form = &browser->export.form;
    if (!export_form_is_shown(browser))
        return;
    char *path = export_current_path(browser);
    keep_typed_name(browser, path);
    free(path);
    dialog_close(browser);
    if (!form->was_entered)
        export_form_key(browser, key == KEY_UP ? KEY_END : KEY_HOME);
    form->was_entered = true;
}

/* Takes the path. */
static void prompt_for_path(struct browser *browser, char *path)
{
    struct buffer *suggestion = &browser->export.suggestion;
    buffer_cut(suggestion, 0);
    buffer_text(suggestion, path);
    free(path);
    dialog_prompt(browser,
                  browser->export.decision.kind ? "Write the report to:" : "Export to:", suggestion->data,
                  true, path_given);
    browser->dialog.explain = explain_path;
    browser->dialog.on_refusal = path_refused;
    browser->dialog.on_arrow = enter_settings;
}

void export_ask_for_path(struct browser *browser, const char *suffix)
{
    prompt_for_path(browser, export_path_with_suffix(browser, suffix));
}

static void write_into_folder(struct browser *browser, size_t index)
{
    (void)index;
    free(browser->export.path);
    browser->export.path = export_current_path(browser);
    browser->export.form.is_open = false;
    ask_to_go_on(browser);
}

void export_ask_to_write(struct browser *browser)
{
    struct error err;
    if (!can_write(browser, &browser->export.format, &err))
        dialog_message(browser, true, "%s", err.text);
    else if (export_writes_into_folder(&browser->export.format))
        dialog_question(browser, "This adds files to the folder itself. Write them?", write_into_folder,
                        NULL);
    else
        prompt_for_path(browser, export_suggested_path(browser));
}

/* NULL if the manifest can be exported from here. */
static const char *why_no_manifest(const struct view *view, const struct export_format *format)
{
    if (view->delivery->saved)
        return MANIFEST_NEEDS_FILES;
    if (!export_writes_into_folder(format))
        return NULL;
    if (!delivery_is_local(view->delivery) || view->delivery->options.resends.count)
        return "This writes into the folder, which cannot be done in an archive, on a server or with a "
               "resend.";
    if (view_top(view)->extra->linked)
        return "This folder is reached through a link; write into it under its real name.";
    return view->mark_count && !strcmp(format->name, "bagit")
               ? "A bag lists all of data/; Esc clears the marks."
               : NULL;
}

/* The same choice again brings its settings back, as after a failure or for a partner's next folder. */
static void format_chosen(struct browser *browser, size_t index)
{
    struct export *export = &browser->export;
    size_t chosen = (export->first_choice + index) % COUNT(choices);
    const struct choice *choice = &choices[chosen];
    if (chosen != export->choice || !has_settings(export) || export_is_report(&export->format)) {
        export->format = (struct export_format){ choice->format, .has_counts = choice->has_counts };
        export->format.method = choice->algorithm ? method_of(choice->algorithm) : (struct method){ 0 };
        export->settings = (struct export_settings){ 0 };
    }
    export->choice = chosen;
    export->decision = (struct decision){ 0 };
    export->form.was_entered = export->form.has_own_name = false;
    export->form.cursor = 0;
    export->form.changes++;
    const char *why_not = choice->algorithm ? why_no_manifest(&browser->view, &export->format) : NULL;
    export->form.is_open =
        !why_not && !browser->view.delivery->saved && (choice->algorithm || choice->suffix);
    if (why_not) {
        dialog_message(browser, true, "%s", why_not);
    } else if (choice->suffix) {
        export_ask_for_path(browser, choice->suffix);
    } else if (!choice->algorithm) {
        free(export->path);
        export->path = NULL;
        ask_to_go_on(browser);
    } else if (!export_writes_into_folder(&export->format)) {
        prompt_for_path(browser, export_suggested_path(browser));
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
    command_add_server_options(line, browser);
    buffer_text(line, " -o SHA256SUMS");
}
