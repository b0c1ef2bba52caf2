/* Ties a command's failures to its tests (docs/reference/test-suites.md). Pure. */
#pragma once

#include "collector/findings/incident.h"

/* Takes a command's finding, and names the test that it struck. If the finding is only an exit status that failed tests
 * explain, the first of their findings replaces it. `detail` is replaced with it. */
void incident_name_test(const struct evidence *evidence, struct incident *incident, struct text *detail);
/* Adds the findings of the command's tests, other than what `own`, the command's finding, explains. They are not yet
 * free of secrets. */
void incident_list_tests(const struct evidence *evidence, const struct incident *own, struct incident_list *list);
