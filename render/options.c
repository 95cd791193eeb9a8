#include "render/options.h"

#include <strings.h>
#include <sys/stat.h>

#include "base/value.h"
#include "render/color/theme.h"

#define AT(field) offsetof(struct ff_draw_options, field)

static const struct ff_option table[] = {
    {"title", 0, FF_OPTION_TEXT, AT(title), "TEXT", "the heading; by default what was recorded"},
    {"subtitle", 0, FF_OPTION_TEXT, AT(subtitle), "TEXT", "a line under the heading"},
    {"inverted", 0, FF_OPTION_FLAG, AT(inverted), NULL, "put the root at the top (icicle graph)"},
    {"flamechart", 0, FF_OPTION_FLAG, AT(flamechart), NULL,
     "show samples by time and thread, or in input order, instead of merging them"},
    {"sort", 0, FF_OPTION_CHOICE, AT(sort), "name|weight", "the order of a frame's callees"},
    {"full-height", 0, FF_OPTION_FLAG, AT(full_height), NULL,
     "draw every frame, instead of fitting the picture to a page"},
    {"highlight", 0, FF_OPTION_TEXT, AT(highlight), "RE",
     "mark matching frames and state their share"},
    {"source", 0, FF_OPTION_FLAG, AT(source), NULL,
     "put the functions' annotated source into an HTML page"},
    {"source-dir", 0, FF_OPTION_PATHS, AT(source_dirs), "DIR",
     "look for source files here; may be repeated"},
    {"theme", 0, FF_OPTION_CHOICE, AT(theme), "light|dark", "the colours of the page"},
    {"color-by", 0, FF_OPTION_CHOICE, AT(color_by), "name|kind|module",
     "what colour means; by default kind where it is known, else name"},
    {"colors|color", 0, FF_OPTION_CHOICE, AT(colors),
     "hot|mem|io|wakeup|chain|java|js|perl|red|green|blue|aqua|yellow|purple|orange",
     "a palette for colouring by name"},
    {"bgcolors|bgcolor", 0, FF_OPTION_TEXT, AT(bgcolors), "COLOR",
     "the background: yellow, blue, green, grey or #rrggbb"},
    {"hash", 0, FF_OPTION_FLAG, AT(hash), NULL, "the same as --color-by name"},
    {"random", 0, FF_OPTION_FLAG, AT(random), NULL, "pick other colours on each run"},
    {"cp", 0, FF_OPTION_FLAG, AT(cp), NULL, "keep each name's colour in ./palette.map"},
    {"width", 0, FF_OPTION_COUNT, AT(width), "PIXELS",
     "a fixed width; by default 1200, and an SVG fills the browser"},
    {"height", 0, FF_OPTION_COUNT, AT(height), "PIXELS", "the height of one frame (18)"},
    {"minwidth", 0, FF_OPTION_TEXT, AT(minwidth), "PIXELS|P%", "leave out narrower frames (0.1)"},
    {"scale", 0, FF_OPTION_NUMBER, AT(scale), "N", "pixel density of a PNG, such as 2"},
    {"fonttype", 0, FF_OPTION_TEXT, AT(fonttype), "FONT", "the font family"},
    {"fontsize", 0, FF_OPTION_NUMBER, AT(fontsize), "PIXELS", "the size of labels (12)"},
    {"fontwidth", 0, FF_OPTION_NUMBER, AT(fontwidth), "N",
     "fit labels as if each character were this share of the size"},
    {"countname", 0, FF_OPTION_TEXT, AT(countname), "TEXT", "the unit of the weights"},
    {"nametype", 0, FF_OPTION_TEXT, AT(nametype), "TEXT", "what hover calls a name: 'Function:'"},
    {"total", 0, FF_OPTION_NUMBER, AT(total), "N", "the weight that the full width stands for"},
    {"factor", 0, FF_OPTION_NUMBER, AT(factor), "N", "multiply the weights shown"},
    {"nameattr", 0, FF_OPTION_PATH, AT(nameattr), "FILE", "links and SVG attributes by name"},
    {"notes", 0, FF_OPTION_TEXT, AT(notes), "TEXT", "a comment to keep in an SVG or PDF"},
    {"encoding", 0, FF_OPTION_TEXT, AT(encoding), "NAME", "the encoding that an SVG declares"},
};

