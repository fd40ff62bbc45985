#include "user/views/top/terminal.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "user/base/memory.h"
#include "user/views/top/text.h"

/* How long an Esc may be the start of another key. */
#define ESCAPE_DELAY_MS 50

/* Curses handles SIGTSTP itself. */
static const int awaited_signals[] = { SIGWINCH, SIGCONT, SIGINT, SIGTERM, SIGHUP };
static const int fatal_signals[] = { SIGQUIT, SIGILL,  SIGTRAP, SIGABRT, SIGBUS,  SIGFPE,  SIGSEGV,
				     SIGPIPE, SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ, SIGSYS };

static const struct {
	short foreground, background;
	attr_t with_colour, without;
} styles[] = {
	[STYLE_PLAIN] = { -1, -1, A_NORMAL, A_NORMAL },
	[STYLE_FAINT] = { -1, -1, A_DIM, A_DIM },
	[STYLE_STRONG] = { -1, -1, A_BOLD, A_BOLD },
	[STYLE_HEADING] = { COLOR_BLACK, COLOR_GREEN, A_NORMAL, A_BOLD | A_UNDERLINE },
	[STYLE_CURSOR] = { COLOR_BLACK, COLOR_CYAN, A_NORMAL, A_REVERSE },
	[STYLE_KEY] = { COLOR_CYAN, -1, A_BOLD, A_BOLD },
	[STYLE_METER] = { COLOR_GREEN, -1, A_NORMAL, A_NORMAL },
	[STYLE_GRAPH] = { COLOR_CYAN, -1, A_NORMAL, A_NORMAL },
	[STYLE_WARNING] = { COLOR_YELLOW, -1, A_BOLD, A_BOLD },
	[STYLE_ALARM] = { COLOR_RED, -1, A_BOLD, A_BOLD },
};

/* A process has one terminal, and a signal handler must find it. */
static struct {
	SCREEN *screen;
	bool coloured, holding;
	int signals, events;
	int messages, real_stderr;
} terminal;

static void give_back(void)
{
	char text[4096];
	ssize_t length;

	if (!terminal.screen)
		return;
	if (!isendwin())
		endwin();
	if (!terminal.holding)
		return;
	terminal.holding = false;
	dup2(terminal.real_stderr, STDERR_FILENO);
	lseek(terminal.messages, 0, SEEK_SET);
	while ((length = read(terminal.messages, text, sizeof(text))) > 0 &&
	       write(STDERR_FILENO, text, length) == length)
		;
}

static void die(int number)
{
	give_back(); /* endwin() is not safe here, but nothing is left to lose. */
	raise(number);
}

static int watch_signals_and_keys(struct error *error)
{
	const struct sigaction fatal = { .sa_handler = die, .sa_flags = SA_RESETHAND };
	struct epoll_event readable = { .events = EPOLLIN };
	sigset_t awaited;

	for (size_t i = 0; i < COUNT_OF(fatal_signals); i++)
		sigaction(fatal_signals[i], &fatal, NULL);
	sigemptyset(&awaited);
	for (size_t i = 0; i < COUNT_OF(awaited_signals); i++)
		sigaddset(&awaited, awaited_signals[i]);
	pthread_sigmask(SIG_BLOCK, &awaited, NULL);
	terminal.signals = signalfd(-1, &awaited, SFD_NONBLOCK | SFD_CLOEXEC);
	terminal.events = epoll_create1(EPOLL_CLOEXEC);
	if (epoll_ctl(terminal.events, EPOLL_CTL_ADD, terminal.signals, &readable) ||
	    epoll_ctl(terminal.events, EPOLL_CTL_ADD, STDIN_FILENO, &readable))
		return fail(error, last_error(), "cannot wait for keys: %m");
	return 0;
}

static int hold_messages(struct error *error)
{
	terminal.messages = memfd_create("messages", MFD_CLOEXEC);
	terminal.real_stderr = dup(STDERR_FILENO);
	if (terminal.real_stderr < 0 || dup2(terminal.messages, STDERR_FILENO) < 0)
		return fail(error, last_error(), "cannot keep messages off the screen: %m");
	terminal.holding = true;
	return 0;
}

static void choose_colours(void)
{
	const char *const no_colour = getenv("NO_COLOR");

	terminal.coloured = !(no_colour && *no_colour) && has_colors() && start_color() == OK &&
			    use_default_colors() == OK;
	for (size_t i = 1; terminal.coloured && i < COUNT_OF(styles); i++)
		init_pair(i, styles[i].foreground, styles[i].background);
}

int terminal_open(struct error *error)
{
	int err = watch_signals_and_keys(error);

	if (err)
		return err;
	terminal.screen = newterm(NULL, stdout, stdin);
	if (!terminal.screen || !tigetstr("cup")) {
		if (terminal.screen)
			endwin();
		return fail(error, -ENOTTY,
			    "this terminal cannot show a screen; set TERM, or use "
			    "--format text");
	}
	atexit(give_back); /* Running out of memory exits. */
	err = hold_messages(error);
	cbreak();
	noecho();
	keypad(stdscr, true);
	nodelay(stdscr, true);
	set_escdelay(ESCAPE_DELAY_MS);
	choose_colours();
	return err;
}

void terminal_close(void)
{
	if (!terminal.screen)
		return;
	flushinp(); /* Keys that were meant for the screen must not reach the shell. */
	give_back();
	delscreen(terminal.screen);
	terminal.screen = NULL;
}

int terminal_fd(void)
{
	return terminal.events;
}

int terminal_key(int *key)
{
	struct pollfd input = { .fd = STDIN_FILENO };
	struct signalfd_siginfo signal;
	struct winsize size;
	wint_t code;
	int kind;

	while (read(terminal.signals, &signal, sizeof(signal)) == sizeof(signal)) {
		if (signal.ssi_signo != SIGWINCH && signal.ssi_signo != SIGCONT)
			return -EINTR;
		if (!ioctl(STDOUT_FILENO, TIOCGWINSZ, &size))
			resize_term(size.ws_row, size.ws_col);
		clearok(curscr, true);
	}
	if (poll(&input, 1, 0) > 0) /* It was hung up, and no signal need follow. */
		return -EINTR;
	kind = get_wch(&code);
	if (kind == ERR)
		return 0;
	*key = kind == KEY_CODE_YES ? -(int)code : (int)code;
	if (*key == '\f') /* Ctrl-L. */
		clearok(curscr, true);
	return 1;
}

void terminal_put(int y, int x, int width, enum style style, char *text)
{
	if (width > COLS - x)
		width = COLS - x;
	if (width > 0) {
		char *const fitted = fit_text(text, width);

		attrset(terminal.coloured ? COLOR_PAIR(style) | styles[style].with_colour
					  : styles[style].without);
		mvaddstr(y, x, fitted);
		free(fitted);
	}
	free(text);
}

void terminal_line(int y, enum style style, char *text)
{
	terminal_put(y, 0, COLS, style, text);
}
