/* Putting a summary together, and what follows from it. */
#include "sumsight/overlay.h"
#include "writer.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static const char *keep(struct summary *summary, const char *text)
{
    return text ? arena_text(&summary->text, text) : NULL;
}

static PRINTF_LIKE(3, 4) void add_option(struct summary *summary, bool given, const char *format, ...)
{
    if (!given)
        return;
    struct buffer text = { 0 };
    va_list args;
    va_start(args, format);
    buffer_vformat(&text, format, args);
    va_end(args);
    PUSH(summary->options, keep(summary, text.data));
    buffer_free(&text);
}

static void list_options(struct summary *summary, const struct run_options *run, const struct policy *policy)
{
    const struct selection *selection = &run->selection;
    EACH (i, run->tree.excludes)
        add_option(summary, true, "--exclude %s", run->tree.excludes.items[i]);
    EACH (i, run->ignored_sidecars)
        add_option(summary, true, "--ignore-sidecar %s", run->ignored_sidecars.items[i]);
    add_option(summary, run->ignore_missing, "--ignore-missing");
    add_option(summary, policy->allow_unlisted, "--allow-unlisted");
    add_option(summary, selection->sample_count, "--sample %" PRId64, selection->sample_count);
    add_option(summary, selection->sample_percent > 0, "--sample %g%%", selection->sample_percent);
    add_option(summary, policy->recheck, "--recheck %s", policy->recheck ? policy->recheck : "");
    add_option(summary, policy->resume, "--resume");
    add_option(summary, run->tree.follow_links, "--follow-links");
    if (run->keyring && !run->source)
        add_option(summary, true, "--keyring %s", keyring_path(run->keyring));
    add_option(summary, run->deep, "--deep");
    add_option(summary, run->no_counts, "--no-counts");
    add_option(summary, run->ignores_store_checksums, run->source ? "--download" : "--no-store-checksums");
    if (run->columns && !run->source)
        add_option(summary, true, "--columns %s", run->columns);
    add_option(summary, run->decrypt, "--decrypt");
    add_option(summary, policy->strict, "--strict");
    add_option(summary, policy->waivers, "--waivers");
}

void summary_open(struct summary *summary, const struct run_options *options, const struct policy *policy,
                  int64_t started_at)
{
    *summary = (struct summary){
        .seed = options->selection.seed,
        .shard_index = options->selection.shard_index,
        .shard_count = options->selection.shard_count,
        .allow_unlisted = policy->allow_unlisted,
        .strict = policy->strict,
        .compared = options->source,
    };
    char host[256] = "";
    summary->host = gethostname(host, sizeof host - 1) ? NULL : keep(summary, host);
    summary->started = keep(summary, label_time(started_at).text);
    list_options(summary, options, policy);
}

void summary_widen_place(struct summary *summary, const char *folder)
{
    char *common = xstrdup(summary->place ? summary->place : folder);
    char *below = NULL;
    while (common && !(below = place_below(common, folder))) {
        char *parent = strchr(common, '/') ? place_parent(common) : NULL;
        free(common);
        common = parent;
    }
    const char *place = common ? common : SUMMARY_SEVERAL_PLACES;
    if (!summary->place || strcmp(summary->place, place) != 0)
        summary->place = keep(summary, place);
    free(common);
    free(below);
}

static void add_resends(struct summary *summary, struct run *run, const struct nodes *chosen)
{
    const struct overlay *overlay = run_tree(run)->overlay;
    for (size_t i = 0; overlay && i < overlay->resends.count; i++)
        PUSH(summary->resends, keep(summary, overlay->resends.items[i]->tree->store->location));
    summary->resent_files += results_count_resent(run, chosen);
}

void summary_add(struct summary *summary, struct run *run, const struct nodes *chosen, const char *prefix)
{
    struct progress progress = results_scope(run, chosen, prefix, &summary->scope, &summary->notices);
    totals_add(&summary->totals, &progress.totals);
    summary->bytes_read += progress.bytes_read;
    summary->sample_size += progress.sample_size;
    summary->sample_population += progress.sample_population;
    summary->sample_failures += progress.sample_failures;
    /* Some checks, such as a bag's totals, are made only once every read has ended. */
    int64_t unread = MAX(progress.totals.files[STATUS_PENDING], progress.files_unread);
    summary->scope.unread_files += unread;
    summary->scope.unconfirmed |= !unread && progress.phase == PHASE_READING;
    if (summary->shard_count) {
        struct fingerprints fingerprints = results_fingerprints(run);
        summary->fingerprints.inputs += fingerprints.inputs;
        summary->fingerprints.times += fingerprints.times;
    }
    add_resends(summary, run, chosen);
    if (!summary->place)
        summary->place = keep(summary, run_tree(run)->store->location);
    if (run_source(run) && !summary->source)
        summary->source = keep(summary, run_tree(run_source(run))->store->location);
    summary->finished = keep(summary, label_time(time(NULL)).text);
}

