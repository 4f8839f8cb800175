/* The note to the vendor: what to send again and why, as plain text for a mail. */
#include "note.h"

#include <string.h>

#define LINE_COLUMNS 72
/* A longer group gives no digests, so that it stays a list of names. */
#define DETAILED_GROUP_LIMIT 20
#define LOST_FOLDER_LEAST_FILES 5

/* Missing files, then a group for each cause, then one for each fault, then these. */
enum {
    GROUP_MISSING,
    GROUP_OF_CAUSE = GROUP_MISSING + 1,
    GROUP_OF_FAULT = GROUP_OF_CAUSE + CAUSE_COUNT,
    GROUP_UNLISTED = GROUP_OF_FAULT + FAULT_KIND_COUNT,
    GROUP_HOLES, /* from the notices */
    GROUP_COUNT
};

static const struct group {
    const char *title, *request;
} groups[GROUP_COUNT] = {
    [GROUP_MISSING] = { "Missing", "Listed, but not received. Please send again." },
    [GROUP_OF_CAUSE + CAUSE_NONE] = { "Different from the checksum",
                                      "The content is not what the list gives. Please send again, or send a "
                                      "corrected list if it is the list that is out of date." },
    [GROUP_OF_CAUSE + CAUSE_EMPTY] = { "Empty", "Received with no content. Please send again." },
    [GROUP_OF_CAUSE + CAUSE_TRUNCATED] = { "Cut short", "The end is missing. Please send again." },
    [GROUP_OF_CAUSE +
        CAUSE_ERROR_PAGE] = { "An error page in place of the data",
                              "What we have is a web page or an error message. Please check the "
                              "link and our access to it, or send again." },
    [GROUP_OF_CAUSE +
        CAUSE_LFS_POINTER] = { "A Git LFS pointer in place of the data", "Please send the content itself." },
    [GROUP_OF_CAUSE +
        CAUSE_LINE_ENDINGS] = { "Line endings changed",
                                "The line endings were converted after the checksum was made, as "
                                "FTP does in ASCII mode. Please send again in binary mode." },
    [GROUP_OF_CAUSE +
        CAUSE_COMPRESSED] = { "Compressed after the checksum was made",
                              "The checksum fits only once a gzip layer is removed. Please send "
                              "again in the form that is listed." },
    [GROUP_OF_CAUSE + CAUSE_WRONG_TYPE] = { "Not the kind of file that its name says", "Please send again." },
    [GROUP_OF_CAUSE + CAUSE_ZERO_FILLED] = { "Ending in zeros",
                                             "The end is filled with zeros, as after an unfinished transfer. "
                                             "Please send again." },
    [GROUP_OF_CAUSE + CAUSE_GAP] = { "Missing parts", "The names of the other parts say how many there are, "
                                                      "and these were not received. Please send them." },
    [GROUP_HOLES] = { "Gaps in a series", "The dates or numbers of the other names suggest these, which were "
                                          "not received. Please send them, or tell us that there are none." },
    [GROUP_OF_CAUSE + CAUSE_RECORD_COUNT] = { "Not the listed number of records",
                                              "Please send again with every record, or send a corrected list "
                                              "if it is the list that is wrong." },
    [GROUP_OF_CAUSE + CAUSE_SWAPPED] = { "Names mixed up",
                                         "The content is that which is listed for another name. Please send "
                                         "again under the right names." },
    [GROUP_OF_CAUSE + CAUSE_RENAMED] = { "Received under another name",
                                         "The content is intact. Please confirm which name is right." },
    [GROUP_OF_FAULT +
        FAULT_DAMAGED_LIST] = { "Damaged checksum list",
                                "Not every entry can be read. Please send the whole list again." },
    [GROUP_OF_FAULT +
        FAULT_SIGNATURE] = { "Signature not confirmed",
                             "We could not confirm a signature with the keys that we hold. Please "
                             "send the list again, with its signature." },
    [GROUP_OF_FAULT + FAULT_ARCHIVE] = { "Cannot be unpacked",
                                         "The archive is damaged, or in a form that we cannot read. Please "
                                         "check it at your end, and send it again." },
    [GROUP_OF_FAULT + FAULT_ENTRY] = { "Unclear entry in a list",
                                       "The name leads outside the delivery, or fits several files. Please "
                                       "send a corrected list." },
    [GROUP_OF_FAULT +
        FAULT_NOT_A_FILE] = { "Not a file",
                              "A folder, a broken link or the like has this name. Please send the "
                              "file itself." },
    [GROUP_OF_FAULT +
        FAULT_CONTENT] = { "Incomplete, or not the data",
                           "The file is cut or broken, disagrees with its own trailer, or is a page or a "
                           "pointer in place of the data. Please check it at your end, and send it again." },
    [GROUP_UNLISTED] = { "No checksum",
                         "Received, but no list gives a checksum. Please send checksums, or tell us if these "
                         "are not part of the delivery." },
};

