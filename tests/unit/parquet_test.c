/* The Parquet reader, on the files in tests/parquet, on damaged copies, and on footers made byte by byte. */
#include "sumsight/parquet.h"

#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define FLIPS 2000
#define BYTES(literal) ((struct span){ literal, sizeof(literal) - 1 })

static const struct {
    const char *name;
    int64_t rows, columns, pages_with_crc;
} samples[] = {
    { "orders-611.parquet", 611, 5 },    { "orders-3.parquet", 3, 5 },      { "orders-0.parquet", 0, 5 },
    { "sites.parquet", 7, 3 },           { "types.parquet", 1, 11 },        { "nested.parquet", 12, 8 },
    { "nested-pyarrow.parquet", 12, 8 }, { "empty-pyarrow.parquet", 0, 2 }, { "crc.parquet", 200, 2, 10 },
    { "crc-v2.parquet", 200, 2, 10 },    { "_metadata", 200, 2 },           { "_common_metadata", 0, 2 },
};

/* The file under test, and what the last call said of it. */
static struct buffer file;
static struct record_count count;
static struct parquet_pages pages;
static struct error error;
static int64_t bytes_read, read_up_to, unreadable_from;

static void load(const char *name)
{
    char *path = path_join("tests/parquet", name), data[8 * KIB];
    FILE *in = fopen(path, "rb");
    assert_non_null(in);
    buffer_cut(&file, 0);
    buffer_add(&file, data, fread(data, 1, sizeof data, in));
    fclose(in);
    free(path);
}

static struct span whole(void)
{
    return (struct span){ file.data, file.length };
}

/* It gets only the bytes that it asked for, in a block of their own, where a sanitizer sees any overrun. */
static enum parquet_state count_rows(void)
{
    size_t length = (size_t)parquet_tail_bytes(whole(), (int64_t)file.length);
    length = length ? length : MIN(file.length, PARQUET_END_BYTES);
    char *tail = memcpy(xmalloc(length), file.data + file.length - length, length);
    enum parquet_state state =
        parquet_count((struct span){ tail, length }, (int64_t)file.length, &count, &error);
    free(tail);
    return state;
}

static bool read_at(void *context, int64_t offset, char *data, size_t length, struct error *err)
{
    (void)context;
    assert_in_range(offset, 0, file.length - length);
    read_up_to =
        offset < read_up_to ? INT64_MAX : offset + (int64_t)length; /* it stays there after a step back */
    bytes_read += (int64_t)length;
    memcpy(data, file.data + offset, length);
    return !unreadable_from || offset + (int64_t)length <= unreadable_from || FAIL(err, 0, "no answer");
}

static enum parquet_state check_pages(void)
{
    bytes_read = read_up_to = 0;
    return parquet_check_pages(whole(), (int64_t)file.length, &(struct parquet_input){ read_at }, &pages,
                               &error);
}

static uint64_t hash_of(const char *name)
{
    load(name);
    assert_int_equal(count_rows(), PARQUET_SOUND);
    return count.header_hash;
}

static void assert_fields(const char *name, const char *expected)
{
    struct parquet_schema schema;
    struct buffer text = { 0 };
    load(name);
    assert_int_equal(parquet_schema_read(whole(), (int64_t)file.length, &schema, &error), PARQUET_SOUND);
    parquet_schema_totals(&schema, &text);
    EACH (i, schema.fields)
        buffer_format(&text, "; %s %s%s", schema.fields.items[i].path, schema.fields.items[i].type.text,
                      schema.fields.items[i].is_optional ? "" : "!");
    assert_string_equal(text.data, expected);
    buffer_free(&text);
    parquet_schema_free(&schema);
}

static void samples_are_sound(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT(samples); i++) {
        load(samples[i].name);
        assert_true(parquet_has_signature(whole()));
        assert_int_equal(count_rows(), PARQUET_SOUND);
        assert_int_equal(count.format, RECORDS_PARQUET);
        assert_int_equal(count.records, samples[i].rows);
        assert_int_equal(count.columns, samples[i].columns);
        assert_int_equal(check_pages(), PARQUET_SOUND);
        assert_int_equal(pages.with_crc, samples[i].pages_with_crc);
        assert_true(read_up_to < INT64_MAX);
    }
}

