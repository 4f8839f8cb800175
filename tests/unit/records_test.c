/* The record counter with every kernel that this processor runs, against table_scan and on realistic files.
 */
#include "../../src/records/scan/line_scan.h"
#include "records_files.h"
#include "sumsight/digest.h"
#include "sumsight/records.h"
#include "sumsight/table.h"

#include <inttypes.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include <cmocka.h>

#define ROOM_BYTES (4 * MIB)
#define GUARD_BYTES (64 * KIB)

static char *guard; /* pages that cannot be read, after ROOM_BYTES that can */
static uint64_t seed = 1;

static size_t below(size_t bound)
{
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(seed >> 33) % bound;
}

static struct span take_piece(struct span *rest, size_t longest)
{
    size_t length = 1 + below(longest);
    struct span piece = span_to(*rest, length);
    *rest = span_from(*rest, length);
    return (struct span){ memcpy(guard - piece.length, piece.at, piece.length), piece.length };
}

static struct record_count count_in_pieces(const char *name, struct span text, size_t longest)
{
    struct record_counter *counter = record_counter_new(span_of(name));
    while (text.length)
        record_counter_add(counter, take_piece(&text, longest));
    return record_counter_finish(counter);
}

static struct label describe(struct record_count count)
{
    static const char *const formats[] = { "binary", "other", "lines", "table", "json" };
    static const char *const cuts[] = { "", " quotes", " fields", " json", " width" };
    struct buffer text = { 0 };
    buffer_text(&text, formats[count.format]);
    if (count.format >= RECORDS_LINES)
        buffer_format(&text, " %" PRId64 "+%d+%d%s", count.records - count.headers - count.trailers,
                      count.headers, count.trailers, count.may_have_header ? "?" : "");
    if (count.trailer_count >= 0)
        buffer_format(&text, " =%" PRId64, count.trailer_count);
    struct label label;
    snprintf(label.text, sizeof label.text, "%s%s", text.data, cuts[count.cut]);
    buffer_free(&text);
    return label;
}

/* Also checks that the size of the pieces makes no difference. */
static struct record_count count_of(const char *name, struct span text)
{
    struct record_count whole = count_in_pieces(name, text, ROOM_BYTES);
    for (size_t longest = text.length < KIB ? 1 : 100; longest < 20 * KIB; longest *= 12) {
        struct record_count count = count_in_pieces(name, text, longest);
        assert_string_equal(describe(count).text, describe(whole).text);
        assert_int_equal(count.lines, whole.lines);
        assert_int_equal(count.lacks_line_end, whole.lacks_line_end);
        assert_int_equal(count.header_hash, whole.header_hash);
    }
    return whole;
}

static struct span span_of_buffer(struct buffer *text)
{
    return (struct span){ buffer_string(text), text->length };
}

static void expect(const char *name, struct buffer *text, const char *expected)
{
    assert_string_equal(describe(count_of(name, span_of_buffer(text))).text, expected);
}

static void repeat(struct buffer *text, const char *part, size_t times)
{
    for (size_t i = 0; i < times; i++)
        buffer_text(text, part);
}

static void realistic_files(void **state)
{
    (void)state;
    size_t wrong = 0;
    for (size_t i = 0; i < COUNT(files); i++) {
        struct label found = describe(count_of(files[i].name, files[i].text));
        if (strcmp(found.text, files[i].expected) != 0) {
            print_error("%s\n-> %s, not %s\n\n", files[i].text.at, found.text, files[i].expected);
            wrong++;
        }
    }
    assert_int_equal(wrong, 0);
}

static void lines_and_columns(void **state)
{
    (void)state;
    struct record_count plain = count_of("a.csv", span_of("id,name\n1,\"a\nb\"\n\n2,c"));
    assert_int_equal(plain.lines, 5);
    assert_true(plain.lacks_line_end);
    assert_int_equal(plain.columns, 2);
    struct record_count saved = count_of("b.csv", span_of("\xef\xbb\xbf\"id\";\"name\";\r1;a;\r\032"));
    assert_int_equal(saved.lines, 2);
    assert_false(saved.lacks_line_end);
    assert_int_equal(saved.header_hash, plain.header_hash);
    assert_int_equal(count_of("c.csv", span_of("#id,name\n1,a\n")).header_hash, plain.header_hash);
    assert_int_not_equal(count_of("d.csv", span_of("name,id\na,1\n")).header_hash, plain.header_hash);
    assert_int_equal(count_of("e.csv", span_of("1,a\n2,b\n")).header_hash, 0);
}

static void what_comes_long_after_the_head(void **state)
{
    (void)state;
    struct buffer text = { 0 };
    repeat(&text, "# a comment\n", 2000);
    buffer_text(&text, "id|name|amount\n");
    repeat(&text, "1|Ann|1.50\n", 3000);
    buffer_text(&text, "2|\"Big Joe|2.00\n");
    repeat(&text, "3|Cy|9.00\n", 3000);
    expect("a.psv", &text, "table 6001+2001+0");
    buffer_text(&text, "TRAILER|6001|\n");
    repeat(&text, "||\r\n", 5000);
    expect("a.psv", &text, "table 6001+2001+1 =6001");
    buffer_text(&text, "4|Di");
    memset(buffer_extend(&text, 30000), 0, 30000);
    expect("a.psv", &text, "table 11003+2001+0 fields");
    buffer_free(&text);
}

