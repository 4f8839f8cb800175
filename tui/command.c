#include "command.h"

#include <inttypes.h>

static bool is_plain(const char *word)
{
    for (const char *c = word; *c; c++)
        if (!char_is_letter(*c) && !char_is_digit(*c) && !strchr("%+,-./:=@_", *c))
            return false;
    return *word;
}

/* A control character would be acted on by the terminal that the line is pasted into, so it is spelled out.
 */
static bool needs_escapes(const char *word)
{
    struct buffer safe = { 0 };
    text_escape(&safe, span_of(word), false);
    bool differs = strcmp(buffer_string(&safe), word) != 0;
    buffer_free(&safe);
    return differs;
}

void command_add_word(struct buffer *line, const char *word)
{
    if (is_plain(word)) {
        buffer_format(line, " %s", word);
        return;
    }
    bool is_escaped = needs_escapes(word);
    buffer_text(line, is_escaped ? " $'" : " '");
    for (const unsigned char *c = (const unsigned char *)word; *c; c++) {
        if (is_escaped && (*c < ' ' || *c > '~' || *c == '\'' || *c == '\\'))
            buffer_format(line, "\\%03o", *c);
        else if (*c == '\'')
            buffer_text(line, "'\\''");
        else
            buffer_char(line, (char)*c);
    }
    buffer_char(line, '\'');
}

void command_add_place(struct buffer *line, const struct delivery *delivery, const struct node *node)
{
    char *place = delivery_full_path(delivery, node);
    char *folder = node->kind == NODE_FOLDER && !delivery_is_local(delivery) ? place_as_folder(place) : NULL;
    command_add_word(line, folder ? folder : place);
    free(folder);
    free(place);
}

void command_add_option(struct buffer *line, const char *name, const char *value)
{
    if (value) {
        buffer_format(line, " %s", name);
        command_add_word(line, value);
    }
}

void command_add_server_options(struct buffer *line, const struct browser *browser)
{
    const struct store_options *store = &browser->view.delivery->options.tree.store;
    /* Such an endpoint is refused once it is used, since it may hold a secret. */
    bool hides_endpoint = store->endpoint_url && strpbrk(store->endpoint_url, "@?#");
    command_add_option(line, "--password-file", store->password_file);
    command_add_option(line, "--netrc", store->netrc);
    command_add_option(line, "--ssh-key", store->ssh_key);
    command_add_option(line, "--ssh-config", store->ssh_config);
    command_add_option(line, "--known-hosts", store->known_hosts);
    command_add_option(line, "--ca-file", store->ca_file);
    buffer_text(line, store->allow_cleartext ? " --allow-cleartext" : "");
    command_add_option(line, "--header-file", store->header_file);
    EACH (i, store->allowed_hosts)
        command_add_option(line, "--allow-host", store->allowed_hosts.items[i]);
    command_add_option(line, "--endpoint-url", hides_endpoint ? "URL" : store->endpoint_url);
    command_add_option(line, "--profile", store->profile);
    command_add_option(line, "--region", store->region);
    buffer_text(line, store->is_anonymous ? " --no-sign-request" : "");
    buffer_text(line, store->requester_pays ? " --requester-pays" : "");
}

/* A summary has each option as its name, a blank and its value. */
static void add_summary_options(struct buffer *line, const struct browser *browser, const char *only)
{
    struct summary summary;
    delivery_open_summary(browser, browser->view.delivery, &summary);
    EACH (i, summary.options) {
        struct span value = span_of(summary.options.items[i]), name = span_split(&value, ' ');
        if (only && !span_among_nocase(name, only))
            continue;
        buffer_format(line, " %.*s", (int)name.length, name.at);
        if (value.length)
            command_add_word(line, value.at);
    }
    summary_free(&summary);
}

void command_add_options(struct buffer *line, const struct browser *browser, const char *only)
{
    const struct delivery *delivery = browser->view.delivery;
    const struct run_options *options = &delivery->options;
    add_summary_options(line, browser, only);
    if (!only && selection_is_sample(&options->selection))
        buffer_format(line, " --seed %" PRIu64, options->selection.seed);
    command_add_server_options(line, browser);
    if (options->source)
        return;
    EACH (i, delivery->lists)
        command_add_option(line, "--sums", delivery->operands.lists_only ? NULL : delivery->lists.items[i]);
    EACH (i, options->resends)
        command_add_option(line, "--resend", options->resends.items[i]);
    EACH (i, options->pasted_lists)
        buffer_text(line, " --sums PASTED-LIST");
    command_add_option(line, "--encoding", options->encoding);
    if (options->part_bytes)
        buffer_format(line, " --part-size %" PRId64, options->part_bytes);
}

