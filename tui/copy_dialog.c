/* A copy on the screen: its status line, and the dialog with its result. */
#include "copy.h"
#include "download_plan.h"

#define SILENT_SECONDS 5

static int64_t count_differing(const struct copy *copy)
{
    int64_t count = 0;
    EACH (i, copy->outcome.summary.destinations)
        count += copy->outcome.summary.destinations.items[i].files[COPY_RESULT_DIFFERS];
    return count;
}

static void explain_repair(struct browser *browser, const char *input, struct buffer *out)
{
    (void)input;
    const struct copy *copy = copy_latest(browser);
    if (store_is_url(copy->options.source))
        buffer_format(out, "It downloads up to %s again.\n", label_size(copy->progress.bytes_to_read).text);
    download_describe_payer(browser, copy->options.source, out);
    buffer_text(out, "The copy runs again. The old files are kept in " REPLACED_FOLDER " there.\n"
                     "A file that matches a list is never replaced by one that does not.");
}

static void ask_to_repair(struct browser *browser, size_t index)
{
    (void)index;
    int64_t count = count_differing(copy_latest(browser));
    char *question = xformat("Replace %s file%s with the source's?", label_count(count).text,
                             count == 1 ? " that differs" : "s that differ");
    dialog_question(browser, question, copy_start_repair, NULL);
    browser->dialog.explain = explain_repair;
    free(question);
}

void copy_show_result(struct browser *browser)
{
    struct copy *copy = copy_latest(browser);
    copy->was_shown = true;
    copy->lines.width = 0;
    dialog_open(browser, COPY_OUTCOME, copy->is_mend ? "Mend" : "Copy");
    if (!copy->options.repair && count_differing(copy))
        browser->dialog.on_choice = ask_to_repair;
}

static attr_t style_of_result(const struct copy *copy)
{
    return paint_status_style(copy->outcome.refusal ? STATUS_ERROR : summary_colour(&copy->outcome.summary)) |
           A_BOLD;
}

static void describe_result(const struct copy *copy, struct lines *lines)
{
    const struct summary *summary = &copy->outcome.summary;
    struct buffer text = { 0 };
    copy_conclusion(copy, &text);
    lines_add_and_clear(lines, style_of_result(copy), &text);
    if (summary->source) {
        buffer_format(&text, "From %s", summary->source);
        lines_add_and_clear(lines, A_NORMAL, &text);
    }
    EACH (i, summary->destinations) {
        buffer_text(&text, "To ");
        destination_describe(&summary->destinations.items[i], &text);
        lines_add_and_clear(lines, A_NORMAL, &text);
    }
    summary_print_notices(summary, "notice: ", &text);
    lines_add_text(lines, paint_status_style(STATUS_UNLISTED), &text);
    if (copy->outcome.problems.length)
        lines_add(lines, A_NORMAL, " ");
    lines_add_text(lines, A_NORMAL, &copy->outcome.problems);
    buffer_free(&text);
}

/* There may be very many problems, so they are wrapped once for each width. */
void copy_draw_result(struct browser *browser)
{
    struct copy *copy = copy_latest(browser);
    if (!copy->lines.width || copy->lines.width != draw_text_box_width()) {
        lines_free(&copy->lines);
        copy->lines = (struct lines){ .width = draw_text_box_width() };
        describe_result(copy, &copy->lines);
    }
    draw_text_box(&browser->dialog, &copy->lines);
}

bool copy_has_status_line(const struct browser *browser)
{
    const struct copy *copy = copy_latest(browser);
    return copy && LINES >= 4 && (!copy->was_shown || (!copy->is_mend && copy_exit_code(copy)));
}

/* The problems come first, since a narrow terminal cuts the end. */
static void describe_work(const struct copy *copy, struct buffer *text)
{
    const struct progress *progress = &copy->progress;
    const int64_t *files = progress->totals.files;
    int64_t problems = files[STATUS_MISMATCH] + files[STATUS_MISSING] + files[STATUS_ERROR];
    double now = clock_seconds(), seconds = copy->reading_since ? now - copy->reading_since : 0;
    bool is_silent = now > copy->advanced_at + SILENT_SECONDS;
    buffer_text(text, copy->is_mend ? "Mending" : "Copying");
    if (problems)
        buffer_format(text, ", %s problem%s", label_count(problems).text, label_plural(problems));
    buffer_text(text, ": ");
    draw_describe_progress(progress, seconds > 0.5 && !is_silent ? (double)progress->bytes_read / seconds : 0,
                           text);
    if (is_silent)
        buffer_format(text, "  waiting for %s", label_duration(now - copy->advanced_at).text);
}

void copy_draw_status_line(const struct browser *browser, int y)
{
    const struct copy *copy = copy_latest(browser);
    struct buffer text = { 0 };
    attr_t style = A_REVERSE;
    const char *hint = "J stops";
    if (copy->stage == COPY_ENDED) {
        buffer_text(&text, copy->is_mend ? "Mend: " : "Copy: ");
        copy_conclusion(copy, &text);
        style |= style_of_result(copy);
        hint = "J shows it";
    } else if (copy->is_stopping) {
        buffer_format(&text, "Stopping the %s, and removing its unfinished files...", copy_noun(copy));
        hint = copy->quits_after ? "q leaves at once" : "";
    } else {
        describe_work(copy, &text);
    }
    int end = COLS >= 60 && !browser->viewer ? COLS - 2 - (int)strlen(hint) : COLS;
    paint_fill(y, 0, COLS, style, " ");
    paint(y, 1, end - 1, style, CUT_END, text.data);
    paint(y, end + 1, COLS - end - 1, style | A_BOLD, CUT_END, hint);
    buffer_free(&text);
}
