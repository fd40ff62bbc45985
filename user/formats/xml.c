#include "user/formats/xml.h"

#include <expat.h>
#include <stdlib.h>
#include <string.h>

#include "user/base/memory.h"
#include "user/formats/value_spelling.h"

#define MAX_DEPTH 100
#define MAX_ELEMENTS 4000000
#define MAX_XML_MIB 256
#define BLOCK_BYTES (1 << 20) /* Expat scans an unfinished token again with each block. */

struct open_element {
	struct xml *element;
	char *text;
	size_t length;
};

struct xml_reader {
	struct lines *lines;
	XML_Parser parser;
	struct xml *root;
	struct open_element open[MAX_DEPTH];
	size_t depth, elements;
	int err;
};

bool xml_detect(struct lines *lines)
{
	const struct line_mark top = lines_mark(lines);
	int c, skipped = 0;

	/* Blanks, byte-order marks and the zeros of UTF-16. */
	do
		c = getc(lines->stream);
	while (c != EOF && strchr(" \t\r\n\xef\xbb\xbf\xfe\xff", c) && skipped++ < BUFSIZ);
	lines_return(lines, top);
	return c == '<';
}

static size_t current_line(const struct xml_reader *reader)
{
	return XML_GetCurrentLineNumber(reader->parser);
}

static void stop(struct xml_reader *reader, int err)
{
	reader->err = err;
	XML_StopParser(reader->parser, XML_FALSE);
}

static void on_start(void *data, const char *name, const char **attributes)
{
	struct xml_reader *const reader = data;
	struct xml *element = reader->root;

	if (reader->depth == MAX_DEPTH || reader->elements++ == MAX_ELEMENTS) {
		stop(reader, fail_at(reader->lines, current_line(reader),
				     "past the limit of %d elements or %d levels; shorten the file",
				     MAX_ELEMENTS, MAX_DEPTH));
		return;
	}
	if (reader->depth) {
		struct xml *const parent = reader->open[reader->depth - 1].element;

		element = APPEND(parent->children, parent->count);
	}
	element->name = xstrdup(name);
	element->line = current_line(reader);
	for (int i = 0; i < XML_GetSpecifiedAttributeCount(reader->parser); i++)
		*APPEND(element->attributes, element->attribute_count) = xstrdup(attributes[i]);
	reader->open[reader->depth++] = (struct open_element){ .element = element };
}

static void on_text(void *data, const char *text, int length)
{
	struct xml_reader *const reader = data;
	struct open_element *const open = &reader->open[reader->depth - 1];

	for (int i = 0; i < length; i++)
		*APPEND(open->text, open->length) = text[i];
}

static void on_end(void *data, const char *name __attribute__((unused)))
{
	struct xml_reader *const reader = data;
	struct open_element *open;
	const char *trimmed;
	char *rest;

	if (reader->err)
		return;
	open = &reader->open[--reader->depth];
	*APPEND(open->text, open->length) = '\0';
	rest = open->text;
	trimmed = spelling_next_item(&rest, "");
	open->element->text = xstrdup(trimmed ? trimmed : "");
	free(open->text);
}

static void on_doctype(void *data, const char *name, const char *system __attribute__((unused)),
		       const char *public __attribute__((unused)), int has_declarations)
{
	struct xml_reader *const reader = data;

	if (has_declarations)
		stop(reader,
		     fail_at(reader->lines, current_line(reader),
			     "<!DOCTYPE %.40s> has declarations, which are not read; remove it",
			     name));
}

static int parse(struct xml_reader *reader, char *block)
{
	struct lines *const lines = reader->lines;
	size_t length, total = 0;

	do {
		length = fread(block, 1, BLOCK_BYTES, lines->stream);
		total += length;
		if (ferror(lines->stream))
			return fail_file(lines, last_error(), "%m; name a readable file");
		if (total > MAX_XML_MIB << 20)
			return fail_file(lines, -EFBIG,
					 "larger than the limit of %d MiB for XML; use CSV",
					 MAX_XML_MIB);
		if (XML_Parse(reader->parser, block, (int)length, !length) == XML_STATUS_OK)
			continue;
		if (reader->err)
			return reader->err;
		return fail_at(lines, current_line(reader),
			       "%s; correct the XML, or check that the file is whole",
			       XML_ErrorString(XML_GetErrorCode(reader->parser)));
	} while (length);
	return 0;
}

int xml_read(struct lines *lines, struct xml *root)
{
	struct xml_reader reader = { .lines = lines,
				     .parser = XML_ParserCreate(NULL),
				     .root = root };
	char *block;
	int err;

	*root = (struct xml){ 0 };
	if (!reader.parser)
		return fail(lines->error, -ENOMEM, "out of memory");
	XML_SetUserData(reader.parser, &reader);
	XML_SetElementHandler(reader.parser, on_start, on_end);
	XML_SetCharacterDataHandler(reader.parser, on_text);
	XML_SetStartDoctypeDeclHandler(reader.parser, on_doctype);
	block = xcalloc(BLOCK_BYTES, 1);
	err = parse(&reader, block);
	while (reader.depth)
		free(reader.open[--reader.depth].text);
	free(block);
	XML_ParserFree(reader.parser);
	return err;
}

void xml_clear(struct xml *element)
{
	while (element->count)
		xml_clear(&element->children[--element->count]);
	while (element->attribute_count)
		free(element->attributes[--element->attribute_count]);
	free(element->children);
	free(element->attributes);
	free(element->name);
	free(element->text);
}

bool xml_is(const struct xml *element, const char *name)
{
	return !strcasecmp(element->name, name);
}

const struct xml *xml_child(const struct xml *element, const char *name)
{
	static const struct xml missing = { .name = "", .text = "" };

	for (size_t i = 0; i < element->count; i++)
		if (xml_is(&element->children[i], name))
			return &element->children[i];
	return &missing;
}

const char *xml_attribute(const struct xml *element, const char *name)
{
	for (size_t i = 0; i < element->attribute_count; i += 2)
		if (!strcasecmp(element->attributes[i], name))
			return element->attributes[i + 1];
	return "";
}
