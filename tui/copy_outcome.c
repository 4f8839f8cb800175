/* What became of a copy: taking that from the copier, and printing it on leaving. */
#include "copy.h"

struct collect_job {
    struct job base;
    struct copy *copy; /* the job reads only what was asked for, which does not change */
    struct copier *copier;
    struct copy_outcome outcome;
    struct run *run;   /* the copier's */
    struct map failed; /* the paths of its problems, from the copier's source */
    struct verdict verdict;
};

static void add_problem(struct collect_job *job, const char *remark)
{
    const struct verdict *verdict = &job->verdict;
    char *line = xformat("%-8s  %s%s%s%s", status_name(verdict->status), verdict->path,
                         verdict->reason ? ": " : "", verdict->reason ? verdict->reason : "", remark);
    text_escape(&job->outcome.problems, span_of(line), false);
    buffer_char(&job->outcome.problems, '\n');
    free(line);
}

static void add_own_problem(void *context, struct node *node, const struct node_state *state)
{
    (void)state;
    struct collect_job *job = context;
    results_verdict(job->run, node, "", &job->verdict);
    *map_put(&job->failed, job->verdict.path, strlen(job->verdict.path)) = job;
    add_problem(job, "");
}

/* The browser may know more than the copier: a digest that was typed, a list in a folder that is not copied,
 * or a marked file that is missing. A copy is not called good in spite of those. */
static void add_problem_on_screen(void *context, struct node *node, const struct node_state *state)
{
    struct collect_job *job = context;
    const char *source_path = job->copy->source_path;
    results_verdict(job->base.delivery->run, node, "", &job->verdict);
    const char *path = *source_path ? path_below(source_path, job->verdict.path) : job->verdict.path;
    if (!path || map_get(&job->failed, path, strlen(path)))
        return;
    int64_t *files = job->outcome.summary.totals.files;
    const struct node *copied = tree_find_scanned(run_tree(job->run), path);
    enum status counted_as = copied ? results_state(job->run, copied).status : STATUS_NONE;
    files[counted_as] -= files[counted_as] > 0;
    files[state->status]++;
    job->verdict.path = path;
    add_problem(job, " (as the browser found it in the source)");
}

static void collect(void *data)
{
    struct collect_job *job = data;
    struct summary *summary = &job->outcome.summary;
    struct result_part part;
    struct error err;
    if (!copier_result(job->copier, summary, &part, &err)) {
        job->outcome.refusal = xstrdup(err.text);
        return;
    }
    job->run = part.run;
    for (size_t i = 0; i < (part.chosen ? part.chosen->count : 1); i++)
        results_visit(job->run, part.chosen ? part.chosen->items[i] : run_tree(job->run)->root,
                      PROBLEM_STATUSES, add_own_problem, job);
    EACH (i, job->copy->chosen)
        results_visit(job->base.delivery->run, job->copy->chosen.items[i],
                      STATUS_BIT(STATUS_MISMATCH) | STATUS_BIT(STATUS_MISSING), add_problem_on_screen, job);
    map_free(&job->failed);
    verdict_free(&job->verdict);
}

struct close_job {
    struct job base;
    struct copier *copier;
};

static void close_copier(void *data)
{
    copier_close(((struct close_job *)data)->copier);
}

static void collected(struct browser *browser, void *data)
{
    struct collect_job *job = data;
    job->copy->outcome = job->outcome;
    job->copy->stage = COPY_ENDED;
    job->base.delivery->was_copied_whole |= !job->outcome.refusal && !job->copy->options.paths.count &&
                                            !strcmp(job->outcome.summary.source, job->base.delivery->root);
    browser->dirty = true;
    struct close_job *closing = job_new(sizeof *closing, job->base.delivery, close_copier, NULL);
    closing->copier = job->copier;
    job_start(browser, closing);
}

void copy_collect(struct browser *browser, struct copy *copy)
{
    struct collect_job *job = job_new(sizeof *job, copy->delivery, collect, collected);
    const struct policy *given = &browser->start.policy;
    const struct policy policy = { .allow_unlisted = given->allow_unlisted, .strict = given->strict };
    summary_open(&job->outcome.summary, &copy->options.run, &policy, copy->started_at);
    copy->archive_status = copy->delivery->archive_status;
    job->outcome.summary.scope.partial = copy->archive_status != STATUS_NONE;
    job->copy = copy;
    job->copier = copy->copier;
    copy->copier = NULL;
    copy->stage = COPY_COLLECTING;
    job_start(browser, job);
}

void copy_outcome_free(struct copy_outcome *outcome)
{
    summary_free(&outcome->summary);
    free(outcome->refusal);
    buffer_free(&outcome->problems);
    *outcome = (struct copy_outcome){ 0 };
}

