#include "user/views/text/samples.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "user/base/clock.h"
#include "user/base/memory.h"
#include "user/base/text.h"
#include "user/trace/wait_parts.h"

/* Released columns keep their positions, so this count and later ones come after all others. */
#define COUNT_APPENDED COUNT_LONGEST_WAIT_NS

struct samples_printer {
	struct samples_view view;
	const struct trace_header *header;
	struct column *columns;
	size_t column_count;
	struct rows *rows;
	const struct interval *interval; /* Being printed. */
	char time[NUMBER_TEXT_SIZE];     /* The interval's, spelled once for all its rows. */
};

static const struct column when_columns[] = {
	{ "time", "TIME", COLUMN_NUMBER, 3 },
	{ "seconds", NULL, COLUMN_NUMBER, 3 },
	{ "phase", NULL, COLUMN_TEXT, 0 },
};

static const struct column who_columns[] = {
	{ "id", "ID", COLUMN_NUMBER, 0 },   { "name", "TENANT", COLUMN_TEXT, 0 },
	{ "kind", "KIND", COLUMN_TEXT, 0 }, { "cgroup", NULL, COLUMN_TEXT, 0 },
	{ "uuid", NULL, COLUMN_TEXT, 0 },   { "namespace", NULL, COLUMN_TEXT, 0 },
};

static const struct column detail_columns[] = {
	{ "cpi", "CPI", COLUMN_NUMBER, 2 },     { "vcpus", NULL, COLUMN_NUMBER, 0 },
	{ "vcpu_cpi", NULL, COLUMN_NUMBER, 2 }, { "counted", NULL, COLUMN_PERCENT, 0 },
	{ "cpus", "CPUS", COLUMN_TEXT, 0 },
};

static const struct column appended_columns[] = {
	{ "process", NULL, COLUMN_TEXT, 0 },
	{ "wait_p99_seconds", "P99 (ms)", COLUMN_NUMBER, 3 },
};

static const struct column vcpu_columns[] = {
	{ "vcpu", "VCPU", COLUMN_NUMBER, 0 },
	{ "cpu_seconds", "CPU (s)", COLUMN_NUMBER, 3 },
	{ "wait_seconds", "WAIT (s)", COLUMN_NUMBER, 3 },
	{ "cycles", NULL, COLUMN_NUMBER, 0 },
	{ "instructions", NULL, COLUMN_NUMBER, 0 },
	{ "cpi", "CPI", COLUMN_NUMBER, 2 },
};

static const struct column wait_columns[] = {
	{ "holder_id", NULL, COLUMN_NUMBER, 0 },
	{ "holder", "HOLDER", COLUMN_TEXT, 0 },
	{ "holder_kind", "AS", COLUMN_TEXT, 0 },
	{ "wait_seconds", "WAIT (s)", COLUMN_NUMBER, 3 },
};

static const struct column device_columns[] = {
	{ "device", "DEVICE", COLUMN_TEXT, 0 },
	{ "read_bytes", "READ (B)", COLUMN_NUMBER, 0 },
	{ "written_bytes", "WRITTEN (B)", COLUMN_NUMBER, 0 },
	{ "io_requests", "REQUESTS", COLUMN_NUMBER, 0 },
};

static const struct column cache_columns[] = {
	{ "cache", "CACHE", COLUMN_NUMBER, 0 },
	{ "cpu_seconds", "CPU (s)", COLUMN_NUMBER, 3 },
};

static const struct column limit_columns[] = {
	{ "limit_cgroup", "SET BY", COLUMN_TEXT, 0 },
	{ "file", "FILE", COLUMN_TEXT, 0 },
	{ "value", "VALUE", COLUMN_TEXT, 0 },
};

/* For a file, whole nanoseconds are spelled exactly, and much faster than a double. */
static void print_seconds(const struct samples_printer *printer, int64_t ns)
{
	char cell[NUMBER_TEXT_SIZE];
	int length;

	if (printer->view.format == FORMAT_TEXT) {
		rows_real(printer->rows, seconds_of(ns));
		return;
	}
	length = snprintf(cell, sizeof(cell), "%" PRId64 ".%09" PRId64, ns / NS_PER_S,
			  ns % NS_PER_S);
	while (cell[length - 1] == '0')
		length--;
	cell[length - (cell[length - 1] == '.')] = '\0';
	rows_verbatim(printer->rows, cell);
}

/* One wait's length is in milliseconds on screen. */
static void print_wait_length(const struct samples_printer *printer, double seconds)
{
	rows_real(printer->rows, printer->view.format == FORMAT_TEXT ? 1e3 * seconds : seconds);
}

