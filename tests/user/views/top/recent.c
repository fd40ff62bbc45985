#include "user/views/top/recent.h"

#include "tests/support/support.h"

static void add(struct recent *recent, struct tenant *tenant, int64_t start_ns)
{
	struct vcpu vcpu = { .cpu_ns = start_ns };
	struct sample sample = { .tenant = tenant, .vcpus = &vcpu, .vcpu_count = 1 };

	recent_add(recent, &(struct interval){
				   .start_ns = start_ns, .samples = &sample, .sample_count = 1 });
}

Test(recent, an_interval_keeps_the_name_and_vcpus_that_it_came_with)
{
	struct recent *const recent = recent_new(1 << 20);
	char name[] = "old";
	struct tenant tenant = { .id = 1, .name = name, .kind = "vm" };

	add(recent, &tenant, 10);
	name[0] = 'O';
	tenant.revision++;
	add(recent, &tenant, 20);
	cr_expect_str_eq(recent_at(recent, 0)->samples->tenant->name, "old");
	cr_expect_str_eq(recent_at(recent, 1)->samples->tenant->name, "Old");
	cr_expect_eq(recent_at(recent, 0)->samples->vcpus->cpu_ns, 10);
	recent_free(recent);
}

Test(recent, an_interval_keeps_its_own_limits_devices_caches_and_process)
{
	struct recent *const recent = recent_new(1 << 20);
	const struct tenant tenant = { .id = 1, .name = "user 0", .kind = "user" };
	char text[] = "old";
	struct limit limit = { text, text, text };
	struct device_io device = { "sda", 1, 2, 3 };
	struct cache_time cache = { 0, 4 };
	struct sample sample = { &tenant,           .caches = &cache,
				 .cache_count = 1,  .devices = &device,
				 .device_count = 1, .limits = &limit,
				 .limit_count = 1,  .process = text };
	const struct sample *kept;

	recent_add(recent, &(struct interval){ .samples = &sample, .sample_count = 1 });
	text[0] = 'O';
	device.requests = cache.cpu_ns = 0;
	kept = recent_at(recent, 0)->samples;
	cr_expect_str_eq(kept->process, "old");
	cr_expect_str_eq(kept->limits->value, "old");
	cr_expect(kept->devices->requests == 3 && kept->caches->cpu_ns == 4);
	recent_free(recent);
}

Test(recent, the_oldest_go_whichever_limit_is_met)
{
	const size_t limits[] = { 0, 10000, 1 << 30 };
	struct tenant tenant = { .id = 1, .name = "web", .kind = "vm" };

	for (int i = 0; i < 3; i++) {
		struct recent *const recent = recent_new(limits[i]);
		size_t count;

		for (int64_t time = 1; time <= 9000; time++)
			add(recent, &tenant, time);
		count = recent_count(recent);
		cr_assert(count >= 1 && count <= 4096 &&
			  (count - 1) * sizeof(struct sample) <= limits[i]);
		cr_expect_eq(recent_at(recent, count - 1)->start_ns, 9000);
		cr_expect_eq(recent_at(recent, 0)->start_ns, 9001 - (int64_t)count);
		cr_expect_str_eq(recent_at(recent, 0)->samples->tenant->name, "web");
		recent_free(recent);
	}
}
