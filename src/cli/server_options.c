/* The setter that only SERVER_OPTIONS needs. */
#include "cli.h"

bool server_options_set_retries(struct arguments *arguments, void *field, const char *value)
{
    (void)arguments;
    return span_number(span_of(value), field) && *(int64_t *)field <= INT32_MAX;
}
