# The lists of files that Makefile.am builds and ships.

libforecastd_a_SOURCES = \
	api/about.c api/accuracy.c api/accuracy.h api/anomalies.c api/attributes.c api/backup.c api/data.c \
	api/data.h api/datasets.c api/documents.c api/dry_run.c api/dry_run.h api/embed.h api/endpoints.h \
	api/explain.c api/features.c api/forecast.c api/forecast_query.c api/forecast_query.h \
	api/forecast_reply.c api/forecast_reply.h api/instant.c api/jobs.c api/jobs.h api/metrics.c \
	api/model_metrics.c api/model_metrics.h api/models.c api/page.c api/page.h api/points.c \
	api/predictions.c api/routes.c api/routes.h api/spec_query.c api/spec_query.h api/summary.c \
	api/summary.h api/versions.c api/what_if.c api/workers.c \
	api/feeds/batch.c api/feeds/batch.h api/feeds/delivery.c api/feeds/delivery.h api/feeds/influx.c \
	api/feeds/line_protocol.c api/feeds/line_protocol.h api/feeds/prometheus.c api/feeds/protobuf.h \
	api/feeds/remote_write.c api/feeds/remote_write.h api/feeds/telegraf_counters.c \
	api/feeds/telegraf_counters.h \
	api/formats/category_column.c api/formats/category_column.h api/formats/chart_axis.c \
	api/formats/chart_axis.h api/formats/chart_plot.c api/formats/chart_plot.h api/formats/csv_aside.c \
	api/formats/csv_aside.h api/formats/csv_layout.c api/formats/csv_layout.h api/formats/csv_line.c \
	api/formats/csv_line.h api/formats/decimal.c api/formats/decimal.h api/formats/embedding_cell.c \
	api/formats/embedding_cell.h api/formats/envelope.c api/formats/envelope.h api/formats/forecast_body.c \
	api/formats/forecast_body.h api/formats/forecast_chart.c api/formats/forecast_chart.h \
	api/formats/forecast_gauges.c api/formats/forecast_gauges.h api/formats/forecast_rows.c \
	api/formats/forecast_rows.h api/formats/forecast_window.h api/formats/format.c api/formats/format.h \
	api/formats/gauge_labels.c api/formats/gauge_labels.h api/formats/groups.c api/formats/groups.h \
	api/formats/item_columns.c api/formats/item_columns.h api/formats/json_size.h api/formats/listing.c \
	api/formats/listing.h api/formats/mask.c api/formats/mask.h api/formats/metric.c api/formats/metric.h \
	api/formats/number_cell.c api/formats/number_cell.h api/formats/number_column.c \
	api/formats/number_column.h api/formats/number_unit.c api/formats/number_unit.h api/formats/output.c \
	api/formats/output.h api/formats/prediction_body.c api/formats/prediction_body.h api/formats/reading.c \
	api/formats/reading.h api/formats/reading_attributes.c api/formats/reading_documents.c \
	api/formats/reading_points.c api/formats/recall.c api/formats/recall.h \
	api/formats/roles.c api/formats/roles.h api/formats/rows.c \
	api/formats/rows.h api/formats/series_builder.c api/formats/series_builder.h api/formats/sheet.c \
	api/formats/sheet.h api/formats/sheet_body.c api/formats/sheet_csv.c api/formats/sheet_json.c \
	api/formats/table.c api/formats/table.h api/formats/time_cell.c api/formats/time_cell.h \
	api/formats/time_column.c api/formats/time_column.h api/formats/time_join.c api/formats/time_names.c \
	api/formats/time_names.h api/formats/time_repeats.c api/formats/time_role.c api/formats/time_style.c \
	api/formats/time_unit.c \
	api/server/cache.c api/server/cache.h api/server/clients.c api/server/clients.h api/server/cors.c \
	api/server/cors.h api/server/dispatch.c api/server/dispatch.h api/server/downloads.c \
	api/server/downloads.h api/server/exchange.h api/server/guard.c api/server/guard.h api/server/gzip.c \
	api/server/gzip.h api/server/handshakes.c api/server/handshakes.h api/server/intake.c \
	api/server/intake.h api/server/pool.c api/server/pool.h api/server/query.c api/server/reply.c \
	api/server/reply.h api/server/request.c api/server/request.h api/server/server.c api/server/server.h \
	api/server/sockets.c api/server/sockets.h api/server/tls.c api/server/tls.h api/server/tokens.c \
	api/server/tokens.h api/server/traffic.c api/server/traffic.h api/server/upload.c api/server/upload.h \
	core/base/account.c core/base/account.h core/base/archive.c core/base/archive.h core/base/crew.c \
	core/base/crew.h core/base/crew_try.c core/base/crew_try.h core/base/error.c core/base/error.h \
	core/base/haste.c core/base/haste.h core/base/integers.h core/base/json_text.h core/base/memory.c \
	core/base/memory.h core/base/order.c core/base/order.h core/base/parts.c core/base/parts.h \
	core/base/precompiled.h core/base/random.h core/base/simd.h core/base/sorting.c core/base/statistics.c \
	core/base/statistics.h core/base/text_hash.c core/base/text_hash.h core/base/waiting.h core/base/work.h \
	core/compose/actuals.c core/compose/actuals.h core/compose/auto.c core/compose/auto.h \
	core/compose/commission.c core/compose/commission.h core/compose/explanation.c \
	core/compose/explanation.h core/compose/forecast.c core/compose/forecast.h core/compose/forecast_since.c \
	core/compose/forecast_since.h core/compose/in_memory.c core/compose/in_memory.h \
	core/compose/json_values.c core/compose/json_values.h core/compose/kinds.c core/compose/kinds.h \
	core/compose/overlay_review.c core/compose/overlay_review.h core/compose/plan.c core/compose/plan.h \
	core/compose/retrain.c core/compose/retrain.h core/compose/spec.c core/compose/spec.h \
	core/compose/train.c core/compose/train.h core/compose/version.c core/compose/version.h \
	core/compose/version_embedder.c core/compose/version_embedder.h core/compose/what_if_documents.c \
	core/compose/what_if_documents.h \
	core/compose/auto/candidates.c core/compose/auto/candidates.h core/compose/auto/contest.c \
	core/compose/auto/contest.h core/compose/auto/explanation.c core/compose/auto/explanation.h \
	core/compose/auto/heats.c core/compose/auto/heats.h core/compose/auto/last_year.c \
	core/compose/auto/last_year.h core/compose/auto/steadying.c core/compose/auto/steadying.h \
	core/compose/explanation/document_movers.c core/compose/explanation/document_movers.h \
	core/compose/explanation/documents.c core/compose/explanation/documents.h \
	core/compose/explanation/graph.c core/compose/explanation/graph.h core/compose/explanation/peers.c \
	core/compose/explanation/peers.h \
	core/compose/forecast/checks.c core/compose/forecast/checks.h core/compose/forecast/choice.c \
	core/compose/forecast/choice.h core/compose/forecast/cohorts.c core/compose/forecast/history.c \
	core/compose/forecast/history.h core/compose/forecast/mixture.c core/compose/forecast/mixture.h \
	core/compose/forecast/newcomers.c core/compose/forecast/newcomers.h core/compose/forecast/path_summary.c \
	core/compose/forecast/path_summary.h core/compose/forecast/plans.c core/compose/forecast/plans.h \
	core/compose/forecast/request.c core/compose/forecast/request.h core/compose/forecast/scope.c \
	core/compose/forecast/scope.h core/compose/forecast/selection.c \
	core/compose/outcome/contributions.c core/compose/outcome/contributions.h core/compose/outcome/fit.c \
	core/compose/outcome/fit.h core/compose/outcome/labels.c core/compose/outcome/labels.h \
	core/compose/outcome/leaks.c core/compose/outcome/lineup.c core/compose/outcome/lineup.h \
	core/compose/outcome/runs.c core/compose/outcome/runs.h \
	core/compose/outcome/outcome.c core/compose/outcome/outcome.h core/compose/outcome/plan.c \
	core/compose/outcome/predictions.c core/compose/outcome/predictions.h core/compose/outcome/study.c \
	core/compose/outcome/study.h core/compose/outcome/tasks.c core/compose/outcome/tasks.h \
	core/compose/outcome/train.c core/compose/outcome/training.h core/compose/outcome/trial.c \
	core/compose/spec/params.c core/compose/spec/params.h core/compose/spec/parse.c \
	core/compose/spec/resolve.c core/compose/spec/resolve.h core/compose/spec/resolve_channels.c \
	core/compose/spec/transform.c core/compose/spec/transform.h \
	core/compose/training/document_arms.c core/compose/training/document_arms.h \
	core/compose/training/document_proof.c core/compose/training/document_proof.h \
	core/compose/training/draft.c core/compose/training/draft.h core/compose/training/evaluation.c \
	core/compose/training/evaluation.h core/compose/training/materials.c core/compose/training/materials.h \
	core/compose/training/promotion.c core/compose/training/promotion.h core/compose/training/report.c \
	core/compose/training/report.h core/compose/training/trial.c core/compose/training/trial.h \
	core/compose/version/document_doubt.c core/compose/version/document_doubt.h \
	core/compose/version/outlook.c core/compose/version/outlook.h core/compose/version/outlook_marginals.c \
	core/compose/version/parts.h core/compose/version/repertoire.c core/compose/version/repertoire.h \
	core/evaluate/backtest.c core/evaluate/backtest.h core/evaluate/band_outcome.h core/evaluate/blend.c \
	core/evaluate/blend.h core/evaluate/blend_votes.c core/evaluate/calibration.c \
	core/evaluate/calibration.h core/evaluate/copula.c core/evaluate/copula.h core/evaluate/drift.c \
	core/evaluate/drift.h core/evaluate/factors.c core/evaluate/factors.h core/evaluate/held_points.c \
	core/evaluate/held_points.h core/evaluate/inquiry.c core/evaluate/inquiry.h \
	core/evaluate/ledger_scores.c core/evaluate/ledger_scores.h core/evaluate/live_coverage.c \
	core/evaluate/live_coverage.h core/evaluate/live_error.c core/evaluate/live_error.h \
	core/evaluate/lone_jump.c core/evaluate/lone_jump.h core/evaluate/origin_blocks.c \
	core/evaluate/origin_blocks.h core/evaluate/outcome_errors.c \
	core/evaluate/outcome_errors.h core/evaluate/outcome_scores.c core/evaluate/outcome_scores.h \
	core/evaluate/outcome_stack.c core/evaluate/outcome_stack.h core/evaluate/paired_gain.c \
	core/evaluate/paired_gain.h core/evaluate/paths.c core/evaluate/paths.h core/evaluate/scores.c \
	core/evaluate/scores.h core/evaluate/shape.c core/evaluate/shape.h core/evaluate/shared_origins.c \
	core/evaluate/shared_origins.h core/evaluate/spread.c core/evaluate/spread.h core/evaluate/totals.h \
	core/evaluate/totals_over_series.c core/evaluate/totals_over_time.c core/evaluate/vigil.c \
	core/evaluate/vigil.h core/evaluate/widening.c core/evaluate/widening.h \
	core/features/calendar_features.c core/features/calendar_features.h core/features/covariate_features.c \
	core/features/covariate_features.h core/features/decomposition.c core/features/decomposition.h \
	core/features/document_notes.c core/features/document_notes.h core/features/document_steps.c \
	core/features/document_steps.h core/features/document_tokens.c core/features/document_tokens.h \
	core/features/embedding_basis.c core/features/embedding_basis.h core/features/feature.h \
	core/features/hashed_text.c core/features/hashed_text.h core/features/lag_features.c \
	core/features/lag_features.h core/features/likeness.c core/features/likeness.h \
	core/features/origin_pool.c core/features/origin_pool.h core/features/panel_traits.h \
	core/features/step_tokens.c core/features/step_tokens.h core/features/summaries.c \
	core/features/summaries.h core/features/trait_layer.c core/features/trait_layer.h core/features/traits.c \
	core/features/traits.h core/features/wavelet.c core/features/wavelet.h core/features/window.c \
	core/features/window.h \
	core/models/explanation.c core/models/explanation.h core/models/marginal.c core/models/marginal.h \
	core/models/model.c core/models/model.h core/models/question.h core/models/seasonal_naive.c \
	core/models/seasonal_naive.h core/models/wild_values.c core/models/wild_values.h \
	core/models/additive/additive.c core/models/additive/additive.h core/models/additive/carry.c \
	core/models/additive/carry.h core/models/additive/curve.c core/models/additive/curve.h \
	core/models/additive/design.c core/models/additive/design.h core/models/additive/lasso.c \
	core/models/additive/lasso.h \
	core/models/arima/arima.c core/models/arima/arima.h core/models/arima/differencing.c \
	core/models/arima/differencing.h core/models/arima/estimate.c core/models/arima/estimate.h \
	core/models/arima/filter.c core/models/arima/filter.h core/models/arima/fit.c core/models/arima/fit.h \
	core/models/arima/form.c core/models/arima/form.h core/models/arima/fourier.c \
	core/models/arima/fourier.h core/models/arima/kalman.c core/models/arima/kalman.h \
	core/models/arima/regression.c core/models/arima/regression.h core/models/arima/scale.c \
	core/models/arima/scale.h core/models/arima/search.c core/models/arima/search.h \
	core/models/boosted/boosted.c core/models/boosted/boosted.h core/models/boosted/booster.c \
	core/models/boosted/booster.h core/models/boosted/explain.c core/models/boosted/explain.h \
	core/models/boosted/fit.c core/models/boosted/fit.h core/models/boosted/forest.c \
	core/models/boosted/forest.h core/models/boosted/grove.c core/models/boosted/grove.h \
	core/models/boosted/grove_shapley.c core/models/boosted/grower.c core/models/boosted/grower.h \
	core/models/boosted/library.c core/models/boosted/library.h core/models/boosted/names.c \
	core/models/boosted/peers.c core/models/boosted/peers.h core/models/boosted/plan.c \
	core/models/boosted/plan.h core/models/boosted/rows.c core/models/boosted/rows.h \
	core/models/boosted/sample.c core/models/boosted/sample.h \
	core/models/effects/adjusted.c core/models/effects/adjusted.h core/models/effects/adjusted_fit.c \
	core/models/effects/audition.c core/models/effects/audition.h core/models/effects/effects.c \
	core/models/effects/effects.h core/models/effects/fit.c core/models/effects/menu.c \
	core/models/effects/menu.h core/models/effects/net_origins.c core/models/effects/net_origins.h \
	core/models/effects/products.c core/models/effects/products.h core/models/effects/rhythm.c \
	core/models/effects/rhythm.h core/models/effects/terms.c core/models/effects/terms.h \
	core/models/effects/documents/direction.c core/models/effects/documents/direction.h \
	core/models/effects/documents/document_effects.c core/models/effects/documents/document_effects.h \
	core/models/effects/documents/fit.c core/models/effects/documents/readership.c \
	core/models/effects/documents/readership.h core/models/effects/documents/response.c \
	core/models/effects/documents/response.h core/models/effects/documents/scoring.h \
	core/models/effects/documents/search.c core/models/effects/documents/search.h \
	core/models/effects/documents/seasonal.c core/models/effects/documents/seasonal.h \
	core/models/effects/documents/source.c core/models/effects/documents/source.h \
	core/models/effects/documents/topic.c core/models/effects/documents/topic.h \
	core/models/effects/documents/trial.c core/models/effects/documents/trial.h \
	core/models/ets/estimate.c core/models/ets/estimate.h core/models/ets/ets.c core/models/ets/ets.h \
	core/models/ets/mixture.c core/models/ets/mixture.h core/models/ets/recursion.c \
	core/models/ets/recursion.h core/models/ets/smoothing.c core/models/ets/smoothing.h \
	core/models/intermittent/classic.c core/models/intermittent/classic.h core/models/intermittent/demand.c \
	core/models/intermittent/demand.h core/models/intermittent/history.c core/models/intermittent/history.h \
	core/models/intermittent/hurdle.c core/models/intermittent/hurdle.h \
	core/models/intermittent/hurdle_fit.c core/models/intermittent/intermittent.c \
	core/models/intermittent/intermittent.h core/models/intermittent/newcomers.c \
	core/models/intermittent/newcomers.h core/models/intermittent/profile.c \
	core/models/intermittent/profile.h core/models/intermittent/regression.c \
	core/models/intermittent/regression.h \
	core/models/linear/linear.c core/models/linear/linear.h core/models/linear/map.c \
	core/models/linear/map.h core/models/linear/moments.c core/models/linear/moments.h \
	core/models/linear/ridge.c core/models/linear/ridge.h core/models/linear/search.c \
	core/models/local/cycle.c core/models/local/cycle.h core/models/local/fit.c core/models/local/frame.c \
	core/models/local/frame.h core/models/local/jumps.c core/models/local/jumps.h core/models/local/lanes.h \
	core/models/local/local.c core/models/local/local.h core/models/local/stretch.c \
	core/models/local/stretch.h \
	core/models/mixer/air.c core/models/mixer/attention.c core/models/mixer/attention.h \
	core/models/mixer/circumstances.c core/models/mixer/circumstances.h core/models/mixer/decoder.c \
	core/models/mixer/decoder.h core/models/mixer/design.h core/models/mixer/fit.c core/models/mixer/fit.h \
	core/models/mixer/fitted.c core/models/mixer/fitted.h core/models/mixer/influence.c \
	core/models/mixer/influence.h core/models/mixer/mixer.c core/models/mixer/mixer.h \
	core/models/mixer/network.c core/models/mixer/network.h core/models/mixer/news.c \
	core/models/mixer/news.h core/models/mixer/pass.c core/models/mixer/pass.h core/models/mixer/plan.c \
	core/models/mixer/plan.h core/models/mixer/search.c core/models/mixer/search.h \
	core/models/mstl/loess.c core/models/mstl/loess.h core/models/mstl/mstl.c core/models/mstl/mstl.h \
	core/models/mstl/outline.c core/models/mstl/outline.h core/models/mstl/parts.c core/models/mstl/parts.h \
	core/models/mstl/rest.c core/models/mstl/rest.h core/models/mstl/stl.c core/models/mstl/stl.h \
	core/models/outcome/attribute_columns.c core/models/outcome/attribute_columns.h \
	core/models/outcome/case_network.c core/models/outcome/case_network.h core/models/outcome/case_steps.c \
	core/models/outcome/case_steps.h core/models/outcome/column_source.h core/models/outcome/committee.c \
	core/models/outcome/committee.h core/models/outcome/committee_fit.c core/models/outcome/field_choice.c \
	core/models/outcome/field_choice.h core/models/outcome/folds.c core/models/outcome/folds.h \
	core/models/outcome/heuristics.c core/models/outcome/heuristics.h core/models/outcome/landmarks.c \
	core/models/outcome/landmarks.h core/models/outcome/learner.h core/models/outcome/learners.c \
	core/models/outcome/learners.h core/models/outcome/network_columns.c core/models/outcome/networks.c \
	core/models/outcome/networks.h core/models/outcome/params.c core/models/outcome/params.h \
	core/models/outcome/rank_ridge.c core/models/outcome/rank_ridge.h core/models/outcome/rank_ridge_fit.c \
	core/models/outcome/rank_ridge_parts.h core/models/outcome/screen.c core/models/outcome/screen.h \
	core/models/outcome/stand_ins.c core/models/outcome/stand_ins.h core/models/outcome/table_loss.c \
	core/models/outcome/table_loss.h core/models/outcome/table_plan.c core/models/outcome/table_plan.h \
	core/models/outcome/tabular.c core/models/outcome/tabular.h \
	core/models/outcome/tabular_fit.c core/models/outcome/trees.c core/models/outcome/trees.h \
	core/models/outcome/windows.c core/models/outcome/windows.h \
	core/models/profile/profile.c core/models/profile/profile.h core/models/profile/reading.c \
	core/models/profile/reading.h \
	core/models/seq2seq/seq2seq.c core/models/seq2seq/seq2seq.h \
	core/models/tactis/attentional.c core/models/tactis/attentional.h \
	core/models/tactis/attentional_attend.c core/models/tactis/attentional_attend.h \
	core/models/tactis/attentional_bins.c core/models/tactis/attentional_bins.h \
	core/models/tactis/attentional_guide.c core/models/tactis/attentional_guide.h \
	core/models/tactis/attentional_kalman.c core/models/tactis/attentional_kalman.h \
	core/models/tactis/attentional_parts.h core/models/tactis/attentional_paths.c \
	core/models/tactis/attentional_paths.h core/models/tactis/attentional_roster.c \
	core/models/tactis/attentional_roster.h core/models/tactis/attentional_sample.c \
	core/models/tactis/attentional_score.h core/models/tactis/course.c core/models/tactis/course.h \
	core/models/tactis/encoder.c core/models/tactis/encoder.h core/models/tactis/fit.c \
	core/models/tactis/fit.h core/models/tactis/flow.c core/models/tactis/flow.h \
	core/models/tactis/flow_block.c core/models/tactis/flow_block.h core/models/tactis/flow_inverse.c \
	core/models/tactis/frame_samples.c core/models/tactis/frame_samples.h core/models/tactis/frames.c \
	core/models/tactis/frames.h core/models/tactis/frames_fit.c core/models/tactis/frames_fit.h \
	core/models/tactis/inquiry.c core/models/tactis/inquiry.h core/models/tactis/inquiry_draws.c \
	core/models/tactis/inquiry_marginals.c core/models/tactis/lessons.c core/models/tactis/lessons.h \
	core/models/tactis/network.c core/models/tactis/network.h core/models/tactis/network_saved.c \
	core/models/tactis/outline.c core/models/tactis/outline.h core/models/tactis/parts.h \
	core/models/tactis/plan.c core/models/tactis/plan.h core/models/tactis/scene.c \
	core/models/tactis/scene.h core/models/tactis/strata.c core/models/tactis/strata.h \
	core/models/tactis/tactis.c core/models/tactis/tactis.h core/models/tactis/tokens.h \
	core/models/tactis/widening.c core/models/tactis/widening.h core/models/tactis/window.h \
	core/models/theta/lines.c core/models/theta/lines.h core/models/theta/theta.c core/models/theta/theta.h \
	core/models/waveform/band.c core/models/waveform/band.h core/models/waveform/band_gate.c \
	core/models/waveform/band_kernel.c core/models/waveform/band_mix.c core/models/waveform/band_narrow.c \
	core/models/waveform/band_ops.h core/models/waveform/band_skip.c core/models/waveform/cohort.c \
	core/models/waveform/cohort.h core/models/waveform/cycles.c core/models/waveform/cycles.h \
	core/models/waveform/excerpt.c core/models/waveform/excerpt.h \
	core/models/waveform/explain.c core/models/waveform/fit.c core/models/waveform/graph.c \
	core/models/waveform/graph.h core/models/waveform/graph_echo.c core/models/waveform/graph_operators.c \
	core/models/waveform/graph_seed.c core/models/waveform/network.c core/models/waveform/network.h \
	core/models/waveform/nodes.c core/models/waveform/nodes.h core/models/waveform/parts.h \
	core/models/waveform/pass.c core/models/waveform/pass.h core/models/waveform/plan.c \
	core/models/waveform/plan.h core/models/waveform/predict.c core/models/waveform/synthesis.c \
	core/models/waveform/synthesis.h core/models/waveform/waveform.c core/models/waveform/waveform.h \
	core/series/calendar.h core/series/cases.c core/series/cases.h core/series/date_words.c \
	core/series/date_words.h core/series/dictionary.c core/series/dictionary.h core/series/document_dates.c \
	core/series/document_dates.h core/series/gaps.c core/series/gaps.h core/series/grid.c core/series/grid.h \
	core/series/grid_hours.c core/series/grid_hours.h core/series/grid_infer.c core/series/grid_labels.c \
	core/series/grid_labels.h core/series/grid_lengths.c core/series/grid_period.c core/series/grid_period.h \
	core/series/grid_sample.c core/series/grid_sample.h core/series/holdout.c core/series/holdout.h \
	core/series/indicators.c core/series/indicators.h core/series/indicators_learn.c \
	core/series/item_labels.c core/series/item_labels.h core/series/layout.c core/series/layout.h \
	core/series/local_clock.c core/series/local_clock.h core/series/local_clock_choice.c \
	core/series/offsets.c core/series/offsets.h core/series/origin.c core/series/overlay.c \
	core/series/overlay.h core/series/panel.c core/series/panel.h core/series/period.c core/series/period.h \
	core/series/rates.c core/series/rates.h core/series/readings.c core/series/readings.h \
	core/series/seasons.c core/series/seasons.h core/series/selection.c core/series/selection.h \
	core/series/snapshot.c core/series/snapshot.h core/series/snapshot_transfer.c core/series/spacing.c \
	core/series/spacing.h core/series/spelling.c core/series/spelling.h core/series/spikes.c \
	core/series/spikes.h core/series/stamp.c core/series/stamp.h core/series/thinned_panel.c \
	core/series/thinned_panel.h core/series/timeline.c core/series/timeline.h core/series/timetable.c \
	core/series/timetable.h core/series/timetable_infer.c core/series/timetable_infer.h core/series/track.c \
	core/series/track.h core/series/where.c core/series/where.h core/series/zone.c core/series/zone.h \
	core/tensor/adam.c core/tensor/adam.h core/tensor/blas.c core/tensor/blas.h \
	core/tensor/encoder_decoder.c core/tensor/encoder_decoder.h core/tensor/fast_math.h core/tensor/floats.c \
	core/tensor/floats.h \
	core/tensor/gemm.c core/tensor/gemm.h core/tensor/kernels.c core/tensor/kernels.h core/tensor/layers.c \
	core/tensor/layers.h core/tensor/op_arrange.c core/tensor/op_attend_steps.c core/tensor/op_convolution.c \
	core/tensor/op_cross_entropy.c core/tensor/op_dense.c core/tensor/op_elementwise.c \
	core/tensor/op_norm_rows.c core/tensor/op_normalise.c core/tensor/op_quantise.c core/tensor/op_recur.c \
	core/tensor/op_self_attention.c core/tensor/op_transpose.c core/tensor/ops.h core/tensor/quantise.h \
	core/tensor/sequence.c core/tensor/sequence.h core/tensor/tape.c core/tensor/tape.h \
	core/tensor/training.c core/tensor/training.h core/tensor/transpose.h core/tensor/weights.c \
	core/tensor/weights.h core/tensor/wide.h core/tensor/wide_attention.h core/tensor/wide_avx2.c \
	core/tensor/wide_avx512.c core/tensor/wide_cells.h core/tensor/wide_gemm.h core/tensor/wide_in_place.h \
	core/tensor/wide_norm.h core/tensor/wide_portable.c core/tensor/wide_table.h core/tensor/wide_vector.h \
	daemon/config_file.c daemon/config_file.h daemon/daemon.c daemon/daemon.h daemon/flags.c daemon/flags.h \
	daemon/heap.c daemon/heap.h daemon/listener.c daemon/listener.h daemon/log.c daemon/log.h daemon/loop.c \
	daemon/loop.h daemon/privacy.c daemon/privacy.h daemon/secrets.c daemon/secrets.h daemon/setting_table.c \
	daemon/setting_table.h daemon/settings.c daemon/settings.h daemon/time_slice.c daemon/time_slice.h \
	daemon/worker.c daemon/worker.h \
	service/accuracy.c service/accuracy.h service/adaptation.c service/adaptation.h service/admission.c \
	service/admission.h service/alarm.c service/alarm.h service/attempts.c service/attempts.h \
	service/caller.c service/caller.h service/catalogs.c service/catalogs.h service/embedder.c \
	service/embedder.h service/embedding_batch.c service/embedding_batch.h service/embedding_client.c \
	service/embedding_client.h service/embedding_reply.c service/embedding_reply.h service/forecasts.c \
	service/forecasts.h service/held.h service/instant.c service/instant.h service/items.c service/items.h \
	service/jobs.c service/jobs.h service/ledger.c service/ledger.h service/ledger_pass.c \
	service/ledger_pass.h service/ledger_record.c service/ledger_survey.c service/line.c service/line.h \
	service/lookup.c service/lookup.h service/machine.c service/machine.h service/memory_shares.c \
	service/memory_shares.h service/models.c service/models.h service/outcomes.c service/outcomes.h \
	service/packed.c service/packed.h service/placement.c service/placement.h service/queue.c \
	service/queue.h service/reembedding.c service/reembedding.h service/registry.c service/registry.h \
	service/rival.c service/rival.h service/roster.c service/roster.h service/runner.c service/runner.h \
	service/schedule.c service/schedule.h service/scheduler.c service/scheduler.h service/service.c \
	service/service.h service/state.h service/stored.c service/stored.h service/surroundings.c \
	service/surroundings.h service/what_if.c service/what_if.h service/workers.c service/workers.h \
	service/remote/announcer.c service/remote/announcer.h service/remote/batches.c service/remote/batches.h \
	service/remote/board.c service/remote/board.h service/remote/broker.h service/remote/complaint.h \
	service/remote/roll.c service/remote/roll.h \
	service/worker/hand.c service/worker/hand.h service/worker/uplink.c service/worker/uplink.h \
	service/worker/sharing.c service/worker/staff.c service/worker/staff.h \
	storage/access.c storage/attribute_blocks.c storage/attribute_blocks.h storage/attribute_changes.c \
	storage/attribute_changes.h storage/attributes.c storage/attributes.h storage/backup.c storage/catalog.c \
	storage/categories.c storage/chunk_rows.c storage/chunk_rows.h storage/chunk_scan.c storage/chunk_scan.h \
	storage/chunks.c storage/chunks.h storage/datasets.c storage/datasets.h storage/deletion.c \
	storage/documents.c storage/documents.h storage/eraser.c storage/eraser.h storage/feeds.c \
	storage/feeds.h storage/filter.h storage/internal.h storage/jobs.c storage/jobs.h \
	storage/kept_documents.c storage/kept_documents.h storage/kept_points.c storage/kept_points.h \
	storage/kept_widenings.c storage/kept_widenings.h storage/ledger.c storage/ledger.h \
	storage/ledger_entries.c storage/ledger_rows.h storage/list_points.c storage/log.c storage/log.h \
	storage/mirror.c storage/mirror.h storage/mirror_search.c storage/mirror_series.c storage/models.c \
	storage/models.h storage/packing.c storage/packing.h storage/points.c storage/points.h storage/readers.c \
	storage/readers.h storage/records.h storage/rehearsal.c storage/rehearsal.h storage/retention.c \
	storage/rows.c storage/rows.h storage/run.c storage/run.h storage/schema.c storage/schema.h \
	storage/select.c storage/select.h storage/select_documents.c storage/series_cap.c storage/series_order.c \
	storage/series_order.h storage/sources.c storage/sources.h storage/space.c storage/sql.c storage/sql.h \
	storage/store.c storage/store.h storage/upkeep.c storage/vectors.c storage/vectors.h storage/vigils.c \
	storage/vigils.h storage/wary_clock.c storage/wary_clock.h storage/writer.c

