/* The parts that names such as part-00002-of-00004 and x_1of3 promise. */
#include "search.h"

#include <stdlib.h>
#include <string.h>

/* A total can be any number, so the rows are limited: for one set of parts, and for all beyond the names. */
#define SPARE_ROWS_PER_SET 2000
#define SPARE_ROWS 20000

/* "2 of 4" in a name. */
struct numbered {
    size_t start, end, total_start, total_end;
    int64_t number, total;
};

static bool is_separator(char c)
{
    return c == '-' || c == '_' || c == '.' || c == ' ';
}

static bool parse_at(const char *name, size_t of, struct numbered *found)
{
    found->end = of - is_separator(name[of - 1]);
    if (found->end > 3 && span_ends_nocase((struct span){ name, found->end }, "out"))
        found->end -= 3 + is_separator(name[found->end - 4]);
    for (found->start = found->end; found->start && char_is_digit(name[found->start - 1]);)
        found->start--;
    found->total_start = of + 2 + is_separator(name[of + 2]);
    for (found->total_end = found->total_start; char_is_digit(name[found->total_end]);)
        found->total_end++;
    struct span number = { name + found->start, found->end - found->start };
    struct span total = { name + found->total_start, found->total_end - found->total_start };
    return number.length && total.length && total.length <= 12 && !char_is_letter(name[found->total_end]) &&
           span_number(number, &found->number) && span_number(total, &found->total) &&
           found->number <= found->total && found->total > 0;
}

static bool parse(const char *name, struct numbered *found)
{
    for (size_t at = 1; name[at - 1] && name[at]; at++)
        if ((name[at] == 'o' || name[at] == 'O') && char_to_lower(name[at + 1]) == 'f' &&
            parse_at(name, at, found))
            return true;
    return false;
}

bool name_has_total(const char *name)
{
    return parse(name, &(struct numbered){ 0 });
}

static struct numbered numbered_of(const struct member *member)
{
    struct numbered found = { 0 };
    parse(member->name->text, &found);
    return found;
}

/* Of the date at the start of a text, as 20310301 or 2031-03-01; or 0. */
static size_t date_length(struct span text)
{
    if (text.length < 8 || !(span_starts_nocase(text, "19") || span_starts_nocase(text, "20")))
        return 0;
    int64_t number;
    if (span_number(span_to(text, 8), &number))
        return number / 100 % 100 <= 12 && number % 100 <= 31 ? 8 : 0;
    return text.length >= 10 && is_separator(text.at[4]) && text.at[7] == text.at[4] ? 10 : 0;
}

/* Of the hash or long number at the start of a word; or 0. */
static size_t id_length(struct span text)
{
    size_t length = 0;
    while (length < text.length && char_is_alphanumeric(text.at[length]))
        length++;
    if (length < 6 || !span_is_hex(span_to(text, length)))
        return 0;
    bool is_uuid =
        length == 8 && text.length >= 36 && text.at[8] == '-' && text.at[13] == '-' && text.at[23] == '-';
    if (is_uuid)
        return 36;
    return date_length(text) && length != 16 && length < 20 ? 0 : length;
}

/* Adds the text with * for what may differ between the parts of one set: hashes, long numbers, and the time
 * after a date. With `only_dates`, all else is left out too. */
static void add_general_form(struct span text, bool only_dates, struct buffer *out)
{
    for (size_t at = 0; at < text.length;) {
        bool starts_word =
            char_is_alphanumeric(text.at[at]) && (!at || !char_is_alphanumeric(text.at[at - 1]));
        size_t id = starts_word ? id_length(span_from(text, at)) : 0;
        size_t date = starts_word && !id ? date_length(span_from(text, at)) : 0, time = 0;
        while (date && at + date + time < text.length && strchr("0123456789T:_-", text.at[at + date + time]))
            time++;
        while (time && !char_is_digit(text.at[at + date + time - 1]))
            time--;
        time = time >= 4 ? time : 0;
        if (date || (!id && !only_dates))
            buffer_add(out, text.at + at, date ? date : 1);
        if ((id || time) && !only_dates)
            buffer_char(out, '*');
        at += MAX(id + date + time, 1);
    }
}

