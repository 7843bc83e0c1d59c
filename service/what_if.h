/* What a request needs before it can lay its own data over a model's. All block, and fail as
 * service_forecast does where there is no such version. */
#pragma once

#include "core/series/overlay.h"
#include "service/forecasts.h"

/* A new string: the name of the dataset that this version reads. */
char *service_model_dataset(Service *service, const char *model, int64_t version, GError **error);
/* Embeds a table of documents as the version's dataset would. ERROR_INVALID if it brings embeddings to a
 * dataset of texts, and ERROR_UNAVAILABLE if the embedding server fails. */
bool service_embed_overlay(Service *service, const char *model, int64_t version, Snapshot *documents,
                           GError **error);
/* overlay_review, against this version and its dataset. */
bool service_review_overlay(Service *service, const char *model, int64_t version, const Overlay *overlay,
                            GPtrArray *warnings, GError **error);
/* Whether service_embed_overlay may wait for a server. */
bool service_embeds_by_server(const Service *service);
