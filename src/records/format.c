/* Whether a file's lines are its records, by its name and its first bytes. */
#include "head.h"

#include "json_records.h"

#include <string.h>

/* One line that is longer than this is likelier to be many records with no line ends between them. */
#define SINGLE_LINE_LIMIT KIB
#define UNENDED_LINE_LIMIT 40 /* for one with no line end and no delimiter either */

#define OTHER_TEXT_EXTENSIONS \
    "xml xsd xsl xbrl html htm xhtml svg kml gml gpx rdf ttl geojson ipynb yaml yml toml ini cfg conf sql " \
    "ddl " \
    "fasta fa fna faa fastq fq gb gbk sdf mol pdb cif arff edi x12 hl7 ics eml mbox pem asc md rst tex rtf " \
    "pdf " \
    "ps eps c h cc cpp hpp cs java js ts css py pl pm rb r go rs sh bat ps1 php lua sas vim pas pp inc m4 " \
    "el scm tcl awk"

struct name_hint name_hint_of(struct span name)
{
    struct span extension = path_extension(name);
    if (span_equals_nocase(extension, "csv"))
        return (struct name_hint){ RECORDS_DELIMITED, ',' };
    if (span_equals_nocase(extension, "psv"))
        return (struct name_hint){ RECORDS_DELIMITED, '|' };
    if (span_among_nocase(extension, "tsv tab"))
        return (struct name_hint){ RECORDS_DELIMITED, '\t' };
    if (span_among_nocase(extension, "jsonl ndjson ldjson jsonlines"))
        return (struct name_hint){ RECORDS_JSON_LINES };
    return (struct name_hint){
        span_among_nocase(extension, OTHER_TEXT_EXTENSIONS) ? RECORDS_OTHER_TEXT : RECORDS_LINES,
        .is_json = span_equals_nocase(extension, "json"),
    };
}

bool name_hint_is_table(struct name_hint hint)
{
    return hint.format == RECORDS_DELIMITED || hint.format == RECORDS_JSON_LINES;
}

bool records_name_is_table(struct span name)
{
    return name_hint_is_table(name_hint_of(name));
}

bool format_is_binary(struct span start, struct name_hint hint)
{
    return table_binary_kind(start) || compression_of_content(start) ||
           !table_looks_like_text(start, name_hint_is_table(hint));
}

static struct span take_filled_line(struct span *rest)
{
    *rest = span_strip(*rest, "\r\n", "");
    return table_take_line(rest);
}

static bool is_markup(struct span line)
{
    /* A header such as <TICKER>,<DATE> is not. */
    bool has_tag = span_starts_nocase(line, "<") && span_index(line, '>') < line.length;
    return span_starts_nocase(line, "<!") ||
           (has_tag && span_find(line, ">,<") == line.length && span_find(line, ">;<") == line.length &&
            span_find(line, ">\t<") == line.length &&
            (span_ends_nocase(line, ">") || span_find(line, "</") < line.length));
}

/* FASTA and FASTQ. */
static bool is_sequences(struct span text)
{
    struct span first = take_filled_line(&text), second = take_filled_line(&text);
    if (span_starts_nocase(first, "@"))
        return span_starts_nocase(take_filled_line(&text), "+");
    return span_starts_nocase(first, ">") && second.length && char_is_letter(second.at[0]) &&
           span_index(second, ',') == second.length && span_index(second, '\t') == second.length;
}

static bool is_program(struct span line)
{
    static const char *const starts[] = { "#!/",          "#! /",        "#include ",  "/*",      "-- ",
                                          "%PDF-",        "%!PS",        "{\\rtf",     "ISA*",    "UNA:",
                                          "UNB+",         "MSH|^",       "-----BEGIN", "BEGIN:V", "PRAGMA ",
                                          "CREATE TABLE", "INSERT INTO", "DROP TABLE" };
    for (size_t i = 0; i < COUNT(starts); i++)
        if (line.length && line.at[0] == starts[i][0] && span_starts_nocase(line, starts[i]))
            return !line_is_rule(line);
    return span_equals_nocase(line, "--");
}

static bool lacks_line_ends(struct span text)
{
    struct span rest = text, line = take_filled_line(&rest);
    if (span_trim(rest).length)
        return false;
    bool has_delimiter = false;
    for (const char *delimiter = ",;\t|"; *delimiter; delimiter++)
        has_delimiter |= span_index(line, *delimiter) < line.length;
    return line.length >
           (line.length == text.length && !has_delimiter ? UNENDED_LINE_LIMIT : SINGLE_LINE_LIMIT);
}

enum record_format format_of_text(struct span text, struct name_hint hint)
{
    struct span trimmed = span_trim(text), rest = trimmed, first = span_trim(table_take_line(&rest));
    if (!trimmed.length)
        return hint.format == RECORDS_JSON_LINES ? RECORDS_JSON_LINES : RECORDS_DELIMITED;
    if (hint.format == RECORDS_OTHER_TEXT)
        return RECORDS_OTHER_TEXT;
    const char *kind = strchr("{[<", first.at[0]) ? table_text_kind(trimmed) : NULL;
    bool is_page = first.at[0] == '<' && (kind || is_markup(first));
    if (hint.format == RECORDS_JSON_LINES)
        return is_page ? RECORDS_LINES : RECORDS_JSON_LINES;
    if (!is_page && (kind || hint.is_json) && json_has_value_on_each_line(trimmed))
        return RECORDS_JSON_LINES;
    if (hint.format == RECORDS_DELIMITED)
        return kind || is_page ? RECORDS_LINES : RECORDS_DELIMITED;
    if (kind || is_page || hint.is_json || is_sequences(trimmed) || is_program(first))
        return RECORDS_OTHER_TEXT;
    return lacks_line_ends(text) ? RECORDS_BINARY : RECORDS_DELIMITED;
}
