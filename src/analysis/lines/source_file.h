/* The rule on which files may be read as source. */
#ifndef FF_ANALYSIS_LINES_SOURCE_FILE_H
#define FF_ANALYSIS_LINES_SOURCE_FILE_H

#include "analysis/lines/sources.h"

bool ff_has_source_name(struct ff_span path);
/* Sets the file's state, and unless that is a failure its time, text and lines. False if memory
 * ran out. */
bool ff_source_file_read(struct ff_source_file *file, const char *path);

#endif
