/* Marking the rows on screen whose content the ledger has seen. It is only ever read here. */
#include "browser.h"

#include <errno.h>

#define TAKINGS_SHOWN 3

struct question {
    struct node *node;
    int64_t size;
    struct cached_digests memory;
    size_t takings;
    struct buffer feed, story;
};

struct inquiry {
    struct chore chore;
    VECTOR(struct question) questions;
    uint64_t epoch;
    bool failed;
    struct error error;
};

const struct ledger_mark *ledger_mark_of(const struct delivery *delivery, const struct node *node)
{
    const struct ledger_mark *mark = map_get(&delivery->ledger_marks, &node, sizeof(struct node *));
    return mark && *mark->feed && node->status != STATUS_ERROR ? mark : NULL;
}

static void note_taking(void *context, const struct ledger_file *taken)
{
    struct question *question = context;
    if (!question->takings)
        buffer_text(&question->feed, taken->feed);
    if (question->takings++ < TAKINGS_SHOWN)
        buffer_format(&question->story, "%s feed %s%s%s on %.10s",
                      question->takings == 1 ? "Taken by" : "; by", taken->feed, *taken->name ? " as " : "",
                      taken->name, taken->taken_at);
}

static void ask(void *chore)
{
    struct inquiry *inquiry = chore;
    struct ledger *ledger = ledger_open(inquiry->chore.browser->start.ledger, LEDGER_READ, &inquiry->error);
    for (size_t i = 0; ledger && i < inquiry->questions.count; i++) {
        struct question *question = &inquiry->questions.items[i];
        ledger_lookup(ledger, 0,
                      &(struct content_id){ question->size, question->memory.digests.items,
                                            question->memory.digests.count },
                      note_taking, question);
    }
    inquiry->failed = !ledger || !ledger_is_ok(ledger, &inquiry->error);
    if (ledger)
        ledger_close(ledger);
}

/* A CRC does not tell one file from another, so a file that has nothing better is given a SHA-256. */
static void strengthen(struct run *run, const struct question *question)
{
    bool strong = false;
    EACH (i, question->memory.digests)
        strong |= question->memory.digests.items[i].method.length >= STRONG_DIGEST_BYTES;
    run_lock(run);
    if (!strong)
        run_need(run, &question->node, 1, method_of(ALG_SHA256));
    run_unlock(run);
}

static void keep_answer(struct delivery *delivery, struct question *question)
{
    struct arena *arena = &delivery->ledger_marks.keys;
    struct ledger_mark *mark = arena_alloc(arena, sizeof *mark);
    if (question->takings > TAKINGS_SHOWN)
        buffer_format(&question->story, "; and %zu more", question->takings - TAKINGS_SHOWN);
    *mark = (struct ledger_mark){ arena_text(arena, buffer_string(&question->feed)),
                                  arena_text(arena, buffer_string(&question->story)),
                                  question->memory.digests.count };
    *map_put(&delivery->ledger_marks, &question->node, sizeof(struct node *)) = mark;
}

static void answered(struct browser *browser, void *chore)
{
    struct inquiry *inquiry = chore;
    bool current = inquiry->epoch == browser->ledger.epoch;
    browser->ledger.asking = false;
    browser->ledger.absent = current && inquiry->failed;
    browser->dirty = true;
    if (browser->ledger.absent && (inquiry->error.errnum != ENOENT || browser->start.ledger))
        say(browser, true, "%s", inquiry->error.text);
    EACH (i, inquiry->questions) {
        struct question *question = &inquiry->questions.items[i];
        if (current && !inquiry->failed) {
            keep_answer(inquiry->chore.delivery, question);
            strengthen(inquiry->chore.delivery->run, question);
        }
        free(question->memory.digests.items);
        buffer_free(&question->feed);
        buffer_free(&question->story);
    }
    free(inquiry->questions.items);
}

void ledger_marks_seek(struct browser *browser, struct node *const *rows, size_t count)
{
    struct delivery *delivery = browser->view.delivery;
    struct inquiry *inquiry = NULL;
    if (browser->ledger.asking || browser->ledger.absent)
        return;
    run_lock(delivery->run);
    for (size_t i = 0; i < count; i++) {
        const struct ledger_mark *mark = map_get(&delivery->ledger_marks, &rows[i], sizeof(struct node *));
        struct question question = { .node = rows[i], .size = rows[i]->size };
        if (node_cached_digests(rows[i], &question.memory) &&
            (!mark || mark->digest_count < question.memory.digests.count)) {
            inquiry = inquiry ? inquiry : chore_new(sizeof *inquiry, delivery, ask, answered);
            PUSH(inquiry->questions, question);
        } else {
            free(question.memory.digests.items);
        }
    }
    run_unlock(delivery->run);
    if (!inquiry)
        return;
    inquiry->epoch = browser->ledger.epoch;
    browser->ledger.asking = true;
    chore_start(browser, inquiry);
}

void ledger_marks_forget(struct browser *browser)
{
    browser->ledger.epoch++;
    browser->ledger.absent = false;
    EACH (i, browser->deliveries)
        map_free(&browser->deliveries.items[i]->ledger_marks);
}
