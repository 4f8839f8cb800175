/* One table drives parsing and --help. */
#include "cli.h"

#include <getopt.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <xxhash.h>

struct option_row;
typedef bool setter_fn(struct arguments *arguments, void *field, const char *value);

struct option_row {
    const char *name;
    char letter;
    unsigned commands;
    const char *value; /* what the help calls it; NULL for a flag */
    setter_fn *set;
    size_t offset;
    const char *help;
};

static bool set_flag(struct arguments *arguments, void *field, const char *value)
{
    (void)arguments, (void)value;
    return *(bool *)field = true;
}

static bool set_text(struct arguments *arguments, void *field, const char *value)
{
    (void)arguments;
    *(const char **)field = value;
    return true;
}

static bool add_text(struct arguments *arguments, void *field, const char *value)
{
    (void)arguments;
    PUSH(*(struct strings *)field, value);
    return true;
}

static bool set_count(struct arguments *arguments, void *field, const char *value)
{
    (void)arguments;
    return span_number(span_of(value), field) && *(int64_t *)field > 0 && *(int64_t *)field <= INT32_MAX;
}

static bool set_jobs(struct arguments *arguments, void *field, const char *value)
{
    int64_t jobs = 0;
    bool valid = set_count(arguments, &jobs, value);
    *(size_t *)field = (size_t)MIN(jobs, 256);
    return valid;
}

/* "8M", "8MiB" and "8MB" are all 8 x 1024 x 1024, as in the AWS command line. */
static bool set_bytes(struct arguments *arguments, void *field, const char *value)
{
    (void)arguments;
    size_t digits = strspn(value, "0123456789.");
    struct span unit = span_trim(span_of(value + digits));
    const char *units = "bkmgt", *found = unit.length ? strchr(units, to_lower(unit.at[0])) : units;
    struct span rest = span_from(unit, 1);
    double bytes = strtod(value, NULL) * (found ? pow(1024, (double)(found - units)) : 0);
    *(int64_t *)field = bytes < 7e13 ? (int64_t)bytes : 0;
    return digits && *(int64_t *)field > 0 && (!rest.length || span_among(rest, "b ib b/s ib/s /s"));
}

static bool set_algorithms(struct arguments *arguments, void *field, const char *value)
{
    (void)arguments;
    struct span rest = span_of(value);
    do {
        struct method method;
        if (!method_from_name(span_split(&rest, ','), &method))
            return false;
        methods_add(field, method);
    } while (rest.length);
    return true;
}

static bool set_sample(struct arguments *arguments, void *field, const char *value)
{
    (void)arguments;
    return selection_parse_sample(field, value);
}

static bool set_seed(struct arguments *arguments, void *field, const char *value)
{
    arguments->has_seed = true;
    return span_number(span_of(value), field);
}

static bool set_shard(struct arguments *arguments, void *field, const char *value)
{
    (void)arguments;
    struct span rest = span_of(value);
    int64_t index = 0, count = 0;
    bool valid = span_number(span_split(&rest, '/'), &index) && span_number(rest, &count) && index >= 1 &&
                 index <= count && count <= 1000000;
    ((struct selection *)field)->shard_index = (uint32_t)index;
    ((struct selection *)field)->shard_count = (uint32_t)count;
    return valid;
}

static bool set_encoding(struct arguments *arguments, void *field, const char *value)
{
    return set_text(arguments, field, value) && *value && encoding_is_known(value);
}

#define AT(member) offsetof(struct arguments, member)
#define JUDGING (BROWSE | VERIFY)
#define READING (BROWSE | VERIFY | MANIFEST | COMPARE)
#define BATCH (VERIFY | MANIFEST | COMPARE | MERGE)

