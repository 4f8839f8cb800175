/* Comments that give one file's count, as in "# a.csv: 611 rows". They may stand above or below the entries,
 * so they wait for the end of the list. A comment makes no entry. */
#include "lines.h"
#include "totals.h"

#include <stdlib.h>

#define COMMENT_BYTE_LIMIT 1000
#define COMMENT_COUNT_LIMIT 1000000

struct comment_count {
    struct span with_words_before, last_word; /* "old prices.csv" and "prices.csv": either may be the name */
    struct total total;                       /* its value is -1 if the words were not understood */
};

bool comment_count_read(struct lines *lines, struct span comment)
{
    if (comment.length > COMMENT_BYTE_LIMIT)
        return false;
    comment = span_strip(comment, "#;/ \t", "");
    struct span name = span_of(""), rest = comment;
    while (rest.length && !file_name_is_unmistakable(name))
        name = span_strip(span_word(&rest), "\"'(", "\"'):,;");
    if (!file_name_is_unmistakable(name) || span_equal(name, span_of(lines->parse->options->name)))
        return false;
    struct span before = span_to(comment, (size_t)(name.at - comment.at));
    struct span after = span_strip(span_from(comment, before.length + name.length), "\"'", "");
    struct comment_count count = { .total = { .value = -1, .line = lines->number } };
    if (!totals_read_count(lines->parse, after, &count.total) &&
        !totals_read_count(lines->parse, before, &count.total))
        return false;
    if (lines->comment_counts.count == COMMENT_COUNT_LIMIT) {
        parse_unused(lines->parse, "counts in comments past the limit of 1,000,000 were not checked");
        return true;
    }
    count.with_words_before =
        span_of(arena_copy(&lines->parse->arena, comment.at, before.length + name.length));
    count.last_word = span_from(count.with_words_before, before.length);
    PUSH(lines->comment_counts, count);
    return true;
}

struct names {
    struct map paths, base_names; /* -> struct entry; in base_names, `several` if files share one */
    struct entry several;
};

static void index_names(struct parse *parse, struct names *names)
{
    EACH (i, parse->out->entries) {
        struct entry *entry = &parse->out->entries.items[i];
        struct span path = entry->flags & ENTRY_NAMELESS
                               ? span_to(span_of(parse->options->name), parse->name.subject_length)
                               : entry_name_skip_dot_slash(span_of(entry->name));
        void **first = map_put(&names->paths, path.at, path.length);
        if (*first)
            continue;
        *first = entry;
        struct span base = entry->flags & ENTRY_NAMELESS ? path : span_of(path_base(entry->name));
        void **owner = map_put(&names->base_names, base.at, base.length);
        *owner = *owner ? &names->several : entry;
    }
}

static const struct entry *find_entry(const struct names *names, struct span name)
{
    name = entry_name_skip_dot_slash(name);
    const struct entry *entry = map_get(&names->paths, name.at, name.length);
    return entry ? entry : map_get(&names->base_names, name.at, name.length);
}

void comment_counts_apply(struct lines *lines)
{
    struct parse *parse = lines->parse;
    struct names names = { 0 };
    if (lines->comment_counts.count)
        index_names(parse, &names);
    EACH (i, lines->comment_counts) {
        const struct comment_count *count = &lines->comment_counts.items[i];
        const struct entry *entry = find_entry(&names, count->with_words_before);
        entry = entry ? entry : find_entry(&names, count->last_word);
        if (entry && entry != &names.several && count->total.value >= 0)
            totals_give_count_to_file(parse, &count->total, (size_t)(entry - parse->out->entries.items));
        else
            parse_unused(parse, "a count in a comment was not checked");
    }
    map_free(&names.paths);
    map_free(&names.base_names);
    free(lines->comment_counts.items);
}
