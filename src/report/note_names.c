/* Taking the user's own folders out of the paths in a result. */
#include "note.h"

#include <string.h>

static void add_operand(struct note_names *names, struct span folder, size_t number)
{
    folder = span_strip(folder, "", "/");
    size_t **place = (size_t **)map_put(&names->operands, folder.at, folder.length);
    if (!*place) {
        *place = arena_alloc(&names->operands.keys, sizeof **place);
        **place = number;
    }
}

/* With several operands, a path starts with its operand, or with the folder of an operand that is a file. */
void note_names_open(struct note_names *names, const struct summary *summary)
{
    const struct path_tally *operands = &summary->operands;
    *names = (struct note_names){ .has_unknown_operands = operands->count > (int64_t)operands->paths.count ||
                                                          summary->scope.unknown };
    for (size_t i = 0; operands->count > 1 && i < operands->paths.count; i++)
        add_operand(names, span_of(operands->paths.items[i]), i + 1);
    for (size_t i = 0; operands->count > 1 && i < operands->paths.count; i++) {
        const char *operand = operands->paths.items[i];
        add_operand(names, span_to(span_of(operand), (size_t)(path_base(operand) - operand)), i + 1);
    }
}

void note_names_close(struct note_names *names)
{
    map_free(&names->operands);
}

/* The number of the longest operand that the path is below, which is then taken off it; or 0. */
static size_t take_operand(const struct note_names *names, struct span *path)
{
    for (size_t end = path->length; names->operands.count && end > 0; end--) {
        const size_t *number = path->at[end - 1] == '/' && end > 1 && end < path->length
                                   ? map_get(&names->operands, path->at, end - 1)
                                   : NULL;
        if (number) {
            *path = span_strip(span_from(*path, end), "/", "");
            return *number;
        }
    }
    return 0;
}

/* Such a path is an entry's own text, and the list may be one that the user made. */
static bool leads_outside(struct span path)
{
    return span_starts_nocase(path, "/") || span_starts_nocase(path, "~") ||
           span_find(path, "../") < path.length || span_find(path, ":/") < path.length ||
           span_index(path, '\\') < path.length || entry_name_is_url(path);
}

static struct span last_name(struct span path)
{
    size_t start = path.length ? path.length - 1 : 0;
    while (start && path.at[start - 1] != '/' && path.at[start - 1] != '\\')
        start--;
    return span_from(path, start);
}

void note_names_add(const struct note_names *names, const char *path, struct buffer *out)
{
    struct span rest = span_of(path);
    size_t operand = take_operand(names, &rest);
    if (operand)
        buffer_format(out, "[part %zu] ", operand);
    bool is_cut = leads_outside(rest) || (!operand && names->has_unknown_operands);
    if (is_cut && last_name(rest).length < rest.length) {
        buffer_text(out, ".../");
        rest = last_name(rest);
    }
    text_escape(out, rest, false);
}

bool note_names_is_inside(const struct note_names *names, const char *path, size_t length)
{
    struct span rest = span_of(path);
    size_t operand = take_operand(names, &rest);
    return (size_t)(rest.at - path) < length && !leads_outside(rest) &&
           (operand || !names->has_unknown_operands);
}
