/* Recognising a web page or an error body that a server sent in place of the requested file. */
#include "sumsight/sidecar.h"
#include "sumsight/table.h"

#include <jansson.h>

#include <string.h>

#define PLAIN_REFUSAL_LIMIT 32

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

static enum page_kind describe_markup(struct span text, struct buffer *description)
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
    /* Binary data may start with "<h" by chance. */
    end += span_equals_nocase(root, "h") && end < rest.length && char_is_digit(rest.at[end]);
    bool is_tag = end < rest.length && (char_is_blank(rest.at[end]) || strchr(">/:", rest.at[end]));
    if ((root.length && !is_tag) || !table_looks_like_text(text, false))
        return PAGE_NONE;
    if (span_among_nocase(root, "error errors errorresponse exceptionreport")) {
        struct span code = element_text(rest, "<code");
        buffer_format(description, "an XML error message%s%.*s%s", code.length ? " (" : "", (int)code.length,
                      code.at, code.length ? ")" : "");
        return code.length && !span_equals_nocase(root, "errors") ? PAGE_ERROR : PAGE_MESSAGE;
    }
    if (!span_starts_nocase(rest, "<!doctype html") &&
        !span_among_nocase(root, "html head body title h script meta center"))
        return PAGE_NONE;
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
    return status ? PAGE_ERROR : PAGE_WEB;
}

#define ERROR_KEYS "error errors message detail errormessage error_message fault"
#define KEYS_BESIDE_ERRORS \
    "code status statuscode status_code errorcode error_code error_description reason type title requestid " \
    "request_id timestamp path success ok documentation_url instance traceid hash"

static bool may_be_json_error(struct span text)
{
    struct span rest = span_from(text, span_index(text, '"') + 1), key = span_to(rest, span_index(rest, '"'));
    if (!span_among_nocase(key, ERROR_KEYS) && !span_among_nocase(key, KEYS_BESIDE_ERRORS))
        return false;
    for (struct span keys = span_of(ERROR_KEYS), word; (word = span_word(&keys)).length;)
        if (memmem(text.at, text.length, word.at + 1,
                   word.length - 1)) /* the first letter may be a capital */
            return true;
    return false;
}

static enum page_kind describe_json(struct span text, struct buffer *description)
{
    json_t *body = json_loadb(text.at, text.length, 0, NULL), *value;
    const char *key;
    bool has_error_key = false, only_error_keys = true;
    json_object_foreach(body, key, value)
    {
        bool is_error_key = span_among_nocase(span_of(key), ERROR_KEYS);
        has_error_key |= is_error_key && !json_is_null(value) && !json_is_false(value);
        only_error_keys &= is_error_key || span_among_nocase(span_of(key), KEYS_BESIDE_ERRORS);
    }
    json_decref(body);
    if (!has_error_key || !only_error_keys)
        return PAGE_NONE;
    if (status_in(text))
        buffer_format(description, "a %d error message in JSON", status_in(text));
    else
        buffer_text(description, "an error message in JSON");
    return status_in(text) ? PAGE_ERROR : PAGE_MESSAGE;
}

/* All of a body such as "404: Not Found" or "Access Denied". */
static bool is_plain_refusal(struct span text)
{
    static const char *const phrases[] = { "not found",   "page not found",      "file not found",
                                           "forbidden",   "access denied",       "unauthorized",
                                           "bad gateway", "too many requests",   "internal server error",
                                           "bad request", "service unavailable", "gateway timeout" };
    struct span words = span_strip(status_in(span_to(text, 4)) ? span_from(text, 3) : text, ": -", ".");
    for (size_t i = 0; i < COUNT(phrases); i++)
        if (span_equals_nocase(words, phrases[i]))
            return true;
    return false;
}

static struct span without_mark(struct span head)
{
    return span_trim(span_without_bom(head));
}

bool error_page_is_possible(struct span head)
{
    head = without_mark(head);
    if (!head.length)
        return false;
    return head.at[0] == '<' || (head.at[0] == '{' && may_be_json_error(head)) ||
           (head.length <= PLAIN_REFUSAL_LIMIT && is_plain_refusal(head));
}

enum page_kind error_page_describe(struct span head, bool complete, struct buffer *description)
{
    if (!error_page_is_possible(head))
        return PAGE_NONE;
    head = without_mark(head);
    if (head.at[0] == '<')
        return describe_markup(span_to(head, 16 * KIB), description);
    if (!complete || head.length >= 16 * KIB)
        return PAGE_NONE;
    if (head.at[0] == '{')
        return describe_json(head, description);
    buffer_format(description, "an error message (\"%.*s\")", (int)head.length, head.at);
    return status_in(head) ? PAGE_ERROR : PAGE_MESSAGE;
}
