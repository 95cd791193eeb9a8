/* What a picture's header says about the recording: its command, host, date and duration. */
#ifndef FF_RENDER_VIEWS_HEADING_H
#define FF_RENDER_VIEWS_HEADING_H

#include "render/scene/scene.h"

/* Names the scene after the profile, unless --title does, and adds a line of facts to the summary
 * if any are known. `stems` are the primary column's if they are at hand, or NULL. */
void ff_add_heading(struct ff_scene *scene, const struct ff_profile *profile,
                    const struct ff_stems *stems);

/* Appends the recording's command, or else its main process; nothing if neither is known. */
void ff_buf_recording_title(struct ff_buf *title, const struct ff_profile *profile,
                            const struct ff_stems *stems);

#endif
