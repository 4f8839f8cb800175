#include "settings.h"

#include "../http/reply.h"
#include "profile.h"

#include <stdlib.h>
#include <string.h>

#define REGION_LENGTH_LIMIT 63 /* that of a label in a host's name */

static bool consists_of(struct span text, const char *punctuation)
{
    for (size_t i = 0; i < text.length; i++)
        if (!char_is_alphanumeric(text.at[i]) && !(text.at[i] && strchr(punctuation, text.at[i])))
            return false;
    return true;
}

bool s3_region_is_valid(struct span region)
{
    return region.length && region.length <= REGION_LENGTH_LIMIT && consists_of(region, "-_");
}

static const struct profile_value *either(const struct profile_value *first,
                                          const struct profile_value *second)
{
    return first ? first : second;
}

static bool load_region(const struct store_options *options, struct profile *profile,
                        struct s3_settings *settings, struct error *err)
{
    const struct profile_value option = { .text = options->region, .path = "--region" };
    const struct profile_value *variable =
        either(profile_variable(profile, "AWS_REGION"), profile_variable(profile, "AWS_DEFAULT_REGION"));
    const struct profile_value *region =
        option.text ? &option : either(variable, profile_get(profile, "region"));
    if (!region)
        return true;
    settings->region = arena_text(&settings->text, region->text);
    return s3_region_is_valid(span_of(region->text)) ||
           profile_value_fail(region, err, "a region is a name such as eu-west-1");
}

/* Why it cannot be an endpoint, or NULL. The URL itself may hold a secret. */
static const char *endpoint_fault(const char *url)
{
    if (!url_is_encrypted(url) && !span_starts_nocase(span_of(url), "http://"))
        return "must start with https:// or http://";
    if (strchr(url, '@'))
        return "must not hold a user or a password; keys go in the environment or a profile";
    if (strpbrk(url, "?#"))
        return "must not have a query or a fragment";
    struct span authority = url_authority(url), host = url_host(url);
    struct span port = span_of(host.at + host.length + (authority.at[0] == '['));
    if (!host.length || !consists_of(authority, "-._:[]") ||
        (authority.at[0] == '[' && host.at[host.length] != ']'))
        return "has no valid host";
    port = span_to(port, span_index(port, '/'));
    int64_t number = 0;
    if (port.length &&
        (port.at[0] != ':' || !span_number(span_from(port, 1), &number) || !number || number > UINT16_MAX))
        return "has no valid port";
    if (!consists_of(span_of(authority.at + authority.length), "-._~/%:+=,"))
        return "has a character in its path that must be percent-encoded";
    return NULL;
}

/* Sets *endpoint, if the profile names a [services] section with one for S3. */
static bool find_service_endpoint(const struct profile *profile, const struct profile_value **endpoint,
                                  struct error *err)
{
    const struct profile_value *name = profile_get(profile, "services");
    if (!name)
        return true;
    char *section = xformat("services %s", name->text);
    *endpoint = profile_file_get(&profile->config, section, "s3.endpoint_url");
    /* To go on would send the keys of another store to AWS. */
    const struct profile_value *stray = profile_file_get(&profile->config, section, "endpoint_url");
    bool ok = true;
    if (!profile_file_has_section(&profile->config, section))
        ok = profile_value_fail(name, err, "the config file has no section [%s]", section);
    else if (stray && !*endpoint)
        ok = profile_value_fail(stray, err, "endpoint_url must be indented below a line \"s3 =\"");
    free(section);
    return ok;
}

static bool find_endpoint(struct profile *profile, const struct profile_value **endpoint, struct error *err)
{
    const struct profile_value *ignoring =
        either(profile_variable(profile, "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS"),
               profile_get(profile, "ignore_configured_endpoint_urls"));
    if (ignoring && span_equals_nocase(span_of(ignoring->text), "true"))
        return true;
    *endpoint = either(profile_variable(profile, "AWS_ENDPOINT_URL_S3"),
                       profile_variable(profile, "AWS_ENDPOINT_URL"));
    if (!*endpoint && !find_service_endpoint(profile, endpoint, err))
        return false;
    /* The last is where the AWS CLI's endpoint plugin has it, which many stores' guides still describe. */
    *endpoint = either(*endpoint,
                       either(profile_get(profile, "endpoint_url"), profile_get(profile, "s3.endpoint_url")));
    return true;
}

static bool load_endpoint(const struct store_options *options, struct profile *profile,
                          struct s3_settings *settings, struct error *err)
{
    const struct profile_value option = { .text = options->endpoint_url, .path = "--endpoint-url" };
    const struct profile_value *endpoint = option.text ? &option : NULL;
    if (!endpoint && !find_endpoint(profile, &endpoint, err))
        return false;
    if (!endpoint)
        return true;
    const char *fault = endpoint_fault(endpoint->text);
    if (fault)
        return profile_value_fail(endpoint, err, "the endpoint's URL %s", fault);
    struct span url = span_strip(span_of(endpoint->text), "", "/");
    char *kept = arena_copy(&settings->text, url.at, url.length);
    for (char *at = kept; *at != ':'; at++)
        *at = char_to_lower(*at);
    settings->endpoint_url = kept;
    return true;
}

static bool load_addressing(const struct profile *profile, struct s3_settings *settings, struct error *err)
{
    static const char *const names[] = {
        [S3_ADDRESSING_AUTO] = "auto", [S3_ADDRESSING_PATH] = "path", [S3_ADDRESSING_VIRTUAL] = "virtual"
    };
    const struct profile_value *style = profile_get(profile, "s3.addressing_style");
    for (size_t i = 0; style && i < COUNT(names); i++) {
        if (span_equals_nocase(span_of(style->text), names[i])) {
            settings->addressing = (enum s3_addressing)i;
            return true;
        }
    }
    return !style || profile_value_fail(style, err, "addressing_style must be auto, path or virtual");
}

static void load_ca_file(struct profile *profile, struct s3_settings *settings)
{
    const struct profile_value *path =
        either(profile_variable(profile, "AWS_CA_BUNDLE"), profile_get(profile, "ca_bundle"));
    if (!path)
        return;
    const char *expanded = profile_expand_path(path->text, &settings->text);
    settings->ca_file = expanded ? expanded : arena_text(&settings->text, path->text);
}

bool s3_settings_load(const struct store_options *options, struct s3_settings *settings, struct error *err)
{
    *settings = (struct s3_settings){ 0 };
    struct profile profile;
    bool ok = profile_open(options, &profile, err) && load_endpoint(options, &profile, settings, err) &&
              load_region(options, &profile, settings, err) && load_addressing(&profile, settings, err) &&
              credentials_find(options, &profile, &settings->credentials, &settings->text, err);
    if (ok)
        load_ca_file(&profile, settings);
    profile_close(&profile);
    return ok;
}

bool s3_settings_renew(const struct store_options *options, struct s3_settings *settings, struct error *err)
{
    struct profile profile;
    struct s3_credentials fresh;
    credential_process_forget();
    bool ok = profile_open(options, &profile, err) &&
              credentials_find(options, &profile, &fresh, &settings->text, err);
    profile_close(&profile);
    if (ok && settings->credentials.key_id && !fresh.key_id)
        return FAIL(err, 0, "%s no longer has credentials", settings->credentials.origin);
    if (ok)
        settings->credentials = fresh;
    return ok;
}

void s3_settings_free(struct s3_settings *settings)
{
    arena_free(&settings->text);
}
