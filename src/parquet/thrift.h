/* Reads Thrift's compact protocol from borrowed bytes. Nothing is allocated. The first fault stays in the
 * reader, and every later call returns zero or false, so a caller checks once at its end. */
#ifndef SUMSIGHT_PARQUET_THRIFT_H
#define SUMSIGHT_PARQUET_THRIFT_H

#include "sumsight/base.h"

enum thrift_type {
    THRIFT_STOP,
    THRIFT_TRUE,
    THRIFT_FALSE,
    THRIFT_I8,
    THRIFT_I16,
    THRIFT_I32,
    THRIFT_I64,
    THRIFT_DOUBLE,
    THRIFT_BINARY,
    THRIFT_LIST,
    THRIFT_SET,
    THRIFT_MAP,
    THRIFT_STRUCT,
    THRIFT_UUID,
};

enum thrift_fault { THRIFT_OK, THRIFT_ENDS_EARLY, THRIFT_MALFORMED };

struct thrift {
    struct span rest;
    enum thrift_fault fault;
};

struct thrift_field {
    int id;
    enum thrift_type type;
};

/* Steps to a struct's next field; false at its end. Start with a zeroed field, since each id is stored as a
 * difference from the last. The caller then reads or skips the value. */
bool thrift_next_field(struct thrift *in, struct thrift_field *field);
void thrift_skip(struct thrift *in, struct thrift_field field);
void thrift_fail(struct thrift *in, enum thrift_fault fault);

/* These read a field's value. One of another type is THRIFT_MALFORMED. */
bool thrift_bool(struct thrift *in, struct thrift_field field);
int32_t thrift_i32(struct thrift *in, struct thrift_field field);
int64_t thrift_i64(struct thrift *in, struct thrift_field field);
struct span thrift_binary(struct thrift *in, struct thrift_field field);
/* Whether the field is a struct, whose own fields come next. */
bool thrift_struct(struct thrift *in, struct thrift_field field);
/* The length of a list of structs, which come next. It is never more than the bytes that are left. */
size_t thrift_struct_list(struct thrift *in, struct thrift_field field);

#endif
