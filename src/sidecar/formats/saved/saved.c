/* The table of layouts. */
#include "saved.h"

static const struct {
    bool (*has_mark)(struct span head);
    bool (*read)(struct parse *parse);
} layouts[] = {
    { mtree_has_mark, mtree_read },         { odl_has_mark, odl_read },
    { script_has_mark, script_read },       { script_status_has_mark, script_status_read },
    { seven_zip_has_mark, seven_zip_read },
};

bool saved_text_has_mark(struct span head)
{
    for (size_t i = 0; i < COUNT(layouts); i++)
        if (layouts[i].has_mark(head))
            return true;
    return headed_is_cloud_listing(head) || lines_start_with_short_digests(head);
}

bool sidecar_read_saved_text(struct parse *parse)
{
    struct parsed *out = parse->out;
    for (size_t i = 0; i < COUNT(layouts); i++) {
        if (!layouts[i].read(parse))
            continue;
        out->declared &= out->entries.count || out->damage_count; /* one of folders alone lists nothing */
        return true;
    }
    return false;
}

struct field saved_field(struct parse *parse, const char *key, struct span value)
{
    return (struct field){ column_of(parse, span_of(key)), value, span_of(key) };
}
