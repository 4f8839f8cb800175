/* Recognising a web page or an error body that a server sent in place of the requested file. */
#include "sumsight/sidecar.h"

#include <jansson.h>

#include <string.h>

static size_t find_any_case(struct span text, const char *needle)
{
    size_t at = 0;
    while (at < text.length && !span_starts_nocase(span_from(text, at), needle))
        at++;
    return at;
}

static struct span element_text(struct span text, const char *open_tag)
{
    text = span_from(text, find_any_case(text, open_tag));
    text = span_from(text, span_index(text, '>') + 1);
    return span_to(span_trim(span_to(text, span_index(text, '<'))), 80);
}

/* A lone number from 400 to 599, or 0. */
static int status_in(struct span text)
{
    for (size_t start = 0, end; start < text.length; start = end + 1) {
        for (end = start; end < text.length && char_is_digit(text.at[end]);)
            end++;
        int64_t number = 0;
        if (end - start == 3 && span_number((struct span){ text.at + start, 3 }, &number) && number >= 400 &&
            number < 600)
            return (int)number;
    }
    return 0;
}

static bool describe_markup(struct span text, struct buffer *description)
{
    /* The first element decides, so that XML data which quotes a page is not taken for one. */
    struct span rest = text;
    while (span_starts_nocase(rest, "<?") || span_starts_nocase(rest, "<!--"))
        rest = span_trim(span_from(rest, span_starts_nocase(rest, "<?") ? span_find(rest, "?>") + 2
                                                                        : span_find(rest, "-->") + 3));
    size_t end = 1;
    while (end < rest.length && char_is_letter(rest.at[end]))
        end++;
    struct span root = span_from(span_to(rest, end), 1);
    if (span_among_nocase(root, "error errors errorresponse exceptionreport")) {
        struct span code = element_text(rest, "<code");
        buffer_format(description, "an XML error message%s%.*s%s", code.length ? " (" : "", (int)code.length,
                      code.at, code.length ? ")" : "");
        return true;
    }
    if (!span_starts_nocase(rest, "<!doctype html") &&
        !span_among_nocase(root, "html head body title h script meta center"))
        return false;
    struct span title = element_text(rest, "<title");
    if (!title.length)
        title = element_text(rest, "<h1");
    int status = status_in(title) ? status_in(title) : status_in(element_text(rest, "<h1"));
    if (status)
        buffer_format(description, "a %d error page", status);
    else if (title.length)
        buffer_format(description, "a web page (\"%.*s\")", (int)title.length, title.at);
    else
        buffer_text(description, "a web page");
    return true;
}

static bool describe_json(struct span text, struct buffer *description)
{
    json_t *body = json_loadb(text.at, text.length, 0, NULL), *value;
    const char *key;
    bool has_error_key = false, only_error_keys = true;
    json_object_foreach(body, key, value)
    {
        bool is_error_key =
            span_among_nocase(span_of(key), "error errors message detail errormessage error_message fault");
        has_error_key |= is_error_key && !json_is_null(value) && !json_is_false(value);
        only_error_keys &=
            is_error_key ||
            span_among_nocase(
                span_of(key),
                "code status statuscode status_code errorcode error_code error_description reason type title "
                "requestid request_id timestamp path success ok documentation_url instance traceid hash");
    }
    json_decref(body);
    if (!has_error_key || !only_error_keys)
        return false;
    if (status_in(text))
        buffer_format(description, "a %d error message in JSON", status_in(text));
    else
        buffer_text(description, "an error message in JSON");
    return true;
}

bool error_page_describe(struct span head, bool complete, struct buffer *description)
{
    head = span_trim(span_from(head, span_starts_nocase(head, "\xef\xbb\xbf") ? 3 : 0));
    if (span_starts_nocase(head, "<"))
        return describe_markup(span_to(head, 16 * KIB), description);
    return complete && span_starts_nocase(head, "{") && head.length < 16 * KIB &&
           describe_json(head, description);
}
