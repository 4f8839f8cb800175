#include "sumsight/base.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

struct map_slot {
    const char *key;
    void *value;
    uint32_t hash, length;
};

static struct map_slot *find(const struct map *map, const void *key, size_t length, uint32_t hash)
{
    for (size_t i = hash;; i++) {
        struct map_slot *slot = &map->slots[i & (map->capacity - 1)];
        if (!slot->key || (slot->hash == hash && slot->length == length && !memcmp(slot->key, key, length)))
            return slot;
    }
}

static void grow(struct map *map)
{
    struct map old = *map;
    map->capacity = old.capacity ? old.capacity * 2 : 8;
    map->slots = xcalloc(map->capacity, sizeof *map->slots);
    for (size_t i = 0; i < old.capacity; i++) {
        const struct map_slot *slot = &old.slots[i];
        if (slot->key)
            *find(map, slot->key, slot->length, slot->hash) = *slot;
    }
    free(old.slots);
}

void *map_get(const struct map *map, const void *key, size_t length)
{
    return map->count ? find(map, key, length, (uint32_t)XXH3_64bits(key, length))->value : NULL;
}

void **map_put(struct map *map, const void *key, size_t length)
{
    if (map->count * 4 >= map->capacity * 3)
        grow(map);
    uint32_t hash = (uint32_t)XXH3_64bits(key, length);
    struct map_slot *slot = find(map, key, length, hash);
    if (!slot->key) {
        *slot = (struct map_slot){ arena_copy(&map->keys, key, length), NULL, hash, (uint32_t)length };
        map->count++;
    }
    return &slot->value;
}

void map_free(struct map *map)
{
    free(map->slots);
    arena_free(&map->keys);
    *map = (struct map){ 0 };
}
