#include "sumsight/notice.h"

#include <stdlib.h>
#include <string.h>

/* Reasons may quote a list's own headings, so a list could otherwise bring any number of them. */
#define TOPIC_LIMIT 50

static void keep_path(struct path_tally *tally, const char *path)
{
    size_t at = tally->paths.count;
    while (at && strcmp(path, tally->paths.items[at - 1]) < 0)
        at--;
    if (at == TALLY_PATH_LIMIT || (at && !strcmp(path, tally->paths.items[at - 1])))
        return;
    if (tally->paths.count == TALLY_PATH_LIMIT)
        free(tally->paths.items[--tally->paths.count]);
    PUSH(tally->paths, NULL);
    char **paths = tally->paths.items;
    memmove(paths + at + 1, paths + at, (tally->paths.count - 1 - at) * sizeof *paths);
    paths[at] = xstrdup(path);
}

void path_tally_add(struct path_tally *tally, const char *path)
{
    tally->count++;
    keep_path(tally, path);
}

void path_tally_merge(struct path_tally *tally, const struct path_tally *more, const char *prefix)
{
    tally->count += more->count;
    EACH (i, more->paths) {
        char *path = path_join(more->paths.items[i][0] == '/' ? "" : prefix, more->paths.items[i]);
        keep_path(tally, path);
        free(path);
    }
}

bool path_tally_has(const struct path_tally *tally, const char *path)
{
    EACH (i, tally->paths)
        if (!strcmp(tally->paths.items[i], path))
            return true;
    return false;
}

void path_tally_describe(const struct path_tally *tally, size_t most_paths, struct buffer *out)
{
    size_t shown = MIN(tally->paths.count, most_paths);
    for (size_t i = 0; i < shown; i++)
        buffer_format(out, "%s%s", i ? ", " : "", tally->paths.items[i]);
    if (shown && tally->count > (int64_t)shown)
        buffer_format(out, " and %s more", label_count(tally->count - (int64_t)shown).text);
}

void path_tally_free(struct path_tally *tally)
{
    EACH (i, tally->paths)
        free(tally->paths.items[i]);
    free(tally->paths.items);
    *tally = (struct path_tally){ 0 };
}

const char *notice_kind_name(enum notice_kind kind)
{
    static const char *const names[NOTICE_KIND_COUNT] = { "excluded",   "unused",     "relocated",
                                                          "not-copied", "superseded", "added",
                                                          "gap",        "suspect",    "set-aside" };
    return names[kind];
}

static int topic_order(const struct notice_topic *a, const struct notice_topic *b)
{
    int order = a->kind != b->kind ? ORDER(a->kind, b->kind) : strcmp(a->reason, b->reason);
    return order ? order : strcmp(a->unit ? a->unit : "", b->unit ? b->unit : "");
}

static struct path_tally *find_or_insert(struct notices *notices, const struct notice_topic *topic,
                                         bool always)
{
    size_t at = 0;
    while (at < notices->count && topic_order(&notices->items[at].topic, topic) < 0)
        at++;
    if (at < notices->count && !topic_order(&notices->items[at].topic, topic))
        return &notices->items[at].tally;
    if (notices->count >= TOPIC_LIMIT && !always)
        return NULL;
    PUSH(*notices, (struct notice){ 0 });
    struct notice *notice = &notices->items[at];
    memmove(notice + 1, notice, (notices->count - 1 - at) * sizeof *notice);
    *notice = (struct notice){ .topic = *topic };
    notice->topic.reason = xstrdup(topic->reason);
    notice->topic.unit = topic->unit ? xstrdup(topic->unit) : NULL;
    return &notice->tally;
}

struct path_tally *notices_tally(struct notices *notices, const struct notice_topic *topic)
{
    struct path_tally *tally = find_or_insert(notices, topic, false);
    const struct notice_topic others = { topic->kind, "further reasons of this kind apply to", "path" };
    return tally ? tally : find_or_insert(notices, &others, true);
}

void notices_free(struct notices *notices)
{
    EACH (i, *notices) {
        free((char *)notices->items[i].topic.reason);
        free((char *)notices->items[i].topic.unit);
        path_tally_free(&notices->items[i].tally);
    }
    free(notices->items);
    *notices = (struct notices){ 0 };
}

void notice_text(const struct notice *notice, struct buffer *out)
{
    int64_t count = notice->tally.count;
    buffer_text(out, notice->topic.reason);
    if (notice->topic.unit)
        buffer_format(out, " %s %s%s", label_count(count).text, notice->topic.unit, label_plural(count));
}

void notice_describe(const struct notice *notice, size_t most_paths, struct buffer *out)
{
    notice_text(notice, out);
    buffer_text(out, notice->tally.paths.count ? ": " : "");
    path_tally_describe(&notice->tally, most_paths, out);
    buffer_format(out, " [%s]", notice_kind_name(notice->topic.kind));
}
