/* Reading the workloads and the hosts. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "user/base/memory.h"
#include "user/contention/placement/local_host.h"
#include "user/contention/placement/place.h"
#include "user/formats/sheet.h"
#include "user/formats/spelling.h"

#define WORKLOADS_MAX 100000
#define HOSTS_MAX 10000
#define CPUS_MAX 4096
#define CACHES_MAX 256
#define MEMORY_MAX_GIB 65536 /* Also catches most sizes that are in MiB or KiB by mistake. */

static const struct known_column host_columns[] = {
	{ "host", QUANTITY_TEXT, "hostname|name" },
	{ "type", QUANTITY_TEXT, "hosttype" },
	{ "cpus", QUANTITY_NUMBER, "cpucount" },
	{ "memory_gib", QUANTITY_SIZE, "memory|mem|ram" },
	{ "nodes", QUANTITY_NUMBER, "numanodes" },
	{ "caches", QUANTITY_NUMBER, NULL },
	{ "overcommit", QUANTITY_NUMBER, NULL },
	{ 0 },
};

static const struct known_column workload_columns[] = {
	{ "workload", QUANTITY_TEXT, "workloadname|name" },
	{ "profile", QUANTITY_TEXT, NULL },
	{ "vcpus", QUANTITY_NUMBER, "vcpu|vcpucount|cpus" },
	{ "memory_gib", QUANTITY_SIZE, "memory|mem|ram" },
	{ "max_degradation", QUANTITY_SHARE, "maximumdegradation" },
	{ "group", QUANTITY_TEXT, "antiaffinity|antiaffinitygroup" },
	{ "host", QUANTITY_TEXT, "currenthost" },
	{ "movable", QUANTITY_TEXT, "moveable" },
	{ 0 },
};

/* What the two files share. */
struct fleet_reader {
	const struct fleet_files *files;
	const struct table_unit *memory_unit; /* The first that was met, or NULL. */
};

/* The first of the columns names the rows. A column that went unread could be a constraint. */
static int open_list(const struct fleet_reader *reader, const char *path,
		     const struct known_column *columns, size_t max_rows, struct sheet *sheet,
		     struct error *error)
{
	const struct header_rules rules = { .columns = columns,
					    .refuses_others = true,
					    .ignored = reader->files->ignored,
					    .ignored_count = reader->files->ignored_count };

	if (sheet_open_known(path, &rules, sheet, error))
		return sheet->err;
	sheet_required_column(sheet, columns[0].name);
	if (!sheet->err && ct_table_rows(sheet->table) > max_rows)
		sheet->err = fail(sheet->error, -E2BIG,
				  "%s: more than the limit of %zu rows; place them in parts",
				  table_file_name(sheet->file), max_rows);
	if (sheet->err)
		table_file_free(sheet->file);
	return sheet->err;
}

static const char *text_in(const struct sheet *sheet, const char *column)
{
	return sheet_text(sheet, table_file_find(sheet->file, column));
}

/* The levels of a text column are numbered in the order in which they appear. */
static double level_in(const struct sheet *sheet, const char *name)
{
	const ssize_t column = table_file_find(sheet->file, name);

	return sheet_text(sheet, column) ? ct_table_cells(sheet->table, column)[sheet->row] : NAN;
}

static char *unique_name(struct sheet *sheet, const char *column)
{
	const double level = level_in(sheet, column);

	sheet_require_cell(sheet, table_file_find(sheet->file, column));
	if (level < (double)sheet->row)
		sheet_fail(sheet, "the %s '%s' is on line %zu too; give each a name of its own",
			   column, text_in(sheet, column),
			   table_file_line(sheet->file, (size_t)level));
	return xstrdup(text_in(sheet, column));
}

/* A fallback of NAN makes the cell required. */
static double amount_in(struct sheet *sheet, const char *name, double min, double max,
			double fallback)
{
	const ssize_t column = isnan(fallback) ? sheet_required_column(sheet, name)
					       : table_file_find(sheet->file, name);
	const double amount = sheet_number(sheet, column);

	if (isnan(fallback))
		sheet_require_cell(sheet, column);
	if (amount < min || amount > max)
		sheet_fail(sheet, "%s is %g; give a number from %g to %g", name, amount, min, max);
	return isnan(amount) ? fallback : amount;
}

