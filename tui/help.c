/* The help: a menu of every action, and the legend, both filtered by typing. */
#include "draw.h"
#include "keys.h"
#include "terminal.h"

#define MENU_WIDTH 76
#define KEY_COLUMNS 10
#define LEGEND_COLUMNS 16
#define FOOTER_LINES 3

static const char *const group_names[GROUP_COUNT] = {
    [GROUP_LOOK] = "Look", [GROUP_FIND] = "Find",     [GROUP_DECIDE] = "Decide",
    [GROUP_COPY] = "Copy", [GROUP_VERIFY] = "Verify", [GROUP_TABLES] = "Tables and feeds",
    [GROUP_MOVE] = "Move", [GROUP_SCREEN] = "Screen",
};

static const struct legend_row {
    enum status status;
    const char *unicode, *ascii; /* its mark in the strip, then its word */
    const char *meaning;
} legend[] = {
    { STATUS_MATCH, "\u2588 match", "# match", "read in full, and equal to every checksum for it" },
    { STATUS_MISMATCH, "X mismatch", "X mismatch", "its digest, size or record count is not as listed" },
    { STATUS_MISSING, "? missing", "? missing", "listed or promised by other names, but not there" },
    { STATUS_ERROR, "! error", "! error", "it could not be judged; the pane says why" },
    { STATUS_UNLISTED, "\u2592 no checksum", "- no checksum", "nothing lists it, so nothing is proved" },
    { STATUS_SKIPPED, "\u2500 skipped", "_ skipped", "left out by a sample" },
    { STATUS_PENDING, "\u2593 reading", "= reading", "being read now" },
    { STATUS_PENDING, "\u00b7 pending", ". pending", "not read yet" },
    { STATUS_UNLISTED, "  gap", "  gap", "a dated or numbered series lacks it" },
    { STATUS_NONE, "  waived", "  waived", "accepted with a reason; it keeps its verdict" },
    { STATUS_NONE, "  remembered", "  remembered", "from an earlier check; it proves nothing now" },
    { STATUS_NONE, "* marked", "* marked", "chosen with Space for the next action" },
};

/* A heading, an action or a row of the legend. */
struct help_line {
    const char *heading;
    const struct binding *binding;
    const struct legend_row *legend;
};

struct help_lines {
    struct help_line *items;
    size_t count, capacity;
};

/* Every word of the filter must occur. */
static bool passes(const char *filter, const char *group, const char *label, const char *text)
{
    char *all = xformat("%s %s %s", group, label, text);
    bool found = true;
    for (struct span rest = span_of(filter), word; found && (word = span_word(&rest)).length;) {
        char *needle = xformat("%.*s", (int)word.length, word.at);
        found = strcasestr(all, needle);
        free(needle);
    }
    free(all);
    return found;
}

static void add_line(struct help_lines *lines, size_t group_start, const char *group, struct help_line line)
{
    if (lines->count == group_start)
        PUSH(*lines, (struct help_line){ .heading = group });
    PUSH(*lines, line);
}

static struct help_lines find_lines(const struct browser *browser)
{
    const char *filter = browser->dialog.input.data;
    struct key_table table = keys_in_use(browser);
    struct help_lines lines = { 0 };
    for (enum key_group group = 0; group < GROUP_COUNT; group++) {
        for (size_t i = 0, start = lines.count; i < table.count; i++) {
            const struct binding *binding = &table.rows[i];
            if (binding->group == group && passes(filter, group_names[group], binding->label, binding->help))
                add_line(&lines, start, group_names[group], (struct help_line){ .binding = binding });
        }
    }
    for (size_t i = 0, start = lines.count; i < COUNT(legend); i++)
        if (passes(filter, "Legend", legend[i].ascii, legend[i].meaning))
            add_line(&lines, start, "Legend", (struct help_line){ .legend = &legend[i] });
    return lines;
}

/* The cursor passes over headings. NULL if the filter leaves nothing. */
static const struct help_line *move_cursor(struct dialog *dialog, const struct help_lines *lines, int rows)
{
    if (!lines->count)
        return NULL;
    dialog->selected = (size_t)MAX(MIN((int64_t)dialog->selected + rows, (int64_t)lines->count - 1), 1);
    if (lines->items[dialog->selected].heading)
        dialog->selected += rows < 0 ? (size_t)-1 : 1;
    return &lines->items[dialog->selected];
}

void help_open(struct browser *browser)
{
    dialog_open(browser, HELP, "Help");
}

static void copy_command(struct browser *browser, const struct binding *binding)
{
    struct buffer line = { 0 };
    if (binding && binding->command && !keys_why_not(browser, binding))
        binding->command(browser, &line);
    if (line.length)
        terminal_copy(line.data);
    dialog_message(browser, !line.length, "%s",
                   line.length ? "Copied the command line, if this terminal allows it."
                               : "There is no command line for this.");
    buffer_free(&line);
}

