#include "list_columns.h"

#include "command.h"
#include "navigate.h"
#include "paint.h"
#include "reconfigure.h"
#include "viewer.h"

#define KEY_WIDTH_LIMIT 30
#define EXAMPLE_BYTES 32

enum role_row { ROW_PATH, ROW_DIGEST, ROW_SIZE, ROW_RECORDS, ROW_FOLDER, ROLE_ROWS };
enum { ROW_APPLY = ROLE_ROWS, ROW_TYPE, ROW_DROP };

static const struct {
    const char *label, *word, *question;
} roles[ROLE_ROWS] = {
    [ROW_PATH] = { "Path", "path", "Which has each file's name or path?" },
    [ROW_DIGEST] = { "Digest", "digest", "Which has each file's digest?" },
    [ROW_SIZE] = { "Size", "size", "Which has each file's size in bytes?" },
    [ROW_RECORDS] = { "Records", "records", "Which has each file's number of records?" },
    [ROW_FOLDER] = { "Folder", "folder", "Which has the folder that each path starts in?" },
};

struct list_columns {
    struct parsed survey;
    char *name;
    const struct surveyed_key *chosen[ROLE_ROWS]; /* NULL for none */
    bool was_found[ROLE_ROWS];                    /* the list is read with that role as it is */
    struct label words[ROLE_ROWS];                /* of --columns: "md5" in place of "digest" */
    enum role_row asked;
};

struct survey_job {
    struct job base;
    const struct node *node;
    struct list_columns *columns;
    uint64_t input_count;
    bool failed;
    struct error error;
};

static void free_columns(struct list_columns *columns)
{
    if (!columns)
        return;
    parsed_free(&columns->survey);
    free(columns->name);
    free(columns);
}

static void close_menus(struct browser *browser, size_t index)
{
    (void)index;
    free_columns(browser->list_columns);
    browser->list_columns = NULL;
}

static const struct surveyed_key *key_called(const struct parsed *survey, struct span name)
{
    EACH (i, survey->keys)
        if (span_equal(span_of(survey->keys.items[i].key), name))
            return &survey->keys.items[i];
    return NULL;
}

/* Starts from how the list is read now. */
static void choose_as_read(struct list_columns *columns)
{
    for (enum role_row row = 0; row < ROLE_ROWS; row++)
        snprintf(columns->words[row].text, sizeof columns->words[row].text, "%s", roles[row].word);
    for (struct span rest = span_of(buffer_string(&columns->survey.columns)); rest.length;) {
        struct span key = span_split(&rest, ','), word = span_split(&key, '=');
        enum role_row row = 0;
        while (row < ROLE_ROWS && !span_equals_nocase(word, roles[row].word))
            row++;
        if (span_equals_nocase(word, "etag") || method_parse(word, &(struct method){ 0 }))
            row = ROW_DIGEST;
        if (row == ROLE_ROWS || columns->chosen[row] || !key_called(&columns->survey, key))
            continue;
        columns->chosen[row] = key_called(&columns->survey, key);
        columns->was_found[row] = true;
        snprintf(columns->words[row].text, sizeof columns->words[row].text, "%.*s", (int)word.length,
                 word.at);
    }
}

/* A role with no key is named too if the list would otherwise be read with it. The caller frees the text. */
static char *option_text(const struct list_columns *columns)
{
    struct buffer text = { 0 };
    for (enum role_row row = 0; row < ROLE_ROWS; row++)
        if (columns->chosen[row] || (columns->was_found[row] && row != ROW_PATH))
            buffer_format(&text, "%s%s=%s", text.length ? "," : "", columns->words[row].text,
                          columns->chosen[row] ? columns->chosen[row]->key : "");
    return buffer_string(&text);
}

static void use_columns(struct browser *browser, const char *text)
{
    struct run_options options = browser->view.delivery->options;
    struct error err;
    close_menus(browser, 0);
    if (*text && !sidecar_columns_are_valid(text, &err)) {
        dialog_message(browser, true, "The columns were not changed: %s", err.text);
        return;
    }
    options.columns = *text ? text : NULL;
    navigate_restart(browser, delivery_new_successor(browser, &options));
    if (*text)
        dialog_message(browser, false, "Now with --columns %s", text);
    else
        dialog_message(browser, false, "Every list is read by its own headings again.");
}

static void prompt_for_columns(struct browser *browser, const char *suggestion)
{
    close_menus(browser, 0);
    dialog_prompt(browser, "Columns (path=KEY,md5=KEY):", suggestion, false, use_columns);
    browser->dialog.may_be_empty = true;
    browser->dialog.untouched = false;
}

/* The key, padded to the widest, and one of its values. */
static char *describe_key(const struct parsed *survey, const char *label, const struct surveyed_key *key)
{
    int widest = 0;
    EACH (i, survey->keys)
        widest = MAX(widest, MIN(paint_text_width(survey->keys.items[i].key), KEY_WIDTH_LIMIT));
    if (!key)
        return xformat("%snone", label);
    size_t shown = MIN(strlen(key->example), EXAMPLE_BYTES);
    while ((key->example[shown] & 0xc0) == 0x80 && shown)
        shown--;
    bool is_number = span_number(span_of(key->key), &(int64_t){ 0 });
    return xformat("%s%s%s%*s  %.*s%s", label, is_number ? "column " : "", key->key,
                   MAX(widest - paint_text_width(key->key), 0), "", (int)shown, key->example,
                   key->example[shown] ? "..." : "");
}

static void open_main_menu(struct browser *browser, size_t selected);

