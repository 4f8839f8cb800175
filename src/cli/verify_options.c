/* The options that browse, verify, manifest, compare, copy, merge and waive share. */
#include "cli.h"

#include <inttypes.h>
#include <xxhash.h>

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

/* A server may be asked about an operand before there is a run. */
static bool set_timeout(struct arguments *arguments, void *field, const char *value)
{
    bool valid = option_set_count(arguments, field, value);
    arguments->run.tree.store.timeout_seconds = *(int64_t *)field;
    return valid;
}

static bool set_decision(struct arguments *arguments, void *field, const char *value)
{
    (void)arguments;
    enum decision_kind *kind = field;
    *kind = span_among_nocase(span_of(value), "accepted accept")   ? DECISION_ACCEPTED
            : span_among_nocase(span_of(value), "rejected reject") ? DECISION_REJECTED
                                                                   : DECISION_NONE;
    return *kind;
}

#define AT(member) offsetof(struct arguments, member)
#define JUDGING (BROWSE | VERIFY)
#define READING (BROWSE | VERIFY | MANIFEST | COMPARE | COPY)
#define LISTING (MANIFEST | MERGE)
#define BATCH (VERIFY | MANIFEST | COMPARE | COPY | MERGE)

const struct option_row verify_options[] = {
    { "algorithm", 'a', MANIFEST | VERIFY | COPY, "A[,B]", set_algorithms, AT(algorithms),
      "what to write: sha256 (the default), md5, sha1, sha512, blake3, crc32..." },
    { "repair", 0, COPY, NULL, option_set_flag, AT(repair),
      "replace the files that differ, and keep the old ones in " REPLACED_FOLDER },
    { "dry-run", 'n', COPY, NULL, option_set_flag, AT(dry_run), "say what would happen, and write nothing" },
    { "reason", 0, WAIVE, "TEXT", option_set_nonblank, AT(reason), "why the files are acceptable" },
    { "withdraw", 0, WAIVE, NULL, option_set_flag, AT(withdraw), "remove the files' waivers" },
    { "list", 0, WAIVE, NULL, option_set_flag, AT(list),
      "print the folder's waivers, whether or not they still hold" },
    { "sums", 0, JUDGING | WAIVE | COPY, "FILE", option_add_text, AT(sums),
      "also use this checksum file, kept elsewhere or oddly named (- is standard input)" },
    { "resend", 0, JUDGING | WAIVE, "DIR", option_add_text, AT(run.resends),
      "judge the files that were sent again, in DIR, in place of the originals" },
    { "root", 0, JUDGING, "DIR", option_set_text, AT(root),
      "the folder that a checksum file's entries are relative to" },
    { "expect", 0, JUDGING, "DIGEST", option_set_text, AT(expect),
      "judge a file by this digest, in hex or base64" },
    { "allow-unlisted", 0, JUDGING | COMPARE | COPY, NULL, option_set_flag, AT(policy.allow_unlisted),
      "files with no checksum do not make the exit status 3" },
    { "strict", 0, JUDGING | COMPARE | MERGE | COPY, NULL, option_set_flag, AT(policy.strict),
      "exit 3 on any notice, except those on what your options left out" },
    { "waivers", 0, JUDGING, NULL, option_set_flag, AT(policy.waivers),
      "files that you have waived do not count toward the exit status" },
    { "ignore-missing", 0, JUDGING | COMPARE | COPY, NULL, option_set_flag, AT(run.ignore_missing),
      "do not report listed files that are absent" },
    { "ignore-sidecar", 0, JUDGING | WAIVE | COPY, "GLOB", option_add_text, AT(run.ignored_sidecars),
      "set matching checksum files aside" },
    { "exclude", 0, READING | WAIVE, "GLOB", option_add_text, AT(run.tree.excludes),
      "leave matching files and folders out" },
    { "follow-links", 0, READING | WAIVE, NULL, option_set_flag, AT(run.tree.follow_links),
      "also follow symbolic links that leave the folder" },
    { "keyring", 0, JUDGING | WAIVE | COPY, "FILE", option_set_text, AT(keyring),
      "use only checksum files that are signed by a key in FILE" },
    { "encoding", 0, JUDGING | WAIVE | COPY, "NAME", option_set_encoding, AT(run.encoding),
      "of checksum files with no byte order mark, such as windows-1252" },
    { "columns", 0, JUDGING | WAIVE | COPY, "ROLE=KEY,...", option_set_columns, AT(run.columns),
      "name a list's columns or keys, as in 'path=File Name,size=Bytes,md5=Sum'" },
    { "part-size", 0, JUDGING | WAIVE | COPY, "SIZE", option_set_bytes, AT(run.part_bytes),
      "of multipart S3 uploads, such as 8M" },
    { "ledger", 0, BROWSE, "FILE", option_set_text, AT(browsed_ledger),
      "mark the files that this ledger has seen, in place of the default one" },
    { "deep", 0, READING | WAIVE, NULL, option_set_flag, AT(run.deep),
      "also look inside archives, compressed files, tables and Parquet for damage" },
    { "no-counts", 0, JUDGING | WAIVE | COPY, NULL, option_set_flag, AT(run.no_counts),
      "do not check the record counts that lists give" },
    { "download", 0, COMPARE, NULL, option_set_flag, AT(run.ignores_store_checksums),
      "compare a bucket's objects by their bytes, and not by its own checksums" },
    { "no-store-checksums", 0, COPY, NULL, option_set_flag, AT(run.ignores_store_checksums),
      "do not check a bucket's objects against its own checksums" },
    { "counts", 0, MANIFEST, NULL, option_set_flag, AT(run.counts_every_file),
      "also write each table's number of records, in csv, tsv or jsonl" },
    { "columns", 0, LISTING, "ROLE=KEY,...", option_set_columns, AT(manifest.columns),
      "write a table with these headings, as in 'path=File Name,size=Bytes,md5=MD5'" },
    { "delimiter", 0, LISTING, "CHAR", option_set_delimiter, AT(manifest.delimiter),
      "between a table's fields: comma, semicolon, tab or pipe" },
    { "crlf", 0, LISTING, NULL, option_set_flag, AT(manifest.crlf),
      "end a manifest's lines with CR LF, as Windows does" },
    { "prefix", 0, LISTING, "FOLDER", option_set_text, AT(manifest.prefix),
      "put this folder before each listed path" },
    { "base64", 0, LISTING, NULL, option_set_flag, AT(manifest.base64),
      "write digests in base64, not in hex" },
    { "bag-info", 0, MANIFEST, "FIELD", option_add_text, AT(manifest.bag_info),
      "add a field to bag-info.txt, as in 'Contact-Name: Data Desk'" },
    { "sign", 0, LISTING, NULL, option_set_flag, AT(manifest.sign),
      "sign the manifest of -o with your gpg key, as FILE.asc" },
    { "decrypt", 0, JUDGING | WAIVE | COPY, NULL, option_set_flag, AT(run.decrypt),
      "check a listed file that is here only encrypted, through gpg" },
    { "sample", 0, JUDGING | COMPARE, "N|P%", set_sample, AT(run.selection),
      "read only a random sample of the files" },
    { "seed", 0, JUDGING | COMPARE, "N", set_seed, AT(run.selection.seed),
      "the same seed gives the same sample" },
    { "shard", 0, VERIFY | MANIFEST | COMPARE, "I/N", set_shard, AT(run.selection),
      "read only the I-th of N shares, counting from 1" },
    { "recheck", 0, VERIFY | COMPARE, "REPORT", option_set_text, AT(policy.recheck),
      "read only what failed in this jsonl report, or is new since" },
    { "resume", 0, READING & ~COPY, NULL, option_set_flag, AT(policy.resume),
      "trust what an interrupted run had read, for files that are unchanged" },
    { "write-manifest", 0, VERIFY | COMPARE | COPY, "FILE", option_set_text, AT(write_manifest),
      "also write a list of your own, from the same read" },
    { "update", 0, MANIFEST, NULL, option_set_flag, AT(update),
      "add new files to the list named by -o, and leave its entries alone" },
    { "refresh", 0, MANIFEST, NULL, option_set_flag, AT(refresh),
      "bring that list up to date, but keep the entries of files that have rotted" },
    { "sign-off", 0, VERIFY | COMPARE | COPY, "DECISION", set_decision, AT(decision.kind),
      "put accepted or rejected in the report; accepted needs exit status 0" },
    { "by", 0, VERIFY | COMPARE | WAIVE | COPY, "NAME", option_set_nonblank, AT(by),
      "who decides (the default is your login name)" },
    { "note", 0, VERIFY | COMPARE | COPY, "TEXT", option_set_nonblank, AT(decision.note),
      "a note for --sign-off" },
    { "sign", 0, VERIFY | COMPARE | COPY, NULL, option_set_flag, AT(sign),
      "sign the report of -o with your gpg key, as FILE.asc" },
    { "format", 0, BATCH, "FORMAT", option_set_text, AT(format), "one of the formats above" },
    { "output", 'o', BATCH, "FILE", option_set_text, AT(output),
      "write to FILE, whole or not at all; its name picks the format" },
    { "force", 0, BATCH & ~COPY, NULL, option_set_flag, AT(force), "replace files that exist" },
    { "force", 0, COPY, NULL, option_set_flag, AT(force), "replace a report or manifest that exists" },
    { "quiet", 'q', BATCH, NULL, option_set_flag, AT(quiet),
      "no progress, no line of text for a file that matches, and notices on standard error" },
    { "verbose", 'v', VERIFY, NULL, option_set_flag, AT(verbose),
      "say on standard error how each checksum file was read" },
    { "no-history", 0, JUDGING | COMPARE, NULL, option_set_flag, AT(no_history),
      "do not record this check in the history, nor show past ones" },
    { "jobs", 'j', READING, "N", option_set_jobs, AT(run.jobs),
      "threads that hash (the default is one for each core)" },
    { "bwlimit", 0, READING, "RATE", option_set_bytes, AT(run.bytes_per_second),
      "read at most this many bytes a second, such as 50M" },
    { "timeout", 0, VERIFY | MANIFEST | COMPARE | COPY, "SECONDS", set_timeout, AT(run.timeout_seconds),
      "give up on files after this long with no progress (for a server the default is 60)" },
    SERVER_OPTIONS(READING | WAIVE),
    HELP_OPTION,
    { 0 },
};

