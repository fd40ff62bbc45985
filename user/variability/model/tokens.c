#include "user/variability/model/tokens.h"

#include <ctype.h>
#include <string.h>

#include "user/base/memory.h"
#include "user/base/text.h"

#define TAB_WIDTH 8 /* As in UVL's own parser. */
#define DIGITS "0123456789"
#define SHOWN_BYTES 40

void tokens_stop(struct tokens *tokens, int err)
{
	tokens->err = err;
	tokens->kind = TOKEN_END;
}

static const char *skip_comment(struct tokens *tokens, const char *at)
{
	const char *const end = strstr(at + 2, "*/");

	if (!end) {
		tokens_fail(tokens, "the comment never ends; close it with */");
		return at + strlen(at);
	}
	for (; at < end; at++)
		tokens->line += *at == '\n';
	return end + 2;
}

/* Passes blanks and comments. At the start of a line, also passes empty lines and measures the
 * indentation. */
static const char *skip_blanks(struct tokens *tokens, const char *at, bool starts_line)
{
	bool indenting = starts_line;

	if (starts_line)
		tokens->indent = 0;
	for (;;) {
		if (*at == ' ' || *at == '\t') {
			if (indenting)
				tokens->indent +=
					*at == ' ' ? 1 : TAB_WIDTH - tokens->indent % TAB_WIDTH;
			at++;
		} else if (*at == '\n' && (starts_line || tokens->open_brackets)) {
			tokens->line++;
			indenting = starts_line;
			if (starts_line)
				tokens->indent = 0;
			at++;
		} else if (!strncmp(at, "//", 2)) {
			at += strcspn(at, "\n");
		} else if (!strncmp(at, "/*", 2)) {
			at = skip_comment(tokens, at);
			indenting = false;
		} else {
			return at;
		}
	}
}

static bool in_word(char c)
{
	return c && ((unsigned char)c >= 0x80 || isalnum((unsigned char)c) || strchr("_#%?\\;", c));
}

static bool is_decimal_mark(const struct tokens *tokens, char c)
{
	return c == '.' || (c == ',' && tokens->dialect == DIALECT_CONQUEROR);
}

static const char *number_end(const struct tokens *tokens, const char *at)
{
	at += strspn(at, DIGITS);
	if (is_decimal_mark(tokens, *at) && isdigit((unsigned char)at[1]))
		at += 1 + strspn(at + 1, DIGITS);
	if (*at == 'e' || *at == 'E') {
		const char *const exponent = at + 1 + (at[1] == '-' || at[1] == '+');

		if (isdigit((unsigned char)*exponent))
			at = exponent + strspn(exponent, DIGITS);
	}
	return at;
}

/* The length of a feature's name that reaches from at to the first of these signs, or 0. */
static size_t name_before(const struct tokens *tokens, const char *at, const char *signs)
{
	const struct feature_model *const model = tokens->builder->model;
	char name[MAX_NAME_BYTES + 1];
	size_t length = 0, feature;

	for (; !strchr(signs, at[length]); length++) {
		if (length == MAX_NAME_BYTES)
			return 0;
		name[length] = at[length];
	}
	name[length] = '\0';
	feature = feature_model_find(model, text_trim(name, " \t"));
	/* cache=64 is found too, but is a comparison. */
	if (feature == NO_FEATURE || model->features[feature].kind == FEATURE_VALUE ||
	    strcasecmp(model->features[feature].name, name) != 0)
		return 0;
	return strlen(name);
}

/* The length of a name such as c++ or no-asm, which UVL would have in quotes, or 0. A name that is
 * a number stays one here, since only its place in the formula tells which is meant. */
static size_t unquoted_name(const struct tokens *tokens, const char *at)
{
	static const char *const ends[] = { "|&", "|&()<>=!", "|&()<>=!+*/" };
	size_t length = 0;

	for (size_t i = 0; tokens->dialect == DIALECT_CONQUEROR && !length && i < COUNT_OF(ends);
	     i++)
		length = name_before(tokens, at, ends[i]);
	return at + length == number_end(tokens, at) && isdigit((unsigned char)*at) ? 0 : length;
}

