#include "cli.h"

const struct command ledger_command = { .name = "ledger",
                                        .usage = "ledger list|log|lookup|import|export|resolve|forget|check",
                                        .purpose = "Not built yet.",
                                        .examples = "",
                                        .subcommands = (const struct command *const[]){ NULL } };
