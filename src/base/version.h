/* The one place that holds the version; the Makefile reads it from here. */
#ifndef FF_BASE_VERSION_H
#define FF_BASE_VERSION_H

#define FF_VERSION "1.1.1"

#endif
