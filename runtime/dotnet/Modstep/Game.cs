using System;
using Modstep.Native;
using static Modstep.Native.Imports;
using static Modstep.Native.Interop;

namespace Modstep
{
    /// <summary>A world that you step yourself.</summary>
    public sealed unsafe class Game : IDisposable
    {
        private readonly Handle<modstep_game> handle;

        internal Game(modstep_game* game, string? setupReportJson)
        {
            handle = new(game, modstep_game_free);
            SetupReportJson = setupReportJson;
            World = new World(Borrow);
        }

        /// <summary>The world as it is now, for reading.</summary>
        public World World { get; }

        /// <summary>The setup systems' report, as from a step. A game that was resumed has none.</summary>
        public string? SetupReportJson { get; }

        /// <summary>Runs one step. A mod's fault and a refused command are in the report, and do not throw.</summary>
        /// <returns>The JSON {"faults", "shortages", "log", "refusals"}.</returns>
        public string Step(params Command[] commands) => StepJson(Json.List(commands));

        /// <summary>The same, for a JSON list of commands, as a <see cref="Viewer"/> gives.</summary>
        public string StepJson(string commands)
        {
            using var game = handle.Exclusive();
            byte* report;
            fixed (byte* json = Utf8(commands))
            {
                Check(modstep_game_step(game.Pointer, json, &report));
            }
            return Take(report);
        }

        /// <summary>Why a command would be refused now, or null if it would be carried out. Nothing changes.</summary>
        public string? TryCommand(Command command)
        {
            using var game = handle.Exclusive();
            byte* refusal;
            fixed (byte* json = Utf8(command.ToString()))
            {
                Check(modstep_game_try_command(game.Pointer, json, &refusal));
            }
            return TakeOptional(refusal);
        }

        /// <summary>A hash of the whole world. It costs as much as has changed since the last.</summary>
        public ulong Fingerprint()
        {
            using var game = handle.Exclusive();
            ulong fingerprint;
            Check(modstep_game_fingerprint(game.Pointer, &fingerprint));
            return fingerprint;
        }

        /// <summary>A hash of all that the coming steps depend on but their commands, for netcode of your own.</summary>
        public string StartHash()
        {
            using var game = handle.Exclusive();
            byte* hash;
            Check(modstep_game_start_hash(game.Pointer, &hash));
            return Take(hash);
        }

        /// <summary>Takes a snapshot, which is nearly free. Another thread can write it while the game goes on.</summary>
        public Snapshot Snapshot()
        {
            using var game = handle.Share();
            modstep_snapshot* snapshot;
            Check(modstep_game_snapshot(game.Pointer, &snapshot));
            return new Snapshot(snapshot);
        }

        /// <summary>Serves a web page of the game, and returns its address. Whoever has that sees the whole world.</summary>
        /// <param name="optionsJson">JSON with any of "listen" and "language".</param>
        public string AttachInspector(string? optionsJson = null)
        {
            using var game = handle.Exclusive();
            byte* url;
            fixed (byte* options = Utf8(optionsJson))
            {
                Check(modstep_game_attach_inspector(game.Pointer, options, &url));
            }
            return Take(url);
        }

        /// <summary>Lets the inspector's page see the world. Call it in every frame in which no step runs.</summary>
        public void UpdateInspector()
        {
            using var game = handle.Exclusive();
            Check(modstep_game_update_inspector(game.Pointer));
        }

        /// <inheritdoc/>
        public void Dispose() => handle.Dispose();

        private BorrowedWorld Borrow()
        {
            var game = handle.Share();
            modstep_world* world = null;
            var status = modstep_game_world(game.Pointer, &world);
            return BorrowedWorld.Of(status, world, game);
        }
    }
}
