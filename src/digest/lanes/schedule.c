/* The scheduler for every kernel. It refills a lane as its input ends, and stops when too few lanes are busy
 * to be faster than the next kernel, or than a single stream. */
#include "../backend.h"
#include "kernel.h"

#include <string.h>

#define JOB_LIMIT 256

struct job {
    uint8_t *chain;
    const uint8_t *data, *then; /* `then` is a message's padded tail, which is hashed after `data` */
    size_t blocks, then_blocks;
};

static void load_lane(struct lanes *lanes, size_t lane, const struct family_row *row, const uint8_t *chain)
{
    for (size_t word = 0; word < row->words; word++) {
        if (row->word_bytes == 4)
            memcpy(&lanes->chain[word].narrow[lane], chain + 4 * word, 4);
        else
            memcpy(&lanes->chain[word].wide[lane], chain + 8 * word, 8);
    }
}

static void store_lane(const struct lanes *lanes, size_t lane, const struct family_row *row, uint8_t *chain)
{
    for (size_t word = 0; word < row->words; word++) {
        if (row->word_bytes == 4)
            memcpy(chain + 4 * word, &lanes->chain[word].narrow[lane], 4);
        else
            memcpy(chain + 8 * word, &lanes->chain[word].wide[lane], 8);
    }
}

/* False if the job is done. */
static bool advance(struct job *job, size_t blocks, size_t block_bytes)
{
    job->data += blocks * block_bytes;
    if ((job->blocks -= blocks))
        return true;
    if (job->then_blocks)
        *job = (struct job){ job->chain, job->then, NULL, job->then_blocks, 0 };
    return job->blocks;
}

/* Runs the jobs, each of at least one block, until fewer than `min_busy` remain, which must not be 0. Those
 * keep their unhashed blocks and move to the front, and their number is returned. */
static size_t run_kernel(const struct kernel *kernel, enum family family, struct job **jobs, size_t count,
                         size_t min_busy)
{
    const struct family_row *row = &family_rows[family];
    size_t width = kernel->families[family].lanes, next = 0;
    struct job **in_lane = jobs;
    struct lanes lanes = { .busy = 0 };
    for (; next < MIN(width, count); next++)
        load_lane(&lanes, next, row, jobs[next]->chain);
    size_t busy = next;
    while (busy >= min_busy) {
        size_t blocks = SIZE_MAX;
        for (size_t lane = 0; lane < width; lane++) {
            const struct job *job = in_lane[lane < busy ? lane : 0];
            lanes.data[lane] = job->data;
            blocks = MIN(blocks, job->blocks);
        }
        lanes.busy = busy;
        kernel->families[family].run(&lanes, blocks);
        for (size_t lane = busy; lane-- > 0;) {
            if (advance(in_lane[lane], blocks, row->block_bytes))
                continue;
            store_lane(&lanes, lane, row, in_lane[lane]->chain);
            if (next < count) {
                in_lane[lane] = jobs[next++];
            } else { /* the busy lanes stay at the front */
                in_lane[lane] = in_lane[--busy];
                if (lane == busy)
                    continue;
                store_lane(&lanes, busy, row, in_lane[lane]->chain);
            }
            load_lane(&lanes, lane, row, in_lane[lane]->chain);
        }
    }
    for (size_t lane = 0; lane < busy; lane++)
        store_lane(&lanes, lane, row, in_lane[lane]->chain);
    return busy;
}

/* The last of the kinds that are worth running; KERNEL_KIND_COUNT if none is. */
static enum kernel_kind narrowest_kind(enum family family)
{
    return family_break_even(family, KERNEL_STREAMS)   ? KERNEL_STREAMS
           : family_break_even(family, KERNEL_VECTORS) ? KERNEL_VECTORS
                                                       : KERNEL_KIND_COUNT;
}

/* The least number of inputs that any kernel takes; 0 if there is no such number. */
static size_t fewest_inputs(enum family family)
{
    enum kernel_kind kind = narrowest_kind(family);
    return kind == KERNEL_KIND_COUNT ? 0 : family_break_even(family, kind);
}

/* Unless the jobs must be finished, the last few may keep some of their blocks. */
static void run_jobs(enum family family, struct job *jobs, size_t count, bool must_finish)
{
    struct job *left[JOB_LIMIT];
    for (size_t i = 0; i < count; i++)
        left[i] = &jobs[i];
    for (enum kernel_kind kind = 0; kind < KERNEL_KIND_COUNT; kind++) {
        size_t min_busy = must_finish && kind == narrowest_kind(family) ? 1 : family_break_even(family, kind);
        if (min_busy && count >= min_busy)
            count = run_kernel(kernel_current(family, kind), family, left, count, min_busy);
    }
}

static void consume(struct hasher_input *piece, size_t length)
{
    piece->data += length;
    piece->length -= length;
}

/* Hashes in lanes as many whole blocks as is worthwhile from the pieces of one family, and advances those
 * pieces. */
