/* A checksum against accidents, not against forgery. Files keep it, so it must never change. */
#pragma once

#include <endian.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* A change to one value always changes the result. */
static inline uint64_t checksum_step(uint64_t checksum, int64_t value)
{
	return ((checksum << 23 | checksum >> 41) ^ (uint64_t)value) * UINT64_C(0x9e3779b97f4a7c15);
}

static inline uint64_t checksum_bytes(uint64_t checksum, const void *bytes, size_t size)
{
	for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
		uint64_t word = 0;

		memcpy(&word, (const char *)bytes + at,
		       size - at < sizeof(word) ? size - at : sizeof(word));
		checksum = checksum_step(checksum, (int64_t)le64toh(word));
	}
	return checksum_step(checksum, (int64_t)size);
}
