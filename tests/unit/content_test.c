/* Properties of the windows onto seeded random files, plain and compressed. */
#include "sumsight/content.h"
#include "sumsight/width.h"

#include <locale.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include <cmocka.h>

#define ROUNDS 16
#define FILE_BYTES (150 * KIB) /* more than two blocks of the cache */

static uint64_t seed = 1;

static size_t below(size_t bound)
{
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(seed >> 33) % bound;
}

struct sample {
    struct buffer bytes;
    char *folder, *path;
    struct tree *tree;
    struct content_control control;
    struct file_content *content;
    struct window window;
    int width, height;
};

static void show(struct sample *sample, enum content_action action, int64_t amount, const char *pattern)
{
    window_free(&sample->window);
    struct content_request request = { action, amount, pattern, sample->width, sample->height };
    assert_true(content_show(sample->content, &request, &sample->window));
}

static void open_sample(struct sample *sample, const char *name, enum content_mode mode)
{
    struct error err;
    sample->folder = xstrdup("content-XXXXXX");
    assert_non_null(mkdtemp(sample->folder));
    sample->path = path_join(sample->folder, name);
    gzFile file = gzopen(sample->path, below(2) ? "wb1" : "wbT"); /* T writes it as it is */
    assert_int_equal(gzwrite(file, sample->bytes.data, (unsigned)sample->bytes.length), sample->bytes.length);
    assert_int_equal(gzclose(file), Z_OK);
    sample->tree = tree_open(sample->folder, &(struct tree_options){ 0 }, &err);
    sample->content = content_new(sample->tree, tree_find(sample->tree, name), &(struct content_options){ 0 },
                                  &sample->control);
    sample->width = 30 + (int)below(200);
    sample->height = 20 + (int)below(60);
    show(sample, CONTENT_SCROLL, 0, NULL);
    for (int i = 0; i < 2 && sample->window.mode != mode; i++)
        show(sample, CONTENT_NEXT_MODE, 0, NULL);
    assert_int_equal(sample->window.mode, mode);
    show(sample, CONTENT_GO_TO_START, 0, NULL);
}

static void close_sample(struct sample *sample)
{
    window_free(&sample->window);
    content_close(sample->content);
    tree_close(sample->tree);
    assert_int_equal(unlink(sample->path) || rmdir(sample->folder), 0);
    free(sample->path);
    free(sample->folder);
    buffer_free(&sample->bytes);
}

/* Short lines, and some around the lengths at which long ones are divided. */
static void add_awkward_text(struct buffer *out)
{
    static const char *const parts[] = { "a",    "word ", "\u540d", "\u00e9",  "\U0001f600",
                                         "\xff", "\x80",  "\x1b",   "\"quote", "Needle",
                                         ",",    "\t",    "e\u0301" };
    buffer_text(out, "a,b\n");
    while (out->length < FILE_BYTES) {
        size_t end = out->length + (below(30) ? below(150) : 4096 * (1 + below(3)) - 8 + below(16));
        while (out->length < end)
            buffer_text(out, parts[below(COUNT(parts))]);
        buffer_text(out, below(4) ? "\n" : "\r\n");
    }
    buffer_cut(out, out->length - below(3));
}

static int64_t line_at(const struct sample *sample, int64_t offset)
{
    int64_t line = 1;
    const char *end = sample->bytes.data + offset;
    for (const char *at = sample->bytes.data; (at = memchr(at, '\n', (size_t)(end - at))); at++)
        line++;
    return line;
}

static void check_text_row(const struct sample *sample, const struct window_row *row)
{
    int width = sample->window.label_width + 1;
    for (size_t i = 0; i < row->cell_count; i++) {
        const char *text = sample->window.cells.items[row->first_cell + i].text;
        assert_true(text_is_utf8(span_of(text)) && !strpbrk(text, "\x1b\t\r\n"));
        width += width_of_text(text);
    }
    assert_true(width <= sample->width);
    if (row == sample->window.rows.items && (!row->offset || sample->bytes.data[row->offset - 1] == '\n'))
        assert_int_equal(strtoll(row->label.text, NULL, 10), line_at(sample, row->offset));
}

