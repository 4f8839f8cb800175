/* Apache, nginx, Caddy and Python write the entries as links in a list, a table or preformatted text. nginx
 * may give JSON or XML instead, and Caddy gives JSON when it is asked to. */
#include "index_page.h"

#include "../http/reply.h"
#include "markup.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#define NO_INDEX "the server gives a page that is not an index of the folder; " INDEX_ADVICE
#define CUT_SHORT "the index page is cut short"
#define LISTING_TAGS "ul pre table"
/* Newer versions of Caddy read only this many entries, drop the hidden ones, and say nothing. */
#define CADDY_ENTRY_LIMIT 10000
#define CADDY_HIDDEN_ALLOWANCE 10

static bool is_file_name(struct span name)
{
    return name.length && span_index(name, '/') == name.length && span_index(name, '\0') == name.length &&
           !span_among_nocase(name, ". ..");
}

static void add_name(struct index_page *page, struct span name, bool is_folder, bool is_doubtful)
{
    PUSH(page->names,
         (struct index_name){ arena_copy(&page->text, name.at, name.length), is_folder, is_doubtful });
}

static int by_name_and_certainty(const void *first, const void *second)
{
    const struct index_name *a = first, *b = second;
    int order = strcmp(a->name, b->name);
    return order ? order : ORDER(a->is_doubtful, b->is_doubtful);
}

static void drop_repeats(struct index_page *page)
{
    size_t kept = 0;
    SORT(page->names, by_name_and_certainty);
    EACH (i, page->names)
        if (!kept || strcmp(page->names.items[kept - 1].name, page->names.items[i].name) != 0)
            page->names.items[kept++] = page->names.items[i];
    page->names.count = kept;
}

static struct span path_of_url(const char *url)
{
    struct span authority = url_authority(url);
    const char *path = authority.at + authority.length;
    return (struct span){ path, strcspn(path, "?#") };
}

/* Sets *name if a link leads to something that is directly in the page's folder. */
static bool read_link(const struct index_page *page, const char *link, struct buffer *name, bool *is_folder)
{
    struct span path = { link, strcspn(link, "?#") };
    bool has_scheme = link[strcspn(link, ":/?#")] == ':';
    if (has_scheme && !url_same_origin(link, page->url))
        return false;
    path = has_scheme ? path_of_url(link) : span_from(path, span_starts_nocase(path, "./") ? 2 : 0);
    *is_folder = span_ends_nocase(path, "/");
    path = span_to(path, path.length - *is_folder);
    size_t slash = span_last_index(path, '/'), start = slash < path.length ? slash + 1 : 0;
    struct buffer folder = { 0 };
    buffer_cut(name, 0);
    if (start) {
        text_percent_decode(&folder, span_to(path, start));
        text_percent_decode(name, path_of_url(page->url));
    }
    bool is_here = !start || !strcmp(folder.data, name->data);
    buffer_free(&folder);
    buffer_cut(name, 0);
    text_percent_decode(name, span_from(path, start));
    return is_here && is_file_name((struct span){ name->data, name->length });
}

static bool check_caddy_limit(const struct index_page *page, struct error *err)
{
    return page->names.count > CADDY_ENTRY_LIMIT ||
           page->names.count < CADDY_ENTRY_LIMIT - CADDY_HIDDEN_ALLOWANCE ||
           FAIL(err, 0,
                "Caddy shows no more than 10,000 names, so the index may be cut short; " INDEX_ADVICE);
}

/* Caddy's "name" loses the bytes that are not UTF-8, and its "url" does not. */
static bool add_json_entry(struct index_page *page, const json_t *entry, bool *is_caddy)
{
    const char *name = json_string_value(json_object_get(entry, "name")),
               *type = json_string_value(json_object_get(entry, "type")),
               *link = json_string_value(json_object_get(entry, "url"));
    struct buffer linked = { 0 };
    bool is_folder = type && !strcmp(type, "directory");
    *is_caddy = link && json_is_boolean(json_object_get(entry, "is_dir"));
    bool is_entry = *is_caddy ? read_link(page, link, &linked, &is_folder)
                              : name && is_file_name(span_of(name)) && json_object_get(entry, "mtime") &&
                                    type && span_among_nocase(span_of(type), "directory file other");
    if (is_entry)
        add_name(page, span_of(*is_caddy ? linked.data : name), is_folder, false);
    buffer_free(&linked);
    return is_entry;
}

