/* The start of the file under the cursor, beside the list. One job reads at a time, and when it ends the next
 * is for wherever the cursor is then. */
#include "viewer.h"

#define WIDE_COLUMNS 140
/* A read that takes longer may be stalled, and a few such are passed by. */
#define STALL_SECONDS 1
#define JOB_LIMIT 3

/* What a window was read for. */
struct preview_key {
    struct delivery *delivery;
    struct node *node;
    uint64_t stamp;
    int width, height;
};

struct preview_job {
    struct job base;
    struct preview_key key;
    struct content_options options;
    struct content_control control;
    struct window window;
    double started_at;
};

struct preview {
    bool is_off;
    struct preview_key key; /* its delivery is held, so that no other node can get this one's address */
    struct window window;
    struct preview_job *jobs[JOB_LIMIT];
    size_t job_count;
};

static struct preview *preview_of(struct browser *browser)
{
    if (!browser->preview)
        browser->preview = xcalloc(1, sizeof *browser->preview);
    return browser->preview;
}

void preview_toggle(struct browser *browser)
{
    struct preview *preview = preview_of(browser);
    preview->is_off = !preview->is_off;
}

const char *preview_why_not(struct browser *browser)
{
    (void)browser;
    return COLS < WIDE_COLUMNS ? "The preview needs a terminal that is at least 140 columns wide." : NULL;
}

static bool is_shown(const struct browser *browser)
{
    return COLS >= WIDE_COLUMNS && !browser->view.delivery->saved &&
           !(browser->preview && browser->preview->is_off);
}

int preview_list_width(const struct browser *browser)
{
    return is_shown(browser) ? MIN(COLS * 3 / 5, 130) : COLS;
}

static struct box box_of(const struct browser *browser)
{
    int x = preview_list_width(browser) + 2;
    return (struct box){ browser->list_top, x, browser->list_height, COLS - x };
}

static struct preview_key wanted_key(const struct browser *browser)
{
    struct node *node = view_current(&browser->view);
    struct box box = box_of(browser);
    return (struct preview_key){ browser->view.delivery, node, node ? node->stamp : 0, box.width,
                                 box.height };
}

static bool keys_equal(struct preview_key a, struct preview_key b)
{
    return a.node == b.node && a.stamp == b.stamp && a.width == b.width && a.height == b.height;
}

/* What is said in place of the content; NULL if that may be read. */
static const char *why_not_read(const struct delivery *delivery, const struct node *node)
{
    if (!node || node->kind != NODE_FILE)
        return node && node->kind == NODE_FOLDER ? "A folder: Enter opens it." : "";
    const struct tree *tree = run_tree(delivery->run);
    const struct store *store = node->inspected ? tree_store_of(tree, node) : tree->store;
    if (archive_type_of_name(node->name))
        return "An archive: Enter opens it.";
    if (store->is_server)
        return "Nothing is downloaded for a preview. Enter shows the file.";
    return store->is_solid ? "To reach it, the archive has to be unpacked. Enter does that." : NULL;
}

static void read_preview(void *data)
{
    struct preview_job *job = data;
    struct file_content *content =
        content_new(run_tree(job->key.delivery->run), job->key.node, &job->options, &job->control);
    struct content_request request = { .width = job->key.width, .height = job->key.height };
    content_show(content, &request, &job->window);
    content_close(content);
}

static void replace_window(struct browser *browser, struct preview_key key, struct window window)
{
    struct preview *preview = browser->preview;
    if (key.delivery)
        key.delivery->references++;
    if (preview->key.delivery)
        delivery_release(browser, preview->key.delivery);
    window_free(&preview->window);
    preview->key = key;
    preview->window = window;
}

static void preview_read(struct browser *browser, void *data)
{
    struct preview_job *job = data;
    struct preview *preview = browser->preview;
    size_t kept = 0;
    for (size_t i = 0; i < preview->job_count; i++)
        if (preview->jobs[i] != job)
            preview->jobs[kept++] = preview->jobs[i];
    preview->job_count = kept;
    if (!job->control.cancelled && keys_equal(job->key, wanted_key(browser))) {
        replace_window(browser, job->key, job->window);
        browser->dirty = true;
    } else {
        window_free(&job->window);
    }
}

double preview_busy_since(const struct browser *browser)
{
    const struct preview *preview = browser->preview;
    double since = preview && preview->job_count ? preview->jobs[preview->job_count - 1]->started_at : 0;
    return clock_seconds() < since + STALL_SECONDS ? since : 0;
}

/* Cancels the jobs that are for anything else. */
static bool is_being_read(struct preview *preview, struct preview_key key)
{
    bool found = false;
    for (size_t i = 0; i < preview->job_count; i++) {
        if (keys_equal(preview->jobs[i]->key, key))
            found = true;
        else
            preview->jobs[i]->control.cancelled = true;
    }
    return found;
}

void preview_update(struct browser *browser)
{
    struct preview *preview = preview_of(browser);
    struct preview_key key = wanted_key(browser);
    if (preview->key.delivery && preview->key.delivery != key.delivery)
        replace_window(browser, (struct preview_key){ 0 }, (struct window){ 0 });
    if (is_being_read(preview, key) || !is_shown(browser) || browser->viewer || !key.height ||
        why_not_read(key.delivery, key.node) || keys_equal(key, preview->key))
        return;
    if (preview_busy_since(browser) || preview->job_count == JOB_LIMIT)
        return;
    struct preview_job *job = job_new(sizeof *job, key.delivery, read_preview, preview_read);
    job->key = key;
    job->options.ascii_only = !paint_is_unicode();
    job->started_at = clock_seconds();
    preview->jobs[preview->job_count++] = job;
    job_start(browser, job);
}

void preview_draw(const struct browser *browser)
{
    if (!is_shown(browser))
        return;
    const struct preview *preview = browser->preview;
    const struct node *node = view_current(&browser->view);
    const char *excuse = why_not_read(browser->view.delivery, node);
    struct box box = box_of(browser);
    for (int y = 1; y < box.y + box.height; y++) {
        paint_fill(y, box.x - 2, box.width + 2, A_NORMAL, " ");
        paint(y, box.x - 1, 1, A_DIM, CUT_END, paint_glyph("\u2502", "|"));
    }
    if (excuse && box.height) {
        paint(box.y, box.x + 1, box.width - 1, A_DIM, CUT_END, excuse);
    } else if (!excuse && preview && preview->key.node == node) {
        if (box.y > 1)
            paint(1, box.x + 1, box.width - 1, A_DIM, CUT_END, preview->window.format);
        viewer_draw_window(&preview->window, box, 0);
    }
}
