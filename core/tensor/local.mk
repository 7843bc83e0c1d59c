libforecastd_a_SOURCES += \
	core/base/crew.c core/base/crew.h \
	core/features/document_tokens.c core/features/document_tokens.h \
	core/features/embedding_basis.c core/features/embedding_basis.h \
	core/features/origin_pool.c core/features/origin_pool.h \
	core/features/window.c core/features/window.h \
	core/models/mixer/fit.c core/models/mixer/fit.h \
	core/models/mixer/mixer.c core/models/mixer/mixer.h \
	core/models/mixer/network.c core/models/mixer/network.h \
	core/models/mixer/pass.c core/models/mixer/pass.h \
	core/models/mixer/plan.c core/models/mixer/plan.h \
	core/tensor/adam.c core/tensor/adam.h \
	core/tensor/blas.c core/tensor/blas.h \
	core/tensor/floats.h \
	core/tensor/gemm.c core/tensor/gemm.h \
	core/tensor/gemm_avx2.c \
	core/tensor/gemm_avx512.c \
	core/tensor/gemm_kernels.h \
	core/tensor/kernels.c core/tensor/kernels.h \
	core/tensor/layers.c core/tensor/layers.h \
	core/tensor/op_dense.c \
	core/tensor/op_elementwise.c \
	core/tensor/op_normalise.c \
	core/tensor/ops.h \
	core/tensor/tape.c core/tensor/tape.h \
	core/tensor/training.c core/tensor/training.h \
	core/tensor/weights.c core/tensor/weights.h

libtestsupport_a_SOURCES += tests/models/mixer_world.c tests/models/mixer_world.h

check_PROGRAMS += \
	tests/base/test_crew \
	tests/features/test_network_inputs \
	tests/models/test_mixer \
	tests/tensor/test_gemm \
	tests/tensor/test_ops \
	tests/tensor/test_training
THREADED_TESTS += tests/base/test_crew tests/models/test_mixer tests/tensor/test_training

EXTRA_PROGRAMS += bench/tsmixer_speed
bench_tsmixer_speed_LDADD = $(PRODUCT_LIBS)
CLEANFILES += bench/tsmixer_speed
EXTRA_DIST += bench/tsmixer_torch.py

bench-programs: bench/tsmixer_speed

.PHONY: bench-programs
