/* A keyring, in any mix of forms. What is merged from it must be whole packets, a key first. */
#include "../../src/sidecar/signature/openpgp.h"
#include "fuzz.h"

#include "sumsight/os.h"

#include <stdlib.h>
#include <unistd.h>

static struct keyring *keyring_of(const void *data, size_t size)
{
    int fd = os_memory_file();
    char *path = os_descriptor_path(fd);
    if (!path || !fd_write_all(fd, data, size))
        abort();
    struct keyring *keyring = keyring_open(path, &(struct error){ 0 });
    free(path);
    close(fd);
    return keyring;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct keyring *keyring = keyring_of(data, size);
    struct span rest = keyring ? (struct span){ keyring->keys.data, keyring->keys.length } : span_of("");
    bool is_first = true;
    for (struct pgp_packet packet; pgp_take_packet(&rest, &packet); is_first = false)
        if (is_first && packet.tag != PGP_PUBLIC_KEY)
            abort();
    if (rest.length)
        abort();
    keyring_close(keyring);
    return 0;
}
