#include "api/model_metrics.h"

#include "api/formats/metric.h"
#include "service/ledger.h"

#define FIGURE(name, member, help) \
    { \
        "forecastd_model_" name, offsetof(LedgerFigures, member), false, help \
    }
#define AGE(name, member, help) \
    { \
        "forecastd_model_" name, offsetof(LedgerFigures, member), true, help \
    }
#define RECENT ", over the newest " G_STRINGIFY(LEDGER_RECENT_STEPS) " steps that were scored."

static const struct {
    const char *name;
    size_t offset;
    bool is_age;
    const char *help;
} metrics[] = {
    FIGURE("mae", recent.mae, "Mean absolute error" RECENT),
    FIGURE("mase", recent.mase, "Mean absolute scaled error" RECENT),
    FIGURE("wql", recent.wql, "Weighted quantile loss" RECENT),
    FIGURE("bias", recent.bias, "Mean of the median less the actual" RECENT),
    FIGURE("coverage", recent.coverage, "Share of actuals inside the 80% band" RECENT),
    FIGURE("scored_points", recent_points, "Forecasts of any series and lead" RECENT),
    FIGURE("backtest_mae", promised.mae, "Mean absolute error in the active version's report."),
    FIGURE("backtest_mase", promised.mase, "Mean absolute scaled error in that report."),
    FIGURE("backtest_wql", promised.wql, "Weighted quantile loss in that report."),
    FIGURE("backtest_coverage", promised.coverage, "Coverage of the 80% band in that report."),
    FIGURE("actuals_total", actuals, "Actuals that were held against a forecast."),
    FIGURE("anomalies_total", anomalies, "Those that fell outside its 99% band."),
    FIGURE("drifting", drifting, "1 while the active version's error is clearly above the expected one."),
    FIGURE("error_ratio", error_ratio, "Its recent error over the expected one."),
    FIGURE("band_factor", widening, "By how much recalibration stretches its bands, one step ahead."),
    AGE("data_age_seconds", newest, "From the time of the newest point that the model covers to now."),
    FIGURE("step_seconds", step_seconds, "The mean length of the model's step, closed time included."),
    FIGURE("version", version, "The number of the active version."),
    AGE("version_age_seconds", version_created, "Since the active version was trained."),
    FIGURE("training_failures", training_failures, "Trainings that have failed in a row."),
    FIGURE("ledger_bytes", bytes, "What the model's past forecasts count for against ledger-size."),
};

/* A model's name needs no escaping. */
void model_metrics_write(Output *text, Service *service)
{
    g_autoptr(GArray) models = service_ledger_figures(service);
    double now = (double)g_get_real_time();
    for (size_t k = 0; k < G_N_ELEMENTS(metrics) && models->len; k++) {
        metric_describe(text, metrics[k].name, metrics[k].help);
        for (size_t m = 0; m < models->len; m++) {
            const LedgerFigures *figures = &g_array_index(models, LedgerFigures, m);
            double value = G_STRUCT_MEMBER(double, figures, metrics[k].offset);
            if (isfinite(value))
                output_printf(text, "%s{model=\"%s\"} %.15g\n", metrics[k].name, figures->model,
                              metrics[k].is_age ? (now - value) / G_USEC_PER_SEC : value);
        }
    }
}
