/* The pipeline of the commands that compare many sources: hosts, builds or days. */
#ifndef FF_PIPELINE_SOURCES_H
#define FF_PIPELINE_SOURCES_H

#include "pipeline/settings.h"

enum ff_question { FF_FIND_OUTLIERS, FF_FIND_TREND };

/* Reads `paths`, tells them apart by the label settings->diff.by or, if that is NULL, by input, and
 * writes the reports and pictures that the settings ask for. */
bool ff_compare_sources(enum ff_question question, const ff_strings *paths,
                        const struct ff_settings *settings, const struct ff_diag *diag,
                        struct ff_error *err);

#endif