libtestsupport_a_SOURCES = \
	tests/formats/tables.c tests/formats/tables.h \
	tests/fuzz/feeds.c tests/fuzz/fuzz.c tests/fuzz/fuzz.h tests/fuzz/fuzzer.c tests/fuzz/models.c \
	tests/fuzz/query.c tests/fuzz/specs.c tests/fuzz/tables.c tests/fuzz/times.c tests/fuzz/tiny_models.c \
	tests/fuzz/tiny_models.h \
	tests/models/mixer_world.c tests/models/mixer_world.h tests/models/wave_rig.c tests/models/wave_rig.h \
	tests/series/grids.h tests/series/times.h \
	tests/storage/bad_disk.c tests/storage/bad_disk.h tests/storage/fixture.c tests/storage/fixture.h \
	tests/storage/workload.c tests/storage/workload.h \
	tests/support/bridge_kind.c tests/support/bridge_kind.h tests/support/check.h tests/support/cluster.c \
	tests/support/cluster.h tests/support/daemon.c tests/support/daemon.h tests/support/embedding_server.c \
	tests/support/embedding_server.h tests/support/explanations.c tests/support/explanations.h \
	tests/support/http.c tests/support/http.h tests/support/json_path.c tests/support/json_path.h \
	tests/support/made_up.c tests/support/made_up.h tests/support/orders.c tests/support/orders.h \
	tests/support/outcomes.c tests/support/outcomes.h tests/support/write_request.c \
	tests/support/write_request.h

