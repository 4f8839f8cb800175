/* Descriptors of datasets: Frictionless, Croissant, RO-Crate and Dataverse. */
#include "named.h"

/* The hash and size of a resource in several parts are of the parts joined. */
static void add_parts(struct parse *parse, json_t *resource, json_t *paths, json_t *files)
{
    if (dom_text_at(resource, "hash").length || dom_at(resource, "stats"))
        parse_unused(parse, "the digests of resources in several parts were not checked");
    for (size_t i = 0; i < dom_count(paths); i++) {
        json_t *part = file_record_new(parse, files, resource, dom_text(dom_item(paths, i)));
        file_record_set_optional_if_remote(parse, part);
    }
}

static void add_resource(struct parse *parse, json_t *resource, json_t *files)
{
    json_t *path = dom_at(resource, "path"), *more = dom_at(resource, "extrapaths");
    if (!dom_count(path) || json_is_null(path))
        path = dom_at(resource, "url");
    if (dom_count(path) + json_array_size(more) > 1) {
        add_parts(parse, resource, path, files);
        add_parts(parse, resource, more, files);
        return;
    }
    struct span name = dom_text(dom_item(path, 0));
    if (!name.length && dom_at(resource, "data")) { /* it is inline, and its name is a title */
        json_object_del(resource, "data");
        json_object_del(resource, "name");
        return;
    }
    json_t *file = file_record_new(parse, files, resource, name);
    file_record_set_optional_if_remote(parse, file);
    file_record_copy(parse, file, resource, name.length ? "bytes rows hashing stats" : "name bytes");
}

void frictionless_reshape(struct parse *parse, json_t *root)
{
    json_t *resources = dom_at(root, "resources"), *files = dom_checked(json_array());
    resources = resources ? resources : root;
    for (size_t i = 0; i < dom_count(resources); i++)
        add_resource(parse, dom_item(resources, i), files);
    file_records_add_unread(parse, files, root);
    dom_replace_by_files(root, files);
}

/* JSON-LD may give a term with or without a prefix, or as a whole address. */
static struct span term_of(struct span text)
{
    size_t start = text.length;
    while (start && text.at[start - 1] != ':' && text.at[start - 1] != '/')
        start--;
    return span_from(text, start);
}

/* Empty if the node lacks it. */
static const char *key_of_property(json_t *node, const char *term)
{
    for (void *member = json_object_iter(node); member; member = json_object_iter_next(node, member))
        if (span_equals_nocase(term_of(span_of(json_object_iter_key(member))), term))
            return json_object_iter_key(member);
    return "";
}

static json_t *property(json_t *node, const char *term)
{
    return json_object_get(node, key_of_property(node, term));
}

/* The first value, which may be text, {"@id": text} or {"@value": text}. */
static struct span property_text(json_t *node, const char *term)
{
    json_t *value = dom_item(property(node, term), 0);
    return json_is_object(value) ? dom_text_at(value, dom_at(value, "@id") ? "@id" : "@value")
                                 : dom_text(value);
}

static bool has_type(json_t *node, const char *terms)
{
    json_t *types = dom_at(node, "@type");
    for (size_t i = 0; i < dom_count(types); i++)
        if (span_among_nocase(term_of(dom_text(dom_item(types, i))), terms))
            return true;
    return false;
}

/* Croissant's validator demands a sha256 or md5, so publishers who have none write "main" or a link there,
 * and some write an MD5 under sha256. Returns whether there is a digest, if only a spoiled one. */
static bool add_croissant_digest(struct parse *parse, json_t *file, json_t *object, const char *key)
{
    struct span text = property_text(object, key);
    struct parsed_digest digest;
    json_object_del(file, key_of_property(object, key));
    if (!digest_lookalike(text).length || entry_name_has_scheme(text)) {
        if (text.length)
            parse_unused(parse, "placeholders in the place of digests were not checked");
        return false;
    }
    bool is_md5 =
        digest_parse(text, method_of(ALG_MD5), &digest) && digest.digest.method.algorithm == ALG_MD5;
    dom_attach(file, is_md5 ? "md5" : key, dom_string(text));
    return true;
}

