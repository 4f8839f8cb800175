/* Named formats: what a specification says about a JSON, XML or YAML document that the general rules in
 * document.c cannot know. Each is one row of the table in named_formats.c.
 *
 * A key path is keys with slashes between, in any letter case. Arrays are not steps, and * is any key. An XML
 * document's first key is its root element, and attributes are keys like any other. */
#ifndef SUMSIGHT_SIDECAR_NAMED_H
#define SUMSIGHT_SIDECAR_NAMED_H

#include "parse.h"

enum named_format_flag {
    FORMAT_DIGESTS_OPTIONAL = 1, /* names alone make it a list, and with no entries it is data */
    FORMAT_URL_ENCODED = 2,      /* names may be percent-encoded */
    FORMAT_ALWAYS_LIST = 4,      /* it is a list even if none of its files came */
};

/* The lists in it have single spaces between their members. Only `name` and `marks` are required. */
struct named_format {
    const char *name; /* for people */
    /* Exact text near the start, for which a file is parsed though no digest is in sight. It starts with <
     * for XML or a quote for JSON. Every such file is searched for it, so give one only if digests may be
     * absent or come late. */
    const char *head_mark;
    /* Key paths from the top, which must all lead to a value that is not null or blank. "path=text" must
     * also hold that text, "!path" must not, and "a|b" is either. "#xmlns" has the namespaces that an XML
     * document declares, and "#name" is the file's own name. */
    const char *marks;
    /* These three match the end of a value's path, or the whole path if they start with a slash. */
    const char *skipped; /* what is under them is not read */
    const char *renamed; /* "lfs/oid=sha256" is read as if its key were sha256 */
    const char *records; /* each object there is a file's record, and an entry even if it has no digest */
    const char *former;  /* the marks of such a record that is of an earlier or deleted version */
    unsigned flags;
    /* Changes the tree in place before it is read, where the lists above cannot say it. It may also call
     * parse_damage, parse_unused or parse_emit. */
    void (*reshape)(struct parse *parse, json_t *root);
};

/* The first row whose marks a document has is its format. */
extern const struct named_format named_formats[];
extern const size_t named_format_count;

/* The keys from a value up to the top of its document, which has no `above`. */
struct key_path {
    const struct key_path *above;
    struct span key;
};

/* Sets parse->format, to NULL if the document has no known format's marks. */
void named_format_recognise(struct parse *parse, json_t *root);
bool named_format_skips(const struct named_format *format, const struct key_path *path);
/* The key that the value is read under: the format's word for it, or else its own. */
struct span named_format_key(const struct named_format *format, const struct key_path *path);
bool named_format_has_records_at(const struct named_format *format, const struct key_path *path);
bool named_format_is_former(struct parse *parse, json_t *record);
/* A quick test on the first bytes of any file. */
bool named_format_marks_head(struct span head);
bool named_format_has_flag(const struct parse *parse, enum named_format_flag flag);
/* For what a document has added to the list since `from`. */
void named_format_apply_flags(struct parse *parse, struct list_position from);

/* dom.c: for building and reshaping documents. Allocation succeeds or exits. */

/* An object with more keys is a map of names, and is not searched for a key of its own. */
#define SMALL_OBJECT_KEYS 64

json_t *dom_checked(json_t *value) NEVER_NULL;
json_t *dom_string(struct span text) NEVER_NULL;
/* These three take over the reference to `value`. With dom_attach, a repeated key becomes an array. */
void dom_set(json_t *object, const char *key, json_t *value);
void dom_attach(json_t *object, const char *key, json_t *value);
void dom_append(json_t *array, json_t *value);
/* The member with that key in any letter case, or NULL. `object` may be anything, or NULL. */
json_t *dom_get(json_t *object, struct span key);
json_t *dom_at(json_t *object, const char *key);
/* The trimmed text of a string, or of an XML element that has attributes. Empty for anything else. */
struct span dom_text(const json_t *value);
/* The same, of a member. */
struct span dom_text_at(json_t *object, const char *key);
/* The first such key; empty if there is none. */
const char *dom_key_with_role(struct parse *parse, json_t *object, enum column_role role);
/* The first member that names a file by its key or by its looks; empty if there is none. */
struct span dom_file_name(struct parse *parse, json_t *object);
/* Whether a member has a digest's key, and is not blank. */
bool dom_has_digest(struct parse *parse, json_t *object);
/* The line of an object in XML or YAML; otherwise 0. */
uint32_t dom_line(const json_t *object);

