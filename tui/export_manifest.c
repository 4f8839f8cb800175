/* From the export form to a manifest and the run that reads its files, for the export and its preview alike.
 */
#include "export.h"
#include "sumsight/columns.h"

bool export_uses_algorithm(const struct export_settings *settings)
{
    if (!settings->options.columns)
        return true;
    for (struct span rest = span_of(settings->options.columns); rest.length;)
        if (span_equals_nocase(columns_take_item(&rest).role, "digest"))
            return true;
    return false;
}

bool export_writes_into_folder(const struct export_format *format)
{
    return !export_is_report(format) &&
           manifest_writes_into_folder(&(struct manifest){ .format = manifest_format_named(format->name) });
}

bool export_choose_manifest(struct manifest *manifest, const struct export_format *format,
                            const struct export_settings *settings, struct error *err)
{
    *manifest = (struct manifest){ .options = settings->options, .has_counts = format->has_counts };
    if (export_uses_algorithm(settings))
        methods_add(&manifest->methods, format->method);
    return manifest_choose(manifest, format->name, NULL, err);
}

bool export_check_manifest(const struct export_format *format, const struct export_settings *settings,
                           struct error *err)
{
    struct manifest manifest;
    bool is_possible = export_choose_manifest(&manifest, format, settings, err);
    manifest_free(&manifest);
    return is_possible;
}

struct run_options export_run_options(struct delivery *delivery, const struct manifest *manifest)
{
    return (struct run_options){
        .tree = delivery->options.tree,
        .mode = RUN_MANIFEST,
        .always = manifest->methods,
        .counts_every_file = manifest->has_counts,
        .jobs = delivery->options.jobs,
        .timeout_seconds = delivery->is_on_server ? delivery->options.timeout_seconds : 0,
        .bytes_per_second = delivery->options.bytes_per_second,
        /* With these, the files of a resend are put where they are on screen. */
        .resends = delivery->options.resends,
        .resend_lists = delivery->options.resend_lists,
        .pasted_lists = delivery->options.pasted_lists,
        .ignored_sidecars = delivery->options.ignored_sidecars,
        .encoding = delivery->options.encoding,
        .columns = delivery->options.columns,
        .keyring = delivery->options.keyring,
        .recall = delivery_recall,
        .recall_context = delivery,
    };
}

struct run *export_open_run(const struct delivery *delivery, const struct run_options *options,
                            struct error *err)
{
    char *place = place_as_folder(delivery->root);
    struct run *run = run_open(place, options, err);
    free(place);
    return run;
}

struct node *export_listed_folder(const struct manifest *manifest, struct tree *tree, const char *folder,
                                  struct error *err)
{
    char *path = path_join(folder, manifest_is_bag(manifest) ? "data" : "");
    struct node *node = tree_find(tree, path);
    free(path);
    if (node && node != tree->root)
        tree_inspect(tree, &node, 1);
    if (node && node->kind == NODE_FOLDER)
        return node;
    if (manifest_is_bag(manifest))
        error_set(err, 0, MANIFEST_BAG_NEEDS_DATA);
    else
        error_set(err, 0, "%s is no longer there", folder);
    return NULL;
}
