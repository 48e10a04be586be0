#include "panels.h"

enum {
    GAP = 6,
    PADDING = 8,
    BAR_WIDTH = 140,
    OPTIONS_WIDTH = 220,
    COLUMNS_MAX = 16,
    TOOLBAR_HEIGHT = LINE_HEIGHT + 2 * GAP
};

static const SDL_Color BACKGROUND = {28, 32, 38, 240};
static const SDL_Color BUTTON = {62, 70, 84, 255};
static const SDL_Color ACCENT = {52, 120, 200, 255};
static const SDL_Color PLAIN = {228, 231, 236, 255};
static const SDL_Color WEAK = {140, 148, 160, 255};
static const SDL_Color HEADING = {255, 214, 120, 255};
static const SDL_Color GOOD = {120, 210, 130, 255};
static const SDL_Color BAD = {245, 120, 110, 255};

/* Each function that takes this gives the size of what it lays out. A first pass only measures, and a second draws. */
typedef struct {
    panels *panels;
    canvas *canvas;
    const char *panel_name;
    bool draws;
} pass;

static SDL_Point lay_out(pass pass, const cJSON *widget, int x, int y);

static pass measuring(pass pass) {
    pass.draws = false;
    return pass;
}

static void fill(pass pass, SDL_Rect box, SDL_Color colour) {
    if (pass.draws) {
        canvas_fill(pass.canvas, box, colour);
    }
}

/* Gives the control's input for the caller to complete. It is NULL if there is none, which cJSON allows. */
static cJSON *add_control(pass pass, SDL_Rect box, const cJSON *widget, const char *kind) {
    if (!pass.draws || pass.panels->control_count == CONTROLS_MAX) {
        return NULL;
    }
    cJSON *input = kind == NULL || flag_of(widget, "disabled") ? NULL : new_input(kind);
    pass.panels->controls[pass.panels->control_count++] = (control){box, widget, input};
    if (field(widget, "id") != NULL) {
        cJSON_AddStringToObject(input, "panel", pass.panel_name);
        cJSON_AddStringToObject(input, "widget", text_of(widget, "id"));
    }
    return input;
}

static SDL_Color colour_of(const cJSON *widget) {
    return flag_of(widget, "disabled") || has_text(widget, "style", "weak") ? WEAK
           : has_text(widget, "style", "heading")                           ? HEADING
           : has_text(widget, "style", "good")                              ? GOOD
           : has_text(widget, "style", "bad")                               ? BAD
                                                                            : PLAIN;
}

static int words(pass pass, const char *text, int x, int y, SDL_Color colour) {
    if (pass.draws) {
        canvas_text(pass.canvas, text, x, y, colour);
    }
    return canvas_text_width(pass.canvas, text);
}

/* A widget's icon and its text. It gives their width. */
static int caption(pass pass, const cJSON *widget, int x, int y) {
    SDL_Texture *icon = canvas_image(pass.canvas, field(widget, "icon"));
    int indent = icon == NULL ? 0 : LINE_HEIGHT + 2;
    if (icon != NULL && pass.draws) {
        SDL_RenderCopy(pass.canvas->renderer, icon, NULL, &(SDL_Rect){x + 1, y + 1, LINE_HEIGHT - 2, LINE_HEIGHT - 2});
    }
    if (icon != NULL && has_text(widget, "kind", "icon")) {
        return indent;
    }
    return indent + words(pass, text_of(widget, "text"), x + indent, y, colour_of(widget));
}

static SDL_Rect button(pass pass, const cJSON *widget, int x, int y, bool is_lit) {
    SDL_Rect box = {x, y, caption(measuring(pass), widget, 0, 0) + 2 * PADDING, LINE_HEIGHT};
    fill(pass, box, is_lit ? ACCENT : BUTTON);
    caption(pass, widget, x + PADDING, y);
    return box;
}

