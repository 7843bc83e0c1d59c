libforecastd_a_SOURCES += \
	core/features/calendar_features.c core/features/calendar_features.h \
	core/features/covariate_features.c core/features/covariate_features.h \
	core/features/decomposition.c core/features/decomposition.h \
	core/features/lag_features.c core/features/lag_features.h \
	core/features/feature.h \
	core/models/boosted/boosted.c core/models/boosted/boosted.h \
	core/models/boosted/booster.c core/models/boosted/booster.h \
	core/models/boosted/fit.c core/models/boosted/fit.h \
	core/models/boosted/forest.c core/models/boosted/forest.h \
	core/models/boosted/plan.c core/models/boosted/plan.h \
	core/models/boosted/rows.c core/models/boosted/rows.h \
	core/models/boosted/sample.c core/models/boosted/sample.h