static bool parse_json(struct index_page *page, struct span body, struct error *err)
{
    json_error_t fault;
    json_t *entries = json_loadb(body.at, body.length, 0, &fault);
    if (!entries)
        return FAIL(err, 0, "%s",
                    json_error_code(&fault) == json_error_premature_end_of_input ? CUT_SHORT
                    : json_error_code(&fault) == json_error_invalid_utf8
                        ? "the index has a name that is not UTF-8; " INDEX_ADVICE
                        : NO_INDEX);
    bool is_index = json_array_size(entries) || page->trusts_json, is_caddy = false;
    for (size_t i = 0; is_index && i < json_array_size(entries); i++)
        is_index = add_json_entry(page, json_array_get(entries, i), &is_caddy);
    json_decref(entries);
    page->is_json = is_index;
    return is_index ? !is_caddy || check_caddy_limit(page, err) : FAIL(err, 0, NO_INDEX);
}

/* For what follows <list>. */
static bool parse_xml(struct index_page *page, struct span rest, struct error *err)
{
    struct buffer name = { 0 };
    struct markup piece;
    bool is_index = true, has_ended = false;
    while (is_index && !has_ended && markup_next(&rest, &piece)) {
        if (piece.kind == MARKUP_TEXT) {
            markup_add_decoded(&name, piece.text);
        } else if (markup_is(&piece, MARKUP_START_TAG, "directory file other")) {
            is_index = markup_attribute(&piece, "mtime").length;
            buffer_cut(&name, 0);
        } else if (markup_is(&piece, MARKUP_END_TAG, "directory file other")) {
            struct span text = { buffer_string(&name), name.length };
            if ((is_index = is_file_name(text)))
                add_name(page, text, span_equals_nocase(piece.name, "directory"), false);
        } else {
            is_index = has_ended = markup_is(&piece, MARKUP_END_TAG, "list");
        }
    }
    buffer_free(&name);
    return has_ended || FAIL(err, 0, "%s", is_index ? CUT_SHORT : NO_INDEX);
}

struct html_reading {
    struct index_page *page;
    struct buffer link, words, name; /* of the link that is open; the title's text is in `words` too */
    bool is_in_link, is_in_title, is_in_icon_title;
    size_t depth; /* of LISTING_TAGS */
    bool has_title, has_sort_links, is_caddy, has_further_pages, has_script;
    bool is_listing_closed; /* one has ended, and no entry has come since */
    bool has_ended;         /* nothing has come since </html> */
};

/* A long name is shown cut, and Python marks a link with "@". */
static bool words_show_name(struct span words, struct span name)
{
    words = span_trim(words);
    name = span_trim(name);
    if (span_ends_nocase(words, "..>")) {
        size_t length = words.length - strlen("..>");
        return span_equal(span_to(words, length), span_to(name, length));
    }
    return span_equal(span_strip(words, "", "/@"), span_strip(name, "", "@"));
}

static void note_link(struct html_reading *reading, struct span link)
{
    reading->has_sort_links |= span_starts_nocase(link, "?C=N;O=") || span_starts_nocase(link, "?C=N&O=");
    reading->is_caddy |= span_starts_nocase(link, "?sort=namedirfirst");
    if (!span_starts_nocase(link, "?"))
        return;
    for (struct span rest = span_from(link, 1); rest.length;) {
        struct span setting = span_split(&rest, '&');
        reading->has_further_pages |= span_among_nocase(span_split(&setting, '='), "page offset marker");
    }
}

static void end_link(struct html_reading *reading)
{
    bool is_folder;
    if (!reading->is_in_link)
        return;
    reading->is_in_link = false;
    note_link(reading, span_of(buffer_string(&reading->link)));
    if (!reading->depth || !read_link(reading->page, reading->link.data, &reading->name, &is_folder))
        return;
    struct span name = span_of(reading->name.data);
    add_name(reading->page, name, is_folder, !words_show_name(span_of(buffer_string(&reading->words)), name));
    reading->is_listing_closed = false;
}

