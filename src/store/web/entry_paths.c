/* A server without index pages cannot be searched, so each spelling that the resolver would accept has to be
 * asked for. The resolver still decides which file an entry means. */
#include "entry_paths.h"

#include "../../sidecar/entry_name.h"
#include "web.h"

#include <string.h>

#define DROPPED_FOLDER_LIMIT 12

struct search {
    struct listed_paths *found;
    const struct list_address *list;
    struct span folder; /* of the list, with its slash */
    struct buffer path, spelling;
};

/* Follows "." and "..". False if that leads above the start. */
static bool add_simplified(struct buffer *out, struct span path)
{
    while (path.length) {
        struct span name = span_split(&path, '/'), so_far = span_of(buffer_string(out));
        size_t slash = span_last_index(so_far, '/');
        if (span_equals_nocase(name, "..")) {
            if (!so_far.length)
                return false;
            buffer_cut(out, slash < so_far.length ? slash : 0);
        } else if (name.length && !span_equals_nocase(name, ".")) {
            buffer_format(out, "%s%.*s", so_far.length ? "/" : "", (int)name.length, name.at);
        }
    }
    return true;
}

/* Sets search->path. A server on Windows takes a backslash for a slash, so that reading must stay inside too.
 */
static bool make_path(struct search *search, struct span name)
{
    struct buffer with_slashes = { 0 };
    entry_name_add_with_slashes(&with_slashes, name);
    const struct span readings[] = { span_of(buffer_string(&with_slashes)), name };
    bool is_inside = true;
    for (size_t i = 0; i < COUNT(readings); i++) {
        buffer_cut(&search->path, 0);
        add_simplified(&search->path, search->folder);
        is_inside &= add_simplified(&search->path, readings[i]);
    }
    buffer_free(&with_slashes);
    return is_inside && search->path.length && search->path.length <= SERVER_NAME_LIMIT;
}

static void add_path(struct search *search, struct entry_paths *entry, struct span name)
{
    if (!make_path(search, name))
        return;
    EACH (i, entry->paths)
        if (!strcmp(entry->paths.items[i], search->path.data))
            return;
    PUSH(entry->paths, arena_text(&search->found->text, search->path.data));
}

static void add_spellings(struct search *search, struct entry_paths *entry, struct span name, unsigned flags)
{
    struct span tidy = entry_name_tidied(name);
    if (flags & ENTRY_LITERAL || span_index(name, '\\') == name.length)
        add_path(search, entry, name);
    buffer_cut(&search->spelling, 0);
    entry_name_add_with_slashes(&search->spelling, tidy);
    add_path(search, entry, span_of(search->spelling.data));
    add_path(search, entry, name);
    struct buffer composed = { 0 }; /* a list from macOS may have an accent apart from its letter */
    text_normalise(&composed, span_of(search->spelling.data), false);
    add_path(search, entry, span_of(buffer_string(&composed)));
    buffer_free(&composed);
    for (int plus_is_blank = 0; plus_is_blank < 2 && entry_name_may_be_encoded(tidy); plus_is_blank++) {
        buffer_cut(&search->spelling, 0);
        entry_name_add_url_decoded(&search->spelling, tidy, plus_is_blank);
        add_path(search, entry, span_of(search->spelling.data));
    }
}

static void add_without_folders(struct search *search, struct entry_paths *entry, struct span name,
                                unsigned flags)
{
    size_t folders = 0;
    for (struct span rest = name; entry_name_take_folder(&rest).length;)
        folders++;
    for (; entry_name_take_folder(&name).length; folders--)
        if (folders <= DROPPED_FOLDER_LIMIT)
            add_spellings(search, entry, name, flags);
}

static struct span subject_of(const struct list_address *list)
{
    const char *name = path_base(list->path);
    return span_to(span_of(name), sidecar_name_of(name).subject_length);
}

