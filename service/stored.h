/* The JSON texts that the service keeps in storage's records. Pure.
 *
 *   a model's spec       the canonical spec
 *   a version's spec     {"stated": the canonical spec, "resolved": the same with the defaults it chose}
 *   a backtest's request {"folds": 3}
 *   a job's result       {"reason": "...", "out_of_time": false, "lightened": false}; a backtest has "report"
 *                        for "reason"
 */
#pragma once

#include "core/compose/spec.h"
#include "core/compose/version.h"
#include "storage/jobs.h"

/* Takes the reference to `json`. The text is freed with g_free. */
char *stored_text(json_t *json);
/* A new reference; JSON's null for NULL, or for a text that is damaged. */
json_t *stored_json(const char *text);

Spec *stored_spec_parse(const char *text, GError **error);
/* Whether a model's stored spec says the same as `spec`, however an earlier release spelt it. */
bool stored_spec_equals(const char *text, const Spec *spec);

char *stored_version_spec(const Spec *spec, const Version *version);
json_t *stored_resolved_spec(const VersionRecord *record);
/* Whether the version was trained on this spec. When to retrain has no bearing on that. */
bool stored_version_follows(const VersionRecord *record, const Spec *spec);

char *stored_backtest_request(size_t folds);
/* 0 for a training. */
size_t stored_folds(const JobRecord *record);
