#include <stdlib.h>
#include <string.h>

#include "user/base/error.h"
#include "user/base/memory.h"
#include "user/base/output.h"
#include "user/cli/choosing.h"
#include "user/cli/commands.h"
#include "user/cli/options.h"
#include "user/contention/findings_exchange.h"
#include "user/contention/store_merge.h"
#include "user/views/profile_list.h"

struct request {
	struct store *store;
	struct findings findings; /* What the store holds. */
	char **names;             /* What follows the action. */
	size_t name_count;
	struct conditions only;
	enum format format;
	const char *output;
	unsigned keep;
};

static int choose(struct request *request)
{
	return findings_choose(&request->findings, request->names, request->name_count,
			       &request->only);
}

static int do_list(struct request *request)
{
	const int err = choose(request);

	if (!err)
		profiles_print_list(&request->findings, request->format);
	return err;
}

static bool has_profile(const struct findings *findings, const char *name)
{
	for (size_t i = 0; i < findings->profile_count; i++)
		if (!strcmp(findings->profiles[i]->name, name))
			return true;
	return false;
}

static int do_show(struct request *request)
{
	struct findings *const findings = &request->findings;
	int err;

	for (size_t i = 0; i < request->name_count; i++) {
		const char *const served_by = tenant_map_find(&findings->map, request->names[i]);

		if (served_by && !has_profile(findings, request->names[i]))
			request->names[i] = (char *)served_by;
	}
	err = choose(request);
	if (!err)
		profiles_print_probes(findings, request->format);
	return err;
}

static int do_remove(struct request *request)
{
	int err = choose(request);

	if (err)
		return err;
	err = store_begin(request->store, DATABASE_WRITE);
	for (size_t i = 0; !err && i < request->findings.profile_count; i++)
		err = store_remove(request->store, request->findings.profiles[i]);
	return store_end(request->store, err);
}

static int do_export(struct request *request)
{
	const struct conditions *const only = &request->only;
	struct output output;
	int err = choose(request);

	if (!err && output_would_replace(request->output, store_path(request->store)))
		err = fail(-EINVAL, "%s is the store itself; export to another file",
			   request->output);
	if (!err && (request->name_count || only->metric || only->host_type || only->sharing))
		findings_prune(&request->findings);
	if (!err)
		err = output_open(request->output, &output);
	return err ? err : output_close(&output, exchange_write(&request->findings, output.stream));
}

static int merge_all(struct request *request, const struct findings *sources)
{
	struct merged merged = { 0 };
	int err = store_begin(request->store, DATABASE_WRITE);

	for (size_t i = 0; !err && i < request->name_count; i++)
		err = store_merge(request->store, &sources[i], request->names[i], request->keep,
				  &merged);
	if (!err && merged.undecided)
		err = fail(-EEXIST,
			   "%s: nothing was merged, since it holds other values for %zu of these; "
			   "decide with --keep " KEEP_CHOICES,
			   store_path(request->store), merged.undecided);
	err = store_end(request->store, err);
	if (!err)
		say("Merged into %s: %zu added, %zu there already, %zu replaced, %zu skipped",
		    store_path(request->store), merged.added, merged.same, merged.replaced,
		    merged.skipped);
	return err;
}

/* All is read first, so that a slow pipe does not hold the store's lock. */
static int do_merge(struct request *request)
{
	struct findings *const sources = xcalloc(request->name_count, sizeof(*sources));
	int err = 0;

	for (size_t i = 0; !err && i < request->name_count; i++)
		err = exchange_read(request->names[i], &sources[i]);
	if (!err)
		err = merge_all(request, sources);
	for (size_t i = 0; i < request->name_count; i++)
		findings_release(&sources[i]);
	free(sources);
	return err;
}

static int do_map(struct request *request)
{
	const struct tenant_map *const map = &request->findings.map;
	char *const *const names = request->names;
	int err;

	if (!request->name_count) {
		profiles_print_map(map, request->format);
		return 0;
	}
	if (request->name_count != 2 || !*names[0])
		return fail(-EINVAL, "expected: cotenant profiles map 'PATTERN' NAME");
	if (!has_profile(&request->findings, names[1]))
		return fail(-ENOENT, "%s: '%s' has no profile; `cotenant profiles list` shows them",
			    store_path(request->store), names[1]);
	err = store_map(request->store, names[0], names[1]);
	for (size_t i = 0; !err && i < map->count; i++)
		if (!strcmp(map->rules[i].pattern, names[0]) &&
		    strcmp(map->rules[i].profile, names[1]) != 0)
			say("'%s' no longer serves '%s'", map->rules[i].profile, names[0]);
	return err;
}

