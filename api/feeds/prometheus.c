/* The endpoint of Prometheus remote write. */
#include "api/endpoints.h"
#include "api/feeds/delivery.h"
#include "api/feeds/remote_write.h"

/* Version 2.0 names its message in the Content-Type, and would read here as an empty request of 1.0. */
static bool check_version(const Request *request, GError **error)
{
    const char *type = request_header(request, "Content-Type");
    const char *encoding = request_header(request, "Content-Encoding");
    if (type && strstr(type, "proto=") && !strstr(type, "prometheus.WriteRequest"))
        return FAIL(error, ERROR_UNSUPPORTED_MEDIA,
                    "this call takes remote write 1.0; set protobuf_message to prometheus.WriteRequest");
    return !encoding || g_ascii_strcasecmp(encoding, "snappy") == 0 ||
           FAIL(error, ERROR_UNSUPPORTED_MEDIA, "this call takes the Content-Encoding snappy, not \"%s\"",
                encoding);
}

static bool post_samples(Request *request, GError **error)
{
    size_t size;
    const char *body = g_bytes_get_data(request_body(request), &size);
    g_autoptr(FeedBatch) batch = feed_batch_new(g_get_real_time());
    return check_version(request, error) &&
           remote_write_read(body, size, request_body_limit(request), batch, error) &&
           feed_deliver(request, request_name(request), batch, error);
}

const Endpoint remote_write_endpoint = {.handle = post_samples, .lane = LANE_WRITE};
