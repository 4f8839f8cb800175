/* Setting up the terminal, reading its input, and restoring it however the program ends. */
#include "terminal.h"
#include "external.h"
#include "keys.h"
#include "paint.h"
#include "paste.h"

#include <errno.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <term.h>
#undef wakeup /* term.h makes a macro of every capability */
#include <termios.h>
#include <unistd.h>

#define PASTE_ON "\033[?2004h"
#define PASTE_OFF "\033[?2004l"
#define FRAME_BEGIN "\033[?2026h"
#define FRAME_END "\033[?2026l"
#define PASTE_END "\033[201~"
#define PASTE_BYTES_PER_TURN (8 * KIB)

enum { KEY_PASTE_START = KEY_MAX + 1001, KEY_PASTE_END };

static atomic_bool terminal_in_use, resized, stop_requested;
static bool is_paste_too_long;
static struct termios original_modes;
static char leave_sequence[256];
static const struct wakeup *signal_wakeup;
static const int keyboard_signals[] = { SIGINT, SIGQUIT };
static struct sigaction keyboard_actions[COUNT(keyboard_signals)]; /* while the terminal is lent */
static bool is_lent;
static uint64_t key_count;

static void write_to_terminal(const char *text)
{
    ssize_t written = write(STDOUT_FILENO, text, strlen(text));
    (void)written;
}

void tui_restore_terminal(void)
{
    if (atomic_exchange(&terminal_in_use, false)) {
        write_to_terminal(leave_sequence);
        tcsetattr(STDIN_FILENO, TCSANOW, &original_modes);
    }
}

/* A signal may arrive on any thread, so the handler wakes the main loop. */
static void note_signal(int number)
{
    atomic_store(number == SIGWINCH ? &resized : &stop_requested, true);
    wakeup_send(signal_wakeup);
}

static void catch_signal(int number)
{
    sigaction(number, &(struct sigaction){ .sa_handler = note_signal, .sa_flags = SA_RESTART }, NULL);
}

static const char *capability(const char *name)
{
    const char *value = tigetstr(name);
    return value && (intptr_t)value != -1 && !strchr(value, '$') ? value : "";
}

bool terminal_open(const struct wakeup *wakeup, struct error *err)
{
    signal_wakeup = wakeup;
    catch_signal(SIGWINCH);
    catch_signal(SIGTSTP);
    if (tcgetattr(STDIN_FILENO, &original_modes) || !newterm(NULL, stdout, stdin))
        return FAIL(err, 0, "the terminal type \"%s\" is not known; set TERM, or use sumsight verify",
                    getenv("TERM") ? getenv("TERM") : "");
    snprintf(leave_sequence, sizeof leave_sequence, FRAME_END PASTE_OFF "\033[?1006;1000l\033[m%s%s%s",
             capability("rmkx"), capability("cnorm"), capability("rmcup"));
    terminal_in_use = true;
    cbreak();
    noecho();
    keypad(stdscr, TRUE);
    nodelay(stdscr, TRUE);
    typeahead(-1);
    set_escdelay(25);
    mouseinterval(0);
    define_key("\033[200~", KEY_PASTE_START);
    define_key("\033[201~", KEY_PASTE_END);
    write_to_terminal(PASTE_ON);
    paint_start();
    return true;
}

void terminal_close(void)
{
    write_to_terminal(PASTE_OFF);
    endwin();
    terminal_in_use = false;
}

/* ncurses writes a frame line by line. A terminal that knows synchronized output (private mode 2026)
 * shows nothing until the frame's end, so a new verdict never stands above the old details. */
void terminal_show_frame(void)
{
    write_to_terminal(FRAME_BEGIN);
    refresh();
    write_to_terminal(FRAME_END);
}

/* Not SIG_IGN, which a child would inherit. */
static void pass_over_signal(int number)
{
    (void)number;
}

void terminal_lend(void)
{
    is_lent = true;
    terminal_close();
    signal(SIGTSTP, SIG_DFL);
    for (size_t i = 0; i < COUNT(keyboard_signals); i++)
        sigaction(keyboard_signals[i],
                  &(struct sigaction){ .sa_handler = pass_over_signal, .sa_flags = SA_RESTART },
                  &keyboard_actions[i]);
}

/* A shell that was killed has not given the foreground back. */
static void take_foreground(void)
{
    pid_t foreground = tcgetpgrp(STDIN_FILENO);
    if (foreground <= 0 || !kill(-foreground, 0) || errno != ESRCH)
        return;
    void (*before)(int) = signal(SIGTTOU, SIG_IGN);
    tcsetpgrp(STDIN_FILENO, getpgrp());
    signal(SIGTTOU, before);
}

