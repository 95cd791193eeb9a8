/* The way to the cairo module, which writes PNG and PDF. */
#include "base/module.h"
#include "os/thread.h"
#include "render/scene/backend.h"

struct ff_cairo_loader {
    const struct ff_scene *scene;
    bool png, running;
    pthread_t thread;
    const struct ff_cairo_api *cairo; /* NULL after a failure */
    void *fonts;
    struct ff_error err;
};

static void *load(void *context)
{
    struct ff_cairo_loader *loader = context;
    loader->cairo = ff_module_load("cairo", loader->png ? "PNG output" : "PDF output",
                                   "libcairo2 and libpangocairo-1.0-0", &loader->err);
    if (loader->cairo)
        loader->fonts = loader->cairo->load_fonts(loader->scene);
    return NULL;
}

void ff_cairo_start_loading(struct ff_scene *scene, const struct ff_write *write)
{
    struct ff_cairo_loader *loader = scene->loader = calloc(1, sizeof *loader);
    if (!loader)
        return;
    *loader = (struct ff_cairo_loader){.scene = scene, .png = strcmp(write->format, "png") == 0};
    loader->running =
        write->sink->threads > 1 && ff_start_background_thread(&loader->thread, load, loader);
    if (!loader->running)
        load(loader);
}

static void wait_for(struct ff_cairo_loader *loader)
{
    if (loader->running)
        pthread_join(loader->thread, NULL);
    loader->running = false;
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
    struct ff_cairo_loader *loader = scene->loader;
    if (!loader)
        return;
    wait_for(loader);
    if (loader->cairo)
        loader->cairo->free_fonts(loader->fonts);
    free(loader);
}