const struct ff_option_group ff_draw_option_group = {"Pictures", table, FF_COUNT(table)};

static bool parse_minwidth(const char *option, double width, double *share)
{
    struct ff_span text = ff_span_of(option ? option : "0.1");
    bool percent = ff_span_eat_end(&text, "%");
    ff_value number;
    if (ff_value_parse(text, &number) != FF_VALUE_OK)
        return false;
    *share = ff_value_to_double(number) / (percent ? 100 : width);
    return true;
}

double ff_draw_min_share(const struct ff_draw_options *options, double width)
{
    double share = 0;
    parse_minwidth(options->minwidth, width, &share);
    return share;
}

static bool is_encoding_byte(char c)
{
    return ff_is_alpha(c) || ff_is_digit(c) || c == '-' || c == '_' || c == '.';
}

/* Under any other encoding than UTF-8 an SVG is written in ASCII, so it must extend ASCII. */
static bool is_usable_encoding(const char *name)
{
    static const char *const others[] = {"utf-16", "utf16", "utf-32", "utf32",
                                         "utf-7",  "ucs",   "ebcdic"};
    for (size_t i = 0; i < FF_COUNT(others); i++)
        if (strncasecmp(name, others[i], strlen(others[i])) == 0)
            return false;
    return ff_is_alpha(name[0]) && ff_span_all(ff_span_of(name), is_encoding_byte);
}

static bool check_range(const char *name, struct ff_number number, double low, double high,
                        struct ff_error *err)
{
    if (!number.given || (number.value >= low && number.value <= high))
        return true;
    struct ff_buf range = {0};
    ff_buf_value(&range, ff_value_from_double(low));
    ff_buf_text(&range, " to ");
    ff_buf_value(&range, ff_value_from_double(high));
    ff_fail_usage(err, "--%s takes a number from %s", name, ff_buf_string(&range));
    ff_buf_free(&range);
    return false;
}

bool ff_draw_check(const struct ff_draw_options *options, struct ff_error *err)
{
    double share;
    struct ff_theme theme;
    if (!parse_minwidth(options->minwidth, 1, &share))
        return ff_fail_usage(err, "--minwidth takes pixels or a percentage such as 0.1%%, not '%s'",
                             options->minwidth);
    if (!ff_theme_init(&theme, options))
        return ff_fail_usage(err, "--bgcolors takes yellow, blue, green, grey or #rrggbb, not '%s'",
                             options->bgcolors);
    if (options->encoding && !is_usable_encoding(options->encoding))
        return ff_fail_usage(err,
                             "--encoding takes one that extends ASCII, such as UTF-8 or "
                             "ISO-8859-1, not '%s'",
                             options->encoding);
    for (size_t i = 0; i < options->source_dirs.count; i++) {
        struct stat status;
        if (stat(options->source_dirs.items[i], &status) != 0 || !S_ISDIR(status.st_mode))
            return ff_fail_usage(err, "--source-dir: %s is not a directory",
                                 options->source_dirs.items[i]);
    }
    struct ff_number width = {(double)options->width, options->width != 0};
    struct ff_number height = {(double)options->height, options->height != 0};
    return check_range("width", width, 50, 1000000, err) &&
           check_range("height", height, 1, 1000, err) &&
           check_range("scale", options->scale, 0.1, 16, err) &&
           check_range("fontsize", options->fontsize, 1, 200, err) &&
           check_range("fontwidth", options->fontwidth, 0.1, 4, err) &&
           check_range("factor", options->factor, 1e-9, 1e12, err);
}
