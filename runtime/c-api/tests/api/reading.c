/* Reading columns, rows, notices and draw lists. */

#include <arpa/inet.h>
#include <unistd.h>

#include "support.h"

/* The command CULL despawns the fish from 300 to 2,999, which include a whole page. */
enum { FISH_LEFT = FISH_COUNT - 2700 };

static modstep_column *open_fish(const modstep_world *world, const char *name, modstep_type type) {
    modstep_column *column = NULL;
    OK(modstep_column_open(world, "pond.fish", name, type, &column));
    return column;
}

static void columns_can_be_read_side_by_side(const modstep_world *world) {
    enum { ENTITY, NUMBER, POSITION, HUNGRY, COLUMNS };
    modstep_column *columns[COLUMNS] = {
        open_fish(world, NULL, MODSTEP_TYPE_REF),
        open_fish(world, "number", MODSTEP_TYPE_INT),
        open_fish(world, "position", MODSTEP_TYPE_POINT),
        open_fish(world, "hungry", MODSTEP_TYPE_BOOL),
    };
    modstep_slice slices[COLUMNS];
    size_t count = 0;
    do {
        for (int column = 0; column < COLUMNS; column++) {
            OK(modstep_column_next(columns[column], &slices[column]));
            EXPECT(slices[column].first_slot == slices[0].first_slot && slices[column].rows == slices[0].rows);
            EXPECT(slices[column].length == (size_t)slices[0].rows * (column == POSITION ? 2 : 1));
        }
        for (size_t row = 0; row < slices[0].rows; row++, count++) {
            int64_t slot = (int64_t)(slices[0].first_slot + row);
            EXPECT(slot < 300 || slot >= 3000);
            EXPECT(slices[ENTITY].cells[row] == ((int64_t)1 << 32) + slot && slices[NUMBER].cells[row] == slot);
            EXPECT(slices[POSITION].cells[2 * row] == fx_from_int(slot) && slices[HUNGRY].cells[row] == 0);
        }
    } while (slices[0].rows > 0);
    EXPECT(count == FISH_LEFT);
    for (int column = 0; column < COLUMNS; column++) {
        OK(modstep_column_next(columns[column], &slices[column]));
        EXPECT(slices[column].rows == 0);
        modstep_column_free(columns[column]);
    }
}

static void lists_come_a_row_at_a_time(const modstep_world *world) {
    modstep_column *column = open_fish(world, "meals", MODSTEP_TYPE_ANY);
    modstep_slice slice;
    size_t count = 0;
    for (; modstep_column_next(column, &slice) == MODSTEP_OK && slice.rows > 0; count++) {
        int64_t expected[] = {slice.first_slot % 3, slice.first_slot, -(int64_t)slice.first_slot};
        EXPECT(slice.rows == 1 && slice.length == 1 + slice.first_slot % 3);
        EXPECT(memcmp(slice.cells, expected, slice.length * sizeof(int64_t)) == 0);
    }
    EXPECT(count == FISH_LEFT);
    modstep_column_free(column);
}

static void wrong_names_and_types_are_explained(const modstep_world *world) {
    modstep_column *column = NULL;
    char *text = NULL;
    FAILS(modstep_column_open(world, "pond.frog", "size", 0, &column), MODSTEP_NOT_FOUND, "no table `pond.frog`");
    FAILS(modstep_column_open(world, "pond.fish", "mass", 0, &column), MODSTEP_NOT_FOUND, "size, number");
    FAILS(modstep_column_open(world, "pond.fish", "size", MODSTEP_TYPE_INT, &column), MODSTEP_INVALID_INPUT,
          "read it as MODSTEP_TYPE_FX");
    FAILS(modstep_column_open(world, "pond.fish", "meals", MODSTEP_TYPE_INT, &column), MODSTEP_INVALID_INPUT, "vec");
    FAILS(modstep_column_open(world, "pond.fish", NULL, MODSTEP_TYPE_FX, &column), MODSTEP_INVALID_INPUT, "TYPE_REF");
    FAILS(modstep_column_open(world, "pond.fish", "size", 99, &column), MODSTEP_INVALID_INPUT, "99 is not");
    FAILS(modstep_world_row(world, "pond.fish", "300", &text), MODSTEP_NOT_FOUND, "no living row `300`");
    EXPECT(column == NULL && text == NULL);
    OK(modstep_column_open(world, "pond.species", "mood", MODSTEP_TYPE_ENUM, &column));
    modstep_column_free(column);
}

