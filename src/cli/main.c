#include "cli.h"

#include "sumsight/store.h"

#include <jansson.h>
#include <locale.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

static const struct command *const commands[] = { &browse_command,
                                                  &verify_command,
                                                  &manifest_command,
                                                  &compare_command,
                                                  &copy_command,
                                                  &diff_command,
                                                  &merge_command,
                                                  &waive_command,
                                                  &history_command,
                                                  &intake_command,
                                                  &ledger_command,
                                                  &rows_command,
                                                  NULL };

void cli_notify(const char *format, ...)
{
    struct buffer text = { 0 }, safe = { 0 };
    va_list args;
    va_start(args, format);
    buffer_vformat(&text, format, args);
    va_end(args);
    text_escape(&safe, (struct span){ text.data, text.length }, false);
    fprintf(stderr, "sumsight: %s\n", safe.data);
    buffer_free(&text);
    buffer_free(&safe);
}

static struct sigaction earlier_actions[NSIG];

/* A fault is not raised again: returning repeats the instruction, so a debugger or a core dump shows where it
 * was. */
static void on_fatal_signal(int number, siginfo_t *info, void *context)
{
    (void)context;
    output_abandon_all();
    tui_restore_terminal();
    sigaction(number, &earlier_actions[number], NULL);
    bool is_fault =
        info->si_code > 0 && (number == SIGSEGV || number == SIGBUS || number == SIGFPE || number == SIGILL);
    if (!is_fault)
        raise(number);
}

static bool is_fatal(int number)
{
    static const int others[] = { SIGCHLD, SIGCONT, SIGURG,  SIGWINCH, SIGTSTP,
                                  SIGTTIN, SIGTTOU, SIGSTOP, SIGKILL,  SIGXFSZ };
    for (size_t i = 0; i < COUNT(others); i++)
        if (number == others[i])
            return false;
    return true;
}

static void catch_fatal_signals(void)
{
    static char stack[64 * KIB]; /* for when the main thread's own is used up */
    stack_t earlier_stack;
    if (!sigaltstack(NULL, &earlier_stack) && earlier_stack.ss_flags & SS_DISABLE)
        sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof stack }, NULL);
    /* Ignored signals stay ignored, as nohup needs for SIGHUP. SIGPIPE is the exception, since parents often
     * leave it ignored by accident. */
    signal(SIGPIPE, SIG_DFL);
    const struct sigaction action = { .sa_sigaction = on_fatal_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK };
    for (int number = 1; number < NSIG; number++)
        if (is_fatal(number) && !sigaction(number, NULL, &earlier_actions[number]) &&
            earlier_actions[number].sa_handler != SIG_IGN)
            sigaction(number, &action, NULL);
}

static void on_out_of_memory(void)
{
    static const char message[] = "sumsight: out of memory or threads\n";
    output_abandon_all();
    tui_restore_terminal();
    ssize_t written = write(STDERR_FILENO, message, sizeof message - 1);
    (void)written;
    _exit(EXIT_TROUBLE);
}

static void prepare_process(void)
{
    catch_fatal_signals();
    setlocale(LC_CTYPE, "");
    signal(SIGXFSZ, SIG_IGN); /* so that it is a failed write like any other */
    signal(SIGCHLD, SIG_DFL);
    memory_on_exhaustion(on_out_of_memory);
    json_set_alloc_funcs(xmalloc, free);
    os_tune_process();
}

static void print_commands(const struct command *const *list)
{
    for (size_t i = 0; list[i]; i++)
        printf("  sumsight %s\n      %.*s\n", list[i]->usage, (int)strcspn(list[i]->purpose, "\n"),
               list[i]->purpose);
    puts("\nExamples:");
    for (size_t i = 0; list[i]; i++)
        printf("%.*s\n", (int)strcspn(list[i]->examples, "\n"), list[i]->examples);
}

static void print_overview(void)
{
    puts("sumsight checks files against their checksums.\n");
    print_commands(commands);
    puts("\nExit status: 1 if a file is a mismatch or missing; else 2 for any error; else 3 if a file\n"
         "has no checksum, nothing was verified or --strict met a notice; else 0.\n\n"
         "\"sumsight COMMAND --help\" has the options; \"sumsight --version\" has the version.");
}

static void print_help(const struct command *command)
{
    printf("Usage: sumsight %s\n\n%s\n\n", command->usage, command->purpose);
    if (command->subcommands) {
        print_commands(command->subcommands);
        return;
    }
    puts("Options:");
    options_print(command);
    printf("\nExamples:\n%s", command->examples);
}

/* A subcommand's name has both words, as in "rows checksum". */
static const struct command *command_named(const struct command *const *list, const char *word)
{
    for (size_t i = 0; word && list[i]; i++) {
        const char *blank = strchr(list[i]->name, ' ');
        if (!strcmp(word, blank ? blank + 1 : list[i]->name))
            return list[i];
    }
    return NULL;
}

/* argv[0] is the command's name, and is ignored. */
static int run_command(const struct command *command, int argc, char **argv)
{
    const struct command *inner = command->subcommands ? command_named(command->subcommands, argv[1]) : NULL;
    if (inner)
        return run_command(inner, argc - 1, argv + 1);
    if (command->subcommands && argc > 1 && span_among_nocase(span_of(argv[1]), "--help -h")) {
        print_help(command);
        return EXIT_GOOD;
    }
    if (command->subcommands)
        return cli_complain("use: sumsight %s; see sumsight %s --help", command->usage, command->name);
    struct arguments *arguments = xcalloc(1, MAX(command->arguments_size, sizeof *arguments));
    struct error err;
    int code = EXIT_GOOD;
    if (!arguments_parse(command, argc, argv, arguments, &err))
        code = cli_complain("%s; see sumsight %s --help", err.text, command->name);
    else if (arguments->help)
        print_help(command);
    else
        code = command->run(arguments);
    arguments_free(command, arguments);
    return code;
}

static int dispatch(int argc, char **argv)
{
    struct span first = span_of(argc > 1 ? argv[1] : "");
    if (span_equals_nocase(first, "--version")) {
        printf("sumsight %s\nkernel: %s\n", PACKAGE_VERSION, kernel_names().text);
        return EXIT_GOOD;
    }
    if (span_among_nocase(first, "--help -h") ||
        (span_equals_nocase(first, "help") && !path_exists("help"))) {
        if (command_named(commands, argv[2]))
            print_help(command_named(commands, argv[2]));
        else
            print_overview();
        return EXIT_GOOD;
    }
    const struct command *named = command_named(commands, first.at);
    return named ? run_command(named, argc - 1, argv + 1) : run_command(&browse_command, argc, argv);
}

int main(int argc, char **argv)
{
    struct buffer answer = { 0 };
    if (store_answers_ssh(argc > 1 ? argv[1] : "", &answer)) {
        bool answered = answer.length && puts(answer.data) >= 0 && !fflush(stdout);
        buffer_free(&answer);
        return !answered;
    }
    prepare_process();
    struct error err;
    if (!kernel_choose(getenv("SUMSIGHT_KERNEL"), &err))
        return cli_complain("SUMSIGHT_KERNEL: %s", err.text);
    int code = dispatch(argc, argv);
    /* Closed here, since a thread that is stuck on a mount can keep the process from ending. */
    bool unwritten = ferror(stdout);
    if ((fclose(stdout) || unwritten) && !code)
        return cli_complain("cannot write standard output");
    return code;
}
