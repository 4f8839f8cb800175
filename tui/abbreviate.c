/* A text that is too long keeps the places where it first differs from each of the others. The rest of the
 * room goes to what is around those places, and then to its two ends. */
#include "abbreviate.h"

#include "paint.h"
#include "sumsight/width.h"

#include <stdlib.h>
#include <string.h>

#define WORD_REACH 6    /* characters kept on each side of a difference, within its word */
#define SHORT_PART 16   /* a part of a path that is kept whole, such as month=03/ */
#define NAME_END_KEPT 8 /* characters at each end of the file's own name */

/* With the combining marks that follow it. */
struct character {
    size_t offset;
    int width;
    bool is_kept, is_difference;
};

struct abbreviation {
    const char *text;
    VECTOR(struct character) characters;
    int width; /* of the kept characters, and an ellipsis for each gap */
    int limit;
};

/* The text is not empty. */
static void split_characters(struct abbreviation *job)
{
    size_t length;
    PUSH(job->characters, (struct character){ 0, width_of_character(job->text, &length) });
    for (size_t at = length; job->text[at]; at += length) {
        int width = width_of_character(job->text + at, &length);
        if (width)
            PUSH(job->characters, (struct character){ at, width });
    }
}

static char first_byte(const struct abbreviation *job, size_t index)
{
    return job->text[job->characters.items[index].offset];
}

static void note_difference(struct abbreviation *job, const char *other)
{
    size_t same = 0, index = 0;
    while (job->text[same] && job->text[same] == other[same])
        same++;
    while (index + 1 < job->characters.count && job->characters.items[index + 1].offset <= same)
        index++;
    job->characters.items[index].is_difference = true;
}

/* Keeps a range of characters if there is room for all of it, and returns whether there was. */
static bool keep(struct abbreviation *job, size_t first, size_t end)
{
    struct character *characters = job->characters.items;
    size_t count = job->characters.count;
    end = MIN(end, count);
    int width = job->width;
    for (size_t i = first; i < end; i++) {
        bool starts_gap = !characters[i].is_kept && (!i || characters[i - 1].is_kept);
        width += (characters[i].is_kept ? 0 : characters[i].width) - starts_gap;
    }
    width += first < end && end < count && !characters[end].is_kept && !characters[end - 1].is_kept;
    if (width > job->limit)
        return false;
    job->width = width;
    for (size_t i = first; i < end; i++)
        characters[i].is_kept = true;
    return true;
}

static bool is_in_word(char c)
{
    return char_is_letter(c) || char_is_digit(c) || c & 0x80;
}

static void keep_character(struct abbreviation *job, size_t index)
{
    keep(job, index, index + 1);
}

static void keep_word(struct abbreviation *job, size_t index)
{
    size_t first = index, end = index + 1;
    while (first && index - first < WORD_REACH && is_in_word(first_byte(job, first - 1)))
        first--;
    while (end < job->characters.count && end - index <= WORD_REACH && is_in_word(first_byte(job, end)))
        end++;
    keep(job, first, end);
}

static size_t start_of_part(const struct abbreviation *job, size_t index)
{
    while (index && first_byte(job, index - 1) != '/')
        index--;
    return index;
}

static void keep_short_part(struct abbreviation *job, size_t index)
{
    size_t first = start_of_part(job, index), end = index + 1;
    while (end < job->characters.count && first_byte(job, end - 1) != '/')
        end++;
    if (end - first <= SHORT_PART)
        keep(job, first, end);
}

/* The last difference comes first, since it is the one from the most similar text. */
static void keep_at_differences(struct abbreviation *job, void (*keep_at)(struct abbreviation *, size_t))
{
    for (size_t i = job->characters.count; i-- > 0;)
        if (job->characters.items[i].is_difference)
            keep_at(job, i);
}

static void keep_file_name(struct abbreviation *job)
{
    size_t count = job->characters.count, start = start_of_part(job, count - 1);
    size_t with_slash = start - (start > 0);
    if (count - start <= (size_t)job->limit / 2 && keep(job, with_slash, count))
        return;
    keep(job, count - MIN(count, NAME_END_KEPT), count);
    keep(job, with_slash, start + NAME_END_KEPT);
}

/* The folders in front come first: what tells the rows on screen from all the others is probably there. */
static void keep_ends(struct abbreviation *job)
{
    size_t front = 0, back = job->characters.count, folders_end = start_of_part(job, back - 1);
    while (front < folders_end && keep(job, front, front + 1))
        front++;
    for (bool grew = true; grew && front < back;) {
        bool at_front = keep(job, front, front + 1), at_back = keep(job, back - 1, back);
        front += at_front;
        back -= at_back;
        grew = at_front || at_back;
    }
}

static char *join_kept(const struct abbreviation *job)
{
    struct buffer out = { 0 };
    EACH (i, job->characters) {
        const struct character *character = &job->characters.items[i];
        const char *start = job->text + character->offset;
        if (character->is_kept && i + 1 < job->characters.count)
            buffer_add(&out, start, character[1].offset - character->offset);
        else if (character->is_kept)
            buffer_text(&out, start);
        else if (!i || character[-1].is_kept)
            buffer_text(&out, paint_glyph("\u2026", "~"));
    }
    return buffer_string(&out);
}

static char *abbreviate(char *const *texts, size_t count, size_t index, int width)
{
    if (paint_text_width(texts[index]) <= MAX(width, 1))
        return xstrdup(texts[index]);
    struct abbreviation job = { texts[index], .width = 1, .limit = width };
    split_characters(&job);
    for (size_t i = 0; i < count; i++)
        if (i != index)
            note_difference(&job, texts[i]);
    keep_at_differences(&job, keep_character);
    keep_at_differences(&job, keep_word);
    keep_at_differences(&job, keep_short_part);
    keep_file_name(&job);
    keep_ends(&job);
    char *result = join_kept(&job);
    free(job.characters.items);
    return result;
}

/* Adds a text to those seen, unless one of them looks the same. */
static bool is_new_look(struct map *looks, const char *text)
{
    struct buffer look = { 0 };
    text_normalise(&look, span_strip(span_of(text), "", " "), false);
    void **seen = map_put(looks, buffer_string(&look), look.length);
    bool is_new = !*seen;
    *seen = looks;
    buffer_free(&look);
    return is_new;
}

void abbreviate_all(char **texts, size_t count, int width)
{
    char **whole = xcalloc(count, sizeof *whole);
    for (size_t i = 0; i < count; i++) {
        whole[i] = paint_escaped(texts[i]);
        free(texts[i]);
    }
    struct map looks = { 0 };
    for (size_t i = 0; i < count; i++) {
        texts[i] = abbreviate(whole, count, i, width);
        /* Names may differ only in their Unicode form, a closing blank, or the length of a run of one letter.
         */
        for (int number = 2; !is_new_look(&looks, texts[i]); number++) {
            char *shorter = abbreviate(whole, count, i, width - snprintf(NULL, 0, " #%d", number));
            free(texts[i]);
            texts[i] =
                xformat("%.*s #%d", (int)span_strip(span_of(shorter), "", " ").length, shorter, number);
            free(shorter);
        }
    }
    map_free(&looks);
    for (size_t i = 0; i < count; i++)
        free(whole[i]);
    free(whole);
}