/* What follows the total, without an ending such as .gz. */
static struct span suffix_of(const struct member *member, const struct numbered *numbered)
{
    struct span suffix = span_of(member->name->text + numbered->total_end);
    bool is_packed = compression_of_name(suffix) || span_among_nocase(path_extension(suffix), "gpg pgp");
    return is_packed ? span_to(suffix, span_last_index(suffix, '.')) : suffix;
}

/* Names are one set of parts at the first of these levels at which no number comes twice. So parts may lie in
 * several folders, or each have a title. */
enum level { BY_START, BY_FOLDER, BY_ENDING, BY_WHOLE_NAME };

static uint64_t key_of(const struct member *member, const struct numbered *numbered, enum level level,
                       struct buffer *text)
{
    struct span prefix = { member->name->text, numbered->start }, suffix = suffix_of(member, numbered);
    buffer_cut(text, 0);
    if (level == BY_FOLDER)
        return (uintptr_t)member->parent;
    if (level == BY_WHOLE_NAME)
        return hash_more(hash_more(0, prefix), suffix);
    if (level == BY_START)
        add_general_form(prefix, false, text);
    add_general_form(suffix, level == BY_START, text);
    return hash_more(2 * (uint64_t)numbered->total + !member->name->inner, span_of(buffer_string(text)));
}

static void group_at_level(struct group group, enum level level)
{
    struct buffer text = { 0 };
    EACH (i, group) {
        struct numbered numbered = numbered_of(&group.items[i]);
        group.items[i].key = key_of(&group.items[i], &numbered, level, &text);
    }
    buffer_free(&text);
    group_by_key(group);
}

/* x-1of3.csv.meta and x-2of3.csv.tmp are not parts, if there is an x-3of3.csv. */
static void drop_companions(struct group *group)
{
    struct buffer shortest = { 0 }, ending = { 0 };
    size_t kept = 0;
    for (int pass = 0; pass < 2; pass++) {
        EACH (i, *group) {
            struct numbered numbered = numbered_of(&group->items[i]);
            buffer_cut(&ending, 0);
            add_general_form(suffix_of(&group->items[i], &numbered), false, &ending);
            if (!pass && (!i || ending.length < shortest.length)) {
                buffer_cut(&shortest, 0);
                buffer_text(&shortest, buffer_string(&ending));
            }
            bool extends = pass && ending.length > shortest.length && ending.data[shortest.length] == '.' &&
                           !strncmp(ending.data, shortest.data, shortest.length);
            if (pass && !extends)
                group->items[kept++] = group->items[i];
        }
    }
    group->count = kept;
    buffer_free(&shortest);
    buffer_free(&ending);
}

static bool has_one_ending(struct group group)
{
    const char *first = strrchr(group.items[0].name->text, '.');
    EACH (i, group) {
        const char *dot = strrchr(group.items[i].name->text, '.');
        if (!first || !dot || strcmp(first, dot) != 0)
            return false;
    }
    return true;
}

/* A program's numbering promises its parts even in one name. "chapter 3 of 12" and "Best_1_of_2019" may be
 * only titles, unless most of the others are there too. */
static bool is_promise(const char *name, const struct numbered *numbered, int64_t present)
{
    struct span word = word_before(name, numbered->start);
    size_t digits = numbered->end - numbered->start;
    bool is_padded = name[numbered->total_start] == '0' || (digits > 2 && name[numbered->start] == '0');
    bool is_year = !is_padded && numbered->total >= 1900 && numbered->total <= 2099;
    bool is_title = span_among_nocase(word, "best top chapter ch page p step episode ep track lesson lecture "
                                            "book day week month round level rank no number figure fig slide "
                                            "photo picture image question copy draft attempt try");
    if (is_year || (is_title && !is_padded))
        return present >= 2 && 2 * present >= numbered->total;
    bool is_prose =
        name[numbered->end] == ' ' && name[numbered->total_end] != ')' && name[numbered->total_end] != ']';
    return present >= 2 || is_padded || word_means_part(word) || !is_prose;
}