static void run_chosen(struct browser *browser, const struct binding *binding)
{
    if (binding && !keys_why_not(browser, binding))
        dialog_close(browser);
    if (binding)
        keys_run(browser, binding);
}

static int movement_of(int key)
{
    return key == KEY_DOWN ? 1 : key == KEY_UP ? -1 : key == KEY_NPAGE ? 10 : key == KEY_PPAGE ? -10 : 0;
}

void help_key(struct browser *browser, int key)
{
    struct dialog *dialog = &browser->dialog;
    struct help_lines lines = find_lines(browser);
    const struct help_line *line = move_cursor(dialog, &lines, movement_of(key));
    const struct binding *binding = line ? line->binding : NULL;
    free(lines.items);
    if (key == ESCAPE || key == KEY_F(1) || (key == '?' && !dialog->input.length)) {
        dialog_close(browser);
    } else if (key == '\n') {
        run_chosen(browser, binding);
    } else if (key == '\t') {
        copy_command(browser, binding);
    } else if (!movement_of(key)) {
        dialog_edit(browser, key);
        dialog->selected = dialog->scroll = 0;
    }
}

static void draw_line(struct browser *browser, const struct help_line *line, struct box box, int y,
                      bool is_current)
{
    attr_t base = is_current ? A_REVERSE : A_NORMAL;
    paint_fill(y, box.x, box.width, base, " ");
    paint(y, box.x, 1, base, CUT_END, is_current ? ">" : "");
    int x = box.x + 2, end = box.x + box.width;
    if (line->heading) {
        paint(y, box.x, box.width, A_BOLD | A_UNDERLINE, CUT_END, line->heading);
    } else if (line->binding) {
        attr_t style = keys_why_not(browser, line->binding) ? base | A_DIM : base;
        paint(y, x, end - x, style | A_BOLD, CUT_END, line->binding->label);
        paint(y, x + KEY_COLUMNS, end - x - KEY_COLUMNS, style, CUT_END, line->binding->help);
    } else {
        const struct legend_row *row = line->legend;
        paint(y, x, end - x, is_current || !row->status ? base : paint_status_style(row->status), CUT_END,
              paint_glyph(row->unicode, row->ascii));
        paint(y, x + LEGEND_COLUMNS, end - x - LEGEND_COLUMNS, base, CUT_END, row->meaning);
    }
}

/* Why the action cannot run, or else its command line. */
static void describe(struct browser *browser, const struct binding *binding, struct lines *footer)
{
    const char *why_not = keys_why_not(browser, binding);
    struct buffer line = { 0 };
    if (!why_not && binding->command)
        binding->command(browser, &line);
    char *text = why_not       ? xformat("Not now: %s", why_not)
                 : line.length ? xformat("$ %s", line.data)
                               : xstrdup("This is only about the browser, and has no command line.");
    lines_add(footer, why_not ? paint_status_style(STATUS_UNLISTED) : line.length ? A_NORMAL : A_DIM, text);
    free(text);
    buffer_free(&line);
}

static void draw_lines(struct browser *browser, const struct help_lines *lines, struct box box)
{
    struct dialog *dialog = &browser->dialog;
    size_t height = (size_t)MAX(box.height, 1);
    dialog->scroll = MIN(dialog->scroll, dialog->selected - MIN(dialog->selected, 1));
    dialog->scroll = MAX(dialog->scroll, dialog->selected + 1 - MIN(dialog->selected + 1, height));
    for (size_t i = dialog->scroll; i < lines->count && i < dialog->scroll + (size_t)box.height; i++)
        draw_line(browser, &lines->items[i], box, box.y + (int)(i - dialog->scroll), i == dialog->selected);
    if (!lines->count && box.height)
        paint(box.y, box.x, box.width, A_DIM, CUT_END, "No action has those words.");
}

void help_draw(struct browser *browser)
{
    struct dialog *dialog = &browser->dialog;
    struct help_lines lines = find_lines(browser);
    const struct help_line *current = move_cursor(dialog, &lines, 0);
    char *title = dialog->input.length ? xformat("Help: %s", dialog->input.data)
                                       : xstrdup("Help (type a word, or \"legend\")");
    struct box box = draw_box(title, LINES, MAX(MENU_WIDTH, COLS / 2));
    struct lines footer = { .width = box.width };
    if (current && current->binding)
        describe(browser, current->binding, &footer);
    int footer_lines = box.height < 8 ? 0 : MIN(MAX((int)footer.count, FOOTER_LINES), box.height / 2);
    if (footer_lines) {
        box.height -= footer_lines + 1;
        paint_fill(box.y + box.height, box.x, box.width, A_DIM, paint_glyph("\u2500", "-"));
        lines_paint(&footer, 0, box.y + box.height + 1, box.x, footer_lines);
    }
    draw_lines(browser, &lines, box);
    lines_free(&footer);
    free(title);
    free(lines.items);
}
