/* Marking the rows on screen whose content the ledger has seen. It is only ever read here. */
#include "ledger.h"

#include <errno.h>

#define FEEDS_SHOWN 3

struct file_lookup {
    struct node *node;
    int64_t size;
    struct cached_digests cached;
    size_t taken_count;
    struct buffer feed, description;
};

struct lookup_job {
    struct job base;
    VECTOR(struct file_lookup) files;
    uint64_t epoch;
    bool failed;
    struct error error;
};

const struct ledger_mark *ledger_mark_of(const struct delivery *delivery, const struct node *node,
                                         enum status status)
{
    const struct ledger_mark *mark = map_get(&delivery->ledger_marks, &node, sizeof(struct node *));
    return mark && *mark->feed && status != STATUS_ERROR ? mark : NULL;
}

static void add_taken_file(void *context, const struct ledger_file *taken)
{
    struct file_lookup *file = context;
    if (!file->taken_count)
        buffer_text(&file->feed, taken->feed);
    if (file->taken_count++ < FEEDS_SHOWN)
        buffer_format(&file->description, "%s feed %s%s%s on %.10s",
                      file->taken_count == 1 ? "Taken by" : "; by", taken->feed, *taken->name ? " as " : "",
                      taken->name, taken->taken_at);
}

static void look_up(void *data)
{
    struct lookup_job *job = data;
    struct ledger *ledger = ledger_open(job->base.browser->start.ledger, LEDGER_READ, &job->error);
    for (size_t i = 0; ledger && i < job->files.count; i++) {
        struct file_lookup *file = &job->files.items[i];
        ledger_lookup(
            ledger, 0,
            &(struct content_id){ file->size, file->cached.digests.items, file->cached.digests.count },
            add_taken_file, file);
    }
    job->failed = !ledger || !ledger_is_ok(ledger, &job->error);
    if (ledger)
        ledger_close(ledger);
}

/* A CRC does not tell one file from another, so a file that has nothing better is given a SHA-256. */
static void require_strong_digest(struct run *run, const struct file_lookup *file)
{
    bool strong = false;
    EACH (i, file->cached.digests)
        strong |= file->cached.digests.items[i].method.length >= STRONG_DIGEST_BYTES;
    if (!strong)
        run_need(run, &file->node, 1, method_of(ALG_SHA256));
}

static void store_mark(struct delivery *delivery, struct file_lookup *file)
{
    struct arena *arena = &delivery->ledger_marks.keys;
    struct ledger_mark *mark = arena_alloc(arena, sizeof *mark);
    if (file->taken_count > FEEDS_SHOWN)
        buffer_format(&file->description, "; and %zu more", file->taken_count - FEEDS_SHOWN);
    *mark = (struct ledger_mark){ arena_text(arena, buffer_string(&file->feed)),
                                  arena_text(arena, buffer_string(&file->description)),
                                  file->cached.digests.count };
    *map_put(&delivery->ledger_marks, &file->node, sizeof(struct node *)) = mark;
}

static void looked_up(struct browser *browser, void *data)
{
    struct lookup_job *job = data;
    bool current = job->epoch == browser->ledger.epoch;
    browser->ledger.asking = false;
    browser->ledger.absent = current && job->failed;
    browser->dirty = true;
    if (browser->ledger.absent && (job->error.errnum != ENOENT || browser->start.ledger))
        dialog_message(browser, true, "%s", job->error.text);
    EACH (i, job->files) {
        struct file_lookup *file = &job->files.items[i];
        if (current && !job->failed) {
            store_mark(job->base.delivery, file);
            if (!job->base.delivery->is_on_server) /* which would be a download that nobody asked for */
                require_strong_digest(job->base.delivery->run, file);
        }
        free(file->cached.digests.items);
        buffer_free(&file->feed);
        buffer_free(&file->description);
    }
    free(job->files.items);
}

void ledger_marks_look_up(struct browser *browser, struct node *const *rows, size_t count)
{
    struct delivery *delivery = browser->view.delivery;
    struct lookup_job *job = NULL;
    if (browser->ledger.asking || browser->ledger.absent)
        return;
    for (size_t i = 0; i < count; i++) {
        const struct ledger_mark *mark = map_get(&delivery->ledger_marks, &rows[i], sizeof(struct node *));
        struct file_lookup file = { .node = rows[i], .size = rows[i]->size };
        if (results_digests(delivery->run, rows[i], &file.cached) &&
            (!mark || mark->digest_count < file.cached.digests.count)) {
            job = job ? job : job_new(sizeof *job, delivery, look_up, looked_up);
            PUSH(job->files, file);
        } else {
            free(file.cached.digests.items);
        }
    }
    if (!job)
        return;
    job->epoch = browser->ledger.epoch;
    browser->ledger.asking = true;
    job_start(browser, job);
}

void ledger_marks_forget(struct browser *browser)
{
    browser->ledger.epoch++;
    browser->ledger.absent = false;
    EACH (i, browser->deliveries)
        map_free(&browser->deliveries.items[i]->ledger_marks);
}
