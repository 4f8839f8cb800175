/* The text of ~/.aws/config or ~/.aws/credentials, and the time at which credentials expire. */
#include "../../src/store/s3/profile.h"
#include "fuzz.h"

#include <stdlib.h>
#include <string.h>

static void check_values(const struct profile_file *file, const char *section)
{
    static const char *const keys[] = { "aws_access_key_id", "credential_process", "s3", "s3.endpoint_url" };
    for (size_t i = 0; i < COUNT(keys); i++) {
        const struct profile_value *value = profile_file_get(file, section, keys[i]);
        if (!value)
            continue;
        struct span text = span_of(value->text);
        if (!profile_file_has_section(file, section) || !value->line || !text.length ||
            span_trim(text).length != text.length || strchr(value->text, '\n'))
            abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct profile_file file = { 0 };
    struct error err;
    if (profile_file_parse(&file, "config", (struct span){ (const char *)data, size }, &err)) {
        check_values(&file, "default");
        check_values(&file, "profile acme");
        check_values(&file, "services local");
    } else if (strncmp(err.text, "config:", strlen("config:")) != 0) {
        abort();
    }
    credential_expiry_parse(arena_copy(&file.text, (const char *)data, size));
    profile_file_free(&file);
    return 0;
}
