/* Reading one sidecar, and checking its signature. */
#include "load.h"

#include "../../sidecar/entry_name.h"
#include "../resend/resend.h"
#include "bag.h"
#include "covered_rules.h"
#include "forms.h"
#include "input.h"
#include "ocfl.h"
#include "publish.h"
#include "strays.h"
#include "sumsight/sidecar_placement.h"

#include <string.h>
#include <unistd.h>

static bool finds_something(void *context, struct parsed *so_far)
{
    struct load *load = context;
    if (sidecar_count_found(&load->location, so_far) ||
        strays_may_be_list(load->run, &load->location, so_far))
        return true;
    load->resembles_list = load->is_covered && orphan_resembles_list(so_far);
    return false;
}

static void refuse(struct load *load, const char *why)
{
    parsed_free(&load->parsed);
    load->parsed = (struct parsed){
        .content = CONTENT_LIST, .declared = true, .damage_count = 1, .counts = { .read = 1, .errors = 1 }
    };
    buffer_text(&load->parsed.problem, why);
}

static void parse_stream(struct load *load, struct stream *stream)
{
    struct vouched_stream vouched;
    bool is_checked = load->is_covered && load->run->options.keyring &&
                      vouched_stream_open(&vouched, load->run, load->node, stream);
    sidecar_parse(is_checked ? &vouched.stream : stream, &load->options, &load->parsed);
    load->is_vouched_for = is_checked && vouched_stream_finish(&vouched);
    if (load->is_vouched_for)
        buffer_text(&load->signer, vouched.signer);
}

/* A web server's store has chosen where a file goes that is listed by its URL, whose query may be a secret.
 */
static void rename_links(struct load *load)
{
    struct store *store = tree_store_of(load->run->tree, load->node);
    struct buffer name = { 0 };
    for (size_t i = 0; store->ops->name_link && i < load->parsed.entries.count; i++) {
        struct entry *entry = &load->parsed.entries.items[i];
        if (!entry_name_is_web_link(entry_name_tidied(span_of(entry->name))))
            continue;
        buffer_cut(&name, 0);
        store->ops->name_link(store, node_in_store(load->node), entry->name, &name);
        entry->name = arena_text(&load->parsed.names, name.data);
        entry->flags |= entry_name_is_web_link(span_of(name.data)) ? 0 : ENTRY_LITERAL;
    }
    buffer_free(&name);
}

static void parse_file(struct load *load)
{
    struct input input = { 0 };
    struct error err;
    if (input_open(&input, load->run, load->cache, load->node, &err)) {
        parse_stream(load, &input.file.stream);
        rename_links(load);
        list_copy_redirect_entries(load->node, &load->parsed);
        load->stamp = !input.file.stored.is_sequential ? file_stamp(&input.file) : 0;
        input_close(&input, load->run);
    } else {
        refuse(load, err.text);
        load->parsed.unreadable = true;
    }
}

static bool holds_signature(struct load *load, struct node *node)
{
    struct input input;
    struct error err;
    struct parsed parsed;
    tree_inspect(load->run->tree, &node, 1);
    if (node->kind != NODE_FILE || !input_open(&input, load->run, load->cache, node, &err))
        return false;
    sidecar_parse(&input.file.stream, &(struct parse_options){ .name = "" }, &parsed);
    input_close(&input, load->run);
    parsed_free(&parsed);
    return parsed.content == CONTENT_SIGNATURE;
}

static struct nodes detached_signatures(struct load *load)
{
    struct nodes found = { 0 };
    const struct node *node = load->node;
    /* A resend's list and its signature have the same number after their names. */
    const char *own_name = node_in_store(node)->name, *number = node->name + strlen(own_name);
    for (struct span rest = span_of(load->pasted ? "" : SIGNATURE_ENDINGS), ending;
         (ending = span_word(&rest)).length;) {
        char *name = xformat("%s.%.*s%s", own_name, (int)ending.length, ending.at, number);
        struct node *signature = !node_is_detached(node) ? node_child(node->parent, span_of(name))
                                 : path_exists(name)     ? tree_detached_file(load->run->tree, name)
                                                         : NULL;
        if (signature && holds_signature(load, signature))
            PUSH(found, signature);
        free(name);
    }
    return found;
}

/* `signature` is NULL for a clear-signed list. */
static int check_signature(struct load *load, const struct node *signature, struct error *err)
{
    struct input text, detached = { 0 };
    int fd = -1;
    if (input_open(&text, load->run, load->cache, load->node, err) &&
        (!signature || input_open(&detached, load->run, load->cache, signature, err)))
        fd = signature_check(load->run->options.keyring, &text.file.stream,
                             signature ? &detached.file.stream : NULL, &load->signer, err);
    input_close(&text, load->run);
    input_close(&detached, load->run);
    return fd;
}