# These start threads, and so also run under ThreadSanitizer.
THREADED_TESTS = \
	tests/base/test_account tests/base/test_crew \
	tests/compose/test_kinds \
	tests/http/test_adaptation tests/http/test_backup tests/http/test_daemon tests/http/test_data \
	tests/http/test_embedder tests/http/test_feeds tests/http/test_forecast tests/http/test_instant \
	tests/http/test_jobs tests/http/test_ledger tests/http/test_limits tests/http/test_models \
	tests/http/test_models_versions tests/http/test_negotiation tests/http/test_provisional \
	tests/http/test_schedules tests/http/test_server tests/http/test_server_lanes \
	tests/models/test_attentional tests/models/test_mixer tests/models/test_table_learners \
	tests/service/test_board tests/service/test_commits tests/service/test_faults tests/service/test_workers \
	tests/http/test_fresh tests/storage/test_kept \
	tests/storage/test_faults tests/storage/test_threads \
	tests/tensor/test_training

# So do these, which also start a nats-server.
NATS_TESTS = \
	tests/http/test_workers tests/http/test_workers_faults

OTHER_TESTS = \
	tests/base/test_order tests/base/test_statistics \
	tests/series/test_where \
	tests/compose/test_auto tests/compose/test_document_proof tests/compose/test_explanation_graph \
	tests/compose/test_forecast_entries tests/compose/test_joint tests/compose/test_local_clock \
	tests/compose/test_new_items tests/compose/test_outcomes tests/compose/test_parts \
	tests/compose/test_rates tests/compose/test_spec tests/compose/test_tables tests/compose/test_train \
	tests/evaluate/test_blend tests/evaluate/test_disks tests/evaluate/test_drift \
	tests/evaluate/test_marginal tests/evaluate/test_outcome_scores tests/evaluate/test_paired_gain \
	tests/evaluate/test_uncertainty tests/evaluate/test_vigil \
	tests/features/test_document_steps tests/features/test_hashed_text tests/features/test_network_inputs \
	tests/features/test_summaries tests/features/test_wavelet \
	tests/formats/test_categories tests/formats/test_chart_axis tests/formats/test_decimal \
	tests/formats/test_dialects tests/formats/test_documents tests/formats/test_exports \
	tests/formats/test_feed_protocols tests/formats/test_tables tests/formats/test_time_spellings \
	tests/formats/test_times tests/formats/test_writers \
	tests/fuzz/test_seeds \
	tests/http/test_attributes tests/http/test_awkward_texts tests/http/test_categorical \
	tests/http/test_closed_hours tests/http/test_daemon_settings tests/http/test_dashboards \
	tests/http/test_documents_at_work tests/http/test_explain tests/http/test_impute tests/http/test_offsets \
	tests/http/test_openapi tests/http/test_posting tests/http/test_predictions \
	tests/http/test_server_access tests/http/test_server_load tests/http/test_server_tls \
	tests/http/test_stored tests/http/test_what_if \
	tests/models/test_additive tests/models/test_arima tests/models/test_attentional_learning \
	tests/models/test_boosted tests/models/test_document_effects tests/models/test_effects \
	tests/models/test_ets tests/models/test_grove tests/models/test_intermittent tests/models/test_linear \
	tests/models/test_mstl tests/models/test_outcome_networks tests/models/test_profile \
	tests/models/test_seq2seq tests/models/test_spikes tests/models/test_tactis \
	tests/models/test_tactis_encoder tests/models/test_tactis_flow tests/models/test_tactis_gaps \
	tests/models/test_tactis_network tests/models/test_theta tests/models/test_wave_equations \
	tests/models/test_wave_graph tests/models/test_wave_network tests/models/test_wave_nodes \
	tests/models/test_waveform \
	tests/series/test_grid tests/series/test_indicators tests/series/test_irregular \
	tests/series/test_overlay tests/series/test_panel tests/series/test_period tests/series/test_timeline \
	tests/series/test_timetable \
	tests/service/test_machine tests/service/test_schedule \
	tests/storage/test_attribute_blocks tests/storage/test_chunk_format tests/storage/test_datasets \
	tests/storage/test_dictionaries tests/storage/test_points tests/storage/test_records \
	tests/storage/test_store tests/storage/test_upgrade \
	tests/tensor/test_gemm tests/tensor/test_ops tests/tensor/test_quantise tests/tensor/test_recurrent \
	tests/tensor/test_wide

