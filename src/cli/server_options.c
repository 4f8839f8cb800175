/* The setter that only SERVER_OPTIONS needs. */
#include "cli.h"

bool server_options_set_connections(struct arguments *arguments, void *field, const char *value)
{
    return server_options_set_retries(arguments, field, value) && *(int64_t *)field > 0;
}

bool server_options_set_retries(struct arguments *arguments, void *field, const char *value)
{
    (void)arguments;
    return span_number(span_of(value), field) && *(int64_t *)field <= INT32_MAX;
}
