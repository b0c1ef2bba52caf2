add_library(trials STATIC attempt.c minimize.c status.c)
target_link_libraries(trials PUBLIC search supervisor PRIVATE softgpu_settings)
