/* pprof's profile.proto, and the conventions by which our files hold the whole model. Stored
 * recordings depend on every number and word here: add to them, never change them.
 * docs/pprof-files.md describes them. */
#ifndef FF_CODEC_PPROF_FORMAT_H
#define FF_CODEC_PPROF_FORMAT_H

#include "base/value.h"
#include "codec/protobuf.h"

enum {
    FF_PPROF_SAMPLE_TYPE = 1,
    FF_PPROF_SAMPLE,
    FF_PPROF_MAPPING,
    FF_PPROF_LOCATION,
    FF_PPROF_FUNCTION,
    FF_PPROF_STRING,
    FF_PPROF_DROP_FRAMES,
    FF_PPROF_KEEP_FRAMES,
    FF_PPROF_TIME,
    FF_PPROF_DURATION,
    FF_PPROF_PERIOD_TYPE,
    FF_PPROF_PERIOD,
    FF_PPROF_COMMENT,
    FF_PPROF_DEFAULT_TYPE,
    FF_PPROF_DOC_URL,
    FF_PPROF_FIELDS
};

/* The first field of a mapping, location or function. */
enum { FF_PPROF_ID = 1 };
enum { FF_PPROF_TYPE_NAME = 1, FF_PPROF_TYPE_UNIT };
enum { FF_PPROF_SAMPLE_LOCATIONS = 1, FF_PPROF_SAMPLE_VALUES, FF_PPROF_SAMPLE_LABEL };
enum { FF_PPROF_LABEL_KEY = 1, FF_PPROF_LABEL_TEXT, FF_PPROF_LABEL_NUMBER, FF_PPROF_LABEL_UNIT };
enum {
    FF_PPROF_MAPPING_START = 2,
    FF_PPROF_MAPPING_LIMIT,
    FF_PPROF_MAPPING_OFFSET,
    FF_PPROF_MAPPING_FILE,
    FF_PPROF_MAPPING_BUILD_ID,
    FF_PPROF_MAPPING_HAS_FUNCTIONS,
    FF_PPROF_MAPPING_HAS_FILES,
    FF_PPROF_MAPPING_HAS_LINES,
    FF_PPROF_MAPPING_HAS_INLINES
};
enum { FF_PPROF_LOCATION_MAPPING = 2, FF_PPROF_LOCATION_ADDRESS, FF_PPROF_LOCATION_LINE };
enum { FF_PPROF_LINE_FUNCTION = 1, FF_PPROF_LINE_NUMBER };
enum { FF_PPROF_FUNCTION_NAME = 2, FF_PPROF_FUNCTION_SYSTEM_NAME, FF_PPROF_FUNCTION_FILE };

/* pprof's reports hide comments that start with '#'. */
#define FF_PPROF_PROFILE_COMMENT "#flamefold profile"
#define FF_PPROF_COLUMN_COMMENT "#flamefold column"
#define FF_PPROF_TIME_LABEL "timestamp"
#define FF_PPROF_BASE_LABEL "pprof::base"
#define FF_PPROF_RUN_LABEL "flamefold::run"

enum { FF_PPROF_VERSION = 1 };
/* The unit of a column's fraction type. */
#define FF_PPROF_BILLIONTH (FF_VALUE_ONE / 1000000000)
/* Our mappings span [0, 1), and their file offset is the code of their frames' kind. */
enum { FF_PPROF_KIND_MAPPING_LIMIT = 1 };

#endif