static unsigned count_in(struct sheet *sheet, const char *name, double max, double fallback)
{
	const double count = amount_in(sheet, name, 1, max, fallback);

	if (!sheet->err && count != floor(count))
		sheet_fail(sheet, "%s is %g; give a whole number", name, count);
	return sheet->err ? 1 : (unsigned)count;
}

/* Sizes are only compared with each other, so what a GB is does not matter while all are in GB. */
static double memory_in(struct fleet_reader *reader, struct sheet *sheet, double fallback)
{
	const ssize_t column = table_file_find(sheet->file, "memory_gib");
	const struct table_unit *const unit = sheet_unit(sheet, column),
				       *const first = reader->memory_unit;

	if (isnan(sheet_number(sheet, column)))
		return fallback;
	if (!unit || unit->quantity != QUANTITY_SIZE)
		sheet_fail(sheet, "%s",
			   "the memory has no unit of size; write one such as GiB or MiB in the "
			   "header, or in each cell");
	else if (first && first != unit && (first->doubtful || unit->doubtful))
		sheet_fail(
			sheet,
			"the memory is in %s here and in %s before, and %s may count in 1000s or "
			"in 1024s; write GiB or MiB in both files, or one unit throughout",
			unit->names[0], first->names[0], (unit->doubtful ? unit : first)->names[0]);
	else if (!first)
		reader->memory_unit = unit;
	return amount_in(sheet, "memory_gib", 0, MEMORY_MAX_GIB, fallback);
}

/* local is NULL unless this row is the local host's. */
static void read_host(struct fleet_reader *reader, struct sheet *sheet,
		      const struct local_host *local, struct host *host)
{
	const char *const type = text_in(sheet, "type");

	host->line = table_file_line(sheet->file, sheet->row);
	host->type = xstrdup(type || !local ? type : local->topology.host_type);
	host->cpus = count_in(sheet, "cpus", CPUS_MAX, local ? (double)local->cpus : NAN);
	host->nodes = count_in(sheet, "nodes", CACHES_MAX, local ? local->nodes : 1);
	host->caches = count_in(sheet, "caches", CACHES_MAX,
				local && local->nodes == host->nodes ? local->caches : host->nodes);
	host->memory_gib = memory_in(reader, sheet, INFINITY);
	host->overcommit = amount_in(sheet, "overcommit", 0.1, 64, 1);
	if (!sheet->err && host->caches % host->nodes)
		sheet_fail(sheet,
			   "%u caches do not divide among %u nodes; count the last-level caches of "
			   "the whole host",
			   host->caches, host->nodes);
	if (!sheet->err && host->cpus < host->caches)
		sheet_fail(sheet,
			   "%u CPUs are too few for %u caches; count those of the whole host",
			   host->cpus, host->caches);
}

static int read_hosts(struct fleet_reader *reader, const struct local_host *local,
		      struct fleet *fleet, struct error *error)
{
	struct sheet sheet;

	if (open_list(reader, reader->files->hosts, host_columns, HOSTS_MAX, &sheet, error))
		return sheet.err;
	fleet->host_source = xstrdup(table_file_name(sheet.file));
	for (; !sheet.err && sheet.row < ct_table_rows(sheet.table); sheet.row++) {
		struct host *const host = APPEND(fleet->hosts, fleet->host_count);

		host->name = unique_name(&sheet, "host");
		if (local && host->name && fleet->local == NO_HOST &&
		    local_host_is_named(local, host->name))
			fleet->local = sheet.row;
		read_host(reader, &sheet, fleet->local == sheet.row ? local : NULL, host);
	}
	table_file_free(sheet.file);
	return sheet.err;
}

/* homes has the host of each level that was met so far. */
static uint32_t home_in(struct sheet *sheet, const struct fleet *fleet, uint32_t *homes,
			size_t *met)
{
	const char *const name = text_in(sheet, "host");

	if (!name)
		return NO_HOST;
	if (level_in(sheet, "host") < (double)*met)
		return homes[(size_t)level_in(sheet, "host")];
	for (uint32_t host = 0; host < fleet->host_count; host++)
		if (!strcmp(fleet->hosts[host].name, name))
			return homes[(*met)++] = host;
	sheet_fail(sheet, "the host '%s' is not in %s; add it there, or leave the cell empty", name,
		   fleet->host_source);
	return NO_HOST;
}