static void print_count(const struct samples_printer *printer, enum count kind, int64_t count)
{
	struct rows *const rows = printer->rows;

	if (count == UNKNOWN)
		rows_unknown(rows);
	else if (kind == COUNT_LONGEST_WAIT_NS)
		print_wait_length(printer, seconds_of(count));
	else if (kind < COUNT_EVENT && count_specs[kind].is_time)
		print_seconds(printer, count);
	else
		rows_integer(rows, count);
}

static void start_row(const struct samples_printer *printer, const struct tenant *tenant)
{
	struct rows *const rows = printer->rows;

	if (!printer->view.total) {
		rows_verbatim(rows, printer->time);
		print_seconds(printer, printer->interval->duration_ns);
		rows_text(rows, printer->interval->phase);
	}
	rows_integer(rows, tenant->id);
	rows_text(rows, tenant->name);
	rows_text(rows, tenant->kind);
	rows_text(rows, tenant->cgroup);
	rows_text(rows, tenant->uuid);
	rows_text(rows, tenant->namespace);
}

static void print_vcpus(const struct samples_printer *printer, const struct sample *sample)
{
	for (size_t i = 0; i < sample->vcpu_count; i++) {
		const struct vcpu *const vcpu = &sample->vcpus[i];

		start_row(printer, sample->tenant);
		rows_integer(printer->rows, vcpu->number);
		print_count(printer, COUNT_CPU_NS, vcpu->cpu_ns);
		print_count(printer, COUNT_WAIT_NS, vcpu->wait_ns);
		print_count(printer, COUNT_CYCLES, vcpu->cycles);
		print_count(printer, COUNT_INSTRUCTIONS, vcpu->instructions);
		rows_real(printer->rows, vcpu_cpi(vcpu));
	}
}

static void print_waits(const struct samples_printer *printer, const struct sample *sample)
{
	struct wait_part parts[WAIT_PARTS_MAX];
	const size_t count = sample_wait_parts(sample, parts);

	for (const struct wait_part *part = parts; part < parts + count; part++) {
		const struct sample *const holder =
			interval_sample(printer->interval, part->holder_id);

		start_row(printer, sample->tenant);
		print_count(printer, COUNT_EVENT, part->holder_id ? part->holder_id : UNKNOWN);
		rows_text(printer->rows, holder ? holder->tenant->name : NULL);
		rows_text(printer->rows, holder_kind_name(part->kind));
		print_count(printer, COUNT_WAIT_NS, part->wait_ns);
	}
}

static void print_devices(const struct samples_printer *printer, const struct sample *sample)
{
	for (size_t i = 0; i < sample->device_count; i++) {
		const struct device_io *const device = &sample->devices[i];

		start_row(printer, sample->tenant);
		rows_text(printer->rows, device->name);
		print_count(printer, COUNT_READ_BYTES, device->read_bytes);
		print_count(printer, COUNT_WRITTEN_BYTES, device->written_bytes);
		print_count(printer, COUNT_IO_REQUESTS, device->requests);
	}
}

static void print_caches(const struct samples_printer *printer, const struct sample *sample)
{
	for (size_t i = 0; i < sample->cache_count; i++) {
		const struct cache_time *const cache = &sample->caches[i];

		start_row(printer, sample->tenant);
		rows_real(printer->rows, cache->cache < 0 ? NAN : (double)cache->cache);
		print_count(printer, COUNT_CPU_NS, cache->cpu_ns);
	}
}

static void print_limits(const struct samples_printer *printer, const struct sample *sample)
{
	for (size_t i = 0; i < sample->limit_count; i++) {
		start_row(printer, sample->tenant);
		rows_text(printer->rows, sample->limits[i].cgroup);
		rows_text(printer->rows, sample->limits[i].file);
		rows_text(printer->rows, sample->limits[i].value);
	}
}

static void print_tenant(const struct samples_printer *printer, const struct sample *sample)
{
	struct rows *const rows = printer->rows;
	char *const cpus = trace_header_cpus_text(printer->header, sample->places);

	start_row(printer, sample->tenant);
	for (enum count kind = 0; kind < COUNT_APPENDED; kind++)
		print_count(printer, kind, sample->counts[kind]);
	rows_real(rows, sample_cost(sample, METRIC_CPI));
	rows_real(rows, sample->vcpu_count ? (double)sample->vcpu_count : NAN);
	rows_real(rows, sample_vcpu_cpi(sample));
	rows_real(rows, sample->counted ? sample->counted : NAN);
	rows_text(rows, cpus);
	for (size_t i = 0; i < printer->header->event_count; i++)
		print_count(printer, COUNT_EVENT, sample->counts[COUNT_EVENT + i]);
	rows_text(rows, sample->process);
	print_wait_length(printer, sample_wait_quantile(sample, 0.99));
	for (enum count kind = COUNT_APPENDED; kind < COUNT_EVENT; kind++)
		print_count(printer, kind, sample->counts[kind]);
	free(cpus);
}