static int do_unmap(struct request *request)
{
	int err = 0;

	for (size_t i = 0; !err && i < request->name_count; i++)
		err = store_unmap(request->store, request->names[i]);
	return err;
}

enum takes {
	TAKES_CONDITIONS = 1 << 0,
	TAKES_OUTPUT = 1 << 1,
	TAKES_KEEP = 1 << 2,
};

static const struct action {
	const char *name;
	int (*run)(struct request *request);
	const char *needs; /* At least one such operand, or NULL. */
	unsigned takes;
} actions[] = {
	{ "list", do_list, NULL, TAKES_CONDITIONS },
	{ "show", do_show, "NAME", TAKES_CONDITIONS },
	{ "remove", do_remove, "NAME", TAKES_CONDITIONS },
	{ "export", do_export, NULL, TAKES_CONDITIONS | TAKES_OUTPUT },
	{ "merge", do_merge, "FILE", TAKES_KEEP },
	{ "map", do_map, NULL, 0 },
	{ "unmap", do_unmap, "PATTERN", 0 },
};

static int check(const struct action *action, const struct request *request)
{
	const struct conditions *const only = &request->only;

	if (action->needs && !request->name_count)
		return fail(-EINVAL, "expected: cotenant profiles %s %s...", action->name,
			    action->needs);
	if (!(action->takes & TAKES_CONDITIONS) &&
	    (only->metric || only->host_type || only->sharing))
		return fail(-EINVAL, "%s takes no --metric, --host-type or --sharing",
			    action->name);
	if (!(action->takes & TAKES_OUTPUT) && request->output)
		return fail(-EINVAL, "-o is only for export; the store is named by --store");
	if (!(action->takes & TAKES_KEEP) && request->keep != KEEP_UNDECIDED)
		return fail(-EINVAL, "--keep is only for merge");
	if (action->run == do_export && request->format == FORMAT_CSV)
		return fail(-EINVAL, "an export is JSON; `cotenant features --table profiles` "
				     "writes CSV");
	return 0;
}

static int run(const struct action *action, const char *path, struct request *request)
{
	const bool creates = action->run == do_merge;
	int err = check(action, request);

	if (!err)
		err = store_open(path, creates ? DATABASE_WRITE : DATABASE_READ, &request->store);
	if (!err && !creates)
		err = findings_load(&request->findings, request->store);
	if (!err)
		err = action->run(request);
	findings_release(&request->findings);
	store_close(request->store);
	return err;
}

int cmd_profiles(int argc, char **argv)
{
	struct request request = { .keep = KEEP_UNDECIDED };
	const char *path = NULL;
	const struct option_spec options[] = {
		OPTION_STORE(&path),
		CHOOSING_OPTIONS(request.only),
		{ "keep", 0, KEEP_CHOICES, "In a merge, which stays of two that conflict",
		  .choice = &request.keep },
		{ "output", 'o', "FILE", "Export here instead of to stdout",
		  .text = &request.output },
		OPTION_FORMAT("text|csv|json", &request.format),
		{ 0 },
	};
	const struct usage usage = {
		.synopsis = "ACTION [OPTION]...",
		.about = "Manage the profile store. A NAME may be a glob.\n\n"
			 "  list [NAME...]      One line a profile\n"
			 "  show NAME...        A whole profile, or the one that serves a tenant\n"
			 "  remove NAME...      Delete profiles, with their pairs\n"
			 "  export [NAME...]    Write profiles, pairs and the map as JSON\n"
			 "  merge FILE...       Take in exports, stores, or tables of profiles or "
			 "pairs\n"
			 "  map [PATTERN NAME]  Let a profile serve the tenants that match; or "
			 "list\n"
			 "  unmap PATTERN...    Take patterns out of the map",
		.example = "cotenant profiles map 'web-*' web\n"
			   "ssh host2 cotenant profiles export | cotenant profiles merge -",
		.options = options,
		.max_operands = SIZE_MAX,
	};
	const struct arguments arguments = options_parse(&usage, argc, argv);
	const char *const name = arguments.operand_count ? arguments.operands[0] : "list";

	request.names = arguments.operands + 1;
	request.name_count = arguments.operand_count ? arguments.operand_count - 1 : 0;
	for (size_t i = 0; i < COUNT_OF(actions); i++)
		if (!strcmp(name, actions[i].name))
			return run(&actions[i], path, &request);
	return fail(-EINVAL, "no action '%s'; `cotenant profiles --help` lists them", name);
}