static void lines_of_any_length(void **state)
{
    (void)state;
    struct buffer text = { 0 };
    buffer_text(&text, "id,note\n1,a\n2,\"");
    repeat(&text, "a long value, of many lines\n", 40000);
    expect("a.csv", &text, "table 2+1+0 quotes");
    buffer_text(&text, "\"\n3,c\nT,3\n");
    expect("a.csv", &text, "table 3+1+1 =3");
    buffer_cut(&text, 0);
    repeat(&text, EVENTS, 200);
    buffer_text(&text, "{\"v\":\"");
    repeat(&text, "long", 9000);
    expect("a.jsonl", &text, "json 401+0+0 json");
    buffer_text(&text, "\"}");
    expect("a.jsonl", &text, "json 401+0+0");
    buffer_free(&text);
}

static void add_noise(struct buffer *text, const char *specials, size_t length)
{
    size_t spacing = 1 + below(40);
    for (size_t i = 0; i < length; i++)
        buffer_char(text, (char)(below(spacing) ? 'x' : specials[below(strlen(specials))]));
}

static int64_t records_by_table_scan(struct span text, bool *is_open)
{
    struct record row = { 0 };
    int64_t records = 0;
    enum scan_result result;
    for (; (result = table_scan(text, true, ',', &row)) == SCAN_RECORD;
         text = span_from(text, row.raw.length + row.line_end.length))
        records += row.raw.length > 0;
    free(row.cells.items);
    *is_open = result == SCAN_UNCLOSED_QUOTE;
    return records + *is_open;
}

static void a_scan_of_noise_agrees_with_table_scan(void **state)
{
    (void)state;
    static const char *const specials[] = { ",,\n\r\"\" ", ",\n\"\"\\\\ ", ",,\n\"     ", ",\"" };
    struct buffer text = { 0 };
    for (int round = 0; round < 4000; round++) {
        buffer_cut(&text, 0);
        add_noise(&text, specials[below(COUNT(specials))], below(1500));
        struct line_scan scan = line_scan_start(0, ',', '\n'), by_bytes = scan;
        struct span whole = span_of_buffer(&text);
        for (struct span rest = whole; rest.length;)
            line_scan_add(&scan, take_piece(&rest, 700));
        line_scan_bytes(&by_bytes, whole);
        assert_int_equal(scan.line_ends, table_count_byte(whole, '\n'));
        assert_int_equal(scan.inner_lines, by_bytes.inner_lines);
        assert_int_equal(scan.first_inner_end, by_bytes.first_inner_end);
        assert_int_equal(scan.has_escapes, by_bytes.has_escapes);
        if (scan.has_escapes)
            continue;
        bool is_open;
        assert_int_equal(scan.filled_lines - scan.inner_lines, records_by_table_scan(whole, &is_open));
        assert_int_equal(scan.in_quotes, is_open);
    }
    buffer_free(&text);
}

static void add_random_row(struct buffer *text, size_t key, size_t width, char delimiter)
{
    static const char *const parts[] = { "word", "T", "END", " ", ", ", "\"", "\n", "\r\n", "5", "x y" };
    struct buffer value = { 0 };
    buffer_format(text, "%zu", key);
    for (size_t column = 1; column < width; column++) {
        buffer_cut(&value, 0);
        for (size_t i = below(5); i > 0; i--)
            buffer_text(&value, parts[below(COUNT(parts))]);
        buffer_char(text, delimiter);
        table_write_field(text, span_of_buffer(&value), delimiter);
    }
    buffer_free(&value);
}

static void written_tables_count_as_written(void **state)
{
    (void)state;
    struct buffer text = { 0 }, expected = { 0 };
    for (int round = 0; round < 300; round++) {
        size_t width = 2 + below(6), rows = 1 + below(below(4) ? 20 : 1500), stated = rows + below(2) * 17;
        const char delimiter = ",;\t|"[below(4)], *end = below(2) ? "\n" : "\r\n";
        bool has_trailer = below(2);
        buffer_cut(&text, 0);
        for (size_t column = 0; column < width; column++)
            buffer_format(&text, "%.*sfield%c", column > 0, &delimiter, (char)('a' + column));
        for (size_t row = 0; row < rows; row++) {
            buffer_text(&text, end);
            add_random_row(&text, row, width, delimiter);
        }
        if (has_trailer)
            buffer_format(&text, "%sTRAILER%c%zu", end, delimiter, stated);
        repeat(&text, end, below(3));
        buffer_cut(&expected, 0);
        buffer_format(&expected, "table %zu+1+%d", rows, has_trailer);
        if (has_trailer)
            buffer_format(&expected, " =%zu", stated);
        expect("a.csv", &text, expected.data);
    }
    buffer_free(&text);
    buffer_free(&expected);
}

int main(void)
{
    static const char *const kernels[] = { "avx512", "avx2", "portable" };
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(realistic_files),
        cmocka_unit_test(lines_and_columns),
        cmocka_unit_test(what_comes_long_after_the_head),
        cmocka_unit_test(lines_of_any_length),
        cmocka_unit_test(a_scan_of_noise_agrees_with_table_scan),
        cmocka_unit_test(written_tables_count_as_written),
    };
    char *room =
        mmap(NULL, ROOM_BYTES + GUARD_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED || mprotect(room + ROOM_BYTES, GUARD_BYTES, PROT_NONE))
        return 1;
    guard = room + ROOM_BYTES;
    int failed = 0;
    for (size_t i = 0; i < COUNT(kernels); i++)
        if (kernel_choose(kernels[i], &(struct error){ 0 }))
            failed += cmocka_run_group_tests_name(kernels[i], tests, NULL, NULL);
    return failed;
}
