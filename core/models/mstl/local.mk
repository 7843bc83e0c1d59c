libforecastd_a_SOURCES += \
	core/models/additive/additive.c core/models/additive/additive.h \
	core/models/additive/carry.c core/models/additive/carry.h \
	core/models/additive/curve.c core/models/additive/curve.h \
	core/models/additive/design.c core/models/additive/design.h \
	core/models/additive/lasso.c core/models/additive/lasso.h \
	core/models/mstl/loess.c core/models/mstl/loess.h \
	core/models/mstl/mstl.c core/models/mstl/mstl.h \
	core/models/mstl/outline.c core/models/mstl/outline.h \
	core/models/mstl/parts.c core/models/mstl/parts.h \
	core/models/mstl/rest.c core/models/mstl/rest.h \
	core/models/mstl/jumps.c core/models/mstl/jumps.h \
	core/models/mstl/stl.c core/models/mstl/stl.h

check_PROGRAMS += tests/models/test_additive tests/models/test_mstl
