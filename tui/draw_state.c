/* The whole delivery at a glance: the strip, the totals, and the closing line. */
#include "draw.h"

/* Each state has a shape of its own, so the strip reads without colour. */
static const struct {
    enum status status;
    const char *unicode, *ascii;
} shades[] = {
    { STATUS_MATCH, "\u2588", "#" }, { STATUS_MISMATCH, "X", "X" },      { STATUS_MISSING, "?", "?" },
    { STATUS_ERROR, "!", "!" },      { STATUS_UNLISTED, "\u2592", "-" }, { STATUS_SKIPPED, "\u2500", "_" },
    { STATUS_NONE, "\u2593", "=" },  { STATUS_PENDING, "\u00b7", "." },
};

static bool is_working(const struct delivery *delivery)
{
    return delivery->progress.phase != PHASE_IDLE;
}

static void draw_sparkline(const struct browser *browser, int y, int x)
{
    static const char *const bars[][2] = { { "\u2581", "_" }, { "\u2582", "_" }, { "\u2583", "." },
                                           { "\u2584", "." }, { "\u2585", "-" }, { "\u2586", "-" },
                                           { "\u2587", "^" }, { "\u2588", "^" } };
    double peak = 1;
    for (size_t i = 0; i < RATE_SAMPLES; i++)
        peak = MAX(peak, browser->rates[i]);
    for (int i = 0; i < RATE_SAMPLES; i++) {
        size_t level = (size_t)(browser->rates[i] / peak * 7.49);
        paint(y, x + i, 1, A_DIM, CUT_END, paint_glyph(bars[level][0], bars[level][1]));
    }
}

static void draw_strip(const struct browser *browser, int y)
{
    const struct progress *progress = &browser->view.delivery->progress;
    bool spark = is_working(browser->view.delivery) && COLS >= 60;
    int width = COLS - 2 - (spark ? RATE_SAMPLES + 2 : 0), cells[COUNT(shades)], used = 0;
    /* STATUS_NONE stands for the part of the pending files that has been read. */
    int64_t pending = progress->totals.bytes[STATUS_PENDING];
    int64_t begun = MAX(pending - (progress->bytes_to_read - progress->bytes_read), 0) *
                    (progress->phase >= PHASE_READING && !browser->view.delivery->options.on_demand);
    double weights[COUNT(shades)], total = 0;
    size_t largest = COUNT(shades) - 1;
    for (size_t i = 0; i < COUNT(shades); i++) {
        enum status status = shades[i].status;
        total += weights[i] =
            (double)(!status ? begun
                             : progress->totals.bytes[status] + progress->totals.files[status] -
                                   (status == STATUS_PENDING ? begun : 0));
    }
    for (size_t i = 0; i < COUNT(shades); i++) {
        used += cells[i] =
            weights[i] > 0 ? MAX((int)(weights[i] / total * width), 1) : 0; /* one bad file always shows */
        largest = weights[i] > weights[largest] ? i : largest;
    }
    cells[largest] += width - used;
    for (int i = 0, x = 1; i < (int)COUNT(shades); i++) {
        paint_fill(y, x, cells[i], paint_status_style(shades[i].status),
                   paint_glyph(shades[i].unicode, shades[i].ascii));
        x += MAX(cells[i], 0);
    }
    if (spark)
        draw_sparkline(browser, y, COLS - 1 - RATE_SAMPLES);
}

