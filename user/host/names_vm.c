#include <ctype.h>
#include <dirent.h>
#include <expat.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "user/base/error.h"
#include "user/base/file.h"
#include "user/base/memory.h"
#include "user/base/text.h"
#include "user/host/names.h"

#define LIBVIRT_STATE "%s/run/libvirt/qemu"

static void replace(char **field, const char *text)
{
	if (!*text)
		return;
	free(*field);
	*field = xstrdup(text);
}

/* Cuts the next value off a list of QEMU's, in which a doubled comma stands for a comma. */
static char *cut_value(char **list)
{
	char *const value = *list, *in = value, *out = value;

	while (*in && (*in != ',' || *++in == ','))
		*out++ = *in++;
	*list = in;
	*out = '\0';
	return value;
}

/* -name [guest=]NAME[,KEY=VALUE]..., where only the first key may be left out. */
static void read_name_option(char *list, struct identity *identity)
{
	if (list[strcspn(list, "=,")] != '=')
		replace(&identity->name, cut_value(&list));
	while (*list) {
		const char *const setting = cut_value(&list);

		if (text_starts(setting, "guest="))
			replace(&identity->name, setting + strlen("guest="));
	}
}

/* QEMU takes each option with one dash or two. */
static bool is_option(const char *argument, const char *name)
{
	return argument[0] == '-' && !strcmp(argument + 1 + (argument[1] == '-'), name);
}

/* -machine [type=]TYPE[,KEY=VALUE]... */
static bool is_no_machine(char *list)
{
	while (*list) {
		const char *const setting = cut_value(&list);

		if (!strcmp(setting, "none") || !strcmp(setting, "type=none"))
			return true;
	}
	return false;
}

static int read_arguments(FILE *file, const char *vmid, struct identity *identity)
{
	char *option = NULL, *value = NULL;
	bool is_wanted = !vmid;
	size_t capacity = 0;
	int err = -ENOENT; /* There are no arguments in the middle of an exec. */

	while (getdelim(&value, &capacity, '\0', file) > 0) {
		if (!option)
			err = 0;
		else if (is_option(option, "name"))
			read_name_option(value, identity);
		else if (is_option(option, "machine") || is_option(option, "M"))
			err = is_no_machine(value) ? -ENODEV : err;
		else if (is_option(option, "uuid"))
			replace(&identity->uuid, value);
		else if (!strcmp(option, "--id")) /* Firecracker */
			replace(&identity->name, value);
		else if (vmid && !strcmp(option, "-id")) /* Proxmox */
			is_wanted = !strcmp(value, vmid);
		free(option);
		option = xstrdup(value);
	}
	free(option);
	free(value);
	return is_wanted ? err : -ENOENT;
}

int name_from_command_line(const char *root, int pid, const char *vmid, struct identity *identity)
{
	char *const path = xasprintf("%s/proc/%d/cmdline", root, pid);
	FILE *const file = fopen(path, "re");
	struct identity found = { .kind = identity->kind };

	free(path);
	if (!file)
		return -ESRCH;

	const int err = read_arguments(file, vmid, &found);

	fclose(file);
	if (err)
		identity_release(&found);
	else
		*identity = found;
	return err;
}

int name_from_proxmox(const struct name_query *query, struct identity *identity)
{
	char *const text = file_text("%s/run/qemu-server/%s.pid", query->root, query->id);

	if (!text)
		return last_error();

	const int pid = (int)strtol(text, NULL, 10);

	free(text);
	/* The file may be left from the VM's last run. */
	return name_from_command_line(query->root, pid, query->id, identity) ? -ENOENT : 0;
}

static void append_text(void *context, const char *text, int length)
{
	char **const whole = context;
	char *const longer = xasprintf("%s%.*s", *whole ? *whole : "", length, text);

	free(*whole);
	*whole = longer;
}

/* Nova calls its domains instance-NUMBER, and puts the server's name in their metadata. Returns
 * NULL if there is none. */
static char *nova_name_in(const char *domain)
{
	static const char closing[] = "</nova:name>";
	const char *const start = strstr(domain, "<nova:name>");
	const char *const end = start ? strstr(start, closing) : NULL;
	XML_Parser parser = end ? XML_ParserCreate("UTF-8") : NULL;
	char *name = NULL;

	if (!parser)
		return NULL;
	XML_SetUserData(parser, &name);
	XML_SetCharacterDataHandler(parser, append_text);
	if (XML_Parse(parser, start, (int)(end + strlen(closing) - start), true) != XML_STATUS_OK) {
		free(name);
		name = NULL;
	}
	XML_ParserFree(parser);
	return name;
}

/* A running domain's state is in NAME.xml, and holds <domain type='kvm' id='7'>, then its <uuid>.
 * libvirt writes it, always in that spelling, and escapes whatever came from users. */
static int read_domain(const struct name_query *query, const char *name, struct identity *identity)
{
	char *const xml = file_text(LIBVIRT_STATE "/%s.xml", query->root, name);

	if (!xml)
		return errno == EACCES ? -EACCES : -ENOENT;

	const char *const domain = strstr(xml, "<domain type=");
	const char *const tag = domain ? strstr(domain, "<uuid>") : NULL;
	const char *const attribute = domain ? strstr(domain, " id='") : NULL;
	char id[16], uuid[37];
	const bool found = tag && attribute && attribute < strchrnul(domain, '>') &&
			   sscanf(attribute, " id='%15[0-9]", id) == 1 && !strcmp(id, query->id) &&
			   sscanf(tag, "<uuid>%36[-0-9a-f]", uuid) == 1;

	if (found) {
		identity->name = nova_name_in(domain) ?: xstrdup(name);
		identity->uuid = xstrdup(uuid);
	}
	free(xml);
	return found ? 0 : -ENOENT;
}

static const char *next_alphanumeric(const char *text)
{
	while (*text && !(isascii(*text) && isalnum((unsigned char)*text)))
		text++;
	return text;
}

/* For the path, libvirt drops what a host name cannot hold and cuts the rest short. */
static bool may_shorten_to(const char *full, const char *shortened)
{
	while (*(shortened = next_alphanumeric(shortened))) {
		full = next_alphanumeric(full);
		if (*full++ != *shortened++)
			return false;
	}
	return true;
}

int name_from_libvirt(const struct name_query *query, struct identity *identity)
{
	int err = read_domain(query, query->name, identity);

	if (err != -ENOENT)
		return err;

	char *const path = xasprintf(LIBVIRT_STATE, query->root);
	DIR *const folder = opendir(path);

	err = folder ? -ENOENT : last_error();
	free(path);
	if (!folder)
		return err;
	for (const struct dirent *entry; err == -ENOENT && (entry = readdir(folder));) {
		const char *const dot = strrchr(entry->d_name, '.');

		if (dot && !strcmp(dot, ".xml") && may_shorten_to(entry->d_name, query->name)) {
			char *const name =
				xasprintf("%.*s", (int)(dot - entry->d_name), entry->d_name);

			err = read_domain(query, name, identity);
			free(name);
		}
	}
	closedir(folder);
	return err;
}
