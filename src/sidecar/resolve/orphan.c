/* Telling a list none of whose files came from data that merely mentions digests. */
#include "placement.h"
#include "subject.h"

#include <string.h>

#define SHORT_EXTENSION 4
#define NAME_WORD_LIMIT 6

static bool is_weighed(const struct entry *entry)
{
    return !(entry->flags & (ENTRY_MENTION | ENTRY_DOUBTFUL | ENTRY_OTHER_VERSION));
}

/* A log's line may end in a name, and have a time and a sentence before it. */
static bool is_file_name(struct span name)
{
    if (entry_name_is_url(name))
        name = span_to(name, span_index(name, '?'));
    size_t words = 0;
    for (struct span rest = name, word; (word = span_word(&rest)).length; words++)
        if (rest.length && (span_index(word, ':') < word.length || span_index(word, '=') < word.length) &&
            !entry_name_looks_absolute(word))
            return false;
    return words <= NAME_WORD_LIMIT && file_name_is_unmistakable(name);
}

/* A login such as jane.smith looks like a file's name, but its ending is neither known nor shared. */
static bool has_likely_extension(const struct parsed *parsed, struct span name, struct span earlier)
{
    struct span extension = path_extension(name);
    return subject_has_data_extension(name) || span_equal(extension, path_extension(earlier)) ||
           ((parsed->syntax == SYNTAX_LINES || parsed->entries.count == 1) &&
            extension.length <= SHORT_EXTENSION);
}

/* Its names may then be anything, such as part-00000, short of sentences: git log writes a digest and a
 * title. */
static bool is_written_by_tool(const struct parsed *parsed)
{
    if (parsed->tool_lines < parsed->entries.count)
        return false;
    size_t words = 0;
    EACH (i, parsed->entries) {
        const struct entry *entry = &parsed->entries.items[i];
        bool is_word = !strchr(entry->name, ' ') && strlen(entry->name) > 2; /* GnuPG has a flag, such as S */
        words += is_word && !(entry->flags & ENTRY_NAMELESS) && entry->claims->length >= STRONG_DIGEST_BYTES;
    }
    return words && words * 2 >= parsed->entries.count;
}

bool orphan_may_name_files(const struct parsed *parsed)
{
    size_t count = 0, paths = 0;
    EACH (i, parsed->entries) {
        const struct entry *entry = &parsed->entries.items[i];
        count += is_weighed(entry);
        paths += is_weighed(entry) && (file_name_is_plausible(entry_name_tidied(span_of(entry->name))) ||
                                       strchr(entry->name, '/'));
    }
    return (paths && paths * 2 >= count) || is_written_by_tool(parsed);
}

bool orphan_names_files(const struct parsed *parsed)
{
    size_t count = 0, files = 0;
    struct span earlier = span_of("");
    EACH (i, parsed->entries) {
        if (!is_weighed(&parsed->entries.items[i]))
            continue;
        struct span name = entry_name_tidied(span_of(parsed->entries.items[i].name));
        count++;
        files += is_file_name(name) && has_likely_extension(parsed, name, earlier);
        earlier = name;
    }
    return (files && files * 2 >= count) || is_written_by_tool(parsed);
}

/* A table or document of links and digests says what to download, and not what was delivered. */
static bool is_digest_of_delivered_file(const struct parsed *parsed, const struct entry *entry)
{
    bool is_link = parsed->syntax != SYNTAX_LINES && entry_name_is_web_link(span_of(entry->name));
    return is_weighed(entry) && entry->claims->algorithm && !is_link;
}

bool orphan_resembles_list(const struct parsed *parsed)
{
    size_t count = 0;
    EACH (i, parsed->entries)
        count += is_digest_of_delivered_file(parsed, &parsed->entries.items[i]);
    return count > 1 && count * 2 >= parsed->entries.count && orphan_names_files(parsed);
}

static bool is_wholly_a_list(const struct parsed *parsed)
{
    /* Dates, batches and the like may stand beside the digests. One file with no size may be a setting. */
    bool is_listing = parsed->syntax != SYNTAX_LINES && !parsed->has_other_keys;
    EACH (i, parsed->entries) {
        const struct entry *entry = &parsed->entries.items[i];
        if (!is_digest_of_delivered_file(parsed, entry))
            return false;
        is_listing &= entry->claims->size >= 0 || parsed->entries.count > 1;
    }
    return (parsed->has_only_entries || is_listing) && !parsed->damage_count;
}

static struct span without_extension(struct span name)
{
    return span_to(name, span_last_index(name, '.'));
}

/* orbit3.xml for orbit3.tab, or test.csv.dvc for test.csv. */
static bool is_named_after_entry(const struct list_location *location, const struct entry *entry)
{
    struct span own = without_extension(span_of(location->name));
    struct span name = entry_name_skip_dot_slash(entry_name_tidied(span_of(entry->name)));
    if (!is_weighed(entry) || !entry->claims->algorithm || !is_file_name(name) ||
        span_equal(name, span_of(location->name)) || own.length == strlen(location->name))
        return false;
    return span_equal(own, name) || span_equal(own, without_extension(name)) ||
           span_equal(own, without_extension(compression_strip_suffix(name)));
}

bool orphan_is_list(const struct list_location *location, const struct parsed *parsed)
{
    EACH (i, parsed->entries)
        if (is_named_after_entry(location, &parsed->entries.items[i]))
            return true;
    return orphan_names_files(parsed) && is_wholly_a_list(parsed);
}