/* An array's elements, or else the value alone, as XML gives an element that is not repeated. */
size_t dom_count(const json_t *value);
json_t *dom_item(json_t *value, size_t index);

/* Calls `visit` for each value at a key path from `root`, and for each element where that is an array. It may
 * change the value's members, but not its parents'. */
typedef void dom_visit_fn(void *context, json_t *value);
void dom_each(json_t *root, struct span path, dom_visit_fn *visit, void *context);
/* The same for the values under any of the keys, at any depth, but not within one another. */
void dom_find(json_t *root, const char *keys, dom_visit_fn *visit, void *context);

/* file_records.c: a reshape function may gather plain records in an array, and have only those read. */

#define DOCUMENT_FILES_KEY "#files"
#define DOCUMENT_READ_KEY "#read"
#define DOCUMENT_OPTIONAL_KEY "#optional"
#define DOCUMENT_ALTERNATIVE_KEY "#alternative"

/* These add a record to `files`, on the line of `source`, and mark that as read. The record has its name
 * under "path". If `name` is empty, it is any file's name that `source` has under a usual key. */
json_t *file_record_new(struct parse *parse, json_t *files, json_t *source, struct span name) NEVER_NULL;
json_t *file_record_new_in(struct parse *parse, json_t *files, json_t *source, struct span folder,
                           struct span name) NEVER_NULL;
/* Copies the members that have those keys, and all digests and algorithms. */
void file_record_copy(struct parse *parse, json_t *record, json_t *source, const char *keys);
/* Copies the sizes and record counts, under whatever keys. */
void file_record_copy_counts(struct parse *parse, json_t *record, json_t *source);
/* `value` may be NULL. */
void file_record_copy_as(json_t *record, const char *key, json_t *value);
/* Its file need not be delivered, and is a notice if absent; but it is missing if another of its group is
 * here. An empty `group` is none. */
void file_record_set_optional(struct parse *parse, json_t *record, struct span group);
/* A link is such a file, in the group of all links. */
void file_record_set_optional_if_remote(struct parse *parse, json_t *record);
/* It is one form of a file that is delivered in either. */
void file_record_set_alternative(struct parse *parse, json_t *record, const char *form);
/* Passes those marks on to the entries that were made from the record. */
void file_record_flag_entries(struct parse *parse, const json_t *record, size_t first_entry);
void file_record_mark_read(json_t *source);
/* Adds each name with a digest, at any depth, that is not marked as read. A vendor may extend a format, or
 * have its marks by chance. */
void file_records_add_unread(struct parse *parse, json_t *files, json_t *value);
/* Takes over the reference to `files`. */
void dom_replace_by_files(json_t *root, json_t *files);

/* The formats' reshape functions. */
void croissant_reshape(struct parse *parse, json_t *root);
void dataverse_reshape(struct parse *parse, json_t *root);
void dvc_reshape(struct parse *parse, json_t *root);
void dynamodb_summary_reshape(struct parse *parse, json_t *root);
void frictionless_reshape(struct parse *parse, json_t *root);
void gcs_reshape(struct parse *parse, json_t *root);
void hugging_face_reshape(struct parse *parse, json_t *root);
void metalink_reshape(struct parse *parse, json_t *root);
void mets_reshape(struct parse *parse, json_t *root);
void pds_reshape(struct parse *parse, json_t *root);
void premis_reshape(struct parse *parse, json_t *root);
void rclone_reshape(struct parse *parse, json_t *root);
void redshift_reshape(struct parse *parse, json_t *root);
void report_reshape(struct parse *parse, json_t *root);
void ro_crate_reshape(struct parse *parse, json_t *root);
void s3_object_reshape(struct parse *parse, json_t *root);
void s3_versions_reshape(struct parse *parse, json_t *root);
void stac_reshape(struct parse *parse, json_t *root);
void mhl_reshape(struct parse *parse, json_t *root);
void mhl_chain_reshape(struct parse *parse, json_t *root);
void ocfl_reshape(struct parse *parse, json_t *root);

#endif
