/* A listed file that comes again in another form: compressed, unpacked, or whole in place of parts. */
#include "../split/split.h"
#include "resend.h"

#include <string.h>

static const struct notice_topic other_form = { NOTICE_SUPERSEDED,
                                                "a resend's copy in another form was used in place of",
                                                "file" };

static bool is_listed_as_stored(const struct node *node)
{
    for (const struct claim *claim = node->claims; claim; claim = claim->next)
        if (!(claim->flags & CLAIM_UNPACKED))
            return true;
    return false;
}

/* A resend may bring both forms. */
static void hide(struct resends *resends, const struct resend *resend, const struct node *node)
{
    char *path = node_path_string(node);
    const struct overlay_name *name = overlay_name_at(&resends->overlay, path);
    if (!name || (name->kind == OVERLAY_FILE && name->file->resend != resend)) {
        overlay_hide(&resends->overlay, path);
        path_tally_add(notices_tally(&resends->notices, &other_form), path);
    }
    free(path);
}

void other_form_hide(struct resends *resends, struct run *survey, const struct node *old,
                     const struct resent_file *file)
{
    const struct split_file *split = node_split_file(old);
    const char *name = path_base(file->path);
    bool extends_name = strlen(name) > strlen(old->name) && !strncmp(name, old->name, strlen(old->name));
    if (split) {
        /* Any other longer name is that of a part. So is .gz, where parts are counted in letters. */
        bool is_compressed =
            compression_of_name(span_of(name)) && numbering_is_decimal(&split->series.numbering);
        bool is_part = extends_name && !is_compressed;
        for (size_t i = 0; !is_part && i < split->series.members.count; i++)
            if (!split->series.members.items[i].node->claims)
                hide(resends, file->resend, split->series.members.items[i].node);
    } else if (old->kind == NODE_FILE && !old->excluded &&
               old != tree_find_scanned(survey->tree, file->path)) {
        /* The entries for a.csv lead to a.csv.gz once a.csv is gone. Those for a.csv.gz lead nowhere else. */
        if (extends_name || !is_listed_as_stored(old))
            hide(resends, file->resend, old);
    }
}
