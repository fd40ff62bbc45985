#include "user/run/fingerprint.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/support.h"

#define WORDS(...) ((char *const[]){ __VA_ARGS__, NULL })

static char *taken(char *const *words)
{
	struct fingerprint fingerprint = { .directory = scratch_path("") };
	char *text;

	fingerprint_add(&fingerprint, words);
	text = fingerprint_text(&fingerprint);
	fingerprint_release(&fingerprint);
	return text;
}

static bool is_edited(char *const *words, const char *saved)
{
	struct fingerprint fingerprint = { .directory = scratch_path("") };
	bool edited;

	fingerprint_add(&fingerprint, words);
	edited = fingerprint_edited(&fingerprint, saved);
	fingerprint_release(&fingerprint);
	return edited;
}

Test(fingerprint, an_edit_shows_however_the_file_is_named)
{
	const struct {
		const char *file;
		char *const *words;
	} cases[] = {
		{ "run", WORDS("./run") },
		{ "bin/tool", WORDS("tool") },
		{ "bin/tool", WORDS("sh", "-c", "a|tool -x") },
		{ "it's (a).py", WORDS("python", "it's (a).py") },
		{ "my file", WORDS("sh", "-c", "perl 'my file' >out; true") },
		{ "input", WORDS("sh", "-c", "sort<input") },
		{ "input", WORDS("dd", "if=input") },
		{ "input", WORDS("sh", "-c", "cat \"$PWD/input\"") },
		{ "bin/tool", WORDS("sh", "-c", "~/tool") },
		{ "bin/tool", WORDS("sh", "-c", "${HOME}/tool") },
	};

	unsetenv("SUDO_UID");
	cr_assert_eq(mkdir(scratch_path("bin"), 0700), 0);
	setenv("PATH", "/nowhere:bin", 1);
	setenv("HOME", scratch_path("bin"), 1);
	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
		char *before, *after;

		chmod(scratch_file(cases[i].file, "sleep 1"), 0700);
		before = taken(cases[i].words);
		scratch_file(cases[i].file, "sleep 1");
		cr_expect_not(is_edited(cases[i].words, before), "case %zu", i);
		scratch_file(cases[i].file, "sleep 2");
		cr_expect(is_edited(cases[i].words, before), "case %zu", i);
		after = taken(cases[i].words);
		cr_expect(fingerprint_agrees(after, after) && !fingerprint_agrees(before, after));
		unlink(scratch_path(cases[i].file));
		cr_expect(is_edited(cases[i].words, before), "case %zu", i);
		free(before);
		free(after);
	}
}

/* Stores and journals keep it. The digests were worked out in Python. */
Test(fingerprint, its_text_stays_the_same_and_leaves_out_what_is_no_plain_file)
{
	char *text;

	scratch_file("run", "nine byte");
	cr_assert_eq(mkfifo(scratch_path("pipe"), 0600), 0);
	text = taken(WORDS("./run", "./pipe", "/dev/zero", "/proc/stat", "/", "./absent"));
	cr_expect_str_eq(text, ":a71486355683c7ac");
	free(text);
}

Test(fingerprint, outputs_are_left_out_but_one_change_midway_is_an_edit)
{
	char *const *const words = WORDS("./run", "./always", "./new", "./seldom");
	struct fingerprint fingerprint = { .directory = scratch_path("") };
	char *text, *original;

	scratch_file("run", "1");
	original = taken(words);
	scratch_file("always", "1");
	scratch_file("seldom", "1");
	fingerprint_add(&fingerprint, words);
	scratch_file("always", "12");
	scratch_file("new", "1");
	fingerprint_drop_outputs(&fingerprint, ERROR);
	cr_expect_str_empty(messages());
	scratch_file("seldom", "12");
	scratch_file("run", "12");
	fingerprint_drop_outputs(&fingerprint, ERROR);
	expect_message("run has just changed");
	scratch_file("seldom", "123");
	fingerprint_drop_outputs(&fingerprint, ERROR);
	text = fingerprint_text(&fingerprint);
	cr_expect_str_eq(text, original);
	free(text);
	free(original);
	fingerprint_release(&fingerprint);
}
