using System;
using Modstep.Native;
using static Modstep.Native.Imports;
using static Modstep.Native.Interop;

namespace Modstep
{
    /// <summary>A world between two steps, and the mod set that made it: a save, in memory.</summary>
    public sealed unsafe class Snapshot : IDisposable
    {
        internal Snapshot(modstep_snapshot* snapshot) => Handle = new(snapshot, modstep_snapshot_free);

        internal Handle<modstep_snapshot> Handle { get; }

        /// <summary>Reads a save, and checks all of it.</summary>
        public static Snapshot Read(string path)
        {
            modstep_snapshot* snapshot;
            fixed (byte* text = Utf8(path))
            {
                Check(modstep_snapshot_read(text, &snapshot));
            }
            return new Snapshot(snapshot);
        }

        /// <summary>The same, for a save in memory. The bytes need not be trusted.</summary>
        public static Snapshot FromBytes(ReadOnlySpan<byte> bytes)
        {
            modstep_snapshot* snapshot;
            fixed (byte* first = &Start(bytes))
            {
                Check(modstep_snapshot_from_bytes(first, (nuint)bytes.Length, &snapshot));
            }
            return new Snapshot(snapshot);
        }

        /// <summary>Writes a save. After an error or a crash, the file is wholly the old one or wholly the new.</summary>
        public void Write(string path)
        {
            using var snapshot = Handle.Share();
            fixed (byte* text = Utf8(path))
            {
                Check(modstep_snapshot_write(snapshot.Pointer, text));
            }
        }

        /// <summary>The bytes that <see cref="Write"/> would write.</summary>
        public byte[] ToBytes()
        {
            using var snapshot = Handle.Share();
            byte* bytes;
            nuint length;
            Check(modstep_snapshot_to_bytes(snapshot.Pointer, &bytes, &length));
            try
            {
                return Copy(bytes, length);
            }
            finally
            {
                modstep_bytes_free(bytes, length);
            }
        }

        /// <summary>The JSON {"step", "fingerprint", "mod_set_hash", "mods", "attachments"}.</summary>
        public string InfoJson()
        {
            using var snapshot = Handle.Share();
            byte* json;
            Check(modstep_snapshot_info(snapshot.Pointer, &json));
            return Take(json);
        }

        /// <summary>How a pack's mods differ from the save's, as from <see cref="Pack.DiffJson"/>.</summary>
        public string DiffJson(Pack pack)
        {
            using var snapshot = Handle.Share();
            using var mods = pack.Handle.Share();
            byte* json;
            Check(modstep_snapshot_diff(snapshot.Pointer, mods.Pointer, &json));
            return Take(json);
        }

        /// <summary>Moves the save to a pack with other mods.</summary>
        /// <param name="pack">The pack that will resume it.</param>
        /// <param name="summaryJson">Gets the JSON {"changes", "systems", "losses"}.</param>
        /// <param name="optionsJson">JSON with any of "accept_losses" and "settings_from_pack".</param>
        public Snapshot Migrate(Pack pack, out string summaryJson, string? optionsJson = null)
        {
            using var snapshot = Handle.Share();
            using var mods = pack.Handle.Share();
            modstep_snapshot* migrated;
            byte* summary;
            fixed (byte* options = Utf8(optionsJson))
            {
                Check(modstep_snapshot_migrate(snapshot.Pointer, mods.Pointer, options, &migrated, &summary));
            }
            summaryJson = Take(summary);
            return new Snapshot(migrated);
        }

        /// <summary>Keeps bytes of your own in the save, outside the world and its fingerprint.</summary>
        public void Attach(string name, ReadOnlySpan<byte> bytes)
        {
            using var snapshot = Handle.Exclusive();
            fixed (byte* text = Utf8(name), first = &Start(bytes))
            {
                Check(modstep_snapshot_attach(snapshot.Pointer, text, first, (nuint)bytes.Length));
            }
        }

        /// <summary>A copy of the bytes that were attached under this name.</summary>
        public byte[] Attachment(string name)
        {
            using var snapshot = Handle.Share();
            byte* bytes;
            nuint length;
            fixed (byte* text = Utf8(name))
            {
                Check(modstep_snapshot_attachment(snapshot.Pointer, text, &bytes, &length));
            }
            return Copy(bytes, length);
        }

        /// <inheritdoc/>
        public void Dispose() => Handle.Dispose();
    }
}
