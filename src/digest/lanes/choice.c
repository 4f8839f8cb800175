/* Which kernel runs, and when it is worth running. */
#include "kernel.h"

#include <math.h>
#include <stdatomic.h>
#include <string.h>

/* Best first. */
static const struct kernel *const kernels[] = {
#ifdef __x86_64__
    &avx512_kernel,
    &avx2_kernel,
#endif
    &portable_kernel,
};

static const struct kernel *chosen;
static bool always;
static atomic_size_t break_even_plus_one[FAMILY_COUNT];

bool kernel_choose(const char *requested, struct error *err)
{
    struct span mode = span_of(requested ? requested : ""), name = span_split(&mode, ':');
    struct buffer known = { 0 };
    chosen = NULL;
    always = span_equals_nocase(mode, "always");
    for (size_t i = 0; i < COUNT(kernels) && !chosen; i++) {
        if (!kernels[i]->runs_here())
            continue;
        buffer_format(&known, "%s, ", kernels[i]->name);
        if (!name.length || span_equals_nocase(name, kernels[i]->name))
            chosen = kernels[i];
    }
    for (size_t i = 0; i < FAMILY_COUNT; i++)
        break_even_plus_one[i] = 0;
    bool valid = (chosen || !name.length || span_equals_nocase(name, "none")) && (always || !mode.length);
    if (!valid)
        error_set(err, 0, "this processor has no kernel \"%s\"; it has %snone", requested,
                  buffer_string(&known));
    buffer_free(&known);
    return valid;
}

const struct kernel *kernel_current(void)
{
    return chosen;
}

const char *kernel_name(void)
{
    return chosen ? chosen->name : "none";
}

/* The break-even point depends on whether the processor has SHA instructions and on how wide its vector units
 * really are, so it is measured, which takes a fifth of a millisecond. It affects only speed. */
static size_t time_break_even(enum family family)
{
    static const uint8_t sample[4 * KIB];
    struct lanes lanes = { .busy = 1 };
    for (size_t i = 0; i < LANE_LIMIT; i++)
        lanes.data[i] = sample;
    struct hasher hasher;
    hasher_start(&hasher, method_of(family_rows[family].algorithm));
    double in_lanes = INFINITY, alone = INFINITY;
    for (int trial = 0; trial < 6; trial++) {
        double start = clock_seconds();
        chosen->families[family].run(&lanes, sizeof sample / family_rows[family].block_bytes);
        double middle = clock_seconds();
        hasher_update(&hasher, sample, sizeof sample);
        in_lanes = fmin(in_lanes, middle - start);
        alone = fmin(alone, clock_seconds() - middle);
    }
    hasher_finish(&hasher, &(struct digest){ 0 });
    double needed = alone > 0 ? fmax(2, ceil(1.1 * in_lanes / alone)) : 2;
    return needed <= (double)chosen->families[family].lanes ? (size_t)needed : 0;
}

size_t family_break_even(enum family family)
{
    if (!chosen || family == FAMILY_COUNT)
        return 0;
    if (!break_even_plus_one[family]) {
        /* Threads that time the kernel at once may disagree. The first answer stands. */
        size_t unset = 0, timed = always ? 1 : time_break_even(family);
        atomic_compare_exchange_strong(&break_even_plus_one[family], &unset, 1 + timed);
    }
    return break_even_plus_one[family] - 1;
}

size_t method_break_even(struct method method)
{
    return family_break_even(family_of(method));
}
