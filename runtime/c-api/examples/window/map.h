/* Drawing what the mods' view systems give, and finding the entity under the mouse. */

#ifndef MAP_H
#define MAP_H

#include "canvas.h"

typedef struct {
    /* The place in the world that is in the middle of the window. */
    SDL_FPoint centre;
    float pixels_per_unit;
    /* The last picture, and the place in the world from which its shapes are measured. */
    modstep_draw_list *list;
    SDL_FPoint origin;
} map;

/* The place in the world that a pixel shows. */
SDL_FPoint map_place(const map *map, SDL_Point pixel);
void map_draw(map *map, canvas *canvas, modstep_viewer *viewer, const modstep_world *world);
/* Adds the "table" and the "id" of the foremost entity at a pixel to an input, if there is one. `table` is the only
 * table that counts, or "" for all. */
bool map_pick(const map *map, const modstep_world *world, SDL_Point pixel, const char *table, cJSON *input);

#endif