/* Parses the list anew from the very bytes that the signature covers. */
static void parse_signed(struct load *load, const struct nodes *signatures, bool may_be_clearsigned)
{
    struct error err;
    error_set(&err, 0, "it has no signature, and --keyring asks for one; ask the sender to sign it");
    int fd = -1;
    for (size_t i = 0; i < signatures->count && fd < 0; i++)
        fd = check_signature(load, signatures->items[i], &err);
    struct parse_options options = load->options;
    options.lines_before = fd < 0 ? load->parsed.lines_before_signed_text : 0;
    if (fd < 0 && load->parsed.signed_texts > 1)
        error_set(&err, 0,
                  "it holds several signed lists, and gpgv checks only one; save each as a file of its own");
    else if (fd < 0 && may_be_clearsigned)
        fd = check_signature(load, NULL, &err);
    load->untrusted = fd < 0;
    if (fd < 0) {
        buffer_free(&load->signer);
        refuse(load, err.text);
        return;
    }
    struct fd_stream text = fd_stream(fd);
    struct path_tally unsigned_names = load->parsed.unsigned_names;
    load->parsed.unsigned_names = (struct path_tally){ 0 };
    parsed_free(&load->parsed);
    sidecar_parse(&text.stream, &options, &load->parsed);
    rename_links(load);
    list_copy_redirect_entries(load->node, &load->parsed);
    close(fd);
    if (!load->parsed.signed_texts) /* gpgv has passed on the signed part alone */
        path_tally_merge(&load->parsed.unsigned_names, &unsigned_names, "");
    path_tally_free(&unsigned_names);
}

/* A list that the user points to is relative to the root, unless it is inside and works better from there. */
static void choose_folder(struct load *load)
{
    struct list_location from_root = load->location;
    from_root.folder = load->run->tree->root;
    if (load->location.folder == from_root.folder)
        return;
    size_t at_root = sidecar_count_found(&from_root, &load->parsed);
    size_t in_folder = sidecar_count_found(&load->location, &load->parsed);
    if (at_root > in_folder || (at_root == in_folder && !load->pasted))
        load->location = from_root;
}

static void apply_format_layout(struct load *load)
{
    struct list_location *location = &load->location;
    if (load->renames)
        later_renames_apply(load->renames, &load->parsed);
    if (load->parsed.path_origin == PATHS_FROM_OCFL_OBJECT)
        location->folder = ocfl_object_of(location->folder);
    else if (!load->parsed.path_origin && !load->is_stray)
        location->folder = mhl_described_folder(location, &load->parsed);
    load->may_wait &= !load->parsed.path_origin;
}

static bool resolve(struct load *load)
{
    if (load->options.assume_list && !load->is_stray)
        choose_folder(load);
    apply_format_layout(load);
    bool is_at_home = load->location.folder == load->node->parent || load->options.assume_list;
    if (load->may_wait && is_at_home && sidecar_is_stray(&load->location, &load->parsed))
        load->is_stray = true;
    if (load->may_wait && load->is_stray)
        return false;
    load->resembles_list = load->is_covered && load->is_stray && orphan_resembles_list(&load->parsed);
    load->may_wait = false;
    sidecar_resolve(&load->location, &load->parsed);
    return load->options.assume_list || sidecar_is_convincing(&load->parsed);
}

static enum role read_list(struct load *load)
{
    struct parsed *parsed = &load->parsed;
    const struct keyring *keyring = load->run->options.keyring;
    bool once_only = keyring && node_is_sequential(load->node);
    load->may_wait &= !once_only;
    if (!once_only && !load->is_stray) {
        parse_file(load);
        load->holds_more = parsed->holds_more;
    }
    if (!once_only) {
        if (parsed->content != CONTENT_LIST || (parsed->unreadable && !load->options.assume_list))
            return parsed->content == CONTENT_SIGNATURE ? ROLE_SIGNATURE : ROLE_DATA;
        if (!resolve(load))
            return parsed->declared ? ROLE_FAILED_LIST : ROLE_DATA;
    }
    if (load->is_ignored)
        return ROLE_LIST;
    struct nodes signatures = detached_signatures(load);
    load->is_signed = signatures.count || parsed->signed_texts || once_only || load->is_vouched_for;
    if (keyring && !load->is_vouched_for && (parsed->entries.count || once_only)) {
        parse_signed(load, &signatures, parsed->signed_texts || once_only);
        resolve(load);
    }
    free(signatures.items);
    if (!parsed->damage_count)
        return ROLE_LIST;
    return parsed->entries.count || load->untrusted || load->options.assume_list ? ROLE_DAMAGED_LIST
                                                                                 : ROLE_FAILED_LIST;
}

