/* Content that is plainly not what its file's name says. A doubt is no suspicion: web pages, templates and
 * saved replies are delivered on purpose too. */
#include "../evidence.h"
#include "probe.h"

#include <stdlib.h>

#define LFS_POINTER_START "version https://git-lfs.github.com/spec/"
#define LFS_POINTER_LIMIT KIB

#define PAGE_EXTENSIONS \
    "html htm xhtml shtml mht php asp aspx jsp cgi tmpl tpl template erb ejs hbs j2 jinja twig vue in inc"
#define BINARY_DATA_EXTENSIONS \
    "nc nc4 h5 hdf hdf5 he5 grb grib grb2 grib2 fits tif tiff npy feather arrow dta sav sas7bdat rds dbf " \
    "shp bin dat safetensors pt onnx tfrecord iso mp4 mov wav gpg pgp lz4"

static bool is_named_as_data(struct span name)
{
    char *text = xformat("%.*s", (int)name.length, name.at);
    bool is_data = records_name_is_table(name) || file_type_of_name(text) || name_is_parquet(name) ||
                   span_among_nocase(path_extension(name), BINARY_DATA_EXTENSIONS);
    free(text);
    return is_data;
}

/* A file called 404.json or error.xml is meant to be one. */
static bool is_named_as_error(struct span name)
{
    for (size_t at = 0; at < name.length; at++) {
        struct span rest = span_from(name, at);
        bool starts_word = !at || !char_is_letter(name.at[at - 1]);
        if (span_starts_nocase(rest, "error") || (starts_word && span_starts_nocase(rest, "fault")))
            return true;
    }
    return span_index(name, '.') == 3 && (name.at[0] == '4' || name.at[0] == '5');
}

static enum suspicion suspicion_of_page(struct span name, enum page_kind page)
{
    struct span extension = path_extension(name);
    bool is_json = span_among_nocase(extension, "json jsonl ndjson geojson");
    if (page == PAGE_WEB)
        return is_json || is_named_as_data(name) ? SUSPICION_WEB_PAGE : SUSPICION_NONE;
    if (page == PAGE_MESSAGE)
        return !is_json && is_named_as_data(name) ? SUSPICION_ERROR_PAGE : SUSPICION_NONE;
    bool is_meant = is_named_as_error(name) && (is_json || !is_named_as_data(name));
    return is_meant ? SUSPICION_NONE : SUSPICION_ERROR_PAGE;
}

enum suspicion suspicion_of_head(struct span name, struct span head)
{
    if (head.length <= LFS_POINTER_LIMIT && head.length && head.at[0] == 'v' &&
        span_starts_nocase(head, LFS_POINTER_START))
        return SUSPICION_LFS_POINTER;
    if (!error_page_is_possible(head) || span_among_nocase(path_extension(name), PAGE_EXTENSIONS))
        return SUSPICION_NONE;
    struct buffer description = { 0 };
    enum page_kind page = error_page_describe(head, head.length < PROBE_HEAD_BYTES, &description);
    buffer_free(&description);
    return page ? suspicion_of_page(name, page) : SUSPICION_NONE;
}

const char *suspicion_text(enum suspicion suspicion)
{
    static const char *const texts[SUSPICION_COUNT] = {
        [SUSPICION_ERROR_PAGE] = "an error page",
        [SUSPICION_WEB_PAGE] = "a web page",
        [SUSPICION_LFS_POINTER] = "a Git LFS pointer",
        [SUSPICION_CUT_PARQUET] = "a Parquet file with no footer",
        [SUSPICION_DAMAGED_PARQUET] = "a Parquet file whose footer is broken",
    };
    return texts[suspicion];
}