struct folder_count {
    int64_t missing, others;
    bool is_written;
};

struct note {
    struct note_items items[GROUP_COUNT];
    struct map folders;           /* path with its closing slash -> struct folder_count */
    int64_t unnamed[GROUP_COUNT]; /* how many more there are than items */
    int64_t unchecked;            /* errors that may be on our side */
    bool may_lack_lists;
    struct note_names names;
    struct arena text;
};

static struct note *note_of(struct report *report)
{
    if (!report->state)
        report->state = xcalloc(1, sizeof(struct note));
    return report->state;
}

/* GROUP_COUNT for a file that the vendor is not asked about. */
static size_t group_of(const struct verdict *verdict)
{
    if (verdict->waiver)
        return GROUP_COUNT;
    if (verdict->suspicion)
        return GROUP_OF_FAULT + FAULT_CONTENT;
    switch (verdict->status) {
    case STATUS_MISSING:
        return verdict->cause == CAUSE_RENAMED || verdict->cause == CAUSE_GAP
                   ? GROUP_OF_CAUSE + verdict->cause
                   : GROUP_MISSING;
    case STATUS_MISMATCH:
        return GROUP_OF_CAUSE + (groups[GROUP_OF_CAUSE + verdict->cause].title ? verdict->cause : CAUSE_NONE);
    case STATUS_ERROR:
        return verdict->fault ? GROUP_OF_FAULT + verdict->fault : GROUP_COUNT;
    case STATUS_UNLISTED:
        return GROUP_UNLISTED;
    default:
        return GROUP_COUNT;
    }
}

static void count_in_folders(struct note *note, const char *path, bool is_missing)
{
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++) {
        struct folder_count **count =
            (struct folder_count **)map_put(&note->folders, path, (size_t)(slash + 1 - path));
        if (!*count)
            *count = arena_alloc(&note->text, sizeof **count);
        ++*(is_missing ? &(*count)->missing : &(*count)->others);
    }
}

static const char *keep(struct note *note, const char *text)
{
    return text ? arena_text(&note->text, text) : NULL;
}

/* "SHA256SUMS (resend 1)" is a name of our making. */
static const char *path_for_vendor(struct note *note, const struct verdict *verdict)
{
    const char *name = path_base(verdict->path);
    size_t length = verdict->from ? span_find(span_of(name), " (resend ") : 0;
    if (!length || !span_equal(span_to(span_of(name), length), span_of(path_base(verdict->from))))
        return keep(note, verdict->path);
    return arena_copy(&note->text, verdict->path, (size_t)(name - verdict->path) + length);
}

static struct note_item item_of(struct note *note, const struct verdict *verdict)
{
    struct note_item item = { .path = verdict->is_list_elsewhere ? NULL : path_for_vendor(note, verdict),
                              .other = keep(note, verdict->other),
                              .size = verdict->size,
                              .expected_size = -1,
                              .is_resent = verdict->from };
    /* This reason quotes only the vendor's own list. What follows a semicolon is advice to the user. */
    if (verdict->fault == FAULT_DAMAGED_LIST && item.path && verdict->reason)
        item.damage = arena_copy(&note->text, verdict->reason, span_find(span_of(verdict->reason), "; "));
    if (verdict->suspicion)
        item.damage = keep(note, verdict->suspicion);
    else if (verdict->fault == FAULT_CONTENT && verdict->reason)
        item.damage = arena_copy(&note->text, verdict->reason, span_find(span_of(verdict->reason), "; "));
    const struct check *check = verdict_main_check(verdict), *count = verdict_count_check(verdict);
    if (count && count->counted && !count->joined) {
        item.records = count->records;
        item.expected_records = count->expected_records;
    }
    if (!check || check->joined || check->unpacked || check->decrypted)
        return item;
    item.expected_size = check->expected_size;
    if (verdict->status == STATUS_MISMATCH && check->actual && strcmp(check->actual, check->expected) != 0) {
        item.algorithm = keep(note, check->algorithm);
        item.expected = keep(note, check->expected);
        item.actual = keep(note, check->actual);
    }
    return item;
}

static void note_add(struct report *report, const struct verdict *verdict)
{
    struct note *note = note_of(report);
    size_t group = group_of(verdict);
    count_in_folders(note, verdict->path, group == GROUP_MISSING);
    if (group < GROUP_COUNT)
        PUSH(note->items[group], item_of(note, verdict));
    else
        note->unchecked += verdict->status == STATUS_ERROR && !verdict->waiver;
}

