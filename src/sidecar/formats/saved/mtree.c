/* Specifications by mtree(5): a name and then keyword=value pairs on each line. A name with a slash is a path
 * from the top. Any other is in the current folder, which an entry for a folder enters and ".." leaves. */
#include "saved.h"

#include <string.h>

/* Each short name repeats its folder's path, so a small file could fill the memory. */
#define PATH_BYTES_PER_TEXT_BYTE 64

enum keyword { KEY_TYPE, KEY_SIZE, KEY_OPTIONAL, KEY_NOCHANGE, FIRST_DIGEST_KEY };

/* Those that bear on a file's content. A digest's keyword may also end in "digest". */
static const char *const keywords[] = { "type",   "size",   "optional", "nochange", "md5",       "sha1",
                                        "sha256", "sha384", "sha512",   "rmd160",   "ripemd160", "cksum" };

#define OTHER_KEYWORDS \
    "contents device flags gid gname ignore inode link mode nlink resdevice tags time uid uname " \
    "xattrsdigest acldigest"

#define WRITERS_HEADING "#\t   user: "
#define FILE_TYPES "file dir link block char fifo socket"

struct values {
    struct span of[COUNT(keywords)]; /* `at` is NULL where a keyword is not given */
};

struct mtree {
    struct parse *parse;
    uint32_t line;
    struct values defaults;
    struct buffer default_text[COUNT(keywords)];
    struct buffer folder, path;
    int64_t path_bytes;
    bool closes_folders; /* a program wrote it, so it leaves each folder that it enters */
};

static size_t keyword_index(struct span key)
{
    if (span_ends_nocase(key, "digest"))
        key.length -= strlen("digest");
    size_t i = 0;
    while (i < COUNT(keywords) && !span_equals_nocase(key, keywords[i]))
        i++;
    return i;
}

bool mtree_has_mark(struct span head)
{
    return span_starts_nocase(head, "#mtree") || span_starts_nocase(head, "/set ") ||
           span_starts_nocase(head, WRITERS_HEADING);
}

/* mtree -D puts the name last, and starts with the type. */
static struct span take_name(struct span *line)
{
    struct span first = span_word(&(struct span){ line->at, line->length });
    return span_starts_nocase(first, "type=") && span_among_nocase(span_from(first, 5), FILE_TYPES)
               ? span_last_word(line)
               : span_word(line);
}

/* "a.csv size=3 md5=..." is also how a control file goes, so some keyword must be mtree's alone. */
static bool starts_like_mtree(struct span head, char line_end)
{
    struct span line = span_of("");
    while (head.length && (!line.length || line.at[0] == '#'))
        line = span_trim(span_split(&head, line_end));
    bool is_own = span_equals_nocase(take_name(&line), "/set");
    for (struct span value; (value = span_word(&line)).length && !span_equals_nocase(value, "\\");) {
        struct span key = span_split(&value, '=');
        if (keyword_index(key) == COUNT(keywords) && !span_among_nocase(key, OTHER_KEYWORDS))
            return false;
        is_own |=
            value.length && (span_ends_nocase(key, "digest") || span_among_nocase(key, "mode uid nlink") ||
                             (span_equals_nocase(key, "type") && span_among_nocase(value, "file dir link")));
    }
    return is_own;
}

static bool is_octal(struct span text)
{
    return text.length == 3 && text.at[0] <= '3' && !span_strip(text, "01234567", "").length;
}

/* Takes what follows a backslash, in any style of vis(3): \040, \s, \^A, \M-a or \M^A. */
static char take_escape(struct span *rest)
{
    static const char letters[] = "abfnrstv0", meanings[] = "\a\b\f\n\r \t\v";
    const char *at = rest->at;
    size_t length = 1, letter = span_index(span_of(letters), at[0]);
    int value = letter < strlen(letters) ? meanings[letter] : at[0];
    if (is_octal(span_to(*rest, 3))) {
        length = 3;
        value = (at[0] - '0') << 6 | (at[1] - '0') << 3 | (at[2] - '0');
    } else if (rest->length >= 3 && at[0] == 'M' && (at[1] == '-' || at[1] == '^')) {
        length = 3;
        value = 0x80 | (at[1] == '-' ? at[2] : at[2] ^ 0x40);
    } else if (rest->length >= 2 && at[0] == '^') {
        length = 2;
        value = at[1] ^ 0x40;
    }
    *rest = span_from(*rest, length);
    return (char)value;
}

