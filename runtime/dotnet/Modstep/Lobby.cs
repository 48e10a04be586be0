using System;
using Modstep.Native;
using static Modstep.Native.Imports;
using static Modstep.Native.Interop;

namespace Modstep
{
    /// <summary>A host's description of its game. Anyone may ask for it, without joining.</summary>
    public sealed unsafe class Lobby : IDisposable
    {
        private readonly Handle<modstep_lobby> handle;

        private Lobby(modstep_lobby* lobby) => handle = new(lobby, modstep_lobby_free);

        /// <summary>Asks the host at "host:port". It blocks until the answer is in.</summary>
        public static Lobby Ask(string address)
        {
            modstep_lobby* lobby;
            fixed (byte* host = Utf8(address))
            {
                Check(modstep_lobby_ask(host, &lobby));
            }
            return new Lobby(lobby);
        }

        /// <summary>The same, over the game's own transport.</summary>
        public static Lobby Ask(Endpoint endpoint, PeerId host)
        {
            using var transport = endpoint.Handle.Share();
            var id = host.Raw;
            modstep_lobby* lobby;
            Check(modstep_lobby_ask_over(transport.Pointer, &id, &lobby));
            return new Lobby(lobby);
        }

        /// <summary>Its pack, mods, step and players, as JSON.</summary>
        public string InfoJson()
        {
            using var lobby = handle.Share();
            byte* json;
            Check(modstep_lobby_info(lobby.Pointer, &json));
            return Take(json);
        }

        /// <summary>How a pack's mods differ from the host's, as from <see cref="Pack.DiffJson"/>.</summary>
        public string DiffJson(Pack pack)
        {
            using var lobby = handle.Share();
            using var mods = pack.Handle.Share();
            byte* json;
            Check(modstep_lobby_diff(lobby.Pointer, mods.Pointer, &json));
            return Take(json);
        }

        /// <summary>
        /// Makes a pack with the host's mods, and fetches those that this pack lacks. It blocks. The host chooses what
        /// then runs in the sandbox, so ask the player first.
        /// </summary>
        public Pack Sync(Pack pack, string? password = null)
        {
            using var lobby = handle.Share();
            using var mods = pack.Handle.Share();
            modstep_pack* synced;
            fixed (byte* text = Utf8(password))
            {
                Check(modstep_lobby_sync(lobby.Pointer, mods.Pointer, text, &synced));
            }
            return new Pack(synced);
        }

        /// <inheritdoc/>
        public void Dispose() => handle.Dispose();
    }
}
