#include "thrift.h"

/* Parquet's own structures are 8 deep. */
#define DEPTH_LIMIT 64

void thrift_fail(struct thrift *in, enum thrift_fault fault)
{
    if (!in->fault)
        in->fault = fault;
    in->rest.length = 0;
}

static struct span take(struct thrift *in, uint64_t length)
{
    if (length > in->rest.length) {
        thrift_fail(in, THRIFT_ENDS_EARLY);
        return span_of("");
    }
    struct span taken = { in->rest.at, (size_t)length };
    in->rest.at += length;
    in->rest.length -= (size_t)length;
    return taken;
}

static uint8_t take_byte(struct thrift *in)
{
    struct span byte = take(in, 1);
    return byte.length ? (uint8_t)byte.at[0] : 0;
}

static uint64_t take_varint(struct thrift *in)
{
    uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
        uint8_t byte = take_byte(in);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return in->fault ? 0 : value;
    }
    thrift_fail(in, THRIFT_MALFORMED);
    return 0;
}

static int64_t take_zigzag(struct thrift *in)
{
    uint64_t value = take_varint(in);
    return value & 1 ? -(int64_t)(value >> 1) - 1 : (int64_t)(value >> 1);
}

static bool require(struct thrift *in, bool is_well_formed)
{
    if (!is_well_formed)
        thrift_fail(in, THRIFT_MALFORMED);
    return !in->fault;
}

/* Every item takes at least a byte, which bounds the loops over them. */
static size_t checked_length(struct thrift *in, uint64_t length)
{
    if (length > in->rest.length)
        thrift_fail(in, THRIFT_ENDS_EARLY);
    return in->fault ? 0 : (size_t)length;
}

static size_t take_list_header(struct thrift *in, enum thrift_type *item_type)
{
    uint8_t byte = take_byte(in);
    *item_type = byte & 15;
    return checked_length(in, byte >> 4 == 15 ? take_varint(in) : (uint64_t)(byte >> 4));
}

bool thrift_next_field(struct thrift *in, struct thrift_field *field)
{
    uint8_t byte = take_byte(in);
    if (byte == THRIFT_STOP)
        return false;
    int64_t id = byte >> 4 ? field->id + (byte >> 4) : take_zigzag(in);
    /* The protocol's ids have 16 bits, but writers of Parquet's binary extension field use one more. */
    if (!require(in, id >= INT16_MIN && id <= UINT16_MAX))
        return false;
    *field = (struct thrift_field){ (int)id, byte & 15 };
    return true;
}

static void skip_value(struct thrift *in, enum thrift_type type, int depth);

/* A field's type holds a boolean's value, but an item of a list or map has a byte for it. */
static void skip_item(struct thrift *in, enum thrift_type type, int depth)
{
    skip_value(in, type == THRIFT_TRUE || type == THRIFT_FALSE ? THRIFT_I8 : type, depth);
}

static void skip_list(struct thrift *in, int depth)
{
    enum thrift_type type;
    for (size_t left = take_list_header(in, &type); left && !in->fault; left--)
        skip_item(in, type, depth);
}

static void skip_map(struct thrift *in, int depth)
{
    size_t left = checked_length(in, take_varint(in));
    uint8_t types = left ? take_byte(in) : 0;
    for (; left && !in->fault; left--) {
        skip_item(in, types >> 4, depth);
        skip_item(in, types & 15, depth);
    }
}

static void skip_value(struct thrift *in, enum thrift_type type, int depth)
{
    if (!require(in, depth < DEPTH_LIMIT))
        return;
    switch (type) {
    case THRIFT_TRUE:
    case THRIFT_FALSE:
        break;
    case THRIFT_I8:
        take(in, 1);
        break;
    case THRIFT_I16:
    case THRIFT_I32:
    case THRIFT_I64:
        take_varint(in);
        break;
    case THRIFT_DOUBLE:
        take(in, 8);
        break;
    case THRIFT_UUID:
        take(in, 16);
        break;
    case THRIFT_BINARY:
        take(in, take_varint(in));
        break;
    case THRIFT_LIST:
    case THRIFT_SET:
        skip_list(in, depth + 1);
        break;
    case THRIFT_MAP:
        skip_map(in, depth + 1);
        break;
    case THRIFT_STRUCT:
        for (struct thrift_field field = { 0 }; thrift_next_field(in, &field);)
            skip_value(in, field.type, depth + 1);
        break;
    default:
        thrift_fail(in, THRIFT_MALFORMED);
    }
}

void thrift_skip(struct thrift *in, struct thrift_field field)
{
    skip_value(in, field.type, 0);
}

bool thrift_bool(struct thrift *in, struct thrift_field field)
{
    return require(in, field.type == THRIFT_TRUE || field.type == THRIFT_FALSE) && field.type == THRIFT_TRUE;
}

int64_t thrift_i64(struct thrift *in, struct thrift_field field)
{
    if (field.type == THRIFT_I8)
        return (int8_t)take_byte(in);
    return require(in, field.type >= THRIFT_I16 && field.type <= THRIFT_I64) ? take_zigzag(in) : 0;
}

int32_t thrift_i32(struct thrift *in, struct thrift_field field)
{
    int64_t value = thrift_i64(in, field);
    return require(in, value >= INT32_MIN && value <= INT32_MAX) ? (int32_t)value : 0;
}

struct span thrift_binary(struct thrift *in, struct thrift_field field)
{
    return take(in, require(in, field.type == THRIFT_BINARY) ? take_varint(in) : 0);
}

bool thrift_struct(struct thrift *in, struct thrift_field field)
{
    return require(in, field.type == THRIFT_STRUCT);
}

size_t thrift_struct_list(struct thrift *in, struct thrift_field field)
{
    if (!require(in, field.type == THRIFT_LIST))
        return 0;
    enum thrift_type type;
    size_t length = take_list_header(in, &type);
    /* fastparquet gives an empty list no item type. */
    return require(in, !length || type == THRIFT_STRUCT) ? length : 0;
}
