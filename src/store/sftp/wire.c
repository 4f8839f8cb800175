#include "wire.h"

enum { HAS_SIZE = 1, HAS_OWNER = 2, HAS_MODE = 4, HAS_TIMES = 8 };
#define HAS_EXTENSIONS 0x80000000U
/* The protocol uses the traditional Unix values, whatever this system's are. */
enum { KIND_MASK = 0170000, KIND_FOLDER = 0040000, KIND_FILE = 0100000, KIND_LINK = 0120000 };

static struct span take(struct wire *wire, size_t length)
{
    wire->broken |= length > wire->rest.length;
    struct span taken = span_to(wire->rest, wire->broken ? 0 : length);
    wire->rest = span_from(wire->rest, taken.length);
    return taken;
}

uint64_t wire_number(struct wire *wire, size_t bytes)
{
    struct span digits = take(wire, bytes);
    uint64_t value = 0;
    for (size_t i = 0; i < digits.length; i++)
        value = value << 8 | (uint8_t)digits.at[i];
    return value;
}

struct span wire_string(struct wire *wire)
{
    return take(wire, (size_t)wire_number(wire, 4));
}

void wire_add_number(struct buffer *out, uint64_t value, size_t bytes)
{
    char *digits = buffer_extend(out, bytes);
    for (; bytes--; value >>= 8)
        digits[bytes] = (char)(value & 0xff);
}

void wire_add_string(struct buffer *out, struct span text)
{
    wire_add_number(out, text.length, 4);
    buffer_add(out, text.at, text.length);
}

void wire_attributes(struct wire *wire, struct store_entry *entry)
{
    uint64_t flags = wire_number(wire, 4), size = wire_number(wire, flags & HAS_SIZE ? 8 : 0);
    wire_number(wire, flags & HAS_OWNER ? 8 : 0);
    uint64_t mode = wire_number(wire, flags & HAS_MODE ? 4 : 0), kind = mode & KIND_MASK;
    entry->attributes.denied = store_denied_by((mode_t)mode);
    entry->attributes.time = (int64_t)(wire_number(wire, flags & HAS_TIMES ? 8 : 0) & UINT32_MAX);
    for (uint64_t left = 2 * wire_number(wire, flags & HAS_EXTENSIONS ? 4 : 0); left && !wire->broken; left--)
        wire_string(wire);
    wire->broken |= size > INT64_MAX / 2;
    entry->size = flags & HAS_SIZE && !wire->broken ? (int64_t)size : -1;
    entry->kind = kind == KIND_FOLDER          ? NODE_FOLDER
                  : kind == KIND_FILE          ? NODE_FILE
                  : kind == KIND_LINK || !kind ? NODE_DANGLING
                                               : NODE_SPECIAL;
    entry->problem = entry->kind == NODE_SPECIAL    ? NOT_A_FILE
                     : entry->kind == NODE_DANGLING ? "the server does not say what it is"
                                                    : NULL;
}

bool wire_names(struct wire *wire, struct server_listing *listing)
{
    uint64_t count = wire_number(wire, 4);
    for (uint64_t i = 0; i < count && !wire->broken; i++) {
        struct store_entry entry = { 0 };
        struct span name = wire_string(wire);
        wire_string(wire); /* the line that ls would print */
        wire_attributes(wire, &entry);
        wire->broken |= name.length > SERVER_NAME_LIMIT || span_index(name, '\0') < name.length;
        entry.name = arena_copy(&listing->text, name.at, wire->broken ? 0 : name.length);
        PUSH(listing->entries, entry);
    }
    return !wire->broken;
}
