/* One SchemaElement, and the name of its type. The numbers are those of the format's parquet.thrift. */
#include "footer.h"

enum { PHYSICAL_FIXED = 7 };

static const char *const physical_names[] = { "boolean", "int32",  "int64", "timestamp(int96)",
                                              "float",   "double", "binary" };

/* By LogicalType's ids. The ones with parameters are put together in element_type_name. */
static const char *const logical_names[] = {
    [LOGICAL_STRING] = "string",
    [LOGICAL_MAP] = "map",
    [LOGICAL_LIST] = "list",
    [LOGICAL_ENUM] = "enum",
    [LOGICAL_DATE] = "date",
    [LOGICAL_INTERVAL] = "interval",
    [LOGICAL_NULL] = "null",
    [LOGICAL_JSON] = "json",
    [LOGICAL_BSON] = "bson",
    [14] = "uuid",
    [15] = "float16",
    [16] = "variant",
    [17] = "geometry",
    [18] = "geography",
};

/* What each ConvertedType, the older annotation, stands for. */
static const struct logical_type converted_types[] = {
    { LOGICAL_STRING },
    { LOGICAL_MAP },
    { LOGICAL_MAP },
    { LOGICAL_LIST },
    { LOGICAL_ENUM },
    { LOGICAL_DECIMAL },
    { LOGICAL_DATE },
    { LOGICAL_TIME, UNIT_MS, .is_utc = true },
    { LOGICAL_TIME, UNIT_US, .is_utc = true },
    { LOGICAL_TIMESTAMP, UNIT_MS, .is_utc = true },
    { LOGICAL_TIMESTAMP, UNIT_US, .is_utc = true },
    { LOGICAL_INTEGER, .width = 8 },
    { LOGICAL_INTEGER, .width = 16 },
    { LOGICAL_INTEGER, .width = 32 },
    { LOGICAL_INTEGER, .width = 64 },
    { LOGICAL_INTEGER, .width = 8, .is_signed = true },
    { LOGICAL_INTEGER, .width = 16, .is_signed = true },
    { LOGICAL_INTEGER, .width = 32, .is_signed = true },
    { LOGICAL_INTEGER, .width = 64, .is_signed = true },
    { LOGICAL_JSON },
    { LOGICAL_BSON },
    { LOGICAL_INTERVAL },
};

static int read_time_unit(struct thrift *in)
{
    int unit = UNIT_NONE;
    for (struct thrift_field field = { 0 }; thrift_next_field(in, &field); thrift_skip(in, field))
        unit = field.id;
    return unit;
}

static void read_parameters(struct thrift *in, struct logical_type *type)
{
    bool is_decimal = type->kind == LOGICAL_DECIMAL, is_integer = type->kind == LOGICAL_INTEGER;
    bool is_time = type->kind == LOGICAL_TIME || type->kind == LOGICAL_TIMESTAMP;
    for (struct thrift_field field = { 0 }; thrift_next_field(in, &field);) {
        if (is_decimal && field.id == 1)
            type->scale = thrift_i32(in, field);
        else if ((is_decimal && field.id == 2) || (is_integer && field.id == 1))
            type->width = thrift_i32(in, field);
        else if (is_integer && field.id == 2)
            type->is_signed = thrift_bool(in, field);
        else if (is_time && field.id == 1)
            type->is_utc = thrift_bool(in, field);
        else if (is_time && field.id == 2 && thrift_struct(in, field))
            type->unit = read_time_unit(in);
        else
            thrift_skip(in, field);
    }
}

static struct logical_type read_logical_type(struct thrift *in)
{
    struct logical_type type = { 0 };
    for (struct thrift_field field = { 0 }; thrift_next_field(in, &field);) {
        type.kind = field.id;
        if (field.type == THRIFT_STRUCT)
            read_parameters(in, &type);
        else
            thrift_skip(in, field);
    }
    return type;
}

static struct logical_type converted_type(int32_t converted, int32_t precision, int32_t scale)
{
    if (converted < 0 || converted >= (int32_t)COUNT(converted_types))
        return (struct logical_type){ LOGICAL_NONE };
    if (converted_types[converted].kind == LOGICAL_DECIMAL)
        return (struct logical_type){ LOGICAL_DECIMAL, .width = precision, .scale = scale };
    return converted_types[converted];
}

struct element element_read(struct thrift *in)
{
    enum { TYPE = 1, TYPE_LENGTH, REPETITION, NAME, CHILDREN, CONVERTED, SCALE, PRECISION, LOGICAL = 10 };
    int32_t numbers[PRECISION + 1] = { [TYPE] = -1, [CONVERTED] = -1 };
    struct element element = { 0 };
    for (struct thrift_field field = { 0 }; thrift_next_field(in, &field);) {
        if (field.id == NAME)
            element.name = thrift_binary(in, field);
        else if (field.id >= TYPE && field.id <= PRECISION)
            numbers[field.id] = thrift_i32(in, field);
        else if (field.id == LOGICAL && thrift_struct(in, field))
            element.logical = read_logical_type(in);
        else
            thrift_skip(in, field);
    }
    if (!element.name.at || numbers[CHILDREN] < 0)
        thrift_fail(in, THRIFT_MALFORMED);
    if (element.logical.kind == LOGICAL_NONE)
        element.logical = converted_type(numbers[CONVERTED], numbers[PRECISION], numbers[SCALE]);
    element.physical = numbers[TYPE];
    element.fixed_bytes = numbers[TYPE_LENGTH];
    element.children = numbers[CHILDREN];
    element.repetition = (uint8_t)numbers[REPETITION];
    return element;
}

bool element_is_column(const struct element *element)
{
    return element->depth && !element->children && element->physical >= 0;
}

static const char *plain_type_name(const struct element *element)
{
    size_t kind = (size_t)element->logical.kind;
    if (kind < COUNT(logical_names) && logical_names[kind])
        return logical_names[kind];
    if (!element_is_column(element))
        return "struct";
    if (element->physical == PHYSICAL_FIXED)
        return NULL;
    return (size_t)element->physical < COUNT(physical_names) ? physical_names[element->physical] : "unknown";
}

struct label element_type_name(const struct element *element)
{
    static const char *const units[] = { "?", "ms", "us", "ns" };
    const struct logical_type *type = &element->logical;
    const char *plain = plain_type_name(element);
    struct label name;
    if (type->kind == LOGICAL_DECIMAL)
        snprintf(name.text, sizeof name.text, "decimal(%d,%d)", (int16_t)type->width, (int16_t)type->scale);
    else if (type->kind == LOGICAL_INTEGER)
        snprintf(name.text, sizeof name.text, "%sint%d", type->is_signed ? "" : "u", type->width);
    else if (type->kind == LOGICAL_TIME || type->kind == LOGICAL_TIMESTAMP)
        snprintf(name.text, sizeof name.text, "%s(%s%s)", type->kind == LOGICAL_TIME ? "time" : "timestamp",
                 units[(size_t)type->unit < COUNT(units) ? type->unit : UNIT_NONE],
                 type->is_utc ? ",UTC" : "");
    else if (plain)
        snprintf(name.text, sizeof name.text, "%s", plain);
    else
        snprintf(name.text, sizeof name.text, "binary(%d)", element->fixed_bytes);
    return name;
}
