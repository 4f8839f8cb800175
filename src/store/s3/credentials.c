/* Choosing the credentials, in the order of the AWS CLI. Where the CLI would use a kind that we cannot get,
 * that is an error: to go on to the next kind would act as someone else. */
#include "profile.h"

#include <stdlib.h>

#define PROCESS_PATIENCE_SECONDS 60

struct search {
    const struct store_options *options;
    struct profile *profile;
    struct s3_credentials found;
    struct arena *text;
    struct error *err;
};

struct key_values {
    const struct profile_value *key_id, *secret, *token;
};

static bool take_keys(struct search *search, struct key_values keys, const char *id_name,
                      const char *secret_name)
{
    if (keys.key_id && keys.secret) {
        search->found.key_id = arena_text(search->text, keys.key_id->text);
        search->found.secret = arena_text(search->text, keys.secret->text);
        search->found.token = keys.token ? arena_text(search->text, keys.token->text) : NULL;
        return true;
    }
    const struct profile_value *half = keys.key_id ? keys.key_id : keys.secret ? keys.secret : keys.token;
    return !half || profile_value_fail(half, search->err, "this needs %s beside it",
                                       keys.key_id ? secret_name : id_name);
}

static bool from_environment(struct search *search)
{
    struct profile *profile = search->profile;
    if (search->options->profile)
        return true;
    struct key_values keys = { profile_variable(profile, "AWS_ACCESS_KEY_ID"),
                               profile_variable(profile, "AWS_SECRET_ACCESS_KEY"),
                               profile_variable(profile, "AWS_SESSION_TOKEN") };
    if (!keys.key_id && !keys.secret)
        return true;
    if (!keys.token)
        keys.token = profile_variable(profile, "AWS_SECURITY_TOKEN");
    const struct profile_value *expiry = profile_variable(profile, "AWS_CREDENTIAL_EXPIRATION");
    search->found.expires_at = expiry ? credential_expiry_parse(expiry->text) : 0;
    search->found.origin = "the environment";
    return take_keys(search, keys, "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY");
}

static bool refuse_variable(struct search *search, const char *name, const char *kind)
{
    const struct profile_value *value = profile_variable(search->profile, name);
    return !value || profile_value_fail(value, search->err,
                                        "sumsight does not get credentials %s; give --profile a profile with "
                                        "\"credential_process = aws configure export-credentials --format "
                                        "process\", or use --no-sign-request",
                                        kind);
}

static bool refuse_sign_in(struct search *search)
{
    static const struct {
        const char *key, *kind;
    } kinds[] = {
        { "web_identity_token_file", "a web identity" },
        { "role_arn", "a role" },
        { "sso_account_id", "SSO" },
        { "sso_role_name", "SSO" },
    };
    const char *name = search->profile->name;
    for (size_t i = 0; i < COUNT(kinds); i++) {
        const struct profile_value *value = profile_get(search->profile, kinds[i].key);
        if (value)
            return profile_value_fail(value, search->err,
                                      "the profile %s needs %s, which sumsight leaves to the AWS CLI; use a "
                                      "second profile with \"credential_process = aws configure "
                                      "export-credentials --format process --profile %s\"",
                                      name, kinds[i].kind, name);
    }
    return search->options->profile ||
           refuse_variable(search, "AWS_WEB_IDENTITY_TOKEN_FILE", "for a web identity");
}

/* A key and its secret must be in the same file. */
static bool from_section(struct search *search, const struct profile_file *file, const char *section)
{
    struct key_values keys = { profile_file_get(file, section, "aws_access_key_id"),
                               profile_file_get(file, section, "aws_secret_access_key"),
                               profile_file_get(file, section, "aws_session_token") };
    if (!keys.token)
        keys.token = profile_file_get(file, section, "aws_security_token");
    return take_keys(search, keys, "aws_access_key_id", "aws_secret_access_key");
}

static bool from_credentials_file(struct search *search)
{
    return from_section(search, &search->profile->credentials, search->profile->name);
}

static bool from_process(struct search *search)
{
    const struct profile_value *command = profile_get(search->profile, "credential_process");
    int64_t seconds =
        search->options->timeout_seconds ? search->options->timeout_seconds : PROCESS_PATIENCE_SECONDS;
    return !command ||
           credential_process_run(command, (double)seconds, &search->found, search->text, search->err);
}

static bool from_config_file(struct search *search)
{
    return from_section(search, &search->profile->config, search->profile->config_section);
}

/* Signs that the user expects credentials, although none were found. */
static bool refuse_anonymous(struct search *search)
{
    if (search->profile->is_named)
        return FAIL(
            search->err, 0,
            "the profile %s has no credentials; give it aws_access_key_id and aws_secret_access_key, or "
            "credential_process, or use --no-sign-request",
            search->profile->name);
    const struct profile_value *token = profile_variable(search->profile, "AWS_SESSION_TOKEN");
    if (token)
        return profile_value_fail(token, search->err, "this needs AWS_ACCESS_KEY_ID beside it");
    return refuse_variable(search, "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "from a container's service") &&
           refuse_variable(search, "AWS_CONTAINER_CREDENTIALS_FULL_URI", "from a container's service");
}

static bool is_header_word(const char *text)
{
    for (; *text; text++)
        if (*text <= ' ' || *text > '~' || *text == '"')
            return false;
    return true;
}

/* The key's ID and the token go into headers. */
static bool check_characters(const struct s3_credentials *found, struct error *err)
{
    const char *faulty = found->key_id && !is_header_word(found->key_id) ? "access key ID"
                         : found->token && !is_header_word(found->token) ? "session token"
                                                                         : NULL;
    return !faulty ||
           FAIL(err, 0, "the %s from %s has a blank, a quote, or a character that is not printable ASCII",
                faulty, found->origin);
}

bool credentials_find(const struct store_options *options, struct profile *profile,
                      struct s3_credentials *credentials, struct arena *text, struct error *err)
{
    static bool (*const steps[])(struct search *) = { from_environment,      refuse_sign_in,
                                                      from_credentials_file, from_process,
                                                      from_config_file,      refuse_anonymous };
    char *origin = xformat("the profile %s", profile->name);
    struct search search = { options, profile, { .origin = arena_text(text, origin) }, text, err };
    free(origin);
    for (size_t i = 0; !options->is_anonymous && !search.found.key_id && i < COUNT(steps); i++)
        if (!steps[i](&search))
            return false;
    if (!check_characters(&search.found, err))
        return false;
    *credentials =
        search.found.key_id ? search.found : (struct s3_credentials){ .origin = "anonymous access" };
    return true;
}