static void add_file_object(struct parse *parse, json_t *object, json_t *files)
{
    struct span name = property_text(object, "contentUrl");
    file_record_mark_read(object);
    /* A FileSet is a pattern, and a repository is no file. */
    if (has_type(object, "FileSet") || span_starts_nocase(property_text(object, "encodingFormat"), "git+"))
        return;
    json_t *file = file_record_new(parse, files, object, name.length ? name : property_text(object, "name"));
    file_record_copy(parse, file, object, "");
    bool has_digest = add_croissant_digest(parse, file, object, "md5");
    has_digest |= add_croissant_digest(parse, file, object, "sha256");
    /* The size is text for people, which no tool checks, and is often copied from another file. */
    if (!has_digest)
        file_record_copy_as(file, "size", property(object, "contentSize"));
    json_t *container = property(object, "containedIn");
    if (dom_count(container) && !json_is_null(container)) /* an archive, which may have been unpacked */
        file_record_set_optional(parse, file, property_text(object, "containedIn"));
    else if (!name.length)
        file_record_set_optional(parse, file, span_of(""));
    else
        file_record_set_optional_if_remote(parse, file);
}

void croissant_reshape(struct parse *parse, json_t *root)
{
    json_t *distribution = property(root, "distribution"), *files = dom_checked(json_array());
    json_t *graph = dom_at(root, "@graph");
    for (size_t i = 0; i < dom_count(distribution); i++)
        add_file_object(parse, dom_item(distribution, i), files);
    for (size_t i = 0; i < dom_count(graph); i++)
        if (has_type(dom_item(graph, i), "FileObject"))
            add_file_object(parse, dom_item(graph, i), files);
    json_object_del(root, "@context");
    json_object_del(root, key_of_property(root, "recordSet")); /* it may hold rows of the data */
    file_records_add_unread(parse, files, root);
    dom_replace_by_files(root, files);
}

/* A Dataset below the root is a folder, whose files need not be listed. */
static bool is_crate_folder(json_t *entity, struct span id)
{
    return has_type(entity, "Dataset") && span_ends_nocase(id, "/") && !span_equals_nocase(id, "./") &&
           !entry_name_looks_absolute(id) && !entry_name_has_scheme(id) && span_index(id, '#') == id.length;
}

static void add_crate_entity(struct parse *parse, json_t *entity, json_t *files)
{
    struct span id = dom_text_at(entity, "@id"), local = property_text(entity, "localPath");
    bool has_digest = dom_has_digest(parse, entity);
    if (is_crate_folder(entity, id) && !has_digest)
        file_record_new(parse, files, entity, span_to(id, id.length - 1));
    if (!has_type(entity, "File MediaObject") && !has_digest)
        return;
    /* A fragment or a blank node's id stands for something that is only described. */
    bool is_path = span_index(id, '#') == id.length || (has_digest && id.at[0] != '#');
    json_t *file = file_record_new(parse, files, entity, local.length ? local : id);
    file_record_copy(parse, file, entity, "contentSize");
    if (!is_path || span_starts_nocase(id, "_:"))
        file_record_set_optional(parse, file, span_of(""));
    else
        file_record_set_optional_if_remote(parse, file);
}

void ro_crate_reshape(struct parse *parse, json_t *root)
{
    json_t *graph = dom_at(root, "@graph"), *files = dom_checked(json_array());
    for (size_t i = 0; i < dom_count(graph); i++)
        add_crate_entity(parse, dom_item(graph, i), files);
    dom_replace_by_files(root, files);
}

