/* A person's sign-off on a result. */
#include "writer.h"

const char *decision_name(enum decision_kind kind)
{
    return kind == DECISION_ACCEPTED ? "accepted" : kind == DECISION_REJECTED ? "rejected" : NULL;
}