/* A choice and a row of tabs are both shown as buttons, in lines of about OPTIONS_WIDTH. */
static SDL_Point options(pass pass, const cJSON *widget, int x, int y) {
    SDL_Point size = {0, 0};
    int position = 0;
    SDL_Point next = {x, y};
    const cJSON *option = NULL;
    cJSON_ArrayForEach (option, field(widget, "children")) {
        bool is_chosen = field(widget, "selected") != NULL && (int)number_of(widget, "selected") == position;
        SDL_Rect box = button(pass, option, next.x, next.y, is_chosen);
        cJSON_AddNumberToObject(add_control(pass, box, widget, "choose"), "option", position++);
        size = (SDL_Point){SDL_max(size.x, box.x + box.w - x), box.y + box.h - y};
        next.x += box.w + 2;
        if (next.x - x > OPTIONS_WIDTH) {
            next = (SDL_Point){x, next.y + LINE_HEIGHT + 2};
        }
    }
    return size;
}

static SDL_Point stack(pass pass, const cJSON *widgets, int x, int y, bool is_row) {
    SDL_Point size = {0, 0};
    const cJSON *child = NULL;
    cJSON_ArrayForEach (child, widgets) {
        int gap = child == widgets->child ? 0 : GAP;
        SDL_Point offset = is_row ? (SDL_Point){size.x + gap, 0} : (SDL_Point){0, size.y + gap};
        SDL_Point part = lay_out(pass, child, x + offset.x, y + offset.y);
        size = (SDL_Point){SDL_max(size.x, offset.x + part.x), SDL_max(size.y, offset.y + part.y)};
    }
    return size;
}

static SDL_Point table(pass pass, const cJSON *widget, int x, int y) {
    int widths[COLUMNS_MAX] = {0};
    SDL_Point size = {0, 0};
    const cJSON *row = NULL;
    cJSON_ArrayForEach (row, field(widget, "children")) {
        const cJSON *cell = cJSON_GetArrayItem(field(row, "children"), 0);
        for (int column = 0; cell != NULL && column < COLUMNS_MAX; column++, cell = cell->next) {
            int width = lay_out(measuring(pass), cell, 0, 0).x;
            widths[column] = SDL_max(widths[column], width);
        }
    }
    cJSON_ArrayForEach (row, field(widget, "children")) {
        SDL_Point line = {0, LINE_HEIGHT};
        const cJSON *cell = cJSON_GetArrayItem(field(row, "children"), 0);
        for (int column = 0; cell != NULL && column < COLUMNS_MAX; column++, cell = cell->next) {
            int indent = has_text(cell, "kind", "number") ? widths[column] - lay_out(measuring(pass), cell, 0, 0).x : 0;
            int height = lay_out(pass, cell, x + line.x + indent, y + size.y).y;
            line = (SDL_Point){line.x + widths[column] + 2 * GAP, SDL_max(line.y, height)};
        }
        size = (SDL_Point){SDL_max(size.x, line.x), size.y + line.y + 2};
    }
    return size;
}

/* A progress bar, a slider or a text field, with its caption on its left. */
static SDL_Point bar(pass pass, const cJSON *widget, int x, int y) {
    int indent = caption(pass, widget, x, y);
    SDL_Rect box = {x + indent + (indent > 0 ? GAP : 0), y, BAR_WIDTH, LINE_HEIGHT};
    fill(pass, box, BUTTON);
    if (has_text(widget, "kind", "field")) {
        const char *value = text_of(widget, "value");
        int end = box.x + 2 + words(pass, value, box.x + 2, y, PLAIN);
        if (has_text(pass.panels->typing, "widget", text_of(widget, "id"))) {
            fill(pass, (SDL_Rect){end, y + 2, 1, LINE_HEIGHT - 4}, PLAIN);
        }
        cJSON_AddStringToObject(add_control(pass, box, widget, "type"), "text", value);
    } else {
        bool slides = has_text(widget, "kind", "slider");
        double range = slides ? number_of(widget, "max") - number_of(widget, "min") : 1;
        double share = range > 0 ? (number_of(widget, "value") - number_of(widget, "min")) / range : 0;
        fill(pass, (SDL_Rect){box.x, y, (int)(share * BAR_WIDTH), LINE_HEIGHT}, ACCENT);
        add_control(pass, box, widget, slides ? "slide" : NULL);
    }
    return (SDL_Point){box.x + box.w - x, LINE_HEIGHT};
}

