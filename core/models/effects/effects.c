#include "core/models/effects/effects.h"

#include <cblas.h>
#include <string.h>

#define STEPS_AT_ONCE 4096

size_t effects_term_count(const Effects *effects)
{
    size_t count = 0;
    for (size_t f = 0; f < effects->field_count; f++)
        count += effects->fields[f].count;
    return count;
}

const EffectSource *effects_source(const Effects *effects, size_t channel)
{
    for (size_t f = 0; f < effects->field_count; f++)
        for (size_t k = 0; k < effects->fields[f].count; k++)
            if (effects->fields[f].terms[k].source.channel == channel)
                return &effects->fields[f].terms[k].source;
    return NULL;
}

unsigned effects_reads(const Effects *effects)
{
    unsigned reads = 0;
    for (size_t f = 0; f < effects->field_count; f++)
        for (size_t k = 0; k < effects->fields[f].count; k++) {
            size_t channel = effects->fields[f].terms[k].source.channel;
            if (channel != EFFECT_CALENDAR)
                reads |= channel < effects->first_known ? USES_PAST_COVARIATES : USES_KNOWN_COVARIATES;
        }
    return reads;
}

size_t effects_reach(const Effects *effects)
{
    size_t reach = 0;
    for (size_t f = 0; f < effects->field_count; f++)
        for (size_t k = 0; k < effects->fields[f].count; k++)
            reach = MAX(reach, effect_term_reach(&effects->rhythm, &effects->fields[f].terms[k]));
    return reach;
}

size_t effects_record_size(const Effects *effects, const FieldEffects *field)
{
    bool needs_week = false;
    for (size_t k = 0; k < field->count; k++)
        needs_week |= field->terms[k].factor == TIMES_OTHER_DAY;
    return 1 + field->count + (needs_week ? rhythm_week(&effects->rhythm) : 0);
}

/* The pooled coefficients, in the unit and with the week of the series' own newest steps. */
static double *make_record(const SeriesEffects *series, const Origin *origin)
{
    const Rhythm *rhythm = &series->effects->rhythm;
    size_t count = series->field->count;
    Surroundings around = {series->panel, *origin,
                           .back = effect_term_reach(rhythm, &(EffectTerm){.span = 1})};
    around.back = MAX(around.back, 2 * rhythm_week(rhythm));
    g_autofree double *values = g_new(double, around.back);
    double *record = g_new(double, 1 + count + rhythm_week(rhythm));
    memcpy(record, series->field->records, (1 + count) * sizeof *record);
    record[0] = effect_target_read(rhythm, &around, values, record + 1 + count);
    return record;
}

SeriesEffects series_effects_at(const Effects *effects, const Panel *panel, const Origin *origin)
{
    static const FieldEffects none;
    const Track *track = origin->track;
    SeriesEffects series = {effects,
                            track->channel < effects->field_count ? &effects->fields[track->channel] : &none,
                            .panel = panel};
    if (series.field->count == 0)
        return series;
    size_t row = track->id < effects->track_count ? effects->rows[track->id] : 0;
    if (row > 0 && row <= series.field->series)
        series.record = series.field->records + row * effects_record_size(effects, series.field);
    else
        series.record = series.own_record = make_record(&series, origin);
    return series;
}

static void add_terms(const SeriesEffects *series, const Surroundings *around, size_t channel, double sign,
                      double *values)
{
    const FieldEffects *field = series->field;
    if (field->count == 0)
        return;
    size_t length = around->back + around->ahead;
    const double *coefficients = series->record + 1;
    g_autofree double *columns = g_new(double, (field->count * length));
    effect_terms_fill(&series->effects->rhythm, field->terms, field->count, around,
                      coefficients + field->count, columns);
    for (size_t k = 0; k < field->count; k++)
        if (channel == SIZE_MAX || channel == field->terms[k].source.channel)
            cblas_daxpy((int)length, sign * series->record[0] * coefficients[k], columns + k * length, 1,
                        values, 1);
}

void series_effects_remove(const SeriesEffects *series, const Origin *origin, size_t count, double *values)
{
    Surroundings around = {series->panel, .origin = *origin};
    for (; count > 0; count -= around.back, around.origin.index -= (int64_t)around.back) {
        around.back = MIN(count, STEPS_AT_ONCE);
        add_terms(series, &around, SIZE_MAX, -1, values + count - around.back);
    }
}

void series_effects_add(const SeriesEffects *series, const Origin *origin, size_t channel, double *values)
{
    add_terms(series, &(Surroundings){series->panel, *origin, .ahead = series->effects->rhythm.horizon},
              channel, 1, values);
}

void series_effects_clear(SeriesEffects *series)
{
    g_clear_pointer(&series->own_record, g_free);
}

void effects_copy_terms(Effects *copy, const Effects *effects)
{
    *copy = (Effects){effects->rhythm, effects->field_count, g_new0(FieldEffects, effects->field_count),
                      .first_known = effects->first_known};
    for (size_t f = 0; f < effects->field_count; f++) {
        const FieldEffects *field = &effects->fields[f];
        copy->fields[f] = (FieldEffects){
            field->count, .terms = g_memdup2(field->terms, field->count * sizeof *field->terms)};
    }
}

static void transfer_field(Archive *archive, const Effects *effects, FieldEffects *field, bool with_records)
{
    archive_size(archive, &field->count, EFFECT_MOST_TERMS);
    if (archive->loading)
        field->terms = g_new0(EffectTerm, field->count);
    for (size_t k = 0; k < field->count; k++) {
        effect_term_transfer(archive, &field->terms[k]);
        archive_require(archive, field->terms[k].factor != TIMES_OTHER_DAY || effects->rhythm.day_steps > 0);
    }
    if (field->count == 0 || !with_records)
        return;
    archive_count(archive, &field->series);
    ARCHIVE_ARRAY(archive, field->records, (field->series + 1) * effects_record_size(effects, field));
}

static void transfer(Archive *archive, Effects *effects, bool with_records)
{
    archive_count(archive, &effects->field_count);
    if (effects->field_count == 0)
        return;
    if (archive->loading)
        effects->fields = g_new0(FieldEffects, effects->field_count);
    rhythm_transfer(archive, &effects->rhythm);
    archive_size(archive, &effects->first_known, SIZE_MAX);
    for (size_t f = 0; f < effects->field_count; f++)
        transfer_field(archive, effects, &effects->fields[f], with_records);
    if (!with_records)
        return;
    archive_count(archive, &effects->track_count);
    ARCHIVE_ARRAY(archive, effects->rows, effects->track_count);
}

void effects_transfer(Archive *archive, Effects *effects)
{
    transfer(archive, effects, true);
}

void effects_transfer_terms(Archive *archive, Effects *effects)
{
    transfer(archive, effects, false);
}

void effects_clear(Effects *effects)
{
    for (size_t f = 0; f < effects->field_count; f++) {
        g_free(effects->fields[f].terms);
        g_free(effects->fields[f].records);
    }
    g_free(effects->fields);
    g_free(effects->rows);
    *effects = (Effects){0};
}
