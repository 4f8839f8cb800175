#include "sumsight/digest.h"

void hashers_add(struct hashers *hashers, struct method method)
{
    PUSH(*hashers, (struct hasher){ .method = method });
    hasher_start(&hashers->items[hashers->count - 1], method);
}

void hashers_add_all(struct hashers *hashers, const struct methods *methods)
{
    EACH (i, *methods)
        hashers_add(hashers, methods->items[i]);
}

void hashers_update(struct hashers *hashers, struct span bytes)
{
    EACH (i, *hashers)
        hasher_update(&hashers->items[i], bytes.at, bytes.length);
}

void hashers_finish(struct hashers *hashers, struct digests *digests)
{
    EACH (i, *hashers) {
        struct digest digest;
        hasher_finish(&hashers->items[i], &digest);
        if (digests)
            PUSH(*digests, digest);
    }
    hashers->count = 0;
}