static void scan_quoted(struct tokens *tokens)
{
	const char quote = *tokens->start;

	tokens->kind = quote == '"' ? TOKEN_QUOTED : TOKEN_STRING;
	tokens->end = tokens->start + 1 + strcspn(tokens->start + 1, quote == '"' ? "\"\n" : "'\n");
	if (*tokens->end == quote)
		tokens->end++;
	else
		tokens_fail(tokens, "the quotation never ends; close it with %c", quote);
}

static void scan_sign(struct tokens *tokens)
{
	static const char *const long_signs[] = { "<=>", "=>", "==", "!=", "<=", ">=", ".." };
	const char *const at = tokens->start;

	tokens->kind = TOKEN_SIGN;
	tokens->end = at + 1;
	for (size_t i = 0; i < COUNT_OF(long_signs) && tokens->end == at + 1; i++)
		if (text_starts(at, long_signs[i]))
			tokens->end = at + strlen(long_signs[i]);
	if (strchr("([{", *at) && tokens->open_brackets++ == MAX_NESTING)
		tokens_fail(tokens, "brackets pass the limit of %d levels; simplify them",
			    MAX_NESTING);
	else if (strchr(")]}", *at) && tokens->open_brackets)
		tokens->open_brackets--;
}

void tokens_next(struct tokens *tokens)
{
	const char *at;
	size_t length;

	if (tokens->kind == TOKEN_END)
		return;
	tokens->previous_end = tokens->end;
	at = skip_blanks(tokens, tokens->end, tokens->kind == TOKEN_NEWLINE);
	tokens->start = tokens->end = at;
	if (!*at) {
		tokens->kind = TOKEN_END;
	} else if (*at == '\n') {
		tokens->kind = TOKEN_NEWLINE;
	} else if ((length = unquoted_name(tokens, at))) {
		tokens->kind = TOKEN_WORD;
		tokens->end = at + length;
	} else if (*at == '"' || *at == '\'') {
		scan_quoted(tokens);
	} else if (isdigit((unsigned char)at[is_decimal_mark(tokens, *at)]) &&
		   !in_word(*number_end(tokens, at))) {
		tokens->kind = TOKEN_NUMBER;
		tokens->end = number_end(tokens, at);
	} else if (in_word(*at)) {
		tokens->kind = TOKEN_WORD;
		while (in_word(*tokens->end) || *tokens->end == '\'' ||
		       (*tokens->end == '.' && in_word(tokens->end[1])))
			tokens->end++;
	} else {
		scan_sign(tokens);
	}
}

struct tokens tokens_start(struct builder *builder, enum dialect dialect, const char *text,
			   size_t line)
{
	struct tokens tokens = {
		.builder = builder,
		.dialect = dialect,
		.kind = TOKEN_NEWLINE,
		.end = text,
		.line = line,
		.stepped = NO_FEATURE,
	};

	tokens_next(&tokens);
	return tokens;
}

bool tokens_at(const struct tokens *tokens, const char *text)
{
	const size_t length = tokens->end - tokens->start;

	return (tokens->kind == TOKEN_WORD || tokens->kind == TOKEN_SIGN) &&
	       length == strlen(text) && !memcmp(tokens->start, text, length);
}

bool tokens_take(struct tokens *tokens, const char *text)
{
	const bool found = tokens_at(tokens, text);

	if (found)
		tokens_next(tokens);
	return found;
}

char *tokens_text(const struct tokens *tokens)
{
	const int quotes = tokens->kind == TOKEN_QUOTED || tokens->kind == TOKEN_STRING;

	return xasprintf("%.*s", (int)(tokens->end - tokens->start) - 2 * quotes,
			 tokens->start + quotes);
}

void tokens_expected(struct tokens *tokens, const char *what)
{
	const int length = (int)(tokens->end - tokens->start);

	if (tokens->kind == TOKEN_END || tokens->kind == TOKEN_NEWLINE)
		tokens_fail(tokens, "the %s ends too early; expected %s",
			    tokens->kind == TOKEN_END ? "text" : "line", what);
	else
		tokens_fail(tokens, "'%.*s' does not belong here; expected %s",
			    length < SHOWN_BYTES ? length : SHOWN_BYTES, tokens->start, what);
}
