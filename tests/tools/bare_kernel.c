/* The portable kernel with no library around it, so that it can be built for another processor.
 *
 *     bare_kernel FAMILY BLOCKS    reads the lanes' chaining values, then each lane's blocks; writes the
 * values bare_kernel blake3           reads four chunks; writes their values, then their two parents' */
#include "../../src/digest/lanes/kernel.h"

#include <stdlib.h>

int main(int count, char **words)
{
    static uint8_t data[MIB];
    static struct lanes lanes;
    if (count == 3 && fread(lanes.chain, sizeof lanes.chain, 1, stdin) != 1)
        return 2;
    size_t length = fread(data, 1, sizeof data, stdin);
    if (count != 3) {
        portable_kernel.blake3(&(struct blake3_nodes){ data, 4, false, UINT32_MAX - 1, data });
        portable_kernel.blake3(&(struct blake3_nodes){ data, 2, true, 0, data + 128 });
        return fwrite(data, 192, 1, stdout) != 1;
    }
    size_t family = strtoul(words[1], NULL, 10);
    lanes.busy = portable_kernel.families[family].lanes;
    for (size_t lane = 0; lane < lanes.busy; lane++)
        lanes.data[lane] = data + lane * (length / lanes.busy);
    portable_kernel.families[family].run(&lanes, strtoul(words[2], NULL, 10));
    return fwrite(lanes.chain, sizeof lanes.chain, 1, stdout) != 1;
}
