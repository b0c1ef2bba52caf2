add_library(trials STATIC arms.c attempt.c compare.c compare_report.c minimize.c status.c workload.c)
target_link_libraries(trials PUBLIC search supervisor PRIVATE softgpu_settings)