static const struct row_spec {
	const char *key;
	void (*print)(const struct samples_printer *printer, const struct sample *sample);
	const struct column *columns;
	size_t column_count;
} row_specs[ROW_KINDS] = {
	[ROWS_OF_TENANTS] = { "samples", print_tenant, NULL, 0 },
	[ROWS_OF_VCPUS] = { "vcpus", print_vcpus, vcpu_columns, COUNT_OF(vcpu_columns) },
	[ROWS_OF_WAITS] = { "waits", print_waits, wait_columns, COUNT_OF(wait_columns) },
	[ROWS_OF_DEVICES] = { "devices", print_devices, device_columns, COUNT_OF(device_columns) },
	[ROWS_OF_CACHES] = { "caches", print_caches, cache_columns, COUNT_OF(cache_columns) },
	[ROWS_OF_LIMITS] = { "limits", print_limits, limit_columns, COUNT_OF(limit_columns) },
};

static void add_columns(struct samples_printer *printer, const struct column *columns, size_t count)
{
	for (size_t i = 0; i < count; i++)
		*APPEND(printer->columns, printer->column_count) = columns[i];
}

static struct column count_column(enum count kind)
{
	const struct count_spec *const spec = &count_specs[kind];

	return (struct column){ spec->key, spec->heading, COLUMN_NUMBER, spec->is_time ? 3 : 0 };
}

static void add_tenant_columns(struct samples_printer *printer)
{
	for (enum count kind = 0; kind < COUNT_APPENDED; kind++)
		*APPEND(printer->columns, printer->column_count) = count_column(kind);
	add_columns(printer, detail_columns, COUNT_OF(detail_columns));
	for (size_t i = 0; i < printer->header->event_count; i++) {
		const char *const name = printer->header->event_names[i];

		add_columns(printer, &(struct column){ name, name, COLUMN_NUMBER, 0 }, 1);
	}
	add_columns(printer, appended_columns, COUNT_OF(appended_columns));
	for (enum count kind = COUNT_APPENDED; kind < COUNT_EVENT; kind++)
		*APPEND(printer->columns, printer->column_count) = count_column(kind);
}

static json_t *json_seconds(int64_t ns)
{
	return ns == UNKNOWN ? json_null() : json_real(seconds_of(ns));
}

static json_t *describe(const struct trace_header *header, const struct interval *total)
{
	json_t *const facts =
		json_pack("{s:s?, s:o, s:o}", "metric", metric_name(header->metric), "host_type",
			  json_text(header->host_type), "host_name", json_text(header->host_name));

	if (total) {
		json_object_set_new(facts, "seconds", json_seconds(total->duration_ns));
		json_object_set_new(facts, "lost_seconds", json_seconds(total->lost_ns));
		json_object_set_new(facts, "stolen_seconds", json_seconds(total->stolen_ns));
	}
	return facts;
}

struct samples_printer *samples_begin(const struct samples_view *view,
				      const struct trace_header *header)
{
	struct samples_printer *const printer = xcalloc(1, sizeof(*printer));
	const struct row_spec *const spec = &row_specs[view->kind];
	const bool of_tenants = view->kind == ROWS_OF_TENANTS;

	*printer = (struct samples_printer){ .view = *view, .header = header };
	if (!view->total)
		add_columns(printer, when_columns, COUNT_OF(when_columns));
	add_columns(printer, who_columns, COUNT_OF(who_columns));
	add_columns(printer, spec->columns, spec->column_count);
	if (of_tenants)
		add_tenant_columns(printer);
	printer->rows =
		rows_begin(stdout, view->format,
			   &(struct rows_layout){ printer->columns, printer->column_count,
						  of_tenants && view->total ? "tenants" : spec->key,
						  describe(header, view->total) });
	return printer;
}

void samples_end(struct samples_printer *printer)
{
	rows_end(printer->rows);
	free(printer->columns);
	free(printer);
}

void samples_print(struct samples_printer *printer, const struct interval *interval)
{
	if (printer->view.format == FORMAT_TEXT)
		snprintf(printer->time, sizeof(printer->time), "%.3f",
			 seconds_of(interval->start_ns));
	else
		number_text(seconds_of(interval->start_ns), printer->time);
	printer->interval = interval;
	for (size_t i = 0; i < interval->sample_count; i++)
		if (tenant_matches(interval->samples[i].tenant, printer->view.tenant))
			row_specs[printer->view.kind].print(printer, &interval->samples[i]);
}
