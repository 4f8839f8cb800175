/* Counts the table under the cursor, unless the run has done that. The result is only shown: no verdict rests
 * on it. */
#include "table_info.h"

#include "sumsight/content.h"
#include "watch.h"

#include <stdlib.h>

/* A larger file waits until the cursor has rested on it, and until no run is reading. */
#define SMALL_FILE_BYTES ((int64_t)(4 * MIB))
#define REST_SECONDS 0.2
#define REST_STEP_SECONDS 0.01
/* A job on a stalled mount outlasts its cancellation, and a few such are passed by. */
#define JOB_LIMIT 3
/* The details are laid out anew for every frame. */
#define FIELD_LIMIT 300

enum table_kind { KIND_NONE, KIND_TEXT, KIND_PARQUET };

struct table_job {
    struct job base;
    struct node *node;
    enum table_kind kind;
    bool waits_for_rest;
    struct content_control control;
    struct throttle throttle;
    struct table_info info;
};

struct table_cache {
    struct delivery *delivery; /* held, so that no other node can get the address of one of its own */
    struct map by_node;        /* node -> one of `all` */
    VECTOR(struct table_info *) all;
    struct table_job *jobs[JOB_LIMIT];
    size_t job_count;
};

static enum table_kind kind_by_name(struct span name)
{
    struct span extension = path_extension(name);
    if (compression_of_name(name) || span_equals_nocase(extension, "zip"))
        name = span_to(name, name.length - extension.length - 1);
    if (name_is_parquet(name))
        return KIND_PARQUET;
    return records_name_is_table(name) ? KIND_TEXT : KIND_NONE;
}

static enum table_kind kind_of(const struct delivery *delivery, const struct node *node)
{
    const char *type = watch_type_of(delivery, node);
    struct span words = span_of(type ? type : "");
    if (span_starts_nocase(words, "Apache Parquet"))
        return KIND_PARQUET;
    if (span_starts_nocase(words, "CSV") || span_starts_nocase(words, "New Line Delimited JSON"))
        return KIND_TEXT;
    return kind_by_name(span_of(node->name));
}

static bool may_read_unasked(const struct delivery *delivery, const struct node *node)
{
    if (delivery->saved || !node->inspected || node_is_sequential(node) || node->timed_out)
        return false;
    const struct store *store = tree_store_of(run_tree(delivery->run), node);
    return !store->is_server && !store->is_solid;
}

static bool is_any_run_busy(const struct browser *browser)
{
    EACH (i, browser->deliveries) {
        const struct delivery *delivery = browser->deliveries.items[i];
        if (delivery->progress.phase != PHASE_IDLE &&
            (delivery->chosen || delivery == browser->view.delivery))
            return true;
    }
    return false;
}

/* Parquet takes only its footer, unless it has to be unpacked. */
static bool is_slow_to_count(const struct delivery *delivery, const struct node *node, enum table_kind kind)
{
    bool is_packed = delivery->is_in_archive || compression_of_name(span_of(node->name)) ||
                     archive_type_of_name(node->name);
    return node->size > SMALL_FILE_BYTES && (kind == KIND_TEXT || is_packed);
}

static const struct table_info *cached_info(const struct browser *browser, const struct node *node)
{
    const struct table_cache *cache = browser->tables;
    if (!cache || cache->delivery != browser->view.delivery)
        return NULL;
    const struct table_info *info = map_get(&cache->by_node, &node, sizeof(struct node *));
    return info && info->stamp == node->stamp ? info : NULL;
}

/* *kind is set for TABLE_COUNTING. */
static enum table_progress look_up(const struct browser *browser, const struct node *node,
                                   struct table_info *info, enum table_kind *kind)
{
    const struct delivery *delivery = browser->view.delivery;
    if (!node || node->kind != NODE_FILE)
        return TABLE_NOT_WANTED;
    struct node_state state = results_state(delivery->run, node);
    /* The pane says what these are instead. */
    if (state.role || state.is_suspect)
        return TABLE_NOT_WANTED;
    /* It cannot be read, or it has changed; its node then keeps the old stamp, so a count would be stale. */
    if (state.status == STATUS_ERROR && !state.has_deep_error)
        return TABLE_NOT_WANTED;
    const struct table_info *cached = cached_info(browser, node);
    *info = cached ? *cached : (struct table_info){ 0 };
    if (cached)
        return TABLE_KNOWN;

    bool run_has_count = results_records(delivery->run, node, &info->count);
    bool may_read = may_read_unasked(delivery, node);
    if (run_has_count && (info->count.format != RECORDS_PARQUET || !may_read))
        return TABLE_KNOWN;
    *kind = run_has_count ? KIND_PARQUET : kind_of(delivery, node);
    if (!*kind || !may_read)
        return TABLE_NOT_WANTED;
    return is_slow_to_count(delivery, node, *kind) && is_any_run_busy(browser) ? TABLE_AFTER_RUN
                                                                               : TABLE_COUNTING;
}

enum table_progress table_info_of(const struct browser *browser, const struct node *node,
                                  struct table_info *info)
{
    enum table_kind kind;
    return look_up(browser, node, info, &kind);
}

