/* XML that archives and download sites write: Metalink, PDS4 labels, and PREMIS, alone or inside METS. */
#include "named.h"

/* The parts of a reshape that dom_each and dom_find pass on. */
struct reshape {
    struct parse *parse;
    json_t *files;
    struct map locations; /* in METS: the id of a section -> the FLocat of the file that it describes */
};

/* Version 3 has the hashes in <verification>. Those in <pieces> are of other bytes. */
static void add_metalink_file(void *context, json_t *listed)
{
    struct reshape *reshape = context;
    json_t *file = file_record_new(reshape->parse, reshape->files, listed, dom_text_at(listed, "name"));
    json_t *holder = dom_at(listed, "verification");
    holder = holder ? holder : listed;
    json_t *hashes = dom_at(holder, "hash");
    file_record_copy(reshape->parse, file, listed, "size");
    json_object_del(file, "hash");
    for (size_t i = 0; i < dom_count(hashes); i++) {
        json_t *hash = dom_item(hashes, i);
        struct span type = dom_text_at(hash, "type");
        if (!type.length || method_parse(type, &(struct method){ 0 }))
            dom_attach(file, "hash", json_incref(hash));
    }
    if (!dom_at(file, "hash") && (hashes || dom_at(holder, "pieces")))
        parse_unused(reshape->parse, "digests of pieces, and of unknown algorithms, were not checked");
}

void metalink_reshape(struct parse *parse, json_t *root)
{
    struct reshape reshape = { parse, dom_checked(json_array()) };
    dom_each(root, span_of("metalink/file"), add_metalink_file, &reshape);
    dom_each(root, span_of("metalink/files/file"), add_metalink_file, &reshape);
    dom_replace_by_files(root, reshape.files);
}

/* Its <records> may be the fixed-length records of a binary file, so they are not counted. */
static void add_pds_file(void *context, json_t *listed)
{
    struct reshape *reshape = context;
    json_t *file =
        file_record_new_in(reshape->parse, reshape->files, listed, dom_text_at(listed, "directory_path_name"),
                           dom_text_at(listed, "file_name"));
    file_record_copy(reshape->parse, file, listed, "file_size");
}

void pds_reshape(struct parse *parse, json_t *root)
{
    struct reshape reshape = { parse, dom_checked(json_array()) };
    dom_find(root, "File Document_File", add_pds_file, &reshape);
    dom_replace_by_files(root, reshape.files);
}

/* A packed or encrypted file has characteristics for each layer. The highest is the file as it is stored. */
static json_t *stored_characteristics(json_t *object)
{
    json_t *layers = dom_at(object, "objectCharacteristics"), *stored = NULL;
    int64_t highest = -1;
    for (size_t i = 0; i < dom_count(layers); i++) {
        int64_t level = MAX(whole_number_parse(dom_text_at(dom_item(layers, i), "compositionLevel")), 0);
        if (level > highest) {
            highest = level;
            stored = dom_item(layers, i);
        }
    }
    return stored;
}

static void keep_first_file_name(void *context, json_t *value)
{
    struct span *name = context;
    if (!name->length && file_name_is_unmistakable(dom_text(value)) &&
        !span_starts_nocase(dom_text(value), "urn:"))
        *name = dom_text(value);
}

/* Where the file is now, or else what it was called, or else an identifier that is a file's name. */
static struct span premis_name(json_t *object)
{
    struct span name = span_of("");
    dom_each(object, span_of("storage/contentLocation/contentLocationValue"), keep_first_file_name, &name);
    if (!name.length)
        name = dom_text_at(object, "originalName");
    dom_each(object, span_of("objectIdentifier/objectIdentifierValue"), keep_first_file_name, &name);
    /* Archivematica starts with a variable, as in %transferDirectory%objects/a.tif. */
    size_t variable_end = span_find(name, "Directory%");
    return name.length && name.at[0] == '%' && variable_end < name.length
               ? span_from(name, variable_end + sizeof "Directory%" - 1)
               : name;
}

static void add_fixity(json_t *file, json_t *fixity)
{
    json_t *checksum = dom_checked(json_object());
    dom_set(checksum, "algorithm", dom_string(dom_text_at(fixity, "messageDigestAlgorithm")));
    dom_set(checksum, "value", dom_string(dom_text_at(fixity, "messageDigest")));
    dom_attach(file, "checksum", checksum);
}

struct premis_section {
    struct reshape *reshape;
    struct span location; /* from METS, or empty */
};

