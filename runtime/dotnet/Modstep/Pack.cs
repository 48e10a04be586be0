using System;
using Modstep.Native;
using static Modstep.Native.Imports;
using static Modstep.Native.Interop;

namespace Modstep
{
    /// <summary>A set of mods, compiled, linked and checked. It starts any number of games.</summary>
    public sealed unsafe class Pack : IDisposable
    {
        internal Pack(modstep_pack* pack) => Handle = new(pack, modstep_pack_free);

        internal Handle<modstep_pack> Handle { get; }

        /// <summary>The JSON {"name", "mod_set_hash", "steps_per_second", "mods", "client_mods"}.</summary>
        public string InfoJson()
        {
            using var pack = Handle.Share();
            byte* json;
            Check(modstep_pack_info(pack.Pointer, &json));
            return Take(json);
        }

        /// <summary>How its mods differ from another pack's, as the JSON {"same", "hashes", "differences"}.</summary>
        public string DiffJson(Pack other)
        {
            using var pack = Handle.Share();
            using var second = other.Handle.Share();
            byte* json;
            Check(modstep_pack_diff(pack.Pointer, second.Pointer, &json));
            return Take(json);
        }

        /// <summary>A copy of the file at this path within a mod's assets folder.</summary>
        public byte[] Asset(string mod, string path)
        {
            using var pack = Handle.Share();
            byte* bytes;
            nuint length;
            fixed (byte* modText = Utf8(mod), pathText = Utf8(path))
            {
                Check(modstep_pack_asset(pack.Pointer, modText, pathText, &bytes, &length));
            }
            return Copy(bytes, length);
        }

        /// <summary>Makes a new world, and runs the mods' setup systems.</summary>
        public Game Start(ulong seed)
        {
            using var pack = Handle.Share();
            modstep_game* game;
            byte* report;
            Check(modstep_game_start(pack.Pointer, seed, &game, &report));
            return new Game(game, Take(report));
        }

        /// <summary>Goes on with a saved game. A save of other mods needs <see cref="Snapshot.Migrate"/> first.</summary>
        public Game Resume(Snapshot save)
        {
            using var pack = Handle.Share();
            using var snapshot = save.Handle.Share();
            modstep_game* game;
            Check(modstep_game_resume(pack.Pointer, snapshot.Pointer, &game));
            return new Game(game, null);
        }

        /// <inheritdoc/>
        public void Dispose() => Handle.Dispose();
    }

    /// <summary>The mods' texts in one language.</summary>
    public sealed unsafe class Locale : IDisposable
    {
        /// <summary>Reads them for a language such as "pt-BR". English fills the gaps.</summary>
        public Locale(Pack pack, string language)
        {
            using var source = pack.Handle.Share();
            modstep_locale* locale;
            fixed (byte* text = Utf8(language))
            {
                Check(modstep_locale_new(source.Pointer, text, &locale));
            }
            Handle = new(locale, modstep_locale_free);
        }

        internal Handle<modstep_locale> Handle { get; }

        /// <summary>The text of a key, or the key itself if there is none. It suits the reason for a refusal.</summary>
        public string Text(string key)
        {
            using var locale = Handle.Share();
            byte* words;
            fixed (byte* text = Utf8(key))
            {
                Check(modstep_locale_text(locale.Pointer, text, &words));
            }
            return Take(words);
        }

        /// <inheritdoc/>
        public void Dispose() => Handle.Dispose();
    }
}
