/* What a person has decided about a result: its sign-off, and the waivers on its files. */
#include "writer.h"

#include <pwd.h>
#include <unistd.h>

const char *decision_name(enum decision_kind kind)
{
    return kind == DECISION_ACCEPTED ? "accepted" : kind == DECISION_REJECTED ? "rejected" : NULL;
}

const char *decision_default_name(void)
{
    const char *name = getenv("USER");
    if (name && *name)
        return name;
    const struct passwd *account = getpwuid(getuid());
    return account ? account->pw_name : "unknown";
}

bool decision_fits(enum decision_kind kind, const struct summary *summary)
{
    return kind != DECISION_ACCEPTED || summary_exit_code(summary) == EXIT_GOOD;
}

void decision_describe(const struct decision *decision, struct buffer *out)
{
    if (!decision->kind)
        return;
    buffer_format(out, "Signed off as %s by %s at %s", decision_name(decision->kind), decision->by,
                  decision->at);
    buffer_format(out, "%s%s", decision->note ? ": " : ".", decision->note ? decision->note : "");
}

void verdict_describe_waiver(const struct verdict *verdict, struct buffer *out)
{
    const struct waiver *waiver = verdict->waiver;
    if (waiver)
        buffer_format(out, "waived by %s at %s: %s", waiver->by, waiver->at, waiver->reason);
    else if (verdict->lapsed)
        buffer_text(out, verdict->lapsed);
}
