/* Kernels with no library around them, so that they can be built for another processor.
 *
 * "bare_kernel KERNEL FAMILY LANES BLOCKS" reads the lanes' chaining values, then each lane's blocks, and
 * writes the values. "bare_kernel blake3" reads four chunks, and writes their values, then their two
 * parents'. */
#include "../../src/digest/lanes/kernel.h"

#include <stdlib.h>
#include <string.h>

static const struct kernel *kernel_named(const char *name)
{
#ifdef HAS_ARM_SHA_KERNEL
    if (!strcmp(name, sha_kernel.name))
        return &sha_kernel;
#endif
    return strcmp(name, portable_kernel.name) ? NULL : &portable_kernel;
}

int main(int argc, char **argv)
{
    static uint8_t data[MIB];
    static struct lanes lanes;
    if (argc == 5 && fread(lanes.chain, sizeof lanes.chain, 1, stdin) != 1)
        return 2;
    size_t length = fread(data, 1, sizeof data, stdin);
    if (argc != 5) {
        portable_kernel.blake3(&(struct blake3_nodes){ data, 4, false, UINT32_MAX - 1, data });
        portable_kernel.blake3(&(struct blake3_nodes){ data, 2, true, 0, data + 128 });
        return fwrite(data, 192, 1, stdout) != 1;
    }
    const struct kernel *kernel = kernel_named(argv[1]);
    if (!kernel || !kernel->runs_here())
        return 2;
    lanes.busy = strtoul(argv[3], NULL, 10);
    for (size_t lane = 0; lane < lanes.busy; lane++)
        lanes.data[lane] = data + lane * (length / lanes.busy);
    kernel->families[strtoul(argv[2], NULL, 10)].run(&lanes, strtoul(argv[4], NULL, 10));
    return fwrite(lanes.chain, sizeof lanes.chain, 1, stdout) != 1;
}