/* Before version 5, Dataverse kept the original's type and not its name. */
static void add_original_name(struct buffer *out, json_t *data_file, struct span label)
{
    static const struct {
        const char *type, *extension;
    } types[] = { { "csv", "csv" },
                  { "comma-separated", "csv" },
                  { "stata", "dta" },
                  { "spss-sav", "sav" },
                  { "spss-por", "por" },
                  { "rlang", "RData" },
                  { "spreadsheetml", "xlsx" },
                  { "tsv", "tsv" } };
    struct span name = dom_text_at(data_file, "originalFileName");
    struct span type = dom_text_at(data_file, "originalFileFormat");
    for (size_t i = 0; i < COUNT(types) && !name.length; i++) {
        if (span_find(type, types[i].type) < type.length && path_extension(label).length) {
            buffer_add(out, label.at, label.length - path_extension(label).length);
            buffer_text(out, types[i].extension);
            return;
        }
    }
    name = name.length ? name : label;
    buffer_add(out, name.at, name.length);
}

/* Dataverse turns an uploaded table into a .tab file, but keeps the checksum of the upload. A download has
 * one form or the other. */
static void add_dataverse_file(struct parse *parse, json_t *outer, json_t *files)
{
    json_t *inner = dom_at(outer, "dataFile");
    struct span folder = dom_text_at(outer, "directoryLabel"), label = dom_text_at(outer, "label");
    label = label.length ? label : dom_text_at(inner, "filename");
    json_t *file = file_record_new_in(parse, files, outer, folder, label);
    file_record_mark_read(inner);
    file_record_copy_as(file, "size", dom_at(inner, "filesize"));
    if (dom_text_at(inner, "originalFileFormat").length) {
        struct buffer name = { 0 };
        add_original_name(&name, inner, label);
        struct span original = span_of(buffer_string(&name));
        if (span_equal(original, label)) {
            json_object_del(file, "size");
        } else {
            file_record_set_alternative(parse, file, "ingested");
            file = file_record_new_in(parse, files, outer, folder, original);
            file_record_set_alternative(parse, file, "original");
        }
        file_record_copy_as(file, "size", dom_at(inner, "originalFileSize"));
        buffer_free(&name);
    }
    file_record_copy(parse, file, inner, "");
}

/* The API wraps a version in one or two objects, and lists several versions newest first. */
static json_t *dataverse_files_in(struct parse *parse, json_t *value)
{
    json_t *first = dom_item(value, 0);
    if (!json_is_object(first) || dom_at(first, "dataFile"))
        return value;
    if (dom_count(value) > 1)
        parse_unused(parse, "the files of a dataset's earlier versions were not checked");
    while (dom_count(value) > 1)
        json_array_remove(value, json_array_size(value) - 1);
    for (struct span rest = span_of("files latestVersion datasetVersion data"); rest.length;) {
        json_t *inner = dom_get(first, span_word(&rest));
        if (inner)
            return dataverse_files_in(parse, inner);
    }
    return NULL;
}

void dataverse_reshape(struct parse *parse, json_t *root)
{
    json_t *listed = dataverse_files_in(parse, root), *files = dom_checked(json_array());
    for (size_t i = 0; i < dom_count(listed); i++)
        add_dataverse_file(parse, dom_item(listed, i), files);
    file_records_add_unread(parse, files, root);
    dom_replace_by_files(root, files);
}

static void add_checked_link(struct parse *parse, json_t *link, json_t *files)
{
    if (!dom_has_digest(parse, link))
        return;
    struct span href = dom_text_at(link, "href");
    /* Every catalogue has a catalog.json, so a link that leaves this one must not be found by its end. */
    if (entry_name_looks_absolute(href) || entry_name_has_scheme(href) || span_starts_nocase(href, "../")) {
        parse_unused(parse, "digests of links to other catalogues were not checked");
        return;
    }
    json_t *file = file_record_new(parse, files, link, href);
    file_record_copy(parse, file, link, "file:size");
}

/* A link is an entry only if it has a digest, and leads into the document's own folder. */
void stac_reshape(struct parse *parse, json_t *root)
{
    json_t *links = dom_at(root, "links"), *files = dom_checked(json_array());
    for (size_t i = 0; i < json_array_size(links); i++)
        add_checked_link(parse, json_array_get(links, i), files);
    if (json_array_size(files))
        dom_set(root, DOCUMENT_FILES_KEY, json_incref(files));
    json_decref(files);
}
