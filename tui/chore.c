#include "browser.h"

void *chore_new(size_t size, struct delivery *delivery, void (*work)(void *),
                void (*done)(struct browser *, void *))
{
    struct chore *chore = xcalloc(1, size);
    *chore = (struct chore){ .delivery = delivery, .work = work, .done = done };
    if (delivery)
        delivery->holders++;
    return chore;
}

static void perform(void *context, void *item, size_t count)
{
    (void)count;
    struct browser *browser = context;
    struct chore *chore = item;
    chore->work(chore);
    pthread_mutex_lock(&browser->chore_lock);
    chore->next = browser->finished_chores;
    browser->finished_chores = chore;
    pthread_mutex_unlock(&browser->chore_lock);
    wakeup_send(&browser->wakeup);
}

void chore_start(struct browser *browser, void *chore)
{
    ((struct chore *)chore)->browser = browser;
    thread_pool_add(browser->workers, perform, browser, chore, 1);
}

void chores_finish(struct browser *browser)
{
    pthread_mutex_lock(&browser->chore_lock);
    struct chore *chore = browser->finished_chores;
    browser->finished_chores = NULL;
    pthread_mutex_unlock(&browser->chore_lock);
    for (struct chore *next; chore; chore = next) {
        next = chore->next;
        if (chore->done)
            chore->done(browser, chore);
        if (chore->delivery)
            delivery_release(browser, chore->delivery);
        free(chore);
    }
}
