#include "user/base/error.h"

#include "tests/support/support.h"

Test(error, failures_are_returned_in_order_and_are_no_notes)
{
	cr_expect_eq(fail(ERROR, -EINVAL, "line %d", 1), -EINVAL);
	error_add(ERROR, "line %d", 2);
	cr_expect_str_eq(ERROR->message, "line 1\nline 2");
	cr_expect_str_empty(notes_so_far());
}

Test(error, a_note_is_no_failure)
{
	note(ERROR, "begun");
	note_warning(ERROR, "slow");
	cr_expect_str_empty(ERROR->message);
	cr_expect_str_eq(messages(), "begun\ncotenant: slow\n");
}

Test(error, a_failure_becomes_one_warning)
{
	error_add(ERROR, "lost");
	expect_failure("lost");
	error_to_warning(ERROR);
	error_to_warning(ERROR);
	cr_expect_str_empty(ERROR->message);
	cr_expect_str_eq(notes_so_far(), "lost\n");
}

Test(error, text_is_safe_for_a_terminal)
{
	error_add(ERROR, "%s", "a\033[2J\nb");
	note(ERROR, "%s", "c\033[2J");
	expect_note("c");
	cr_expect_null(strpbrk(ERROR->message, "\033\n"));
	cr_expect_null(strchr(notes_so_far(), '\033'));
}

Test(error, a_full_message_keeps_the_first_failure)
{
	error_add(ERROR, "first");
	for (int i = 0; i < ERROR_SIZE; i++)
		error_add(ERROR, "later");
	cr_expect_eq(strlen(ERROR->message), ERROR_SIZE - 1);
	cr_expect_eq(strncmp(ERROR->message, "first\nlater\n", 12), 0);
}

Test(error, a_caller_needs_neither_notes_nor_names)
{
	struct error error = { 0 };

	note(&error, "dropped");
	error_add(&error, "dropped too");
	error_to_warning(&error);
	cr_expect_str_empty(error.message);
	cr_expect_null(strstr(setting_name(&error, SETTING_TENANT), "--"));
	cr_expect_str_eq(setting_name(ERROR, SETTING_TENANT), "--tenant");
}

Test(error, every_setting_has_a_flag)
{
	for (int setting = 0; setting < SETTING_COUNT; setting++)
		cr_expect(setting_name(ERROR, setting), "setting %d", setting);
}
