/* The window, and drawing texts and mods' images in it. */

#ifndef CANVAS_H
#define CANVAS_H

#include <SDL.h>
#include <SDL_ttf.h>
#include <cjson/cJSON.h>

#include "modstep.h"

enum { WINDOW_WIDTH = 1280, WINDOW_HEIGHT = 800, LINE_HEIGHT = 22 };

typedef struct image image;

typedef struct {
    SDL_Window *window;
    SDL_Renderer *renderer;
    TTF_Font *font;
    const modstep_pack *pack;
    image *images;
} canvas;

canvas canvas_open(const modstep_pack *pack);
void canvas_close(canvas *canvas);
void canvas_fill(const canvas *canvas, SDL_Rect box, SDL_Color colour);
int canvas_text_width(const canvas *canvas, const char *text);
/* Draws a line of text from the left of a box that is LINE_HEIGHT high. */
void canvas_text(const canvas *canvas, const char *text, int x, int y, SDL_Color colour);
/* The texture of the asset {"mod", "path"}, or NULL if that is not an image. The canvas keeps it. */
SDL_Texture *canvas_image(canvas *canvas, const cJSON *asset);

/* The JSON leaves out what is empty, so these give "", 0 and false for a key that is absent. */
static inline const cJSON *field(const cJSON *object, const char *key) {
    return cJSON_GetObjectItemCaseSensitive(object, key);
}

static inline const char *text_of(const cJSON *object, const char *key) {
    const char *text = cJSON_GetStringValue(field(object, key));
    return text == NULL ? "" : text;
}

static inline double number_of(const cJSON *object, const char *key) {
    return cJSON_IsNumber(field(object, key)) ? cJSON_GetNumberValue(field(object, key)) : 0;
}

static inline bool flag_of(const cJSON *object, const char *key) { return cJSON_IsTrue(field(object, key)); }

static inline bool has_text(const cJSON *object, const char *key, const char *text) {
    return SDL_strcmp(text_of(object, key), text) == 0;
}

/* Parses a text that modstep gave, and frees that. */
static inline cJSON *take_json(char *text) {
    cJSON *json = cJSON_Parse(text);
    modstep_text_free(text);
    return json;
}

/* Begins an input for modstep_viewer_input. */
static inline cJSON *new_input(const char *kind) {
    cJSON *input = cJSON_CreateObject();
    cJSON_AddStringToObject(input, "kind", kind);
    return input;
}

#endif
