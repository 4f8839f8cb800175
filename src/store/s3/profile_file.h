/* The text of ~/.aws/config and ~/.aws/credentials: sections of "key = value", where a key with no value may
 * have one level of indented keys below it. No error holds any of the text. */
#ifndef SUMSIGHT_STORE_S3_PROFILE_FILE_H
#define SUMSIGHT_STORE_S3_PROFILE_FILE_H

#include "sumsight/base.h"

struct profile_value {
    const char *text;
    const char *path;
    uint32_t line;
};

/* A zeroed one is empty. */
struct profile_file {
    struct map entries;
    struct arena text;
};

/* `path` is for messages, and must outlive the file. Free the file either way. */
bool profile_file_parse(struct profile_file *file, const char *path, struct span text, struct error *err);
void profile_file_free(struct profile_file *file);

/* A section is named as in "profile acme", with one space and no quotes. */
bool profile_file_has_section(const struct profile_file *file, const char *section);
/* A key is in lower case, and a nested one is written "s3.addressing_style". NULL if it has no value. */
const struct profile_value *profile_file_get(const struct profile_file *file, const char *section,
                                             const char *key);

#endif