static void add_operands(struct buffer *line, const struct delivery *delivery)
{
    const struct request *operands = &delivery->operands;
    EACH (i, operands->files) {
        char *place = place_join(delivery->root, operands->files.items[i]);
        command_add_word(line, place);
        free(place);
    }
    for (size_t i = 0; operands->lists_only && i < delivery->lists.count; i++)
        command_add_word(line, delivery->lists.items[i]);
    buffer_text(line, operands->lists_only ? " --root" : "");
    if (!operands->files.count)
        command_add_place(line, delivery, run_tree(delivery->run)->root);
}

void command_for_delivery(struct browser *browser, struct buffer *line)
{
    const struct delivery *delivery = browser->view.delivery;
    if (delivery->saved && !delivery->is_placeholder) {
        buffer_text(line, "sumsight merge");
        command_add_word(line, delivery->root);
        return;
    }
    buffer_text(line, delivery->options.source ? "sumsight compare" : "sumsight verify");
    if (delivery->options.source)
        command_add_word(line, delivery->options.source);
    add_operands(line, delivery);
    command_add_options(line, browser, NULL);
}

/* False, with the line for the whole delivery, where files cannot be named one by one. */
static bool start_for_files(struct browser *browser, struct buffer *line)
{
    const struct view *view = &browser->view;
    bool can_name = !view->delivery->saved && !view->delivery->options.resends.count &&
                    !view->delivery->options.source && view_current(view) &&
                    view->mark_count <= COMMAND_OPERAND_LIMIT;
    if (can_name)
        buffer_text(line, "sumsight verify");
    else
        command_for_delivery(browser, line);
    return can_name;
}

void command_for_row(struct browser *browser, struct buffer *line)
{
    if (!start_for_files(browser, line))
        return;
    command_add_place(line, browser->view.delivery, view_current(&browser->view));
    command_add_options(line, browser, NULL);
    buffer_text(line, " --format jsonl");
}

void command_for_chosen(struct browser *browser, struct buffer *line)
{
    const struct view *view = &browser->view;
    if (!start_for_files(browser, line))
        return;
    struct nodes chosen = { 0 };
    if (view->mark_count)
        view_chosen(view, &chosen);
    else
        PUSH(chosen, view_current(view));
    EACH (i, chosen)
        command_add_place(line, view->delivery, chosen.items[i]);
    command_add_options(line, browser, NULL);
    free(chosen.items);
}

void command_for_problems(struct browser *browser, struct buffer *line)
{
    command_for_delivery(browser, line);
    buffer_text(line, " --quiet");
}

void command_for_digest(struct browser *browser, struct buffer *line)
{
    const struct node *node = view_current(&browser->view);
    buffer_text(line, "sumsight verify");
    if (node && node->kind == NODE_FILE)
        command_add_place(line, browser->view.delivery, node);
    else
        buffer_text(line, " FILE");
    command_add_server_options(line, browser);
    buffer_text(line, " --expect DIGEST");
}

void command_for_checksum_file(struct browser *browser, struct buffer *line)
{
    command_for_delivery(browser, line);
    buffer_text(line, " --sums FILE");
}

void command_for_comparison(struct browser *browser, struct buffer *line)
{
    buffer_text(line, "sumsight compare SOURCE");
    command_add_place(line, browser->view.delivery, browser->view.folder);
    command_add_server_options(line, browser);
}

void command_for_sample(struct browser *browser, struct buffer *line)
{
    command_for_delivery(browser, line);
    buffer_text(line, selection_is_sample(&browser->view.delivery->options.selection) ? "" : " --sample 300");
}

void command_for_algorithm(struct browser *browser, struct buffer *line)
{
    buffer_text(line, "sumsight manifest");
    command_add_place(line, browser->view.delivery, browser->view.folder);
    command_add_server_options(line, browser);
    buffer_text(line, " --algorithm NAME");
}

void command_for_place(struct browser *browser, struct buffer *line)
{
    buffer_text(line, "sumsight PLACE");
    command_add_server_options(line, browser);
}
