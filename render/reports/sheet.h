/* Draws a report's words and tables into a scene. */
#ifndef FF_RENDER_REPORTS_SHEET_H
#define FF_RENDER_REPORTS_SHEET_H

#include "analysis/report/sheet.h"
#include "render/scene/scene.h"

/* A sheet's `name_columns`, for tables as wide as a picture. */
enum { FF_PICTURE_NAME_COLUMNS = 44 };

/* Draws the verdict and the tables at the top of the body, and returns their height. */
double ff_draw_sheet(struct ff_scene *scene, const struct ff_sheet *sheet);
/* Puts the facts and the notes into the scene's summary. */
void ff_summarize_sheet(struct ff_scene *scene, const struct ff_sheet *sheet);

/* A function's or a source's name, shortened to `mark.width` so that it stays distinct from
 * `neighbours`. */
void ff_draw_name(struct ff_scene *scene, struct ff_neighbours *neighbours, struct ff_span name,
                  struct ff_mark mark);

#endif