void draw_totals(const struct browser *browser, int y)
{
    const struct delivery *delivery = browser->view.delivery;
    const int64_t *files = delivery->progress.totals.files;
    int x = 1;
    for (enum status status = STATUS_MATCH; status <= STATUS_PENDING; status++) {
        const char *word = draw_status_word(delivery, status);
        if (files[status] > 0 || (status <= STATUS_MISSING && COLS >= 60))
            x = 2 + paint_format(y, x, COLS - x, files[status] > 0 ? paint_status_style(status) : A_DIM,
                                 "%s %s", label_count(files[status]).text, word);
    }
    int64_t waived = totals_waived(&delivery->progress.totals);
    if (waived)
        x = 2 + paint_format(y, x, COLS - x, A_BOLD, "(%s waived)", label_count(waived).text);
    int64_t notices = is_working(delivery) ? 0 : (int64_t)delivery_summary(delivery)->notices.count;
    char *text = xformat("%s notice%s (I)", label_count(notices).text, label_plural(notices));
    int width = (int)strlen(text), short_width = width - (int)strlen(" (I)");
    if (notices)
        paint_format(y, x, COLS - x, paint_status_style(STATUS_UNLISTED), "%.*s",
                     x + width > COLS ? short_width : width, text);
    free(text);
}

void draw_describe_progress(const struct progress *progress, double rate, struct buffer *text)
{
    if (progress->phase < PHASE_READING) {
        buffer_text(text, progress->phase == PHASE_LISTING       ? "Listing folders..."
                          : progress->phase == PHASE_SMALL_FILES ? "Reading small files..."
                                                                 : "Reading checksum files...");
        return;
    }
    int64_t left = progress->bytes_to_read - progress->bytes_read;
    buffer_format(text, "%d%%  %s of %s",
                  (int)(100.0 * (double)progress->bytes_read / (double)MAX(progress->bytes_to_read, 1)),
                  label_size(progress->bytes_read).text, label_size(progress->bytes_to_read).text);
    if (rate >= 1)
        buffer_format(text, "  %s/s  %s left", label_size((int64_t)rate).text,
                      label_duration((double)left / rate).text);
}

static void describe_work(const struct browser *browser, struct buffer *text)
{
    const struct delivery *delivery = browser->view.delivery;
    if (delivery->paused) {
        buffer_text(text, "Paused; P resumes.  ");
    } else if (browser->waiting_for.length) {
        buffer_format(text, "Waiting for %s", browser->waiting_for.data);
        return;
    }
    draw_describe_progress(&delivery->progress, delivery->paused ? 0 : browser->rate, text);
}

static void describe_result(const struct delivery *delivery, struct buffer *text)
{
    const struct summary *summary = delivery_summary(delivery);
    if (delivery->is_in_archive) {
        char *name = place_name(delivery->entered_as ? delivery->entered_as : delivery->root);
        buffer_format(text, "In %s: ", name);
        free(name);
    }
    if (summary->sample_size && !summary_exit_code(summary) && !summary->notices.count)
        summary_sample(summary, text);
    else
        summary_conclusion(summary, text);
    if (summary->decision.kind)
        buffer_format(text, " Signed off as %s by %s.", decision_name(summary->decision.kind),
                      summary->decision.by);
    if (delivery->archive_status)
        buffer_format(text, " The archive's own verdict is %s.", status_name(delivery->archive_status));
}

void draw_state(const struct browser *browser, int y)
{
    const struct delivery *delivery = browser->view.delivery;
    const struct summary *summary = delivery_summary(delivery);
    struct buffer text = { 0 };
    attr_t style = A_NORMAL;
    if (is_working(delivery) || (delivery->stalls.given_up && browser->waiting_for.length)) {
        describe_work(browser, &text);
    } else if (delivery->started || delivery->saved) {
        style = paint_status_style(summary_colour(summary)) | A_BOLD;
        describe_result(delivery, &text);
    }
    /* A long statement takes the strip's place. */
    struct lines lines = { .width = COLS - 2 };
    lines_add(&lines, style, buffer_string(&text));
    if (lines.count > 1 && !is_working(delivery)) {
        draw_totals(browser, y);
        lines_paint(&lines, 0, y + 1, 1, 2);
    } else {
        draw_strip(browser, y);
        draw_totals(browser, y + 1);
        paint(y + 2, 1, COLS - 2, style, CUT_MIDDLE, text.data);
    }
    lines_free(&lines);
    buffer_free(&text);
}
