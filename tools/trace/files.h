/* SPDX-License-Identifier: MIT */
/* The trace and the picture, as files. Older ones are replaced only by whole ones. */
#ifndef TRACE_FILES_H
#define TRACE_FILES_H

#include "model.h"

/* Call it before the run, so as not to waste that: it ends the tool if they cannot be written. */
void files_prepare(const char *name);
/* @whole: The program ran to its end, and no event was dropped. Says why if it fails. */
bool files_write(const struct model *model, bool whole);

#endif