/* Pages from the top to the end, and returns for each offset whether a row starts there. */
static bool *page_down(struct sample *sample)
{
    bool *starts = xcalloc(sample->bytes.length + 1, sizeof *starts);
    int64_t reached = sample->window.rows.items[0].offset;
    for (;; show(sample, CONTENT_SCROLL, (int64_t)sample->window.rows.count, NULL)) {
        assert_true(sample->window.rows.items[0].offset <= reached);
        EACH (i, sample->window.rows) {
            const struct window_row *row = &sample->window.rows.items[i];
            assert_true(row->end > row->offset && (!i || row->offset == row[-1].end));
            starts[row->offset] = true;
            reached = row->end;
            if (sample->window.mode == CONTENT_TEXT)
                check_text_row(sample, row);
        }
        if (sample->window.end)
            break;
    }
    assert_int_equal(reached, sample->bytes.length);
    bool is_cut = sample->window.mode != CONTENT_HEX && sample->bytes.data[reached - 1] != '\n';
    assert_int_equal(sample->window.end, is_cut ? WINDOW_END_IN_LINE : WINDOW_END);
    return starts;
}

static void check_both_directions(struct sample *sample)
{
    int64_t first = sample->window.rows.items[0].offset;
    bool *starts = page_down(sample);
    show(sample, CONTENT_GO_TO_END, 0, NULL);
    for (int64_t top = (int64_t)sample->bytes.length; top > first;
         show(sample, CONTENT_SCROLL, -(int64_t)sample->window.rows.count, NULL)) {
        const struct window *window = &sample->window;
        assert_true(window->rows.items[0].offset < top &&
                    window->rows.items[window->rows.count - 1].end >= top);
        EACH (i, window->rows)
            assert_true(starts[window->rows.items[i].offset]);
        top = window->rows.items[0].offset;
    }
    free(starts);
}

static void every_byte_is_in_the_same_row_from_either_end(void **state)
{
    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        struct sample sample = { 0 };
        add_awkward_text(&sample.bytes);
        open_sample(&sample, "awkward.csv",
                    round % 8 == 7 ? CONTENT_HEX
                    : round % 4    ? CONTENT_TEXT
                                   : CONTENT_TABLE);
        check_both_directions(&sample);
        close_sample(&sample);
    }
}

static void quoted_line_breaks_are_found_from_the_end(void **state)
{
    (void)state;
    static const char *const values[] = {
        "plain", "", "\"a,b\"", "\"one\ntwo\"", "\"say \"\"x\"\"\n\n\"", "\"1,2,3\n4,5,6\nend\""
    };
    for (int round = 0; round < 3; round++) {
        struct sample sample = { 0 };
        buffer_text(&sample.bytes, "id,left,right\n0,a,b\n");
        for (int id = 1; sample.bytes.length < 3 * FILE_BYTES; id++)
            buffer_format(&sample.bytes, "%d,%s,%s\n", id, values[below(COUNT(values))],
                          values[below(COUNT(values))]);
        open_sample(&sample, "rows.csv", CONTENT_TABLE);
        check_both_directions(&sample);
        close_sample(&sample);
    }
}

static bool marks(const struct window *window, int64_t offset)
{
    EACH (i, window->rows) {
        const struct window_row *row = &window->rows.items[i];
        for (size_t k = 0; row->offset <= offset && offset < row->end && k < row->cell_count; k++)
            if (window->cells.items[row->first_cell + k].is_marked)
                return true;
    }
    return false;
}

static void a_search_finds_each_match_once(void **state)
{
    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        struct sample sample = { 0 };
        add_awkward_text(&sample.bytes);
        const int64_t places[] = { (int64_t)below(100), 65536 - round % 8, 70000, 131072 - round % 8 };
        for (size_t i = 0; i < COUNT(places); i++)
            memcpy(sample.bytes.data + places[i], "wAnTed", 6);
        open_sample(&sample, "text", round % 4 ? CONTENT_TEXT : CONTENT_HEX);
        for (size_t i = 0; i <= COUNT(places); i++) {
            show(&sample, CONTENT_FIND_NEXT, 0, "want\\x65d");
            assert_true(i < COUNT(places) ? marks(&sample.window, places[i]) : sample.window.failure != NULL);
        }
        show(&sample, CONTENT_FIND_PREVIOUS, 0, "Wanted");
        assert_non_null(sample.window.failure);
        for (size_t i = COUNT(places) - 1; i-- > 0;) {
            show(&sample, CONTENT_FIND_PREVIOUS, 0, "wAnTed");
            assert_true(marks(&sample.window, places[i]));
        }
        close_sample(&sample);
    }
}

int main(void)
{
    setlocale(LC_CTYPE, "C.UTF-8");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_byte_is_in_the_same_row_from_either_end),
        cmocka_unit_test(quoted_line_breaks_are_found_from_the_end),
        cmocka_unit_test(a_search_finds_each_match_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
