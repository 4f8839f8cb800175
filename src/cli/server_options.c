/* The setters of SERVER_OPTIONS. */
#include "cli.h"

bool server_options_set_file(struct arguments *arguments, void *field, const char *value)
{
    return span_trim(span_of(value)).length && option_set_text(arguments, field, value);
}

bool server_options_set_retries(struct arguments *arguments, void *field, const char *value)
{
    (void)arguments;
    return span_number(span_of(value), field) && *(int64_t *)field <= INT32_MAX;
}