static void add_decoded(struct buffer *out, struct span name)
{
    while (name.length) {
        char c = name.at[0];
        name = span_from(name, 1);
        if (c == '\\' && name.length)
            c = take_escape(&name);
        buffer_char(out, c);
    }
}

/* False, with damage recorded, if a word is no keyword: the name may have a blank that was not escaped. */
static bool read_values(struct mtree *mtree, struct span words, struct values *values)
{
    for (struct span word; (word = span_word(&words)).length;) {
        struct span value = word, key = span_split(&value, '=');
        size_t index = keyword_index(key);
        bool is_flag = index == KEY_OPTIONAL || index == KEY_NOCHANGE || span_equals_nocase(key, "ignore");
        if (key.length == word.length && !is_flag) {
            parse_damage(mtree->parse, mtree->line, "\"%.*s\" is not a keyword with a value",
                         (int)MIN(word.length, 140), word.at);
            return false;
        }
        if (index < COUNT(keywords))
            values->of[index] = (struct span){ word.at + word.length - value.length, value.length };
        else if (!span_among_nocase(key, OTHER_KEYWORDS))
            parse_unused(mtree->parse, "values under \"%.*s\" were not checked", (int)MIN(key.length, 40),
                         key.at);
    }
    return true;
}

static void set_defaults(struct mtree *mtree, struct span words)
{
    struct values given = { 0 };
    read_values(mtree, words, &given);
    for (size_t i = 0; i < COUNT(keywords); i++) {
        if (!given.of[i].at)
            continue;
        struct buffer *text = &mtree->default_text[i];
        buffer_cut(text, 0);
        buffer_add(text, given.of[i].at, given.of[i].length);
        mtree->defaults.of[i] = (struct span){ buffer_string(text), text->length };
    }
}

static void unset_defaults(struct mtree *mtree, struct span words)
{
    for (struct span word; (word = span_word(&words)).length;) {
        if (span_equals_nocase(word, "all"))
            mtree->defaults = (struct values){ 0 };
        else if (keyword_index(word) < COUNT(keywords))
            mtree->defaults.of[keyword_index(word)] = (struct span){ 0 };
    }
}

static void emit_file(struct mtree *mtree, struct span path, const struct values *values)
{
    struct parse *parse = mtree->parse;
    /* The empty digest tells record_emit that this is a list of files, which may lack digests. */
    struct field fields[COUNT(keywords) + 2] = { saved_field(parse, "path", path),
                                                 saved_field(parse, "checksum", span_of("")) };
    size_t count = 2;
    fields[0].doubtful = values->of[KEY_OPTIONAL].at;
    for (size_t i = 0; i < COUNT(keywords) && !values->of[KEY_NOCHANGE].at; i++) {
        if (!values->of[i].at || (i != KEY_SIZE && i < FIRST_DIGEST_KEY))
            continue;
        if (!values->of[i].length)
            parse_damage(parse, mtree->line, "the value of %s is blank", keywords[i]);
        fields[count++] = saved_field(parse, keywords[i], values->of[i]);
    }
    record_emit(parse, fields, count, mtree->line, 0);
}