static void text_has_no_signature(void **state)
{
    (void)state;
    assert_false(parquet_has_signature(span_of("PARENT_ID,NAME\r\n1,a\r\n")));
    assert_false(parquet_has_signature(span_of("PAR1\tPAR2\n")));
    assert_false(parquet_has_signature(span_of("PAR")));
}

static void hash_follows_the_columns(void **state)
{
    (void)state;
    uint64_t orders = hash_of("orders-0.parquet");
    assert_true(orders == hash_of("orders-611.parquet") && orders != hash_of("sites.parquet"));
    assert_true(hash_of("nested.parquet") == hash_of("nested-pyarrow.parquet"));
    /* Another name, and then binary in place of string: the byte after a name starts its annotation. */
    for (size_t at = 0; at <= 9; at += 9) {
        load("orders-0.parquet");
        file.data[span_find(whole(), "customer") + at] ^= 1;
        assert_int_equal(count_rows(), PARQUET_SOUND);
        assert_true(count.header_hash != orders);
    }
}

static void schemas_are_described(void **state)
{
    (void)state;
    assert_fields("orders-611.parquet",
                  "611 records, 5 columns, 1 row group; id int64; customer string; day date; "
                  "amount decimal(9,2); placed timestamp(us)");
    assert_fields("_metadata",
                  "200 records in other files, 2 columns, 2 row groups; id int32!; sensor string");
    assert_fields("types.parquet",
                  "1 record, 11 columns, 1 row group; flag boolean; tiny int8; huge uint64; ratio float; "
                  "exact decimal(38,10); opens time(us); sent timestamp(us,UTC); raw binary; key uuid; "
                  "wait interval; gr\u00f6\u00dfe\\x1b[2J int32");
    assert_fields(
        "nested.parquet",
        "12 records, 8 columns, 1 row group; id int64; tags list; tags[] string; address struct; "
        "address.city string; address.zip int32; scores map; scores[].key string!; scores[].value double; "
        "grid list; grid[] list; grid[][] int64; points list; points[] struct; points[].x int64");
}

static void every_truncation_is_cut(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT(samples); i++)
        for (load(samples[i].name); file.length;) {
            buffer_cut(&file, file.length - 1);
            assert_int_equal(count_rows(), PARQUET_CUT);
        }
}

static void any_lost_byte_is_noticed(void **state)
{
    (void)state;
    static const char *const names[] = { "orders-611.parquet", "crc.parquet", "crc-v2.parquet" };
    for (size_t i = 0; i < COUNT(names); i++) {
        load(names[i]);
        size_t data_end = file.length - (size_t)parquet_tail_bytes(whole(), (int64_t)file.length);
        for (size_t at = 4; at < data_end; at += 7) {
            load(names[i]);
            memmove(file.data + at, file.data + at + 1, --file.length - at);
            assert_int_equal(count_rows(), PARQUET_DAMAGED);
            assert_string_equal(error.text,
                                "lacks at least 1 byte of the data that its Parquet footer lists");
        }
    }
}

/* A flip may hit a byte that nothing checks, but must not change the count of a file that holds rows. */
static void flips_never_change_the_count(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (size_t i = 0; i < COUNT(samples); i++) {
        load(samples[i].name);
        for (int flip = 0; flip < FLIPS; flip++) {
            seed = seed * 6364136223846793005U + 1442695040888963407U;
            uint8_t *byte = (uint8_t *)file.data + (seed >> 33) % file.length, before = *byte;
            *byte ^= (uint8_t)(1 + (seed >> 20) % 255);
            if (count_rows() == PARQUET_SOUND)
                assert_int_equal(count.records, samples[i].rows);
            assert_int_not_equal(check_pages(), PARQUET_READ_FAILED);
            *byte = before;
        }
    }
}

static void a_failed_crc_names_its_page(void **state)
{
    (void)state;
    static const char *const names[] = { "crc.parquet", "crc-v2.parquet" };
    for (size_t i = 0; i < COUNT(names); i++) {
        load(names[i]);
        char *ids = memmem(file.data, file.length, "\xa0\0\0\0\xa1\0\0\0", 8);
        ids[1] = 1;
        assert_int_equal(count_rows(), PARQUET_SOUND);
        assert_int_equal(check_pages(), PARQUET_DAMAGED);
        assert_string_equal(error.text,
                            "has a Parquet page that fails its CRC: page 2 of column id in row group 2");
        file.data[span_find(whole(), "sensor 1")] = 'S';
        assert_int_equal(check_pages(), PARQUET_DAMAGED);
        assert_non_null(strstr(error.text, "page 1 of column sensor in row group 1"));
    }
}

