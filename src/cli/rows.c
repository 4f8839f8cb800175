#include "cli.h"

const struct command rows_command = { .name = "rows",
                                      .usage = "rows checksum|changes|apply",
                                      .purpose = "Not built yet.",
                                      .examples = "",
                                      .subcommands = (const struct command *const[]){ NULL } };
