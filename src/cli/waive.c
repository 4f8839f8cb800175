#include "cli.h"

#include "sumsight/waiver_store.h"

#include <string.h>
#include <time.h>

/* The files that were named, as paths from the folder. */
struct named {
    char *root; /* a location */
    struct strings paths;
    struct arena text;
};

static void add_cleaned(struct named *named, const char *path)
{
    struct buffer clean = { 0 };
    for (struct span rest = span_of(path); rest.length;) {
        struct span name = span_split(&rest, '/');
        if (name.length && !span_equal(name, span_of(".")))
            buffer_format(&clean, "%s%.*s", clean.length ? "/" : "", (int)name.length, name.at);
    }
    PUSH(named->paths, arena_text(&named->text, buffer_string(&clean)));
    buffer_free(&clean);
}

/* A path starts from the folder, as in a report. One that starts with the folder, as a shell completes it,
 * means the same, unless the folder has a subfolder of its own name. */
static void add_path(struct named *named, const char *folder, const char *path)
{
    char *top = xformat("%.*s", (int)span_strip(span_of(folder), "", "/").length, folder);
    char *nested = path_join(top, top);
    const char *below = *path == '/' || !path_exists(nested) ? path_below(top, path) : NULL;
    below = below || *path != '/' ? below : path_below(named->root, path);
    if (below || *path != '/')
        add_cleaned(named, below ? below : path);
    else
        PUSH(named->paths, path);
    free(nested);
    free(top);
}

/* A member is judged when its archive is read. */
static void add_to_selection(struct map *only, const char *path)
{
    *map_put(only, path, strlen(path)) = only;
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++) {
        char *folder = xformat("%.*s", (int)(slash - path), path);
        if (archive_type_of_name(folder))
            *map_put(only, folder, strlen(folder)) = only;
        free(folder);
    }
}

/* If the path is named, or is in a named folder, adds it and its folders to `found`. */
static bool note_path(struct map *found, const struct map *named, const char *path)
{
    if (!path_set_covers(named, path))
        return false;
    for (size_t length = 0, total = strlen(path); length <= total; length++)
        if (!length || !path[length] || path[length] == '/')
            *map_put(found, path, length) = found;
    return true;
}

static bool check_all_found(const struct named *named, const struct map *found, const char *lack,
                            struct error *err)
{
    EACH (i, named->paths) {
        const char *path = named->paths.items[i];
        if (!map_get(found, path, strlen(path)))
            return FAIL(err, 0, "%s %s, so nothing was changed; give paths as verify prints them",
                        *path ? path : named->root, lack);
    }
    return true;
}

static struct map set_of(const struct strings *paths)
{
    struct map set = { 0 };
    EACH (i, *paths)
        *map_put(&set, paths->items[i], strlen(paths->items[i])) = (void *)paths->items[i];
    return set;
}

static bool find_files(struct run *run, const struct named *named, struct nodes *files, struct error *err)
{
    struct map wanted = set_of(&named->paths), found = { 0 };
    struct nodes waivable = { 0 };
    results_select(run, run_tree(run)->root, WAIVABLE_STATUSES, &waivable);
    EACH (i, waivable) {
        char *path = node_path_string(waivable.items[i]);
        if (note_path(&found, &wanted, path))
            PUSH(*files, waivable.items[i]);
        free(path);
    }
    bool are_found = check_all_found(named, &found, "is not a mismatch, missing, unlisted or an error", err);
    free(waivable.items);
    map_free(&wanted);
    map_free(&found);
    return are_found;
}

static void print_waiver(const char *verb, const struct waiver *waiver)
{
    struct buffer line = { 0 };
    struct span claim = span_of(waiver->claim), status = span_split(&claim, ';');
    char *text = xformat("%-10s%s (%.*s), by %s at %s: %s", verb, waiver->path, (int)status.length, status.at,
                         waiver->by, waiver->at, waiver->reason);
    text_escape(&line, span_of(text), false);
    puts(line.data);
    buffer_free(&line);
    free(text);
}

static bool waive_in_run(const struct arguments *arguments, struct run *run, const struct named *named,
                         struct error *err)
{
    struct label now = label_time(time(NULL));
    const struct waiver statement = { .reason = arguments->reason,
                                      .by = arguments->by ? arguments->by : decision_default_name(),
                                      .at = now.text };
    struct nodes files = { 0 };
    struct waivers waivers = { 0 };
    bool saved = find_files(run, named, &files, err) &&
                 run_make_waivers(run, &files, &statement, &waivers, err) &&
                 waiver_store_save(run_tree(run)->store->location, &waivers, err);
    for (size_t i = 0; saved && i < waivers.count; i++)
        print_waiver("waived", &waivers.items[i]);
    waivers_free(&waivers);
    free(files.items);
    return saved;
}

