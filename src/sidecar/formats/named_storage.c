/* Listings and pointers of tools that store files: S3, DynamoDB, Redshift, rclone, Hugging Face, DVC, and
 * this program's own reports. */
#include "named.h"

/* An uploader's notes may give a digest, but a name among them is not the object's. */
static void keep_only_digests(struct parse *parse, json_t *metadata)
{
    const char *key;
    json_t *value;
    void *next;
    json_object_foreach_safe(metadata, next, key, value)
    {
        if (column_of(parse, span_of(key)).role != COLUMN_DIGEST)
            json_object_del(metadata, key);
    }
}

/* What head-object and get-object-attributes print has no key, so it is of the file that it is named after.
 */
void s3_object_reshape(struct parse *parse, json_t *root)
{
    struct span name = span_of(parse->options->name);
    struct span stem = span_to(name, span_last_index(name, '.'));
    if (!parse->name.subject_length && path_extension(stem).length)
        parse->name.subject_length = stem.length;
    keep_only_digests(parse, dom_at(root, "Metadata"));
    bool has_own_key = span_starts_nocase(dom_text_at(root, "ServerSideEncryption"), "aws:kms") ||
                       dom_text_at(root, "SSECustomerAlgorithm").length;
    if (has_own_key && !json_object_del(root, "ETag"))
        parse_unused(parse, "ETags of encrypted objects, which are not their MD5s, were not checked");
    /* Before there was a ChecksumType, the checksum of every multipart upload was composite. */
    json_t *checksum = dom_at(root, "Checksum");
    bool has_parts = dom_at(root, "ObjectParts") ||
                     span_index(dom_text_at(root, "ETag"), '-') < dom_text_at(root, "ETag").length;
    if (has_parts && json_is_object(checksum) && !dom_at(checksum, "ChecksumType") &&
        !dom_at(checksum, "ChecksumCRC64NVME"))
        dom_set(checksum, "ChecksumType", dom_string(span_of("COMPOSITE")));
}

static void mark_as_former(void *context, json_t *marker)
{
    (void)context;
    if (json_is_object(marker))
        dom_set(marker, "IsLatest", json_false());
}

void s3_versions_reshape(struct parse *parse, json_t *root)
{
    (void)parse;
    dom_each(root, span_of("DeleteMarkers"), mark_as_former, NULL);
    dom_each(root, span_of("ListVersionsResult/DeleteMarker"), mark_as_former, NULL);
}

/* The digests and the size are of the stored gzip, which a download unpacks. */
static void drop_facts_if_transcoded(void *parse, json_t *object)
{
    const char *key = dom_at(object, "contentEncoding") ? "contentEncoding" : "content_encoding";
    if (!span_equals_nocase(dom_text_at(object, key), "gzip") ||
        compression_of_name(dom_text_at(object, "name")))
        return;
    static const char *const facts[] = { "size", "md5Hash", "md5_hash", "crc32c", "crc32c_hash" };
    for (size_t i = 0; i < COUNT(facts); i++)
        json_object_del(object, facts[i]);
    parse_unused(parse, "digests of objects that are unpacked when they are downloaded were not checked");
}

void gcs_reshape(struct parse *parse, json_t *root)
{
    dom_each(root, span_of(""), drop_facts_if_transcoded, parse);
    dom_each(root, span_of("items"), drop_facts_if_transcoded, parse);
    dom_each(root, span_of("metadata"), drop_facts_if_transcoded, parse);
}

/* Its counts are of the whole table. The manifest that it names is beside it. */
void dynamodb_summary_reshape(struct parse *parse, json_t *root)
{
    json_t *files = dom_checked(json_array());
    const char *key = json_string_value(dom_at(root, "manifestFilesS3Key"));
    if (key)
        file_record_new(parse, files, root, span_of(path_base(key)));
    dom_replace_by_files(root, files);
}

static void mark_unless_mandatory(void *parse, json_t *entry)
{
    if (json_is_false(dom_at(entry, "mandatory")))
        file_record_set_optional(parse, entry, span_of(""));
}

void redshift_reshape(struct parse *parse, json_t *root)
{
    dom_each(root, span_of("entries"), mark_unless_mandatory, parse);
}

/* A provider's own hash adds nothing beside a standard one. */
static void drop_provider_hashes(struct parse *parse, json_t *hashes)
{
    bool has_standard = false, has_other = false;
    const char *key;
    json_t *value;
    void *next;
    json_object_foreach_safe(hashes, next, key, value)
    {
        bool is_filled = dom_text(value).length,
             is_standard = method_parse(span_of(key), &(struct method){ 0 });
        *(is_standard ? &has_standard : &has_other) |= is_filled;
        if (!is_standard || !is_filled)
            json_object_del(hashes, key);
    }
    if (has_other && !has_standard)
        parse_unused(parse, "a storage provider's own hashes were not checked");
}

/* Name repeats the end of Path. Where it does not, rclone did not write the list, and Path is a folder. */
static void tidy_rclone_object(void *parse, json_t *object)
{
    struct span path = dom_text_at(object, "Path"), name = dom_text_at(object, "Name");
    size_t slash = span_last_index(path, '/');
    if (span_equal(slash < path.length ? span_from(path, slash + 1) : path, name))
        json_object_del(object, "Name");
    drop_provider_hashes(parse, dom_at(object, "Hashes"));
    if (dom_has_digest(parse, object)) /* an uploader's note may be older than the object */
        json_object_del(object, "Metadata");
}

void rclone_reshape(struct parse *parse, json_t *root)
{
    dom_each(root, span_of(""), tidy_rclone_object, parse);
}

/* Only a file in LFS has a SHA-256. Any other has its Git blob id, which is a SHA-1 of more than its bytes.
 */
