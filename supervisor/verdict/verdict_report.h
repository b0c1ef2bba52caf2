/* A verdict on a release, for people and for CI systems. */
#pragma once

#include "collector/report/report.h"
#include "supervisor/campaign/campaign.h"

/* The format is text, JSON or JUnit. */
void verdict_print(const json_t *verdict, enum report_format format, struct text *text);
/* With EXIT_COULD_NOT_TEST, `error` gets the reason. */
enum exit_status verdict_status(const json_t *verdict, struct error *error);