/* If neither 0 nor the total is there: TensorFlow, Beam and datasets count from 0 in five digits, whereas the
 * shards of a model, and people, count from 1. */
static int64_t likelier_first(const char *name, const struct numbered *numbered)
{
    struct span word = word_before(name, numbered->start);
    bool is_model = span_ends_nocase(word, "model") || strstr(name, ".safetensors") || strstr(name, ".gguf");
    return numbered->end - numbered->start < 5 || is_model;
}

struct part_set {
    struct group group; /* sorted by number */
    int64_t first, last, present;
    bool is_start_known;
    struct buffer before, after; /* the number, in the name of an absent part */
    int width;
};

/* Adds what the members have on one side of their numbers, with * where they differ. */
static void add_common_text(struct group group, bool is_before, struct buffer *out)
{
    struct buffer general[2] = { 0 };
    struct span first = { 0 };
    bool is_same = true, is_alike = true;
    EACH (i, group) {
        struct numbered numbered = numbered_of(&group.items[i]);
        const char *name = group.items[i].name->text;
        struct span text =
            is_before ? (struct span){ name, numbered.start } : suffix_of(&group.items[i], &numbered);
        first = i ? first : text;
        buffer_cut(&general[i > 0], 0);
        add_general_form(text, false, &general[i > 0]);
        is_same &= span_equal(first, text);
        is_alike &= !strcmp(buffer_string(&general[0]), buffer_string(&general[i > 0]));
    }
    if (is_same && (group.count > 1 || is_before))
        buffer_add(out, first.at, first.length);
    else
        buffer_text(out, is_alike ? general[0].data : "*");
    if (!is_before && is_alike)
        buffer_text(out, first.at + first.length);
    buffer_free(&general[0]);
    buffer_free(&general[1]);
}

static const char *describe(struct gap_search *search, const struct part_set *set, int64_t number,
                            int64_t unshown)
{
    struct buffer text = { 0 };
    buffer_format(&text, "the names %s#%s promise %s parts", set->before.data, set->after.data,
                  label_count(set->last - set->first + 1).text);
    if (!set->is_start_known && number == (set->first ? set->last : 0))
        buffer_format(&text, "; if they count from %d, it is part %lld instead", !set->first,
                      set->first ? 0 : (long long)set->last + 1);
    if (unshown)
        buffer_format(&text, "; %s more are absent, too many to list", label_count(unshown).text);
    const char *kept = arena_text(&search->arena, text.data);
    buffer_free(&text);
    return kept;
}

static void add_parts(struct gap_search *search, const struct part_set *set, int64_t *spare_rows)
{
    int64_t absent = set->last - set->first + 1 - set->present;
    int64_t rows = absent <= MIN(*spare_rows, SPARE_ROWS_PER_SET) + 4 * set->present ? absent : 1;
    *spare_rows -= MAX(rows - 4 * set->present, 0);
    size_t next = 0;
    for (int64_t number = set->first, added = 0; added < rows; number++) {
        while (next + 1 < set->group.count && set->group.items[next].value < number)
            next++;
        const struct member *neighbour = &set->group.items[next];
        if (neighbour->value == number)
            continue;
        added++;
        char *name = xformat("%s%0*lld%s", set->before.data, set->width, (long long)number, set->after.data);
        if (!neighbour->parent->is_unread && gap_search_note(search, neighbour->parent, name))
            PUSH(search->parts, (struct promised_part){ neighbour->parent, arena_text(&search->arena, name),
                                                        describe(search, set, number, absent - rows) });
        free(name);
    }
}