static SDL_Point lay_out(pass pass, const cJSON *widget, int x, int y) {
    SDL_Rect box = {x, y, 0, LINE_HEIGHT};
    if (has_text(widget, "kind", "row") || has_text(widget, "kind", "column")) {
        return stack(pass, field(widget, "children"), x, y, has_text(widget, "kind", "row"));
    }
    if (has_text(widget, "kind", "table")) {
        return table(pass, widget, x, y);
    }
    if (has_text(widget, "kind", "choice") || has_text(widget, "kind", "tabs")) {
        int indent = caption(pass, widget, x, y);
        indent += indent > 0 ? GAP : 0;
        SDL_Point size = options(pass, widget, x + indent, y);
        return (SDL_Point){indent + size.x, SDL_max(size.y, LINE_HEIGHT)};
    }
    if (has_text(widget, "kind", "progress") || has_text(widget, "kind", "slider") ||
        has_text(widget, "kind", "field")) {
        return bar(pass, widget, x, y);
    }
    if (has_text(widget, "kind", "button")) {
        box = button(pass, widget, x, y, false);
        add_control(pass, box, widget, "press");
    } else if (has_text(widget, "kind", "checkbox")) {
        fill(pass, (SDL_Rect){x, y + 3, LINE_HEIGHT - 6, LINE_HEIGHT - 6},
             flag_of(widget, "checked") ? ACCENT : BUTTON);
        box.w = LINE_HEIGHT + caption(pass, widget, x + LINE_HEIGHT, y);
        cJSON_AddBoolToObject(add_control(pass, box, widget, "check"), "checked", !flag_of(widget, "checked"));
    } else {
        box.w = caption(pass, widget, x, y);
        if (field(widget, "tooltip") != NULL) {
            add_control(pass, box, widget, NULL);
        }
    }
    return (SDL_Point){box.w, box.h};
}

/* Panels that belong to the selection are on the right, and windows are on the left. It gives the panel's height. */
static int draw_panel(pass pass, const cJSON *panel, int y) {
    bool is_window = field(panel, "entity") == NULL;
    pass.panel_name = text_of(panel, "name");
    SDL_Point size = stack(measuring(pass), field(panel, "widgets"), 0, 0, false);
    int title_width = canvas_text_width(pass.canvas, text_of(panel, "title")) + 2 * LINE_HEIGHT;
    int fault_width = canvas_text_width(pass.canvas, text_of(panel, "fault"));
    int width = SDL_max(size.x, SDL_max(title_width, fault_width)) + 2 * PADDING;
    int height = SDL_max(size.y, LINE_HEIGHT) + LINE_HEIGHT + 3 * PADDING;
    SDL_Rect box = {is_window ? GAP : WINDOW_WIDTH - GAP - width, y, width, height};
    int top = y + LINE_HEIGHT + 2 * PADDING;
    fill(pass, box, BACKGROUND);
    add_control(pass, box, panel, NULL);
    words(pass, text_of(panel, "title"), box.x + PADDING, y + PADDING, HEADING);
    words(pass, text_of(panel, "fault"), box.x + PADDING, top, BAD);
    if (is_window) {
        SDL_Rect cross = {box.x + width - LINE_HEIGHT, y + PADDING, LINE_HEIGHT, LINE_HEIGHT};
        words(pass, "×", cross.x + 2, cross.y, PLAIN);
        cJSON_AddStringToObject(add_control(pass, cross, panel, "close"), "name", pass.panel_name);
    }
    stack(pass, field(panel, "widgets"), box.x + PADDING, top, false);
    return height;
}

