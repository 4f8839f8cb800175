/* Opening the viewer on what a verdict rests on: a line of a list, or the source of a comparison. */
#include "download_plan.h"
#include "viewer.h"

struct citation {
    struct node *list;

    int64_t line; /* 0 if none is known */
};

static struct delivery *delivery_of(const struct browser *browser)
{
    return browser->viewer ? browser->viewer->delivery : browser->view.delivery;
}

/* A list's problem starts with its line, if it has one. */
static int64_t line_of_problem(const char *problem)
{
    struct span rest = span_of(problem);
    int64_t line = 0;
    bool has_line = span_equals_nocase(span_word(&rest), "line") &&
                    span_number(span_strip(span_word(&rest), "", ":,"), &line);
    return has_line ? line : 0;
}

static const struct check *listed_check(const struct verdict *verdict)
{
    const struct check *best = verdict_main_check(verdict);
    if (best && !best->from_user)
        return best;
    best = NULL;
    EACH (i, verdict->checks)
        if (!verdict->checks.items[i].from_user &&
            (!best || verdict->checks.items[i].differs > best->differs))
            best = &verdict->checks.items[i];
    return best;
}

/* Returns why there is none, or NULL. */
static const char *find_citation(struct browser *browser, struct node *row, struct citation *citation)
{
    const struct delivery *delivery = delivery_of(browser);
    const char *problem = results_sidecar(delivery->run, row).problem;
    if (problem && row->kind == NODE_FILE) {
        *citation = (struct citation){ row, line_of_problem(problem) };
        return NULL;
    }
    results_verdict(delivery->run, row, "", &browser->verdict);
    const struct check *check = listed_check(&browser->verdict);
    if (!check)
        return "No checksum file lists this row.";
    *citation = (struct citation){ check->list, check->line };
    return check->list ? NULL : "Its list is inside the archive; open that with Enter first.";
}

const char *viewer_why_no_evidence(struct browser *browser)
{
    struct node *row = viewer_current_row(browser);
    const struct delivery *delivery = delivery_of(browser);
    if (!row)
        return "There is no file under the cursor.";
    if (!delivery->options.source)
        return find_citation(browser, row, &(struct citation){ 0 });
    const struct node *original = results_counterpart(delivery->run, row);
    return original && original->kind == NODE_FILE ? NULL : "The source has no file for this row.";
}

static void open_list(struct browser *browser, struct node *row)
{
    struct citation citation = { 0 };
    if (find_citation(browser, row, &citation))
        return;
    struct viewer *viewer = viewer_new(browser, row);
    viewer->options.is_list = true;
    viewer->options.encoding = viewer->delivery->options.encoding;
    viewer_add_pane(viewer, viewer->delivery->run, citation.list, NULL);
    /* A JSON document cites no lines. */
    if (citation.line)
        viewer_add_step(browser, (struct viewer_step){ CONTENT_MARK_LINE, citation.line });
    else if (citation.list != row)
        viewer_add_step(browser, (struct viewer_step){ CONTENT_FIND_NEXT, 0, xstrdup(path_base(row->name)) });
    else
        viewer_add_step(browser, (struct viewer_step){ CONTENT_SCROLL });
}

static void open_both_sides(struct browser *browser, size_t index)
{
    (void)index;
    struct node *row = browser->download.plan->rows.items[0];
    struct viewer *viewer = viewer_new(browser, row);
    struct run *run = viewer->delivery->run;
    bool has_copy = row->kind == NODE_FILE;
    if (has_copy)
        viewer_add_pane(viewer, run, row, "copy");
    viewer_add_pane(viewer, run_source(run), results_counterpart(run, row), "source");
    results_verdict(run, row, "", &browser->verdict);
    viewer_add_step(browser, (struct viewer_step){ CONTENT_GO_TO_MARK, browser->verdict.first_difference,
                                                   .finds_difference = has_copy });
}

/* To find the difference, or the number of its line, both files are read from their start. */
static void ask_to_open_both_sides(struct browser *browser, struct node *row)
{
    struct download_plan *plan =
        download_plan_of(browser, delivery_of(browser), "Finding the first difference");
    download_plan_add_source(plan, plan->delivery->options.source);
    PUSH(plan->rows, row);
    download_plan_ask(browser, open_both_sides);
}

void viewer_open_evidence(struct browser *browser)
{
    if (delivery_of(browser)->options.source)
        ask_to_open_both_sides(browser, viewer_current_row(browser));
    else
        open_list(browser, viewer_current_row(browser));
}