/* Every checksum file is read, but of the data only what is named. */
static bool waive_files(struct arguments *arguments, const char *folder, const struct named *named,
                        struct error *err)
{
    if (!arguments->reason)
        return FAIL(err, 0, "say why the files are acceptable, with --reason TEXT");
    struct map only = { 0 };
    EACH (i, named->paths)
        add_to_selection(&only, named->paths.items[i]);
    arguments->run.selection.only = &only;
    struct batch batch = { 0 };
    if (targets_check_sums(&arguments->sums, err) && batch_prepare_options(arguments, err))
        batch.run = run_open(folder, &arguments->run, err);
    if (batch.run) {
        run_request(batch.run,
                    &(struct request){ .folder = "", .recursive = true, .lists = arguments->sums });
        batch_wait(&batch, arguments);
    }
    bool saved = batch.run && waive_in_run(arguments, batch.run, named, err);
    run_close(batch.run);
    map_free(&only);
    return saved;
}

static bool withdraw(const struct named *named, const struct waivers *stored, struct error *err)
{
    struct map wanted = set_of(&named->paths), found = { 0 };
    struct strings paths = { 0 };
    EACH (i, *stored)
        if (note_path(&found, &wanted, stored->items[i].path))
            PUSH(paths, stored->items[i].path);
    bool removed =
        check_all_found(named, &found, "has no waiver", err) && waiver_store_remove(named->root, &paths, err);
    for (size_t i = 0; removed && i < stored->count; i++)
        if (path_set_covers(&wanted, stored->items[i].path))
            print_waiver("withdrawn", &stored->items[i]);
    free(paths.items);
    map_free(&wanted);
    map_free(&found);
    return removed;
}

static bool use_stored(const struct arguments *arguments, const struct named *named, struct error *err)
{
    struct waivers stored = { 0 };
    struct map wanted = set_of(&named->paths);
    bool done =
        waiver_store_load(named->root, &stored, err) && (arguments->list || withdraw(named, &stored, err));
    for (size_t i = 0; done && arguments->list && i < stored.count; i++)
        if (!named->paths.count || path_set_covers(&wanted, stored.items[i].path))
            print_waiver("waived", &stored.items[i]);
    map_free(&wanted);
    waivers_free(&stored);
    return done;
}

static int waive(struct arguments *arguments)
{
    const struct strings *operands = &arguments->operands;
    if (arguments->list + arguments->withdraw + (arguments->reason != NULL) > 1)
        return cli_complain("give only one of --reason, --withdraw and --list");
    if (operands->count < (arguments->list ? 1 : 2))
        return cli_complain(
            "give the folder, then the files in it: sumsight waive FOLDER PATH... --reason TEXT");
    EACH (i, *operands)
        if (!*operands->items[i]) /* as from a variable that is not set */
            return cli_complain("a path is empty, so nothing was changed; . means the whole folder");
    struct error err;
    char *folder = place_as_folder(operands->items[0]);
    struct named named = { .root = place_location(folder, &arguments->run.tree.store, &err) };
    for (size_t i = 1; named.root && i < operands->count; i++)
        add_path(&named, operands->items[0], operands->items[i]);
    bool done =
        named.root && (arguments->list || arguments->withdraw ? use_stored(arguments, &named, &err)
                                                              : waive_files(arguments, folder, &named, &err));
    free(folder);
    free(named.root);
    free(named.paths.items);
    arena_free(&named.text);
    return done ? EXIT_GOOD : cli_complain("%s", err.text);
}

const struct command waive_command = {
    "waive",
    WAIVE,
    waive,
    "waive FOLDER PATH... --reason TEXT",
    "Accept files in spite of their verdicts\n\n"
    "A waiver is bound to the file's content and to the claim that failed, and lapses when\n"
    "either changes. The browser shows waivers, and verify uses them only with --waivers.\n"
    "A PATH starts from FOLDER. One that is a subfolder means every problem in it.\n"
    "Give the options that the check needs, such as --sums or --deep.",
    "  sumsight waive deliveries/acme README.txt --reason 'not part of the data'\n"
    "  sumsight waive deliveries/acme --list\n"
    "  sumsight waive deliveries/acme README.txt --withdraw\n",
};
