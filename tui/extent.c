#include "extent.h"

static void add_file(struct extent_walk *walk, const struct node *file)
{
    if (walk->counts && !walk->counts(walk->context, file))
        return;
    bool has_size = file->inspected && file->size >= 0;
    walk->extent.files++;
    walk->extent.bytes += has_size ? file->size : 0;
    walk->extent.lacks_sizes |= !has_size;
}

static void add_folder(struct extent_walk *walk, struct node *folder)
{
    bool is_scanned = node_is_scanned(folder), is_finished = is_scanned;
    walk->extent.lacks_files |= !is_scanned;
    for (size_t i = 0; is_scanned && i < folder->extra->child_count; i++) {
        struct node *child = folder->extra->children[i];
        is_finished &= child->inspected || child->excluded;
        extent_add(walk, child);
    }
    if (!is_finished && walk->unfinished)
        PUSH(*walk->unfinished, folder);
}

void extent_add(struct extent_walk *walk, struct node *node)
{
    const struct node_extra *extra = node->inspected ? node->extra : NULL;
    if (node->excluded || (extra && (extra->detached || extra->is_set_aside)))
        return;
    if (node->kind == NODE_FILE)
        add_file(walk, node);
    else if (node->kind == NODE_FOLDER && !node_is_link(node))
        add_folder(walk, node);
}

void extent_describe(const struct extent *extent, struct buffer *out)
{
    if (!extent->files) {
        buffer_text(out, extent->lacks_files ? "files that are not listed yet" : "no files");
        return;
    }
    buffer_format(out, "%s%s file%s", extent->lacks_files ? "at least " : "", label_count(extent->files).text,
                  label_plural(extent->files));
    if (extent->lacks_sizes && !extent->bytes)
        buffer_text(out, " of unknown size");
    else
        buffer_format(out, ", %s%s", extent->lacks_sizes && !extent->lacks_files ? "at least " : "",
                      label_size(extent->bytes).text);
}
