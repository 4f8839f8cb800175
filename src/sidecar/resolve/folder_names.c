#include "folder_names.h"

#include "../file_name.h"

#include <string.h>

#define SIDE_WORDS "meta metadata manifest manifests index indexes ctl sidecars integrity verification"
#define STALE_WORDS \
    "old older backup backups bak bkp archive archived archives previous prev prior yesterday copy copies " \
    "orig tmp temp trash superseded obsolete stale history quarantine rejected failed processed done macosx"
#define PERIOD_WORDS \
    "jan feb mar apr may jun jul aug sep sept oct nov dec january february march april june july august " \
    "september october november december mon tue wed thu fri sat sun monday tuesday wednesday thursday " \
    "friday saturday sunday today new latest current last next incoming"
#define WORDS_BEFORE_SERIAL "v ver version rev day week wk month q release delivery drop"
#define SHORTEST_DATE 4

static struct span take_run(struct span *rest, bool (*belongs)(char c))
{
    size_t start = 0;
    while (start < rest->length && !belongs(rest->at[start]))
        start++;
    size_t end = start;
    while (end < rest->length && belongs(rest->at[end]))
        end++;
    struct span run = { rest->at + start, end - start };
    *rest = span_from(*rest, end);
    return run;
}

/* 2031, 203101 and 20310105, but not the 2031 of SRR2031. */
static bool starts_with_year(struct span word)
{
    struct span rest = word, digits = take_run(&rest, char_is_digit);
    if (digits.length < 4 || !(span_starts_nocase(digits, "19") || span_starts_nocase(digits, "20")))
        return false;
    if (digits.length == 4)
        return digits.at == word.at;
    int64_t month = 0;
    span_number(span_to(span_from(digits, 4), 2), &month);
    return digits.length % 2 == 0 && month >= 1 && month <= 12;
}

/* 01-05, 0105, 310105 and 05012031: nothing but digits and separators. */
static bool is_bare_date(struct span name)
{
    bool is_bare = !span_strip(name, "0123456789-_.", "").length;
    return is_bare && name.length >= SHORTEST_DATE;
}

static unsigned traits_of_word(struct span word, struct span following)
{
    if (sidecar_word_means_checksum(word) && word.length > 2) /* b2 is also a sample or a band */
        return FOLDER_SIDE;
    if (span_among_nocase(word, SIDE_WORDS))
        return FOLDER_SIDE;
    struct span rest = word, letters = take_run(&rest, char_is_letter);
    bool has_serial =
        rest.length ? char_is_digit(rest.at[0]) : following.length > 1 && char_is_digit(following.at[1]);
    unsigned traits = letters.length < word.length ? FOLDER_NUMBERED : 0;
    if (span_among_nocase(letters, STALE_WORDS))
        traits |= FOLDER_STALE;
    if (starts_with_year(word) || span_among_nocase(letters, PERIOD_WORDS) ||
        (has_serial && span_among_nocase(letters, WORDS_BEFORE_SERIAL)))
        traits |= FOLDER_DATED;
    return traits;
}

unsigned folder_traits(const char *name)
{
    struct span rest = span_of(name);
    if (span_among_nocase(rest, DATA_FOLDER_NAMES))
        return FOLDER_DATA;
    if (sidecar_word_means_checksum(rest) && rest.length > 2) /* SHA-256 is two words */
        return FOLDER_SIDE;
    unsigned traits = is_bare_date(rest) ? FOLDER_DATED : 0;
    bool has_other_word = false;
    for (struct span word; (word = take_run(&rest, char_is_alphanumeric)).length;) {
        unsigned of_word = traits_of_word(word, rest);
        has_other_word |= !(of_word & (FOLDER_SIDE | FOLDER_DATED)) &&
                          !span_among_nocase(word, DATA_FOLDER_NAMES " file list lists") &&
                          !char_is_digit(word.at[0]);
        traits |= of_word;
    }
    /* index_7 is a sample, and acme_manifest is a delivery. */
    if (has_other_word || (traits & (FOLDER_NUMBERED | FOLDER_DATED)) == FOLDER_NUMBERED)
        traits &= ~(unsigned)FOLDER_SIDE;
    bool is_hidden = *name == '.' || span_ends_nocase(span_of(name), "~");
    return is_hidden ? traits | FOLDER_HIDDEN : traits;
}

static void add_digits(struct buffer *out, struct span text)
{
    for (struct span run; (run = take_run(&text, char_is_digit)).length;)
        buffer_add(out, run.at, run.length);
}

static bool has_word(struct span text, const char *word)
{
    size_t at = span_find(text, word), end = at + strlen(word);
    return at < text.length && (!at || !char_is_alphanumeric(text.at[at - 1])) && end < text.length &&
           !char_is_alphanumeric(text.at[end]);
}

bool folder_name_recurs_in(const char *folder, struct span file_name)
{
    struct buffer ours = { 0 }, theirs = { 0 };
    add_digits(&ours, span_of(folder));
    add_digits(&theirs, file_name);
    bool has_date = ours.length >= SHORTEST_DATE && strstr(buffer_string(&theirs), ours.data);
    buffer_free(&ours);
    buffer_free(&theirs);
    return has_date || has_word(file_name, folder);
}

bool folder_id_recurs_in(const char *folder, struct span file_name)
{
    const char *id = folder + strlen(folder);
    while (id > folder && char_is_alphanumeric(id[-1]))
        id--;
    /* The 1 of lane_1 is not that of reads_1.fq. */
    return span_strip(span_of(id), "0123456789", "").length && has_word(file_name, id);
}

bool folder_name_is_side(const char *name)
{
    return folder_traits(name) & FOLDER_SIDE;
}

struct node *side_folder_of(struct node *folder)
{
    while (folder->parent && !folder_name_is_side(folder->name))
        folder = folder->parent;
    return folder->parent ? folder : NULL;
}

struct node *described_folder_of(struct node *folder)
{
    struct node *above = side_folder_of(folder);
    while (above && above->parent && folder_name_is_side(above->name))
        above = above->parent;
    return above ? above : folder;
}
