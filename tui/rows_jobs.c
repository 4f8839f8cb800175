/* The jobs of the row dialogs: reading the top of the files, comparing them, and writing the result. */
#include "export.h"
#include "rows_form.h"

#include <errno.h>

#define PREVIEW_ROWS 60

struct rows_job {
    struct job base;
    struct rows_request request;
    atomic_bool stop;
    bool replace, failed;
    struct error error;
    char *target;        /* where the output's name leads */
    struct own_file own; /* the output, once it is written */
    struct rows_results results;
    struct sheet *sheets[2]; /* the new file or the only one, then the old */
    struct span first_rows;
};

void rows_form_stop_job(struct rows_form *form)
{
    if (form->job)
        form->job->stop = true;
    form->job = NULL;
    form->writing = false;
}

static struct rows_job *rows_job_new(struct rows_form *form, void (*work)(void *),
                                     void (*done)(struct browser *, void *))
{
    rows_form_stop_job(form);
    struct rows_job *job = form->job = job_new(sizeof *job, NULL, work, done);
    rows_request_from_form(&job->request, form);
    job->request.rows.sheet.stop = &job->stop;
    return job;
}

/* The form that is waiting for this job; NULL if it was closed or has started another. */
static struct rows_form *form_awaiting(struct browser *browser, const struct rows_job *job)
{
    struct rows_form *form = browser->rows_form;
    if (!form || form->job != job)
        return NULL;
    rows_form_stop_job(form);
    browser->dirty = true;
    return form;
}

static void drop_sheet(struct sheet **sheet)
{
    if (*sheet)
        sheet_close(*sheet);
    free(*sheet);
    *sheet = NULL;
}

static void rows_job_free(struct rows_job *job)
{
    drop_sheet(&job->sheets[0]);
    drop_sheet(&job->sheets[1]);
    rows_results_reset(&job->results, false, NULL);
    rows_request_free(&job->request);
    free(job->target);
}

void rows_form_drop_fields(struct rows_form *form)
{
    EACH (i, form->fields)
        free(form->fields.items[i].name);
    form->fields.count = form->field_at = 0;
    drop_sheet(&form->sheet);
}

static void load(void *data)
{
    struct rows_job *job = data;
    const char *paths[] = { job->request.path, job->request.change.old_path };
    for (size_t i = 0; i < COUNT(paths) && paths[i] && !job->failed; i++) {
        struct sheet *sheet = job->sheets[i] = xmalloc(sizeof *sheet);
        job->failed = !sheet_open(sheet, paths[i], &job->request.rows.sheet, NULL, &job->error) ||
                      !sheet_require_header(sheet, &job->error);
        struct span rows = sheet_stop_at(sheet, job->failed ? 0 : PREVIEW_ROWS);
        job->first_rows = i ? job->first_rows : rows;
    }
}

static void add_fields(struct rows_form *form, const struct sheet *sheet)
{
    EACH (i, sheet->columns) {
        const char *name = sheet->columns.items[i].name;
        if (sheet == form->sheet || !sheet_find(form->sheet, span_of(name), &(size_t){ 0 }))
            PUSH(form->fields, (struct field){ .name = xstrdup(name),
                                               .tick = form->kind == CHECKSUM_FORM ? ++form->ticks : 0 });
    }
}

static void take_sheets(struct rows_form *form, struct rows_job *job)
{
    form->sheet = job->sheets[0];
    form->first_rows = job->first_rows;
    job->sheets[0] = NULL;
    add_fields(form, form->sheet);
    if (!job->sheets[1])
        return;
    add_fields(form, job->sheets[1]);
    struct timespec new = form->sheet->opened.st_mtim, old = job->sheets[1]->opened.st_mtim;
    if (!form->old_file_decided &&
        (old.tv_sec != new.tv_sec ? old.tv_sec > new.tv_sec : old.tv_nsec > new.tv_nsec))
        form->choices[SETTING_OLD_FILE] ^= 1;
    form->old_file_decided = true;
}

static void loaded(struct browser *browser, void *data)
{
    struct rows_job *job = data;
    struct rows_form *form = form_awaiting(browser, job);
    if (form && job->failed) {
        rows_results_reset(&form->results, true, xstrdup(job->error.text));
    } else if (form) {
        take_sheets(form, job);
        rows_form_refresh(browser);
    }
    rows_job_free(job);
}

void rows_form_load(struct browser *browser)
{
    struct rows_form *form = browser->rows_form;
    rows_form_drop_fields(form);
    rows_results_reset(&form->results, false, xstrdup("Reading..."));
    job_start(browser, rows_job_new(form, load, loaded));
}

static void compare(void *data)
{
    struct rows_job *job = data;
    rows_results_compare(&job->results, &job->request);
}

static void compared(struct browser *browser, void *data)
{
    struct rows_job *job = data;
    struct rows_form *form = form_awaiting(browser, job);
    if (form) {
        struct rows_results before = form->results;
        form->results = job->results;
        job->results = before;
    }
    rows_job_free(job);
}

void rows_form_refresh(struct browser *browser)
{
    struct rows_form *form = browser->rows_form;
    bool compares = form->kind == CHANGES_FORM;
    if (!form->sheet)
        return;
    rows_form_stop_job(form);
    form->scroll = 0;
    if (!rows_form_ticked_count(form)) {
        rows_results_reset(
            &form->results, false,
            xstrdup(compares ? "Tick the fields that identify a row" : "Tick the fields to hash"));
    } else if (compares) {
        rows_results_reset(&form->results, false, xstrdup("Comparing..."));
        job_start(browser, rows_job_new(form, compare, compared));
    } else {
        struct rows_request request;
        rows_request_from_form(&request, form);
        rows_results_preview(&form->results, form, &request);
        rows_request_free(&request);
    }
}

static void write_rows(void *data)
{
    struct rows_job *job = data;
    const struct rows_request *request = &job->request;
    struct file_sink file;
    job->target = output_target(request->output);
    job->failed =
        !file_sink_open(&file, request->output, job->replace, &job->error) ||
        !(request->change.old_path
              ? rows_changes(request->path, &request->rows, &request->change, &file.sink,
                             &(struct change_counts){ 0 }, &job->error)
              : rows_checksum(request->path, &request->rows, &request->checksum, &file.sink, &job->error));
    file_sink_close(&file);
    if (!job->failed)
        own_file_at(job->target, &job->own);
}

static void replace_file(struct browser *browser, size_t index)
{
    (void)index;
    rows_form_write(browser, true);
}

static void written(struct browser *browser, void *data)
{
    struct rows_job *job = data;
    struct rows_form *form = form_awaiting(browser, job);
    if (!job->failed) {
        export_note_own_file(browser, job->own);
        dialog_message(browser, false, "Wrote %s", job->request.output);
    } else if (form && job->error.errnum == EEXIST && !job->replace) {
        dialog_ask_to_replace(browser, job->request.output, job->target, replace_file);
    } else if (form) {
        rows_results_reset(&form->results, true, xformat("Nothing was written: %s", job->error.text));
    }
    rows_job_free(job);
}

void rows_form_write(struct browser *browser, bool replace)
{
    struct rows_job *job = rows_job_new(browser->rows_form, write_rows, written);
    job->replace = replace;
    browser->rows_form->writing = true;
    job_start(browser, job);
}