static void draw_toolbar(pass pass) {
    SDL_Rect box = {0, 0, WINDOW_WIDTH, TOOLBAR_HEIGHT};
    fill(pass, box, BACKGROUND);
    add_control(pass, box, NULL, NULL);
    box = (SDL_Rect){0, GAP, 0, LINE_HEIGHT};
    const cJSON *action = NULL;
    cJSON_ArrayForEach (action, field(pass.panels->screen, "actions")) {
        char label[128];
        const char *keys = text_of(action, "keys");
        SDL_snprintf(label, sizeof label, *keys == '\0' ? "%s" : "%s (%s)", text_of(action, "title"), keys);
        box.x += box.w + GAP;
        box.w = canvas_text_width(pass.canvas, label) + 2 * PADDING;
        fill(pass, box, flag_of(action, "active") ? ACCENT : BUTTON);
        words(pass, label, box.x + PADDING, box.y, PLAIN);
        cJSON_AddStringToObject(add_control(pass, box, action, "activate"), "name", text_of(action, "name"));
    }
}

static void forget_frame(panels *panels) {
    while (panels->control_count > 0) {
        cJSON_Delete(panels->controls[--panels->control_count].input);
    }
    cJSON_Delete(panels->screen);
    panels->screen = NULL;
}

void panels_draw(panels *panels, canvas *canvas, cJSON *screen) {
    forget_frame(panels);
    panels->screen = screen;
    pass drawing = {panels, canvas, "", true};
    int tops[2] = {TOOLBAR_HEIGHT + GAP - panels->scroll, TOOLBAR_HEIGHT + GAP - panels->scroll};
    const cJSON *panel = NULL;
    cJSON_ArrayForEach (panel, field(screen, "panels")) {
        int *top = &tops[field(panel, "entity") != NULL];
        *top += draw_panel(drawing, panel, *top) + GAP;
    }
    draw_toolbar(drawing);
}

const control *panels_control_at(const panels *panels, SDL_Point pixel) {
    for (int position = panels->control_count - 1; position >= 0; position--) {
        if (SDL_PointInRect(&pixel, &panels->controls[position].box)) {
            return &panels->controls[position];
        }
    }
    return NULL;
}

cJSON *panels_click(panels *panels, SDL_Point pixel) {
    const control *clicked = panels_control_at(panels, pixel);
    cJSON *input = clicked == NULL ? NULL : cJSON_Duplicate(clicked->input, true);
    cJSON_Delete(panels->typing);
    panels->typing = NULL;
    if (has_text(input, "kind", "type")) {
        panels->typing = input;
        return NULL;
    }
    if (clicked != NULL && has_text(input, "kind", "slide")) {
        double low = number_of(clicked->widget, "min");
        double share = (double)(pixel.x - clicked->box.x) / (clicked->box.w - 1);
        cJSON_AddNumberToObject(input, "value", low + share * (number_of(clicked->widget, "max") - low));
    }
    return input;
}

cJSON *panels_type(panels *panels, const char *text) {
    char edited[1024];
    if (panels->typing == NULL) {
        return NULL;
    }
    size_t length = SDL_utf8strlcpy(edited, text_of(panels->typing, "text"), sizeof edited);
    if (text != NULL) {
        SDL_utf8strlcpy(edited + length, text, sizeof edited - length);
    } else {
        /* The bytes of a letter after its first begin with the bits 10. */
        while (length > 0 && (edited[--length] & 0xc0) == 0x80) {
        }
        edited[length] = '\0';
    }
    cJSON_ReplaceItemInObjectCaseSensitive(panels->typing, "text", cJSON_CreateString(edited));
    return cJSON_Duplicate(panels->typing, true);
}

void panels_clear(panels *panels) {
    forget_frame(panels);
    cJSON_Delete(panels->typing);
    panels->typing = NULL;
}