/* A notice that names a list is also about the folders beside that list. */
static bool may_concern(const struct notice *notice, const char *folder)
{
    bool concerns = !notice->tally.count || notice->tally.count > (int64_t)notice->tally.paths.count;
    EACH (i, notice->tally.paths) {
        const char *path = notice->tally.paths.items[i];
        char *above = path_folder(path);
        concerns |=
            *path == '/' || !strcmp(above, ".") || path_below(above, folder) || path_below(folder, path);
        free(above);
    }
    return concerns;
}

void summary_add_folder(struct summary *summary, struct run *run, struct node *folder)
{
    struct notices notices = { 0 };
    bool was_partial = summary->scope.partial;
    struct progress progress =
        results_scope(run, &(struct nodes){ &folder, 1, 1 }, "", &summary->scope, &notices);
    struct node_state state;
    results_states(run, &folder, 1, &state, &summary->totals);
    if (state.status == STATUS_ERROR) /* the folder's own may be counted only above it */
        summary->totals.files[STATUS_ERROR] = MAX(summary->totals.files[STATUS_ERROR], 1);
    summary->scope.partial = was_partial;
    add_resends(summary, run, &(struct nodes){ &folder, 1, 1 });
    summary->scope.unread_files += summary->totals.files[STATUS_PENDING];
    summary->scope.unconfirmed |= !summary->scope.unread_files && progress.phase != PHASE_IDLE;
    summary->bytes_read = summary->totals.bytes[STATUS_MATCH] + summary->totals.bytes[STATUS_MISMATCH];
    char *path = node_path_string(folder);
    EACH (i, notices)
        if (may_concern(&notices.items[i], path))
            path_tally_merge(notices_tally(&summary->notices, &notices.items[i].topic),
                             &notices.items[i].tally, "");
    free(path);
    notices_free(&notices);
    summary->finished = keep(summary, label_time(time(NULL)).text);
}

static void copy_shared_facts(struct summary *summary, const struct summary *shard)
{
    *summary = *shard;
    summary->totals = (struct totals){ .files[STATUS_IGNORED] = shard->totals.files[STATUS_IGNORED] };
    summary->bytes_read = summary->shard_index = summary->shard_count = 0;
    summary->scope.unread_folders = summary->scope.unverified = summary->operands = (struct path_tally){ 0 };
    summary->notices = (struct notices){ 0 };
    summary->options = summary->resends = (struct strings){ 0 };
    summary->text = (struct arena){ 0 };
    memset(&summary->destinations, 0, sizeof summary->destinations);
    EACH (i, shard->destinations)
        PUSH(summary->destinations, shard->destinations.items[i]);
    path_tally_merge(&summary->scope.unread_folders, &shard->scope.unread_folders, "");
    path_tally_merge(&summary->scope.unverified, &shard->scope.unverified, "");
    path_tally_merge(&summary->operands, &shard->operands, "");
    EACH (i, shard->resends)
        PUSH(summary->resends, shard->resends.items[i]);
    EACH (i, shard->options)
        PUSH(summary->options, shard->options.items[i]);
}

static void add_host(struct summary *summary, const char *host)
{
    if (!summary->host || !host)
        return;
    for (struct span rest = span_of(summary->host); rest.length;)
        if (span_equal(span_trim(span_split(&rest, ',')), span_of(host)))
            return;
    char *hosts = xformat("%s, %s", summary->host, host);
    summary->host = keep(summary, hosts);
    free(hosts);
}

/* An operand stays unverified only if no shard verified anything in it. */
static void keep_unverified_in_both(struct path_tally *ours, const struct path_tally *theirs)
{
    struct path_tally both = { 0 };
    EACH (i, ours->paths)
        if (path_tally_has(theirs, ours->paths.items[i]) || theirs->count > (int64_t)theirs->paths.count)
            path_tally_add(&both, ours->paths.items[i]);
    both.count += ours->count - (int64_t)ours->paths.count; /* those not named cannot be told apart */
    path_tally_free(ours);
    *ours = both;
}

