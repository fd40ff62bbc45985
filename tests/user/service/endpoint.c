#include "user/service/endpoint.h"

#include <arpa/inet.h>
#include <errno.h>
#include <unistd.h>

#include "tests/user/service/exporter.h"

#define GET_METRICS "GET /metrics HTTP/1.0\r\n\r\n"

static const struct trace_header header;
static struct exported_tenants *exported;
static struct prometheus_view view;
static struct endpoint *endpoint;

static void set_up(void)
{
	view.exported = exported = exported_tenants_new(&header, NULL, EXPIRE_S * NS_PER_S);
	cr_assert_eq(endpoint_open("0", &endpoint, ERROR), 0);
	cr_assert_eq(endpoint_start(endpoint, prometheus_print, &view, ERROR), 0);
}

static void tear_down(void)
{
	endpoint_close(endpoint);
	exported_tenants_free(exported);
}

TestSuite(endpoint, .init = set_up, .fini = tear_down);

static unsigned port(void)
{
	return strtoul(strrchr(endpoint_url(endpoint), ':') + 1, NULL, 10);
}

/* Its window is small, so the server cannot leave a large page with the kernel. */
static int client(const char *request)
{
	const struct sockaddr_in address = { .sin_family = AF_INET,
					     .sin_port = htons(port()),
					     .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	const int fd = socket(AF_INET, SOCK_STREAM, 0);

	cr_assert_eq(setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &(int){ 4096 }, sizeof(int)), 0);
	cr_assert_eq(connect(fd, (const struct sockaddr *)&address, sizeof(address)), 0);
	cr_assert_eq(write(fd, request, strlen(request)), (ssize_t)strlen(request));
	return fd;
}

static void expect_answer(int fd, const char *part)
{
	char start[1024] = "";

	cr_assert_gt(recv(fd, start, sizeof(start) - 1, MSG_WAITALL), 0);
	cr_expect(strstr(start, part), "no %s in: %s", part, start);
	close(fd);
}

static void publish(uint32_t tenants)
{
	endpoint_pause(endpoint);
	add_load(exported, 1, tenants);
	endpoint_resume(endpoint);
}

Test(endpoint, a_bare_port_is_on_loopback_and_only_metrics_are_served)
{
	cr_expect(strstr(endpoint_url(endpoint), "http://127.0.0.1:"));
	expect_answer(client(GET_METRICS), "Content-Type: text/plain; version=0.0.4");
	expect_answer(client("GET / HTTP/1.0\r\n\r\n"), "/metrics");
	expect_answer(client("GET /other HTTP/1.0\r\n\r\n"), " 404 ");
	expect_answer(client("POST /metrics HTTP/1.0\r\n\r\n"), " 405 ");
}

Test(endpoint, stalled_clients_hold_up_neither_the_monitor_nor_other_clients)
{
	const int silent = client(""), halfway = client("GET /met");
	int deaf;

	publish(EXPORTED_TENANTS_MAX);
	deaf = client(GET_METRICS);
	cr_assert_eq(recv(deaf, &(char){ 0 }, 1, 0), 1);
	publish(1);
	expect_answer(client(GET_METRICS), "\ncotenant_monitor_intervals_total 2\n");
	expect_answer(deaf, "\ncotenant_monitor_intervals_total 1\n");
	close(silent);
	close(halfway);
}

Test(endpoint, a_bad_or_busy_address_is_refused)
{
	const char *const bad[] = { "", "127.0.0.1", "127.0.0.1:", ":65536", ":-1", "::1:80" };
	char *const taken = xasprintf(":%u", port());
	struct endpoint *other;

	for (size_t i = 0; i < COUNT_OF(bad); i++)
		cr_expect_eq(endpoint_open(bad[i], &other, ERROR), -EINVAL, "%s", bad[i]);
	cr_expect_eq(endpoint_open(taken, &other, ERROR), -EADDRINUSE);
	expect_message("choose another with --listen");
	free(taken);
}
