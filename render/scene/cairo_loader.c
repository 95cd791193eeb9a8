/* The way to the cairo module, which writes PNG and PDF. */
#include "render/scene/cairo_loader.h"

#include "base/module.h"
#include "os/address_limit.h"
#include "os/thread.h"
#include "render/scene/backend.h"

struct ff_cairo_loader {
    const struct ff_draw_options *options;
    bool png, running;
    pthread_t thread;
    const struct ff_cairo_api *cairo; /* NULL after a failure */
    void *fonts;
    struct ff_error err;
};

static void *load(void *context)
{
    /* When memory runs out, Pango crashes, and fontconfig empties the cache that all programs use.
     */
    enum { ROOM_FOR_FONTS = 56 << 20 };
    struct ff_cairo_loader *loader = context;
    if (!ff_has_addresses_for(ROOM_FOR_FONTS)) {
        ff_fail_memory(&loader->err);
        return NULL;
    }
    loader->cairo = ff_module_load("cairo", loader->png ? "PNG output" : "PDF output",
                                   "libcairo2 and libpangocairo-1.0-0", &loader->err);
    if (loader->cairo)
        loader->fonts = loader->cairo->load_fonts(loader->options);
    return NULL;
}

struct ff_cairo_loader *
ff_cairo_loader_start(const char *format, const struct ff_draw_options *options, unsigned threads)
{
    bool png = strcmp(format, "png") == 0;
    struct ff_cairo_loader *loader =
        png || strcmp(format, "pdf") == 0 ? malloc(sizeof *loader) : NULL;
    if (!loader)
        return NULL;
    *loader = (struct ff_cairo_loader){.options = options, .png = png};
    loader->running = threads > 1 && ff_start_background_thread(&loader->thread, load, loader);
    if (!loader->running)
        load(loader);
    return loader;
}

static void wait_for(struct ff_cairo_loader *loader)
{
    if (loader->running)
        pthread_join(loader->thread, NULL);
    loader->running = false;
}

void ff_cairo_loader_free(struct ff_cairo_loader *loader)
{
    if (!loader)
        return;
    wait_for(loader);
    if (loader->cairo)
        loader->cairo->free_fonts(loader->fonts);
    free(loader);
}

void ff_cairo_start_loading(struct ff_scene *scene, const struct ff_write *write)
{
    struct ff_cairo_loader *early = scene->options->loader;
    bool fits = early && early->png == (strcmp(write->format, "png") == 0);
    scene->loader =
        fits ? early : ff_cairo_loader_start(write->format, scene->options, write->sink->threads);
}

bool ff_write_with_cairo(struct ff_page *page, const struct ff_write *write)
{
    struct ff_cairo_loader *loader = page->scene->loader;
    if (!loader)
        return ff_fail_memory(write->err);
    wait_for(loader);
    if (!loader->cairo)
        return ff_fail_as(write->err, &loader->err, NULL);
    page->fonts = loader->fonts;
    return (loader->png ? loader->cairo->write_png : loader->cairo->write_pdf)(page, write);
}

void ff_cairo_release(struct ff_scene *scene)
{
    if (scene->loader && scene->loader != scene->options->loader)
        ff_cairo_loader_free(scene->loader);
}
