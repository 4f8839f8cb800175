#include "curl.h"

#include <dlfcn.h>

#define CURL_LIBRARY "libcurl.so.4"
#define LOAD(name) &&(*(void **)&curl.name = dlsym(library, "curl_" #name))

struct libcurl curl;
static bool is_loaded;

static void load(void)
{
    void *library = dlopen(CURL_LIBRARY, RTLD_NOW | RTLD_LOCAL);
    is_loaded = library CURL_FUNCTIONS(LOAD) && !curl.global_init(CURL_GLOBAL_DEFAULT);
}

/* Only once, since libcurl's own start is not safe while other threads use it. */
bool libcurl_load(struct error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return is_loaded || FAIL(err, 0, "this kind of server needs " CURL_LIBRARY " (Debian: libcurl4)");
}

void libcurl_explain_certificate(const char *host, const char *words, struct error *err)
{
    error_set(err, 0,
              "the certificate of %s is refused (%s); if it is the vendor's own, give it in --ca-file", host,
              words);
}