static void read_entry(struct mtree *mtree, struct span name, struct span words)
{
    struct values values = mtree->defaults;
    if (!read_values(mtree, words, &values))
        return;
    bool is_relative = span_index(name, '/') == name.length;
    buffer_cut(&mtree->path, 0);
    if (is_relative)
        buffer_add(&mtree->path, buffer_string(&mtree->folder), mtree->folder.length);
    add_decoded(&mtree->path, name);
    struct span whole = { mtree->path.data, mtree->path.length }, path = entry_name_skip_dot_slash(whole);
    struct span type = values.of[KEY_TYPE].at ? values.of[KEY_TYPE] : span_of("file");
    bool is_top = span_equals_nocase(path, "."), is_folder = is_top || span_equals_nocase(type, "dir");
    if (is_folder && is_relative) {
        buffer_cut(&mtree->folder, 0);
        buffer_add(&mtree->folder, whole.at, whole.length);
        buffer_char(&mtree->folder, '/');
    }
    bool must_exist = span_equals_nocase(type, "link") && !values.of[KEY_OPTIONAL].at;
    mtree->path_bytes += (int64_t)whole.length;
    if (mtree->path_bytes > (int64_t)MIB + PATH_BYTES_PER_TEXT_BYTE * mtree->parse->totals.text_bytes)
        parse_abort(mtree->parse, mtree->line,
                    "its paths add up to more than the limit of 64 times its size");
    else if (!is_folder && !span_among_nocase(type, "link block char fifo socket"))
        emit_file(mtree, path, &values);
    else if (!is_top)
        parse_mention(mtree->parse,
                      &(struct mention){ .name = path,
                                         .size = -1,
                                         .line = mtree->line,
                                         .kind = must_exist ? MENTION_FILE : MENTION_DOUBTFUL });
}

/* mtree -c ends with one ".." more than it needs. */
static void leave_folder(struct mtree *mtree)
{
    struct span path = { buffer_string(&mtree->folder), mtree->folder.length };
    path = span_to(path, path.length ? path.length - 1 : 0);
    size_t slash = span_last_index(path, '/');
    buffer_cut(&mtree->folder, slash < path.length ? slash + 1 : 0);
}

static void read_statement(struct mtree *mtree, struct span text)
{
    struct span first = take_name(&text);
    if (span_equals_nocase(first, "/set"))
        set_defaults(mtree, text);
    else if (span_equals_nocase(first, "/unset"))
        unset_defaults(mtree, text);
    else if (span_equals_nocase(first, ".."))
        leave_folder(mtree);
    else if (first.length)
        read_entry(mtree, first, text);
}

/* Joins the lines that end in a backslash. False at the end of the text. */
static bool next_statement(struct mtree *mtree, struct buffer *text)
{
    struct parse *parse = mtree->parse;
    buffer_cut(text, 0);
    for (struct span line; !parse->stopped && reader_line(parse->text, &line);) {
        limit_lines_without_entry(parse, parse->text->line);
        line = span_trim(line);
        mtree->closes_folders |= span_starts_nocase(line, "# ./"); /* as above each folder */
        if (!text->length && span_starts_nocase(line, "#"))
            continue;
        mtree->line = text->length ? mtree->line : parse->text->line;
        bool goes_on = (line.length - span_strip(line, "", "\\").length) % 2;
        buffer_add(text, line.at, line.length - goes_on);
        buffer_char(text, ' ');
        if (text->length > LINE_LIMIT)
            parse_abort(parse, mtree->line, "an entry is longer than the limit of 1 MiB");
        else if (!goes_on)
            return true;
    }
    if (text->length && !parse->stopped)
        parse_damage(parse, mtree->line, "the list stops in the middle of an entry");
    return false;
}

bool mtree_read(struct parse *parse)
{
    bool is_named = span_ends_nocase(compression_strip_suffix(span_of(parse->options->name)), ".mtree");
    if (!is_named && !span_starts_nocase(parse->head, "#mtree") &&
        !starts_like_mtree(parse->head, parse->text->line_end))
        return false;
    parse->out->format = "mtree specification";
    parse->out->declared = true;
    struct mtree mtree = { .parse = parse,
                           .closes_folders = span_starts_nocase(parse->head, WRITERS_HEADING) };
    struct buffer text = { 0 };
    while (next_statement(&mtree, &text))
        read_statement(&mtree, (struct span){ text.data, text.length });
    struct span open_folder = entry_name_skip_dot_slash(span_of(buffer_string(&mtree.folder)));
    if (mtree.closes_folders && span_strip(open_folder, "./", "").length && !parse->stopped)
        parse_damage(parse, parse->text->line, "the list stops inside a folder, so it may be cut short");
    for (size_t i = 0; i < COUNT(keywords); i++)
        buffer_free(&mtree.default_text[i]);
    buffer_free(&mtree.folder);
    buffer_free(&mtree.path);
    buffer_free(&text);
    return true;
}
