/* The names on the page that a web server makes for a folder. This only reads text. */
#ifndef SUMSIGHT_STORE_WEB_INDEX_PAGE_H
#define SUMSIGHT_STORE_WEB_INDEX_PAGE_H

#include "sumsight/base.h"

#define INDEX_ADVICE "name the URL of the checksum file instead"

struct index_name {
    const char *name; /* never empty, "." or "..", and with no slash */
    bool is_folder;
    bool is_doubtful; /* its link shows other words, so it may be from a README and lead nowhere */
};

struct index_page {
    /* These are given. */
    const char *url;  /* that it came from */
    bool is_whole;    /* the reply has shown that it was not cut short */
    bool trusts_json; /* the server is known to give JSON indexes, so "[]" is an empty folder */

    bool is_json;
    VECTOR(struct index_name) names; /* in the order of their bytes, and each once */
    struct arena text;
};

/* False for anything but a whole index. Free the page either way. */
bool index_page_parse(struct index_page *page, struct span body, struct error *err);
void index_page_free(struct index_page *page);

#endif