static void key_chosen(struct browser *browser, size_t index)
{
    struct list_columns *columns = browser->list_columns;
    enum role_row row = columns->asked;
    const struct surveyed_key *key =
        index < columns->survey.keys.count ? &columns->survey.keys.items[index] : NULL;
    if (key && key != columns->chosen[row])
        snprintf(columns->words[row].text, sizeof columns->words[row].text, "%s", roles[row].word);
    for (enum role_row other = 0; key && other < ROLE_ROWS; other++)
        if (columns->chosen[other] == key)
            columns->chosen[other] = NULL;
    columns->chosen[row] = key;
    open_main_menu(browser, !columns->chosen[ROW_PATH]                        ? ROW_PATH
                            : row == ROW_PATH && !columns->chosen[ROW_DIGEST] ? ROW_DIGEST
                                                                              : (size_t)ROW_APPLY);
}

static void key_not_chosen(struct browser *browser, size_t index)
{
    (void)index;
    open_main_menu(browser, browser->list_columns->asked);
}

static void open_key_menu(struct browser *browser, enum role_row row)
{
    struct list_columns *columns = browser->list_columns;
    const struct parsed *survey = &columns->survey;
    columns->asked = row;
    dialog_menu(browser, roles[row].question, key_chosen);
    EACH (i, survey->keys)
        dialog_add(browser, describe_key(survey, "", &survey->keys.items[i]), NULL);
    if (row != ROW_PATH)
        dialog_add(browser, describe_key(survey, "", NULL), NULL);
    browser->dialog.selected = columns->chosen[row] ? (size_t)(columns->chosen[row] - survey->keys.items) : 0;
    browser->dialog.on_refusal = key_not_chosen;
}

static void row_chosen(struct browser *browser, size_t index)
{
    char *text = option_text(browser->list_columns);
    if (index < ROLE_ROWS)
        open_key_menu(browser, (enum role_row)index);
    else if (index == ROW_APPLY && !browser->list_columns->chosen[ROW_PATH])
        open_key_menu(browser, ROW_PATH);
    else if (index == ROW_TYPE)
        prompt_for_columns(browser, text);
    else
        use_columns(browser, index == ROW_APPLY ? text : "");
    free(text);
}

static void open_main_menu(struct browser *browser, size_t selected)
{
    const struct list_columns *columns = browser->list_columns;
    char *title = xformat("Columns of %s", columns->name);
    dialog_menu(browser, title, row_chosen);
    free(title);
    for (enum role_row row = 0; row < ROLE_ROWS; row++) {
        char label[16];
        snprintf(label, sizeof label, "%-9s", roles[row].label);
        dialog_add(browser, describe_key(&columns->survey, label, columns->chosen[row]), NULL);
    }
    dialog_add(browser, xstrdup("Verify with these columns"), NULL);
    dialog_add(browser, xstrdup("Type them, to name an algorithm or a second file"), NULL);
    if (browser->view.delivery->options.columns)
        dialog_add(browser, xstrdup("Go back to the lists' own headings"), NULL);
    browser->dialog.selected = selected;
    browser->dialog.on_refusal = close_menus;
}

static void survey(void *data)
{
    struct survey_job *job = data;
    const struct delivery *delivery = job->base.delivery;
    const struct parse_options options = { .name = path_base(job->node->name),
                                           .size_bytes = job->node->size,
                                           .is_survey = true,
                                           .encoding = delivery->options.encoding,
                                           .columns = delivery->options.columns };
    struct file file;
    job->failed = !file_open(&file, run_tree(delivery->run), NULL, job->node, &job->error);
    if (job->failed)
        return;
    sidecar_parse(&file.stream, &options, &job->columns->survey);
    file_close(&file);
    choose_as_read(job->columns);
}

static void surveyed(struct browser *browser, void *data)
{
    struct survey_job *job = data;
    const char *given = browser->view.delivery->options.columns;
    close_menus(browser, 0);
    browser->list_columns = job->columns;
    if (job->failed) {
        dialog_message(browser, true, "%s: %s", job->columns->name, job->error.text);
        close_menus(browser, 0);
    } else if (job->columns->survey.keys.count) {
        open_main_menu(browser, ROW_PATH);
    } else {
        dialog_message(browser, false, "No columns or keys were found in %s.", job->columns->name);
        prompt_for_columns(browser, given ? given : "");
    }
}

/* A menu that opened after the user had gone on would take keys that were meant for something else. */
static void survey_done(struct browser *browser, void *data)
{
    struct survey_job *job = data;
    if (job->input_count == browser->input_count && job->base.delivery == browser->view.delivery &&
        !browser->dialog.kind)
        surveyed(browser, job);
    else
        free_columns(job->columns);
}

void list_columns_open(struct browser *browser)
{
    struct survey_job *job = job_new(sizeof *job, browser->view.delivery, survey, survey_done);
    job->node = view_current(&browser->view);
    job->input_count = browser->input_count;
    job->columns = xcalloc(1, sizeof *job->columns);
    job->columns->name = xstrdup(path_base(job->node->name));
    job_start(browser, job);
}

const char *list_columns_why_not(struct browser *browser)
{
    const struct node *node = view_current(&browser->view);
    if (reconfigure_why_no_lists(browser))
        return reconfigure_why_no_lists(browser);
    return viewer_can_show(browser->view.delivery, node) && node->inspected && !node_is_sequential(node)
               ? NULL
               : "Put the cursor on the table or document that lists the files.";
}

void list_columns_command(struct browser *browser, struct buffer *line)
{
    command_for_delivery(browser, line);
    buffer_text(line, browser->view.delivery->options.columns ? "" : " --columns 'path=KEY,md5=KEY'");
}