static void a_failed_read_is_no_damage(void **state)
{
    (void)state;
    load("crc.parquet");
    unreadable_from = 500;
    assert_int_equal(check_pages(), PARQUET_READ_FAILED);
    assert_string_equal(error.text, "no answer");
    unreadable_from = 0;
}

/* What follows is in Thrift's compact protocol: a field starts with its id's increase and its type, in one
 * byte. */

static void add(struct span bytes)
{
    buffer_add(&file, bytes.at, bytes.length);
}

static void add_varint(uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        buffer_char(&file, (char)(value | 0x80));
    buffer_char(&file, (char)value);
}

static void add_number(const char *field, int64_t value)
{
    buffer_text(&file, field);
    add_varint((uint64_t)value * 2);
}

static void start_file(void)
{
    buffer_cut(&file, 0);
    buffer_text(&file, "PAR1");
}

/* A data page with no CRC. `filler` lengthens its header with an unknown field. */
static void add_page(int64_t values, size_t body_bytes, size_t filler)
{
    add_number("\x15", 0);
    add_number("\x25", (int64_t)body_bytes);
    add_number("\x2c\x15", values);
    add(BYTES("\0\xf8"));
    add_varint(filler);
    memset(buffer_extend(&file, filler + 1 + body_bytes), 0, filler + 1 + body_bytes);
}

struct recipe {
    int64_t stated_rows, rows; /* with no rows, it has no row group */
    size_t groups, columns;    /* the first are nested, and hold the second */
    struct span chunk_fields, file_fields;
};

static void add_row_groups(struct recipe recipe, size_t data_end)
{
    buffer_text(&file, recipe.rows ? "\x19\x1c\x19\x1c" : "\x19\x0c");
    if (!recipe.rows)
        return;
    add_number("\x3c\x56", recipe.rows);
    add_number("\x26", (int64_t)data_end - 4);
    add(BYTES("\x26\x08\0"));
    if (recipe.chunk_fields.length)
        add(recipe.chunk_fields);
    buffer_char(&file, 0);
    add_number("\x26", recipe.rows);
    buffer_char(&file, 0);
}

static void add_footer(struct recipe recipe)
{
    size_t start = file.length;
    buffer_text(&file, "\x29\xfc");
    add_varint(1 + recipe.groups + recipe.columns);
    for (size_t i = 0; i <= recipe.groups; i++) {
        add_number("\x48\x01g\x15", i < recipe.groups ? 1 : (int64_t)recipe.columns);
        buffer_char(&file, 0);
    }
    for (size_t i = 0; i < recipe.columns; i++)
        add(BYTES("\x15\x02\x38\x01x\0"));
    add_number("\x16", recipe.stated_rows);
    add_row_groups(recipe, start);
    if (recipe.file_fields.length)
        add(recipe.file_fields);
    buffer_char(&file, 0);
    for (size_t i = 0, length = file.length - start; i < 4; i++)
        buffer_char(&file, (char)(length >> 8 * i));
    buffer_text(&file, "PAR1");
}

static enum parquet_state count_made(struct recipe recipe)
{
    start_file();
    if (recipe.rows)
        add_page(recipe.rows, 10, 0);
    add_footer(recipe);
    return count_rows();
}

static void rows_must_agree_with_the_row_groups(void **state)
{
    (void)state;
    assert_int_equal(count_made((struct recipe){ 5, 5, 0, 1 }), PARQUET_SOUND);
    assert_int_equal(count_made((struct recipe){ 611, 5, 0, 1 }), PARQUET_DAMAGED);
    assert_string_equal(error.text, "has a Parquet footer that states 611 rows, but row groups with 5");
    assert_int_equal(count_made((struct recipe){ 5, 5, 0, 2 }), PARQUET_DAMAGED);
    /* A _common_metadata that keeps the total has no rows of its own. */
    assert_int_equal(count_made((struct recipe){ 611, 0, 0, 1 }), PARQUET_SOUND);
    assert_int_equal(count.records, 0);
    start_file();
    add_footer((struct recipe){ 5, 5, 0, 1 }); /* all its data is lost, and it names no other file */
    assert_int_equal(count_rows(), PARQUET_DAMAGED);
}

