/* Identifiers. */
#include "sumsight/ledger.h"
#include "sumsight/os.h"

#include <inttypes.h>

struct token token_random(void)
{
    struct token token;
    snprintf(token.text, sizeof token.text, "%016" PRIx64 "%016" PRIx64, os_random(), os_random());
    return token;
}

struct token token_of(struct span text)
{
    uint8_t bytes[32];
    struct token token;
    digest_many(method_of(ALG_SHA256), &text, 1, bytes);
    for (size_t i = 0; i < 16; i++)
        snprintf(token.text + 2 * i, 3, "%02x", bytes[i]);
    return token;
}
