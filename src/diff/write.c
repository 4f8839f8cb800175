/* Differences in words, and as JSON Lines. */
#include "sumsight/diff.h"
#include "sumsight/json.h"

#include <string.h>

static const char *const words[CHANGE_KIND_COUNT] = { "added",   "removed", "changed",
                                                      "renamed", "kept",    "unknown" };

void change_describe(const struct change *change, struct buffer *out)
{
    buffer_format(out, "%-10s", words[change->kind]);
    if (change->kind == CHANGE_RENAMED)
        buffer_format(out, "%s -> ", change->old_path);
    buffer_text(out, change->path);
    if (change->file_count)
        buffer_format(out, " (%s files)", label_count((int64_t)change->file_count).text);
    if (change->reason)
        buffer_format(out, ": %s", change->reason);
}

void diff_describe_counts(const struct diff *diff, struct buffer *out)
{
    for (enum change_kind kind = 0; kind < CHANGE_KIND_COUNT; kind++)
        if (diff->counts[kind] || kind <= CHANGE_RENAMED)
            buffer_format(out, "%s %s, ", label_count(diff->counts[kind]).text, words[kind]);
    buffer_format(out, "%s unchanged", label_count(diff->unchanged).text);
}

static void add_limits(const struct diff *diff, struct buffer *out)
{
    const struct inventory *partial = diff->old.is_partial ? &diff->old : &diff->new;
    int64_t unknown = diff->counts[CHANGE_UNKNOWN];
    if (partial->is_partial)
        buffer_format(out, "%s %s%s", partial->name, partial->is_damaged ? "is damaged" : "may lack files",
                      unknown ? ", and " : "");
    if (unknown)
        buffer_format(out, "%s file%s could not be compared", label_count(unknown).text,
                      label_plural(unknown));
}

void diff_conclusion(const struct diff *diff, struct buffer *out)
{
    int64_t differing = diff_change_count(diff) + diff->counts[CHANGE_KEPT];
    if (differing) {
        buffer_format(out, "%s file%s%s", label_count(differing).text,
                      differing == 1 ? " differs" : "s differ",
                      diff_is_whole(diff) ? "" : ". There may be more: ");
        add_limits(diff, out);
    } else if (!diff_is_whole(diff)) {
        buffer_text(out, "There may be changes: ");
        add_limits(diff, out);
    } else if (!diff->unchanged) {
        buffer_text(out, "Nothing was compared: neither side has a file");
    } else if (diff->notices.count) {
        buffer_format(out, "The %s file%s compared %s the same, but see the notice%s",
                      label_count(diff->unchanged).text, diff->unchanged == 1 ? " that was" : "s that were",
                      diff->unchanged == 1 ? "is" : "are", label_plural((int64_t)diff->notices.count));
    } else {
        buffer_text(out, "No changes");
    }
    buffer_char(out, '.');
}

/* Empties `line`. */
static void write_escaped(struct buffer *line, struct buffer *scratch, FILE *to)
{
    text_escape(scratch, (struct span){ line->data, line->length }, false);
    buffer_char(scratch, '\n');
    fwrite(scratch->data, 1, scratch->length, to);
    buffer_cut(scratch, 0);
    buffer_cut(line, 0);
}

void diff_write_text(const struct diff *diff, const char *closing_line, FILE *to)
{
    struct buffer line = { 0 }, scratch = { 0 };
    EACH (i, diff->changes) {
        change_describe(&diff->changes.items[i], &line);
        write_escaped(&line, &scratch, to);
    }
    EACH (i, diff->notices) {
        buffer_format(&line, "notice    %s", diff->notices.items[i]);
        write_escaped(&line, &scratch, to);
    }
    diff_describe_counts(diff, &line);
    write_escaped(&line, &scratch, to);
    buffer_text(&line, closing_line);
    write_escaped(&line, &scratch, to);
    buffer_free(&line);
    buffer_free(&scratch);
}

static void add_content(struct buffer *out, const char *key, const struct listed_file *file)
{
    if (!file)
        return;
    json_add_key(out, key);
    buffer_char(out, '{');
    json_add_count(out, "size", file->size);
    buffer_text(out, file->size >= 0 ? ",\"digests\":[" : "\"digests\":[");
    for (const struct claim *claim = file->claims; claim; claim = claim->next) {
        if (!claim->algorithm)
            continue;
        struct digest digest = claim_listed_digest(claim);
        buffer_text(out, out->data[out->length - 1] == '[' ? "{" : ",{");
        json_add_member(out, "algorithm",
                        claim->flags & CLAIM_GUESSED ? NULL : method_name(digest.method).text);
        json_add_key(out, "digest");
        buffer_char(out, '"');
        digest_format(out, &digest);
        buffer_text(out, claim->flags & CLAIM_UNPACKED ? "\",\"unpacked\":true}" : "\"}");
    }
    buffer_text(out, "]}");
}

static void add_summary(struct buffer *out, const struct diff *diff)
{
    struct buffer conclusion = { 0 };
    diff_conclusion(diff, &conclusion);
    buffer_text(out, "{\"summary\":{");
    for (enum change_kind kind = 0; kind < CHANGE_KIND_COUNT; kind++)
        json_add_count(out, words[kind], kind == CHANGE_KEPT ? -1 : diff->counts[kind]);
    json_add_count(out, "unchanged", diff->unchanged);
    buffer_format(out, "},\"version\":%d,\"command\":\"diff\",\"whole\":%s", DIFF_VERSION,
                  diff_is_whole(diff) ? "true" : "false");
    json_add_path(out, "old", diff->old.name);
    json_add_path(out, "new", diff->new.name);
    buffer_text(out, ",\"notices\":[");
    EACH (i, diff->notices) {
        buffer_text(out, i ? ",{" : "{");
        json_add_member(out, "text", diff->notices.items[i]);
        buffer_char(out, '}');
    }
    buffer_char(out, ']');
    json_add_member(out, "conclusion", conclusion.data);
    buffer_text(out, "}\n");
    buffer_free(&conclusion);
}

void diff_write_jsonl(const struct diff *diff, FILE *to)
{
    struct buffer line = { 0 };
    EACH (i, diff->changes) {
        const struct change *change = &diff->changes.items[i];
        buffer_char(&line, '{');
        json_add_path(&line, "path", change->path);
        json_add_member(&line, "change", words[change->kind]);
        json_add_path(&line, "old_path", change->old_path);
        json_add_count(&line, "files", change->file_count ? (int64_t)change->file_count : -1);
        json_add_member(&line, "reason", change->reason);
        add_content(&line, "old", change->old);
        add_content(&line, "new", change->new);
        buffer_text(&line, "}\n");
        fwrite(line.data, 1, line.length, to);
        buffer_cut(&line, 0);
    }
    add_summary(&line, diff);
    fwrite(line.data, 1, line.length, to);
    buffer_free(&line);
}