void terminal_take_back(void)
{
    take_foreground();
    is_lent = false;
    for (size_t i = 0; i < COUNT(keyboard_signals); i++)
        sigaction(keyboard_signals[i], &keyboard_actions[i], NULL);
    catch_signal(SIGTSTP);
    terminal_in_use = resized = true;
    write_to_terminal(PASTE_ON);
    terminal_show_frame();
    wakeup_send(signal_wakeup); /* for terminal_read to look at the size */
}

void terminal_await_usual_modes(double seconds)
{
    double deadline = clock_seconds() + seconds;
    struct termios modes;
    while (!tcgetattr(STDIN_FILENO, &modes) && modes.c_lflag != original_modes.c_lflag &&
           clock_seconds() < deadline)
        clock_sleep(0.05);
}

bool terminal_is_lent(void)
{
    return is_lent;
}

uint64_t terminal_key_count(void)
{
    return key_count;
}

static void suspend(void)
{
    terminal_lend();
    raise(SIGTSTP);
    terminal_take_back();
}

void terminal_set_mouse(bool on)
{
    mousemask(on ? BUTTON1_PRESSED | BUTTON4_PRESSED | BUTTON5_PRESSED : 0, NULL);
}

void terminal_copy(const char *text)
{
    struct buffer sequence = { 0 };
    buffer_text(&sequence, "\033]52;c;");
    text_base64(&sequence, text, strlen(text));
    buffer_char(&sequence, '\a');
    write_to_terminal(sequence.data);
    buffer_free(&sequence);
}

static void read_mouse(struct browser *browser)
{
    for (MEVENT event; getmouse(&event) == OK;) {
        int wheel = event.bstate & BUTTON5_PRESSED ? 1 : event.bstate & BUTTON4_PRESSED ? -1 : 0;
        if (wheel || event.bstate & BUTTON1_PRESSED)
            keys_mouse_event(browser, event.y, wheel);
    }
}

static void end_paste(struct browser *browser)
{
    struct buffer *text = &browser->pasted;
    browser->pasting = false;
    key_count++;
    buffer_cut(text, text->length - strlen(PASTE_END));
    browser->dirty = true;
    if (is_paste_too_long)
        dialog_message(browser, true,
                       "Nothing was used: a paste may have %s. Save it to a file, and press c.",
                       label_size(PASTE_LIMIT).text);
    else
        keys_paste(browser, text->data);
    is_paste_too_long = false;
    buffer_free(text);
}

/* How much of the closing sequence the text ends with. */
static size_t end_seen(const struct buffer *text)
{
    size_t length = MIN(text->length, strlen(PASTE_END));
    while (length && memcmp(text->data + text->length - length, PASTE_END, length) != 0)
        length--;
    return length;
}

/* A paste may arrive in many reads, and none of it may run as keys. It is read past ncurses, which makes
 * several system calls for each byte. No read can go beyond the closing sequence, so the keys after it are
 * left. */
static void read_pasted(struct browser *browser)
{
    struct buffer *text = &browser->pasted;
    int waiting = 0;
    if (ioctl(STDIN_FILENO, FIONREAD, &waiting))
        return;
    for (size_t left = MIN((size_t)waiting, PASTE_BYTES_PER_TURN); left && browser->pasting;) {
        char bytes[sizeof PASTE_END];
        ssize_t got = read(STDIN_FILENO, bytes, MIN(left, strlen(PASTE_END) - end_seen(text)));
        if (got <= 0)
            return;
        left -= (size_t)got;
        for (ssize_t i = 0; i < got; i++)
            buffer_add(text, bytes + i, bytes[i] != 0);
        size_t seen = end_seen(text);
        if (text->length - seen > PASTE_LIMIT) {
            is_paste_too_long = true;
            buffer_cut(text, 0);
            buffer_add(text, PASTE_END, seen);
        }
        if (seen == strlen(PASTE_END))
            end_paste(browser);
    }
}

void terminal_read(struct browser *browser)
{
    if (is_lent)
        return;
    if (atomic_exchange(&stop_requested, false))
        suspend();
    struct winsize size;
    if (atomic_exchange(&resized, false) && !ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) && size.ws_row &&
        size.ws_col) {
        resizeterm(size.ws_row, size.ws_col);
        clearok(curscr, TRUE);
        browser->dirty = true;
    }
    if (browser->pasting)
        read_pasted(browser);
    for (int key; !browser->quitting && !browser->pasting && !is_lent && (key = getch()) != ERR;) {
        key_count += key != KEY_RESIZE;
        if (key == KEY_PASTE_START)
            browser->pasting = true;
        else if (key == KEY_MOUSE)
            read_mouse(browser);
        else if (key != KEY_RESIZE)
            keys_press(browser, key == KEY_ENTER || key == '\r' ? '\n'
                                : key == 127 || key == '\b'     ? KEY_BACKSPACE
                                                                : key);
    }
}
