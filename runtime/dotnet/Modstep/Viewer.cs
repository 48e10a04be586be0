using System;
using Modstep.Native;
using static Modstep.Native.Imports;
using static Modstep.Native.Interop;

namespace Modstep
{
    /// <summary>
    /// One player's view of the mods' panels, with their local state. docs/formats/panels.md gives the JSON.
    /// </summary>
    public sealed unsafe class Viewer : IDisposable
    {
        private readonly Handle<modstep_viewer> handle;

        /// <summary>Makes a viewer for the player in a seat, or without one for a spectator.</summary>
        public Viewer(uint? seat, Locale locale)
        {
            using var texts = locale.Handle.Share();
            modstep_viewer* viewer;
            Check(modstep_viewer_new(seat ?? MODSTEP_NO_SEAT, texts.Pointer, &viewer));
            handle = new(viewer, modstep_viewer_free);
        }

        /// <summary>A text to keep between games: the keys that the player has bound, and what mods keep.</summary>
        public string Preferences
        {
            get
            {
                using var viewer = handle.Exclusive();
                byte* text;
                Check(modstep_viewer_preferences(viewer.Pointer, &text));
                return Take(text);
            }
            set
            {
                using var viewer = handle.Exclusive();
                fixed (byte* text = Utf8(value))
                {
                    Check(modstep_viewer_restore_preferences(viewer.Pointer, text));
                }
            }
        }

        /// <summary>Changes its seat, as when a session has admitted its player.</summary>
        public void SetSeat(uint? seat)
        {
            using var viewer = handle.Exclusive();
            Check(modstep_viewer_set_seat(viewer.Pointer, seat ?? MODSTEP_NO_SEAT));
        }

        /// <summary>Changes its language.</summary>
        public void SetLocale(Locale locale)
        {
            using var viewer = handle.Exclusive();
            using var texts = locale.Handle.Share();
            Check(modstep_viewer_set_locale(viewer.Pointer, texts.Pointer));
        }

        /// <summary>Runs the open panels. The result changes only after a step or an input.</summary>
        /// <param name="world">The world that they show.</param>
        /// <param name="reportJson">Gets the panels' faults and log.</param>
        /// <returns>The JSON {"panels", "actions", "tool"}.</returns>
        public string ScreenJson(World world, out string reportJson)
        {
            using var viewer = handle.Exclusive();
            using var shown = world.Borrow();
            byte* json;
            byte* report;
            Check(modstep_viewer_screen(viewer.Pointer, shown.Pointer, &json, &report));
            reportJson = Take(report);
            return Take(json);
        }

        /// <summary>
        /// Takes what the player did, and returns a JSON list of commands to send. The message of an exception, such as
        /// for a refused button, is for the player.
        /// </summary>
        public string InputJson(World world, string input)
        {
            using var viewer = handle.Exclusive();
            using var shown = world.Borrow();
            byte* commands;
            fixed (byte* json = Utf8(input))
            {
                Check(modstep_viewer_input(viewer.Pointer, shown.Pointer, json, &commands));
            }
            return Take(commands);
        }

        /// <summary>Why the commands of an input would be refused, or null. Nothing changes.</summary>
        public string? Preview(World world, string inputJson)
        {
            using var viewer = handle.Exclusive();
            using var shown = world.Borrow();
            byte* refusal;
            fixed (byte* json = Utf8(inputJson))
            {
                Check(modstep_viewer_preview(viewer.Pointer, shown.Pointer, json, &refusal));
            }
            return TakeOptional(refusal);
        }

        /// <summary>Like <see cref="World.Draw"/>, but the views know the viewer, and may draw labels and images.</summary>
        public void Draw(World world, Point topLeft, Point bottomRight, DrawList list)
        {
            using var viewer = handle.Exclusive();
            using var shown = world.Borrow();
            var area = topLeft.To(bottomRight);
            modstep_draw_list* drawn;
            Check(modstep_viewer_draw(viewer.Pointer, shown.Pointer, &area, &drawn));
            list.TakeOver(drawn);
        }

        /// <inheritdoc/>
        public void Dispose() => handle.Dispose();
    }
}
