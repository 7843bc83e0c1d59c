/* Builds the bodies of Prometheus remote write. */
#pragma once

#include <glib.h>
#include <stdint.h>

enum { METRIC_COUNTER = 1, METRIC_GAUGE = 2 };

double stale_marker(void);
/* Appends a TimeSeries of one sample. `labels` are name, value, name, value... and NULL. */
void write_request_sample(GString *request, const char *const *labels, int64_t milliseconds, double value);
void write_request_metadata(GString *request, const char *family, unsigned type);
GString *write_request_compress(const char *request, size_t size);