static void find_named(struct search *search, const struct entry *listed, bool is_alone,
                       struct entry_paths *entry)
{
    struct span name = span_of(listed->name), rest = name;
    bool is_nameless = listed->flags & ENTRY_NAMELESS || entry_names_standard_input(listed);
    bool is_absolute = entry->is_absolute = entry_name_looks_absolute(name);
    if (entry_name_is_url(name))
        name = span_to(name, span_index(name, '?'));
    entry->name = arena_copy(&search->found->text, name.at, name.length);
    if (!is_nameless && !is_absolute && !make_path(search, name))
        return;
    if (!is_nameless && !entry_name_has_scheme(name))
        add_spellings(search, entry, name, listed->flags);
    if (!is_nameless && (is_absolute || listed->flags & ENTRY_OPTIONAL_FOLDER))
        add_without_folders(search, entry, name, listed->flags);
    for (int numbers = 0; numbers < 2 && entry_name_take_number(listed->flags, &rest) >= 0; numbers++)
        add_spellings(search, entry, rest, listed->flags);
    if (listed->flags & ENTRY_MODE_FIRST)
        add_spellings(search, entry, span_from(name, 1), listed->flags);
    if ((is_nameless || is_alone) && subject_of(search->list).length)
        add_path(search, entry, subject_of(search->list));
    entry->paths_as_listed = entry->paths.count;
    if (!is_nameless && !entry->is_doubtful)
        add_without_folders(search, entry, name, listed->flags);
}

void url_add_without_secrets(struct buffer *out, struct span url)
{
    url = span_to(url, MIN(span_index(url, '?'), span_index(url, '#')));
    size_t host = MIN(span_find(url, "://") + strlen("://"), url.length);
    struct span rest = span_from(url, host), authority = span_to(rest, span_index(rest, '/'));
    size_t user_end = span_last_index(authority, '@');
    rest = span_from(rest, user_end < authority.length ? user_end + 1 : 0);
    buffer_format(out, "%.*s%.*s", (int)host, url.at, (int)rest.length, rest.at);
}

/* With nothing that libcurl might read as another host than we do. */
static bool is_plain_authority(struct span authority)
{
    bool is_plain = authority.length;
    for (size_t i = 0; i < authority.length; i++)
        is_plain &= char_is_alphanumeric(authority.at[i]) || strchr(".-_:[]", authority.at[i]);
    return is_plain;
}

static bool is_allowed(const struct list_address *list, const char *url)
{
    EACH (i, *list->allowed_hosts)
        if (span_equals_nocase(url_host(url), list->allowed_hosts->items[i]) ||
            span_equals_nocase(url_authority(url), list->allowed_hosts->items[i]))
            return true;
    return false;
}

/* Adds the path of a URL, decoded and without its first slash. False if it is not a plain path to a file. */
static bool add_plain_path(struct buffer *out, const char *url)
{
    struct span authority = url_authority(url);
    const char *path = authority.at + authority.length;
    struct buffer decoded = { 0 }, with_slashes = { 0 };
    text_percent_decode(&decoded, (struct span){ path, strcspn(path, "?#") });
    entry_name_add_with_slashes(&with_slashes, span_of(decoded.data));
    bool is_plain = strlen(decoded.data) == decoded.length && decoded.length <= SERVER_NAME_LIMIT;
    for (struct span rest = span_of(buffer_string(&with_slashes)); rest.length;) {
        struct span name = span_split(&rest, '/');
        is_plain &= !span_equals_nocase(span_split(&name, ';'), ".."); /* Tomcat drops what follows ";" */
    }
    add_simplified(out, span_of(decoded.data));
    buffer_string(out);
    buffer_free(&decoded);
    buffer_free(&with_slashes);
    return is_plain;
}

static const char *sendable_url(struct search *search, const char *link)
{
    struct span authority = url_authority(link);
    const char *rest = authority.at + authority.length;
    buffer_cut(&search->spelling, 0);
    buffer_add(&search->spelling, link, (size_t)(rest - link));
    web_add_sendable(&search->spelling, (struct span){ rest, strcspn(rest, "#") });
    return arena_text(&search->found->text, search->spelling.data);
}

static const char *refusal_for(struct search *search, const char *link, bool is_plain)
{
    struct span host = url_host(link);
    if (!is_plain || !is_plain_authority(url_authority(link)))
        return "the list gives a URL with a user, \"..\" or an invalid host in it, so it was not asked for";
    buffer_cut(&search->spelling, 0);
    buffer_format(
        &search->spelling, "the list puts it %s, so it was not asked for; --allow-host %.*s allows that",
        url_same_origin(link, search->list->base_url) ? "outside its own folder" : "on another server",
        (int)host.length, host.at);
    return arena_text(&search->found->text, search->spelling.data);
}

