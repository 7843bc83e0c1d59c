/* Prometheus remote write 1.0: a WriteRequest in protobuf, compressed as one snappy block. */
#pragma once

#include "api/feeds/batch.h"

/* Fails if the body as a whole cannot be read, or would be longer than `most_bytes` once decompressed. */
bool remote_write_read(const char *body, size_t size, size_t most_bytes, FeedBatch *batch, GError **error);

/* What Prometheus' conventions make of a metric's name. */
FedKind remote_write_kind_by_name(LabelText name);
