/* A exported in Prometheus's text format. docs/reference/views.md lists the series. */
#pragma once

#include <stdio.h>

#include "user/service/exported_tenants.h"

enum tracing {
	TRACING_OFF,
	TRACING_ON,
	TRACING_FAILED,
};

struct prometheus_view {
	const struct exported_tenants *exported;
	bool vcpus;
	enum tracing tracing;
};

/* Of a struct prometheus_view, for endpoint_start(). */
void prometheus_print(const void *prometheus_view, FILE *stream);
