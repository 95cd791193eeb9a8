#include "render/color/color.h"

#include <math.h>

struct lab {
    double l, a, b;
};

static double linear_channel(ff_color color, int index)
{
    double c = (color >> (16 - 8 * index) & 0xff) / 255.0;
    return c <= 0.04045 ? c / 12.92 : pow((c + 0.055) / 1.055, 2.4);
}

static ff_color encode(const double linear[3])
{
    ff_color color = 0;
    for (int i = 0; i < 3; i++) {
        double c = fmin(fmax(linear[i], 0), 1);
        c = c <= 0.0031308 ? c * 12.92 : 1.055 * pow(c, 1 / 2.4) - 0.055;
        color = color << 8 | (ff_color)lround(c * 255);
    }
    return color;
}

static double cube(double x)
{
    return x * x * x;
}

/* The matrices here and below define the Oklab colour space. False if sRGB lacks the colour. */
static bool to_linear(struct lab c, double rgb[3])
{
    double l = cube(c.l + 0.3963377774 * c.a + 0.2158037573 * c.b);
    double m = cube(c.l - 0.1055613458 * c.a - 0.0638541728 * c.b);
    double s = cube(c.l - 0.0894841775 * c.a - 1.2914855480 * c.b);
    rgb[0] = 4.0767416621 * l - 3.3077115913 * m + 0.2309699292 * s;
    rgb[1] = -1.2684380046 * l + 2.6097574011 * m - 0.3413193965 * s;
    rgb[2] = -0.0041960863 * l - 0.7034186147 * m + 1.7076147010 * s;
    return fmin(rgb[0], fmin(rgb[1], rgb[2])) > -0.002 &&
           fmax(rgb[0], fmax(rgb[1], rgb[2])) < 1.002;
}

static struct lab to_lab(ff_color color)
{
    double r = linear_channel(color, 0), g = linear_channel(color, 1), b = linear_channel(color, 2);
    double l = cbrt(0.4122214708 * r + 0.5363325363 * g + 0.0514459929 * b);
    double m = cbrt(0.2119034982 * r + 0.6806995451 * g + 0.1073969566 * b);
    double s = cbrt(0.0883024619 * r + 0.2817188376 * g + 0.6299787005 * b);
    return (struct lab){0.2104542553 * l + 0.7936177850 * m - 0.0040720468 * s,
                        1.9779984951 * l - 2.4285922050 * m + 0.4505937099 * s,
                        0.0259040371 * l + 0.7827717662 * m - 0.8086757660 * s};
}

ff_color ff_oklch(double lightness, double chroma, double hue)
{
    struct lab c = {lightness, chroma * cos(hue * M_PI / 180), chroma * sin(hue * M_PI / 180)};
    double rgb[3];
    for (int tries = 0; !to_linear(c, rgb) && tries < 64; tries++) {
        c.a *= 0.96;
        c.b *= 0.96;
    }
    return encode(rgb);
}

ff_color ff_color_mix(ff_color from, ff_color to, double share)
{
    struct lab x = to_lab(from), y = to_lab(to);
    double rgb[3];
    to_linear((struct lab){x.l + (y.l - x.l) * share, x.a + (y.a - x.a) * share,
                           x.b + (y.b - x.b) * share},
              rgb);
    return encode(rgb);
}

static double luminance(ff_color color)
{
    return 0.2126 * linear_channel(color, 0) + 0.7152 * linear_channel(color, 1) +
           0.0722 * linear_channel(color, 2);
}

double ff_contrast(ff_color a, ff_color b)
{
    double x = luminance(a) + 0.05, y = luminance(b) + 0.05;
    return x > y ? x / y : y / x;
}

ff_color ff_ink_on(ff_color fill)
{
    /* Between the two limits neither white nor the softer black reaches 4.5. */
    double light = luminance(fill);
    return light > 0.23 ? 0x1c1917 : light > 0.179 ? 0x000000 : 0xffffff;
}

void ff_buf_color(struct ff_buf *buf, ff_color color)
{
    char text[7] = "#";
    for (int i = 1; i < 7; i++)
        text[i] = "0123456789abcdef"[color >> (24 - 4 * i) & 0xf];
    ff_buf_add(buf, text, sizeof text);
}

bool ff_color_parse(struct ff_span text, ff_color *color)
{
    uint64_t number;
    if (ff_span_eat(&text, "#")) {
        if (text.len != 6 || !ff_span_all(text, ff_is_hex) || !ff_span_hex_to_u64(text, &number))
            return false;
        *color = (ff_color)number;
        return true;
    }
    if (!ff_span_eat(&text, "rgb(") || !ff_span_eat_end(&text, ")"))
        return false;
    *color = 0;
    for (int i = 0; i < 3; i++) {
        if (!ff_span_to_u64(ff_span_trim(ff_span_split(&text, ',')), &number) || number > 255)
            return false;
        *color = *color << 8 | (ff_color)number;
    }
    return !text.len;
}
