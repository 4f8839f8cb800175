#include "cli.h"

const struct command intake_command = { .name = "intake",
                                        .usage = "intake SOURCE --feed NAME --to DIR",
                                        .purpose = "Not built yet.",
                                        .examples = "",
                                        .subcommands = (const struct command *const[]){ NULL } };
