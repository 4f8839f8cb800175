/* sumsight diff. */
#include "cli.h"

#include "sumsight/diff.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

struct side {
    const char *operand;
    struct inventory *inventory;
    bool is_read;
    struct error err;
};

static bool read_local(struct side *side, const struct run_options *options)
{
    const char *path = side->operand;
    bool is_standard_input = !strcmp(path, "-");
    if (!is_standard_input && path_is_folder(path))
        return FAIL(&side->err, 0, "%s is a folder; name a checksum file, or use sumsight compare", path);
    struct fd_stream file =
        fd_stream(is_standard_input ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC));
    if (file.fd < 0)
        return FAIL(&side->err, errno, "cannot read %s", path);
    const struct parse_options parse = { .name = path_base(path),
                                         .encoding = options->encoding,
                                         .columns = options->columns };
    bool is_read = inventory_read(side->inventory, &file.stream, is_standard_input ? "standard input" : path,
                                  &parse, &side->err);
    close(file.fd);
    return is_read;
}

static bool read_from_store(struct side *side, const struct run_options *options)
{
    struct place_info info;
    if (!place_inspect(side->operand, &options->tree, &info, &side->err))
        return false;
    struct tree *tree = NULL;
    struct node *node = NULL;
    if (!info.is_folder || info.is_list) {
        char *parent = place_parent(info.location), *folder = place_as_folder(parent);
        char *name = place_name(info.location);
        struct tree_options of_folder = options->tree;
        of_folder.store.only_files = (struct only_files){ folder, { (const char **)&name, 1 } };
        of_folder.store.reads_no_lists = true;
        tree = tree_open(folder, &of_folder, &side->err);
        node = tree ? tree_find(tree, name) : NULL;
        free(name);
        free(folder);
        free(parent);
    }
    if (node)
        tree_inspect(tree, &node, 1);
    else if (tree || info.is_folder)
        error_set(&side->err, 0, "there is no file at %s", info.location);
    bool is_read =
        node && inventory_read_node(side->inventory, tree, node, info.location, options, &side->err);
    if (tree)
        tree_close(tree);
    free(info.location);
    return is_read;
}

static void read_side(void *context, void *item, size_t count)
{
    (void)count;
    struct side *side = item;
    side->is_read = (place_is_local(side->operand) ? read_local : read_from_store)(side, context);
}

static bool read_sides(struct arguments *arguments, struct diff *diff, struct error *err)
{
    struct side sides[] = { { arguments->operands.items[0], &diff->old },
                            { arguments->operands.items[1], &diff->new } };
    struct thread_pool *readers = thread_pool_new(COUNT(sides));
    for (size_t i = 0; i < COUNT(sides); i++)
        thread_pool_add(readers, read_side, &arguments->run, &sides[i], 1);
    thread_pool_free(readers);
    *err = sides[sides[0].is_read].err;
    return sides[0].is_read && sides[1].is_read;
}

static bool write_diff(const struct arguments *arguments, const struct diff *diff, bool as_json,
                       struct error *err)
{
    struct output out;
    if (!output_open_named(&out, arguments->output, arguments->force, err))
        return false;
    struct buffer conclusion = { 0 };
    diff_conclusion(diff, &conclusion);
    if (as_json)
        diff_write_jsonl(diff, out.file);
    else
        diff_write_text(diff, conclusion.data, out.file);
    buffer_free(&conclusion);
    return output_commit(&out, err);
}

static int diff_lists(struct arguments *arguments)
{
    const struct strings *operands = &arguments->operands;
    if (operands->count != 2)
        return cli_complain("diff needs two checksum files or reports; see sumsight diff --help");
    if (!strcmp(operands->items[0], "-") && !strcmp(operands->items[1], "-"))
        return cli_complain("only one of the two can be standard input");
    const struct report_format *format =
        arguments->format ? report_format_named(arguments->format) : report_format_for(arguments->output);
    bool as_json = format == report_format_named("jsonl");
    if (!as_json && format != report_format_named("text"))
        return cli_complain("diff writes only the formats text and jsonl");
    struct diff diff = { 0 };
    struct error err;
    bool is_written = result_check_output(arguments->output, arguments->force, &err) &&
                      read_sides(arguments, &diff, &err) && diff_compare(&diff, &err) &&
                      write_diff(arguments, &diff, as_json, &err);
    int code = is_written ? (int)diff_exit_code(&diff) : cli_complain("%s", err.text);
    diff_free(&diff);
    return code;
}

#define AT(member) offsetof(struct arguments, member)

static const struct option_row diff_options[] = {
    { "encoding", 0, ~0U, "NAME", option_set_encoding, AT(run.encoding),
      "of checksum files with no byte order mark, such as windows-1252" },
    { "columns", 0, ~0U, "ROLE=KEY,...", option_set_columns, AT(run.columns),
      "name a list's columns or keys, as verify takes them" },
    { "format", 0, ~0U, "FORMAT", option_set_text, AT(format), "one of the formats above" },
    { "output", 'o', ~0U, "FILE", option_set_text, AT(output), "write to FILE; its name picks the format" },
    { "force", 0, ~0U, NULL, option_set_flag, AT(force), "replace that file if it exists" },
    SERVER_OPTIONS(~0U),
    HELP_OPTION,
    { 0 },
};

const struct command diff_command = {
    "diff",
    ~0U,
    diff_lists,
    "diff OLD NEW",
    "Compare two checksum files or saved reports, reading no data\n\n"
    "It prints the files that were added, removed, changed and renamed; a renamed folder is one line.\n"
    "The two may be in any formats that share an algorithm, and either may be - for standard input.\n"
    "Exit status: 0 for no changes, 1 for changes, 2 for trouble or if there may be changes.\n"
    "Formats: text (the default) and jsonl.",
    "  sumsight diff january/SHA256SUMS february/manifest.csv\n"
    "  sumsight manifest outgoing --exclude SHA256SUMS | sumsight diff outgoing/SHA256SUMS -\n",
    diff_options,
};