/* A file that is there under another name is asked about once. */
static void drop_renamed_from_unlisted(struct note *note)
{
    const struct note_items *renamed = &note->items[GROUP_OF_CAUSE + CAUSE_RENAMED];
    struct note_items *unlisted = &note->items[GROUP_UNLISTED];
    struct map others = { 0 };
    EACH (i, *renamed)
        if (renamed->items[i].other)
            *map_put(&others, renamed->items[i].other, strlen(renamed->items[i].other)) = note;
    size_t kept = 0;
    EACH (i, *unlisted) {
        const char *path = unlisted->items[i].path;
        if (!path || !map_get(&others, path, strlen(path)))
            unlisted->items[kept++] = unlisted->items[i];
    }
    unlisted->count = kept;
    map_free(&others);
}

static void add_holes(struct note *note, const struct notices *notices)
{
    EACH (i, *notices) {
        const struct path_tally *tally = &notices->items[i].tally;
        if (notices->items[i].topic.kind != NOTICE_GAP)
            continue;
        EACH (k, tally->paths)
            PUSH(note->items[GROUP_HOLES],
                 (struct note_item){ tally->paths.items[k], .size = -1, .expected_size = -1 });
        note->unnamed[GROUP_HOLES] += tally->count - (int64_t)tally->paths.count;
    }
}

static struct label size_of_group(const struct note *note, size_t group)
{
    return label_count((int64_t)note->items[group].count + note->unnamed[group]);
}

static void add_paragraph(struct buffer *out, const char *text)
{
    size_t column = 0;
    for (struct span rest = span_of(text), word; (word = span_word(&rest)).length;) {
        if (column)
            buffer_char(out, column + 1 + word.length > LINE_COLUMNS ? '\n' : ' ');
        column = column && column + 1 + word.length <= LINE_COLUMNS ? column + 1 + word.length : word.length;
        buffer_add(out, word.at, word.length);
    }
    buffer_text(out, "\n\n");
}

static void add_scope(const struct note *note, const struct summary *summary, struct buffer *text)
{
    if (summary->sample_size < summary->sample_population)
        buffer_format(text, " We read only a random sample, %s of %s files, so others may be damaged.",
                      label_count(summary->sample_size).text, label_count(summary->sample_population).text);
    if (summary_is_unfinished(summary) || summary->scope.unconfirmed)
        buffer_text(text, " Our check is not finished, so more may follow.");
    else if (!summary_is_whole(summary))
        buffer_text(text, " We checked only a part of the delivery, and this note says nothing of the rest.");
    if (note->unchecked)
        buffer_format(text,
                      " We could not check %s file%s or folder%s; the cause may be on our side, so we ask "
                      "nothing about %s yet.",
                      label_count(note->unchecked).text, label_plural(note->unchecked),
                      label_plural(note->unchecked), note->unchecked == 1 ? "it" : "them");
}

static void add_opening(const struct note *note, const struct summary *summary, struct buffer *out)
{
    int64_t matches = summary->totals.files[STATUS_MATCH], waived = totals_waived(&summary->totals);
    struct buffer text = { 0 };
    buffer_format(&text, "We checked %s against %s.",
                  summary->resends.count ? "the delivery, with what you sent again," : "the delivery",
                  summary->compared ? "its source" : "its checksums");
    if (matches)
        buffer_format(&text, " %s%s file%s.", summary_is_good(summary) && matches > 1 ? "All " : "",
                      label_count(matches).text, matches == 1 ? " matches" : "s match");
    else
        buffer_text(&text, " No file was found to match.");
    if (waived)
        buffer_format(&text, " We ask nothing about %s other file%s, for which we have made an exception.",
                      label_count(waived).text, label_plural(waived));
    add_scope(note, summary, &text);
    add_paragraph(out, text.data);
    buffer_free(&text);
}

static void add_overview(const struct note *note, struct buffer *out)
{
    size_t start = out->length;
    buffer_text(out, "We need your help with these:\n\n");
    size_t heading_end = out->length;
    for (size_t group = 0; group < GROUP_COUNT; group++)
        if (note->items[group].count)
            buffer_format(out, "%7s  %s\n", size_of_group(note, group).text, groups[group].title);
    if (out->length == heading_end) {
        buffer_cut(out, start);
        buffer_text(out, "We have found nothing that you need to send again.\n");
    }
}

static void add_sizes(const struct note_item *item, struct buffer *out)
{
    if (item->expected_size >= 0 && item->size >= 0 && item->size != item->expected_size)
        buffer_format(out, " (expected %s bytes, received %s)", label_count(item->expected_size).text,
                      label_count(item->size).text);
    else if (item->expected_size >= 0 && item->size < 0)
        buffer_format(out, " (%s byte%s)", label_count(item->expected_size).text,
                      label_plural(item->expected_size));
    if (item->records != item->expected_records)
        buffer_format(out, " (expected %s record%s, received %s)", label_count(item->expected_records).text,
                      label_plural(item->expected_records), label_count(item->records).text);
}