static void end_title(struct html_reading *reading)
{
    struct span title = span_trim(span_of(buffer_string(&reading->words)));
    reading->has_title |= reading->is_in_title && (span_starts_nocase(title, "Index of /") ||
                                                   span_starts_nocase(title, "Directory listing for /"));
    reading->is_in_title = false;
}

static void read_html_piece(struct html_reading *reading, const struct markup *piece)
{
    if (piece->kind != MARKUP_TEXT || span_trim(piece->text).length)
        reading->has_ended = markup_is(piece, MARKUP_END_TAG, "html");
    reading->has_script |= markup_is(piece, MARKUP_START_TAG, "script");
    if (piece->kind == MARKUP_TEXT) {
        if ((reading->is_in_link && !reading->is_in_icon_title) || reading->is_in_title)
            markup_add_decoded(&reading->words, piece->text);
    } else if (span_among_nocase(piece->name, "a title")) {
        bool is_link = span_equals_nocase(piece->name, "a");
        reading->is_in_icon_title = !is_link && reading->is_in_link && piece->kind == MARKUP_START_TAG;
        if (!is_link && reading->is_in_link)
            return;
        end_link(reading);
        end_title(reading);
        buffer_cut(&reading->words, 0);
        buffer_cut(&reading->link, 0);
        markup_add_decoded(&reading->link, span_trim(markup_attribute(piece, "href")));
        *(is_link ? &reading->is_in_link : &reading->is_in_title) = piece->kind == MARKUP_START_TAG;
    } else if (markup_is(piece, MARKUP_START_TAG, LISTING_TAGS)) {
        reading->depth++;
    } else if (markup_is(piece, MARKUP_END_TAG, LISTING_TAGS) && reading->depth) {
        end_link(reading);
        reading->depth--;
        reading->is_listing_closed = true;
    }
}

static bool judge_html(const struct html_reading *reading, struct error *err)
{
    const struct index_page *page = reading->page;
    /* Apache's owner may replace all that is before and after the listing, but the sort links stay. */
    bool has_ended = reading->has_ended || (page->is_whole && reading->has_sort_links);
    if (!reading->has_title && !reading->has_sort_links && !reading->is_caddy)
        return FAIL(err, 0, NO_INDEX);
    if (!has_ended || !reading->is_listing_closed)
        return FAIL(err, 0, "%s", reading->has_ended ? NO_INDEX : CUT_SHORT);
    if (reading->has_further_pages)
        return FAIL(err, 0, "the index is spread over several pages; " INDEX_ADVICE);
    if (!page->names.count && reading->has_script && !reading->is_caddy && !reading->has_sort_links)
        return FAIL(err, 0,
                    "the index page shows no names, and a script may be meant to add them; " INDEX_ADVICE);
    return !reading->is_caddy || check_caddy_limit(page, err);
}

static bool parse_html(struct index_page *page, struct span body, struct error *err)
{
    struct html_reading reading = { .page = page };
    for (struct markup piece; markup_next(&body, &piece);)
        read_html_piece(&reading, &piece);
    buffer_free(&reading.link);
    buffer_free(&reading.words);
    buffer_free(&reading.name);
    drop_repeats(page);
    return judge_html(&reading, err);
}

bool index_page_parse(struct index_page *page, struct span body, struct error *err)
{
    struct span rest = body = span_trim(span_without_bom(body));
    struct markup first = { MARKUP_TEXT };
    while (markup_next(&rest, &first) && first.kind == MARKUP_TEXT)
        continue;
    bool is_index = span_starts_nocase(body, "[")                 ? parse_json(page, body, err)
                    : markup_is(&first, MARKUP_START_TAG, "list") ? parse_xml(page, rest, err)
                                                                  : parse_html(page, body, err);
    drop_repeats(page);
    return is_index;
}

void index_page_free(struct index_page *page)
{
    free(page->names.items);
    arena_free(&page->text);
    *page = (struct index_page){ 0 };
}