/* A schema may have a million fields, so only the first are kept. */
static void keep_schema(struct table_info *info, const struct parquet_schema *whole)
{
    struct parquet_schema *kept = &info->schema;
    *kept = (struct parquet_schema){ whole->rows, whole->columns, whole->row_groups, whole->is_summary };
    kept->writer = arena_text(&kept->text, whole->writer);
    for (size_t i = 0; i < MIN(whole->fields.count, FIELD_LIMIT); i++) {
        PUSH(kept->fields, whole->fields.items[i]);
        kept->fields.items[i].path = arena_text(&kept->text, whole->fields.items[i].path);
    }
    kept->fields_left_out = whole->fields_left_out + whole->fields.count - kept->fields.count;
    info->has_schema = true;
}

static void read_schema(struct table_job *job, struct tree *tree)
{
    struct file_content *content =
        content_new(tree, job->node, &(struct content_options){ 0 }, &job->control);
    struct parquet_schema schema;
    struct error err;
    if (content_read_schema(content, &schema, &err) == PARQUET_SOUND)
        keep_schema(&job->info, &schema);
    else
        job->info.failure = xformat("Not counted: it %s.", err.text);
    parquet_schema_free(&schema);
    content_close(content);
}

static void count_records(struct table_job *job, struct tree *tree)
{
    struct content_facts facts;
    struct error err;
    if (!records_of_file(tree, job->node, &job->throttle, &facts, &err))
        job->info.failure = xformat("Not counted: %s.", err.text);
    else if (facts.counting == COUNTING_FAILED)
        job->info.failure = xstrdup("Not counted: it is cut or broken.");
    else if (facts.counting != COUNTING_DONE)
        job->info.failure = xstrdup("Not counted: it is encrypted, holds several files, or is past a limit.");
    else if (!facts.suspicion)
        job->info.count = facts.count;
}

static void read_table(void *data)
{
    struct table_job *job = data;
    double start_at = clock_seconds() + REST_SECONDS;
    while (job->waits_for_rest && !job->control.cancelled && clock_seconds() < start_at)
        clock_sleep(REST_STEP_SECONDS);
    if (job->control.cancelled)
        return;
    struct tree *tree = run_tree(job->base.delivery->run);
    if (job->kind == KIND_PARQUET && !archive_type_of_name(job->node->name))
        read_schema(job, tree);
    else
        count_records(job, tree);
}

static void free_info(struct table_info *info)
{
    parquet_schema_free(&info->schema);
    free(info->failure);
}

static void remember(struct table_cache *cache, const struct node *node, struct table_info info)
{
    void **slot = map_put(&cache->by_node, &node, sizeof(struct node *));
    if (*slot) {
        free_info(*slot);
    } else {
        *slot = xmalloc(sizeof info);
        PUSH(cache->all, *slot);
    }
    *(struct table_info *)*slot = info;
}

static void table_read(struct browser *browser, void *data)
{
    struct table_job *job = data;
    struct table_cache *cache = browser->tables;
    size_t kept = 0;
    for (size_t i = 0; i < cache->job_count; i++)
        if (cache->jobs[i] != job)
            cache->jobs[kept++] = cache->jobs[i];
    cache->job_count = kept;
    throttle_close(&job->throttle);
    if (job->control.cancelled) {
        free_info(&job->info);
    } else {
        remember(cache, job->node, job->info);
        browser->dirty = true;
    }
}

static void follow_delivery(struct browser *browser, struct table_cache *cache)
{
    if (cache->delivery == browser->view.delivery)
        return;
    EACH (i, cache->all) {
        free_info(cache->all.items[i]);
        free(cache->all.items[i]);
    }
    cache->all.count = 0;
    map_free(&cache->by_node);
    if (cache->delivery)
        delivery_release(browser, cache->delivery);
    cache->delivery = browser->view.delivery;
    cache->delivery->references++;
}

/* Cancels the jobs that are for anything else. `node` may be NULL. */
static bool is_being_read(struct table_cache *cache, const struct node *node)
{
    bool found = false;
    for (size_t i = 0; i < cache->job_count; i++) {
        struct table_job *job = cache->jobs[i];
        if (node && job->node == node && job->info.stamp == node->stamp && !job->control.cancelled) {
            found = true;
        } else {
            job->control.cancelled = true;
            throttle_cancel(&job->throttle);
        }
    }
    return found;
}

void table_info_update(struct browser *browser)
{
    if (!browser->tables)
        browser->tables = xcalloc(1, sizeof *browser->tables);
    struct table_cache *cache = browser->tables;
    follow_delivery(browser, cache);
    struct node *node = view_current(&browser->view);
    enum table_kind kind = KIND_NONE;
    bool is_wanted = look_up(browser, node, &(struct table_info){ 0 }, &kind) == TABLE_COUNTING;
    if (is_being_read(cache, is_wanted ? node : NULL) || !is_wanted || cache->job_count == JOB_LIMIT)
        return;
    struct table_job *job = job_new(sizeof *job, cache->delivery, read_table, table_read);
    job->node = node;
    job->kind = kind;
    job->waits_for_rest = is_slow_to_count(cache->delivery, node, kind);
    job->info.stamp = node->stamp;
    throttle_open(&job->throttle, cache->delivery->options.bytes_per_second);
    cache->jobs[cache->job_count++] = job;
    job_start(browser, job);
}
