/* What a training leaves: the fitted model, its calibration, the layout of its data, and its report.
 * Immutable and counted, so any number of threads may forecast from it while it is being replaced. */
#pragma once

#include <jansson.h>

#include "core/base/error.h"
#include "core/series/where.h"

typedef struct Version Version;

Version *version_ref(Version *version);
void version_unref(Version *version);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Version, version_unref)

/* The bytes carry a magic, a format number and a checksum. Loading gives ERROR_DAMAGED for any others. */
GBytes *version_save(const Version *version, GError **error);
Version *version_load(GBytes *bytes, GError **error);

/* The spec's kind: `auto` stays `auto`. Of an outcome, its task. */
const char *version_kind(const Version *version);
/* The items that it covers. */
const Where *version_where(const Version *version);
/* New objects: the spec with every default resolved, and the backtest report. */
json_t *version_resolved_spec(const Version *version);
json_t *version_report(const Version *version);
