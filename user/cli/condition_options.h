/* The options that choose among saved results by their conditions. */
#pragma once

/* clang-format off */
#define CONDITION_OPTIONS(only) \
	{ "metric", 0, "GLOB", "Only what has this metric", .text = &(only).metric }, \
	{ "host-type", 0, "GLOB", "Only what is from this host type", .text = &(only).host_type }, \
	{ "sharing", 0, "GLOB", "Only what has this sharing", .text = &(only).sharing }
/* clang-format on */
