/* The rules that calls of any family can come under. */
#include "lib/program/operations/row.h"

RULE(OK) = {"gen.ok", "valid arguments", OK(HEADER), OK(CUDA)};
RULE(DATA) = {"gen.data", "memory that it may use", OK(TESTS), OK(CUDA)};
RULE(STEADY) = {"gen.steady-loop", "a loop that gives back all that it makes", OK(CUDA), OK(CUDA), .distinct = true};
RULE(NO_ACCESS) = {"gen.no-access", "memory that is unmapped, freed or closed", UB, UB};
RULE(OVERLAP) = {"gen.overlap", "a source that overlaps its destination", UB, UB};
RULE(STALE) = {"gen.stale", "a destroyed stream, event or descriptor", UB, UB};
RULE(RACE) = {"gen.race", "an object that another thread is changing", UB, UB};
RULE(OTHER_DEVICE) = {"gen.other-device", "a stream or event of another device", UB, UB};
RULE(NULL_OUT) = {"gen.null-out", "a null output", ANY, UB};
RULE(NULL_ARGUMENT) = {"gen.null-argument", "a null stream, event or address", ANY, UB};
RULE(ZERO_SIZE) = {"gen.zero-size", "a size of zero", ANY, ANY, .keeps_objects = true};
RULE(BAD_FLAGS) = {"gen.bad-flags", "flags that have no meaning", ANY, ANY};
RULE(BAD_DEVICE) = {"gen.bad-device", "a device that doesn't exist", FAIL(HEADER, EDEV), FAIL(CUDA, EDEV)};
RULE(NO_SUCH_DEVICE) = {"gen.no-such-device", "a device that doesn't exist", FAIL(TESTS, 0), FAIL(CUDA, 0)};
RULE(IN_USE) = {"gen.in-use", "memory that running work is using, and no wait", UB, UB};
RULE(CAPTURE_VMM) = {"gen.capture", "valid arguments, while a stream is capturing", OK(TESTS), OK(TESTS),
                     .distinct = true};
