#include "form.h"

#include "keys.h"

int form_plain_key(int key)
{
    static const char letters[] = "hjklgGq";
    static const int keys[] = { KEY_LEFT, KEY_DOWN, KEY_UP, KEY_RIGHT, KEY_HOME, KEY_END, ESCAPE };
    const char *letter = key > 0 && key <= INT8_MAX ? strchr(letters, key) : NULL;
    return letter ? keys[letter - letters] : key;
}

void form_move_cursor(size_t *cursor, size_t count, int key)
{
    size_t last = MAX(count, 1) - 1;
    *cursor = MIN(*cursor, last);
    if (key == KEY_DOWN || key == KEY_END)
        *cursor = key == KEY_END ? last : MIN(*cursor + 1, last);
    else if (key == KEY_UP || key == KEY_HOME)
        *cursor = key == KEY_HOME || !*cursor ? 0 : *cursor - 1;
}

size_t form_next_choice(size_t choice, size_t count, bool back)
{
    return (choice + (back ? count - 1 : 1)) % count;
}

size_t form_first_shown(size_t cursor, size_t count, int height)
{
    size_t end = MIN(cursor + 1 + (height > 2), count);
    return end - MIN(end, (size_t)height);
}

attr_t form_start_row(struct box list, int y, bool current)
{
    attr_t style = current ? A_REVERSE : A_NORMAL;
    paint_fill(y, list.x, list.width, style, " ");
    paint(y, list.x, list.width, style, CUT_END, current ? ">" : " ");
    return style;
}

void form_draw_rule(struct box box, int y, const char *heading)
{
    paint_fill(y, box.x, box.width, A_DIM, paint_glyph("\u2500", "-"));
    paint_format(y, box.x, box.width, A_BOLD, "%s ", heading);
}

void form_draw_heading(struct box list, const char *name, size_t cursor, size_t count)
{
    char *heading =
        count > (size_t)list.height ? xformat("%s %zu/%zu", name, cursor + 1, count) : xstrdup(name);
    form_draw_rule(list, list.y - 1, heading);
    free(heading);
}
