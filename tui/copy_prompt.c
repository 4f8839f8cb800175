/* What a copy is about, and the prompt for its destinations. */
#include "command.h"
#include "copy.h"
#include "download_plan.h"
#include "navigate.h"

/* Those of a summary's options that the copy command takes. */
#define COPY_OPTIONS \
    "--exclude --ignore-sidecar --ignore-missing --allow-unlisted --follow-links --keyring --deep " \
    "--no-counts --columns --decrypt --strict"

static bool is_in_store(const struct node *node)
{
    return node->kind != NODE_ABSENT && !node_is_detached(node);
}

static void describe_extent(const struct nodes *rows, struct buffer *text)
{
    struct extent_walk walk = { 0 };
    EACH (i, *rows)
        extent_add(&walk, rows->items[i]);
    const struct extent *extent = &walk.extent;
    if (extent->files || !extent->lacks_files)
        buffer_format(text, ": %s%s file%s", extent->lacks_files ? "at least " : "",
                      label_count(extent->files).text, label_plural(extent->files));
    if (!extent->lacks_files && !extent->lacks_sizes)
        buffer_format(text, ", %s", label_size(extent->bytes).text);
}

static void describe_source(const struct view *view, struct copy *copy)
{
    struct buffer *text = &copy->explanation;
    char *place = delivery_full_path(view->delivery, view_top(view));
    if (view->mark_count)
        buffer_format(text, "The %s marked row%s of ", label_count((int64_t)view->mark_count).text,
                      label_plural((int64_t)view->mark_count));
    else
        buffer_text(text, "All that is in ");
    text_escape(text, span_of(place), false);
    if (!view->delivery->is_on_server) /* for a server, the download's own line has it */
        describe_extent(&copy->chosen, text);
    buffer_char(text, '\n');
    free(place);
}

/* One of several deliveries on a mount is copied as a whole of its own. Globs are tied to the root. */
static const struct node *source_folder(const struct view *view)
{
    const struct run_options *options = &view->delivery->options;
    bool needs_root = view_is_flat(view) || options->tree.excludes.count || options->ignored_sidecars.count;
    return needs_root ? run_tree(view->delivery->run)->root : inner_delivery_top(view);
}

static void choose_source(const struct view *view, struct copy *copy)
{
    const struct node *source = source_folder(view), *top = view_top(view);
    char *place = delivery_full_path(view->delivery, source), *folder = place_as_folder(place);
    copy->options.source = arena_text(&copy->text, folder);
    copy->options.folder = copy_keep_path(copy, top, source);
    copy->source_path = node_path_string(source);
    view_chosen(view, &copy->chosen);
    EACH (i, copy->chosen)
        if (copy->chosen.items[i] != top && is_in_store(copy->chosen.items[i]))
            PUSH(copy->options.paths, copy_keep_path(copy, copy->chosen.items[i], top));
    free(folder);
    free(place);
}

static void explain_destination(const char *path, struct buffer *out)
{
    buffer_text(out, "into ");
    text_escape(out, span_of(path), false);
    buffer_char(out, '\n');
}

static void explain(struct browser *browser, const char *input, struct buffer *out)
{
    const struct copy *copy = browser->copies.draft;
    buffer_text(out, copy->explanation.data);
    EACH (i, copy->options.destinations)
        explain_destination(copy->options.destinations.items[i], out);
    if (*input) {
        char *path = typed_path(browser, input);
        explain_destination(path, out);
        free(path);
    }
    download_plan_describe(browser->download.plan, out);
    buffer_text(out, "Each copy is read back. Nothing that is there is replaced or deleted.\n");
    buffer_text(out, copy->options.destinations.count
                         ? "Enter starts, Down adds another folder, Up goes back."
                         : "Enter starts, Tab completes, Down adds another folder.");
}

static void add_destination(struct browser *browser, const char *typed)
{
    struct copy *copy = browser->copies.draft;
    if (!*typed)
        return;
    char *path = typed_path(browser, typed);
    PUSH(copy->options.destinations, arena_text(&copy->text, path));
    free(path);
}

static void answered(struct browser *browser, const char *typed)
{
    add_destination(browser, typed);
    if (browser->copies.draft->options.destinations.count)
        copy_start_draft(browser, 0);
    else
        copy_drop_draft(browser, 0);
}

static void ask_for_destination(struct browser *browser, const char *suggestion);

static void change_destination(struct browser *browser, int key)
{
    struct strings *destinations = &browser->copies.draft->options.destinations;
    if (key == KEY_DOWN) {
        add_destination(browser, browser->dialog.input.data);
        ask_for_destination(browser, "");
    } else if (destinations->count) {
        ask_for_destination(browser, destinations->items[--destinations->count]);
    }
}

static void ask_for_destination(struct browser *browser, const char *suggestion)
{
    struct dialog *dialog = &browser->dialog;
    dialog_prompt(browser,
                  browser->copies.draft->options.destinations.count ? "And into:" : "Copy into:", suggestion,
                  true, answered);
    dialog->untouched = false;
    dialog->may_be_empty = true;
    dialog->explain = explain;
    dialog->on_arrow = change_destination;
    dialog->on_refusal = copy_drop_draft;
    download_plan_show(browser);
}

void copy_prompt(struct browser *browser)
{
    struct copy *copy = copy_draft(browser, browser->view.delivery);
    choose_source(&browser->view, copy);
    if (browser->view.mark_count && !copy->options.paths.count) {
        dialog_message(browser, true, "None of the marked files is here to be copied.");
        copy_drop_draft(browser, 0);
        return;
    }
    describe_source(&browser->view, copy);
    view_chosen(&browser->view, &download_plan_new(browser, "Copying")->rows);
    ask_for_destination(browser, "");
}

const char *copy_why_not(struct browser *browser)
{
    const struct delivery *delivery = browser->view.delivery;
    if (delivery->options.source)
        return "In a comparison, x mends this folder from its source; Esc leaves it.";
    if (delivery->options.resends.count)
        return "A copy would take the originals, and not the resend that is laid over them.";
    if (delivery_has_operands(delivery))
        return "Only some files or lists were asked about; press v first, for the whole folder.";
    return copy_why_busy(browser);
}

void copy_add_command_options(struct browser *browser, struct buffer *line)
{
    command_add_options(line, browser, COPY_OPTIONS);
}

/* The command takes one source, and puts what is in a folder into the destination. */
void copy_command_line(struct browser *browser, struct buffer *line)
{
    const struct view *view = &browser->view;
    const struct node *top = view_top(view);
    struct nodes chosen = { 0 };
    view_chosen(view, &chosen);
    for (size_t i = 0; chosen.count <= COMMAND_OPERAND_LIMIT && i < chosen.count; i++) {
        const struct node *node = chosen.items[i];
        if (!is_in_store(node))
            continue;
        const struct node *folder = node->kind == NODE_FOLDER ? node : node->parent;
        struct buffer destination = { 0 };
        buffer_text(&destination, folder == top ? "DEST" : "DEST/");
        node_path(&destination, folder, top);
        buffer_text(line, line->length ? " && sumsight copy" : "sumsight copy");
        command_add_place(line, view->delivery, node);
        command_add_word(line, destination.data);
        copy_add_command_options(browser, line);
        buffer_free(&destination);
    }
    free(chosen.items);
}
