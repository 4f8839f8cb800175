/* The chosen AWS profile, as the config file and the credentials file give it together. */
#ifndef SUMSIGHT_STORE_S3_PROFILE_H
#define SUMSIGHT_STORE_S3_PROFILE_H

#include "profile_file.h"
#include "settings.h"

struct profile {
    const char *name;
    bool is_named; /* by an option or a variable */
    const char *config_section;
    struct profile_file config, credentials;
    struct arena text;
};

/* It fails if a profile that was named is in neither file. Close it either way. */
bool profile_open(const struct store_options *options, struct profile *profile, struct error *err);
void profile_close(struct profile *profile);
/* From the credentials file, or else the config file; or NULL. */
const struct profile_value *profile_get(const struct profile *profile, const char *key);
/* A variable of the environment, trimmed, with its name as the path and 0 as the line. NULL if it is unset or
 * empty. It lives as long as the profile. */
const struct profile_value *profile_variable(struct profile *profile, const char *name);
/* Like FAIL, with the value's place before the words. */
bool profile_value_fail(const struct profile_value *value, struct error *err, const char *format, ...)
    PRINTF_LIKE(3, 4);
/* With a leading ~/ replaced by the home folder, which is NULL if there is none. */
const char *profile_expand_path(const char *path, struct arena *arena);

/* credentials.c. The strings go into `text`. *credentials changes only on success. */
bool credentials_find(const struct store_options *options, struct profile *profile,
                      struct s3_credentials *credentials, struct arena *text, struct error *err);
/* credential_process.c. Sets all but the origin. What it printed moments ago is used again, until that is
 * forgotten. */
bool credential_process_run(const struct profile_value *command, double seconds,
                            struct s3_credentials *credentials, struct arena *text, struct error *err);
void credential_process_forget(void);
/* An ISO 8601 time such as 2031-03-01T08:00:00+01:00; 0 if it is none. */
int64_t credential_expiry_parse(const char *text);

#endif
