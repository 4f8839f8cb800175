/* Reading a keyring (RFC 4880, 6.2 and 11.1). Users join exports and revocation certificates with cat, and
 * gpgv goes by the first copy of a key that it finds. So all that the file says of a key is merged here. */
#include "openpgp.h"

#include "sumsight/digest.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define KEYRING_SIZE_LIMIT (256 * MIB)
#define BEGIN_ARMOUR "-----BEGIN PGP "
#define END_ARMOUR "-----END PGP "
#define KEY_ID_BYTES 8
#define KEY_REVOCATION 0x20
#define KEYBOX_OPENPGP_BLOB 2

/* A primary key, user id or subkey, followed by the signatures on it. */
struct component {
    struct buffer packets;
    struct component *key; /* its primary key; a primary key points to itself */
    size_t key_order, order;
    bool is_subkey;
    uint8_t id[KEY_ID_BYTES]; /* of a primary key */
};

struct merge {
    VECTOR(struct component *) components;
    struct map by_content;
    struct component *current;
    struct buffer revocations; /* of primary keys, from anywhere in the file */
};

static size_t big_endian(struct span bytes, size_t at)
{
    size_t value = 0;
    for (size_t i = at; i < MIN(at + 4, bytes.length); i++)
        value = value << 8 | (uint8_t)bytes.at[i];
    return value;
}

/* Version 4 takes the end of a SHA-1. Later ones take the start of a SHA-256, of a longer header. */
static void compute_key_id(struct span body, uint8_t *id)
{
    bool is_later = body.at[0] > 4;
    struct buffer message = { 0 };
    uint8_t digest[32];
    buffer_char(&message, (char)(is_later ? 0x95 + body.at[0] : 0x99));
    for (int shift = is_later ? 24 : 8; shift >= 0; shift -= 8)
        buffer_char(&message, (char)(body.length >> shift));
    buffer_add(&message, body.at, body.length);
    digest_many(method_of(is_later ? ALG_SHA256 : ALG_SHA1), &(struct span){ message.data, message.length },
                1, digest);
    memcpy(id, is_later ? digest : digest + 20 - KEY_ID_BYTES, KEY_ID_BYTES);
    buffer_free(&message);
}

/* The map slot for this packet under this owner. It holds NULL unless an equal packet came before. */
static void **slot_for(struct merge *merge, const struct component *owner, const struct pgp_packet *packet)
{
    struct buffer key = { 0 };
    buffer_format(&key, "%zu %d ", owner ? owner->order + 1 : 0, packet->tag);
    buffer_add(&key, packet->body.at, packet->body.length);
    void **slot = map_put(&merge->by_content, key.data, key.length);
    buffer_free(&key);
    return slot;
}

static void add_signature(struct merge *merge, struct component *component, const struct pgp_packet *packet)
{
    void **slot = slot_for(merge, component, packet);
    if (!*slot)
        buffer_add(&component->packets, packet->whole.at, packet->whole.length);
    *slot = component;
}

/* `key` is NULL for a primary key. */
static void start_component(struct merge *merge, struct component *key, const struct pgp_packet *packet)
{
    void **slot = slot_for(merge, key, packet);
    if (!*slot) {
        struct component *component = *slot = xcalloc(1, sizeof *component);
        component->order = merge->components.count;
        component->key = key ? key : component;
        component->key_order = component->key->order;
        component->is_subkey = packet->tag == PGP_SUBKEY;
        buffer_add(&component->packets, packet->whole.at, packet->whole.length);
        if (!key)
            compute_key_id(packet->body, component->id);
        PUSH(merge->components, component);
    }
    merge->current = *slot;
}

static bool revokes_a_key(const struct pgp_packet *packet)
{
    struct span body = packet->body;
    return packet->tag == PGP_SIGNATURE && body.length > 2 &&
           body.at[body.at[0] < 4 ? 2 : 1] == KEY_REVOCATION;
}

static void add_packet(struct merge *merge, const struct pgp_packet *packet)
{
    int tag = packet->tag;
    if (revokes_a_key(packet)) {
        buffer_add(&merge->revocations, packet->whole.at, packet->whole.length);
        if (merge->current) /* it may be by a revoker that the key has named */
            add_signature(merge, merge->current->key, packet);
    } else if (tag == PGP_PUBLIC_KEY && packet->body.length) {
        start_component(merge, NULL, packet);
    } else if (merge->current && (tag == PGP_USER_ID || tag == PGP_USER_ATTRIBUTE || tag == PGP_SUBKEY)) {
        start_component(merge, merge->current->key, packet);
    } else if (merge->current && tag == PGP_SIGNATURE) {
        add_signature(merge, merge->current, packet);
    }
}

/* Stops at text. False if a packet is cut short. */
static bool add_packets(struct merge *merge, struct span *rest)
{
    for (struct pgp_packet packet;
         !span_starts_nocase(*rest, "\xef\xbb\xbf") && rest->length && rest->at[0] & 0x80;) {
        if (!pgp_take_packet(rest, &packet))
            return false;
        add_packet(merge, &packet);
    }
    return true;
}

/* GnuPG's own pubring.kbx. Each blob has its length, its type, and at 8 and 12 the place and length of its
 * key. */
static bool add_keybox(struct merge *merge, struct span *rest)
{
    for (size_t length; rest->length && !rest->at[0]; *rest = span_from(*rest, length)) {
        length = big_endian(*rest, 0);
        if (length < 16 || length > rest->length)
            return false;
        struct span blob = span_to(*rest, length);
        struct span key = span_to(span_from(blob, big_endian(blob, 8)), big_endian(blob, 12));
        if (blob.at[4] == KEYBOX_OPENPGP_BLOB && !add_packets(merge, &key))
            return false;
    }
    return true;
}