enum exit_code copy_exit_code(const struct copy *copy)
{
    const struct summary *summary = &copy->outcome.summary;
    if (copy->stage != COPY_ENDED)
        return EXIT_UNPROVEN;
    if (copy->outcome.refusal)
        return copy->is_stopping ? EXIT_UNPROVEN : EXIT_TROUBLE;
    enum exit_code code = summary_exit_code(summary);
    /* The comparison proves mended files, so they need no checksum. */
    if (copy->is_mend && code == EXIT_UNPROVEN && !summary_is_unfinished(summary) && !copy->is_stopping)
        return EXIT_GOOD;
    return code;
}

static bool has_verdicts(const struct copy *copy)
{
    return copy->stage == COPY_ENDED && !copy->outcome.refusal;
}

void copy_conclusion(const struct copy *copy, struct buffer *out)
{
    if (has_verdicts(copy) && copy->is_stopping && copy_exit_code(copy))
        buffer_text(out, "It was stopped. ");
    if (copy->stage != COPY_ENDED)
        buffer_format(out,
                      "The %s was not finished. Files may be left in " STAGING_FOLDER
                      ", which the next copy there removes.",
                      copy_noun(copy));
    else if (copy->outcome.refusal && copy->is_stopping)
        buffer_text(out, "It was stopped, and nothing was copied.");
    else if (copy->outcome.refusal)
        buffer_format(out, "Refused: %s.", copy->outcome.refusal);
    else
        summary_conclusion(&copy->outcome.summary, out);
    if (copy->archive_status)
        buffer_format(out, " The archive's own verdict is %s.", status_name(copy->archive_status));
}

bool copy_stands_in_for(const struct delivery *delivery)
{
    return delivery->was_copied_whole && !delivery->given_digests.count &&
           summary_is_unfinished(delivery_summary(delivery));
}

static bool have_same_paths(const struct copy *a, const struct copy *b)
{
    bool are_same = a->options.paths.count == b->options.paths.count;
    for (size_t i = 0; are_same && i < a->options.paths.count; i++)
        are_same = !strcmp(a->options.paths.items[i], b->options.paths.items[i]);
    return are_same;
}

static bool has_destination(const struct copy *copy, const char *place)
{
    EACH (i, copy->outcome.summary.destinations)
        if (!strcmp(copy->outcome.summary.destinations.items[i].place, place))
            return true;
    return false;
}

/* A copy that was refused has no destinations, so one to any other place makes up for it. What a mend did not
 * reach is still a problem of its comparison. */
static bool supersedes(const struct copy *later, const struct copy *earlier)
{
    bool is_left_to_comparison = earlier->is_mend && copy_exit_code(earlier) != EXIT_DIFFERS;
    if (!has_verdicts(later) || strcmp(later->options.source, earlier->options.source) != 0 ||
        strcmp(later->options.folder, earlier->options.folder) != 0 ||
        !(is_left_to_comparison || !later->options.paths.count || have_same_paths(later, earlier)))
        return false;
    EACH (i, earlier->outcome.summary.destinations)
        if (!has_destination(later, earlier->outcome.summary.destinations.items[i].place))
            return false;
    return true;
}

static void add_line(struct buffer *line, struct buffer *out)
{
    text_escape(out, span_of(buffer_string(line)), false);
    buffer_char(out, '\n');
    buffer_cut(line, 0);
}

static void print_result(const struct copy *copy)
{
    const struct summary *summary = &copy->outcome.summary;
    struct buffer line = { 0 }, text = { 0 };
    buffer_format(&line, "%s from %s", copy->is_mend ? "Mend" : "Copy",
                  has_verdicts(copy) ? summary->source : copy->options.source);
    buffer_text(&line, has_verdicts(copy) ? ": " : ":");
    if (has_verdicts(copy))
        summary_counts(summary, &line);
    add_line(&line, &text);
    summary_print_notices(summary, "notice: ", &text);
    EACH (i, summary->destinations) {
        destination_describe(&summary->destinations.items[i], &line);
        add_line(&line, &text);
    }
    copy_conclusion(copy, &line);
    add_line(&line, &text);
    fputs(text.data, stdout);
    buffer_free(&line);
    buffer_free(&text);
}

enum exit_code copy_print_results(const struct browser *browser)
{
    struct copy *const *copies = browser->copies.started.items;
    enum exit_code code = EXIT_GOOD;
    EACH (i, browser->copies.started) {
        bool is_superseded = false;
        for (size_t later = i + 1; later < browser->copies.started.count; later++)
            is_superseded |= supersedes(copies[later], copies[i]);
        if (is_superseded)
            continue;
        print_result(copies[i]);
        code = exit_code_worse(code, copy_exit_code(copies[i]));
    }
    return code;
}