static const struct option_row rows[] = {
    { "algorithm", 'a', MANIFEST | VERIFY, "A[,B]", set_algorithms, AT(algorithms),
      "what to write: sha256 (the default), md5, sha1, sha512, blake3, crc32..." },
    { "sums", 0, JUDGING, "FILE", add_text, AT(sums),
      "also use this checksum file, kept elsewhere or oddly named (- is standard input)" },
    { "root", 0, JUDGING, "DIR", set_text, AT(root),
      "the folder that a checksum file's entries are relative to" },
    { "expect", 0, JUDGING, "DIGEST", set_text, AT(expect), "judge a file by this digest, in hex or base64" },
    { "allow-unlisted", 0, JUDGING | COMPARE, NULL, set_flag, AT(allow_unlisted),
      "files with no checksum do not make the exit status 3" },
    { "ignore-missing", 0, JUDGING | COMPARE, NULL, set_flag, AT(run.ignore_missing),
      "do not report listed files that are absent" },
    { "ignore-sidecar", 0, JUDGING, "GLOB", add_text, AT(run.set_aside),
      "set matching checksum files aside" },
    { "exclude", 0, READING, "GLOB", add_text, AT(run.tree.excludes),
      "leave matching files and folders out" },
    { "follow-links", 0, READING, NULL, set_flag, AT(run.tree.follow_links),
      "also follow symbolic links that leave the folder" },
    { "keyring", 0, JUDGING, "FILE", set_text, AT(keyring),
      "use only checksum files that are signed by a key in FILE" },
    { "encoding", 0, JUDGING, "NAME", set_encoding, AT(run.encoding),
      "of checksum files with no byte order mark, such as windows-1252" },
    { "part-size", 0, JUDGING, "SIZE", set_bytes, AT(run.part_bytes), "of multipart S3 uploads, such as 8M" },
    { "deep", 0, READING, NULL, set_flag, AT(run.deep),
      "also run the integrity checks of archives and compressed files" },
    { "sample", 0, JUDGING | COMPARE, "N|P%", set_sample, AT(run.selection),
      "read only a random sample of the files" },
    { "seed", 0, JUDGING | COMPARE, "N", set_seed, AT(run.selection.seed),
      "the same seed gives the same sample" },
    { "shard", 0, VERIFY | MANIFEST | COMPARE, "I/N", set_shard, AT(run.selection),
      "read only the I-th of N shares, counting from 1" },
    { "recheck", 0, VERIFY | COMPARE, "REPORT", set_text, AT(recheck),
      "read only what failed in this jsonl report" },
    { "resume", 0, READING, NULL, set_flag, AT(resume),
      "trust what an interrupted run had read, for files that are unchanged" },
    { "write-manifest", 0, VERIFY | COMPARE, "FILE", set_text, AT(write_manifest),
      "also write a SHA-256 list, from the same read" },
    { "update", 0, MANIFEST, NULL, set_flag, AT(update),
      "add new files to the list named by -o, and leave its entries alone" },
    { "format", 0, BATCH, "FORMAT", set_text, AT(format), "one of the formats above" },
    { "output", 'o', BATCH, "FILE", set_text, AT(output), "write to FILE, whole or not at all" },
    { "force", 0, BATCH, NULL, set_flag, AT(force), "replace files that exist" },
    { "quiet", 'q', BATCH, NULL, set_flag, AT(quiet),
      "no progress, and in text no line for a file that matches" },
    { "jobs", 'j', READING, "N", set_jobs, AT(run.jobs),
      "threads that hash (the default is one for each core)" },
    { "bwlimit", 0, READING, "RATE", set_bytes, AT(run.bytes_per_second),
      "read at most this many bytes a second, such as 50M" },
    { "timeout", 0, VERIFY | MANIFEST | COMPARE, "SECONDS", set_count, AT(timeout_seconds),
      "give up on files after this long with no progress" },
    { "help", 'h', ~0U, NULL, set_flag, AT(help), "show this help" },
};

enum { FIRST_LONG_ONLY = 256 };

