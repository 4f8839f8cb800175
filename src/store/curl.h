/* libcurl brings thirty other libraries with it, which would slow the start of every command. So it is loaded
 * when a server first needs it, and is called through this table. */
#ifndef SUMSIGHT_STORE_CURL_H
#define SUMSIGHT_STORE_CURL_H

#include "sumsight/base.h"

#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>

/* clang-format off */
#define CURL_FUNCTIONS(F) \
    F(global_init) F(getdate) F(slist_append) F(slist_free_all) \
    F(easy_init) F(easy_setopt) F(easy_getinfo) F(easy_pause) F(easy_strerror) F(easy_cleanup) \
    F(multi_init) F(multi_setopt) F(multi_add_handle) F(multi_remove_handle) F(multi_perform) F(multi_poll) \
    F(multi_socket_action) F(multi_info_read) F(multi_cleanup)
/* clang-format on */
#define CURL_DECLARE(name) __typeof__(curl_##name) *(name);

/* It does not change once libcurl_load has succeeded. */
extern struct libcurl {
    CURL_FUNCTIONS(CURL_DECLARE)
} curl;

/* Any thread. */
bool libcurl_load(struct error *err);
/* The message for CURLE_PEER_FAILED_VERIFICATION. */
void libcurl_explain_certificate(const char *host, const char *words, struct error *err);

#endif
