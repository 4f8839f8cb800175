#include "package.h"

#include <string.h>

/* A sheet of digests packs about 5 to 1, and one of repeated values about 30 to 1. */
#define EXPANSION_ALLOWANCE ((int64_t)(32 * MIB))
#define EXPANSION_RATIO 100
#define DEPTH_LIMIT_OF_PART 64
#define BLOCK_BYTES (16 * KIB)

void package_fail(struct package *package, const char *format, ...)
{
    if (package->failed)
        return;
    package->failed = true;
    struct buffer text = { 0 };
    va_list args;
    va_start(args, format);
    buffer_vformat(&text, format, args);
    va_end(args);
    error_set(&package->error, 0, "%s", text.data);
    buffer_free(&text);
}

bool package_count_bytes(struct package *package, size_t bytes)
{
    package->bytes_left -= (int64_t)bytes;
    if (package->bytes_left < 0) {
        package->is_past_limit = true;
        package_fail(package, "the workbook unpacks to more than the limit of 32 MiB plus 100 times its "
                              "size; save the list in it as CSV");
    }
    return !package->failed;
}

void package_open(struct package *package, struct span bytes)
{
    *package =
        (struct package){ .bytes_left = EXPANSION_ALLOWANCE + EXPANSION_RATIO * (int64_t)bytes.length };
    struct archive_place place = { .outer = store_in_memory(bytes, &package->arena),
                                   .file = node_new(&package->arena, NULL, span_of("book.zip"), NODE_FILE),
                                   .location = "",
                                   .folder = "" };
    struct error err;
    struct store *store = archive_store_open(&place, &err);
    if (!store) {
        package_fail(package, "%s", err.text);
        return;
    }
    package->tree = tree_open_store(store, &(struct tree_options){ 0 });
    tree_scan(package->tree, package->tree->root);
    if (node_problem(package->tree->root))
        package_fail(package, "%s", node_problem(package->tree->root));
}

void package_close(struct package *package)
{
    if (package->tree)
        tree_close(package->tree);
    arena_free(&package->arena);
}

/* The names of parts are compared without letter case. */
static struct node *find_part(struct package *package, const char *path)
{
    struct node *node = package->failed ? NULL : package->tree->root;
    for (struct span rest = span_of(path); node && rest.length;) {
        struct span name = span_split(&rest, '/');
        if (!name.length || span_equals_nocase(name, "."))
            continue;
        if (span_equals_nocase(name, "..")) {
            node = node->parent;
            continue;
        }
        const struct name_match *match =
            tree_scan(package->tree, node) ? tree_find_ignoring_case(package->tree, node, name) : NULL;
        node = match ? match->node : NULL;
    }
    if (node)
        tree_inspect(package->tree, &node, 1);
    return node;
}

bool package_has_part(struct package *package, const char *path)
{
    return find_part(package, path);
}

static void fail_in_part(struct part *part, const char *why)
{
    package_fail(part->package, "the workbook's part %.200s cannot be read: %s", part->path, why);
}

static const char *local_name(const char *name)
{
    const char *colon = strrchr(name, ':');
    return colon ? colon + 1 : name;
}

const char *part_attribute(const char **attributes, const char *name)
{
    for (; *attributes; attributes += 2)
        if (!strcmp(local_name(attributes[0]), name))
            return attributes[1];
    return "";
}

static void start_element(void *context, const char *name, const char **attributes)
{
    struct part *part = context;
    if (++part->depth > DEPTH_LIMIT_OF_PART)
        fail_in_part(part, "it is nested deeper than the limit of 64 elements");
    if (!part->package->failed)
        part->handlers.start(part->context, local_name(name), attributes);
    buffer_cut(&part->text, 0);
    part->bytes_since_tag = 0;
}

static void end_element(void *context, const char *name)
{
    struct part *part = context;
    part->depth--;
    if (part->handlers.end && !part->package->failed)
        part->handlers.end(part->context, local_name(name),
                           (struct span){ buffer_string(&part->text), part->text.length });
    buffer_cut(&part->text, 0);
    part->bytes_since_tag = 0;
}

static void add_text(void *context, const char *text, int length)
{
    struct part *part = context;
    buffer_add(&part->text, text, (size_t)length);
}

/* The standard forbids one, and with it the entities that could expand without bound. */
static void refuse_doctype(void *context, const char *name, const char *system_id, const char *public_id,
                           int has_subset)
{
    (void)name, (void)system_id, (void)public_id, (void)has_subset;
    struct part *part = context;
    fail_in_part(part, "it has a document type declaration");
    XML_StopParser(part->parser, XML_FALSE);
}

void part_open(struct part *part, struct package *package, const char *path, struct part_handlers handlers,
               void *context)
{
    *part = (struct part){ .package = package, .path = path, .handlers = handlers, .context = context };
    const struct node *node = find_part(package, path);
    struct error err;
    if (!node || node->kind != NODE_FILE) {
        fail_in_part(part, node && node_problem(node) ? node_problem(node) : "it is not there");
        return;
    }
    if (!file_open(&part->file, package->tree, NULL, node, &err)) {
        fail_in_part(part, err.text);
        return;
    }
    part->parser = XML_ParserCreate(NULL);
    if (!part->parser)
        memory_exhausted();
    XML_SetUserData(part->parser, part);
    XML_SetElementHandler(part->parser, start_element, end_element);
    XML_SetCharacterDataHandler(part->parser, add_text);
    XML_SetStartDoctypeDeclHandler(part->parser, refuse_doctype);
    part->has_more = true;
}

bool part_parse_block(struct part *part)
{
    if (!part->has_more || part->package->failed)
        return false;
    char block[BLOCK_BYTES];
    struct error err;
    ssize_t got = part->file.stream.read(&part->file.stream, block, sizeof block, &err);
    part->has_more = got > 0;
    part->bytes_since_tag += (size_t)MAX(got, 0);
    if (got < 0)
        fail_in_part(part, err.text);
    else if (part->bytes_since_tag > LINE_LIMIT)
        fail_in_part(part, "one element is longer than the limit of 1 MiB");
    else if (package_count_bytes(part->package, (size_t)got) &&
             !XML_Parse(part->parser, block, (int)got, !got))
        fail_in_part(part, XML_ErrorString(XML_GetErrorCode(part->parser)));
    return !part->package->failed;
}

void part_close(struct part *part)
{
    if (part->parser)
        XML_ParserFree(part->parser);
    file_close(&part->file);
    buffer_free(&part->text);
    *part = (struct part){ 0 };
}

void part_parse_whole(struct package *package, const char *path, struct part_handlers handlers, void *context)
{
    struct part part;
    part_open(&part, package, path, handlers, context);
    while (part_parse_block(&part))
        continue;
    part_close(&part);
}