uint64_t verify_options_fingerprint(const struct arguments *arguments)
{
    const struct run_options *run = &arguments->run;
    struct buffer text = { 0 };
    buffer_format(&text, "%d %d %d %d %d %d %d %" PRId64 " %" PRId64 " %g %" PRIu64 " %s",
                  arguments->policy.allow_unlisted, arguments->policy.strict, run->ignore_missing, run->deep,
                  run->tree.follow_links, run->keyring != NULL, arguments->policy.recheck != NULL,
                  run->part_bytes, run->selection.sample_count, run->selection.sample_percent,
                  run->selection.seed, run->encoding ? run->encoding : "");
    buffer_text(&text, arguments->policy.waivers ? "\nwaivers" : "");
    buffer_text(&text, run->no_counts ? "\nno counts" : run->counts_every_file ? "\ncounts" : "");
    buffer_text(&text, run->ignores_store_checksums ? "\ndownload" : "");
    if (run->columns)
        buffer_format(&text, "\ncolumns %s", run->columns);
    EACH (i, run->tree.excludes)
        buffer_format(&text, "\nexclude %s", run->tree.excludes.items[i]);
    EACH (i, run->ignored_sidecars)
        buffer_format(&text, "\naside %s", run->ignored_sidecars.items[i]);
    EACH (i, run->resends)
        buffer_text(&text, "\nresend");
    EACH (i, run->always)
        buffer_format(&text, "\n%s", method_name(run->always.items[i]).text);
    uint64_t fingerprint = XXH64(text.data, text.length, 0);
    buffer_free(&text);
    return fingerprint;
}
