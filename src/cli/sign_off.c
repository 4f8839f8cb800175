/* Signing a result off, and signing its report, from the command line. */
#include "cli.h"

static bool can_hold_decision(const struct report_format *format)
{
    return format != report_format_named("note") && format != report_format_named("paths") &&
           format != report_format_named("paths0");
}

bool sign_off_prepare(struct arguments *arguments, const struct report_format *format, struct error *err)
{
    struct decision *decision = &arguments->decision;
    if (!decision->kind && (decision->note || arguments->by))
        return FAIL(err, 0, "--by and --note go with --sign-off accepted or --sign-off rejected");
    if (decision->kind && arguments->run.selection.shard_count)
        return FAIL(err, 0, "a shard is only a part of a check, so it cannot be signed off");
    if (decision->kind && !can_hold_decision(format))
        return FAIL(err, 0, "this format has no place for a sign-off; use text, html, csv or jsonl");
    if (arguments->sign && output_is_standard(arguments->output))
        return FAIL(err, 0, "--sign needs a file to sign; name the report with -o");
    if (decision->kind)
        decision->by = arguments->by ? arguments->by : decision_default_name();
    if (!arguments->sign)
        return true;
    arguments->signature = signature_path_for(arguments->output);
    tree_options_add_own(&arguments->run.tree, arguments->signature);
    return output_check(arguments->signature, arguments->force, err);
}

bool sign_off_finish(const struct arguments *arguments, const struct summary *summary)
{
    if (arguments->decision.kind && !summary->decision.kind) {
        cli_notify("it was not signed off as accepted%s, because %s", arguments->sign ? " or signed" : "",
                   totals_verify_something(&summary->totals, summary->allow_unlisted)
                       ? "the check did not pass; waive what is acceptable, and give --waivers"
                       : "no file that this run read matches");
        return true; /* the exit status says so already */
    }
    struct error err;
    if (!arguments->sign || signature_write(arguments->output, &err))
        return true;
    cli_notify("%s", err.text);
    return false;
}