static const struct option_row *row_for(int code)
{
    for (size_t i = 0; i < COUNT(rows); i++)
        if (code == (rows[i].letter ? rows[i].letter : FIRST_LONG_ONLY + (int)i))
            return &rows[i];
    return NULL;
}

bool arguments_parse(const struct command *command, int count, char **words, struct arguments *arguments,
                     struct error *err)
{
    /* With no terminal the browser acts as verify, so it takes verify's options too. */
    unsigned bits = command->bit == BROWSE ? BROWSE | VERIFY : command->bit;
    struct option options[COUNT(rows) + 1] = { { 0 } };
    char letters[2 * COUNT(rows) + 3] = "-:";
    for (size_t i = 0, used = 0, length = 2; i < COUNT(rows); i++) {
        if (!(rows[i].commands & bits))
            continue;
        options[used++] = (struct option){ rows[i].name, rows[i].value != NULL, NULL,
                                           rows[i].letter ? rows[i].letter : FIRST_LONG_ONLY + (int)i };
        if (rows[i].letter)
            letters[length++] = rows[i].letter;
        if (rows[i].letter && rows[i].value)
            letters[length++] = ':';
    }
    for (int code; (code = getopt_long(count, words, letters, options, NULL)) != -1;) {
        const struct option_row *row = row_for(code);
        if (code == 1)
            PUSH(arguments->operands, optarg);
        else if (code == ':')
            return FAIL(err, 0, "%s needs a value", words[optind - 1]);
        else if (!row && optopt && optopt < FIRST_LONG_ONLY)
            return FAIL(err, 0, "%s has no option -%c", command->name, optopt);
        else if (!row)
            return FAIL(err, 0, "%s has no option %s", command->name, words[optind - 1]);
        else if (!row->set(arguments, (char *)arguments + row->offset, optarg))
            return FAIL(err, 0, "\"%s\" is not valid for --%s %s (%s)", optarg, row->name, row->value,
                        row->help);
    }
    for (int i = optind; i < count; i++)
        PUSH(arguments->operands, words[i]);
    return true;
}

void arguments_free(struct arguments *arguments)
{
    keyring_close((struct keyring *)arguments->run.keyring);
    free(arguments->operands.items);
    free(arguments->sums.items);
    free(arguments->algorithms.items);
    free(arguments->run.set_aside.items);
    free(arguments->run.tree.excludes.items);
}

void options_print(const struct command *command)
{
    for (size_t i = 0; i < COUNT(rows); i++) {
        const struct option_row *row = &rows[i];
        char *synopsis = xformat("--%s %s", row->name, row->value ? row->value : "");
        if (row->commands & command->bit)
            printf("  %c%c%c %-22s %s\n", row->letter ? '-' : ' ', row->letter ? row->letter : ' ',
                   row->letter ? ',' : ' ', synopsis, row->help);
        free(synopsis);
    }
}

uint64_t options_fingerprint(const struct arguments *arguments)
{
    const struct run_options *run = &arguments->run;
    struct buffer text = { 0 };
    buffer_format(&text, "%d %d %d %d %d %d %" PRId64 " %" PRId64 " %g %" PRIu64 " %s",
                  arguments->allow_unlisted, run->ignore_missing, run->deep, run->tree.follow_links,
                  run->keyring != NULL, arguments->recheck != NULL, run->part_bytes,
                  run->selection.sample_count, run->selection.sample_percent, run->selection.seed,
                  run->encoding ? run->encoding : "");
    EACH (i, run->tree.excludes)
        buffer_format(&text, "\nexclude %s", run->tree.excludes.items[i]);
    EACH (i, run->set_aside)
        buffer_format(&text, "\naside %s", run->set_aside.items[i]);
    EACH (i, run->always)
        buffer_format(&text, "\n%s", method_name(run->always.items[i]).text);
    uint64_t fingerprint = XXH64(text.data, text.length, 0);
    buffer_free(&text);
    return fingerprint;
}
