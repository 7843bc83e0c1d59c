#include "service/stored.h"

#include "core/base/json_text.h"

char *stored_text(json_t *json)
{
    char *text = json_text(json);
    json_decref(json);
    return text;
}

json_t *stored_json(const char *text)
{
    json_t *json = text ? json_loads(text, 0, NULL) : NULL;
    return json ? json : json_null();
}

Spec *stored_spec_parse(const char *text, GError **error)
{
    json_auto_t *json = stored_json(text);
    return spec_parse(json, error);
}

static bool same_spec(const json_t *stored, const Spec *spec, bool whatever_the_schedule)
{
    g_autoptr(Spec) parsed = stored ? spec_parse(stored, NULL) : NULL;
    if (!parsed)
        return false;
    if (whatever_the_schedule)
        parsed->retrain = spec->retrain;
    json_auto_t *a = spec_to_json(parsed);
    json_auto_t *b = spec_to_json(spec);
    return json_equal(a, b);
}

bool stored_spec_equals(const char *text, const Spec *spec)
{
    json_auto_t *json = stored_json(text);
    return same_spec(json, spec, false);
}

char *stored_version_spec(const Spec *spec, const Version *version)
{
    return stored_text(
        json_pack("{s:o, s:o?}", "stated", spec_to_json(spec), "resolved", version_resolved_spec(version)));
}

json_t *stored_resolved_spec(const VersionRecord *record)
{
    json_auto_t *json = stored_json(record->spec);
    return json_incref(json_object_get(json, "resolved"));
}

bool stored_version_follows(const VersionRecord *record, const Spec *spec)
{
    json_auto_t *json = stored_json(record->spec);
    return same_spec(json_object_get(json, "stated"), spec, true);
}

char *stored_backtest_request(size_t folds)
{
    return stored_text(json_pack("{s:I}", "folds", (json_int_t)folds));
}

size_t stored_folds(const JobRecord *record)
{
    json_auto_t *json = stored_json(record->request);
    return json_integer_value(json_object_get(json, "folds"));
}
