#include "ledger_print.h"

#include "sumsight/json.h"
#include "sumsight/table.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct field {
    const char *key;
    const char *text; /* NULL if it does not apply */
    bool is_number;
    int64_t number; /* negative if it does not apply */
};

bool page_layout_parse(const char *name, enum page_layout *layout, struct error *err)
{
    static const char *const names[] = { "text", "jsonl", "csv" };
    for (*layout = LAYOUT_TEXT; *layout < COUNT(names); ++*layout)
        if (!strcmp(name, names[*layout]))
            return true;
    return FAIL(err, 0, "there is no format \"%s\"; there are text, jsonl and csv", name);
}

static void add_json(struct buffer *out, const struct field *fields, size_t count)
{
    buffer_char(out, '{');
    for (size_t i = 0; i < count; i++) {
        if (!fields[i].is_number)
            json_add_path(out, fields[i].key, fields[i].text);
        else
            json_add_count(out, fields[i].key, fields[i].number);
    }
    buffer_text(out, "}\n");
}

static void add_csv(struct page *page, const struct field *fields, size_t count)
{
    for (size_t i = 0; !page->has_header && i < count; i++)
        buffer_format(&page->text, "%s%c", fields[i].key, i + 1 < count ? ',' : '\n');
    page->has_header = true;
    struct buffer safe = { 0 };
    for (size_t i = 0; i < count; i++) {
        if (fields[i].is_number && fields[i].number >= 0)
            buffer_format(&safe, "%" PRId64, fields[i].number);
        else if (fields[i].text)
            text_escape(&safe, span_of(fields[i].text), false);
        table_write_path(&page->text, buffer_string(&safe));
        buffer_char(&page->text, i + 1 < count ? ',' : '\n');
        buffer_cut(&safe, 0);
    }
    buffer_free(&safe);
}

/* The words that are there, two spaces apart. */
static void add_line(struct buffer *out, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        buffer_text(out, i && words[i] ? "  " : "");
        text_escape(out, span_of(words[i] ? words[i] : ""), false);
    }
    buffer_char(out, '\n');
}

static void add_fields(struct page *page, const struct field *fields, size_t count)
{
    if (page->layout == LAYOUT_JSONL)
        add_json(&page->text, fields, count);
    else
        add_csv(page, fields, count);
}

void page_add_file(void *page, const struct ledger_file *taken)
{
    struct page *to = page;
    char size[24], state[16], digest[13];
    to->last_id = taken->id;
    if (to->layout == LAYOUT_TEXT) {
        enum digest_column best = COLUMN_SHA256;
        while (best < COLUMN_VENDOR && !taken->digests[best])
            best++;
        snprintf(digest, sizeof digest, "%s", taken->digests[best] ? taken->digests[best] : "");
        snprintf(state, sizeof state, "%-9s", stage_name(taken->stage));
        snprintf(size, sizeof size, "%10.10s", taken->size < 0 ? "?" : label_size(taken->size).text);
        const char *words[] = { taken->taken_at, taken->feed, state, size, digest, taken->name };
        add_line(&to->text, words, COUNT(words));
        return;
    }
    const char *algorithm = taken->vendor_algorithm, *value = taken->digests[COLUMN_VENDOR];
    char *vendor = algorithm && value ? xformat("%s:%s", algorithm, value) : NULL;
    struct method method;
    bool is_of_content = vendor && method_parse(span_of(algorithm), &method) && method.algorithm != ALG_ETAG;
    const struct field fields[] = {
        { "path", taken->name },
        { "size", .is_number = true, .number = taken->size },
        { "sha256", taken->digests[COLUMN_SHA256] },
        { "sha1", taken->digests[COLUMN_SHA1] },
        { "md5", taken->digests[COLUMN_MD5] },
        { "digest", is_of_content ? vendor : NULL }, /* an import reads this heading, and not the next */
        { "other_digest", is_of_content ? NULL : vendor },
        { "feed", taken->feed },
        { "taken_at", taken->taken_at },
        { "origin", taken->origin },
        { "state", stage_name(taken->stage) },
        { "id", taken->token },
        { "delivered_as", taken->delivered_as },
    };
    add_fields(to, fields, COUNT(fields));
    free(vendor);
}

void page_add_entry(void *page, const struct log_entry *entry)
{
    struct page *to = page;
    char event[16];
    to->last_id = entry->id;
    if (to->layout == LAYOUT_TEXT) {
        snprintf(event, sizeof event, "%-9s", entry->event ? entry->event : "");
        const char *words[] = { entry->time, entry->feed, event, entry->name, entry->detail };
        add_line(&to->text, words, COUNT(words));
        return;
    }
    const struct field fields[] = {
        { "time", entry->time },
        { "feed", entry->feed },
        { "run", .is_number = true, .number = entry->run ? entry->run : -1 },
        { "event", entry->event },
        { "path", entry->name },
        { "sha256", entry->sha256 },
        { "cause", entry->cause },
        { "detail", entry->detail },
    };
    add_fields(to, fields, COUNT(fields));
}

void page_write(struct page *page, FILE *file)
{
    if (page->text.length)
        fwrite(page->text.data, 1, page->text.length, file);
    buffer_free(&page->text);
}