static void check_set(struct gap_search *search, struct group group, int64_t *spare_rows)
{
    group_sort_by_value(group);
    struct part_set set = { group };
    bool is_here = false;
    EACH (i, group) {
        set.present += !i || group.items[i].value != group.items[i - 1].value;
        is_here |= !group.items[i].name->is_past;
    }
    const char *name = group.items[0].name->text;
    struct numbered numbered = numbered_of(&group.items[0]);
    bool has_last = group.items[group.count - 1].value == numbered.total;
    set.is_start_known = !numbered.number || has_last;
    set.first = set.is_start_known ? numbered.number > 0 : likelier_first(name, &numbered);
    set.last = has_last ? numbered.total : numbered.total - 1 + set.first;
    if (!is_here || set.present > set.last - set.first || !is_promise(name, &numbered, set.present))
        return;
    bool is_padded = name[numbered.start] == '0' || name[numbered.total_start] == '0';
    set.width = is_padded ? (int)(numbered.end - numbered.start) : 1;
    add_common_text(group, true, &set.before);
    buffer_string(&set.before);
    buffer_add(&set.after, name + numbered.end, numbered.total_end - numbered.end);
    add_common_text(group, false, &set.after);
    add_parts(search, &set, spare_rows);
    buffer_free(&set.before);
    buffer_free(&set.after);
}

/* Whether two members have one key, once they are grouped by it. */
static bool shares_a_key(struct group group)
{
    for (size_t i = 1; i < group.count; i++)
        if (group.items[i].key == group.items[i - 1].key)
            return true;
    return false;
}

/* The members are alike up to that level. */
static void split_into_sets(struct gap_search *search, struct group group, enum level level,
                            int64_t *spare_rows)
{
    if (level <= BY_FOLDER && !has_one_ending(group))
        drop_companions(&group);
    bool is_one_set = level == BY_WHOLE_NAME || group_has_unique_values(group);
    if (!is_one_set)
        group_at_level(group, level + 1);
    /* If no two share a whole name, each part has a hash of its own, and some came twice. */
    if (is_one_set || (level == BY_ENDING && !shares_a_key(group))) {
        check_set(search, group, spare_rows);
        return;
    }
    while (group.count)
        split_into_sets(search, group_next(&group), level + 1, spare_rows);
}

static void gather(struct name_folder *folder, struct group *group, struct buffer *text)
{
    struct numbered numbered, of_folder = { 0 }, of_last = { 0 };
    const char *last = NULL;
    if (folder->text && !parse(folder->text, &of_folder))
        of_folder.total = 0;
    EACH (i, folder->names) {
        const struct name *name = &folder->names.items[i];
        if (!parse(name->text, &numbered) ||
            (numbered.total == of_folder.total && numbered.number == of_folder.number))
            continue;
        struct member member = { name, folder, .value = numbered.number };
        /* Most names differ from the one before only by their number. */
        bool is_alike = last && numbered.start == of_last.start &&
                        !strncmp(name->text, last, numbered.start) &&
                        !strcmp(name->text + numbered.end, last + of_last.end) &&
                        !name->inner == !group->items[group->count - 1].name->inner;
        member.key =
            is_alike ? group->items[group->count - 1].key : key_of(&member, &numbered, BY_START, text);
        last = name->text;
        of_last = numbered;
        PUSH(*group, member);
    }
}

void gap_search_parts(struct gap_search *search, struct name_tree *tree)
{
    struct group all = { 0 };
    struct buffer text = { 0 };
    int64_t spare_rows = SPARE_ROWS;
    gather(&tree->root, &all, &text);
    EACH (i, tree->folders)
        gather(tree->folders.items[i], &all, &text);
    group_by_key(all);
    for (struct group rest = all; rest.count;)
        split_into_sets(search, group_next(&rest), BY_START, &spare_rows);
    buffer_free(&text);
    free(all.items);
}