/* *rest starts with an armour's first line. A block with no last line end may run into the next. */
static bool add_armoured(struct merge *merge, struct span *rest)
{
    size_t end = span_find(*rest, END_ARMOUR);
    if (end == rest->length)
        return false;
    struct buffer letters = { 0 };
    for (struct span lines = span_to(*rest, end); lines.length;) {
        struct span line = span_trim(span_split(&lines, '\n'));
        if (span_index(line, ':') == line.length && !span_starts_nocase(line, "=") &&
            !span_starts_nocase(line, "-"))
            buffer_add(&letters, line.at, line.length);
    }
    *rest = span_from(*rest, end + strlen(END_ARMOUR));
    *rest = span_from(*rest, span_find(*rest, "-----") + strlen("-----"));
    uint8_t *bytes = xmalloc(letters.length + 1);
    struct span packets = { (char *)bytes,
                            text_from_base64(span_of(buffer_string(&letters)), bytes, letters.length) };
    bool whole = packets.length && add_packets(merge, &packets) && !packets.length;
    free(bytes);
    buffer_free(&letters);
    return whole;
}

/* No UTF-8 text starts with a byte below 0xc2, or has a byte below 7 so early. */
static bool starts_with_packet(struct span text)
{
    struct pgp_packet packet;
    if (text.length && text.at[0] & 0x80 && (uint8_t)text.at[0] < 0xc2)
        return true;
    return pgp_take_packet(&text, &packet) && packet.body.length && (uint8_t)packet.body.at[0] < 7;
}

/* GnuPG disables a stored revocation certificate with a leading colon. That is ignored here, since a user who
 * adds the certificate to a keyring wants it applied. */
static bool add_content(struct merge *merge, struct span rest)
{
    bool whole = true;
    while (whole && rest.length) {
        struct span line = span_to(rest, span_index(rest, '\n') + 1);
        size_t armour = span_find(line, BEGIN_ARMOUR);
        if (!rest.at[0] && span_starts_nocase(span_from(rest, 8), "KBXf")) {
            whole = add_keybox(merge, &rest);
        } else if (starts_with_packet(rest)) {
            whole = add_packets(merge, &rest);
        } else if (armour < line.length) {
            rest = span_from(rest, armour);
            whole = add_armoured(merge, &rest);
        } else {
            rest = span_from(rest, line.length);
        }
    }
    return whole;
}

/* A revocation certificate comes without its key, but contains the key's id. gpgv checks its signature. */
static void attach_revocations(struct merge *merge)
{
    struct span rest = { merge->revocations.data, merge->revocations.length };
    for (struct pgp_packet packet; pgp_take_packet(&rest, &packet);) {
        EACH (i, merge->components) {
            struct component *key = merge->components.items[i];
            if (key->key == key && memmem(packet.body.at, packet.body.length, key->id, KEY_ID_BYTES))
                add_signature(merge, key, &packet);
        }
    }
}

static int by_place_in_keyring(const void *first, const void *second)
{
    const struct component *a = *(struct component *const *)first, *b = *(struct component *const *)second;
    if (a->key_order != b->key_order)
        return ORDER(a->key_order, b->key_order);
    return a->is_subkey != b->is_subkey ? ORDER(a->is_subkey, b->is_subkey) : ORDER(a->order, b->order);
}

static bool merge_keys(struct span content, struct buffer *keys)
{
    struct merge merge = { 0 };
    bool whole = add_content(&merge, content);
    attach_revocations(&merge);
    SORT(merge.components, by_place_in_keyring);
    EACH (i, merge.components) {
        struct component *component = merge.components.items[i];
        buffer_add(keys, component->packets.data, component->packets.length);
        buffer_free(&component->packets);
        free(component);
    }
    free(merge.components.items);
    map_free(&merge.by_content);
    buffer_free(&merge.revocations);
    return whole;
}

static bool read_keys(const char *path, struct reader *reader, struct buffer *keys, struct error *err)
{
    struct span content = span_of("");
    for (size_t size = 64 * KIB; !reader->ended && size <= KEYRING_SIZE_LIMIT; size *= 4)
        content = reader_peek(reader, size);
    if (reader->failed)
        return FAIL(err, reader->error.errnum, "cannot read the keyring %s", path);
    if (!reader->ended)
        return FAIL(err, 0, "the keyring %s is larger than the limit of 256 MiB", path);
    bool whole = merge_keys(content, keys);
    if (!keys->length)
        return FAIL(err, 0, "%s is not an OpenPGP keyring; make one with gpg --export", path);
    return whole ||
           FAIL(err, 0,
                "a part of the keyring %s is damaged, and may revoke a key; make it anew with gpg --export",
                path);
}

struct keyring *keyring_open(const char *path, struct error *err)
{
    struct fd_stream file = fd_stream(open(path, O_RDONLY | O_CLOEXEC));
    if (file.fd < 0) {
        error_set(err, errno, "cannot read the keyring %s", path);
        return NULL;
    }
    struct reader reader;
    reader_open(&reader, &file.stream);
    struct keyring *keyring = xcalloc(1, sizeof *keyring);
    keyring->path = xstrdup(path);
    if (!read_keys(path, &reader, &keyring->keys, err)) {
        keyring_close(keyring);
        keyring = NULL;
    }
    reader_close(&reader);
    close(file.fd);
    return keyring;
}

const char *keyring_path(const struct keyring *keyring)
{
    return keyring->path;
}

void keyring_close(struct keyring *keyring)
{
    if (!keyring)
        return;
    buffer_free(&keyring->keys);
    free(keyring->path);
    free(keyring);
}
