/* Snapshots, saves and migrations. */

#include <pthread.h>

#include "support.h"

static void *write_save(void *snapshot) {
    OK(modstep_snapshot_write(snapshot, "pond.save"));
    FAILS(modstep_snapshot_read("absent.save", &(modstep_snapshot *){NULL}), MODSTEP_NOT_FOUND, "absent.save");
    return NULL;
}

static void a_loaded_game_goes_on_alike(const modstep_pack *pack) {
    modstep_game *game = start(pack);
    modstep_game *loaded = NULL;
    modstep_snapshot *snapshot = NULL;
    const uint8_t *note = NULL;
    size_t length = 0;
    pthread_t writer;
    OK(modstep_game_snapshot(game, &snapshot));
    OK(modstep_snapshot_attach(snapshot, "note", (const uint8_t *)"a\0b", 3));
    FAILS(modstep_snapshot_attach(snapshot, "note", (const uint8_t *)"", SIZE_MAX), MODSTEP_INVALID_INPUT, "length");
    FAILS(modstep_snapshot_attach(snapshot, "modstep.x", NULL, 0), MODSTEP_INVALID_INPUT, "taken");
    EXPECT(pthread_create(&writer, NULL, write_save, snapshot) == 0);
    OK(modstep_game_step(game, act(CULL), NULL));
    EXPECT(pthread_join(writer, NULL) == 0);
    /* The other thread's error is its own. */
    EXPECT(strstr(modstep_error_message(), "taken") != NULL);
    modstep_snapshot_free(snapshot);

    OK(modstep_snapshot_read("pond.save", &snapshot));
    GIVES(modstep_snapshot_info(snapshot, &given), "'step':0", "'attachments':['note']");
    OK(modstep_snapshot_attachment(snapshot, "note", &note, &length));
    EXPECT(length == 3 && memcmp(note, "a\0b", 3) == 0);
    FAILS(modstep_snapshot_attachment(snapshot, "other", &note, &length), MODSTEP_NOT_FOUND, "`other`");
    OK(modstep_game_resume(pack, snapshot, &loaded));
    modstep_snapshot_free(snapshot);
    EXPECT(fingerprint_of(loaded) != fingerprint_of(game));
    OK(modstep_game_step(loaded, act(CULL), NULL));
    EXPECT(fingerprint_of(loaded) == fingerprint_of(game));
    modstep_game_free(loaded);
    modstep_game_free(game);
}

static void bytes_are_checked_and_migrated(void) {
    modstep_pack *other = pond_pack("with-guest", NULL);
    modstep_snapshot *snapshot = NULL;
    modstep_snapshot *migrated = NULL;
    modstep_game *game = NULL;
    uint8_t *bytes = NULL;
    size_t length = 0;
    OK(modstep_snapshot_read("pond.save", &snapshot));
    OK(modstep_snapshot_to_bytes(snapshot, &bytes, &length));
    modstep_snapshot_free(snapshot);
    FAILS(modstep_snapshot_from_bytes(bytes, length - 1, &snapshot), MODSTEP_DAMAGED, "cut short");
    OK(modstep_snapshot_from_bytes(bytes, length, &snapshot));
    modstep_bytes_free(bytes, length);

    FAILS(modstep_game_resume(other, snapshot, &game), MODSTEP_MOD_SET_MISMATCH, "guest");
    GIVES(modstep_snapshot_diff(snapshot, other, &given), "'same':false", "guest");
    const char *options = json("{'accept_losses': false}");
    GIVES(modstep_snapshot_migrate(snapshot, other, options, &migrated, &given), "guest", "'losses':[]");
    OK(modstep_game_resume(other, migrated, &game));
    modstep_game_free(game);
    modstep_snapshot_free(migrated);
    modstep_snapshot_free(snapshot);
    modstep_pack_free(other);
}

void test_saves(void) {
    modstep_pack *pack = pond_pack("empty", NULL);
    a_loaded_game_goes_on_alike(pack);
    bytes_are_checked_and_migrated();
    modstep_pack_free(pack);
}
