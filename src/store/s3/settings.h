/* What the options, the environment and the files in ~/.aws say about reaching S3, in that order. No instance
 * metadata service is ever asked. No error holds a secret. */
#ifndef SUMSIGHT_STORE_S3_SETTINGS_H
#define SUMSIGHT_STORE_S3_SETTINGS_H

#include "sumsight/store.h"

struct s3_credentials {
    const char *key_id, *secret, *token; /* all NULL for anonymous access; the token is optional */
    const char *origin;                  /* for messages: "the environment", "the profile acme" */
    int64_t expires_at;                  /* 0 if unknown */
};

enum s3_addressing { S3_ADDRESSING_AUTO, S3_ADDRESSING_PATH, S3_ADDRESSING_VIRTUAL };

/* Its strings live in `text`. */
struct s3_settings {
    const char *endpoint_url; /* http:// or https://, with no user, query or closing slash; NULL for AWS */
    const char *region;       /* NULL if none is set */
    const char *ca_file;      /* from AWS_CA_BUNDLE or the profile; or NULL */
    enum s3_addressing addressing;
    struct s3_credentials credentials;
    struct arena text;
};

/* Free the settings either way. */
bool s3_settings_load(const struct store_options *options, struct s3_settings *settings, struct error *err);
/* Finds the credentials anew, as when they expire. Strings that it gave before stay valid. */
bool s3_settings_renew(const struct store_options *options, struct s3_settings *settings, struct error *err);
void s3_settings_free(struct s3_settings *settings);
/* Whether it is safe in a host's name and in a header. */
bool s3_region_is_valid(struct span region);

#endif