static void add_hub_file(struct parse *parse, json_t *listed, json_t *files)
{
    struct span name = dom_text_at(listed, dom_at(listed, "path") ? "path" : "rfilename");
    if (span_equals_nocase(dom_text_at(listed, "type"), "directory") || dom_at(listed, "tree_id"))
        return;
    json_t *file = file_record_new(parse, files, listed, name), *lfs = dom_at(listed, "lfs");
    json_t *digest = dom_at(lfs, dom_at(lfs, "oid") ? "oid" : "sha256");
    file_record_copy_counts(parse, file, listed);
    file_record_copy_as(file, "size", dom_at(lfs, "size"));
    if (span_starts_nocase(dom_text(digest), "*")) /* a gated repository hides it */
        digest = NULL;
    json_object_del(listed, "xetHash");
    json_object_del(listed, "xet_hash");
    file_record_copy(parse, file, listed, "");
    file_record_copy_as(file, "sha256", digest);
    if (!digest && (dom_at(listed, "oid") || dom_at(listed, "blobId") || dom_at(listed, "blob_id")))
        parse_unused(parse, "Git blob ids were not checked");
}

void hugging_face_reshape(struct parse *parse, json_t *root)
{
    json_t *listed = dom_at(root, "siblings"), *files = dom_checked(json_array());
    listed = listed ? listed : root;
    for (size_t i = 0; i < dom_count(listed); i++)
        add_hub_file(parse, dom_item(listed, i), files);
    json_object_del(root, "sha"); /* a commit */
    file_records_add_unread(parse, files, root);
    dom_replace_by_files(root, files);
}

/* The digest of a folder, which ends in .dir, is that of a listing in DVC's cache. */
static void add_dvc_path(struct parse *parse, json_t *item, struct span folder, json_t *files)
{
    json_t *file = file_record_new_in(parse, files, item, folder, dom_text_at(item, "path"));
    json_t *members = dom_at(item, "files");
    if (!dom_at(file, "path") && dom_has_digest(parse, item)) {
        parse_damage(parse, dom_line(item), "the digest names no file");
    } else if (json_array_size(members)) {
        json_incref(file);
        json_array_remove(files, json_array_size(files) - 1);
        for (size_t i = 0; i < json_array_size(members); i++) {
            json_t *member = json_array_get(members, i);
            file_record_copy(parse,
                             file_record_new_in(parse, files, member, dom_text_at(file, "path"),
                                                dom_text_at(member, "relpath")),
                             member, "size");
        }
        json_decref(file);
    } else if (span_ends_nocase(dom_text_at(item, "md5"), ".dir")) {
        parse_unused(parse, "the digests of folders were not checked");
    } else {
        file_record_copy(parse, file, item, "");
        file_record_copy_counts(parse, file, item);
    }
}

/* A stage's own md5 is of its definition. Its inputs need not be delivered with its outputs, and the input of
 * an import, which has such an md5 and no command, is a path in another repository. */
static void add_dvc_stage(struct parse *parse, json_t *stage, json_t *files)
{
    struct span folder = dom_text_at(stage, "wdir");
    json_object_del(stage, "params");
    if (!dom_at(stage, "cmd") && dom_at(stage, "md5"))
        json_object_del(stage, "deps");
    for (struct span keys = span_of(dom_at(stage, "cmd") ? "outs deps" : "outs"); keys.length;) {
        struct span key = span_word(&keys);
        json_t *items = dom_get(stage, key);
        size_t first = json_array_size(files);
        for (size_t i = 0; i < json_array_size(items); i++)
            add_dvc_path(parse, json_array_get(items, i), folder, files);
        for (size_t i = first; i < json_array_size(files); i++) {
            json_t *file = json_array_get(files, i);
            if (span_equals_nocase(key, "deps") || entry_name_has_scheme(dom_text_at(file, "path")))
                file_record_set_optional(parse, file, span_of(""));
        }
    }
}

void dvc_reshape(struct parse *parse, json_t *root)
{
    json_t *stages = dom_at(root, "stages"), *files = dom_checked(json_array()), *stage;
    const char *name;
    add_dvc_stage(parse, root, files);
    json_object_foreach(stages ? stages : root, name, stage)
    {
        if (dom_at(stage, "cmd"))
            add_dvc_stage(parse, stage, files);
    }
    file_records_add_unread(parse, files, root);
    dom_replace_by_files(root, files);
}

/* What a file was expected to have, never what it had: a mismatch must stay one. */
static void add_check(struct parse *parse, json_t *verdict, json_t *check, json_t *files)
{
    json_t *path = dom_at(verdict, "path"); /* its blanks count, so it is not trimmed */
    json_t *file = file_record_new(parse, files, verdict,
                                   (struct span){ json_string_value(path), json_string_length(path) });
    file_record_copy_as(file, "path_base64", dom_at(verdict, "path_base64"));
    if (dom_at(check, "unpacked") || dom_at(check, "decrypted") || dom_at(check, "joined")) {
        parse_unused(parse, "digests of unpacked, decrypted or joined content were not checked");
        return;
    }
    file_record_copy_as(file, "algorithm", dom_at(check, "algorithm"));
    file_record_copy_as(file, "digest", dom_at(check, "expected"));
    file_record_copy_as(file, "size", dom_at(check, "expected_size"));
    file_record_copy_as(file, "records", dom_at(check, "expected_records"));
}

/* A report that lies in a delivery is data. It counts only if the user gives it as a list. */
void report_reshape(struct parse *parse, json_t *root)
{
    json_t *files = dom_checked(json_array()), *checks = dom_at(root, "checks");
    for (size_t i = 0; parse->options->assume_list && i < json_array_size(checks); i++)
        add_check(parse, root, json_array_get(checks, i), files);
    dom_replace_by_files(root, files);
}