static void add_item(const struct note *note, const struct note_item *item, bool with_digests,
                     struct buffer *out)
{
    buffer_text(out, "  ");
    if (!item->path || !strcmp(item->path, "."))
        buffer_text(out,
                    item->path ? "the delivery as a whole" : "a list that we hold apart from the delivery");
    else
        note_names_add(&note->names, item->path, out);
    buffer_text(out, item->is_resent ? " (as sent again)" : "");
    add_sizes(item, out);
    if (item->other) {
        buffer_text(out, item->size < 0 ? ", received as " : ", has the content of ");
        note_names_add(&note->names, item->other, out);
    }
    buffer_text(out, item->damage ? ": " : "");
    text_escape(out, span_of(item->damage ? item->damage : ""), false);
    buffer_char(out, '\n');
    if (!with_digests || !item->actual || item->other)
        return;
    struct buffer digests = { 0 }; /* a saved report may hold any text here */
    for (int received = 0; received < 2; received++) {
        buffer_cut(&digests, 0);
        buffer_format(&digests, "    %s %s %s", received ? "received" : "expected", item->algorithm,
                      received ? item->actual : item->expected);
        text_escape(out, span_of(digests.data), false);
        buffer_char(out, '\n');
    }
    buffer_free(&digests);
}

/* Adds one line for the outermost folder of which every file is missing. False if the file is in none. */
static bool add_lost_folder(const struct note *note, const char *path, struct buffer *out)
{
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++) {
        size_t length = (size_t)(slash + 1 - path);
        struct folder_count *count = map_get(&note->folders, path, length);
        if (count->others || count->missing < LOST_FOLDER_LEAST_FILES ||
            !note_names_is_inside(&note->names, path, length))
            continue;
        if (!count->is_written) {
            char *folder = xformat("%.*s", (int)length, path);
            buffer_text(out, "  ");
            note_names_add(&note->names, folder, out);
            buffer_format(out, " (the whole folder: %s files)\n", label_count(count->missing).text);
            free(folder);
        }
        count->is_written = true;
        return true;
    }
    return false;
}

/* A file may lack a checksum only because its list was not used. */
static const char *request_for(const struct note *note, size_t group)
{
    if (group != GROUP_UNLISTED)
        return groups[group].request;
    if (note->items[GROUP_OF_FAULT + FAULT_DAMAGED_LIST].count ||
        note->items[GROUP_OF_FAULT + FAULT_SIGNATURE].count)
        return "Received, but we have no checksum that we can use. Please send checksums, unless a list that "
               "we "
               "ask for above has them.";
    if (note->may_lack_lists)
        return "Received, but the lists that we read give no checksum. If you sent one, the cause is on our "
               "side. If not, please send checksums.";
    return groups[group].request;
}

static void add_group(struct report *report, size_t group, bool folds_folders)
{
    const struct note *note = report->state;
    const struct note_items *items = &note->items[group];
    struct buffer *out = &report->line;
    buffer_format(out, "\n== %s (%s) ==\n\n", groups[group].title, size_of_group(note, group).text);
    add_paragraph(out, request_for(note, group));
    EACH (i, *items) {
        const struct note_item *item = &items->items[i];
        if (!folds_folders || !item->path || !add_lost_folder(note, item->path, out))
            add_item(note, item, items->count <= DETAILED_GROUP_LIMIT, out);
        report_flush(report);
    }
    if (note->unnamed[group])
        buffer_format(out, "  and %s more\n", label_count(note->unnamed[group]).text);
}

static void note_finish(struct report *report, const struct summary *summary)
{
    struct note *note = note_of(report);
    note_names_open(&note->names, summary);
    drop_renamed_from_unlisted(note);
    add_holes(note, &summary->notices);
    if (summary->allow_unlisted || summary->compared)
        note->items[GROUP_UNLISTED].count = 0;
    add_opening(note, summary, &report->line);
    add_overview(note, &report->line);
    /* Where files were left out of the result, a folder may have more than it shows. */
    const struct scope *scope = &summary->scope;
    bool knows_folders = !scope->partial && !scope->unknown && !scope->excluded_files &&
                         !scope->excluded_folders && !scope->listing_unfinished &&
                         !scope->unread_folders.count;
    note->may_lack_lists = !knows_folders || note->unchecked;
    for (size_t group = 0; group < GROUP_COUNT; group++) {
        if (note->items[group].count)
            add_group(report, group, group == GROUP_MISSING && knows_folders);
        free(note->items[group].items);
    }
    note_names_close(&note->names);
    map_free(&note->folders);
    arena_free(&note->text);
    free(note);
}

const struct report_format note_format = { "note", "", note_add, note_finish };
