/* Laying out and drawing mods' panels, and turning clicks and typing on them into inputs. */

#ifndef PANELS_H
#define PANELS_H

#include "canvas.h"

enum { CONTROLS_MAX = 1024 };

/* A part of the window that the last frame drew, and the input that a click on it gives, if any. */
typedef struct {
    SDL_Rect box;
    const cJSON *widget;
    cJSON *input;
} control;

typedef struct {
    /* The JSON of modstep_viewer_screen. */
    cJSON *screen;
    control controls[CONTROLS_MAX];
    int control_count;
    /* The "type" input of the text field that has the keyboard, with its text so far. */
    cJSON *typing;
    /* How far the panels have been scrolled up, in pixels. */
    int scroll;
} panels;

/* Draws the toolbar and the open panels. It takes over `screen`. */
void panels_draw(panels *panels, canvas *canvas, cJSON *screen);
const control *panels_control_at(const panels *panels, SDL_Point pixel);
/* These give an input that the caller deletes, or NULL. */
cJSON *panels_click(panels *panels, SDL_Point pixel);
/* A NULL text is the backspace key. */
cJSON *panels_type(panels *panels, const char *text);
void panels_clear(panels *panels);

#endif
