#include "profile.h"

#include "../server.h"

#include <stdlib.h>
#include <string.h>

const struct profile_value *profile_variable(struct profile *profile, const char *name)
{
    const char *given = getenv(name);
    /* A file of variables with CRLF line ends leaves a CR on each. */
    struct span text = span_trim(span_of(given ? given : ""));
    if (!text.length)
        return NULL;
    struct profile_value *value = arena_alloc(&profile->text, sizeof *value);
    *value = (struct profile_value){ .text = arena_copy(&profile->text, text.at, text.length), .path = name };
    return value;
}

bool profile_value_fail(const struct profile_value *value, struct error *err, const char *format, ...)
{
    struct buffer words = { 0 };
    va_list args;
    va_start(args, format);
    buffer_vformat(&words, format, args);
    va_end(args);
    if (value->line)
        error_set(err, 0, "%s:%u: %s", value->path, value->line, words.data);
    else
        error_set(err, 0, "%s: %s", value->path, words.data);
    buffer_free(&words);
    return false;
}

static const char *joined(struct arena *arena, const char *first, const char *second)
{
    char *text = xformat("%s%s", first, second);
    const char *kept = arena_text(arena, text);
    free(text);
    return kept;
}

const char *profile_expand_path(const char *path, struct arena *arena)
{
    const char *home = getenv("HOME");
    if (!span_starts_nocase(span_of(path), "~/"))
        return arena_text(arena, path);
    return home && *home == '/' ? joined(arena, home, path + 1) : NULL;
}

static const char *path_of(struct profile *profile, const char *variable, const char *usual)
{
    const struct profile_value *given = profile_variable(profile, variable);
    return profile_expand_path(given ? given->text : usual, &profile->text);
}

/* A missing file is an empty one, even if a variable names it: that is the usual way to turn one off. */
static bool read_file(struct profile_file *file, const char *path, struct error *err)
{
    if (!path || !path_exists(path))
        return true;
    struct buffer text = { 0 };
    bool ok = secret_file_read(path, &text, err) &&
              profile_file_parse(file, path, span_of(buffer_string(&text)), err);
    buffer_free(&text);
    return ok;
}

static void choose_name(const struct store_options *options, struct profile *profile)
{
    const struct profile_value *variable = profile_variable(profile, "AWS_PROFILE");
    if (!variable)
        variable = profile_variable(profile, "AWS_DEFAULT_PROFILE");
    profile->is_named = options->profile || variable;
    profile->name = options->profile ? options->profile : variable ? variable->text : "default";
}

/* The two files head a profile differently, and people mix them up. */
static const char *heading_advice(const struct profile *profile)
{
    if (profile_file_has_section(&profile->config, profile->name))
        return "; in the config file, its heading must be [profile NAME]";
    if (profile_file_has_section(&profile->credentials, profile->config_section))
        return "; in the credentials file, its heading must be [NAME], without \"profile\"";
    return "";
}

bool profile_open(const struct store_options *options, struct profile *profile, struct error *err)
{
    *profile = (struct profile){ 0 };
    choose_name(options, profile);
    const char *config = path_of(profile, "AWS_CONFIG_FILE", "~/.aws/config");
    const char *credentials = path_of(profile, "AWS_SHARED_CREDENTIALS_FILE", "~/.aws/credentials");
    if (!read_file(&profile->config, config, err) || !read_file(&profile->credentials, credentials, err))
        return false;
    profile->config_section = joined(&profile->text, "profile ", profile->name);
    if (!strcmp(profile->name, "default") &&
        !profile_file_has_section(&profile->config, profile->config_section))
        profile->config_section = "default";
    if (!profile->is_named || profile_file_has_section(&profile->config, profile->config_section) ||
        profile_file_has_section(&profile->credentials, profile->name))
        return true;
    return FAIL(err, 0, "there is no profile %s%s in %s or %s%s", profile->name,
                options->profile ? "" : ", which the environment names,", config ? config : "~/.aws/config",
                credentials ? credentials : "~/.aws/credentials", heading_advice(profile));
}

void profile_close(struct profile *profile)
{
    profile_file_free(&profile->config);
    profile_file_free(&profile->credentials);
    arena_free(&profile->text);
}

const struct profile_value *profile_get(const struct profile *profile, const char *key)
{
    const struct profile_value *value = profile_file_get(&profile->credentials, profile->name, key);
    return value ? value : profile_file_get(&profile->config, profile->config_section, key);
}
