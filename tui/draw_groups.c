/* Words for the rows that stand for several files: a folded folder, a notice and a gap. */
#include "draw.h"

static void describe_fold(const struct delivery *delivery, const struct fold *fold, struct lines *lines)
{
    struct buffer text = { 0 };
    struct label count = label_count((int64_t)fold->count);
    buffer_format(&text, "%s: ", draw_status_word(delivery, fold->status));
    if (fold->status == STATUS_UNLISTED)
        buffer_format(&text, "all %s files in this folder", count.text);
    else if (fold->is_absent)
        buffer_format(&text, "the folder is not there, and %s files in it are missing", count.text);
    else
        buffer_format(&text, "none of the %s files that belong in this folder is there", count.text);
    lines_add(lines, paint_status_style(fold->status), text.data);
    if (fold->renamed_to) {
        buffer_cut(&text, 0);
        if (fold->renamed_count == fold->count)
            buffer_format(&text, "It was renamed to %s, which has the content of all of them.",
                          fold->renamed_to);
        else
            buffer_format(&text, "%s has the content of %s of them.", fold->renamed_to,
                          label_count((int64_t)fold->renamed_count).text);
        lines_add(lines, A_NORMAL, text.data);
    }
    lines_add(lines, A_DIM, "Enter lists the files. Space marks all of them.");
    buffer_free(&text);
}

static void describe_notice(const struct notice *notice, struct lines *lines)
{
    struct buffer text = { 0 };
    buffer_format(&text, "%s: ", notice_kind_name(notice->topic.kind));
    notice_text(notice, &text);
    lines_add(lines, paint_status_style(STATUS_UNLISTED), text.data);
    buffer_cut(&text, 0);
    if (notice->tally.count)
        path_tally_describe(&notice->tally, TALLY_PATH_LIMIT, &text);
    lines_add(lines, A_NORMAL, buffer_string(&text));
    buffer_free(&text);
}

static void describe_gap(const struct gap *gap, struct lines *lines)
{
    struct buffer text = { 0 };
    buffer_text(&text, "gap: ");
    notice_text(&(struct notice){ gap->topic, { (int64_t)gap->count } }, &text);
    buffer_text(&text, " here");
    if (gap->count > 1)
        buffer_format(&text, ", %s %s %s", gap->names[0], gap->count > 2 ? "to" : "and",
                      gap->names[gap->count - 1]);
    lines_add(lines, paint_status_style(STATUS_UNLISTED), text.data);
    lines_add(lines, A_NORMAL,
              "No list names it: only the other names suggest it. Unless it was a holiday or the like, ask "
              "for it; e writes a note for the vendor.");
    buffer_free(&text);
}

void draw_describe_current(struct browser *browser, bool in_full, struct lines *lines)
{
    const struct view *view = &browser->view;
    struct row row = view_row_at(view, view->cursor);
    if (row.node)
        draw_describe_row(browser, row.node, in_full, lines);
    if (row.fold && in_full)
        lines_add(lines, A_BOLD, row.fold->path);
    if (row.fold)
        describe_fold(view->delivery, row.fold, lines);
    if (row.notice)
        describe_notice(row.notice, lines);
    if (row.gap)
        describe_gap(row.gap, lines);
}

char *draw_row_name(const struct view *view, struct row row)
{
    struct buffer name = { 0 };
    if (row.node) {
        node_path(&name, row.node, view_is_flat(view) ? NULL : row.node->parent);
        buffer_text(&name, row.node->kind == NODE_FOLDER ? "/" : "");
    } else if (row.fold) {
        buffer_text(&name, view_is_flat(view) ? row.fold->path : row.fold->name);
    } else if (row.gap) {
        node_path(&name, row.gap->row, view_is_flat(view) ? NULL : row.gap->row->parent);
    } else if (row.notice) {
        notice_text(row.notice, &name);
    }
    return buffer_string(&name);
}
