#include "canvas.h"

#include <SDL_image.h>
#include <stdlib.h>

struct image {
    cJSON *asset;
    SDL_Texture *texture;
    image *next;
};

static void require(bool has_worked) {
    if (!has_worked) {
        SDL_Log("%s", SDL_GetError());
        exit(1);
    }
}

canvas canvas_open(const modstep_pack *pack) {
    const char *font = SDL_getenv("FONT");
    canvas opened = {.pack = pack};
    require(SDL_Init(SDL_INIT_VIDEO) == 0 && TTF_Init() == 0);
    require(SDL_CreateWindowAndRenderer(WINDOW_WIDTH, WINDOW_HEIGHT, 0, &opened.window, &opened.renderer) == 0);
    opened.font = TTF_OpenFont(font != NULL ? font : "/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf", 14);
    require(opened.font != NULL);
    SDL_SetWindowTitle(opened.window, "modstep in C");
    SDL_SetRenderDrawBlendMode(opened.renderer, SDL_BLENDMODE_BLEND);
    return opened;
}

void canvas_close(canvas *canvas) {
    while (canvas->images != NULL) {
        image *first = canvas->images;
        canvas->images = first->next;
        cJSON_Delete(first->asset);
        free(first);
    }
    TTF_CloseFont(canvas->font);
    SDL_DestroyRenderer(canvas->renderer);
    SDL_DestroyWindow(canvas->window);
    TTF_Quit();
    SDL_Quit();
}

void canvas_fill(const canvas *canvas, SDL_Rect box, SDL_Color colour) {
    if (!SDL_RectEmpty(&box)) {
        SDL_SetRenderDrawColor(canvas->renderer, colour.r, colour.g, colour.b, colour.a);
        SDL_RenderFillRect(canvas->renderer, &box);
    }
}

int canvas_text_width(const canvas *canvas, const char *text) {
    int width = 0;
    TTF_SizeUTF8(canvas->font, text, &width, NULL);
    return width;
}

void canvas_text(const canvas *canvas, const char *text, int x, int y, SDL_Color colour) {
    SDL_Surface *surface = TTF_RenderUTF8_Blended(canvas->font, text, colour);
    if (surface == NULL) {
        return;
    }
    SDL_Texture *texture = SDL_CreateTextureFromSurface(canvas->renderer, surface);
    SDL_Rect box = {x, y + (LINE_HEIGHT - surface->h) / 2, surface->w, surface->h};
    SDL_RenderCopy(canvas->renderer, texture, NULL, &box);
    SDL_DestroyTexture(texture);
    SDL_FreeSurface(surface);
}

SDL_Texture *canvas_image(canvas *canvas, const cJSON *asset) {
    for (const image *known = canvas->images; known != NULL; known = known->next) {
        if (cJSON_Compare(known->asset, asset, true)) {
            return known->texture;
        }
    }
    const uint8_t *bytes = NULL;
    size_t length = 0;
    if (modstep_pack_asset(canvas->pack, text_of(asset, "mod"), text_of(asset, "path"), &bytes, &length) !=
        MODSTEP_OK) {
        return NULL;
    }
    image *loaded = malloc(sizeof *loaded);
    require(loaded != NULL);
    SDL_Texture *texture = IMG_LoadTexture_RW(canvas->renderer, SDL_RWFromConstMem(bytes, (int)length), 1);
    *loaded = (image){cJSON_Duplicate(asset, true), texture, canvas->images};
    canvas->images = loaded;
    return texture;
}