MANUAL = \
	CHANGELOG.md README.md openapi.yaml \
	docs/README.md docs/api.md docs/architecture.md docs/benchmarks.md docs/choosing.md docs/concepts.md \
	docs/dashboards.md docs/data.md docs/documents.md docs/faults.md docs/feeds.md docs/forecast.svg \
	docs/jobs.md docs/limits.md docs/models.md docs/monitoring.md docs/networks.md docs/operations.md \
	docs/outcomes.md docs/page.md docs/security.md docs/storage.md docs/tutorial.md docs/workers.md \
	docs/kinds/additive.md docs/kinds/air.md docs/kinds/arima.md docs/kinds/boosted.md \
	docs/kinds/document-effects.md docs/kinds/effects.md docs/kinds/ets.md docs/kinds/intermittent.md \
	docs/kinds/mstl.md docs/kinds/profile.md docs/kinds/seq2seq.md docs/kinds/tactis.md docs/kinds/theta.md \
	docs/kinds/waveform.md \
	examples/alerts.yml examples/grafana-dashboard.json examples/make-data.awk examples/prometheus.yml \
	systemd/forecastd.conf

EXTRA_DIST = \
	.clang-format .clang-tidy .gitignore dev packages.txt pyproject.toml \
	.ci/check-includes .ci/requirements.txt .ci/run \
	api/ui/accuracy.js api/ui/address.js api/ui/api.js api/ui/axes.js api/ui/chart.css api/ui/chart.js \
	api/ui/content.css api/ui/controls.css api/ui/curl.js api/ui/datasets.js api/ui/dom.js api/ui/drawing.js \
	api/ui/explanation.js api/ui/fan.js api/ui/file.js api/ui/forecast.js api/ui/graph.js api/ui/headline.js \
	api/ui/icon.svg api/ui/index.html api/ui/jobs.js api/ui/keep.js api/ui/layers.js api/ui/main.js \
	api/ui/model.js api/ui/models.js api/ui/outcomes.js api/ui/page.css api/ui/parameters.js \
	api/ui/picker.js api/ui/report.js api/ui/series.js api/ui/token.js api/ui/versions.js api/ui/widgets.js \
	api/ui/words.js \
	bench/accuracy.py bench/client.py bench/covariates.py bench/datasets.py bench/experiments.py \
	bench/feeds.py bench/ingest.py bench/ingest_tables.py bench/instant.py bench/kills.py \
	bench/limit_trials.py bench/limits.py bench/mixer_torch.py bench/outcomes.py bench/overload.py \
	bench/peer_torch.py bench/reads.py bench/recurrent_torch.py bench/requirements.txt bench/run.py \
	bench/scale.py bench/serving.py bench/serving_data.py bench/serving_fresh.py bench/serving_peer.py \
	bench/soak.py bench/speed.py bench/startup.py bench/statistical.py bench/statistical_peer.py \
	bench/summaries_peer.py bench/survey.py bench/survey_endpoints.py bench/survey_kinds.py \
	bench/tactis_copula.c bench/tactis_experiments.py bench/tactis_torch.py bench/tenfold.py bench/text.py \
	bench/text_hashing_peer.py bench/text_ridge_peer.py bench/text_sets.py bench/text_speed.py \
	bench/totals.py bench/training.h bench/training.py bench/training_mixer.c bench/training_race.py \
	bench/training_recurrent.c bench/training_speed.c bench/training_tactis.c bench/training_waveform.c \
	bench/waveform_experiments.py bench/waveform_torch.py bench/workers.py bench/wrk.lua bench/wrk.py \
	debian/changelog debian/control debian/copyright debian/postrm debian/prerm debian/rules \
	debian/source/format debian/source/options \
	examples/demo.sh \
	man/forecastd.8.in man/settings.awk \
	systemd/forecastd-worker.service.in systemd/forecastd.service.in systemd/sandbox.in \
	tests/tsan.supp \
	tests/fuzz/damaged/harmless-additive-start.gz tests/fuzz/damaged/irregular-without-inference.gz \
	tests/fuzz/damaged/joint-with-documents.gz tests/fuzz/damaged/local-boolean.gz \
	tests/fuzz/damaged/local-horizon.gz tests/fuzz/damaged/local-lookback.gz \
	tests/fuzz/damaged/naive-horizon.gz tests/fuzz/damaged/text-not-utf8.gz \
	tests/fuzz/seeds/feeds.txt tests/fuzz/seeds/specs.txt tests/fuzz/seeds/tables.txt \
	tests/fuzz/seeds/times.txt \
	tests/fuzz/words/feeds.dict tests/fuzz/words/models.dict tests/fuzz/words/specs.dict \
	tests/fuzz/words/tables.dict tests/fuzz/words/times.dict \
	tests/oracles/additive.py tests/oracles/arima.py tests/oracles/effects.py tests/oracles/ets.py \
	tests/oracles/mstl.py tests/oracles/theta.py tests/oracles/wavelet.py \
	tests/outside/alerts.yml tests/outside/gauges.sh tests/outside/links.sh tests/outside/openapi.py \
	tests/outside/openapi_daemon.py tests/outside/openapi_reference.py tests/outside/openapi_workers.py \
	tests/outside/package.sh tests/outside/page.py tests/outside/page_daemon.py tests/outside/prometheus.sh \
	tests/outside/requirements.txt tests/outside/tutorial.sh \
	tests/stored/format1.db tests/stored/format1.json tests/stored/format2.db tests/stored/format2.json \
	tests/stored/format3.db tests/stored/format3.json tests/stored/format4.db tests/stored/format4.json \
	tests/stored/format5.db tests/stored/format5.json