static void rows_and_notices_are_json(const modstep_pack *pack, const modstep_world *world) {
    modstep_locale *locale = NULL;
    uint64_t step = 0;
    size_t count = 0;
    OK(modstep_locale_new(pack, "de", &locale));
    OK(modstep_world_step(world, &step));
    OK(modstep_world_row_count(world, "pond.fish", &count));
    EXPECT(step == 1 && count == FISH_LEFT);
    GIVES(modstep_world_tables(world, &given), "'name':'pond.fish','kind':'entity','rows':37300",
          "{'name':'size','type':'fx','cells':1}", "{'name':'meals','type':{'vec':'int'},'cells':null}");
    GIVES(modstep_world_row(world, "pond.fish", "5", &given), "'id':'5:1','slot':5,'asleep':false",
          "'position':{'x':5,'y':0},'kind':'carp'", "'meals':[5,-5]");
    GIVES(modstep_world_rows(world, "pond.fish", 299, 2, &given), "[{'id':'299:1'", "'id':'3000:1'", "'meals':[]}}]");
    GIVES(modstep_world_rows(world, "pond.fish", UINT32_MAX, UINT32_MAX, &given), "[]");
    GIVES(modstep_world_row_name(world, locale, "pond.species", "carp", &given), "Karpfen");
    GIVES(modstep_world_notices(world, locale, &given), "[{'key':'pond.fed','seat':0,'text':'Fed 0.5.'",
          "'amount':0.5");
    GIVES(modstep_locale_text(locale, "pond.full", &given), "Full.");
    modstep_locale_free(locale);
}

static void a_draw_list_outlives_its_game(modstep_game *game) {
    modstep_draw_list *list = NULL;
    const modstep_shape *shapes = NULL;
    size_t count = 0;
    OK(modstep_world_draw(world_of(game), &(modstep_area){10 * FX_ONE, -FX_ONE, 12 * FX_ONE, FX_ONE}, &list));
    modstep_game_free(game);
    OK(modstep_draw_list_shapes(list, &shapes, &count));
    EXPECT(count == 3 && sizeof *shapes == 48);
    modstep_shape last = shapes[2];
    EXPECT(last.position[0] == 2 && last.position[1] == 1 && last.size[0] == 2 && last.size[1] == 0.5F);
    EXPECT(last.colour[0] == 0x11 && last.colour[3] == 0x44 && last.sprite == 9 && last.layer == 5);
    EXPECT(last.kind == MODSTEP_SHAPE_ELLIPSE && last.flags == 0 && last.slot == 12 && last.generation == 1);
    GIVES(modstep_draw_list_info(list, &given), "'report':{'faults':[]");
    modstep_draw_list_free(list);
}

static void the_inspector_serves_its_page(modstep_game *game) {
    const char *prefix = "http://127.0.0.1:";
    char *url = NULL;
    char *path = NULL;
    char text[256] = "";
    FAILS(modstep_game_attach_inspector(game, json("{'listen': 'here'}"), &url), MODSTEP_INVALID_INPUT, "address");
    OK(modstep_game_attach_inspector(game, json("{'listen': '127.0.0.1:0', 'language': 'de'}"), &url));
    OK(modstep_game_step(game, NULL, NULL));
    OK(modstep_game_update_inspector(game));
    EXPECT(strncmp(url, prefix, strlen(prefix)) == 0);
    uint16_t port = (uint16_t)strtoul(url + strlen(prefix), &path, 10);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int connection = socket(AF_INET, SOCK_STREAM, 0);
    EXPECT(connect(connection, (struct sockaddr *)&address, sizeof address) == 0);
    dprintf(connection, "GET %s HTTP/1.1\r\nHost: 127.0.0.1:%d\r\n\r\n", path, port);
    EXPECT(recv(connection, text, 12, MSG_WAITALL) == 12 && strcmp(text, "HTTP/1.1 200") == 0);
    close(connection);
    modstep_text_free(url);
}

void test_reading(void) {
    modstep_pack *pack = pond_pack("empty", NULL);
    modstep_game *game = start(pack);
    GIVES(modstep_game_step(game, act(CULL), &given), "'refusals':[null]");
    columns_can_be_read_side_by_side(world_of(game));
    lists_come_a_row_at_a_time(world_of(game));
    wrong_names_and_types_are_explained(world_of(game));
    rows_and_notices_are_json(pack, world_of(game));
    the_inspector_serves_its_page(game);
    a_draw_list_outlives_its_game(game);
    modstep_pack_free(pack);
}
