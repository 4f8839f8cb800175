/* The fields of bag-info.txt (RFC 8493, section 2.2.2) that the user gives, or that an earlier one has. */
#include "manifest.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#define COMPUTED_LABELS "Bagging-Date Payload-Oxum"

struct field {
    struct span label, value;
};

/* "Label: value" or "Label=value". With neither sign, the value is empty. */
static struct field given_field(const char *text)
{
    size_t end = strcspn(text, ":=");
    return (struct field){ span_trim((struct span){ text, end }),
                           span_trim(span_from(span_of(text), end + 1)) };
}

/* A line ends in LF, CR or both. */
static struct span take_line(struct span *rest)
{
    struct span line = span_to(*rest, span_index(*rest, '\n'));
    line = span_to(line, span_index(line, '\r'));
    *rest = span_from(*rest, line.length + 1);
    return line;
}

static bool is_printable_but_for_blanks(struct span value)
{
    while (value.length)
        if (!manifest_text_is_printable(span_word(&value)))
            return false;
    return true;
}

bool bag_info_check(const struct strings *fields, struct error *err)
{
    EACH (i, *fields) {
        struct field field = given_field(fields->items[i]);
        if (!field.label.length || !field.value.length)
            return FAIL(err, 0, "--bag-info needs a label and a value, as in 'Contact-Name: Data Desk'");
        if (!manifest_text_is_printable(field.label) || !is_printable_but_for_blanks(field.value))
            return FAIL(err, 0, "--bag-info %s has a control character, or is not UTF-8", fields->items[i]);
        if (span_among_nocase(field.label, COMPUTED_LABELS))
            return FAIL(err, 0, "--bag-info cannot set %.*s, which is computed", (int)field.label.length,
                        field.label.at);
    }
    return true;
}

static bool is_written_anew(const struct strings *fields, struct span line)
{
    struct span label = span_trim(span_split(&line, ':'));
    char *text = xformat("%.*s", (int)label.length, label.at);
    bool found = span_among_nocase(label, COMPUTED_LABELS);
    EACH (i, *fields)
        found |= span_equals_nocase(given_field(fields->items[i]).label, text);
    free(text);
    return found;
}

/* A link is not read, since it could copy any file of the user's into the bag. */
static bool add_earlier_fields(struct buffer *out, const struct manifest *manifest, const char *folder,
                               struct error *err)
{
    char *path = path_join(folder, "bag-info.txt");
    struct buffer earlier = { 0 };
    struct stat status;
    bool has_none = lstat(path, &status) ? errno == ENOENT : !S_ISREG(status.st_mode);
    bool ok = has_none || manifest_load_text(path, &earlier, err), is_kept = true;
    for (struct span rest = { earlier.data, earlier.length }; rest.length;) {
        struct span line = take_line(&rest);
        if (line.length && !char_is_blank(line.at[0]))
            is_kept = !is_written_anew(&manifest->options.bag_info, line);
        if (line.length && is_kept) {
            buffer_add(out, line.at, line.length);
            manifest_end_line(out, &manifest->style);
        }
    }
    buffer_free(&earlier);
    free(path);
    return ok;
}

/* A value's further lines are indented, so none can start a field of its own. */
static void add_field(struct buffer *out, struct field field, const struct list_style *style)
{
    buffer_format(out, "%.*s:", (int)field.label.length, field.label.at);
    while (field.value.length) {
        struct span line = span_trim(take_line(&field.value));
        if (line.length) {
            buffer_format(out, " %.*s", (int)line.length, line.at);
            manifest_end_line(out, style);
        }
    }
}

bool bag_info_add_fields(struct buffer *out, const struct manifest *manifest, const char *folder,
                         struct error *err)
{
    if (!add_earlier_fields(out, manifest, folder, err))
        return false;
    EACH (i, manifest->options.bag_info)
        add_field(out, given_field(manifest->options.bag_info.items[i]), &manifest->style);
    return true;
}
