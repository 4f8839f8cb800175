/* The name of an export: which to suggest, and what a typed one means. */
#include "export.h"

#include <unistd.h>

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

struct export_format export_format_for_name(const struct export *export, const char *path)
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
    if (!is_report && span_equals_nocase(ending, "tsv"))
        return (struct export_format){ export->settings.options.delimiter ? "csv" : "tsv", chosen.method,
                                       chosen.has_counts };
    if (is_report && span_equals_nocase(ending, "txt"))
        return (struct export_format){ strcmp(chosen.name, "note") ? "text" : "note" };
    if (export->decision.kind)
        return chosen;
    struct export_format named = manifest_for_name(chosen, path_base(path));
    /* A table that has been given its form stays one under a name such as md5.txt. */
    bool is_shaped_table = manifest_options_given(&export->settings.options) &
                           (MANIFEST_COLUMNS | MANIFEST_DELIMITER | MANIFEST_BASE64);
    if (is_shaped_table && !strcmp(named.name, "gnu"))
        return (struct export_format){ chosen.name, named.method, chosen.has_counts };
    return named;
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

bool export_is_in_a_delivery(const struct browser *browser, const char *path)
{
    char *place = exported_place(&browser->view);
    bool is_inside = path_below(place, path);
    free(place);
    EACH (i, browser->deliveries)
        is_inside |=
            browser->deliveries.items[i]->chosen && path_below(browser->deliveries.items[i]->root, path);
    return is_inside;
}

/* Nothing is written into a delivery unless the user names that place. The caller frees it. */
static char *suggest_folder(const struct browser *browser)
{
    char *working_folder = getcwd(NULL, 0); /* the kernel knows it without asking a disk */
    const char *const folders[] = { working_folder, getenv("HOME"), "/tmp" };
    size_t i = 0;
    while (i + 1 < COUNT(folders) &&
           (!folders[i] || *folders[i] != '/' || export_is_in_a_delivery(browser, folders[i])))
        i++;
    char *folder = xstrdup(folders[i]);
    free(working_folder);
    return folder;
}

char *export_path_with_suffix(const struct browser *browser, const char *suffix)
{
    const struct view *view = &browser->view;
    bool is_whole = browser->export.decision.kind || !view_top(view)->parent;
    char *place = is_whole ? exported_place(view) : delivery_full_path(view->delivery, view->folder);
    char *name = place_name(place), *folder = suggest_folder(browser);
    const char *visible_name = name + strspn(name, "./");
    char *path = xformat("%s/%.200s%s%s", strcmp(folder, "/") ? folder : "", visible_name,
                         *visible_name ? "-" : "", suffix);
    free(folder);
    free(name);
    free(place);
    return path;
}

char *export_suggested_path(const struct browser *browser)
{
    struct export_format format = browser->export.format;
    if (browser->export.form.has_own_name || export_is_report(&format))
        return xstrdup(browser->export.suggestion.data);
    bool has_tabs = browser->export.settings.options.delimiter == '\t' && !strcmp(format.name, "csv");
    const struct manifest manifest = { .format = manifest_format_named(has_tabs ? "tsv" : format.name),
                                       .methods = { &format.method, 1, 1 } };
    return export_path_with_suffix(browser, manifest_usual_name(&manifest).text);
}