static void feed_family(enum family family, struct hasher_input *pieces, size_t count)
{
    size_t block_bytes = family_rows[family].block_bytes, job_count = 0;
    struct job jobs[JOB_LIMIT];
    struct hasher_input *fed[JOB_LIMIT];
    for (struct hasher_input *piece = pieces; piece < pieces + count; piece++) {
        if (family_of(piece->hasher->method) != family)
            continue;
        size_t to_boundary = MIN(piece->length, (block_bytes - hasher_buffered(piece->hasher)) % block_bytes);
        hasher_update(piece->hasher, piece->data, to_boundary);
        consume(piece, to_boundary);
        fed[job_count] = piece;
        jobs[job_count] =
            (struct job){ hasher_chain(piece->hasher), piece->data, NULL, piece->length / block_bytes, 0 };
        job_count += piece->length >= block_bytes;
    }
    run_jobs(family, jobs, job_count, false);
    for (size_t i = 0; i < job_count; i++) {
        size_t done = (size_t)(jobs[i].data - fed[i]->data);
        hasher_count_blocks(fed[i]->hasher, done / block_bytes);
        consume(fed[i], done);
    }
}

void hasher_update_many(struct hasher_input *pieces, size_t count)
{
    size_t members[FAMILY_COUNT + 1] = { 0 };
    for (size_t i = 0; i < count; i++) {
        if (algorithm_is_composite(pieces[i].hasher->method.algorithm))
            composite_pass_to_part(&pieces[i]);
        members[family_of(pieces[i].hasher->method)]++;
    }
    for (enum family family = FAMILY_MD5; family < FAMILY_COUNT; family++)
        for (size_t at = 0; members[family] && fewest_inputs(family) && at < count; at += JOB_LIMIT)
            feed_family(family, pieces + at, MIN(JOB_LIMIT, count - at));
    for (size_t i = 0; i < count; i++)
        hasher_update(pieces[i].hasher, pieces[i].data, pieces[i].length);
}

static void digest_one(struct method method, struct span message, uint8_t *out)
{
    struct hasher hasher;
    struct digest digest;
    hasher_start(&hasher, method);
    hasher_update(&hasher, message.at, message.length);
    hasher_finish(&hasher, &digest);
    memcpy(out, digest.bytes, method.length);
}

/* The job for a whole message, with its last bytes and their padding in two blocks at `tail`. */
static struct job padded_job(enum family family, struct span message, uint8_t *chain, uint8_t *tail)
{
    size_t shift = family == FAMILY_SHA512 ? 7 : 6, block_bytes = (size_t)1 << shift;
    size_t blocks = message.length >> shift, rest = message.length & (block_bytes - 1);
    size_t tail_blocks = rest + block_bytes / 8 < block_bytes ? 1 : 2;
    for (size_t at = 0; at < tail_blocks << shift; at += 64)
        memset(tail + at, 0, 64);
    if (rest)
        memcpy(tail, message.at + message.length - rest, rest);
    tail[rest] = 0x80;
    uint64_t bits = (uint64_t)message.length * 8;
    bits = family == FAMILY_MD5 ? bits : __builtin_bswap64(bits);
    memcpy(tail + (tail_blocks << shift) - sizeof bits, &bits, sizeof bits);
    return blocks ? (struct job){ chain, (const uint8_t *)message.at, tail, blocks, tail_blocks }
                  : (struct job){ chain, tail, NULL, tail_blocks, 0 };
}

/* Kernels run only on little-endian processors, which is MD5's byte order. The SHA words are byte-swapped. */
static void chain_to_digest(enum family family, const uint32_t *chain, uint8_t *out, size_t length)
{
    uint32_t words[DIGEST_MAX / 4];
    for (size_t i = 0; 4 * i < length; i++)
        words[i] = family == FAMILY_MD5 ? chain[i] : __builtin_bswap32(chain[i ^ (family == FAMILY_SHA512)]);
    memcpy(out, words, length);
}

static void digest_in_lanes(struct method method, const struct span *messages, size_t count, uint8_t *digests)
{
    enum family family = family_of(method);
    struct hasher fresh;
    hasher_start(&fresh, method);
    struct job jobs[JOB_LIMIT];
    uint32_t chains[JOB_LIMIT][16];
    _Alignas(64) uint8_t tails[JOB_LIMIT * 256];
    size_t message_indexes[JOB_LIMIT], job_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (messages[i].length > 64 * KIB) { /* it would end up alone in its lane */
            digest_one(method, messages[i], digests + i * method.length);
            continue;
        }
        memcpy(chains[job_count], hasher_chain(&fresh), sizeof chains[0]);
        jobs[job_count] = padded_job(family, messages[i], (uint8_t *)chains[job_count],
                                     tails + job_count * 2 * family_rows[family].block_bytes);
        message_indexes[job_count++] = i;
    }
    run_jobs(family, jobs, job_count, true);
    for (size_t i = 0; i < job_count; i++)
        chain_to_digest(family, chains[i], digests + message_indexes[i] * method.length, method.length);
    hasher_finish(&fresh, &(struct digest){ 0 });
}

void digest_many(struct method method, const struct span *messages, size_t count, uint8_t *digests)
{
    size_t min_busy = fewest_inputs(family_of(method)), at = 0;
    for (; min_busy && at + min_busy <= count; at += JOB_LIMIT)
        digest_in_lanes(method, messages + at, MIN(JOB_LIMIT, count - at), digests + at * method.length);
    for (; at < count; at++)
        digest_one(method, messages[at], digests + at * method.length);
}
