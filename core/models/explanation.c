#include "core/base/memory.h"
#include "core/base/order.h"
#include "core/models/model.h"

#define ROUNDING 1e-12

json_t *numbers_to_json(const double *values, size_t count)
{
    json_t *array = json_array();
    for (size_t k = 0; k < count; k++)
        json_array_append_new(array, isfinite(values[k]) ? json_real(values[k]) : json_null());
    return array;
}

static json_t *add_to_part(json_t *part, const double *values, size_t steps)
{
    json_t *sums = json_object_get(part, "values");
    for (size_t step = 0; step < steps; step++)
        json_real_set(json_array_get(sums, step), json_real_value(json_array_get(sums, step)) + values[step]);
    return part;
}

json_t *explain_part(const Explanation *explanation, size_t position, const char *name, const double *values)
{
    json_t *entry = explanation->accounts[position].entry;
    if (!json_object_get(entry, "parts"))
        json_object_set_new(entry, "parts", json_array());
    json_t *parts = json_object_get(entry, "parts");
    for (size_t p = 0; p < json_array_size(parts); p++) {
        json_t *earlier = json_array_get(parts, p);
        if (json_object_get(earlier, "share") &&
            g_str_equal(json_string_value(json_object_get(earlier, "name")), name))
            return add_to_part(earlier, values, explanation->steps);
    }
    json_t *part =
        json_pack("{ss sn so}", "name", name, "share", "values", numbers_to_json(values, explanation->steps));
    return json_array_append_new(parts, part) == 0 ? part : NULL;
}

void explain_difference(const Explanation *explanation, size_t position, const char *name, const double *with,
                        const double *without)
{
    g_autofree double *values = g_new(double, explanation->steps);
    for (size_t step = 0; step < explanation->steps; step++) {
        /* Rounding must not take a share of a forecast that hardly moves. */
        double difference = with[step] - without[step];
        values[step] = fabs(difference) > ROUNDING * fabs(with[step]) ? difference : 0;
    }
    explain_part(explanation, position, name, values);
}

static void add_level(const Explanation *explanation, size_t position, const char *name, double level)
{
    g_autofree double *values = g_new(double, explanation->steps);
    for (size_t step = 0; step < explanation->steps; step++)
        values[step] = level;
    json_object_del(explain_part(explanation, position, name, values), "share");
}

void explain_level(const Explanation *explanation, size_t position, double level)
{
    add_level(explanation, position, "level", level);
}

double explain_last_value(const Explanation *explanation, size_t position)
{
    Origin last;
    if (!origin_rewind(&explanation->origins[position], &last))
        return 0;
    double value = last.track->values[last.index - last.track->first];
    add_level(explanation, position, "last value", value);
    return value;
}

void explain_change_as(const Explanation *explanation, size_t position, const char *name, const double *point)
{
    g_autofree double *change = g_new(double, explanation->steps);
    double last = explain_last_value(explanation, position);
    for (size_t step = 0; step < explanation->steps; step++)
        change[step] = point[step] - last;
    explain_part(explanation, position, name, change);
}

/* The sum of its absolute values; 0 for a level. */
static double part_size(const json_t *part)
{
    const json_t *values = json_object_get(part, "share") ? json_object_get(part, "values") : NULL;
    double size = 0;
    for (size_t step = 0; step < json_array_size(values); step++)
        size += fabs(json_number_value(json_array_get(values, step)));
    return size;
}

void explain_shares(json_t *entry)
{
    json_t *parts = json_object_get(entry, "parts"), *part;
    size_t p;
    double total = 0;
    json_array_foreach (parts, p, part)
        total += part_size(part);
    json_array_foreach (parts, p, part)
        if (json_object_get(part, "share"))
            json_object_set_new(part, "share", json_real(isnormal(total) ? part_size(part) / total : 0));
}

void explain_in_words(const Explanation *explanation, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *words = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    const char *before = json_string_value(json_object_get(explanation->whole, "summary"));
    json_object_set_new(explanation->whole, "summary",
                        before ? json_sprintf("%s %s", before, words) : json_string(words));
}

static void introduce(const Fitted *model, const Explanation *explanation)
{
    const Layout *layout = explanation->panel->layout;
    const char *summary = model->kind->summary;
    unsigned reads = model_reads(model);
    bool has_fields = (reads & USES_PAST_COVARIATES) && layout->channel_count > 1;
    bool has_known = (reads & USES_KNOWN_COVARIATES) && layout->known_count > 0;
    bool has_documents = (reads & USES_DOCUMENTS) && explanation->panel->embedding_width > 0;
    const char *whose = reads & USES_ALL_SERIES ? "all series together"
                        : has_fields            ? "each series and of its item's other fields"
                                                : "each series";
    json_object_set_new(explanation->whole, "kind", json_string(model->kind->name));
    explain_in_words(explanation, "%c%s%s It reads up to the last %zu steps of %s%s%s.",
                     g_ascii_toupper(*summary), summary + 1, g_str_has_suffix(summary, ".") ? "" : ".",
                     model_lookback(model), whose,
                     has_known ? ", and the known covariates over the horizon" : "",
                     has_documents ? ", and documents" : "");
    json_object_set_new(explanation->whole, "lookback", json_integer((json_int_t)model_lookback(model)));
    json_object_set_new(explanation->whole, "params", model_describe(model));
}

static int64_t index_of(const void *origins, size_t position)
{
    return ((const Origin *)origins)[position].index;
}

bool model_explain(const Fitted *model, const Explanation *explanation, GError **error)
{
    g_autofree Ranked *order = order_by_key(explanation->count, index_of, explanation->origins, error);
    g_autofree Origin *origins = TRY_NEW(Origin, explanation->count, error);
    g_autofree Account *accounts = TRY_NEW(Account, explanation->count, error);
    if (!order || !origins || !accounts)
        return false;
    Explanation answered = *explanation;
    answered.origins = origins;
    answered.accounts = accounts;
    answered.count = 0;
    for (size_t o = 0; o < explanation->count; o++) {
        Account account = explanation->accounts[order[o].position];
        if (!account.point || isnan(account.point[0]))
            continue;
        origins[answered.count] = explanation->origins[order[o].position];
        accounts[answered.count++] = account;
    }
    introduce(model, &answered);
    if (model->kind->explain && !model->kind->explain(model->state, &answered, error))
        return false;
    for (size_t o = 0; o < answered.count; o++)
        if (!json_object_get(accounts[o].entry, "parts"))
            explain_change(&answered, o, accounts[o].point);
    return true;
}
