libforecastd_a_SOURCES += \
	core/base/archive.c core/base/archive.h \
	core/base/error.c core/base/error.h \
	core/base/memory.c core/base/memory.h \
	core/base/random.h \
	core/base/simd.h \
	core/base/statistics.c core/base/statistics.h \
	core/base/work.h \
	core/compose/auto.c core/compose/auto.h \
	core/compose/candidates.c core/compose/candidates.h \
	core/compose/contest.c core/compose/contest.h \
	core/compose/evaluation.c core/compose/evaluation.h \
	core/compose/forecast.c core/compose/forecast.h \
	core/compose/forecast_request.c core/compose/forecast_request.h \
	core/compose/json_values.c core/compose/json_values.h \
	core/compose/kinds.c core/compose/kinds.h \
	core/compose/outlook.c core/compose/outlook.h \
	core/compose/params.c core/compose/params.h \
	core/compose/path_summary.c core/compose/path_summary.h \
	core/compose/plan.c core/compose/plan.h \
	core/compose/promotion.c core/compose/promotion.h \
	core/compose/report.c core/compose/report.h \
	core/compose/resolve.c core/compose/resolve.h \
	core/compose/retrain.c core/compose/retrain.h \
	core/compose/spec.c core/compose/spec.h \
	core/compose/train.c core/compose/train.h \
	core/compose/trial.c \
	core/compose/version.c core/compose/version.h \
	core/compose/version_parts.h \
	core/evaluate/backtest.c core/evaluate/backtest.h \
	core/evaluate/blend.c core/evaluate/blend.h \
	core/evaluate/calibration.c core/evaluate/calibration.h \
	core/evaluate/copula.c core/evaluate/copula.h \
	core/evaluate/factors.c core/evaluate/factors.h \
	core/evaluate/paths.c core/evaluate/paths.h \
	core/evaluate/scores.c core/evaluate/scores.h \
	core/evaluate/shape.c core/evaluate/shape.h \
	core/evaluate/spread.c core/evaluate/spread.h \
	core/evaluate/totals.h \
	core/evaluate/totals_over_series.c \
	core/evaluate/totals_over_time.c \
	core/models/linear/linear.c core/models/linear/linear.h \
	core/models/linear/map.c core/models/linear/map.h \
	core/models/linear/moments.c core/models/linear/moments.h \
	core/models/linear/ridge.c core/models/linear/ridge.h \
	core/models/linear/search.c \
	core/models/local/local.c core/models/local/local.h \
	core/models/marginal.c core/models/marginal.h \
	core/models/model.c core/models/model.h \
	core/models/seasonal_naive.c core/models/seasonal_naive.h \
	core/series/gaps.c core/series/gaps.h \
	core/series/holdout.c core/series/holdout.h \
	core/series/layout.c core/series/layout.h \
	core/series/origin.c \
	core/series/panel.c core/series/panel.h \
	core/series/seasons.c core/series/seasons.h \
	core/series/selection.c core/series/selection.h \
	core/series/snapshot.c core/series/snapshot.h \
	core/series/track.c core/series/track.h

libtestsupport_a_SOURCES += tests/support/check.h tests/support/made_up.c tests/support/made_up.h

check_PROGRAMS += \
	tests/base/test_statistics \
	tests/compose/test_auto \
	tests/compose/test_forecast_entries \
	tests/compose/test_kinds \
	tests/compose/test_spec \
	tests/compose/test_train \
	tests/evaluate/test_blend \
	tests/evaluate/test_marginal \
	tests/evaluate/test_uncertainty \
	tests/models/test_boosted \
	tests/models/test_linear \
	tests/series/test_panel
THREADED_TESTS += tests/compose/test_kinds