/* Returns whether it is outside the list's folder. Its path is then its whole path on that server. */
static bool find_linked(struct search *search, const struct entry *listed, struct entry_paths *entry)
{
    struct arena *text = &search->found->text;
    struct span tidy = entry_name_tidied(span_of(listed->name));
    const char *link = arena_copy(text, tidy.at, tidy.length);
    struct buffer path = { 0 }, own = { 0 }, name = { 0 };
    bool is_plain = add_plain_path(&path, link) && is_plain_authority(url_authority(link));
    add_plain_path(&own, search->list->base_url);
    add_simplified(&own, search->folder);
    const char *below = !own.length ? path.data : path_below(own.data, path.data);
    bool is_inside = is_plain && below && url_same_origin(link, search->list->base_url);
    url_add_without_secrets(&name, tidy);
    entry->name = arena_text(text, name.data);
    entry->link = arena_text(text, listed->name);
    if (!is_inside && !(is_plain && is_allowed(search->list, link)))
        entry->refusal = refusal_for(search, link, is_plain);
    else if (!is_inside || strchr(link, '?'))
        entry->url = sendable_url(search, link);
    if (!entry->refusal || !entry->is_doubtful)
        add_path(search, entry, span_of(is_inside ? below : path.data));
    entry->paths_as_listed = entry->paths.count;
    buffer_free(&path);
    buffer_free(&own);
    buffer_free(&name);
    return !is_inside && entry->paths.count;
}

static bool is_same_file(const struct entry_paths *a, const struct entry_paths *b)
{
    return !strcmp(a->name, b->name);
}

/* Files that are downloaded by URL go into one folder, unless two of them would have the same name there. */
static void move_beside_list(struct search *search, const bool *is_outside)
{
    struct listed_paths *found = search->found;
    struct map by_name = { 0 };
    bool collides = false;
    EACH (i, *found) {
        struct entry_paths *entry = &found->items[i];
        const char *path = entry->paths.count ? entry->paths.items[0] : "";
        const char *name = is_outside[i] ? path_base(path) : path + MIN(search->folder.length, strlen(path));
        void **other = map_put(&by_name, name, strlen(name));
        collides |= *other && (is_outside[i] || is_outside[(struct entry_paths *)*other - found->items]) &&
                    !is_same_file(entry, *other);
        *other = entry;
    }
    map_free(&by_name);
    for (size_t i = 0; !collides && i < found->count; i++) {
        const char **path = found->items[i].paths.items;
        if (is_outside[i] && make_path(search, span_of(path_base(*path))))
            *path = arena_text(&found->text, search->path.data);
    }
}

void listed_paths_find(struct listed_paths *found, const struct list_address *list,
                       const struct parsed *parsed, size_t limit)
{
    struct search search = { found, list, { list->path, (size_t)(path_base(list->path) - list->path) } };
    size_t count = MIN(parsed->entries.count, limit);
    bool *is_outside = xcalloc(count + 1, sizeof *is_outside), has_outside = false;
    for (size_t i = 0; i < count; i++) {
        const struct entry *listed = &parsed->entries.items[i];
        struct entry_paths entry = { .is_doubtful = listed->flags & (ENTRY_DOUBTFUL | ENTRY_ALTERNATIVE) };
        if (listed->flags & ENTRY_OTHER_VERSION)
            continue;
        if (entry_name_is_web_link(entry_name_tidied(span_of(listed->name))))
            has_outside |= is_outside[found->count] = find_linked(&search, listed, &entry);
        else
            find_named(&search, listed, parsed->entries.count == 1, &entry);
        PUSH(*found, entry);
    }
    if (has_outside)
        move_beside_list(&search, is_outside);
    free(is_outside);
    buffer_free(&search.path);
    buffer_free(&search.spelling);
}

void listed_paths_free(struct listed_paths *found)
{
    EACH (i, *found)
        free(found->items[i].paths.items);
    free(found->items);
    arena_free(&found->text);
    *found = (struct listed_paths){ 0 };
}
