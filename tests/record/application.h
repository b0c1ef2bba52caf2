/* The tests' HIP application, whose kernels the software GPU can only skip. */
#pragma once

#define APPLICATION TEST_BUILD_DIR "/tests/record/application"
#define SKIPPING "--soft kernels=skip "