static uint32_t group_in(const struct sheet *sheet, struct fleet *fleet)
{
	const double level = level_in(sheet, "group");

	if (isnan(level) || spelling_no_number(text_in(sheet, "group")))
		return NO_GROUP;
	while ((double)fleet->group_count <= level) {
		const char *const name = ct_table_level(
			sheet->table, table_file_find(sheet->file, "group"), fleet->group_count);

		*APPEND(fleet->groups, fleet->group_count) = xstrdup(name);
	}
	return (uint32_t)level;
}

static bool movable_in(struct sheet *sheet)
{
	const char *const text = text_in(sheet, "movable");

	if (!text || !strcmp(text, "1") || spelling_yes_no(text) == 1)
		return true;
	if (strcmp(text, "0") != 0 && spelling_yes_no(text) < 0)
		sheet_fail(sheet, "movable is '%s'; write yes or no", text);
	return false;
}

static double limit_in(struct sheet *sheet)
{
	const ssize_t column = table_file_find(sheet->file, "max_degradation");
	const double limit = sheet_number(sheet, column);

	if (limit < 0)
		sheet_fail(
			sheet,
			"max_degradation is %g%%; give 0 or more, or leave the cell empty for no "
			"limit",
			100 * limit);
	else if (limit >= 1 && !sheet_unit(sheet, column))
		sheet_refuse_share(sheet, column);
	return isnan(limit) ? INFINITY : limit;
}

static int read_workloads(struct fleet_reader *reader, struct fleet *fleet, struct error *error)
{
	struct sheet sheet;
	uint32_t *homes;
	size_t met = 0;

	if (open_list(reader, reader->files->workloads, workload_columns, WORKLOADS_MAX, &sheet,
		      error))
		return sheet.err;
	fleet->workload_source = xstrdup(table_file_name(sheet.file));
	homes = xcalloc(fleet->host_count, sizeof(*homes));
	for (; !sheet.err && sheet.row < ct_table_rows(sheet.table); sheet.row++) {
		struct workload *const workload = APPEND(fleet->workloads, fleet->workload_count);
		const char *const profile = text_in(&sheet, "profile");

		workload->line = table_file_line(sheet.file, sheet.row);
		workload->name = unique_name(&sheet, "workload");
		workload->profile = xstrdup(profile ? profile : workload->name);
		workload->vcpus = amount_in(&sheet, "vcpus", 0.01, CPUS_MAX, 1);
		workload->memory_gib = memory_in(reader, &sheet, 0);
		workload->max_degradation = limit_in(&sheet);
		workload->group = group_in(&sheet, fleet);
		workload->home = home_in(&sheet, fleet, homes, &met);
		workload->movable = movable_in(&sheet);
		if (!sheet.err && !workload->movable && workload->home == NO_HOST)
			sheet_fail(&sheet, "'%s' may not move, but has no host; name its host",
				   workload->name);
	}
	free(homes);
	table_file_free(sheet.file);
	return sheet.err;
}

int fleet_read(const struct fleet_files *files, const struct local_host *local, struct fleet *fleet,
	       struct error *error)
{
	struct fleet_reader reader = { .files = files };
	int err;

	*fleet = (struct fleet){ .local = NO_HOST };
	err = read_hosts(&reader, local, fleet, error);
	return err ? err : read_workloads(&reader, fleet, error);
}

void fleet_release(struct fleet *fleet)
{
	for (size_t i = 0; i < fleet->workload_count; i++) {
		free(fleet->workloads[i].name);
		free(fleet->workloads[i].profile);
	}
	for (size_t i = 0; i < fleet->host_count; i++) {
		free(fleet->hosts[i].name);
		free(fleet->hosts[i].type);
	}
	for (size_t i = 0; i < fleet->group_count; i++)
		free(fleet->groups[i]);
	free(fleet->workloads);
	free(fleet->hosts);
	free(fleet->groups);
	free(fleet->workload_source);
	free(fleet->host_source);
}
