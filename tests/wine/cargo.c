/*
 * Stands in for cargo under Wine, where a program cannot wait for one of Linux. It prints what the real cargo
 * answered when .ci/windows built the workspace's mods, so the tests get the same mods on both systems.
 */

#include <direct.h>
#include <fcntl.h>
#include <io.h>
#include <stdio.h>

enum { LEVELS_MAX = 4 };

int main(int count, char **arguments) {
    if (count < 2) {
        return 2;
    }
    char path[256];
    (void)snprintf(path, sizeof path, "target/wine/%s.json", arguments[1]);
    /* It is run in the workspace, or in the folder of one of its mods. */
    FILE *answer = fopen(path, "rb");
    for (int level = 0; answer == NULL && level < LEVELS_MAX && _chdir("..") == 0; level++) {
        answer = fopen(path, "rb");
    }
    if (answer == NULL) {
        (void)fputs("under Wine, only the repository's own mods can be built\n", stderr);
        return 1;
    }
    _setmode(_fileno(stdout), _O_BINARY);
    for (int byte = getc(answer); byte != EOF; byte = getc(answer)) {
        putchar(byte);
    }
    return 0;
}
