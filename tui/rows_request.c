/* From the form to the engine's options, and to the command that gives the same options. */
#include "rows_form.h"

#define CHOICES(...) ((const char *const[]){ __VA_ARGS__, NULL })

const struct setting_row rows_form_settings[SETTING_COUNT] = {
    [SETTING_TYPE] = { "Type", "type", CHECKSUM_FORM, checksum_type_names },
    [SETTING_RESULT_TYPE] = { "Result type", "result-type", CHECKSUM_FORM, checksum_result_type_names },
    [SETTING_PREFIX] = { "Prefix", "prefix", CHECKSUM_FORM, NULL },
    [SETTING_SEPARATOR] = { "Separator", "separator", CHECKSUM_FORM, NULL },
    [SETTING_SUFFIX] = { "Suffix", "suffix", CHECKSUM_FORM, NULL },
    [SETTING_LIKE] = { "Like", "like", CHECKSUM_FORM, checksum_convention_names },
    [SETTING_RESULT_FIELD] = { "Result field", "result-field", CHECKSUM_FORM, NULL },
    [SETTING_OLD_FILE] = { "Old file", NULL, CHANGES_FORM, CHOICES("first", "second") },
    [SETTING_MAX_DELETED] = { "Max deleted", "max-deleted", CHANGES_FORM, CHOICES("50%", "100%") },
    [SETTING_LINE_END] = { "Unterminated", NULL, CHANGES_FORM, CHOICES("refuse", "allow") },
    [SETTING_TRIM] = { "Trim", NULL, EITHER_FORM, CHOICES("no", "yes") },
    [SETTING_DATE_ORDER] = { "Date order", "date-order", EITHER_FORM, CHOICES("ymd", "dmy", "mdy") },
    [SETTING_DELIMITER] = { "Delimiter", "delimiter", EITHER_FORM,
                            CHOICES("as found", "comma", "semicolon", "tab", "pipe") },
    [SETTING_ENCODING] = { "Encoding", "encoding", EITHER_FORM,
                           CHOICES("utf-8", "windows-1252", "windows-1250", "windows-1251", "iso-8859-15",
                                   "macintosh", "utf-16le", "utf-16be", "cp932", "gb18030") },
    [SETTING_HEADER_LINE] = { "Header line", "header-line", EITHER_FORM,
                              CHOICES("as found", "1", "2", "3", "4", "5", "6", "7", "8", "9") },
    [SETTING_QUOTES] = { "Quotes", NULL, EITHER_FORM, CHOICES("as usual", "none", "multiline") },
    [SETTING_LAST_ROW] = { "Last row", NULL, EITHER_FORM, CHOICES("as found", "trailer", "data") },
};

size_t rows_form_ticked_count(const struct rows_form *form)
{
    size_t count = 0;
    EACH (i, form->fields)
        count += form->fields.items[i].tick > 0;
    return count;
}

bool rows_form_takes_all(const struct rows_form *form)
{
    EACH (i, form->fields)
        if (form->fields.items[i].tick <= (i ? form->fields.items[i - 1].tick : 0))
            return false;
    return form->kind == CHECKSUM_FORM && form->fields.count;
}

const char *rows_form_path(const struct rows_form *form, bool old)
{
    return form->paths[form->paths[1] && old == (bool)form->choices[SETTING_OLD_FILE]];
}

/* What the screen would show escaped is written as $'...', so that the command can be typed as it is seen. */
static void add_word(struct buffer *command, const char *word)
{
    struct buffer shown = { 0 };
    text_escape(&shown, span_of(word), false);
    bool printable = !strcmp(buffer_string(&shown), word), plain = *word;
    buffer_free(&shown);
    for (const char *at = word; *at; at++)
        plain &= char_is_letter(*at) || char_is_digit(*at) || strchr("%+,-./:@_", *at);
    buffer_text(command, plain ? " " : printable ? " '" : " $'");
    for (const char *at = word; *at; at++) {
        if (!printable && (*at < ' ' || *at > '~' || *at == '\'' || *at == '\\'))
            buffer_format(command, "\\%03o", (unsigned char)*at);
        else
            buffer_text(command, *at == '\'' ? "'\\''" : (char[]){ *at, '\0' });
    }
    buffer_text(command, plain ? "" : "'");
}

static const char *add_path(struct rows_request *request, const struct rows_form *form, const char *path)
{
    const char *below = form->working_folder ? path_below(form->working_folder, path) : NULL;
    char *short_path = xformat("%s%s", below && *below == '-' ? "./" : "", below && *below ? below : path);
    add_word(&request->command, short_path);
    const char *kept = arena_text(&request->arena, short_path);
    free(short_path);
    return kept;
}

static const char *add_option(struct rows_request *request, const char *option, const char *value)
{
    buffer_format(&request->command, " --%s", option);
    add_word(&request->command, value);
    return arena_text(&request->arena, value);
}

static int by_tick(const void *a, const void *b)
{
    return ORDER(((const struct field *)a)->tick, ((const struct field *)b)->tick);
}

