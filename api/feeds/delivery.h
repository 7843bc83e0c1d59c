/* What the endpoints of both protocols share: storing a batch, the answer, and the counts for /metrics. */
#pragma once

#include "api/feeds/batch.h"
#include "api/formats/output.h"
#include "api/server/request.h"

/* Answers 204, or 400 if a part was refused, once the rest is durable. No sender repeats a 400. */
bool feed_deliver(Request *request, const char *dataset, FeedBatch *batch, GError **error);
/* Answers with the problem document of an error below 500, with the members that InfluxDB's clients show. It
 * hands any other error on. Takes `failure`. */
bool feed_reply_failure(Request *request, GError *failure, GError **error);

void feed_write_metrics(Output *text);
