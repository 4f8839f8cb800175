/* Remembered results on the screen. Each is labelled in words, and never has the colour of a match. */
#include "draw.h"
#include "history.h"

#include <time.h>

#define LABEL "remembered: "
#define HOUR ((int64_t)3600)

static struct label label_age(int64_t then)
{
    static const struct {
        int64_t from, seconds;
        const char *unit;
    } units[] = { { 730 * DAY, 365 * DAY, "year" },
                  { 100 * DAY, 30 * DAY, "month" },
                  { DAY, DAY, "day" },
                  { HOUR, HOUR, "hour" } };
    int64_t age = (int64_t)time(NULL) - MAX(then, 0);
    struct label label = { "just now" };
    for (size_t i = 0; i < COUNT(units); i++) {
        int count = (int)(age / units[i].seconds);
        if (age >= units[i].from) {
            snprintf(label.text, sizeof label.text, "%d %s%s ago", count, units[i].unit, label_plural(count));
            return label;
        }
    }
    if (age >= MINUTE)
        snprintf(label.text, sizeof label.text, "%d min ago", (int)(age / MINUTE));
    else if (age < -MINUTE) /* a clock was wrong */
        snprintf(label.text, sizeof label.text, "%.10s", label_time(then).text);
    return label;
}

static attr_t style_of(const struct recollection *recollection)
{
    const struct history_entry *entry = remembered_entry(recollection->stored);
    if (recollection->files == FILES_CHANGED)
        return paint_status_style(STATUS_UNLISTED);
    if (history_is_adverse(entry))
        return paint_status_style(STATUS_MISMATCH) & ~A_BOLD;
    return A_NORMAL;
}

/* With no room for the label, the tense says that it is remembered. */
static void draw_short(const struct history_columns *at, attr_t style,
                       const struct recollection *recollection)
{
    const struct history_entry *entry = remembered_entry(recollection->stored);
    int width = at->end - at->verdict_x;
    char *text = recollection->files == FILES_CHANGED
                     ? xstrdup(width >= 13 ? "changed since" : "has changed")
                     : xformat("was %s, %s", history_word(entry), label_age(entry->finished_at).text);
    if ((int)strlen(text) > width)
        text[strcspn(text, ",")] = '\0';
    paint(at->y, at->verdict_x, width, style, CUT_END, text);
    free(text);
}

bool history_draw_row(const struct browser *browser, const struct node *node, struct history_columns at)
{
    struct recollection recollection = history_recollection_of(browser, node);
    if (!recollection.stored || !history_fills_row(browser, node))
        return false;
    attr_t style = at.is_current ? A_REVERSE : style_of(&recollection);
    if (at.type_x == at.verdict_x) {
        draw_short(&at, style, &recollection);
        return true;
    }
    const struct history_entry *entry = remembered_entry(recollection.stored);
    char *text = recollection.files == FILES_CHANGED
                     ? xstrdup("changed since")
                     : xformat("%s, %s", history_word(entry), label_age(entry->finished_at).text);
    int label_width = (int)strlen(LABEL);
    int x = MAX(MIN(at.verdict_x, at.end - (int)strlen(text)), at.type_x + label_width);
    paint(at.y, x - label_width, label_width, at.is_current ? A_REVERSE : A_DIM, CUT_END, LABEL);
    paint(at.y, x, at.end - x, style, CUT_END, text);
    free(text);
    return true;
}

static const char *describe_files(const struct browser *browser, const struct recollection *recollection)
{
    switch (recollection->files) {
    case FILES_NOT_COMPARED:
        return "Looking for changes to names, sizes and times...";
    case FILES_SAME:
        return "No name, size or time has changed since. No data was read now.";
    case FILES_CHANGED:
        return "Files have been changed, added or removed since, so verify it again.";
    default:
        return browser->view.delivery->is_on_server
                   ? "The server was not asked whether files have changed since."
                   : "Whether files have changed since is not known.";
    }
}

static void describe_entry(const char *heading, const struct history_entry *entry, attr_t style,
                           struct lines *lines)
{
    struct buffer text = { 0 };
    buffer_format(&text, "%s %s (%s): ", heading, label_age(entry->finished_at).text,
                  label_time(entry->finished_at).text);
    history_describe(entry, &text);
    lines_add(lines, style, text.data);
    buffer_free(&text);
}

void history_describe_row(const struct browser *browser, const struct node *node, struct lines *lines)
{
    struct recollection recollection = history_recollection_of(browser, node);
    const struct remembered *stored = recollection.stored;
    if (!stored)
        return;
    /* The record of the live result would only repeat it. */
    if (!history_fills_row(browser, node) && !stored->own.decision.kind &&
        remembered_entry(stored)->finished_at >= browser->deliveries.items[0]->started_at)
        return;
    if (stored->failure.token) {
        char *heading = xformat("Remembered: a check of %s found a problem in here", stored->failure.place);
        describe_entry(heading, &stored->failure, style_of(&recollection), lines);
        free(heading);
    }
    if (stored->own.token)
        describe_entry("Remembered from a check", &stored->own,
                       stored->failure.token ? A_NORMAL : style_of(&recollection), lines);
    lines_add(lines, recollection.files == FILES_CHANGED ? style_of(&recollection) : A_NORMAL,
              describe_files(browser, &recollection));
}
