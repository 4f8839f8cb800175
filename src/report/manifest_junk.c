/* The note on listed files that hardly anyone means to send. */
#include "manifest.h"
#include "sumsight/upload_names.h"

#include <string.h>

#define SHOWN_PATHS 3
#define SHOWN_GLOBS 5

enum junk_kind { JUNK_MACOS, JUNK_WINDOWS, JUNK_UPLOAD, JUNK_KINDS };

static const char *const descriptions[JUNK_KINDS] = {
    [JUNK_MACOS] = "macOS system file",
    [JUNK_WINDOWS] = "Windows system file",
    [JUNK_UPLOAD] = "temporary file",
};

struct junk {
    struct path_tally files;
    struct path_tally globs; /* for --exclude; each is there once */
};

/* JUNK_KINDS for an ordinary name. */
static enum junk_kind kind_of(const char *name, bool is_folder)
{
    struct span text = span_of(name);
    if (is_folder ? span_among_nocase(text, "__MACOSX .Spotlight-V100 .Trashes .fseventsd")
                  : span_equals_nocase(text, ".DS_Store") || span_starts_nocase(text, "._"))
        return JUNK_MACOS;
    if (is_folder ? span_equals_nocase(text, "$RECYCLE.BIN")
                  : span_among_nocase(text, "Thumbs.db ehthumbs.db desktop.ini"))
        return JUNK_WINDOWS;
    return (is_folder ? upload_is_temporary_folder(text) : upload_is_temporary_name(name)) ? JUNK_UPLOAD
                                                                                           : JUNK_KINDS;
}

/* Characters that mean something in a glob or in single quotes become "?". The caller frees it. */
static char *glob_for(const char *name, enum junk_kind kind)
{
    struct span ending = path_extension(span_of(name));
    if (kind == JUNK_MACOS && span_starts_nocase(span_of(name), "._"))
        return xstrdup("._*");
    if (kind == JUNK_UPLOAD && upload_is_temporary_ending(ending))
        return xformat("*.%s", ending.at);
    char *glob = xstrdup(name);
    for (char *c = glob; *c; c++)
        if (strchr("*[]\\'", *c) || (unsigned char)*c < ' ')
            *c = '?';
    return glob;
}

struct finding {
    enum junk_kind kind; /* JUNK_KINDS for none */
    const char *name;
};

/* The outermost that is junk, of a folder and those above it. */
static struct finding junk_folder(const struct node *folder, const struct node *top)
{
    struct finding found = { JUNK_KINDS };
    for (; folder && folder != top && folder->parent; folder = folder->parent) {
        enum junk_kind kind = kind_of(folder->name, true);
        if (kind != JUNK_KINDS)
            found = (struct finding){ kind, folder->name };
    }
    return found;
}

static void find_junk(const struct manifest *manifest, struct junk *junk)
{
    struct buffer path = { 0 };
    const struct node *folder = NULL;
    struct finding of_folder = { JUNK_KINDS };
    EACH (i, manifest->rows) {
        const struct manifest_row *row = &manifest->rows.items[i];
        if (!row->node)
            continue;
        if (row->node->parent != folder) {
            folder = row->node->parent;
            of_folder = junk_folder(folder, manifest->top);
        }
        const char *name = of_folder.name ? of_folder.name : path_base(row->node->name);
        enum junk_kind kind = of_folder.name ? of_folder.kind : kind_of(name, false);
        if (kind == JUNK_KINDS)
            continue;
        buffer_cut(&path, 0);
        node_path(&path, row->node, manifest->top);
        path_tally_add(&junk[kind].files, row->path ? row->path : path.data);
        char *glob = glob_for(name, kind);
        if (!path_tally_has(&junk[kind].globs, glob))
            path_tally_add(&junk[kind].globs, glob);
        free(glob);
    }
    buffer_free(&path);
}

static void add_advice(struct buffer *out, const struct junk *junk, bool is_bag, bool for_shell)
{
    const char *them = junk->files.count == 1 ? "it" : "them";
    if (is_bag) {
        buffer_format(out, "; a bag lists all of data/, so move %s out and write it again", them);
        return;
    }
    buffer_format(out, "; to leave %s out, %s", them, for_shell ? "add" : "exclude");
    for (size_t i = 0; i < MIN(junk->globs.paths.count, SHOWN_GLOBS); i++)
        buffer_format(out, for_shell ? " --exclude '%s'" : i ? " and %s" : " %s", junk->globs.paths.items[i]);
    buffer_text(out, junk->globs.count > SHOWN_GLOBS ? " and so on" : "");
}

void manifest_describe_junk(const struct manifest *manifest, bool for_shell, struct buffer *out)
{
    struct junk junk[JUNK_KINDS] = { 0 };
    struct buffer line = { 0 };
    find_junk(manifest, junk);
    for (enum junk_kind kind = 0; kind < JUNK_KINDS; kind++) {
        int64_t count = junk[kind].files.count;
        if (!count)
            continue;
        buffer_cut(&line, 0);
        buffer_format(&line, "%s %s %s%s", for_shell ? "the manifest lists" : "It lists",
                      label_count(count).text, descriptions[kind], label_plural(count));
        /* A screen has one line for each, and the globs say much the same. */
        if (for_shell || manifest_is_bag(manifest)) {
            buffer_text(&line, ": ");
            path_tally_describe(&junk[kind].files, SHOWN_PATHS, &line);
        }
        add_advice(&line, &junk[kind], manifest_is_bag(manifest), for_shell);
        text_escape(out, (struct span){ line.data, line.length }, false);
        buffer_char(out, '\n');
        path_tally_free(&junk[kind].files);
        path_tally_free(&junk[kind].globs);
    }
    buffer_free(&line);
}
