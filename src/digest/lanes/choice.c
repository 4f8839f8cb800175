/* Which kernels run, and when each is worth running. */
#include "kernel.h"

#include <math.h>
#include <stdatomic.h>
#include <string.h>

/* A kernel has to be this much faster than what it replaces, since its lanes must also be filled. */
#define LEAST_GAIN 1.1

/* Of each kind, the best comes first. */
static const struct kernel *const kernels[] = {
#ifdef __x86_64__
    &avx512_kernel,   &avx2_kernel,
#endif
    &portable_kernel,
#if defined(__x86_64__) || defined(HAS_ARM_SHA_KERNEL)
    &sha_kernel,
#endif
    &scalar_kernel,
};

static const struct kernel *chosen[FAMILY_COUNT][KERNEL_KIND_COUNT];
static bool always;
/* For each kind a byte with its break-even point, and above those a bit that says that they are set. */
static atomic_uint break_evens[FAMILY_COUNT];

static void choose_where_none_is(const struct kernel *kernel)
{
    for (enum family family = 0; family < FAMILY_COUNT; family++)
        if (!chosen[family][kernel->kind] && kernel->families[family].lanes)
            chosen[family][kernel->kind] = kernel;
}

bool kernel_choose(const char *requested, struct error *err)
{
    struct span mode = span_of(requested ? requested : ""), name = span_split(&mode, ':');
    struct buffer known = { 0 };
    bool is_known = !name.length || span_equals_nocase(name, "none");
    always = span_equals_nocase(mode, "always");
    memset(chosen, 0, sizeof chosen);
    for (size_t i = 0; i < COUNT(kernels); i++) {
        const struct kernel *kernel = kernels[i];
        if (!kernel->runs_here())
            continue;
        buffer_format(&known, "%s, ", kernel->name);
        bool is_named = span_equals_nocase(name, kernel->name);
        bool goes_with_vectors = kernel->kind == KERNEL_STREAMS && kernel_with_vectors() && !always;
        is_known |= is_named;
        if (!name.length || is_named || goes_with_vectors)
            choose_where_none_is(kernel);
    }
    for (size_t i = 0; i < FAMILY_COUNT; i++)
        break_evens[i] = 0;
    bool valid = is_known && (always || !mode.length);
    if (!valid)
        error_set(err, 0, "this processor has no kernel \"%s\"; it has %snone", requested,
                  buffer_string(&known));
    buffer_free(&known);
    return valid;
}

const struct kernel *kernel_current(enum family family, enum kernel_kind kind)
{
    return chosen[family][kind];
}

const struct kernel *kernel_with_vectors(void)
{
    return chosen[FAMILY_MD5][KERNEL_VECTORS];
}

const char *kernel_name(void)
{
    return kernel_with_vectors() ? kernel_with_vectors()->name : "none";
}

struct label kernel_names(void)
{
    const struct kernel *sha = chosen[FAMILY_SHA256][KERNEL_STREAMS],
                        *md5 = chosen[FAMILY_MD5][KERNEL_STREAMS];
    struct label label;
    snprintf(label.text, sizeof label.text, "%s%s%s", kernel_name(), sha ? ", sha" : "",
             md5 ? ", scalar" : "");
    return label;
}

static size_t lanes_of(enum kernel_kind kind, enum family family)
{
    return chosen[family][kind] ? chosen[family][kind]->families[family].lanes : 0;
}

struct timings {
    double alone, kernels[KERNEL_KIND_COUNT];
};

/* What pays depends on how many SHA instructions a processor runs at once and on how wide its vector units
 * really are, so it is measured, which takes a fifth of a millisecond. It affects only speed. */
static struct timings time_family(enum family family)
{
    static const uint8_t sample[4 * KIB];
    struct lanes lanes = { .busy = 0 };
    for (size_t i = 0; i < LANE_LIMIT; i++)
        lanes.data[i] = sample;
    struct hasher hasher;
    hasher_start(&hasher, method_of(family_rows[family].algorithm));
    struct timings best = { INFINITY, { INFINITY, INFINITY } };
    for (int trial = 0; trial < 6; trial++) {
        double start = clock_seconds();
        hasher_update(&hasher, sample, sizeof sample);
        double end = clock_seconds();
        best.alone = fmin(best.alone, end - start);
        for (enum kernel_kind kind = 0; kind < KERNEL_KIND_COUNT; kind++) {
            lanes.busy = kind == KERNEL_STREAMS ? lanes_of(kind, family) : 1;
            if (lanes_of(kind, family))
                chosen[family][kind]->families[family].run(&lanes,
                                                           sizeof sample / family_rows[family].block_bytes);
            start = end;
            end = clock_seconds();
            best.kernels[kind] = fmin(best.kernels[kind], end - start);
        }
    }
    hasher_finish(&hasher, &(struct digest){ 0 });
    return best;
}

static void find_break_evens(enum family family, size_t found[KERNEL_KIND_COUNT])
{
    struct timings timings = time_family(family);
    double streams = (double)lanes_of(KERNEL_STREAMS, family), seconds_an_input = timings.alone;
    if (LEAST_GAIN * timings.kernels[KERNEL_STREAMS] < streams * timings.alone) {
        found[KERNEL_STREAMS] = 2;
        seconds_an_input = timings.kernels[KERNEL_STREAMS] / streams;
    }
    double needed = seconds_an_input > 0
                        ? fmax(2, ceil(LEAST_GAIN * timings.kernels[KERNEL_VECTORS] / seconds_an_input))
                        : 2;
    if (needed <= (double)lanes_of(KERNEL_VECTORS, family))
        found[KERNEL_VECTORS] = (size_t)needed;
}

size_t family_break_even(enum family family, enum kernel_kind kind)
{
    if (family == FAMILY_COUNT || !lanes_of(kind, family))
        return 0;
    if (!break_evens[family]) {
        size_t found[KERNEL_KIND_COUNT] = { always, always };
        if (!always)
            find_break_evens(family, found);
        /* Threads that time the kernels at once may disagree. The first answer stands. */
        unsigned unset = 0;
        atomic_compare_exchange_strong(&break_evens[family], &unset,
                                       (unsigned)(1 << 16 | found[1] << 8 | found[0]));
    }
    return break_evens[family] >> 8 * kind & 0xff;
}

struct lane_use method_lane_use(struct method method)
{
    enum family family = family_of(method_of_parts(method));
    size_t streams = family_break_even(family, KERNEL_STREAMS) ? lanes_of(KERNEL_STREAMS, family) : 1;
    size_t break_even = family_break_even(family, KERNEL_VECTORS);
    if (break_even)
        return (struct lane_use){ streams, break_even, lanes_of(KERNEL_VECTORS, family) };
    return (struct lane_use){ streams, streams > 1 ? streams : 0, streams };
}
