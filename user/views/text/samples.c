#include "user/views/text/samples.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "user/base/clock.h"
#include "user/base/memory.h"
#include "user/base/text.h"

struct samples_printer {
	struct samples_view view;
	const struct trace_header *header;
	struct column *columns;
	size_t column_count;
	struct rows *rows;
	char time[NUMBER_TEXT_SIZE]; /* The interval's, spelled once for all its rows. */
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

static void add_vcpu_columns(struct samples_printer *printer)
{
	const struct column columns[] = {
		{ "vcpu", "VCPU", COLUMN_NUMBER, 0 }, count_column(COUNT_CPU_NS),
		count_column(COUNT_WAIT_NS),          count_column(COUNT_CYCLES),
		count_column(COUNT_INSTRUCTIONS),     detail_columns[0],
	};

	add_columns(printer, columns, COUNT_OF(columns));
}

static void add_tenant_columns(struct samples_printer *printer)
{
	for (enum count kind = 0; kind < COUNT_EVENT; kind++)
		*APPEND(printer->columns, printer->column_count) = count_column(kind);
	add_columns(printer, detail_columns, COUNT_OF(detail_columns));
	for (size_t i = 0; i < printer->header->event_count; i++) {
		const char *const name = printer->header->event_names[i];

		add_columns(printer, &(struct column){ name, name, COLUMN_NUMBER, 0 }, 1);
	}
}

static json_t *json_seconds(int64_t ns)
{
	return ns == UNKNOWN ? json_null() : json_real(seconds_of(ns));
}

static json_t *describe(const struct trace_header *header, const struct interval *total)
{
	json_t *const facts = json_pack("{s:s?, s:o}", "metric", metric_name(header->metric),
					"host_type", json_text(header->host_type));

	if (total) {
		json_object_set_new(facts, "seconds", json_seconds(total->duration_ns));
		json_object_set_new(facts, "lost_seconds", json_seconds(total->lost_ns));
	}
	return facts;
}

struct samples_printer *samples_begin(const struct samples_view *view,
				      const struct trace_header *header)
{
	struct samples_printer *const printer = xcalloc(1, sizeof(*printer));
	const char *const tenants_key = view->total ? "tenants" : "samples";

	*printer = (struct samples_printer){ .view = *view, .header = header };
	if (!view->total)
		add_columns(printer, when_columns, COUNT_OF(when_columns));
	add_columns(printer, who_columns, COUNT_OF(who_columns));
	if (view->vcpus)
		add_vcpu_columns(printer);
	else
		add_tenant_columns(printer);
	printer->rows = rows_begin(stdout, view->format,
				   &(struct rows_layout){ printer->columns, printer->column_count,
							  view->vcpus ? "vcpus" : tenants_key,
							  describe(header, view->total) });
	return printer;
}

void samples_end(struct samples_printer *printer)
{
	rows_end(printer->rows);
	free(printer->columns);
	free(printer);
}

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

static void print_count(const struct samples_printer *printer, enum count kind, int64_t count)
{
	struct rows *const rows = printer->rows;

	if (count == UNKNOWN)
		rows_unknown(rows);
	else if (kind < COUNT_EVENT && count_specs[kind].is_time)
		print_seconds(printer, count);
	else
		rows_integer(rows, count);
}

static void start_row(const struct samples_printer *printer, const struct interval *interval,
		      const struct tenant *tenant)
{
	struct rows *const rows = printer->rows;

	if (!printer->view.total) {
		rows_verbatim(rows, printer->time);
		print_seconds(printer, interval->duration_ns);
		rows_text(rows, interval->phase);
	}
	rows_integer(rows, tenant->id);
	rows_text(rows, tenant->name);
	rows_text(rows, tenant->kind);
	rows_text(rows, tenant->cgroup);
	rows_text(rows, tenant->uuid);
	rows_text(rows, tenant->namespace);
}

static void print_vcpu(const struct samples_printer *printer, const struct vcpu *vcpu)
{
	struct rows *const rows = printer->rows;

	rows_integer(rows, vcpu->number);
	print_count(printer, COUNT_CPU_NS, vcpu->cpu_ns);
	print_count(printer, COUNT_WAIT_NS, vcpu->wait_ns);
	print_count(printer, COUNT_CYCLES, vcpu->cycles);
	print_count(printer, COUNT_INSTRUCTIONS, vcpu->instructions);
	rows_real(rows, vcpu_cpi(vcpu));
}

static void print_tenant(const struct samples_printer *printer, const struct sample *sample)
{
	struct rows *const rows = printer->rows;
	char *const cpus = trace_header_cpus_text(printer->header, sample->places);

	for (enum count kind = 0; kind < COUNT_EVENT; kind++)
		print_count(printer, kind, sample->counts[kind]);
	rows_real(rows, sample_cost(sample, METRIC_CPI));
	rows_real(rows, sample->vcpu_count ? (double)sample->vcpu_count : NAN);
	rows_real(rows, sample_vcpu_cpi(sample));
	rows_real(rows, sample->counted ? sample->counted : NAN);
	rows_text(rows, cpus);
	for (size_t i = 0; i < printer->header->event_count; i++)
		print_count(printer, COUNT_EVENT, sample->counts[COUNT_EVENT + i]);
	free(cpus);
}

void samples_print(struct samples_printer *printer, const struct interval *interval)
{
	if (printer->view.format == FORMAT_TEXT)
		snprintf(printer->time, sizeof(printer->time), "%.3f",
			 seconds_of(interval->start_ns));
	else
		number_text(seconds_of(interval->start_ns), printer->time);
	for (size_t i = 0; i < interval->sample_count; i++) {
		const struct sample *const sample = &interval->samples[i];

		if (!tenant_matches(sample->tenant, printer->view.tenant))
			continue;
		if (!printer->view.vcpus) {
			start_row(printer, interval, sample->tenant);
			print_tenant(printer, sample);
			continue;
		}
		for (size_t v = 0; v < sample->vcpu_count; v++) {
			start_row(printer, interval, sample->tenant);
			print_vcpu(printer, &sample->vcpus[v]);
		}
	}
}