/* Other objects are representations, intellectual entities, and bitstreams within files. */
static void add_premis_object(void *context, json_t *object)
{
    const struct premis_section *section = context;
    struct span type = dom_text_at(object, dom_at(object, "objectCategory") ? "objectCategory" : "type");
    json_t *stored = stored_characteristics(object), *fixities = dom_at(stored, "fixity");
    if (type.length ? !span_ends_nocase(type, "file") : !stored)
        return;
    json_t *file = file_record_new(section->reshape->parse, section->reshape->files, object,
                                   section->location.length ? section->location : premis_name(object));
    file_record_copy_as(file, "size", dom_at(stored, "size"));
    for (size_t i = 0; i < dom_count(fixities); i++)
        add_fixity(file, dom_item(fixities, i));
}

void premis_reshape(struct parse *parse, json_t *root)
{
    struct reshape reshape = { parse, dom_checked(json_array()) };
    dom_find(root, "object", add_premis_object, &(struct premis_section){ &reshape, span_of("") });
    dom_replace_by_files(root, reshape.files);
}

static struct span mets_reference(json_t *element)
{
    return dom_text_at(element, dom_at(element, "href") ? "href" : "LOCREF");
}

/* A <file> has its places in <FLocat>, where a path is better than a link. An <mdRef> or <mptr> has its own.
 */
static struct span mets_name(json_t *listed)
{
    json_t *locations = dom_at(listed, "FLocat");
    struct span name = mets_reference(listed), owner_id = dom_text_at(listed, "OWNERID");
    for (size_t i = 0; i < dom_count(locations); i++) {
        struct span other = mets_reference(dom_item(locations, i));
        if (!name.length || (other.length && entry_name_has_scheme(name) && !entry_name_has_scheme(other)))
            name = other;
    }
    bool has_own_digest = dom_at(listed, "CHECKSUM") && !dom_at(listed, "FContent");
    return !name.length && has_own_digest && file_name_is_unmistakable(owner_id) ? owner_id : name;
}

static void link_mets_sections(struct reshape *reshape, json_t *listed, json_t *file)
{
    struct span ids = dom_text_at(listed, dom_at(listed, "ADMID") ? "ADMID" : "MDID");
    for (struct span id; (id = span_word(&ids)).length;)
        *map_put(&reshape->locations, id.at, id.length) = file;
}

static void add_mets_file(void *context, json_t *listed)
{
    struct reshape *reshape = context;
    struct span name = mets_name(listed);
    dom_each(listed, span_of("file"), add_mets_file, reshape);
    if (!name.length) { /* it is inside the document, or was deleted from the package */
        link_mets_sections(reshape, listed, json_null());
        if (dom_at(listed, "CHECKSUM"))
            parse_unused(reshape->parse, "digests of files with no location were not checked");
        return;
    }
    json_t *file = file_record_new(reshape->parse, reshape->files, listed, name);
    file_record_copy(reshape->parse, file, listed, "SIZE");
    file_record_copy_as(file, "algorithm", dom_at(listed, "CHECKSUMTYPE"));
    file_record_set_optional_if_remote(reshape->parse, file);
    /* An <mdRef> may be to a catalogue's record, or a handle. */
    if (dom_at(listed, "MDTYPE") && !dom_at(listed, "CHECKSUM"))
        file_record_set_optional(reshape->parse, file, span_of(""));
    link_mets_sections(reshape, listed, file);
}

/* A file may have been renamed since PREMIS noted its original name, so METS says where it is. */
static void add_mets_section(struct reshape *reshape, json_t *element, struct span location)
{
    struct span id = dom_text_at(element, "ID");
    json_t *file = id.length ? map_get(&reshape->locations, id.at, id.length) : NULL, *member;
    /* Archivematica keeps the sections of what it has deleted or replaced. */
    if (json_is_null(file) || span_among_nocase(dom_text_at(element, "STATUS"), "superseded deleted")) {
        parse_unused(reshape->parse,
                     "digests in superseded sections, or of files with no location, were not checked");
        return;
    }
    struct premis_section section = { reshape, file ? dom_text_at(file, "path") : location };
    const char *key;
    json_object_foreach(element, key, member)
    {
        for (size_t i = 0; span_among_nocase(span_of(key), "amdSec techMD digiprovMD mdSec mdGrp md") &&
                           i < dom_count(member);
             i++)
            add_mets_section(reshape, dom_item(member, i), section.location);
    }
    dom_find(dom_at(element, "mdWrap"), "object", add_premis_object, &section);
}

void mets_reshape(struct parse *parse, json_t *root)
{
    struct reshape reshape = { parse, dom_checked(json_array()) };
    json_t *mets = dom_at(root, "mets");
    dom_find(dom_at(mets, "fileSec"), "file", add_mets_file, &reshape);
    dom_find(mets, "mdRef mptr", add_mets_file, &reshape);
    add_mets_section(&reshape, mets, span_of(""));
    map_free(&reshape.locations);
    dom_replace_by_files(root, reshape.files);
}