static void unknown_fields_are_skipped(void **state)
{
    (void)state;
    /* True, a byte, a double, a set of booleans, a map to structs, a UUID, and a binary with a long id. */
    struct span fields = BYTES("\xf1\x13z\x17 8 bytes\x1a\x21\x01\x02\x1b\x01\x8c\x01k\x15\x02\0"
                               "\x1d sixteen letters\x08\xfe\xff\x03\x02hi");
    assert_int_equal(count_made((struct recipe){ 5, 5, 0, 1, fields, fields }), PARQUET_SOUND);
    assert_int_equal(count.records, 5);
}

static void limits_hold(void **state)
{
    (void)state;
    assert_int_equal(count_made((struct recipe){ .columns = PARQUET_FIELD_LIMIT }), PARQUET_SOUND);
    assert_int_equal(count_made((struct recipe){ .columns = PARQUET_FIELD_LIMIT + 1 }), PARQUET_UNREADABLE);
    assert_int_equal(count_made((struct recipe){ 0, 0, PARQUET_DEPTH_LIMIT - 1, 1 }), PARQUET_SOUND);
    assert_int_equal(count_made((struct recipe){ 0, 0, PARQUET_DEPTH_LIMIT, 1 }), PARQUET_UNREADABLE);

    static char nested_structs[MIB];
    memset(nested_structs, 0xfc, sizeof nested_structs);
    struct recipe deep = { .columns = 1, .file_fields = { nested_structs, sizeof nested_structs } };
    assert_int_equal(count_made(deep), PARQUET_DAMAGED);
    struct recipe long_list = { .columns = 1, .file_fields = BYTES("\xf9\xfc\xff\xff\xff\xff\x0f") };
    assert_int_equal(count_made(long_list), PARQUET_DAMAGED);

    struct span long_footer = BYTES("\0\0\0\x40PAR1");
    assert_int_equal(parquet_tail_bytes(long_footer, 2 * GIB), PARQUET_END_BYTES);
    assert_int_equal(parquet_count(long_footer, 2 * GIB, &count, &error), PARQUET_UNREADABLE);
    assert_int_equal(parquet_count(long_footer, GIB, &count, &error), PARQUET_CUT);
}

static void encryption_is_no_damage(void **state)
{
    (void)state;
    assert_int_equal(count_made((struct recipe){ 5, 5, 0, 1, BYTES("\x5c\x1c\0\0") }), PARQUET_SOUND);
    assert_int_equal(check_pages(), PARQUET_UNREADABLE);
    file.data[3] = file.data[file.length - 1] = 'E';
    assert_true(parquet_has_signature(whole()));
    assert_int_equal(count_rows(), PARQUET_UNREADABLE);
}

static void pages_without_crcs_cost_little(void **state)
{
    (void)state;
    for (int64_t rows = 29; rows <= 31; rows++) {
        start_file();
        add_page(10, MIB, 0);
        add_page(10, MIB, 10 * KIB);
        add_page(10, MIB, 0);
        add_footer((struct recipe){ rows, rows, 0, 1 });
        assert_int_equal(check_pages(), rows == 30 ? PARQUET_SOUND : PARQUET_DAMAGED);
        assert_true(bytes_read <= (int64_t)(18 * KIB) && !pages.with_crc);
    }
    assert_string_equal(error.text, "has a Parquet page that is missing: page 4 of column x in row group 1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(samples_are_sound),
        cmocka_unit_test(text_has_no_signature),
        cmocka_unit_test(hash_follows_the_columns),
        cmocka_unit_test(schemas_are_described),
        cmocka_unit_test(every_truncation_is_cut),
        cmocka_unit_test(any_lost_byte_is_noticed),
        cmocka_unit_test(flips_never_change_the_count),
        cmocka_unit_test(a_failed_crc_names_its_page),
        cmocka_unit_test(a_failed_read_is_no_damage),
        cmocka_unit_test(rows_must_agree_with_the_row_groups),
        cmocka_unit_test(unknown_fields_are_skipped),
        cmocka_unit_test(limits_hold),
        cmocka_unit_test(encryption_is_no_damage),
        cmocka_unit_test(pages_without_crcs_cost_little),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