void summary_merge(struct summary *summary, const struct summary *shard, bool is_first)
{
    if (is_first)
        copy_shared_facts(summary, shard);
    else
        summary->scope.files_by_store_checksums += shard->scope.files_by_store_checksums;
    summary->bytes_read += shard->bytes_read;
    summary->scope.listing_unfinished |= shard->scope.listing_unfinished;
    keep_unverified_in_both(&summary->scope.unverified, &shard->scope.unverified);
    add_host(summary, shard->host);
    if (summary->started && shard->started && strcmp(shard->started, summary->started) < 0)
        summary->started = shard->started;
    if (summary->finished && shard->finished && strcmp(shard->finished, summary->finished) > 0)
        summary->finished = shard->finished;
    EACH (i, shard->notices) {
        const struct notice *notice = &shard->notices.items[i];
        struct path_tally *tally = notices_tally(&summary->notices, &notice->topic);
        if (notice->topic.per_shard || !tally->count)
            path_tally_merge(tally, &notice->tally, "");
        /* What was left out inside an archive is known only to the shard that read it. */
        if (!is_first && notice->topic.per_shard && notice->topic.kind == NOTICE_EXCLUDED) {
            bool is_folder = notice->topic.unit && !strcmp(notice->topic.unit, "folder");
            *(is_folder ? &summary->scope.excluded_folders : &summary->scope.excluded_files) +=
                notice->tally.count;
        }
    }
}

void summary_free(struct summary *summary)
{
    scope_free(&summary->scope);
    notices_free(&summary->notices);
    path_tally_free(&summary->operands);
    free(summary->options.items);
    free(summary->resends.items);
    free(summary->destinations.items);
    arena_free(&summary->text);
    *summary = (struct summary){ 0 };
}

bool summary_is_unfinished(const struct summary *summary)
{
    const struct scope *scope = &summary->scope;
    return scope->listing_unfinished || scope->unread_files || scope->unread_folders.count;
}

const struct destination_totals *summary_refused_destination(const struct summary *summary)
{
    EACH (i, summary->destinations)
        if (summary->destinations.items[i].refusal)
            return &summary->destinations.items[i];
    return NULL;
}

bool summary_is_whole(const struct summary *summary)
{
    const struct scope *scope = &summary->scope;
    const int64_t *files = summary->totals.files;
    return !summary_is_unfinished(summary) && !scope->partial && !scope->unknown && !scope->unconfirmed &&
           !scope->excluded_files && !scope->excluded_folders && !scope->uncounted_files &&
           !scope->unverified.count && !files[STATUS_SKIPPED] && !files[STATUS_IGNORED] &&
           summary->shard_count <= 1 && !summary->is_dry_run && !summary_refused_destination(summary);
}

bool summary_is_good(const struct summary *summary)
{
    return summary_is_whole(summary) && !totals_exit_code(&summary->totals, false) &&
           !summary->notices.count && !totals_waived(&summary->totals);
}

static bool fails_strictly(const struct summary *summary)
{
    for (size_t i = 0; summary->strict && i < summary->notices.count; i++)
        if (summary->notices.items[i].topic.kind != NOTICE_EXCLUDED)
            return true;
    return false;
}

enum exit_code summary_exit_code(const struct summary *summary)
{
    bool unproven = summary_is_unfinished(summary) || summary->scope.unconfirmed ||
                    summary->scope.unverified.count || fails_strictly(summary);
    enum exit_code code = exit_code_worse(totals_exit_code(&summary->totals, summary->allow_unlisted),
                                          unproven ? EXIT_UNPROVEN : EXIT_GOOD);
    if (summary->is_dry_run && code == EXIT_UNPROVEN) /* it is not meant to prove anything */
        code = EXIT_GOOD;
    return exit_code_worse(code, summary_refused_destination(summary) ? EXIT_TROUBLE : EXIT_GOOD);
}

enum status summary_colour(const struct summary *summary)
{
    enum exit_code code = summary_exit_code(summary);
    return summary_is_good(summary) ? STATUS_MATCH
           : code == EXIT_DIFFERS   ? STATUS_MISMATCH
           : code == EXIT_TROUBLE   ? STATUS_ERROR
                                    : STATUS_UNLISTED;
}
