/* Identifiers. */
#include "sumsight/ledger.h"
#include "sumsight/os.h"

#include <sodium.h>

struct token token_random(void)
{
    struct token token;
    uint8_t bytes[16];
    os_random_bytes(bytes, sizeof bytes);
    sodium_bin2hex(token.text, sizeof token.text, bytes, sizeof bytes);
    return token;
}

struct token token_of(struct span text)
{
    uint8_t bytes[32];
    struct token token;
    digest_many(method_of(ALG_SHA256), &text, 1, bytes);
    sodium_bin2hex(token.text, sizeof token.text, bytes, 16);
    return token;
}