static void find_bag(struct load *load)
{
    struct node *declaration = bag_declaration_for(load->node);
    if (!declaration)
        return;
    tree_inspect(load->run->tree, &declaration, 1);
    if (declaration->kind == NODE_FILE)
        bag_read_tag_file(load->run, declaration, &load->bag, &(struct error){ 0 });
    load->options.in_bag = true;
    if (*load->bag.encoding)
        load->options.encoding = load->bag.encoding;
}

static struct load load_for(struct run *run, struct folder_cache *cache, struct node *node, bool assume_list)
{
    const char *name = path_base(node_in_store(node)->name);
    bool detached = node_is_detached(node);
    return (struct load){
        .run = run,
        .cache = cache,
        .node = node,
        .location = { run->tree, node->parent, detached ? NULL : node, name, forms_for_run(run) },
        .options = { .name = name,
                     .assume_list = assume_list,
                     .no_counts = run->options.no_counts,
                     .size_bytes = node->size,
                     .encoding = run->options.encoding,
                     .columns = run->options.columns,
                     .worth_finishing = finds_something },
    };
}

static void set_aside_as_stray(struct load *load)
{
    struct load *kept = xmalloc(sizeof *kept);
    *kept = *load;
    kept->cache = NULL;
    kept->options.context = kept;
    kept->may_wait = false;
    run_lock(load->run);
    load->node->flags |= NODE_SEARCHED | (load->is_covered ? NODE_HAS_ENTRIES : 0);
    load->run->has_late_strays |= load->node->flags & NODE_AWAITS_SEARCH;
    strays_add(load->run, &(struct stray_list){ kept, &kept->location, &kept->parsed, kept->node,
                                                kept->is_ignored, kept->options.assume_list });
    run_unlock(load->run);
}

void load_resume(struct request_state *request, struct load *load)
{
    load->role = read_list(load);
    publish_load(request, load);
}

void load_discard(struct load *load)
{
    parsed_free(&load->parsed);
    buffer_free(&load->signer);
    free(load);
}

static void read_and_publish(struct request_state *request, struct load *load)
{
    load->options.context = load;
    load->is_ignored =
        !load->options.assume_list && node_matches(&load->run->options.ignored_sidecars, load->node);
    find_bag(load);
    load->may_wait = !load->pasted && !load->options.in_bag && !load->renames;
    load->role = read_list(load);
    if (load->is_stray && !task_is_abandoned()) {
        set_aside_as_stray(load);
        return;
    }
    if (load->renames && !load->is_ignored)
        later_renames_add(load->renames, &load->parsed);
    if (!task_is_abandoned())
        publish_load(request, load);
    parsed_free(&load->parsed);
    buffer_free(&load->signer);
}

void load_pasted(struct request_state *request, struct node *node, const struct pasted_list *pasted)
{
    struct load load = load_for(request->run, NULL, node, true);
    struct node *folder = tree_find(request->run->tree, pasted->folder);
    load.pasted = pasted;
    load.options.encoding = NULL;
    if (folder && tree_scan(request->run->tree, folder))
        load.location.folder = folder;
    read_and_publish(request, &load);
}

void load_sidecar(struct request_state *request, struct folder_cache *cache, struct node *node,
                  bool assume_list)
{
    struct load load = load_for(request->run, cache, node, assume_list);
    read_and_publish(request, &load);
}

void load_generation(struct request_state *request, struct folder_cache *cache, struct node *node,
                     struct later_renames *renames)
{
    struct load load = load_for(request->run, cache, node, false);
    load.renames = renames;
    read_and_publish(request, &load);
}

void load_covered(struct request_state *request, struct folder_cache *cache, struct node *node)
{
    struct load load = load_for(request->run, cache, node, false);
    load.is_covered = true;
    read_and_publish(request, &load);
}

bool load_finds_list(struct run *run, struct node *node)
{
    struct folder_cache cache = { 0 };
    struct load load = load_for(run, &cache, node, false);
    load.options.context = &load;
    load.may_wait = true;
    enum role role = read_list(&load);
    if (load.is_stray && strays_is_list_by_itself(&load.location, &load.parsed))
        role = ROLE_LIST;
    parsed_free(&load.parsed);
    folder_cache_clear(&cache);
    return role != ROLE_DATA && role != ROLE_SIGNATURE;
}
