/* A web server's page for a folder, and the paths that a checksum file would have us ask a server for. */
#include "../../src/store/web/index_page.h"
#include "../../src/store/web/entry_paths.h"
#include "fuzz.h"

#include <stdlib.h>
#include <string.h>

#define BASE_URL "https://files.example.com/d/"

static bool stays_inside(const char *path)
{
    char *framed = xformat("/%s/", path);
    bool is_inside = !strstr(framed, "//") && !strstr(framed, "/./") && !strstr(framed, "/../");
    free(framed);
    return is_inside;
}

static void check_page(struct span bytes)
{
    struct index_page page = { BASE_URL, .is_whole = bytes.length % 2, .trusts_json = true };
    bool is_index = index_page_parse(&page, bytes, &(struct error){ 0 });
    for (size_t i = 0; is_index && i < page.names.count; i++) {
        const char *name = page.names.items[i].name;
        if (strchr(name, '/') || !stays_inside(name) ||
            (i && strcmp(page.names.items[i - 1].name, name) >= 0))
            abort();
    }
    index_page_free(&page);
}

static void check_list(struct span bytes)
{
    const char *host = "cdn.example.com:443";
    struct span_stream stream = span_stream(bytes);
    struct parsed parsed;
    struct listed_paths listed = { 0 };
    sidecar_parse(&stream.stream, &(struct parse_options){ .name = "a.md5" }, &parsed);
    listed_paths_find(&listed, &(struct list_address){ BASE_URL, "sub/a.md5", &(struct strings){ &host, 1 } },
                      &parsed, SIZE_MAX);
    EACH (i, listed) {
        const struct entry_paths *entry = &listed.items[i];
        EACH (k, entry->paths)
            if (!stays_inside(entry->paths.items[k]))
                abort();
        const char *start = entry->url ? strstr(entry->url, "://") + strlen("://") : NULL;
        if (start && !span_starts_nocase(span_of(start), "files.example.com") &&
            !span_starts_nocase(span_of(start), host))
            abort();
    }
    listed_paths_free(&listed);
    parsed_free(&parsed);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    check_page((struct span){ (const char *)data, size });
    check_list((struct span){ (const char *)data, size });
    return 0;
}
