#include "user/service/endpoint.h"

#include <microhttpd.h>
#include <netdb.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "user/base/memory.h"

#define CONNECTIONS_MAX 256U
#define SILENCE_MAX_S 10U
#define METRICS_TYPE "text/plain; version=0.0.4; charset=utf-8"

struct endpoint {
	int socket; /* Until the daemon takes it. */
	char *url;
	struct MHD_Daemon *daemon;
	pthread_mutex_t lock; /* Over the rest. */
	void (*print)(const void *view, FILE *stream);
	const void *view;
	struct MHD_Response *page; /* Or NULL. Clients that still read it keep it alive. */
};

static bool is_port(const char *text)
{
	return *text && !text[strspn(text, "0123456789")] && strtoul(text, NULL, 10) <= UINT16_MAX;
}

static int resolve(const char *address, struct addrinfo **out, struct error *error)
{
	const struct addrinfo hints = { .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV };
	const char *const colon = strrchr(address, ':'), *const port = colon ? colon + 1 : address;
	const int length = colon ? (int)(colon - address) : 0;
	const bool bracketed = length > 2 && *address == '[' && colon[-1] == ']';
	char *host;
	int code;

	if (!is_port(port) || (!bracketed && memchr(address, ':', length)))
		return fail(error, -EINVAL,
			    "cannot listen on '%s'; write ADDRESS:PORT, or [::1]:PORT", address);
	host = xasprintf("%.*s", length - 2 * bracketed, address + bracketed);
	code = getaddrinfo(*host ? host : "127.0.0.1", port, &hints, out);
	free(host);
	if (code)
		return fail(error, -EINVAL,
			    "cannot listen on '%s': %s; give an address of this host", address,
			    gai_strerror(code));
	return 0;
}

static char *url_of(int socket)
{
	struct sockaddr_storage bound;
	socklen_t size = sizeof(bound);
	char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";

	getsockname(socket, (struct sockaddr *)&bound, &size);
	getnameinfo((struct sockaddr *)&bound, size, host, sizeof(host), port, sizeof(port),
		    NI_NUMERICHOST | NI_NUMERICSERV);
	return xasprintf(strchr(host, ':') ? "http://[%s]:%s/metrics" : "http://%s:%s/metrics",
			 host, port);
}

int endpoint_open(const char *address, struct endpoint **out, struct error *error)
{
	struct addrinfo *found;
	int fd, err = resolve(address, &found, error);

	if (err)
		return err;
	fd = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) ||
	    bind(fd, found->ai_addr, found->ai_addrlen) || listen(fd, SOMAXCONN))
		err = fail(error, last_error(), "cannot listen on %s: %m; choose another with %s",
			   address, setting_name(error, SETTING_LISTEN));
	freeaddrinfo(found);
	if (err) {
		if (fd >= 0)
			close(fd);
		return err;
	}
	*out = xcalloc(1, sizeof(**out));
	**out = (struct endpoint){ .socket = fd,
				   .url = url_of(fd),
				   .lock = PTHREAD_MUTEX_INITIALIZER };
	return 0;
}

static void drop_page(struct endpoint *endpoint)
{
	if (endpoint->page)
		MHD_destroy_response(endpoint->page);
	endpoint->page = NULL;
}

void endpoint_close(struct endpoint *endpoint)
{
	if (!endpoint)
		return;
	if (endpoint->daemon)
		MHD_stop_daemon(endpoint->daemon);
	else
		close(endpoint->socket);
	drop_page(endpoint);
	free(endpoint->url);
	free(endpoint);
}

const char *endpoint_url(const struct endpoint *endpoint)
{
	return endpoint->url;
}

static enum MHD_Result send_page(struct endpoint *endpoint, struct MHD_Connection *connection)
{
	enum MHD_Result result;

	pthread_mutex_lock(&endpoint->lock);
	if (!endpoint->page) {
		char *text;
		size_t size;
		FILE *const stream = xmemstream(&text, &size);

		__fsetlocking(stream, FSETLOCKING_BYCALLER); /* It takes many small writes. */
		endpoint->print(endpoint->view, stream);
		fclose(stream);
		endpoint->page = MHD_create_response_from_buffer(size, text, MHD_RESPMEM_MUST_FREE);
		MHD_add_response_header(endpoint->page, MHD_HTTP_HEADER_CONTENT_TYPE, METRICS_TYPE);
	}
	result = MHD_queue_response(connection, MHD_HTTP_OK, endpoint->page);
	pthread_mutex_unlock(&endpoint->lock);
	return result;
}

static enum MHD_Result send_directions(struct MHD_Connection *connection, unsigned status)
{
	static char text[] = "This is cotenant. GET /metrics has the metrics.\n";
	struct MHD_Response *const response =
		MHD_create_response_from_buffer(strlen(text), text, MHD_RESPMEM_PERSISTENT);
	enum MHD_Result result;

	MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, "text/plain");
	MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");
	result = MHD_queue_response(connection, status, response);
	MHD_destroy_response(response);
	return result;
}

/* NOLINTBEGIN(readability-non-const-parameter, misc-unused-parameters): the library's prototype. */
static enum MHD_Result answer(void *endpoint, struct MHD_Connection *connection, const char *path,
			      const char *method, const char *version __attribute__((unused)),
			      const char *body __attribute__((unused)),
			      size_t *body_size __attribute__((unused)),
			      void **state __attribute__((unused)))
/* NOLINTEND(readability-non-const-parameter, misc-unused-parameters) */
{
	if (strcmp(method, MHD_HTTP_METHOD_GET) && strcmp(method, MHD_HTTP_METHOD_HEAD))
		return send_directions(connection, MHD_HTTP_METHOD_NOT_ALLOWED);
	if (!strcmp(path, "/metrics"))
		return send_page(endpoint, connection);
	return send_directions(connection, strcmp(path, "/") ? MHD_HTTP_NOT_FOUND : MHD_HTTP_OK);
}

int endpoint_start(struct endpoint *endpoint, void (*print)(const void *view, FILE *stream),
		   const void *view, struct error *error)
{
	sigset_t all, usual;

	endpoint->print = print;
	endpoint->view = view;
	/* The new thread inherits the mask, so signals wake the one that waits for them. */
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &usual);
	endpoint->daemon = MHD_start_daemon(
		MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL, answer, endpoint,
		MHD_OPTION_LISTEN_SOCKET, endpoint->socket, MHD_OPTION_CONNECTION_LIMIT,
		CONNECTIONS_MAX, MHD_OPTION_CONNECTION_TIMEOUT, SILENCE_MAX_S, MHD_OPTION_END);
	pthread_sigmask(SIG_SETMASK, &usual, NULL);
	return endpoint->daemon ? 0
				: fail(error, last_error(), "cannot serve %s: %m", endpoint->url);
}

void endpoint_pause(struct endpoint *endpoint)
{
	pthread_mutex_lock(&endpoint->lock);
}

void endpoint_resume(struct endpoint *endpoint)
{
	drop_page(endpoint);
	pthread_mutex_unlock(&endpoint->lock);
}
