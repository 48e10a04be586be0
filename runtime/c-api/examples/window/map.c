#include "map.h"

#include "../check.h"
#include "modstep_fx.h"

/* An entity this far outside the window may still have a shape that reaches into it. */
static const float MARGIN = 40;
enum { ELLIPSE_CORNERS = 20 };

static fx to_fx(float number) { return (fx)(number * (float)FX_ONE); }

SDL_FPoint map_place(const map *map, SDL_Point pixel) {
    return (SDL_FPoint){map->centre.x + ((float)pixel.x - WINDOW_WIDTH / 2.0F) / map->pixels_per_unit,
                        map->centre.y + ((float)pixel.y - WINDOW_HEIGHT / 2.0F) / map->pixels_per_unit};
}

/* The pixel of a position in the draw list. */
static SDL_FPoint to_pixel(const map *map, float x, float y) {
    return (SDL_FPoint){(x + map->origin.x - map->centre.x) * map->pixels_per_unit + WINDOW_WIDTH / 2.0F,
                        (y + map->origin.y - map->centre.y) * map->pixels_per_unit + WINDOW_HEIGHT / 2.0F};
}

/* Draws a rectangle or an ellipse as a fan of triangles. */
static void fill_shape(const map *map, const canvas *canvas, const modstep_shape *shape, SDL_Texture *texture) {
    static const SDL_FPoint SQUARE[] = {{0, 0}, {1, 0}, {1, 1}, {0, 1}};
    const uint8_t *rgba = shape->colour;
    SDL_Color colour =
        texture == NULL ? (SDL_Color){rgba[0], rgba[1], rgba[2], rgba[3]} : (SDL_Color){255, 255, 255, rgba[3]};
    int corners = shape->kind == MODSTEP_SHAPE_ELLIPSE ? ELLIPSE_CORNERS : 4;
    float sine = SDL_sinf(shape->rotation);
    float cosine = SDL_cosf(shape->rotation);
    SDL_Vertex vertices[ELLIPSE_CORNERS];
    int indices[ELLIPSE_CORNERS][3];
    for (int corner = 0; corner < corners; corner++) {
        float angle = 2 * (float)M_PI * (float)corner / ELLIPSE_CORNERS;
        SDL_FPoint unit =
            corners == 4 ? SQUARE[corner] : (SDL_FPoint){(1 + SDL_cosf(angle)) / 2, (1 + SDL_sinf(angle)) / 2};
        float x = (unit.x - 0.5F) * shape->size[0];
        float y = (unit.y - 0.5F) * shape->size[1];
        SDL_FPoint pixel =
            to_pixel(map, shape->position[0] + x * cosine - y * sine, shape->position[1] + x * sine + y * cosine);
        vertices[corner] = (SDL_Vertex){pixel, colour, unit};
        indices[corner][0] = 0;
        indices[corner][1] = corner + 1;
        indices[corner][2] = corner + 2;
    }
    SDL_RenderGeometry(canvas->renderer, texture, vertices, corners, indices[0], 3 * (corners - 2));
}

static void draw_shape(const map *map, canvas *canvas, const modstep_shape *shape, const cJSON *assets) {
    if (shape->kind == MODSTEP_SHAPE_LINE) {
        SDL_FPoint from = to_pixel(map, shape->position[0], shape->position[1]);
        SDL_FPoint to = to_pixel(map, shape->position[0] + shape->size[0], shape->position[1] + shape->size[1]);
        SDL_SetRenderDrawColor(canvas->renderer, shape->colour[0], shape->colour[1], shape->colour[2],
                               shape->colour[3]);
        SDL_RenderDrawLineF(canvas->renderer, from.x, from.y, to.x, to.y);
    } else if ((shape->flags & MODSTEP_SHAPE_IMAGE) != 0) {
        fill_shape(map, canvas, shape, canvas_image(canvas, cJSON_GetArrayItem(assets, (int)shape->sprite)));
    } else {
        fill_shape(map, canvas, shape, NULL);
    }
}

static float item_of(const cJSON *object, const char *key, int position) {
    return (float)cJSON_GetNumberValue(cJSON_GetArrayItem(field(object, key), position));
}

/* This game has one size of text, and puts all labels in front. */
static void draw_label(const map *map, const canvas *canvas, const cJSON *label) {
    const char *text = text_of(label, "text");
    SDL_FPoint centre = to_pixel(map, item_of(label, "position", 0), item_of(label, "position", 1));
    SDL_Color colour = {(Uint8)item_of(label, "colour", 0), (Uint8)item_of(label, "colour", 1),
                        (Uint8)item_of(label, "colour", 2), (Uint8)item_of(label, "colour", 3)};
    canvas_text(canvas, text, (int)centre.x - canvas_text_width(canvas, text) / 2, (int)centre.y - LINE_HEIGHT / 2,
                colour);
}

void map_draw(map *map, canvas *canvas, modstep_viewer *viewer, const modstep_world *world) {
    SDL_FPoint first = map_place(map, (SDL_Point){0, 0});
    SDL_FPoint last = map_place(map, (SDL_Point){WINDOW_WIDTH, WINDOW_HEIGHT});
    map->origin = (SDL_FPoint){first.x - MARGIN, first.y - MARGIN};
    modstep_area area = {to_fx(map->origin.x), to_fx(map->origin.y), to_fx(last.x + MARGIN), to_fx(last.y + MARGIN)};
    const modstep_shape *shapes = NULL;
    size_t count = 0;
    char *text = NULL;
    modstep_draw_list_free(map->list);
    check(modstep_viewer_draw(viewer, world, &area, &map->list));
    check(modstep_draw_list_shapes(map->list, &shapes, &count));
    check(modstep_draw_list_info(map->list, &text));

    cJSON *info = take_json(text);
    for (size_t shape = 0; shape < count; shape++) {
        draw_shape(map, canvas, &shapes[shape], field(info, "assets"));
    }
    const cJSON *label = NULL;
    cJSON_ArrayForEach (label, field(info, "labels")) {
        draw_label(map, canvas, label);
    }
    cJSON_Delete(info);
}

static bool covers(const modstep_shape *shape, float x, float y) {
    return shape->generation != 0 && shape->kind != MODSTEP_SHAPE_LINE &&
           2 * SDL_fabsf(x - shape->position[0]) <= shape->size[0] &&
           2 * SDL_fabsf(y - shape->position[1]) <= shape->size[1];
}

bool map_pick(const map *map, const modstep_world *world, SDL_Point pixel, const char *table, cJSON *input) {
    SDL_FPoint place = map_place(map, pixel);
    const modstep_shape *shapes = NULL;
    size_t count = 0;
    char *text = NULL;
    if (map->list == NULL) {
        return false;
    }
    check(modstep_draw_list_shapes(map->list, &shapes, &count));
    check(modstep_world_tables(world, &text));
    cJSON *tables = take_json(text);
    bool is_found = false;
    while (!is_found && count > 0) {
        const modstep_shape *shape = &shapes[--count];
        const char *name = text_of(cJSON_GetArrayItem(tables, (int)shape->table), "name");
        is_found = covers(shape, place.x - map->origin.x, place.y - map->origin.y) &&
                   (*table == '\0' || SDL_strcmp(table, name) == 0);
        if (is_found) {
            char id[32];
            SDL_snprintf(id, sizeof id, "%u:%u", shape->slot, shape->generation);
            cJSON_AddStringToObject(input, "table", name);
            cJSON_AddStringToObject(input, "id", id);
        }
    }
    cJSON_Delete(tables);
    return is_found;
}
