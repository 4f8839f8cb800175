#include "sumsight/base.h"

#include <stdlib.h>
#include <string.h>

static void (*on_exhaustion)(void);

void memory_on_exhaustion(void (*handler)(void))
{
    on_exhaustion = handler;
}

_Noreturn void memory_exhausted(void)
{
    if (on_exhaustion)
        on_exhaustion();
    abort();
}

static void *checked(void *block)
{
    if (!block)
        memory_exhausted();
    return block;
}

void *xmalloc(size_t size)
{
    return checked(malloc(size ? size : 1));
}

void *xcalloc(size_t count, size_t size)
{
    return checked(calloc(count ? count : 1, size));
}

void *xrealloc(void *block, size_t count, size_t size)
{
    return checked(reallocarray(block, count ? count : 1, size));
}

void *xaligned(size_t size)
{
    return checked(aligned_alloc(64, (size + 63) & ~(size_t)63));
}

char *xstrdup(const char *text)
{
    return checked(strdup(text));
}

char *xformat(const char *format, ...)
{
    struct buffer text = { 0 };
    va_list args;
    va_start(args, format);
    buffer_vformat(&text, format, args);
    va_end(args);
    return buffer_string(&text);
}

struct arena_block {
    struct arena_block *next;
    size_t used, size;
    char data[];
};

void arena_reserve(struct arena *arena, size_t size)
{
    struct arena_block *block = xcalloc(1, sizeof *block + size);
    block->size = size;
    block->next = arena->first;
    arena->first = block;
    if (!arena->last)
        arena->last = block;
}

static void *take(struct arena *arena, size_t size, size_t alignment)
{
    const struct arena_block *block = arena->first;
    size_t start = block ? (block->used + alignment - 1) & ~(alignment - 1) : 0;
    if (!block || start > block->size || block->size - start < size) {
        /* Blocks start small and grow slowly: there may be an arena for each of a million sidecars. */
        size_t usual = block ? MIN(block->size + block->size / 4 + 64, 256 * KIB) : 0;
        arena_reserve(arena, MAX(size, usual));
        start = 0;
    }
    arena->first->used = start + size;
    return arena->first->data + start;
}

void *arena_alloc(struct arena *arena, size_t size)
{
    return take(arena, size, ARENA_ALIGNMENT);
}

char *arena_copy(struct arena *arena, const char *text, size_t length)
{
    char *copy = take(arena, length + 1, 1);
    if (length)
        memcpy(copy, text, length);
    return copy;
}

char *arena_text(struct arena *arena, const char *text)
{
    return arena_copy(arena, text, strlen(text));
}

void arena_adopt(struct arena *arena, struct arena *other)
{
    if (!other->first)
        return;
    if (arena->last)
        arena->last->next = other->first;
    else
        arena->first = other->first;
    arena->last = other->last;
    *other = (struct arena){ 0 };
}

void arena_free(struct arena *arena)
{
    for (struct arena_block *block = arena->first, *next; block; block = next) {
        next = block->next;
        free(block);
    }
    *arena = (struct arena){ 0 };
}

void arena_reset(struct arena *arena)
{
    struct arena_block *kept = arena->first;
    if (!kept)
        return;
    arena->first = kept->next;
    arena_free(arena);
    memset(kept->data, 0, kept->used);
    kept->next = NULL;
    kept->used = 0;
    arena->first = arena->last = kept;
}