static void add_list(struct rows_request *request, const struct rows_form *form, const char *option,
                     bool ticked, struct strings *lists)
{
    VECTOR(struct field) chosen = { 0 };
    EACH (i, form->fields)
        if (ticked ? form->fields.items[i].tick : form->fields.items[i].ignored)
            PUSH(chosen, form->fields.items[i]);
    if (ticked)
        SORT(chosen, by_tick);
    struct buffer list = { 0 };
    EACH (i, chosen) {
        buffer_add(&list, ",", i > 0);
        table_write_field(&list, span_of(chosen.items[i].name), ',');
    }
    /* A list that spells the name of one field would be taken for that field. */
    if (chosen.count > 1 && sheet_find(form->sheet, span_of(list.data), &(size_t){ 0 }))
        EACH (i, chosen)
            PUSH(*lists, add_option(request, option, chosen.items[i].name));
    else if (chosen.count)
        PUSH(*lists, add_option(request, option, list.data));
    buffer_free(&list);
    free(chosen.items);
}

static void add_fields(struct rows_request *request, const struct rows_form *form)
{
    if (form->kind == CHANGES_FORM) {
        add_list(request, form, "key", true, &request->rows.keys);
        add_list(request, form, "ignore", false, &request->rows.ignored);
    } else if (!rows_form_takes_all(form)) {
        add_list(request, form, "fields", true, &request->rows.fields);
    }
    EACH (i, form->fields) {
        const struct field *field = &form->fields.items[i];
        if (!field->type || field->ignored || (form->kind == CHECKSUM_FORM && !field->tick))
            continue;
        char *declaration = xformat("%s:%s", field->name, value_type_name(field->type));
        PUSH(request->rows.types, add_option(request, "column", declaration));
        free(declaration);
    }
}

static bool add_flag(struct rows_request *request, const char *option, bool wanted)
{
    if (wanted)
        buffer_format(&request->command, " --%s", option);
    return wanted;
}

static void add_settings(struct rows_request *request, const struct rows_form *form)
{
    const char *given[SETTING_COUNT] = { 0 };
    const size_t *choices = form->choices;
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        const struct setting_row *row = &rows_form_settings[i];
        if (row->option && (choices[i] || form->texts[i].length))
            given[i] = add_option(request, row->option,
                                  row->choices ? row->choices[choices[i]] : form->texts[i].data);
    }
    request->checksum = (struct checksum_options){ .type = choices[SETTING_TYPE],
                                                   .result_type = choices[SETTING_RESULT_TYPE],
                                                   .like = choices[SETTING_LIKE],
                                                   .result_field = given[SETTING_RESULT_FIELD],
                                                   .prefix = given[SETTING_PREFIX],
                                                   .separator = given[SETTING_SEPARATOR],
                                                   .suffix = given[SETTING_SUFFIX] };
    if (given[SETTING_MAX_DELETED])
        deletion_limit_parse(&request->change.max_deleted, given[SETTING_MAX_DELETED]);
    request->rows.date_order = choices[SETTING_DATE_ORDER];
    request->rows.sheet.delimiter = "\0,;\t|"[choices[SETTING_DELIMITER]];
    request->rows.sheet.encoding = given[SETTING_ENCODING];
    request->rows.sheet.header_line = (int64_t)choices[SETTING_HEADER_LINE];
    request->rows.trim = add_flag(request, "trim", choices[SETTING_TRIM]);
    request->rows.allow_unterminated = add_flag(request, "allow-unterminated", choices[SETTING_LINE_END]);
    request->rows.sheet.no_quotes = add_flag(request, "no-quotes", choices[SETTING_QUOTES] == 1);
    request->rows.sheet.multiline = add_flag(request, "multiline", choices[SETTING_QUOTES] == 2);
    request->rows.sheet.skip_trailer = add_flag(request, "skip-trailer", choices[SETTING_LAST_ROW] == 1);
    request->rows.sheet.keep_all_rows = add_flag(request, "keep-all-rows", choices[SETTING_LAST_ROW] == 2);
}

void rows_request_from_form(struct rows_request *request, const struct rows_form *form)
{
    bool compares = form->kind == CHANGES_FORM;
    *request = (struct rows_request){ .change.show_old = compares };
    buffer_format(&request->command, "sumsight rows %s", compares ? "changes" : "checksum");
    if (compares)
        request->change.old_path = add_path(request, form, rows_form_path(form, true));
    request->path = add_path(request, form, rows_form_path(form, false));
    add_fields(request, form);
    add_settings(request, form);
    buffer_text(&request->command, compares ? " --show-old" : "");
    if (form->output) {
        buffer_text(&request->command, " -o");
        request->output = add_path(request, form, form->output);
    }
}

void rows_request_free(struct rows_request *request)
{
    free(request->rows.keys.items);
    free(request->rows.fields.items);
    free(request->rows.ignored.items);
    free(request->rows.types.items);
    buffer_free(&request->command);
    arena_free(&request->arena);
}
