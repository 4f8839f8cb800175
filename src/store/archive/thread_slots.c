#include "thread_slots.h"

void *thread_slots_swap(struct thread_slots *set, void *item)
{
    static atomic_size_t thread_count;
    static _Thread_local size_t thread_number;
    if (!thread_number)
        thread_number = ++thread_count;
    return atomic_exchange(&set->slots[thread_number % COUNT(set->slots)].item, item);
}

void *thread_slots_take_any(struct thread_slots *set)
{
    void *item = NULL;
    for (size_t i = 0; i < COUNT(set->slots) && !item; i++)
        item = atomic_exchange(&set->slots[i].item, NULL);
    return item;
}
