/* The checksums whose whole state is one number. ISA-L has all but CRC-64/NVME and those of sum. */
#include "backend.h"

#include <isa-l/crc.h>
#include <isa-l/crc64.h>
#include <isa-l/igzip_lib.h>
#include <pthread.h>
#include <zlib.h>

struct running {
    uint64_t value, length;
};

static uint64_t crc64_table[8][256];

static void make_crc64_table(void)
{
    const uint64_t reflected_polynomial = 0x9a6c9329ac4bc9b5;
    for (unsigned byte = 0; byte < 256; byte++) {
        uint64_t crc = byte;
        for (int bit = 0; bit < 64; bit++) {
            crc = crc >> 1 ^ (crc & 1 ? reflected_polynomial : 0);
            crc64_table[bit / 8][byte] = crc;
        }
    }
}

static uint64_t crc64_nvme(uint64_t crc, const uint8_t *data, size_t length)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_crc64_table);
    crc = ~crc;
    for (; length >= 8; length -= 8, data += 8) {
        uint64_t next = 0;
#pragma GCC unroll 8
        for (int i = 0; i < 8; i++)
            next ^= crc64_table[7 - i][(uint8_t)(crc >> 8 * i) ^ data[i]];
        crc = next;
    }
    for (size_t i = 0; i < length; i++)
        crc = crc >> 8 ^ crc64_table[0][(uint8_t)crc ^ data[i]];
    return ~crc;
}

static uint64_t advance(enum algorithm algorithm, uint64_t value, const uint8_t *data, size_t length)
{
    switch (algorithm) {
    case ALG_CRC32:
        return crc32_gzip_refl((uint32_t)value, data, length);
    case ALG_CRC32C: /* this one alone leaves the inversions to its caller */
        return (uint32_t)~crc32_iscsi((uint8_t *)data, (int)length, (uint32_t)~value);
    case ALG_ADLER32:
        return isal_adler32((uint32_t)value, data, length);
    case ALG_CKSUM:
        return crc32_ieee((uint32_t)value, data, length);
    case ALG_CRC64NVME:
        return crc64_nvme(value, data, length);
    case ALG_CRC64XZ:
        return crc64_ecma_refl(value, data, length);
    case ALG_SYSVSUM:
        for (size_t i = 0; i < length; i++)
            value += data[i];
        return (uint32_t)value;
    default:
        for (size_t i = 0; i < length; i++)
            value = (uint16_t)((value >> 1 | value << 15) + data[i]);
        return value;
    }
}

static void crc_start(struct hasher *hasher)
{
    enum algorithm algorithm = hasher->method.algorithm;
    *STATE(hasher, struct running) =
        (struct running){ algorithm == ALG_CKSUM ? UINT32_MAX : algorithm == ALG_ADLER32, 0 };
}

static void crc_update(struct hasher *hasher, const uint8_t *data, size_t length)
{
    struct running *running = STATE(hasher, struct running);
    running->value = advance(hasher->method.algorithm, running->value, data, length);
    running->length += length;
}

static void crc_finish(struct hasher *hasher, uint8_t *bytes)
{
    struct running *running = STATE(hasher, struct running);
    /* POSIX cksum also covers the length, low byte first, in as few bytes as hold it. */
    for (uint64_t rest = running->length; hasher->method.algorithm == ALG_CKSUM && rest; rest >>= 8)
        running->value = advance(ALG_CKSUM, running->value, &(uint8_t){ (uint8_t)rest }, 1);
    while (hasher->method.algorithm == ALG_SYSVSUM && running->value > UINT16_MAX)
        running->value = (running->value & UINT16_MAX) + (running->value >> 16);
    digest_store_big_endian(bytes, hasher->method.length, running->value);
}

static void crc32_sum_slice(const uint8_t *data, uint64_t offset, struct slice_sum *sum)
{
    (void)offset;
    sum->number = crc32_gzip_refl(0, data, SLICE_BYTES);
}

static void crc32_add_slice(struct hasher *hasher, const struct slice_sum *sum)
{
    struct running *running = STATE(hasher, struct running);
    running->value = crc32_combine(running->value, sum->number, SLICE_BYTES);
}

const struct backend crc32_backend = { crc_start, crc_update, crc_finish, crc32_sum_slice, crc32_add_slice };
const struct backend crc_backend = { crc_start, crc_update, crc_finish };
