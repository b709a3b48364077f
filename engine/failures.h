/* The ways in which an exchange with an engine fails. Each fills `error` and returns -1. */
#pragma once

#include "engine/endpoint.h"

int engine_was_late(const struct endpoint *endpoint, struct error *error);
int engine_sent_too_much(const struct endpoint *endpoint, struct error *error);
int engine_was_not_reached(const struct endpoint *endpoint, const char *cause, struct error *error);
